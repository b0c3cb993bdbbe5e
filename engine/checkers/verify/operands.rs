//! Each instruction against the description of its opcode.

use super::report::{Place, Report};
use crate::diagnostic::counted;
use crate::mir::{
    Function, Immediate, Instr, InstrId, Operand, OperandValue, Reg, RegFlags, RegOperand, VReg, reg_text,
};
use crate::target::{Class, Opcode, OpcodeDesc, OpcodeFlags, OperandKind, SubReg, Target};

pub fn check(function: &Function, target: &Target, report: &mut Report) {
    for block in function.blocks() {
        for id in function.code(block) {
            let instr = function.instr(id);
            let desc = target.desc(instr.opcode);
            let (is_right, faults) = (is_plainly_right(function, target, instr, desc), report.count());
            if instr.opcode != Opcode::UNKNOWN && (!is_right || cfg!(debug_assertions)) {
                Check { function, target, id, instr, desc, report }.run();
                debug_assert!(!is_right || report.count() == faults, "the short cut misses a fault");
            }
        }
    }
}

/// A short cut for an instruction as `llc` makes it. It is true only where [`Check`] would find nothing.
#[inline(always)]
fn is_plainly_right(function: &Function, target: &Target, instr: &Instr, desc: &OpcodeDesc) -> bool {
    let Some((explicit, implicit)) = instr.operands.split_at_checked(desc.operands.len()) else {
        return false;
    };
    for (index, (operand, described)) in explicit.iter().zip(&desc.operands).enumerate() {
        let is_right = match operand.as_reg() {
            Some(it) if index < desc.defs => fits(function, target, it, RegFlags::DEF, described.class),
            Some(it) => {
                let def = |tied: u8| explicit.get(usize::from(tied)).and_then(Operand::as_reg);
                !matches!(described.kind, OperandKind::Immediate | OperandKind::PcRelative)
                    && fits(function, target, it, RegFlags::empty(), described.class)
                    && described
                        .tied_to
                        .and_then(def)
                        .is_none_or(|def| def.reg == it.reg || it.reg.as_virtual().is_some())
            }
            None => {
                index >= desc.defs && described.kind != OperandKind::Register && described.tied_to.is_none()
            }
        };
        if !is_right {
            return false;
        }
    }
    let (defs, uses) = (&desc.implicit_defs[..], &desc.implicit_uses[..]);
    let is_right = |(index, operand): (usize, &Operand)| {
        let implied = match index.checked_sub(defs.len()) {
            None => Some((defs[index], ROLE)),
            Some(index) => uses.get(index).map(|&reg| (reg, RegFlags::IMPLICIT)),
        };
        match (operand.as_reg(), implied) {
            (Some(it), Some((reg, role))) => {
                it.reg == Reg::Phys(reg) && fits(function, target, it, role, None)
            }
            (Some(it), None) => fits(function, target, it, it.flags & ROLE | RegFlags::IMPLICIT, None),
            (None, _) => implied.is_none() && !matches!(operand.value, OperandValue::Imm(_)),
        }
    };
    let has_indices =
        matches!(instr.opcode, Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG | Opcode::SUBREG_TO_REG);
    !has_indices && implicit.len() >= defs.len() + uses.len() && implicit.iter().enumerate().all(is_right)
}

const ROLE: RegFlags = RegFlags::DEF.union(RegFlags::IMPLICIT);

/// Is it a whole register with this role, and of the wanted class?
#[inline(always)]
fn fits(
    function: &Function,
    target: &Target,
    it: &RegOperand,
    role: RegFlags,
    wanted: Option<Class>,
) -> bool {
    let wrong =
        if role.contains(RegFlags::DEF) { RegFlags::KILLED | RegFlags::UNDEF } else { RegFlags::DEAD };
    (it.flags & (ROLE | wrong), it.sub, it.tied_def) == (role, SubReg::NONE, None)
        && match it.reg {
            Reg::Phys(reg) => {
                it.reg == Reg::NONE || wanted.is_none_or(|class| target.class_contains(class, reg))
            }
            Reg::Virt(reg) => (function.vreg(reg).class)
                .is_some_and(|class| wanted.is_none_or(|wanted| target.is_subclass(class, wanted))),
        }
}

struct Check<'a> {
    function: &'a Function,
    target: &'a Target,
    id: InstrId,
    instr: &'a Instr,
    desc: &'a OpcodeDesc,
    report: &'a mut Report,
}

