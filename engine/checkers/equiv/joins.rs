//! The blocks at which a side waits for the other. They change no answer, but if one side has more of them on a
//! way without decisions, the two drift apart, and the product grows quadratically.

use super::Pair;
use super::control::Point;
use super::side::Side;
use crate::mir::BlockId;

pub struct Joins {
    /// Whether paths that meet in an empty block count as meeting where it leads.
    pub skip_empty: bool,
    /// For each side, by block number.
    is_join: Pair<Vec<bool>>,
}

impl Joins {
    /// A rewrite may drop empty blocks, or make blocks empty. This takes the view in which the sides differ less.
    pub fn new(sides: &Pair<Side>) -> Self {
        let [plain, skipping] = [false, true].map(|skip_empty| Self::view(sides, skip_empty));
        if skipping.imbalance() < plain.imbalance() { skipping } else { plain }
    }

    pub fn view(sides: &Pair<Side>, skip_empty: bool) -> Self {
        Self { skip_empty, is_join: sides.each_ref().map(|side| find(side, skip_empty)) }
    }

    /// Where a side stands that has entered a block.
    pub fn start(&self, side: &Side, block: BlockId) -> Point {
        if self.skip_empty { side.past_empty(block) } else { Point::start(block) }
    }

    pub fn contains(&self, side: usize, block: BlockId) -> bool {
        self.is_join[side][block.index()]
    }

    fn imbalance(&self) -> usize {
        let [before, after] = self.is_join.each_ref().map(|all| all.iter().filter(|&&it| it).count());
        before.abs_diff(after)
    }
}

fn find(side: &Side, skip_empty: bool) -> Vec<bool> {
    let reached = |block| if skip_empty { side.past_empty(block).block } else { block };
    let sources = side.function.blocks().filter(|&block| reached(block) == block);
    let mut arrivals = vec![0_u32; side.blocks.len()];
    for target in sources.flat_map(|block| side.successors(block)).chain(side.function.entry()) {
        arrivals[reached(target).index()] += 1;
    }
    arrivals.into_iter().map(|count| count > 1).collect()
}
