//! The record of a function's changes.

use super::Function;
use crate::mir::{BlockId, InstrId, Slot, VReg};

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

impl Function {
    /// The changes since the last call. The first call starts the journal.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.journal.replace(Vec::new()).unwrap_or_default()
    }

    /// How many changes the next call would give.
    pub fn journal_length(&self) -> usize {
        self.journal.as_ref().map_or(0, Vec::len)
    }

    /// The same as [`Function::take_changes`] for a second reader, less [`Change::Named`].
    pub(in crate::mir) fn take_watched_changes(&mut self) -> Vec<Change> {
        self.watched.replace(Vec::new()).unwrap_or_default()
    }

    /// Gives the journal back its memory, right after [`Function::take_changes`].
    pub fn reuse_journal(&mut self, mut read: Vec<Change>) {
        read.clear();
        self.journal = Some(read);
    }

    #[inline]
    pub(in crate::mir) fn note(&mut self, change: Change) {
        if let Some(watched) = &mut self.watched {
            watched.push(change.clone());
        }
        if let Some(journal) = &mut self.journal {
            journal.push(change);
        }
    }

    pub(super) fn note_registers(&mut self, id: InstrId) {
        let instr = &self.instrs[id.index()];
        if let Some(journal) = self.journal.as_mut().filter(|_| !instr.is_debug()) {
            journal.extend(
                instr.registers().filter_map(|(_, operand)| operand.reg.as_virtual()).map(Change::Named),
            );
        }
    }
}
