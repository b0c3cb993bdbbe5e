//! Finds the routines that can be called while they run.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::super::program::Definition;

/// Those that can call themselves, and those that `initialisers` reach, since any routine may ask for a constant.
pub fn recurring(routines: &[Definition], initialisers: &[usize]) -> Vec<usize> {
    let mut calls = DiGraph::<(), ()>::with_capacity(routines.len(), 4 * routines.len());
    routines.iter().for_each(|_| _ = calls.add_node(()));
    for (caller, routine) in routines.iter().enumerate() {
        for &callee in &routine.calls {
            calls.add_edge(NodeIndex::new(caller), NodeIndex::new(callee), ());
        }
    }
    let mut search = Dfs::empty(&calls);
    search.stack.extend(initialisers.iter().map(|&callee| NodeIndex::new(callee)));
    let is_cycle = |group: &Vec<_>| group.len() > 1 || calls.contains_edge(group[0], group[0]);
    let cycles = kosaraju_scc(&calls).into_iter().filter(is_cycle).flatten();
    cycles.chain(search.iter(&calls)).map(NodeIndex::index).collect()
}
