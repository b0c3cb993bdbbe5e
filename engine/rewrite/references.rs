//! Keeps debug references to an instruction's results right when other code takes its place.

use rustc_hash::FxHashMap;

use crate::analysis::Analysed;
use crate::mir::{Function, Instr, InstrId, OperandValue, RegFlags, RegOperand, Substitution};
use crate::target::{Opcode, SubReg};

/// The operand of an old result, and the instruction and the operand that now have its value.
type Heir = (u32, Option<(InstrId, u32)>);

/// An instruction's `debug-instr-number`. If it has none, it gets a new one.
pub fn number_of(analysed: &mut Analysed, id: InstrId) -> u32 {
    let own = analysed.function().instr(id).debug_number;
    let number = own.unwrap_or_else(|| analysed.highest_debug_number().saturating_add(1));
    analysed.function_mut().edit(id, |instr| instr.debug_number = Some(number));
    number
}

/// Makes references to each result of `old` mean the last definition of the same register in `new`.
pub fn pass_on_references(analysed: &mut Analysed, old: InstrId, new: &[InstrId]) {
    let function = analysed.function_mut();
    let Some(number) = function.instr(old).debug_number else { return };
    let heir = |result: &RegOperand| {
        let defines = |&id: &InstrId| {
            let def = function.instr(id).registers().find(|(_, it)| it.is_def() && it.reg == result.reg)?;
            Some((id, def.0 as u32, def.1.sub))
        };
        let mut defs = new.iter().rev().filter_map(defines);
        // One of several parts is not the value.
        defs.next()
            .filter(|last| last.2 == result.sub || defs.next().is_none())
            .map(|(id, index, _)| (id, index))
    };
    let results = function.instr(old).registers().filter(|(_, operand)| operand.is_def());
    let heirs: Vec<Heir> = results.map(|(index, operand)| (index as u32, heir(operand))).collect();
    let Some((first, _)) = heirs.iter().find_map(|it| it.1) else { return };
    // The number itself moves where it can, which spares a substitution.
    if can_take_number(function, old, first, &heirs) {
        function.edit(first, |instr| instr.debug_number = Some(number));
        function.clear_debug_number(old);
    }
    for (index, (id, new_index)) in heirs.into_iter().filter_map(|(index, heir)| Some((index, heir?))) {
        let (from, to) = ((number, index), (number_of(analysed, id), new_index));
        if from != to {
            analysed.function_mut().substitutions.push(Substitution { from, to, subreg: 0 });
        }
    }
}

/// Makes the references within copied code mean the copies. Each pair is an instruction and its copy.
pub fn refer_to_copies(analysed: &mut Analysed, pairs: &[(InstrId, InstrId)]) {
    let function = analysed.function();
    let copies: FxHashMap<_, _> = pairs
        .iter()
        .filter_map(|&(original, copy)| Some((function.instr(original).debug_number?, copy)))
        .collect();
    for &(_, id) in pairs.iter().filter(|_| !copies.is_empty()) {
        for index in 0..analysed.function().instr(id).operands.len() {
            let function = analysed.function_mut();
            let OperandValue::InstrRef(number, operand) = function.instr(id).operands[index].value else {
                continue;
            };
            let (mut reference, parts) = substituted(function, (number, operand));
            let Some(&copy) = copies.get(&reference.0) else { continue };
            reference.0 = number_of(analysed, copy);
            for subreg in parts.into_iter().rev() {
                let from = (analysed.highest_debug_number().saturating_add(1), 0);
                let to = std::mem::replace(&mut reference, from);
                analysed.function_mut().substitutions.push(Substitution { from, to, subreg });
            }
            let value = OperandValue::InstrRef(reference.0, reference.1);
            analysed.function_mut().edit(id, |instr| instr.operands[index].value = value);
        }
    }
}

/// What a reference comes to through the substitutions, and the sub-register indices that they have, in their order.
pub fn substituted(function: &mut Function, mut reference: (u32, u32)) -> ((u32, u32), Vec<u32>) {
    let mut parts = Vec::new();
    // The bound is for substitutions that go round.
    for _ in 0..function.substitutions.len() {
        let Some(next) = function.substitution(reference) else { break };
        reference = next.to;
        parts.extend(Some(next.subreg).filter(|&it| it != 0));
    }
    (reference, parts)
}

/// With the number, `taker` would answer for a result that has no heir. And `llc` follows substitutions in a chain,
/// so none may lead to an operand that another starts from.
fn can_take_number(function: &mut Function, old: InstrId, taker: InstrId, heirs: &[Heir]) -> bool {
    let is_def = |function: &Function, id, index: u32| {
        function
            .instr(id)
            .operands
            .get(index as usize)
            .and_then(|it| it.as_reg())
            .is_some_and(|it| it.is_def())
    };
    let (Some(number), None) = (function.instr(old).debug_number, function.instr(taker).debug_number) else {
        return false;
    };
    heirs.iter().all(|&(index, heir)| match heir {
        None => function.instr(old).operands[index as usize].is_implicit() && !is_def(function, taker, index),
        Some((id, to)) => {
            id != taker
                || to == index
                || !(is_def(function, old, to) || function.substitution((number, to)).is_some())
        }
    })
}

/// `llc` rejects a `debug-instr-number` on an instruction that computes nothing. Its allocator can make such a one of a
/// copy that is not simply from one whole register to another.
pub fn drop_unfit_numbers(function: &mut Function) {
    let is_unfit = |instr: &Instr| match instr.opcode {
        Opcode::IMPLICIT_DEF | Opcode::KILL => true,
        Opcode::COPY => {
            instr
                .registers()
                .any(|(index, it)| index > 1 || it.sub != SubReg::NONE || it.flags.contains(RegFlags::UNDEF))
                && instr.registers().any(|(_, it)| it.reg.as_virtual().is_some())
        }
        _ => false,
    };
    let code = function.blocks().flat_map(|block| function.code(block));
    let numbered = code.filter(|&id| function.instr(id).debug_number.is_some());
    let unfit: Vec<_> = numbered.filter(|&id| is_unfit(function.instr(id))).collect();
    unfit.into_iter().for_each(|id| function.edit(id, |instr| instr.debug_number = None));
}
