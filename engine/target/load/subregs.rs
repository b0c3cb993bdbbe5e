//! Reads sub-register indices, and derives how they compose from the registers that use them.

use std::collections::BTreeMap;

use super::schema::File;
use super::word::Result;
use crate::target::registers::Link;
use crate::target::subregs::{LaneMove, SubRegTables};
use crate::target::{LaneMask, SubReg};

/// Fills all but the compositions and lane moves.
pub fn declare(files: &[&File]) -> Result<SubRegTables> {
    let mut tables = SubRegTables::default();
    tables.names.add("");
    let (mut lanes, mut bits) = (vec![LaneMask::ALL], vec![[0, 0]]);
    for entry in files.iter().flat_map(|file| &file.subregs) {
        entry.name.word().declare(&entry.name, &mut tables.names, "sub-register index")?;
        if entry.lanes == 0 {
            return Err(entry.name.word().fault("a sub-register index needs at least one lane"));
        }
        lanes.push(LaneMask(entry.lanes));
        bits.push(entry.bits.map_or([0, 0], Into::into));
    }
    Ok(SubRegTables { lanes: lanes.into(), bits: bits.into(), ..tables })
}

/// Where a register has part Q at `c`, and its part at `a` has Q at `b`, `c` is `b` within `a`.
pub fn derive_compositions(tables: &mut SubRegTables, links: &[Vec<Link>], family_of: &[u16]) {
    let mut rows = vec![BTreeMap::new(); tables.names.len()];
    let mut index_of = vec![SubReg::NONE; family_of.len()];
    for family in links {
        family.iter().for_each(|link| index_of[link.part.index()] = link.index);
        for outer in family {
            for inner in &links[usize::from(family_of[outer.part.index()])] {
                let result = index_of[inner.part_of(outer.part).index()];
                if result != SubReg::NONE {
                    rows[outer.index.index()].entry(inner.index).or_insert(result);
                }
            }
        }
        family.iter().for_each(|link| index_of[link.part.index()] = SubReg::NONE);
    }
    for (index, row) in rows.into_iter().enumerate() {
        let row: Vec<_> = row.into_iter().map(|(inner, result)| [inner, result]).collect();
        tables.lane_moves.push(&lane_moves(&tables.lanes, index, &row));
        tables.compositions.push(&row);
    }
}

fn lane_moves(lanes: &[LaneMask], index: usize, row: &[[SubReg; 2]]) -> Vec<LaneMove> {
    if index == SubReg::NONE.index() {
        return vec![LaneMove { lanes: LaneMask::ALL, rotation: 0 }];
    }
    let mut moves: Vec<LaneMove> = Vec::new();
    let mut add = |from: u32, to: u32| {
        let (lanes, rotation) = (LaneMask(1 << from), u64::from(to.wrapping_sub(from) % 64));
        match moves.iter_mut().find(|step| step.rotation == rotation) {
            Some(step) => step.lanes |= lanes,
            None => moves.push(LaneMove { lanes, rotation }),
        }
    };
    let bits = |mask: LaneMask| (0..64).filter(move |bit| mask.0 >> bit & 1 != 0);
    // A register without parts has the one lane 0.
    if row.is_empty() {
        bits(lanes[index]).for_each(|to| add(0, to));
    }
    // The narrowest indices say where a lane goes; wider ones place only what is left.
    let mut pairs: Vec<_> =
        row.iter().map(|[inner, result]| (lanes[inner.index()], lanes[result.index()])).collect();
    pairs.sort_by_key(|(from, _)| from.0.count_ones());
    let (mut moved, mut reached) = (LaneMask::NONE, LaneMask::NONE);
    for (from, to) in pairs {
        if !moved.contains(from) {
            bits(from & !moved).zip(bits(to & !reached)).for_each(|(from, to)| add(from, to));
            (moved, reached) = (moved | from, reached | to);
        }
    }
    moves
}
