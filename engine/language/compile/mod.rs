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
mod unit;
mod unpack;

use super::program::{Code, Program};
use super::syntax::ast::Span;
use super::value::Value;
use builder::Builder;
pub use op::{Action, Callee, DISCARD, Label, Miss, NOWHERE, Op, Outline, Register, Site, UNPACKED, put};
pub use unit::{OpSpans, Unit};

/// What has been compiled of a pass.
pub struct Compiled<'p> {
    pub ops: Vec<Op>,
    /// For each unit that has been loaded, its first operation and where its operations are in the rules.
    spans: Vec<(Label, OpSpans)>,
    /// One for each routine, then one for each global, then the pass itself.
    pub units: Vec<Option<Loaded>>,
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

/// Where a unit has come to lie.
pub struct Loaded {
    pub entry: Label,
    pub parameters: Box<[Register]>,
    pub frame: [Register; 2],
}

impl<'p> Compiled<'p> {
    /// Also gives the first registers: [`DISCARD`], and one for each global.
    pub fn new(program: &'p Program, probes: Probes) -> (Self, Vec<Value>) {
        let units = (0..unit_count(program)).map(|_| None).collect();
        // Growing would copy them, and leave a hole in the heap.
        let size = (24 * program.routines.len()).min(1 << 15);
        let (ops, spans) = (Vec::with_capacity(size), Vec::new());
        (Self { ops, spans, units, program, probes }, vec![Value::NONE; 1 + program.globals.len()])
    }

    /// Loads a unit if that has not been done, and adds the registers that it needs.
    pub fn unit(&mut self, number: usize, registers: &mut Vec<Value>) -> &Loaded {
        let is_plain = self.is_plain(number);
        self.units[number].get_or_insert_with(|| {
            let mut unit = compile(self.program, &self.probes, number);
            let (first_op, first_own) = (self.ops.len() as Label, 1 + self.program.globals.len() as Register);
            let shift = registers.len() as Register - first_own;
            let relocate = |it: &mut Register| *it += if *it >= first_own { shift } else { 0 };
            for op in &mut unit.ops {
                let site = &mut op.site;
                site.inputs.iter_mut().chain([&mut site.out]).for_each(relocate);
                site.leading.iter_mut().zip(&site.inputs).for_each(|(leading, input)| *leading = *input);
                (site.next, site.otherwise) =
                    (site.next.saturating_add(first_op), site.otherwise.saturating_add(first_op));
                if is_plain && matches!(op.action, Action::Return) {
                    op.set_action(Action::ReturnPlain);
                }
            }
            unit.parameters.iter_mut().for_each(relocate);
            self.ops.append(&mut unit.ops);
            self.spans.push((first_op, unit.spans));
            registers.append(&mut unit.literals);
            let frame = [0, unit.frame_size].map(|offset| registers.len() as Register + offset);
            registers.resize(frame[1] as usize, Value::NONE);
            Loaded { entry: first_op + unit.entry, parameters: unit.parameters, frame }
        })
    }

    /// The place in the rules of an operation.
    pub fn span(&self, at: Label) -> Span {
        let unit = self.spans.iter().rfind(|(first_op, _)| *first_op <= at);
        unit.and_then(|(first_op, spans)| spans.get(at - first_op)).unwrap_or_default()
    }

    /// Makes a call enter its unit.
    pub fn link(&mut self, at: Label, registers: &mut Vec<Value>) {
        let Action::Call(unit) = self.ops[at as usize].action else { return };
        let is_debug = self.program.routines.get(unit as usize).is_some_and(|routine| routine.debug);
        let &Loaded { entry, ref parameters, frame } = self.unit(unit as usize, registers);
        let parameters = parameters.clone();
        let (is_plain, op) = (self.is_plain(unit as usize), &mut self.ops[at as usize]);
        op.site.inputs = [&op.site.inputs[..], &parameters].concat().into();
        let callee = Callee { unit, entry, frame, is_debug };
        op.set_action(if is_plain { Action::EnterPlain(callee) } else { Action::Enter(callee) });
    }

    /// Whether a unit is a routine that is never running when it is called, and not a debug routine.
    fn is_plain(&self, unit: usize) -> bool {
        self.program.routines.get(unit).is_some_and(|routine| !routine.debug && !routine.may_recur)
    }
}

pub fn unit_count(program: &Program) -> usize {
    program.routines.len() + program.globals.len() + 1
}

/// Decodes the unit, if the build has compiled it.
pub fn compile(program: &Program, probes: &Probes, number: usize) -> Unit {
    let trees = match &program.code {
        Code::Trees(trees) => trees,
        Code::Precompiled(units) => {
            assert!(*probes == Probes::default(), "a precompiled pass has no probes");
            return postcard::from_bytes(units[number]).expect("the build encoded a unit");
        }
    };
    let mut builder = Builder::new(program, trees, probes);
    let parameters = super::with_stack_for_trees(|| match number.checked_sub(program.routines.len()) {
        None => builder.routine(number),
        Some(global) if global < program.globals.len() => builder.constant_unit(global),
        Some(_) => builder.pass(),
    });
    builder.finish(parameters)
}
