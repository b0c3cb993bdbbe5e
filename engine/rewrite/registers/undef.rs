//! The `undef` flags of a register that has been merged or split.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{operand_at, set_operand};
use crate::analysis::{Analysed, Interval, Occurrence, Point, phi_source};
use crate::mir::{RegFlags, RegOperand, VReg};
use crate::target::{LaneMask, SubReg, Target};

/// The liveness of all the members of a merge together, in the lanes of the merged register.
pub struct LiveLanes {
    lanes: Steps,
    /// Where some member's main range is live.
    any: Steps,
    /// The same without the instruction that starts a value afresh. On a target that does not track lanes,
    /// this decides: its registers have bits that belong to no lane, such as the top half of a wide one.
    carried: Steps,
}

impl LiveLanes {
    pub fn new(
        analysed: &mut Analysed,
        intervals: &[(Arc<Interval>, SubReg)],
        members: &[(VReg, SubReg)],
    ) -> Self {
        let target = analysed.target().clone();
        let (mut lanes, mut any, mut carried) = (Vec::new(), Vec::new(), Vec::new());
        for ((interval, place), &(reg, _)) in intervals.iter().zip(members) {
            for (part, range) in interval.parts() {
                let part = placed_lanes(&target, *place, part, interval.whole);
                lanes.extend(range.segments.iter().map(|segment| (segment.start, segment.end, part)));
            }
            let mut updates = FxHashSet::default();
            for at in analysed.occurrences(reg).to_vec() {
                if operand_at(analysed.function(), at).is_some_and(|it| it.is_def() && it.reads()) {
                    updates.insert(analysed.point(at.0));
                }
            }
            for segment in &interval.main.segments {
                let (start, end) = (segment.start, segment.end);
                any.push((start, end, LaneMask(1)));
                let is_fresh = start != start.base() && !updates.contains(&start.base());
                carried.push((if is_fresh { Point(start.dead().0 + 1) } else { start }, end, LaneMask(1)));
            }
        }
        Self { lanes: Steps::new(lanes), any: Steps::new(any), carried: Steps::new(carried) }
    }

    pub fn is_live(&self, point: Point) -> bool {
        !self.any.at(point).is_empty()
    }

    /// Makes a partial definition `undef` exactly if nothing else of the register lives across it.
    pub fn set_flags(&self, analysed: &mut Analysed, operands: &mut [(Occurrence, RegOperand)]) {
        let written = written_lanes(analysed, operands);
        for (at, def) in operands.iter_mut().filter(|(_, it)| it.is_def() && it.sub != SubReg::NONE) {
            let point = analysed.point(at.0);
            let across = match analysed.target().tracks_lanes() {
                true => self.lanes.at(point.dead()) & !written[&point],
                false => self.carried.at(point.dead()),
            };
            def.flags.set(RegFlags::UNDEF, across.is_empty());
        }
    }
}

/// Marks the uses that read no live lane and the partial definitions that keep none, now that copies
/// have gone or operands have left. Lanes that were not live `before` do not count.
pub fn mark_undefined(analysed: &mut Analysed, reg: VReg, before: Option<&Interval>) {
    let target = analysed.target().clone();
    let interval = analysed.interval(reg).clone();
    let occurrences = analysed.occurrences(reg).to_vec();
    let operands: Vec<_> =
        occurrences.into_iter().filter_map(|at| Some((at, operand_at(analysed.function(), at)?))).collect();
    let written = written_lanes(analysed, &operands);
    let mut undefined = Vec::new();
    for &(at, operand) in operands.iter().filter(|(_, operand)| operand.reads()) {
        let point = match phi_source(analysed.function().instr(at.0), at.1 as usize) {
            Some(source) => Point::last(source),
            None => analysed.point(at.0),
        };
        let live = interval.lanes_at(point) & before.map_or(LaneMask::ALL, |before| before.lanes_at(point));
        let is_undefined = if !target.tracks_lanes() {
            interval.main.value_at(point).is_none()
        } else if operand.is_def() {
            !(live & !written[&point]).overlaps(interval.lanes_at(point.dead()))
        } else {
            !live.overlaps(target.subreg_lanes(operand.sub))
        };
        if is_undefined {
            undefined.push((at, RegOperand { flags: operand.flags | RegFlags::UNDEF, ..operand }));
        }
    }
    undefined.into_iter().for_each(|(at, operand)| set_operand(analysed.function_mut(), at, operand));
}

/// The lanes that some of a member's lanes become when the member goes to `place`.
pub fn placed_lanes(target: &Target, place: SubReg, lanes: LaneMask, whole: LaneMask) -> LaneMask {
    match place {
        _ if lanes.contains(whole) => target.subreg_lanes(place),
        SubReg::NONE => lanes,
        _ => target.compose_lanes(place, lanes),
    }
}

fn written_lanes(
    analysed: &mut Analysed,
    operands: &[(Occurrence, RegOperand)],
) -> FxHashMap<Point, LaneMask> {
    let mut written = FxHashMap::<_, LaneMask>::default();
    for (at, def) in operands.iter().filter(|(_, operand)| operand.is_def()) {
        *written.entry(analysed.point(at.0)).or_default() |= analysed.target().subreg_lanes(def.sub);
    }
    written
}

/// The union of overlapping stretches of lanes: the points at which it changes, with what it becomes.
struct Steps(Vec<(Point, LaneMask)>);

impl Steps {
    fn new(stretches: Vec<(Point, Point, LaneMask)>) -> Self {
        let stretches = stretches.into_iter().filter(|(start, end, _)| start < end);
        let mut events: Vec<_> =
            stretches.flat_map(|(start, end, it)| [(start, 1, it), (end, -1, it)]).collect();
        events.sort_unstable_by_key(|event| event.0);
        let (mut counts, mut live) = ([0; 64], 0);
        let step = |(point, change, LaneMask(mut lanes)): (Point, i32, LaneMask)| {
            while lanes != 0 {
                let lane = lanes.trailing_zeros();
                counts[lane as usize] += change;
                live = live & !(1 << lane) | u64::from(counts[lane as usize] > 0) << lane;
                lanes &= lanes - 1;
            }
            (point, LaneMask(live))
        };
        Self(events.into_iter().map(step).collect())
    }

    fn at(&self, point: Point) -> LaneMask {
        self.0[..self.0.partition_point(|step| step.0 <= point)].last().map_or(LaneMask::NONE, |step| step.1)
    }
}
