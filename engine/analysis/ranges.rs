//! Computes an interval from a register's accesses, in time that follows its size and not the function's.
//!
//! Each range takes three steps: a walk through the blocks that name the register, a search backwards
//! from the reads that no definition in their block answers, and the naming of the values that enter.

use rustc_hash::FxHashMap;

use super::accesses::{Accesses, Kind};
use super::dominators::immediate_dominators;
use super::{Cfg, Interval, Point, Range, Segment, Value};
use crate::mir::{BlockId, InstrId};
use crate::target::LaneMask;

/// `cfg` is called only if a value crosses the start of a block.
pub fn interval<'a>(accesses: &Accesses, cfg: impl Fn() -> &'a Cfg) -> Interval {
    let mut main = Builder::default();
    // An update reads what came before the instruction, even if another operand defines more.
    for same in accesses.list.chunk_by(|a, b| a.point == b.point) {
        if same.iter().any(|access| access.kind <= Kind::Update) {
            main.read(same[0].point);
        }
        for access in same.iter().filter(|access| access.kind != Kind::Read) {
            main.write(access.point, access.instr);
        }
    }
    let range_of = |lanes: LaneMask| {
        let mut builder = Builder::default();
        for access in &accesses.list {
            match (access.kind, access.part.is_none_or(|part| part.overlaps(lanes))) {
                (Kind::Read, true) => builder.read(access.point),
                // A part with all the lanes is less than the whole, so the bits that it keeps have no lane.
                (Kind::Update, true) if access.part.is_some_and(|part| part.contains(accesses.whole)) => {
                    builder.read(access.point);
                    builder.write(access.point, access.instr);
                }
                (_, true) => builder.write(access.point, access.instr),
                (Kind::Reset, false) => builder.forget(access.point),
                (_, false) => {}
            }
        }
        Some((lanes, builder.finish(&cfg))).filter(|(_, range)| !range.values.is_empty())
    };
    let lanes = lane_groups(accesses).into_iter().filter_map(range_of).collect();
    Interval { main: main.finish(&cfg), lanes, whole: accesses.whole }
}

fn lane_groups(accesses: &Accesses) -> Vec<LaneMask> {
    let mut groups = Vec::new();
    for part in accesses.list.iter().filter_map(|access| access.part) {
        if groups.is_empty() {
            groups.push(accesses.whole);
        }
        for index in 0..groups.len() {
            if groups[index].overlaps(part) && !part.contains(groups[index]) {
                groups.push(groups[index] & !part);
                groups[index] &= part;
            }
        }
    }
    groups.sort_unstable();
    groups
}

#[derive(Default)]
struct Builder {
    range: Range,
    /// First the blocks with accesses, in ascending order; then those that the search passes through.
    visits: Vec<Visit>,
}

struct Visit {
    block: BlockId,
    /// How far the value that enters the block is needed.
    needed_until: Option<Point>,
    holds: Holds,
}

/// What the register holds after the accesses seen so far in a block.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Entering,
    /// The definition with this index, which is both its value's and its segment's.
    Definition(usize),
    Nothing,
}

impl Builder {
    fn read(&mut self, point: Point) {
        let visit = self.visit(point);
        match visit.holds {
            Holds::Entering => visit.needed_until = Some(point),
            Holds::Definition(index) => {
                let segment = &mut self.range.segments[index];
                segment.end = segment.end.max(point);
            }
            Holds::Nothing => {}
        }
    }

    fn write(&mut self, point: Point, instr: InstrId) {
        match self.range.values.last_mut().filter(|value| value.point.base() == point.base()) {
            Some(value) => value.instr = Some(instr),
            None => {
                let value = self.range.values.len() as u32;
                self.range.values.push(Value { point, instr: Some(instr) });
                self.range.segments.push(Segment { start: point, end: point.dead(), value });
            }
        }
        self.visit(point).holds = Holds::Definition(self.range.values.len() - 1);
    }

    fn forget(&mut self, point: Point) {
        if self.range.values.last().is_none_or(|value| value.point.base() != point.base()) {
            self.visit(point).holds = Holds::Nothing;
        }
    }

    fn visit(&mut self, point: Point) -> &mut Visit {
        if self.visits.last().is_none_or(|visit| visit.block != point.block()) {
            self.visits.push(Visit { block: point.block(), needed_until: None, holds: Holds::Entering });
        }
        let last = self.visits.len() - 1;
        &mut self.visits[last]
    }

