//! Reads of virtual registers and lanes that are not defined, and wrong `killed` and `dead` flags.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::report::{Place, Report};
use crate::analysis::{Analysed, Demand, Listing, Mention, Point, phi_source};
use crate::mir::{BlockId, InstrId, Reg, RegFlags, RegOperand, VReg, reg_text};
use crate::target::SubReg;

pub fn check(analysed: &mut Analysed, listing: &Listing, wants_warnings: bool, report: &mut Report) {
    if !listing.has_virtuals {
        return;
    }
    let mut uses = vec![Use::default(); analysed.function().vregs().len()];
    for Mention { operand, .. } in &listing.mentions {
        let Reg::Virt(reg) = operand.reg else { continue };
        let it = &mut uses[reg.index()];
        it.is_read |= operand.reads();
        it.is_defined |= operand.is_def();
        it.has_undefined_lanes |= operand.is_def() && operand.is_undef() && operand.sub != SubReg::NONE;
    }
    let demand = Demand::of(analysed, listing);
    flags(analysed, listing, &demand, report);
    for (reg, it) in analysed.function().vregs().zip(&uses) {
        if !it.is_defined && it.is_read {
            for (place, _) in reads(analysed, reg) {
                report.error(place, format!("`{}` is read, but never defined", name(analysed, reg)));
            }
        } else if demand.at_entry.binary_search(&reg).is_ok() {
            reads_before_definition(analysed, reg, report);
        } else if wants_warnings && it.has_undefined_lanes && analysed.target().tracks_lanes() {
            undefined_lanes(analysed, reg, report);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Use {
    is_read: bool,
    is_defined: bool,
    has_undefined_lanes: bool,
}

/// Follows the paths from the entry on which the register is not yet defined.
fn reads_before_definition(analysed: &mut Analysed, reg: VReg, report: &mut Report) {
    let mut first_definitions = FxHashMap::default();
    for (id, index) in analysed.occurrences(reg).to_vec() {
        if operand(analysed, id, index as usize).is_some_and(|operand| operand.is_def()) {
            let point = analysed.point(id);
            first_definitions.entry(point.block()).or_insert(point);
        }
    }
    let (reads, entry) = (reads(analysed, reg), analysed.function().entry());
    let mut defining: Vec<_> = first_definitions.keys().copied().collect();
    defining.sort_unstable();
    let undefined = analysed.entered_without(&defining, reads.iter().map(|read| read.1.block()));
    for (place, point) in reads {
        let block = point.block();
        if undefined.contains(&block) && first_definitions.get(&block).is_none_or(|&first| point <= first) {
            let is_in_entry = Some(block) == entry && point != Point::last(block);
            let when = if is_in_entry { "before it is defined" } else { "on a path that does not define it" };
            report.add(!is_in_entry, place, format!("`{}` is read {when}", name(analysed, reg)));
        }
    }
}

/// Reading a register of which only some lanes are defined is usual. Reading none that is, is not.
fn undefined_lanes(analysed: &mut Analysed, reg: VReg, report: &mut Report) {
    let interval = analysed.interval(reg).clone();
    for (place, point) in reads(analysed, reg) {
        let Place::Operand(id, index) = place else { continue };
        let Some(used) = operand(analysed, id, index).filter(|operand| !operand.is_def()) else { continue };
        let is_defined = interval.lanes_at(point).overlaps(analysed.target().subreg_lanes(used.sub));
        if !is_defined && analysed.cfg().is_reachable(point.block()) {
            let message = format!("no lane of `{}` that is read here is defined", name(analysed, reg));
            report.warning(place, message + ", so the operand should be `undef`");
        }
    }
}

fn flags(analysed: &mut Analysed, listing: &Listing, demand: &Demand, report: &mut Report) {
    let function = analysed.function();
    // For each register that is live in the block, the next read; none if that is in another block.
    let mut live: Vec<Option<(BlockId, Option<&Mention>)>> = vec![None; function.vregs().len()];
    let mut wrong = Vec::new();
    for (block, bundles) in listing.blocks() {
        demand.live_out(block).iter().for_each(|reg| live[reg.index()] = Some((block, None)));
        for bundle in bundles.iter().rev().filter(|bundle| bundle.has_virtuals) {
            let mentions = listing.mentions_of(bundle);
            let is_phi = bundle.has_phi && function.instr(bundle.head).opcode.is_phi();
            for mention @ Mention { operand, .. } in mentions {
                if !operand.flags.intersects(RegFlags::DEAD | RegFlags::KILLED) {
                    continue;
                }
                let is_flagged = match operand.is_def() {
                    true => operand.flags.contains(RegFlags::DEAD),
                    false => operand.flags.contains(RegFlags::KILLED) && operand.reads(),
                };
                let defines = |Mention { operand: it, .. }: &Mention| {
                    it.reg == operand.reg
                        && it.is_def()
                        && !(operand.is_def() && it.flags.contains(RegFlags::DEAD))
                };
                if let (true, Reg::Virt(reg)) = (is_flagged, operand.reg)
                    && let Some((_, read)) = live[reg.index()].filter(|it| it.0 == block)
                    && !mentions.iter().any(defines)
                {
                    wrong.push((block, mention.into(), reg, operand.is_def(), read.map(Place::from)));
                }
            }
            for mention @ Mention { operand, .. } in mentions {
                let Reg::Virt(reg) = operand.reg else { continue };
                let live = &mut live[reg.index()];
                let is_read_here = |(_, read): (_, Option<&Mention>)| {
                    read.is_some_and(|it| mentions.as_ptr_range().contains(&std::ptr::from_ref(it)))
                };
                if operand.reads() && !is_phi {
                    *live = Some((block, Some(mention)));
                } else if operand.is_def() && !live.is_some_and(is_read_here) {
                    *live = None;
                }
            }
        }
    }
    let mut with_dead = FxHashMap::<_, Vec<_>>::default();
    for &(block, _, reg, ..) in wrong.iter().filter(|it| it.3) {
        with_dead.entry(reg).or_default().push(block);
    }
    let exposed: FxHashMap<_, _> = with_dead
        .into_iter()
        .map(|(reg, blocks)| (reg, exposed_blocks(analysed, demand, reg, blocks)))
        .collect();
    for (block, place, reg, is_def, read) in wrong {
        let is_missed_by_llc = is_def && !exposed[&reg].contains(&block);
        let (name, flag) = (name(analysed, reg), if is_def { "dead" } else { "killed" });
        let later = if read.is_some() { "is read later" } else { "is live out of the block" };
        let fault = report.add(!is_missed_by_llc, place, format!("`{name}` is marked `{flag}`, but {later}"));
        read.into_iter().for_each(|read| fault.because(read, "read here"));
    }
}

/// `llc` takes a `dead` definition for none, and sees the fault only if it then misses the register at the end of the entry
/// block. This gives the blocks, among others, in which that is so.
fn exposed_blocks(
    analysed: &mut Analysed,
    demand: &Demand,
    reg: VReg,
    blocks: Vec<BlockId>,
) -> FxHashSet<BlockId> {
    let mut ends_defined = BTreeMap::new();
    for (id, index) in analysed.occurrences(reg).to_vec() {
        if let Some(def) = operand(analysed, id, index as usize).filter(|it| it.is_def()) {
            ends_defined.insert(analysed.point(id).block(), !def.flags.contains(RegFlags::DEAD));
        }
    }
    let defining: Vec<_> = ends_defined.into_iter().filter(|it| it.1).map(|it| it.0).collect();
    let mut exposed = analysed.entered_without(&defining, blocks.into_iter());
    let is_wanted_after = |entry| demand.live_out(entry).contains(&reg);
    if let Some(entry) = analysed.function().entry().filter(|&it| exposed.contains(&it))
        && (defining.contains(&entry) || !is_wanted_after(entry))
    {
        exposed.remove(&entry);
    }
    exposed
}

/// The operands that read a register, each with the point at which it must be live.
fn reads(analysed: &mut Analysed, reg: VReg) -> Vec<(Place, Point)> {
    let mut reads = Vec::new();
    for (id, index) in analysed.occurrences(reg).to_vec() {
        let index = index as usize;
        if operand(analysed, id, index).is_some_and(|operand| operand.reads()) {
            let source = phi_source(analysed.function().instr(id), index);
            reads.push((Place::Operand(id, index), source.map_or_else(|| analysed.point(id), Point::last)));
        }
    }
    reads
}

fn operand(analysed: &Analysed, id: InstrId, index: usize) -> Option<RegOperand> {
    analysed.function().instr(id).operands[index].as_reg().copied()
}

fn name(analysed: &Analysed, reg: VReg) -> String {
    reg_text(analysed.function(), analysed.target(), Reg::Virt(reg))
}
