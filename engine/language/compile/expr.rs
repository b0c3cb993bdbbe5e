//! Compiles expressions.

use smallvec::SmallVec;

use super::super::program::Expr;
use super::super::syntax::ast::{Operator, Span};
use super::super::value::{Tag, Value};
use super::builder::{Builder, Dest, Role};
use super::{Action, DISCARD, Label, Register};

pub type Registers = SmallVec<[Register; 4]>;

impl<'p> Builder<'p> {
    pub fn expr(&mut self, expr: &'p Expr, dest: Dest) {
        let (depth, nowhere) = (self.depth, Span::default());
        match expr {
            Expr::Nothing => self.constant(Value::NONE, dest),
            Expr::Value(value) => self.constant(value.value(), dest),
            Expr::Local(_) | Expr::State(_) | Expr::Constant(..) => {
                let variable = self.operand(expr);
                self.copy(variable, dest);
            }
            Expr::Fact(index, span) => self.emit(Action::Fact(*index as u32), &[], dest, *span),
            Expr::List(items) => self.apply(Action::List, items, dest, nowhere, true),
            Expr::Map(entries) => {
                self.apply(Action::Map, entries.iter().flat_map(|it| [&it.0, &it.1]), dest, nowhere, true)
            }
            Expr::Format(pieces, span) => self.apply(Action::Format, pieces, dest, *span, false),
            Expr::Field(base, index, is_bulky) => match self.unpacked(expr) {
                Some(field) => self.copy(field, dest),
                None => self.apply(Action::Field(*index as u32), [&**base], dest, nowhere, *is_bulky),
            },
            Expr::Index(operands, span, is_bulky) => {
                let inputs = self.operands(operands.iter().rev());
                self.derive(Action::Index, &[inputs[1], inputs[0]], dest, *span, *is_bulky);
            }
            Expr::Unwrap(inner, span) => self.or_else(inner, dest, |this| this.missing(*span)),
            Expr::Not(inner) => {
                self.truth(dest, |this, no| this.negated(no, |this, no| this.test(inner, no)))
            }
            Expr::Binary(operator, operands, span) => self.binary(*operator, operands, dest, *span),
            Expr::HasOpcode(opcode, test) => {
                self.apply(Action::HasOpcode(test.clone()), [&**opcode], dest, nowhere, false)
            }
            Expr::Call(routine, arguments, span, is_bulky) => {
                let arguments = self.operands(arguments);
                self.call(*routine, &arguments, dest, *span, *is_bulky);
            }
            Expr::Native(builtin, arguments, span, is_bulky) => {
                self.apply(Action::Native(builtin), arguments, dest, *span, *is_bulky)
            }
            Expr::Update(update) => self.update(update, dest),
            Expr::Collect(collect) => self.collect(collect, dest),
            Expr::Any(clauses) => self.truth(dest, |this, no| _ = this.solve(clauses, no)),
            Expr::Closure(binder, operands, span) => self.closure(binder, operands, dest, *span),
            Expr::Template(drafts) => self.template(drafts, dest),
            Expr::If(branches) => {
                let end = self.label();
                for (clauses, body) in branches {
                    let next = self.label();
                    self.solve(clauses, next);
                    self.expr(body, dest);
                    self.jump(end);
                    self.place(next);
                    self.depth = depth;
                }
                self.constant(Value::NONE, dest);
                self.place(end);
            }
            Expr::Block(steps) => self.block(steps, dest),
            statement => {
                self.statement(statement);
                self.constant(Value::NONE, dest);
            }
        }
        self.depth = depth;
    }

    /// Goes to `no` unless the expression is true.
    pub fn test(&mut self, expr: &'p Expr, no: Label) {
        self.expr(expr, Dest::test(no));
    }

    /// A register with the expression's value. That of a variable is the variable itself.
    pub fn operand(&mut self, expr: &'p Expr) -> Register {
        match expr {
            Expr::Value(value) => self.literal(value.value()),
            _ if let Some(register) = self.unpacked(expr) => register,
            Expr::State(index) => self.global(*index),
            Expr::Constant(index, span) => self.force(*index, *span),
            _ => {
                let out = self.fresh(Role::Temporary);
                self.expr(expr, Dest::to(out));
                out
            }
        }
    }

