//! A machine function. Code and blocks change only through its methods, which journal each change, so
//! whatever is derived from a function can always catch up with it.

mod runs;

use std::collections::BTreeMap;
use std::iter::successors;
use std::sync::Arc;

use super::written::Written;
use super::{
    Block, BlockId, Edge, Instr, InstrId, IrFacts, JumpTable, LiveIn, OperandValue, Property, Reg, RegFlags,
    RegOperand, Slot, StackObject, Text, Texts, VReg,
};
use crate::diagnostic::Source;
use crate::target::{Class, Opcode};

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub texts: Texts,
    /// Changed only through `add_slot`, `slot_mut` and `remove_slot`.
    pub stack: BTreeMap<Slot, StackObject>,
    pub jump_tables: Vec<JumpTable>,
    /// `debugValueSubstitutions`
    pub substitutions: Vec<Substitution>,
    /// The lines of the file that hold it. Its offsets, and those of its blocks and instructions, are bytes of this.
    pub source: Arc<Source>,
    /// The byte of the source at which its YAML document starts.
    pub offset: u32,
    pub ir: IrFacts,
    pub(super) written: Written,
    pub(super) removed_slots: Vec<Slot>,
    properties: Option<Property>,
    vregs: Vec<VRegInfo>,
    instrs: Vec<Instr>,
    nodes: Vec<InstrNode>,
    runs: runs::Runs,
    blocks: Vec<BlockNode>,
    first_block: Option<BlockId>,
    last_block: Option<BlockId>,
    /// Erased instructions whose ids [`Function::recycle`] has released.
    free: Vec<InstrId>,
    erased: Vec<InstrId>,
    may_have_debug: bool,
    /// A bit for each opcode that it has had. Several share one.
    opcodes_had: [u64; 16],
    journal: Option<Vec<Change>>,
    watched: Option<Vec<Change>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VRegInfo {
    /// The name of a register such as `%sum`.
    pub name: Option<Text>,
    pub class: Option<Class>,
    /// A generic register's bank and type, such as `sgpr` and `s32`.
    pub bank: Option<Text>,
    pub generic_type: Option<Text>,
    /// `preferred-register`, as spelt.
    pub preferred: Option<Text>,
    /// The target's `flags` for it.
    pub flags: Vec<Text>,
}

/// Says that debug references to one instruction's operand now mean another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Substitution {
    pub from: (u32, u32),
    pub to: (u32, u32),
    /// LLVM's number for the sub-register index, or 0.
    pub subreg: u32,
}

/// A gap between instructions: before `before`, or at the end of `block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub block: BlockId,
    pub before: Option<InstrId>,
}

/// One entry of the journal.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// An instruction was put into a block, newly made or moved.
    Placed(InstrId),
    /// An instruction left this block, erased or moved.
    Removed(InstrId, BlockId),
    /// An instruction changed where it stands. The virtual registers that it named before come first, as `Named`.
    Edited(InstrId),
    /// The operand of code with this index went from one virtual register to another, or to another part of it.
    Renamed(InstrId, u32),
    /// An instruction, other than a debug instruction, that named this register was edited or erased.
    Named(VReg),
    Register(VReg),
    /// A block was made, removed or moved in the layout.
    Layout(BlockId),
    Successors(BlockId),
    LiveIns(BlockId),
    Attributes(BlockId),
    Properties,
    /// A stack object was made, changed or removed.
    Slot(Slot),
}

/// Where an instruction stands. It is kept apart, so that a walk need not fetch the instructions that it passes.
#[derive(Clone, Debug)]
struct InstrNode {
    opcode: Opcode,
    block: Option<BlockId>,
    previous: Option<InstrId>,
    next: Option<InstrId>,
}

#[derive(Clone, Debug, Default)]
struct BlockNode {
    block: Block,
    placed: bool,
    previous: Option<BlockId>,
    next: Option<BlockId>,
    first: Option<InstrId>,
    last: Option<InstrId>,
}

/// Instructions.
impl Function {
    /// An erased instruction can still be read, until [`Function::recycle`].
    pub fn instr(&self, id: InstrId) -> &Instr {
        &self.instrs[id.index()]
    }

