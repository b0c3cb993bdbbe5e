//! Computes an interval from a register's accesses, in time that follows its size and not the function's.
//!
//! Each range takes three steps: a walk through the blocks that name the register, a search backwards
//! from the reads that no definition in their block answers, and the naming of the values that enter.

use std::cell::RefCell;

use super::accesses::{Accesses, Kind};
use super::dominators::immediate_dominators;
use super::{Cfg, Interval, Point, Range, Segment, Value};
use crate::mir::{BlockId, InstrId};
use crate::target::LaneMask;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// `None` if a value crosses the start of a block and there is no `cfg`.
pub fn interval(accesses: &Accesses, cfg: Option<&Cfg>) -> Option<Interval> {
    SCRATCH.with_borrow_mut(|scratch| build(accesses, cfg, scratch))
}

fn build(accesses: &Accesses, cfg: Option<&Cfg>, scratch: &mut Scratch) -> Option<Interval> {
    let mut main = Builder::new(scratch);
    // An update reads what came before the instruction, even if another operand defines more.
    for same in accesses.list.chunk_by(|a, b| a.point == b.point) {
        if same.iter().any(|access| access.kind <= Kind::Update) {
            main.read(same[0].point);
        }
        for access in same.iter().filter(|access| access.kind != Kind::Read) {
            main.write(access.point, access.instr);
        }
    }
    let mut interval = Interval { main: main.finish(cfg)?, lanes: Vec::new(), whole: accesses.whole };
    for lanes in lane_groups(accesses) {
        let mut builder = Builder::new(scratch);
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
        let range = builder.finish(cfg)?;
        interval.lanes.extend((!range.values.is_empty()).then_some((lanes, range)));
    }
    Some(interval)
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

struct Builder<'s> {
    range: Range,
    scratch: &'s mut Scratch,
}

#[derive(Default)]
struct Scratch {
    /// First the blocks with accesses, in ascending order; then those that the search passes through.
    visits: Vec<Visit>,
    /// For each block, its index in `visits`, if the visit there is indeed the block's.
    places: Vec<u32>,
    /// The edges that the search crosses, as pairs of visits.
    flows: Vec<(usize, usize)>,
    pending: Vec<usize>,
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

impl<'s> Builder<'s> {
    fn new(scratch: &'s mut Scratch) -> Self {
        scratch.visits.clear();
        scratch.flows.clear();
        Self { range: Range::default(), scratch }
    }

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
        let visits = &mut self.scratch.visits;
        if visits.last().is_none_or(|visit| visit.block != point.block()) {
            visits.push(Visit { block: point.block(), needed_until: None, holds: Holds::Entering });
        }
        let last = visits.len() - 1;
        &mut visits[last]
    }

    fn finish(mut self, cfg: Option<&Cfg>) -> Option<Range> {
        if !self.range.values.is_empty()
            && self.scratch.visits.iter().any(|visit| visit.needed_until.is_some())
        {
            self.search(cfg?);
            self.name_values(cfg?);
            self.range.segments.sort_unstable_by_key(|segment| segment.start);
        }
        Some(self.range)
    }

    /// Extends the range backwards.
    fn search(&mut self, cfg: &Cfg) {
        let Scratch { visits, places, flows, pending } = self.scratch;
        places.resize(places.len().max(cfg.limit()), 0);
        for (place, visit) in visits.iter().enumerate() {
            // A PHI may name a block that the function lacks.
            places.get_mut(visit.block.index()).into_iter().for_each(|it| *it = place as u32);
            pending.extend(visit.needed_until.map(|_| place));
        }
        while let Some(to) = pending.pop() {
            for block in cfg.predecessors(visits[to].block) {
                let place = &mut places[block.index()];
                if visits.get(*place as usize).is_none_or(|visit| visit.block != block) {
                    *place = visits.len() as u32;
                    visits.push(Visit { block, needed_until: None, holds: Holds::Entering });
                }
                let from = *place as usize;
                flows.push((from, to));
                let visit = &mut visits[from];
                match visit.holds {
                    Holds::Entering => pending
                        .extend(visit.needed_until.replace(Point::end(block)).is_none().then_some(from)),
                    Holds::Definition(index) => self.range.segments[index].end = Point::end(block),
                    Holds::Nothing => {}
                }
            }
        }
    }

    /// Adds a segment for each block that needs a value and that a definition reaches.
    fn name_values(&mut self, cfg: &Cfg) {
        let (Scratch { visits, flows, .. }, Range { segments, values }) = (&*self.scratch, &mut self.range);
        segments.reserve_exact(visits.len());
        let mut enter = |visit: &Visit, value: usize| {
            segments.extend(visit.needed_until.map(|end| Segment {
                start: Point::start(visit.block),
                end,
                value: value as u32,
            }));
        };
        if let Some(index) = only_definition(visits, flows, cfg) {
            return visits.iter().for_each(|visit| enter(visit, index));
        }
        let entering = origins(visits, values.len(), flows, cfg);
        let mut joins: Vec<_> =
            (0..visits.len()).filter(|&at| entering[at] == Some(Origin::Join(at))).collect();
        joins.sort_unstable_by_key(|&at| visits[at].block);
        let mut join_values = vec![0; visits.len()];
        for at in joins {
            join_values[at] = values.len();
            values.push(Value { point: Point::start(visits[at].block), instr: None });
        }
        for (visit, origin) in visits.iter().zip(entering) {
            match origin {
                Some(Origin::Definition(index)) => enter(visit, index),
                Some(Origin::Join(at)) => enter(visit, join_values[at]),
                None => {}
            }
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
    let mut edges = Vec::with_capacity(flows.len() + definitions + 1);
    edges.extend(flows.iter().filter_map(|&(from, to)| Some((leaving(from)?, to))));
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
