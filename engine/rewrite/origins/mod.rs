//! Ends the locations whose register a pass has given another value, by whatever edits and in whatever order.
//!
//! The *origin* of what a register holds at an instruction is the last instruction before it in the block to write the
//! register. A location is in doubt if its origin no longer writes the register, or if a new write is its origin now. It
//! stays if the pass shows that the value is the same:
//!
//! - Code that read the old value reads the new one, or the new one leaves the block.
//! - A virtual register that had one definition, and so names one value, is still defined ahead of it.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::locations::forget;
use super::operands::clobbers;
use crate::analysis::{Analysed, Point, is_mask};
use crate::mir::{BlockId, Function, InstrId, Reg, VReg};
use crate::target::{PhysReg, SubReg, Target};

/// What a pass began with, and what it has said of its edits since. Empty without debug instructions.
#[derive(Default)]
pub struct Origins {
    homes: Homes,
    /// For each instruction that read or named a home, the origin that it saw.
    seen: FxHashMap<(InstrId, Home), Origin>,
    writes: FxHashSet<(InstrId, Home)>,
    /// For each home, how many instructions wrote it.
    write_counts: Vec<u32>,
    /// For each instruction that has replaced another, the one that the pass began with.
    ancestors: FxHashMap<InstrId, InstrId>,
    /// Registers whose locations an edit has followed by itself.
    followed: FxHashSet<VReg>,
}

/// None for the start of the block.
type Origin = Option<InstrId>;

/// A register, or a part of one, that some debug instruction names: an index into [`Homes::all`].
type Home = u32;

#[derive(Default)]
struct Homes {
    all: IndexSet<(Reg, SubReg), FxBuildHasher>,
    of_virtual: FxHashMap<VReg, SmallVec<[Home; 2]>>,
    physical: Vec<(Home, PhysReg)>,
}

enum Event {
    Write,
    Read(Origin),
    /// A debug instruction names the home in this operand.
    Location(usize, Origin),
}

struct Location {
    block: BlockId,
    operand: (InstrId, usize),
    home: Home,
    /// When the pass began, and now.
    origins: [Origin; 2],
}

impl Origins {
    pub fn of(analysed: &mut Analysed) -> Self {
        if !analysed.function().may_have_debug() {
            return Self::default();
        }
        let homes = Homes::of(analysed);
        let (mut seen, mut writes) = (FxHashMap::default(), FxHashSet::default());
        let mut write_counts = vec![0; homes.all.len()];
        homes.survey(analysed.function(), analysed.target(), |_, id, home, event| match event {
            Event::Write => write_counts[home as usize] += u32::from(writes.insert((id, home))),
            Event::Read(origin) | Event::Location(_, origin) => _ = seen.insert((id, home), origin),
        });
        Self { homes, seen, writes, write_counts, ..Self::default() }
    }

    /// Code has taken the place of an instruction, and stands for its reads and writes.
    pub fn note_replaced(&mut self, old: InstrId, new: &[InstrId]) {
        if !self.seen.is_empty() {
            let ancestor = self.ancestor(old);
            self.ancestors.extend(new.iter().map(|&id| (id, ancestor)));
        }
    }

    pub fn note_followed(&mut self, registers: impl Iterator<Item = VReg>) {
        if !self.seen.is_empty() {
            self.followed.extend(registers);
        }
    }

    pub fn end_stale_locations(&self, analysed: &mut Analysed) {
        let (mut locations, mut vouched) = (Vec::new(), FxHashSet::default());
        let (mut kept_writes, mut last_writes) = (FxHashSet::default(), FxHashMap::default());
        self.homes.survey(analysed.function(), analysed.target(), |block, id, home, event| {
            let ancestor = self.ancestor(id);
            match (event, self.seen.get(&(ancestor, home))) {
                (Event::Write, _) => {
                    kept_writes.insert((ancestor, home));
                    last_writes.insert((block, home), id);
                }
                (Event::Read(now), Some(&old)) if old != now => _ = vouched.insert((block, home, [old, now])),
                (Event::Location(index, now), Some(&old)) if old != now => {
                    locations.push(Location { block, operand: (id, index), home, origins: [old, now] });
                }
                _ => {}
            }
        });
        locations.retain(|&Location { block, home, origins: origins @ [old, now], .. }| {
            let (reg, sub) = self.homes.all[home as usize];
            let is_lost = old.is_some_and(|old| !kept_writes.contains(&(old, home)));
            let is_overwritten = now.is_some_and(|now| !self.writes.contains(&(self.ancestor(now), home)));
            let names_value = reg.as_virtual().is_some() && self.write_counts[home as usize] == 1;
            (is_lost || is_overwritten)
                && !(names_value && now.is_some())
                && !reg.as_virtual().is_some_and(|reg| self.followed.contains(&reg))
                && !vouched.contains(&(block, home, origins))
                && !(last_writes.get(&(block, home)).copied() == now
                    && is_live_out(analysed, reg, sub, block))
        });
        for Location { operand: (id, index), .. } in locations {
            forget(analysed.function_mut(), id, index);
        }
    }

