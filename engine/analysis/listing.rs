//! The register operands of a function's code in one array, for the walks that visit them all several times.

use std::ops::Range;

use super::is_mask;
use crate::mir::{BlockId, Function, InstrId, OperandValue, Reg, RegFlags, RegOperand};
use crate::target::{OpcodeFlags, Target};

pub struct Listing {
    /// In layout order.
    pub mentions: Vec<Mention>,
    bundles: Vec<Bundle>,
    blocks: Vec<(BlockId, Range<usize>)>,
    pub has_virtuals: bool,
}

/// A register operand. A `$noreg` is left out, unless it is marked `killed` or `dead`.
#[derive(Clone, Copy)]
pub struct Mention {
    pub instr: InstrId,
    index: u32,
    pub operand: RegOperand,
}

/// A bundle, or an instruction that is in none. What it has, one of its members has.
pub struct Bundle {
    pub head: InstrId,
    mentions: Range<u32>,
    pub flags: OpcodeFlags,
    pub is_single: bool,
    pub has_phi: bool,
    pub has_mask: bool,
    pub has_physicals: bool,
    pub has_virtuals: bool,
}

impl Listing {
    pub fn of(function: &Function, target: &Target) -> Self {
        let mut mentions = Vec::with_capacity(4 * function.instr_limit() + 16);
        let mut bundles = Vec::<Bundle>::with_capacity(function.instr_limit());
        let (mut blocks, mut has_virtuals) = (Vec::with_capacity(function.block_limit()), false);
        for block in function.blocks() {
            let first = bundles.len();
            for id in function.code(block) {
                let (instr, start) = (function.instr(id), mentions.len() as u32);
                let (mut has_mask, mut physicals) = (false, 0);
                for (index, operand) in (0..).zip(&instr.operands) {
                    let OperandValue::Reg(operand) = operand.value else {
                        has_mask |= is_mask(operand.value);
                        continue;
                    };
                    if operand.reg != Reg::NONE || operand.flags.intersects(RegFlags::KILLED | RegFlags::DEAD)
                    {
                        physicals += u32::from(operand.reg.as_virtual().is_none());
                        mentions.push(Mention { instr: id, index, operand });
                    }
                }
                let end = mentions.len() as u32;
                let own = Bundle {
                    head: id,
                    mentions: start..end,
                    flags: target.desc(instr.opcode).flags,
                    is_single: true,
                    has_phi: instr.opcode.is_phi(),
                    has_mask,
                    has_physicals: physicals > 0,
                    has_virtuals: physicals < end - start,
                };
                has_virtuals |= own.has_virtuals;
                match bundles.len() {
                    count if instr.is_bundled() && count > first => bundles[count - 1].absorb(own),
                    _ => bundles.push(own),
                }
            }
            blocks.push((block, first..bundles.len()));
        }
        Self { mentions, bundles, blocks, has_virtuals }
    }

    /// In layout order.
    pub fn blocks(&self) -> impl Iterator<Item = (BlockId, &[Bundle])> {
        self.blocks.iter().map(|(block, bundles)| (*block, &self.bundles[bundles.clone()]))
    }

    #[inline]
    pub fn mentions_of(&self, bundle: &Bundle) -> &[Mention] {
        &self.mentions[bundle.mentions.start as usize..bundle.mentions.end as usize]
    }
}

impl Bundle {
    #[cold]
    fn absorb(&mut self, next: Self) {
        (self.mentions.end, self.is_single) = (next.mentions.end, false);
        self.flags |= next.flags;
        self.has_phi |= next.has_phi;
        self.has_mask |= next.has_mask;
        self.has_physicals |= next.has_physicals;
        self.has_virtuals |= next.has_virtuals;
    }
}

impl Mention {
    /// Among the operands of its instruction.
    pub fn index(&self) -> usize {
        self.index as usize
    }
}

/// The mentions of a bundle, member by member.
pub fn by_member(mentions: &[Mention]) -> impl DoubleEndedIterator<Item = &[Mention]> {
    mentions.chunk_by(|one, other| one.instr == other.instr)
}
