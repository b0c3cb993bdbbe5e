//! Compiles routines, constants and the pass, and what calls them.

use super::super::program::{Body, Clause, Expr};
use super::super::syntax::ast::{RoutineKind, Span};
use super::super::value::Value;
use super::builder::{Builder, Dest, Role, Scope};
use super::{Action, DISCARD, Label, Miss, Register};

/// A function of at most this many expressions is inlined, until the unit has [`LARGE_UNIT`] operations.
const SMALL_FUNCTION: usize = 32;
const LARGE_UNIT: usize = 1000;
const INLINE_DEPTH: usize = 5;

impl<'p> Builder<'p> {
    /// Gives the registers of its parameters.
    pub fn routine(&mut self, index: usize) -> Vec<Register> {
        let (routine, definition) = (&self.program.routines[index], &self.trees.definitions[index]);
        self.open.push(index);
        let parameter = |&is_bulky| {
            let register = self.fresh(Role::Kept);
            self.cell(register).is_bulky = is_bulky;
            register
        };
        let parameters: Vec<_> = definition.bulky_parameters.iter().map(parameter).collect();
        if routine.is_rule() {
            self.rule(index, &parameters);
            return parameters;
        }
        let (result, end, unknown) = (self.fresh(Role::Temporary), self.label(), self.label());
        if definition.cached {
            self.emit(
                Action::Recall(index as u32),
                &parameters,
                Dest::present(result, unknown),
                routine.span,
            );
            self.jump(end);
        }
        self.place(unknown);
        parameters.iter().for_each(|&parameter| self.settle(parameter));
        self.body(&definition.body, &parameters, Dest::to(result));
        if definition.cached {
            self.emit(
                Action::Remember(index as u32),
                &[&[result], &parameters[..]].concat(),
                Dest::DROP,
                routine.span,
            );
        }
        self.place(end);
        self.emit(Action::Return, &[result], Dest::DROP, routine.span);
        parameters
    }

    pub fn constant_unit(&mut self, index: usize) -> Vec<Register> {
        let result = self.fresh(Role::Temporary);
        self.body(&self.trees.initials[index], &[], Dest::to(result));
        self.emit(Action::Return, &[result], Dest::DROP, Span::default());
        Vec::new()
    }

    pub fn pass(&mut self) -> Vec<Register> {
        let (globals, trees) = (&self.program.globals, self.trees);
        for index in (0..globals.len()).filter(|&index| globals[index].is_state) {
            let state = self.global(index);
            self.body(&trees.initials[index], &[], Dest::to(state));
        }
        self.body(&trees.strategy, &[], Dest::DROP);
        self.emit(Action::Halt, &[], Dest::DROP, Span::default());
        Vec::new()
    }

    /// The register of a constant. It is computed when it is first needed, once for all functions.
    pub fn force(&mut self, index: usize, span: Span) -> Register {
        let global = &self.program.globals[index];
        if let (Some(value), _) | (_, Expr::Value(value)) =
            (global.value.get(), &self.trees.initials[index].expr)
        {
            return self.literal(value.value());
        }
        let (register, value) = (self.global(index), self.fresh(Role::Kept));
        let (again, known) = (self.label(), self.label());
        self.place(again);
        self.negated(known, |this, no| {
            this.emit(Action::Load(index as u32), &[register], Dest::test(no), span)
        });
        self.emit(Action::Call((self.program.routines.len() + index) as u32), &[], Dest::to(value), span);
        self.emit(Action::Settle(index as u32), &[value], Dest::DROP, span);
        self.jump(again);
        self.place(known);
        register
    }

    pub fn call(&mut self, index: usize, arguments: &[Register], dest: Dest, span: Span, is_bulky: bool) {
        let (routine, definition) = (&self.program.routines[index], &self.trees.definitions[index]);
        if self.inlines(index) {
            // A function changes no variable of its caller's, so it can read them where they are.
            for &argument in arguments {
                if self.cell(argument).role == Role::Temporary {
                    self.settle(argument);
                }
            }
            self.open.push(index);
            self.body(&definition.body, arguments, dest);
            self.open.pop();
            return;
        }
        self.writes += usize::from(routine.kind != RoutineKind::Fn);
        let (unfit, end) = (self.label(), self.label());
        if definition.is_guarded {
            self.emit(Action::MayFire(index as u32), &arguments[..1], Dest::test(unfit), span);
        }
        if is_bulky && dest.out != DISCARD {
            self.cell(dest.out).is_bulky = true;
        }
        self.emit(Action::Call(index as u32), arguments, dest, span);
        if definition.is_guarded {
            self.jump(end);
            self.place(unfit);
            self.constant(false.into(), dest);
            self.place(end);
        }
    }

