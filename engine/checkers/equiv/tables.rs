//! Finds the jump tables of one function by their numbers and by their entries.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::side::Code;
use crate::mir::{BlockId, Function, JumpTable};

pub struct Tables<'a> {
    all: &'a [JumpTable],
    by_id: FxHashMap<u32, &'a JumpTable>,
    /// The index of each table, under its entry with the fewest predecessors.
    by_entry: FxHashMap<BlockId, Vec<usize>>,
}

impl<'a> Tables<'a> {
    pub fn new(function: &'a Function, blocks: &[Code]) -> Self {
        let all = &function.jump_tables[..];
        let mut by_entry = FxHashMap::<_, Vec<_>>::default();
        for (index, table) in all.iter().enumerate() {
            let predecessors = |block: &&BlockId| blocks.get(block.index()).map(|code| code.predecessors);
            if let Some(&entry) = table.blocks.iter().min_by_key(predecessors) {
                by_entry.entry(entry).or_default().push(index);
            }
        }
        Self { all, by_id: all.iter().rev().map(|table| (table.id, table)).collect(), by_entry }
    }

    pub fn get(&self, id: u32) -> Option<&'a JumpTable> {
        self.by_id.get(&id).copied()
    }

    /// Those that have entries, and none but these blocks, in the function's order.
    pub fn within(&self, blocks: &BTreeSet<BlockId>) -> Vec<&'a JumpTable> {
        let indices: BTreeSet<_> =
            blocks.iter().filter_map(|block| self.by_entry.get(block)).flatten().collect();
        let tables = indices.into_iter().map(|&index| &self.all[index]);
        tables.filter(|table| table.blocks.iter().all(|block| blocks.contains(block))).collect()
    }
}
