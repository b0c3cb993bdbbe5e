//! The blocks at which a side waits for the other. They change no answer, but if one side has more of them on a
//! way without decisions, the two drift apart, and the product grows quadratically.

use super::Pair;
use super::control::{Point, Step};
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
    let mut arrivals = vec![0_u32; side.blocks.len()];
    let mut open = Vec::from_iter(side.function.entry());
    while let Some(block) = open.pop().map(reached) {
        arrivals[block.index()] += 1;
        if arrivals[block.index()] == 1 {
            match idle_way(side, block) {
                Some(only) => open.push(only),
                None => open.extend(side.successors(block)),
            }
        }
    }
    arrivals.into_iter().map(|count| count > 1).collect()
}

/// Where a block leads whose first branch is taken for a jump.
fn idle_way(side: &Side, block: BlockId) -> Option<BlockId> {
    let index = side.code(block).instrs.iter().position(|id| side.idle.contains(id))? as u32;
    let mut steps = (0..=index).map(|index| side.step(Point { block, index }));
    match steps.find(|step| !matches!(step, Step::Run(_)))? {
        Step::Enter(to) => Some(to),
        _ => None,
    }
}
