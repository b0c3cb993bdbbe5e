//! The live intervals of virtual registers: where each group of lanes is live, and which value it holds.

use std::iter::successors;

use petgraph::unionfind::UnionFind;
use smallvec::SmallVec;

use super::super::eval::within_limit;
use super::super::value::{List, Map, Object, Spans, Value, list};
use super::argument::{Code, OperandRef};
use super::collections::add_overlaps;
use super::{Machine, fault};
use crate::analysis::{Analysed, Interval, Point, Range, Segment, bundle, phi_source};
use crate::diagnostic::Diagnostic;
use crate::mir::{BlockId, Function, Instr, InstrId, Reg, RegFlags, VReg};
use crate::target::{LaneMask, Opcode, SubReg, Target};

builtins! {
    "Live intervals"

    /// The groups of a virtual register's lanes that are always defined and read together.
    Read "lane_groups(r: reg) -> [lanes]" |m, r: VReg| list(m.code.interval(r).parts().map(|part| part.0));
    /// The lanes of a virtual register that are live at a point.
    Read "live_lanes(r: reg, p: point) -> lanes" |m, r: VReg, p: Point| m.code.interval(r).lanes_at(p);
    /// Where some lane of it is live: the start and end of each segment, and where its value is defined.
    Read "segments(r: reg) -> [(point, point, point)]" |m, r: VReg| segments(&m.code.interval(r).main);
    /// The segments of the first group that has one of these lanes. Here and below, `none` is the register as one
    /// thing, which every definition gives a new value.
    Read "segments(r: reg, group: lanes?) -> [(point, point, point)]" |m, r: VReg, group: Option<LaneMask>|
        range(m.code.interval(r), group).map_or(Value::empty_list(), segments);
    /// The register's segments, where one that leaves a block goes on into the block with the next number.
    Read "long_segments(r: reg) -> [(point, point, point)]" |m, r: VReg| {
        let range = &m.code.interval(r).main;
        list(range.segments.iter().map(|it| (it.start, it.end, range.values[it.value as usize].point)))
    };
    /// Where the value that is live at the end of a block was defined.
    Read "value_leaving(r: reg, b: block) -> point?" |m, r: VReg, b: BlockId| {
        let range = &m.code.interval(r).main;
        range.value_out(b).map(|value| range.values[value as usize].point)
    };
    /// Where the value that a group holds at a point was defined, if it is live there.
    Read "value_at(r: reg, group: lanes?, p: point) -> point?" |m, r: VReg, group: Option<LaneMask>, p: Point|
        range(m.code.interval(r), group).and_then(|range| Some(range.values[range.value_at(p)? as usize].point));
    /// The instruction that defined that value; none also if paths join there.
    Read "definition_at(r: reg, group: lanes?, p: point) -> instr?" |m, r: VReg, group: Option<LaneMask>, p: Point|
        range(m.code.interval(r), group).and_then(|range| range.values[range.value_at(p)? as usize].instr);
    /// The values of such a group, in the sets that hang together. A value hangs on those that flow into it where
    /// paths join, and on the one that is live up to its definition.
    Read "connected_values(r: reg, group: lanes?) -> [[point]]" |m, r: VReg, group: Option<LaneMask>|
        range(&m.code.interval(r).clone(), group).map_or(Value::empty_list(), |range| connected_values(m.code, range));
    /// The distinct instructions that defined the live lanes that a use names, with `none` where paths join. For a PHI
    /// these are the lanes that leave the input's block, and for an `internal` use first those that its bundle has written.
    Read "definitions_read(use: operand) -> [instr?]" |m, op: OperandRef| definitions_read(m, op)?;
    /// Whether nothing reads the lanes of a virtual register that a definition writes, not even a later member of its bundle.
    Read "is_dead(def: operand) -> bool" |m, op: OperandRef| {
        let (reg, named, point) = named_lanes(m, op)?;
        let is_live = m.code.interval(reg).lanes_at(point.dead()).overlaps(named);
        let (function, target) = (m.function(), m.target);
        let mut later = bundle(function, op.0).skip(1).filter(|_| function.opcode(op.0) != Opcode::BUNDLE);
        !is_live && !later.any(|id| lanes_marked(function.instr(id), reg, RegFlags::INTERNAL, target).overlaps(named))
    };
    /// For each group of lanes, the ranges in which it holds something else than the result of an `IMPLICIT_DEF`.
    /// The value of each range is the register.
    Read "live_spans(r: reg) -> [lanes: spans<point, reg>]" |m, r: VReg| by_group(m.code, r, |function, range, spans| {
        let is_defined = |segment: &&Segment| {
            let definition = range.values[segment.value as usize].instr;
            definition.is_none_or(|id| function.opcode(id) != Opcode::IMPLICIT_DEF)
        };
        let mut segments = range.segments.iter().filter(is_defined).peekable();
        while let Some(&Segment { start, mut end, .. }) = segments.next() {
            while let Some(next) = segments.next_if(|next| end.adjoins(next.start)) {
                end = next.end;
            }
            spans.append(start, end, r);
        }
    });
    /// For each group of lanes, the moments at which instructions write it.
    Read "write_spans(r: reg) -> [lanes: spans<point, instr>]" |m, r: VReg| by_group(m.code, r, |_, range, spans| {
        range.values.iter().map_while(|it| Some((it.point, it.instr?))).for_each(|(at, id)| spans.append(at, at.dead(), id));
    });
    /// The values of two ranges that overlap in their points and in their lanes, if each side is a part of one
    /// register at the given index. It looks no further than the first `count`.
    Pure "overlapping(a: [lanes: spans<K, A>], a_at: subreg, b: [lanes: spans<K, B>], b_at: subreg, count: int) -> [(A, B)]"
        |m, a: &Map, a_at: SubReg, b: &Map, b_at: SubReg, count: usize| {
        let (mut pairs, placed) = (List::new(), |at, group: &Value| m.target.compose_lanes(at, group.get()));
        for (group, ours) in a.entries() {
            let lanes = placed(a_at, group);
            for (_, theirs) in b.entries().iter().filter(|(group, _)| lanes.overlaps(placed(b_at, group))) {
                add_overlaps(&mut pairs, ours.spans(), theirs.spans(), count);
            }
        }
        pairs
    };
    /// Paints each range of `other` in the same group of lanes.
    Update "paint(groups: [lanes: spans<K, V>], other: [lanes: spans<K, V>])" |_, groups: &mut Map, other: &Map|
        paint(groups, other, |_| true)?;
    /// The same, without the ranges that have one of these values.
    Update "paint(groups: [lanes: spans<K, V>], other: [lanes: spans<K, V>], except: set<V>)"
        |_, groups: &mut Map, other: &Map, except: &Map| paint(groups, other, |value| except.get(value).is_none())?;
}