    /// The same as the instruction's own, at less cost.
    pub fn opcode(&self, id: InstrId) -> Opcode {
        self.nodes[id.index()].opcode
    }

    /// A bound on instruction ids, for side tables.
    pub fn instr_limit(&self) -> usize {
        self.instrs.len()
    }

    /// False if it has never had a debug instruction.
    pub fn may_have_debug(&self) -> bool {
        self.may_have_debug
    }

    /// False only if no instruction has this opcode.
    pub fn may_have(&self, opcode: Opcode) -> bool {
        self.opcodes_had[opcode.index() / 64 % self.opcodes_had.len()] >> (opcode.0 % 64) & 1 != 0
    }

    /// False if it has never had a stack object.
    pub fn may_name_slots(&self) -> bool {
        !self.stack.is_empty() || !self.removed_slots.is_empty()
    }

    /// False if no block and no stack object has been removed, and none was skipped in the numbering.
    pub fn has_removed_anything(&self) -> bool {
        !self.removed_slots.is_empty() || self.blocks.iter().any(|node| !node.placed)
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
    pub(super) fn add_place(&mut self, block: BlockId, opcode: Opcode) {
        let node = self.new_node(opcode);
        self.nodes.push(node);
        self.link(InstrId(self.nodes.len() as u32 - 1), Cursor { block, before: None });
    }

    pub(super) fn fill_places(&mut self, instrs: Vec<Instr>) {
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
        self.note_opcode(self.opcode(id));
        result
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

/// Blocks and their layout.
impl Function {
    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()].block
    }

    /// A bound on block ids, for side tables. It is also the id of the next new block.
    pub fn block_limit(&self) -> usize {
        self.blocks.len()
    }

    pub fn has_block(&self, id: BlockId) -> bool {
        self.blocks.get(id.index()).is_some_and(|node| node.placed)
    }

    pub fn entry(&self) -> Option<BlockId> {
        self.first_block
    }

    pub fn last_block(&self) -> Option<BlockId> {
        self.last_block
    }

    /// The blocks in layout order.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        successors(self.first_block, |&id| self.next_block(id))
    }

    pub fn next_block(&self, id: BlockId) -> Option<BlockId> {
        self.blocks[id.index()].next
    }

    pub fn previous_block(&self, id: BlockId) -> Option<BlockId> {
        self.blocks[id.index()].previous
    }

    /// Adds a block under an unused id, after another or, with `None`, as the entry.
    pub fn add_block(&mut self, id: BlockId, block: Block, after: Option<BlockId>) {
        if self.blocks.len() <= id.index() {
            self.blocks.resize_with(id.index() + 1, BlockNode::default);
        }
        self.blocks[id.index()].block = block;
        self.link_block(id, after);
    }

    pub fn move_block(&mut self, id: BlockId, after: Option<BlockId>) {
        if after != Some(id) && self.previous_block(id) != after {
            self.unlink_block(id);
            self.link_block(id, after);
        }
    }

    /// Removes a block with its instructions and the edges that leave it.
    pub fn remove_block(&mut self, id: BlockId) {
        while let Some(first) = self.blocks[id.index()].first {
            self.erase(first);
        }
        self.successors_mut(id).clear();
        self.unlink_block(id);
    }

    pub fn successors_mut(&mut self, id: BlockId) -> &mut Vec<Edge> {
        self.note(Change::Successors(id));
        &mut self.blocks[id.index()].block.successors
    }

    pub fn live_ins_mut(&mut self, id: BlockId) -> &mut Vec<LiveIn> {
        self.note(Change::LiveIns(id));
        &mut self.blocks[id.index()].block.live_ins
    }

    pub fn attributes_mut(&mut self, id: BlockId) -> &mut Vec<Text> {
        self.note(Change::Attributes(id));
        &mut self.blocks[id.index()].block.attributes
    }

    /// What follows an attribute's name: `"16"` for `align`, `""` for a bare mark such as `landing-pad`.
    pub fn attribute(&self, id: BlockId, name: &str) -> Option<&str> {
        self.block(id).attributes.iter().find_map(|&text| {
            let text = self.texts.get(text);
            let (key, rest) = text.split_once(' ').unwrap_or((text, ""));
            (key == name).then_some(rest)
        })
    }

