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
mod head_start;
mod opcodes;
mod release;
mod schema;
mod source;
mod sources;
mod subregs;
mod topics;
mod word;

use std::path::Path;
use std::rc::Rc;

#[cfg(embedded)]
pub use doubts::doubts;
pub use head_start::Base;
use head_start::HeadStart;
pub use opcodes::KINDS;
pub use release::release;
use schema::File;
pub use source::{ShippedFile, Source};
pub use sources::Reader;
pub use topics::Topics;

use super::opcodes::OpcodeTables;
use super::{LoadError, Tables, TargetInfo};

/// Reads the target at `path`, and gives the one of the `bases` that it extends. They only save time, and change no table.
pub fn load<'b>(
    reader: &mut Reader,
    path: &Path,
    bases: &'b [Base],
) -> Result<(Tables, Option<&'b Base>), LoadError> {
    let own = reader.read(path)?;
    let info = info(&own)?;
    let sources = [reader.read_defaults(&info)?, own].concat();
    budget::start();
    let head_start = HeadStart { sources: &sources, shipped: reader.shipped, bases };
    let tables = build(&head_start, &info).map_err(|fault| locate(fault, &sources))?;
    Ok((tables, bases.iter().find(|base| head_start.extends(base))))
}

fn files(sources: &[Rc<Source>]) -> Vec<&File> {
    sources.iter().map(|source| source.file()).collect()
}

/// Finds the file in which a fault stands.
fn locate(fault: word::Fault, sources: &[Rc<Source>]) -> LoadError {
    let source = sources.iter().find(|source| source.span(&fault).is_some()).or(sources.last());
    source.expect("a target has a file").error(fault)
}

fn build(head_start: &HeadStart, info: &TargetInfo) -> word::Result<Tables> {
    let (mut tables, nothing) = (Tables::default(), &Tables::default());
    let start = head_start.on(Topics::REGISTERS);
    if let Some(base) = start.tables {
        (tables.subregs, tables.registers) = (base.subregs.clone(), base.registers.clone());
    } else {
        tables.subregs = subregs::declare(&files(&start.left))?;
        tables.registers = families::build(&files(&start.left), &mut tables.subregs)?;
    }

    let start = head_start.on(Topics::CLASSES);
    tables.classes = classes::build(&files(&start.left), &tables, &start.tables.unwrap_or(nothing).classes)?;

    tables.opcodes = build_opcodes(head_start, &tables)?;

    let start = head_start.on(Topics::CONVENTIONS);
    let (base, left) = (start.tables.unwrap_or(nothing), files(&start.left));
    (tables.masks, tables.banks) = (base.masks.clone(), base.banks.clone());
    tables.masks = conventions::masks(&left, &tables, &[])?;
    tables.facts = facts::of_target(head_start)?;
    for bank in left.iter().flat_map(|file| &file.banks) {
        bank.word().find_or_declare(&mut tables.banks, "register bank")?;
    }
    let mut conventions = conventions::build(&left, &tables, start.tables)?;
    // A release says how it differs from these very tables, so a target that extends them does not inherit it.
    let releases = head_start.sources.last().into_iter().flat_map(|root| &root.file().releases.0);
    conventions.releases = releases.map(|(version, name)| (*version, name.to_string())).collect();

    let start = head_start.on(Topics::OLDER);
    let older = conventions::older(&files(&start.left), &tables, start.tables)?;
    tables.records.push_encoded(info);
    tables.records.push_encoded(&conventions);
    tables.records.push_encoded(&older);
    Ok(tables)
}

fn build_opcodes(head_start: &HeadStart, tables: &Tables) -> word::Result<OpcodeTables> {
    let renumbered = |opcodes: &OpcodeTables, base: &Tables| {
        opcodes::with_classes(opcodes, &classes::namesakes(&base.classes, &tables.classes))
    };
    if let Some(base) = head_start.on(Topics::OPCODES).tables {
        return Ok(renumbered(&base.opcodes, base));
    }
    let (base, left) = head_start.on_more_opcodes();
    opcodes::build(&files(&left), tables, base.map(|base| renumbered(&base.unselected, &base.tables)))
}

/// What [`Base::unselected`] holds for a target with these files and tables.
#[cfg(not(embedded))]
pub fn unselected_opcodes(sources: &[Rc<Source>], tables: &Tables) -> Result<OpcodeTables, LoadError> {
    let ahead = sources.split(|source| source.topics.contains(Topics::SELECTIONS)).next().unwrap_or_default();
    opcodes::build(&files(ahead), tables, None).map_err(|fault| locate(fault, sources))
}

fn info(sources: &[Rc<Source>]) -> Result<TargetInfo, LoadError> {
    let root = sources.last().expect("the target's own file comes last");
    let files: Vec<_> = sources.iter().filter_map(|source| source.on(Topics::OUTLINE)).collect();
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
        name: root.file().name.clone().unwrap_or_else(stem),
        family,
        architectures: last(|file| &file.architectures),
        cpus: last(|file| &file.cpus),
        near_cpus: last(|file| &file.near_cpus),
        is_default: root.file().default,
        llc_flags: last(|file| &file.llc_flags),
    })
}
