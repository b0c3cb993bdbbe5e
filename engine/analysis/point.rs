//! Places in the code that stay the same when other instructions come and go.

use std::fmt;

use rustc_hash::FxHashSet;

use super::order::{self, LIMIT, UNLABELLED};
use crate::mir::{BlockId, Change, Function, InstrId};

/// A block, a slot in it, and one of LLVM's four phases of a slot. Points order by block number first.
///
/// An instruction's own point is its first phase, at which what it reads is live.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(pub u64);

impl Point {
    pub fn start(block: BlockId) -> Self {
        Self::new(block, UNLABELLED)
    }

    pub fn end(block: BlockId) -> Self {
        Self::new(block, LIMIT)
    }

    /// The last point before a block's end, at which what leaves the block is live.
    pub fn last(block: BlockId) -> Self {
        Self(Self::end(block).0 - 1)
    }

    fn new(block: BlockId, slot: u64) -> Self {
        Self(u64::from(block.0) << 40 | slot << 2)
    }

    pub fn block(self) -> BlockId {
        BlockId((self.0 >> 40) as u32)
    }

    /// Is there no point between this end and that start? Blocks with consecutive numbers adjoin, wherever they are laid out.
    pub fn adjoins(self, start: Self) -> bool {
        self == start || self == Self::end(self.block()) && start.0 == self.0 + 4
    }

    /// The first phase of the same slot.
    pub fn base(self) -> Self {
        Self(self.0 & !3)
    }

    /// Where an early clobber is written.
    pub fn early_clobber(self) -> Self {
        Self(self.base().0 | 1)
    }

    /// Where reads end and ordinary definitions begin.
    pub fn register(self) -> Self {
        Self(self.base().0 | 2)
    }

    /// Where a definition that nothing reads ends.
    pub fn dead(self) -> Self {
        Self(self.0 | 3)
    }

    /// LLVM's letter for the phase.
    pub fn phase(self) -> char {
        ['B', 'e', 'r', 'd'][(self.0 & 3) as usize]
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "bb.{}+{}{}", self.block().0, self.0 >> 2 & LIMIT, self.phase())
    }
}

/// The order of the blocks and of the instructions in each, without debug instructions.
#[derive(Default)]
pub struct Positions {
    blocks: Vec<u64>,
    /// Each member of a bundle has a slot of its own, but the point of the first.
    slots: Vec<u64>,
    points: Vec<Point>,
    /// The next member of the same bundle, whose point is in doubt when this one leaves.
    followers: Vec<Option<InstrId>>,
    /// Counts the changes of layout.
    pub layout_version: u64,
}

impl Positions {
    pub fn new(function: &Function) -> Self {
        let mut positions = Self::default();
        positions.grow(function);
        let gap = |count: usize| order::GAP.min(LIMIT / (count as u64 + 1));
        let (block_gap, gap) = (gap(function.block_limit()), gap(function.instr_limit()));
        for (block, place) in function.blocks().zip(1..) {
            positions.blocks[block.index()] = place * block_gap;
            let mut last = None;
            for (id, place) in function.code(block).zip(1..) {
                positions.slots[id.index()] = place * gap;
                positions.points[id.index()] = match last.filter(|_| function.is_bundled(id)) {
                    Some(InstrId(previous)) => {
                        positions.followers[previous as usize] = Some(id);
                        positions.points[previous as usize]
                    }
                    None => Point::new(block, place * gap),
                };
                last = Some(id);
            }
        }
        positions
    }

    pub fn point(&self, id: InstrId) -> Point {
        self.points[id.index()]
    }

    /// A key that sorts instructions as the function lists them.
    pub fn rank(&self, id: InstrId) -> (u64, u64) {
        (self.blocks[self.point(id).block().index()], self.slots[id.index()])
    }

    /// Catches up with the journal, and returns the instructions whose points have changed.
    pub fn update(&mut self, function: &Function, changes: &[Change]) -> Vec<InstrId> {
        self.grow(function);
        let is_code = |id| function.block_of(id).is_some() && !function.opcode(id).is_debug();
        let mut in_doubt = Vec::new();
        for change in changes {
            match *change {
                Change::Placed(id) => self.slots[id.index()] = UNLABELLED,
                Change::Removed(id, _) => in_doubt.extend(self.followers[id.index()].take()),
                Change::Edited(id) => in_doubt.push(id),
                Change::Layout(block) => self.blocks[block.index()] = UNLABELLED,
                _ => {}
            }
        }
        for change in changes {
            match *change {
                Change::Placed(id) if is_code(id) => self.label_instr(function, id, &mut in_doubt),
                Change::Layout(block) if function.has_block(block) => self.label_block(function, block),
                _ => {}
            }
        }
        in_doubt.retain(|&id| is_code(id));
        self.assign_points(function, in_doubt)
    }

    fn grow(&mut self, function: &Function) {
        self.blocks.resize(function.block_limit(), UNLABELLED);
        self.slots.resize(function.instr_limit(), UNLABELLED);
        self.points.resize(function.instr_limit(), Point(0));
        self.followers.resize(function.instr_limit(), None);
    }

    fn label_block(&mut self, function: &Function, block: BlockId) {
        let previous = |block| function.previous_block(BlockId(block)).map(|block| block.0);
        let next = |block| function.next_block(BlockId(block)).map(|block| block.0);
        order::label(&mut self.blocks, block.0, previous, next, |_| self.layout_version += 1);
    }

    fn label_instr(&mut self, function: &Function, id: InstrId, labelled: &mut Vec<InstrId>) {
        let previous = |id| function.previous_code(InstrId(id)).map(|id| id.0);
        let next = |id| function.next_code(InstrId(id)).map(|id| id.0);
        order::label(&mut self.slots, id.0, previous, next, |id| labelled.push(InstrId(id)));
    }

    fn assign_points(&mut self, function: &Function, in_doubt: Vec<InstrId>) -> Vec<InstrId> {
        let mut moved = Vec::new();
        let mut members_done = FxHashSet::default();
        for id in in_doubt {
            let Some(block) = function.block_of(id).filter(|_| !members_done.contains(&id)) else { continue };
            let head = bundle_head(function, id);
            let point = Point::new(block, self.slots[head.index()]);
            let mut member = Some(head);
            while let Some(id) = member {
                if std::mem::replace(&mut self.points[id.index()], point) != point {
                    moved.push(id);
                }
                member = next_in_bundle(function, id);
                self.followers[id.index()] = member;
                members_done.extend(member);
            }
        }
        moved
    }
}

/// An instruction and the members of its bundle that follow it.
pub fn bundle(function: &Function, head: InstrId) -> impl Iterator<Item = InstrId> + Clone {
    std::iter::successors(Some(head), |&id| next_in_bundle(function, id))
}

/// The first instruction of each bundle of a block, and each that is in none, from the end.
pub fn bundles_backwards(function: &Function, block: BlockId) -> impl Iterator<Item = InstrId> {
    let is_head = |&id: &InstrId| !function.is_bundled(id) || function.previous_code(id).is_none();
    function.code_backwards(block).filter(is_head)
}

pub fn bundle_head(function: &Function, mut id: InstrId) -> InstrId {
    while function.is_bundled(id)
        && let Some(previous) = function.previous_code(id)
    {
        id = previous;
    }
    id
}

fn next_in_bundle(function: &Function, id: InstrId) -> Option<InstrId> {
    function.may_have_bundles().then(|| function.next_code(id))?.filter(|&next| function.is_bundled(next))
}
