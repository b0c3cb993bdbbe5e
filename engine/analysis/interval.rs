//! Where a virtual register is live, lane by lane, and which value it holds there.

use smallvec::SmallVec;

use super::Point;
use crate::mir::{BlockId, InstrId};
use crate::target::LaneMask;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    /// The register as one thing. A partial definition without `undef` reads it and starts a new value.
    pub main: Range,
    /// The groups of lanes that no operand tells apart, in ascending order, without those that are never
    /// defined. Empty if the register is only ever named whole.
    pub lanes: Vec<(LaneMask, Range)>,
    /// All the lanes of the register's class.
    pub whole: LaneMask,
}

/// The points that lie on a path from a definition to a read of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Range {
    /// In ascending order. One that reaches the end of a block goes on into the block with the next number, if that is
    /// entered with the same value.
    pub segments: SmallVec<[Segment; 2]>,
    /// The definitions in ascending order, then the joins.
    pub values: SmallVec<[Value; 2]>,
}

/// From `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Segment {
    pub start: Point,
    pub end: Point,
    /// An index into [`Range::values`].
    pub value: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub point: Point,
    /// `None` at the start of a block where different values meet, or a value meets an undefined register.
    pub instr: Option<InstrId>,
}

impl Interval {
    #[inline]
    pub fn lanes_at(&self, point: Point) -> LaneMask {
        if self.lanes.is_empty() {
            return self.main.value_at(point).map_or(LaneMask::NONE, |_| self.whole);
        }
        let live = self.parts().filter(|(_, range)| range.value_at(point).is_some());
        live.fold(LaneMask::NONE, |all, (lanes, _)| all | lanes)
    }

    /// The ranges of the lanes; for a register that is only named whole, the main range.
    pub fn parts(&self) -> impl Iterator<Item = (LaneMask, &Range)> {
        let whole = self.lanes.is_empty().then_some((self.whole, &self.main));
        self.lanes.iter().map(|(lanes, range)| (*lanes, range)).chain(whole)
    }
}

impl Segment {
    /// Its pieces. Each goes from some block to the end of the one that `last` names for it, at most.
    pub fn cut(self, last: impl Fn(BlockId) -> BlockId) -> impl Iterator<Item = Self> {
        let piece =
            move |first: BlockId| (first <= self.end.block()).then(|| self.within(first, last(first)));
        std::iter::successors(piece(self.start.block()), move |it| piece(BlockId(it.end.block().0 + 1)))
    }

    fn within(self, first: BlockId, last: BlockId) -> Self {
        Self { start: self.start.max(Point::start(first)), end: self.end.min(Point::end(last)), ..self }
    }
}

impl Range {
    /// At an instruction's own point, this is the value that it reads.
    pub fn value_at(&self, point: Point) -> Option<u32> {
        let segment = self.segments.get(self.segments.partition_point(|segment| segment.end <= point))?;
        (segment.start <= point && point < Point::end(point.block())).then_some(segment.value)
    }

    /// The segments, cut at the ends of blocks.
    pub fn by_block(&self) -> impl Iterator<Item = Segment> {
        self.segments.iter().flat_map(|segment| segment.cut(|block| block))
    }

    /// The last segment to start at or before a point, as far as it is in the point's block.
    pub fn latest_in_block(&self, point: Point) -> Option<Segment> {
        let latest = self.segments[..self.segments.partition_point(|it| it.start <= point)].last()?;
        (latest.end.block() >= point.block()).then(|| latest.within(point.block(), point.block()))
    }

    /// The value that is live at the end of a block, for a successor or one of its PHIs.
    pub fn value_out(&self, block: BlockId) -> Option<u32> {
        self.value_at(Point::last(block))
    }
}
