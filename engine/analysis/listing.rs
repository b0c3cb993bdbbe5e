//! The register operands of a function's code in one array, for the walks that visit them all several times.

use std::ops::Range;

use super::is_mask;
use crate::mir::{BlockId, Function, InstrId, Reg, RegFlags, RegOperand};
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
}

impl Listing {
    pub fn of(function: &Function, target: &Target) -> Self {
        let mut mentions = Vec::with_capacity(3 * function.instr_limit());
        let mut bundles = Vec::<Bundle>::with_capacity(function.instr_limit());
        let (mut blocks, mut has_virtuals) = (Vec::with_capacity(function.block_limit()), false);
        for block in function.blocks() {
            let first = bundles.len();
            for id in function.code(block) {
                let (instr, start) = (function.instr(id), mentions.len() as u32);
                let (mut has_mask, mut has_physicals) = (false, false);
                for (index, operand) in (0..).zip(&instr.operands) {
                    match operand.as_reg() {
                        Some(it)
                            if it.reg == Reg::NONE
                                && !it.flags.intersects(RegFlags::KILLED | RegFlags::DEAD) => {}
                        Some(&operand) => {
                            let is_virtual = operand.reg.as_virtual().is_some();
                            (has_virtuals, has_physicals) =
                                (has_virtuals | is_virtual, has_physicals | !is_virtual);
                            mentions.push(Mention { instr: id, index, operand });
                        }
                        None => has_mask |= is_mask(operand.value),
                    }
                }
                let (end, flags, has_phi) =
                    (mentions.len() as u32, target.desc(instr.opcode).flags, instr.opcode.is_phi());
                match bundles[first..].last_mut().filter(|_| instr.is_bundled()) {
                    Some(it) => {
                        (it.mentions.end, it.flags, it.is_single) = (end, it.flags | flags, false);
                        (it.has_phi, it.has_mask) = (it.has_phi | has_phi, it.has_mask | has_mask);
                        it.has_physicals |= has_physicals;
                    }
                    None => {
                        let mentions = start..end;
                        bundles.push(Bundle {
                            head: id,
                            mentions,
                            flags,
                            is_single: true,
                            has_phi,
                            has_mask,
                            has_physicals,
                        });
                    }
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
