//! Which values of a register cross the bounds of which blocks.
//!
//! A search goes backwards from the reads that no definition in their block answers, and then the values that enter
//! are named. Both see only an outline of the blocks, which the lanes of a register mostly share, and so do
//! the registers that have come from the PHIs of one block.

use std::cell::Cell;

use super::Cfg;
use super::semidominators::Graph;
use super::shortcuts::{Run, Shortcuts};
use crate::mir::BlockId;

#[derive(Clone, Copy)]
pub struct Paths<'a> {
    pub cfg: &'a Cfg,
    /// They change only the time.
    pub shortcuts: Option<&'a Shortcuts>,
    /// Counts the blocks that the searches visit.
    pub visited: &'a Cell<usize>,
}

/// What a block that names the register does with it.
#[derive(Clone, Copy, PartialEq)]
pub struct Outline {
    pub block: BlockId,
    pub reads_entering: bool,
    pub leaves: Leaves,
}

/// What the register holds at the end of a block.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaves {
    Entering,
    Definition,
    Nothing,
}

/// A value: the definition that leaves the block with this place in the outline or, past those, one of the joins.
pub type Source = u32;

#[derive(Default)]
pub struct Crossing {
    /// The graph that the rest is for, and whether shortcuts were taken.
    solved_for: Option<(u64, bool)>,
    outline: Vec<Outline>,
    /// First the blocks of the outline; then those that the search passes through.
    visits: Vec<Visit>,
    /// In ascending order, the blocks at whose start different values meet, or a value meets an undefined register.
    pub joins: Vec<BlockId>,
    /// In ascending order, blocks that a value is live through: all those outside the outline, and some that only read it.
    pub through: Vec<(Run, Source)>,
    /// For each block, its index in `visits`, if the visit there is indeed the block's.
    places: Vec<u32>,
    /// The edges and shortcuts that the search crosses, as pairs of visits.
    flows: Vec<(u32, u32)>,
    /// The blocks that shortcuts pass, each with the visit that they lead to.
    passed: Vec<(Run, u32)>,
    /// The blocks of the outline that no shortcut may pass.
    writers: Vec<BlockId>,
    pending: Vec<u32>,
    graph: Graph,
}

pub struct Visit {
    block: BlockId,
    leaves: Leaves,
    is_wanted_at_start: bool,
    pub is_wanted_at_end: bool,
    /// The value that is live at its start.
    pub entering: Option<Source>,
}

impl Visit {
    fn new(Outline { block, reads_entering, leaves }: Outline) -> Self {
        Self { block, leaves, is_wanted_at_start: reads_entering, is_wanted_at_end: false, entering: None }
    }
}

impl Crossing {
    /// The outline is in ascending order, and not empty. The same question as last time costs nothing.
    pub fn solve(&mut self, outline: impl Iterator<Item = Outline> + Clone, paths: Paths) {
        let graph = Some((paths.cfg.serial, paths.shortcuts.is_some()));
        if self.solved_for == graph && outline.clone().eq(self.outline.iter().copied()) {
            return;
        }
        self.solved_for = None;
        self.outline.clear();
        self.outline.extend(outline);
        self.joins.clear();
        self.search(paths);
        paths.visited.update(|count| count + self.visits.len());
        match self.only_definition(paths.cfg) {
            only @ Some(_) => {
                let wanting = self.visits.iter_mut().filter(|visit| visit.is_wanted_at_start);
                wanting.for_each(|visit| visit.entering = only);
            }
            None => self.name_values(paths.cfg),
        }
        self.list_through();
        self.solved_for = graph;
    }

    /// One for each block of the outline.
    pub fn visits(&self) -> &[Visit] {
        &self.visits[..self.outline.len()]
    }

    fn search(&mut self, Paths { cfg, shortcuts, .. }: Paths) {
        self.visits.clear();
        self.flows.clear();
        self.passed.clear();
        self.places.resize(self.places.len().max(cfg.limit()), 0);
        self.visits.extend(self.outline.iter().copied().map(Visit::new));
        for (place, visit) in (0..).zip(&self.visits) {
            // A PHI may name a block that the function lacks.
            self.places.get_mut(visit.block.index()).into_iter().for_each(|it| *it = place);
            self.pending.extend(visit.is_wanted_at_start.then_some(place));
        }
        if shortcuts.is_some() {
            self.writers.clear();
            self.writers
                .extend(self.outline.iter().filter(|it| it.leaves != Leaves::Entering).map(|it| it.block));
        }
        while let Some(to) = self.pending.pop() {
            let block = self.visits[to as usize].block;
            let is_free = |run| Shortcuts::misses(run, &self.writers);
            match shortcuts.and_then(|all| all.longest(block, is_free)) {
                Some(shortcut) => {
                    self.passed.extend(shortcut.passed.iter().map(|&run| (run, to)));
                    self.want_at_end(shortcut.top, to);
                }
                None => cfg.predecessors(block).for_each(|source| self.want_at_end(source, to)),
            }
        }
    }

