//! Compiles statements: bindings, changes of variables, loops and demands.

use super::super::program::{Binder, Demand, Expr, Path, Step, Update};
use super::super::syntax::ast::{Operator, Span};
use super::super::value::Value;
use super::builder::{Builder, Dest, Role};
use super::expr::Registers;
use super::{Action, DISCARD, Label, Register};
use crate::limits::ROUNDS;

impl<'p> Builder<'p> {
    pub fn block(&mut self, steps: &'p [Expr], dest: Dest) {
        let Some((last, steps)) = steps.split_last() else { return self.constant(Value::NONE, dest) };
        for step in steps {
            match step {
                // Its registers last as long as the block.
                Expr::Bind(binder, value) => self.bind_value(binder, value),
                _ => self.expr(step, Dest::DROP),
            }
        }
        self.expr(last, dest);
    }

    pub fn statement(&mut self, statement: &'p Expr) {
        let end = self.label();
        match statement {
            Expr::Bind(binder, value) => self.bind_value(binder, value),
            Expr::Assign(path, operator, value, span) => self.assign(path, *operator, value, *span),
            Expr::For(query, body) => {
                let again = self.visit(query, end);
                self.loop_body(body, again, end);
            }
            Expr::While(clauses, body, span) => {
                let (top, again) = (self.label(), self.label());
                self.place(top);
                self.solve(clauses, end);
                self.loop_body(body, again, end);
                self.place(again);
                self.emit(Action::Step, &[], Dest::DROP, *span);
                self.jump(top);
            }
            Expr::Repeat(rounds, body, span) => self.repeat(rounds.as_deref(), body, end, *span),
            Expr::Each(rules, items, span) => self.each(rules, items.as_deref(), end, *span),
            Expr::Demand(demand) => self.demand(demand, end),
            Expr::Fail(message, span) => self.emit(Action::Fail((*message).into()), &[], Dest::DROP, *span),
            Expr::Break | Expr::Continue => {
                let (again, out) = self.scope.jumps.expect("the checker allows these only in a loop");
                self.jump(if matches!(statement, Expr::Break) { out } else { again });
            }
            Expr::Return(value) => {
                let (dest, exit) = self.scope.exit.expect("the checker allows this only in a routine");
                self.expr(value, dest);
                self.jump(exit);
            }
            _ => unreachable!("this is an expression"),
        }
        self.place(end);
    }

    pub fn bind_value(&mut self, binder: &Binder, value: &'p Expr) {
        if let (Binder::Tuple(binders), Expr::List(values)) = (binder, value) {
            let values = self.operands(values);
            return binders.iter().zip(values).for_each(|(binder, value)| self.bind(binder, value));
        }
        let value = self.operand(value);
        self.bind(binder, value);
    }

    /// A name that cannot change is only another name for the register.
    pub fn bind(&mut self, binder: &Binder, value: Register) {
        match binder {
            Binder::Slot(variable) if variable.is_mutable => {
                let own = self.fresh(Role::Mutable);
                self.cell(own).is_bulky = variable.is_bulky;
                self.copy(value, Dest::to(own));
                self.scope.variables[variable.slot] = own;
            }
            Binder::Slot(variable) => {
                let is_new = self.cell(value).role != Role::Kept;
                let kept = self.keep(value);
                if is_new {
                    self.settle(kept);
                }
                self.scope.variables[variable.slot] = kept;
            }
            Binder::Tuple(parts) => {
                if self.cell(value).role == Role::Temporary {
                    self.settle(value);
                }
                for (index, part) in (0..).zip(parts) {
                    if let Some(field) =
                        (!part.is_bulky()).then(|| self.field_of(value, index as usize)).flatten()
                    {
                        self.bind(part, field);
                        continue;
                    }
                    let out = self.fresh(Role::Temporary);
                    self.derive(
                        Action::Field(index),
                        &[value],
                        Dest::to(out),
                        Span::default(),
                        part.is_bulky(),
                    );
                    self.bind(part, out);
                }
            }
        }
    }

