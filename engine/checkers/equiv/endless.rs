//! Compares the code of endless loops that have no branch.
//!
//! Nothing keeps the two sides in step there: one may run the body twice where the other runs it once. The proof then
//! fails, and equal sequences of operations are grounds for doubting that.

use std::iter::successors;

use indexmap::IndexSet;

use super::Pair;
use super::product::{ENTRY, Edge, Product};
use super::side::Side;
use super::values::Values;
use crate::mir::{Reg, VReg};

/// How many edges and operations are looked at in all.
const BUDGET: usize = 1 << 18;

/// For each node, whether no decision follows it. None counts unless both sides have the same operations on the
/// same registers for ever, on each way to such a node. Sides that are out of step may number virtual registers differently.
pub fn drifting_nodes(sides: &Pair<Side>, product: &Product, values: &Values) -> Vec<bool> {
    let can_decide = product.leads_to(|node| node.is_decision);
    // A node that decides nothing has one way on.
    let mut way_on = vec![None; product.nodes.len()];
    product.edges.iter().enumerate().for_each(|(index, edge)| way_on[edge.from] = Some(index));
    let enters = |edge: &Edge| !can_decide[edge.to] && (edge.from == ENTRY || can_decide[edge.from]);
    let mut budget = BUDGET;
    let mut agrees = |first: usize| {
        let mut path = IndexSet::new();
        let mut edges = successors(Some(first), |&edge| way_on[product.edges[edge].to]);
        let again = edges.find(|&edge| !path.insert(edge))?;
        let cost = |&edge: &usize| 1 + product.edges[edge].operations.iter().map(Vec::len).sum::<usize>();
        budget = budget.checked_sub(path.iter().map(cost).sum())?;
        let (lead, cycle) = path.as_slice().split_at(path.get_index_of(&again)?);
        let mut code = [0, 1].map(|side| {
            [lead, cycle].map(|edges| -> Vec<_> {
                let terms = edges.iter().flat_map(|&edge| &product.edges[edge].operations[side]);
                let named =
                    |id| Vec::from_iter(sides[side].function.instr(id).registers().map(|it| it.1.reg));
                terms
                    .filter_map(|&term| values.operation(term))
                    .map(|it| (it.shape(), it.origin.map(named)))
                    .collect()
            })
        });
        if (0..2).any(|part| code[0][part].len() != code[1][part].len()) {
            for side in &mut code {
                renumber(side.iter_mut().flatten().flat_map(|it| it.1.iter_mut().flatten()));
            }
        }
        let [before, after] = code;
        // Two periodic sequences that agree for the sum of their periods agree for ever.
        let length = before.iter().chain(&after).map(Vec::len).sum();
        let [before, after] =
            [&before, &after].map(|[lead, cycle]| lead.iter().chain(cycle.iter().cycle()).take(length));
        Some(before.eq(after))
    };
    let mut entries = product.edges.iter().enumerate().filter(|(_, edge)| enters(edge));
    let is_alike = entries.all(|(first, _)| agrees(first) == Some(true));
    can_decide.iter().map(|&decides| is_alike && !decides).collect()
}

/// Numbers the virtual registers in the order in which they come.
fn renumber<'r>(registers: impl Iterator<Item = &'r mut Reg>) {
    let mut seen = IndexSet::new();
    for register in registers {
        if let Reg::Virt(old) = register {
            *old = VReg(seen.insert_full(*old).0 as u32);
        }
    }
}
