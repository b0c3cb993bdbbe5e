//! What only debug rules see and change.

use super::super::value::{OperandOf, Value, list};
use super::Machine;
use super::argument::{Code, Standing};
use crate::diagnostic::Diagnostic;
use crate::mir::{BlockId, Function, InstrId, Operand, OperandValue, VReg};
use crate::rewrite::{number_of, substituted};
use crate::target::SubReg;

builtins! {
    "Debug information"

    /// All the debug instructions, in layout order.
    ReadDebug "debug_instructions() -> [instr]" |m| list(m.function().blocks().flat_map(|b| debug_instrs(m.function(), b)));
    /// Those of one block.
    ReadDebug "debug_instructions(b: block) -> [instr]" |m, b: BlockId| list(debug_instrs(m.function(), b));
    /// The operands of debug instructions that name a virtual register.
    ReadDebug "debug_uses(r: reg) -> [operand]" |m, r: VReg|
        list(m.code.debug_occurrences(r).into_iter().map(|(id, index)| OperandOf(id, index)));
    /// The elements of an operand that is a `!DIExpression`, or the number of one in the IR.
    ReadDebug "expression(op: operand) -> [text]?" |m, op: &Value| {
        let spelt = m.show(op);
        m.function().ir.expression(&spelt).map(list)
    };
    /// What follows an instruction's `debug-location`.
    ReadDebug "location(i: instr) -> text?" |m, i: InstrId| m.function().instr(i).location.map(|it| m.function().texts.get(it));
    /// Sets or removes it.
    EditDebug "set_location(i: instr, location: text?)" |m, i: Standing, location: Option<&str>| {
        let target = m.target;
        let location = location.map(|text| m.function_mut().intern_location(text, target)).transpose().map_err(Diagnostic::error)?;
        m.function_mut().edit(i.0, |instr| instr.location = location);
    };
    /// The metadata of the function's own scope, such as `!12`.
    ReadDebug "subprogram() -> text?" |m| m.function().ir.subprogram.as_deref();
    /// An instruction's `debug-instr-number`.
    ReadDebug "debug_number(i: instr) -> int?" |m, i: InstrId| m.function().instr(i).debug_number.map(i64::from);
    /// For a `dbg-instr-ref`, the number, the index of the operand and the part of it that the substitutions lead to.
    /// The number is 0, which nothing has, if they name a part that the target lacks.
    ReadDebug "reference(op: operand) -> (int, int, subreg)?" |m, op: Operand| match op.value {
        OperandValue::InstrRef(number, index) => Some(reference(m, (number, index))),
        _ => None,
    };
    /// The highest number that an instruction has, a debug instruction names or a substitution maps; else 0.
    ReadDebug "highest_debug_number() -> int" |m| i64::from(m.code.highest_debug_number());
    /// Gives an instruction the number after that, unless it has one.
    EditDebug "give_debug_number(i: instr)" |m, i: Code| _ = number_of(m.code, i.0);
    /// Makes debug references to the results of `old`, which may be erased, refer to the same registers in `new`.
    /// The locations that name those registers behind `old` can then stay too.
    EditDebug "pass_on_references(old: instr, new: instr)" |m, old: InstrId, new: Standing| {
        m.outset.origins.note_heirs(old, &[new.0]);
        crate::rewrite::pass_on_references(m.code, old, &[new.0])
    };
    /// Ends the locations that erasing an instruction would end. Done for many before any goes, it asks for each interval once.
    EditDebug "end_locations_of(i: instr)" |m, i: Code| if m.function().may_have_debug() {
        crate::rewrite::forget_results(m.code, i.0, &[]);
    };
    /// Removes an instruction's `debug-instr-number`, so that references to its results have no location.
    EditDebug "drop_references(i: instr)" |m, i: Standing| m.function_mut().edit(i.0, |instr| instr.debug_number = None);
}

fn reference(machine: &mut Machine, start: (u32, u32)) -> (u32, u32, SubReg) {
    let (target, ((number, index), parts)) = (machine.target, substituted(machine.function_mut(), start));
    let narrowed = |outer, &part: &u32| target.compose(outer, target.subregs().nth(part as usize - 1)?);
    parts
        .iter()
        .rev()
        .try_fold(SubReg::NONE, narrowed)
        .map_or((0, index, SubReg::NONE), |part| (number, index, part))
}

fn debug_instrs(function: &Function, block: BlockId) -> impl Iterator<Item = InstrId> {
    function.all_instrs(block).filter(|&id| function.instr(id).is_debug())
}
