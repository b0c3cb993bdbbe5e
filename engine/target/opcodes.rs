//! Opcodes: their descriptions, named sets and named operands.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use super::store::{Column, Lists, Names, stored};
use super::{Class, Opcode, PhysReg, Target};

/// What LLVM's `MCInstrDesc` says of an opcode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpcodeDesc {
    pub flags: OpcodeFlags,
    /// How many of the first operands are definitions.
    pub defs: usize,
    /// The explicit operands. A variadic instruction may have more.
    pub operands: Vec<OperandDesc>,
    pub implicit_defs: Vec<PhysReg>,
    pub implicit_uses: Vec<PhysReg>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperandDesc {
    pub kind: OperandKind,
    /// The class that a register in this place must have.
    pub class: Option<Class>,
    /// On a use, the definition that must get the same register.
    pub tied_to: Option<u8>,
    pub early_clobber: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OperandKind {
    /// A register, or a frame index until frames are lowered.
    Register,
    /// Anything but a register.
    Immediate,
    /// A part of an address.
    Memory,
    /// A branch or call target; never a register.
    PcRelative,
    /// Not constrained in kind. With a class, it is typically a register or a constant.
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OpcodeFlags(u32);

bitflags! {
    impl OpcodeFlags: u32 {
        const TERMINATOR = 1;
        const BRANCH = 1 << 1;
        const INDIRECT_BRANCH = 1 << 2;
        /// Control never reaches the next instruction.
        const BARRIER = 1 << 3;
        const RETURN = 1 << 4;
        const CALL = 1 << 5;
        const VARIADIC = 1 << 6;
        const VARIADIC_DEFS = 1 << 7;
        /// Emits no code.
        const META = 1 << 8;
        const PSEUDO = 1 << 9;
        /// One of GlobalISel's opcodes, before instruction selection.
        const GENERIC = 1 << 10;
        const MAY_LOAD = 1 << 11;
        const MAY_STORE = 1 << 12;
        const SIDE_EFFECTS = 1 << 13;
        const MAY_RAISE_FP = 1 << 14;
        const COMMUTABLE = 1 << 15;
        const REMATERIALIZABLE = 1 << 16;
        /// No dearer than a move.
        const CHEAP = 1 << 17;
        const MOVE_IMM = 1 << 18;
        const MOVE_REG = 1 << 19;
        const NOT_DUPLICABLE = 1 << 20;
        const CONVERGENT = 1 << 21;
        const PREDICABLE = 1 << 22;
        const COMPARE = 1 << 23;
        const SELECT = 1 << 24;
        /// May have a three-address form.
        const CONVERTIBLE = 1 << 25;
        const EH_SCOPE_RETURN = 1 << 26;
        const DELAY_SLOT = 1 << 27;
        const TRAP = 1 << 28;
        /// One of its inputs may be a definition instead, as of flags that it sets on request.
        const OPTIONAL_DEF = 1 << 29;
    }
}

/// A named set of opcodes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpcodeSet(Box<[u64]>);

impl OpcodeSet {
    #[inline]
    pub fn contains(&self, opcode: Opcode) -> bool {
        self.0.get(opcode.index() / 64).is_some_and(|word| word >> (opcode.0 % 64) & 1 != 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = Opcode> {
        let words = self.0.iter().enumerate().filter(|(_, word)| **word != 0);
        words.flat_map(|(at, word)| {
            (0..64).filter(move |bit| word >> bit & 1 != 0).map(move |bit| Opcode(at as u16 * 64 + bit))
        })
    }
}

stored! {
    pub struct OpcodeTables {
        pub names: Names,
        /// For each opcode, its entry in `descs`.
        pub desc_of: Column<u16>,
        pub descs: Lists<u8>,
        /// For each entry in `descs`, 1 if an operand is early-clobber.
        pub clobbers_early: Column<u8>,
        pub set_names: Names,
        /// The words of a bit set for each set name.
        pub sets: Lists<u64>,
        pub operand_names: Names,
        /// For each opcode, its entry in `layouts`.
        pub layout_of: Column<u16>,
        /// Pairs of an entry in `operand_names` and an operand's index.
        pub layouts: Lists<[u16; 2]>,
    }
}

impl Target {
    /// Never [`Opcode::UNKNOWN`].
    #[inline]
    pub fn opcode(&self, name: &str) -> Option<Opcode> {
        self.tables.opcodes.names.find(name).map(Opcode).filter(|&opcode| opcode != Opcode::UNKNOWN)
    }

    #[inline]
    pub fn opcode_name(&self, opcode: Opcode) -> &str {
        self.tables.opcodes.names.get(opcode.index())
    }

    #[inline(always)]
    pub fn write_opcode(&self, opcode: Opcode, out: &mut String) {
        self.tables.opcodes.names.write(opcode.index(), out);
    }

    /// Every opcode but [`Opcode::UNKNOWN`].
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> + use<> {
        (1..self.opcode_count() as u16).map(Opcode)
    }

    /// The length of a table indexed by opcode.
    pub fn opcode_count(&self) -> usize {
        self.tables.opcodes.names.len()
    }

    #[inline]
    pub fn desc(&self, opcode: Opcode) -> &OpcodeDesc {
        let index = usize::from(self.tables.opcodes.desc_of[opcode.index()]);
        self.descs[index].get_or_init(|| self.tables.opcodes.descs.decode(index))
    }

    /// Is an operand early-clobber? This decodes no description.
    pub fn clobbers_early(&self, opcode: Opcode) -> bool {
        let tables = &self.tables.opcodes;
        tables.clobbers_early[usize::from(tables.desc_of[opcode.index()])] != 0
    }

    pub fn opcode_set(&self, name: &str) -> Option<&OpcodeSet> {
        let index = usize::from(self.tables.opcodes.set_names.find(name)?);
        Some(self.opcode_sets[index].get_or_init(|| OpcodeSet(self.tables.opcodes.sets.get(index).into())))
    }

    pub fn opcode_set_names(&self) -> impl Iterator<Item = &str> {
        self.tables.opcodes.set_names.iter()
    }

    pub fn operand_names(&self) -> impl Iterator<Item = &str> {
        self.tables.opcodes.operand_names.iter()
    }

    /// The place of a named operand among the explicit operands, definitions included.
    pub fn operand_index(&self, opcode: Opcode, name: &str) -> Option<usize> {
        let tables = &self.tables.opcodes;
        let name = tables.operand_names.find(name)?;
        let layout = tables.layouts.get(tables.layout_of[opcode.index()].into());
        layout.iter().find(|entry| entry[0] == name).map(|entry| entry[1].into())
    }
}
