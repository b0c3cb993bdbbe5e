//! One machine instruction, apart from where it stands.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Immediate, Operand, OperandValue, Property, RegOperand, Text};
use crate::target::{Opcode, Target};

/// An instruction's identity, which no edit of another instruction changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstrId(pub u32);

pub type Operands = SmallVec<[Operand; 4]>;

#[derive(Debug, PartialEq)]
pub struct Instr {
    pub opcode: Opcode,
    /// The opcode as the file spelt it, if that is an older name or one that the target lacks.
    pub spelling: Option<Text>,
    pub flags: InstrFlags,
    /// Numbered as in LLVM: the definitions before `=` come first.
    pub operands: Operands,
    pub memory: Memory,
    /// What follows `debug-location`.
    pub location: Option<Text>,
    /// `debug-instr-number`
    pub debug_number: Option<u32>,
    pub extras: Option<Box<Extras>>,
    /// The byte of the source at which it, or the instruction that it came from, starts.
    pub offset: Option<u32>,
}

/// Each memory operand, with its brackets.
pub type Memory = SmallVec<[Text; 2]>;

/// What few instructions have.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extras {
    /// Whole clauses after the operands, such as `pre-instr-symbol <mcsymbol .Ltmp0>`.
    pub clauses: Vec<Text>,
    /// Entries of the function's YAML lists that describe this instruction, such as `callSites`, by list name.
    pub entries: Vec<(&'static str, Property)>,
}

impl Extras {
    /// The registers of arguments do not count, since only `-g` lists them.
    pub(crate) fn describe_callee(&self) -> bool {
        self.entries.iter().any(|(_, entry)| entry.get("callee").or(entry.get("calleeTypeIds.0")).is_some())
    }
}

bitflags::bitflags! {
    /// The keywords before an opcode, and membership of a bundle.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
    pub struct InstrFlags: u32 {
        /// In the same bundle as the instruction before it.
        const BUNDLED = 1;
        const FRAME_SETUP = 1 << 1;
        const FRAME_DESTROY = 1 << 2;
        const NNAN = 1 << 3;
        const NINF = 1 << 4;
        const NSZ = 1 << 5;
        const ARCP = 1 << 6;
        const CONTRACT = 1 << 7;
        const AFN = 1 << 8;
        const REASSOC = 1 << 9;
        const NUW = 1 << 10;
        const NSW = 1 << 11;
        const EXACT = 1 << 12;
        const NOFPEXCEPT = 1 << 13;
        const NOMERGE = 1 << 14;
        const UNPREDICTABLE = 1 << 15;
        const NOCONVERGENT = 1 << 16;
        const NNEG = 1 << 17;
        const DISJOINT = 1 << 18;
        const NUSW = 1 << 19;
        const SAMESIGN = 1 << 20;
        const INBOUNDS = 1 << 21;
    }
}

impl InstrFlags {
    /// The keywords, in the order in which `llc` prints them.
    pub const KEYWORDS: [(&str, Self); 21] = [
        ("frame-setup", Self::FRAME_SETUP),
        ("frame-destroy", Self::FRAME_DESTROY),
        ("nnan", Self::NNAN),
        ("ninf", Self::NINF),
        ("nsz", Self::NSZ),
        ("arcp", Self::ARCP),
        ("contract", Self::CONTRACT),
        ("afn", Self::AFN),
        ("reassoc", Self::REASSOC),
        ("nuw", Self::NUW),
        ("nsw", Self::NSW),
        ("exact", Self::EXACT),
        ("nofpexcept", Self::NOFPEXCEPT),
        ("nomerge", Self::NOMERGE),
        ("unpredictable", Self::UNPREDICTABLE),
        ("noconvergent", Self::NOCONVERGENT),
        ("nneg", Self::NNEG),
        ("disjoint", Self::DISJOINT),
        ("nusw", Self::NUSW),
        ("samesign", Self::SAMESIGN),
        ("inbounds", Self::INBOUNDS),
    ];
}

impl InstrId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A `SmallVec` would clone its items one by one.
impl Clone for Instr {
    #[inline]
    fn clone(&self) -> Self {
        let (operands, memory) = (Operands::from_slice(&self.operands), Memory::from_slice(&self.memory));
        Self { operands, memory, extras: self.extras.clone(), ..*self }
    }
}

impl Instr {
    pub fn new(opcode: Opcode, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self {
            opcode,
            spelling: None,
            flags: InstrFlags::empty(),
            operands: operands.into_iter().collect(),
            memory: SmallVec::new(),
            location: None,
            debug_number: None,
            extras: None,
            offset: None,
        }
    }

    /// For inline assembly, each word after its text and its flags, with the operands that it announces, which may be missing.
    pub fn asm_groups(&self) -> impl Iterator<Item = (i64, Range<usize>)> {
        let group = |at: usize| match self.operands.get(at)?.value {
            OperandValue::Imm(Immediate(word)) => Some((word, at + 1..at + 1 + asm_group_size(word))),
            _ => None,
        };
        std::iter::successors(group(2), move |(_, operands)| group(operands.end))
    }

    pub fn is_debug(&self) -> bool {
        self.opcode.is_debug()
    }

    pub fn is_bundled(&self) -> bool {
        self.flags.contains(InstrFlags::BUNDLED)
    }

    /// The register operands, each with its index.
    pub fn registers(&self) -> impl Iterator<Item = (usize, &RegOperand)> {
        self.operands.iter().enumerate().filter_map(|(index, operand)| Some((index, operand.as_reg()?)))
    }

    /// The definition to which the use at `index` is tied, by the opcode or by `(tied-def N)`.
    #[inline]
    pub fn tied_def(&self, index: usize, target: &Target) -> Option<usize> {
        let reg = self.operands.get(index)?.as_reg().filter(|reg| !reg.is_def())?;
        let implied = || {
            let described = target.desc(self.opcode).operands.get(index)?;
            described.tied_to.filter(|_| !self.operands[index].is_implicit())
        };
        reg.tied_def.or_else(implied).map(usize::from)
    }
}

/// How many operands of inline assembly follow the word that describes them.
pub fn asm_group_size(word: i64) -> usize {
    (word as usize & 0xffff) >> 3
}

/// Clang marks each call of `operator new` with its type, but only under `-g`.
pub fn is_debug_clause(clause: &str) -> bool {
    clause.starts_with("heap-alloc-marker")
}
