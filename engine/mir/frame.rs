//! Stack objects and jump tables.

use super::{BlockId, Change, Function, Property};

/// The keys of `frameInfo` that name blocks, and those that name stack objects.
pub(super) const BLOCK_KEYS: [&str; 2] = ["savePoint", "restorePoint"];
const SLOT_KEYS: [&str; 2] = ["stackProtector", "functionContext"];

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

    /// The one that a memory operand names.
    pub fn in_memory(memory: &str) -> Option<Self> {
        let (kind, rest) = memory.split_once(" %")?.1.split_once('.')?;
        let id = rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()?;
        matches!(kind, "stack" | "fixed-stack").then_some(Slot { fixed: kind != "stack", id })
    }
}

impl Function {
    /// The new object never takes the number of one that was removed. None if the numbers have run out.
    pub fn add_slot(&mut self, fixed: bool, object: StackObject) -> Option<Slot> {
        let kind = Slot { fixed, id: 0 }..=Slot { fixed, id: u32::MAX };
        let highest = self.stack.range(kind.clone()).next_back().map(|(slot, _)| slot);
        let highest = highest.max(self.removed_slots.range(kind).next_back());
        let slot = Slot { fixed, id: highest.map_or(Some(0), |slot| slot.id.checked_add(1))? };
        self.note(Change::Slot(slot));
        self.stack.insert(slot, object);
        Some(slot)
    }

    pub fn slot_mut(&mut self, slot: Slot) -> Option<&mut StackObject> {
        self.note(Change::Slot(slot));
        self.stack.get_mut(&slot)
    }

    pub fn remove_slot(&mut self, slot: Slot) -> Option<StackObject> {
        self.note(Change::Slot(slot));
        self.removed_slots.insert(slot);
        self.stack.remove(&slot)
    }

    /// The epilogue goes to the end of such a block, and that end has come to be another block's.
    pub fn move_restore_point(&mut self, from: BlockId, to: BlockId) {
        const PATH: &str = "frameInfo.restorePoint";
        let is_it = |text: &str| BlockId::parse(text) == Some(from);
        if let Some(mut points) = self.property(PATH).filter(|it| it.find_scalar(&is_it).is_some()).cloned() {
            points.each_scalar(&mut |text| {
                if is_it(text) {
                    *text = format!("%bb.{}", to.0);
                }
            });
            self.set_property(PATH, points).expect("it is there");
        }
    }

    /// The path of a property that names a removed block or stack object, and that name. Only the target knows
    /// the keys of `machineFunctionInfo`, so all of those count.
    pub fn removed_name_in_properties(&self) -> Option<(String, &str)> {
        let is_removed = |text: &str| {
            BlockId::parse(text).is_some_and(|block| !self.has_block(block))
                || Slot::parse(text).is_some_and(|slot| self.removed_slots.contains(&slot))
        };
        let find_in = |group: &str, counts: fn(&str) -> bool| {
            let Property::Map(entries) = self.property(group)? else { return None };
            let mut entries = entries.iter().filter(|(key, _)| counts(key));
            entries.find_map(|(key, value)| {
                value.find_scalar(&is_removed).map(|it| (format!("{group}.{key}"), it))
            })
        };
        find_in("frameInfo", |key| BLOCK_KEYS.contains(&key) || SLOT_KEYS.contains(&key))
            .or_else(|| find_in("machineFunctionInfo", |_| true))
    }
}
