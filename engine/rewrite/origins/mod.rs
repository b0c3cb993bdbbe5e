//! Ends the locations whose register a pass has given another value, by whatever edits and in whatever order.
//!
//! It compares the [`Origin`] of each cell of a location with the one that it had when the pass began. The location is in
//! doubt if the old origin no longer writes the cell, or if the new one did not. It stays if the pass shows that the
//! value is the same:
//!
//! - An operand that read the old value reads the new one, or both values leave the block.
//! - A virtual register that had one definition, and so names one value, is still defined ahead of the location.

mod survey;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::locations::forget;
use crate::analysis::{Analysed, Masks, Point};
use crate::mir::{BlockId, InstrId, Operand, VReg};
use survey::{Cell, Cells, Origin};

/// What a pass began with, and what it has said of its edits since. Empty without debug instructions.
#[derive(Default)]
pub struct Origins {
    cells: Cells,
    /// For each operand and cell, its origin, and whether it may have taken that value out of the block.
    seen: FxHashMap<((InstrId, usize), Cell), (Origin, bool)>,
    /// The operands by which each instruction wrote cells.
    writes: FxHashMap<InstrId, SmallVec<[Operand; 1]>>,
    definition_counts: FxHashMap<VReg, u32>,
    /// For each instruction that has replaced another, the one that the pass began with.
    ancestors: FxHashMap<InstrId, InstrId>,
    /// The instructions that have come to give an instruction's results.
    heirs: FxHashMap<InstrId, SmallVec<[InstrId; 2]>>,
    /// Registers whose locations an edit has followed by itself.
    followed: FxHashSet<VReg>,
}

/// A cell whose origin has changed, as seen from some place in a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shift {
    block: BlockId,
    cell: Cell,
    old: Origin,
    new: Origin,
}

impl Origins {
    pub fn of(analysed: &mut Analysed) -> Self {
        let cells = if analysed.function().may_have_debug() { Cells::of(analysed) } else { Cells::default() };
        let mut origins = Self { cells, ..Self::default() };
        if origins.cells.is_empty() {
            return origins;
        }
        let (function, target, mut lasting) = (analysed.function(), analysed.target(), Vec::new());
        for id in function.blocks().flat_map(|block| function.code(block)) {
            for &operand in function.instr(id).operands.iter().filter(|it| origins.cells.is_write(it, target))
            {
                origins.writes.entry(id).or_default().push(operand);
                let reg = operand.as_reg().and_then(|it| it.reg.as_virtual());
                reg.into_iter().for_each(|reg| *origins.definition_counts.entry(reg).or_default() += 1);
            }
        }
        origins.cells.survey(function, target, |it| {
            origins.seen.insert((it.operand, it.cell), (it.origin, it.lasts));
            let is_physical = matches!(it.cell, Cell::Unit(_));
            lasting.extend(
                (it.lasts && is_physical && function.opcode(it.operand.0).is_debug())
                    .then_some((it.block, it.operand, it.cell)),
            );
        });
        // For a virtual register that would take an interval, and a pass seldom reuses a dead one.
        for (block, operand, cell) in lasting {
            origins.seen.entry((operand, cell)).and_modify(|it| it.1 = is_live_out(analysed, cell, block));
        }
        origins
    }

    /// Code has taken the place of an instruction, and stands for its reads and writes.
    pub fn note_replaced(&mut self, old: InstrId, new: &[InstrId]) {
        if !self.cells.is_empty() {
            let ancestor = self.ancestor(old);
            self.ancestors.extend(new.iter().map(|&id| (id, ancestor)));
            self.note_heirs(old, new);
        }
    }

    pub fn note_heirs(&mut self, old: InstrId, new: &[InstrId]) {
        if !self.cells.is_empty() {
            self.heirs.entry(old).or_default().extend_from_slice(new);
        }
    }

    pub fn note_followed(&mut self, registers: impl Iterator<Item = VReg>) {
        if !self.cells.is_empty() {
            self.followed.extend(registers);
        }
    }

    pub fn end_stale_locations(&self, analysed: &mut Analysed) {
        if self.cells.is_empty() {
            return;
        }
        let (function, mut locations, mut vouched) = (analysed.function(), Vec::new(), FxHashSet::default());
        self.cells.survey(function, analysed.target(), |it| {
            let (id, index) = it.operand;
            let Some(&(old, lasted)) = self.seen.get(&((self.ancestor(id), index), it.cell)) else { return };
            let shift = Shift { block: it.block, cell: it.cell, old, new: it.origin };
            match function.opcode(id).is_debug() {
                _ if old == it.origin => {}
                true => locations.push((it.operand, shift, lasted && it.lasts)),
                false => _ = vouched.insert(shift),
            }
        });
        let mut doubts = FxHashMap::default();
        locations.retain(|&(_, shift, lasts)| {
            !vouched.contains(&shift)
                && *doubts.entry(shift).or_insert_with(|| self.is_in_doubt(analysed, shift))
                && !(lasts && is_live_out(analysed, shift.cell, shift.block))
        });
        locations.dedup_by_key(|it| it.0);
        locations.into_iter().for_each(|((id, index), ..)| forget(analysed.function_mut(), id, index));
    }

    fn is_in_doubt(&self, analysed: &Analysed, Shift { cell, old, new, .. }: Shift) -> bool {
        if let Cell::Lanes(reg, _) = cell
            && (self.followed.contains(&reg) || new.is_some() && self.definition_counts.get(&reg) == Some(&1))
        {
            return false;
        }
        let (function, target, mut masks) = (analysed.function(), analysed.target(), Masks::default());
        let mut writes = |operands: &[Operand]| {
            operands.iter().filter(|it| self.cells.is_write(it, target)).any(|it| {
                cell.is_clobbered(it.value, &mut masks, function, target)
                    || self.cells.named_by(it, target).contains(&cell)
            })
        };
        let is_new =
            new.is_some_and(|new| !self.writes.get(&self.ancestor(new)).is_some_and(|it| writes(it)));
        let mut standing = self.line_of(old).filter(|&id| function.block_of(id).is_some());
        is_new || old.is_some() && !standing.any(|id| writes(&function.instr(id).operands))
    }

    /// An instruction, its heirs, and theirs.
    fn line_of(&self, first: Origin) -> impl Iterator<Item = InstrId> {
        let (mut open, mut met) = (Vec::from_iter(first), FxHashSet::default());
        std::iter::from_fn(move || {
            let id = open.pop()?;
            open.extend(self.heirs.get(&id).into_iter().flatten().filter(|&&heir| met.insert(heir)));
            Some(id)
        })
    }

    fn ancestor(&self, id: InstrId) -> InstrId {
        self.ancestors.get(&id).copied().unwrap_or(id)
    }
}

fn is_live_out(analysed: &mut Analysed, cell: Cell, block: BlockId) -> bool {
    match cell {
        Cell::Lanes(reg, lanes) => analysed.interval(reg).lanes_at(Point::last(block)).overlaps(lanes),
        Cell::Unit(unit) => analysed.units_live_out(block).contains(unit),
    }
}
