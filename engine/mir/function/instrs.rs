//! A function's instructions, and their order in each block.

use std::iter::successors;

use super::{Change, Function};
use crate::mir::{BlockId, Instr, InstrId, OperandValue, Reg, RegFlags, RegOperand};
use crate::target::Opcode;

/// A gap between instructions: before `before`, or at the end of `block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub block: BlockId,
    pub before: Option<InstrId>,
}

/// Where an instruction stands. It is kept apart, so that a walk need not fetch the instructions that it passes.
#[derive(Clone, Debug)]
pub struct InstrNode {
    opcode: Opcode,
    block: Option<BlockId>,
    previous: Option<InstrId>,
    next: Option<InstrId>,
}

impl Function {
    /// An erased instruction can still be read, until [`Function::recycle`].
    pub fn instr(&self, id: InstrId) -> &Instr {
        &self.instrs[id.index()]
    }

    /// The same as the instruction's own, at less cost.
    pub fn opcode(&self, id: InstrId) -> Opcode {
        self.nodes[id.index()].opcode
    }

    /// Likewise.
    pub fn is_bundled(&self, id: InstrId) -> bool {
        debug_assert!(self.may_have_bundles || !self.instr(id).is_bundled());
        self.may_have_bundles && self.instr(id).is_bundled()
    }

    /// False if it has never had a bundle.
    pub fn may_have_bundles(&self) -> bool {
        self.may_have_bundles
    }

    /// A bound on instruction ids, for side tables.
    pub fn instr_limit(&self) -> usize {
        self.instrs.len()
    }

    /// False if it has never had a debug instruction or a `debug-instr-number`.
    pub fn may_have_debug(&self) -> bool {
        self.may_have_debug
    }

    pub(in crate::mir) fn note_debug_number(&mut self) {
        self.may_have_debug = true;
    }

    /// False only if no instruction has this opcode.
    pub fn may_have(&self, opcode: Opcode) -> bool {
        self.opcodes_had[opcode.index() / 64 % self.opcodes_had.len()] >> (opcode.0 % 64) & 1 != 0
    }

    /// The block that holds an instruction; none once it is erased.
    pub fn block_of(&self, id: InstrId) -> Option<BlockId> {
        self.nodes[id.index()].block
    }

    /// Every instruction of a block, with debug instructions and the members of bundles.
    pub fn all_instrs(&self, block: BlockId) -> impl Iterator<Item = InstrId> {
        successors(self.blocks[block.index()].first, |&id| self.next(id))
    }

    /// The instructions of a block that are not debug instructions.
    pub fn code(&self, block: BlockId) -> impl Iterator<Item = InstrId> {
        successors(self.code_from(self.blocks[block.index()].first), |&id| self.next_code(id))
    }

    /// [`Function::code`] from the end.
    pub fn code_backwards(&self, block: BlockId) -> impl Iterator<Item = InstrId> {
        successors(self.code_up_to(self.blocks[block.index()].last), |&id| self.previous_code(id))
    }

    pub fn next(&self, id: InstrId) -> Option<InstrId> {
        self.nodes[id.index()].next
    }

    pub fn previous(&self, id: InstrId) -> Option<InstrId> {
        self.nodes[id.index()].previous
    }

    pub fn next_code(&self, id: InstrId) -> Option<InstrId> {
        self.code_from(self.next(id))
    }

    pub fn previous_code(&self, id: InstrId) -> Option<InstrId> {
        self.code_up_to(self.previous(id))
    }

    #[inline(always)]
    pub fn insert(&mut self, at: Cursor, instr: Instr) -> InstrId {
        let node = self.new_node(instr.opcode);
        self.may_have_bundles |= instr.is_bundled();
        let id = match self.free.pop() {
            Some(id) => {
                (self.instrs[id.index()], self.nodes[id.index()]) = (instr, node);
                id
            }
            None => {
                self.instrs.push(instr);
                self.nodes.push(node);
                InstrId(self.instrs.len() as u32 - 1)
            }
        };
        self.link(id, at);
        id
    }

    /// For the reader, which builds the instructions in an array of its own, so that none is copied. This puts the next
    /// one at the end of a block. None can be looked at before [`Function::fill_places`].
    #[inline(always)]
    pub(in crate::mir) fn add_place(&mut self, block: BlockId, opcode: Opcode) {
        let node = self.new_node(opcode);
        self.nodes.push(node);
        self.link(InstrId(self.nodes.len() as u32 - 1), Cursor { block, before: None });
    }

    pub(in crate::mir) fn reserve_places(&mut self, count: usize) {
        self.nodes.reserve(count);
    }

    pub(in crate::mir) fn fill_places(&mut self, instrs: Vec<Instr>) {
        debug_assert!(instrs.iter().map(|it| it.opcode).eq(self.nodes.iter().map(|it| it.opcode)));
        self.instrs = instrs;
    }

