//! Compiles patterns and templates.

use super::super::program::{
    Capture, Draft, Expr, InstrDraft, OpcodePattern, OperandPattern, Pattern, Shape, Take,
};
use super::super::syntax::ast::Span;
use super::builder::{Builder, Dest, Role};
use super::expr::Registers;
use super::{Action, Label, Outline, Register};
use crate::target::SubReg;

impl<'p> Builder<'p> {
    /// Goes to `no` unless the instructions from the subject on match the patterns, one each.
    pub fn matches(&mut self, subject: &'p Expr, patterns: &'p [Pattern], no: Label) {
        let mut instr = self.kept(subject);
        for (index, pattern) in patterns.iter().enumerate() {
            if index > 0 {
                let following = self.fresh(Role::Kept);
                self.emit(Action::Following, &[instr], Dest::present(following, no), Span::default());
                instr = following;
            }
            let (mut inputs, mut comparisons) = (Registers::from_slice(&[instr]), Vec::new());
            let taken = pattern.map(|capture, is_operand| {
                match capture {
                    Capture::Ignore => return Take::Ignore,
                    Capture::Equal(Expr::Value(value)) if !is_operand => return Take::Compare(value.clone()),
                    Capture::Bind(_) | Capture::Equal(_) => {}
                }
                let found = self.fresh(Role::Kept);
                inputs.push(found);
                match capture {
                    Capture::Equal(wanted) => comparisons.push((found, wanted, is_operand)),
                    Capture::Bind(slot) => self.scope.variables[*slot] = found,
                    Capture::Ignore => {}
                }
                Take::Fill
            });
            let action = outline(pattern).map_or_else(|| Action::Match(taken.into()), Action::MatchOutline);
            self.emit(action, &inputs, Dest::test(no), Span::default());
            for (found, wanted, is_operand) in comparisons {
                // The variables inside it may have the same slots as captures that follow it.
                let variables = self.scope.variables.clone();
                let (action, wanted) =
                    (if is_operand { Action::SameOperand } else { Action::Equal }, self.operand(wanted));
                self.emit(action, &[found, wanted], Dest::test(no), Span::default());
                self.scope.variables = variables;
            }
        }
    }

    pub fn template(&mut self, drafts: &'p [Draft], dest: Dest) {
        let lines = drafts.iter().map(|draft| match draft {
            Draft::Instr(draft) => self.draft(draft),
            Draft::Splice(code) => self.kept(code),
        });
        let lines: Registers = lines.collect();
        let is_flat = drafts.iter().all(|draft| matches!(draft, Draft::Instr(_)));
        self.emit(if is_flat { Action::List } else { Action::Flatten }, &lines, dest, Span::default());
    }

    fn draft(&mut self, draft: &'p InstrDraft) -> Register {
        let instr = self.fresh(Role::Temporary);
        let (depth, opcode) = (self.depth, self.operand(&draft.opcode));
        self.emit(Action::StartDraft(draft.flags), &[opcode], Dest::to(instr), draft.span);
        for operand in &draft.operands {
            let mut inputs = self.operands(std::iter::once(&operand.value).chain(&operand.sub));
            inputs.extend(operand.sub.is_none().then(|| self.literal(SubReg::NONE)));
            self.emit(
                Action::AddOperand(operand.flags),
                &[instr, inputs[0], inputs[1]],
                Dest::DROP,
                draft.span,
            );
        }
        let mut inputs = self.operands(&draft.memory);
        inputs.insert(0, instr);
        self.emit(Action::FinishDraft, &inputs, Dest::DROP, draft.span);
        self.depth = depth;
        instr
    }
}

fn outline(pattern: &Pattern) -> Option<Outline> {
    let OpcodePattern::Among(test) = &pattern.opcode else { return None };
    let (inputs, is_open) = match &pattern.inputs[..] {
        [inputs @ .., OperandPattern { shape: Shape::Rest(Capture::Ignore, None), flags }]
            if flags.is_empty() =>
        {
            (inputs, true)
        }
        inputs => (inputs, false),
    };
    let (operands, mut named) = (pattern.results.len() + inputs.len(), 0);
    for (index, operand) in pattern.results.iter().chain(inputs).enumerate() {
        match &operand.shape {
            _ if !operand.flags.is_empty() || index >= u32::BITS as usize => return None,
            Shape::Operand(capture) => named |= u32::from(!matches!(capture, Capture::Ignore)) << index,
            _ => return None,
        }
    }
    let (&[opcode], [], true) = (&test.opcodes[..], &test.sets[..], pattern.flags.is_empty()) else {
        return None;
    };
    Some(Outline { opcode, results: pattern.results.len() as u8, operands: operands as u8, is_open, named })
}
