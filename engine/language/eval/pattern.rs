//! Matches instructions against patterns.

use std::ops::Range;

use super::super::program::{Capture, OpcodePattern, OperandPattern, Pattern, Shape};
use super::super::value::{Value, list};
use super::{Flow, Machine};
use crate::mir::{InstrId, Operand, OperandValue};

impl<'a> Machine<'a> {
    /// Whether the instructions from `first` on match the patterns, one each.
    pub(super) fn matches(&mut self, first: InstrId, patterns: &'a [Pattern]) -> Flow<bool> {
        let mut id = first;
        for (index, pattern) in patterns.iter().enumerate() {
            if index > 0 {
                let Some(next) = self.function().next_code(id) else { return Ok(false) };
                id = next;
            }
            if !self.matches_one(id, pattern)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn matches_one(&mut self, id: InstrId, pattern: &'a Pattern) -> Flow<bool> {
        let opcode = self.function().instr(id).opcode;
        let has_opcode = match &pattern.opcode {
            OpcodePattern::Among(test) => test.admits(opcode),
            OpcodePattern::Dynamic(capture) => self.capture(capture, opcode.into())?,
        };
        let instr = self.function().instr(id);
        if !has_opcode || !instr.flags.contains(pattern.flags) {
            return Ok(false);
        }
        let is_result =
            |operand: &&Operand| operand.as_reg().is_some_and(|reg| reg.is_def()) && !operand.is_implicit();
        let (results, all) =
            (instr.operands.iter().take_while(is_result).count() as u32, instr.operands.len() as u32);
        Ok(self.operands_match(id, 0..results, &pattern.results)?
            && self.operands_match(id, results..all, &pattern.inputs)?)
    }

    fn operands_match(
        &mut self,
        id: InstrId,
        mut left: Range<u32>,
        patterns: &'a [OperandPattern],
    ) -> Flow<bool> {
        for pattern in patterns {
            if let Shape::Rest(capture) = &pattern.shape {
                return Ok(matches!(capture, Capture::Ignore)
                    || self.capture(capture, list(left.map(|index| Value::OperandOf(id, index))))?);
            }
            let Some(index) = left.next() else { return Ok(false) };
            if !self.operand_matches(id, index, pattern)? {
                return Ok(false);
            }
        }
        Ok(left.is_empty())
    }

    fn operand_matches(&mut self, id: InstrId, index: u32, pattern: &'a OperandPattern) -> Flow<bool> {
        let Some(&operand) = self.function().instr(id).operands.get(index as usize) else { return Ok(false) };
        if !operand.as_reg().map(|reg| reg.flags).unwrap_or_default().contains(pattern.flags) {
            return Ok(false);
        }
        match (&pattern.shape, operand.value) {
            (Shape::Operand(Capture::Equal(other)), _) => {
                let other = self.eval(other)?;
                Ok(self.operand(&other).is_ok_and(|other| crate::rewrite::same_operand(&operand, &other)))
            }
            (Shape::Operand(capture), _) => self.capture(capture, Value::OperandOf(id, index)),
            (Shape::Register(reg, sub), OperandValue::Reg(found)) => {
                Ok(self.capture(reg, found.reg.into())? && self.capture(sub, found.sub.into())?)
            }
            // A target's flags change what the rest of the operand means.
            _ if operand.target_flags.is_some() => Ok(false),
            (Shape::Int(capture), OperandValue::Imm(number)) => self.capture(capture, number.into()),
            (Shape::Block(capture), OperandValue::Block(block)) => self.capture(capture, block.into()),
            (Shape::Slot(capture), OperandValue::Slot(slot)) => self.capture(capture, slot.into()),
            (Shape::SubReg(capture), OperandValue::SubReg(sub)) => self.capture(capture, sub.into()),
            _ => Ok(false),
        }
    }

    fn capture(&mut self, capture: &'a Capture, found: Value) -> Flow<bool> {
        match capture {
            Capture::Ignore => {}
            Capture::Bind(slot) => self.stack[self.base + slot] = found,
            Capture::Equal(wanted) => return Ok(self.eval(wanted)? == found),
        }
        Ok(true)
    }
}
