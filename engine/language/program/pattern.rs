//! Checked patterns. Their captures are [`Capture`]s in a tree, and [`Take`]s in an operation.

use serde::{Deserialize, Serialize};

use super::super::value::Frozen;
use super::Expr;
use crate::mir::{InstrFlags, OperandValue, RegFlags};
use crate::target::{Opcode, OpcodeSet};

/// Matches one instruction.
#[derive(Serialize, Deserialize)]
pub struct Pattern<C = Capture> {
    pub opcode: OpcodePattern<C>,
    pub flags: InstrFlags,
    pub results: Vec<OperandPattern<C>>,
    pub inputs: Vec<OperandPattern<C>>,
}

#[derive(Serialize, Deserialize)]
pub enum OpcodePattern<C = Capture> {
    Among(OpcodeTest),
    Dynamic(C),
}

/// A choice of opcodes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OpcodeTest {
    pub opcodes: Vec<Opcode>,
    pub sets: Vec<OpcodeSet>,
}

#[derive(Serialize, Deserialize)]
pub struct OperandPattern<C = Capture> {
    pub flags: RegFlags,
    pub shape: Shape<C>,
}

#[derive(Serialize, Deserialize)]
pub enum Shape<C = Capture> {
    /// Any operand, as an `operand`.
    Operand(C),
    /// All the operands that are left, which may have to be of one kind.
    Rest(C, Option<Only>),
    Register(C, C),
    Int(C),
    Block(C),
    Slot(C),
    SubReg(C),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Only {
    Register,
    Int,
    Block,
    Slot,
    SubReg,
}

impl Only {
    pub fn admits(self, value: OperandValue) -> bool {
        use OperandValue::{Block, Imm, Reg, Slot, SubReg};
        matches!(
            (self, value),
            (Self::Register, Reg(_))
                | (Self::Int, Imm(_))
                | (Self::Block, Block(_))
                | (Self::Slot, Slot(_))
                | (Self::SubReg, SubReg(_))
        )
    }
}

/// What a pattern does with a value that it finds.
pub enum Capture {
    Ignore,
    Bind(usize),
    Equal(Expr),
}

/// What the operation that matches does with it.
#[derive(Serialize, Deserialize)]
pub enum Take {
    Ignore,
    /// Puts it in the next of its registers.
    Fill,
    Compare(Frozen),
}

impl Pattern {
    /// Converts each capture from the opcode to the last input, given whether it captures a whole operand.
    pub fn map<'p, C>(&'p self, mut convert: impl FnMut(&'p Capture, bool) -> C) -> Pattern<C> {
        let opcode = match &self.opcode {
            OpcodePattern::Among(test) => OpcodePattern::Among(test.clone()),
            OpcodePattern::Dynamic(capture) => OpcodePattern::Dynamic(convert(capture, false)),
        };
        let mut operand = |operand: &'p OperandPattern| OperandPattern {
            flags: operand.flags,
            shape: match &operand.shape {
                Shape::Operand(it) => Shape::Operand(convert(it, true)),
                Shape::Rest(it, only) => Shape::Rest(convert(it, false), *only),
                Shape::Register(reg, sub) => Shape::Register(convert(reg, false), convert(sub, false)),
                Shape::Int(it) => Shape::Int(convert(it, false)),
                Shape::Block(it) => Shape::Block(convert(it, false)),
                Shape::Slot(it) => Shape::Slot(convert(it, false)),
                Shape::SubReg(it) => Shape::SubReg(convert(it, false)),
            },
        };
        let [results, inputs] =
            [&self.results, &self.inputs].map(|operands| operands.iter().map(&mut operand).collect());
        Pattern { opcode, flags: self.flags, results, inputs }
    }
}

impl OpcodeTest {
    #[inline]
    pub fn admits(&self, opcode: Opcode) -> bool {
        self.opcodes.iter().any(|it| it.0 == opcode.0) || self.sets.iter().any(|set| set.contains(opcode))
    }
}
