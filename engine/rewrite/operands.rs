//! Questions about the operands of one instruction, and changes to them.

use std::hash::{Hash, Hasher};

use super::memory::forget_address;
use crate::analysis::listed_in_mask;
use crate::mir::{
    Function, Instr, InstrId, Operand, OperandValue, Operands, Reg, RegFlags, RegOperand, TextKind,
};
use crate::target::{Opcode, OpcodeFlags, PhysReg, SubReg, Target};

/// Whether two operands say the same, apart from what they tell of liveness and renaming.
pub fn same_operand(a: &Operand, b: &Operand) -> bool {
    let is_def = |it: &Operand| it.as_reg().is_some_and(RegOperand::is_def);
    same_content(a, b) && is_def(a) == is_def(b)
}

/// The same, though one may be a definition and the other a use.
pub fn same_content(a: &Operand, b: &Operand) -> bool {
    match (a.as_reg(), b.as_reg()) {
        (Some(a), Some(b)) => (a.reg, a.sub) == (b.reg, b.sub),
        _ => a == b,
    }
}

/// An instruction, compared by its opcode and by what [`same_operand`] sees.
pub struct Essence<'a>(pub &'a Instr);

impl PartialEq for Essence<'_> {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (self.0, other.0);
        (a.opcode, a.operands.len()) == (b.opcode, b.operands.len())
            && (a.opcode != Opcode::UNKNOWN || a.spelling == b.spelling)
            && a.operands.iter().zip(&b.operands).all(|(a, b)| same_operand(a, b))
    }
}

impl Eq for Essence<'_> {}

impl Hash for Essence<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.opcode.hash(state);
        for operand in &self.0.operands {
            match operand.as_reg() {
                Some(operand) => operand.reg.hash(state),
                None => operand.hash(state),
            }
        }
    }
}

pub fn overlaps(a: Reg, b: Reg, target: &Target) -> bool {
    match (a, b) {
        (Reg::Phys(a), Reg::Phys(b)) => target.overlaps(a, b),
        _ => a == b,
    }
}

pub fn reads(instr: &Instr, reg: Reg, target: &Target) -> bool {
    instr.registers().any(|(_, operand)| operand.reads() && overlaps(operand.reg, reg, target))
}

pub fn writes(function: &Function, id: InstrId, reg: Reg, target: &Target) -> bool {
    function.instr(id).operands.iter().any(|operand| match operand.as_reg() {
        Some(operand) => operand.is_def() && overlaps(operand.reg, reg, target),
        None => reg.as_physical().is_some_and(|reg| clobbers(function, operand, reg, target)),
    })
}

pub fn clobbers(function: &Function, operand: &Operand, reg: PhysReg, target: &Target) -> bool {
    match operand.value {
        OperandValue::RegMask(mask) => !target.preserves(mask, reg),
        OperandValue::Text(TextKind::CustomRegMask, text) => {
            listed_in_mask(function.texts.get(text), target).all(|kept| kept != reg)
        }
        _ => false,
    }
}

/// Makes an operand name a part of what it named.
#[inline]
pub fn narrow(operand: &mut RegOperand, sub: SubReg, target: &Target) -> Result<(), String> {
    let missing = |whole: &str| format!("{whole} has no part `{}`", target.subreg_name(sub));
    match operand.reg {
        _ if sub == SubReg::NONE => {}
        Reg::Phys(reg) => {
            operand.reg =
                Reg::Phys(target.sub_register(reg, sub).ok_or_else(|| missing(target.register_name(reg)))?);
        }
        Reg::Virt(_) => {
            operand.sub =
                target.compose(operand.sub, sub).ok_or_else(|| missing(target.subreg_name(operand.sub)))?;
        }
    }
    Ok(())
}

/// Gives an operand a new content, and keeps its role in its instruction.
pub fn set_operand(function: &mut Function, id: InstrId, index: usize, new: Operand) -> Result<(), String> {
    if let (OperandValue::Slot(old), OperandValue::Slot(new)) =
        (function.instr(id).operands[index].value, new.value)
        && old != new
    {
        forget_address(function, id, old);
    }
    function.edit(id, |instr| overwrite(&mut instr.operands[index], new))
}

