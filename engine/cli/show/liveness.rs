//! The view of liveness by block: what enters, what leaves, and where virtual registers end.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::intervals::{Slot, Slots};
use super::write_list;
use crate::analysis::{Analysed, Point};
use crate::mir::{BlockId, Reg, VReg, reg_text};
use crate::target::PhysReg;

#[derive(Serialize)]
pub struct Liveness {
    function: String,
    blocks: Vec<Block>,
}

#[derive(Default, Serialize)]
struct Block {
    block: u32,
    live_in: Vec<String>,
    live_out: Vec<String>,
    /// Live in and out, with one value throughout.
    live_through: Vec<String>,
    kills: Vec<End>,
    dead: Vec<End>,
}

#[derive(Serialize)]
struct End {
    register: String,
    slot: Slot,
}

impl Liveness {
    pub fn of(analysed: &mut Analysed) -> Self {
        let slots = Slots::of(analysed);
        let limit = analysed.function().block_limit() as u32;
        let mut by_number: Vec<_> = (0..limit).map(|block| Block { block, ..Block::default() }).collect();
        for reg in analysed.function().vregs() {
            add_virtual(analysed, reg, &slots, &mut by_number);
        }
        let mut blocks = Vec::new();
        for id in analysed.function().blocks().collect::<Vec<_>>() {
            let mut block = std::mem::take(&mut by_number[id.index()]);
            add_physical(analysed, id, &mut block);
            block.kills.sort_by_key(|end| end.slot);
            block.dead.sort_by_key(|end| end.slot);
            blocks.push(block);
        }
        Self { function: analysed.function().name.clone(), blocks }
    }
}

fn add_virtual(analysed: &mut Analysed, reg: VReg, slots: &Slots, blocks: &mut [Block]) {
    let interval = analysed.interval(reg).clone();
    let name = || reg_text(analysed.function(), analysed.target(), Reg::Virt(reg));
    for segment in interval.main.by_block() {
        let id = segment.start.block();
        let block = &mut blocks[id.index()];
        let (enters, leaves) = (segment.start == Point::start(id), segment.end == Point::end(id));
        block.live_in.extend(enters.then(name));
        block.live_out.extend(leaves.then(name));
        block.live_through.extend((enters && leaves).then(name));
        let is_redefined = interval.main.value_at(segment.end).is_some();
        if !leaves && !is_redefined {
            let ends = if segment.end == segment.end.dead() { &mut block.dead } else { &mut block.kills };
            ends.push(End { register: name(), slot: slots.get(segment.end.base()) });
        }
    }
}

/// What is live in is what the block needs, which may be less than it lists.
fn add_physical(analysed: &mut Analysed, id: BlockId, block: &mut Block) {
    let needed = analysed.needed_live_ins(id);
    let (function, target) = (analysed.function(), analysed.target());
    let successors = function.block(id).successors.iter();
    let mut wanted: Vec<_> =
        successors.flat_map(|edge| &function.block(edge.to).live_ins).map(|it| it.reg).collect();
    wanted.sort_unstable();
    wanted.dedup();
    let name = |reg: PhysReg| reg_text(function, target, Reg::Phys(reg));
    block.live_in.extend(needed.iter().map(|live_in| name(live_in.reg)));
    block.live_out.extend(wanted.into_iter().map(name));
}

impl Display for Liveness {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "Liveness for machine function: {}:", self.function)?;
        for block in &self.blocks {
            writeln!(out, "bb.{}:", block.block)?;
            write_list(out, "live in", &block.live_in)?;
            write_list(out, "live through", &block.live_through)?;
            write_list(out, "killed", &block.kills)?;
            write_list(out, "dead", &block.dead)?;
            write_list(out, "live out", &block.live_out)?;
        }
        Ok(())
    }
}

impl Display for End {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} at {}", self.register, self.slot)
    }
}
