//! Tells what has changed in a function since it was last asked, as lines marked `-` and `+`.

use std::fmt::Write;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{function_text, instr_text, text};
use crate::diff;
use crate::mir::{BlockId, Change, Function, InstrId, Reg, VReg};
use crate::target::Target;

/// A function with more instructions or blocks than this is not printed whole for each question.
const SMALL: usize = 200;

/// Holds the text as it was.
pub enum Tracker {
    /// The changes are a diff with one line of context.
    Whole(String),
    /// The changes are the parts that were edited, under the labels of their blocks. The YAML is left out.
    Parts(FxHashMap<Part, Printed>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Instr(InstrId),
    /// A block's label, place, successors and live-ins.
    Head(BlockId),
    Class(VReg),
}

pub struct Printed {
    block: Option<BlockId>,
    lines: String,
}

impl Tracker {
    pub fn new(function: &mut Function, target: &Target) -> Self {
        if function.every_instr().nth(SMALL).is_none() && function.blocks().nth(SMALL).is_none() {
            return Self::Whole(function_text(function, target));
        }
        function.take_watched_changes();
        let instrs = function.blocks().flat_map(|block| function.all_instrs(block)).map(Part::Instr);
        let parts = instrs.chain(function.blocks().map(Part::Head)).chain(function.vregs().map(Part::Class));
        Self::Parts(parts.filter_map(|part| Some((part, part.print(function, target)?))).collect())
    }

    pub fn changes(&mut self, function: &mut Function, target: &Target) -> String {
        let known = match self {
            Self::Parts(known) => known,
            Self::Whole(known) => {
                let old = std::mem::replace(known, function_text(function, target));
                return diff::changes(&old, known);
            }
        };
        let (mut changes, mut last_block) = (String::new(), None);
        for (part, has_moved) in edited_parts(function) {
            let new = part.print(function, target);
            let old = known.remove(&part);
            for (mark, this, other) in [('-', &old, &new), ('+', &new, &old)] {
                let Some(Printed { block, lines }) = this else { continue };
                let stays =
                    |line| !has_moved && other.iter().flat_map(|it| it.lines.lines()).any(|it| it == line);
                for line in lines.lines().filter(|&line| !stays(line)) {
                    if let Some(block) = block.filter(|&block| last_block.replace(block) != Some(block)) {
                        _ = writeln!(changes, "   bb.{}:", block.0);
                    }
                    _ = writeln!(changes, "{mark}{line}");
                }
            }
            known.extend(new.map(|new| (part, new)));
        }
        changes
    }
}

/// In the order of their first edits, and with whether each is an instruction that was put in its place.
fn edited_parts(function: &mut Function) -> IndexMap<Part, bool, FxBuildHasher> {
    let mut parts = IndexMap::default();
    for change in function.take_watched_changes() {
        let part = match change {
            Change::Placed(id) | Change::Removed(id, _) | Change::Edited(id) | Change::Renamed(id, _) => {
                Part::Instr(id)
            }
            Change::Layout(id) | Change::Successors(id) | Change::LiveIns(id) | Change::Attributes(id) => {
                Part::Head(id)
            }
            Change::Register(reg) => Part::Class(reg),
            _ => continue,
        };
        *parts.entry(part).or_default() |= matches!(change, Change::Placed(_));
    }
    parts
}

impl Part {
    /// `None` if it is no longer in the function.
    fn print(self, function: &Function, target: &Target) -> Option<Printed> {
        let (block, lines) = match self {
            Self::Instr(id) => {
                (Some(function.block_of(id)?), format!("    {}", instr_text(function, target, id)))
            }
            Self::Head(id) if function.has_block(id) => {
                let mut lines = text(function, target, |printer| printer.head(id));
                lines.extend(function.previous_block(id).map(|above| format!("    ; after bb.{}", above.0)));
                (Some(id), lines)
            }
            Self::Head(_) => return None,
            Self::Class(reg) => {
                let lines = text(function, target, |printer| {
                    printer.push("  ");
                    printer.register_name(Reg::Virt(reg));
                    printer.push(":");
                    printer.class(reg);
                });
                (None, lines)
            }
        };
        Some(Printed { block, lines })
    }
}
