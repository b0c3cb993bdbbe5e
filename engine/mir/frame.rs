//! Stack objects and jump tables.

use super::{BlockId, Change, Function, Property};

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

impl Slot {
    /// Reads `%stack.N`, `%stack.N.name` or `%fixed-stack.N`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('.');
        let kind = parts.next().filter(|kind| ["%stack", "%fixed-stack"].contains(kind))?;
        Some(Self { fixed: kind != "%stack", id: parts.next()?.parse().ok()? })
    }
}

impl Function {
    /// The new object never takes the number of one that was removed.
    pub fn add_slot(&mut self, fixed: bool, object: StackObject) -> Slot {
        let known = self.stack.keys().chain(&self.removed_slots).filter(|slot| slot.fixed == fixed);
        let slot = Slot { fixed, id: known.map(|slot| slot.id.saturating_add(1)).max().unwrap_or(0) };
        self.note(Change::Slot(slot));
        self.stack.insert(slot, object);
        slot
    }

    pub fn slot_mut(&mut self, slot: Slot) -> Option<&mut StackObject> {
        self.note(Change::Slot(slot));
        self.stack.get_mut(&slot)
    }

    pub fn remove_slot(&mut self, slot: Slot) -> Option<StackObject> {
        self.note(Change::Slot(slot));
        self.removed_slots.push(slot);
        self.stack.remove(&slot)
    }
}
