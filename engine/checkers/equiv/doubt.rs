//! Tells a fault from a rewrite that the checker cannot follow.
//!
//! With opcodes uninterpreted, a failed proof shows a fault only if the rewrite kept the original's
//! operations and wired them up differently. Where it brings new ones or does without old ones, it may
//! rely on what they mean. Each function here gives such grounds for doubt, if there are any.

use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Pair;
use super::blame::Judge;
use super::side::Side;
use super::values::{Input, Kind, Operation, Place, Term, TermId};
use crate::mir::{InstrFlags, InstrId, OperandValue, Property};
use crate::target::{Opcode, OpcodeFlags};

type Shape = (Kind, Vec<Input>);

impl Judge<'_> {
    /// Grounds that hold wherever the proof failed.
    pub fn novelty(&self) -> Option<String> {
        let [before, after] = self.sides;
        let known = self.prover.checker.related_opcodes(self.computations(0).map(|(_, opcode)| opcode));
        if let Some((id, _)) = self.computations(1).find(|(_, opcode)| !known[opcode.index()]) {
            Some(format!("the rewrite brings in {}, whose meaning is not known", self.name(1, id)))
        } else if lowers_frame(before, after) {
            Some("the checker cannot follow frame lowering".to_owned())
        } else {
            (before.exposed.len() != after.exposed.len())
                .then(|| "spill slots are used in new ways".to_owned())
        }
    }

    pub fn doubt_about_control(
        &mut self,
        node: usize,
        decisions: Option<Pair<TermId>>,
    ) -> Option<&'static str> {
        let [old, new] = self.sides.each_ref().map(Side::branch_count);
        let kept = self.prover.checker.related_opcodes(self.computations(1).map(|(_, opcode)| opcode));
        let drops_opcode = self.computations(0).any(|(_, opcode)| !kept[opcode.index()]);
        match decisions.and_then(|terms| self.operations(terms)) {
            _ if new < old => Some("the rewrite has fewer conditional branches"),
            _ if new > old && drops_opcode => Some("the rewrite may have turned instructions into branches"),
            Some(both) if both[0].kind == both[1].kind && both[0].shape() != both[1].shape() => {
                (!self.have_same_values(node, &both)).then_some("it also tests other values")
            }
            _ => None,
        }
    }

    /// One side has the effect `extra` where the rewrite has the effects `rewritten`.
    pub fn doubt_about_effects(&mut self, extra: TermId, rewritten: &[TermId]) -> Option<&'static str> {
        let touches_memory = matches!(self.prover.values.operation(extra)?.kind, Kind::Opcode(opcode) if {
            let flags = self.prover.checker.target.desc(opcode).flags;
            flags.intersects(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE | OpcodeFlags::CALL)
        });
        let old = self.original_shapes();
        let is_new =
            |&term: &TermId| self.prover.values.operation(term).is_some_and(|it| !old.contains(&it.shape()));
        match touches_memory {
            true => rewritten
                .iter()
                .any(is_new)
                .then_some("the original has no such operation, so it may stand for another"),
            false => Some("that may not matter"),
        }
    }

    pub fn doubt_about_label(&self, original: TermId) -> Option<&'static str> {
        let is_target = |block| self.product.labels.iter().any(|pair| pair[0] == block);
        let mut inputs = self.prover.values.operation(original)?.inputs();
        let is_known = inputs.any(|input| matches!(*input, Input::Label(block) if is_target(block)));
        (!is_known).then_some("no branch shows which blocks correspond")
    }

    /// Two terms were needed to be equal, and are not.
    pub fn doubt_about_sources(&mut self, node: usize, terms: Pair<TermId>) -> Option<&'static str> {
        if self.is_unlisted_input(terms[0]) {
            return Some("the original does not list that register as live on entry");
        } else if self.is_reserved_and_saved(terms[1]) {
            return Some("that register is both reserved and callee-saved");
        } else if terms[1] == TermId::UNDEFINED {
            return None;
        }
        if let Some(both) = self.operations(terms).filter(|both| both[0].kind == both[1].kind) {
            let [old, new] = both.each_ref().map(|it| it.implicit.len());
            if old != new {
                return (new > old || !both[0].is_effect)
                    .then_some("implicit operands may only mark liveness");
            } else if moves_home(&both) || self.have_same_values(node, &both) {
                return None;
            }
        }
        let [before, after] = terms.map(|term| self.prover.values.operation(term).cloned());
        let is_new = |it: &Operation, old: FxHashSet<Shape>| {
            matches!(it.kind, Kind::Opcode(_)) && !old.contains(&it.shape())
        };
        if after.is_some_and(|it| is_new(&it, self.original_shapes())) {
            Some("the rewrite computes it with an operation that the original lacks")
        } else {
            before
                .is_some_and(|it| !self.is_kept(&it))
                .then_some("the rewrite does without the original's operation")
        }
    }

    /// Do two operations differ at most in constants of one kind?
    fn have_same_values(&mut self, node: usize, [before, after]: &Pair<Operation>) -> bool {
        before.inputs().count() == after.inputs().count()
            && before.inputs().zip(after.inputs()).all(|inputs| match inputs {
                (Input::Value(old), Input::Value(new)) => {
                    old.size() == new.size() && self.prover.refines(node, old, new).is_ok()
                }
                (old, new) => discriminant(old) == discriminant(new),
            })
    }

    /// Does the rewrite have as many instructions of this shape, in any form, as the original?
    fn is_kept(&mut self, operation: &Operation) -> bool {
        let forms = self.prover.checker.forms(self.prover.values, operation);
        let shapes: Vec<_> = forms.iter().map(Operation::shape).collect();
        let [old, new] =
            [0, 1].map(|side| self.executed(side).values().filter(|it| shapes.contains(&it.shape())).count());
        new >= old
    }

    /// The shapes of the original's operations, in every form.
    fn original_shapes(&mut self) -> FxHashSet<Shape> {
        let operations: Vec<_> = self.executed(0).into_values().cloned().collect();
        let forms = operations.iter().flat_map(|it| self.prover.checker.forms(self.prover.values, it));
        forms.map(|form| form.shape()).collect()
    }

    fn executed(&self, side: usize) -> FxHashMap<Option<InstrId>, &Operation> {
        let terms = self.product.edges.iter().flat_map(|edge| &edge.operations[side]);
        terms.filter_map(|&term| self.prover.values.operation(term)).map(|it| (it.origin, it)).collect()
    }

    /// The instructions that do more than move bits or jump.
    fn computations(&self, side: usize) -> impl Iterator<Item = (InstrId, Opcode)> {
        let side = &self.sides[side];
        side.instrs().filter(|(_, instr)| !side.only_moves(instr)).map(|(id, instr)| (id, instr.opcode))
    }

    /// By LLVM's rules, such a register is undefined.
    fn is_unlisted_input(&self, term: TermId) -> bool {
        let (side, target) = (&self.sides[0], self.prover.checker.target);
        let (&Term::Entry(Place::Cell(cell)), Some(entry)) =
            (self.prover.values.term(term), side.function.entry())
        else {
            return false;
        };
        side.function.holds("tracksRegLiveness")
            && !side.function.block(entry).live_ins.iter().any(|live| target.overlaps(live.reg, cell))
            && !side.reserved_spans.iter().chain(&side.callee_saved).any(|span| span.cell == cell)
    }

    /// The original may have written such a register for its caller to see, or in the knowledge that it will be saved.
    fn is_reserved_and_saved(&self, term: TermId) -> bool {
        let [before, after] = self.sides;
        let &Term::Entry(Place::Cell(cell)) = self.prover.values.term(term) else { return false };
        after.saves_registers()
            && !before.saves_registers()
            && before.callee_saved.iter().any(|span| span.cell == cell && before.observed.contains(span))
    }

    fn operations(&self, terms: Pair<TermId>) -> Option<Pair<Operation>> {
        let [before, after] = terms.map(|term| self.prover.values.operation(term).cloned());
        Some([before?, after?])
    }
}

