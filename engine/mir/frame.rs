//! Stack objects and jump tables.

use super::{BlockId, Property};

/// A stack object, by the name that operands give it: `%stack.N` or `%fixed-stack.N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub fixed: bool,
    pub id: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StackObject {
    /// Its entry in `stack:` or `fixedStack:`, as a map without the `id`.
    pub fields: Property,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JumpTable {
    pub id: u32,
    pub blocks: Vec<BlockId>,
}
