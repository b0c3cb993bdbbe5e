//! Writes operands.

use super::{Printer, Usage};
use crate::mir::{
    Immediate, Operand, OperandValue, Property, Reg, RegFlags, RegOperand, Slot, TextKind, VReg,
    is_identifier_byte,
};
use crate::target::{PhysReg, SubReg};

/// What the instruction around a register operand means for its spelling.
#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    /// It stands before the `=`.
    pub is_assigned: bool,
    pub is_debug: bool,
    pub omits_type: bool,
}

impl Printer<'_> {
    /// A short cut for the commonest operands of a plain function. It says whether it wrote this one.
    #[inline(always)]
    pub(super) fn plain_operand(&mut self, operand: &Operand, is_assigned: bool) -> bool {
        match operand.value {
            _ if !self.is_plain || operand.target_flags.is_some() => return false,
            OperandValue::Imm(Immediate(value @ 0..=0xffff_ffff)) => self.number(value as u32),
            OperandValue::Reg(
                operand @ RegOperand { reg: Reg::Phys(reg), sub: SubReg::NONE, tied_def: None, .. },
            ) => {
                self.register_flags(operand, Role { is_assigned, ..Role::default() });
                if reg == PhysReg::NONE {
                    self.push("$noreg");
                } else {
                    self.push("$");
                    self.target.write_register(reg, &mut self.out);
                }
            }
            OperandValue::Reg(operand @ RegOperand { reg: Reg::Virt(reg), tied_def: None, .. })
                if self.usage[reg.index()].contains(Usage::ASSIGNED) =>
            {
                self.register_flags(operand, Role { is_assigned, ..Role::default() });
                self.push("%");
                self.number(reg.0);
                if operand.sub != SubReg::NONE {
                    self.push(".");
                    self.push(self.target.subreg_name(operand.sub));
                }
                if is_assigned {
                    self.push(":");
                    self.class(reg);
                }
            }
            OperandValue::Block(block) => {
                self.push("%bb.");
                self.number(block.0);
            }
            _ => return false,
        }
        true
    }

    pub(super) fn operand(&mut self, operand: &Operand, role: Role) {
        let texts = &self.function.texts;
        if let Some(flags) = operand.target_flags {
            self.out.extend(["target-flags(", texts.get(flags), ") "]);
        }
        match operand.value {
            OperandValue::Reg(reg) => self.register(reg, role),
            OperandValue::Imm(Immediate(value)) => self.push(itoa::Buffer::new().format(value)),
            OperandValue::Block(block) => {
                self.push("%bb.");
                self.number(block.0);
            }
            OperandValue::Slot(slot) => self.slot(slot),
            OperandValue::SubReg(index) => {
                self.out.extend(["%subreg.", self.dialect.subreg(index, self.target)])
            }
            OperandValue::JumpTable(id) => {
                self.push("%jump-table.");
                self.number(id);
            }
            OperandValue::RegMask(mask) => self.push(self.dialect.mask(mask, self.target)),
            OperandValue::InstrRef(instr, operand) => {
                self.push("dbg-instr-ref(");
                self.number(instr);
                self.push(", ");
                self.number(operand);
                self.push(")");
            }
            OperandValue::Text(TextKind::ExternalSymbol, text) if self.dialect.percent => {
                self.push(&texts.get(text).replacen('&', "$", 1));
            }
            OperandValue::Text(TextKind::Cfi | TextKind::CustomRegMask | TextKind::LiveOut, text)
                if self.dialect.percent =>
            {
                self.push(&texts.get(text).replace('$', "%"));
            }
            OperandValue::Text(_, text) => self.push(texts.get(text)),
        }
    }

    fn register(&mut self, operand: RegOperand, role: Role) {
        self.register_flags(operand, role);
        self.register_name(operand.reg);
        if operand.sub != SubReg::NONE {
            self.push(".");
            self.push(self.dialect.subreg(operand.sub, self.target));
        }
        let mut generic_type = None;
        if let Reg::Virt(reg) = operand.reg {
            let info = self.function.vreg(reg);
            if self.usage.get(reg.index()).is_some_and(|usage| !usage.contains(Usage::ASSIGNED)) {
                self.survey_operands();
            }
            let is_shown_nowhere_else = |usage: &Usage| {
                !usage.contains(Usage::DEFINED)
                    || (operand.is_def() && !usage.intersects(Usage::ASSIGNED | Usage::LISTED))
            };
            if role.is_assigned || self.usage.get(reg.index()).is_some_and(is_shown_nowhere_else) {
                self.push(":");
                self.class(reg);
            }
            generic_type = info.generic_type.filter(|_| !role.omits_type || operand.is_def());
        }
        if let Some(def) = operand.tied_def {
            self.push("(tied-def ");
            self.number(def.into());
            self.push(")");
        } else if let Some(generic_type) = generic_type {
            self.out.extend(["(", self.function.texts.get(generic_type), ")"]);
        }
    }

    #[inline(always)]
    fn register_flags(&mut self, operand: RegOperand, role: Role) {
        let flags = operand.flags;
        if flags.is_empty() && !role.is_debug {
            return;
        }
        match (flags.contains(RegFlags::IMPLICIT), operand.is_def()) {
            (true, true) => self.push("implicit-def "),
            (true, false) => self.push("implicit "),
            (false, true) if !role.is_assigned => self.push("def "),
            (false, _) => {}
        }
        match flags - RegFlags::IMPLICIT - RegFlags::DEF {
            _ if role.is_debug => self.rare_flags(operand, role),
            RegFlags::KILLED => self.push("killed "),
            RegFlags::DEAD => self.push("dead "),
            RegFlags::RENAMABLE if operand.reg.as_physical().is_some() => self.push("renamable "),
            others if others.is_empty() => {}
            _ => self.rare_flags(operand, role),
        }
    }

    fn rare_flags(&mut self, operand: RegOperand, role: Role) {
        let flags = operand.flags;
        let mut keyword = |holds: bool, keyword: &str| {
            if holds {
                self.out.push_str(keyword);
            }
        };
        keyword(flags.contains(RegFlags::INTERNAL), "internal ");
        keyword(flags.contains(RegFlags::DEAD), "dead ");
        keyword(flags.contains(RegFlags::KILLED), "killed ");
        keyword(flags.contains(RegFlags::UNDEF), "undef ");
        keyword(flags.contains(RegFlags::EARLY_CLOBBER), "early-clobber ");
        keyword(
            flags.contains(RegFlags::DEBUG_USE) || (role.is_debug && self.dialect.debug_use),
            "debug-use ",
        );
        keyword(flags.contains(RegFlags::RENAMABLE) && operand.reg.as_physical().is_some(), "renamable ");
    }

    #[inline]
    pub(super) fn register_name(&mut self, reg: Reg) {
        match reg {
            Reg::Phys(register) if self.is_plain && reg != Reg::NONE => {
                self.push("$");
                self.target.write_register(register, &mut self.out);
            }
            Reg::NONE if self.dialect.underscore => self.push("_"),
            Reg::Phys(register) => {
                self.out.push(if self.dialect.percent { '%' } else { '$' });
                self.push(if reg == Reg::NONE {
                    "noreg"
                } else {
                    self.dialect.register(register, self.target)
                });
            }
            Reg::Virt(reg) => {
                self.push("%");
                match self.function.vreg(reg).name {
                    Some(name) => self.push(self.function.texts.get(name)),
                    None => self.number(reg.0),
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn class(&mut self, reg: VReg) {
        match self.function.vreg(reg).class {
            Some(class) if self.is_plain => self.target.write_class(class, &mut self.out),
            _ => self.any_class(reg),
        }
    }

    fn any_class(&mut self, reg: VReg) {
        let info = self.function.vreg(reg);
        self.push(match (info.class, info.bank) {
            (Some(class), _) => match self.function.written.class_names.get(&reg) {
                Some(&(as_read, name)) if as_read == class => self.function.texts.get(name),
                _ => self.dialect.class(class, self.target),
            },
            (None, Some(bank)) => self.function.texts.get(bank),
            (None, None) => "_",
        });
    }

    /// The name is optional, and is left out where no reader could tell its end, or if it is longer than LLVM lets one grow.
    fn slot(&mut self, slot: Slot) {
        self.push(if slot.fixed { "%fixed-stack." } else { "%stack." });
        self.number(slot.id);
        let name = self
            .function
            .stack
            .get(&slot)
            .and_then(|object| object.fields.get("name"))
            .and_then(Property::as_str);
        if let Some(name) =
            name.filter(|name| (1..=1024).contains(&name.len()) && name.bytes().all(is_identifier_byte))
        {
            self.out.extend([".", name]);
        }
    }
}
