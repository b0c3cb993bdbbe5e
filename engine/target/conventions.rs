//! What calls preserve, which registers are set aside, and what older LLVMs called things.

use serde::{Deserialize, Serialize};

use super::store::{Names, Sets, stored};
use super::{Class, Opcode, PhysReg, RegMask, SubReg, Tables, Target, Unit};

#[derive(Default, Serialize, Deserialize)]
pub struct Conventions {
    pub reserved: Vec<PhysReg>,
    pub reserved_properties: Vec<String>,
    pub reserving_feature: Option<String>,
    pub unreserving_features: Vec<(String, Vec<PhysReg>)>,
    pub frame_pointer: Option<PhysReg>,
    pub base_pointer: Option<PhysReg>,
    pub stack_alignment: Option<u32>,
    pub stack_alignment_flag: Option<String>,
    /// In ascending order.
    pub constants: Vec<PhysReg>,
    /// In ascending order.
    pub retired: Vec<PhysReg>,
    pub callee_saved: Vec<(String, Vec<PhysReg>)>,
    /// The masks and calling conventions that a later file has defined anew, in ascending order.
    /// A release leaves them alone.
    pub redefined: Vec<String>,
    pub tracks_lanes: bool,
    /// Versions of LLVM, each with the name of the file that says how it differs.
    pub releases: Vec<(u32, String)>,
}

stored! {
    pub struct MaskTables {
        pub names: Names,
        pub preserved: Sets,
    }
}

/// Spellings that earlier versions of LLVM used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OlderNames {
    /// Ordered by name.
    pub opcodes: Vec<OlderOpcode>,
    pub classes: Vec<Older<Class>>,
    pub registers: Vec<Older<PhysReg>>,
    pub subregs: Vec<Older<SubReg>>,
    pub masks: Vec<Older<RegMask>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OlderOpcode {
    pub name: String,
    /// The last major version of LLVM with this spelling.
    pub until: u32,
    pub opcode: Opcode,
    /// The immediates that the old name implies, by today's operand index.
    pub fixed: Vec<(usize, i64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Older<Id> {
    pub name: String,
    /// The last major version of LLVM with this spelling.
    pub until: u32,
    pub id: Id,
}

impl OlderNames {
    /// What an opcode's name has meant, in the order of the target file.
    pub fn opcodes_named(&self, name: &str) -> &[OlderOpcode] {
        let rest = &self.opcodes[self.opcodes.partition_point(|form| *form.name < *name)..];
        &rest[..rest.iter().take_while(|form| form.name == name).count()]
    }
}

impl Target {
    /// Finds a register mask by its name in MIR.
    pub fn reg_mask(&self, name: &str) -> Option<RegMask> {
        self.tables.masks.names.find(name).map(RegMask)
    }

    pub fn reg_mask_name(&self, mask: RegMask) -> &str {
        self.tables.masks.names.get(mask.index())
    }

    pub fn reg_masks(&self) -> impl Iterator<Item = RegMask> + use<> {
        (0..self.tables.masks.names.len() as u16).map(RegMask)
    }

    /// Does a call with this mask leave the whole register as it was?
    #[inline]
    pub fn preserves(&self, mask: RegMask, register: PhysReg) -> bool {
        self.tables.masks.preserved.get(mask.index()).contains(register.index())
    }

    /// A bit for each unit that a call with this mask may change.
    pub fn clobbered_units(&self, mask: RegMask) -> &[u64] {
        self.clobbered[mask.index()].get_or_init(|| {
            let mut words = vec![0; self.unit_count().div_ceil(64)];
            for unit in (0..self.unit_count())
                .filter(|&unit| !self.preserves(mask, self.unit_root(Unit(unit as u16))))
            {
                words[unit / 64] |= 1 << (unit % 64);
            }
            words.into()
        })
    }

    /// The registers that are reserved in every function, but for its features. So is whatever shares a unit with one.
    pub fn reserved(&self) -> &[PhysReg] {
        &self.conventions.reserved
    }

    /// Dotted paths in a function's YAML whose values name further reserved registers.
    pub fn reserved_properties(&self) -> &[String] {
        &self.conventions.reserved_properties
    }

    /// The start of a target feature that reserves the register whose name follows.
    pub fn reserving_feature(&self) -> Option<&str> {
        self.conventions.reserving_feature.as_deref()
    }

    /// Target features, each with those of the reserved registers that a function with it may allocate.
    pub fn unreserving_features(&self) -> &[(String, Vec<PhysReg>)] {
        &self.conventions.unreserving_features
    }

    /// The register that is reserved only in functions that keep a frame pointer.
    pub fn frame_pointer(&self) -> Option<PhysReg> {
        self.conventions.frame_pointer
    }

    /// The register that is reserved only in realigned frames whose stack pointer moves.
    pub fn base_pointer(&self) -> Option<PhysReg> {
        self.conventions.base_pointer
    }

    /// A frame that needs more is realigned.
    pub fn stack_alignment(&self) -> Option<u32> {
        self.conventions.stack_alignment
    }

    /// The module flag that takes the place of that alignment.
    pub fn stack_alignment_flag(&self) -> Option<&str> {
        self.conventions.stack_alignment_flag.as_deref()
    }

    /// Does the register always read as the same value?
    pub fn is_constant(&self, register: PhysReg) -> bool {
        self.conventions.constants.binary_search(&register).is_ok()
    }

    /// The registers that a function must preserve, in LLVM's order, by the IR keyword of its calling
    /// convention. `None` if the target does not know the convention.
    pub fn callee_saved(&self, convention: &str) -> Option<&[PhysReg]> {
        self.conventions
            .callee_saved
            .iter()
            .find(|(name, _)| name == convention)
            .map(|(_, saved)| saved.as_slice())
    }

    /// Is liveness tracked for each lane of a virtual register?
    pub fn tracks_lanes(&self) -> bool {
        self.conventions.tracks_lanes
    }

    pub fn older(&self) -> &OlderNames {
        self.older.get_or_init(|| self.tables.records.decode(Tables::OLDER))
    }
}