    fn ancestor(&self, id: InstrId) -> InstrId {
        self.ancestors.get(&id).copied().unwrap_or(id)
    }
}

impl Homes {
    /// A reserved register, such as the stack pointer, means what it holds at the time.
    fn of(analysed: &mut Analysed) -> Self {
        let reserved = analysed.reserved().clone();
        let (function, target, mut homes) = (analysed.function(), analysed.target(), Self::default());
        let all = function.blocks().flat_map(|block| function.all_instrs(block));
        let debug = all.filter(|&id| function.opcode(id).is_debug());
        for (_, operand) in debug.flat_map(|id| function.instr(id).registers()) {
            let home = homes.all.len() as Home;
            let is_fixed = |reg| Reg::Phys(reg) == Reg::NONE || reserved.touches(target, reg);
            match operand.reg {
                Reg::Phys(reg) if is_fixed(reg) => {}
                _ if !homes.all.insert((operand.reg, operand.sub)) => {}
                Reg::Phys(reg) => homes.physical.push((home, reg)),
                Reg::Virt(reg) => homes.of_virtual.entry(reg).or_default().push(home),
            }
        }
        homes
    }

    /// Goes through the function in layout order. An instruction's reads come before its writes.
    fn survey(
        &self,
        function: &Function,
        target: &Target,
        mut tell: impl FnMut(BlockId, InstrId, Home, Event),
    ) {
        let mut writers = vec![None; self.all.len()];
        let (mut overlapping, mut written) = (FxHashMap::<PhysReg, Vec<Home>>::default(), Vec::new());
        for block in function.blocks().take_while(|_| !self.all.is_empty()) {
            for id in function.all_instrs(block) {
                let origin =
                    |home: Home| writers[home as usize].and_then(|(at, id)| (at == block).then_some(id));
                let instr = function.instr(id);
                for (index, operand) in instr.registers() {
                    if instr.is_debug() {
                        let home = self.all.get_index_of(&(operand.reg, operand.sub)).map(|it| it as Home);
                        home.into_iter()
                            .for_each(|home| tell(block, id, home, Event::Location(index, origin(home))));
                        continue;
                    }
                    let (homes, lanes): (&[Home], _) = match operand.reg {
                        Reg::Virt(reg) => {
                            (self.of_virtual.get(&reg).map_or(&[], |it| it), target.subreg_lanes(operand.sub))
                        }
                        Reg::Phys(reg) => {
                            let find = || self.physical_where(|it| target.overlaps(it, reg)).collect();
                            (overlapping.entry(reg).or_insert_with(find), target.subreg_lanes(SubReg::NONE))
                        }
                    };
                    for &home in homes
                        .iter()
                        .filter(|&&it| lanes.overlaps(target.subreg_lanes(self.all[it as usize].1)))
                    {
                        if operand.is_def() {
                            written.push(home);
                        } else if operand.reads() {
                            tell(block, id, home, Event::Read(origin(home)));
                        }
                    }
                }
                for mask in instr.operands.iter().filter(|it| is_mask(it.value)) {
                    written.extend(self.physical_where(|reg| clobbers(function, mask, reg, target)));
                }
                for home in written.drain(..) {
                    writers[home as usize] = Some((block, id));
                    tell(block, id, home, Event::Write);
                }
            }
        }
    }

    fn physical_where(&self, test: impl Fn(PhysReg) -> bool) -> impl Iterator<Item = Home> {
        self.physical.iter().filter(move |it| test(it.1)).map(|it| it.0)
    }
}

fn is_live_out(analysed: &mut Analysed, reg: Reg, sub: SubReg, block: BlockId) -> bool {
    let target = analysed.target().clone();
    match reg {
        Reg::Virt(reg) => {
            analysed.interval(reg).lanes_at(Point::last(block)).overlaps(target.subreg_lanes(sub))
        }
        Reg::Phys(reg) => analysed.units_live_out(block).touches(&target, reg),
    }
}