    #[inline(always)]
    fn want_at_end(&mut self, block: BlockId, to: u32) {
        let place = &mut self.places[block.index()];
        if self.visits.get(*place as usize).is_none_or(|visit| visit.block != block) {
            *place = self.visits.len() as u32;
            self.visits.push(Visit::new(Outline { block, reads_entering: false, leaves: Leaves::Entering }));
        }
        self.flows.push((*place, to));
        let visit = &mut self.visits[*place as usize];
        visit.is_wanted_at_end = true;
        if visit.leaves == Leaves::Entering && !std::mem::replace(&mut visit.is_wanted_at_start, true) {
            self.pending.push(*place);
        }
    }

    /// The one definition that every path from the entry brings, as in SSA form. As in LLVM, it then counts
    /// as live in the unreachable blocks on the way too.
    fn only_definition(&self, cfg: &Cfg) -> Option<Source> {
        let mut ends =
            (0..).zip(self.visits()).filter(|(_, it)| it.is_wanted_at_end && it.leaves != Leaves::Entering);
        let (only, visit) = ends.next()?;
        let is_undefined =
            self.entry(cfg).is_some_and(|entry| self.visits[entry as usize].is_wanted_at_start);
        (visit.leaves == Leaves::Definition && ends.next().is_none() && !is_undefined).then_some(only)
    }

    fn entry(&self, cfg: &Cfg) -> Option<u32> {
        self.place(cfg.entry()?)
    }

    #[inline]
    fn place(&self, block: BlockId) -> Option<u32> {
        let place = *self.places.get(block.index())?;
        (self.visits.get(place as usize)?.block == block).then_some(place)
    }

    /// Take the graph in which a root leads to every definition and values flow along the edges. A block
    /// needs a join exactly if only the root dominates it there. Any other has its dominator's value.
    fn name_values(&mut self, cfg: &Cfg) {
        let entry = self.entry(cfg);
        let Self { outline, visits, joins, flows, graph, pending: meetings, .. } = self;
        let (first_definition, root) = (visits.len() as u32, (visits.len() + outline.len()) as u32);
        let leaving = |from: u32| match visits[from as usize].leaves {
            Leaves::Entering => Some(from),
            Leaves::Definition => Some(first_definition + from),
            Leaves::Nothing => None,
        };
        graph.reset(root as usize + 1, flows.len() + outline.len());
        for &(from, to) in &*flows {
            leaving(from).into_iter().for_each(|from| graph.add_edge(from, to));
        }
        for (definition, _) in
            (first_definition..).zip(&*outline).filter(|it| it.1.leaves == Leaves::Definition)
        {
            graph.add_edge(root, definition);
        }
        graph.search(root);
        let undefined =
            flows.iter().filter(|flow| leaving(flow.0).is_none_or(|node| !graph.is_reached(node)));
        meetings.extend(undefined.map(|flow| flow.1).chain(entry).filter(|&to| graph.is_reached(to)));
        if !meetings.is_empty() {
            meetings.drain(..).for_each(|to| graph.add_edge(root, to));
            graph.search(root);
        }

        let dominated = graph.dominators().filter(|&(node, _)| node < first_definition);
        meetings.extend(dominated.clone().filter(|it| it.1 == root).map(|it| it.0));
        meetings.sort_unstable_by_key(|&at| visits[at as usize].block);
        for (at, join) in meetings.drain(..).zip(outline.len() as Source..) {
            visits[at as usize].entering = Some(join);
            joins.push(visits[at as usize].block);
        }
        for (node, dominator) in dominated.filter(|it| it.1 != root) {
            visits[node as usize].entering =
                dominator.checked_sub(first_definition).or_else(|| visits[dominator as usize].entering);
        }
    }

    fn list_through(&mut self) {
        let mut through = std::mem::take(&mut self.through);
        through.clear();
        let mut add = |visit: &Visit| match (through.last_mut(), visit.entering) {
            (Some(((_, last), value)), Some(entering))
                if (last.0 + 1, *value) == (visit.block.0, entering) =>
            {
                *last = visit.block;
            }
            (_, entering) => through.extend(entering.map(|value| ((visit.block, visit.block), value))),
        };
        // Where the visits are dense, going through the blocks leaves little to sort.
        let others = &self.visits[self.outline.len()..];
        let (low, high) =
            others.iter().fold((u32::MAX, 0), |(low, high), it| (low.min(it.block.0), high.max(it.block.0)));
        if high.saturating_sub(low) as usize <= 4 * others.len() {
            let places = (low..=high).filter_map(|block| self.place(BlockId(block)));
            places
                .filter_map(|at| (at as usize).checked_sub(self.outline.len()))
                .for_each(|at| add(&others[at]));
        } else {
            others.iter().for_each(add);
        }
        for &(run, to) in &self.passed {
            through.extend(self.visits[to as usize].entering.map(|value| (run, value)));
        }
        through.sort_by_key(|&((first, _), _)| first);
        self.through = through;
    }
}
