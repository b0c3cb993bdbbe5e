//! Whether a path from the entry can come to a block without passing certain others.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analysed, Shortcuts, WORTHWHILE_BLOCKS};
use crate::mir::BlockId;

impl Analysed {
    /// The `goals`, and some other blocks, that a path from the entry enters before it has left any of the
    /// `obstacles`. Those are in ascending order.
    pub fn entered_without(
        &mut self,
        obstacles: &[BlockId],
        goals: impl Iterator<Item = BlockId>,
    ) -> FxHashSet<BlockId> {
        if let &[only] = obstacles {
            let is_entered = |goal: &BlockId| {
                self.cfg().is_reachable(*goal) && (*goal == only || !self.dominators().dominates(only, *goal))
            };
            return goals.filter(is_entered).collect();
        }
        let shortcuts = (self.function.block_limit() >= WORTHWHILE_BLOCKS).then(|| self.shortcuts().clone());
        let is_free = |run| Shortcuts::misses(run, obstacles);
        // Backwards first, so that the way forwards meets only blocks that lead to a goal.
        let (mut ways, mut seen) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        let mut pending: Vec<_> = goals.filter(|&goal| seen.insert(goal)).collect();
        while let Some(block) = pending.pop() {
            let sources = match shortcuts.as_ref().and_then(|all| all.longest(block, is_free)) {
                Some(shortcut) => std::slice::from_ref(&shortcut.top),
                None => self.predecessors(block),
            };
            for &source in sources.iter().filter(|&&source| is_free((source, source))) {
                ways.entry(source).or_default().push(block);
                pending.extend(seen.insert(source).then_some(source));
            }
        }
        let (mut entered, mut pending) = (FxHashSet::default(), Vec::from_iter(self.function.entry()));
        while let Some(block) = pending.pop() {
            entered.insert(block);
            pending.extend(ways.remove(&block).into_iter().flatten());
        }
        entered
    }
}