impl Check<'_> {
    #[inline(never)]
    fn run(&mut self) {
        let fits = self.count();
        for (index, operand) in self.instr.operands.iter().enumerate() {
            if fits {
                self.kind(index);
            }
            if let Some(operand) = operand.as_reg() {
                let described = self.desc.operands.get(index).filter(|_| fits);
                if operand.reg != Reg::NONE {
                    self.class(index, operand, described.and_then(|it| it.class));
                }
                if operand.tied_def.is_some()
                    || self.desc.operands.get(index).is_some_and(|it| it.tied_to.is_some())
                {
                    self.tie(index, operand);
                }
                if operand.flags.contains(if operand.is_def() { RegFlags::KILLED } else { RegFlags::DEAD }) {
                    self.error(index, "only a use can be `killed`, and only a definition `dead`".to_owned());
                }
            }
        }
        self.implicit();
        self.sub_register_indices();
    }

    /// Returns whether the operands can be matched with their descriptions.
    fn count(&mut self) -> bool {
        let (operands, expected) = (&self.instr.operands, self.desc.operands.len());
        let is_variadic = self.desc.flags.contains(OpcodeFlags::VARIADIC);
        let is_extra = |operand: &Operand| match operand.value {
            OperandValue::Reg(reg) => !operand.is_implicit() && reg.reg != Reg::NONE,
            OperandValue::Imm(_) => !self.function.is_of_older_llvm(),
            _ => false,
        };
        let explicit = operands.iter().filter(|operand| !operand.is_implicit()).count();
        let is_short = explicit + usize::from(is_variadic && operands.len() >= expected) < expected;
        let fits = !is_short && (is_variadic || !operands.iter().skip(expected).any(is_extra));
        if !fits {
            let (name, least) = (self.name(), if is_variadic { "at least " } else { "" });
            let message =
                format!("{name} takes {least}{}, and has {explicit}", counted(expected, "explicit operand"));
            self.report.error(Place::Instr(self.id), message);
        }
        fits
    }

    fn kind(&mut self, index: usize) {
        let is_last = index + 1 == self.desc.operands.len();
        let Some(described) = self.desc.operands.get(index) else { return };
        let value = self.instr.operands[index].value;
        let reg = self.instr.operands[index].as_reg();
        let must_be = if index < self.desc.defs {
            // A patch point's result is optional.
            let is_def = reg.is_some_and(RegOperand::is_def) || self.instr.opcode == Opcode::PATCHPOINT;
            (!is_def).then_some("a register that it defines")
        } else if is_last && self.desc.flags.contains(OpcodeFlags::VARIADIC) {
            None
        } else {
            let may_define = OpcodeFlags::VARIADIC_DEFS | OpcodeFlags::OPTIONAL_DEF;
            match (described.kind, reg) {
                (OperandKind::Register, None) if !matches!(value, OperandValue::Slot(_)) => {
                    Some("a register")
                }
                (_, None) if described.tied_to.is_some() => Some("a register, since it is tied"),
                (OperandKind::Immediate | OperandKind::PcRelative, Some(_)) => {
                    Some("anything but a register")
                }
                (_, Some(reg)) if reg.is_def() && !self.desc.flags.intersects(may_define) => {
                    Some("a use, not a definition")
                }
                _ => None,
            }
        };
        if let Some(what) = must_be {
            self.error(index, format!("operand {index} of {} must be {what}", self.name()));
        }
    }

    fn class(&mut self, index: usize, operand: &RegOperand, wanted: Option<Class>) {
        let target = self.target;
        let fault = match operand.reg {
            Reg::Phys(_) if operand.sub != SubReg::NONE => {
                Some("is physical, so it takes no sub-register index".to_owned())
            }
            Reg::Phys(reg) => {
                wanted.filter(|&class| !target.class_contains(class, reg)).map(|class| self.is_not(class))
            }
            Reg::Virt(_) if operand.is_def() && operand.is_undef() && operand.sub == SubReg::NONE => {
                Some("is defined whole, so `undef` has no meaning".to_owned())
            }
            Reg::Virt(reg) => self.virtual_class(reg, operand.sub, wanted),
        };
        if let Some(fault) = fault {
            self.error(index, format!("`{}` {fault}", reg_text(self.function, target, operand.reg)));
        }
    }

    fn virtual_class(&self, reg: VReg, sub: SubReg, wanted: Option<Class>) -> Option<String> {
        let (target, info) = (self.target, self.function.vreg(reg));
        let Some(class) = info.class else {
            return match wanted {
                _ if info.generic_type.is_none() => Some("has neither a class nor a type".to_owned()),
                _ if sub != SubReg::NONE => Some("is generic, so it takes no sub-register index".to_owned()),
                Some(class) if !self.desc.flags.contains(OpcodeFlags::GENERIC) => Some(self.is_not(class)),
                _ => None,
            };
        };
        let has = || format!("has class `{}`", target.class_name(class));
        if sub == SubReg::NONE {
            let wanted = wanted.filter(|&wanted| wanted != class && !target.is_subclass(class, wanted))?;
            return Some(format!("{}, and {} needs `{}`", has(), self.name(), target.class_name(wanted)));
        }
        let part = target.subreg_name(sub);
        if target.subclass_with_subreg(class, sub) != Some(class) {
            return Some(format!("{}, in which not every register has a `{part}`", has()));
        }
        let wanted =
            wanted.filter(|&wanted| target.matching_super_class(class, wanted, sub) != Some(class))?;
        let is_inside =
            |&whole: &_| target.sub_register(whole, sub).is_some_and(|it| target.class_contains(wanted, it));
        let message = || format!("{}, whose `{part}` {}", has(), self.is_not(wanted));
        (!target.members(class).iter().all(is_inside)).then(message)
    }

    fn tie(&mut self, index: usize, operand: &RegOperand) {
        let Some(tied) = self.instr.tied_def(index, self.target) else { return };
        match self.instr.operands.get(tied).and_then(|def| def.as_reg()).filter(|def| def.is_def()) {
            Some(def)
                if operand.reg.as_physical().zip(def.reg.as_physical()).is_some_and(|(a, b)| a != b) =>
            {
                let [def, used] = [def.reg, operand.reg].map(|reg| reg_text(self.function, self.target, reg));
                self.error(index, format!("`{used}` is tied to `{def}`, so they must be the same register"));
            }
            None if operand.tied_def.is_some() => {
                self.error(
                    index,
                    format!("operand {index} is tied to operand {tied}, which is no definition"),
                );
            }
            _ => {}
        }
    }

    /// A call may name other registers than its opcode does. Older versions of LLVM implied fewer.
    fn implicit(&mut self) {
        if self.desc.flags.contains(OpcodeFlags::CALL) {
            return;
        }
        let defs = self.desc.implicit_defs.iter().map(|&reg| (reg, RegFlags::DEF, "implicit-def"));
        let uses = self.desc.implicit_uses.iter().map(|&reg| (reg, RegFlags::empty(), "implicit"));
        for (reg, role, keyword) in defs.chain(uses) {
            let is_it = |it: &RegOperand| it.reg == Reg::Phys(reg) && it.flags & RegFlags::DEF == role;
            if !self.instr.registers().any(|(_, operand)| is_it(operand)) && !self.function.is_of_older_llvm()
            {
                let name = reg_text(self.function, self.target, Reg::Phys(reg));
                let message = format!("{} lacks `{keyword} {name}`", self.name());
                self.report.error(Place::Instr(self.id), message).omitted = Some(reg);
            }
        }
    }

    fn sub_register_indices(&mut self) {
        let operands = &self.instr.operands;
        let explicit = operands.iter().take_while(|operand| !operand.is_implicit()).count();
        let places = match self.instr.opcode {
            Opcode::REG_SEQUENCE if explicit.is_multiple_of(2) => {
                self.report
                    .error(Place::Instr(self.id), "REG_SEQUENCE takes pairs of a register and an index");
                return;
            }
            Opcode::REG_SEQUENCE => 2..explicit,
            Opcode::INSERT_SUBREG | Opcode::SUBREG_TO_REG => 3..explicit.min(4),
            _ => return,
        };
        for index in places.step_by(2) {
            let value = operands[index].value;
            if !matches!(value, OperandValue::SubReg(_) | OperandValue::Imm(Immediate(1..))) {
                self.error(index, format!("operand {index} of {} must be a sub-register index", self.name()));
            }
            if operands[index - 1].as_reg().is_none() {
                let message = format!("operand {} of {} must be a register", index - 1, self.name());
                let is_error = self.instr.opcode != Opcode::SUBREG_TO_REG;
                self.report.add(is_error, Place::Operand(self.id, index - 1), message);
            }
        }
    }

    fn is_not(&self, class: Class) -> String {
        format!("is not in class `{}`, which {} needs", self.target.class_name(class), self.name())
    }

    fn name(&self) -> &str {
        let spelt = self.instr.spelling.map(|text| self.function.texts.get(text));
        spelt.unwrap_or_else(|| self.target.opcode_name(self.instr.opcode))
    }

    #[cold]
    fn error(&mut self, index: usize, message: String) {
        self.report.error(Place::Operand(self.id, index), message);
    }
}
