//! Reads one instruction, and turns an older form of it into today's.

use super::Parser;
use super::register::register_flag;
use crate::mir::fault::{Fault, Parsed};
use crate::mir::{Immediate, Instr, InstrFlags, Operand, OperandValue, RegFlags, Text};
use crate::target::{OlderOpcode, Opcode, OpcodeDesc, OpcodeFlags, SubReg};

/// How many opcodes the parser remembers as needing no [`Parser::settle`].
pub(super) const SETTLED: usize = 64;

/// The keywords that may follow the operands, besides those of debug information.
pub const CLAUSES: [&str; 7] = [
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
];

impl<'a> Parser<'a> {
    /// Fills in a blank instruction.
    pub(super) fn instr(&mut self, instr: &mut Instr) -> Parsed<()> {
        instr.offset = self.offset(self.at);
        self.is_regular = true;
        if self.quick_definition(instr).is_none() && self.looks_at_register() {
            self.definitions(instr)?;
        }
        let defs = instr.operands.len();
        let name;
        (instr.opcode, name) = self.quick_opcode().map_or_else(|| self.flags_and_opcode(instr), Ok)?;
        if !matches!(self.peek(), b'\n' | b':' | b'{' | b'}') {
            self.operands(instr)?;
        }
        if self.eat_mark("::") {
            self.memory_operands(instr)?;
        }
        if !self.is_regular || self.settled[instr.opcode.index() % SETTLED] != Some(instr.opcode) {
            self.settle(instr, name, defs);
        }
        Ok(())
    }

    fn definitions(&mut self, instr: &mut Instr) -> Parsed<()> {
        self.is_regular = false;
        loop {
            instr.operands.push(Operand::new(OperandValue::Reg(self.register(RegFlags::DEF)?)));
            if !self.eat_mark(",") {
                return self.expect("=");
            }
        }
    }

    fn operands(&mut self, instr: &mut Instr) -> Parsed<()> {
        let is_asm = instr.opcode.is_inline_asm();
        while is_asm || !self.quick_operands(instr) {
            if !self.clause(instr)? {
                self.gave_type = false;
                let operand = self.operand()?;
                self.is_regular &= operand.as_reg().is_none_or(|reg| reg.tied_def.is_none())
                    && (operand.is_implicit() || !instr.operands.last().is_some_and(Operand::is_implicit));
                instr.operands.push(operand);
                if self.gave_type && self.repeats_type(&instr.operands) {
                    self.function.written.typed_operands.insert((instr.opcode, instr.operands.len() - 1));
                }
                if is_asm {
                    self.asm_comment(instr);
                }
            }
            // `llc` lets a comma end the operands.
            if !self.eat_mark(",")
                || (matches!(self.peek(), b'\n' | b':' | b'{') && self.at < self.text.len())
            {
                break;
            }
        }
        Ok(())
    }

    fn looks_at_register(&mut self) -> bool {
        match self.peek() {
            b'$' | b'%' | b'_' => true,
            b'a'..=b'z' => {
                let start = self.at;
                let word = self.name();
                self.at = start;
                register_flag(word).is_some()
            }
            _ => false,
        }
    }

    fn flags_and_opcode(&mut self, instr: &mut Instr) -> Parsed<(Opcode, &'a str)> {
        loop {
            let start = self.at;
            if !self.peek().is_ascii_alphabetic() {
                return Err(self.expected("an opcode"));
            }
            let word = self.identifier();
            if word.as_bytes()[0].is_ascii_lowercase() {
                if let Some(&(_, flag)) = InstrFlags::KEYWORDS.iter().find(|(keyword, _)| *keyword == word) {
                    instr.flags |= flag;
                    self.skip_blanks();
                    continue;
                }
                if matches!(word, "successors" | "liveins") {
                    return Err(
                        self.fault(format!("`{word}:` must come before the block's instructions"), start)
                    );
                }
            }
            self.skip_blanks();
            return match self.target.opcode(word) {
                Some(opcode) => Ok((opcode, word)),
                None => self.refuse_unknown_flag(word, start).map(|()| (Opcode::UNKNOWN, word)),
            };
        }
    }

    /// A word that is no opcode was meant as a flag, if an opcode or a flag follows it.
    fn refuse_unknown_flag(&mut self, word: &str, start: usize) -> Parsed<()> {
        let (after, flags) = (self.at, InstrFlags::KEYWORDS.map(|(keyword, _)| keyword));
        let next = self.identifier();
        self.at = after;
        if self.target.opcode(next).is_none() && !flags.contains(&next) {
            return Ok(());
        }
        let message = format!("`{word}` is no flag of an instruction");
        Err(Fault::new(message, start..start + word.len()).suggest(word, flags))
    }

