//! Computes an interval from a register's accesses, in time that follows its size and not the function's.
//!
//! Each range takes three steps: a walk through the blocks that name the register, a search backwards
//! from the reads that no definition in their block answers, and the naming of the values that enter.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::accesses::{Access, Accesses, Kind};
use super::semidominators::Graph;
use super::shortcuts::{Run, Shortcuts};
use super::{Cfg, Interval, Point, Range, Segment, Value};
use crate::mir::{BlockId, InstrId};
use crate::target::LaneMask;

thread_local! {
    static BUILDER: RefCell<Builder> = RefCell::default();
}

#[derive(Clone, Copy)]
pub struct Paths<'a> {
    pub cfg: &'a Cfg,
    /// They change only the time.
    pub shortcuts: Option<&'a Shortcuts>,
}

/// Without `paths` it gives `None` if a value may cross the start of a block.
pub fn interval(accesses: &Accesses, paths: Option<Paths>) -> Option<Interval> {
    let enters =
        |pair: &[Access]| pair[0].point.block() != pair[1].point.block() && pair[1].kind == Kind::Read;
    if paths.is_none() && accesses.list.windows(2).any(enters) {
        return None;
    }
    BUILDER.with_borrow_mut(|builder| build(accesses, paths, builder))
}

fn build(accesses: &Accesses, paths: Option<Paths>, builder: &mut Builder) -> Option<Interval> {
    builder.clear();
    // An update reads what came before the instruction, even if another operand defines more.
    for same in accesses.list.chunk_by(|a, b| a.point == b.point) {
        if same.iter().any(|access| access.kind <= Kind::Update) {
            builder.read(same[0].point);
        }
        for access in same.iter().filter(|access| access.kind != Kind::Read) {
            builder.write(access.point, access.instr);
        }
    }
    let (main, groups) = (builder.finish(paths)?, lane_groups(accesses));
    let mut parts = Vec::with_capacity(groups.len());
    for lanes in groups {
        let names = |access: &Access| access.part.is_none_or(|part| part.overlaps(lanes));
        if accesses.list.iter().all(|access| access.kind != Kind::Update && names(access)) {
            parts.extend((!main.values.is_empty()).then(|| (lanes, main.clone())));
            continue;
        }
        builder.clear();
        for access in &accesses.list {
            match (access.kind, names(access)) {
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
        if !builder.values.is_empty() {
            parts.push((lanes, builder.finish(paths)?));
        }
    }
    Some(Interval { main, lanes: parts, whole: accesses.whole })
}

fn lane_groups(accesses: &Accesses) -> SmallVec<[LaneMask; 8]> {
    let mut groups = SmallVec::<[LaneMask; 8]>::new();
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
    segments: Vec<Segment>,
    values: Vec<Value>,
    /// First the blocks with accesses, in ascending order; then those that the search passes through.
    visits: Vec<Visit>,
    /// For each block, its index in `visits`, if the visit there is indeed the block's.
    places: Vec<u32>,
    /// The edges and shortcuts that the search crosses, as pairs of visits.
    flows: Vec<(u32, u32)>,
    /// The blocks that shortcuts pass, each with the visit that they lead to.
    passed: Vec<(Run, u32)>,
    pending: Vec<u32>,
    graph: Graph,
}

struct Visit {
    block: BlockId,
    /// How far the value that enters the block is needed.
    needed_until: Option<Point>,
    holds: Holds,
    /// That value, if a definition reaches the block.
    entering: Option<u32>,
}

/// What the register holds after the accesses seen so far in a block.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Entering,
    /// The definition with this index, which is both its value's and its segment's.
    Definition(u32),
    Nothing,
}

impl Visit {
    fn new(block: BlockId) -> Self {
        Self { block, needed_until: None, holds: Holds::Entering, entering: None }
    }
}

impl Builder {
    fn clear(&mut self) {
        self.segments.clear();
        self.values.clear();
        self.visits.clear();
    }

    #[inline]
    fn read(&mut self, point: Point) {
        let visit = self.visit(point);
        match visit.holds {
            Holds::Entering => visit.needed_until = Some(point),
            Holds::Definition(index) => {
                let segment = &mut self.segments[index as usize];
                segment.end = segment.end.max(point);
            }
            Holds::Nothing => {}
        }
    }

    #[inline]
    fn write(&mut self, point: Point, instr: InstrId) {
        match self.values.last_mut().filter(|value| value.point.base() == point.base()) {
            Some(value) => value.instr = Some(instr),
            None => {
                self.segments.push(Segment {
                    start: point,
                    end: point.dead(),
                    value: self.values.len() as u32,
                });
                self.values.push(Value { point, instr: Some(instr) });
            }
        }
        self.visit(point).holds = Holds::Definition(self.values.len() as u32 - 1);
    }

    fn forget(&mut self, point: Point) {
        if self.values.last().is_none_or(|value| value.point.base() != point.base()) {
            self.visit(point).holds = Holds::Nothing;
        }
    }

    #[inline]
    fn visit(&mut self, point: Point) -> &mut Visit {
        if self.visits.last().is_none_or(|visit| visit.block != point.block()) {
            self.visits.push(Visit::new(point.block()));
        }
        let last = self.visits.len() - 1;
        &mut self.visits[last]
    }

    #[inline]
    fn finish(&mut self, paths: Option<Paths>) -> Option<Range> {
        if !self.values.is_empty() && self.visits.iter().any(|visit| visit.needed_until.is_some()) {
            self.cross_blocks(paths?);
        }
        Some(Range { segments: small(&self.segments), values: small(&self.values) })
    }

    #[inline(never)]
    fn cross_blocks(&mut self, paths: Paths) {
        self.search(paths);
        match self.only_definition(paths.cfg) {
            only @ Some(_) => self.visits.iter_mut().for_each(|visit| visit.entering = only),
            None => self.name_values(paths.cfg),
        }
        self.add_entering_segments();
    }

    /// Extends the range backwards.
    fn search(&mut self, Paths { cfg, shortcuts }: Paths) {
        self.flows.clear();
        self.passed.clear();
        self.places.resize(self.places.len().max(cfg.limit()), 0);
        let accessed = self.visits.len();
        for (place, visit) in (0..).zip(&self.visits) {
            // A PHI may name a block that the function lacks.
            self.places.get_mut(visit.block.index()).into_iter().for_each(|it| *it = place);
            self.pending.extend(visit.needed_until.map(|_| place));
        }
        while let Some(to) = self.pending.pop() {
            let block = self.visits[to as usize].block;
            let is_free = |run| Shortcuts::misses(run, &self.visits[..accessed], |visit| visit.block);
            match shortcuts.and_then(|all| all.longest(block, is_free)) {
                Some(shortcut) => {
                    self.passed.extend(shortcut.passed.iter().map(|&run| (run, to)));
                    self.need_at_end(shortcut.top, to);
                }
                None => cfg.predecessors(block).for_each(|source| self.need_at_end(source, to)),
            }
        }
    }

    #[inline(always)]
    fn need_at_end(&mut self, block: BlockId, to: u32) {
        let place = &mut self.places[block.index()];
        if self.visits.get(*place as usize).is_none_or(|visit| visit.block != block) {
            *place = self.visits.len() as u32;
            self.visits.push(Visit::new(block));
        }
        self.flows.push((*place, to));
        let visit = &mut self.visits[*place as usize];
        match visit.holds {
            Holds::Entering if visit.needed_until.replace(Point::end(block)).is_none() => {
                self.pending.push(*place)
            }
            Holds::Definition(index) => self.segments[index as usize].end = Point::end(block),
            Holds::Entering | Holds::Nothing => {}
        }
    }

    /// The one definition that every path from the entry brings, as in SSA form. As in LLVM, it then counts
    /// as live in the unreachable blocks on the way too.
    fn only_definition(&self, cfg: &Cfg) -> Option<u32> {
        let sources = self.flows.iter().map(|flow| self.visits[flow.0 as usize].holds);
        let mut sources = sources.filter(|&holds| holds != Holds::Entering);
        let Holds::Definition(index) = sources.next()? else { return None };
        let is_undefined = |entry| self.visits[entry as usize].needed_until.is_some();
        (sources.all(|holds| holds == Holds::Definition(index)) && !self.entry(cfg).is_some_and(is_undefined))
            .then_some(index)
    }

    fn entry(&self, cfg: &Cfg) -> Option<u32> {
        self.place(cfg.entry()?)
    }

    #[inline]
    fn place(&self, block: BlockId) -> Option<u32> {
        let place = *self.places.get(block.index())?;
        (self.visits.get(place as usize)?.block == block).then_some(place)
    }

    /// Take the graph in which a root leads to every definition and values flow along the edges. A block
    /// needs a join exactly if only the root dominates it there. Any other has its dominator's value.
    fn name_values(&mut self, cfg: &Cfg) {
        let entry = self.entry(cfg);
        let Self { visits, values, flows, graph, pending: joins, .. } = self;
        let (first_definition, root) = (visits.len() as u32, (visits.len() + values.len()) as u32);
        let leaving = |from: u32| match visits[from as usize].holds {
            Holds::Entering => Some(from),
            Holds::Definition(index) => Some(first_definition + index),
            Holds::Nothing => None,
        };
        graph.reset(root as usize + 1, flows.len() + values.len());
        for &(from, to) in &*flows {
            leaving(from).into_iter().for_each(|from| graph.add_edge(from, to));
        }
        (first_definition..root).for_each(|definition| graph.add_edge(root, definition));
        graph.search(root);
        let undefined =
            flows.iter().filter(|flow| leaving(flow.0).is_none_or(|node| !graph.is_reached(node)));
        joins.extend(undefined.map(|flow| flow.1).chain(entry).filter(|&to| graph.is_reached(to)));
        if !joins.is_empty() {
            joins.drain(..).for_each(|to| graph.add_edge(root, to));
            graph.search(root);
        }

        let dominated = graph.dominators().filter(|&(node, _)| node < first_definition);
        joins.extend(dominated.clone().filter(|it| it.1 == root).map(|it| it.0));
        joins.sort_unstable_by_key(|&at| visits[at as usize].block);
        for at in joins.drain(..) {
            let visit = &mut visits[at as usize];
            visit.entering = Some(values.len() as u32);
            values.push(Value { point: Point::start(visit.block), instr: None });
        }
        for (node, dominator) in dominated.filter(|it| it.1 != root) {
            visits[node as usize].entering =
                dominator.checked_sub(first_definition).or_else(|| visits[dominator as usize].entering);
        }
    }

    /// One for each block that needs a value and that a definition reaches, joined where they adjoin.
    fn add_entering_segments(&mut self) {
        let mut segments = std::mem::take(&mut self.segments);
        let defined = segments.len();
        let mut enter = |visit: &Visit| {
            let (Some(end), Some(value)) = (visit.needed_until, visit.entering) else { return };
            let start = Point::start(visit.block);
            match segments[defined..].last_mut() {
                Some(last) if last.value == value && last.end.adjoins(start) => last.end = end,
                _ => segments.push(Segment { start, end, value }),
            }
        };
        // Where the visits are dense, going through the blocks leaves little to sort.
        let (low, high) = self
            .visits
            .iter()
            .fold((u32::MAX, 0), |(low, high), visit| (low.min(visit.block.0), high.max(visit.block.0)));
        if (high - low) as usize <= 4 * self.visits.len() && (high as usize) < self.places.len() {
            (low..=high)
                .filter_map(|block| self.place(BlockId(block)))
                .for_each(|at| enter(&self.visits[at as usize]));
        } else {
            self.visits.iter().for_each(enter);
        }
        for &((first, last), to) in &self.passed {
            let (start, end) = (Point::start(first), Point::end(last));
            segments.extend(self.visits[to as usize].entering.map(|value| Segment { start, end, value }));
        }
        segments.sort_by_key(|segment| segment.start);
        segments.dedup_by(|next, segment| {
            let continues =
                next.value == segment.value && (next.start < segment.end || segment.end.adjoins(next.start));
            segment.end = if continues { segment.end.max(next.end) } else { segment.end };
            continues
        });
        self.segments = segments;
    }
}

/// A copy that takes no call for the commonest lengths.
#[inline]
fn small<T: Copy>(items: &[T]) -> SmallVec<[T; 2]> {
    match *items {
        [only] => SmallVec::from_buf_and_len([only; 2], 1),
        [first, second] => SmallVec::from_buf([first, second]),
        _ => SmallVec::from_slice(items),
    }
}
