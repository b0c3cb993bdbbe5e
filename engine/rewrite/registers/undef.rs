//! The `undef` flags of a register that has been merged or split.

use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{operand_at, set_operand};
use crate::analysis::{Analysed, Interval, Occurrence, Point, Segment, is_early, phi_source};
use crate::mir::{RegFlags, RegOperand, VReg};
use crate::target::{LaneMask, SubReg, Target};

/// The interval of a member of a merge, and its place in the merged register.
type Placed = (Arc<Interval>, SubReg);

/// Some lanes, from a point up to another.
type Stretch = (Point, Point, LaneMask);

/// Where some member's main range is live, at and just after the instructions with these points.
pub fn any_live(intervals: &[Placed], points: &[Point]) -> Samples {
    let segments = intervals.iter().flat_map(|(interval, _)| &interval.main.segments);
    let points = points.iter().flat_map(|&point| [point, point.dead()]);
    Samples::new(points, segments.map(|segment| (segment.start, segment.end, LaneMask(1))))
}

/// Makes a partial definition `undef` exactly if nothing else of the merged register lives across it; but see [`carried`].
pub fn set_flags(
    analysed: &mut Analysed,
    intervals: &[Placed],
    members: &[(VReg, SubReg)],
    operands: &mut [(Occurrence, RegOperand)],
) {
    let is_partial = |operand: &RegOperand| operand.is_def() && operand.sub != SubReg::NONE;
    let partial = operands.iter().filter(|(_, operand)| is_partial(operand));
    let points: Vec<_> = partial.map(|(at, def)| crossing(analysed, *at, def)).collect();
    if points.is_empty() {
        return;
    }
    let after = points.iter().copied();
    let (live, written) = match analysed.target().tracks_lanes() {
        true => {
            (Samples::new(after, live_lanes(analysed.target(), intervals)), written_lanes(analysed, operands))
        }
        false => (Samples::new(after, carried(analysed, intervals, members)), FxHashMap::default()),
    };
    for ((_, def), point) in operands.iter_mut().filter(|(_, operand)| is_partial(operand)).zip(points) {
        let across = live.at(point) & !written.get(&point).copied().unwrap_or_default();
        def.flags.set(RegFlags::UNDEF, across.is_empty());
    }
}

/// The point at which what lives across a definition is live. An early clobber is crossed by its instruction's inputs too.
fn crossing(analysed: &mut Analysed, (id, index): Occurrence, def: &RegOperand) -> Point {
    let point = analysed.point(id);
    match is_early(analysed.function().instr(id), index as usize, def, analysed.target()) {
        true => point.early_clobber(),
        false => point.dead(),
    }
}

/// The liveness of all the members together, in the lanes of the merged register.
fn live_lanes(target: &Target, intervals: &[Placed]) -> impl Iterator<Item = Stretch> {
    intervals.iter().flat_map(move |(interval, place)| {
        interval.parts().flat_map(move |(part, range)| {
            let part = placed_lanes(target, *place, part, interval.whole);
            range.segments.iter().map(move |segment| (segment.start, segment.end, part))
        })
    })
}

/// The main ranges without the instruction that starts a value afresh. On a target that does not track lanes, this
/// decides: its registers have bits that belong to no lane, such as the top half of a wide one.
///
/// An instruction that also reads the member starts nothing afresh: at an `undef` result, llc's fast allocator
/// would break a tie.
fn carried(analysed: &mut Analysed, intervals: &[Placed], members: &[(VReg, SubReg)]) -> Vec<Stretch> {
    let mut carried = Vec::new();
    for ((interval, _), &(reg, _)) in intervals.iter().zip(members) {
        let mut updates = FxHashSet::default();
        for same in SmallVec::<[_; 8]>::from_slice(analysed.occurrences(reg)).chunk_by(|a, b| a.0 == b.0) {
            let operands = || same.iter().filter_map(|&at| operand_at(analysed.function(), at));
            if operands().any(|it| it.is_def()) && operands().any(|it| it.reads()) {
                updates.insert(analysed.point(same[0].0));
            }
        }
        for &Segment { start, end, .. } in &interval.main.segments {
            let past_start = Point(start.dead().0 + 1);
            let (start, end) = match start == start.base() {
                true => (start, end),
                // An update counts even if its result is dead.
                false if updates.contains(&start.base()) => (start, end.max(past_start)),
                false => (past_start, end),
            };
            carried.push((start, end, LaneMask(1)));
        }
    }
    carried
}

