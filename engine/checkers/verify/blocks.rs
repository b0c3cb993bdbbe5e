//! The order of a block's instructions, and its terminators against its successors.

use super::report::{Place, Report};
use crate::analysis::{Bundle, Listing, bundle};
use crate::mir::{BlockId, Function, InstrId, OperandValue};
use crate::target::{Fact, FactReader, Opcode, OpcodeFlags, Target};

pub fn check(function: &Function, target: &Target, listing: &Listing, report: &mut Report) {
    let (mut terminators, mut marks) = (Vec::new(), Marks::new(function));
    for (block, bundles) in listing.blocks() {
        terminators.clear();
        order(function, target, bundles, &mut terminators, report);
        let are_readable = || are_readable(function, target, &terminators);
        marks.present = Some(block);
        successors(function, target, (block, bundles.last()), &terminators, are_readable, &mut marks, report);
    }
}

/// For each block, the last one that was found to list it as a successor, and to reach it.
struct Marks {
    present: Option<BlockId>,
    listed: Vec<Option<BlockId>>,
    reached: Vec<Option<BlockId>>,
}

impl Marks {
    fn new(function: &Function) -> Self {
        Self {
            present: None,
            listed: vec![None; function.block_limit()],
            reached: vec![None; function.block_limit()],
        }
    }

    fn is_listed(&self, block: BlockId) -> bool {
        self.listed.get(block.index()) == Some(&self.present)
    }

    /// Says whether that is news.
    fn reach(&mut self, block: BlockId) -> bool {
        self.reached
            .get_mut(block.index())
            .is_none_or(|mark| std::mem::replace(mark, self.present) != self.present)
    }
}

/// Gathers the terminators, with all that is bundled with them.
fn order(
    function: &Function,
    target: &Target,
    bundles: &[Bundle],
    terminators: &mut Vec<InstrId>,
    report: &mut Report,
) {
    let mut first_other = None;
    for &Bundle { head, flags: all_flags, .. } in bundles {
        let instr = function.instr(head);
        if instr.is_bundled() && function.previous(head).is_none() {
            report.error(Place::Instr(head), "the instruction is bundled with nothing before it");
        }
        match first_other {
            None if !instr.opcode.is_phi() => first_other = Some(head),
            Some(other) if instr.opcode.is_phi() => {
                let fault = report.error(Place::Instr(head), "a PHI must come before all other instructions");
                fault.because(Place::Instr(other), "this is no PHI");
            }
            _ => {}
        }
        let flags = |id| target.desc(function.instr(id).opcode).flags;
        if all_flags.contains(OpcodeFlags::TERMINATOR) {
            // A bundle can predicate an indirect branch.
            let may_pass = |id| flags(id).contains(OpcodeFlags::INDIRECT_BRANCH) && function.is_bundled(id);
            if let Some(&last) = terminators
                .last()
                .filter(|&&last| flags(last).contains(OpcodeFlags::BARRIER) && !may_pass(last))
            {
                let fault = report.warning(Place::Instr(head), "the terminator can never be reached");
                fault.because(Place::Instr(last), "control does not pass this");
            }
            terminators.extend(bundle(function, head));
        } else if let Some(&first) = terminators.first().filter(|_| instr.opcode != Opcode::UNKNOWN)
            // GlobalISel marks the start of an `invoke` with a terminator that ordinary code follows.
            && !flags(first).difference(OpcodeFlags::BRANCH).contains(OpcodeFlags::GENERIC)
        {
            let fault = report.error(Place::Instr(head), "only terminators may follow a terminator");
            fault.because(Place::Instr(first), "the first terminator");
        }
    }
}

