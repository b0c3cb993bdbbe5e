//! Turns target files into [`Tables`].
//!
//! The files of a target are put in one order, each after those that it extends and includes. Each kind of
//! entry is then read from all of them, so a name can be used in any file, and later files override earlier ones.

mod budget;
mod classes;
mod conventions;
#[cfg(embedded)]
mod doubts;
mod facts;
mod families;
mod opcodes;
mod release;
mod schema;
mod sources;
mod subregs;
mod word;

use std::path::Path;
use std::rc::Rc;

#[cfg(embedded)]
pub use doubts::doubts;
pub use opcodes::KINDS;
pub use release::release;
use schema::File;
pub use sources::{Reader, Source};

use super::{LoadError, Tables, TargetInfo};

/// Reads the target at `path`.
pub fn load(reader: &mut Reader, path: &Path) -> Result<Tables, LoadError> {
    let own = reader.read(path)?;
    let info = info(own.last().expect("the target's own file comes last"), &files(&own))?;
    let sources = [reader.read_defaults(&info)?, own].concat();
    budget::start();
    build(&sources, &files(&sources), &info).map_err(|fault| locate(fault, &sources))
}

fn files(sources: &[Rc<Source>]) -> Vec<&File> {
    sources.iter().map(|source| &source.file).collect()
}

/// Finds the file in which a fault stands.
fn locate(fault: word::Fault, sources: &[Rc<Source>]) -> LoadError {
    let source = sources.iter().find(|source| source.span(&fault).is_some()).or(sources.last());
    source.expect("a target has a file").error(fault)
}

fn build(sources: &[Rc<Source>], files: &[&File], info: &TargetInfo) -> word::Result<Tables> {
    let mut tables = Tables { subregs: subregs::declare(files)?, ..Tables::default() };
    tables.registers = families::build(files, &mut tables.subregs)?;
    tables.classes = classes::build(files, &tables)?;
    tables.opcodes = opcodes::build(files, &tables)?;
    tables.masks = conventions::masks(files, &tables, &[])?;
    tables.facts = facts::build(sources, &tables.facts)?;
    for bank in files.iter().flat_map(|file| &file.banks) {
        bank.word().find_or_declare(&mut tables.banks, "register bank")?;
    }
    let (conventions, older) = (conventions::build(files, &tables)?, conventions::older(files, &tables)?);
    tables.records.push_encoded(info);
    tables.records.push_encoded(&conventions);
    tables.records.push_encoded(&older);
    Ok(tables)
}

fn info(root: &Source, files: &[&File]) -> Result<TargetInfo, LoadError> {
    let last = |field: fn(&File) -> &Option<Vec<String>>| {
        files.iter().rev().find_map(|file| field(file).clone()).unwrap_or_default()
    };
    let Some(family) = files.iter().rev().find_map(|file| file.family.clone()) else {
        let help = "give it a `family`, or let it extend a target; a file that is only a part is checked through a target that includes it";
        return Err(LoadError {
            span: Some(0..0),
            help: Some(help.into()),
            ..root.plain_error("the target has no family")
        });
    };
    let stem = || root.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(TargetInfo {
        name: root.file.name.clone().unwrap_or_else(stem),
        family,
        architectures: last(|file| &file.architectures),
        cpus: last(|file| &file.cpus),
        near_cpus: last(|file| &file.near_cpus),
        is_default: root.file.default,
        llc_flags: last(|file| &file.llc_flags),
    })
}
