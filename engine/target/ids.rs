//! The small numbers that stand for a target's registers, classes and opcodes, and lane masks.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Pod, Zeroable, Serialize, Deserialize)]
        #[repr(transparent)]
        pub struct $name(pub u16);

        impl $name {
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<u16> for $name {
            fn from(number: u16) -> Self {
                Self(number)
            }
        }
    )*};
}

ids! {
    /// A physical register.
    PhysReg;
    /// A register unit. Two registers overlap exactly when they share one.
    Unit;
    /// A sub-register index, such as `sub0` or `sub_32bit`.
    SubReg;
    /// A register class.
    Class;
    /// An instruction's opcode.
    Opcode;
    /// A named set of the registers that a call preserves.
    RegMask;
}

impl PhysReg {
    /// `$noreg`.
    pub const NONE: Self = Self(0);
}

impl SubReg {
    /// The whole register.
    pub const NONE: Self = Self(0);
}

macro_rules! generic_opcodes {
    ($($name:ident)*) => {
        #[allow(dead_code, non_camel_case_types, clippy::upper_case_acronyms)]
        enum Generic { $($name),* }

        /// LLVM's generic opcodes have the same number in every target. `UNKNOWN` stands for any name that
        /// the target lacks: it is variadic and has side effects.
        #[allow(dead_code, reason = "the list also fixes the numbers of those that only rules name")]
        impl Opcode {
            $(pub const $name: Self = Self(Generic::$name as u16);)*
            pub(super) const GENERIC_NAMES: &[&str] = &[$(stringify!($name)),*];
        }
    };
}

generic_opcodes! {
    UNKNOWN PHI G_PHI COPY IMPLICIT_DEF INIT_UNDEF KILL INLINEASM INLINEASM_BR CFI_INSTRUCTION
    EH_LABEL GC_LABEL ANNOTATION_LABEL EXTRACT_SUBREG INSERT_SUBREG SUBREG_TO_REG REG_SEQUENCE BUNDLE
    LIFETIME_START LIFETIME_END STACKMAP PATCHPOINT STATEPOINT FAULTING_OP PSEUDO_PROBE
    DBG_VALUE DBG_VALUE_LIST DBG_INSTR_REF DBG_PHI DBG_LABEL
}

impl Opcode {
    /// Is this one of the five `DBG_*` opcodes?
    pub const fn is_debug(self) -> bool {
        Self::DBG_VALUE.0 <= self.0 && self.0 <= Self::DBG_LABEL.0
    }

    pub const fn is_phi(self) -> bool {
        self.0 == Self::PHI.0 || self.0 == Self::G_PHI.0
    }

    pub const fn is_inline_asm(self) -> bool {
        matches!(self, Self::INLINEASM | Self::INLINEASM_BR)
    }
}

/// A set of the parts of a register that can be live on their own. The bits are LLVM's.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize,
)]
#[repr(transparent)]
pub struct LaneMask(pub u64);

impl LaneMask {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitAnd for LaneMask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for LaneMask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for LaneMask {
    type Output = Self;
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl BitAndAssign for LaneMask {
    fn bitand_assign(&mut self, other: Self) {
        self.0 &= other.0;
    }
}

impl BitOrAssign for LaneMask {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
