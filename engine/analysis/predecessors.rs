//! Each block's predecessors, at a cost that follows the edges edited and not the size of the function.

use smallvec::SmallVec;

use crate::mir::{BlockId, Change, Function};

/// Both directions of the edges, each list distinct and in ascending order.
#[derive(Default)]
pub struct Predecessors {
    sources: Vec<SmallVec<[BlockId; 4]>>,
    targets: Vec<SmallVec<[BlockId; 4]>>,
}

impl Predecessors {
    pub fn new(function: &Function) -> Self {
        let mut index = Self::default();
        (0..function.block_limit() as u32).for_each(|block| index.refresh(function, BlockId(block)));
        index
    }

    pub fn of(&self, block: BlockId) -> &[BlockId] {
        self.sources.get(block.index()).map_or(&[], SmallVec::as_slice)
    }

    pub fn update(&mut self, function: &Function, changes: &[Change]) {
        edited_blocks(changes).into_iter().for_each(|block| self.refresh(function, block));
    }

    fn refresh(&mut self, function: &Function, block: BlockId) {
        let mut new: SmallVec<[_; 4]> = function.block(block).successors.iter().map(|edge| edge.to).collect();
        new.sort_unstable();
        new.dedup();
        let limit = new.last().map_or(0, |last| last.index() + 1).max(function.block_limit());
        if self.sources.len() < limit {
            self.sources.resize_with(limit, SmallVec::new);
            self.targets.resize_with(limit, SmallVec::new);
        }
        let old = &mut self.targets[block.index()];
        for lost in old.iter().filter(|target| new.binary_search(target).is_err()) {
            let sources = &mut self.sources[lost.index()];
            sources.remove(sources.partition_point(|&source| source < block));
        }
        for gained in new.iter().filter(|target| old.binary_search(target).is_err()) {
            let sources = &mut self.sources[gained.index()];
            sources.insert(sources.partition_point(|&source| source < block), block);
        }
        *old = new;
    }
}

/// The blocks whose successors may have changed, each once.
fn edited_blocks(changes: &[Change]) -> Vec<BlockId> {
    let block_of = |change: &Change| match *change {
        Change::Successors(block) | Change::Layout(block) => Some(block),
        _ => None,
    };
    let mut blocks: Vec<_> = changes.iter().filter_map(block_of).collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}
