//! What `llc` assumes of a block's successors and their probabilities when it reads MIR.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{BlockId, Function, OperandValue, Probability};
use crate::target::{Opcode, OpcodeFlags, Target};

/// The weight of an edge that shares evenly in what the others leave.
pub const UNKNOWN_WEIGHT: u32 = u32::MAX;

/// The successors of a block that has no `successors:` line.
pub fn guess(function: &Function, target: &Target, block: BlockId) -> Vec<BlockId> {
    let mut found = IndexSet::<_, FxBuildHasher>::default();
    for instr in function.code(block).map(|id| function.instr(id)) {
        if !instr.is_bundled() && !instr.opcode.is_phi() {
            found.extend(instr.operands.iter().filter_map(|operand| match operand.value {
                OperandValue::Block(to) => Some(to),
                _ => None,
            }));
        }
    }
    found.extend(function.next_block(block).filter(|_| !ends_in_barrier(function, target, block)));
    found.into_iter().collect()
}

/// Has the last bundle a barrier? A probe after it does not count as one.
fn ends_in_barrier(function: &Function, target: &Target, block: BlockId) -> bool {
    for instr in function.code_backwards(block).map(|id| function.instr(id)) {
        if target.desc(instr.opcode).flags.contains(OpcodeFlags::BARRIER) {
            return true;
        }
        if !instr.is_bundled() && instr.opcode != Opcode::PSEUDO_PROBE {
            break;
        }
    }
    false
}

/// Scales weights to probabilities, with `llc`'s rounding.
pub fn normalise(weights: &[u32]) -> impl Iterator<Item = u32> {
    let one = u64::from(Probability::ONE.0);
    let count = weights.len() as u64;
    let unknown = weights.iter().filter(|&&weight| weight == UNKNOWN_WEIGHT).count() as u64;
    let sum: u64 = weights.iter().filter(|&&weight| weight != UNKNOWN_WEIGHT).map(|&it| u64::from(it)).sum();
    weights.iter().map(move |&weight| {
        let share = match weight {
            UNKNOWN_WEIGHT => one.saturating_sub(sum) / unknown,
            _ if sum == one || (unknown > 0 && sum < one) => weight.into(),
            _ if sum == 0 => (one + count / 2) / count,
            _ => (u64::from(weight) * one + sum / 2) / sum,
        };
        share as u32
    })
}
