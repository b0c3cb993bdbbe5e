//! The view of live intervals, with LLVM's slot numbers.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use crate::analysis::{self, Analysed, Point};
use crate::mir::{BlockId, Reg, instr_text, reg_text};
use crate::target::Opcode;

#[derive(Serialize)]
pub struct Intervals {
    function: String,
    intervals: Vec<Interval>,
    blocks: Vec<Block>,
}

#[derive(Serialize)]
struct Interval {
    register: String,
    #[serde(flatten)]
    main: Range,
    lanes: Vec<Lanes>,
}

#[derive(Serialize)]
struct Lanes {
    mask: String,
    #[serde(flatten)]
    range: Range,
}

#[derive(Serialize)]
struct Range {
    segments: Vec<Segment>,
    values: Vec<Value>,
}

#[derive(Serialize)]
struct Segment {
    start: Slot,
    end: Slot,
    value: usize,
}

#[derive(Serialize)]
struct Value {
    slot: Slot,
    phi: bool,
}

#[derive(Serialize)]
struct Block {
    block: u32,
    start: Slot,
    end: Slot,
    instructions: Vec<Instruction>,
}

#[derive(Serialize)]
struct Instruction {
    slot: Slot,
    text: String,
}

/// LLVM's number for a point: sixteen for each block and each instruction before it, and the phase.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(u64);

pub struct Slots {
    numbers: FxHashMap<Point, Slot>,
    /// For each block, the last of those that follow it both in number and in the layout.
    run_ends: Vec<BlockId>,
}

impl Slots {
    pub fn of(analysed: &mut Analysed) -> Self {
        let (mut slots, mut number) = (FxHashMap::default(), 0);
        for block in analysed.function().blocks().collect::<Vec<_>>() {
            slots.insert(Point::start(block), Slot(number));
            for id in analysed.function().code(block).collect::<Vec<_>>() {
                let is_numbered = analysed.function().instr(id).opcode != Opcode::PSEUDO_PROBE;
                slots.entry(analysed.point(id)).or_insert_with(|| {
                    number += if is_numbered { 16 } else { 0 };
                    Slot(number)
                });
            }
            number += 16;
            slots.insert(Point::end(block), Slot(number));
        }
        let function = analysed.function();
        let mut run_ends: Vec<_> = (0..function.block_limit() as u32).map(BlockId).collect();
        for next in (1..run_ends.len()).rev() {
            if function.next_block(run_ends[next - 1]) == Some(BlockId(next as u32)) {
                run_ends[next - 1] = run_ends[next];
            }
        }
        Self { numbers: slots, run_ends }
    }

    pub fn get(&self, point: Point) -> Slot {
        Slot(self.numbers[&point.base()].0 + (point.0 - point.base().0))
    }

    /// Renumbers the values in the order of the layout, and joins the segments that meet between blocks.
    fn range(&self, range: &analysis::Range) -> Range {
        let mut values: Vec<_> =
            range.values.iter().map(|it| (it.instr.is_none(), self.get(it.point))).collect();
        let unsorted = values.clone();
        values.sort_unstable();
        let segment = |segment: analysis::Segment| Segment {
            start: self.get(segment.start),
            end: self.get(segment.end),
            value: values.partition_point(|&value| value < unsorted[segment.value as usize]),
        };
        let pieces = range.segments.iter().flat_map(|it| it.cut(|block| self.run_ends[block.index()]));
        let mut segments: Vec<_> = pieces.map(segment).collect();
        segments.sort_unstable_by_key(|segment| segment.start);
        segments.dedup_by(|next, segment| {
            let continues = (segment.end, segment.value) == (next.start, next.value);
            segment.end = if continues { next.end } else { segment.end };
            continues
        });
        segments.shrink_to_fit();
        Range { segments, values: values.into_iter().map(|(phi, slot)| Value { slot, phi }).collect() }
    }
}

impl Intervals {
    pub fn of(analysed: &mut Analysed) -> Self {
        let (slots, target) = (Slots::of(analysed), analysed.target().clone());
        let mut intervals = Vec::new();
        for reg in analysed.function().vregs() {
            if analysed.occurrences(reg).is_empty() {
                continue;
            }
            let interval = analysed.interval(reg).clone();
            let class = analysed.function().vreg(reg).class;
            let is_tracked =
                target.tracks_lanes() && class.is_some_and(|it| target.class_desc(it).disjoint_subregs);
            let lanes = interval.lanes.iter().filter(|_| is_tracked);
            intervals.push(Interval {
                register: reg_text(analysed.function(), &target, Reg::Virt(reg)),
                main: slots.range(&interval.main),
                lanes: lanes
                    .map(|(mask, it)| Lanes { mask: format!("{:016X}", mask.0), range: slots.range(it) })
                    .collect(),
            });
        }
        let mut blocks = Vec::new();
        for block in analysed.function().blocks().collect::<Vec<_>>() {
            let code: Vec<_> = analysed.function().code(block).collect();
            let instructions = code.into_iter().map(|id| Instruction {
                slot: slots.get(analysed.point(id)),
                text: instr_text(analysed.function(), &target, id),
            });
            let (start, end) = (slots.get(Point::start(block)), slots.get(Point::end(block)));
            blocks.push(Block { block: block.0, start, end, instructions: instructions.collect() });
        }
        Self { function: analysed.function().name.clone(), intervals, blocks }
    }
}

impl Display for Intervals {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "Live intervals for machine function: {}:", self.function)?;
        for Interval { register, main, lanes } in &self.intervals {
            write!(out, "{register} {main}")?;
            lanes.iter().try_for_each(|Lanes { mask, range }| write!(out, " L{mask} {range}"))?;
            writeln!(out)?;
        }
        for Block { block, start, instructions, .. } in &self.blocks {
            writeln!(out, "\n{start}\tbb.{block}:")?;
            instructions
                .iter()
                .try_for_each(|Instruction { slot, text }| writeln!(out, "{slot}\t  {text}"))?;
        }
        Ok(())
    }
}

impl Display for Range {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.segments.is_empty() {
            return out.write_str("EMPTY");
        }
        self.segments
            .iter()
            .try_for_each(|Segment { start, end, value }| write!(out, "[{start},{end}:{value})"))?;
        for (number, Value { slot, phi }) in self.values.iter().enumerate() {
            write!(out, " {number}@{slot}{}", if *phi { "-phi" } else { "" })?;
        }
        Ok(())
    }
}

impl Display for Slot {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.0 & !3, Point(self.0).phase())
    }
}

impl Serialize for Slot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
