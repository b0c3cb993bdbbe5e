//! Each block's predecessors, at a cost that follows the edges edited and not the size of the function.

use smallvec::SmallVec;

use crate::mir::{BlockId, Change, Function};

/// A list of up to this many blocks is edited at once, and up to this many changes of a longer one are made one by one.
const FEW: usize = 16;

/// Both directions of the edges, each list distinct and in ascending order.
#[derive(Default)]
pub struct Predecessors {
    sources: Vec<Sources>,
    targets: Vec<SmallVec<[BlockId; 4]>>,
}

/// A long list is put right only when it is read, or losing all its blocks one by one would take quadratic time.
#[derive(Default)]
struct Sources {
    listed: SmallVec<[BlockId; 4]>,
    /// The blocks that have come or gone since, once for each time.
    toggled: Vec<BlockId>,
    count: usize,
}

impl Predecessors {
    pub fn new(function: &Function) -> Self {
        let mut index = Self::default();
        (0..function.block_limit() as u32).for_each(|block| index.refresh(function, BlockId(block)));
        index
    }

    #[inline]
    pub fn of(&mut self, block: BlockId) -> &[BlockId] {
        let Some(sources) = self.sources.get_mut(block.index()) else { return &[] };
        if !sources.toggled.is_empty() {
            sources.settle();
        }
        &sources.listed
    }

    pub fn count(&self, block: BlockId) -> usize {
        self.sources.get(block.index()).map_or(0, |sources| sources.count)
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
            self.sources.resize_with(limit, Sources::default);
            self.targets.resize_with(limit, SmallVec::new);
        }
        let old = &mut self.targets[block.index()];
        for lost in old.iter().filter(|target| new.binary_search(target).is_err()) {
            let sources = &mut self.sources[lost.index()];
            sources.count -= 1;
            sources.toggle(block);
        }
        for gained in new.iter().filter(|target| old.binary_search(target).is_err()) {
            let sources = &mut self.sources[gained.index()];
            sources.count += 1;
            sources.toggle(block);
        }
        *old = new;
    }
}

impl Sources {
    #[inline]
    fn toggle(&mut self, block: BlockId) {
        if self.listed.len() <= FEW {
            return toggle_now(&mut self.listed, block);
        }
        self.toggled.push(block);
        if self.toggled.len() > self.listed.len() {
            self.settle();
        }
    }

    #[cold]
    fn settle(&mut self) {
        if self.toggled.len() <= FEW {
            return self.toggled.drain(..).for_each(|block| toggle_now(&mut self.listed, block));
        }
        self.toggled.extend_from_slice(&self.listed);
        self.toggled.sort();
        let present = self.toggled.chunk_by(BlockId::eq).filter(|times| times.len() % 2 == 1);
        self.listed = present.map(|times| times[0]).collect();
        self.toggled.clear();
    }
}

fn toggle_now(listed: &mut SmallVec<[BlockId; 4]>, block: BlockId) {
    match listed.binary_search(&block) {
        Ok(place) => _ = listed.remove(place),
        Err(place) => listed.insert(place, block),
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
