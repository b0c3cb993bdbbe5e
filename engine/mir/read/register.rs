//! Reads register operands, and gathers what they say of virtual registers.

use std::ops::Range;

use super::Parser;
use crate::limits::REGISTER_NUMBER;
use crate::mir::dialect::{find_older, find_register};
use crate::mir::fault::{Fault, Parsed};
use crate::mir::{InstrId, Operand, Reg, RegFlags, RegOperand, VReg, VRegInfo, is_name_byte};
use crate::target::{PhysReg, SubReg};

/// Until the body is read, named registers have ids from this one on, which is past any limit on numbers.
const FIRST_NAMED: u32 = 1 << 30;

/// No opcode describes this many operands with types.
const TYPED_OPERANDS: usize = 256;

pub(super) const REGISTER_FLAGS: [&str; 10] = [
    "implicit",
    "implicit-def",
    "def",
    "dead",
    "killed",
    "undef",
    "internal",
    "early-clobber",
    "debug-use",
    "renamable",
];

#[inline]
pub(super) fn register_flag(word: &str) -> Option<RegFlags> {
    Some(match word {
        "implicit" => RegFlags::IMPLICIT,
        "implicit-def" => RegFlags::IMPLICIT.union(RegFlags::DEF),
        "def" => RegFlags::DEF,
        "dead" => RegFlags::DEAD,
        "killed" => RegFlags::KILLED,
        "undef" => RegFlags::UNDEF,
        "internal" => RegFlags::INTERNAL,
        "early-clobber" => RegFlags::EARLY_CLOBBER,
        "debug-use" => RegFlags::DEBUG_USE,
        "renamable" => RegFlags::RENAMABLE,
        _ => return None,
    })
}

/// What has been seen of a virtual register.
#[derive(Clone, Copy, Default)]
pub(super) struct Mention {
    /// The byte of its first mention.
    first: Option<u32>,
    /// It was given a class, a bank or a type.
    pub is_declared: bool,
}

#[derive(Default)]
pub(super) struct Named {
    mention: Mention,
    info: VRegInfo,
}

