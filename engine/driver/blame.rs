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
/// How many undecided counts of firings are passed over on each side of the middle, before farther ones are tried.
const SKIPS: usize = 8;
const NO_ONE: &str = "no one firing can be named";

pub struct Blame<'a> {
    pub pipeline: &'a Pipeline,
    pub checker: &'a Checker<'a>,
    pub pass: &'a Program,
    pub before: &'a Function,
    pub after: &'a Function,
    pub run: &'a Run,
}

/// What the function is like if the pass ends after some of its firings.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Sound,
    Broken,
    /// The pass cannot end there, or `equiv` cannot tell.
    Undecided,
}

impl Blame<'_> {
    pub fn add_to(&self, error: Diagnostic) -> Diagnostic {
        let (sound, broken) = self.narrow(self.run.firings, Ending::AtOnce);
        let next = self.state(sound, Ending::AtNextFiring);
        let is_by_firing = next == State::Sound && broken == sound + 1;
        let last = if next == State::Broken { sound } else { broken.min(self.run.firings) };
        if !is_by_firing && let Some(planner) = self.wrong_plan(last) {
            return self.point(error, planner, "broke it, by what the pass's statements then made of it");
        } else if !is_by_firing && next != State::Broken {
            return error.help(format!(
                "{NO_ONE}: it is right after {sound}, and those tried from there to {last} cannot be judged"
            ));
        }
        let (firings, ending) = (last, if is_by_firing { Ending::AtOnce } else { Ending::AtNextFiring });
        let stopped = self.stopped(firings, ending);
        let is_half_done =
            stopped.is_some_and(|(it, _)| !self.is_valid(it) && self.is_valid(self.after.clone()));
        match ending {
            _ if is_half_done => error.help(format!(
                "{NO_ONE}: from firing {firings} on, the pass goes through code that is not valid MIR"
            )),
            Ending::AtOnce => self.point(error, firings, "broke it"),
            _ if firings == 0 => {
                error.help("no rule had fired yet: the pass's own statements made the change")
            }
            _ => self.point(error, firings, "was the last before the pass's own statements broke it"),
        }
    }

    /// The firing without which a pass that plans and then commits would have been right.
    fn wrong_plan(&self, firings: u64) -> Option<u64> {
        let (sound, broken) = self.narrow(firings, Ending::Finish);
        (broken == sound + 1 && broken <= firings && self.state(sound, Ending::Finish) == State::Sound)
            .then_some(broken)
    }

    /// The nearest counts of firings that bisection finds sound and broken. It takes 0 to be the one, and `most + 1` the other.
    fn narrow(&self, most: u64, ending: Ending) -> (u64, u64) {
        let (mut sound, mut broken) = (0_u64, most + 1);
        loop {
            let middle = sound.midpoint(broken) + 1;
            let tries = (sound + 1..middle).rev().take(SKIPS).chain((middle..broken).take(SKIPS));
            // Ever nearer to the two ends, so that a long stretch of undecided counts takes few rounds.
            let gaps = (2..u64::BITS).map(|shift| (broken - sound) >> shift).take_while(|&gap| gap > 0);
            let mut tries = tries.chain(gaps.flat_map(|gap| [broken - gap, sound + gap]));
            match tries
                .find_map(|it| Some((it, self.state(it, ending))).filter(|it| it.1 != State::Undecided))
            {
                Some((firings, State::Sound)) => sound = firings,
                Some((firings, _)) => broken = firings,
                None => return (sound, broken),
            }
        }
    }

    fn state(&self, firings: u64, ending: Ending) -> State {
        let after = self.stopped(firings, ending).filter(|(_, run)| run.is_whole);
        match after.map(|(after, _)| self.checker.compare(self.before, &after)) {
            Some(Verdict::Same) => State::Sound,
            Some(Verdict::Differs(_)) => State::Broken,
            _ => State::Undecided,
        }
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
