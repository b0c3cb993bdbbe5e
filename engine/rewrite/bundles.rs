//! Keeps the operands of each `BUNDLE` true to its members, since liveness reads them.
//!
//! That is done when a pass ends: a rule may still hold one of those operands, which are named by their places.

use rustc_hash::FxHashMap;

use super::instrs::take_out;
use super::operands::remove_operand;
use crate::analysis::{UnitSet, bundle};
use crate::mir::{Function, InstrId, Operand, Reg, RegFlags, RegOperand, VReg};
use crate::target::{LaneMask, Opcode, SubReg, Target};

/// Each `BUNDLE` that had members when a pass began, and their register operands then.
pub struct Headers(Vec<(InstrId, Vec<RegOperand>)>);

/// The units and the lanes that some operands name.
struct Footprint<'t> {
    target: &'t Target,
    units: UnitSet,
    lanes: FxHashMap<VReg, LaneMask>,
}

impl Headers {
    pub fn of(function: &Function) -> Self {
        let blocks = function.blocks().take_while(|_| function.may_have_bundles());
        let headers =
            blocks.flat_map(|block| function.code(block)).filter(|&id| function.opcode(id) == Opcode::BUNDLE);
        let whole = headers.filter(|&id| members(function, id).next().is_some());
        Self(whole.map(|id| (id, operands(function, id).collect())).collect())
    }

    /// A bundle whose members name what they did stays as it is written.
    pub fn follow_members(&self, function: &mut Function, target: &Target) {
        let mention = |it: RegOperand| (it.reg, it.sub, it.is_def());
        for (header, old) in &self.0 {
            if function.block_of(*header).is_none() || function.opcode(*header) != Opcode::BUNDLE {
                continue;
            } else if members(function, *header).next().is_none() {
                take_out(function, *header);
            } else if !operands(function, *header).map(mention).eq(old.iter().copied().map(mention)) {
                drop_lost_internals(function, target, *header);
                list_operands(function, target, *header, old);
            }
        }
    }
}

/// An operand that is `internal` to no earlier member reads what came before the bundle.
fn drop_lost_internals(function: &mut Function, target: &Target, header: InstrId) {
    let mut written = Footprint::of(target, []);
    for id in members(function, header).collect::<Vec<_>>() {
        let own: Vec<_> = function.instr(id).registers().map(|(index, &it)| (index, it)).collect();
        for &(index, it) in own.iter().filter(|it| it.1.flags.contains(RegFlags::INTERNAL)) {
            // A partial definition reads the other lanes.
            if !written.touches(if it.is_def() { RegOperand { sub: SubReg::NONE, ..it } } else { it }) {
                function.set_register(
                    id,
                    index as u32,
                    RegOperand { flags: it.flags - RegFlags::INTERNAL, ..it },
                );
            }
        }
        own.into_iter().filter(|it| it.1.is_def()).for_each(|it| written.add(it.1));
    }
}

/// An operand of the header goes only if the members have ceased to name some of it, since it may well say more than they do.
fn list_operands(function: &mut Function, target: &Target, header: InstrId, old: &[RegOperand]) {
    for is_def in [true, false] {
        let counts = |it: &RegOperand| it.reg != Reg::NONE && it.is_def() == is_def && (is_def || it.reads());
        let new: Vec<_> = operands(function, header).filter(counts).collect();
        let named = Footprint::of(target, new.iter().copied());
        let lost = Footprint::of(target, old.iter().copied().filter(|it| counts(it) && !named.covers(*it)));
        function.edit(header, |instr| {
            for index in (0..instr.operands.len()).rev() {
                if instr.operands[index].as_reg().is_some_and(|it| counts(it) && lost.touches(*it)) {
                    remove_operand(instr, index);
                }
            }
            let mut listed = Footprint::of(target, instr.registers().map(|it| *it.1).filter(counts));
            for operand in new {
                if !listed.covers(operand) {
                    let mut flags = operand.flags & (RegFlags::DEF | RegFlags::EARLY_CLOBBER);
                    // The other lanes that such a definition keeps are the bundle's own.
                    flags
                        .set(RegFlags::UNDEF, operand.flags.intersects(RegFlags::UNDEF | RegFlags::INTERNAL));
                    instr.operands.push(Operand::register(
                        operand.reg,
                        operand.sub,
                        flags | RegFlags::IMPLICIT,
                    ));
                    listed.add(operand);
                }
            }
        });
    }
}

impl<'t> Footprint<'t> {
    fn of(target: &'t Target, operands: impl IntoIterator<Item = RegOperand>) -> Self {
        let mut all = Self { target, units: UnitSet::new(target), lanes: FxHashMap::default() };
        operands.into_iter().for_each(|it| all.add(it));
        all
    }

    fn add(&mut self, operand: RegOperand) {
        match operand.reg {
            Reg::Phys(reg) => self.units.add(self.target, reg),
            Reg::Virt(reg) => *self.lanes.entry(reg).or_default() |= self.target.subreg_lanes(operand.sub),
        }
    }

    fn touches(&self, operand: RegOperand) -> bool {
        match operand.reg {
            Reg::Phys(reg) => self.units.touches(self.target, reg),
            Reg::Virt(reg) => {
                self.lanes.get(&reg).is_some_and(|it| it.overlaps(self.target.subreg_lanes(operand.sub)))
            }
        }
    }

    fn covers(&self, operand: RegOperand) -> bool {
        match operand.reg {
            Reg::Phys(reg) => self.units.covers(self.target, reg),
            Reg::Virt(reg) => {
                self.lanes.get(&reg).is_some_and(|it| it.contains(self.target.subreg_lanes(operand.sub)))
            }
        }
    }
}

fn members(function: &Function, header: InstrId) -> impl Iterator<Item = InstrId> {
    bundle(function, header).skip(1)
}

fn operands(function: &Function, header: InstrId) -> impl Iterator<Item = RegOperand> {
    members(function, header).flat_map(|id| function.instr(id).registers()).map(|(_, &operand)| operand)
}