    pub fn erase(&mut self, id: InstrId) {
        self.note_registers(id);
        self.unlink(id);
        self.erased.push(id);
    }

    pub fn move_instr(&mut self, id: InstrId, to: Cursor) {
        if to.before != Some(id) {
            self.unlink(id);
            self.link(id, to);
        }
    }

    /// Changes an instruction where it stands. It must stay a debug instruction, or stay code.
    pub fn edit<T>(&mut self, id: InstrId, change: impl FnOnce(&mut Instr) -> T) -> T {
        self.note_registers(id);
        self.note(Change::Edited(id));
        let result = change(&mut self.instrs[id.index()]);
        self.nodes[id.index()].opcode = self.instr(id).opcode;
        self.may_have_bundles |= self.instr(id).is_bundled();
        self.note_opcode(self.opcode(id));
        result
    }

    /// The instruction may have been erased.
    pub fn clear_debug_number(&mut self, id: InstrId) {
        match self.block_of(id) {
            Some(_) => self.edit(id, |instr| instr.debug_number = None),
            None => self.instrs[id.index()].debug_number = None,
        }
    }

    /// Changes a register operand, and tells the journal as little as the change allows.
    pub fn set_register(&mut self, id: InstrId, index: u32, new: RegOperand) {
        const ROLE: RegFlags = RegFlags::DEF.union(RegFlags::IMPLICIT).union(RegFlags::EARLY_CLOBBER);
        let instr = &mut self.instrs[id.index()];
        let is_debug = instr.is_debug();
        let old = instr.operands.get_mut(index as usize).and_then(|operand| operand.as_reg_mut());
        let Some(old) = old.filter(|old| **old != new) else { return };
        match (old.reg, new.reg) {
            (Reg::Virt(was), Reg::Virt(_))
                if !is_debug && (old.flags & ROLE, old.tied_def) == (new.flags & ROLE, new.tied_def) =>
            {
                *old = new;
                self.journal.iter_mut().for_each(|journal| journal.push(Change::Named(was)));
                self.note(Change::Renamed(id, index));
            }
            _ => self.edit(id, |instr| instr.operands[index as usize].value = OperandValue::Reg(new)),
        }
    }

    /// Sets an operand's `killed` and `dead`. No analysis reads those, so the journal need not know.
    pub fn set_liveness_flags(&mut self, id: InstrId, index: usize, flags: RegFlags) {
        const DERIVED: RegFlags = RegFlags::KILLED.union(RegFlags::DEAD);
        if let Some(operand) = self.instrs[id.index()].operands[index].as_reg_mut() {
            operand.flags = (operand.flags - DERIVED) | (flags & DERIVED);
        }
    }

    /// Lets new instructions take the ids of erased ones. Nobody may hold such an id any more, the journal included.
    #[cfg(any(test, feature = "internals"))]
    pub fn recycle(&mut self) {
        self.free.append(&mut self.erased);
    }

    #[inline(always)]
    fn new_node(&mut self, opcode: Opcode) -> InstrNode {
        self.may_have_debug |= opcode.is_debug();
        self.note_opcode(opcode);
        InstrNode { opcode, block: None, previous: None, next: None }
    }

    fn note_opcode(&mut self, opcode: Opcode) {
        self.opcodes_had[opcode.index() / 64 % self.opcodes_had.len()] |= 1 << (opcode.0 % 64);
    }

    #[inline(always)]
    fn link(&mut self, id: InstrId, at: Cursor) {
        debug_assert!(at.before.is_none_or(|next| self.block_of(next) == Some(at.block)), "a stale cursor");
        let holder = &mut self.blocks[at.block.index()];
        let previous = match at.before {
            Some(next) => self.nodes[next.index()].previous.replace(id),
            None => holder.last.replace(id),
        };
        match previous {
            Some(previous) => self.nodes[previous.index()].next = Some(id),
            None => holder.first = Some(id),
        }
        let node = &mut self.nodes[id.index()];
        (node.block, node.previous, node.next) = (Some(at.block), previous, at.before);
        if self.may_have_debug {
            self.enter_run(id);
        }
        self.note(Change::Placed(id));
    }

    fn unlink(&mut self, id: InstrId) {
        self.leave_run(id);
        let node = &mut self.nodes[id.index()];
        let (Some(block), previous, next) = (node.block.take(), node.previous.take(), node.next.take())
        else {
            return;
        };
        match previous {
            Some(previous) => self.nodes[previous.index()].next = next,
            None => self.blocks[block.index()].first = next,
        }
        match next {
            Some(next) => self.nodes[next.index()].previous = previous,
            None => self.blocks[block.index()].last = previous,
        }
        self.note(Change::Removed(id, block));
    }
}