    fn assign(&mut self, path: &'p Path, operator: Option<Operator>, value: &'p Expr, span: Span) {
        let inputs = self.changing(path, std::iter::once(value).chain(keys(path)));
        match (operator, &path.steps[..]) {
            (None, []) => self.copy(inputs[1], Dest::to(inputs[0])),
            _ => self.emit(Action::Assign(steps(path), operator), &inputs, Dest::DROP, span),
        }
    }

    /// A part of a variable is taken out for the call, so that the built-in can change it in place.
    pub fn update(&mut self, Update { builtin, path, arguments, span, is_bulky }: &'p Update, dest: Dest) {
        let inputs = self.changing(path, keys(path).chain(arguments));
        if path.steps.is_empty() {
            return self.derive(Action::Native(builtin), &inputs, dest, *span, *is_bulky);
        }
        let (place, arguments) = inputs.split_at(inputs.len() - arguments.len());
        let [part, result] = [(); 2].map(|()| self.fresh(Role::Temporary));
        let result = if dest.out == DISCARD && dest.otherwise == super::NOWHERE { DISCARD } else { result };
        self.derive(Action::Extract(steps(path)), place, Dest::to(part), *span, true);
        self.derive(
            Action::Native(builtin),
            &[&[part], arguments].concat(),
            Dest::to(result),
            *span,
            *is_bulky,
        );
        self.emit(
            Action::Assign(steps(path), None),
            &[&[place[0], part], &place[1..]].concat(),
            Dest::DROP,
            *span,
        );
        self.copy(result, dest);
    }

    /// The variable of a path, and then the values that its change needs, none of which is that variable.
    fn changing(&mut self, path: &Path, values: impl Iterator<Item = &'p Expr>) -> Registers {
        let variable = if path.is_state { self.global(path.slot) } else { self.scope.variables[path.slot] };
        let mut inputs = self.operands(values);
        for input in &mut inputs {
            if self.is_same(*input, variable) {
                *input = self.keep(*input);
            }
        }
        inputs.insert(0, variable);
        self.writes += 1;
        inputs
    }

    fn loop_body(&mut self, body: &'p Expr, again: Label, end: Label) {
        let outer = self.scope.jumps.replace((again, end));
        self.expr(body, Dest::DROP);
        self.scope.jumps = outer;
        self.jump(again);
    }

    fn repeat(&mut self, rounds: Option<&'p Expr>, body: &'p Expr, end: Label, span: Span) {
        let most = match rounds {
            Some(rounds) => self.kept(rounds),
            None => self.literal(ROUNDS.get()),
        };
        let (round, before, after) = (self.counter(), self.counter(), self.fresh(Role::Kept));
        let (top, again, spent) = (self.label(), self.label(), self.label());
        self.place(top);
        self.emit(Action::Count, &[round, most], Dest::test(spent), span);
        self.emit(Action::Firings, &[], Dest::to(before), span);
        self.loop_body(body, again, end);
        self.place(again);
        self.emit(Action::Firings, &[], Dest::to(after), span);
        self.emit(Action::Equal, &[before, after], Dest::test(top), span);
        self.jump(end);
        self.place(spent);
        if rounds.is_none() {
            self.emit(Action::Unsettled, &[before], Dest::DROP, span);
        }
    }

    fn demand(&mut self, demand: &'p Demand, end: Label) {
        // An `ensure` runs after statements that follow it, whose variables have the same slots as its own.
        let variables = self.scope.variables.clone();
        self.solve(&demand.violation, end);
        let mut inputs = self.operands([&demand.message]);
        inputs.extend(demand.witness.map(|slot| self.scope.variables[slot]));
        self.emit(Action::Violated { of_input: demand.of_input }, &inputs, Dest::DROP, demand.span);
        self.scope.variables = variables;
    }
}

fn keys(path: &Path) -> impl Iterator<Item = &Expr> {
    path.steps.iter().filter_map(|step| if let Step::Key(key, _) = step { Some(key) } else { None })
}

fn steps(path: &Path) -> Box<[Step<()>]> {
    let without_key = |step: &Step| match step {
        Step::Field(field) => Step::Field(*field),
        Step::Key(_, empty) => Step::Key((), empty.clone()),
    };
    path.steps.iter().map(without_key).collect()
}
