//! Keeps variable locations right when the instruction that computed a value goes or moves.

use std::iter::{repeat, successors};

use rustc_hash::FxHashSet;

use super::Place;
use super::operands::{overlaps, reads, writes};
use crate::analysis::{Analysed, Point, UnitSet};
use crate::mir::{Cursor, Function, Instr, InstrId, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Opcode, SubReg, Target};

/// Makes a debug operand say that the variable has no location.
pub fn forget(function: &mut Function, id: InstrId, index: usize) {
    // `llc` needs a place in a DBG_PHI. Without the instruction, references to it have no location.
    if function.instr(id).opcode == Opcode::DBG_PHI {
        return function.erase(id);
    }
    function.edit(id, |instr| {
        let flags = instr.operands[index].as_reg().map(|reg| reg.flags & RegFlags::DEBUG_USE);
        instr.operands[index] = Operand::register(Reg::NONE, SubReg::NONE, flags.unwrap_or_default());
    });
}

/// `old` is about to go. If code still reads one of its results, the pass has seen to it that the register
/// holds that value. Otherwise nothing says so, and the debug instructions that named it lose their location.
pub fn forget_results(analysed: &mut Analysed, old: InstrId, replacement: &[InstrId]) {
    let target = analysed.target().clone();
    for reg in results(analysed.function(), old) {
        let function = analysed.function();
        if reads(function.instr(old), reg, &target) && function.instr(old).opcode == Opcode::COPY
            || replacement.iter().any(|&id| writes(function, id, reg, &target))
        {
            continue;
        }
        if matches!(reg, Reg::Phys(reg) if !analysed.may_be_watched(reg)) {
            continue;
        }
        // That other lanes are needed says nothing of those that a partial definition wrote.
        let part = only_part(analysed.function().instr(old), reg).map(|sub| target.subreg_lanes(sub));
        let meets = |it: &RegOperand| part.is_none_or(|lanes| lanes.overlaps(target.subreg_lanes(it.sub)));
        let (mut naming, next_mention) = until_next_mention(analysed, old, reg, meets);
        let function = analysed.function();
        naming.retain(|&(id, index)| function.instr(id).operands[index].as_reg().is_some_and(meets));
        let is_needed = match (next_mention, reg, function.block_of(old)) {
            _ if naming.is_empty() => continue,
            (Some(id), ..) if part.is_some() => (function.instr(id).registers())
                .any(|(_, it)| it.reg == reg && !it.is_def() && !it.is_undef() && meets(it)),
            (Some(id), ..) => reads(function.instr(id), reg, &target),
            (None, Reg::Virt(reg), Some(block)) => match part {
                Some(lanes) => analysed.interval(reg).lanes_at(Point::last(block)).overlaps(lanes),
                None => analysed.is_live_out(reg, block),
            },
            (None, Reg::Phys(reg), Some(block)) => analysed.units_live_out(block).touches(&target, reg),
            (None, _, None) => false,
        };
        if !is_needed {
            naming.into_iter().for_each(|(id, index)| forget(analysed.function_mut(), id, index));
        }
    }
}

/// The debug operands that name a register after `old`, up to the next code in the block that mentions a part
/// which `counts`, and that code. They are found by a walk or from the register's own operands, whichever is shorter.
fn until_next_mention(
    analysed: &mut Analysed,
    old: InstrId,
    reg: Reg,
    counts: impl Fn(&RegOperand) -> bool,
) -> (Vec<(InstrId, usize)>, Option<InstrId>) {
    let near = 64 + reg.as_virtual().map_or(0, |reg| analysed.cost_of_occurrences(reg));
    let (function, target) = (analysed.function(), analysed.target().clone());
    let mentions = |function: &Function, id| {
        !function.opcode(id).is_debug()
            && (reads(function.instr(id), reg, &target) || writes(function, id, reg, &target))
            && (reg.as_virtual().is_none()
                || function
                    .instr(id)
                    .registers()
                    .any(|(_, it)| it.reg == reg && (counts(it) || it.is_def() && it.is_undef())))
    };
    let (mut naming, mut far) = (Vec::new(), None);
    for (distance, id) in successors(function.next(old), |&id| function.next(id)).enumerate() {
        far = reg.as_virtual().filter(|_| distance >= near && !function.is_bundled(id));
        if far.is_some() {
            break;
        } else if mentions(function, id) {
            return (naming, Some(id));
        }
        naming.extend(debug_operands(function, id, reg, &target));
    }
    let Some(reg) = far else { return (naming, None) };
    let start = analysed.point(old);
    let (mut end, mut next_mention) = (Point::end(start.block()), None);
    for (id, _) in analysed.occurrences(reg).to_vec() {
        let point = analysed.point(id);
        if start < point && point < end && mentions(analysed.function(), id) {
            (end, next_mention) = (point, Some(id));
        }
    }
    let mut naming = analysed.debug_occurrences(reg);
    naming.retain(|&(id, _)| start < analysed.point(id) && analysed.point(id) <= end);
    (naming.into_iter().map(|(id, index)| (id, index as usize)).collect(), next_mention)
}

