//! Natural loops, each named by its header, and the cycles that have no single entry.

use super::{Cfg, Dominators};
use crate::mir::BlockId;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Loops {
    nodes: Vec<Node>,
    headers: Vec<BlockId>,
    /// The blocks of every loop, so arranged that each loop is one stretch.
    members: Vec<BlockId>,
    irreducible: Vec<Vec<BlockId>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Node {
    header: Option<BlockId>,
    /// For a header, the header of the loop around its own.
    parent: Option<BlockId>,
    depth: u32,
    /// Its place in `members`, and for a header the number of blocks in its loop.
    place: usize,
    size: usize,
    in_irreducible: bool,
}

impl Loops {
    pub(super) fn new<'d>(cfg: &Cfg, dominators: impl FnOnce() -> &'d Dominators) -> Self {
        let mut loops = Self::default();
        if cfg.retreating_edges().next().is_none() {
            return loops;
        }
        let dominators = dominators();
        loops.nodes = nest(cfg, dominators);
        if !cfg.retreating_edges().all(|(from, to)| dominators.dominates(to, from)) {
            let is_forward = |from, to| cfg.is_reachable(from) && !dominators.dominates(to, from);
            loops.irreducible =
                cfg.components(is_forward).into_iter().filter(|blocks| blocks.len() > 1).collect();
        }
        for blocks in &mut loops.irreducible {
            blocks.sort_unstable_by_key(|&block| cfg.rank(block));
            blocks.iter().for_each(|block| loops.nodes[block.index()].in_irreducible = true);
        }
        loops.arrange(cfg);
        loops
    }

    /// Every loop, in reverse postorder, and so each before those inside it.
    pub fn headers(&self) -> &[BlockId] {
        &self.headers
    }

    /// The innermost loop that holds a block.
    pub fn header_of(&self, block: BlockId) -> Option<BlockId> {
        self.node(block).header
    }

    pub fn parent(&self, header: BlockId) -> Option<BlockId> {
        self.node(header).parent
    }

    /// The number of natural loops that hold a block.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.node(block).depth
    }

    pub fn contains(&self, header: BlockId, block: BlockId) -> bool {
        let (header, block) = (self.node(header), self.node(block));
        block.header.is_some() && (header.place..header.place + header.size).contains(&block.place)
    }

    /// A loop's blocks in reverse postorder, but with each inner loop whole where its header stands.
    pub fn blocks(&self, header: BlockId) -> &[BlockId] {
        let Node { place, size, .. } = self.node(header);
        &self.members[place..place + size]
    }

    /// Is the block on a cycle with several entries, or in a natural loop whose header is?
    pub fn in_irreducible(&self, block: BlockId) -> bool {
        self.node(block).in_irreducible
    }

    /// The cycles that remain without the back edges of natural loops, each in reverse postorder.
    pub fn irreducible(&self) -> &[Vec<BlockId>] {
        &self.irreducible
    }

    /// For each block, the place in topological order of its component of the graph without back edges.
    pub(super) fn components(&self, cfg: &Cfg) -> Vec<u32> {
        let is_forward = |from, to| cfg.is_reachable(from) && !self.contains(to, from);
        let mut places = vec![0; cfg.limit()];
        if self.irreducible.is_empty() {
            cfg.topological(is_forward).zip(0..).for_each(|(block, place)| places[block.index()] = place);
        } else {
            for (blocks, place) in cfg.components(is_forward).into_iter().zip(0..) {
                blocks.into_iter().for_each(|block| places[block.index()] = place);
            }
        }
        places
    }

    /// The loop in which a block, or the whole loop that it heads, is one step.
    pub(super) fn around(&self, block: BlockId) -> Option<BlockId> {
        let node = self.node(block);
        if node.header == Some(block) { node.parent } else { node.header }
    }

    fn node(&self, block: BlockId) -> Node {
        self.nodes.get(block.index()).copied().unwrap_or_default()
    }

    fn arrange(&mut self, cfg: &Cfg) {
        let mut filled = vec![1; cfg.limit()];
        for &block in cfg.reverse_postorder() {
            let mut node = self.node(block);
            let Some(header) = node.header else { continue };
            if let Some(around) = self.around(block) {
                let outer = self.node(around);
                (node.depth, node.place) = (outer.depth, outer.place + filled[around.index()]);
                node.in_irreducible |= outer.in_irreducible;
                filled[around.index()] += node.size.max(1);
            } else {
                node.place = self.members.len();
                self.members.resize(node.place + node.size, block);
            }
            if header == block {
                node.depth += 1;
                self.headers.push(block);
            }
            self.members[node.place] = block;
            self.nodes[block.index()] = node;
        }
    }
}

/// Finds each block's loop and each loop's parent and size, from the inside out. A loop that has been
/// found is stepped over as one node.
fn nest(cfg: &Cfg, dominators: &Dominators) -> Vec<Node> {
    let mut nodes = vec![Node::default(); cfg.limit()];
    let mut outermost: Vec<_> = (0..cfg.limit() as u32).map(BlockId).collect();
    let mut pending = Vec::new();
    for &header in cfg.reverse_postorder().iter().rev() {
        pending.extend(cfg.predecessors(header).filter(|&latch| dominators.dominates(header, latch)));
        if pending.is_empty() {
            continue;
        }
        let mut size = 1;
        while let Some(mut block) = pending.pop() {
            while outermost[block.index()] != block {
                outermost[block.index()] = outermost[outermost[block.index()].index()];
                block = outermost[block.index()];
            }
            if block != header {
                outermost[block.index()] = header;
                let node = &mut nodes[block.index()];
                *(if node.header.is_some() { &mut node.parent } else { &mut node.header }) = Some(header);
                size += node.size.max(1);
                pending.extend(cfg.predecessors(block).filter(|&source| cfg.is_reachable(source)));
            }
        }
        nodes[header.index()] = Node { header: Some(header), size, ..Node::default() };
    }
    nodes
}
