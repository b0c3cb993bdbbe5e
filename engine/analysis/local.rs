//! A short cut to the interval of most registers: named only whole, in one block, and written before they are read.

use super::accesses::{class_lanes, is_early};
use super::occurrences::Occurrence;
use super::point::Positions;
use super::{Interval, Range, Segment, Value};
use crate::mir::{Function, RegFlags, VReg};
use crate::target::{SubReg, Target};

/// False for any other register, and then `interval` means nothing. Else it is what [`super::ranges`] would give.
#[inline]
pub fn fill(
    interval: &mut Interval,
    (function, target, positions): (&Function, &Target, &Positions),
    reg: VReg,
    occurrences: &[Occurrence],
) -> bool {
    interval.whole = class_lanes(function, target, reg);
    let Range { segments, values } = &mut interval.main;
    for same in occurrences.chunk_by(|one, other| one.0 == other.0) {
        let (id, mut reads, mut writes) = (same[0].0, false, false);
        let (instr, point) = (function.instr(id), positions.point(id).register());
        for &(_, index) in same {
            let Some(it) = instr.operands[index as usize].as_reg().filter(|it| it.sub == SubReg::NONE) else {
                return false;
            };
            if is_early(instr, index as usize, it, target) {
                return false;
            }
            writes |= it.is_def();
            reads |= !it.flags.intersects(RegFlags::DEF | RegFlags::UNDEF | RegFlags::INTERNAL);
        }
        match segments.last_mut() {
            _ if instr.opcode.is_phi() || instr.is_bundled() => return false,
            Some(last) if last.start.block() != point.block() => return false,
            Some(last) if reads => last.end = point,
            None if reads => return false,
            _ => {}
        }
        if writes {
            segments.push(Segment { start: point, end: point.dead(), value: values.len() as u32 });
            values.push(Value { point, instr: Some(id) });
        }
    }
    true
}
