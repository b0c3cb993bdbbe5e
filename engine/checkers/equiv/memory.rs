//! What an instruction's opcode and memory operands say of its use of memory.

use super::side::Side;
use super::values::{Input, Values};
use crate::mir::{Instr, Reg, RegFlags, RegOperand, Slot, Text};
use crate::target::{Opcode, OpcodeFlags};

const ORDERED: [&str; 6] = ["volatile", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoryUse {
    None,
    /// A load from memory that never changes.
    Invariant,
    Read,
    Effect,
}

impl Side<'_> {
    pub fn memory_use(&self, instr: &Instr) -> MemoryUse {
        const EFFECTS: OpcodeFlags = OpcodeFlags::MAY_STORE
            .union(OpcodeFlags::SIDE_EFFECTS)
            .union(OpcodeFlags::CALL)
            .union(OpcodeFlags::RETURN)
            .union(OpcodeFlags::BRANCH)
            .union(OpcodeFlags::BARRIER);
        let flags = self.flags(instr);
        let is_pinned = instr.opcode.is_inline_asm()
            || matches!(instr.opcode, Opcode::EH_LABEL | Opcode::GC_LABEL | Opcode::ANNOTATION_LABEL);
        let says = |text, words: &[&str]| self.words(text).any(|word| words.contains(&word));
        if self.branch_target(instr).is_some() {
            MemoryUse::None
        } else if is_pinned || flags.intersects(EFFECTS) || instr.memory.iter().any(|&it| says(it, &ORDERED))
        {
            MemoryUse::Effect
        } else if !flags.contains(OpcodeFlags::MAY_LOAD) {
            MemoryUse::None
        } else if !instr.memory.is_empty()
            && instr.memory.iter().all(|&it| says(it, &["invariant", "constant-pool"]))
        {
            MemoryUse::Invariant
        } else {
            MemoryUse::Read
        }
    }

    /// The stack pointer, as an operand that reads its newest value, if an instruction without side effects sets it.
    /// The pseudo-instructions around a call only say that they do.
    pub fn moved_stack_pointer(&self, instr: &Instr) -> Option<RegOperand> {
        let pointer = Reg::Phys(self.stack_pointer?);
        let (_, def) = instr.registers().find(|(_, it)| it.is_def() && it.reg == pointer)?;
        let moves = match self.memory_use(instr) {
            MemoryUse::Effect => false,
            MemoryUse::Read => true,
            MemoryUse::None | MemoryUse::Invariant => !def.flags.contains(RegFlags::IMPLICIT),
        };
        moves.then_some(RegOperand { flags: RegFlags::INTERNAL, ..*def })
    }

    /// A symbol for each memory operand that orders the access: its words for that, and its scope.
    pub fn orderings(&self, values: &mut Values, instr: &Instr) -> Input {
        let symbol = |&access: &Text| {
            let mut words: Vec<_> = self.words(access).filter(|word| ORDERED.contains(word)).collect();
            let scope = self.function.texts.get(access).split_once("syncscope(");
            words.extend(scope.and_then(|(_, rest)| rest.split(')').next()));
            (!words.is_empty()).then(|| values.symbol(words.join(" ")))
        };
        Input::Orderings((!instr.memory.is_empty()).then(|| instr.memory.iter().filter_map(symbol).collect()))
    }

    /// Do its memory operands say that a load is safe anywhere in the function?
    pub fn cannot_fault(&self, instr: &Instr) -> bool {
        let is_safe = |word: &str| {
            ["dereferenceable", "constant-pool", "got"].contains(&word) || Slot::parse(word).is_some()
        };
        !instr.memory.is_empty() && instr.memory.iter().all(|&access| self.words(access).any(is_safe))
    }

    fn words(&self, access: Text) -> impl Iterator<Item = &str> {
        self.function.texts.get(access).split(['(', ')', ',', ' '])
    }
}
