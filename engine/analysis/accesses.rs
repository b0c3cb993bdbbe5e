//! All that a virtual register's interval depends on, apart from the CFG.

use smallvec::SmallVec;

use super::occurrences::Occurrence;
use super::point::{Point, Positions};
use crate::mir::{Function, Instr, InstrId, OperandValue, RegFlags, RegOperand, VReg};
use crate::target::{LaneMask, SubReg, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accesses {
    pub whole: LaneMask,
    /// By point, and at one point reads first. Uses that read nothing are left out.
    pub list: SmallVec<[Access; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub point: Point,
    pub instr: InstrId,
    pub kind: Kind,
    /// The lanes of the sub-register, if the operand has one.
    pub part: Option<LaneMask>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Read,
    /// A partial definition that keeps the other lanes, and so reads the main range.
    Update,
    Write,
    /// A partial definition that leaves the other lanes undefined.
    Reset,
}

impl Accesses {
    pub fn new(
        function: &Function,
        target: &Target,
        positions: &Positions,
        reg: VReg,
        occurrences: &[Occurrence],
    ) -> Self {
        let mut list = SmallVec::<[Access; 4]>::with_capacity(occurrences.len());
        for &(id, index) in occurrences {
            let (instr, index) = (function.instr(id), index as usize);
            let Some(operand) = instr.operands[index].as_reg() else { continue };
            let part = (operand.sub != SubReg::NONE).then(|| target.subreg_lanes(operand.sub));
            let kind = match (operand.is_def(), operand.reads()) {
                (false, false) => continue,
                (false, true) => Kind::Read,
                (true, true) => Kind::Update,
                (true, false) if operand.is_undef() && part.is_some() => Kind::Reset,
                (true, false) => Kind::Write,
            };
            let point = match phi_source(instr, index) {
                Some(source) => Point::end(source),
                None if is_early(instr, index, operand, target) => positions.point(id).early_clobber(),
                None => positions.point(id).register(),
            };
            let access = Access { point, instr: id, kind, part };
            // A tied use comes after its definition, but is read before it.
            match list
                .last_mut()
                .filter(|last| (kind, last.point) == (Kind::Read, point) && last.kind != Kind::Read)
            {
                Some(last) => {
                    let definition = std::mem::replace(last, access);
                    list.push(definition);
                }
                None => list.push(access),
            }
        }
        let key = |access: &Access| (access.point, access.kind != Kind::Read);
        if !list.is_sorted_by_key(key) {
            list.sort_by_key(key);
        }
        Self { whole: class_lanes(function, target, reg), list }
    }
}

/// All the lanes that a virtual register has.
#[inline]
pub fn class_lanes(function: &Function, target: &Target, reg: VReg) -> LaneMask {
    function.vreg(reg).class.map_or(LaneMask::ALL, |class| target.class_desc(class).lanes)
}

/// If the operand is the input of a PHI, the block at whose end it is read.
#[inline]
pub fn phi_source(instr: &Instr, index: usize) -> Option<crate::mir::BlockId> {
    match instr.operands.get(index + 1).filter(|_| instr.opcode.is_phi() && index > 0)?.value {
        OperandValue::Block(source) => Some(source),
        _ => None,
    }
}

/// Is the operand an early clobber, or tied to one?
#[inline(always)]
pub fn is_early(instr: &Instr, index: usize, operand: &RegOperand, target: &Target) -> bool {
    let described = &target.desc(instr.opcode).operands;
    let is_early_def = |def: &RegOperand, index: usize| {
        def.flags.contains(RegFlags::EARLY_CLOBBER)
            || !def.flags.contains(RegFlags::IMPLICIT)
                && described.get(index).is_some_and(|it| it.early_clobber)
    };
    if operand.is_def() {
        return is_early_def(operand, index);
    }
    instr.tied_def(index, target).is_some_and(|tied| {
        instr
            .operands
            .get(tied)
            .and_then(|def| def.as_reg())
            .is_some_and(|def| def.is_def() && is_early_def(def, tied))
    })
}
