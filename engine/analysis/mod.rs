//! Facts derived from a function: its CFG, dominators, loops and frequencies, and where its registers are live.
//!
//! Nothing outside this module updates an analysis. [`Analysed`] owns the function and reads its journal
//! before it answers. Indexes that follow the journal (positions, occurrences, predecessors) digest the
//! code into salsa's inputs, and the analyses are queries of those. None sees a debug instruction.

mod accesses;
mod census;
mod cfg;
mod crossing;
mod database;
mod demand;
mod dominators;
mod frequencies;
mod fresh;
mod inputs;
mod interval;
mod latest;
mod listing;
mod local;
mod loops;
mod occurrences;
mod order;
mod pending;
mod physical;
mod point;
mod predecessors;
mod ranges;
mod roles;
mod semidominators;
mod shortcuts;
#[cfg(test)]
pub mod tests;
mod units;

use std::sync::Arc;

use accesses::Accesses;
pub use accesses::phi_source;
use census::{Census, Totals};
pub use cfg::Cfg;
pub use demand::Demand;
pub use dominators::Dominators;
pub use frequencies::Frequencies;
use inputs::Inputs;
pub use inputs::Spare;
pub use interval::{Interval, Range, Segment, Value};
use latest::{ANY_GRAPH, Answer, Latest, renewed};
pub use listing::{Bundle, Listing, Mention, by_member};
pub use loops::Loops;
pub use occurrences::Occurrence;
use occurrences::Occurrences;
use physical::{Step, Walks};
use point::Positions;
pub use point::{Point, bundle, bundle_head};
use predecessors::Predecessors;
pub use shortcuts::{Shortcuts, WORTHWHILE_BLOCKS};
pub use units::{Masks, UnitSet, is_mask, physical_operands};

use crate::mir::{BlockId, Function, InstrId, LiveIn, VReg};
use crate::target::{LaneMask, PhysReg, Target};

/// A function with its analyses, for one thread. Each part is built when it is first asked for.
pub struct Analysed {
    function: Function,
    target: Arc<Target>,
    /// Is the journal empty, with everything below up to date with it?
    is_current: bool,
    positions: Option<Positions>,
    occurrences: Option<Occurrences>,
    debug_occurrences: Option<Occurrences>,
    predecessors: Option<Predecessors>,
    census: Option<(Census, Totals)>,
    walks: Walks,
    masks: Masks,
    inputs: Option<Box<Inputs>>,
    spare: Option<Spare>,
    latest: Latest,
}

/// The function.
impl Analysed {
    pub fn new(function: Function, target: Arc<Target>) -> Self {
        Self {
            function,
            target,
            is_current: false,
            positions: None,
            occurrences: None,
            debug_occurrences: None,
            predecessors: None,
            census: None,
            walks: Walks::default(),
            masks: Masks::default(),
            inputs: None,
            spare: None,
            latest: Latest::default(),
        }
    }

    /// Uses the database that another function of the same target has left.
    pub fn with_spare(self, spare: Option<Spare>) -> Self {
        Self { spare, ..self }
    }

    pub fn into_spare(self) -> Option<Spare> {
        self.inputs.map_or(self.spare, |inputs| inputs.into_spare(&self.function))
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// For edits through the function's methods. To put another function in its place, make a new `Analysed`.
    pub fn function_mut(&mut self) -> &mut Function {
        self.is_current = false;
        &mut self.function
    }

    pub fn target(&self) -> &Arc<Target> {
        &self.target
    }

    pub fn into_function(self) -> Function {
        self.function
    }

    /// Lets new instructions take the ids of erased ones. The caller must hold no such id.
    #[cfg(any(test, feature = "internals"))]
    pub fn recycle(&mut self) {
        if self.function.has_changes() {
            self.catch_up();
        }
        self.function.recycle();
    }

    #[inline]
    fn catch_up(&mut self) {
        if !std::mem::replace(&mut self.is_current, true) {
            self.read_journal();
        }
    }

    #[inline(never)]
    fn read_journal(&mut self) {
        let changes = self.function.take_changes();
        let function = &self.function;
        let moved = self.positions.as_mut().map(|index| index.update(function, &changes)).unwrap_or_default();
        for index in [&mut self.occurrences, &mut self.debug_occurrences].into_iter().flatten() {
            index.update(function, &changes, &moved);
        }
        if let Some(index) = &mut self.predecessors {
            index.update(function, &changes);
        }
        if let Some((census, _)) = &mut self.census {
            census.update(function, &changes);
        }
        if let Some(inputs) = &mut self.inputs {
            inputs.update(function, &changes);
        }
        self.walks.update(function, &changes);
        self.function.reuse_journal(changes);
    }

    fn inputs(&mut self) -> (&mut Inputs, &Function, &Target) {
        let (inputs, function, target, _) = self.inputs_and_answers();
        (inputs, function, target)
    }

    #[inline]
    fn inputs_and_answers(&mut self) -> (&mut Inputs, &Function, &Target, &mut Latest) {
        self.catch_up();
        let inputs = self.inputs.get_or_insert_with(|| {
            Box::new(Inputs::new(self.spare.take().unwrap_or_else(|| Spare::new(self.target.clone()))))
        });
        (inputs, &self.function, &self.target, &mut self.latest)
    }
}

/// Blocks.
impl Analysed {
    /// Distinct, by ascending number.
    pub fn predecessors(&mut self, block: BlockId) -> &[BlockId] {
        self.predecessor_index().of(block)
    }

