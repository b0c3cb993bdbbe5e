//! Reads register classes, and the lists of registers that they and other entries are written with.

use std::cmp::Reverse;

use super::schema::{ClassEntry, File};
use super::word::{Result, Text, Word};
use crate::target::classes::ClassTables;
use crate::target::store::Names;
use crate::target::{Class, ClassDesc, LaneMask, PhysReg, Tables};

/// The `earlier` classes, with those of the files among them.
pub fn build(files: &[&File], tables: &Tables, earlier: &ClassTables) -> Result<ClassTables> {
    let mut declared = earlier.clone();
    if files.is_empty() {
        return Ok(declared);
    }
    let mut order = Vec::from_iter(0..earlier.names.len());
    let mut descs: Vec<ClassDesc> = order.iter().map(|&class| earlier.descs.decode(class)).collect();
    for entry in files.iter().flat_map(|file| &file.classes) {
        let members = registers(&entry.members, &tables.registers.names, &declared)?;
        // Comparing two classes takes a step for each word that their sets span.
        let numbers = || members.iter().map(|member| member.index());
        let span = numbers().max().zip(numbers().min()).map_or(0, |(last, first)| last - first);
        entry.name.word().spend(order.len() * (1 + span / 1024))?;
        descs.push(describe(entry, &members, tables)?);
        entry.name.word().declare(&entry.name, &mut declared.names, "class")?;
        declared.members.push(&members);
        declared.member_sets.push(bytemuck::cast_slice(&members));
        order.insert(place(&order, &declared, &descs), descs.len() - 1);
    }

    let mut classes = ClassTables::default();
    for class in order {
        classes.names.add(declared.names.get(class));
        classes.descs.push_encoded(&descs[class]);
        classes.members.push(declared.members.get(class));
        classes.member_sets.push_bits(declared.member_sets.get(class));
    }
    Ok(classes)
}

/// For each of the earlier classes, the one that has its name now.
pub fn namesakes(earlier: &ClassTables, now: &ClassTables) -> Vec<Class> {
    earlier.names.iter().map(|name| Class(now.names.find(name).expect("no class is taken away"))).collect()
}

/// Where the newest class goes: before its first proper subclass, or else last.
fn place(order: &[usize], classes: &ClassTables, descs: &[ClassDesc]) -> usize {
    let (new, sets) = (descs.len() - 1, &classes.member_sets);
    let rank = |class: usize| {
        (
            descs[class].bits,
            descs[class].spill_size,
            descs[class].spill_align,
            Reverse(classes.members.get(class).len()),
        )
    };
    let is_inside = |&old: &usize| {
        descs[old].fits_in(&descs[new]) && rank(old) > rank(new) && sets.get(old).is_subset(sets.get(new))
    };
    order.iter().position(is_inside).unwrap_or(order.len())
}

fn describe(entry: &ClassEntry, members: &[PhysReg], tables: &Tables) -> Result<ClassDesc> {
    let bytes = entry.bits.div_ceil(8);
    let (spill_size, spill_align) = entry.spill.unwrap_or((bytes, bytes.next_power_of_two()));
    if !spill_align.is_power_of_two() {
        return Err(entry
            .name
            .word()
            .fault(format!("the spill alignment {spill_align} is not a power of two")));
    }
    let lanes_of = |&member: &PhysReg| {
        tables.registers.links(member).iter().map(|link| tables.subregs.lanes[link.index.index()])
    };
    // The members of a family have the same indices.
    let mut samples = Vec::new();
    if entry.lanes.is_none() || entry.disjoint.is_none() {
        samples.extend_from_slice(members);
        samples.dedup_by_key(|member| tables.registers.family_of[member.index()]);
        entry
            .name
            .word()
            .spend(samples.iter().map(|it| tables.registers.links(*it).len().pow(2) / 16).sum())?;
    }
    let lanes = || samples.iter().flat_map(lanes_of).reduce(|a, b| a | b).unwrap_or(LaneMask(1));
    let has_disjoint = |member| lanes_of(member).any(|a| lanes_of(member).any(|b| !a.overlaps(b)));
    Ok(ClassDesc {
        bits: entry.bits,
        spill_size,
        spill_align,
        lanes: entry.lanes.map_or_else(lanes, LaneMask),
        allocatable: entry.allocatable.unwrap_or(true),
        disjoint_subregs: entry.disjoint.unwrap_or_else(|| samples.iter().any(has_disjoint)),
    })
}

/// Expands a list of registers. One that is named twice keeps its first place.
pub fn registers(items: &[Text], names: &Names, classes: &ClassTables) -> Result<Vec<PhysReg>> {
    let mut list = Vec::new();
    let Some(first) = items.first() else { return Ok(list) };
    first.word().spend(names.len() / 64)?;
    let mut is_listed = vec![false; names.len()];
    for item in items {
        if let Some(unwanted) = item.word().strip_prefix('-') {
            expand(unwanted, names, classes)?.iter().for_each(|register| is_listed[register.index()] = false);
            item.word().spend(list.len())?;
            list.retain(|register: &PhysReg| is_listed[register.index()]);
            continue;
        }
        for register in expand(item.word(), names, classes)? {
            if !std::mem::replace(&mut is_listed[register.index()], true) {
                list.push(register);
            }
        }
    }
    Ok(list)
}

/// Reads `NAME`, `FIRST..LAST`, `FIRST xCOUNT` or `@CLASS`. A range may end in `by STEP`.
fn expand(item: Word, names: &Names, classes: &ClassTables) -> Result<Vec<PhysReg>> {
    if let Some(class) = item.strip_prefix('@') {
        let members = classes.members.get(class.find::<Class>(&classes.names, "class")?.index());
        item.spend(members.len())?;
        return Ok(members.to_vec());
    }
    let (range, step) = match item.split_once(" by ") {
        Some((range, step)) => (range, usize::from(step.number()?)),
        None => (item, 1),
    };
    let (first, end) = if let Some((first, last)) = range.split_once("..") {
        (register(first, names)?.index(), register(last, names)?.index() + 1)
    } else if let Some((first, count)) = range.split_once(" x") {
        let first = register(first, names)?.index();
        (first, (first + usize::from(count.number()?) * step + 1).saturating_sub(step))
    } else {
        return Ok(vec![register(item, names)?]);
    };
    if step == 0 || first >= end {
        return Err(item
            .fault("this range is empty")
            .help("a range follows the order in which registers are declared"));
    }
    if end > names.len() {
        return Err(item.fault("this range goes past the last register"));
    }
    item.spend((end - first) / step)?;
    Ok((first as u16..end as u16).step_by(step).map(PhysReg).collect())
}

pub fn register(name: Word, names: &Names) -> Result<PhysReg> {
    match name.find(names, "register")? {
        PhysReg::NONE => Err(name.fault("`noreg` is not a register")),
        register => Ok(register),
    }
}
