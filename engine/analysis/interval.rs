//! Where a virtual register is live, lane by lane, and which value it holds there.

use smallvec::SmallVec;

use super::Point;
use crate::mir::{BlockId, InstrId};
use crate::target::LaneMask;

#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// In ascending order. None crosses the end of a block.
    pub segments: SmallVec<[Segment; 1]>,
    /// The definitions in ascending order, then the joins.
    pub values: SmallVec<[Value; 1]>,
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
    pub fn lanes_at(&self, point: Point) -> LaneMask {
        let live = self.parts().filter(|(_, range)| range.value_at(point).is_some());
        live.fold(LaneMask::NONE, |all, (lanes, _)| all | lanes)
    }

    /// The ranges of the lanes; for a register that is only named whole, the main range.
    pub fn parts(&self) -> impl Iterator<Item = (LaneMask, &Range)> {
        let whole = self.lanes.is_empty().then_some((self.whole, &self.main));
        self.lanes.iter().map(|(lanes, range)| (*lanes, range)).chain(whole)
    }
}

impl Range {
    /// At an instruction's own point, this is the value that it reads.
    pub fn value_at(&self, point: Point) -> Option<u32> {
        let segment = self.segments.get(self.segments.partition_point(|segment| segment.end <= point))?;
        (segment.start <= point).then_some(segment.value)
    }

    /// The value that is live at the end of a block, for a successor or one of its PHIs.
    pub fn value_out(&self, block: BlockId) -> Option<u32> {
        self.value_at(Point::last(block))
    }
}
