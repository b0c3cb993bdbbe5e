//! Proves that a rewritten function computes the same values as the original.
//!
//! 1. [`product`] runs both functions side by side, from branch to branch, into one graph. Each edge
//!    holds what each side did on the way, as [`values`] in terms of its places at the edge's start.
//! 2. Each node has obligations: both sides branch on the same values, or leave with the same results.
//!    Memory is one more value, which each side effect replaces, so the order of effects is among them.
//! 3. [`prove`] takes an obligation apart, back along the edges, until both sides are seen to stem from
//!    the same inputs. A goal that comes round a loop is assumed, which is induction over the run.
//! 4. If one fails, [`blame`] says where, and [`doubt`] tells a fault from a rewrite that the checker
//!    cannot follow.
//! 5. If none fails, [`speculation`] looks for a load that may fault where the original makes none.
//!
//! Only the target and the code are read: no analysis, no `killed` or `dead` flag and no live-in list
//! takes part in a proof.

mod blame;
mod control;
mod doubt;
mod endless;
mod execute;
mod facts;
mod forms;
mod idle;
mod indirect;
mod inputs;
mod joins;
mod jumps;
mod leaps;
mod memory;
mod product;
mod prove;
mod registers;
mod side;
mod speculation;
mod state;
mod tables;
#[cfg(test)]
mod tests;
mod values;

use crate::diagnostic::Diagnostic;
use crate::mir::{Function, InstrId};
use crate::target::{PhysReg, Target};
use blame::Judge;
use facts::Facts;
use joins::Joins;
use leaps::Leaps;
use product::Product;
use prove::Prover;
use registers::Registers;
use side::Side;
use values::Values;

/// Compares functions of one target.
pub struct Checker<'t> {
    target: &'t Target,
    facts: Facts,
    registers: Registers<'t>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Proved.
    Same,
    Differs(Reason),
    Unknown(Reason),
}

/// Why there is no proof, and the instruction on each side at which that shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub text: String,
    pub before: Option<InstrId>,
    pub after: Option<InstrId>,
}

struct Attempt {
    verdict: Verdict,
    /// Whether the control flow could be paired, and whether that has led to a place with no way out.
    is_paired: bool,
    is_endless: bool,
}

/// How often idle branches are looked for. One that leads backwards may show only once an earlier one has.
const IDLE_ROUNDS: usize = 3;

/// Something for the original function, and for the rewritten one.
type Pair<T> = [T; 2];

impl<'t> Checker<'t> {
    /// Fails if one of the target's facts is malformed.
    pub fn new(target: &'t Target) -> Result<Self, Diagnostic> {
        Ok(Self { target, facts: Facts::new(target)?, registers: Registers::new(target)? })
    }

    /// May `after` stand for `before`? The order matters, since an undefined value may become any value.
    pub fn compare(&self, before: &Function, after: &Function) -> Verdict {
        let strict = self.compare_with([before, after], self.facts.stack_pointer);
        let (Verdict::Differs(reason) | Verdict::Unknown(reason)) = &strict else { return strict };
        // An access that has passed a change of the stack pointer need not be to the stack, so that alone is no fault.
        match self.facts.stack_pointer.map(|_| self.compare_with([before, after], None)) {
            Some(Verdict::Same) => {
                let text = "the stack pointer changes at other places among the accesses to memory";
                Verdict::Unknown(Reason::new(text, [reason.before, reason.after]))
            }
            lenient => lenient.unwrap_or(strict),
        }
    }

    /// No access to memory may pass a change of `stack_pointer`.
    fn compare_with(&self, functions: Pair<&Function>, stack_pointer: Option<PhysReg>) -> Verdict {
        let mut values = Values::new();
        let mut sides = match Side::pair(self, functions, &mut values) {
            Ok(sides) => sides,
            Err(reason) => return Verdict::Unknown(reason),
        };
        sides.iter_mut().for_each(|side| side.stack_pointer = stack_pointer);
        let verdict = self.best_attempt(&mut sides, &mut values);
        if let Verdict::Differs(reason) = &verdict
            && sides[1].skip_lane_resets()
            && self.attempt(&sides, &mut values).verdict == Verdict::Same
        {
            let doubt =
                "an `IMPLICIT_DEF` gives up spilled lanes, which last only if nothing else gets its register";
            return Verdict::Unknown(Reason { text: format!("{}: {doubt}", reason.text), ..*reason });
        }
        verdict
    }

    /// First pairs every branch, then only those that make a difference.
    fn best_attempt(&self, sides: &mut Pair<Side>, values: &mut Values) -> Verdict {
        let [old, new] = sides.each_ref().map(Side::branch_count);
        let mut best = self.attempt(sides, values);
        for _ in 0..IDLE_ROUNDS {
            if best.verdict == Verdict::Same || sides.each_mut().map(Side::skip_idle_branches) == [false; 2] {
                break;
            }
            let next = self.attempt(sides, values);
            // In an endless loop, a branch that was dropped gets paired with the next one, and no exit shows it.
            let is_mispaired = best.is_endless && old != new && matches!(next.verdict, Verdict::Unknown(_));
            if next.verdict == Verdict::Same || next.is_paired && !best.is_paired || is_mispaired {
                best = next;
            }
        }
        best.verdict
    }

    fn attempt(&self, sides: &Pair<Side>, values: &mut Values) -> Attempt {
        let joins = Joins::new(sides);
        let (has_other_view, first) = (joins.skip_empty, self.attempt_with(sides, joins, values));
        // One view may not suit all parts of a function.
        let second = (has_other_view && matches!(first.verdict, Verdict::Unknown(_)))
            .then(|| self.attempt_with(sides, Joins::view(sides, false), values));
        second.filter(|second| second.verdict == Verdict::Same).unwrap_or(first)
    }

    fn attempt_with(&self, sides: &Pair<Side>, joins: Joins, values: &mut Values) -> Attempt {
        let product = Product::new(sides, joins, values);
        let is_paired = product.obstacle.is_none();
        let is_endless = is_paired && product.leads_to(|node| node.leaves).contains(&false);
        let leaps = is_paired.then(|| Leaps::new(&product)).flatten();
        let prover = Prover::new(self, &product, leaps.as_ref(), values);
        Attempt { verdict: Judge { sides, product: &product, prover }.verdict(), is_paired, is_endless }
    }
}

impl Reason {
    fn new(text: impl Into<String>, [before, after]: Pair<Option<InstrId>>) -> Self {
        Self { text: text.into(), before, after }
    }
}