/// Marks the uses that read no live lane and the partial definitions that keep none, now that copies
/// have gone or operands have left. Lanes that were not live `before` do not count.
pub fn mark_undefined(analysed: &mut Analysed, reg: VReg, before: Option<&Interval>) {
    let target = analysed.target().clone();
    let occurrences = analysed.occurrences(reg).to_vec();
    let mut operands: Vec<_> =
        occurrences.into_iter().filter_map(|at| Some((at, operand_at(analysed.function(), at)?))).collect();
    if let Some(before) = before.filter(|_| target.tracks_lanes()) {
        mark_fresh_starts(analysed, &mut operands, before);
    }
    let own = analysed.interval(reg).clone();
    // A part that has no definition is yet to get one.
    let interval = before.filter(|_| own.main.values.is_empty()).unwrap_or(&own);
    let written =
        if target.tracks_lanes() { written_lanes(analysed, &operands) } else { FxHashMap::default() };
    let mut undefined = Vec::new();
    for &(at, operand) in operands.iter().filter(|(_, operand)| operand.reads()) {
        let point = match phi_source(analysed.function().instr(at.0), at.1 as usize) {
            Some(source) => Point::last(source),
            None => analysed.point(at.0),
        };
        let live =
            || interval.lanes_at(point) & before.map_or(LaneMask::ALL, |before| before.lanes_at(point));
        let is_undefined = if !target.tracks_lanes() {
            interval.main.value_at(point).is_none()
        } else if operand.is_def() {
            let across = crossing(analysed, at, &operand);
            !(live() & !written[&across]).overlaps(interval.lanes_at(across))
        } else {
            !live().overlaps(target.subreg_lanes(operand.sub))
        };
        if is_undefined {
            undefined.push((at, RegOperand { flags: operand.flags | RegFlags::UNDEF, ..operand }));
        }
    }
    undefined.into_iter().for_each(|(at, operand)| set_operand(analysed.function_mut(), at, operand));
}

/// Marks the partial definitions at which none of the other lanes that the register defines was live. That takes no
/// interval. Unmarked, such a definition would seem to keep the register live round every loop that it is in.
fn mark_fresh_starts(analysed: &mut Analysed, operands: &mut [(Occurrence, RegOperand)], before: &Interval) {
    let target = analysed.target().clone();
    let defs = operands.iter().filter(|(_, operand)| operand.is_def());
    let defined = defs.fold(LaneMask::NONE, |all, (_, def)| all | target.subreg_lanes(def.sub));
    for (at, def) in operands.iter_mut().filter(|(_, operand)| operand.is_def() && operand.reads()) {
        if !before.lanes_at(analysed.point(at.0)).overlaps(defined & !target.subreg_lanes(def.sub)) {
            def.flags |= RegFlags::UNDEF;
            set_operand(analysed.function_mut(), *at, *def);
        }
    }
}

/// The lanes that some of a member's lanes become when the member goes to `place`.
pub fn placed_lanes(target: &Target, place: SubReg, lanes: LaneMask, whole: LaneMask) -> LaneMask {
    match place {
        _ if lanes.contains(whole) => target.subreg_lanes(place),
        SubReg::NONE => lanes,
        _ => target.compose_lanes(place, lanes),
    }
}

/// The lanes that have been written by the [`crossing`] of each definition.
fn written_lanes(
    analysed: &mut Analysed,
    operands: &[(Occurrence, RegOperand)],
) -> FxHashMap<Point, LaneMask> {
    let defs = operands.iter().filter(|(_, operand)| operand.is_def());
    let mut written = FxHashMap::<_, LaneMask>::with_capacity_and_hasher(defs.clone().count(), FxBuildHasher);
    for (at, def) in defs {
        let (point, lanes) = (crossing(analysed, *at, def), analysed.target().subreg_lanes(def.sub));
        *written.entry(point).or_default() |= lanes;
        if point != point.dead() {
            *written.entry(point.dead()).or_default() |= lanes;
        }
    }
    written
}

/// The union of overlapping stretches, at a few points. Most stretches have none of those, and cost only a search.
pub struct Samples(Vec<(Point, LaneMask)>);

impl Samples {
    fn new(points: impl Iterator<Item = Point>, stretches: impl IntoIterator<Item = Stretch>) -> Self {
        let mut samples: Vec<_> = points.map(|point| (point, LaneMask::NONE)).collect();
        if samples.is_empty() {
            return Self(samples);
        }
        samples.sort_unstable();
        let mut events = Vec::new();
        for (start, end, lanes) in stretches {
            let first = samples.partition_point(|it| it.0 < start);
            if samples.get(first).is_some_and(|it| it.0 < end) {
                events.extend([(first, 1, lanes), (samples.partition_point(|it| it.0 < end), -1, lanes)]);
            }
        }
        events.sort_unstable_by_key(|event| event.0);
        let (mut events, mut counts, mut live) = (events.into_iter().peekable(), [0; 64], 0);
        for (index, sample) in samples.iter_mut().enumerate() {
            while let Some((_, change, LaneMask(mut lanes))) = events.next_if(|event| event.0 == index) {
                while lanes != 0 {
                    let lane = lanes.trailing_zeros();
                    counts[lane as usize] += change;
                    live = live & !(1 << lane) | u64::from(counts[lane as usize] > 0) << lane;
                    lanes &= lanes - 1;
                }
            }
            sample.1 = LaneMask(live);
        }
        Self(samples)
    }

    /// The point must be one of those that were sampled.
    pub fn at(&self, point: Point) -> LaneMask {
        self.0[self.0.partition_point(|sample| sample.0 < point)].1
    }
}
