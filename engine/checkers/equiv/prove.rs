//! Proves that one value refines another at a node of the product.
//!
//! A goal holds if all premises of one of its alternatives hold. Goals are taken to hold until they fail,
//! and a failure is passed to each goal that relied on it, which then tries its next alternative. What is
//! left is the greatest fixed point, and only the goals that the obligations need are ever made.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::leaps::Leaps;
use super::product::{ENTRY, Product};
use super::values::{Bits, Input, Operation, TermId, Translated, Value, Values};
use super::{Checker, Pair};
use crate::mir::InstrId;

/// Bounds memory use.
const MAX_GOALS: usize = 8_000_000;
/// An operation that is carried round a loop, against a place that the loop leaves alone, grows for ever.
const MAX_SIGHTINGS: u32 = 32;
/// So does one that is carried along a chain of blocks which each change its inputs.
const MAX_REWRITES: u32 = 16;
/// A goal is carried over so many edges at a time, since a false one mostly fails on the first few. Each case of an
/// interpreter may try one at the head of the loop, to which all the cases lead.
const EDGES_AT_ONCE: usize = 8;

pub struct Prover<'a> {
    pub checker: &'a Checker<'a>,
    pub values: &'a mut Values,
    product: &'a Product,
    leaps: Option<&'a Leaps>,
    goals: IndexMap<Goal, Progress, FxBuildHasher>,
    /// What is yet to be looked at, each with the attempt that needs it.
    work: Vec<(Attempt, Need)>,
    /// Lists of the attempts that rely on a goal: an attempt and the next link.
    links: Vec<(Attempt, Option<u32>)>,
    translated: Vec<Pair<Translated>>,
    sightings: FxHashMap<(u32, Bits, InstrId), u32>,
    /// For an operation that has been carried back, how many edges have changed its inputs.
    rewrites: FxHashMap<TermId, u32>,
}

/// At `node`, the second bits refine the first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Goal {
    pub node: u32,
    pub bits: Pair<Bits>,
}

#[derive(Clone, Copy)]
struct Attempt {
    goal: u32,
    alternative: u8,
}

/// What an attempt needs, as far as that has been worked out.
#[derive(Default)]
struct Needs {
    premises: SmallVec<[Goal; 4]>,
    next_edge: Option<usize>,
}

#[derive(Clone, Copy)]
enum Need {
    Premise(Goal),
    /// The premises on the edges into the goal's node, from this one on.
    EdgesFrom(usize),
}

#[derive(Default)]
struct Progress {
    alternative: u8,
    has_failed: bool,
    first_link: Option<u32>,
    /// Of the alternatives that have failed, the one that matched the most operations first, and how many.
    cause: Option<(u32, Cause)>,
}

#[derive(Clone, Copy)]
enum Cause {
    Premise(u32),
    Own(Mismatch),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// The bits come from different places or operations, or are different parts of one.
    Source,
    /// One opcode has different constants or kinds of operand.
    Operands,
    /// One opcode names blocks that are not known to correspond.
    Label,
    /// One side computes the bits, and the other has held them for too long to look further.
    Distance,
    /// The search was cut short.
    Limit,
}

/// The goals from an obligation down to the one that failed by itself.
pub struct Failure {
    pub path: Vec<Goal>,
    pub mismatch: Mismatch,
}

impl<'a> Prover<'a> {
    pub fn new(
        checker: &'a Checker,
        product: &'a Product,
        leaps: Option<&'a Leaps>,
        values: &'a mut Values,
    ) -> Self {
        Self {
            checker,
            values,
            product,
            leaps,
            goals: IndexMap::default(),
            work: Vec::new(),
            links: Vec::new(),
            translated: vec![Pair::default(); product.edges.len()],
            sightings: FxHashMap::default(),
            rewrites: FxHashMap::default(),
        }
    }

    /// Both values must have the same size.
    pub fn refines(&mut self, node: usize, before: &Value, after: &Value) -> Result<(), Failure> {
        let mut roots = Needs::default();
        self.split(node as u32, before, after, &mut roots);
        for root in roots.premises {
            let (index, is_new) = self.intern(root);
            if is_new {
                self.try_alternative(index);
            }
            while let Some((attempt, need)) = self.work.pop() {
                match need {
                    _ if !self.is_current(attempt) => {}
                    Need::Premise(premise) => self.examine(attempt, premise),
                    Need::EdgesFrom(first) => self.go_on(attempt, first),
                }
            }
            if self.goals[index as usize].has_failed {
                return Err(self.failure(index));
            }
        }
        Ok(())
    }

    /// The pairs of operations that have been shown to give the same results.
    pub fn equal_operations(&self) -> impl Iterator<Item = Pair<TermId>> {
        let proved = self.goals.iter().filter(|(goal, progress)| goal.is_whole() && !progress.has_failed);
        proved.map(|(goal, _)| goal.bits.map(|bits| bits.term))
    }

