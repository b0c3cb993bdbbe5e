//! Physical registers inside a block: what is live at each instruction, and what the block needs.

use std::sync::Arc;

use smallvec::SmallVec;

use super::point::{bundle, bundles_backwards};
use super::units::{Masks, physical_operands};
use super::{UnitSet, bundle_head};
use crate::mir::{BlockId, Change, Function, InstrId, LiveIn};
use crate::target::{LaneMask, OpcodeFlags, PhysReg, Target};

/// Remembers each block's walk backwards as far as it has come. An edit takes back only the steps from
/// its own place up, so a pass that edits and asks its way through a block in either direction is linear.
#[derive(Default)]
pub struct Walks {
    blocks: Vec<Walk>,
    /// Where each instruction was last put in the steps of its block.
    places: Vec<usize>,
}

#[derive(Default)]
struct Walk {
    live_out: Option<Arc<UnitSet>>,
    steps: Vec<Step>,
}

/// The members of a bundle all have the bundle's sets.
pub struct Step {
    id: InstrId,
    is_head: bool,
    pub before: Arc<UnitSet>,
    pub after: Arc<UnitSet>,
}

impl Walks {
    pub fn step(
        &mut self,
        function: &Function,
        target: &Target,
        masks: &mut Masks,
        (block, id): (BlockId, InstrId),
        live_out: Arc<UnitSet>,
    ) -> &Step {
        self.blocks.resize_with(function.block_limit(), Walk::default);
        self.places.resize(function.instr_limit(), 0);
        let walk = &mut self.blocks[block.index()];
        if walk.live_out.as_ref() != Some(&live_out) {
            *walk = Walk { live_out: Some(live_out.clone()), steps: Vec::new() };
        }
        while walk.steps.get(self.places[id.index()]).is_none_or(|step| step.id != id) {
            let (last, after) = match walk.steps.last() {
                Some(step) => (function.previous_code(step.id), step.before.clone()),
                None => (function.code_backwards(block).next(), live_out.clone()),
            };
            let head = bundle_head(function, last.expect("the walk has yet to reach the instruction"));
            let mut live = UnitSet::clone(&after);
            live.step_back(function, target, masks, bundle(function, head));
            let before = if live == *after { after.clone() } else { Arc::new(live) };
            for id in bundle(function, head).collect::<SmallVec<[_; 8]>>().into_iter().rev() {
                self.places[id.index()] = walk.steps.len();
                walk.steps.push(Step {
                    id,
                    is_head: id == head,
                    before: before.clone(),
                    after: after.clone(),
                });
            }
        }
        &walk.steps[self.places[id.index()]]
    }

    pub fn update(&mut self, function: &Function, changes: &[Change]) {
        if self.blocks.is_empty() {
            return;
        }
        for change in changes {
            let (id, block) = match *change {
                Change::Removed(id, block) => (id, Some(block)),
                Change::Edited(id) | Change::Placed(id) => (id, function.block_of(id)),
                _ => continue,
            };
            let Some(walk) = block.and_then(|block| self.blocks.get_mut(block.index())) else { continue };
            if walk.steps.is_empty() || function.instr(id).is_debug() {
                continue;
            }
            let place_of = |id: InstrId| {
                let place = *self.places.get(id.index())?;
                (walk.steps.get(place)?.id == id).then_some(place)
            };
            let kept = match change {
                Change::Placed(_) => function.next_code(id).map_or(Some(0), place_of),
                _ => place_of(id),
            };
            if let Some(kept) = kept {
                walk.steps.truncate(kept);
                while walk.steps.pop_if(|step| !step.is_head).is_some() {}
            }
        }
    }
}

/// Does the block end in a return or a tail call?
pub fn returns(function: &Function, target: &Target, block: BlockId) -> bool {
    let is_return = |id| target.desc(function.instr(id).opcode).flags.contains(OpcodeFlags::RETURN);
    bundles_backwards(function, block).next().is_some_and(|head| bundle(function, head).any(is_return))
}

/// The largest unreserved registers that are read in a block, or are in `live_out`, before they are written.
///
/// It goes by registers and not by units, since a register and a part of it can have the same units.
pub fn needed_live_ins(
    function: &Function,
    target: &Target,
    masks: &mut Masks,
    block: BlockId,
    reserved: &UnitSet,
    live_out: impl Iterator<Item = LiveIn>,
) -> Vec<LiveIn> {
    let mut excluded = reserved.clone();
    let mut needed = Vec::new();
    let mut need = |excluded: &UnitSet, LiveIn { reg, lanes }| {
        if lanes == LaneMask::ALL && !excluded.touches(target, reg) {
            needed.push(reg);
        } else if !excluded.covers(target, reg) {
            let parts = target.sub_registers(reg).filter(|part| lanes.contains(target.subreg_lanes(part.0)));
            needed.extend(parts.map(|part| part.1).filter(|&part| !excluded.touches(target, part)));
            let is_atom = target.sub_registers(reg).next().is_none();
            needed.extend(is_atom.then_some(reg));
        }
    };
    for head in bundles_backwards(function, block).collect::<Vec<_>>().into_iter().rev() {
        let operands = || bundle(function, head).flat_map(|id| physical_operands(function, id));
        for (reg, _) in operands().filter(|(_, operand)| operand.reads()) {
            need(&excluded, LiveIn { reg, lanes: LaneMask::ALL });
        }
        operands().filter(|(_, operand)| operand.is_def()).for_each(|(reg, _)| excluded.add(target, reg));
        for operand in bundle(function, head).flat_map(|id| &function.instr(id).operands) {
            if let Some(clobbered) = masks.clobbered(function, target, operand.value) {
                excluded.add_all(clobbered);
            }
        }
    }
    live_out.for_each(|live_in| need(&excluded, live_in));
    largest(target, needed).into_iter().map(|reg| LiveIn { reg, lanes: LaneMask::ALL }).collect()
}

/// In ascending order, without those that are parts of others.
pub fn largest(target: &Target, mut registers: Vec<PhysReg>) -> Vec<PhysReg> {
    registers.sort_unstable();
    registers.dedup();
    let mut parts: Vec<_> =
        registers.iter().flat_map(|&reg| target.sub_registers(reg)).map(|it| it.1).collect();
    parts.sort_unstable();
    registers.retain(|register| parts.binary_search(register).is_err());
    registers
}
