//! Writes one instruction.

use super::Printer;
use super::operand::Role;
use crate::mir::{Immediate, Instr, InstrFlags, Operand, OperandValue, Slot, asm_group_size};
use crate::target::{OlderOpcode, Opcode, OpcodeFlags};

/// Such operands at the start of an instruction stand before its `=`.
pub(super) fn is_assigned(operand: &Operand) -> bool {
    operand.as_reg().is_some_and(|reg| reg.is_def()) && !operand.is_implicit()
}

fn assigned(instr: &Instr) -> usize {
    instr.operands.iter().take_while(|operand| is_assigned(operand)).count()
}

impl<'a> Printer<'a> {
    /// A short cut for an instruction of a plain function that has only an opcode, operands and memory operands.
    #[inline(always)]
    pub(super) fn plain_instr(&mut self, instr: &Instr) {
        let is_plain = self.is_plain
            && instr.flags.difference(InstrFlags::BUNDLED).is_empty()
            && (instr.spelling, instr.location, instr.debug_number) == (None, None, None)
            && instr.extras.is_none()
            && !instr.is_debug()
            && !instr.opcode.is_inline_asm();
        let (results, inputs) = instr.operands.split_at(assigned(instr));
        if !is_plain || results.len() > 1 {
            return self.instr(instr);
        }
        if let [result] = results {
            if !self.plain_operand(result, true) {
                self.operand(result, Role { is_assigned: true, ..Role::default() });
            }
            self.push(" = ");
        }
        self.target.write_opcode(instr.opcode, &mut self.out);
        if !inputs.is_empty() {
            self.push(" ");
            for operand in inputs {
                if !self.plain_operand(operand, false) {
                    self.operand(operand, Role::default());
                }
                self.push(", ");
            }
            self.out.truncate(self.out.len() - ", ".len());
        }
        if !instr.memory.is_empty() {
            self.memory_operands(instr);
        }
    }

    pub(super) fn instr(&mut self, instr: &Instr) {
        let texts = &self.function.texts;
        let assigned = assigned(instr);
        for (index, operand) in instr.operands[..assigned].iter().enumerate() {
            if !self.plain_operand(operand, true) {
                self.operand(operand, Role { is_assigned: true, ..Role::default() });
            }
            if index + 1 < assigned { self.push(", ") } else { self.push(" = ") }
        }
        if !instr.flags.difference(InstrFlags::BUNDLED).is_empty() {
            let set = InstrFlags::KEYWORDS.iter().filter(|(_, flag)| instr.flags.contains(*flag));
            self.out.extend(set.flat_map(|(keyword, _)| [keyword, " "]));
        }
        let spelling = instr.spelling.map(|name| texts.get(name));
        let form = if self.is_plain { None } else { self.older_form(instr, spelling) };
        match (form, spelling) {
            (Some(form), _) => self.push(&form.name),
            (None, Some(name)) if instr.opcode == Opcode::UNKNOWN => self.push(name),
            (None, _) => self.target.write_opcode(instr.opcode, &mut self.out),
        }

        let end_of_opcode = self.out.len();
        let separate =
            |out: &mut String| if out.len() == end_of_opcode { out.push(' ') } else { out.push_str(", ") };
        let mut next_asm_word = instr.opcode.is_inline_asm().then_some(1);
        for (index, operand) in instr.operands.iter().enumerate().skip(assigned) {
            if form.is_some_and(|form| form.fixed.iter().any(|&(fixed, _)| fixed == index)) {
                continue;
            }
            separate(&mut self.out);
            if !self.plain_operand(operand, false) {
                let omits_type = self.repeats_type(instr, index);
                self.operand(operand, Role { is_assigned: false, is_debug: instr.is_debug(), omits_type });
            }
            if next_asm_word == Some(index) {
                next_asm_word = self.asm_comment(operand, index);
            }
        }
        for &clause in instr.extras.iter().flat_map(|extras| &extras.clauses) {
            separate(&mut self.out);
            self.push(texts.get(clause));
        }
        if let Some(number) = instr.debug_number {
            separate(&mut self.out);
            self.push("debug-instr-number ");
            self.number(number);
        }
        if let Some(location) = instr.location {
            separate(&mut self.out);
            self.push("debug-location ");
            self.push(texts.get(location));
        }
        self.memory_operands(instr);
    }

    /// The form that the instruction was read in, if that still fits, or else the file's form for it.
    #[inline]
    fn older_form(&self, instr: &Instr, spelling: Option<&str>) -> Option<&'a OlderOpcode> {
        let has = |&(index, value): &(usize, i64)| {
            instr.operands.get(index).is_some_and(|it| it.value == OperandValue::Imm(Immediate(value)))
        };
        let as_read = self.function.written.forms.iter().filter(|form| Some(&*form.name) == spelling);
        as_read
            .chain(self.dialect.forms(instr.opcode))
            .find(|form| form.opcode == instr.opcode && form.fixed.iter().all(has))
    }

    /// A generic instruction shows each type once, unless the file has shown that the opcode needs it again.
    #[inline]
    fn repeats_type(&self, instr: &Instr, index: usize) -> bool {
        let type_of =
            |operand: &Operand| self.function.vreg(operand.as_reg()?.reg.as_virtual()?).generic_type;
        type_of(&instr.operands[index]).is_some_and(|own| {
            let desc = self.target.desc(instr.opcode);
            desc.flags & (OpcodeFlags::GENERIC | OpcodeFlags::VARIADIC) == OpcodeFlags::GENERIC
                && index < desc.operands.len()
                && !self.function.written.typed_operands.contains(&(instr.opcode, index))
                && instr.operands[..index].iter().any(|earlier| type_of(earlier) == Some(own))
        })
    }

    /// Explains a flag word of inline assembly as the file did, and returns the index of the next.
    fn asm_comment(&mut self, operand: &Operand, index: usize) -> Option<usize> {
        let OperandValue::Imm(Immediate(word)) = operand.value else { return None };
        if let Some(&comment) = self.function.written.asm_comments.get(&(word, index == 1)) {
            self.out.extend([" ", self.function.texts.get(comment)]);
        }
        Some(index + 1 + if index == 1 { 0 } else { asm_group_size(word) })
    }

    /// An instruction without memory operands may touch any memory, so it is safe to drop them all when one
    /// names a stack object that is gone.
    fn memory_operands(&mut self, instr: &Instr) {
        let all = instr.memory.iter().map(|&text| self.function.texts.get(text));
        if self.has_lost_slots
            && all.clone().filter_map(Slot::in_memory).any(|slot| !self.function.stack.contains_key(&slot))
        {
            return;
        }
        for (index, text) in all.enumerate() {
            self.push(if index == 0 { " :: " } else { ", " });
            match self.dialect.byte_sizes.then(|| with_byte_size(text)).flatten() {
                Some(text) => self.push(&text),
                None => self.push(text),
            }
        }
    }
}

/// Turns `(load (s32) ...)` into `(load 4 ...)`.
fn with_byte_size(memory: &str) -> Option<String> {
    let (before, rest) = memory.split_once(" (s")?;
    let (bits, after) = rest.split_once(')')?;
    Some(format!("{before} {}{after}", bits.parse::<u64>().ok()?.div_ceil(8)))
}
