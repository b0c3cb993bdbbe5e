//! Applies the file of another release of LLVM to a target's tables.
//!
//! The release has classes of its own, since the relations between classes decide what a pass writes. Everything
//! that the target names keeps its name, so the same rule files and facts serve.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::schema::File;
use super::source::Source;
use super::word::{Result, Word};
use super::{budget, classes, conventions, facts, files, locate, opcodes};
use crate::target::classes::ClassTables;
use crate::target::conventions::Conventions;
use crate::target::registers::Link;
use crate::target::store::Lists;
use crate::target::{Class, LoadError, OlderNames, PhysReg, Tables};

/// Also gives the number of the release's classes. They come before those that it lacks.
pub fn release(
    sources: &[Rc<Source>],
    today: &Tables,
    version: u32,
) -> std::result::Result<(Tables, usize), LoadError> {
    budget::start();
    build(sources, today, version).map_err(|fault| locate(fault, sources))
}

fn build(sources: &[Rc<Source>], today: &Tables, version: u32) -> Result<(Tables, usize)> {
    let files: &[&File] = &files(sources);
    let mut tables = today.clone();
    reshape(files, &mut tables)?;
    tables.classes = classes::build(files, &tables, &ClassTables::default())?;
    let count = tables.classes.names.len();
    let same_name = add_lacking_classes(&mut tables, today)?;

    let mut in_operands = same_name.clone();
    for entry in files.iter().flat_map(|file| &file.older.classes) {
        let now: Class = entry.now.word().find(&today.classes.names, "class")?;
        in_operands[now.index()] = entry.name.word().find(&tables.classes.names, "class")?;
    }
    tables.opcodes = opcodes::with_classes(&today.opcodes, &in_operands);
    tables.opcodes = opcodes::redescribe(files, &tables)?;
    let mut conventions: Conventions = today.records.decode(Tables::CONVENTIONS);
    tables.masks = conventions::masks(files, &tables, &conventions.redefined)?;
    conventions::set_callee_saved(files, &tables, &conventions.redefined, &mut conventions.callee_saved)?;
    tables.facts = facts::build(sources, &today.facts)?;

    // Of the older names, those of things that the release has under no other name.
    let mut older: OlderNames = today.records.decode(Tables::OLDER);
    older.opcodes.retain(|form| {
        form.until >= version && (!form.fixed.is_empty() || tables.opcodes.names.find(&form.name).is_none())
    });
    older.classes.iter_mut().for_each(|entry| entry.id = same_name[entry.id.index()]);
    older.classes.retain(|entry| entry.id.index() >= count);
    tables.records = Lists::default();
    tables.records.push(today.records.get(Tables::INFO));
    tables.records.push_encoded(&conventions);
    tables.records.push_encoded(&older);
    Ok((tables, count))
}

/// Each register whose parts change leaves its family for one of its own. Its units stay.
fn reshape(files: &[&File], tables: &mut Tables) -> Result<()> {
    let mut changed = BTreeMap::<PhysReg, Vec<Link>>::new();
    let mut added = Vec::new();
    for entry in files.iter().flat_map(|file| &file.reshaped) {
        let index = entry.index.word().find(&tables.subregs.names, "sub-register index")?;
        let wholes = conventions::registers(&entry.wholes, tables)?;
        let parts = conventions::registers(&entry.parts, tables)?;
        if !parts.is_empty() && parts.len() != wholes.len() {
            return Err(entry.index.word().fault("`parts` must be empty, or as long as `wholes`"));
        }
        for (at, &whole) in wholes.iter().enumerate() {
            let single = |index, part| Link { index, whole, part, step: 1, count: 1 };
            let today =
                tables.registers.links(whole).iter().map(|link| single(link.index, link.part_of(whole)));
            entry.index.word().spend(1 + today.len())?;
            let links = changed.entry(whole).or_insert_with(|| today.collect());
            links.retain(|link| link.index != index);
            let link = parts.get(at).map(|&part| single(index, part));
            links.extend(link);
            added.extend(link);
        }
    }
    let registers = &mut tables.registers;
    let mut wholes: Vec<_> =
        (0..registers.wholes.len()).map(|it| registers.wholes.get(it).to_vec()).collect();
    for (whole, mut links) in changed {
        let too_many = |_| Word::unplaced("").fault("there are too many families of registers");
        let family = u16::try_from(wholes.len()).map_err(too_many)?;
        let left = std::mem::replace(&mut registers.family_of.to_mut()[whole.index()], family);
        Word::unplaced("").spend(wholes[usize::from(left)].len())?;
        wholes.push(wholes[usize::from(left)].clone());
        links.sort_by_key(|link| link.index);
        registers.parts.push(&links);
    }
    added.into_iter().for_each(|link| wholes[usize::from(registers.family_of[link.part.index()])].push(link));
    registers.wholes = Lists::default();
    wholes.iter().for_each(|links| registers.wholes.push(links));
    Ok(())
}

/// Gives, for each of today's classes, the one that now has its name.
fn add_lacking_classes(tables: &mut Tables, today: &Tables) -> Result<Vec<Class>> {
    let (classes, mut same_name) = (&mut tables.classes, Vec::new());
    for (number, name) in today.classes.names.iter().enumerate() {
        let class = Word::unplaced(name).find_or_declare(&mut classes.names, "class")?;
        if usize::from(class) == classes.descs.len() {
            classes.descs.push(today.classes.descs.get(number));
            classes.members.push(today.classes.members.get(number));
            classes.member_sets.push_bits(today.classes.member_sets.get(number));
        }
        same_name.push(Class(class));
    }
    Ok(same_name)
}
