//! What the description of an opcode does not cover: memory operands, inline assembly, the parts that generic
//! opcodes put together, and where debug instructions stand.

use super::report::{Place, Report};
use crate::analysis::bundle;
use crate::mir::{
    BlockId, Function, Immediate, Instr, InstrId, Operand, OperandValue, Reg, RegFlags, RegOperand, TextKind,
    reg_text,
};
use crate::target::{Opcode, OpcodeFlags, SubReg, Target};

pub fn check(function: &Function, target: &Target, report: &mut Report) {
    let mut is_seen = vec![false; function.vregs().len()];
    for block in function.blocks() {
        debug_places(function, target, block, report);
        for id in function.code(block) {
            let instr = function.instr(id);
            match instr.opcode {
                Opcode::UNKNOWN => {}
                Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG => {
                    parts(function, target, id, report);
                    surplus(function, target, id, report);
                }
                opcode if opcode.is_inline_asm() => assembly(function, block, id, report),
                opcode if opcode.is_phi() => phi_flags(instr, id, report),
                _ => surplus(function, target, id, report),
            }
            if instr.opcode != Opcode::UNKNOWN && !instr.memory.is_empty() {
                accesses(function, target, id, report);
            }
            for (index, operand) in instr.registers() {
                if let Some(reg) = operand.reg.as_virtual()
                    && !std::mem::replace(&mut is_seen[reg.index()], true)
                    && let Some(class) =
                        function.vreg(reg).class.filter(|&it| !target.class_desc(it).allocatable)
                    && !function.is_of_older_llvm()
                {
                    let (name, class) = (reg_text(function, target, operand.reg), target.class_name(class));
                    let message = format!("`{name}` has class `{class}`, which is not allocatable");
                    report.error(Place::Operand(id, index), message);
                }
            }
        }
    }
}

fn debug_places(function: &Function, target: &Target, block: BlockId, report: &mut Report) {
    let (mut debug, mut terminator) = (None, None);
    for id in function.all_instrs(block).filter(|_| function.may_have_debug()) {
        let instr = function.instr(id);
        let flags = target.desc(instr.opcode).flags;
        if let Some(debug) = debug.filter(|_| instr.opcode.is_phi()) {
            let fault = report.error(Place::Instr(debug), "a debug instruction must come after the PHIs");
            fault.because(Place::Instr(id), "a later PHI");
            return;
        } else if let Some(first) = terminator.filter(|_| instr.is_debug() && !instr.is_bundled()) {
            let fault =
                report.error(Place::Instr(id), "a debug instruction must come before the terminators");
            fault.because(Place::Instr(first), "the first terminator");
            return;
        } else if instr.is_debug() {
            debug.get_or_insert(id);
        } else if flags.contains(OpcodeFlags::TERMINATOR) && !flags.contains(OpcodeFlags::GENERIC) {
            terminator.get_or_insert(id);
        }
    }
}

fn phi_flags(instr: &Instr, id: InstrId, report: &mut Report) {
    let wrong = RegFlags::IMPLICIT | RegFlags::EARLY_CLOBBER | RegFlags::INTERNAL;
    // An implicit input is a fault of `ssa`.
    let is_wrong = |&(index, it): &(usize, &RegOperand)| match index {
        0 => it.flags.intersects(wrong),
        _ => it.flags.intersects(wrong - RegFlags::IMPLICIT),
    };
    for (index, _) in instr.registers().filter(is_wrong) {
        let what = if index == 0 { "result" } else { "input" };
        report.error(
            Place::Operand(id, index),
            format!("a PHI's {what} cannot be implicit, internal or an early clobber"),
        );
    }
}

/// A surplus register or number is a fault of `operands`, since passes would misread it.
fn surplus(function: &Function, target: &Target, id: InstrId, report: &mut Report) {
    let instr = function.instr(id);
    let desc = target.desc(instr.opcode);
    let is_surplus = |(_, operand): &(usize, &Operand)| match operand.value {
        OperandValue::Reg(it) => it.reg == Reg::NONE && !operand.is_implicit(),
        OperandValue::Imm(_) | OperandValue::RegMask(_) => false,
        OperandValue::Text(kind, _) => {
            !matches!(kind, TextKind::CustomRegMask | TextKind::Metadata | TextKind::McSymbol)
        }
        _ => true,
    };
    if let Some((index, _)) = instr.operands.iter().enumerate().skip(desc.operands.len()).find(is_surplus)
        && !desc.flags.contains(OpcodeFlags::VARIADIC)
        && !function.is_of_older_llvm()
    {
        let name = target.opcode_name(instr.opcode);
        report.error(Place::Operand(id, index), format!("{name} has no operand {index}"));
    }
}