fn paint(groups: &mut Map, other: &Map, is_wanted: impl Fn(&Value) -> bool) -> Result<(), Diagnostic> {
    for (group, spans) in other.entries() {
        let mut wanted = spans.spans().all().filter(|span| is_wanted(&span.value)).peekable();
        if wanted.peek().is_some() {
            let own = groups.entry(group, || Spans::default().into()).spans_mut();
            own.paint_all(wanted);
            within_limit(own.size())?;
        }
    }
    Ok(())
}

fn range(interval: &Interval, group: Option<LaneMask>) -> Option<&Range> {
    match group.filter(|_| !interval.lanes.is_empty()) {
        None => Some(&interval.main),
        Some(group) => interval.parts().find(|part| part.0.overlaps(group)).map(|part| part.1),
    }
}

fn segments(range: &Range) -> Value {
    list(range.by_block().map(|it| (it.start, it.end, range.values[it.value as usize].point)))
}

fn by_group(code: &mut Analysed, reg: VReg, fill: impl Fn(&Function, &Range, &mut Spans)) -> Value {
    let (interval, function) = code.interval_in(reg);
    let filled = |range| {
        let mut spans = Value::made(|| Object::Spans(Spans::default()));
        fill(function, range, spans.spans_mut());
        spans
    };
    match &interval.lanes[..] {
        [] => {
            let spans = filled(&interval.main);
            Value::made(|| Object::Map(Map::of(interval.whole.into(), spans)))
        }
        parts => parts.iter().map(|(lanes, range)| ((*lanes).into(), filled(range))).collect::<Map>().into(),
    }
}

