//! What an instruction's opcode and memory operands say of its use of memory.

use super::side::Side;
use super::values::{Input, Values};
use crate::mir::{Function, InstrId, Reg, RegFlags, RegOperand, Slot};
use crate::target::{Opcode, OpcodeFlags};

const ORDERED: [&str; 6] = ["volatile", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoryUse {
    None,
    /// A load from memory that never changes, and is never freed.
    Invariant,
    Read,
    Effect,
}

/// All that the checker reads of a memory operand.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Promise {
    /// Its words that order the access, and its scope.
    ordering: String,
    is_ordered: bool,
    is_invariant: bool,
    cannot_fault: bool,
}

impl Promise {
    /// Each once, since merged code can have thousands of memory operands.
    pub fn all(function: &Function, id: InstrId) -> Vec<Self> {
        let accesses = function.instr(id).memory.iter();
        let mut all: Vec<_> = accesses.map(|&access| Self::of(function.texts.get(access))).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    fn of(access: &str) -> Self {
        let (mut ordering, mut is_invariant, mut cannot_fault) = (Vec::new(), false, false);
        for word in access.split(['(', ')', ',', ' ']) {
            ordering.extend(ORDERED.contains(&word).then_some(word));
            is_invariant |= ["invariant", "constant-pool"].contains(&word);
            cannot_fault |=
                ["dereferenceable", "constant-pool", "got"].contains(&word) || Slot::parse(word).is_some();
        }
        let is_ordered = !ordering.is_empty();
        ordering.extend(access.split_once("syncscope(").and_then(|(_, rest)| rest.split(')').next()));
        Self { ordering: ordering.join(" "), is_ordered, is_invariant, cannot_fault }
    }
}

impl Side<'_> {
    pub fn memory_use(&self, id: InstrId) -> MemoryUse {
        const EFFECTS: OpcodeFlags = OpcodeFlags::MAY_STORE
            .union(OpcodeFlags::SIDE_EFFECTS)
            .union(OpcodeFlags::CALL)
            .union(OpcodeFlags::RETURN)
            .union(OpcodeFlags::BRANCH)
            .union(OpcodeFlags::BARRIER);
        let (instr, promises) = (self.function.instr(id), self.promises(id));
        let flags = self.flags(instr);
        let is_pinned = instr.opcode.is_inline_asm()
            || matches!(instr.opcode, Opcode::EH_LABEL | Opcode::GC_LABEL | Opcode::ANNOTATION_LABEL);
        if self.branch_target(instr).is_some() {
            MemoryUse::None
        } else if is_pinned || flags.intersects(EFFECTS) || promises.iter().any(|it| it.is_ordered) {
            MemoryUse::Effect
        } else if !flags.contains(OpcodeFlags::MAY_LOAD) {
            MemoryUse::None
        } else if !promises.is_empty() && promises.iter().all(|it| it.is_invariant && it.cannot_fault) {
            MemoryUse::Invariant
        } else {
            MemoryUse::Read
        }
    }

    /// The stack pointer, as an operand that reads its newest value, if an instruction without side effects sets it.
    /// The pseudo-instructions around a call only say that they do.
    pub fn moved_stack_pointer(&self, id: InstrId) -> Option<RegOperand> {
        let pointer = Reg::Phys(self.stack_pointer?);
        let (_, def) =
            self.function.instr(id).registers().find(|(_, it)| it.is_def() && it.reg == pointer)?;
        let moves = match self.memory_use(id) {
            MemoryUse::Effect => false,
            MemoryUse::Read => true,
            MemoryUse::None | MemoryUse::Invariant => !def.flags.contains(RegFlags::IMPLICIT),
        };
        moves.then_some(RegOperand { flags: RegFlags::INTERNAL, ..*def })
    }

    /// A symbol for each way in which its memory operands order the access.
    pub fn orderings(&self, values: &mut Values, id: InstrId) -> Input {
        let symbols = || self.ordering_words(id).into_iter().map(|it| values.symbol(it.to_owned())).collect();
        Input::Orderings((!self.promises(id).is_empty()).then(symbols))
    }

    pub fn ordering_words(&self, id: InstrId) -> Vec<&str> {
        self.promises(id).iter().map(|it| it.ordering.as_str()).filter(|it| !it.is_empty()).collect()
    }

    /// Do its memory operands say that a load is safe anywhere in the function?
    pub fn cannot_fault(&self, id: InstrId) -> bool {
        !self.promises(id).is_empty() && self.promises(id).iter().all(|it| it.cannot_fault)
    }

    fn promises(&self, id: InstrId) -> &[Promise] {
        self.promises.get(&id).map_or(&[], Vec::as_slice)
    }
}
