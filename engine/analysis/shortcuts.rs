//! Ways up the dominator tree that pass many blocks at once, for searches that go backwards through the CFG.
//!
//! Every path to a block comes through each of its dominators. If nothing on the way from one of them writes a
//! register that the block wants, the register is live all along that way, and the search can go straight to the dominator.
//! Without this, `n` registers that are live through `n` blocks would take quadratic time.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::cfg::Shape;
use super::{Cfg, Dominators};
use crate::mir::BlockId;

/// In a smaller graph, finding the shortcuts costs more than they save.
pub const WORTHWHILE_BLOCKS: usize = if cfg!(test) { 6 } else { 400 };
/// Finding them costs about as much as this many searches through the whole graph.
const WORTHWHILE_SEARCHES: usize = if cfg!(test) { 1 } else { 8 };
/// There is no shortcut past blocks whose numbers are more scattered than this, or that takes longer to find.
const MAX_RUNS: usize = if cfg!(test) { 2 } else { 8 };
const MAX_CLIMBS: usize = 100;
/// A more scattered way, as to a label that many cases share, can still be a part of a shortcut. So many runs of
/// such ways are copied for each block of the graph.
const SCATTERED_RUNS: usize = 8;
/// Where no shortcut comes from its parts, a search goes edge by edge. All such searches may follow each edge so many times.
const PLAIN_SEARCHES: usize = 4;

/// The first and the last of some blocks with consecutive numbers.
pub type Run = (BlockId, BlockId);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortcut {
    pub top: BlockId,
    /// The blocks on the paths from the end of `top` to the start of the shortcut's block. All are reachable.
    pub passed: SmallVec<[Run; 2]>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Shortcuts {
    /// For each block, to its immediate dominator, however scattered.
    near: Vec<Option<Shortcut>>,
    /// To [`Dominators::jump`]. The outer option says whether it has been worked out.
    far: Vec<Option<Option<Shortcut>>>,
}

/// A graph's shortcuts and dominators, in terms of a new numbering.
pub struct Renumbered {
    pub shortcuts: Shortcuts,
    pub dominators: Dominators,
    /// The node of each number, and the number of each node.
    pub nodes: Vec<BlockId>,
    pub numbers: Vec<BlockId>,
}

impl Shortcuts {
    pub(super) fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut shortcuts = Self { near: vec![None; cfg.limit()], far: vec![None; cfg.limit()] };
        let (mut runs, mut steps) = (SCATTERED_RUNS * cfg.limit(), PLAIN_SEARCHES * cfg.edges().len());
        for block in inside_out(cfg, dominators) {
            if shortcuts.near[block.index()].is_none() {
                shortcuts.near[block.index()] = shortcuts.find_near(cfg, dominators, block, &mut runs);
            }
            if shortcuts.near[block.index()].is_none() {
                shortcuts.search_near(cfg, dominators, block, &mut steps);
            }
        }
        cfg.reverse_postorder().iter().for_each(|&block| _ = shortcuts.find_far(dominators, block));
        shortcuts
    }

    /// Have searches that visited so many blocks of a graph cost as much as finding its shortcuts would?
    pub(super) fn would_pay(blocks: usize, visited: usize) -> bool {
        blocks >= WORTHWHILE_BLOCKS && visited >= WORTHWHILE_SEARCHES * blocks
    }

    /// For any graph in which node 0 reaches all.
    pub fn of_graph(size: usize, mut edges: Vec<(BlockId, BlockId)>) -> Renumbered {
        let nodes = Cfg::new(Shape::of_edges(size, edges.clone())).reverse_postorder().to_vec();
        let mut numbers = vec![BlockId(0); size];
        nodes.iter().zip(0..).for_each(|(node, number)| numbers[node.index()] = BlockId(number));
        edges.iter_mut().for_each(|edge| *edge = (numbers[edge.0.index()], numbers[edge.1.index()]));
        let cfg = Cfg::new(Shape::of_edges(size, edges));
        let dominators = Dominators::forwards(&cfg);
        Renumbered { shortcuts: Self::new(&cfg, &dominators), dominators, nodes, numbers }
    }

    /// The longest shortcut from a block that passes only free runs.
    pub fn longest(&self, block: BlockId, is_free: impl Fn(Run) -> bool) -> Option<&Shortcut> {
        let far = self.far.get(block.index())?.iter().flatten();
        far.chain(self.compact_near(block)).find(|shortcut| shortcut.passed.iter().all(|&run| is_free(run)))
    }

    /// Whether a run has none of the obstacles, which are in ascending order.
    pub fn misses((first, last): Run, obstacles: &[BlockId]) -> bool {
        obstacles.get(obstacles.partition_point(|&it| it < first)).is_none_or(|&it| it > last)
    }

    fn compact_near(&self, block: BlockId) -> Option<&Shortcut> {
        self.near[block.index()].as_ref().filter(|near| near.is_compact())
    }

    fn find_near(
        &mut self,
        cfg: &Cfg,
        dominators: &Dominators,
        block: BlockId,
        budget: &mut usize,
    ) -> Option<Shortcut> {
        let (top, mut passed) = (dominators.immediate(block)?, Vec::new());
        for mut at in cfg.predecessors(block) {
            let goal = if dominators.dominates(block, at) { block } else { top };
            for climbs in 0.. {
                passed.extend((at != top).then_some((at, at)));
                if at == goal {
                    break;
                }
                let stays_below = dominators.jump(at).is_some_and(|jump| dominators.dominates(goal, jump));
                let far = stays_below.then(|| self.find_far(dominators, at)).flatten();
                let step = far.as_ref().or(self.near[at.index()].as_ref()).filter(|_| climbs < MAX_CLIMBS)?;
                if !step.is_compact() {
                    *budget = budget.checked_sub(step.passed.len())?;
                }
                passed.extend_from_slice(&step.passed);
                at = step.top;
            }
        }
        Some(Shortcut::new(top, passed))
    }

    /// For a way that cannot be put together from shortcuts, as its parts are too scattered or lie on a cycle with several
    /// entries. Those entries all get the same one. It gives `None` if the steps run out.
    fn search_near(
        &mut self,
        cfg: &Cfg,
        dominators: &Dominators,
        block: BlockId,
        steps: &mut usize,
    ) -> Option<()> {
        let top = dominators.immediate(block)?;
        let passed = flood(block, |at| cfg.predecessors(at), |at| at != top, steps)?;
        let shortcut = Shortcut::new(top, passed.iter().map(|&at| (at, at)).collect());
        if shortcut.is_compact() && passed.iter().all(|&at| cfg.is_reachable(at)) {
            let cycle = flood(block, |at| cfg.successors(at), |at| passed.contains(&at), steps)?;
            for entry in cycle.into_iter().chain([block]).filter(|&at| dominators.immediate(at) == Some(top))
            {
                self.near[entry.index()] = Some(shortcut.clone());
            }
        }
        Some(())
    }

    /// A jump is one step, or one step and two jumps of equal length. So the recursion is logarithmic.
    fn find_far(&mut self, dominators: &Dominators, block: BlockId) -> Option<Shortcut> {
        if let Some(known) = &self.far[block.index()] {
            return known.clone();
        }
        let found = self.compact_near(block).cloned().zip(dominators.jump(block)).and_then(|(near, jump)| {
            let (mut top, mut passed) = (near.top, near.passed.into_vec());
            while top != jump {
                let next = self.find_far(dominators, top)?;
                passed.extend(next.passed.into_iter().chain([(top, top)]));
                top = next.top;
            }
            Some(Shortcut::new(top, passed)).filter(Shortcut::is_compact)
        });
        self.far[block.index()].insert(found).clone()
    }
}

