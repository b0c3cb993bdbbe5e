//! Matches an instruction against a pattern.

use std::ops::Range;
use std::slice::Iter;

use super::super::compile::{Outline, Register, Site};
use super::super::program::{OpcodePattern, OperandPattern, Pattern, Shape, Take};
use super::super::value::{OperandOf, Value, list};
use super::Machine;
use crate::mir::{Immediate, InstrId, Operand, OperandValue};

struct Matcher<'m> {
    id: InstrId,
    operands: &'m [Operand],
    registers: &'m mut [Value],
    unfilled: Iter<'m, Register>,
}

impl Machine<'_> {
    /// For a pattern that only counts operands and names some of them.
    #[inline(always)]
    pub(super) fn has_outline(&self, outline: Outline, registers: &mut [Value], site: &Site) -> bool {
        let Some(id) = site.input(registers, 0).try_get::<InstrId>() else { return false };
        if self.function().opcode(id) != outline.opcode {
            return false;
        }
        let (operands, wanted) = (&self.function().instr(id).operands[..], usize::from(outline.operands));
        if operands.iter().take_while(is_result).count() != usize::from(outline.results)
            || operands.len() < wanted
            || operands.len() > wanted && !outline.is_open
        {
            return false;
        }
        let mut named = outline.named;
        for &register in &site.inputs[1..] {
            registers[register as usize] = OperandOf(id, named.trailing_zeros()).into();
            named &= named.wrapping_sub(1);
        }
        true
    }

    #[inline(always)]
    pub(super) fn matches(&self, pattern: &Pattern<Take>, registers: &mut [Value], site: &Site) -> bool {
        let Some(id) = site.input(registers, 0).try_get::<InstrId>() else { return false };
        let instr = self.function().instr(id);
        let mut matcher =
            Matcher { id, operands: &instr.operands, registers, unfilled: site.inputs[1..].iter() };
        let has_opcode = match &pattern.opcode {
            OpcodePattern::Among(test) => test.admits(instr.opcode),
            OpcodePattern::Dynamic(capture) => matcher.capture(capture, instr.opcode.into()),
        };
        if !has_opcode || !instr.flags.contains(pattern.flags) {
            return false;
        }
        let (results, all) =
            (instr.operands.iter().take_while(is_result).count() as u32, instr.operands.len() as u32);
        matcher.all(0..results, &pattern.results) && matcher.all(results..all, &pattern.inputs)
    }
}

impl Matcher<'_> {
    #[inline(always)]
    fn all(&mut self, mut left: Range<u32>, patterns: &[OperandPattern<Take>]) -> bool {
        for pattern in patterns {
            if let Shape::Rest(capture, only) = &pattern.shape {
                let id = self.id;
                let fits = |index| {
                    self.has_flags(index, pattern)
                        && only.is_none_or(|it| it.admits(self.operands[index as usize].value))
                };
                return (pattern.flags.is_empty() && only.is_none() || left.clone().all(fits))
                    && (matches!(capture, Take::Ignore)
                        || self.fill(list(left.map(|index| OperandOf(id, index)))));
            }
            let Some(index) = left.next() else { return false };
            if !self.one(index, pattern) {
                return false;
            }
        }
        left.is_empty()
    }

    #[inline(always)]
    fn has_flags(&self, index: u32, pattern: &OperandPattern<Take>) -> bool {
        self.operands[index as usize]
            .as_reg()
            .map(|reg| reg.flags)
            .unwrap_or_default()
            .contains(pattern.flags)
    }

    #[inline(always)]
    fn one(&mut self, index: u32, pattern: &OperandPattern<Take>) -> bool {
        let operand = &self.operands[index as usize];
        if !self.has_flags(index, pattern) {
            return false;
        }
        match (&pattern.shape, operand.value) {
            (Shape::Operand(Take::Ignore), _) => true,
            (Shape::Operand(_), _) => self.fill(OperandOf(self.id, index).into()),
            (Shape::Register(reg, sub), OperandValue::Reg(found)) => {
                self.capture(reg, found.reg.into()) && self.capture(sub, found.sub.into())
            }
            // A target's flags change what the rest of the operand means.
            _ if operand.target_flags.is_some() => false,
            (Shape::Int(capture), OperandValue::Imm(Immediate(number))) => {
                self.capture(capture, number.into())
            }
            (Shape::Block(capture), OperandValue::Block(block)) => self.capture(capture, block.into()),
            (Shape::Slot(capture), OperandValue::Slot(slot)) => self.capture(capture, slot.into()),
            (Shape::SubReg(capture), OperandValue::SubReg(sub)) => self.capture(capture, sub.into()),
            _ => false,
        }
    }

    #[inline(always)]
    fn capture(&mut self, capture: &Take, found: Value) -> bool {
        match capture {
            Take::Ignore => true,
            Take::Compare(wanted) => **wanted == found,
            Take::Fill => self.fill(found),
        }
    }

    #[inline(always)]
    fn fill(&mut self, found: Value) -> bool {
        self.registers[*self.unfilled.next().expect("each capture has a register") as usize] = found;
        true
    }
}

#[inline(always)]
fn is_result(operand: &&Operand) -> bool {
    operand.as_reg().is_some_and(|reg| reg.is_def()) && !operand.is_implicit()
}
