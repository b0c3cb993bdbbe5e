//! Sets `killed` and `dead` flags from liveness.
//!
//! A missing flag is always safe, so where liveness is in doubt there is none:
//!
//! - A reserved register is never killed, and keeps `dead` as written. So does a register that the
//!   function reads as if it were reserved, with neither a definition nor a live-in.
//! - Callee-saved registers are live at a return, also before the frame is lowered.
//! - Without `tracksRegLiveness`, every physical register is live at the end of every block.
//!
//! As in LLVM's `LiveVariables`, an instruction's first read of a register carries the flag, a physical
//! register's flag stands for its parts, and neither a PHI's input nor a use tied to itself is killed.

#[cfg(test)]
mod tests;

use smallvec::SmallVec;

use crate::analysis::{Analysed, Demand, Masks, UnitSet, bundle, bundles_backwards, physical_operands};
use crate::mir::{BlockId, Function, Instr, InstrId, Reg, RegFlags, RegOperand};
use crate::target::{Opcode, OpcodeFlags, Target};

pub fn derive_flags(analysed: &mut Analysed) {
    let target = analysed.target().clone();
    let demand = Demand::of(analysed);
    let mut walk = Walk {
        target: &target,
        fixed: fixed_units(analysed),
        masks: Masks::default(),
        block: BlockId(0),
        virtuals: vec![None; analysed.function().vregs().len()],
        units: UnitSet::new(&target),
        read_later: Vec::new(),
        wrong: Vec::new(),
    };
    let tracks_liveness = analysed.function().holds("tracksRegLiveness");
    let callee_saved =
        UnitSet::of(&target, analysed.callee_saved().iter().flat_map(|list| list.iter().copied()));
    let (pristine, restored) = (analysed.pristine(), UnitSet::of(&target, analysed.restored()));
    let function = analysed.function();
    for block in function.blocks() {
        walk.block = block;
        demand.live_out(block).iter().for_each(|reg| walk.virtuals[reg.index()] = Some(block));
        walk.units.clone_from(&pristine);
        for edge in function.block(block).successors.iter().filter(|edge| function.has_block(edge.to)) {
            function.block(edge.to).live_ins.iter().for_each(|&it| walk.units.add_live_in(&target, it));
        }
        if !tracks_liveness {
            walk.units.fill();
        }
        for head in bundles_backwards(function, block) {
            let is_return = |id| target.desc(function.instr(id).opcode).flags.contains(OpcodeFlags::RETURN);
            if bundle(function, head).any(is_return) {
                walk.units.add_all(&callee_saved);
                walk.units.add_all(&restored);
            }
            walk.step(function, &bundle(function, head).collect::<SmallVec<[_; 8]>>());
        }
    }
    for (id, index, flags) in walk.wrong {
        analysed
            .function_mut()
            .edit(id, |instr| instr.operands[index].as_reg_mut().map(|it| it.flags = flags));
    }
}

/// The units that are reserved, or that some block reads without having been given them.
fn fixed_units(analysed: &mut Analysed) -> UnitSet {
    let mut fixed = UnitSet::clone(&analysed.reserved());
    let pristine = analysed.pristine();
    let (function, target) = (analysed.function(), analysed.target());
    if !function.holds("tracksRegLiveness") {
        return fixed;
    }
    let mut given = UnitSet::new(target);
    for block in function.blocks() {
        given.clone_from(&pristine);
        function.block(block).live_ins.iter().for_each(|live_in| given.add(target, live_in.reg));
        for id in function.code(block) {
            for (reg, operand) in physical_operands(function, id) {
                if operand.reads() && !given.touches(target, reg) && !fixed.touches(target, reg) {
                    let is_part = |(whole, other): (_, &RegOperand)| {
                        other.reads() && target.overlaps(whole, reg) && given.touches(target, whole)
                    };
                    if !physical_operands(function, id).any(is_part) {
                        fixed.add(target, reg);
                    }
                }
            }
            physical_operands(function, id).filter(|it| it.1.is_def()).for_each(|it| given.add(target, it.0));
        }
    }
    fixed
}

/// Goes backwards through a block with the live registers.
struct Walk<'a> {
    target: &'a Target,
    fixed: UnitSet,
    masks: Masks,
    block: BlockId,
    /// A virtual register is live if its entry is the present block.
    virtuals: Vec<Option<BlockId>>,
    units: UnitSet,
    /// What later members of the present bundle read.
    read_later: Vec<Reg>,
    /// The operands whose flags must change, with the right flags.
    wrong: Vec<(InstrId, usize, RegFlags)>,
}

