//! Facts about a whole function that its file may leave unsaid.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Function, Instr, VRegInfo};
use crate::diagnostic::{Diagnostic, Source};
use crate::target::{Opcode, PhysReg, SubReg, Target};

/// An opcode that the target lacks, where a function first has it.
#[derive(Clone, Debug)]
pub struct UnknownOpcode {
    pub name: String,
    /// The byte of the source at which its instruction starts.
    pub offset: usize,
    source: Arc<Source>,
}

impl Function {
    /// The value of a flag of the YAML, such as `tracksRegLiveness`. Where `isSSA`, `noPhis` or `noVRegs` is
    /// left out, it follows from the code, as in `llc`.
    pub fn holds(&self, property: &str) -> bool {
        if let Some(value) = self.property(property) {
            return value.as_flag() == Some(true);
        }
        match property {
            "noPhis" => !self.every_instr().any(|instr| instr.opcode.is_phi()),
            "noVRegs" => self.vregs().all(|reg| *self.vreg(reg) == VRegInfo::default()),
            "isSSA" => {
                let mut defined = vec![false; self.vregs().len()];
                let operands = self.every_instr().flat_map(Instr::registers).map(|(_, operand)| operand);
                operands.filter(|operand| operand.is_def()).all(|def| {
                    def.reg.as_virtual().is_none_or(|reg| {
                        def.sub == SubReg::NONE && !std::mem::replace(&mut defined[reg.index()], true)
                    })
                })
            }
            _ => false,
        }
    }

    /// The registers that its `target-features` reserve.
    pub fn reserved_by_features(&self, target: &Target) -> impl Iterator<Item = PhysReg> {
        target.reserving_feature().into_iter().flat_map(move |start| {
            let register = move |feature: &str| target.register(feature.strip_prefix(start)?);
            self.features().filter_map(move |feature| register(feature).filter(|_| self.has_feature(feature)))
        })
    }

    /// Those of the target's reserved registers that they or its CPU make allocatable.
    pub fn unreserved_by_features(&self, target: &Target) -> Vec<PhysReg> {
        let is_cpu = |start: &str| self.ir.attribute("target-cpu").is_some_and(|cpu| cpu.starts_with(start));
        let given =
            target.unreserving_features().iter().filter(|(name, _)| self.has_feature(name) || is_cpu(name));
        given.flat_map(|(_, registers)| registers).copied().collect()
    }

    /// Is the last mention of a target feature this one, with its `+` or `-`?
    pub fn has_feature(&self, signed: &str) -> bool {
        self.features().rfind(|it| it.get(1..) == signed.get(1..)) == Some(signed)
    }

    fn features(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.ir.attribute("target-features").unwrap_or_default().split(',')
    }

    /// Is its file spelt in a way that today's `llc` no longer reads?
    pub fn is_of_older_llvm(&self) -> bool {
        self.written.dialect.version.is_some()
    }

    /// Each name once, in the order of the code.
    pub fn unknown_opcodes(&self) -> Vec<UnknownOpcode> {
        if !self.written.has_unknown {
            return Vec::new();
        }
        let mut seen = FxHashSet::default();
        let unknown = self.every_instr().filter(|instr| instr.opcode == Opcode::UNKNOWN);
        unknown
            .filter_map(|instr| {
                let name = instr.spelling.filter(|&name| seen.insert(name))?;
                let offset = instr.offset.unwrap_or(self.offset) as usize;
                Some(UnknownOpcode {
                    name: self.texts.get(name).to_owned(),
                    offset,
                    source: self.source.clone(),
                })
            })
            .collect()
    }

    /// In layout order, with debug instructions.
    pub(super) fn every_instr(&self) -> impl Iterator<Item = &Instr> {
        self.blocks().flat_map(|block| self.all_instrs(block)).map(|id| self.instr(id))
    }
}

#[cfg(embedded)]
impl UnknownOpcode {
    /// Points at the name and suggests the nearest. `severity` is `Diagnostic::error` or `Diagnostic::warning`.
    pub fn diagnostic(&self, severity: fn(String) -> Diagnostic, target: &Target) -> Diagnostic {
        let source = &self.source;
        let line = source.text.get(self.offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let start = self.offset + line.find(&self.name).unwrap_or(0);
        let diagnostic = severity(format!("{} has no opcode `{}`", target.info().name, self.name))
            .at(source, start..start + self.name.len())
            .suggest(&self.name, target.opcodes().map(|opcode| target.opcode_name(opcode)));
        super::release::missing_release(&source.text, target).into_iter().fold(diagnostic, Diagnostic::help)
    }
}