    /// Tries rules in turn on each item, or on each instruction.
    pub fn each(&mut self, rules: &[usize], items: Option<&'p Expr>, end: Label, span: Span) {
        let items = items.map(|items| self.kept(items)).unwrap_or_else(|| {
            let instrs = self.fresh(Role::Kept);
            self.emit(Action::Candidates(rules.into()), &[], Dest::to(instrs), span);
            instrs
        });
        let (counter, item) = (self.fresh(Role::Kept), self.fresh(Role::Kept));
        if rules.iter().any(|&rule| self.trees.definitions[rule].bulky_parameters[0]) {
            self.may_share(item, &[items]);
        }
        let again = self.go_through([items, counter], item, end, span);
        for &rule in rules {
            self.negated(again, |this, no| this.call(rule, &[item], Dest::test(no), span, false));
        }
        self.jump(again);
    }

    fn inlines(&self, index: usize) -> bool {
        let definition = &self.trees.definitions[index];
        self.program.routines[index].kind == RoutineKind::Fn
            && !definition.cached
            && definition.size <= SMALL_FUNCTION
            && self.size() < LARGE_UNIT
            && self.open.len() <= INLINE_DEPTH
            && !self.open.contains(&index)
            && !definition.calls.contains(&index)
    }

    fn body(&mut self, body: &'p Body, arguments: &[Register], dest: Dest) {
        let outer = self.enter(body, arguments);
        self.returning(&body.expr, dest);
        self.scope = outer;
    }

    /// Gives the scope that was left.
    fn enter(&mut self, body: &Body, arguments: &[Register]) -> Scope {
        let mut variables = arguments.to_vec();
        variables.resize(body.slots, DISCARD);
        std::mem::replace(&mut self.scope, Scope { variables, exit: None, jumps: None })
    }

    fn returning(&mut self, expr: &'p Expr, dest: Dest) {
        let end = self.label();
        self.scope.exit = Some((dest, end));
        self.expr(expr, dest);
        self.place(end);
    }

    fn rule(&mut self, index: usize, parameters: &[Register]) {
        let (rule, definition) = (&self.program.routines[index], &self.trees.definitions[index]);
        let (missed, failed) = (self.label(), self.label());
        let leave = |this: &mut Self, fired: bool| {
            if this.probes.timed {
                this.emit(Action::StopClock(index as u32), &[], Dest::DROP, rule.span);
            }
            let result = this.literal(Value::from(fired));
            this.emit(Action::Return, &[result], Dest::DROP, rule.span);
        };
        self.enter(&definition.body, parameters);
        parameters.iter().for_each(|&parameter| self.settle(parameter));
        if self.probes.timed {
            self.emit(Action::StartClock, &[], Dest::DROP, rule.span);
        }
        self.solve(&definition.conditions, missed);
        self.emit(Action::Commit(index as u32), &[], Dest::test(failed), rule.span);
        self.returning(&definition.body.expr, Dest::DROP);
        self.emit(Action::Committed, &[], Dest::DROP, rule.span);
        leave(self, true);
        self.place(missed);
        if self.probes.explain.as_ref() == Some(&rule.name) {
            self.explain(index);
        }
        self.place(failed);
        leave(self, false);
    }

    /// A rule has not fired. Its conditions change nothing, so they can be tried again, fewer of them each time.
    fn explain(&mut self, rule: usize) {
        let (definition, end, depth) = (&self.trees.definitions[rule], self.label(), self.depth);
        // A pattern that may have any opcode says nothing by failing.
        let fewest = usize::from(
            self.program.routines[rule].opcodes.is_none()
                && matches!(definition.conditions.first(), Some(Clause::Match(..))),
        );
        for (met, &whole) in definition.outline.iter().enumerate().rev() {
            let (quote, outline) = match &definition.conditions[met] {
                Clause::Match(subject, lines, outline) if lines.len() > 1 => {
                    (Some((subject, lines)), &outline[..])
                }
                _ => (None, &[whole][..]),
            };
            let skipped = if met == 0 { fewest } else { 0 };
            for (line, &(span, bound)) in outline.iter().enumerate().skip(skipped).rev() {
                let fewer = self.label();
                self.solve(&definition.conditions[..met], fewer);
                if let Some((subject, lines)) = quote {
                    self.matches(subject, &lines[..line], fewer);
                }
                let values = self.scope.variables[..bound].to_vec();
                let miss = Miss { rule, met, span, variables: definition.variables[..bound].to_vec() };
                self.emit(Action::Explain(miss.into()), &values, Dest::DROP, span);
                self.jump(end);
                self.place(fewer);
                self.depth = depth;
            }
        }
        self.place(end);
    }
}
