//! Tries each obligation, and puts the first failure into words. [`super::doubt`] says whether it is a fault.

use rustc_hash::FxHashSet;

use super::endless::drifting_nodes;
use super::product::{Obligation, Obstacle, Product};
use super::prove::{Failure, Goal, Mismatch, Prover};
use super::side::Side;
use super::values::{Kind, Place, Term, TermId};
use super::{Pair, Reason, Verdict};
use crate::mir::InstrId;

pub struct Judge<'a> {
    pub sides: &'a Pair<Side<'a>>,
    pub product: &'a Product,
    pub prover: Prover<'a>,
}

/// The side effects of both sides, matched in order.
struct Effects {
    pairs: FxHashSet<Pair<Option<InstrId>>>,
    /// For each node, those that one side has had there, and the other not yet.
    ahead: Vec<Pair<Vec<TermId>>>,
    /// Are the sides out of step in an endless loop that has no branch?
    has_drifted: bool,
}

/// What went wrong, and any grounds for thinking that the rewrite is right after all.
struct Finding {
    text: String,
    instrs: Pair<Option<InstrId>>,
    doubt: Option<&'static str>,
}

impl Judge<'_> {
    pub fn verdict(&mut self) -> Verdict {
        let finding = self.finding().or_else(|| self.new_load()).or_else(|| self.lost_alignment());
        let Some(Finding { text, instrs, doubt }) = finding else {
            return Verdict::Same;
        };
        match self.novelty().or(doubt.map(str::to_owned)) {
            Some(doubt) => Verdict::Unknown(Reason::new(format!("{text}; but {doubt}"), instrs)),
            None => Verdict::Differs(Reason::new(text, instrs)),
        }
    }

    fn finding(&mut self) -> Option<Finding> {
        if let Some(obstacle) = &self.product.obstacle {
            return Some(self.parting(obstacle));
        }
        let (obligation, failure) = self.product.obligations.iter().find_map(|obligation| {
            let mut first = None;
            for allowed in &obligation.allowed {
                first.get_or_insert(
                    self.prover.refines(obligation.node, allowed, &obligation.rewritten).err()?,
                );
            }
            Some((obligation, first?))
        })?;
        let drifts = drifting_nodes(self.sides, self.product, self.prover.values);
        Some(match self.pair_effects(&drifts) {
            Ok(effects)
                if drifts[obligation.node] && effects.has_drifted
                    || effects.ahead[obligation.node] != Pair::<Vec<_>>::default() =>
            {
                Finding {
                    doubt: Some("in a loop with no branch, the two may never be at the same place"),
                    ..self.wrong_value(obligation, &failure)
                }
            }
            Ok(effects) => {
                self.moved_load(&failure, &effects).unwrap_or_else(|| self.wrong_value(obligation, &failure))
            }
            Err((node, rest)) => self.wrong_effect(node, &rest),
        })
    }

    fn new_load(&self) -> Option<Finding> {
        let id = self.speculated_load()?;
        let text = format!("{} may load on a path where the original does not", self.name(1, id));
        Some(Finding { text, instrs: [None, Some(id)], doubt: Some("its address may be valid there") })
    }

    fn lost_alignment(&self) -> Option<Finding> {
        let [before, after] = self.sides;
        let (old, new) = before.alignments.iter().find_map(|(name, &(old, _))| {
            Some((old, after.alignments.get(name).filter(|new| new.0 < old)?))
        })?;
        let text = format!(
            "{} names a stack object whose alignment has gone from {old} to {}",
            self.name(1, new.1),
            new.0
        );
        Some(Finding { text, instrs: [None, Some(new.1)], doubt: Some("the code may not need more") })
    }

    fn parting(&mut self, obstacle: &Obstacle) -> Finding {
        let &Obstacle::Parting { node, instrs, decisions } = obstacle else {
            let doubt = Some("the control flow of the two is too far apart");
            return Finding { text: "no proof was found".to_owned(), instrs: [None; 2], doubt };
        };
        let [before, after] =
            [0, 1].map(|side| instrs[side].map_or("no branch".into(), |id| self.name(side, id)));
        let text = match before == after && decisions.is_some() {
            true => format!("{after} has another condition or other ways to go"),
            false if instrs == [None; 2] => {
                "control flow parts: one side at least never comes to a branch or a return".to_owned()
            }
            false => format!("control flow parts: the original comes to {before}, the rewrite to {after}"),
        };
        Finding { text, instrs, doubt: self.doubt_about_control(node, decisions) }
    }

    /// Pairs the side effects in order along each edge. Fails with those from the first that has no partner.
    fn pair_effects(&self, drifts: &[bool]) -> Result<Effects, (usize, Pair<Vec<TermId>>)> {
        let values = &*self.prover.values;
        let (mut pairs, mut has_drifted) = (FxHashSet::default(), false);
        let mut ahead: Vec<Pair<Vec<TermId>>> = vec![Pair::default(); self.product.nodes.len()];
        let Product { nodes, edges, .. } = self.product;
        let first_ways =
            nodes.iter().flat_map(|node| node.edges_in.first()).map(|&edge| (&edges[edge], true));
        let other_ways =
            nodes.iter().flat_map(|node| node.edges_in.iter().skip(1)).map(|&edge| (&edges[edge], false));
        for (edge, is_first) in first_ways.chain(other_ways) {
            let [old, new] = [0, 1].map(|side| -> Vec<_> {
                let terms = ahead[edge.from][side].iter().chain(&edge.operations[side]);
                terms
                    .filter_map(|&term| Some((term, values.operation(term).filter(|it| it.is_effect)?)))
                    .collect()
            });
            let paired = old.iter().zip(&new).take_while(|(old, new)| old.1.shape() == new.1.shape()).count();
            pairs.extend(old.iter().zip(&new).take(paired).map(|(old, new)| [old.1.origin, new.1.origin]));
            let rest = [old, new].map(|it| it[paired..].iter().map(|&(term, _)| term).collect::<Vec<_>>());
            let counts = |effects: &Pair<Vec<TermId>>| effects.each_ref().map(Vec::len);
            // Where paths join, one side may be ahead, but equally far on every path.
            match counts(&rest) {
                left if drifts[edge.to] => has_drifted |= left != [0, 0],
                [(1..), (1..)] => return Err((edge.from, rest)),
                [(1..), _] | [_, (1..)] if nodes[edge.to].is_decision => return Err((edge.from, rest)),
                _ if is_first => ahead[edge.to] = rest,
                same if same == counts(&ahead[edge.to]) => {}
                [0, 0] => return Err((edge.to, ahead.swap_remove(edge.to))),
                _ => return Err((edge.from, rest)),
            }
        }
        Ok(Effects { pairs, ahead, has_drifted })
    }

    fn wrong_effect(&mut self, node: usize, rest: &Pair<Vec<TermId>>) -> Finding {
        let mut instrs = rest.each_ref().map(|terms| self.origin(*terms.first()?));
        let [before, after] =
            [0, 1].map(|side| instrs[side].map(|id| self.name(side, id)).unwrap_or_default());
        if rest[0].len() == rest[1].len() {
            let text = match before == after {
                true => format!("the next side effect is {after} with other operands"),
                false => {
                    format!("the next side effect is {before} in the original, and {after} in the rewrite")
                }
            };
            return Finding { text, instrs, doubt: self.doubt_about_sources(node, [rest[0][0], rest[1][0]]) };
        }
        let side = usize::from(rest[1].len() > rest[0].len());
        instrs[1 - side] = None;
        let text =
            format!("the rewrite {} the side effect of {}", ["lacks", "adds"][side], [before, after][side]);
        Finding { text, instrs, doubt: self.doubt_about_effects(rest[side][0], &rest[1]) }
    }

    /// Did the proof fail because a load sees memory after other effects than it did?
    fn moved_load(&self, failure: &Failure, effects: &Effects) -> Option<Finding> {
        let path = &failure.path;
        let (_, goal) = path.iter().enumerate().find(|&(index, goal)| {
            let load =
                self.prover.values.operation(goal.bits[0].term).filter(|it| goal.is_whole() && !it.is_effect);
            let memory = load.and_then(|it| it.memory.as_ref()?.bits().first());
            let below = &path[index + 1..];
            let is_paired = |goal: &Goal| effects.pairs.contains(&self.origins(goal));
            memory.zip(below.first()).is_some_and(|(memory, next)| memory.term == next.bits[0].term)
                && !below.iter().find(|goal| goal.is_whole()).is_some_and(is_paired)
        })?;
        let text = "a load has moved past a side effect".to_owned();
        Some(Finding { text, instrs: self.origins(goal), doubt: Some("they may touch different memory") })
    }

    fn wrong_value(&mut self, obligation: &Obligation, failure: &Failure) -> Finding {
        let (last, above) = failure.path.split_last().expect("a failure starts at a goal");
        let (node, terms) = (last.node as usize, last.bits.map(|bits| bits.term));
        let is_instruction = |goal: &&Goal| {
            let operation = self.prover.values.operation(goal.bits[1].term);
            goal.is_whole() && operation.is_some_and(|it| matches!(it.kind, Kind::Opcode(_)))
        };
        let reader = above.iter().rev().find(is_instruction).map(|goal| self.origins(goal));
        let mut instrs = reader.unwrap_or(obligation.instrs);
        let subject = match (obligation.saved.filter(|_| reader.is_none()), instrs[1]) {
            (Some(span), _) => {
                format!("the caller's `${}`", self.prover.checker.target.register_name(span.cell))
            }
            (None, Some(id)) => format!("an input of {}", self.name(1, id)),
            (None, None) => "memory".to_owned(),
        };
        let [before, after] = [0, 1].map(|side| self.source(side, terms[side]));
        let text = match (failure.mismatch, self.origins(last)) {
            (Mismatch::Limit | Mismatch::Distance, _) => "no proof was found".to_owned(),
            (Mismatch::Label | Mismatch::Operands, origins @ [_, Some(id)]) if last.is_whole() => {
                instrs = origins;
                let what = if failure.mismatch == Mismatch::Label {
                    "names another block"
                } else {
                    "has other operands"
                };
                format!("{} {what}", self.name(1, id))
            }
            _ if before == after => format!("{subject} is {after}, but not the same bits as in the original"),
            _ => format!("{subject} is {before} in the original, and {after} in the rewrite"),
        };
        let doubt = match failure.mismatch {
            Mismatch::Limit | Mismatch::Distance => Some("the search was cut short"),
            Mismatch::Label => self.doubt_about_label(terms[0]),
            _ if obligation.saved.is_some() && !self.sides[1].saves_registers() => {
                Some("frame lowering may yet save a callee-saved register")
            }
            _ if obligation.saved.is_some() && self.sides[0].saves_all() => {
                Some("the function may be free to change that register, as for a result")
            }
            Mismatch::Source | Mismatch::Operands => self.doubt_about_sources(node, terms),
        };
        Finding { text, instrs, doubt }
    }

    fn source(&self, side: usize, term: TermId) -> String {
        match self.prover.values.term(term) {
            Term::Undefined => "undefined".to_owned(),
            Term::Results(operation) => match operation.origin {
                Some(id) => format!("a result of {}", self.name(side, id)),
                None => "a lane that no spill wrote".to_owned(),
            },
            Term::Entry(Place::Cell(cell)) => {
                let (function, target) = (self.sides[side].function, self.prover.checker.target);
                let live_ins = function.entry().into_iter().flat_map(|entry| &function.block(entry).live_ins);
                let whole = live_ins.map(|it| it.reg).find(|&it| target.overlaps(it, *cell));
                format!("from the incoming `${}`", target.register_name(whole.unwrap_or(*cell)))
            }
            Term::Entry(_) => "the initial memory".to_owned(),
            Term::Start(_) => "an earlier value".to_owned(),
        }
    }

    /// An instruction's opcode, in quotes.
    pub fn name(&self, side: usize, id: InstrId) -> String {
        let function = self.sides[side].function;
        let instr = function.instr(id);
        let spelt = instr.spelling.map(|text| function.texts.get(text));
        format!("`{}`", spelt.unwrap_or(self.prover.checker.target.opcode_name(instr.opcode)))
    }

    fn origins(&self, goal: &Goal) -> Pair<Option<InstrId>> {
        goal.bits.map(|bits| self.origin(bits.term))
    }

    fn origin(&self, term: TermId) -> Option<InstrId> {
        self.prover.values.operation(term)?.origin
    }
}
