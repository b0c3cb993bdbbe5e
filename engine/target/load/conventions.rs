//! Reads masks, reserved and callee-saved registers, and older names.

use rustc_hash::FxHashSet;

use super::classes;
use super::schema::{File, OlderEntry, OlderOpcodeEntry};
use super::word::{Result, Text};
use crate::target::conventions::{Conventions, MaskTables};
use crate::target::store::Names;
use crate::target::{Older, OlderNames, OlderOpcode, Opcode, OpcodeDesc, PhysReg, Tables};

pub fn registers(items: &[Text], tables: &Tables) -> Result<Vec<PhysReg>> {
    classes::registers(items, &tables.registers.names, &tables.classes)
}

/// Puts `value` at `index`, which is an earlier entry's or the next.
pub fn set<T>(list: &mut Vec<T>, index: usize, value: T) {
    match list.get_mut(index) {
        Some(earlier) => *earlier = value,
        None => list.push(value),
    }
}

/// Those of the tables, and those of the files, which replace any of the same name that is not `kept`.
pub fn masks(files: &[&File], tables: &Tables, kept: &[String]) -> Result<MaskTables> {
    let mut masks = MaskTables { names: tables.masks.names.clone(), ..MaskTables::default() };
    let mut lists = vec![None; masks.names.len()];
    for (name, items) in files.iter().flat_map(|file| &file.masks.0).filter(|it| !is_among(&it.0, kept)) {
        let mask = name.word().find_or_declare(&mut masks.names, "register mask")?;
        set(&mut lists, mask.into(), Some(with_parts(registers(items, tables)?, name, tables)?));
    }
    for (mask, list) in lists.iter().enumerate() {
        match list {
            Some(list) => masks.preserved.push(bytemuck::cast_slice(list)),
            None => masks.preserved.push_bits(tables.masks.preserved.get(mask)),
        }
    }
    Ok(masks)
}

fn with_parts(mut list: Vec<PhysReg>, mask: &Text, tables: &Tables) -> Result<Vec<PhysReg>> {
    let mut is_listed = vec![false; if list.is_empty() { 0 } else { tables.registers.names.len() }];
    list.iter().for_each(|whole| is_listed[whole.index()] = true);
    for index in 0..list.len() {
        let whole = list[index];
        mask.word().spend(tables.registers.links(whole).len() / 16)?;
        let parts = tables.registers.links(whole).iter().map(|link| link.part_of(whole));
        list.extend(parts.filter(|part| !std::mem::replace(&mut is_listed[part.index()], true)));
    }
    Ok(list)
}

/// Those of `base`, as the files leave them.
pub fn build(files: &[&File], tables: &Tables, base: Option<&Tables>) -> Result<Conventions> {
    let mut all: Conventions = base.map(|base| base.records.decode(Tables::CONVENTIONS)).unwrap_or_default();
    let masks = base.into_iter().flat_map(|base| base.masks.names.iter());
    all.redefined.extend(redefined(files, masks.chain(all.callee_saved.iter().map(|it| &*it.0)).collect()));
    all.redefined.sort();
    let mut reserved: FxHashSet<_> = all.reserved.iter().copied().collect();
    for file in files {
        reserved.extend(registers(&file.reserved, tables)?);
        for register in registers(&file.unreserved, tables)? {
            reserved.remove(&register);
        }
        all.reserved_properties.extend_from_slice(&file.reserved_properties);
        all.reserving_feature = file.reserving_feature.clone().or(all.reserving_feature);
        for (feature, items) in &file.unreserving_features.0 {
            all.unreserving_features.push((feature.to_string(), registers(items, tables)?));
        }
        all.constants.extend(registers(&file.constants, tables)?);
        all.retired.extend(registers(&file.retired, tables)?);
        all.tracks_lanes = file.tracks_lanes.unwrap_or(all.tracks_lanes);
        if let Some(name) = &file.frame_pointer {
            all.frame_pointer = Some(classes::register(name.word(), &tables.registers.names)?);
        }
        if let Some(name) = &file.base_pointer {
            all.base_pointer = Some(classes::register(name.word(), &tables.registers.names)?);
        }
        all.stack_alignment = file.stack_alignment.or(all.stack_alignment);
        all.stack_alignment_flag = file.stack_alignment_flag.clone().or(all.stack_alignment_flag);
    }
    set_callee_saved(files, tables, &[], &mut all.callee_saved)?;
    all.reserved = reserved.into_iter().collect();
    for list in [&mut all.reserved, &mut all.constants, &mut all.retired] {
        list.sort();
        list.dedup();
    }
    Ok(all)
}

