//! How often each block runs, for one entry to the function.
//!
//! Loops are solved from the inside out. One unit of flow enters a loop's header and is followed to the
//! exits and back edges, which gives the number of rounds. The loop around it then sees one node with
//! those exits. Only irreducible cycles are approximated.

use smallvec::SmallVec;

use super::{Cfg, Loops};
use crate::mir::{BlockId, Probability};

/// The rounds of a cycle that has no way out, as in LLVM.
const ENDLESS: f64 = 4096.0;
/// How often flow is pushed round an irreducible cycle before the rest is extrapolated.
const SWEEPS: usize = 48;
/// Keeps the frequencies in very deep nests, and sums of them, finite.
const HIGHEST: f64 = 1e290;

#[derive(Debug, PartialEq)]
pub struct Frequencies(Vec<f64>);

impl Frequencies {
    /// Zero for an unreachable block.
    pub fn of(&self, block: BlockId) -> f64 {
        self.0.get(block.index()).copied().unwrap_or_default()
    }

    pub(super) fn new(cfg: &Cfg, loops: &Loops, probabilities: &[Probability]) -> Self {
        let components = loops.components(cfg);
        let mut flow = Flow {
            loops,
            components: &components,
            shares: shares(cfg, probabilities),
            waiting: vec![0.0; cfg.limit()],
            visits: vec![0.0; cfg.limit()],
            exits: Vec::new(),
        };
        let mut order = cfg.reverse_postorder().to_vec();
        order.sort_by_key(|&block| components[block.index()]);
        let (mut outside, mut inside) = (Vec::new(), vec![Vec::new(); cfg.limit()]);
        for block in order {
            loops.around(block).map_or(&mut outside, |header| &mut inside[header.index()]).push(block);
        }
        let mut rounds = vec![1.0; cfg.limit()];
        for &header in loops.headers().iter().rev() {
            rounds[header.index()] = flow.solve_loop(header, &inside[header.index()]);
        }
        if let Some(entry) = cfg.entry() {
            flow.waiting[entry.index()] = 1.0;
            flow.spread(None, &outside);
        }
        let mut frequencies = flow.visits;
        for &block in cfg.reverse_postorder() {
            let around = loops.around(block).map_or(1.0, |header| frequencies[header.index()]);
            let frequency = &mut frequencies[block.index()];
            *frequency = (*frequency * rounds[block.index()] * around).min(HIGHEST);
        }
        Self(frequencies)
    }
}

type Shares = SmallVec<[(BlockId, f64); 2]>;

struct Flow<'a> {
    loops: &'a Loops,
    components: &'a [u32],
    /// Where flow goes from each block, or from the whole loop that it heads once that is solved.
    shares: Vec<Shares>,
    waiting: Vec<f64>,
    /// How often each block is entered in one round of the loop around it.
    visits: Vec<f64>,
    exits: Vec<(BlockId, f64)>,
}

impl Flow<'_> {
    /// Returns the number of rounds.
    fn solve_loop(&mut self, header: BlockId, inside: &[BlockId]) -> f64 {
        self.pass_on(Some(header), header, 1.0);
        self.spread(Some(header), inside);
        let mut exits = std::mem::take(&mut self.exits);
        exits.sort_by_key(|exit| exit.0);
        let total: f64 = exits.iter().map(|exit| exit.1).sum();
        let rounds = if total > 0.0 { (1.0 / total).min(HIGHEST) } else { ENDLESS };
        let merged =
            |same: &[(BlockId, f64)]| (same[0].0, rounds * same.iter().map(|exit| exit.1).sum::<f64>());
        self.shares[header.index()] = exits.chunk_by(|a, b| a.0 == b.0).map(merged).collect();
        for block in inside {
            self.shares[block.index()] = Shares::new();
        }
        rounds
    }

    fn spread(&mut self, header: Option<BlockId>, blocks: &[BlockId]) {
        let components = self.components;
        for component in blocks.chunk_by(|a, b| components[a.index()] == components[b.index()]) {
            let mut factor = 1.0;
            if component.len() > 1 {
                let mut left = [0.0; 2];
                for _ in 0..SWEEPS {
                    self.sweep(header, component);
                    left = [left[1], component.iter().map(|block| self.waiting[block.index()]).sum()];
                }
                // What is left shrinks by the same ratio in each sweep, so one sweep can stand for the rest.
                let escaping = 1.0 - left[1] / left[0];
                factor = if escaping > 1e-12 { 1.0 / escaping } else { ENDLESS };
            }
            component.iter().for_each(|block| self.waiting[block.index()] *= factor);
            self.sweep(header, component);
        }
    }

    fn sweep(&mut self, header: Option<BlockId>, blocks: &[BlockId]) {
        for &block in blocks {
            let amount = std::mem::take(&mut self.waiting[block.index()]);
            self.visits[block.index()] += amount;
            self.pass_on(header, block, amount);
        }
    }

    fn pass_on(&mut self, header: Option<BlockId>, from: BlockId, amount: f64) {
        for &(to, share) in &self.shares[from.index()] {
            match header {
                Some(header) if to == header => {}
                Some(header) if !self.loops.contains(header, to) => self.exits.push((to, amount * share)),
                _ => self.waiting[to.index()] += amount * share,
            }
        }
    }
}

/// No edge is quite impossible, as in LLVM.
fn shares(cfg: &Cfg, probabilities: &[Probability]) -> Vec<Shares> {
    let mut shares: Vec<_> = std::iter::repeat_with(Shares::new).take(cfg.limit()).collect();
    for (&(from, to), probability) in cfg.edges().iter().zip(probabilities) {
        shares[from.index()].push((to, f64::from(probability.0.max(1))));
    }
    for edges in &mut shares {
        let total: f64 = edges.iter().map(|edge| edge.1).sum();
        edges.iter_mut().for_each(|edge| edge.1 /= total);
    }
    shares
}
