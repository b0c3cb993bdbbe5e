//! Makes instructions from templates, and operands from values.

use super::super::compile::Site;
use super::super::value::{List, Object, OperandOf, Tag, Value, mistyped};
use super::{Machine, operator};
use crate::diagnostic::Diagnostic;
use crate::mir::{Immediate, Instr, InstrFlags, Memory, Operand, OperandValue, RegFlags};
use crate::rewrite;
use crate::target::{Opcode, SubReg};

pub fn start_draft(flags: InstrFlags, opcode: Opcode) -> Value {
    Instr { flags, ..Instr::new(opcode, []) }.into()
}

impl Machine<'_> {
    /// The content of a value of the type `operand`.
    #[inline(always)]
    pub fn operand(&self, value: &Value) -> Result<Operand, Diagnostic> {
        #[cold]
        #[inline(never)]
        fn removed() -> Diagnostic {
            Diagnostic::error("this operand has been removed from its instruction")
        }
        match (value.try_get(), value.object()) {
            (Some(OperandOf(id, index)), _) => {
                self.function().instr(id).operands.get(index as usize).ok_or_else(removed)
            }
            (_, Some(Object::Operand(operand))) => Ok(operand),
            _ => mistyped(),
        }
        .copied()
    }

    pub(super) fn add_operand(
        &mut self,
        flags: RegFlags,
        registers: &mut [Value],
        site: &Site,
    ) -> Result<(), Diagnostic> {
        let (value, sub) = (site.input(registers, 1), site.input(registers, 2).get());
        match value.object() {
            _ if value.is_none() => {}
            Some(Object::List(_)) => {
                let items = value.clone();
                self.splice(items.list(), flags, sub, site.input_mut(registers, 0).draft_mut())?;
            }
            _ => {
                let operand = operand_from(self, value)?;
                let operand = self.recast(operand, flags, sub, false)?;
                site.input_mut(registers, 0).draft_mut().operands.push(operand);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn splice(
        &mut self,
        items: &[Value],
        flags: RegFlags,
        sub: SubReg,
        instr: &mut Instr,
    ) -> Result<(), Diagnostic> {
        if items.len() > 1 {
            self.check_size(instr.operands.len() + items.len(), "operands")?;
        }
        let keeps_role = !flags.intersects(RegFlags::DEF | RegFlags::IMPLICIT);
        for item in items {
            let operand = operand_from(self, item)?;
            instr.operands.push(self.recast(operand, flags, sub, keeps_role)?);
        }
        Ok(())
    }

    pub(super) fn finish_draft(&mut self, registers: &mut [Value], site: &Site) -> Result<(), Diagnostic> {
        let mut texts = List::new();
        site.inputs[1..].iter().for_each(|&memory| gather(&registers[memory as usize], &mut texts));
        let instr = site.input_mut(registers, 0).draft_mut();
        if !texts.is_empty() {
            instr.memory = self.memory_operands(&texts)?;
        }
        rewrite::complete_operands(instr, self.target);
        Ok(())
    }

    pub fn memory_operands(&mut self, texts: &[Value]) -> Result<Memory, Diagnostic> {
        let target = self.target;
        self.function_mut().intern_memory(texts.iter().map(Value::text), target).map_err(Diagnostic::error)
    }

    /// Gives a spliced operand the role of its place in the template. One of a list keeps the role that it had.
    #[inline(always)]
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
#[inline]
pub fn operand_from(machine: &mut Machine, value: &Value) -> Result<Operand, Diagnostic> {
    Ok(Operand::new(match (value.tag(), value.object()) {
        (Tag::Reg, _) => {
            return Ok(Operand::register(value.get(), SubReg::NONE, RegFlags::empty()));
        }
        (Tag::Int, _) => OperandValue::Imm(Immediate(value.get())),
        (Tag::Block, _) => OperandValue::Block(value.get()),
        (Tag::Slot, _) => OperandValue::Slot(value.get()),
        (Tag::SubReg, _) if value.get::<SubReg>() == SubReg::NONE => OperandValue::Imm(Immediate(0)),
        (Tag::SubReg, _) => OperandValue::SubReg(value.get()),
        (Tag::OperandOf, _) | (_, Some(Object::Operand(_))) => {
            return machine.operand(value);
        }
        (_, Some(Object::Text(text))) => {
            let target = machine.target;
            return machine.function_mut().intern_operand(text, target).map_err(Diagnostic::error);
        }
        _ => return Err(Diagnostic::error(format!("`{}` cannot be an operand", machine.show(value)))),
    }))
}

pub fn flatten<'v>(lines: impl Iterator<Item = &'v Value>) -> Result<Value, Diagnostic> {
    let mut code = List::new();
    lines.for_each(|line| gather(line, &mut code));
    operator::bounded(code.into())
}

fn gather(value: &Value, out: &mut List) {
    match value.object() {
        Some(Object::List(items)) => items.iter().for_each(|item| gather(item, out)),
        _ if value.is_none() => {}
        _ => out.push(value.clone()),
    }
}
