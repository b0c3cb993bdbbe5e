//! For each virtual register, the operands that name it.
//!
//! An edit only adds candidates to a register's list and marks it. The list is put right when it is read.

use smallvec::SmallVec;

use super::point::Positions;
use crate::mir::{Change, Function, InstrId, Reg, VReg};

/// An instruction and the index of one of its operands.
pub type Occurrence = (InstrId, u32);

pub struct Occurrences {
    /// Is this the index of the debug instructions, or of the code?
    of_debug: bool,
    lists: Vec<List>,
}

#[derive(Default)]
struct List {
    candidates: SmallVec<[Occurrence; 4]>,
    /// The version of the layout for which the candidates are exact and in order.
    exact_for: Option<u64>,
    /// The length when it was last rid of wrong candidates.
    pruned_length: u32,
}

impl Occurrences {
    /// `layout_version` is that of the positions, if there are any.
    pub fn new(function: &Function, of_debug: bool, layout_version: Option<u64>) -> Self {
        let mut lists = Vec::with_capacity(function.vregs().len() * 5 / 4);
        lists.resize_with(function.vregs().len(), || List { exact_for: layout_version, ..List::default() });
        for block in function.blocks() {
            for id in function.all_instrs(block) {
                named(function, id, of_debug)
                    .for_each(|(reg, index)| lists[reg.index()].candidates.push((id, index)));
            }
        }
        lists.iter_mut().for_each(|list| list.pruned_length = list.candidates.len() as u32);
        Self { of_debug, lists }
    }

    /// Catches up with the journal. `moved` are the instructions whose points have changed. It tells `changed` of each
    /// register that may itself have changed, or whose operands or their points may have.
    pub fn update(
        &mut self,
        function: &Function,
        changes: &[Change],
        moved: &[InstrId],
        mut changed: impl FnMut(VReg),
    ) {
        self.lists.resize_with(function.vregs().len(), List::default);
        for change in changes {
            match *change {
                Change::Placed(id) | Change::Edited(id) => {
                    for (reg, operand) in named(function, id, self.of_debug) {
                        self.lists[reg.index()].add(function, reg, self.of_debug, (id, operand));
                        changed(reg);
                    }
                }
                Change::Renamed(id, index) if !self.of_debug => {
                    let operand = function.instr(id).operands.get(index as usize).and_then(|it| it.as_reg());
                    if let Some(reg) = operand.and_then(|operand| operand.reg.as_virtual()) {
                        self.lists[reg.index()].add(function, reg, false, (id, index));
                        changed(reg);
                    }
                }
                Change::Named(reg) | Change::Register(reg) => {
                    self.lists[reg.index()].exact_for = None;
                    changed(reg);
                }
                _ => {}
            }
        }
        for (reg, _) in moved.iter().flat_map(|&id| named(function, id, self.of_debug)) {
            changed(reg);
        }
    }

    pub fn in_program_order(&mut self, function: &Function, order: &Positions, reg: VReg) -> &[Occurrence] {
        let list = &mut self.lists[reg.index()];
        if list.exact_for.replace(order.layout_version) != Some(order.layout_version) {
            list.prune(function, reg, self.of_debug, |id| order.rank(id));
        }
        &list.candidates
    }

    /// At least as many as a register has.
    pub fn bound(&self, reg: VReg) -> usize {
        self.lists[reg.index()].candidates.len()
    }

    pub fn by_id(&mut self, function: &Function, reg: VReg) -> &[Occurrence] {
        let list = &mut self.lists[reg.index()];
        list.exact_for = None;
        list.prune(function, reg, self.of_debug, |id| id);
        &list.candidates
    }
}

impl List {
    #[inline]
    fn add(&mut self, function: &Function, reg: VReg, of_debug: bool, candidate: Occurrence) {
        self.candidates.push(candidate);
        self.exact_for = None;
        if self.candidates.len() > 2 * self.pruned_length as usize + 64 {
            self.prune(function, reg, of_debug, |id| id);
        }
    }

    fn prune<K: Ord>(&mut self, function: &Function, reg: VReg, of_debug: bool, key: impl Fn(InstrId) -> K) {
        self.candidates.retain(|&mut (id, index)| {
            let operand = || function.instr(id).operands.get(index as usize)?.as_reg();
            counts(function, id, of_debug) && operand().is_some_and(|operand| operand.reg == Reg::Virt(reg))
        });
        let key = |&(id, index): &Occurrence| (key(id), index);
        match self.candidates.len() {
            ..8 => self.candidates.sort_unstable_by_key(key),
            _ => self.candidates.sort_by_cached_key(key),
        }
        self.candidates.dedup();
        self.pruned_length = self.candidates.len() as u32;
    }
}

fn named(function: &Function, id: InstrId, of_debug: bool) -> impl Iterator<Item = (VReg, u32)> {
    let operands = if counts(function, id, of_debug) { &function.instr(id).operands[..] } else { &[] };
    operands.iter().zip(0..).filter_map(|(operand, index)| Some((operand.as_reg()?.reg.as_virtual()?, index)))
}

fn counts(function: &Function, id: InstrId, of_debug: bool) -> bool {
    function.opcode(id).is_debug() == of_debug && function.block_of(id).is_some()
}
