//! The salsa database: its inputs, and the queries of them.
//!
//! The inputs are small digests of the code, one for the CFG, one for each virtual register that is live
//! across blocks, and one for each block's exit. No query sees an instruction, and none calls itself.

use std::cell::Cell;
use std::sync::Arc;

use super::accesses::Accesses;
use super::cfg::Shape;
use super::crossing::Paths;
use super::roles::Roles;
use super::shortcuts::Shortcuts;
use super::{Cfg, Dominators, Frequencies, Interval, Loops, UnitSet, ranges};
use crate::mir::{LiveIn, Probability};
use crate::target::Target;

#[salsa::db]
pub struct Database {
    storage: salsa::Storage<Self>,
    target: Arc<Target>,
    /// The queries that have run.
    #[cfg(test)]
    pub executed: Arc<std::sync::Mutex<Vec<salsa::DatabaseKeyIndex>>>,
}

#[salsa::db]
pub trait Db: salsa::Database {
    fn target(&self) -> &Target;
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn target(&self) -> &Target {
        &self.target
    }
}

impl Database {
    #[cfg(not(test))]
    pub fn new(target: Arc<Target>) -> Self {
        Self { storage: salsa::Storage::new(None), target }
    }

    #[cfg(test)]
    pub fn new(target: Arc<Target>) -> Self {
        let executed = Arc::<std::sync::Mutex<Vec<_>>>::default();
        let log = executed.clone();
        let record = move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(database_key);
            }
        };
        Self { storage: salsa::Storage::new(Some(Box::new(record))), target, executed }
    }
}

#[salsa::input]
pub struct Graph {
    pub shape: Shape,
    pub probabilities: Vec<Probability>,
}

#[salsa::input]
pub struct Register {
    pub accesses: Accesses,
    #[returns(copy)]
    pub graph: Graph,
    #[returns(copy)]
    pub takes_shortcuts: bool,
}

#[salsa::input]
pub struct Frame {
    pub roles: Roles,
}

#[salsa::input]
pub struct Exit {
    /// The live-ins of the block's successors.
    pub wanted: Vec<LiveIn>,
    pub returns: bool,
    #[returns(copy)]
    pub frame: Frame,
}

#[salsa::tracked]
pub fn cfg(db: &dyn Db, graph: Graph) -> Arc<Cfg> {
    Arc::new(Cfg::new(graph.shape(db).clone()))
}

#[salsa::tracked]
pub fn dominators(db: &dyn Db, graph: Graph) -> Arc<Dominators> {
    Arc::new(Dominators::forwards(cfg(db, graph)))
}

#[salsa::tracked]
pub fn post_dominators(db: &dyn Db, graph: Graph) -> Arc<Dominators> {
    Arc::new(Dominators::backwards(cfg(db, graph)))
}

#[salsa::tracked]
pub fn loops(db: &dyn Db, graph: Graph) -> Arc<Loops> {
    Arc::new(Loops::new(cfg(db, graph), || &**dominators(db, graph)))
}

#[salsa::tracked]
pub fn frequencies(db: &dyn Db, graph: Graph) -> Arc<Frequencies> {
    Arc::new(Frequencies::new(cfg(db, graph), loops(db, graph), graph.probabilities(db)))
}

#[salsa::tracked]
pub fn shortcuts(db: &dyn Db, graph: Graph) -> Arc<Shortcuts> {
    Arc::new(Shortcuts::new(cfg(db, graph), dominators(db, graph)))
}

/// Also gives the number of blocks that its searches visited.
#[salsa::tracked(no_eq)]
pub fn interval(db: &dyn Db, register: Register) -> (Arc<Interval>, usize) {
    let graph = register.graph(db);
    let shortcuts = register.takes_shortcuts(db).then(|| &**shortcuts(db, graph));
    let paths = Paths { cfg: cfg(db, graph), shortcuts, visited: &Cell::new(0) };
    let interval = ranges::interval(register.accesses(db), Some(paths)).expect("it has the CFG");
    (Arc::new(interval), paths.visited.get())
}

#[salsa::tracked]
pub fn reserved(db: &dyn Db, frame: Frame) -> Arc<UnitSet> {
    let target = db.target();
    let roles = frame.roles(db);
    let usual = target.reserved().iter().filter(|register| !roles.unreserved.contains(register));
    Arc::new(UnitSet::of(target, usual.chain(&roles.reserved).copied()))
}

#[salsa::tracked]
pub fn pristine(db: &dyn Db, frame: Frame) -> Arc<UnitSet> {
    Arc::new(frame.roles(db).pristine(db.target()))
}

#[salsa::tracked]
pub fn units_live_out(db: &dyn Db, exit: Exit) -> Arc<UnitSet> {
    let (target, frame) = (db.target(), exit.frame(db));
    let mut live = UnitSet::clone(pristine(db, frame));
    exit.wanted(db).iter().for_each(|&live_in| live.add_live_in(target, live_in));
    if *exit.returns(db) {
        frame.roles(db).restored().for_each(|register| live.add(target, register));
    }
    Arc::new(live)
}
