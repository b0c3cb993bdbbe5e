//! What the printer must know of how a function was written, though no pass cares.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dialect::Dialect;
use super::{BlockId, Slot, Text, VReg};
use crate::target::{Class, OlderOpcode, Opcode};

/// The keys of a function's YAML, in the order in which `llc` writes them. Some are of older versions only.
pub const KEYS: [&str; 41] = [
    "name",
    "alignment",
    "exposesReturnsTwice",
    "hasInlineAsm",
    "allVRegsAllocated",
    "legalized",
    "regBankSelected",
    "selected",
    "failedISel",
    "tracksRegLiveness",
    "tracksSubRegLiveness",
    "hasWinCFI",
    "noPhis",
    "isSSA",
    "noVRegs",
    "hasFakeUses",
    "callsEHReturn",
    "callsUnwindInit",
    "hasEHCatchret",
    "hasEHContTarget",
    "hasEHScopes",
    "hasEHFunclets",
    "isOutlined",
    "debugInstrRef",
    "failsVerification",
    "tracksDebugUserValues",
    "registers",
    "liveins",
    "calleeSavedRegisters",
    "frameInfo",
    "fixedStack",
    "stack",
    "entry_values",
    "callSites",
    "debugValueSubstitutions",
    "constants",
    "machineFunctionInfo",
    "jumpTable",
    "machineMetadataNodes",
    "calledGlobals",
    "body",
];

/// Those from `exposesReturnsTwice` to `tracksDebugUserValues`, whose values are true or false.
pub const FLAG_KEYS: &[&str] = KEYS.split_at(26).0.split_at(2).1;

/// The keys whose content is not held as a property.
pub const FIELDS: [&str; 8] = [
    "name",
    "registers",
    "fixedStack",
    "stack",
    "callSites",
    "calledGlobals",
    "debugValueSubstitutions",
    "body",
];

/// The lists whose entries address a call by its block and offset.
pub const CALL_LISTS: [&str; 2] = ["callSites", "calledGlobals"];

#[derive(Clone, Debug, Default)]
pub struct Written {
    pub dialect: Arc<Dialect>,
    /// The keys that the file had and that are held in fields of the function, not as properties.
    pub keys: Vec<&'static str>,
    /// The `registers:` list. `llc` numbers registers in this order, and the others as it meets them.
    pub registers: Vec<VReg>,
    /// Registers from this id on are new.
    pub vreg_count: usize,
    /// Did the entries of `registers:` have these keys even where they were empty?
    pub lists_preferred: bool,
    pub lists_flags: bool,
    /// An opcode was read that the target lacks.
    pub has_unknown: bool,
    /// The older forms of opcodes that were read.
    pub forms: Vec<OlderOpcode>,
    /// The operands of generic opcodes that were given a type though an earlier one had the same.
    pub typed_operands: FxHashSet<(Opcode, usize)>,
    /// The older names that registers' classes were given, since several may stand for one class today.
    pub class_names: FxHashMap<VReg, (Class, Text)>,
    /// The entries of `debugValueSubstitutions` had no `subreg`.
    pub omits_subreg: bool,
    /// The stack objects in the order of the file, which is the order of their frame indices.
    pub slots: Vec<Slot>,
    /// The weights of successors, where normalising them a second time would change them.
    pub weights: FxHashMap<BlockId, Vec<u32>>,
    /// The comments on inline assembly's flag words, by the word and by whether it is the first.
    pub asm_comments: FxHashMap<(i64, bool), Text>,
}
