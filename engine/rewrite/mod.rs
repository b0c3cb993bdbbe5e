//! Mechanical edits of a function that need its analyses. None of them makes a choice for a pass.

mod flags;
mod registers;

pub use flags::derive_flags;
pub use registers::{Merge, merge_registers, split_register};
