//! Finds the records of a target's facts that do not fit their opcodes, or contradict themselves.

use super::records::{Branch, BranchKind, Move, Reader, Spill};
use crate::diagnostic::Diagnostic;
use crate::target::{OpcodeDesc, OpcodeFlags, OperandKind, Target};

/// These are warnings. A fact that cannot be read at all is left for its reader to refuse.
pub fn doubtful_records(target: &Target) -> Vec<Diagnostic> {
    let [branches, copies, spills] = ["branches", "copies", "spills"].map(|fact| Reader { target, fact });
    let mut found = Vec::new();
    let mut note = |reader: Reader, opcode: &str, doubt: Option<String>| {
        found.extend(doubt.map(|doubt| reader.warning(format!("`{opcode}` {doubt}"))));
    };
    for branch in branches.decode::<Vec<Branch>>().unwrap_or_default() {
        note(branches, &branch.opcode, unfit_branch(target, &branch));
        note(branches, &branch.opcode, unfit_inverse(target, &branch));
    }
    for Move { opcode, dst, src } in copies.decode::<Vec<_>>().unwrap_or_default() {
        note(copies, &opcode, missing_operand(target, &opcode, [Some(dst), Some(src)]));
    }
    for it in spills.decode::<Vec<Spill>>().unwrap_or_default() {
        let save = [Some(it.save_value), Some(it.save_slot), it.save_offset];
        let restore = [Some(it.restore_value), Some(it.restore_slot), it.restore_offset];
        note(spills, &it.save, missing_operand(target, &it.save, save));
        note(spills, &it.restore, missing_operand(target, &it.restore, restore));
    }
    found
}

fn unfit_branch(target: &Target, branch: &Branch) -> Option<String> {
    let missing = missing_operand(target, &branch.opcode, [Some(branch.target), branch.immediate]);
    let desc = described(target, &branch.opcode)?;
    let (is_jump, written) = (branch.kind == BranchKind::Jump, if branch.always.is_some() { 3 } else { 1 });
    Some(if missing.is_some() {
        missing?
    } else if !desc.flags.contains(OpcodeFlags::TERMINATOR) {
        "ends no block".to_owned()
    } else if desc.operands.get(branch.target).is_some_and(|it| it.kind == OperandKind::Register) {
        format!("has a register, and no block, as operand {}", branch.target)
    } else if is_jump && desc.operands.len() != written {
        format!("has {} operands, but as this jump it would get {written}", desc.operands.len())
    } else if is_jump && branch.always.is_none() && !desc.flags.contains(OpcodeFlags::BARRIER) {
        "can fall through, so it is no jump".to_owned()
    } else {
        return None;
    })
}

fn unfit_inverse(
    target: &Target,
    Branch { opcode, inverse, immediate, values, .. }: &Branch,
) -> Option<String> {
    let inverse = inverse.as_ref()?;
    let classes =
        |name| Some(described(target, name)?.operands.iter().map(|it| it.class).collect::<Vec<_>>());
    if classes(opcode)? != classes(inverse)? {
        return Some(format!("has other operands than its inverse `{inverse}`"));
    }
    if immediate.is_none() && !values.is_empty() {
        return Some("has `values`, but no `immediate` that they apply to".to_owned());
    }
    if opcode == inverse && values.is_empty() {
        return Some("is its own inverse, but no `values` change its condition".to_owned());
    }
    let mut pairs = values.iter().filter(|_| opcode == inverse);
    pairs.find_map(|(from, to)| match values.get(to) {
        _ if from == to => Some(format!("inverts {from} to itself")),
        Some(back) if back != from => Some(format!("inverts {from} to {to}, but {to} to {back}")),
        _ => None,
    })
}

fn missing_operand<const N: usize>(
    target: &Target,
    opcode: &str,
    indices: [Option<usize>; N],
) -> Option<String> {
    let desc = described(target, opcode).filter(|desc| !desc.flags.contains(OpcodeFlags::VARIADIC))?;
    let index = indices.into_iter().flatten().find(|&index| index >= desc.operands.len())?;
    Some(format!("has no operand {index}"))
}

fn described<'t>(target: &'t Target, opcode: &str) -> Option<&'t OpcodeDesc> {
    Some(target.desc(target.opcode(opcode)?))
}
