//! Counts how often the code names each physical register and register mask.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::UnitSet;
use super::units::{Masks, is_mask};
use crate::mir::{Change, Function, InstrId, OperandValue};
use crate::target::{PhysReg, Target};

#[derive(Default)]
pub struct Census {
    /// What each instruction was last counted for.
    counted: Vec<SmallVec<[Mention; 4]>>,
    /// By mention: one more than its count, or zero if it is not in `seen`.
    counts: Vec<u32>,
    /// Each mention that has ever been counted.
    seen: Vec<Mention>,
    /// The masks among them, by the numbers that their mentions have.
    masks: IndexSet<OperandValue, FxBuildHasher>,
    /// Has the set of mentions stayed the same since [`Census::take_news`]?
    reported: bool,
}

/// Three times the number of a register or a mask, plus one of the constants below.
type Mention = u32;
const USE: Mention = 0;
const DEFINITION: Mention = 1;
const MASK: Mention = 2;

/// The units that operands name, that definitions name, and that some register mask does not preserve.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Totals {
    pub used: UnitSet,
    pub defined: UnitSet,
    pub clobbered: UnitSet,
}

impl Census {
    pub fn new(function: &Function) -> Self {
        let mut census = Self::default();
        function.blocks().flat_map(|block| function.code(block)).for_each(|id| census.recount(function, id));
        census
    }

    pub fn update(&mut self, function: &Function, changes: &[Change]) {
        for change in changes {
            if let Change::Placed(id) | Change::Removed(id, _) | Change::Edited(id) = *change {
                self.recount(function, id);
            }
        }
    }

    pub fn take_news(&mut self) -> bool {
        !std::mem::replace(&mut self.reported, true)
    }

    pub fn totals(&self, function: &Function, target: &Target, masks: &mut Masks) -> Totals {
        let [mut used, mut defined, mut clobbered] = [(); 3].map(|()| UnitSet::new(target));
        for &mention in self.seen.iter().filter(|&&mention| self.counts[mention as usize] > 1) {
            match (mention % 3, mention / 3) {
                (USE, register) => used.add(target, PhysReg(register as u16)),
                (DEFINITION, register) => defined.add(target, PhysReg(register as u16)),
                (_, mask) => {
                    let units = masks.clobbered(function, target, self.masks[mask as usize]);
                    units.into_iter().for_each(|units| clobbered.add_all(units));
                }
            }
        }
        used.add_all(&defined);
        Totals { used, defined, clobbered }
    }

    fn recount(&mut self, function: &Function, id: InstrId) {
        self.counted.resize_with(function.instr_limit(), SmallVec::new);
        let instr = function.instr(id);
        let is_counted = function.block_of(id).is_some() && !instr.is_debug();
        let mut new = SmallVec::new();
        for operand in instr.operands.iter().filter(|_| is_counted) {
            let mention = match operand.value {
                OperandValue::Reg(it) if let Some(register) = it.reg.as_physical() => {
                    3 * Mention::from(register.0) + if it.is_def() { DEFINITION } else { USE }
                }
                mask if is_mask(mask) => 3 * self.masks.insert_full(mask).0 as Mention + MASK,
                _ => continue,
            };
            if self.counts.len() <= mention as usize {
                self.counts.resize(mention as usize + 1, 0);
            }
            let count = &mut self.counts[mention as usize];
            self.seen.extend((*count == 0).then_some(mention));
            self.reported &= *count > 1;
            *count = (*count).max(1) + 1;
            new.push(mention);
        }
        for mention in std::mem::replace(&mut self.counted[id.index()], new) {
            self.counts[mention as usize] -= 1;
            self.reported &= self.counts[mention as usize] > 1;
        }
    }
}
