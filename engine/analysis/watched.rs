//! The physical registers that debug instructions name. One stays listed when its last such instruction goes.

use super::{Analysed, UnitSet, physical_operands};
use crate::mir::{Change, Function, InstrId};
use crate::target::{PhysReg, Target};

pub struct Watched(UnitSet);

impl Watched {
    fn new(function: &Function, target: &Target) -> Self {
        let mut watched = Self(UnitSet::new(target));
        let all = function.blocks().flat_map(|block| function.all_instrs(block));
        all.for_each(|id| watched.add(function, target, id));
        watched
    }

    pub fn update(&mut self, function: &Function, target: &Target, changes: &[Change]) {
        for change in changes {
            if let Change::Placed(id) | Change::Edited(id) = *change {
                self.add(function, target, id);
            }
        }
    }

    fn add(&mut self, function: &Function, target: &Target, id: InstrId) {
        if function.opcode(id).is_debug() {
            physical_operands(function, id).for_each(|(register, _)| self.0.add(target, register));
        }
    }
}

impl Analysed {
    /// False only if no debug instruction names a register that overlaps this one.
    pub fn may_be_watched(&mut self, register: PhysReg) -> bool {
        self.catch_up();
        let watched = self.watched.get_or_insert_with(|| Watched::new(&self.function, &self.target));
        watched.0.touches(&self.target, register)
    }
}
