//! Pairs the blocks to which an indirect branch can go in the original with those in the rewrite.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Pair;
use super::side::Side;
use crate::mir::{BlockId, JumpTable, OperandValue};

pub struct Indirect<'a> {
    sides: &'a Pair<Side<'a>>,
    /// By the successors of an original block, and those of them that no branch names. Many switches can share these.
    entries: FxHashMap<Pair<BTreeSet<BlockId>>, Entries>,
    /// The tables that the original names, though no branch has just their entries for successors.
    strays: FxHashSet<u32>,
}

/// What the jump tables within some successors say.
struct Entries {
    /// The entries of the tables that count, each with its twin in the rewrite.
    pairs: Vec<Pair<BlockId>>,
    /// Does some table have all the unnamed successors? Then only such tables and strays count.
    is_covered: bool,
}

impl<'a> Indirect<'a> {
    pub fn new(sides: &'a Pair<Side<'a>>) -> Self {
        let before = &sides[0];
        let mut ways = FxHashSet::<BTreeSet<_>>::default();
        let mut strays = FxHashSet::default();
        for (id, instr) in before.instrs() {
            if let Some(block) = before.function.block_of(id).filter(|_| before.is_indirect(instr)) {
                ways.insert(before.successors(block).collect());
                ways.insert(before.unnamed_successors(block).into_iter().collect());
            }
            strays.extend(instr.operands.iter().filter_map(|operand| match operand.value {
                OperandValue::JumpTable(id) => Some(id),
                _ => None,
            }));
        }
        let is_stray = |table: &JumpTable| !ways.contains(&BTreeSet::from_iter(table.blocks.iter().copied()));
        strays.retain(|&id| before.tables.get(id).is_some_and(is_stray));
        Self { sides, entries: FxHashMap::default(), strays }
    }

    /// The entries of the jump tables that a branch can use, then its other successors in order of address.
    pub fn targets(&mut self, blocks: Pair<BlockId>) -> Option<Pair<Vec<BlockId>>> {
        let before = &self.sides[0];
        let unnamed =
            [0, 1].map(|side| BTreeSet::from_iter(self.sides[side].unnamed_successors(blocks[side])));
        let key = [before.successors(blocks[0]).collect(), unnamed[0].clone()];
        if !self.entries.contains_key(&key) {
            self.entries.insert(key.clone(), self.entries_within(&key)?);
        }
        let Entries { pairs, is_covered } = &self.entries[&key];
        let mut pairs = pairs.clone();
        let instrs = before.code(blocks[0]).instrs.iter().map(|&id| before.function.instr(id));
        for operand in instrs.flat_map(|instr| &instr.operands).filter(|_| *is_covered) {
            if let OperandValue::JumpTable(id) = operand.value
                && let Some(table) = before.tables.get(id)
                && table.blocks.iter().all(|block| key[0].contains(block))
            {
                pairs.extend(self.twinned(table)?);
            }
        }
        let mut targets = [0, 1].map(|side| Vec::from_iter(pairs.iter().map(|pair| pair[side])));
        let address =
            |side: usize, block| self.sides[side].function.attribute(block, "ir-block-address-taken");
        let [before, after] = [0, 1].map(|side| {
            let listed: BTreeSet<_> = targets[side].iter().copied().collect();
            let is_target =
                |block: &BlockId| unnamed[side].contains(block) || address(side, *block).is_some();
            let mut others: Vec<_> = self.sides[side].successors(blocks[side]).filter(is_target).collect();
            others.retain(|block| !listed.contains(block));
            others.sort_by_key(|&block| address(side, block));
            targets[side].extend(&others);
            others.into_iter().map(move |block| address(side, block))
        });
        before.eq(after).then_some(targets)
    }

    fn entries_within(&self, [successors, unnamed]: &Pair<BTreeSet<BlockId>>) -> Option<Entries> {
        let mut tables = self.sides[0].tables.within(successors);
        let covers = |table: &&JumpTable| unnamed.is_subset(&table.blocks.iter().copied().collect());
        let is_covered = tables.iter().any(covers);
        tables.retain(|table| !is_covered || covers(table) || self.strays.contains(&table.id));
        let mut pairs = IndexSet::<_, FxBuildHasher>::default();
        for table in tables {
            pairs.extend(self.twinned(table)?);
        }
        Some(Entries { pairs: pairs.into_iter().collect(), is_covered })
    }

    /// The entries of one of the original's tables, each with that of the rewrite's.
    fn twinned(&self, table: &'a JumpTable) -> Option<impl Iterator<Item = Pair<BlockId>> + use<'a>> {
        let twin =
            self.sides[1].tables.get(table.id).filter(|twin| twin.blocks.len() == table.blocks.len())?;
        Some(table.blocks.iter().zip(&twin.blocks).map(|(&before, &after)| [before, after]))
    }
}