    fn examine(&mut self, attempt: Attempt, premise: Goal) {
        let (index, is_new) = self.intern(premise);
        let progress = &mut self.goals[index as usize];
        if progress.has_failed {
            self.abandon(attempt.goal, Cause::Premise(index));
            return self.try_alternative(attempt.goal);
        }
        self.links.push((attempt, progress.first_link.replace(self.links.len() as u32)));
        if is_new {
            self.try_alternative(index);
        }
    }

    fn go_on(&mut self, attempt: Attempt, first_edge: usize) {
        let mut needs = Needs::default();
        match self.carry_back(self.goal(attempt.goal), first_edge, &mut needs) {
            Ok(()) => self.queue(attempt, &needs),
            Err(mismatch) => {
                self.abandon(attempt.goal, Cause::Own(mismatch));
                self.try_alternative(attempt.goal);
            }
        }
    }

    fn queue(&mut self, attempt: Attempt, needs: &Needs) {
        let premises = needs.premises.iter().rev().map(|&premise| Need::Premise(premise));
        self.work.extend(
            needs.next_edge.map(Need::EdgesFrom).into_iter().chain(premises).map(|need| (attempt, need)),
        );
    }

    /// Queues the premises of a goal's current alternative. If none is left, the goal fails.
    fn try_alternative(&mut self, goal: u32) {
        let mut open = vec![goal];
        while let Some(goal) = open.pop() {
            let alternative = self.goals[goal as usize].alternative;
            let mut needs = Needs::default();
            match self.premises(self.goal(goal), alternative, &mut needs) {
                Some(Ok(())) => self.queue(Attempt { goal, alternative }, &needs),
                Some(Err(mismatch)) => {
                    self.abandon(goal, Cause::Own(mismatch));
                    open.push(goal);
                }
                None => {
                    let progress = &mut self.goals[goal as usize];
                    progress.has_failed = true;
                    let mut link = progress.first_link.take();
                    while let Some((attempt, next)) = link.map(|link| self.links[link as usize]) {
                        if self.is_current(attempt) {
                            self.abandon(attempt.goal, Cause::Premise(goal));
                            open.push(attempt.goal);
                        }
                        link = next;
                    }
                }
            }
        }
    }

    /// Gives up a goal's current alternative.
    fn abandon(&mut self, goal: u32, cause: Cause) {
        let depth = match cause {
            Cause::Own(Mismatch::Limit) => u32::MAX,
            Cause::Own(_) => 0,
            Cause::Premise(premise) => {
                let below = self.goals[premise as usize].cause.map_or(0, |(depth, _)| depth);
                below.saturating_add(self.goal(goal).is_whole().into())
            }
        };
        let progress = &mut self.goals[goal as usize];
        progress.alternative += 1;
        if progress.cause.is_none_or(|(deepest, _)| deepest < depth) {
            progress.cause = Some((depth, cause));
        }
    }

    /// `None` if the goal has no such alternative.
    fn premises(&mut self, goal: Goal, alternative: u8, out: &mut Needs) -> Option<Result<(), Mismatch>> {
        if self.goals.len() > MAX_GOALS {
            return (alternative == 0).then_some(Err(Mismatch::Limit));
        }
        if !goal.is_whole() {
            return (alternative == 0).then(|| self.look_back(goal, out));
        }
        let [before, after] = goal.bits.map(|bits| self.values.operation(bits.term));
        let (before, after) = (before?, after?);
        if alternative == 0 && before.kind == after.kind {
            return Some(self.match_inputs(goal.node, before, after, out));
        }
        let (before, after) = (before.clone(), after.clone());
        let mut forms =
            self.checker.forms(self.values, &before).into_iter().filter(|it| it.kind == after.kind);
        match forms.nth(alternative.into()) {
            Some(form) => Some(self.match_inputs(goal.node, &form, &after, out)),
            None => (alternative == 0).then_some(Err(Mismatch::Source)),
        }
    }

    /// The same goal must hold, in its own terms, at the start of each edge that leads here.
    fn look_back(&mut self, goal: Goal, out: &mut Needs) -> Result<(), Mismatch> {
        if !goal.bits.iter().any(|bits| self.values.is_pending(bits.term)) {
            return Err(Mismatch::Source);
        }
        let leap = self.leap(goal);
        if let Some(node) = leap.filter(|&node| node != goal.node) {
            out.premises.push(Goal { node, ..goal });
            return Ok(());
        }
        for (side, bits) in goal.bits.iter().enumerate() {
            let carried = self.values.operation(bits.term).filter(|_| !self.values.is_closed(bits.term));
            if let Some(origin) = carried.and_then(|it| it.origin) {
                let count = self.sightings.entry((goal.node, goal.bits[1 - side], origin)).or_default();
                *count += 1;
                if *count > MAX_SIGHTINGS || self.rewrites.get(&bits.term) > Some(&MAX_REWRITES) {
                    return Err(Mismatch::Distance);
                }
            }
        }
        let loop_keeps_it = leap == Some(goal.node);
        if loop_keeps_it {
            return self.carry_over(goal, &self.product.nodes[goal.node as usize].edges_in[..1], out);
        }
        self.carry_back(goal, 0, out)
    }

