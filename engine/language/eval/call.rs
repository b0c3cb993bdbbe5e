//! Calls functions, actions and built-ins, and fires rules.

use std::mem::{replace, take};
use std::time::Instant;

use super::super::builtins::Native;
use super::super::program::{Body, Expr, Path, Routine};
use super::super::syntax::ast::{RoutineKind, Span};
use super::super::value::{List, Value};
use super::{Firing, Flow, Machine, Stop};
use crate::diagnostic::Diagnostic;

/// Well within the stack of a worker thread.
const MAX_DEPTH: usize = 10_000;

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(super) fn call(&mut self, index: usize, arguments: &'a [Expr], span: Span) -> Flow {
        let start = self.stack.len();
        for argument in arguments {
            let value = self.eval(argument).inspect_err(|_| self.stack.truncate(start))?;
            self.stack.push(value);
        }
        self.invoke(index, start, span)
    }

    /// Runs a routine whose arguments are on the stack from `start`.
    pub(super) fn invoke(&mut self, index: usize, start: usize, span: Span) -> Flow {
        let routine = &self.program.routines[index];
        if routine.is_rule() && !self.may_fire(routine, &self.stack[start..]) {
            self.stack.truncate(start);
            return Ok(false.into());
        }
        let key = routine.cached.then(|| (index, self.stack[start..].iter().cloned().collect::<List>()));
        if let Some(known) = key.as_ref().and_then(|key| self.cache.get(key)) {
            self.stack.truncate(start);
            return Ok(known.clone());
        }
        self.descend(span)?;
        let in_debug = self.in_debug;
        self.in_debug |= routine.debug;
        let result = self.in_frame(start, &routine.body, |this| match routine.kind {
            RoutineKind::Rule => this.fire(index, routine),
            _ => this.eval_body(&routine.body),
        })?;
        (self.in_debug, self.depth) = (in_debug, self.depth - 1);
        if let Some(key) = key {
            self.cache.insert(key, result.clone());
        }
        Ok(result)
    }

    /// Evaluates a body that takes no arguments.
    pub(super) fn enter(&mut self, body: &'a Body) -> Flow {
        self.in_frame(self.stack.len(), body, |this| this.eval_body(body))
    }

    /// A constant is computed when it is first needed, once for all functions.
    #[inline]
    pub(super) fn constant(&mut self, index: usize, span: Span) -> Flow<&'a Value> {
        let global = &self.program.globals[index];
        if let Some(value) = global.value.get() {
            return Ok(value);
        }
        self.descend(span)?;
        let value = self.enter(&global.initial)?;
        self.depth -= 1;
        Ok(global.value.get_or_init(|| value))
    }

    #[inline(never)]
    pub(super) fn native(&mut self, native: Native, arguments: &'a [Expr], span: Span) -> Flow {
        let result = match arguments {
            [only] => {
                let mut values = [self.eval(only)?];
                native(self, &mut values)
            }
            [first, second] => {
                let mut values = [self.eval(first)?, self.eval(second)?];
                native(self, &mut values)
            }
            _ => {
                let mut values = self.eval_all(arguments)?;
                native(self, &mut values)
            }
        };
        result.map_err(|error| self.fail(error, span))
    }

    /// The variable's value is taken out for the call, so that the built-in can change it in place.
    #[inline(never)]
    pub(super) fn update(
        &mut self,
        native: Native,
        path: &'a Path,
        arguments: &'a [Expr],
        span: Span,
    ) -> Flow {
        let (keys, mut values) = (self.keys(path)?, self.eval_all(arguments)?);
        let mut change = |this: &mut Self| {
            values.insert(0, take(this.reach(path, &keys, false)?));
            let result = native(this, &mut values)?;
            *this.reach(path, &keys, false)? = take(&mut values[0]);
            Ok(result)
        };
        change(self).map_err(|error| self.fail(error, span))
    }

    /// A rule never fires on what an earlier firing removed.
    fn may_fire(&self, rule: &Routine, arguments: &[Value]) -> bool {
        let function = self.function();
        match arguments.first() {
            Some(&Value::Instr(id)) => {
                rule.opcodes.as_ref().is_none_or(|test| test.admits(function.instr(id).opcode))
                    && function.block_of(id).is_some()
            }
            Some(&Value::Block(block)) => function.has_block(block),
            _ => true,
        }
    }

    fn fire(&mut self, index: usize, rule: &'a Routine) -> Flow {
        let subject = self.stack.get(self.base).cloned().unwrap_or_default();
        let outer = replace(&mut self.subject, subject);
        let started = self.options.timed.then(Instant::now);
        let fires = self.holds(&rule.conditions)?;
        if fires {
            self.commit(index, rule)?;
        } else if self.options.explain.as_ref() == Some(&rule.name) {
            self.explain(index)?;
        }
        self.subject = outer;
        if let Some(started) = started {
            self.run.rules[index].time += started.elapsed();
        }
        Ok(fires.into())
    }

    fn commit(&mut self, index: usize, rule: &'a Routine) -> Flow<()> {
        let firing =
            (self.rule_depth == 0).then(|| Firing { rule: index, offset: self.offset_of(&self.subject) });
        if firing.is_some() {
            self.trace(None);
            if !rule.debug {
                if self.options.firings == Some(self.run.firings) {
                    return Err(Stop::End);
                }
                (self.run.firings, self.run.last) = (self.run.firings + 1, firing);
            }
        }
        self.run.rules[index].firings += 1;
        self.fired += u64::from(!rule.debug);
        self.rule_depth += 1;
        self.eval_body(&rule.body)?;
        self.rule_depth -= 1;
        if firing.is_some() {
            self.trace(firing);
        }
        Ok(())
    }

    fn eval_body(&mut self, body: &'a Body) -> Flow {
        match self.eval(&body.expr) {
            Err(Stop::Return) => Ok(take(&mut self.returned)),
            other => other,
        }
    }

    fn in_frame(&mut self, start: usize, body: &Body, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.stack.resize_with(start + body.slots, Value::default);
        let base = replace(&mut self.base, start);
        let result = work(self);
        self.base = base;
        self.stack.truncate(start);
        result
    }

    fn descend(&mut self, span: Span) -> Flow<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let error = Diagnostic::error(format!("calls may nest at most {MAX_DEPTH} deep"));
            return Err(self.fail(error.help("follow a long chain with `while` or `closure`"), span));
        }
        self.step(span)
    }
}
