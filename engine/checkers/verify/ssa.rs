//! The properties that a function claims, and its PHIs.

use super::report::{Place, Report};
use crate::analysis::{Analysed, phi_source};
use crate::mir::{BlockId, Function, InstrId, Property, Reg, reg_text};
use crate::target::{SubReg, Target};

pub fn check(analysed: &mut Analysed, report: &mut Report) {
    properties(analysed.function(), analysed.target(), report);
    for block in analysed.function().blocks().collect::<Vec<_>>() {
        let function = analysed.function();
        let phis: Vec<_> =
            function.code(block).take_while(|&id| function.instr(id).opcode.is_phi()).collect();
        if !phis.is_empty() {
            let predecessors = analysed.predecessors(block).to_vec();
            let is_reachable = analysed.cfg().is_reachable(block);
            phis.into_iter().for_each(|id| phi(analysed.function(), id, &predecessors, is_reachable, report));
        }
    }
}

/// A property that the file leaves out follows from the code, and so cannot be wrong.
fn properties(function: &Function, target: &Target, report: &mut Report) {
    let claims = |name| matches!(function.property(name), Some(Property::Scalar(_))) && function.holds(name);
    let [is_ssa, no_phis, no_vregs] = ["isSSA", "noPhis", "noVRegs"].map(claims);
    let mut definitions = vec![None; function.vregs().len()];
    for id in function.blocks().flat_map(|block| function.code(block)) {
        let instr = function.instr(id);
        if no_phis && instr.opcode.is_phi() {
            report.error(Place::Instr(id), "the function claims `noPhis`, but has a PHI");
        }
        for (index, operand) in instr.registers() {
            let Reg::Virt(reg) = operand.reg else { continue };
            let (place, name) = (Place::Operand(id, index), || reg_text(function, target, operand.reg));
            if no_vregs {
                report.error(place, format!("the function claims `noVRegs`, but names `{}`", name()));
            } else if is_ssa && operand.is_def() {
                if let Some(first) = definitions[reg.index()] {
                    let message = format!("the function claims `isSSA`, but defines `{}` again", name());
                    report.error(place, message).because(first, "first defined here");
                } else if operand.sub != SubReg::NONE {
                    report.error(
                        place,
                        format!("the function claims `isSSA`, but defines a part of `{}`", name()),
                    );
                }
                definitions[reg.index()].get_or_insert(place);
            }
        }
    }
}

fn phi(function: &Function, id: InstrId, predecessors: &[BlockId], is_reachable: bool, report: &mut Report) {
    let instr = function.instr(id);
    let result = instr.operands.first().and_then(|operand| operand.as_reg());
    if !result.is_some_and(|result| result.is_def() && result.reg.as_virtual().is_some()) {
        report.error(Place::Instr(id), "a PHI must define a virtual register");
    }
    let mut is_listed = vec![false; predecessors.len()];
    for index in (1..instr.operands.len()).step_by(2) {
        let is_use = instr.operands[index].as_reg().is_some_and(|input| !input.is_def());
        let Some(source) =
            phi_source(instr, index).filter(|_| is_use && !instr.operands[index].is_implicit())
        else {
            report.error(Place::Operand(id, index), "a PHI takes pairs of a register and a block");
            return;
        };
        match predecessors.binary_search(&source) {
            Ok(place) => is_listed[place] = true,
            Err(_) => {
                let message =
                    format!("the PHI has an input from bb.{}, which is not a predecessor", source.0);
                report.error(Place::Operand(id, index + 1), message);
            }
        }
    }
    for (source, _) in predecessors.iter().zip(is_listed).filter(|(_, is_listed)| !is_listed) {
        report.add(is_reachable, Place::Instr(id), format!("the PHI has no input from bb.{}", source.0));
    }
}
