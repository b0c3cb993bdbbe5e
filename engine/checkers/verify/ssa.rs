//! The properties that a function claims, and its PHIs.

use super::report::{Place, Report};
use crate::analysis::{Analysed, Listing, Mention, bundle, phi_source};
use crate::mir::{BlockId, Function, Instr, InstrId, Property, Reg, reg_text};
use crate::target::{SubReg, Target};

pub fn check(analysed: &mut Analysed, listing: &Listing, report: &mut Report) {
    properties(analysed.function(), analysed.target(), listing, report);
    for (block, _) in
        listing.blocks().filter(|(_, bundles)| bundles.first().is_some_and(|first| first.has_phi))
    {
        let function = analysed.function();
        let phis: Vec<_> =
            function.code(block).take_while(|&id| function.instr(id).opcode.is_phi()).collect();
        let predecessors = analysed.predecessors(block).to_vec();
        for id in phis {
            for source in phi(analysed.function(), id, &predecessors, report) {
                let message = format!("the PHI has no input from bb.{}", source.0);
                report.add(analysed.cfg().is_reachable(block), Place::Instr(id), message);
            }
            for (index, source) in inputs_of_nothing(analysed.function().instr(id)) {
                let is_error = analysed.cfg().is_reachable(source);
                report.add(is_error, Place::Operand(id, index), "a PHI's input cannot be `$noreg`");
            }
        }
    }
}

/// A property that the file leaves out follows from the code, and so cannot be wrong.
fn properties(function: &Function, target: &Target, listing: &Listing, report: &mut Report) {
    let claims = |name| matches!(function.property(name), Some(Property::Scalar(_))) && function.holds(name);
    let [is_ssa, no_phis, no_vregs] = ["isSSA", "noPhis", "noVRegs"].map(claims);
    for with_phi in listing.blocks().flat_map(|block| block.1).filter(|it| no_phis && it.has_phi) {
        for id in bundle(function, with_phi.head).filter(|&id| function.instr(id).opcode.is_phi()) {
            report.error(Place::Instr(id), "the function claims `noPhis`, but has a PHI");
        }
    }
    if !listing.has_virtuals || !is_ssa && !no_vregs {
        return;
    }
    let mut definitions = vec![None; function.vregs().len()];
    for mention @ Mention { operand, .. } in &listing.mentions {
        let Reg::Virt(reg) = operand.reg else { continue };
        let name = || reg_text(function, target, operand.reg);
        if no_vregs {
            report.error(mention.into(), format!("the function claims `noVRegs`, but names `{}`", name()));
        } else if operand.is_def() {
            if let Some(first) = definitions[reg.index()] {
                let message = format!("the function claims `isSSA`, but defines `{}` again", name());
                report.error(mention.into(), message).because(Place::from(first), "first defined here");
            } else if operand.sub != SubReg::NONE {
                report.error(
                    mention.into(),
                    format!("the function claims `isSSA`, but defines a part of `{}`", name()),
                );
            }
            definitions[reg.index()].get_or_insert(mention);
        }
    }
}

/// The index and the block of each input that reads `$noreg`.
fn inputs_of_nothing(phi: &Instr) -> Vec<(usize, BlockId)> {
    let nothings = phi.registers().filter(|(_, input)| input.reg == Reg::NONE && !input.is_undef());
    nothings.filter_map(|(index, _)| Some((index, phi_source(phi, index)?))).collect()
}

/// Gives the predecessors from which it has no input.
fn phi(function: &Function, id: InstrId, predecessors: &[BlockId], report: &mut Report) -> Vec<BlockId> {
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
            return Vec::new();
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
    predecessors
        .iter()
        .zip(is_listed)
        .filter(|(_, is_listed)| !is_listed)
        .map(|(&source, _)| source)
        .collect()
}
