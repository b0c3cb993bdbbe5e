//! Where the bits of a register are.
//!
//! Lanes and units are too coarse for a proof: X86's `$eax` and `$rax` have the same ones. So each bit of
//! a physical register belongs to the smallest register that has it, its cell.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::checkers::records::Reader;
use crate::diagnostic::Diagnostic;
use crate::target::{Class, PhysReg, SubReg, Target};

/// The width of a register that is in no class, such as a mode register.
const DEFAULT_WIDTH: u32 = 64;

pub struct Registers<'t> {
    target: &'t Target,
    declared_bits: BTreeMap<SubReg, (u32, u32)>,
    layouts: Box<[OnceLock<Box<Layout>>]>,
}

pub struct Layout {
    pub width: u32,
    /// The register's bits, from the lowest.
    pub spans: Vec<Span>,
    /// The bits of a larger register with the same units, which LLVM counts as written with this one.
    pub hidden: Vec<Span>,
    /// Is the place of each sub-register known?
    pub is_exact: bool,
}

/// A range of the bits of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub cell: PhysReg,
    pub offset: u32,
    pub size: u32,
}

impl<'t> Registers<'t> {
    pub fn new(target: &'t Target) -> Result<Self, Diagnostic> {
        let reader = Reader { target, fact: "subreg_bits" };
        let declared = reader.decode::<BTreeMap<String, (u16, u16)>>()?;
        let resolve = |(name, (offset, size)): (String, (u16, u16))| {
            Ok((reader.subreg(&name)?, (offset.into(), size.into())))
        };
        Ok(Self {
            target,
            declared_bits: declared.into_iter().map(resolve).collect::<Result<_, Diagnostic>>()?,
            layouts: (0..target.register_count()).map(|_| OnceLock::new()).collect(),
        })
    }

    /// The offset and the size of a sub-register.
    pub fn bits(&self, index: SubReg) -> Option<(u32, u32)> {
        self.declared_bits.get(&index).copied().or_else(|| self.target.subreg_bits(index))
    }

    /// A class may use only the low bits of its members, but a copy moves them all.
    pub fn class_width(&self, class: Class) -> u32 {
        match self.target.members(class).first() {
            Some(&member) => self.layout(member).width,
            None => self.target.class_desc(class).bits.max(1),
        }
    }

    pub fn layout(&self, register: PhysReg) -> &Layout {
        self.layouts[register.index()].get_or_init(|| {
            let target = self.target;
            let spans = self.spans(register);
            let same_units = |&whole: &PhysReg| target.units(whole) == target.units(register);
            let wholes = target.super_registers(register).filter(same_units);
            let mut hidden: Vec<_> = wholes.flat_map(|whole| self.spans(whole)).collect();
            hidden.retain(|span| !spans.contains(span));
            hidden.sort_unstable();
            hidden.dedup();
            let is_exact = target.sub_registers(register).all(|(index, _)| self.bits(index).is_some());
            Box::new(Layout { width: spans.iter().map(|span| span.size).sum(), spans, hidden, is_exact })
        })
    }

    /// Each part, from the smallest, claims those of its bits that are still free.
    fn spans(&self, register: PhysReg) -> Vec<Span> {
        let target = self.target;
        let placed = |(index, part)| self.bits(index).map(|(offset, size)| (size, offset, part));
        let mut parts: Vec<_> = target.sub_registers(register).filter_map(placed).collect();
        parts.sort_unstable();
        let classes = target.classes().filter(|&class| target.class_contains(class, register));
        let widths = classes.map(|class| target.class_desc(class).bits);
        let ends = parts.iter().map(|&(size, offset, _)| offset + size);
        let width = widths.chain(ends).max().filter(|&width| width > 0).unwrap_or(DEFAULT_WIDTH);
        parts.push((width, 0, register));

        let mut claimed: BTreeMap<u32, Span> = BTreeMap::new();
        for (size, start, cell) in parts {
            let (mut at, end) = (start, start + size);
            let taken: Vec<_> = claimed.range(..end).map(|(&from, span)| (from, from + span.size)).collect();
            for (from, to) in taken.into_iter().chain([(end, end)]) {
                if at < from {
                    claimed.insert(at, Span { cell, offset: at - start, size: from - at });
                }
                at = at.max(to);
            }
        }
        claimed.into_values().collect()
    }
}