    fn link_block(&mut self, id: BlockId, after: Option<BlockId>) {
        let next = match after {
            Some(after) => self.blocks[after.index()].next.replace(id),
            None => self.first_block.replace(id),
        };
        match next {
            Some(next) => self.blocks[next.index()].previous = Some(id),
            None => self.last_block = Some(id),
        }
        let node = &mut self.blocks[id.index()];
        (node.placed, node.previous, node.next) = (true, after, next);
        self.note(Change::Layout(id));
    }

    fn unlink_block(&mut self, id: BlockId) {
        let node = &mut self.blocks[id.index()];
        node.placed = false;
        let (previous, next) = (node.previous.take(), node.next.take());
        match previous {
            Some(previous) => self.blocks[previous.index()].next = next,
            None => self.first_block = next,
        }
        match next {
            Some(next) => self.blocks[next.index()].previous = previous,
            None => self.last_block = previous,
        }
        self.note(Change::Layout(id));
    }
}

/// Virtual registers, properties and the journal.
impl Function {
    pub fn vreg(&self, reg: VReg) -> &VRegInfo {
        &self.vregs[reg.index()]
    }

    /// Every virtual register id, including those that no instruction names.
    pub fn vregs(&self) -> impl ExactSizeIterator<Item = VReg> + use<> {
        (0..self.vregs.len() as u32).map(VReg)
    }

    pub fn vreg_mut(&mut self, reg: VReg) -> &mut VRegInfo {
        self.note(Change::Register(reg));
        &mut self.vregs[reg.index()]
    }

    pub fn add_vreg(&mut self, info: VRegInfo) -> VReg {
        self.vregs.push(info);
        let reg = VReg(self.vregs.len() as u32 - 1);
        self.note(Change::Register(reg));
        reg
    }

    /// A part of the function's YAML that has no field of its own here, by dotted path.
    pub fn property(&self, path: &str) -> Option<&Property> {
        self.properties.as_ref()?.get(path)
    }

    pub fn set_property(&mut self, path: &str, value: Property) {
        self.note(Change::Properties);
        self.properties.get_or_insert(Property::Map(Vec::new())).set(path, value);
    }

    /// Makes room for more registers, and for the share that a pass may add.
    pub(super) fn reserve_registers(&mut self, count: usize) {
        self.vregs.reserve(count + count / 4);
    }

    pub(super) fn reserve_places(&mut self, count: usize) {
        self.nodes.reserve(count);
    }

    /// The top-level properties, in the order in which they were read or set.
    pub(super) fn properties(&self) -> &[(String, Property)] {
        match &self.properties {
            Some(Property::Map(entries)) => entries,
            _ => &[],
        }
    }

    pub(super) fn start_properties(&mut self, entries: Vec<(String, Property)>) {
        self.properties = Some(Property::Map(entries));
    }

    /// The changes since the last call. The first call starts the journal.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.journal.replace(Vec::new()).unwrap_or_default()
    }

    /// The same for a second reader, less [`Change::Named`].
    pub(super) fn take_watched_changes(&mut self) -> Vec<Change> {
        self.watched.replace(Vec::new()).unwrap_or_default()
    }

    /// Gives the journal back its memory, right after [`Function::take_changes`].
    pub fn reuse_journal(&mut self, mut read: Vec<Change>) {
        read.clear();
        self.journal = Some(read);
    }

    #[cfg(any(test, feature = "internals"))]
    pub fn has_changes(&self) -> bool {
        self.journal.as_ref().is_some_and(|journal| !journal.is_empty())
    }

    #[inline]
    pub(super) fn note(&mut self, change: Change) {
        if let Some(watched) = &mut self.watched {
            watched.push(change.clone());
        }
        if let Some(journal) = &mut self.journal {
            journal.push(change);
        }
    }

    fn note_registers(&mut self, id: InstrId) {
        let instr = &self.instrs[id.index()];
        if let Some(journal) = self.journal.as_mut().filter(|_| !instr.is_debug()) {
            journal.extend(
                instr.registers().filter_map(|(_, operand)| operand.reg.as_virtual()).map(Change::Named),
            );
        }
    }
}
