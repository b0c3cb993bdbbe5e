//! Expands register families into names, links to parts, and units.

use super::schema::{FamilyEntry, File};
use super::subregs;
use super::word::{Result, Word};
use crate::target::registers::{Link, RegisterTables};
use crate::target::subregs::SubRegTables;
use crate::target::{LaneMask, PhysReg, Unit};

struct Family<'a> {
    entry: &'a FamilyEntry,
    first: PhysReg,
    count: u16,
    step: u16,
}

/// Also completes `subregs`, whose compositions follow from the registers.
pub fn build(files: &[&File], subregs: &mut SubRegTables) -> Result<RegisterTables> {
    let mut tables = RegisterTables::default();
    let families = declare(files, &mut tables)?;
    let mut links = families
        .iter()
        .map(|family| listed_links(family, &families, &tables, subregs))
        .collect::<Result<Vec<_>>>()?;
    // `$noreg` is a family of its own, after the others.
    links.push(Vec::new());
    for (family, own) in families.iter().zip(&links) {
        let inner = own.iter().map(|link| links[usize::from(tables.family_of[link.part.index()])].len());
        family.entry.name.word().spend(inner.sum())?;
    }
    subregs::derive_compositions(subregs, &links, &tables.family_of);
    for number in (0..families.len()).filter(|&number| families[number].entry.units.is_none()) {
        add_inner_links(&families[number], number, &mut links, &tables, subregs)?;
    }

    let mut wholes = vec![Vec::new(); links.len()];
    for family in &links {
        tables.parts.push(family);
        family.iter().for_each(|link| wholes[usize::from(tables.family_of[link.part.index()])].push(*link));
    }
    wholes.iter().for_each(|links| tables.wholes.push(links));
    assign_units(&families, &mut tables, subregs)?;
    Ok(tables)
}

fn declare<'a>(files: &[&'a File], tables: &mut RegisterTables) -> Result<Vec<Family<'a>>> {
    let entries = || files.iter().flat_map(|file| &file.registers);
    tables.names.reserve(1 + entries().map(|entry| usize::from(entry.count.unwrap_or(1))).sum::<usize>());
    tables.names.add("noreg");
    let mut family_of = vec![0];
    let mut families = Vec::new();
    for entry in entries() {
        let (word, count, step) = (entry.name.word(), entry.count.unwrap_or(1), entry.step.unwrap_or(1));
        let (pieces, tail) = template(word)?;
        if count == 0 || step == 0 {
            return Err(word.fault("`count` and `step` must be at least 1"));
        }
        if count > 1 && pieces.is_empty() {
            return Err(word
                .fault("the name of a family needs a number that advances")
                .help("put it in braces, as in `r{0}`"));
        }
        word.spend(usize::from(count) * word.text.len())?;
        let first = PhysReg(tables.names.len() as u16);
        let mut name = String::new();
        for position in 0..u32::from(count) {
            name.clear();
            for &(text, number) in &pieces {
                name.push_str(text);
                name.push_str(&(u32::from(number) + position * u32::from(step)).to_string());
            }
            name.push_str(tail);
            word.declare(&name, &mut tables.names, "register")?;
            family_of.push(families.len() as u16);
        }
        families.push(Family { entry, first, count, step });
    }
    family_of[0] = families.len() as u16;
    tables.family_of = family_of.into();
    Ok(families)
}

/// Splits `v{0}_v{1}_lo` into each advancing number with the text before it, and the text after the last.
fn template(mut rest: Word<'_>) -> Result<(Vec<(&str, u16)>, &str)> {
    let mut pieces = Vec::new();
    while let Some((text, after)) = rest.split_once("{") {
        let (number, after) = after.split_once("}").ok_or_else(|| rest.fault("`{` has no `}`"))?;
        pieces.push((text.text, number.number()?));
        rest = after;
    }
    Ok((pieces, rest.text))
}

fn listed_links(
    family: &Family,
    all: &[Family],
    tables: &RegisterTables,
    subregs: &SubRegTables,
) -> Result<Vec<Link>> {
    let mut links: Vec<Link> = Vec::new();
    for (index_name, part_name) in &family.entry.parts.0 {
        let index = index_name.word().find(&subregs.names, "sub-register index")?;
        let part: PhysReg = part_name.word().find(&tables.names, "register")?;
        // Derived units come from the parts, which must therefore have theirs already.
        if part == PhysReg::NONE
            || part == family.first
            || (family.entry.units.is_none() && part >= family.first)
        {
            return Err(part_name
                .word()
                .fault("a part must be declared before the register that contains it"));
        }
        let parts = &all[usize::from(tables.family_of[part.index()])];
        let step = if family.count == 1 { 1 } else { family.step / parts.step };
        let last = part.index() + usize::from(family.count - 1) * usize::from(step);
        if family.count > 1
            && (step * parts.step != family.step || last >= parts.first.index() + usize::from(parts.count))
        {
            let (name, count, step) = (&**part_name, family.count, family.step);
            return Err(part_name.word().fault(format!(
                "the family of `{name}` does not have {count} registers from there in steps of {step}"
            )));
        }
        index_name.word().spend(links.len() / 16)?;
        match links.binary_search_by_key(&index, |link| link.index) {
            Ok(_) => return Err(index_name.word().fault(format!("part `{}` is given twice", &**index_name))),
            Err(at) => links.insert(at, Link { index, whole: family.first, part, step, count: family.count }),
        }
    }
    Ok(links)
}