impl Shortcut {
    fn new(top: BlockId, mut passed: Vec<Run>) -> Self {
        passed.sort_unstable();
        passed.dedup_by(|next, run| {
            let continues = next.0.0 <= run.1.0 + 1;
            run.1 = if continues { run.1.max(next.1) } else { run.1 };
            continues
        });
        Self { top, passed: SmallVec::from_slice(&passed) }
    }

    fn is_compact(&self) -> bool {
        self.passed.len() <= MAX_RUNS
    }
}

/// The blocks that are one edge or more from `start`, by way of open ones. None if the steps run out.
fn flood<Next: Iterator<Item = BlockId>>(
    start: BlockId,
    next: impl Fn(BlockId) -> Next,
    is_open: impl Fn(BlockId) -> bool,
    steps: &mut usize,
) -> Option<FxHashSet<BlockId>> {
    let (mut found, mut pending) = (FxHashSet::default(), vec![start]);
    while let Some(block) = pending.pop() {
        for other in next(block) {
            *steps = steps.checked_sub(1)?;
            pending.extend((is_open(other) && found.insert(other)).then_some(other));
        }
    }
    Some(found)
}

/// The dominator tree in postorder, with the children of a block in reverse postorder of the CFG. A block then comes
/// after all that its shortcut passes, except on a cycle with several entries.
fn inside_out(cfg: &Cfg, dominators: &Dominators) -> Vec<BlockId> {
    let mut children = vec![SmallVec::<[BlockId; 4]>::new(); cfg.limit()];
    for &block in cfg.reverse_postorder() {
        dominators.immediate(block).into_iter().for_each(|parent| children[parent.index()].push(block));
    }
    let (mut order, mut pending) = (Vec::with_capacity(cfg.limit()), Vec::from_iter(cfg.entry()));
    while let Some(block) = pending.pop() {
        order.push(block);
        pending.extend_from_slice(&children[block.index()]);
    }
    order.reverse();
    order
}
