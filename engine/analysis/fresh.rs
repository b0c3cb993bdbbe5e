//! Checks the incremental answers against those of a database that has seen no edit.

use std::fmt::Debug;

use rustc_hash::FxHashMap;

use super::{Analysed, Interval, Point, Range, physical_operands};
use crate::mir::InstrId;

impl Analysed {
    /// Asks every query of both, and describes the first difference.
    pub fn compare_with_fresh(&mut self) -> Result<(), String> {
        let fresh = &mut Self::new(self.function.clone(), self.target.clone());
        macro_rules! compare {
            ($($query:ident($($argument:expr)?)),*) => {$(
                same(stringify!($query), ($($argument)?), self.$query($($argument)?), fresh.$query($($argument)?))?;
            )*};
        }
        compare!(cfg(), dominators(), post_dominators(), loops(), frequencies(), highest_debug_number());
        compare!(reserved(), callee_saved(), pristine(), units_used(), units_defined(), masks_used());

        // The two leave different gaps, so points are compared through the instructions that they stand for.
        let mut translated = FxHashMap::default();
        for block in self.function.blocks().collect::<Vec<_>>() {
            compare!(predecessor_count(block), predecessors(block));
            compare!(units_live_out(block), needed_live_ins(block));
            let mut last = [Point::start(block); 2];
            for id in self.function.code(block).collect::<Vec<InstrId>>() {
                compare!(units_live_before(id), units_live_after(id));
                let points = [self.point(id), fresh.point(id)];
                let [ours, theirs] = [0, 1].map(|side| (points[side].block(), points[side].cmp(&last[side])));
                same("point", id, ours, theirs)?;
                translated.insert(points[0], points[1]);
                last = points;
            }
            // The bound on what debug instructions name may be looser than a fresh one.
            let values = self.function.all_instrs(block).filter(|&id| self.function.opcode(id).is_debug());
            let named: Vec<_> =
                values.flat_map(|id| physical_operands(&self.function, id)).map(|it| it.0).collect();
            for register in named {
                compare!(may_be_watched(register));
            }
        }
        for reg in self.function.vregs() {
            compare!(occurrences(reg), debug_occurrences(reg));
            let mut interval = Interval::clone(self.interval(reg));
            let lanes = interval.lanes.iter_mut().map(|lanes| &mut lanes.1);
            lanes.chain([&mut interval.main]).for_each(|range| translate(range, &translated));
            same("interval", reg, &interval, fresh.interval(reg))?;
        }
        Ok(())
    }
}

fn translate(range: &mut Range, translated: &FxHashMap<Point, Point>) {
    let ends = range.segments.iter_mut().flat_map(|segment| [&mut segment.start, &mut segment.end]);
    for point in ends.chain(range.values.iter_mut().map(|value| &mut value.point)) {
        if let Some(base) = translated.get(&point.base()) {
            *point = Point(base.0 + (point.0 - point.base().0));
        }
    }
}

fn same<T: PartialEq + Debug>(query: &str, of: impl Debug, kept: T, fresh: T) -> Result<(), String> {
    if kept == fresh {
        return Ok(());
    }
    Err(format!("`{query}` of {of:?} is out of date: it is {kept:?}, and a fresh analysis finds {fresh:?}"))
}
