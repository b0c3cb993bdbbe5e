//! Runs loops, strategies and a pass's demands.

use super::super::program::{Clause, Demand, Expr, Query};
use super::super::syntax::ast::Span;
use super::super::value::{Value, list};
use super::{Failure, Flow, Machine, Stop};
use crate::diagnostic::Diagnostic;
use crate::limits::ROUNDS;

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(super) fn for_loop(&mut self, query: &'a Query, body: &'a Expr) -> Flow<()> {
        self.visit(query, &mut |this| this.breaks(body))
    }

    #[inline(never)]
    pub(super) fn while_loop(&mut self, clauses: &'a [Clause], body: &'a Expr, span: Span) -> Flow<()> {
        while self.holds(clauses)? && !self.breaks(body)? {
            self.step(span)?;
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn repeat(&mut self, rounds: Option<&'a Expr>, body: &'a Expr, span: Span) -> Flow<()> {
        let budget = rounds.map(|rounds| self.eval(rounds)).transpose()?;
        let mut counts = Vec::new();
        for _ in 0..budget.as_ref().map_or(ROUNDS.get() as i64, Value::int) {
            self.step(span)?;
            counts.clone_from(&self.run.rules);
            let before = self.fired;
            if self.breaks(body)? || self.fired == before {
                return Ok(());
            }
        }
        if budget.is_some() {
            return Ok(());
        }
        let rules = self.program.routines.iter().zip(counts.iter().zip(&self.run.rules));
        let busy: Vec<_> = rules
            .filter(|(_, (old, new))| old.firings != new.firings)
            .map(|(rule, _)| rule.name.as_str())
            .collect();
        let error =
            Diagnostic::error(format!("{} does not settle in {} rounds", self.program.name, ROUNDS.get()))
                .help(format!("these rules still fire: {}", busy.join(", ")))
                .past(&ROUNDS);
        Err(self.fail(error, span))
    }

    #[inline(never)]
    pub(super) fn each(&mut self, rules: &[usize], items: Option<&'a Expr>, span: Span) -> Flow<()> {
        let items = match items {
            Some(items) => self.eval(items)?,
            None => self.candidates(rules),
        };
        for item in items.items() {
            for &rule in rules {
                self.stack.push(item.clone());
                if self.invoke(rule, self.stack.len() - 1, span)?.is_true() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// The instructions whose opcodes one of the rules may match. Debug rules get the debug instructions.
    fn candidates(&self, rules: &[usize]) -> Value {
        let (function, routines) = (self.function(), &self.program.routines);
        let debug = routines[rules[0]].debug;
        list(function.blocks().flat_map(|block| function.all_instrs(block)).filter(|&id| {
            let opcode = function.instr(id).opcode;
            opcode.is_debug() == debug
                && rules
                    .iter()
                    .any(|&rule| routines[rule].opcodes.as_ref().is_none_or(|test| test.admits(opcode)))
        }))
    }

    #[inline(never)]
    pub(super) fn demand(&mut self, demand: &'a Demand) -> Flow<()> {
        if !self.holds(&demand.violation)? {
            return Ok(());
        }
        let error =
            Diagnostic::error(format!("{}: {}", self.program.name, self.eval(&demand.message)?.text()));
        let witness = demand.witness.map_or(&self.subject, |slot| &self.stack[self.base + slot]);
        let diagnostic = self.program.point(self.point_at(error, witness), demand.span, "");
        self.failure = Some(Failure { diagnostic, of_input: demand.of_input });
        Err(Stop::End)
    }

    /// Runs the body of a loop once, and says whether it left the loop.
    fn breaks(&mut self, body: &'a Expr) -> Flow<bool> {
        match self.eval(body) {
            Ok(_) | Err(Stop::Continue) => Ok(false),
            Err(Stop::Break) => Ok(true),
            Err(stop) => Err(stop),
        }
    }
}
