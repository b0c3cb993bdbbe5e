//! Finds the firing that made a function differ, by running the pass again with fewer firings.

use super::Pipeline;
use crate::analysis::Analysed;
use crate::checkers::equiv::{Checker, Verdict};
use crate::checkers::{Scope, errors};
use crate::diagnostic::Diagnostic;
use crate::language::{Ending, Program, Run, RunOptions, point_at};
use crate::mir::{Function, Property};

/// A loop that waits for a rule never ends once none may fire. It gets this many steps more than twice the whole pass's.
const SPARE_STEPS: u64 = 1 << 20;

pub struct Blame<'a> {
    pub pipeline: &'a Pipeline,
    pub checker: &'a Checker<'a>,
    pub pass: &'a Program,
    pub before: &'a Function,
    pub after: &'a Function,
    pub run: &'a Run,
}

impl Blame<'_> {
    pub fn add_to(&self, error: Diagnostic) -> Diagnostic {
        let broken = self.first_broken(1, self.run.firings, Ending::AtOnce);
        let (firings, ending) = match self.differs(broken - 1, Ending::AtNextFiring) {
            Some(false) | None if broken <= self.run.firings => (broken, Ending::AtOnce),
            _ => (broken - 1, Ending::AtNextFiring),
        };
        if ending == Ending::AtNextFiring
            && let Some(planner) = self.wrong_plan(firings)
        {
            return self.point(error, planner, "broke it, by what the pass's statements then made of it");
        }
        let stopped = self.stopped(firings, ending);
        let is_half_done =
            stopped.is_some_and(|(it, _)| !self.is_valid(it) && self.is_valid(self.after.clone()));
        match ending {
            _ if is_half_done => error.help(format!(
                "no one firing can be named: from firing {firings} on, the pass goes through code that is not valid MIR"
            )),
            Ending::AtOnce => self.point(error, firings, "broke it"),
            _ if firings == 0 => error.help("no rule had fired yet: the pass's own statements made the change"),
            _ => self.point(error, firings, "was the last before the pass's own statements broke it"),
        }
    }

    /// The firing without which a pass that plans and then commits would have been right.
    fn wrong_plan(&self, firings: u64) -> Option<u64> {
        let broken = self.first_broken(0, firings, Ending::Finish);
        ((1..=firings).contains(&broken) && self.differs(broken - 1, Ending::Finish) == Some(false))
            .then_some(broken)
    }

    /// Bisects from `low` to `most` firings. It gives one more than that if the function never differs.
    fn first_broken(&self, mut low: u64, most: u64, ending: Ending) -> u64 {
        let mut high = most + 1;
        while low < high {
            let middle = low.midpoint(high);
            (low, high) =
                if self.differs(middle, ending) == Some(true) { (low, middle) } else { (middle + 1, high) };
        }
        low
    }

    /// None if the pass cannot end there.
    fn differs(&self, firings: u64, ending: Ending) -> Option<bool> {
        let (after, _) = self.stopped(firings, ending).filter(|(_, run)| run.is_whole)?;
        Some(matches!(self.checker.compare(self.before, &after), Verdict::Differs(_)))
    }

    fn stopped(&self, firings: u64, ending: Ending) -> Option<(Function, Run)> {
        let steps = self.run.steps.saturating_mul(2).saturating_add(SPARE_STEPS);
        let options = RunOptions { firings: Some(firings), ending, steps, ..RunOptions::default() };
        self.pipeline.rerun(self.pass, self.before.clone(), options).ok()
    }

    /// A pass mostly gives up the claim of SSA form as its last step.
    fn is_valid(&self, mut function: Function) -> bool {
        function.set_property("isSSA", Property::Scalar("false".to_owned())).expect("it indexes no list");
        let mut code = Analysed::new(function, self.pipeline.target.clone());
        errors(&mut code, Scope::Essentials).only_omissions().is_some()
    }

    fn point(&self, error: Diagnostic, number: u64, what: &str) -> Diagnostic {
        let Some(firing) = self.stopped(number, Ending::AtOnce).and_then(|(_, run)| run.last) else {
            return error;
        };
        let rule = &self.pass.routines[firing.rule];
        let label = format!("firing {number} of the pass, of the rule `{}`, {what}", rule.name);
        let error = self.pass.point(error, rule.span, &label);
        let source = &self.before.source;
        firing
            .offset
            .into_iter()
            .fold(error, |error, offset| point_at(error, source, offset, "it fired on this"))
    }
}
