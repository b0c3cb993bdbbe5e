//! Tests of the analyses: worked examples, slow definitions on random code, and what an edit reruns.

mod blocks;
mod definitions;
mod incremental;
pub mod random;
mod registers;
mod shortcuts;

use super::Analysed;
use crate::mir::{BlockId, InstrId, testing};

pub fn analysed(target: &str, mir: &str) -> Analysed {
    let (target, function) = testing::function(target, mir);
    Analysed::new(function, target)
}

/// A block's instruction by its place, debug instructions included.
pub fn instr(analysed: &Analysed, block: u32, place: usize) -> InstrId {
    analysed.function().all_instrs(BlockId(block)).nth(place).unwrap()
}
