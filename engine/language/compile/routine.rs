//! Compiles routines, constants and the pass, and what calls them.

use super::super::program::{Body, Expr, Routine};
use super::super::syntax::ast::{RoutineKind, Span};
use super::super::value::Value;
use super::builder::{Builder, Dest, Role, Scope};
use super::{Action, DISCARD, Label, Register};

/// A function of at most this many expressions is inlined, until the unit has [`LARGE_UNIT`] operations.
const SMALL_FUNCTION: usize = 32;
const LARGE_UNIT: usize = 1000;
const INLINE_DEPTH: usize = 5;

impl<'p> Builder<'_, 'p> {
    /// Gives the registers of its parameters.
    pub fn routine(&mut self, index: usize) -> Vec<Register> {
        let routine = &self.program.routines[index];
        self.open.push(index);
        let parameter = |&is_bulky| {
            let register = self.fresh(Role::Kept);
            self.cell(register).is_bulky = is_bulky;
            register
        };
        let parameters: Vec<_> = routine.bulky_parameters.iter().map(parameter).collect();
        if routine.is_rule() {
            self.rule(index, &parameters);
            return parameters;
        }
        let (result, end, unknown) = (self.fresh(Role::Temporary), self.label(), self.label());
        if routine.cached {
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
        self.body(&routine.body, &parameters, Dest::to(result));
        if routine.cached {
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
        self.body(&self.program.globals[index].initial, &[], Dest::to(result));
        self.emit(Action::Return, &[result], Dest::DROP, Span::default());
        Vec::new()
    }

    pub fn pass(&mut self) -> Vec<Register> {
        let program = self.program;
        for (index, global) in program.globals.iter().enumerate().filter(|global| global.1.is_state) {
            let state = self.global(index);
            self.body(&global.initial, &[], Dest::to(state));
        }
        program.strategy.iter().for_each(|strategy| self.body(strategy, &[], Dest::DROP));
        self.emit(Action::Halt, &[], Dest::DROP, Span::default());
        Vec::new()
    }

    /// The register of a constant. It is computed when it is first needed, once for all functions.
    pub fn force(&mut self, index: usize, span: Span) -> Register {
        let global = &self.program.globals[index];
        if let (Some(value), _) | (_, Expr::Value(value)) = (global.value.get(), &global.initial.expr) {
            return self.literal(value.clone());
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
        let routine = &self.program.routines[index];
        if self.inlines(index, routine) {
            // A function changes no variable of its caller's, so it can read them where they are.
            for &argument in arguments {
                if self.cell(argument).role == Role::Temporary {
                    self.settle(argument);
                }
            }
            self.open.push(index);
            self.body(&routine.body, arguments, dest);
            self.open.pop();
            return;
        }
        self.writes += usize::from(routine.kind != RoutineKind::Fn);
        let (unfit, end) = (self.label(), self.label());
        let is_guarded = routine.is_rule() && !arguments.is_empty();
        if is_guarded {
            self.emit(Action::MayFire(index as u32), &arguments[..1], Dest::test(unfit), span);
        }
        if is_bulky && dest.out != DISCARD {
            self.cell(dest.out).is_bulky = true;
        }
        self.emit(Action::Call(index as u32), arguments, dest, span);
        if is_guarded {
            self.jump(end);
            self.place(unfit);
            self.constant(false.into(), dest);
            self.place(end);
        }
    }

    /// Tries rules in turn on each item, or on each instruction.
    pub fn each(&mut self, rules: &'p Vec<usize>, items: Option<&'p Expr>, end: Label, span: Span) {
        let items = items.map(|items| self.kept(items)).unwrap_or_else(|| {
            let instrs = self.fresh(Role::Kept);
            self.emit(Action::Candidates(rules), &[], Dest::to(instrs), span);
            instrs
        });
        let (counter, item) = (self.fresh(Role::Kept), self.fresh(Role::Kept));
        if rules.iter().any(|&rule| self.program.routines[rule].bulky_parameters[0]) {
            self.may_share(item, &[items]);
        }
        let again = self.go_through([items, counter], item, end, span);
        for &rule in rules {
            self.negated(again, |this, no| this.call(rule, &[item], Dest::test(no), span, false));
        }
        self.jump(again);
    }

    fn inlines(&self, index: usize, routine: &Routine) -> bool {
        routine.kind == RoutineKind::Fn
            && !routine.cached
            && routine.size <= SMALL_FUNCTION
            && self.size() < LARGE_UNIT
            && self.open.len() <= INLINE_DEPTH
            && !self.open.contains(&index)
            && !routine.calls.contains(&index)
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
        let (rule, missed) = (&self.program.routines[index], self.label());
        let leave = |this: &mut Self, fired: bool| {
            if this.probes.timed {
                this.emit(Action::StopClock(index as u32), &[], Dest::DROP, rule.span);
            }
            let result = this.literal(Value::from(fired));
            this.emit(Action::Return, &[result], Dest::DROP, rule.span);
        };
        self.enter(&rule.body, parameters);
        parameters.iter().for_each(|&parameter| self.settle(parameter));
        if self.probes.timed {
            self.emit(Action::StartClock, &[], Dest::DROP, rule.span);
        }
        self.solve(&rule.conditions, missed);
        self.emit(Action::Commit(index as u32), &[], Dest::DROP, rule.span);
        self.returning(&rule.body.expr, Dest::DROP);
        self.emit(Action::Committed, &[], Dest::DROP, rule.span);
        leave(self, true);
        self.place(missed);
        if self.probes.explain.as_ref() == Some(&rule.name) {
            self.explain(index, rule);
        }
        leave(self, false);
    }

    /// A rule has not fired. Its conditions change nothing, so they can be tried again, fewer of them each time.
    fn explain(&mut self, index: usize, rule: &'p Routine) {
        let (end, depth) = (self.label(), self.depth);
        for (met, (span, bound)) in rule.outline.iter().enumerate().rev() {
            let fewer = self.label();
            self.solve(&rule.conditions[..met], fewer);
            let variables = self.scope.variables[..*bound].to_vec();
            self.emit(Action::Explain(index as u32, met as u32), &variables, Dest::DROP, *span);
            self.jump(end);
            self.place(fewer);
            self.depth = depth;
        }
        self.place(end);
    }
}
