//! Finds a load that the rewrite makes on a path where the original does not. The values are the same, but it may fault.
//!
//! Loads that the proof has found equal are of one kind. An edge on which the rewrite has more of a kind than the
//! original is in debt, and all paths from it, or else all paths to it, must make up for that.

use std::collections::VecDeque;

use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::blame::Judge;
use super::product::{ENTRY, Product};
use super::values::{Operation, TermId};
use crate::mir::InstrId;

/// Bounds the time of all searches together.
const MAX_STEPS: usize = 50_000_000;

/// For a kind of load and an edge, how many more the original has than the rewrite.
type Balances = FxHashMap<(usize, usize), i32>;

struct Search<'a> {
    product: &'a Product,
    balances: &'a Balances,
    edges_out: Vec<Vec<usize>>,
    can_leave: Vec<bool>,
    /// The surpluses that have paid for earlier loads, and so cannot pay for later ones.
    spent: FxHashSet<(usize, usize)>,
    steps: usize,
}

/// One search for the surpluses that pay a debt.
struct Front {
    is_forward: bool,
    open: VecDeque<usize>,
    seen: FxHashSet<usize>,
    payers: Vec<(usize, usize)>,
}

impl Judge<'_> {
    /// A load of the rewrite that is not known to be safe. The obligations must have been proved.
    pub fn speculated_load(&self) -> Option<InstrId> {
        let values = &*self.prover.values;
        let load = |term: TermId| values.operation(term).filter(|it| it.memory.is_some() && !it.is_effect);
        let mut runs: Vec<(usize, usize, InstrId, &Operation)> = Vec::new();
        for (index, edge) in self.product.edges.iter().enumerate() {
            for side in 0..2 {
                let loads = edge.operations[side].iter().filter_map(|&term| load(term));
                runs.extend(loads.filter_map(|it| Some((index, side, it.origin?, it))));
            }
        }
        let loads: IndexSet<_, FxBuildHasher> = runs.iter().map(|&(_, side, id, _)| (side, id)).collect();
        let number = |side, id| loads.get_index_of(&(side, id));
        let (mut kinds, mut is_paired) = (UnionFind::new(loads.len()), vec![false; loads.len()]);
        for terms in self.prover.equal_operations() {
            if let [Some(old), Some(new)] = [0, 1].map(|side| number(side, load(terms[side])?.origin?)) {
                kinds.union(old, new);
                (is_paired[old], is_paired[new]) = (true, true);
            }
        }
        // The proof says nothing of a load whose result is not needed, so those go by their shapes.
        let mut shapes = FxHashMap::default();
        for &(_, side, id, operation) in &runs {
            let own = number(side, id)?;
            if !is_paired[own] {
                kinds.union(own, *shapes.entry(operation.shape()).or_insert(own));
            }
        }

        let (mut balances, mut debtors) = (Balances::default(), Vec::new());
        // The rewrite's own word does not count.
        let original = &self.sides[0];
        let safe = loads.iter().filter(|&&(side, id)| side == 0 && original.cannot_fault(id));
        let safe: FxHashSet<_> = safe.filter_map(|&(side, id)| Some(kinds.find(number(side, id)?))).collect();
        for &(edge, side, id, _) in &runs {
            let key = (kinds.find_mut(number(side, id)?), edge);
            if side == 0 {
                *balances.entry(key).or_default() += 1;
            } else if !safe.contains(&key.0) {
                *balances.entry(key).or_default() -= 1;
                debtors.push((key, id));
            }
        }
        let mut is_listed = FxHashSet::default();
        debtors.retain(|&(key, _)| balances[&key] < 0 && is_listed.insert(key));
        if debtors.is_empty() {
            return None;
        }
        let mut search = Search::new(self.product, &balances);
        debtors.into_iter().find(|&(key, _)| !search.is_paid(key)).map(|(_, id)| id)
    }
}

impl<'a> Search<'a> {
    fn new(product: &'a Product, balances: &'a Balances) -> Self {
        let mut edges_out = vec![Vec::new(); product.nodes.len()];
        product.edges.iter().enumerate().for_each(|(index, edge)| edges_out[edge.from].push(index));
        let can_leave = product.leads_to(|node| node.leaves);
        Self { product, balances, edges_out, can_leave, spent: FxHashSet::default(), steps: 0 }
    }

    /// Searches both ways in turn, since the wrong one may go through the whole function.
    fn is_paid(&mut self, debt: (usize, usize)) -> bool {
        let edge = &self.product.edges[debt.1];
        let mut fronts = VecDeque::from([Front::new(true, edge.to), Front::new(false, edge.from)]);
        while let Some(mut front) = fronts.pop_front().filter(|_| self.steps < MAX_STEPS) {
            let Some(node) = front.open.pop_front() else {
                self.spent.extend(front.payers.iter().filter(|_| front.is_forward));
                return true;
            };
            if self.advance(&mut front, node, debt) {
                fronts.push_back(front);
            }
        }
        false
    }

    /// Follows the edges of a node. False if a path ends there, or meets another debt, without having paid.
    fn advance(&mut self, front: &mut Front, node: usize, debt: (usize, usize)) -> bool {
        let Product { nodes, edges, .. } = self.product;
        let is_trapped = self.can_leave[edges[debt.1].to] && !self.can_leave[node];
        let (ends, ways) = match front.is_forward {
            true => (nodes[node].leaves || is_trapped, &self.edges_out[node]),
            false => (node == ENTRY, &nodes[node].edges_in),
        };
        self.steps += 1 + ways.len();
        !ends
            && ways.iter().all(|&way| {
                let (key, beyond) =
                    ((debt.0, way), if front.is_forward { edges[way].to } else { edges[way].from });
                let balance = self.balances.get(&key).copied().unwrap_or(0);
                if balance + self.balances[&debt] >= 0 && (front.is_forward || !self.spent.contains(&key)) {
                    front.payers.push(key);
                } else if front.seen.insert(beyond) {
                    front.open.push_back(beyond);
                }
                balance >= 0
            })
    }
}

impl Front {
    fn new(is_forward: bool, node: usize) -> Self {
        Self { is_forward, open: [node].into(), seen: [node].into_iter().collect(), payers: Vec::new() }
    }
}
