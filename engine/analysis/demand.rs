//! Which virtual registers each block's successors go on to read, for all registers at once.
//!
//! It treats a register as one thing and does not ask whether a definition reaches. That is the view
//! which `killed` and `dead` flags take, and it is much cheaper than an interval for each register.

use super::pending::Pending;
use super::shortcuts::{Run, Shortcuts, WORTHWHILE_BLOCKS};
use super::{Analysed, Listing, Mention, phi_source};
use crate::mir::{BlockId, Function, Reg, VReg};

/// Finding the shortcuts costs about as much as going through every block this many times.
const SHORTCUTS_COST: usize = if cfg!(test) { 0 } else { 64 };

#[derive(Default)]
pub struct Demand {
    /// For each block, those of the registers that it names whose values are wanted at its end.
    live_out: Vec<VReg>,
    /// Where each block's part of that starts, by the block's number, and where the last ends.
    starts: Vec<u32>,
    /// The registers whose values are wanted at the start of the function, in ascending order.
    pub at_entry: Vec<VReg>,
}

/// What one block does with one register.
#[derive(Clone, Copy)]
struct Summary {
    reg: VReg,
    block: BlockId,
    reads_first: bool,
    overwrites: bool,
}

/// Follows 64 registers backwards at a time, each as one bit.
struct Flow {
    batch: u32,
    marks: Vec<Marks>,
    /// The blocks whose `live_in` has grown. Taking the last first lets the registers travel together.
    pending: Pending,
}

#[derive(Clone, Copy, Default)]
struct Marks {
    /// The rest is stale unless this is the present batch.
    batch: u32,
    overwrites: u64,
    live_in: u64,
    live_out: u64,
}

impl Demand {
    pub fn live_out(&self, block: BlockId) -> &[VReg] {
        match self.starts.get(block.index()..block.index() + 2) {
            Some(&[start, end]) => &self.live_out[start as usize..end as usize],
            _ => &[],
        }
    }

    pub fn of(analysed: &mut Analysed, listing: &Listing) -> Self {
        if !listing.has_virtuals {
            return Self::default();
        }
        let function = analysed.function();
        let (limit, entry) = (function.block_limit(), function.entry());
        let (mut summaries, phi_inputs) = summarise(function, listing);
        if phi_inputs.is_empty() && !summaries.iter().any(|summary| summary.reads_first) {
            return Self::default();
        }
        // Only the registers that may cross a block's bounds get a number.
        let mut numbers = vec![0_u32; function.vregs().len()];
        let read_first = summaries.iter().filter(|summary| summary.reads_first).map(|summary| summary.reg);
        read_first.chain(phi_inputs.iter().map(|input| input.0)).for_each(|reg| numbers[reg.index()] = 1);
        numbers.iter_mut().filter(|number| **number != 0).zip(64..).for_each(|(number, next)| *number = next);
        let (batch, bit) =
            (|reg: VReg| numbers[reg.index()] / 64, |reg: VReg| 1 << (numbers[reg.index()] % 64));
        summaries.retain(|summary| batch(summary.reg) != 0);
        let batches = 2 + numbers.len() / 64;
        let (summaries, _) = in_buckets(summaries, batches, |summary| (batch(summary.reg), summary));
        let (phi_inputs, _) = in_buckets(phi_inputs, batches, |input| (batch(input.0), input));

        let (mut shortcuts, mut obstacles, mut visited) = (None, Vec::new(), 0);
        let mut passed = Vec::new();
        let mut flow = Flow { batch: 0, marks: vec![Marks::default(); limit], pending: Pending::new(limit) };
        let (mut phi_inputs, mut wanted, mut at_entry) =
            (phi_inputs.into_iter().peekable(), Vec::new(), Vec::new());
        for summaries in summaries.chunk_by(|a, b| batch(a.reg) == batch(b.reg)) {
            flow.batch = batch(summaries[0].reg);
            for &Summary { reg, block, reads_first, overwrites } in summaries {
                flow.of(block).overwrites |= if overwrites { bit(reg) } else { 0 };
                flow.want_at_start(block, if reads_first { bit(reg) } else { 0 });
            }
            while let Some((reg, source)) = phi_inputs.next_if(|input| batch(input.0) == flow.batch) {
                flow.want_at_end(source, bit(reg));
            }
            if limit >= WORTHWHILE_BLOCKS && visited >= SHORTCUTS_COST * limit {
                shortcuts.get_or_insert_with(|| analysed.shortcuts().clone());
                obstacles.clear();
                obstacles.extend(summaries.iter().filter(|it| it.overwrites).map(|it| it.block));
                obstacles.sort_unstable();
            }
            while let Some(block) = flow.pending.pop() {
                visited += 1;
                let live_in = flow.of(block).live_in;
                let is_free = |run| Shortcuts::misses(run, &obstacles);
                let sources = match shortcuts.as_ref().and_then(|all| all.longest(block, is_free)) {
                    Some(shortcut) => {
                        passed.extend(shortcut.passed.iter().map(|&run| (run, live_in)));
                        std::slice::from_ref(&shortcut.top)
                    }
                    None => analysed.predecessors(block),
                };
                sources.iter().for_each(|&source| flow.want_at_end(source, live_in));
            }
            if !passed.is_empty() {
                flow.mark_passed(std::mem::take(&mut passed), summaries);
            }
            let entering = entry.map_or(0, |entry| flow.of(entry).live_in);
            for &Summary { reg, block, .. } in summaries {
                wanted.extend((flow.of(block).live_out & bit(reg) != 0).then_some((block, reg)));
                at_entry.extend((entering & bit(reg) != 0).then_some(reg));
            }
        }
        at_entry.sort_unstable();
        at_entry.dedup();

        let (live_out, starts) = in_buckets(wanted, limit, |(block, reg)| (block.0, reg));
        Self { live_out, starts, at_entry }
    }
}

