//! Dominator and post-dominator trees.
//!
//! They come from Lengauer and Tarjan's algorithm. petgraph's iterative one is quadratic on a long chain
//! of blocks that all branch to one exit.

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};

use super::Cfg;
use crate::mir::BlockId;

/// A tree of blocks under a root that is no block. Unreachable blocks are not in the dominator tree.
#[derive(Debug, PartialEq, Eq)]
pub struct Dominators {
    /// By block number; the root comes last.
    nodes: Vec<Option<Node>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Node {
    parent: u32,
    /// A farther ancestor, so chosen that any ancestor is a logarithmic number of steps away.
    jump: u32,
    depth: u32,
    /// The subtree is numbered from `first`, and has `size` nodes.
    first: u32,
    size: u32,
}

impl Dominators {
    pub(super) fn forwards(cfg: &Cfg) -> Self {
        let root = cfg.limit() as u32;
        let edges = cfg.edges().iter().map(|(from, to)| (from.0, to.0));
        Self::new(root, edges.chain(cfg.entry().map(|entry| (root, entry.0))))
    }

    /// The exits are the blocks without successors and the last block of each cycle that has no way out.
    pub(super) fn backwards(cfg: &Cfg) -> Self {
        let root = cfg.limit() as u32;
        let mut exits = Vec::new();
        for mut blocks in cfg.components(|_, _| true) {
            blocks.sort_unstable();
            let stays = |&block: &BlockId| cfg.successors(block).all(|to| blocks.binary_search(&to).is_ok());
            if blocks.iter().all(stays) && cfg.blocks().binary_search(&blocks[0]).is_ok() {
                exits.extend(blocks.iter().max_by_key(|&&block| cfg.rank(block)).map(|exit| (root, exit.0)));
            }
        }
        Self::new(root, cfg.edges().iter().map(|(from, to)| (to.0, from.0)).chain(exits))
    }

    fn new(root: u32, edges: impl Iterator<Item = (u32, u32)>) -> Self {
        let parents = immediate_dominators(root, edges);
        let mut sizes = vec![1; root as usize + 1];
        for &(child, parent) in parents.iter().rev() {
            sizes[parent as usize] += sizes[child as usize];
        }
        let top = Node { parent: root, jump: root, depth: 0, first: 0, size: sizes[root as usize] };
        let mut nodes = vec![top; sizes.len()];
        let mut numbered = vec![1; sizes.len()];
        for (child, parent) in parents {
            let above = nodes[parent as usize];
            let jumped = nodes[above.jump as usize];
            let doubles = above.depth - jumped.depth == jumped.depth - nodes[jumped.jump as usize].depth;
            let jump = if doubles { jumped.jump } else { parent };
            let (first, size) = (above.first + numbered[parent as usize], sizes[child as usize]);
            numbered[parent as usize] += size;
            nodes[child as usize] = Node { parent, jump, depth: above.depth + 1, first, size };
        }
        Self { nodes: nodes.into_iter().map(|node| (node.depth > 0).then_some(node)).collect() }
    }

    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        let parent = BlockId(self.node(block)?.parent);
        self.node(parent).map(|_| parent)
    }

    /// Every block dominates itself.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let contains = |(a, b): (Node, Node)| (a.first..a.first + a.size).contains(&b.first);
        a == b || self.node(a).zip(self.node(b)).is_some_and(contains)
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut a: BlockId, b: BlockId) -> Option<BlockId> {
        self.node(b)?;
        while !self.dominates(a, b) {
            let Node { parent, jump, .. } = self.node(a)?;
            let too_far = self.node(BlockId(jump)).is_none() || self.dominates(BlockId(jump), b);
            a = BlockId(if too_far { parent } else { jump });
        }
        Some(a)
    }

    fn node(&self, block: BlockId) -> Option<Node> {
        *self.nodes.get(block.index())?
    }
}

/// Each node that the root reaches, with its immediate dominator, which is listed before it.
/// The root has the highest number.
pub(super) fn immediate_dominators(root: u32, edges: impl Iterator<Item = (u32, u32)>) -> Vec<(u32, u32)> {
    const NONE: usize = usize::MAX;
    let mut graph = DiGraph::<(), ()>::with_capacity(root as usize + 1, edges.size_hint().0);
    for _ in 0..=root {
        graph.add_node(());
    }
    graph.extend_with_edges(edges);

    // From here on, nodes go by their numbers in preorder.
    let mut numbers = vec![NONE; graph.node_count()];
    let (mut preorder, mut parents) = (Vec::with_capacity(numbers.len()), Vec::with_capacity(numbers.len()));
    let mut stack = Vec::with_capacity(graph.edge_count() + 1);
    stack.push((NodeIndex::new(root as usize), 0));
    while let Some((node, parent)) = stack.pop() {
        if numbers[node.index()] == NONE {
            numbers[node.index()] = preorder.len();
            stack.extend(graph.neighbors_directed(node, Outgoing).map(|next| (next, preorder.len())));
            preorder.push(node);
            parents.push(parent);
        }
    }

    let count = preorder.len();
    let mut forest = Forest {
        ancestors: parents.clone(),
        least: (0..count).collect(),
        semis: (0..count).collect(),
        path: Vec::new(),
    };
    let mut dominators = vec![0; count];
    let (mut first_waiting, mut next_waiting) = (vec![NONE; count], vec![NONE; count]);
    for node in (0..count).rev() {
        let mut waiting = first_waiting[node];
        while waiting != NONE {
            let least = forest.least_on_path(waiting, node);
            dominators[waiting] = if forest.semis[least] < node { least } else { node };
            waiting = next_waiting[waiting];
        }
        for source in graph.neighbors_directed(preorder[node], Incoming) {
            if numbers[source.index()] != NONE {
                let least = forest.least_on_path(numbers[source.index()], node);
                forest.semis[node] = forest.semis[node].min(forest.semis[least]);
            }
        }
        next_waiting[node] = std::mem::replace(&mut first_waiting[forest.semis[node]], node);
    }
    for node in 1..count {
        if dominators[node] != forest.semis[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }
    (1..count)
        .map(|node| (preorder[node].index() as u32, preorder[dominators[node]].index() as u32))
        .collect()
}

/// The part of the search tree that is done, with compressed paths.
struct Forest {
    ancestors: Vec<usize>,
    least: Vec<usize>,
    /// Semidominators.
    semis: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// Of `node` and its ancestors with numbers above `bound`, the one with the least semidominator.
    fn least_on_path(&mut self, node: usize, bound: usize) -> usize {
        let mut top = node;
        while self.ancestors[top] > bound {
            self.path.push(top);
            top = self.ancestors[top];
        }
        while let Some(below) = self.path.pop() {
            if self.semis[self.least[top]] < self.semis[self.least[below]] {
                self.least[below] = self.least[top];
            }
            self.ancestors[below] = self.ancestors[top];
            top = below;
        }
        self.least[node]
    }
}
