//! The order in which the files' opcodes, sets and named operands take effect.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Builder, File, OpcodeTables, Result, Tables, has, members_of, put};

/// An entry that a file gives after earlier files' `opcode_sets` and `named_operands`, which are applied last.
struct Later {
    file: usize,
    /// The opcodes that supply its sets, and the names of its operands.
    sets_of: Option<usize>,
    names_of: Option<usize>,
    has_own_names: bool,
}

/// `earlier` are the opcodes of files that come before these, and that have no sets or named operands.
pub fn build(files: &[&File], target: &Tables, earlier: Option<OpcodeTables>) -> Result<OpcodeTables> {
    let is_first = earlier.is_none();
    let mut builder = Builder::new(target, earlier.unwrap_or_default());
    if is_first {
        builder.declare_generic();
    }
    let first =
        files.iter().position(|file| !file.opcode_sets.0.is_empty() || !file.named_operands.is_empty());
    let mut later = IndexMap::<usize, Later, FxBuildHasher>::default();
    for (file, entry) in numbered(files, |file| &file.opcodes) {
        let model = builder.declare(entry, false)?;
        for name in entry.names.words().filter(|_| first.is_some_and(|first| first < file)) {
            let opcode = builder.opcode(name)?;
            let has_own_names = entry.operand_names.is_some();
            if model == Some(opcode) && later.contains_key(&opcode) && !has_own_names {
                continue;
            }
            let sets_of = model.filter(|_| entry.sets.is_none());
            let names_of = model.filter(|_| !has_own_names && entry.outs.is_none() && entry.ins.is_none());
            later.insert(opcode, Later { file, sets_of, names_of, has_own_names });
        }
    }
    for (file, (name, items)) in numbered(files, |file| &file.opcode_sets.0) {
        let set = builder.set(name.word())?;
        let before = std::mem::take(&mut builder.sets[set]);
        let mut members = builder.select(items, before)?;
        name.word().spend(later.len())?;
        for (&opcode, entry) in later.iter().filter(|(_, entry)| entry.file > file) {
            if entry.sets_of.is_some_and(|model| has(&members, model)) {
                put(&mut members, opcode, true);
            }
        }
        builder.sets[set] = members;
    }
    for (file, entry) in numbered(files, |file| &file.named_operands) {
        let mut members = builder.select(&entry.opcodes, Vec::new())?;
        entry.names.word().spend(builder.tables.names.len())?;
        for (&opcode, own) in later.iter().filter(|(_, own)| own.file > file) {
            let is_meant = has(&members, opcode) || own.names_of.is_some_and(|model| has(&members, model));
            let fits = is_meant && builder.layout(&entry.names, builder.tables.desc_of[opcode], None).is_ok();
            put(&mut members, opcode, fits && !own.has_own_names);
        }
        for opcode in members_of(&members) {
            let layout = builder.layout(&entry.names, builder.tables.desc_of[opcode], Some(opcode))?;
            builder.tables.layout_of.to_mut()[opcode] = layout;
        }
    }
    Ok(builder.finish())
}

/// The entries of one kind, each with the number of its file.
fn numbered<'f, T: 'f>(
    files: &'f [&File],
    entries: fn(&File) -> &Vec<T>,
) -> impl Iterator<Item = (usize, &'f T)> {
    files.iter().enumerate().flat_map(move |(number, file)| entries(file).iter().map(move |it| (number, it)))
}