/// Is an argument or a result in another register than the one that it must be in?
fn moves_home([before, after]: &Pair<Operation>) -> bool {
    let mut inputs = before.implicit.iter().zip(&after.implicit);
    inputs.any(
        |inputs| matches!(inputs, (old @ Input::Home { .. }, new @ Input::Home { .. }) if !old.allows(new)),
    )
}

/// Not every frame gets a marked prologue, but its calls are measured and its objects give way to addresses.
fn lowers_frame(before: &Side, after: &Side) -> bool {
    let has_prologue = |side: &Side| side.instrs().any(|(_, it)| it.flags.contains(InstrFlags::FRAME_SETUP));
    let names_memory = |side: &Side| {
        let mut operands = side.instrs().flat_map(|(_, instr)| &instr.operands);
        operands.any(|it| matches!(it.value, OperandValue::Slot(slot) if !side.is_spill_slot(slot)))
    };
    let is_measured = |side: &Side| {
        let size = side.function.property("frameInfo.maxCallFrameSize").and_then(Property::as_str);
        size.and_then(|size| size.parse::<u32>().ok()).is_some_and(|size| size != u32::MAX)
    };
    has_prologue(after) && !has_prologue(before)
        || after.saves_registers()
            && (is_measured(after) && !is_measured(before) || names_memory(before) && !names_memory(after))
}