/// The code from `first` to `last` is about to move. The debug instructions that some of it passes in a block would
/// see its results too early or too late.
pub fn forget_passed(analysed: &mut Analysed, [first, last]: [InstrId; 2], to: Place) {
    let (target, function) = (analysed.target(), analysed.function());
    let (goes_up, beyond) = way(function, [first, last], to.cursor(function));
    // From the instruction that passes all the others' debug instructions.
    let mut within: Vec<_> =
        successors(Some(first), |&id| function.next(id).filter(|_| id != last)).collect();
    if goes_up {
        within.reverse();
    }
    let (mut units, mut virtuals, mut naming) = (UnitSet::new(target), FxHashSet::default(), Vec::new());
    for id in within.into_iter().chain(beyond.into_iter().filter(|&id| function.instr(id).is_debug())) {
        let is_debug = function.instr(id).is_debug();
        for (index, operand) in function.instr(id).registers().filter(|it| is_debug || it.1.is_def()) {
            match (is_debug, operand.reg) {
                (false, Reg::Phys(reg)) => units.add(target, reg),
                (false, Reg::Virt(reg)) => _ = virtuals.insert(reg),
                (true, Reg::Phys(reg)) => naming.extend(units.touches(target, reg).then_some((id, index))),
                (true, Reg::Virt(reg)) => naming.extend(virtuals.contains(&reg).then_some((id, index))),
            }
        }
    }
    naming.into_iter().for_each(|(id, index)| forget(analysed.function_mut(), id, index));
}

/// Whether such code goes up, and the instructions that all of it passes.
fn way(function: &Function, [first, last]: [InstrId; 2], to: Cursor) -> (bool, Vec<InstrId>) {
    let from = |start: Option<InstrId>| successors(start, |&id| function.next(id));
    // Going down from both places at once, the upper meets the lower.
    let mut steps = from(to.before).zip(from(Some(first)).map(Some).chain(repeat(None)));
    let meeting = steps.find(|&(above, below)| above == first || below == to.before);
    let before =
        |end: Option<InstrId>, block| function.all_instrs(block).take_while(move |&id| Some(id) != end);
    match function.block_of(first) {
        _ if meeting.is_some_and(|(above, _)| above == first) => {
            (true, from(to.before).take_while(|&id| id != first).collect())
        }
        Some(block) if block == to.block => {
            (false, from(function.next(last)).take_while(|&id| Some(id) != to.before).collect())
        }
        // Between blocks, it is taken to go up if it lands in a predecessor, and else down.
        Some(block) if function.block(to.block).successors.iter().any(|edge| edge.to == block) => {
            (true, from(to.before).chain(before(Some(first), block)).collect())
        }
        _ => (false, from(function.next(last)).chain(before(to.before, to.block)).collect()),
    }
}

/// The part of a register that an instruction defines, unless it defines more.
fn only_part(instr: &Instr, reg: Reg) -> Option<SubReg> {
    let mut parts = instr.registers().filter(|(_, it)| it.is_def() && it.reg == reg).map(|(_, it)| it.sub);
    parts.next().filter(|&sub| sub != SubReg::NONE && parts.next().is_none())
}

fn results(function: &Function, id: InstrId) -> Vec<Reg> {
    function
        .instr(id)
        .registers()
        .filter(|(_, operand)| operand.is_def())
        .map(|(_, operand)| operand.reg)
        .collect()
}

/// The operands that name a register, if `id` is a debug instruction.
fn debug_operands(
    function: &Function,
    id: InstrId,
    reg: Reg,
    target: &Target,
) -> impl Iterator<Item = (InstrId, usize)> {
    let instr = function.instr(id);
    let naming =
        instr.registers().filter(move |(_, operand)| instr.is_debug() && overlaps(operand.reg, reg, target));
    naming.map(move |(index, _)| (id, index))
}