fn overwrite(old: &mut Operand, mut new: Operand) -> Result<(), String> {
    let role = RegFlags::DEF | RegFlags::IMPLICIT | RegFlags::EARLY_CLOBBER | RegFlags::DEBUG_USE;
    let (old_role, tied_def) = old.as_reg().map(|reg| (reg.flags & role, reg.tied_def)).unwrap_or_default();
    match new.as_reg_mut() {
        Some(reg) => {
            let internal =
                old.as_reg().filter(|old| old.reg == reg.reg).map(|old| old.flags & RegFlags::INTERNAL);
            let same_role = reg.is_def() == old_role.contains(RegFlags::DEF);
            let kept = if same_role { RegFlags::UNDEF | RegFlags::RENAMABLE } else { RegFlags::RENAMABLE };
            (reg.flags, reg.tied_def) =
                (old_role | internal.unwrap_or_default() | (reg.flags & kept), tied_def);
        }
        None if old_role.intersects(RegFlags::DEF | RegFlags::IMPLICIT) => {
            return Err("a definition or an implicit operand must stay a register".to_owned());
        }
        None => {}
    }
    *old = new;
    Ok(())
}

pub fn remove_operand(instr: &mut Instr, index: usize) {
    if instr.registers().any(|(at, operand)| at > index && operand.is_def()) {
        // References to its results go by the places of the operands.
        instr.debug_number = None;
    }
    instr.operands.remove(index);
    for reg in instr.operands.iter_mut().filter_map(Operand::as_reg_mut) {
        reg.tied_def = reg
            .tied_def
            .filter(|&def| usize::from(def) != index)
            .map(|def| def - u8::from(usize::from(def) > index));
    }
}

/// Ties follow the definitions that this moves, and debug references to those are given up.
pub fn set_opcode(instr: &mut Instr, opcode: Opcode, target: &Target) {
    let before = instr.operands.clone();
    (instr.opcode, instr.spelling) = (opcode, None);
    complete_operands(instr, target);
    let has_moved = |(old, new): (&Operand, &Operand)| {
        old.as_reg().is_some_and(RegOperand::is_def) && !same_operand(old, new)
    };
    if before.iter().zip(&instr.operands).any(has_moved) {
        instr.debug_number = None;
    }
    for index in 0..instr.operands.len() {
        let tied = instr.operands[index].as_reg().and_then(|it| it.tied_def);
        let Some(def) = tied.and_then(|it| before.get(usize::from(it))).filter(|it| it.is_implicit()) else {
            continue;
        };
        let place = instr.operands.iter().position(|it| it.is_implicit() && same_operand(it, def));
        instr.operands[index]
            .as_reg_mut()
            .into_iter()
            .for_each(|it| it.tied_def = place.and_then(|it| it.try_into().ok()));
    }
    if !target.desc(opcode).flags.contains(OpcodeFlags::CALL) {
        instr.extras.iter_mut().for_each(|extras| extras.entries.clear());
    }
}

/// Adds what the opcode implies: its implicit operands, ahead of any others, and its early clobbers.
pub fn complete_operands(instr: &mut Instr, target: &Target) {
    let desc = target.desc(instr.opcode);
    for (operand, _) in instr.operands.iter_mut().zip(&desc.operands).filter(|(_, desc)| desc.early_clobber) {
        operand.as_reg_mut().into_iter().for_each(|reg| reg.flags |= RegFlags::EARLY_CLOBBER);
    }
    if instr.opcode.is_inline_asm() {
        mark_asm_clobbers(instr, target);
    }
    if desc.implicit_defs.is_empty() && desc.implicit_uses.is_empty() {
        return;
    }
    let explicit = instr.operands.iter().take_while(|operand| !operand.is_implicit()).count();
    let mut given: Operands = instr.operands.drain(explicit..).collect();
    let defs = desc.implicit_defs.iter().map(|&reg| (reg, RegFlags::IMPLICIT | RegFlags::DEF));
    for (reg, flags) in defs.chain(desc.implicit_uses.iter().map(|&reg| (reg, RegFlags::IMPLICIT))) {
        let implied = Operand::register(Reg::Phys(reg), SubReg::NONE, flags);
        let written = given.iter().position(|operand| same_operand(operand, &implied));
        instr.operands.push(written.map_or(implied, |index| given.remove(index)));
    }
    instr.operands.extend(given);
}

/// In inline assembly, it is the word ahead of each group of operands that tells. A physical register that is also
/// an input is no early clobber to `llc`.
fn mark_asm_clobbers(instr: &mut Instr, target: &Target) {
    const EARLY_KINDS: [i64; 2] = [3, 4];
    let groups = instr.asm_groups().filter(|(word, _)| EARLY_KINDS.contains(&(word & 7)));
    for index in groups.flat_map(|(_, operands)| operands).collect::<Vec<_>>() {
        let def = instr.operands.get(index).and_then(Operand::as_reg).filter(|it| it.is_def());
        if def.is_some_and(|def| def.reg.as_virtual().is_some() || !reads(instr, def.reg, target)) {
            instr.operands[index].as_reg_mut().into_iter().for_each(|it| it.flags |= RegFlags::EARLY_CLOBBER);
        }
    }
}