/// An operand's virtual register, the lanes that it names, and the point of its instruction.
#[inline(always)]
fn named_lanes(machine: &mut Machine, op: OperandRef) -> Result<(VReg, LaneMask, Point), Diagnostic> {
    let Code(id) = super::argument::Argument::read(&op.0.into(), machine)?;
    match machine.function().instr(id).operands[op.1].as_reg().map(|it| (it.reg, it.sub)) {
        Some((Reg::Virt(reg), sub)) => Ok((reg, machine.target.subreg_lanes(sub), machine.code.point(id))),
        _ => fault("this operand is not a virtual register"),
    }
}

#[inline(always)]
fn definitions_read(machine: &mut Machine, op: OperandRef) -> Result<Value, Diagnostic> {
    let (reg, mut named, own_point) = named_lanes(machine, op)?;
    let (function, mut found) = (machine.function(), SmallVec::<[_; 8]>::new());
    let instr = function.instr(op.0);
    let point = phi_source(instr, op.1).map_or(own_point, Point::last);
    if instr.operands[op.1].as_reg().is_some_and(|it| it.flags.contains(RegFlags::INTERNAL)) {
        let earlier = |&id: &InstrId| function.previous_code(id).filter(|_| function.is_bundled(id));
        for id in successors(earlier(&op.0), earlier).filter(|&id| function.opcode(id) != Opcode::BUNDLE) {
            let written = lanes_marked(function.instr(id), reg, RegFlags::DEF, machine.target);
            found.extend(written.overlaps(named).then_some(Some(id)));
            named &= !written;
        }
    }
    for (_, range) in machine.code.interval(reg).parts().filter(|part| part.0.overlaps(named)) {
        let definition = range.value_at(point).map(|value| range.values[value as usize].instr);
        found.extend(definition.filter(|it| !found.contains(it)));
    }
    Ok(list(found))
}

/// The lanes of a register that an instruction names in operands with a flag.
fn lanes_marked(instr: &Instr, reg: VReg, flag: RegFlags, target: &Target) -> LaneMask {
    let marked = instr.registers().filter(|(_, it)| it.reg == Reg::Virt(reg) && it.flags.contains(flag));
    marked.fold(LaneMask::NONE, |lanes, (_, it)| lanes | target.subreg_lanes(it.sub))
}

fn connected_values(code: &mut Analysed, range: &Range) -> Value {
    if let [only] = range.values[..] {
        return list([list([only.point])]);
    }
    let mut sets = UnionFind::new(range.values.len());
    for (value, index) in range.values.iter().zip(0_u32..) {
        let mut hang_on = |earlier: Option<u32>| earlier.map(|earlier| sets.union(index, earlier));
        if value.instr.is_some() {
            hang_on(range.value_at(Point(value.point.0 - 1)));
        } else {
            for &block in code.predecessors(value.point.block()) {
                hang_on(range.value_out(block));
            }
        }
    }
    let mut members = Map::default();
    for (value, set) in range.values.iter().zip(sets.into_labeling()) {
        members.entry(&set.into(), || List::new().into()).list_mut().push(value.point.into());
    }
    list(members.entries().iter().map(|entry| entry.1.clone()))
}
