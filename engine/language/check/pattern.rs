//! Checks quotes that match instructions.

use super::super::program::{
    Capture, Clause, Expr, Only, OpcodePattern, OpcodeTest, OperandPattern, Pattern, Shape,
};
use super::super::syntax::ast::{self, Atom, ExprKind, Line, Term};
use super::super::types::{Kind, Type};
use super::{Checked, Checker, Typed, all};
use crate::diagnostic::counted;
use crate::target::{Opcode, OpcodeFlags, SubReg};

impl Checker<'_> {
    /// Checks `subject is QUOTE`. The names that the quote binds stay in scope.
    pub(super) fn matching(&mut self, subject: &ast::Expr, quote: &ast::Expr) -> Checked<Clause> {
        let subject = self.expr(subject)?;
        self.match_quote(subject, quote)
    }

    pub(super) fn match_quote(&mut self, (subject, ty): Typed, quote: &ast::Expr) -> Checked<Clause> {
        self.scope.reads.code = true;
        match &quote.kind {
            _ if ty.present().kind != Kind::Instr => {
                Err(self.error(quote.span, format!("a pattern matches an instr, not {ty}")))
            }
            ExprKind::Quote(lines) if !lines.is_empty() => {
                let mut outline = Vec::new();
                let patterns = all(lines.iter().map(|line| {
                    outline.push((line.span, self.scope.locals.len()));
                    self.pattern(line)
                }))?;
                Ok(Clause::Match(subject, patterns, outline.into()))
            }
            _ => Err(self.error(quote.span, "expected an instruction in backquotes")),
        }
    }

    fn pattern(&mut self, line: &Line) -> Checked<Pattern> {
        if let Some(memory) = &line.memory {
            return Err(self
                .error(memory.span, "a pattern cannot match memory operands")
                .help("use `memory(instr)`"));
        }
        // A splice may hold another pattern.
        let outer = std::mem::replace(&mut self.scope.before_line, self.scope.locals.len());
        let pattern = self.pattern_parts(line);
        self.scope.before_line = outer;
        let pattern = pattern?;
        if let OpcodePattern::Among(test) = &pattern.opcode {
            test.opcodes.iter().try_for_each(|&opcode| self.can_match(line, opcode))?;
            if test.sets.is_empty() {
                self.doubt_pattern(line, &pattern, &test.opcodes);
            }
        }
        Ok(pattern)
    }

    fn pattern_parts(&mut self, line: &Line) -> Checked<Pattern> {
        Ok(Pattern {
            opcode: self.opcode_pattern(&line.opcodes)?,
            flags: self.instr_flags(&line.opcodes[0])?,
            results: self.operand_patterns(&line.results)?,
            inputs: self.operand_patterns(&line.inputs)?,
        })
    }

    /// A pattern that no valid instruction fits is an error, not a rule that silently never fires.
    fn can_match(&self, line: &Line, opcode: Opcode) -> Checked<()> {
        let (desc, name) = (self.target.desc(opcode), self.target.opcode_name(opcode));
        if opcode.is_debug() && !self.scope.debug {
            return Err(self.error(line.span, format!("only a debug rule can see {name}")));
        }
        let is_open = |terms: &[Term]| terms.iter().any(|term| term.spread);
        let inputs = desc.operands.len().saturating_sub(desc.defs);
        let implicit = desc.implicit_defs.len() + desc.implicit_uses.len();
        let (fault, help) = if desc.flags.contains(OpcodeFlags::VARIADIC) && desc.defs == 0 {
            return Ok(());
        } else if !is_open(&line.results) && line.results.len() != desc.defs {
            let help = if desc.defs == 0 {
                "leave the `=` out"
            } else {
                "`_ =` matches one result, and `... =` any number"
            };
            (format!("{name} has {}", counted(desc.defs, "result")), help)
        } else if !is_open(&line.inputs) && line.inputs.len() < inputs + implicit {
            let (inputs, implicit) =
                (counted(inputs, "explicit input"), counted(implicit, "implicit operand"));
            (format!("{name} has {inputs} and {implicit}"), "`...` matches whatever is left")
        } else {
            return Ok(());
        };
        Err(self.error(line.span, format!("this can never match: {fault}")).help(help))
    }

    fn opcode_pattern(&mut self, terms: &[Term]) -> Checked<OpcodePattern> {
        let mut test = OpcodeTest::default();
        for term in terms {
            let atom = term.atom.as_ref().filter(|_| term.kind.is_none() && !term.spread);
            let Some(Atom { spliced, expr }) = atom else {
                return Err(self.error(term.span, "expected an opcode"));
            };
            match &expr.kind {
                _ if terms.len() == 1 && (*spliced || expr.as_name() == Some("_")) => {
                    return Ok(OpcodePattern::Dynamic(match self.new_capture(term, Kind::Opcode.into()) {
                        Some(capture) if term.path.is_empty() => capture,
                        _ => Capture::Equal(self.opcode_term(term)?),
                    }));
                }
                ExprKind::TargetName(kind, name) if kind == "opcodes" => {
                    test.sets.extend(self.opcode_set(name, expr.span)?.sets)
                }
                _ => match self.opcode_term(term)?.literal() {
                    Some(opcode) => test.opcodes.push(opcode),
                    _ => return Err(self.error(term.span, "each opcode of a choice must be given by name")),
                },
            }
        }
        Ok(OpcodePattern::Among(test))
    }

    fn operand_patterns(&mut self, terms: &[Term]) -> Checked<Vec<OperandPattern>> {
        if let Some(early) = terms.iter().rev().skip(1).find(|term| term.spread) {
            return Err(self.error(early.span, "`...` must come last"));
        }
        all(terms
            .iter()
            .map(|term| Ok(OperandPattern { flags: self.operand_flags(term)?, shape: self.shape(term)? })))
    }

    fn shape(&mut self, term: &Term) -> Checked<Shape> {
        let Some(atom) = &term.atom else { return Ok(Shape::Rest(Capture::Ignore, None)) };
        let (written, only) = match term.kind.as_ref().map(|kind| (kind.text.as_str(), kind.span)) {
            None if term.path.is_empty() => (Kind::Operand, None),
            None | Some(("reg", _)) => (Kind::Reg, Some(Only::Register)),
            Some(("int", _)) => (Kind::Int, Some(Only::Int)),
            Some(("block", _)) => (Kind::Block, Some(Only::Block)),
            Some(("slot", _)) => (Kind::Slot, Some(Only::Slot)),
            Some(("subreg", _)) => (Kind::SubReg, Some(Only::SubReg)),
            Some((_, span)) => {
                return Err(self.error(span, "expected `reg`, `int`, `block`, `slot` or `subreg`"));
            }
        };
        if term.spread {
            let rest =
                self.new_capture(term, Type::from(Kind::Operand).list()).filter(|_| term.path.is_empty());
            let rest = rest.ok_or_else(|| self.error(term.span, "expected a new name before `...`"))?;
            return Ok(Shape::Rest(rest, only));
        }
        let (capture, kind, path) = match self.new_capture(term, written.clone().into()) {
            Some(capture) => (capture, written, &term.path[..]),
            None => {
                let ((value, ty), path) = self.term_value(atom, &term.path)?;
                if term.kind.is_some() && ty.kind != written {
                    return Err(self.mismatch(term.span, Type::from(written), &ty));
                }
                (Capture::Equal(value), ty.kind, path)
            }
        };
        Ok(match (kind, path) {
            (Kind::Reg, []) => Shape::Register(capture, Capture::Equal(Expr::of(SubReg::NONE))),
            (Kind::Reg, [sub]) => Shape::Register(
                capture,
                match self.new_name(sub, Kind::SubReg.into()) {
                    Some(capture) => capture,
                    None => Capture::Equal(self.subreg_atom(sub)?),
                },
            ),
            (Kind::Operand, []) => Shape::Operand(capture),
            (Kind::Int, []) => Shape::Int(capture),
            (Kind::Block, []) => Shape::Block(capture),
            (Kind::Slot, []) => Shape::Slot(capture),
            (Kind::SubReg, []) => Shape::SubReg(capture),
            _ => return Err(self.error(term.span, "this cannot be compared with an operand")),
        })
    }

    fn new_capture(&mut self, term: &Term, ty: Type) -> Option<Capture> {
        self.new_name(term.atom.as_ref()?, ty)
    }

    /// `_`, or `?name` for a name that has no value yet. A name that has one is compared.
    fn new_name(&mut self, atom: &Atom, ty: Type) -> Option<Capture> {
        match atom.expr.as_word()? {
            name if name == "_" => Some(Capture::Ignore),
            name if atom.spliced && !self.is_variable(name) => {
                let slot = self.scope.bind(name, ty);
                self.scope.locals[slot].captured = Some((atom.expr.span, self.scope.before_line));
                Some(Capture::Bind(slot))
            }
            _ => None,
        }
    }
}
