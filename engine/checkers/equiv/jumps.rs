//! What jumps overwrite. One may need a scratch register to reach far, as MIPS's does.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::control::Point;
use super::side::Side;
use crate::mir::{Instr, InstrId};
use crate::target::{Opcode, PhysReg, Unit};

impl Side<'_> {
    /// Leaves out the registers that carry no value from one block to another.
    pub fn find_spoiling_jumps(&self) -> FxHashMap<InstrId, Vec<PhysReg>> {
        let carrying = LazyCell::new(|| self.carrying_units());
        let matters = |&written: &PhysReg| {
            !self.is_reserved(written)
                && self.checker.target.units(written).iter().any(|unit| carrying.contains(unit))
        };
        let jumps = self.instrs().filter(|(_, instr)| self.is_jump(instr));
        let spoilt = jumps.map(|(id, jump)| (id, Vec::from_iter(self.physicals(jump, true).filter(matters))));
        spoilt.filter(|(_, registers)| !registers.is_empty()).collect()
    }

    /// The registers that a jump at this point leaves undefined.
    pub fn spoilt_at(&self, point: Point) -> &[PhysReg] {
        let id = self.code(point.block).instrs.get(point.index as usize);
        id.and_then(|id| self.spoiling_jumps.get(id)).map_or(&[], Vec::as_slice)
    }

    /// Those that the caller needs, or that some block may read before it has written them.
    fn carrying_units(&self) -> FxHashSet<Unit> {
        let units = |register| self.checker.target.units(register).iter().copied();
        let mut carrying: FxHashSet<_> = self.callee_saved.iter().flat_map(|span| units(span.cell)).collect();
        for code in &self.blocks {
            let mut written = FxHashSet::default();
            for instr in code.phis.iter().chain(&code.instrs).map(|&id| self.function.instr(id)) {
                // A member of a bundle may read what came before the bundle.
                let is_old = |unit: &Unit| instr.is_bundled() || !written.contains(unit);
                carrying.extend(self.physicals(instr, false).flat_map(units).filter(is_old));
                // An implicit definition may only mark liveness.
                let results = instr.operands.iter().take_while(|it| !it.is_implicit());
                let results =
                    results.filter_map(|it| it.as_reg().filter(|it| it.is_def())?.reg.as_physical());
                written.extend(results.filter(|_| instr.opcode != Opcode::KILL).flat_map(units));
            }
        }
        carrying
    }

    fn physicals(&self, instr: &Instr, is_def: bool) -> impl Iterator<Item = PhysReg> {
        let desc = self.checker.target.desc(instr.opcode);
        let implied = if is_def { &desc.implicit_defs } else { &desc.implicit_uses };
        let operands = instr.registers().filter(move |(_, it)| it.is_def() == is_def);
        operands.filter_map(|(_, it)| it.reg.as_physical()).chain(implied.iter().copied())
    }
}
