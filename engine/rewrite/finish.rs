//! What the engine does when a pass ends: nothing may name what has gone, and flags follow from liveness.

use super::bundles::Headers;
use super::clauses::repeated_label;
use super::derive_flags;
use super::locations::forget;
use super::origins::Origins;
use super::references::drop_unfit_numbers;
use crate::analysis::Analysed;
use crate::mir::{Function, Instr, InstrId, OperandValue, Property, Reg};

/// A reference to something that the pass removed, or a label that it doubled.
pub struct Dangling {
    pub message: String,
    /// Where, in the input, the instruction or the function starts.
    pub offset: u32,
}

/// What the function was like when the pass began, as far as its end needs to know.
pub struct Outset {
    pub origins: Origins,
    headers: Headers,
}

impl Outset {
    pub fn of(analysed: &mut Analysed) -> Self {
        Self { origins: Origins::of(analysed), headers: Headers::of(analysed.function()) }
    }
}

pub fn finish(analysed: &mut Analysed, outset: &Outset) -> Result<(), Dangling> {
    let target = analysed.target().clone();
    let function = analysed.function_mut();
    outset.headers.follow_members(function, &target);
    if let Some((id, label)) = repeated_label(function) {
        return Err(dangling(
            function,
            function.instr(id).offset,
            format!("`{label}` is on two instructions"),
        ));
    }
    if function.may_have_debug() || function.has_removed_anything() {
        check_names(function)?;
    }
    if function.may_have_debug() {
        drop_unfit_numbers(function);
    }
    let is_claimed = function.property("noVRegs").is_some_and(|claim| claim.as_str() != Some("false"));
    let code = || function.blocks().flat_map(|block| function.code(block)).map(|id| function.instr(id));
    if is_claimed && function.vregs().len() > 0 {
        if code().flat_map(Instr::registers).any(|(_, it)| it.reg.as_virtual().is_some()) {
            function
                .set_property("noVRegs", Property::Scalar("false".to_owned()))
                .expect("it indexes no list");
        } else {
            function.unlist_registers();
        }
    }
    outset.origins.end_stale_locations(analysed);
    derive_flags(analysed);
    Ok(())
}

/// Also makes debug instructions forget what has gone.
fn check_names(function: &mut Function) -> Result<(), Dangling> {
    let (mut named, mut debug) = (vec![false; function.vregs().len()], Vec::new());
    for id in function.blocks().flat_map(|block| function.all_instrs(block)) {
        let instr = function.instr(id);
        if instr.is_debug() {
            debug.push(id);
            continue;
        }
        for operand in &instr.operands {
            match operand.value {
                OperandValue::Reg(operand) => {
                    operand.reg.as_virtual().into_iter().for_each(|reg| named[reg.index()] = true)
                }
                OperandValue::Block(block) if !function.has_block(block) => {
                    return Err(dangling(
                        function,
                        instr.offset,
                        format!("this names the removed %bb.{}", block.0),
                    ));
                }
                OperandValue::Slot(slot) if !function.stack.contains_key(&slot) => {
                    return Err(dangling(
                        function,
                        instr.offset,
                        "this names a removed stack object".to_owned(),
                    ));
                }
                _ => {}
            }
        }
    }
    let mut entries =
        function.jump_tables.iter().flat_map(|table| table.blocks.iter().map(|block| (table.id, block)));
    if let Some((table, block)) = entries.find(|it| !function.has_block(*it.1)) {
        let message =
            format!("jump table {table} names the removed %bb.{}; `set_jump_targets` changes that", block.0);
        return Err(dangling(function, None, message));
    }
    if let Some((path, name)) = function.removed_name_in_properties() {
        return Err(dangling(function, None, format!("`{path}` names the removed {name}")));
    }
    debug.into_iter().for_each(|id| forget_what_has_gone(function, id, &named));
    Ok(())
}

fn forget_what_has_gone(function: &mut Function, id: InstrId, named: &[bool]) {
    for index in 0..function.instr(id).operands.len() {
        let has_gone = match function.instr(id).operands[index].value {
            OperandValue::Reg(operand) => matches!(operand.reg, Reg::Virt(reg) if !named[reg.index()]),
            OperandValue::Slot(slot) => !function.stack.contains_key(&slot),
            OperandValue::Block(block) => !function.has_block(block),
            _ => false,
        };
        if has_gone {
            forget(function, id, index);
        }
    }
}

fn dangling(function: &Function, offset: Option<u32>, message: String) -> Dangling {
    Dangling { message, offset: offset.unwrap_or(function.offset) }
}
