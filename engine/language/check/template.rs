//! Checks quotes that make instructions, and the parts of a quote that patterns share.

use super::super::program::{Draft, Expr, InstrDraft, OperandDraft};
use super::super::syntax::ast::{Atom, Line, Name, Term};
use super::super::types::{Kind, Type};
use super::{Checked, Checker, Typed, all};
use crate::diagnostic::counted;
use crate::mir::{InstrFlags, RegFlags};
use crate::target::{Opcode, OpcodeFlags};

const OPERAND_FLAGS: [(&str, RegFlags); 7] = [
    ("implicit", RegFlags::IMPLICIT),
    ("implicit-def", RegFlags::IMPLICIT.union(RegFlags::DEF)),
    ("def", RegFlags::DEF),
    ("undef", RegFlags::UNDEF),
    ("early-clobber", RegFlags::EARLY_CLOBBER),
    ("renamable", RegFlags::RENAMABLE),
    ("internal", RegFlags::INTERNAL),
];

impl Checker<'_> {
    pub(super) fn template(&mut self, lines: &[Line]) -> Checked<Typed> {
        self.scope.reads.code = true;
        let drafts = all(lines.iter().map(|line| self.draft(line)))?;
        Ok((Expr::Template(drafts), Type::from(Kind::Draft).list()))
    }

    fn draft(&mut self, line: &Line) -> Checked<Draft> {
        let [head] = &line.opcodes[..] else {
            return Err(self.error(line.opcodes[1].span, "only a pattern can have a choice of opcodes"));
        };
        if let (true, Some(atom), [], []) = (head.spread, &head.atom, &line.results[..], &line.inputs[..]) {
            let ((code, ty), _) = self.term_value(atom, &head.path)?;
            let plain = Type::from(Kind::Draft).list();
            if !ty.fits(&plain.clone().optional()) && !ty.fits(&plain.list()) {
                return Err(self.mismatch(head.span, "code", &ty));
            }
            return Ok(Draft::Splice(code));
        }
        let opcode = self.opcode_term(head)?;
        if let Some(opcode) = opcode.literal() {
            self.count_operands(line, opcode)?;
        }
        let results = line.results.iter().map(|term| (term, RegFlags::DEF));
        let terms = results.chain(line.inputs.iter().map(|term| (term, RegFlags::empty())));
        // After a list or an implicit operand, the place of an input is not known.
        let placed = line.inputs.iter().take_while(|term| !term.spread && is_explicit(term)).count();
        let operands = all(terms.enumerate().map(|(index, (term, role))| {
            let (operand, kind) = self.operand_draft(term, role)?;
            if let Some(input) = index.checked_sub(line.results.len()).filter(|&input| input < placed) {
                self.doubt_input(opcode.literal().as_slice(), input, term, &kind);
            }
            Ok(operand)
        }))?;
        let memory = line.memory.as_ref().map(|term| self.memory(term)).transpose()?;
        Ok(Draft::Instr(Box::new(InstrDraft {
            opcode,
            flags: self.instr_flags(head)?,
            operands,
            memory,
            span: line.span,
        })))
    }

    fn count_operands(&self, line: &Line, opcode: Opcode) -> Checked<()> {
        let (desc, name) = (self.target.desc(opcode), self.target.opcode_name(opcode));
        if opcode.is_debug() != self.scope.debug {
            return Err(self.error(line.span, "debug rules, and only they, make debug instructions"));
        }
        let terms = || line.results.iter().chain(&line.inputs).filter(|term| is_explicit(term));
        let is_fixed = !desc.flags.contains(OpcodeFlags::VARIADIC) && terms().all(|term| !term.spread);
        // A call's register mask follows its explicit operands.
        let most = desc.operands.len() + usize::from(desc.flags.contains(OpcodeFlags::CALL));
        if is_fixed
            && (line.results.len() != desc.defs || !(desc.operands.len()..=most).contains(&terms().count()))
        {
            let inputs = counted(desc.operands.len().saturating_sub(desc.defs), "explicit input");
            return Err(
                self.error(line.span, format!("{name} has {} and {inputs}", counted(desc.defs, "result")))
            );
        }
        Ok(())
    }

    fn operand_draft(&mut self, term: &Term, role: RegFlags) -> Checked<(OperandDraft, Kind)> {
        let (Some(atom), None) = (&term.atom, &term.kind) else {
            return Err(self.error(term.span, "this belongs in a pattern, not in new code"));
        };
        let ((value, ty), path) = self.term_value(atom, &term.path)?;
        let flags = role | self.operand_flags(term)?;
        let item = match ty.kind {
            Kind::List | Kind::Optional if term.spread => &ty.parts[0],
            _ if term.spread => return Err(self.mismatch(term.span, "a list before `...`", &ty)),
            _ => &ty,
        };
        let is_register = matches!(item.kind, Kind::Reg | Kind::Operand | Kind::Never);
        if !is_register && (!flags.is_empty() || !path.is_empty()) {
            return Err(self.mismatch(term.span, "a register", &ty));
        }
        if !is_register
            && !matches!(item.kind, Kind::Int | Kind::Block | Kind::Slot | Kind::SubReg | Kind::Text)
        {
            return Err(self.mismatch(term.span, "an operand", &ty));
        }
        match path {
            [] | [_] => {
                let sub = path.first().map(|sub| self.subreg_atom(sub)).transpose()?;
                Ok((OperandDraft { flags, value, sub }, ty.kind))
            }
            _ => Err(self.error(term.span, "an operand has one sub-register index").help("use `compose`")),
        }
    }

    fn memory(&mut self, term: &Term) -> Checked<Expr> {
        let Some(atom) = &term.atom else { return Err(self.error(term.span, "expected memory operands")) };
        match self.term_value(atom, &term.path)? {
            ((value, ty), []) if ty.kind == Kind::Text || ty.fits(&Type::from(Kind::Text).list()) => {
                Ok(value)
            }
            ((_, ty), _) => Err(self.mismatch(term.span, "text or [text]", &ty)),
        }
    }

    /// The value of a term, through any fields of records, and what is left of its path.
    pub(super) fn term_value<'t>(
        &mut self,
        atom: &Atom,
        mut path: &'t [Atom],
    ) -> Checked<(Typed, &'t [Atom])> {
        if let (false, Some(name)) = (atom.spliced, atom.expr.as_name()) {
            return Err(self.error(atom.expr.span, format!("in a quote, a variable is written `?{name}`")));
        }
        let mut typed = self.expr(&atom.expr)?;
        while let (Kind::Record(..) | Kind::Tuple, [Atom { spliced: false, expr }, rest @ ..]) =
            (&typed.1.kind, path)
        {
            let field = Name { text: expr.as_word().cloned().unwrap_or_default(), span: expr.span };
            (typed, path) = (self.field_of(typed, &field)?, rest);
        }
        Ok((typed, path))
    }

    pub(super) fn opcode_term(&mut self, term: &Term) -> Checked<Expr> {
        let (value, ty) = match &term.atom {
            Some(Atom { spliced: false, expr })
                if let (Some(name), []) = (expr.as_name(), &term.path[..]) =>
            {
                self.named(Kind::Opcode, name, expr.span)?
            }
            Some(atom) if let (typed, []) = self.term_value(atom, &term.path)? => typed,
            _ => return Err(self.error(term.span, "expected an opcode")),
        };
        if ty.kind == Kind::Opcode { Ok(value) } else { Err(self.mismatch(term.span, "an opcode", &ty)) }
    }

    pub(super) fn subreg_atom(&mut self, atom: &Atom) -> Checked<Expr> {
        match atom.expr.as_name() {
            Some(name) if !atom.spliced => Ok(self.named(Kind::SubReg, name, atom.expr.span)?.0),
            _ => self.expect(&atom.expr, &Kind::SubReg.into()),
        }
    }

    pub(super) fn instr_flags(&self, term: &Term) -> Checked<InstrFlags> {
        term.flags.iter().map(|flag| self.flag(flag, &InstrFlags::KEYWORDS)).collect()
    }

    pub(super) fn operand_flags(&self, term: &Term) -> Checked<RegFlags> {
        term.flags.iter().map(|flag| self.flag(flag, &OPERAND_FLAGS)).collect()
    }

    fn flag<F: Copy>(&self, flag: &Name, known: &[(&str, F)]) -> Checked<F> {
        known.iter().find(|(name, _)| flag.text == *name).map(|(_, bits)| *bits).ok_or_else(|| {
            if matches!(flag.text.as_str(), "killed" | "dead") {
                return self
                    .error(flag.span, format!("`{}` comes from liveness, never from a rule", flag.text));
            }
            self.error(flag.span, format!("there is no flag `{}` here", flag.text))
                .suggest(&flag.text, known.iter().map(|(name, _)| *name))
        })
    }
}

fn is_explicit(term: &Term) -> bool {
    !term.flags.iter().any(|flag| flag.text.starts_with("implicit"))
}
