//! Makes instructions from templates, and operands from values.

use super::super::program::{Draft, InstrDraft, OperandDraft};
use super::super::value::{List, Value};
use super::{Flow, Machine};
use crate::diagnostic::Diagnostic;
use crate::mir::{Instr, Operand, OperandValue, RegFlags};
use crate::rewrite;
use crate::target::SubReg;

impl<'a> Machine<'a> {
    /// The content of a value of the type `operand`.
    #[inline]
    pub fn operand(&self, value: &Value) -> Result<Operand, Diagnostic> {
        match value {
            Value::OperandOf(id, index) => {
                (self.function().instr(*id).operands.get(*index as usize).copied())
                    .ok_or_else(|| Diagnostic::error("this operand has been removed from its instruction"))
            }
            Value::Operand(operand) => Ok(*operand.0),
            other => other.mistyped(),
        }
    }

    #[inline(never)]
    pub(super) fn template(&mut self, drafts: &'a [Draft]) -> Flow {
        let mut code = List::new();
        for draft in drafts {
            match draft {
                Draft::Instr(draft) => code.push(self.draft(draft)?.into()),
                Draft::Splice(more) => flatten(&self.eval(more)?, &mut code),
            }
        }
        Ok(code.into())
    }

    fn draft(&mut self, draft: &'a InstrDraft) -> Flow<Instr> {
        let mut instr = Instr::new(self.eval(&draft.opcode)?.opcode(), []);
        instr.flags = draft.flags;
        for OperandDraft { flags, value, sub } in &draft.operands {
            let value = self.eval(value)?;
            let sub =
                sub.as_ref().map(|sub| self.eval(sub)).transpose()?.map_or(SubReg::NONE, |sub| sub.subreg());
            let (items, keeps_role) = match &value {
                Value::None => (&[][..], false),
                Value::List(items) => (&items[..], !flags.intersects(RegFlags::DEF | RegFlags::IMPLICIT)),
                single => (std::slice::from_ref(single), false),
            };
            for item in items {
                let operand = operand_from(self, item)
                    .and_then(|operand| self.recast(operand, *flags, sub, keeps_role));
                instr.operands.push(operand.map_err(|error| self.fail(error, draft.span))?);
            }
        }
        if let Some(memory) = &draft.memory {
            let mut texts = List::new();
            flatten(&self.eval(memory)?, &mut texts);
            instr.memory = texts.iter().map(|text| self.function_mut().texts.intern(text.text())).collect();
        }
        rewrite::complete_operands(&mut instr, self.target);
        Ok(instr)
    }

    /// Gives a spliced operand the role of its place in the template. One of a list keeps the role that it had.
    fn recast(
        &self,
        mut operand: Operand,
        flags: RegFlags,
        sub: SubReg,
        keeps_role: bool,
    ) -> Result<Operand, Diagnostic> {
        let Some(reg) = operand.as_reg_mut() else {
            let fits = flags.is_empty() && sub == SubReg::NONE;
            return if fits { Ok(operand) } else { Err(Diagnostic::error("this place needs a register")) };
        };
        if !keeps_role {
            let same_role = reg.is_def() == flags.contains(RegFlags::DEF);
            let kept = if same_role {
                RegFlags::UNDEF | RegFlags::INTERNAL | RegFlags::DEAD
            } else {
                RegFlags::empty()
            };
            reg.flags &= kept | RegFlags::RENAMABLE;
            reg.tied_def = None;
        }
        reg.flags = (reg.flags - RegFlags::KILLED) | flags;
        rewrite::narrow(reg, sub, self.target).map_err(Diagnostic::error)?;
        Ok(operand)
    }
}

/// An operand, or a register, a number, a block, a slot, a sub-register index or a text as one.
pub fn operand_from(machine: &mut Machine, value: &Value) -> Result<Operand, Diagnostic> {
    Ok(Operand::new(match value {
        Value::Reg(reg) => return Ok(Operand::register(*reg, SubReg::NONE, RegFlags::empty())),
        Value::Int(number) => OperandValue::Imm(*number),
        Value::Block(block) => OperandValue::Block(*block),
        Value::Slot(slot) => OperandValue::Slot(*slot),
        Value::SubReg(SubReg::NONE) => OperandValue::Imm(0),
        Value::SubReg(sub) => OperandValue::SubReg(*sub),
        Value::Text(text) => {
            let target = machine.target;
            let operand = machine.function_mut().intern_operand(text, target);
            return operand.map_err(|cause| Diagnostic::error(format!("`{text}` is no operand: {cause}")));
        }
        Value::Operand(_) | Value::OperandOf(..) => return machine.operand(value),
        other => return Err(Diagnostic::error(format!("`{}` cannot be an operand", machine.show(other)))),
    }))
}

fn flatten(value: &Value, out: &mut List) {
    match value {
        Value::None => {}
        Value::List(items) => items.iter().for_each(|item| flatten(item, out)),
        item => out.push(item.clone()),
    }
}
