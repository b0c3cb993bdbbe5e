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

use super::program::Program;
use super::syntax::ast::Span;
use super::value::Value;
use builder::Builder;
pub use op::{Action, Callee, DISCARD, Label, NOWHERE, Op, Register, Site, put};

/// What has been compiled of a pass.
pub struct Compiled<'p> {
    pub ops: Vec<Op<'p>>,
    /// The place in the rules of each operation.
    pub spans: Vec<Span>,
    /// One for each routine, then one for each global, then the pass itself.
    pub units: Vec<Option<Unit>>,
    program: &'p Program,
    probes: Probes,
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
        let compiled = Self { ops: Vec::new(), spans: Vec::new(), units, program, probes };
        (compiled, vec![Value::NONE; 1 + program.globals.len()])
    }

    /// Compiles a unit if that has not been done, and adds the registers that it needs.
    pub fn unit(&mut self, number: usize, registers: &mut Vec<Value>) -> &Unit {
        self.units[number].get_or_insert_with(|| {
            let program = self.program;
            let mut builder = Builder::new(program, &self.probes, registers);
            let parameters =
                super::with_stack_for_trees(|| match number.checked_sub(program.routines.len()) {
                    None => builder.routine(number),
                    Some(global) if global < program.globals.len() => builder.constant_unit(global),
                    Some(_) => builder.pass(),
                });
            builder.finish(parameters, &mut self.ops, &mut self.spans)
        })
    }

    /// Makes a call enter its unit.
    pub fn link(&mut self, at: Label, registers: &mut Vec<Value>) {
        let Action::Call(unit) = self.ops[at as usize].action else { return };
        let is_debug = self.program.routines.get(unit as usize).is_some_and(|routine| routine.debug);
        let &Unit { entry, ref parameters, frame } = self.unit(unit as usize, registers);
        let parameters = parameters.clone();
        let op = &mut self.ops[at as usize];
        op.site.inputs = [&op.site.inputs[..], &parameters].concat().into();
        op.action = Action::Enter(Callee { unit, entry, frame, is_debug });
        op.run = super::eval::function_of(op.action, op.site.inputs.len());
    }
}
