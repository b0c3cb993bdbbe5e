//! Sets of register units, and what an instruction does to the physical registers.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mir::{Function, InstrId, LiveIn, OperandValue, RegOperand, Text, TextKind};
use crate::target::{LaneMask, PhysReg, Target, Unit};

/// A bit for each unit.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct UnitSet(Box<[u64]>);

impl Clone for UnitSet {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    /// Both must be of one target.
    fn clone_from(&mut self, other: &Self) {
        self.0.copy_from_slice(&other.0);
    }
}

impl UnitSet {
    pub fn new(target: &Target) -> Self {
        Self(vec![0; target.unit_count().div_ceil(64)].into())
    }

    pub fn of(target: &Target, registers: impl IntoIterator<Item = PhysReg>) -> Self {
        let mut set = Self::new(target);
        registers.into_iter().for_each(|register| set.add(target, register));
        set
    }

    /// Is any part of the register in the set?
    #[inline(always)]
    pub fn touches(&self, target: &Target, register: PhysReg) -> bool {
        match target.unit_bits(register) {
            Some((word, bits)) => self.0[word] & bits != 0,
            None => self.count_among(target.units(register)) > 0,
        }
    }

    /// Is all of the register in the set?
    #[inline(always)]
    pub fn covers(&self, target: &Target, register: PhysReg) -> bool {
        match target.unit_bits(register) {
            Some((word, bits)) => self.0[word] & bits == bits,
            None => self.count_among(target.units(register)) == target.units(register).len(),
        }
    }

    #[inline]
    pub fn contains(&self, unit: Unit) -> bool {
        self.0[unit.index() / 64] >> (unit.0 % 64) & 1 != 0
    }

    #[cold]
    fn count_among(&self, units: &[Unit]) -> usize {
        units.iter().filter(|&&unit| self.contains(unit)).count()
    }

    #[cold]
    fn set_each(&mut self, units: &[Unit], is_in: bool) {
        for unit in units {
            let (word, bit) = (&mut self.0[unit.index() / 64], unit.0 % 64);
            *word = *word & !(1 << bit) | u64::from(is_in) << bit;
        }
    }

    #[inline(always)]
    pub fn add(&mut self, target: &Target, register: PhysReg) {
        match target.unit_bits(register) {
            Some((word, bits)) => self.0[word] |= bits,
            None => self.set_each(target.units(register), true),
        }
    }

    pub fn add_live_in(&mut self, target: &Target, live_in: LiveIn) {
        if live_in.lanes == LaneMask::ALL {
            return self.add(target, live_in.reg);
        }
        listed_units(target, live_in).for_each(|unit| self.set_each(&[unit], true));
    }

    pub fn fill(&mut self, target: &Target) {
        self.0.fill(u64::MAX);
        let spare = 64 * self.0.len() - target.unit_count();
        self.0.last_mut().into_iter().for_each(|word| *word >>= spare);
    }

    #[inline(always)]
    pub fn remove(&mut self, target: &Target, register: PhysReg) {
        match target.unit_bits(register) {
            Some((word, bits)) => self.0[word] &= !bits,
            None => self.set_each(target.units(register), false),
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }

    pub fn remove_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours &= !theirs);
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

/// What each register mask seen so far does.
#[derive(Default)]
pub struct Masks {
    clobbered: FxHashMap<OperandValue, Arc<UnitSet>>,
    /// For custom masks.
    listed: FxHashMap<Text, FxHashSet<PhysReg>>,
}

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
            .then(|| &*self.clobbered.entry(operand).or_insert_with(|| clobbered(function, target, operand)))
    }

    pub fn preserves(
        &mut self,
        function: &Function,
        target: &Target,
        mask: OperandValue,
        reg: PhysReg,
    ) -> bool {
        match mask {
            OperandValue::RegMask(mask) => target.preserves(mask, reg),
            OperandValue::Text(TextKind::CustomRegMask, text) => {
                let listed = || listed_in_mask(function.texts.get(text), target).collect();
                self.listed.entry(text).or_insert_with(listed).contains(&reg)
            }
            _ => true,
        }
    }
}

pub fn is_mask(operand: OperandValue) -> bool {
    matches!(operand, OperandValue::RegMask(_) | OperandValue::Text(TextKind::CustomRegMask, _))
}

fn clobbered(function: &Function, target: &Target, mask: OperandValue) -> Arc<UnitSet> {
    let mut set = UnitSet::new(target);
    match mask {
        OperandValue::RegMask(mask) => set.0.copy_from_slice(target.clobbered_units(mask)),
        OperandValue::Text(_, text) => {
            set.fill(target);
            listed_in_mask(function.texts.get(text), target).for_each(|kept| set.remove(target, kept));
        }
        _ => {}
    }
    Arc::new(set)
}

/// The registers that a `CustomRegMask(...)` preserves.
pub fn listed_in_mask(spelt: &str, target: &Target) -> impl Iterator<Item = PhysReg> {
    spelt.split(['(', ',', ')']).filter_map(|name| register_named(target, name))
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

/// The units of an entry of `liveins:` that its lane mask leaves in.
pub fn listed_units(target: &Target, live_in: LiveIn) -> impl Iterator<Item = Unit> {
    let units = target.units(live_in.reg).iter().zip(target.unit_lanes(live_in.reg));
    units.filter(move |(_, lanes)| lanes.is_empty() || lanes.overlaps(live_in.lanes)).map(|(&unit, _)| unit)
}
