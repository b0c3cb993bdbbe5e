//! Merges and splits virtual registers.
//!
//! Whether a merge or a split keeps the program's meaning is for the caller to know. These edits only
//! see to it that the text says afterwards what was known before: `undef` flags give the same live
//! lanes, and debug operands name the same values or nothing.

mod debug;
#[cfg(test)]
mod tests;
mod undef;

use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::instrs::{Place, put, take_out};
use crate::analysis::{Analysed, Interval, Occurrence};
use crate::mir::{Function, Instr, InstrId, Memory, Operand, Reg, RegFlags, RegOperand, VReg, VRegInfo};
use crate::target::{Class, Opcode, OpcodeFlags, SubReg, Target};

pub struct Merge {
    pub into: VReg,
    pub class: Class,
    /// Each register with its place in `into`. Unless it is listed, `into` itself stays where it is.
    pub members: Vec<(VReg, SubReg)>,
}

/// Makes each merge, and erases the copies that they make redundant. On an error nothing has changed.
///
/// If an erased instruction is all that defines its register on some path, an `IMPLICIT_DEF` stays in its place.
/// That is an error unless its result was undefined.
pub fn merge_registers(analysed: &mut Analysed, merges: &[Merge], erase: &[InstrId]) -> Result<(), String> {
    let erased: FxHashSet<_> = erase.iter().copied().collect();
    let mut merged_into = FxHashMap::with_capacity_and_hasher(merges.len() + erase.len(), FxBuildHasher);
    let mut plans = Vec::with_capacity(merges.len());
    for merge in merges {
        let is_listed = merge.members.iter().any(|member| member.0 == merge.into);
        let mut members = merge.members.clone();
        members.extend((!is_listed).then_some((merge.into, SubReg::NONE)));
        if let Some((reg, _)) =
            members.iter().find(|member| merged_into.insert(member.0, merge.into).is_some())
        {
            return Err(format!("%{} is merged twice", reg.index()));
        }
        let is_member =
            |reg: Reg| reg.as_virtual().is_some_and(|reg| merged_into.get(&reg) == Some(&merge.into));
        plans.push(Plan::new(analysed, merge, &members, is_member, &erased)?);
    }

    let has_numbers = plans.iter().any(|plan| !plan.numbered.is_empty());
    let mut last_number = if has_numbers { analysed.highest_debug_number() } else { 0 };
    let function = analysed.function_mut();
    let mut kept: Vec<_> = plans.iter().flat_map(|plan| &plan.undefined).copied().collect();
    kept.sort_unstable();
    for &id in erase {
        if kept.binary_search_by_key(&id, |at| at.0).is_err() && function.block_of(id).is_some() {
            take_out(function, id);
        }
    }
    for (merge, plan) in merges.iter().zip(&plans) {
        function.vreg_mut(merge.into).class = Some(merge.class);
        plan.operands.iter().for_each(|&(at, operand)| set_operand(function, at, operand));
    }
    kept.chunk_by(|one, other| one.0 == other.0).for_each(|defs| leave_undefined(function, defs));
    for (merge, plan) in merges.iter().zip(plans) {
        if plan.has_parts {
            undef::mark_undefined(analysed, merge.into, None);
        }
        debug::follow_merge(analysed, merge.into, plan.locations);
        debug::substitute_numbers(analysed, merge.into, plan.numbered, &mut last_number);
    }
    Ok(())
}

/// Makes an instruction into an `IMPLICIT_DEF` for each of these of its definitions.
fn leave_undefined(function: &mut Function, defs: &[Occurrence]) {
    let explicit = |&at: &Occurrence| {
        let def = operand_at(function, at).expect("a definition is a register");
        Operand::register(def.reg, def.sub, def.flags - RegFlags::IMPLICIT)
    };
    let (id, operands): (_, Vec<_>) = (defs[0].0, defs.iter().map(explicit).collect());
    function.edit(id, |instr| {
        (instr.opcode, instr.spelling) = (Opcode::IMPLICIT_DEF, None);
        (instr.operands, instr.memory) = ([operands[0]].into_iter().collect(), Memory::new());
    });
    let others = operands[1..].iter().map(|&def| Instr::new(Opcode::IMPLICIT_DEF, [def]));
    put(function, Place::After(id), others);
}

/// Gives each group of a register's operands a new register of the same class. Other operands stay.
///
/// Where that leaves a register undefined on some path, the caller must add an `IMPLICIT_DEF`.
pub fn split_register(analysed: &mut Analysed, reg: VReg, parts: &[Vec<Occurrence>]) -> Vec<VReg> {
    let before = analysed.interval(reg).clone();
    let function = analysed.function_mut();
    let mut new = Vec::new();
    for part in parts {
        let own = function.add_vreg(VRegInfo { name: None, ..function.vreg(reg).clone() });
        for &at in part {
            if let Some(operand) = operand_at(function, at).filter(|operand| operand.reg == Reg::Virt(reg)) {
                set_operand(function, at, RegOperand { reg: Reg::Virt(own), ..operand });
            }
        }
        new.push(own);
    }
    let heirs: Vec<_> = new.iter().copied().chain([reg]).collect();
    heirs.iter().for_each(|&heir| undef::mark_undefined(analysed, heir, Some(&before)));
    debug::follow_split(analysed, reg, &before, &heirs);
    new
}

