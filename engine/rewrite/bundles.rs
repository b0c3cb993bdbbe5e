//! Keeps the operands of each `BUNDLE` true to its members, since liveness reads them.
//!
//! That is done when a pass ends: a rule may still hold one of those operands, which are named by their places.

use smallvec::SmallVec;

use super::instrs::take_out;
use super::operands::overlaps;
use crate::analysis::bundle;
use crate::mir::{Function, InstrId, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Opcode, SubReg, Target};

/// A register operand of a member: what it names, and whether it is a definition.
type Mention = (Reg, SubReg, bool);

/// Each `BUNDLE` that had members when a pass began, and their mentions then.
#[derive(Default)]
pub struct Headers(Vec<(InstrId, Vec<Mention>)>);

impl Headers {
    pub fn of(function: &Function) -> Self {
        let blocks = function.blocks().take_while(|_| function.may_have_bundles());
        let headers =
            blocks.flat_map(|block| function.code(block)).filter(|&id| function.opcode(id) == Opcode::BUNDLE);
        let whole = headers.filter(|&id| members(function, id).next().is_some());
        Self(whole.map(|id| (id, mentions(function, id))).collect())
    }

    /// A bundle whose members name what they did stays as it is written.
    pub fn follow_members(&self, function: &mut Function, target: &Target) {
        for (header, old) in &self.0 {
            if function.block_of(*header).is_none() || function.opcode(*header) != Opcode::BUNDLE {
                continue;
            } else if members(function, *header).next().is_none() {
                take_out(function, *header);
            } else if mentions(function, *header) != *old {
                drop_lost_internals(function, target, *header);
                list_operands(function, target, *header, old);
            }
        }
    }
}

/// An `internal` use whose definition has left the bundle reads what came before it.
fn drop_lost_internals(function: &mut Function, target: &Target, header: InstrId) {
    let all: SmallVec<[_; 8]> = members(function, header).collect();
    let written: Vec<_> = mentions(function, header).into_iter().filter(|it| it.2).collect();
    for id in all {
        function.edit(id, |instr| {
            let operands = instr.operands.iter_mut().filter_map(Operand::as_reg_mut);
            let lost = operands.filter(|it| !written.iter().any(|def| overlaps(def.0, it.reg, target)));
            lost.for_each(|it| it.flags.remove(RegFlags::INTERNAL));
        });
    }
}

/// What the header names that no member ever did is its own, and stays.
fn list_operands(function: &mut Function, target: &Target, header: InstrId, old: &[Mention]) {
    let seen_outside = |it: &RegOperand| it.reg != Reg::NONE && !it.flags.contains(RegFlags::INTERNAL);
    let new: Vec<_> = operands(function, header).filter(seen_outside).collect();
    let covers = |whole: &RegOperand, part: &RegOperand| {
        whole.is_def() == part.is_def()
            && match (whole.reg, part.reg) {
                (Reg::Phys(whole), Reg::Phys(part)) => {
                    whole == part || target.sub_registers(whole).any(|it| it.1 == part)
                }
                _ => (whole.reg, whole.sub) == (part.reg, part.sub),
            }
    };
    function.edit(header, |instr| {
        instr.operands.retain(|operand| {
            operand.as_reg().is_none_or(|listed| {
                let was_members =
                    old.iter().any(|it| it.2 == listed.is_def() && overlaps(it.0, listed.reg, target));
                !was_members || new.iter().any(|it| covers(it, listed))
            })
        });
        for operand in &new {
            let is_listed = |it: &RegOperand| covers(it, operand) && (operand.is_undef() || !it.is_undef());
            if !instr.registers().any(|(_, it)| is_listed(it)) {
                let flags = operand.flags & (RegFlags::DEF | RegFlags::UNDEF) | RegFlags::IMPLICIT;
                instr.operands.push(Operand::register(operand.reg, operand.sub, flags));
            }
        }
    });
}

fn members(function: &Function, header: InstrId) -> impl Iterator<Item = InstrId> {
    bundle(function, header).skip(1)
}

fn operands(function: &Function, header: InstrId) -> impl Iterator<Item = RegOperand> {
    members(function, header).flat_map(|id| function.instr(id).registers()).map(|(_, &operand)| operand)
}

fn mentions(function: &Function, header: InstrId) -> Vec<Mention> {
    operands(function, header).map(|it| (it.reg, it.sub, it.is_def())).collect()
}