impl Parser<'_> {
    pub(super) fn register(&mut self, mut flags: RegFlags) -> Parsed<RegOperand> {
        while self.peek().is_ascii_lowercase() {
            let start = self.at;
            let word = self.name();
            flags |= register_flag(word).ok_or_else(|| {
                let fault = self.fault(format!("expected a register, found `{word}`"), start);
                match self.target.register(word) {
                    Some(_) => fault.help(format!("did you mean `${word}`?")),
                    None => fault.suggest(word, REGISTER_FLAGS),
                }
            })?;
            self.skip_blanks();
        }
        let start = self.at;
        let mut operand = RegOperand { reg: self.register_name()?, sub: SubReg::NONE, flags, tied_def: None };
        let virtual_only = |parser: &Self, what: &str| {
            operand
                .reg
                .as_virtual()
                .ok_or_else(|| parser.fault(format!("a physical register cannot have {what}"), start))
        };
        if self.eat(".") {
            virtual_only(self, "a sub-register index")?;
            operand.sub = self.subreg()?;
        }
        self.skip_blanks();
        if self.peek() == b':' && self.byte(self.at + 1) != b':' {
            let reg = virtual_only(self, "a class")?;
            self.eat_mark(":");
            let start = self.at;
            match self.name() {
                "" => return Err(self.expected("a register class")),
                name => self.declare(reg, name, start..self.at)?,
            }
            self.skip_blanks();
        }
        while self.peek() == b'(' {
            self.eat_mark("(");
            if self.eat_mark("tied-def") {
                operand.tied_def = Some(self.number(u8::MAX.into(), "the indices of tied operands")? as u8);
            } else {
                let reg = virtual_only(self, "a type")?;
                self.give_type(reg)?;
            }
            self.expect(")")?;
        }
        Ok(operand)
    }

    #[inline]
    fn register_name(&mut self) -> Parsed<Reg> {
        let start = self.at;
        match self.peek() {
            b'%' if self.byte(start + 1).is_ascii_digit() => {
                self.at += 1;
                let reg = VReg(self.limited(&REGISTER_NUMBER, "register numbers")?);
                self.mention(reg, start);
                Ok(Reg::Virt(reg))
            }
            b'%' if !self.dialect.percent => {
                self.at += 1;
                let name = self.foreign_name(is_name_byte);
                if name.is_empty() {
                    return Err(self.expected("the name or number of a register"));
                }
                let entry = self.named.entry(name);
                let reg = VReg(FIRST_NAMED + entry.index() as u32);
                entry.or_default().mention.first.get_or_insert(start as u32);
                Ok(Reg::Virt(reg))
            }
            b'_' => {
                self.at += 1;
                Ok(Reg::NONE)
            }
            _ => self.physical_register().map(Reg::Phys),
        }
    }

    #[inline]
    pub(super) fn physical_register(&mut self) -> Parsed<PhysReg> {
        let start = self.at;
        if self.peek() != if self.dialect.percent { b'%' } else { b'$' } {
            return Err(self.expected("a register"));
        }
        self.at += 1;
        let name = self.name();
        self.physical(name, start..self.at)
    }

    #[inline]
    pub(super) fn physical(&mut self, name: &str, span: Range<usize>) -> Parsed<PhysReg> {
        if name == "noreg" {
            return Ok(PhysReg::NONE);
        }
        self.target.register(name).map_or_else(|| self.older_register(name, span), Ok)
    }

    #[cold]
    fn older_register(&mut self, name: &str, span: Range<usize>) -> Parsed<PhysReg> {
        self.met_older = true;
        let target = self.target;
        find_register(target, name).ok_or_else(|| {
            let sigil = if self.dialect.percent { '%' } else { '$' };
            let names =
                target.registers().map(|register| format!("{sigil}{}", target.register_name(register)));
            Fault::new(format!("{} has no register `{sigil}{name}`", target.info().name), span)
                .suggest_owned(&format!("{sigil}{name}"), names)
        })
    }

    pub(super) fn subreg(&mut self) -> Parsed<SubReg> {
        let (start, target) = (self.at, self.target);
        let name = self.name();
        if let Some(index) = target.subreg(name) {
            return Ok(index);
        }
        self.met_older = true;
        find_older(&target.older().subregs, name).ok_or_else(|| {
            self.fault(format!("{} has no sub-register index `{name}`", target.info().name), start)
                .suggest(name, target.subregs().map(|index| target.subreg_name(index)))
        })
    }

    /// Notes a numbered register, and makes it if it is new.
    #[inline(always)]
    pub(super) fn mention(&mut self, reg: VReg, at: usize) -> Mention {
        if self.numbered.len() <= reg.index() {
            self.add_registers(reg);
        }
        let mention = &mut self.numbered[reg.index()];
        mention.first.get_or_insert(at as u32);
        *mention
    }

    /// Makes the next numbered register, which `registers:` has at this byte.
    #[inline]
    pub(super) fn add_listed(&mut self, info: VRegInfo, at: u32) {
        self.numbered.push(Mention { first: Some(at), is_declared: true });
        let reg = self.function.add_vreg(info);
        self.function.written.registers.push(reg);
    }

    fn add_registers(&mut self, last: VReg) {
        self.numbered.resize(last.index() + 1, Mention::default());
        for _ in self.function.vregs().len()..=last.index() {
            self.function.add_vreg(VRegInfo::default());
        }
    }

    /// Gives a register a class, a bank, or `_` for neither.
    pub(super) fn declare(&mut self, reg: VReg, name: &str, span: Range<usize>) -> Parsed<()> {
        let target = self.target;
        let (class, bank) = match target.class(name) {
            Some(class) => (Some(class), None),
            None if name == "_" => (None, None),
            None if target.bank(name) => (None, Some(self.function.texts.intern(name))),
            None => {
                self.met_older = true;
                let class = find_older(&target.older().classes, name).ok_or_else(|| {
                    Fault::new(format!("{} has no register class `{name}`", target.info().name), span.clone())
                        .suggest(name, target.classes().map(|class| target.class_name(class)))
                })?;
                let spelling = self.function.texts.intern(name);
                self.function.written.class_names.insert(reg, (class, spelling));
                (Some(class), None)
            }
        };
        let info = self.declared(reg);
        let earlier = (std::mem::replace(&mut info.class, class), std::mem::replace(&mut info.bank, bank));
        let earlier = match earlier {
            _ if earlier == (class, bank) => return Ok(()),
            (Some(class), _) => target.class_name(class),
            (_, Some(bank)) => self.function.texts.get(bank),
            (None, None) => return Ok(()),
        };
        Err(Fault::new(format!("this register was given the class `{earlier}` before"), span))
    }

    fn give_type(&mut self, reg: VReg) -> Parsed<()> {
        let start = self.at;
        if !matches!(self.peek(), b's' | b'p' | b'<' | b'i' | b'f' | b'b') {
            return Err(self.expected("`tied-def` or a type, such as `s32`"));
        }
        let text = self.opaque()?;
        self.gave_type = true;
        match self.declared(reg).generic_type.replace(text) {
            Some(earlier) if earlier != text => {
                let earlier = self.function.texts.get(earlier);
                Err(self.fault(format!("this register was given the type `{earlier}` before"), start))
            }
            _ => Ok(()),
        }
    }

    /// Has the last operand the type of an earlier one?
    pub(super) fn repeats_type(&self, operands: &[Operand]) -> bool {
        let mut types = operands.iter().rev().filter_map(|operand| {
            let reg = operand.as_reg()?.reg.as_virtual()?;
            let named = reg.0.checked_sub(FIRST_NAMED).map(|index| &self.named[index as usize].info);
            named.unwrap_or_else(|| self.function.vreg(reg)).generic_type
        });
        types.next().is_some_and(|last| types.take(TYPED_OPERANDS).any(|earlier| earlier == last))
    }

    fn declared(&mut self, reg: VReg) -> &mut VRegInfo {
        let (mention, info) = match reg.0.checked_sub(FIRST_NAMED) {
            Some(index) => {
                let named = &mut self.named[index as usize];
                (&mut named.mention, &mut named.info)
            }
            None => (&mut self.numbered[reg.index()], self.function.vreg_mut(reg)),
        };
        mention.is_declared = true;
        info
    }

    /// Checks that each register has a class, and gives the named ones their ids: first as code mentions
    /// them, then as debug instructions do.
    pub(super) fn finish_registers(&mut self) -> Parsed<()> {
        let mentions = self.numbered.iter().chain(self.named.values().map(|named| &named.mention));
        if let Some(first) = mentions.filter(|it| !it.is_declared).filter_map(|it| it.first).min() {
            self.at = first as usize;
            let span = self.next_token();
            let name = self.text[span.clone()].split('.').next().unwrap_or_default();
            return Err(Fault::new(format!("`{name}` is never given a class"), span)
                .help(format!("write `{name}:CLASS` where it is defined")));
        }
        if self.named.is_empty() {
            return Ok(());
        }
        let function = &mut *self.function;
        let mut instrs: Vec<InstrId> =
            function.blocks().flat_map(|block| function.all_instrs(block)).collect();
        instrs.sort_by_key(|&id| function.instr(id).is_debug());
        let mut ids = vec![None; self.named.len()];
        for id in instrs {
            let mut operands = function.edit(id, |instr| std::mem::take(&mut instr.operands));
            for operand in operands.iter_mut().filter_map(Operand::as_reg_mut) {
                let Some(index) = operand.reg.as_virtual().and_then(|reg| reg.0.checked_sub(FIRST_NAMED))
                else {
                    continue;
                };
                operand.reg = Reg::Virt(*ids[index as usize].get_or_insert_with(|| {
                    let (name, named) =
                        self.named.get_index(index as usize).expect("the id came from this map");
                    let name = Some(function.texts.intern(name));
                    let reg = function.add_vreg(VRegInfo { name, ..named.info.clone() });
                    let class_names = &mut function.written.class_names;
                    if let Some(spelling) = class_names.remove(&VReg(FIRST_NAMED + index)) {
                        class_names.insert(reg, spelling);
                    }
                    reg
                }));
            }
            function.edit(id, |instr| instr.operands = operands);
        }
        Ok(())
    }
}
