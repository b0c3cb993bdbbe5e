//! Shows a user what rules do: the change that each firing made, and why a rule did not fire.

use std::time::Instant;

use super::super::compile::Miss;
use super::super::value::Value;
use super::{Firing, Machine};
use crate::diagnostic::Diagnostic;

/// The most near misses that are explained for one function.
const MAX_MISSES: usize = 25;

/// What one firing changed, or what the pass's own statements changed between firings.
#[derive(Debug)]
pub struct Change {
    pub firing: Option<Firing>,
    /// The lines that went and came, marked `-` and `+`.
    pub diff: String,
}

impl Machine<'_> {
    /// Puts the edits since the last call down to a firing, or to the pass.
    #[inline(always)]
    pub(super) fn trace(&mut self, firing: Option<Firing>) {
        if self.traced.is_some() {
            self.record_changes(firing);
        }
    }

    #[cold]
    fn record_changes(&mut self, firing: Option<Firing>) {
        let Some(tracker) = &mut self.traced else { return };
        let diff = match std::mem::take(&mut self.edited) {
            true => tracker.changes(self.code.function_mut(), self.target),
            false => String::new(),
        };
        if firing.is_some() || !diff.is_empty() {
            self.run.trace.push(Change { firing, diff });
        }
    }

    pub(super) fn start_clock(&mut self) {
        self.clocks.push(Instant::now());
    }

    pub(super) fn stop_clock(&mut self, rule: usize) {
        self.run.rules[rule].time += self.clocks.pop().map(|started| started.elapsed()).unwrap_or_default();
    }

    /// Notes that a rule met some of its conditions, with these values of its variables, but not the next.
    pub(super) fn explain<'v>(
        &mut self,
        &Miss { rule: index, met, span, ref variables }: &Miss,
        subject: &Value,
        values: impl Iterator<Item = &'v Value>,
    ) {
        let rule = &self.program.routines[index];
        self.run.rules[index].misses += 1;
        // Those that got furthest are kept, and come first.
        let rank = self.misses.partition_point(|(other, _)| *other >= met);
        if rank >= MAX_MISSES {
            return;
        }
        let note = self.point_at(Diagnostic::note(format!("`{}` did not fire", rule.name)), subject);
        let bindings = variables.iter().zip(values).filter(|(name, _)| *name != "_");
        let note = bindings
            .fold(self.program.point(note, span, "this does not hold"), |note, (name, value)| {
                note.help(format!("{name} = {}", self.show(value)))
            });
        // Each round of a `repeat` meets most misses again.
        if !self.misses.iter().any(|(_, other)| other.says_same(&note)) {
            self.misses.insert(rank, (met, note));
            self.misses.truncate(MAX_MISSES);
        }
    }
}