    /// Evaluates from left to right. A variable is copied only if a later expression may change it.
    pub fn operands(&mut self, exprs: impl IntoIterator<Item = &'p Expr>) -> Registers {
        let (mut registers, mut gaps) = (Registers::new(), SmallVec::<[_; 2]>::new());
        for expr in exprs {
            let register = self.operand(expr);
            if self.cell(register).role == Role::Mutable {
                let (resume, spare) = (self.label(), self.fresh(Role::Temporary));
                gaps.push((
                    registers.len(),
                    std::mem::replace(&mut self.here, resume),
                    resume,
                    spare,
                    self.writes,
                ));
            }
            registers.push(register);
        }
        for (index, gap, resume, spare, writes) in gaps {
            let end = std::mem::replace(&mut self.here, gap);
            if self.writes != writes {
                self.copy(std::mem::replace(&mut registers[index], spare), Dest::to(spare));
            }
            self.jump(resume);
            self.here = end;
        }
        registers
    }

    /// A register with the same value that can be read again, whatever changes in the meantime.
    pub fn keep(&mut self, register: Register) -> Register {
        if self.cell(register).role != Role::Mutable {
            self.cell(register).role = Role::Kept;
            return register;
        }
        let copy = self.fresh(Role::Kept);
        self.copy(register, Dest::to(copy));
        copy
    }

    pub fn kept(&mut self, expr: &'p Expr) -> Register {
        let register = self.operand(expr);
        self.keep(register)
    }

    pub fn constant(&mut self, value: Value, dest: Dest) {
        if value.is(dest.fails_on) {
            self.jump(dest.otherwise);
        } else if dest.out != DISCARD {
            let literal = self.literal(value);
            self.copy(literal, Dest::to(dest.out));
        }
    }

    fn apply(
        &mut self,
        action: Action,
        arguments: impl IntoIterator<Item = &'p Expr>,
        dest: Dest,
        span: Span,
        is_bulky: bool,
    ) {
        let inputs = self.operands(arguments);
        self.derive(action, &inputs, dest, span, is_bulky);
    }

    fn binary(&mut self, operator: Operator, operands: &'p [Expr; 2], dest: Dest, span: Span) {
        let [left, right] = operands;
        let is_equal = |this: &mut Self, no| match right {
            Expr::Value(value) if value.is_none() => {
                this.negated(no, |this, absent| this.expr(left, Dest::present(DISCARD, absent)))
            }
            _ => this.apply(Action::Equal, operands, Dest::test(no), span, false),
        };
        match operator {
            Operator::And => self.truth(dest, |this, no| {
                this.test(left, no);
                this.test(right, no);
            }),
            Operator::Or => self.truth(dest, |this, no| {
                let yes = this.label();
                this.negated(yes, |this, no| this.test(left, no));
                this.test(right, no);
                this.place(yes);
            }),
            Operator::Equal => self.truth(dest, is_equal),
            Operator::NotEqual => self.truth(dest, |this, no| this.negated(no, is_equal)),
            Operator::In | Operator::NotIn if let Expr::Binary(Operator::Range, bounds, _) = right => {
                let is_in = |this: &mut Self, no| {
                    this.apply(Action::InRange, [left, &bounds[0], &bounds[1]], Dest::test(no), span, false)
                };
                self.truth(dest, |this, no| {
                    if operator == Operator::In { is_in(this, no) } else { this.negated(no, is_in) }
                })
            }
            Operator::Default => self.or_else(left, dest, |this| this.expr(right, dest)),
            _ => self.apply(Action::Binary(operator), operands, dest, span, !operator.compares()),
        }
    }

    /// The value of an optional expression, or what `fallback` does if it has none.
    fn or_else(&mut self, optional: &'p Expr, dest: Dest, fallback: impl FnOnce(&mut Self)) {
        let (absent, end) = (self.label(), self.label());
        if dest.fails_on == Tag::False {
            let truth = self.fresh(Role::Temporary);
            self.expr(optional, Dest::present(truth, absent));
            self.copy(truth, dest);
        } else {
            self.expr(optional, Dest::present(dest.out, absent));
        }
        self.jump(end);
        self.place(absent);
        fallback(self);
        self.place(end);
    }

    fn missing(&mut self, span: Span) {
        self.emit(Action::Fail("this value is missing".into()), &[], Dest::DROP, span);
    }

    /// Makes a value of a test, which is given the label to go to if it does not hold.
    fn truth(&mut self, dest: Dest, test: impl FnOnce(&mut Self, Label)) {
        let (no, end) = (self.label(), self.label());
        test(self, no);
        self.constant(true.into(), dest);
        self.jump(end);
        self.place(no);
        self.constant(false.into(), dest);
        self.place(end);
    }

    /// Goes to `yes` if the test holds, and on if it does not.
    pub fn negated(&mut self, yes: Label, test: impl FnOnce(&mut Self, Label)) {
        let no = self.label();
        test(self, no);
        self.jump(yes);
        self.place(no);
    }
}
