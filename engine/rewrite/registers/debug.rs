//! Debug information through a merge or a split: each operand goes on naming its value, or names nothing.

use super::undef::placed_lanes;
use super::{operand_at, set_operand};
use crate::analysis::{Analysed, Interval, Occurrence, Point, Range};
use crate::mir::{Function, Reg, RegFlags, RegOperand, Substitution, VReg};
use crate::target::{LaneMask, SubReg};

/// A debug operand that names a member of a merge.
pub struct Location {
    at: Occurrence,
    point: Point,
    /// Its place in the merged register; `None` if it has none.
    sub: Option<SubReg>,
    /// Its lanes that are not live here, which another member may therefore have taken.
    lapsed: Vec<(LaneMask, Origin)>,
}

/// What is known of the value in lanes that are no longer live.
enum Origin {
    /// It was live up to this point of the same block.
    LiveUntil(Point),
    /// It comes from this one definition.
    DefinedAt(Point),
    Unknown,
}

pub fn locations(analysed: &mut Analysed, reg: VReg, place: SubReg) -> Vec<Location> {
    let target = analysed.target().clone();
    let mut locations = Vec::new();
    for at in analysed.debug_occurrences(reg) {
        let Some(operand) = operand_at(analysed.function(), at) else { continue };
        let (interval, point) = (analysed.interval(reg).clone(), place_of(analysed, at));
        let named = target.subreg_lanes(operand.sub);
        let lapsed = interval
            .parts()
            .filter(|(lanes, range)| lanes.overlaps(named) && range.value_at(point).is_none());
        let lapsed = lapsed.map(|(lanes, range)| {
            let origin = match (range.latest_in_block(point), range.values.as_slice()) {
                (Some(segment), _) => Origin::LiveUntil(segment.end),
                (None, [only]) => Origin::DefinedAt(only.point),
                (None, _) => Origin::Unknown,
            };
            (placed_lanes(&target, place, lanes & named, interval.whole), origin)
        });
        locations.push(Location {
            at,
            point,
            sub: target.compose(place, operand.sub),
            lapsed: lapsed.collect(),
        });
    }
    locations
}

pub fn follow_merge(analysed: &mut Analysed, into: VReg, locations: Vec<Location>) {
    for Location { at, point, sub, lapsed } in locations {
        let survives = lapsed.iter().all(|(lanes, origin)| {
            let interval = analysed.interval(into).clone();
            let mut parts = interval.parts().filter(|part| part.0.overlaps(*lanes));
            parts.all(|(_, range)| still_holds(analysed, range, origin, point))
        });
        point_at(analysed.function_mut(), at, sub.filter(|_| survives).map(|sub| (into, sub)));
    }
}

fn still_holds(analysed: &mut Analysed, merged: &Range, origin: &Origin, point: Point) -> bool {
    match *origin {
        Origin::LiveUntil(end) => {
            let definitions = &merged.values[..merged.values.partition_point(|value| value.instr.is_some())];
            let next = definitions.get(definitions.partition_point(|value| value.point < end));
            next.is_none_or(|next| next.point > point)
        }
        Origin::DefinedAt(definition) => {
            let keeps_value =
                merged.value_at(point).is_some_and(|it| merged.value_at(definition) == Some(it));
            (keeps_value || merged.values.len() == 1)
                && definition.block() != point.block()
                && analysed.dominators().dominates(definition.block(), point.block())
        }
        Origin::Unknown => false,
    }
}

/// An operand goes to the heir that last held all of its lanes.
pub fn follow_split(analysed: &mut Analysed, reg: VReg, before: &Interval, heirs: &[VReg]) {
    let operands = analysed.debug_occurrences(reg);
    if operands.is_empty() {
        return;
    }
    let mut holders = Vec::new();
    for (lanes, _) in before.parts() {
        let mut starts = Vec::new();
        for &heir in heirs {
            for (_, range) in analysed.interval(heir).parts().filter(|part| part.0.overlaps(lanes)) {
                starts
                    .extend(range.segments.iter().map(|segment| (segment.start, heir, segment.end.block())));
            }
        }
        starts.sort_unstable();
        let only = starts.first().map(|first| first.1).filter(|&first| starts.iter().all(|it| it.1 == first));
        holders.push((lanes, starts, only));
    }
    for at in operands {
        let Some(RegOperand { sub, .. }) = operand_at(analysed.function(), at) else { continue };
        let (point, named) = (place_of(analysed, at), analysed.target().subreg_lanes(sub));
        let mut found = holders.iter().filter(|it| it.0.overlaps(named)).map(|(_, starts, only)| {
            let last = starts[..starts.partition_point(|start| start.0 <= point)].last();
            last.filter(|start| start.2 >= point.block()).map(|start| start.1).or(*only)
        });
        let heir = found.next().flatten().filter(|&heir| found.all(|other| other == Some(heir)));
        point_at(analysed.function_mut(), at, heir.map(|heir| (heir, sub)));
    }
}

/// A definition with a `debug-instr-number` that a merge erases.
pub struct Numbered {
    reference: (u32, u32),
    point: Point,
    sub: SubReg,
}

pub fn numbered(analysed: &mut Analysed, (id, index): Occurrence, sub: SubReg) -> Option<Numbered> {
    let reference = (analysed.function().instr(id).debug_number?, index);
    Some(Numbered { reference, point: analysed.point(id), sub })
}

/// Sends references to an erased copy to the instruction that computed its value. Where values join
/// there is no such instruction, and the reference is left without a location.
pub fn substitute_numbers(analysed: &mut Analysed, into: VReg, erased: Vec<Numbered>, last: &mut u32) {
    for Numbered { reference, point, sub } in erased {
        let (interval, lanes) = (analysed.interval(into).clone(), analysed.target().subreg_lanes(sub));
        let parts = interval.parts().filter(|part| part.0.overlaps(lanes));
        let mut sources = parts.map(|(_, range)| range.values[range.value_at(point)? as usize].instr);
        let source = sources.next().flatten().filter(|&source| sources.all(|other| other == Some(source)));
        let Some(source) = source else { continue };
        let function = analysed.function_mut();
        let gives_value = |def: &RegOperand| {
            def.is_def() && def.reg == Reg::Virt(into) && [sub, SubReg::NONE].contains(&def.sub)
        };
        let Some((index, &def)) = function.instr(source).registers().find(|(_, def)| gives_value(def)) else {
            continue;
        };
        let number = function.instr(source).debug_number.unwrap_or_else(|| {
            *last = last.saturating_add(1);
            function.edit(source, |instr| *instr.debug_number.insert(*last))
        });
        let subreg = if def.sub == sub { 0 } else { sub.0.into() };
        function.substitutions.push(Substitution { from: reference, to: (number, index as u32), subreg });
    }
}

/// The point at which what a debug instruction sees is live.
fn place_of(analysed: &mut Analysed, (id, _): Occurrence) -> Point {
    let point = analysed.point(id);
    point.min(Point::last(point.block()))
}

fn point_at(function: &mut Function, at: Occurrence, place: Option<(VReg, SubReg)>) {
    let Some(old) = operand_at(function, at) else { return };
    let (reg, sub) = place.map_or((Reg::NONE, SubReg::NONE), |(reg, sub)| (Reg::Virt(reg), sub));
    set_operand(function, at, RegOperand { reg, sub, flags: old.flags & RegFlags::DEBUG_USE, ..old });
}
