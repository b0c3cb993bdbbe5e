//! Carries a goal back over many nodes at once, where no edge between them writes the places that it is about.
//! Without this, `n` values that are held through `n` nodes would need a goal each at each node.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Pair;
use super::product::{ENTRY, Product};
use super::values::Place;
use crate::analysis::{Dominators, Renumbered, Shortcuts, WORTHWHILE_BLOCKS};
use crate::mir::BlockId;

/// A place that more edges write is left to the shortcuts.
const FEW_WRITES: usize = 4;

/// To the shortcuts, the product's nodes are blocks, numbered in reverse postorder. Where edges meet, the first has a
/// block of its own, its *porch*. So what is written on the way into a loop does not count as written in the loop.
pub struct Leaps {
    shortcuts: Shortcuts,
    dominators: Dominators,
    /// By number, the node, or the one that the porch leads to.
    nodes: Vec<u32>,
    numbers: Vec<BlockId>,
    /// For each side and place, where the edges that write it lead, in ascending order.
    written: Pair<FxHashMap<Place, Vec<BlockId>>>,
}

impl Leaps {
    /// None for a product that is too small to gain by them.
    pub fn new(product: &Product) -> Option<Self> {
        if product.nodes.len().max(product.edges.len()) < WORTHWHILE_BLOCKS {
            return None;
        }
        let mut owners: Vec<_> = (0..product.nodes.len() as u32).collect();
        let (mut ends, mut edges) = (Vec::new(), Vec::new());
        for (index, edge) in product.edges.iter().enumerate() {
            let mut end = BlockId(edge.to as u32);
            if matches!(product.nodes[edge.to].edges_in[..], [first, _, ..] if first == index) {
                let porch = BlockId(owners.len() as u32);
                owners.push(end.0);
                edges.push((porch, end));
                end = porch;
            }
            edges.push((BlockId(edge.from as u32), end));
            ends.push(end);
        }
        let Renumbered { shortcuts, dominators, nodes: blocks, numbers } =
            Shortcuts::of_graph(owners.len(), edges);
        let nodes = blocks.iter().map(|block| owners[block.index()]).collect();
        let written = [0, 1].map(|side| {
            let mut written = FxHashMap::<_, Vec<_>>::default();
            for (edge, end) in product.edges.iter().zip(&ends) {
                edge.states[side]
                    .places()
                    .for_each(|place| written.entry(place).or_default().push(numbers[end.index()]));
            }
            written.values_mut().for_each(|ends| ends.sort_unstable());
            written
        });
        Some(Self { shortcuts, dominators, nodes, numbers, written })
    }

    /// An earlier node, on every path to this one, since which neither side has written its places. If it is the node
    /// itself, then only its first edge can bring other values.
    pub fn back(&self, node: u32, places: Pair<&[Place]>) -> Option<u32> {
        let ends_of =
            |side: usize| places[side].iter().filter_map(move |place| self.written[side].get(place));
        let ends: SmallVec<[_; 4]> = (0..2).flat_map(ends_of).collect();
        let is_free = |run| ends.iter().all(|ends| Shortcuts::misses(run, ends));
        let number = self.numbers[node as usize];
        if !is_free((number, number)) {
            return None;
        }
        let top =
            self.last_write(number, &ends).or_else(|| Some(self.shortcuts.longest(number, is_free)?.top))?;
        // The edge from the entry reads places in a way of its own.
        Some(self.nodes[top.index()]).filter(|&top| top != ENTRY as u32)
    }

    /// If all the writes dominate a block, none can lie between it and the last of them, which has the highest number.
    /// That holds even where the way is too scattered for a shortcut.
    fn last_write(&self, block: BlockId, ends: &[&Vec<BlockId>]) -> Option<BlockId> {
        let writes = || ends.iter().copied().flatten().copied();
        let are_few = ends.iter().all(|ends| ends.len() <= FEW_WRITES);
        if are_few && writes().all(|end| self.dominators.dominates(end, block)) {
            writes().max()
        } else {
            None
        }
    }
}