    fn clause(&mut self, instr: &mut Instr) -> Parsed<bool> {
        if !matches!(self.peek(), b'c' | b'd' | b'h' | b'm' | b'p') || self.looks_at("dead") {
            return Ok(false);
        }
        if self.eat("debug-location") {
            instr.location = Some(self.location()?);
        } else if self.eat("debug-instr-number") {
            self.skip_blanks();
            instr.debug_number = Some(self.number(u32::MAX, "instruction numbers")?);
            self.function.note_debug_number();
        } else if CLAUSES.iter().any(|keyword| self.looks_at(keyword)) {
            instr.extras.get_or_insert_default().clauses.push(self.opaque()?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn location(&mut self) -> Parsed<Text> {
        self.skip_blanks();
        if !matches!(self.peek(), b'!' | b'<') {
            return Err(self.expected("metadata, such as `!7`"));
        }
        self.metadata()
    }

    /// Keeps the comment that explains a flag word of inline assembly.
    fn asm_comment(&mut self, instr: &Instr) {
        if let Some(OperandValue::Imm(Immediate(word))) = instr.operands.last().map(|operand| operand.value)
            && self.eat(" ")
            && let Some(comment) = self.comment().filter(|comment| !comment.contains('\n'))
        {
            let comment = self.function.texts.intern(comment);
            self.function.written.asm_comments.insert((word, instr.operands.len() == 2), comment);
        }
    }

    pub(super) fn memory_operands(&mut self, instr: &mut Instr) -> Parsed<()> {
        loop {
            let start = self.at;
            let text = self.opaque_text()?;
            if !text.starts_with('(')
                || !text.ends_with(')')
                || !text.as_bytes().array_windows().any(|it| it == b"load " || it == b"store")
            {
                return Err(self.fault("expected a memory operand, such as `(load (s32))`", start));
            }
            instr.memory.push(self.function.texts.intern(&text));
            if !self.eat_mark(",") {
                return Ok(());
            }
        }
    }

    /// Does to the operands what `llc` does as it builds the instruction.
    #[inline(never)]
    fn settle(&mut self, instr: &mut Instr, name: &str, defs: usize) {
        let (mut explicit, mut implicit, mut is_sorted, mut has_ties) = (0, 0, true, false);
        for operand in &instr.operands {
            implicit += usize::from(operand.is_implicit());
            explicit += usize::from(implicit == 0);
            is_sorted &= operand.is_implicit() || implicit == 0;
            has_ties |= operand.as_reg().is_some_and(|reg| reg.tied_def.is_some());
        }
        if !is_sorted && !instr.opcode.is_inline_asm() {
            instr.operands.sort_by_key(Operand::is_implicit);
            explicit = instr.operands.partition_point(|operand| !operand.is_implicit());
        }
        if instr.opcode == Opcode::UNKNOWN
            || !(self.is_recent || fits(self.target.desc(instr.opcode), defs, explicit))
        {
            self.take_older_form(instr, name, defs, explicit);
        }
        let is_debug = instr.is_debug();
        let names_subregs = (2..=3).any(|index| is_subreg_index(instr.opcode, index));
        if !(is_debug || has_ties || names_subregs || self.target.clobbers_early(instr.opcode)) {
            let is_todays = self.is_recent && instr.opcode != Opcode::UNKNOWN;
            self.settled[instr.opcode.index() % SETTLED] = is_todays.then_some(instr.opcode);
            return;
        }
        let (desc, mut only_implied_ties) = (self.target.desc(instr.opcode), None);
        for (index, operand) in instr.operands.iter_mut().enumerate() {
            let described = desc.operands.get(index).filter(|_| index < explicit);
            match &mut operand.value {
                OperandValue::Reg(reg) => {
                    if reg.is_def()
                        && self.dialect.version.is_none()
                        && described.is_some_and(|it| it.early_clobber)
                    {
                        reg.flags |= RegFlags::EARLY_CLOBBER;
                    }
                    if is_debug {
                        reg.flags.remove(RegFlags::DEBUG_USE);
                    }
                    if reg.tied_def.is_some() {
                        *only_implied_ties.get_or_insert(true) &=
                            described.is_some_and(|it| it.tied_to == reg.tied_def);
                    }
                }
                OperandValue::Imm(number)
                    if is_subreg_index(instr.opcode, index) && self.dialect.version.is_none() =>
                {
                    if let Some(index) =
                        self.target.subregs().find(|SubReg(index)| i64::from(*index) == number.0)
                    {
                        operand.value = OperandValue::SubReg(index);
                    }
                }
                _ => {}
            }
        }
        if only_implied_ties == Some(true) {
            instr.operands.iter_mut().filter_map(Operand::as_reg_mut).for_each(|reg| reg.tied_def = None);
        }
    }

    /// A name that still exists has its older meaning only where the operands fit that and not today's.
    #[cold]
    fn take_older_form(&mut self, instr: &mut Instr, name: &str, defs: usize, explicit: usize) {
        let is_unknown = instr.opcode == Opcode::UNKNOWN;
        let today = self.target.desc(instr.opcode);
        let forms = self.target.older().opcodes_named(name);
        let fits_exactly =
            |form: &&OlderOpcode| fits(self.target.desc(form.opcode), defs, explicit + form.fixed.len());
        let comes_close = |form: &&OlderOpcode| {
            form.fixed.iter().all(|&(index, _)| index < explicit + form.fixed.len())
                && (is_unknown || (self.target.desc(form.opcode).defs == defs && today.defs != defs))
        };
        let form = forms.iter().find(fits_exactly).or_else(|| forms.iter().find(comes_close));
        if let Some(form) = form {
            self.met_older = true;
            instr.opcode = form.opcode;
            if !self.function.written.forms.contains(form) {
                self.function.written.forms.push(form.clone());
            }
            for &(index, value) in &form.fixed {
                instr.operands.insert(
                    index.min(instr.operands.len()),
                    Operand::new(OperandValue::Imm(Immediate(value))),
                );
            }
        }
        self.function.written.has_unknown |= instr.opcode == Opcode::UNKNOWN;
        if is_unknown || form.is_some() {
            instr.spelling = Some(self.function.texts.intern(name));
        }
    }
}

fn fits(desc: &OpcodeDesc, defs: usize, explicit: usize) -> bool {
    desc.flags.contains(OpcodeFlags::VARIADIC) || (desc.defs == defs && desc.operands.len() == explicit)
}

fn is_subreg_index(opcode: Opcode, index: usize) -> bool {
    match opcode {
        Opcode::EXTRACT_SUBREG => index == 2,
        Opcode::INSERT_SUBREG | Opcode::SUBREG_TO_REG => index == 3,
        Opcode::REG_SEQUENCE => index > 0 && index.is_multiple_of(2),
        _ => false,
    }
}