/// What one merge will change, worked out while the members' intervals still stand.
#[derive(Default)]
struct Plan {
    /// Those that will be left.
    operands: Vec<(Occurrence, RegOperand)>,
    /// Does some operand name a part of the merged register?
    has_parts: bool,
    /// The definitions to be erased that must stay as `IMPLICIT_DEF`s.
    undefined: Vec<Occurrence>,
    locations: Vec<debug::Location>,
    numbered: Vec<debug::Numbered>,
}

impl Plan {
    fn new(
        analysed: &mut Analysed,
        merge: &Merge,
        members: &[(VReg, SubReg)],
        is_member: impl Fn(Reg) -> bool,
        erased: &FxHashSet<InstrId>,
    ) -> Result<Self, String> {
        let (target, has_debug) = (analysed.target().clone(), analysed.function().may_have_debug());
        let mut plan = Self { operands: Vec::with_capacity(2 * members.len()), ..Self::default() };
        let mut erased_defs = Vec::new();
        for &(reg, place) in members {
            for at in SmallVec::<[_; 8]>::from_slice(analysed.occurrences(reg)) {
                let Some(old) = operand_at(analysed.function(), at) else { continue };
                let sub = target.compose(place, old.sub).ok_or_else(|| {
                    let [inner, outer] = [old.sub, place].map(|index| target.subreg_name(index));
                    format!("%{} cannot go to `{outer}`, which has no part `{inner}`", reg.index())
                })?;
                let flags = old.flags - RegFlags::KILLED - RegFlags::DEAD;
                let new = RegOperand { reg: Reg::Virt(merge.into), sub, flags, ..old };
                if !erased.contains(&at.0) {
                    plan.operands.push((at, new));
                } else if new.is_def() {
                    erased_defs.push((at, new));
                }
                plan.has_parts |= sub != SubReg::NONE;
            }
            if has_debug {
                plan.locations.extend(debug::locations(analysed, reg, place));
            }
        }

        let mut sourceless = Vec::new();
        for (at, def) in erased_defs {
            plan.numbered.extend(debug::numbered(analysed, at, def.sub));
            let mut operands = analysed.function().instr(at.0).registers();
            if !operands.any(|(_, it)| !it.is_def() && it.reads() && is_member(it.reg)) {
                sourceless.push((at, def));
            }
        }
        if !plan.has_parts && sourceless.is_empty() {
            return Ok(plan);
        }

        let intervals: Vec<(Arc<Interval>, SubReg)> =
            members.iter().map(|&(reg, place)| (analysed.interval(reg).clone(), place)).collect();
        let points: Vec<_> = sourceless.iter().map(|(at, _)| analysed.point(at.0)).collect();
        let live = undef::any_live(&intervals, &points);
        for ((at, def), point) in sourceless.into_iter().zip(points) {
            if !live.at(point.dead()).is_empty() && live.at(point).is_empty() {
                if !gives_no_value(analysed.function().instr(at.0), &target) {
                    return Err(format!(
                        "an erased instruction gives %{} a value that no member holds",
                        merge.into.index()
                    ));
                }
                plan.undefined.push(at);
                plan.operands.push((at, def));
            }
        }
        undef::set_flags(analysed, &intervals, members, &mut plan.operands);
        Ok(plan)
    }
}

/// Whether it only moves values, and reads none.
fn gives_no_value(instr: &Instr, target: &Target) -> bool {
    use Opcode as Op;
    let moves = [
        Op::IMPLICIT_DEF,
        Op::COPY,
        Op::KILL,
        Op::PHI,
        Op::SUBREG_TO_REG,
        Op::INSERT_SUBREG,
        Op::EXTRACT_SUBREG,
        Op::REG_SEQUENCE,
    ];
    let has_source = || instr.operands.get(1).is_some_and(|it| it.as_reg().is_some());
    (moves.contains(&instr.opcode)
        || target.desc(instr.opcode).flags.contains(OpcodeFlags::MOVE_REG) && has_source())
        && instr.registers().all(|(_, operand)| !operand.reads())
}

fn operand_at(function: &Function, (id, index): Occurrence) -> Option<RegOperand> {
    function.instr(id).operands.get(index as usize)?.as_reg().copied()
}

fn set_operand(function: &mut Function, at: Occurrence, operand: RegOperand) {
    function.set_register(at.0, at.1, operand);
}
