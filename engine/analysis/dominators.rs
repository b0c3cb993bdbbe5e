//! Dominator and post-dominator trees.

use super::Cfg;
use super::semidominators::Graph;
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
        let mut graph = Graph::default();
        graph.reset(root as usize + 1, edges.size_hint().0);
        edges.for_each(|(from, to)| graph.add_edge(from, to));
        graph.search(root);
        let parents = graph.dominators();
        let mut sizes = vec![1; root as usize + 1];
        for (child, parent) in parents.clone().rev() {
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

    /// A dominator so chosen that any other is a logarithmic number of these and immediate ones away.
    pub(super) fn jump(&self, block: BlockId) -> Option<BlockId> {
        let jump = BlockId(self.node(block)?.jump);
        self.node(jump).map(|_| jump)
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