    fn finish<'a>(mut self, cfg: &impl Fn() -> &'a Cfg) -> Range {
        if !self.range.values.is_empty() && self.visits.iter().any(|visit| visit.needed_until.is_some()) {
            let flows = self.search(cfg());
            self.name_values(&flows, cfg());
            self.range.segments.sort_unstable_by_key(|segment| segment.start);
        }
        self.range.segments.shrink_to_fit();
        self.range.values.shrink_to_fit();
        self.range
    }

    /// Extends the range backwards, and returns the edges that it crosses, as pairs of visits.
    fn search(&mut self, cfg: &Cfg) -> Vec<(usize, usize)> {
        let mut places: FxHashMap<_, _> = self.visits.iter().map(|visit| visit.block).zip(0..).collect();
        let mut pending: Vec<_> =
            (0..self.visits.len()).filter(|&place| self.visits[place].needed_until.is_some()).collect();
        let mut flows = Vec::new();
        while let Some(to) = pending.pop() {
            for block in cfg.predecessors(self.visits[to].block) {
                let from = *places.entry(block).or_insert_with(|| {
                    self.visits.push(Visit { block, needed_until: None, holds: Holds::Entering });
                    self.visits.len() - 1
                });
                flows.push((from, to));
                let visit = &mut self.visits[from];
                match visit.holds {
                    Holds::Entering if visit.needed_until.is_none() => {
                        visit.needed_until = Some(Point::end(block));
                        pending.push(from);
                    }
                    Holds::Entering => visit.needed_until = Some(Point::end(block)),
                    Holds::Definition(index) => self.range.segments[index].end = Point::end(block),
                    Holds::Nothing => {}
                }
            }
        }
        flows
    }

    /// Adds a segment for each block that needs a value and that a definition reaches.
    fn name_values(&mut self, flows: &[(usize, usize)], cfg: &Cfg) {
        let visits = &self.visits;
        let entering = match only_definition(visits, flows, cfg) {
            Some(index) => vec![Some(Origin::Definition(index)); visits.len()],
            None => origins(visits, self.range.values.len(), flows, cfg),
        };
        let mut joins: Vec<_> =
            (0..visits.len()).filter(|&at| entering[at] == Some(Origin::Join(at))).collect();
        joins.sort_unstable_by_key(|&at| visits[at].block);
        let mut join_values = vec![0; visits.len()];
        for at in joins {
            join_values[at] = self.range.values.len();
            self.range.values.push(Value { point: Point::start(visits[at].block), instr: None });
        }
        for (visit, origin) in visits.iter().zip(entering) {
            let Some((end, origin)) = visit.needed_until.zip(origin) else { continue };
            let value = match origin {
                Origin::Definition(index) => index,
                Origin::Join(at) => join_values[at],
            };
            self.range.segments.push(Segment { start: Point::start(visit.block), end, value: value as u32 });
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Definition(usize),
    /// At the start of this visit's block.
    Join(usize),
}

/// The one definition that every path from the entry brings, as in SSA form. As in LLVM, it then counts
/// as live in the unreachable blocks on the way too.
fn only_definition(visits: &[Visit], flows: &[(usize, usize)], cfg: &Cfg) -> Option<usize> {
    let mut sources = flows.iter().map(|flow| visits[flow.0].holds).filter(|&holds| holds != Holds::Entering);
    let Holds::Definition(index) = sources.next()? else { return None };
    let is_undefined = |visit: &Visit| visit.needed_until.is_some() && cfg.entry() == Some(visit.block);
    (sources.all(|holds| holds == Holds::Definition(index)) && !visits.iter().any(is_undefined))
        .then_some(index)
}

/// Where the value that enters each visit comes from.
///
/// Take the graph in which a root leads to every definition and values flow along the edges. A block
/// needs a join exactly if only the root dominates it there. Any other has its dominator's value.
fn origins(visits: &[Visit], definitions: usize, flows: &[(usize, usize)], cfg: &Cfg) -> Vec<Option<Origin>> {
    let root = visits.len() + definitions;
    let leaving = |from: usize| match visits[from].holds {
        Holds::Entering => Some(from),
        Holds::Definition(index) => Some(visits.len() + index),
        Holds::Nothing => None,
    };
    let mut edges: Vec<_> = flows.iter().filter_map(|&(from, to)| Some((leaving(from)?, to))).collect();
    edges.extend((visits.len()..root).map(|definition| (root, definition)));
    edges.sort_unstable();

    let mut reached = vec![false; root + 1];
    let mut pending = vec![root];
    while let Some(from) = pending.pop() {
        let leaving = edges[edges.partition_point(|edge| edge.0 < from)..].iter();
        for &(_, to) in leaving.take_while(|edge| edge.0 == from) {
            if !std::mem::replace(&mut reached[to], true) {
                pending.push(to);
            }
        }
    }
    let undefined = flows.iter().filter(|flow| leaving(flow.0).is_none_or(|node| !reached[node]));
    let entry = visits.iter().position(|visit| cfg.entry() == Some(visit.block));
    edges.extend(undefined.map(|flow| flow.1).chain(entry).filter(|&to| reached[to]).map(|to| (root, to)));

    let mut origins = vec![None; root];
    let edges = edges.into_iter().map(|(from, to)| (from as u32, to as u32));
    for (node, dominator) in immediate_dominators(root as u32, edges) {
        let node = node as usize;
        origins[node] = match node.checked_sub(visits.len()) {
            Some(index) => Some(Origin::Definition(index)),
            None if dominator as usize == root => Some(Origin::Join(node)),
            None => origins[dominator as usize],
        };
    }
    origins
}
