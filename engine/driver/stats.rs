//! How often each rule fired, and how long it took, over all functions.

use std::fmt::Write;

use crate::diagnostic::{Diagnostic, counted};
use crate::language::{Program, Routine, RuleStats, Times};

#[derive(Default)]
pub struct Stats {
    /// For each pass, for each of its routines.
    rules: Vec<Vec<RuleStats>>,
    /// For each pass.
    times: Vec<Times>,
}

impl Stats {
    pub fn add(&mut self, pass: usize, rules: &[RuleStats], times: Times) {
        self.times.resize(self.times.len().max(pass + 1), Times::default());
        self.times[pass].rules += times.rules;
        self.times[pass].flags += times.flags;
        self.rules.resize(self.rules.len().max(pass + 1), Vec::new());
        self.rules[pass].resize(rules.len(), RuleStats::default());
        for (total, rule) in self.rules[pass].iter_mut().zip(rules) {
            total.firings += rule.firings;
            total.misses += rule.misses;
            total.time += rule.time;
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.rules.iter().enumerate().for_each(|(pass, rules)| self.add(pass, rules, other.times[pass]));
    }

    pub fn by_pass(&self) -> &[Vec<RuleStats>] {
        &self.rules
    }

    /// Each rule of each pass, with its figures.
    pub fn rules<'p>(
        &self,
        passes: &'p [Program],
    ) -> impl Iterator<Item = (&'p Program, &'p Routine, &RuleStats)> {
        let routines = passes.iter().zip(&self.rules).flat_map(|(pass, all)| {
            pass.routines.iter().zip(all).map(move |(routine, stats)| (pass, routine, stats))
        });
        routines.filter(|(_, routine, _)| routine.is_rule())
    }

    /// How often the rules with this name fired, and how often they came near to it.
    pub fn summary(&self, passes: &[Program], name: &str) -> Diagnostic {
        let named = self.rules(passes).filter(|(_, rule, _)| rule.name == name);
        let (firings, misses) = named
            .fold((0, 0), |(firings, misses), (_, _, rule)| (firings + rule.firings, misses + rule.misses));
        let note = Diagnostic::note(format!(
            "`{name}`: {}, {}",
            counted(firings, "firing"),
            counted(misses, "near miss")
        ));
        match (firings, misses) {
            (0, 0) => note.help(
                "it was tried on nothing that has the opcode of its pattern, or an earlier rule fired first",
            ),
            _ => note,
        }
    }

    /// A line for each pass.
    pub fn time_table(&self, passes: &[Program]) -> String {
        let mut table = format!("{:>10} {:>10}  pass\n", "rules, ms", "flags, ms");
        for (number, pass) in passes.iter().enumerate() {
            let times = self.times.get(number).copied().unwrap_or_default();
            let [rules, flags] = [times.rules, times.flags].map(|time| time.as_secs_f64() * 1e3);
            _ = writeln!(table, "{rules:>10.3} {flags:>10.3}  {}", pass.name);
        }
        table
    }

    /// A line for each rule. Its time is that of its attempts too, and of the rules that it ran.
    pub fn table(&self, passes: &[Program]) -> String {
        let mut table = String::new();
        for (pass, rules) in passes.iter().zip(&self.rules) {
            _ = writeln!(table, "{:>9} {:>10}  {}", "firings", "ms", pass.name);
            for (routine, stats) in pass.routines.iter().zip(rules).filter(|(routine, _)| routine.is_rule()) {
                let place = pass.place(routine.span);
                let time = stats.time.as_secs_f64() * 1e3;
                _ = writeln!(table, "{:>9} {time:>10.3}  {:<36} {place}", stats.firings, routine.name);
            }
        }
        table
    }
}
