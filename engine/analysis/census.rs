//! Counts how often the code names each physical register and register mask.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::UnitSet;
use super::units::{Masks, is_mask};
use crate::mir::{Change, Function, InstrId, OperandValue};
use crate::target::{PhysReg, Target};

#[derive(Default)]
pub struct Census {
    /// What each instruction was last counted for.
    counted: Vec<SmallVec<[Mention; 2]>>,
    counts: FxHashMap<Mention, u32>,
    /// Has the set of mentions stayed the same since [`Census::take_news`]?
    reported: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mention {
    Use(PhysReg),
    Definition(PhysReg),
    Mask(OperandValue),
}

/// The units that operands name, that definitions name, and that some register mask does not preserve.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Totals {
    pub used: Arc<UnitSet>,
    pub defined: Arc<UnitSet>,
    pub clobbered: Arc<UnitSet>,
}

impl Census {
    pub fn new(function: &Function) -> Self {
        let mut census = Self::default();
        function.blocks().flat_map(|block| function.code(block)).for_each(|id| census.recount(function, id));
        census
    }

    pub fn update(&mut self, function: &Function, changes: &[Change]) {
        for change in changes {
            if let Change::Placed(id) | Change::Removed(id, _) | Change::Edited(id) = *change {
                self.recount(function, id);
            }
        }
    }

    pub fn take_news(&mut self) -> bool {
        !std::mem::replace(&mut self.reported, true)
    }

    pub fn totals(&self, function: &Function, target: &Target, masks: &mut Masks) -> Totals {
        let [mut used, mut defined, mut clobbered] = [(); 3].map(|()| UnitSet::new(target));
        for &mention in self.counts.keys() {
            match mention {
                Mention::Use(register) => used.add(target, register),
                Mention::Definition(register) => defined.add(target, register),
                Mention::Mask(mask) => {
                    masks.clobbered(function, target, mask).into_iter().for_each(|set| clobbered.add_all(set))
                }
            }
        }
        used.add_all(&defined);
        Totals { used: Arc::new(used), defined: Arc::new(defined), clobbered: Arc::new(clobbered) }
    }

    fn recount(&mut self, function: &Function, id: InstrId) {
        self.counted.resize_with(function.instr_limit(), SmallVec::new);
        let mention = |value| match value {
            OperandValue::Reg(operand) if operand.is_def() => {
                operand.reg.as_physical().map(Mention::Definition)
            }
            OperandValue::Reg(operand) => operand.reg.as_physical().map(Mention::Use),
            other => is_mask(other).then_some(Mention::Mask(other)),
        };
        let instr = function.instr(id);
        let mut new = SmallVec::new();
        if function.block_of(id).is_some() && !instr.is_debug() {
            new.extend(instr.operands.iter().filter_map(|operand| mention(operand.value)));
        }
        for &mention in &new {
            let count = self.counts.entry(mention).or_default();
            self.reported &= *count > 0;
            *count += 1;
        }
        for mention in std::mem::replace(&mut self.counted[id.index()], new) {
            let count = self.counts.entry(mention).or_default();
            *count -= 1;
            if *count == 0 {
                self.counts.remove(&mention);
                self.reported = false;
            }
        }
    }
}
