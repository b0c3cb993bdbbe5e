//! Registers and the operands of instructions.

use super::{BlockId, Slot, Text};
use crate::target::{PhysReg, RegMask, SubReg};

/// A virtual register. Its id is its number in the text; named registers come after the numbered ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(2))]
pub struct VReg(pub u32);

/// An integer that an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
pub struct Immediate(pub i64);

// The two above are packed for this. Operands are most of a function's memory.
const _: () = assert!(size_of::<Operand>() <= 16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reg {
    Phys(PhysReg),
    Virt(VReg),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub value: OperandValue,
    /// What stands between the brackets of `target-flags(...)`.
    pub target_flags: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandValue {
    Reg(RegOperand),
    Imm(Immediate),
    Block(BlockId),
    Slot(Slot),
    /// `%subreg.NAME`
    SubReg(SubReg),
    /// `%jump-table.N`
    JumpTable(u32),
    RegMask(RegMask),
    /// `dbg-instr-ref(INSTRUCTION NUMBER, OPERAND)`
    InstrRef(u32, u32),
    /// Any other operand, spelt as `llc` spells it.
    Text(TextKind, Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextKind {
    Global,
    ExternalSymbol,
    McSymbol,
    ConstantPool,
    TargetIndex,
    BlockAddress,
    Metadata,
    /// An integer or a floating-point number with an IR type, such as `i32 7`.
    TypedConstant,
    Cfi,
    CustomRegMask,
    LiveOut,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegOperand {
    pub reg: Reg,
    pub sub: SubReg,
    pub flags: RegFlags,
    /// On a use, the definition that `(tied-def N)` names. Ties that the opcode implies are not stored.
    pub tied_def: Option<u8>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
    pub struct RegFlags: u16 {
        const DEF = 1;
        const IMPLICIT = 1 << 1;
        const KILLED = 1 << 2;
        const DEAD = 1 << 3;
        const UNDEF = 1 << 4;
        const INTERNAL = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const DEBUG_USE = 1 << 7;
        const RENAMABLE = 1 << 8;
    }
}

impl VReg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Reg {
    /// `$noreg`
    pub const NONE: Self = Self::Phys(PhysReg::NONE);

    pub fn as_virtual(self) -> Option<VReg> {
        match self {
            Self::Virt(reg) => Some(reg),
            Self::Phys(_) => None,
        }
    }

    /// The physical register, unless it is `$noreg`.
    pub fn as_physical(self) -> Option<PhysReg> {
        match self {
            Self::Phys(reg) if reg != PhysReg::NONE => Some(reg),
            _ => None,
        }
    }
}

impl Operand {
    pub fn new(value: OperandValue) -> Self {
        Self { value, target_flags: None }
    }

    pub fn register(reg: Reg, sub: SubReg, flags: RegFlags) -> Self {
        Self::new(OperandValue::Reg(RegOperand { reg, sub, flags, tied_def: None }))
    }

    pub fn as_reg(&self) -> Option<&RegOperand> {
        match &self.value {
            OperandValue::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn as_reg_mut(&mut self) -> Option<&mut RegOperand> {
        match &mut self.value {
            OperandValue::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn is_implicit(&self) -> bool {
        self.as_reg().is_some_and(|reg| reg.flags.contains(RegFlags::IMPLICIT))
    }
}

impl RegOperand {
    pub fn is_def(&self) -> bool {
        self.flags.contains(RegFlags::DEF)
    }

    pub fn is_undef(&self) -> bool {
        self.flags.contains(RegFlags::UNDEF)
    }

    /// Whether the register's earlier value matters: a use, or a partial definition that keeps the other lanes.
    pub fn reads(&self) -> bool {
        !self.flags.intersects(RegFlags::UNDEF | RegFlags::INTERNAL)
            && (!self.is_def() || self.sub != SubReg::NONE)
    }
}
