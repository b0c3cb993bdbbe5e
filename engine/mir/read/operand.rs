//! Reads operands.

use std::borrow::Cow;

use super::Parser;
use super::instr::CLAUSES;
use super::register::{REGISTER_FLAGS, register_flag};
use crate::mir::dialect::find_older;
use crate::mir::fault::Parsed;
use crate::mir::{
    Immediate, Operand, OperandValue, Property, RegFlags, Slot, Text, TextKind, is_identifier_byte,
};

const CFI_DIRECTIVES: [&str; 18] = [
    "same_value",
    "offset",
    "rel_offset",
    "def_cfa_register",
    "def_cfa_offset",
    "adjust_cfa_offset",
    "def_cfa",
    "llvm_def_aspace_cfa",
    "escape",
    "remember_state",
    "restore",
    "restore_state",
    "undefined",
    "register",
    "window_save",
    "negate_ra_sign_state",
    "negate_ra_sign_state_with_pc",
    "val_offset",
];

/// The keywords that start an operand which stays text.
const TEXT_KEYWORDS: [(&str, TextKind); 17] = [
    ("blockaddress", TextKind::BlockAddress),
    ("target-index", TextKind::TargetIndex),
    ("CustomRegMask", TextKind::CustomRegMask),
    ("liveout", TextKind::LiveOut),
    ("distinct", TextKind::Metadata),
    ("intrinsic", TextKind::Other),
    ("intpred", TextKind::Other),
    ("floatpred", TextKind::Other),
    ("shufflemask", TextKind::Other),
    ("lanemask", TextKind::Other),
    ("half", TextKind::TypedConstant),
    ("bfloat", TextKind::TypedConstant),
    ("float", TextKind::TypedConstant),
    ("double", TextKind::TypedConstant),
    ("x86_fp80", TextKind::TypedConstant),
    ("fp128", TextKind::TypedConstant),
    ("ppc_fp128", TextKind::TypedConstant),
];

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        let mut target_flags = None;
        if self.peek() == b't' && self.eat("target-flags") {
            self.skip_blanks();
            let start = self.at;
            self.expect("(")?;
            let mut flags = self.opaque_text()?;
            while self.eat_mark(",") {
                flags.to_mut().extend([", ", &self.opaque_text()?]);
            }
            if !self.eat_mark(")") {
                return Err(self.fault("this bracket is never closed", start));
            }
            target_flags = Some(self.function.texts.intern(&flags));
        }
        Ok(Operand { value: self.operand_value()?, target_flags })
    }

    /// An operand that is not a register, outside any instruction.
    pub(super) fn lone_operand(&mut self) -> Parsed<Operand> {
        let start = self.at;
        let count = self.function.vregs().len();
        let is_virtual = self.text.split(' ').next_back().is_some_and(|word| {
            word.strip_prefix('%').is_some_and(|name| name.starts_with(|it: char| it.is_ascii_digit()))
        });
        let operand = if is_virtual { None } else { Some(self.operand()?) };
        let operand =
            operand.filter(|operand| operand.as_reg().is_none() && count == self.function.vregs().len());
        let operand =
            operand.ok_or_else(|| self.fault("expected an operand that is not a register", start))?;
        self.check_forward_blocks().map(|()| operand)
    }

    #[inline]
    fn operand_value(&mut self) -> Parsed<OperandValue> {
        match self.peek() {
            b'%' if !self.byte(self.at + 1).is_ascii_digit() => self.percent_operand(),
            b'$' if self.dialect.percent => {
                let name = format!("&{}", &self.name_with_sigil()?[1..]);
                Ok(OperandValue::Text(TextKind::ExternalSymbol, self.function.texts.intern(&name)))
            }
            b'%' | b'$' | b'_' => self.register(RegFlags::empty()).map(OperandValue::Reg),
            b'0'..=b'9' => Ok(OperandValue::Imm(Immediate(self.decimal()?.cast_signed()))),
            b'-' => {
                let start = self.at;
                self.at += 1;
                let value = 0_i64.checked_sub_unsigned(self.decimal()?);
                value
                    .map(|value| OperandValue::Imm(Immediate(value)))
                    .ok_or_else(|| self.fault("this number does not fit in 64 bits", start))
            }
            b'!' => Ok(OperandValue::Text(TextKind::Metadata, self.metadata()?)),
            b'@' => self.symbol(TextKind::Global),
            b'&' => self.symbol(TextKind::ExternalSymbol),
            b'<' if self.looks_at("<0x") => self.text_operand(TextKind::Metadata),
            b'<' if self.looks_at("<mcsymbol") => self.text_operand(TextKind::McSymbol),
            b'<' | b'.' => self.text_operand(TextKind::Other),
            b'a'..=b'z' | b'A'..=b'Z' => self.keyword_operand(),
            _ => Err(self.expected("an operand")),
        }
    }

    fn percent_operand(&mut self) -> Parsed<OperandValue> {
        let start = self.at;
        if self.looks_at("%bb.") {
            self.block_reference().map(OperandValue::Block)
        } else if self.eat("%stack.") {
            self.slot(false, start)
        } else if self.eat("%fixed-stack.") {
            self.slot(true, start)
        } else if self.eat("%subreg.") {
            self.subreg().map(OperandValue::SubReg)
        } else if self.eat("%jump-table.") {
            let id = self.number(u32::MAX, "jump table numbers")?;
            let tables = &self.function.jump_tables;
            let is_listed = tables.get(id as usize).is_some_and(|table| table.id == id)
                || self.table_ids.get_or_init(|| tables.iter().map(|table| table.id).collect()).contains(&id);
            match is_listed {
                true => Ok(OperandValue::JumpTable(id)),
                false => Err(self.fault(format!("`jumpTable:` has no entry {id}"), start)),
            }
        } else if self.eat("%const.") {
            let id = self.number(u32::MAX, "constant numbers")?;
            let id_of = |constant: &Property| constant.get("id")?.as_str()?.parse().ok();
            let all = match self.function.property("constants") {
                Some(Property::List(all)) => &all[..],
                _ => &[],
            };
            if all.get(id as usize).and_then(id_of) != Some(id)
                && !self.constant_ids.get_or_init(|| all.iter().filter_map(id_of).collect()).contains(&id)
            {
                return Err(self.fault(format!("`constants:` has no entry {id}"), start));
            }
            self.at = start;
            self.text_operand(TextKind::ConstantPool)
        } else {
            self.register(RegFlags::empty()).map(OperandValue::Reg)
        }
    }

    fn slot(&mut self, fixed: bool, start: usize) -> Parsed<OperandValue> {
        let slot = Slot { fixed, id: self.number(u32::MAX, "stack object numbers")? };
        let object = self.function.stack.get(&slot);
        let is_listed = object.is_some();
        if self.peek() == b'.' {
            // `llc` writes any name bare, even one with blanks or commas.
            let name = object.and_then(|object| object.fields.get("name")?.as_str());
            self.at +=
                name.filter(|&name| self.text[self.at + 1..].starts_with(name)).map_or(0, |it| 1 + it.len());
            self.foreign_name(is_identifier_byte);
        }
        if is_listed {
            return Ok(OperandValue::Slot(slot));
        }
        let spell = |slot: &Slot| format!("%{}stack.{}", if slot.fixed { "fixed-" } else { "" }, slot.id);
        let fault =
            self.fault(format!("`{}` has no stack object `{}`", self.function.name, spell(&slot)), start);
        Err(fault.suggest_owned(&spell(&slot), self.function.stack.keys().map(spell)))
    }

    fn keyword_operand(&mut self) -> Parsed<OperandValue> {
        let start = self.at;
        let word = self.name();
        if let Some(flag) = register_flag(word) {
            self.skip_blanks();
            return self.register(flag).map(OperandValue::Reg);
        }
        if let Some(mask) = self.target.reg_mask(word) {
            return Ok(OperandValue::RegMask(mask));
        }
        if word == "dbg-instr-ref" {
            self.expect("(")?;
            let instr = self.number(u32::MAX, "instruction numbers")?;
            self.expect(",")?;
            let operand = self.number(u32::MAX, "operand numbers")?;
            return self.expect(")").map(|()| OperandValue::InstrRef(instr, operand));
        }
        if CFI_DIRECTIVES.contains(&word) {
            self.at = start;
            return self.cfi();
        }
        let is_type = word.strip_prefix(['i', 's', 'p']).is_some_and(|bits| bits.parse::<u32>().is_ok());
        let keyword = TEXT_KEYWORDS.iter().find(|(keyword, _)| *keyword == word).map(|&(_, kind)| kind);
        if let Some(kind) = keyword.or(is_type.then_some(TextKind::TypedConstant)) {
            self.at = start;
            let text = self.opaque_text()?;
            if text == word {
                return Err(self.expected(&format!("more after `{word}`")));
            }
            return Ok(self.operand_of(kind, text));
        }
        if let Some(mask) = find_older(&self.target.older().masks, word) {
            self.met_older = true;
            return Ok(OperandValue::RegMask(mask));
        }
        let known = (self.target.reg_masks().map(|mask| self.target.reg_mask_name(mask)))
            .chain(REGISTER_FLAGS.into_iter().chain(CFI_DIRECTIVES).chain(CLAUSES))
            .chain(TEXT_KEYWORDS.map(|(keyword, _)| keyword))
            .chain(["debug-location", "debug-instr-number", "dbg-instr-ref", "target-flags"]);
        let fault = self.fault(
            format!("`{word}` is no keyword, and no register mask of {}", self.target.info().name),
            start,
        );
        Err(match self.target.register(word) {
            Some(_) => fault.help(format!("did you mean `${word}`?")),
            None => fault.suggest(word, known),
        })
    }

    /// A directive with its arguments, which commas separate.
    fn cfi(&mut self) -> Parsed<OperandValue> {
        let mut text = self.opaque_text()?;
        loop {
            let end = self.at;
            if !self.eat_mark(",") || !matches!(self.peek(), b'$' | b'%' | b'<' | b'-' | b'0'..=b'9') {
                self.at = end;
                break;
            }
            text.to_mut().extend([", ", &self.opaque_text()?]);
        }
        if self.dialect.percent {
            text = text.replace('%', "$").into();
        }
        Ok(OperandValue::Text(TextKind::Cfi, self.function.texts.intern(&text)))
    }

    pub(super) fn metadata(&mut self) -> Parsed<Text> {
        let text = self.name_with_sigil()?;
        Ok(self.function.texts.intern(&text))
    }

    fn symbol(&mut self, kind: TextKind) -> Parsed<OperandValue> {
        let text = self.name_with_sigil()?;
        Ok(self.operand_of(kind, text))
    }

    fn name_with_sigil(&mut self) -> Parsed<Cow<'a, str>> {
        let after = self.at + 1;
        match (self.byte(after) > b' ').then(|| self.opaque_text()).transpose()? {
            Some(text) if text.len() > 1 => Ok(text),
            _ => {
                self.at = after;
                Err(self.expected("a name or a number"))
            }
        }
    }

    fn text_operand(&mut self, kind: TextKind) -> Parsed<OperandValue> {
        self.opaque_text().map(|text| self.operand_of(kind, text))
    }

    fn operand_of(&mut self, kind: TextKind, mut text: Cow<str>) -> OperandValue {
        if self.dialect.percent && matches!(kind, TextKind::CustomRegMask | TextKind::LiveOut) {
            text = text.replace('%', "$").into();
        }
        if kind == TextKind::CustomRegMask {
            text = text.replace(' ', "").into();
        }
        OperandValue::Text(kind, self.function.texts.intern(&text))
    }
}
