//! Sets `killed` and `dead` flags from liveness.
//!
//! A missing flag is always safe, so where liveness is in doubt there is none:
//!
//! - A reserved register is never killed, and keeps `dead` as written. So does a register that the
//!   function reads as if it were reserved, with neither a definition nor a live-in.
//! - Callee-saved registers are live at a return, also before the frame is lowered.
//! - A result is not dead if its instruction also defines a wider register implicitly.
//! - Without `tracksRegLiveness`, every physical register is live at the end of every block.
//!
//! As in LLVM's `LiveVariables`, an instruction's first read of a register carries the flag, a physical
//! register's flag stands for its parts, and neither a PHI's input nor a use tied to itself is killed. The
//! flag then goes to the next read, but for a physical register in a pseudo, whose expansion may put that read first.

#[cfg(test)]
mod tests;

use crate::analysis::{Analysed, Bundle, Demand, Listing, Masks, Mention, UnitSet, bundle, by_member};
use crate::mir::{BlockId, Function, Reg, RegFlags, RegOperand};
use crate::target::{Opcode, OpcodeFlags, SubReg, Target};

pub fn derive_flags(analysed: &mut Analysed) {
    derive(analysed, |bundle| bundle.is_single && !bundle.has_phi && !bundle.has_mask);
}

pub fn clear_killed(function: &mut Function) {
    let code: Vec<_> = function.blocks().flat_map(|block| function.code(block)).collect();
    for id in code {
        for index in 0..function.instr(id).operands.len() {
            if let Some(flags) = function.instr(id).operands[index].as_reg().map(|it| it.flags) {
                function.set_liveness_flags(id, index, flags - RegFlags::KILLED);
            }
        }
    }
}

fn derive(analysed: &mut Analysed, may_be_plain: impl Fn(&Bundle) -> bool) {
    let target = analysed.target().clone();
    let listing = Listing::of(analysed.function(), &target);
    let (demand, fixed) = (Demand::of(analysed, &listing), fixed_units(analysed, &listing));
    let mut at_return =
        UnitSet::of(&target, analysed.callee_saved().iter().flat_map(|list| list.iter().copied()));
    analysed.restored().into_iter().for_each(|register| at_return.add(&target, register));
    let pristine = analysed.pristine();
    let function = analysed.function();
    let mut walk = Walk {
        function,
        target: &target,
        fixed,
        masks: Masks::default(),
        block: BlockId(0),
        virtuals: vec![None; function.vregs().len()],
        units: UnitSet::new(&target),
        read_later: Vec::new(),
        last_reads: Vec::new(),
        wrong: Vec::new(),
    };
    let tracks_liveness = function.holds("tracksRegLiveness");
    for (block, bundles) in listing.blocks() {
        walk.block = block;
        demand.live_out(block).iter().for_each(|reg| walk.virtuals[reg.index()] = Some(block));
        walk.units.clone_from(&pristine);
        for edge in function.block(block).successors.iter().filter(|edge| function.has_block(edge.to)) {
            function.block(edge.to).live_ins.iter().for_each(|&it| walk.units.add_live_in(&target, it));
        }
        if !tracks_liveness {
            walk.units.fill(&target);
        }
        for bundle in bundles.iter().rev() {
            if bundle.flags.contains(OpcodeFlags::RETURN) {
                walk.units.add_all(&at_return);
            }
            let mentions = listing.mentions_of(bundle);
            if !may_be_plain(bundle) || !walk.plain_step(mentions) {
                walk.step(bundle, mentions);
            }
        }
    }
    for wrong in walk.wrong {
        let flags = wrong.operand.flags;
        analysed.function_mut().set_liveness_flags(wrong.instr, wrong.index(), flags);
    }
}

/// The units that are reserved, or that some block reads without having been given them.
fn fixed_units(analysed: &mut Analysed, listing: &Listing) -> UnitSet {
    let mut fixed = UnitSet::clone(analysed.reserved());
    let pristine = analysed.pristine();
    let (function, target) = (analysed.function(), analysed.target());
    if !function.holds("tracksRegLiveness") {
        return fixed;
    }
    let mut given = UnitSet::new(target);
    for (block, bundles) in listing.blocks() {
        given.clone_from(&pristine);
        function.block(block).live_ins.iter().for_each(|live_in| given.add(target, live_in.reg));
        for bundle in bundles.iter().filter(|bundle| bundle.has_physicals) {
            match listing.mentions_of(bundle) {
                mentions if bundle.is_single => find_ungiven(target, mentions, &mut given, &mut fixed),
                mentions => {
                    by_member(mentions).for_each(|it| find_ungiven(target, it, &mut given, &mut fixed))
                }
            }
        }
    }
    fixed
}

