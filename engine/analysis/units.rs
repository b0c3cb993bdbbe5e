//! Sets of register units, and what an instruction does to the physical registers.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::mir::{Function, InstrId, LiveIn, OperandValue, RegOperand, TextKind};
use crate::target::{LaneMask, PhysReg, Target, Unit};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UnitSet(FixedBitSet);

impl UnitSet {
    pub fn new(target: &Target) -> Self {
        Self(FixedBitSet::with_capacity(target.unit_count()))
    }

    pub fn of(target: &Target, registers: impl IntoIterator<Item = PhysReg>) -> Self {
        let mut set = Self::new(target);
        registers.into_iter().for_each(|register| set.add(target, register));
        set
    }

    /// Is any part of the register in the set?
    pub fn touches(&self, target: &Target, register: PhysReg) -> bool {
        target.units(register).iter().any(|&unit| self.contains(unit))
    }

    /// Is all of the register in the set?
    pub fn covers(&self, target: &Target, register: PhysReg) -> bool {
        target.units(register).iter().all(|&unit| self.contains(unit))
    }

    pub fn contains(&self, unit: Unit) -> bool {
        self.0.contains(unit.index())
    }

    pub fn add(&mut self, target: &Target, register: PhysReg) {
        target.units(register).iter().for_each(|unit| self.0.insert(unit.index()));
    }

    pub fn add_live_in(&mut self, target: &Target, live_in: LiveIn) {
        let units = target.units(live_in.reg).iter().zip(target.unit_lanes(live_in.reg));
        for (unit, lanes) in units {
            if live_in.lanes == LaneMask::ALL || lanes.is_empty() || lanes.overlaps(live_in.lanes) {
                self.0.insert(unit.index());
            }
        }
    }

    pub fn fill(&mut self) {
        self.0.insert_range(..);
    }

    pub fn remove(&mut self, target: &Target, register: PhysReg) {
        target.units(register).iter().for_each(|unit| self.0.remove(unit.index()));
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.union_with(&other.0);
    }

    pub fn remove_all(&mut self, other: &Self) {
        self.0.difference_with(&other.0);
    }

    /// Turns what is live after an instruction or a bundle into what is live before it.
    pub fn step_back(
        &mut self,
        function: &Function,
        target: &Target,
        masks: &mut Masks,
        members: impl Iterator<Item = InstrId> + Clone,
    ) {
        for id in members.clone() {
            for operand in &function.instr(id).operands {
                if let Some(clobbered) = masks.clobbered(function, target, operand.value) {
                    self.remove_all(clobbered);
                }
            }
            for (register, _) in physical_operands(function, id).filter(|(_, operand)| operand.is_def()) {
                self.remove(target, register);
            }
        }
        for (register, operand) in members.flat_map(|id| physical_operands(function, id)) {
            if operand.reads() {
                self.add(target, register);
            }
        }
    }
}

/// The units that each register mask seen so far does not preserve.
#[derive(Default)]
pub struct Masks(FxHashMap<OperandValue, Arc<UnitSet>>);

impl Masks {
    /// `None` if the operand is not a register mask.
    #[inline]
    pub fn clobbered(
        &mut self,
        function: &Function,
        target: &Target,
        operand: OperandValue,
    ) -> Option<&Arc<UnitSet>> {
        is_mask(operand)
            .then(|| &*self.0.entry(operand).or_insert_with(|| clobbered(function, target, operand)))
    }
}

pub fn is_mask(operand: OperandValue) -> bool {
    matches!(operand, OperandValue::RegMask(_) | OperandValue::Text(TextKind::CustomRegMask, _))
}

fn clobbered(function: &Function, target: &Target, mask: OperandValue) -> Arc<UnitSet> {
    let mut set = UnitSet::new(target);
    set.fill();
    match mask {
        OperandValue::RegMask(mask) => {
            for unit in 0..target.unit_count() {
                set.0.set(unit, !target.preserves(mask, target.unit_root(Unit(unit as u16))));
            }
        }
        OperandValue::Text(_, text) => {
            let names = function.texts.get(text).split(['(', ',', ')']);
            names.filter_map(|name| register_named(target, name)).for_each(|kept| set.remove(target, kept));
        }
        _ => {}
    }
    Arc::new(set)
}

/// The register that a piece of text such as `$rbx` names.
pub fn register_named(target: &Target, text: &str) -> Option<PhysReg> {
    let name = text.trim().strip_prefix(['$', '%'])?.to_lowercase();
    let older = || target.older().registers.iter().find(|older| older.name == name).map(|older| older.id);
    target.register(&name).or_else(older).filter(|&register| register != PhysReg::NONE)
}

pub fn physical_operands(function: &Function, id: InstrId) -> impl Iterator<Item = (PhysReg, &RegOperand)> {
    function.instr(id).registers().filter_map(|(_, operand)| Some((operand.reg.as_physical()?, operand)))
}