    fn carry_back(&mut self, goal: Goal, first_edge: usize, out: &mut Needs) -> Result<(), Mismatch> {
        let edges = &self.product.nodes[goal.node as usize].edges_in;
        let end = edges.len().min(first_edge + EDGES_AT_ONCE);
        out.next_edge = (end < edges.len()).then_some(end);
        self.carry_over(goal, &edges[first_edge..end], out)
    }

    fn carry_over(&mut self, goal: Goal, edges: &[usize], out: &mut Needs) -> Result<(), Mismatch> {
        for &index in edges {
            let edge = &self.product.edges[index];
            let [before, after] = [0, 1].map(|side| {
                self.values.translate(goal.bits[side], &edge.states[side], &mut self.translated[index][side])
            });
            if before.size() != after.size() {
                return Err(Mismatch::Source);
            }
            for (old, new) in goal.bits.iter().zip([&before, &after]) {
                if let ([new], Some(_)) = (new.bits(), self.values.operation(old.term)) {
                    let count = self.rewrites.get(&old.term).map_or(1, |count| count + 1);
                    if new.term != old.term {
                        self.rewrites.entry(new.term).or_insert(count);
                    }
                }
            }
            self.split(edge.from as u32, &before, &after, out);
        }
        Ok(())
    }

    /// A distant node at which the same goal must hold, if each side is made of few places.
    fn leap(&self, goal: Goal) -> Option<u32> {
        let leaps = self.leaps?;
        let [before, after] = goal.bits.map(|bits| self.values.few_places(bits.term));
        leaps.back(goal.node, [&before?, &after?])
    }

    fn match_inputs(
        &self,
        node: u32,
        before: &Operation,
        after: &Operation,
        out: &mut Needs,
    ) -> Result<(), Mismatch> {
        let outline =
            |it: &Operation| (it.operands.len(), it.implicit.len(), it.memory.is_some(), it.is_effect);
        if outline(before) != outline(after) {
            return Err(Mismatch::Operands);
        }
        // The order only decides which fault is reported: the earliest effect, but a load's address.
        let memory = before.memory.as_ref().zip(after.memory.as_ref());
        if let Some((old, new)) = memory.filter(|_| before.is_effect) {
            self.split(node, old, new, out);
        }
        for inputs in before.inputs().zip(after.inputs()) {
            match inputs {
                (Input::Value(old), Input::Value(new)) if old.size() == new.size() => {
                    self.split(node, old, new, out)
                }
                (&Input::Label(old), &Input::Label(new)) if self.product.labels.contains(&[old, new]) => {}
                (Input::Label(_), Input::Label(_)) => return Err(Mismatch::Label),
                (old, new) if old.allows(new) => {}
                _ => return Err(Mismatch::Operands),
            }
        }
        if let Some((old, new)) = memory.filter(|_| !before.is_effect) {
            self.split(node, old, new, out);
        }
        Ok(())
    }

    /// The goals for two values, less those that hold at sight.
    fn split(&self, node: u32, before: &Value, after: &Value, out: &mut Needs) {
        let values = &*self.values;
        before.zip(after, |old, new| {
            let mut bits = [old, new];
            let is_closed = bits.iter().all(|it| values.is_closed(it.term));
            let is_result = |it: &Bits| values.operation(it.term).is_some() && !values.is_pending(it.term);
            if old.offset == new.offset && bits.iter().all(is_result) {
                bits = bits.map(|it| Bits { offset: 0, size: 0, ..it });
            } else if old.term == TermId::UNDEFINED || is_closed && old == new {
                return;
            }
            let goal = Goal { node: if is_closed { ENTRY as u32 } else { node }, bits };
            if out.premises.last() != Some(&goal) {
                out.premises.push(goal);
            }
        });
    }

    fn failure(&self, mut goal: u32) -> Failure {
        let mut path = Vec::new();
        loop {
            path.push(self.goal(goal));
            match self.goals[goal as usize].cause {
                Some((_, Cause::Premise(premise))) => goal = premise,
                Some((_, Cause::Own(mismatch))) => return Failure { path, mismatch },
                None => return Failure { path, mismatch: Mismatch::Source },
            }
        }
    }

    fn intern(&mut self, goal: Goal) -> (u32, bool) {
        let count = self.goals.len();
        let entry = self.goals.entry(goal);
        let index = entry.index();
        entry.or_default();
        (index as u32, index == count)
    }

    fn goal(&self, index: u32) -> Goal {
        self.goals.keys()[index as usize]
    }

    fn is_current(&self, attempt: Attempt) -> bool {
        self.goals[attempt.goal as usize].alternative == attempt.alternative
    }
}

impl Goal {
    /// Is it about two operations as a whole, which gives it for any of their results?
    pub fn is_whole(self) -> bool {
        self.bits[0].size == 0
    }
}
