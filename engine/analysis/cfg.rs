//! The control-flow graph.

use std::sync::atomic::{AtomicU64, Ordering};

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeFiltered, EdgeRef, Reversed};

use crate::mir::{BlockId, Function, Probability};

/// What the graph is made from. The layout is not part of it, but for the choice of the entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    entry: Option<BlockId>,
    /// In ascending order.
    blocks: Vec<BlockId>,
    /// By source, then as the source lists them.
    pub edges: Vec<(BlockId, BlockId)>,
}

impl Shape {
    /// With the blocks below `size`, of which the first is the entry.
    pub fn of_edges(size: usize, edges: Vec<(BlockId, BlockId)>) -> Self {
        Self { entry: Some(BlockId(0)), blocks: (0..size as u32).map(BlockId).collect(), edges }
    }

    /// The shape of a function, and the probability of each of its edges.
    pub fn of(function: &Function) -> (Self, Vec<Probability>) {
        let all = (0..function.block_limit() as u32).map(BlockId);
        let mut blocks = Vec::with_capacity(all.len());
        blocks.extend(all.filter(|&block| function.has_block(block)));
        let (mut edges, mut probabilities) =
            (Vec::with_capacity(2 * blocks.len()), Vec::with_capacity(2 * blocks.len()));
        for &from in &blocks {
            for edge in function.block(from).successors.iter().filter(|edge| function.has_block(edge.to)) {
                edges.push((from, edge.to));
                probabilities.push(edge.probability);
            }
        }
        (Self { entry: function.entry(), blocks, edges }, probabilities)
    }
}

#[derive(Debug)]
pub struct Cfg {
    /// No other graph of this process has the same.
    pub(super) serial: u64,
    shape: Shape,
    /// A node's index is its block's number.
    graph: DiGraph<(), ()>,
    reverse_postorder: Vec<BlockId>,
    ranks: Vec<Option<u32>>,
}

impl Cfg {
    pub(super) fn new(shape: Shape) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let limit = shape.blocks.last().map_or(0, |last| last.index() + 1);
        let graph = graph_of(limit, shape.edges.iter().copied());
        let mut reverse_postorder = Vec::with_capacity(limit);
        if let Some(entry) = shape.entry {
            let mut search = DfsPostOrder::new(&graph, node(entry));
            search.stack.reserve(limit);
            reverse_postorder.extend(std::iter::from_fn(|| search.next(&graph)).map(block));
            reverse_postorder.reverse();
        }
        let mut ranks = vec![None; limit];
        for (rank, block) in (0..).zip(&reverse_postorder) {
            ranks[block.index()] = Some(rank);
        }
        Self { serial: MADE.fetch_add(1, Ordering::Relaxed), shape, graph, reverse_postorder, ranks }
    }

    /// The reachable blocks, from a search that takes successors in the order in which they are listed.
    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank(block).is_some()
    }

    /// A reachable block's place in reverse postorder.
    pub fn rank(&self, block: BlockId) -> Option<u32> {
        *self.ranks.get(block.index())?
    }

    pub(super) fn entry(&self) -> Option<BlockId> {
        self.shape.entry
    }

    /// A bound on block numbers, for side tables.
    pub(super) fn limit(&self) -> usize {
        self.ranks.len()
    }

    pub(super) fn blocks(&self) -> &[BlockId] {
        &self.shape.blocks
    }

    pub(super) fn edges(&self) -> &[(BlockId, BlockId)] {
        &self.shape.edges
    }

    pub(super) fn predecessors(&self, of: BlockId) -> impl Iterator<Item = BlockId> {
        self.graph.neighbors_directed(node(of), Incoming).map(block)
    }

    pub(super) fn successors(&self, of: BlockId) -> impl Iterator<Item = BlockId> {
        self.graph.neighbors_directed(node(of), Outgoing).map(block)
    }

    /// The edges that go back to a block from which the search came. Every reachable cycle has one.
    pub(super) fn retreating_edges(&self) -> impl Iterator<Item = (BlockId, BlockId)> {
        self.edges()
            .iter()
            .copied()
            .filter(|&(from, to)| self.rank(from) >= self.rank(to) && self.is_reachable(from))
    }

    /// What [`Cfg::components`] gives if the chosen edges form no cycle.
    pub(super) fn topological(
        &self,
        chosen: impl Fn(BlockId, BlockId) -> bool,
    ) -> impl Iterator<Item = BlockId> {
        let chosen =
            EdgeFiltered::from_fn(&self.graph, |edge| chosen(block(edge.source()), block(edge.target())));
        let (mut search, mut order) = (DfsPostOrder::empty(&self.graph), Vec::with_capacity(self.limit()));
        for start in self.graph.node_indices() {
            search.move_to(start);
            order.extend(std::iter::from_fn(|| search.next(Reversed(&chosen))).map(block));
        }
        order.into_iter()
    }

    /// The strongly connected components that the chosen edges form, in topological order.
    pub(super) fn components(&self, chosen: impl Fn(BlockId, BlockId) -> bool) -> Vec<Vec<BlockId>> {
        let edges = self.edges().iter().copied().filter(|&(from, to)| chosen(from, to));
        let components = petgraph::algo::kosaraju_scc(&graph_of(self.limit(), edges));
        components.into_iter().rev().map(|nodes| nodes.into_iter().map(block).collect()).collect()
    }
}

impl PartialEq for Cfg {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape
    }
}

fn graph_of(limit: usize, edges: impl Iterator<Item = (BlockId, BlockId)>) -> DiGraph<(), ()> {
    let mut graph = DiGraph::with_capacity(limit, edges.size_hint().1.unwrap_or(0));
    for _ in 0..limit {
        graph.add_node(());
    }
    edges.for_each(|(from, to)| _ = graph.add_edge(node(from), node(to), ()));
    graph
}

fn node(block: BlockId) -> NodeIndex {
    NodeIndex::new(block.index())
}

fn block(node: NodeIndex) -> BlockId {
    BlockId(node.index() as u32)
}
