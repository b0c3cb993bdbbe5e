//! Computes an interval from a register's accesses, in time that follows its size and not the function's.
//!
//! Each range takes a walk through the blocks that name the register and, if a value may enter one, a [`Crossing`].

use std::cell::RefCell;

use smallvec::SmallVec;

use super::accesses::{Access, Accesses, Kind};
use super::crossing::{Crossing, Leaves, Outline, Paths, Source};
use super::{Interval, Point, Range, Segment, Value};
use crate::mir::{BlockId, InstrId};
use crate::target::LaneMask;

thread_local! {
    static BUILDER: RefCell<Builder> = RefCell::default();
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
    /// The blocks with accesses, in ascending order.
    visits: Vec<Visit>,
    crossing: Crossing,
    /// Memory for the next `segments`.
    spare: Vec<Segment>,
}

struct Visit {
    block: BlockId,
    /// How far the value that enters the block is read.
    read_until: Option<Point>,
    holds: Holds,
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
    fn outline(&self) -> Outline {
        let leaves = match self.holds {
            Holds::Entering => Leaves::Entering,
            Holds::Definition(_) => Leaves::Definition,
            Holds::Nothing => Leaves::Nothing,
        };
        Outline { block: self.block, reads_entering: self.read_until.is_some(), leaves }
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
            Holds::Entering => visit.read_until = Some(point),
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
            self.visits.push(Visit { block: point.block(), read_until: None, holds: Holds::Entering });
        }
        let last = self.visits.len() - 1;
        &mut self.visits[last]
    }

    #[inline]
    fn finish(&mut self, paths: Option<Paths>) -> Option<Range> {
        if !self.values.is_empty() && self.visits.iter().any(|visit| visit.read_until.is_some()) {
            self.cross_blocks(paths?);
        }
        Some(Range { segments: small(&self.segments), values: small(&self.values) })
    }

    #[inline(never)]
    fn cross_blocks(&mut self, paths: Paths) {
        let Self { segments, values, visits, crossing, spare } = self;
        crossing.solve(visits.iter().map(Visit::outline), paths);
        let first_join = values.len() as u32;
        values.extend(crossing.joins.iter().map(|&block| Value { point: Point::start(block), instr: None }));
        let value_of = |source: Source| match visits.get(source as usize).map(|visit| visit.holds) {
            Some(Holds::Definition(index)) => index,
            _ => first_join + (source - visits.len() as u32),
        };
        let mut through = (crossing.through.iter())
            .map(|&((first, last), source)| Segment {
                start: Point::start(first),
                end: Point::end(last),
                value: value_of(source),
            })
            .peekable();
        std::mem::swap(segments, spare);
        segments.clear();
        let mut defined = spare.iter().copied().peekable();
        for (visit, found) in visits.iter().zip(crossing.visits()) {
            let (start, end) = (Point::start(visit.block), Point::end(visit.block));
            let leaving = found.is_wanted_at_end.then_some(visit.holds);
            while let Some(earlier) = through.next_if(|it| it.start < start) {
                append(segments, earlier);
            }
            let until = if leaving == Some(Holds::Entering) { Some(end) } else { visit.read_until };
            if let Some((end, source)) = until.zip(found.entering) {
                append(segments, Segment { start, end, value: value_of(source) });
            }
            while let Some(own) = defined.next_if(|it| it.start < end) {
                let leaves = leaving == Some(Holds::Definition(own.value));
                append(segments, if leaves { Segment { end, ..own } } else { own });
            }
        }
        through.for_each(|later| append(segments, later));
    }
}

/// Adds a segment that starts no earlier than the last, and joins the two if they are of one value and touch.
#[inline]
fn append(segments: &mut Vec<Segment>, next: Segment) {
    match segments.last_mut() {
        Some(last) if last.value == next.value && (next.start < last.end || last.end.adjoins(next.start)) => {
            last.end = last.end.max(next.end);
        }
        _ => segments.push(next),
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
