//! Where, within its block, each mention of a register that debug instructions name gets its value from.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::analysis::{Analysed, Masks, UnitSet, is_mask};
use crate::mir::{BlockId, Function, InstrId, Operand, OperandValue, Reg, VReg};
use crate::target::{LaneMask, PhysReg, SubReg, Target, Unit};

/// A part of a register that is written whole or not at all.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cell {
    Unit(Unit),
    Lanes(VReg, LaneMask),
}

/// The last instruction to write a cell; none for the start of the block.
pub type Origin = Option<InstrId>;

/// An operand of a debug instruction, or one that code reads, in one of its cells.
pub struct Sighting {
    pub block: BlockId,
    pub operand: (InstrId, usize),
    pub cell: Cell,
    pub origin: Origin,
    /// Does the cell keep this value to the end of the block?
    pub lasts: bool,
}

/// The cells that a function's debug instructions name, but for those of reserved registers and of parts without bits.
#[derive(Default)]
pub struct Cells {
    units: Option<UnitSet>,
    /// In the groups that no definition or debug operand tells apart.
    lanes: FxHashMap<VReg, SmallVec<[LaneMask; 2]>>,
}

/// The latest writes in a block, each with its place there.
#[derive(Default)]
struct Writes {
    cells: FxHashMap<Cell, (usize, InstrId)>,
    /// A mask has too many cells to note each.
    masks: SmallVec<[(OperandValue, (usize, InstrId)); 2]>,
}

impl Cell {
    /// Is the operand a register mask that does not preserve it?
    pub fn is_clobbered(
        self,
        by: OperandValue,
        masks: &mut Masks,
        function: &Function,
        target: &Target,
    ) -> bool {
        let Self::Unit(unit) = self else { return false };
        masks.clobbered(function, target, by).is_some_and(|it| it.contains(unit))
    }
}

impl Cells {
    pub fn of(analysed: &mut Analysed) -> Self {
        let reserved = analysed.reserved().clone();
        let (function, target, mut cells) = (analysed.function(), analysed.target(), Self::default());
        let empty_part = target.fact("empty_part").and_then(|it| target.subreg(it.as_text()?));
        let all = function.blocks().flat_map(|block| function.all_instrs(block));
        let debug = all.filter(|&id| function.opcode(id).is_debug());
        for (_, operand) in debug.flat_map(|id| function.instr(id).registers()) {
            if let Reg::Virt(reg) = operand.reg {
                let whole =
                    function.vreg(reg).class.map_or(LaneMask::ALL, |class| target.class_desc(class).lanes);
                cells.lanes.entry(reg).or_insert_with(|| smallvec![whole]);
            } else if let Some(reg) = operand.reg.as_physical().filter(|&it| !reserved.touches(target, it)) {
                let units = cells.units.get_or_insert_with(|| UnitSet::new(target));
                units.add(target, reg);
                empty_part
                    .into_iter()
                    .flat_map(|index| parts_at(target, reg, index))
                    .for_each(|it| units.remove(target, it));
            }
        }
        if !cells.lanes.is_empty() {
            cells.group_lanes(function, target);
        }
        cells
    }

    fn group_lanes(&mut self, function: &Function, target: &Target) {
        for instr in
            function.blocks().flat_map(|block| function.all_instrs(block)).map(|id| function.instr(id))
        {
            for (_, operand) in instr.registers().filter(|(_, it)| it.is_def() || instr.is_debug()) {
                let reg = operand.reg.as_virtual().filter(|_| operand.sub != SubReg::NONE);
                if let Some(groups) = reg.and_then(|reg| self.lanes.get_mut(&reg)) {
                    let part = target.subreg_lanes(operand.sub);
                    *groups = groups
                        .iter()
                        .flat_map(|&it| [it & part, it & !part])
                        .filter(|it| !it.is_empty())
                        .collect();
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.units.is_none() && self.lanes.is_empty()
    }

    /// In layout order.
    pub fn survey(&self, function: &Function, target: &Target, mut tell: impl FnMut(&Sighting)) {
        let (mut masks, mut sightings) = (Masks::default(), Vec::new());
        for block in function.blocks() {
            let mut writes = Writes::default();
            for (place, id) in function.all_instrs(block).enumerate() {
                let instr = function.instr(id);
                for (index, _) in
                    instr.registers().filter(|(_, it)| instr.is_debug() || !it.is_def() && it.reads())
                {
                    for cell in self.named_by(&instr.operands[index], target) {
                        let origin = writes.origin(cell, &mut masks, function, target);
                        sightings.push(Sighting { block, operand: (id, index), cell, origin, lasts: false });
                    }
                }
                for operand in instr.operands.iter().filter(|it| self.is_write(it, target)) {
                    writes
                        .cells
                        .extend(self.named_by(operand, target).into_iter().map(|cell| (cell, (place, id))));
                    if operand.as_reg().is_none() {
                        writes.masks.retain(|it| it.0 != operand.value);
                        writes.masks.push((operand.value, (place, id)));
                    }
                }
            }
            for it in sightings.drain(..) {
                tell(&Sighting {
                    lasts: writes.origin(it.cell, &mut masks, function, target) == it.origin,
                    ..it
                });
            }
        }
    }

    /// Is it a register mask, or a definition of one of these cells?
    pub fn is_write(&self, operand: &Operand, target: &Target) -> bool {
        match operand.as_reg() {
            Some(it) => it.is_def() && !self.named_by(operand, target).is_empty(),
            None => self.units.is_some() && is_mask(operand.value),
        }
    }

    /// Those of the cells that a register operand names. With `undef`, a partial definition overwrites all.
    pub fn named_by(&self, operand: &Operand, target: &Target) -> SmallVec<[Cell; 8]> {
        let Some(operand) = operand.as_reg() else { return SmallVec::new() };
        match (operand.reg, &self.units) {
            (Reg::Phys(reg), Some(named)) => {
                target.units(reg).iter().filter(|&&it| named.contains(it)).map(|&it| Cell::Unit(it)).collect()
            }
            (Reg::Phys(_), None) => SmallVec::new(),
            (Reg::Virt(reg), _) => {
                let part = if operand.is_def() && operand.is_undef() {
                    LaneMask::ALL
                } else {
                    target.subreg_lanes(operand.sub)
                };
                let groups = self.lanes.get(&reg).into_iter().flatten();
                groups.filter(|it| it.overlaps(part)).map(|&it| Cell::Lanes(reg, it)).collect()
            }
        }
    }
}

impl Writes {
    fn origin(&self, cell: Cell, masks: &mut Masks, function: &Function, target: &Target) -> Origin {
        let calls =
            self.masks.iter().filter(|it| cell.is_clobbered(it.0, masks, function, target)).map(|it| it.1);
        calls.chain(self.cells.get(&cell).copied()).max().map(|it| it.1)
    }
}

/// The part with this index of a register, and of each of its parts.
fn parts_at(target: &Target, reg: PhysReg, index: SubReg) -> impl Iterator<Item = PhysReg> {
    let wholes = target.sub_registers(reg).map(|it| it.1).chain([reg]);
    wholes.filter_map(move |whole| target.sub_register(whole, index))
}