/// `llc` checks only the blocks whose branches it can read. In the others, only the blocks named are checked.
/// It may also give up on a branch whose condition is `undef`.
fn successors(
    function: &Function,
    target: &Target,
    (block, last): (BlockId, Option<&Bundle>),
    terminators: &[InstrId],
    is_readable: impl Fn() -> bool,
    marks: &mut Marks,
    report: &mut Report,
) {
    let place = Place::Block(block);
    for to in function.block(block).successors.iter().map(|edge| edge.to) {
        if !function.has_block(to) {
            report.error(place, format!("the successor bb.{} is not in the function", to.0));
        } else if marks.listed[to.index()].replace(block) == Some(block) {
            report.error(place, format!("bb.{} is listed twice as a successor", to.0));
        }
    }

    let mut operands = terminators.iter().flat_map(|&id| function.instr(id).registers());
    let is_error = !operands.any(|(_, operand)| operand.is_undef());
    let mut has_branch = false;
    for &id in terminators {
        let is_branch = target.desc(function.instr(id).opcode).flags.contains(OpcodeFlags::BRANCH);
        for (index, operand) in function.instr(id).operands.iter().enumerate() {
            let OperandValue::Block(to) = operand.value else { continue };
            has_branch = true;
            if marks.reach(to) && !marks.is_listed(to) && is_branch {
                let message = format!("the branch goes to bb.{}, which is not listed as a successor", to.0);
                report.add(is_error && is_readable(), Place::Operand(id, index), message);
            }
        }
    }

    if last.is_some_and(|last| function.instr(last.head).opcode == Opcode::UNKNOWN) {
        return;
    }
    if !last.is_some_and(|last| last.flags.contains(OpcodeFlags::BARRIER)) {
        // Without a branch, the block may end in a call that never returns.
        let next = function.next_block(block);
        if has_branch && next.is_none_or(|next| !marks.is_listed(next)) && is_readable() {
            let message = match next {
                Some(next) => {
                    format!("the block can fall through to bb.{}, which is not listed as a successor", next.0)
                }
                None => "the last block can fall through, out of the function".to_owned(),
            };
            report.add(is_error, place, message);
        }
        next.into_iter().for_each(|next| _ = marks.reach(next));
    }
    let unreached = function
        .block(block)
        .successors
        .iter()
        .map(|edge| edge.to)
        .filter(|to| marks.reached.get(to.index()) != Some(&Some(block)));
    let unreached: Vec<_> =
        unreached.filter(|&to| function.has_block(to) && !is_entered_unusually(function, to)).collect();
    if !unreached.is_empty() && is_readable() {
        for to in unreached {
            report.add(
                is_error,
                place,
                format!("the successor bb.{} is reached by no branch or fall-through", to.0),
            );
        }
    }
}

/// A branch may be followed only by a last jump, unless the target has branches that work in pairs.
fn are_readable(function: &Function, target: &Target, terminators: &[InstrId]) -> bool {
    let opcodes = || terminators.iter().map(|&id| function.opcode(id));
    let flags = || opcodes().map(|opcode| target.desc(opcode).flags);
    let branches = || flags().filter(|it| it.contains(OpcodeFlags::BRANCH));
    let has_pairs =
        || target.fact("branch_pairs").is_some_and(|it| it.as_list().is_some_and(|it| !it.is_empty()));
    opcodes().all(|opcode| is_readable(target, opcode))
        && !branches().rev().skip(1).any(|it| it.contains(OpcodeFlags::BARRIER))
        && (branches().filter(|it| !it.contains(OpcodeFlags::BARRIER)).count() < 2 || has_pairs())
}

/// Is it a branch that the target describes, or a terminator that does not branch?
fn is_readable(target: &Target, opcode: Opcode) -> bool {
    let name = target.opcode_name(opcode);
    let describes = |branch: Fact| branch.get("opcode").and_then(Fact::as_text) == Some(name);
    target.opcode_set("passive_terminators").is_some_and(|set| set.contains(opcode))
        || target.fact_entries_with("branches", name).into_iter().map(FactReader::whole).any(describes)
}

/// Is the block entered from the middle of its predecessor, by an exception or from inline assembly?
pub fn is_entered_unusually(function: &Function, block: BlockId) -> bool {
    ["landing-pad", "inlineasm-br-indirect-target"]
        .iter()
        .any(|mark| function.attribute(block, mark).is_some())
}