impl Walk<'_> {
    /// A bundle reads all that it reads before it writes anything.
    fn step(&mut self, function: &Function, members: &[InstrId]) {
        let instrs = || members.iter().map(|&id| function.instr(id));
        self.backwards(function, members, Self::mark_dead);
        for operand in instrs().flat_map(|instr| &instr.operands) {
            if let Some(def) = operand.as_reg().filter(|reg| reg.is_def()) {
                self.set_live(def.reg, false);
            } else if let Some(clobbered) = self.masks.clobbered(function, self.target, operand.value) {
                self.units.remove_all(clobbered);
            }
        }
        for (_, update) in instrs().flat_map(Instr::registers).filter(|(_, it)| it.is_def() && it.reads()) {
            self.set_live(update.reg, true);
        }
        self.backwards(function, members, Self::mark_killed);
        for instr in instrs().filter(|instr| !instr.opcode.is_phi()) {
            instr.registers().filter(|(_, it)| it.reads()).for_each(|(_, it)| self.set_live(it.reg, true));
        }
    }

    /// A `BUNDLE` instruction speaks for all its members, so their reads do not count against it.
    fn backwards(
        &mut self,
        function: &Function,
        members: &[InstrId],
        mark: impl Fn(&mut Self, InstrId, &Instr),
    ) {
        for &id in members.iter().rev() {
            let instr = function.instr(id);
            if instr.opcode == Opcode::BUNDLE {
                self.read_later.clear();
            }
            mark(self, id, instr);
            if id != members[0] {
                let reads =
                    instr.registers().filter(|(_, it)| !it.is_undef() && (!it.is_def() || it.reads()));
                self.read_later.extend(reads.map(|(_, operand)| operand.reg));
            }
        }
        self.read_later.clear();
    }

    fn mark_dead(&mut self, id: InstrId, instr: &Instr) {
        for (index, def) in instr.registers().filter(|(_, operand)| operand.is_def()) {
            let is_dead = if self.is_fixed(def.reg) {
                def.flags.contains(RegFlags::DEAD)
            } else {
                !self.is_live(def.reg)
            };
            self.settle(id, index, def, if is_dead { RegFlags::DEAD } else { RegFlags::empty() });
        }
    }

    fn mark_killed(&mut self, id: InstrId, instr: &Instr) {
        let ends = |index, operand: &RegOperand| {
            let is_tied_to_itself = || {
                let def =
                    instr.tied_def(index, self.target).and_then(|def| instr.operands.get(def)?.as_reg());
                def.is_some_and(|def| def.reg == operand.reg)
            };
            operand.reads()
                && !self.is_live(operand.reg)
                && !self.is_fixed(operand.reg)
                && !is_tied_to_itself()
        };
        let uses = || instr.registers().filter(|(_, operand)| !operand.is_def());
        let mut last_reads: SmallVec<[(Reg, usize); 8]> = SmallVec::new();
        if !instr.opcode.is_phi() {
            last_reads
                .extend(uses().filter(|&(index, it)| ends(index, it)).map(|(index, it)| (it.reg, index)));
            last_reads.sort_unstable();
            last_reads.dedup_by_key(|read| read.0);
        }
        for (index, operand) in uses() {
            let mut physical = last_reads.iter().map_while(|read| read.0.as_physical());
            let is_killed = last_reads.binary_search(&(operand.reg, index)).is_ok()
                && operand.reg.as_physical().is_none_or(|part| {
                    !physical.any(|whole| {
                        whole != part
                            && self.target.overlaps(whole, part)
                            && self.target.sub_registers(whole).any(|(_, it)| it == part)
                    })
                });
            self.settle(id, index, operand, if is_killed { RegFlags::KILLED } else { RegFlags::empty() });
        }
    }

    fn settle(&mut self, id: InstrId, index: usize, operand: &RegOperand, derived: RegFlags) {
        let flags = (operand.flags - RegFlags::KILLED - RegFlags::DEAD) | derived;
        if flags != operand.flags {
            self.wrong.push((id, index, flags));
        }
    }

    fn is_fixed(&self, reg: Reg) -> bool {
        reg == Reg::NONE || reg.as_physical().is_some_and(|reg| self.fixed.touches(self.target, reg))
    }

    fn is_live(&self, reg: Reg) -> bool {
        match reg {
            Reg::Virt(it) => self.virtuals[it.index()] == Some(self.block) || self.read_later.contains(&reg),
            Reg::Phys(it) => {
                let mut later = self.read_later.iter().filter_map(|later| later.as_physical());
                self.units.touches(self.target, it) || later.any(|later| self.target.overlaps(later, it))
            }
        }
    }

    fn set_live(&mut self, reg: Reg, is_live: bool) {
        match reg {
            Reg::Virt(reg) => self.virtuals[reg.index()] = is_live.then_some(self.block),
            Reg::Phys(reg) if is_live => self.units.add(self.target, reg),
            Reg::Phys(reg) => self.units.remove(self.target, reg),
        }
    }
}