    pub fn predecessor_count(&mut self, block: BlockId) -> usize {
        self.predecessor_index().count(block)
    }

    #[inline]
    fn predecessor_index(&mut self) -> &mut Predecessors {
        self.catch_up();
        self.predecessors.get_or_insert_with(|| Predecessors::new(&self.function))
    }

    pub fn cfg(&mut self) -> &Arc<Cfg> {
        self.of_graph(database::cfg, |latest| &mut latest.cfg)
    }

    pub fn dominators(&mut self) -> &Arc<Dominators> {
        self.of_graph(database::dominators, |latest| &mut latest.dominators)
    }

    pub fn post_dominators(&mut self) -> &Arc<Dominators> {
        self.of_graph(database::post_dominators, |latest| &mut latest.post_dominators)
    }

    pub fn loops(&mut self) -> &Arc<Loops> {
        self.of_graph(database::loops, |latest| &mut latest.loops)
    }

    pub fn frequencies(&mut self) -> &Arc<Frequencies> {
        self.of_graph(database::frequencies, |latest| &mut latest.frequencies)
    }

    fn shortcuts(&mut self) -> &Arc<Shortcuts> {
        self.of_graph(database::shortcuts, |latest| &mut latest.shortcuts)
    }

    #[inline]
    fn of_graph<T>(
        &mut self,
        query: fn(&dyn database::Db, database::Graph) -> &Arc<T>,
        answer: fn(&mut Latest) -> &mut Answer<T>,
    ) -> &Arc<T> {
        let (inputs, function, _, latest) = self.inputs_and_answers();
        renewed(answer(latest), inputs.graph_version, || {
            let graph = inputs.graph(function);
            query(&inputs.db, graph).clone()
        })
    }
}

/// Virtual registers.
impl Analysed {
    /// The members of a bundle share a point. A debug instruction has that of the code after it.
    ///
    /// An insertion may move the points near it, so compare only points that come from one state of the code.
    #[inline]
    pub fn point(&mut self, id: InstrId) -> Point {
        self.catch_up();
        let function = &self.function;
        let positions = self.positions.get_or_insert_with(|| Positions::new(function));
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
        self.catch_up();
        let function = &self.function;
        let positions = self.positions.get_or_insert_with(|| Positions::new(function));
        let index = self
            .occurrences
            .get_or_insert_with(|| Occurrences::new(function, false, Some(positions.layout_version)));
        (index.in_program_order(function, positions, reg), function)
    }

    /// The operands of debug instructions that name a register, by instruction id.
    pub fn debug_occurrences(&mut self, reg: VReg) -> Vec<Occurrence> {
        if !self.function.may_have_debug() {
            return Vec::new();
        }
        self.catch_up();
        let index =
            self.debug_occurrences.get_or_insert_with(|| Occurrences::new(&self.function, true, None));
        index.by_id(&self.function, reg).to_vec()
    }

    /// A PHI's input is read at the end of the block that it comes from.
    #[inline(always)]
    pub fn interval(&mut self, reg: VReg) -> &Arc<Interval> {
        self.interval_in(reg).0
    }

    /// The same, with the function that its instructions are in.
    #[inline(always)]
    pub fn interval_in(&mut self, reg: VReg) -> (&Arc<Interval>, &Function) {
        self.catch_up();
        let graph_version = self.inputs.as_ref().map(|inputs| inputs.graph_version);
        let has_news = self.occurrences.as_mut().is_none_or(|index| index.take_news(reg));
        let known = self.latest.intervals.get(reg.index()).and_then(Option::as_ref);
        if has_news
            || known.is_none_or(|&(_, version)| version != ANY_GRAPH && Some(version) != graph_version)
        {
            self.renew_interval(reg);
        }
        (&self.latest.intervals[reg.index()].as_ref().expect("it has been computed").0, &self.function)
    }

