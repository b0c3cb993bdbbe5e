//! Notes the slips that the checker lets pass, since they mean something, though seldom what the author meant.

use super::super::program::{Expr, OperandPattern, Pattern, Shape};
use super::super::syntax::ast::{Line, Span, Term};
use super::super::types::Kind;
use super::{Checker, ERRORS_SHOWN};
use crate::diagnostic::Diagnostic;
use crate::target::{Opcode, OpcodeFlags, OperandKind};

/// A name is compared with so many of the variables before its pattern.
const NEIGHBOURS: usize = 64;

impl Checker<'_> {
    /// Only the file that was asked for is judged.
    pub(super) fn add_doubt(&mut self, span: Span, warning: Diagnostic) {
        if span.file == 0 && self.doubts.len() < ERRORS_SHOWN {
            self.doubts.push(warning.at(&self.files.get(0).source, span.range()));
        }
    }

    fn doubt(&mut self, span: Span, message: String, help: String) {
        self.add_doubt(span, Diagnostic::warning(message).help(help));
    }

    /// `==` on two operands that patterns have bound.
    pub(super) fn doubt_comparison(&mut self, sides: [&Expr; 2], span: Span) {
        let captured = sides.map(|side| match *side {
            Expr::Local(slot) => Some(&self.scope.locals[slot])
                .filter(|local| local.captured.is_some() && local.ty.kind == Kind::Operand),
            _ => None,
        });
        if let [Some(one), Some(other)] = captured {
            let (one, other) = (&one.name, &other.name);
            let message = format!("this asks whether `{one}` and `{other}` are one and the same operand");
            let help =
                format!("`same({one}, {other})` compares what they say, and so does `?{one}` in both places");
            self.doubt(span, message, help);
        }
    }

    /// Variables of patterns, from a slot on, that nothing uses and that are one letter from an earlier name.
    pub(super) fn doubt_unused_captures(&mut self, first: usize) {
        let locals = &self.scope.locals;
        let stem = |name: &str| name.trim_end_matches(|it: char| it.is_ascii_digit()).to_owned();
        let unused = locals[first..].iter().filter(|it| !it.used && !it.name.starts_with('_'));
        let slips = unused.filter(|it| (3..100).contains(&it.name.len())).filter_map(|local| {
            let (span, before) = local.captured.filter(|(span, _)| span.file == 0)?;
            let mut earlier = locals[..before].iter().rev().take(NEIGHBOURS).map(|it| &it.name);
            let meant = earlier.find(|name| {
                name.len().abs_diff(local.name.len()) <= 1
                    && strsim::osa_distance(&stem(name), &stem(&local.name)) == 1
            })?;
            let message = format!("`?{}` is a new variable here, so it matches anything", local.name);
            Some((span, message, format!("did you mean `?{meant}`? If not, write `_`")))
        });
        for (span, message, help) in slips.collect::<Vec<_>>() {
            self.doubt(span, message, help);
        }
    }

    /// An operand of a pattern that none of its opcodes can have in that place.
    pub(super) fn doubt_pattern(&mut self, line: &Line, pattern: &Pattern, opcodes: &[Opcode]) {
        let kind = |operand: &OperandPattern| match operand.shape {
            Shape::Register(..) => Kind::Reg,
            Shape::Int(_) | Shape::Block(_) | Shape::SubReg(_) => Kind::Int,
            _ => Kind::Operand,
        };
        for (index, (term, operand)) in line.inputs.iter().zip(&pattern.inputs).enumerate() {
            self.doubt_input(opcodes, index, term, &kind(operand));
        }
    }

    /// The input at an index, which has a value of this kind, in a pattern or a template.
    pub(super) fn doubt_input(&mut self, opcodes: &[Opcode], index: usize, term: &Term, kind: &Kind) {
        let wanted = |&opcode: &Opcode| {
            let desc = self.target.desc(opcode);
            let has_any_results = desc.flags.contains(OpcodeFlags::VARIADIC) && desc.defs == 0;
            match (desc.operands.get(desc.defs + index).filter(|_| !has_any_results)?.kind, kind) {
                (OperandKind::Register, Kind::Int | Kind::Block | Kind::SubReg) => Some("a register"),
                (OperandKind::Immediate | OperandKind::PcRelative, Kind::Reg) => Some("no register"),
                _ => None,
            }
        };
        if let Some(what) = opcodes.first().and_then(wanted)
            && opcodes.iter().all(|opcode| wanted(opcode).is_some())
        {
            let (name, target) = (self.target.opcode_name(opcodes[0]), &self.target.info().name);
            let help = format!("`ruleng target show {target} {name}` lists its operands");
            self.doubt(term.span, format!("a valid {name} has {what} here"), help);
        }
    }
}