/// Each list of the files replaces that of the same convention, unless it is `kept`.
pub fn set_callee_saved(
    files: &[&File],
    tables: &Tables,
    kept: &[String],
    all: &mut Vec<(String, Vec<PhysReg>)>,
) -> Result<()> {
    for (convention, items) in
        files.iter().flat_map(|file| &file.callee_saved.0).filter(|it| !is_among(&it.0, kept))
    {
        convention.word().spend(all.len())?;
        all.retain(|(earlier, _)| earlier != &**convention);
        all.push((convention.to_string(), registers(items, tables)?));
    }
    Ok(())
}

fn redefined<'a>(files: &[&'a File], mut defined: FxHashSet<&'a str>) -> Vec<String> {
    let names =
        files.iter().flat_map(|file| file.masks.0.iter().chain(&file.callee_saved.0)).map(|it| &*it.0);
    names.filter(|&name| !defined.insert(name)).map(str::to_owned).collect()
}

fn is_among(name: &str, sorted: &[String]) -> bool {
    sorted.binary_search_by(|it| it.as_str().cmp(name)).is_ok()
}

/// Those of `base`, and those of the files.
pub fn older(files: &[&File], tables: &Tables, base: Option<&Tables>) -> Result<OlderNames> {
    let mut all = OlderNames::default();
    if let Some(base) = base {
        let namesakes = classes::namesakes(&base.classes, &tables.classes);
        all = base.records.decode(Tables::OLDER);
        all.classes.iter_mut().for_each(|entry| entry.id = namesakes[entry.id.index()]);
    }
    for older in files.iter().map(|file| &file.older) {
        for entry in &older.opcodes {
            all.opcodes.push(older_opcode(entry, tables)?);
        }
        all.classes.extend(renames(&older.classes, &tables.classes.names, "class")?);
        all.registers.extend(renames(&older.registers, &tables.registers.names, "register")?);
        all.subregs.extend(renames(&older.subregs, &tables.subregs.names, "sub-register index")?);
        all.masks.extend(renames(&older.masks, &tables.masks.names, "register mask")?);
    }
    all.opcodes.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

fn older_opcode(entry: &OlderOpcodeEntry, tables: &Tables) -> Result<OlderOpcode> {
    let opcode: Opcode = entry.now.word().find(&tables.opcodes.names, "opcode")?;
    let desc: OpcodeDesc = tables.opcodes.descs.decode(tables.opcodes.desc_of[opcode.index()].into());
    entry.now.word().spend(4 * desc.operands.len())?;
    if let Some((index, _)) =
        entry.fixed.iter().find(|(index, _)| !(desc.defs..desc.operands.len()).contains(index))
    {
        return Err(entry
            .now
            .word()
            .fault(format!("`fixed` names operand {index}, which is not an input of `{}`", &*entry.now)));
    }
    let mut fixed = entry.fixed.clone();
    fixed.sort();
    if let Some(pair) = fixed.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(entry.now.word().fault(format!("`fixed` names operand {} twice", pair[0].0)));
    }
    Ok(OlderOpcode { name: entry.name.to_string(), until: entry.until, opcode, fixed })
}

fn renames<Id: From<u16>>(entries: &[OlderEntry], names: &Names, kind: &str) -> Result<Vec<Older<Id>>> {
    let rename = |entry: &OlderEntry| {
        Ok(Older {
            name: entry.name.to_string(),
            until: entry.until,
            id: entry.now.word().find(names, kind)?,
        })
    };
    entries.iter().map(rename).collect()
}
