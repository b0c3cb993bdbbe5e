//! Which virtual registers each block's successors go on to read, for all registers at once.
//!
//! It treats a register as one thing and does not ask whether a definition reaches. That is the view
//! which `killed` and `dead` flags take, and it is much cheaper than an interval for each register.

use super::{Analysed, bundle, bundles_backwards, phi_source};
use crate::mir::{BlockId, VReg};

pub struct Demand {
    /// For each block, those of the registers that it names whose values are wanted at its end.
    live_out: Vec<Vec<VReg>>,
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

/// What is known of a block, for the register that is being followed.
#[derive(Clone, Copy, Default)]
struct Marks {
    reg: Option<VReg>,
    named: bool,
    overwrites: bool,
    live_in: bool,
    live_out: bool,
}

impl Demand {
    pub fn live_out(&self, block: BlockId) -> &[VReg] {
        &self.live_out[block.index()]
    }

    pub fn of(analysed: &mut Analysed) -> Self {
        let (summaries, phi_inputs) = summarise(analysed);
        let (limit, entry) = (analysed.function().block_limit(), analysed.function().entry());
        let mut demand = Self { live_out: vec![Vec::new(); limit], at_entry: Vec::new() };
        let mut marks = vec![Marks::default(); limit];
        let (mut phi_inputs, mut wanted_at_end) = (phi_inputs.into_iter().peekable(), Vec::new());
        for summaries in summaries.chunk_by(|a, b| a.reg == b.reg) {
            let reg = summaries[0].reg;
            let unmarked = Marks { reg: Some(reg), ..Marks::default() };
            for &Summary { block, reads_first, overwrites, .. } in summaries {
                marks[block.index()] = Marks { named: true, overwrites, live_in: reads_first, ..unmarked };
                if reads_first {
                    wanted_at_end.extend_from_slice(analysed.predecessors(block));
                }
            }
            while let Some((_, source)) = phi_inputs.next_if(|input| input.0 == reg) {
                wanted_at_end.push(source);
            }
            while let Some(block) = wanted_at_end.pop() {
                let marks = &mut marks[block.index()];
                if marks.reg != Some(reg) {
                    *marks = unmarked;
                }
                if !std::mem::replace(&mut marks.live_out, true) && marks.named {
                    demand.live_out[block.index()].push(reg);
                }
                if !marks.overwrites && !std::mem::replace(&mut marks.live_in, true) {
                    wanted_at_end.extend_from_slice(analysed.predecessors(block));
                }
            }
            if entry.map(|entry| marks[entry.index()]).is_some_and(|it| it.reg == Some(reg) && it.live_in) {
                demand.at_entry.push(reg);
            }
        }
        demand
    }
}

/// The summaries of the registers that may cross a block's bounds, and the inputs of PHIs, both by register.
fn summarise(analysed: &Analysed) -> (Vec<Summary>, Vec<(VReg, BlockId)>) {
    let function = analysed.function();
    let (mut summaries, mut phi_inputs) = (Vec::<Summary>::new(), Vec::new());
    let mut places = vec![usize::MAX; function.vregs().len()];
    let mut crosses = vec![false; places.len()];
    for block in function.blocks() {
        let first = summaries.len();
        for head in bundles_backwards(function, block) {
            for definitions in [true, false] {
                for instr in bundle(function, head).map(|id| function.instr(id)) {
                    for (index, operand) in instr.registers() {
                        let Some(reg) = operand.reg.as_virtual() else { continue };
                        let place = &mut places[reg.index()];
                        if !(first..summaries.len()).contains(place) {
                            *place = summaries.len();
                            summaries.push(Summary { reg, block, reads_first: false, overwrites: false });
                        }
                        let summary = &mut summaries[*place];
                        if definitions && operand.is_def() {
                            (summary.reads_first, summary.overwrites) = (false, true);
                        } else if !definitions && operand.reads() {
                            match phi_source(instr, index) {
                                Some(source) if function.has_block(source) => phi_inputs.push((reg, source)),
                                Some(_) => {}
                                None => summary.reads_first = true,
                            }
                        }
                    }
                }
            }
        }
    }
    let read_first = summaries.iter().filter(|summary| summary.reads_first).map(|summary| summary.reg);
    read_first.chain(phi_inputs.iter().map(|input| input.0)).for_each(|reg| crosses[reg.index()] = true);
    summaries.retain(|summary| crosses[summary.reg.index()]);
    summaries.sort_unstable_by_key(|summary| summary.reg);
    phi_inputs.sort_unstable();
    (summaries, phi_inputs)
}
