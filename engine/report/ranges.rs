//! Draws live ranges beside the code: a column for each group of a register's lanes, and a colour for each value.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use super::Escaped;
use crate::analysis::{Analysed, Point};
use crate::mir::{Reg, VReg, instr_text, reg_text};
use crate::target::LaneMask;

const ROW: usize = 16;
const COLUMN: usize = 13;
/// The width of one character.
const LETTER: f64 = 7.3;
const COLOURS: u32 = 5;
/// Beyond this the drawing would be of no use, and the page slow.
const MAX_COLUMNS: usize = 400;

pub fn draw(page: &mut String, code: &mut Analysed) -> fmt::Result {
    let mut columns = Vec::new();
    for reg in code.function().vregs() {
        if columns.len() > MAX_COLUMNS {
            break;
        }
        let interval = code.interval(reg).clone();
        let parts = interval.parts().filter(|(_, range)| !range.segments.is_empty());
        columns.extend(parts.map(|(lanes, range)| {
            (lane_name(code, reg, lanes, interval.lanes.is_empty()), range.by_block().collect::<Vec<_>>())
        }));
    }
    if columns.is_empty() || columns.len() > MAX_COLUMNS {
        let reason = if columns.is_empty() {
            "No virtual register is live."
        } else {
            "There are too many ranges to draw."
        };
        return write!(page, "<p>{reason}</p>");
    }
    let (lines, rows) = lines(code);
    let longest = |texts: &mut dyn Iterator<Item = &String>| {
        (texts.map(String::len).max().unwrap_or(0) as f64 * LETTER) as usize
    };
    let (left, top) = (columns.len() * COLUMN + 8, longest(&mut columns.iter().map(|column| &column.0)) + 6);
    let width = left + longest(&mut lines.iter().map(|line| &line.0)) + 24;
    writeln!(page, "<svg width=\"{width}\" height=\"{}\">", top + lines.len() * ROW + 4)?;
    for (row, (text, is_label)) in lines.iter().enumerate() {
        let y = top + row * ROW;
        if *is_label {
            write!(page, "<rect class=\"band\" y=\"{y}\" width=\"{width}\" height=\"{ROW}\"/>")?;
        }
        let (x, class) = if *is_label { (left, "label") } else { (left + 14, "code") };
        writeln!(page, "<text class=\"{class}\" x=\"{x}\" y=\"{}\">{}</text>", y + ROW - 4, Escaped(text))?;
    }
    // A value starts just below the middle of its instruction's row, and ends just above it.
    let height_of = |point: Point, shift: isize| match rows.get(&point) {
        Some(row) if point.phase() == 'B' => top + row * ROW,
        _ => (top + rows.get(&point.base()).unwrap_or(&0) * ROW + ROW / 2).saturating_add_signed(shift),
    };
    for (index, (name, segments)) in columns.iter().enumerate() {
        let (x, name) = (index * COLUMN + 2, Escaped(name));
        writeln!(page, "<text transform=\"translate({} {}) rotate(-90)\">{name}</text>", x + 8, top - 4)?;
        for segment in segments {
            let (y, value) = (height_of(segment.start, 1), segment.value);
            let height = height_of(segment.end, -1).saturating_sub(y).max(4);
            write!(
                page,
                "<rect class=\"v{}\" x=\"{x}\" y=\"{y}\" width=\"8\" height=\"{height}\">",
                value % COLOURS
            )?;
            writeln!(page, "<title>{name}, value {value}</title></rect>")?;
        }
    }
    write!(page, "</svg>")
}

/// Each line of the code with whether it is a label, and the row of each instruction and of each block's start and end.
fn lines(code: &mut Analysed) -> (Vec<(String, bool)>, FxHashMap<Point, usize>) {
    let (mut lines, mut rows) = (Vec::new(), FxHashMap::default());
    for block in code.function().blocks().collect::<Vec<_>>() {
        rows.insert(Point::start(block), lines.len());
        lines.push((format!("bb.{}:", block.0), true));
        for id in code.function().code(block).collect::<Vec<_>>() {
            rows.entry(code.point(id)).or_insert(lines.len());
            lines.push((instr_text(code.function(), code.target(), id), false));
        }
        rows.insert(Point::end(block), lines.len());
    }
    (lines, rows)
}

fn lane_name(code: &Analysed, reg: VReg, lanes: LaneMask, is_whole: bool) -> String {
    let (target, name) = (code.target(), reg_text(code.function(), code.target(), Reg::Virt(reg)));
    let class = code.function().vreg(reg).class;
    let names_it = |&sub: &_| {
        target.subreg_lanes(sub) == lanes
            && class.is_some_and(|it| target.subclass_with_subreg(it, sub).is_some())
    };
    match target.subregs().find(names_it) {
        _ if is_whole => name,
        Some(sub) => format!("{name}.{}", target.subreg_name(sub)),
        None => format!("{name} {:#x}", lanes.0),
    }
}