    /// An interval whose values stay in their blocks depends on no query, and costs less than an input would.
    #[inline(never)]
    fn renew_interval(&mut self, reg: VReg) {
        let (function, target) = (&self.function, &self.target);
        let positions = self.positions.get_or_insert_with(|| Positions::new(function));
        let index = self
            .occurrences
            .get_or_insert_with(|| Occurrences::new(function, false, Some(positions.layout_version)));
        index.take_news(reg);
        let occurrences = index.in_program_order(function, positions, reg);
        let mut answer = (Arc::<Interval>::default(), ANY_GRAPH);
        let interval = Arc::get_mut(&mut answer.0).expect("it is new");
        if !local::fill(interval, (function, target, positions), reg, occurrences) {
            let accesses = Accesses::new(function, target, positions, reg, occurrences);
            match ranges::interval(&accesses, None) {
                Some(local) => *interval = local,
                None => {
                    let (inputs, function, _) = self.inputs();
                    answer = (inputs.interval(function, reg, accesses), inputs.graph_version);
                }
            }
        }
        if self.latest.intervals.len() <= reg.index() {
            self.latest.intervals.resize(self.function.vregs().len(), None);
        }
        self.latest.intervals[reg.index()] = Some(answer);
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

/// Physical registers. Their liveness goes backwards from the live-ins that a block's successors list.
impl Analysed {
    #[inline]
    pub fn reserved(&mut self) -> &Arc<UnitSet> {
        let (inputs, function, target, latest) = self.inputs_and_answers();
        renewed(&mut latest.reserved, inputs.frame_version, || {
            let frame = inputs.frame(function, target);
            database::reserved(&inputs.db, frame).clone()
        })
    }

    /// From `calleeSavedRegisters`, else from the calling convention; `None` if the target does not know that.
    pub fn callee_saved(&mut self) -> Option<Arc<[PhysReg]>> {
        let (inputs, function, target) = self.inputs();
        inputs.frame(function, target).roles(&inputs.db).callee_saved.clone()
    }

    /// Once the frame is lowered, the callee-saved registers that it does not save. They are live everywhere.
    pub fn pristine(&mut self) -> Arc<UnitSet> {
        let (inputs, function, target) = self.inputs();
        let frame = inputs.frame(function, target);
        database::pristine(&inputs.db, frame).clone()
    }

    /// Once the frame is lowered, the callee-saved registers that its epilogue restores.
    pub fn restored(&mut self) -> Vec<PhysReg> {
        let (inputs, function, target) = self.inputs();
        inputs.frame(function, target).roles(&inputs.db).restored().collect()
    }

    /// With the pristine registers and, at a return, those that the epilogue restores.
    pub fn units_live_out(&mut self, block: BlockId) -> Arc<UnitSet> {
        let (inputs, function, target) = self.inputs();
        let exit = inputs.exit(function, target, block);
        database::units_live_out(&inputs.db, exit).clone()
    }

    /// A member of a bundle stands for the bundle.
    pub fn units_live_before(&mut self, id: InstrId) -> Arc<UnitSet> {
        self.units_live(id, |step| &step.before)
    }

    pub fn units_live_after(&mut self, id: InstrId) -> Arc<UnitSet> {
        self.units_live(id, |step| &step.after)
    }

    /// What a block's code and its successors' live-ins need, as the largest unreserved registers.
    pub fn needed_live_ins(&mut self, block: BlockId) -> Vec<LiveIn> {
        let reserved = self.reserved().clone();
        let (inputs, function, target) = self.inputs();
        let exit = inputs.exit(function, target, block);
        let db = &inputs.db;
        let restored = exit.frame(db).roles(db).restored().filter(|_| *exit.returns(db));
        let mut live_out = exit.wanted(db).clone();
        live_out.extend(restored.map(|reg| LiveIn { reg, lanes: LaneMask::ALL }));
        let Self { function, target, masks, .. } = self;
        physical::needed_live_ins(function, target, masks, block, &reserved, live_out.into_iter())
    }

    /// The units that some operand names.
    pub fn units_used(&mut self) -> &UnitSet {
        &self.totals().used
    }

    /// The units that some definition names.
    pub fn units_defined(&mut self) -> &UnitSet {
        &self.totals().defined
    }

    /// The units that some register mask does not preserve.
    pub fn units_clobbered(&mut self) -> &UnitSet {
        &self.totals().clobbered
    }

    fn units_live(&mut self, id: InstrId, side: fn(&Step) -> &Arc<UnitSet>) -> Arc<UnitSet> {
        let Some(block) = self.function.block_of(id) else { return Arc::new(UnitSet::new(&self.target)) };
        let live_out = self.units_live_out(block);
        if self.function.opcode(id).is_debug() {
            return self.function.next_code(id).map_or(live_out, |next| self.units_live_before(next));
        }
        side(self.walks.step(&self.function, &self.target, &mut self.masks, (block, id), live_out)).clone()
    }

    fn totals(&mut self) -> &Totals {
        self.catch_up();
        let Self { function, target, masks, census, .. } = self;
        let (census, totals) = census.get_or_insert_with(|| {
            let census = Census::new(function);
            let totals = census.totals(function, target, masks);
            (census, totals)
        });
        if census.take_news() {
            *totals = census.totals(function, target, masks);
        }
        totals
    }
}