impl Flow {
    fn of(&mut self, block: BlockId) -> &mut Marks {
        let marks = &mut self.marks[block.index()];
        if marks.batch != self.batch {
            *marks = Marks { batch: self.batch, ..Marks::default() };
        }
        marks
    }

    fn want_at_end(&mut self, block: BlockId, registers: u64) {
        let marks = self.of(block);
        marks.live_out |= registers;
        let passing = registers & !marks.overwrites;
        self.want_at_start(block, passing);
    }

    /// The registers that a shortcut has carried are wanted at the end of each block that it has passed.
    fn mark_passed(&mut self, mut passed: Vec<(Run, u64)>, summaries: &[Summary]) {
        let mut blocks: Vec<_> = summaries.iter().map(|summary| summary.block).collect();
        blocks.sort_unstable();
        blocks.dedup();
        passed.sort_unstable();
        // For each register, the last block of the runs that have begun.
        let (mut passed, mut reach) = (passed.into_iter().peekable(), [None; 64]);
        for block in blocks {
            while let Some(((_, last), registers)) = passed.next_if(|((first, _), _)| *first <= block) {
                for bit in (0..64).filter(|bit| registers >> bit & 1 != 0) {
                    reach[bit] = reach[bit].max(Some(last));
                }
            }
            let wanted = (0..64).filter(|&bit| reach[bit] >= Some(block));
            self.of(block).live_out |= wanted.fold(0, |all, bit| all | 1 << bit);
        }
    }

    fn want_at_start(&mut self, block: BlockId, registers: u64) {
        let marks = self.of(block);
        if registers & !marks.live_in != 0 {
            marks.live_in |= registers;
            self.pending.add(block);
        }
    }
}

/// Sorts items by the number of their bucket, in linear time. Also gives where each bucket starts, and where the last ends.
fn in_buckets<T: Copy, U: Copy>(
    items: Vec<T>,
    count: usize,
    split: impl Fn(T) -> (u32, U),
) -> (Vec<U>, Vec<u32>) {
    let mut starts = vec![0; count + 1];
    items.iter().for_each(|&item| starts[split(item).0 as usize] += 1);
    (1..=count).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
    let mut sorted: Vec<_> = items.iter().map(|&item| split(item).1).collect();
    for (bucket, item) in items.into_iter().rev().map(split) {
        starts[bucket as usize] -= 1;
        sorted[starts[bucket as usize] as usize] = item;
    }
    (sorted, starts)
}

/// Also gives the inputs of PHIs, each with the block that it comes from.
fn summarise(function: &Function, listing: &Listing) -> (Vec<Summary>, Vec<(VReg, BlockId)>) {
    let (mut summaries, mut phi_inputs) =
        (Vec::<Summary>::with_capacity(listing.mentions.len() / 2), Vec::new());
    // For each register, its latest summary, and the first bundle of that block to write it.
    let mut places = vec![(u32::MAX, u32::MAX); function.vregs().len()];
    for (block, bundles) in listing.blocks() {
        let first = summaries.len();
        for (number, bundle) in (0..).zip(bundles).filter(|(_, bundle)| bundle.has_virtuals) {
            for mention @ Mention { operand, .. } in listing.mentions_of(bundle) {
                let Reg::Virt(reg) = operand.reg else { continue };
                let (place, written_by) = &mut places[reg.index()];
                if !(first..summaries.len()).contains(&(*place as usize)) {
                    (*place, *written_by) = (summaries.len() as u32, u32::MAX);
                    summaries.push(Summary { reg, block, reads_first: false, overwrites: false });
                }
                // A bundle reads all that it reads before it writes anything.
                if *written_by < number && !bundle.has_phi {
                    continue;
                }
                let summary = &mut summaries[*place as usize];
                if operand.is_def() {
                    (summary.overwrites, *written_by) = (true, number.min(*written_by));
                }
                let source = || phi_source(function.instr(mention.instr), mention.index());
                match (operand.reads(), bundle.has_phi.then(source).flatten()) {
                    (true, Some(source)) => {
                        phi_inputs.extend(function.has_block(source).then_some((reg, source)))
                    }
                    (true, None) => summary.reads_first |= *written_by >= number,
                    (false, _) => {}
                }
            }
        }
    }
    (summaries, phi_inputs)
}
