//! Compiles a checked pass to operations on registers, one routine at a time and only once it is called.
//!
//! Backtracking becomes jumps, small functions are inlined, and a built-in reads its arguments where they lie.
//! Each routine has registers of its own, so a call needs no new frame unless the routine is running already.

mod builder;
mod expr;
mod op;
mod query;
mod quote;
mod release;
mod routine;
mod stmt;
mod unpack;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::program::Program;
use super::syntax::ast::Span;
use super::value::Value;
use builder::Builder;
pub use op::{Action, Callee, DISCARD, Label, NOWHERE, Op, Outline, Register, Site, put};

/// What has been compiled of a pass.
pub struct Compiled<'p> {
    pub ops: Vec<Op<'p>>,
    /// The place in the rules of each operation.
    pub spans: Vec<Span>,
    /// One for each routine, then one for each global, then the pass itself.
    pub units: Vec<Option<Unit>>,
    program: &'p Program,
    probes: Probes,
    may_recur: Vec<bool>,
}

/// What the code must record besides doing its work.
#[derive(Clone, Default, PartialEq)]
pub struct Probes {
    pub timed: bool,
    /// The name of the rule to explain.
    pub explain: Option<String>,
}

pub struct Unit {
    pub entry: Label,
    pub parameters: Box<[Register]>,
    pub frame: [Register; 2],
}

impl<'p> Compiled<'p> {
    /// Also gives the first registers: [`DISCARD`], and one for each global.
    pub fn new(program: &'p Program, probes: Probes) -> (Self, Vec<Value>) {
        let units = (0..=program.routines.len() + program.globals.len()).map(|_| None).collect();
        // Growing would copy them, and leave a hole in the heap.
        let size = program.routines.iter().map(|routine| routine.size).sum::<usize>().min(1 << 16) / 2;
        let compiled = Self {
            ops: Vec::with_capacity(size),
            spans: Vec::with_capacity(size),
            units,
            program,
            probes,
            may_recur: may_recur(program),
        };
        (compiled, vec![Value::NONE; 1 + program.globals.len()])
    }

    /// Compiles a unit if that has not been done, and adds the registers that it needs.
    pub fn unit(&mut self, number: usize, registers: &mut Vec<Value>) -> &Unit {
        let is_plain = self.is_plain(number);
        self.units[number].get_or_insert_with(|| {
            let program = self.program;
            let mut builder = Builder::new(program, &self.probes, registers);
            let parameters =
                super::with_stack_for_trees(|| match number.checked_sub(program.routines.len()) {
                    None => builder.routine(number),
                    Some(global) if global < program.globals.len() => builder.constant_unit(global),
                    Some(_) => builder.pass(),
                });
            let first = self.ops.len();
            let unit = builder.finish(parameters, &mut self.ops, &mut self.spans);
            for op in
                self.ops[first..].iter_mut().filter(|op| is_plain && matches!(op.action, Action::Return))
            {
                op.set_action(Action::ReturnPlain);
            }
            unit
        })
    }

    /// Makes a call enter its unit.
    pub fn link(&mut self, at: Label, registers: &mut Vec<Value>) {
        let Action::Call(unit) = self.ops[at as usize].action else { return };
        let is_debug = self.program.routines.get(unit as usize).is_some_and(|routine| routine.debug);
        let &Unit { entry, ref parameters, frame } = self.unit(unit as usize, registers);
        let parameters = parameters.clone();
        let (is_plain, op) = (self.is_plain(unit as usize), &mut self.ops[at as usize]);
        op.site.inputs = [&op.site.inputs[..], &parameters].concat().into();
        let callee = Callee { unit, entry, frame, is_debug };
        op.set_action(if is_plain { Action::EnterPlain(callee) } else { Action::Enter(callee) });
    }

    /// Whether a unit is a routine that is never running when it is called, and not a debug routine.
    fn is_plain(&self, unit: usize) -> bool {
        self.program.routines.get(unit).is_some_and(|routine| !routine.debug && !self.may_recur[unit])
    }
}

/// For each routine, whether it can be called while it runs: by itself, or in computing a constant that it asks for.
fn may_recur(program: &Program) -> Vec<bool> {
    let mut calls = DiGraph::<(), ()>::with_capacity(program.routines.len(), 4 * program.routines.len());
    program.routines.iter().for_each(|_| _ = calls.add_node(()));
    let mut may_recur = vec![false; program.routines.len()];
    for (caller, routine) in program.routines.iter().enumerate() {
        routine
            .calls
            .iter()
            .for_each(|&callee| _ = calls.add_edge(NodeIndex::new(caller), NodeIndex::new(callee), ()));
        may_recur[caller] = routine.calls.contains(&caller);
    }
    let mut search = Dfs::empty(&calls);
    search.stack.extend(program.initialisers.iter().map(|&callee| NodeIndex::new(callee)));
    let cycles = kosaraju_scc(&calls).into_iter().filter(|cycle| cycle.len() > 1).flatten();
    cycles.chain(search.iter(&calls)).for_each(|routine| may_recur[routine.index()] = true);
    may_recur
}
