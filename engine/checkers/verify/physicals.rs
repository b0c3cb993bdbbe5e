//! Reads of physical registers that hold nothing, and live-ins that a predecessor does not provide.
//!
//! The walk goes forwards and trusts the flags, so a wrong `killed` or `dead` shows at the next read.
//! It goes by registers, as `llc` does: a register outlives a flag on one of its parts.

use rustc_hash::FxHashMap;

use super::blocks::is_entered_unusually;
use super::report::{Place, Report};
use crate::analysis::{Analysed, Masks, UnitSet, bundle, bundles_backwards, physical_operands};
use crate::mir::{BlockId, Function, InstrId, Reg, RegFlags, RegOperand, reg_text};
use crate::target::{PhysReg, Target};

pub fn check(analysed: &mut Analysed, report: &mut Report) {
    let (reserved, pristine) = (analysed.reserved(), analysed.pristine());
    let callee_saved = analysed.callee_saved().unwrap_or_default();
    let (function, target) = (analysed.function(), &**analysed.target());
    let mut walk = Walk {
        function,
        target,
        reserved: &reserved,
        masks: Masks::default(),
        live: Vec::new(),
        is_live: vec![false; target.register_count()],
        ended: FxHashMap::default(),
    };
    let has_phis = !function.holds("noPhis");
    for block in function.blocks() {
        walk.live.drain(..).for_each(|reg| walk.is_live[reg.index()] = false);
        walk.ended.clear();
        callee_saved.iter().filter(|&&reg| pristine.touches(target, reg)).for_each(|&reg| walk.add(reg));
        function.block(block).live_ins.iter().for_each(|live_in| walk.add(live_in.reg));
        if has_phis {
            walk.check_early_live_ins(block, report);
        }
        for head in bundles_backwards(function, block).collect::<Vec<_>>().into_iter().rev() {
            walk.step(head, report);
        }
        for edge in function.block(block).successors.iter().filter(|edge| function.has_block(edge.to)) {
            walk.check_edge(block, edge.to, report);
        }
    }
}

struct Walk<'a> {
    function: &'a Function,
    target: &'a Target,
    reserved: &'a UnitSet,
    masks: Masks,
    /// Holds at least the registers for which `is_live` is set.
    live: Vec<PhysReg>,
    is_live: Vec<bool>,
    /// What last ended each register in this block.
    ended: FxHashMap<PhysReg, (Place, &'static str)>,
}

