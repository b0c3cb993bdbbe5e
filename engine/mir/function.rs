//! A machine function. Code and blocks change only through its methods, which journal each change, so
//! whatever is derived from a function can always catch up with it.

mod blocks;
mod instrs;
mod journal;
mod runs;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use blocks::BlockNode;
pub use instrs::Cursor;
use instrs::InstrNode;
pub use journal::Change;

use super::property::split_path;
use super::setting::Setting;
use super::written::Written;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BlockId, Instr, InstrId, IrFacts, JumpTable, Property, Slot, StackObject, Text, Texts, VReg};
use crate::diagnostic::Source;
use crate::target::{Class, is_same};

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub texts: Texts,
    /// Changed only through `add_slot`, `slot_mut` and `remove_slot`.
    pub stack: BTreeMap<Slot, StackObject>,
    pub jump_tables: Vec<JumpTable>,
    /// `debugValueSubstitutions`. A pass only adds to them.
    pub substitutions: Vec<Substitution>,
    /// The first so many of them, by where they start.
    substituted: (usize, FxHashMap<(u32, u32), Substitution>),
    /// The clauses that a pass has copied. Only these can be on two instructions by its doing.
    pub copied_clauses: FxHashSet<Text>,
    /// The lines of the file that hold it. Its offsets, and those of its blocks and instructions, are bytes of this.
    pub source: Arc<Source>,
    /// The byte of the source at which its YAML document starts.
    pub offset: u32,
    pub ir: IrFacts,
    pub(super) written: Written,
    pub(super) removed_slots: BTreeSet<Slot>,
    /// In the order in which they were read or set.
    pub(super) settings: Vec<Arc<Setting>>,
    vregs: Vec<VRegInfo>,
    instrs: Vec<Instr>,
    nodes: Vec<InstrNode>,
    runs: runs::Runs,
    blocks: Vec<BlockNode>,
    first_block: Option<BlockId>,
    last_block: Option<BlockId>,
    /// Erased instructions whose ids [`Function::recycle`] has released.
    free: Vec<InstrId>,
    erased: Vec<InstrId>,
    may_have_debug: bool,
    pub(super) may_have_bundles: bool,
    /// A bit for each opcode that it has had. Several share one.
    opcodes_had: [u64; 16],
    journal: Option<Vec<Change>>,
    watched: Option<Vec<Change>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VRegInfo {
    /// The name of a register such as `%sum`.
    pub name: Option<Text>,
    pub class: Option<Class>,
    /// A generic register's bank and type, such as `sgpr` and `s32`.
    pub bank: Option<Text>,
    pub generic_type: Option<Text>,
    /// `preferred-register`, as spelt.
    pub preferred: Option<Text>,
    /// The target's `flags` for it.
    pub flags: Vec<Text>,
}

/// Says that debug references to one instruction's operand now mean another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Substitution {
    pub from: (u32, u32),
    pub to: (u32, u32),
    /// LLVM's number for the sub-register index, or 0.
    pub subreg: u32,
}

impl Function {
    /// The one that starts from this number and operand.
    pub fn substitution(&mut self, reference: (u32, u32)) -> Option<Substitution> {
        let (seen, by_start) = &mut self.substituted;
        by_start.extend(self.substitutions.iter().skip(*seen).map(|&it| (it.from, it)));
        *seen = self.substitutions.len();
        by_start.get(&reference).copied()
    }

    pub fn vreg(&self, reg: VReg) -> &VRegInfo {
        &self.vregs[reg.index()]
    }

    /// Every virtual register id, including those that no instruction names.
    pub fn vregs(&self) -> impl ExactSizeIterator<Item = VReg> + use<> {
        (0..self.vregs.len() as u32).map(VReg)
    }

    pub fn vreg_mut(&mut self, reg: VReg) -> &mut VRegInfo {
        self.note(Change::Register(reg));
        &mut self.vregs[reg.index()]
    }

    pub fn add_vreg(&mut self, info: VRegInfo) -> VReg {
        self.vregs.push(info);
        let reg = VReg(self.vregs.len() as u32 - 1);
        self.note(Change::Register(reg));
        reg
    }

    /// A part of the function's YAML that has no field of its own here, by dotted path.
    pub fn property(&self, path: &str) -> Option<&Property> {
        let (key, rest) = split_path(path);
        let value = self.settings.iter().find(|it| is_same(it.key().as_bytes(), key.as_bytes()))?.value();
        rest.map_or(Some(value), |rest| value.get(rest))
    }

    pub fn set_property(&mut self, path: &str, value: Property) -> Result<(), String> {
        self.note(Change::Properties);
        let (key, rest) = split_path(path);
        let index = self.settings.iter().position(|it| it.key() == key).unwrap_or_else(|| {
            self.settings.push(Arc::new(Setting::new(key, Property::Map(Vec::new()))));
            self.settings.len() - 1
        });
        let old = Arc::make_mut(&mut self.settings[index]).value_mut();
        match rest {
            Some(rest) => old.set(rest, value)?,
            None => *old = value,
        }
        Ok(())
    }

    /// For a function whose code names no virtual register: to `llc`, one that is only listed counts too.
    pub fn unlist_registers(&mut self) {
        self.written.registers.clear();
        self.vregs().for_each(|reg| *self.vreg_mut(reg) = VRegInfo::default());
        let copies = (0..).map(|index| format!("liveins.{index}"));
        for path in copies.take_while(|path| self.property(path).is_some()).collect::<Vec<_>>() {
            let path = path + ".virtual-reg";
            if self.property(&path).is_some() {
                self.set_property(&path, Property::Scalar(String::new())).expect("it is there");
            }
        }
    }

    /// Makes room for more registers, and for the share that a pass may add.
    pub(super) fn reserve_registers(&mut self, count: usize) {
        self.vregs.reserve(count + count / 4);
    }

    /// The instructions, blocks, registers and stack objects that it has or has had.
    pub fn parts_made(&self) -> usize {
        self.instrs.len() + self.blocks.len() + self.vregs.len() + self.stack.len() + self.removed_slots.len()
    }

    /// False if it has never had a stack object.
    pub fn may_name_slots(&self) -> bool {
        !self.stack.is_empty() || !self.removed_slots.is_empty()
    }

    /// False if no block and no stack object has been removed, and none was skipped in the numbering.
    pub fn has_removed_anything(&self) -> bool {
        !self.removed_slots.is_empty() || self.blocks.iter().any(|node| !node.placed)
    }
}