/// Adds the parts of a family's parts, at the indices that other registers show them to have.
fn add_inner_links(
    family: &Family,
    number: usize,
    links: &mut [Vec<Link>],
    tables: &RegisterTables,
    subregs: &SubRegTables,
) -> Result<()> {
    let mut own = links[number].clone();
    for outer in &links[number] {
        for inner in &links[usize::from(tables.family_of[outer.part.index()])] {
            family.entry.name.word().spend(1 + own.len() / 16)?;
            let part = inner.part_of(outer.part);
            if own.iter().any(|link| link.part == part) {
                continue;
            }
            let index = subregs
                .compose(outer.index, inner.index)
                .filter(|&index| own.iter().all(|link| link.index != index));
            let Some(index) = index else {
                let (part, outer) = (tables.names.get(part.index()), tables.names.get(outer.part.index()));
                let fault = family
                    .entry
                    .name
                    .word()
                    .fault(format!("`{part}`, a part of `{outer}`, has no index in this register"));
                return Err(fault.help("list it in `parts`"));
            };
            own.push(Link { index, part, step: outer.step * inner.step, ..*outer });
        }
    }
    own.sort_by_key(|link| link.index);
    links[number] = own;
    Ok(())
}

fn assign_units(families: &[Family], tables: &mut RegisterTables, subregs: &SubRegTables) -> Result<()> {
    let listed_end = |family: &Family| {
        let last = family.entry.units.iter().flatten().map(|unit| usize::from(unit.0)).max()?;
        Some(last + usize::from(family.count - 1) * usize::from(family.entry.unit_step.unwrap_or(1)) + 1)
    };
    let too_many = |family: &Family| family.entry.name.word().fault("unit numbers must be below 65535");
    if let Some(family) = families.iter().find(|family| listed_end(family) > Some(u16::MAX.into())) {
        return Err(too_many(family));
    }
    let mut roots = vec![PhysReg::NONE; families.iter().filter_map(listed_end).max().unwrap_or(0)];
    tables.units.push(&[]);
    tables.unit_bits.to_mut().push([0; 2]);
    tables.unit_lanes.push(&[]);
    for family in families {
        let parts = tables.links(family.first).iter().map(|link| tables.units.get(link.part.index()).len());
        let each = family.entry.units.as_ref().map_or_else(|| parts.sum(), Vec::len);
        family.entry.name.word().spend(each.saturating_mul(family.count.into()))?;
        for position in 0..family.count {
            let register = PhysReg(family.first.0 + position);
            let mut units = match &family.entry.units {
                Some(listed) => {
                    let shift = position.saturating_mul(family.entry.unit_step.unwrap_or(1));
                    listed.iter().map(|&(unit, lanes)| (Unit(unit + shift), LaneMask(lanes))).collect()
                }
                None => units_of_parts(register, tables, subregs),
            };
            if units.is_empty() {
                units.push((
                    Unit(u16::try_from(roots.len() + 1).map_err(|_| too_many(family))? - 1),
                    LaneMask::ALL,
                ));
                roots.push(register);
            }
            if !units.is_sorted() {
                units.sort();
            }
            units.dedup_by_key(|unit| unit.0);
            let (units, lanes): (Vec<_>, Vec<_>) = units.into_iter().unzip();
            tables.units.push(&units);
            let word = units[0].0 / 64;
            let bits = units.iter().map(|unit| (unit.0 / 64 == word).then(|| 1_u64 << (unit.0 % 64)));
            tables
                .unit_bits
                .to_mut()
                .push(bits.sum::<Option<u64>>().map_or([0; 2], |bits| [word.into(), bits]));
            if tables.unit_lanes.get(register.index() - 1) == lanes {
                tables.unit_lanes.push_again(register.index() - 1);
            } else {
                tables.unit_lanes.push(&lanes);
            }
        }
    }

    let mut smallest_first: Vec<_> = (1..tables.names.len() as u16).map(PhysReg).collect();
    smallest_first.sort_by_cached_key(|&register| {
        (tables.units.get(register.index()).len(), tables.links(register).len())
    });
    for register in smallest_first {
        for unit in tables.units.get(register.index()) {
            if roots[unit.index()] == PhysReg::NONE {
                roots[unit.index()] = register;
            }
        }
    }
    tables.unit_roots = roots.into();
    Ok(())
}

/// The units of the parts that have no parts themselves, each in the lanes of its index.
fn units_of_parts(
    register: PhysReg,
    tables: &RegisterTables,
    subregs: &SubRegTables,
) -> Vec<(Unit, LaneMask)> {
    let leaves = tables.links(register).iter().filter(|link| tables.links(link.part).is_empty());
    let units = |link: &Link| {
        let lanes = subregs.lanes[link.index.index()];
        tables.units.get(link.part_of(register).index()).iter().map(move |&unit| (unit, lanes))
    };
    leaves.flat_map(units).collect()
}