impl Walk<'_> {
    fn step(&mut self, head: InstrId, report: &mut Report) {
        let function = self.function;
        let operands = || {
            let in_instr = |id| function.instr(id).registers().map(move |(index, it)| (id, index, it));
            bundle(function, head)
                .flat_map(in_instr)
                .filter_map(|(id, at, it)| Some((id, at, it.reg.as_physical()?, it)))
        };
        for (id, index, reg, _) in operands().filter(|it| it.3.reads()) {
            if !self.holds_something(reg) && !self.is_part_of_implicit_use(id, reg) {
                let message = format!("`{}` is read, but holds no value", self.name(reg));
                match self.ended.get(&reg) {
                    Some(&(place, why)) => {
                        report.error(Place::Operand(id, index), message).because(place, why)
                    }
                    None => {
                        _ = report.error(
                            Place::Operand(id, index),
                            message + ": no live-in or definition gives it one",
                        )
                    }
                }
            }
        }
        for (id, index, reg, operand) in operands() {
            if operand.reads() && operand.flags.contains(RegFlags::KILLED) {
                self.end(reg, Place::Operand(id, index), "marked `killed` here");
            } else if operand.is_def() && operand.flags.contains(RegFlags::DEAD) {
                self.end(reg, Place::Operand(id, index), "marked `dead` here");
            }
        }
        for id in bundle(function, head) {
            for operand in &function.instr(id).operands {
                let Some(clobbered) = self.masks.clobbered(function, self.target, operand.value) else {
                    continue;
                };
                self.live.retain(|&reg| {
                    let is_live = &mut self.is_live[reg.index()];
                    if *is_live && clobbered.touches(self.target, reg) {
                        *is_live = false;
                        self.ended.insert(reg, (Place::Instr(id), "this call does not preserve it"));
                    }
                    *is_live
                });
            }
        }
        let is_lasting = |operand: &RegOperand| operand.is_def() && !operand.flags.contains(RegFlags::DEAD);
        operands().filter(|it| is_lasting(it.3)).for_each(|it| self.add(it.2));
    }

    /// While there are PHIs, only the entry and the targets of unusual edges are given allocatable registers.
    fn check_early_live_ins(&self, block: BlockId, report: &mut Report) {
        if self.function.entry() == Some(block) || is_entered_unusually(self.function, block) {
            return;
        }
        for live_in in self.function.block(block).live_ins.iter().filter(|it| self.is_allocatable(it.reg)) {
            let name = self.name(live_in.reg);
            let message =
                format!("`{name}` is allocatable, so it cannot be live in while the function has PHIs");
            report.error(Place::Block(block), message);
        }
    }

    /// `llc` checks only registers such as condition codes, which overlap no other and are not allocatable.
    /// It leaves other live-ins that hold nothing, so those count only if they are read or a flag ended them.
    fn check_edge(&self, from: BlockId, to: BlockId, report: &mut Report) {
        let (function, target) = (self.function, self.target);
        for reg in function.block(to).live_ins.iter().map(|live_in| live_in.reg) {
            if self.holds_something(reg) || is_entered_unusually(function, to) {
                continue;
            }
            let is_alone =
                target.sub_registers(reg).next().is_none() && target.super_registers(reg).next().is_none();
            let is_error = is_alone && !self.is_allocatable(reg);
            let flag = self.ended.get(&reg).filter(|ended| matches!(ended.0, Place::Operand(..)));
            if is_error || flag.is_some() || is_read_first(function, target, to, reg) {
                let message = format!(
                    "`{}` is live in, but holds no value at the end of bb.{}",
                    self.name(reg),
                    from.0
                );
                let fault = report.add(is_error, Place::Block(to), message);
                self.ended.get(&reg).into_iter().for_each(|&(place, why)| fault.because(place, why));
            }
        }
    }

    fn holds_something(&self, reg: PhysReg) -> bool {
        self.is_live[reg.index()]
            || self.reserved.touches(self.target, reg)
            || self.target.sub_registers(reg).any(|(_, part)| self.is_live[part.index()])
    }

    /// Then the larger register is checked in its place.
    fn is_part_of_implicit_use(&self, id: InstrId, reg: PhysReg) -> bool {
        let uses = self.function.instr(id).registers().map(|it| it.1);
        let uses = uses.filter(|it| it.flags & (RegFlags::IMPLICIT | RegFlags::DEF) == RegFlags::IMPLICIT);
        let mut others = uses.filter_map(|it| it.reg.as_physical()).filter(|&other| other != reg);
        others.any(|other| self.target.units(reg).iter().all(|unit| self.target.units(other).contains(unit)))
    }

    fn is_allocatable(&self, reg: PhysReg) -> bool {
        let target = self.target;
        let offers = |class| target.class_contains(class, reg) && target.class_desc(class).allocatable;
        !self.reserved.touches(target, reg) && target.classes().any(offers)
    }

    fn add(&mut self, reg: PhysReg) {
        for part in with_parts(self.target, reg) {
            if !std::mem::replace(&mut self.is_live[part.index()], true) {
                self.live.push(part);
            }
        }
    }

    fn end(&mut self, reg: PhysReg, place: Place, why: &'static str) {
        for part in with_parts(self.target, reg) {
            self.is_live[part.index()] = false;
            self.ended.insert(part, (place, why));
        }
    }

    fn name(&self, reg: PhysReg) -> String {
        reg_text(self.function, self.target, Reg::Phys(reg))
    }
}

fn with_parts(target: &Target, reg: PhysReg) -> impl Iterator<Item = PhysReg> {
    target.sub_registers(reg).map(|part| part.1).chain([reg])
}

/// Does the block read this very register before it writes any of it?
fn is_read_first(function: &Function, target: &Target, block: BlockId, reg: PhysReg) -> bool {
    let verdict = |id| {
        let operands = || physical_operands(function, id);
        let is_read = operands().any(|(other, it)| other == reg && it.reads());
        (is_read || operands().any(|(other, it)| it.is_def() && target.overlaps(other, reg)))
            .then_some(is_read)
    };
    function.code(block).find_map(verdict).unwrap_or(false)
}