/// Takes one instruction forwards.
#[inline(always)]
fn find_ungiven(target: &Target, member: &[Mention], given: &mut UnitSet, fixed: &mut UnitSet) {
    let reads =
        || member.iter().filter(|it| it.operand.reads()).filter_map(|it| it.operand.reg.as_physical());
    for reg in reads() {
        if !given.touches(target, reg)
            && !fixed.touches(target, reg)
            && !reads().any(|whole| target.overlaps(whole, reg) && given.touches(target, whole))
        {
            fixed.add(target, reg);
        }
    }
    for def in member.iter().filter(|it| it.operand.is_def()) {
        def.operand.reg.as_physical().into_iter().for_each(|reg| given.add(target, reg));
    }
}

/// Goes backwards through a block with the live registers.
struct Walk<'a> {
    function: &'a Function,
    target: &'a Target,
    fixed: UnitSet,
    masks: Masks,
    block: BlockId,
    /// A virtual register is live if its entry is the present block.
    virtuals: Vec<Option<BlockId>>,
    units: UnitSet,
    /// What later members of the present bundle read.
    read_later: Vec<Reg>,
    /// The registers whose values end at the present instruction, each with its first such operand.
    last_reads: Vec<(Reg, usize)>,
    /// The operands whose flags must change, with the right flags.
    wrong: Vec<Mention>,
}

