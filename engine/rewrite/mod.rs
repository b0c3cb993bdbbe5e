//! Mechanical edits of a function. None of them makes a choice for a pass.

mod blocks;
mod bundles;
mod clauses;
mod finish;
mod flags;
mod instrs;
mod locations;
mod memory;
mod operands;
mod origins;
mod references;
mod registers;

pub use blocks::{
    copy_rest, derive_live_ins, erase_rest, move_rest, new_block, redirect, remove_block, remove_edge,
    set_attribute, set_edges, set_layout, split_block,
};
pub use clauses::add_label;
pub use finish::{Outset, finish};
pub use flags::{clear_killed, derive_flags};
pub use instrs::{Place, duplicate, insert, is_in_bundle, move_run, replace};
pub use locations::forget_results;
pub use operands::{
    Essence, clobbers, complete_operands, narrow, overlaps, reads, remove_operand, same_content,
    same_operand, set_opcode, set_operand, writes,
};
pub use references::{number_of, pass_on_references, substituted};
pub use registers::{Merge, merge_registers, split_register};
