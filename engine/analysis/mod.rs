//! Facts derived from a function: its CFG, dominators, loops and frequencies, and where its registers are live.
//!
//! Nothing outside this module updates an analysis. [`Analysed`] owns the function and reads its journal
//! before it answers. Indexes that follow the journal (positions, occurrences, predecessors) digest the
//! code into salsa's inputs, and the analyses are queries of those. None sees a debug instruction.

mod accesses;
mod avoiding;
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
mod numbers;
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
mod virtuals;
mod watched;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use accesses::{is_early, phi_source};
use census::{Census, Totals};
pub use cfg::Cfg;
pub use demand::Demand;
pub use dominators::Dominators;
pub use frequencies::Frequencies;
use inputs::Inputs;
pub use inputs::Spare;
pub use interval::{Interval, Range, Segment, Value};
use latest::{Answer, Latest, renewed};
pub use listing::{Bundle, Listing, Mention, by_member};
pub use loops::Loops;
use numbers::Numbers;
pub use occurrences::Occurrence;
use physical::{Step, Walks};
pub use point::{Point, bundle, bundle_head};
use predecessors::Predecessors;
pub use roles::Roles;
pub use shortcuts::{Renumbered, Shortcuts, WORTHWHILE_BLOCKS};
pub use units::{Masks, UnitSet, is_mask, listed_in_mask, listed_units, physical_operands};
use virtuals::Virtuals;
use watched::Watched;

use crate::mir::{BlockId, Function, InstrId, LiveIn, OperandValue};
use crate::target::{LaneMask, PhysReg, Target};

/// A function with its analyses, for one thread. Each part is built when it is first asked for.
pub struct Analysed {
    function: Function,
    target: Arc<Target>,
    virtuals: Virtuals,
    /// Is the journal empty, with everything below up to date with it?
    is_current: bool,
    predecessors: Option<Predecessors>,
    census: Option<(Census, Totals)>,
    watched: Option<Watched>,
    numbers: Option<Numbers>,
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
            virtuals: Virtuals::default(),
            predecessors: None,
            census: None,
            watched: None,
            numbers: None,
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
        (self.is_current, self.virtuals.is_current) = (false, false);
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
        self.catch_up_virtuals();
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
        let mut changes = self.function.take_changes();
        let function = &self.function;
        if let Some(index) = &mut self.predecessors {
            index.update(function, &changes);
        }
        if let Some((census, _)) = &mut self.census {
            census.update(function, &changes);
        }
        if let Some(inputs) = &mut self.inputs {
            inputs.update(function, &changes);
        }
        if let Some(watched) = &mut self.watched {
            watched.update(function, &self.target, &changes);
        }
        if let Some(numbers) = &mut self.numbers {
            numbers.update(function, &changes);
        }
        self.walks.update(function, &changes);
        self.virtuals.defer(&mut changes);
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

    /// The register masks that operands are, in no stated order.
    pub fn masks_used(&mut self) -> &FxHashSet<OperandValue> {
        &self.totals().masks
    }

    /// Units do not tell all: a mask may keep `$xmm6`, which has every unit of `$ymm6`.
    pub fn is_clobbered(&mut self, reg: PhysReg) -> bool {
        self.totals();
        let Self { function, target, masks, census, .. } = self;
        census
            .iter()
            .flat_map(|(_, totals)| &totals.masks)
            .any(|&mask| !masks.preserves(function, target, mask, reg))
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
        let Self { function, target, census, .. } = self;
        let (census, totals) = census.get_or_insert_with(|| {
            let census = Census::new(function);
            let totals = census.totals(target);
            (census, totals)
        });
        if census.take_news() {
            *totals = census.totals(target);
        }
        totals
    }
}