/// Older versions of LLVM described some opcodes otherwise.
fn accesses(function: &Function, target: &Target, id: InstrId, report: &mut Report) {
    let instr = function.instr(id);
    let flags = match instr.is_bundled() {
        true => own_flags(instr, target),
        false => bundle(function, id).map(|id| own_flags(function.instr(id), target)).collect(),
    };
    for (verb, flag) in [("load", OpcodeFlags::MAY_LOAD), ("store", OpcodeFlags::MAY_STORE)] {
        let says = |&access| {
            let words = function.texts.get(access).split(['(', ' ']);
            words.take_while(|word| !["from", "into", "on"].contains(word)).any(|word| word == verb)
        };
        if !flags.contains(flag) && instr.memory.iter().any(says) && !function.is_of_older_llvm() {
            let name = target.opcode_name(instr.opcode);
            report.error(Place::Instr(id), format!("{name} does not {verb}, but a memory operand says so"));
        }
    }
}

/// Inline assembly says in its second operand whether it loads and stores.
fn own_flags(instr: &Instr, target: &Target) -> OpcodeFlags {
    let mut flags = target.desc(instr.opcode).flags;
    if instr.opcode.is_inline_asm()
        && let Some(OperandValue::Imm(Immediate(word))) = instr.operands.get(1).map(|it| it.value)
    {
        flags.set(OpcodeFlags::MAY_LOAD, word & 8 != 0);
        flags.set(OpcodeFlags::MAY_STORE, word & 16 != 0);
    }
    flags
}

fn parts(function: &Function, target: &Target, id: InstrId, report: &mut Report) {
    let instr = function.instr(id);
    for (index, operand) in instr.operands.iter().enumerate() {
        if let OperandValue::Imm(Immediate(number)) = operand.value
            && number > target.subregs().map(|it| i64::from(it.0)).max().unwrap_or(0)
        {
            report.error(Place::Operand(id, index), format!("there is no sub-register index {number}"));
        }
    }
    if instr.opcode == Opcode::REG_SEQUENCE {
        if instr.operands.first().and_then(|it| it.as_reg()).is_some_and(|it| it.sub != SubReg::NONE) {
            report.error(Place::Operand(id, 0), "REG_SEQUENCE must define a whole register");
        }
    } else if let Some((bits, room)) =
        inserted_bits(function, target, instr).filter(|(bits, room)| bits > room)
    {
        report.error(Place::Operand(id, 2), format!("INSERT_SUBREG puts {bits} bits into a part of {room}"));
    }
}

/// The size of the value, and of the part that it goes to.
fn inserted_bits(function: &Function, target: &Target, instr: &Instr) -> Option<(u32, u32)> {
    let (value, OperandValue::SubReg(part)) =
        (instr.operands.get(2)?.as_reg()?, instr.operands.get(3)?.value)
    else {
        return None;
    };
    let bits = match (value.reg, value.sub) {
        (Reg::Virt(reg), SubReg::NONE) => target.class_desc(function.vreg(reg).class?).bits,
        (Reg::Phys(reg), SubReg::NONE) => target.class_desc(target.minimal_class(reg)?).bits,
        (_, sub) => target.subreg_bits(sub)?.1,
    };
    Some((bits, target.subreg_bits(part)?.1))
}

/// After its text and its flags come groups of operands, each led by a word that counts them.
fn assembly(function: &Function, block: BlockId, id: InstrId, report: &mut Report) {
    let instr = function.instr(id);
    let values = [0, 1].map(|index| instr.operands.get(index).map(|it| it.value));
    if !matches!(values, [Some(OperandValue::Text(TextKind::ExternalSymbol, _)), Some(OperandValue::Imm(_))])
    {
        report.error(Place::Instr(id), "inline assembly must begin with its text and its flags");
        return;
    }
    let mut next = instr.asm_groups().last().map_or(2, |(_, operands)| operands.end);
    if next > instr.operands.len() {
        report.error(Place::Instr(id), "the inline assembly has fewer operands than it announces");
    }
    let is_location = |it: &Operand| matches!(it.value, OperandValue::Text(TextKind::Metadata, _));
    next += usize::from(instr.operands.get(next).is_some_and(is_location));
    if let Some(index) = (next..instr.operands.len()).find(|&index| !instr.operands[index].is_implicit()) {
        report.error(Place::Operand(id, index), "only implicit registers may follow the groups of operands");
    }
    for (index, operand) in instr.operands.iter().enumerate() {
        match operand.value {
            OperandValue::Block(to) if !function.block(block).successors.iter().any(|edge| edge.to == to) => {
                let message =
                    format!("the inline assembly may go to bb.{}, which is not listed as a successor", to.0);
                report.add(instr.opcode == Opcode::INLINEASM_BR, Place::Operand(id, index), message);
            }
            _ => {}
        }
    }
}