impl Walk<'_> {
    /// A short cut for an instruction with no more than one virtual result, and no two physical registers that overlap
    /// among its results or among its last reads. It says whether this is one.
    #[inline(always)]
    fn plain_step(&mut self, mentions: &[Mention]) -> bool {
        let (mut result, mut seen) = (None, [0_u64; 2]);
        for Mention { operand, .. } in mentions {
            match operand.reg {
                Reg::Virt(reg) if operand.is_def() && (operand.reads() || result.replace(reg).is_some()) => {
                    return false;
                }
                Reg::Virt(_) => {}
                Reg::Phys(reg) => {
                    let seen = &mut seen[usize::from(operand.is_def())];
                    match self.target.unit_bits(reg) {
                        Some((_, bits)) if *seen & bits == 0 && operand.sub == SubReg::NONE => *seen |= bits,
                        _ => return false,
                    }
                }
            }
        }
        for def in mentions.iter().filter(|it| it.operand.is_def()) {
            let reg = def.operand.reg;
            if self.is_fixed(reg) {
                self.settle(def, def.operand.flags & RegFlags::DEAD);
            } else {
                self.settle(def, if self.is_live_after(reg) { RegFlags::empty() } else { RegFlags::DEAD });
            }
            self.set_live(reg, false);
        }
        let mut is_tied = false;
        for it in mentions.iter().filter(|it| !it.operand.is_def()) {
            let (reg, reads) = (it.operand.reg, it.operand.reads());
            let is_last = reads && !self.is_live_after(reg) && !self.is_fixed(reg);
            let may_be_tied = reg.as_virtual().map_or(seen[1] != 0, |reg| result == Some(reg));
            let is_killed = is_last && !(may_be_tied && self.is_tied_to_itself(it));
            self.settle(it, if is_killed { RegFlags::KILLED } else { RegFlags::empty() });
            match reg {
                // A later read of it is still the first that can carry the flag.
                Reg::Virt(_) if is_last && !is_killed => is_tied = true,
                _ if reads => self.set_live(reg, true),
                _ => {}
            }
        }
        result.filter(|_| is_tied).into_iter().for_each(|reg| self.set_live(Reg::Virt(reg), true));
        true
    }

    /// A bundle reads all that it reads before it writes anything.
    #[inline(never)]
    fn step(&mut self, it: &Bundle, mentions: &[Mention]) {
        let function = self.function;
        self.backwards(it, mentions, Self::mark_dead);
        let mut has_updates = false;
        for Mention { operand: def, .. } in mentions.iter().filter(|it| it.operand.is_def()) {
            self.set_live(def.reg, false);
            has_updates |= def.reads();
        }
        if it.has_mask {
            for operand in bundle(function, it.head).flat_map(|id| &function.instr(id).operands) {
                if let Some(clobbered) = self.masks.clobbered(function, self.target, operand.value) {
                    self.units.remove_all(clobbered);
                }
            }
        }
        if has_updates {
            let updates = mentions.iter().filter(|it| it.operand.is_def() && it.operand.reads());
            updates.for_each(|update| self.set_live(update.operand.reg, true));
        }
        self.backwards(it, mentions, Self::mark_killed);
        for mention in mentions {
            if mention.operand.reads() && !self.is_in_phi(it, mention) {
                self.set_live(mention.operand.reg, true);
            }
        }
    }

    /// A `BUNDLE` instruction speaks for all its members, so their reads do not count against it.
    #[inline]
    fn backwards(
        &mut self,
        it: &Bundle,
        mentions: &[Mention],
        mark: impl Fn(&mut Self, &Bundle, &[Mention]),
    ) {
        if it.is_single {
            return mark(self, it, mentions);
        }
        for member in by_member(mentions).rev() {
            if self.function.instr(member[0].instr).opcode == Opcode::BUNDLE {
                self.read_later.clear();
            }
            mark(self, it, member);
            let operands = member.iter().map(|mention| mention.operand);
            let reads = operands.filter(|it| !it.is_undef() && (!it.is_def() || it.reads()));
            self.read_later.extend(reads.map(|operand| operand.reg));
        }
        self.read_later.clear();
    }

    fn mark_dead(&mut self, _: &Bundle, member: &[Mention]) {
        for def in member.iter().filter(|it| it.operand.is_def()) {
            let reg = def.operand.reg;
            let is_dead = if self.is_fixed(reg) {
                def.operand.flags.contains(RegFlags::DEAD)
            } else {
                !self.is_live(reg) && !self.may_start_wider(reg, member)
            };
            self.settle(def, if is_dead { RegFlags::DEAD } else { RegFlags::empty() });
        }
    }

    /// Is it the result of an instruction that also defines a wider register implicitly, or that register? The
    /// instruction for another part may do so too, without overwriting this one.
    fn may_start_wider(&self, reg: Reg, member: &[Mention]) -> bool {
        let Some(reg) = reg.as_physical() else { return false };
        let defs = |is_implicit| {
            let operands = member.iter().map(|it| it.operand);
            let wanted =
                move |it: &RegOperand| it.is_def() && it.flags.contains(RegFlags::IMPLICIT) == is_implicit;
            operands.filter(wanted).filter_map(|it| it.reg.as_physical())
        };
        let size = |register| self.target.units(register).len();
        defs(false)
            .filter(|&part| self.target.overlaps(part, reg))
            .any(|part| defs(true).any(|whole| self.target.overlaps(whole, part) && size(whole) > size(part)))
    }

    fn mark_killed(&mut self, it: &Bundle, member: &[Mention]) {
        let uses = || member.iter().filter(|it| !it.operand.is_def());
        let ends_at_tie = |reg: Reg| reg.as_physical().is_some() && it.flags.contains(OpcodeFlags::PSEUDO);
        self.last_reads.clear();
        for mention in uses() {
            let reg = mention.operand.reg;
            if mention.operand.reads()
                && !self.is_live(reg)
                && !self.is_fixed(reg)
                && !self.is_in_phi(it, mention)
                && (ends_at_tie(reg) || !self.is_tied_to_itself(mention))
            {
                self.last_reads.push((reg, mention.index()));
            }
        }
        if self.last_reads.len() > 1 {
            self.last_reads.sort_unstable();
            self.last_reads.dedup_by_key(|read| read.0);
        }
        for mention in uses() {
            let reg = mention.operand.reg;
            let mut physical = self.last_reads.iter().map_while(|read| read.0.as_physical());
            let is_killed = self.last_reads.binary_search(&(reg, mention.index())).is_ok()
                && reg.as_physical().is_none_or(|part| {
                    let contains_it = |whole| {
                        whole != part
                            && self.target.overlaps(whole, part)
                            && self.target.sub_registers(whole).any(|(_, it)| it == part)
                    };
                    !self.is_tied_to_itself(mention) && !physical.any(contains_it)
                });
            self.settle(mention, if is_killed { RegFlags::KILLED } else { RegFlags::empty() });
        }
    }

    #[inline]
    fn is_in_phi(&self, bundle: &Bundle, mention: &Mention) -> bool {
        bundle.has_phi && self.function.instr(mention.instr).opcode.is_phi()
    }

    fn is_tied_to_itself(&self, mention: &Mention) -> bool {
        let instr = self.function.instr(mention.instr);
        let def =
            instr.tied_def(mention.index(), self.target).and_then(|def| instr.operands.get(def)?.as_reg());
        def.is_some_and(|def| def.reg == mention.operand.reg)
    }

    #[inline(always)]
    fn settle(&mut self, mention: &Mention, derived: RegFlags) {
        let flags = (mention.operand.flags - RegFlags::KILLED - RegFlags::DEAD) | derived;
        if flags != mention.operand.flags {
            let mut right = *mention;
            right.operand.flags = flags;
            self.wrong.push(right);
        }
    }

    #[inline(always)]
    fn is_fixed(&self, reg: Reg) -> bool {
        reg == Reg::NONE || reg.as_physical().is_some_and(|reg| self.fixed.touches(self.target, reg))
    }

    #[inline(always)]
    fn is_live_after(&self, reg: Reg) -> bool {
        match reg {
            Reg::Virt(it) => self.virtuals[it.index()] == Some(self.block),
            Reg::Phys(it) => self.units.touches(self.target, it),
        }
    }

    #[inline]
    fn is_live(&self, reg: Reg) -> bool {
        self.is_live_after(reg)
            || self.read_later.iter().any(|&later| super::overlaps(later, reg, self.target))
    }

    #[inline(always)]
    fn set_live(&mut self, reg: Reg, is_live: bool) {
        match reg {
            Reg::Virt(reg) => self.virtuals[reg.index()] = is_live.then_some(self.block),
            Reg::Phys(reg) if is_live => self.units.add(self.target, reg),
            Reg::Phys(reg) => self.units.remove(self.target, reg),
        }
    }
}
