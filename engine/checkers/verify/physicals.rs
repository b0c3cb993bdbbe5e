//! Reads of physical registers that hold nothing, and live-ins that a predecessor does not provide.
//!
//! The walk goes forwards and trusts the flags, so a wrong `killed` or `dead` shows at the next read.
//! It goes by registers, as `llc` does: a register outlives a flag on one of its parts.

use rustc_hash::FxHashMap;

use super::blocks::is_entered_unusually;
use super::live::{LiveRegisters, with_parts};
use super::report::{Place, Report};
use crate::analysis::{Analysed, Bundle, Listing, Masks, Mention, UnitSet, bundle, physical_operands};
use crate::mir::{BlockId, Function, InstrId, Reg, RegFlags, RegOperand, reg_text};
use crate::target::{PhysReg, Target};

pub fn check(analysed: &mut Analysed, listing: &Listing, report: &mut Report) {
    let (reserved, pristine) = (analysed.reserved().clone(), analysed.pristine());
    let callee_saved = analysed.callee_saved().unwrap_or_default();
    let (function, target) = (analysed.function(), &**analysed.target());
    let mut walk = Walk {
        function,
        target,
        reserved: &reserved,
        masks: Masks::default(),
        live: LiveRegisters::new(target),
        endings: Vec::new(),
        ended: FxHashMap::default(),
        read_first: FxHashMap::default(),
    };
    let has_phis = !function.holds("noPhis");
    let pristine: Vec<_> =
        callee_saved.iter().copied().filter(|&reg| pristine.touches(target, reg)).collect();
    for (block, bundles) in listing.blocks() {
        walk.live.clear();
        walk.endings.clear();
        walk.ended.clear();
        pristine.iter().for_each(|&reg| walk.add(reg));
        function.block(block).live_ins.iter().for_each(|live_in| walk.add(live_in.reg));
        if function.block(block).live_ins.iter().any(|live_in| live_in.reg == PhysReg::NONE) {
            report.error(Place::Block(block), "`$noreg` cannot be live in");
        }
        if has_phis {
            walk.check_early_live_ins(block, report);
        }
        for bundle in bundles.iter().filter(|it| it.has_physicals || it.has_mask) {
            walk.step(bundle, listing.mentions_of(bundle), report);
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
    live: LiveRegisters<'a>,
    /// What has ended registers in this block, in order, since `ended` was last brought up to date.
    endings: Vec<(PhysReg, Place)>,
    /// What last ended each register in this block. Only a fault needs it.
    ended: FxHashMap<PhysReg, Place>,
    /// The answers of [`is_read_first`], which each predecessor may ask for.
    read_first: FxHashMap<(BlockId, PhysReg), bool>,
}

impl Walk<'_> {
    fn step(&mut self, it: &Bundle, mentions: &[Mention], report: &mut Report) {
        let function = self.function;
        let operands = || mentions.iter().filter_map(|it| Some((it, it.operand.reg.as_physical()?)));
        for (read, reg) in operands().filter(|it| it.0.operand.reads()) {
            if !self.holds_something(reg) && !self.is_part_of_implicit_use(read.instr, reg) {
                let message = format!("`{}` is read, but holds no value", self.name(reg));
                match self.ending(reg) {
                    Some((place, why)) => report.error(read.into(), message).because(place, why),
                    None => {
                        _ = report.error(read.into(), message + ": no live-in or definition gives it one")
                    }
                }
            }
        }
        for (mention @ Mention { operand, .. }, reg) in operands() {
            let is_killed = operand.flags.contains(RegFlags::KILLED) && operand.reads();
            if (is_killed || operand.flags.contains(RegFlags::DEAD | RegFlags::DEF))
                && !self.reserved.covers(self.target, reg)
            {
                self.live.remove(reg);
                self.endings.push((reg, mention.into()));
            }
        }
        for id in it.has_mask.then(|| bundle(function, it.head)).into_iter().flatten() {
            for operand in &function.instr(id).operands {
                let Some(clobbered) = self.masks.clobbered(function, self.target, operand.value) else {
                    continue;
                };
                self.live.retain(|reg| {
                    let ends = clobbered.touches(self.target, reg);
                    if ends {
                        self.endings.push((reg, Place::Instr(id)));
                    }
                    !ends
                });
            }
        }
        let is_lasting = |operand: RegOperand| operand.is_def() && !operand.flags.contains(RegFlags::DEAD);
        operands().filter(|it| is_lasting(it.0.operand)).for_each(|it| self.add(it.1));
    }

    /// What last ended a register in this block, and how.
    fn ending(&mut self, reg: PhysReg) -> Option<(Place, &'static str)> {
        for (whole, place) in self.endings.drain(..) {
            let is_flag = matches!(place, Place::Operand(..));
            self.ended.extend(
                with_parts(self.target, whole).filter(|&it| is_flag || it == whole).map(|it| (it, place)),
            );
        }
        let place = *self.ended.get(&reg)?;
        let Place::Operand(id, index) = place else { return Some((place, "this call does not preserve it")) };
        let operand = self.function.instr(id).operands[index].as_reg()?;
        let is_killed = operand.reads() && operand.flags.contains(RegFlags::KILLED);
        Some((place, if is_killed { "marked `killed` here" } else { "marked `dead` here" }))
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
    fn check_edge(&mut self, from: BlockId, to: BlockId, report: &mut Report) {
        let (function, target) = (self.function, self.target);
        for reg in function.block(to).live_ins.iter().map(|live_in| live_in.reg) {
            if self.holds_something(reg) || is_entered_unusually(function, to) {
                continue;
            }
            let is_alone =
                target.sub_registers(reg).next().is_none() && target.super_registers(reg).next().is_none();
            let is_error = is_alone && !self.is_allocatable(reg);
            let ending = self.ending(reg);
            let flag = ending.filter(|ended| matches!(ended.0, Place::Operand(..)));
            let is_read = || is_read_first(function, target, to, reg);
            if is_error || flag.is_some() || *self.read_first.entry((to, reg)).or_insert_with(is_read) {
                let message = format!(
                    "`{}` is live in, but holds no value at the end of bb.{}",
                    self.name(reg),
                    from.0
                );
                let fault = report.add(is_error, Place::Block(to), message);
                ending.into_iter().for_each(|(place, why)| fault.because(place, why));
            }
        }
    }

    #[inline(always)]
    fn holds_something(&self, reg: PhysReg) -> bool {
        self.live.contains(reg)
            || self.reserved.touches(self.target, reg)
            || self.target.sub_registers(reg).any(|(_, part)| self.live.contains(part))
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
        // What is reserved holds something in any case.
        if !self.reserved.covers(self.target, reg) {
            self.live.add(reg);
        }
    }

    fn name(&self, reg: PhysReg) -> String {
        reg_text(self.function, self.target, Reg::Phys(reg))
    }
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
