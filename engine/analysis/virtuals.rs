//! Where the virtual registers are named and live.

use std::sync::Arc;

use super::accesses::Accesses;
use super::latest::Answer;
use super::occurrences::Occurrences;
use super::point::Positions;
use super::{Analysed, Interval, Occurrence, Point, local, ranges};
use crate::mir::{BlockId, Change, Function, InstrId, VReg};

/// The version of an interval that does not depend on the CFG.
const ANY_GRAPH: u64 = u64::MAX;

/// These indexes cost the most to keep, so they follow the journal only when one of them is asked.
#[derive(Default)]
pub struct Virtuals {
    /// Is there no change that they have not seen, here or in the journal?
    pub is_current: bool,
    unseen: Vec<Change>,
    positions: Option<Positions>,
    occurrences: Option<Occurrences>,
    debug_occurrences: Option<Occurrences>,
    /// By register.
    intervals: Vec<Answer<Interval>>,
}

impl Virtuals {
    /// Keeps the changes for later. What it leaves in their place is of no use.
    pub fn defer(&mut self, changes: &mut Vec<Change>) {
        match self.positions.is_some() || self.debug_occurrences.is_some() {
            true if self.unseen.is_empty() => std::mem::swap(&mut self.unseen, changes),
            true => self.unseen.append(changes),
            false => {}
        }
    }

    fn update(&mut self, function: &Function) {
        let Self { unseen, positions, occurrences, debug_occurrences, intervals, .. } = self;
        let moved = positions.as_mut().map(|index| index.update(function, unseen)).unwrap_or_default();
        if let Some(index) = occurrences {
            let forget = |reg: VReg| intervals.get_mut(reg.index()).into_iter().for_each(|it| *it = None);
            index.update(function, unseen, &moved, forget);
        }
        if let Some(index) = debug_occurrences {
            index.update(function, unseen, &moved, |_| ());
        }
        unseen.clear();
        self.is_current = true;
    }

    #[inline]
    fn occurrences(&mut self, function: &Function, reg: VReg) -> (&[Occurrence], &Positions) {
        let positions = self.positions.get_or_insert_with(|| Positions::new(function));
        let index = self
            .occurrences
            .get_or_insert_with(|| Occurrences::new(function, false, Some(positions.layout_version)));
        (index.in_program_order(function, positions, reg), positions)
    }
}

impl Analysed {
    #[inline]
    pub fn catch_up_virtuals(&mut self) {
        #[inline(never)]
        fn update(code: &mut Analysed) {
            code.catch_up();
            code.virtuals.update(&code.function);
        }
        if !self.virtuals.is_current {
            update(self);
        }
    }

    /// The members of a bundle share a point. A debug instruction has that of the code after it.
    ///
    /// An insertion may move the points near it, so compare only points that come from one state of the code.
    #[inline]
    pub fn point(&mut self, id: InstrId) -> Point {
        self.catch_up_virtuals();
        let function = &self.function;
        let positions = self.virtuals.positions.get_or_insert_with(|| Positions::new(function));
        match function.block_of(id).filter(|_| function.opcode(id).is_debug()) {
            Some(block) => function.next_code(id).map_or(Point::end(block), |next| positions.point(next)),
            None => positions.point(id),
        }
    }

    /// The operands of the code that name a register, in the order in which the function lists them.
    pub fn occurrences(&mut self, reg: VReg) -> &[Occurrence] {
        self.occurrences_in(reg).0
    }

    /// The same, with the function to look them up in.
    pub fn occurrences_in(&mut self, reg: VReg) -> (&[Occurrence], &Function) {
        self.catch_up_virtuals();
        (self.virtuals.occurrences(&self.function, reg).0, &self.function)
    }

    /// The operands of debug instructions that name a register, by instruction id.
    pub fn debug_occurrences(&mut self, reg: VReg) -> Vec<Occurrence> {
        if !self.function.may_have_debug() {
            return Vec::new();
        }
        self.catch_up_virtuals();
        let index = self
            .virtuals
            .debug_occurrences
            .get_or_insert_with(|| Occurrences::new(&self.function, true, None));
        index.by_id(&self.function, reg).to_vec()
    }

    /// About how long the two lists of a register's operands take to get, without that work.
    pub fn cost_of_occurrences(&mut self, reg: VReg) -> usize {
        self.catch_up_virtuals();
        let indexes = [&self.virtuals.occurrences, &self.virtuals.debug_occurrences];
        indexes.into_iter().flatten().map(|index| index.bound(reg)).sum()
    }

    /// A PHI's input is read at the end of the block that it comes from.
    #[inline(always)]
    pub fn interval(&mut self, reg: VReg) -> &Arc<Interval> {
        self.interval_in(reg).0
    }

    /// The same, with the function that its instructions are in.
    #[inline(always)]
    pub fn interval_in(&mut self, reg: VReg) -> (&Arc<Interval>, &Function) {
        self.catch_up_virtuals();
        let graph_version = self.inputs.as_ref().map(|inputs| inputs.graph_version);
        let known = self.virtuals.intervals.get(reg.index()).and_then(Option::as_ref);
        if known.is_none_or(|&(_, version)| version != ANY_GRAPH && Some(version) != graph_version) {
            self.renew_interval(reg);
        }
        (&self.virtuals.intervals[reg.index()].as_ref().expect("it has been computed").0, &self.function)
    }

    /// An interval whose values stay in their blocks depends on no query, and costs less than an input would.
    #[inline(never)]
    fn renew_interval(&mut self, reg: VReg) {
        let (function, target) = (&self.function, &self.target);
        let (occurrences, positions) = self.virtuals.occurrences(function, reg);
        let mut interval = Interval::default();
        let answer = if local::fill(&mut interval, (function, target, positions), reg, occurrences) {
            (Arc::new(interval), ANY_GRAPH)
        } else {
            let accesses = Accesses::new(function, target, positions, reg, occurrences);
            match ranges::interval(&accesses, None) {
                Some(local) => (Arc::new(local), ANY_GRAPH),
                None => {
                    let (inputs, function, _) = self.inputs();
                    (inputs.interval(function, reg, accesses), inputs.graph_version)
                }
            }
        };
        if self.virtuals.intervals.len() <= reg.index() {
            self.virtuals.intervals.resize(self.function.vregs().len(), None);
        }
        self.virtuals.intervals[reg.index()] = Some(answer);
    }

    pub fn is_live_in(&mut self, reg: VReg, block: BlockId) -> bool {
        self.interval(reg).main.value_at(Point::start(block)).is_some()
    }

    /// True also if only a successor's PHI reads the register.
    pub fn is_live_out(&mut self, reg: VReg, block: BlockId) -> bool {
        self.interval(reg).main.value_out(block).is_some()
    }

    pub fn is_live_before(&mut self, reg: VReg, id: InstrId) -> bool {
        let point = self.point(id);
        self.interval(reg).main.value_at(point).is_some()
    }

    pub fn is_live_after(&mut self, reg: VReg, id: InstrId) -> bool {
        let point = self.point(id).dead();
        self.interval(reg).main.value_at(point).is_some()
    }
}
