//! Counts how often the code names each physical register and register mask.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::UnitSet;
use super::units::is_mask;
use crate::mir::{Change, Function, Instr, InstrId, OperandValue};
use crate::target::{PhysReg, Target};

#[derive(Default)]
pub struct Census {
    /// What instructions were last counted for, and each one's part of that. The rest of a part is [`NOTHING`].
    counted: Vec<Mention>,
    parts: Vec<Range<u32>>,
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
const NOTHING: Mention = Mention::MAX;

/// The units that operands name and that definitions name, and the register masks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Totals {
    pub used: UnitSet,
    pub defined: UnitSet,
    pub masks: FxHashSet<OperandValue>,
}

impl Census {
    pub fn new(function: &Function) -> Self {
        let mut census = Self { parts: vec![0..0; function.instr_limit()], ..Self::default() };
        census.counted.reserve(2 * function.instr_limit());
        for block in function.blocks() {
            function.code(block).for_each(|id| census.parts[id.index()] = census.count(function.instr(id)));
        }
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

    pub fn totals(&self, target: &Target) -> Totals {
        let [mut used, mut defined] = [(); 2].map(|()| UnitSet::new(target));
        let mut masks = FxHashSet::default();
        for &mention in self.seen.iter().filter(|&&mention| self.counts[mention as usize] > 1) {
            match (mention % 3, mention / 3) {
                (USE, register) => used.add(target, PhysReg(register as u16)),
                (DEFINITION, register) => defined.add(target, PhysReg(register as u16)),
                (_, mask) => _ = masks.insert(self.masks[mask as usize]),
            }
        }
        used.add_all(&defined);
        Totals { used, defined, masks }
    }

    fn recount(&mut self, function: &Function, id: InstrId) {
        self.parts.resize(function.instr_limit(), 0..0);
        let (instr, end) = (function.instr(id), self.counted.len() as u32);
        let new =
            if function.block_of(id).is_some() && !instr.is_debug() { self.count(instr) } else { end..end };
        let old = self.parts[id.index()].clone();
        for mention in &mut self.counted[old.start as usize..old.end as usize] {
            if let Some(count) = self.counts.get_mut(std::mem::replace(mention, NOTHING) as usize) {
                *count -= 1;
                self.reported &= *count > 1;
            }
        }
        // Going back into the old part keeps the memory flat, however often an instruction is edited.
        if new.len() <= old.len() {
            self.counted.copy_within(end as usize.., old.start as usize);
            self.counted.truncate(end as usize);
        } else {
            self.parts[id.index()] = new;
        }
    }

    /// Counts an instruction's mentions, and lists them at the end.
    #[inline(always)]
    fn count(&mut self, instr: &Instr) -> Range<u32> {
        let start = self.counted.len() as u32;
        for operand in &instr.operands {
            let mention = match operand.value {
                OperandValue::Reg(it) => match it.reg.as_physical() {
                    Some(register) => {
                        3 * Mention::from(register.0) + if it.is_def() { DEFINITION } else { USE }
                    }
                    None => continue,
                },
                mask if is_mask(mask) => 3 * self.masks.insert_full(mask).0 as Mention + MASK,
                _ => continue,
            };
            if self.counts.len() <= mention as usize {
                self.counts.resize(mention as usize + 1, 0);
            }
            let count = &mut self.counts[mention as usize];
            if *count <= 1 {
                self.seen.extend((*count == 0).then_some(mention));
                (*count, self.reported) = (1, false);
            }
            *count += 1;
            self.counted.push(mention);
        }
        start..self.counted.len() as u32
    }
}
