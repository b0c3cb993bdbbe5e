//! Brings the database's inputs up to date, each only when a query needs it and only if it differs.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use salsa::Setter;

use super::accesses::Accesses;
use super::cfg::Shape;
use super::database::{self, Database, Exit, Frame, Graph, Register};
use super::physical::returns;
use super::roles::Roles;
use super::{Interval, Shortcuts};
use crate::mir::{BlockId, Change, Function, LiveIn, Slot, VReg};
use crate::target::Target;

pub struct Inputs {
    pub db: Database,
    /// See [`Spare`].
    load: usize,
    graph: Input<Graph>,
    frame: Input<Frame>,
    exits: Vec<Input<Exit>>,
    registers: Vec<Option<Register>>,
    /// How many blocks the searches for intervals have visited since the CFG's shape changed.
    visited: usize,
    /// The stack objects on which the frame's input depends.
    telling_slots: FxHashSet<Slot>,
    /// Count the changes that can affect each kind of input.
    pub graph_version: u64,
    pub frame_version: u64,
    exit_version: u64,
}

/// A database that no function is using. Making one costs as much as a pass on a small function, so the next
/// function adds inputs of its own to it, and never sees the old ones.
pub struct Spare {
    db: Database,
    /// How many blocks and registers the functions had whose inputs it still holds.
    load: usize,
}

/// A database that holds more than this is dropped.
const MAX_LOAD: usize = 1000;

impl Spare {
    pub fn new(target: Arc<Target>) -> Self {
        Self { db: Database::new(target), load: 0 }
    }
}

/// An input, and the version at which it was last compared with the function.
type Input<T> = Option<(T, u64)>;

impl Inputs {
    pub fn new(Spare { db, load }: Spare) -> Self {
        Self {
            db,
            load,
            graph: None,
            frame: None,
            exits: Vec::new(),
            registers: Vec::new(),
            visited: 0,
            telling_slots: FxHashSet::default(),
            graph_version: 0,
            frame_version: 0,
            exit_version: 0,
        }
    }

    pub fn into_spare(self, function: &Function) -> Option<Spare> {
        let load = self.load + 1 + function.block_limit() + self.registers.iter().flatten().count();
        (load <= MAX_LOAD).then_some(Spare { db: self.db, load })
    }

    pub fn update(&mut self, function: &Function, changes: &[Change]) {
        for change in changes {
            match change {
                Change::Successors(_) | Change::Layout(_) => {
                    self.graph_version += 1;
                    self.exit_version += 1;
                }
                Change::LiveIns(_) => self.exit_version += 1,
                Change::Properties => self.frame_version += 1,
                Change::Slot(slot) => {
                    let tells = function.stack.get(slot).is_some_and(Roles::depend_on);
                    self.frame_version += u64::from(tells || self.telling_slots.contains(slot));
                }
                _ => {}
            }
        }
    }

    pub fn graph(&mut self, function: &Function) -> Graph {
        let db = &mut self.db;
        let graph = match self.graph {
            Some((graph, version)) if version == self.graph_version => return graph,
            Some((graph, _)) => {
                let (shape, probabilities) = Shape::of(function);
                if *graph.shape(db) != shape {
                    graph.set_shape(db).to(shape);
                    self.visited = 0;
                }
                if *graph.probabilities(db) != probabilities {
                    graph.set_probabilities(db).to(probabilities);
                }
                graph
            }
            None => {
                let (shape, probabilities) = Shape::of(function);
                Graph::new(db, shape, probabilities)
            }
        };
        self.graph.insert((graph, self.graph_version)).0
    }

    /// The register's input as it stands.
    #[cfg(test)]
    pub fn known_register(&self, reg: VReg) -> Option<Register> {
        *self.registers.get(reg.index())?
    }

    /// The interval of a register that is live across blocks.
    pub fn interval(&mut self, function: &Function, reg: VReg, accesses: Accesses) -> Arc<Interval> {
        let graph = self.graph(function);
        let takes_shortcuts = Shortcuts::would_pay(function.block_limit(), self.visited);
        if self.registers.len() <= reg.index() {
            self.registers.resize(reg.index() + 1, None);
        }
        let db = &mut self.db;
        let register = match self.registers[reg.index()] {
            Some(register) => {
                if *register.accesses(db) != accesses {
                    register.set_accesses(db).to(accesses);
                }
                if register.takes_shortcuts(db) != takes_shortcuts {
                    register.set_takes_shortcuts(db).to(takes_shortcuts);
                }
                register
            }
            None => *self.registers[reg.index()].insert(Register::new(db, accesses, graph, takes_shortcuts)),
        };
        let (interval, visited) = database::interval(db, register);
        self.visited += visited;
        interval.clone()
    }

    pub fn frame(&mut self, function: &Function, target: &Target) -> Frame {
        let frame = match self.frame {
            Some((frame, version)) if version == self.frame_version => return frame,
            Some((frame, _)) => {
                let roles = Roles::of(function, target);
                if *frame.roles(&self.db) != roles {
                    frame.set_roles(&mut self.db).to(roles);
                }
                frame
            }
            None => Frame::new(&self.db, Roles::of(function, target)),
        };
        let telling = function.stack.iter().filter(|(_, object)| Roles::depend_on(object));
        self.telling_slots = telling.map(|(&slot, _)| slot).collect();
        self.frame.insert((frame, self.frame_version)).0
    }

    pub fn exit(&mut self, function: &Function, target: &Target, block: BlockId) -> Exit {
        let frame = self.frame(function, target);
        let returns = returns(function, target, block);
        let db = &mut self.db;
        self.exits.resize(function.block_limit(), None);
        let exit = match self.exits[block.index()] {
            Some((exit, version)) => {
                if version != self.exit_version
                    && let wanted = wanted(function, block)
                    && *exit.wanted(db) != wanted
                {
                    exit.set_wanted(db).to(wanted);
                }
                if *exit.returns(db) != returns {
                    exit.set_returns(db).to(returns);
                }
                exit
            }
            None => Exit::new(db, wanted(function, block), returns, frame),
        };
        self.exits[block.index()].insert((exit, self.exit_version)).0
    }
}

fn wanted(function: &Function, block: BlockId) -> Vec<LiveIn> {
    let successors = function.block(block).successors.iter().filter(|edge| function.has_block(edge.to));
    successors.flat_map(|edge| &function.block(edge.to).live_ins).copied().collect()
}
