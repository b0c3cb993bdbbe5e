//! The evaluator: runs a checked pass on one function.

mod call;
mod expr;
mod observe;
mod operator;
mod pattern;
mod query;
mod show;
mod strategy;
mod template;

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::program::Program;
use super::syntax::ast::Span;
use super::value::{List, Value};
use crate::analysis::Analysed;
use crate::diagnostic::{Diagnostic, Source};
use crate::mir::{Function, InstrId};
use crate::rewrite;
use crate::target::Target;

pub use observe::Change;
pub use template::operand_from;

#[derive(Clone, Debug)]
pub struct RunOptions {
    /// The most calls, and turns of loops and generators, for one function.
    pub steps: u64,
    /// Stop, without an error, where one more rule than this would fire.
    pub firings: Option<u64>,
    /// Measure the time of each rule.
    pub timed: bool,
    /// Record what each firing changes.
    pub trace: bool,
    /// Say why the rule with this name does not fire.
    pub explain: Option<String>,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { steps: 1_000_000_000, firings: None, timed: false, trace: false, explain: None }
    }
}

/// What a pass did to a function.
#[derive(Debug, Default)]
pub struct Run {
    /// Warnings and explanations.
    pub messages: Vec<Diagnostic>,
    pub trace: Vec<Change>,
    /// How many rules fired, not counting those that another rule ran.
    pub firings: u64,
    pub last: Option<Firing>,
    /// Indexed like the program's routines.
    pub rules: Vec<RuleStats>,
    /// False if the pass was stopped while its code named something that it had removed.
    pub is_whole: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RuleStats {
    pub firings: u64,
    /// How often it came near to firing, if it is the rule to explain.
    pub misses: usize,
    pub time: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct Firing {
    /// An index into the program's routines.
    pub rule: usize,
    /// Where the instruction or block that it fired on starts in the input.
    pub offset: Option<u32>,
}

/// Why a pass did not finish.
#[derive(Debug)]
pub struct Failure {
    pub diagnostic: Diagnostic,
    /// The input does not meet what the pass requires.
    pub of_input: bool,
}

impl Failure {
    pub fn of_input(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, of_input: true }
    }

    pub fn of_pass(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, of_input: false }
    }
}

/// Runs a pass on a function that was read from `source`. After a failure the function is of no further use.
pub fn run(
    program: &Program,
    code: &mut Analysed,
    source: &Source,
    options: &RunOptions,
) -> Result<Run, Failure> {
    let (target, function) = (Arc::clone(code.target()), code.function());
    let has_debug = function
        .blocks()
        .flat_map(|block| function.all_instrs(block))
        .any(|id| function.instr(id).is_debug());
    let mut machine = Machine {
        program,
        target: &target,
        source,
        has_debug,
        traced: options.trace.then(|| crate::mir::function_text(function, &target)),
        edited: false,
        misses: Vec::new(),
        code,
        options,
        stack: Vec::new(),
        base: 0,
        depth: 0,
        steps_left: options.steps,
        state: Vec::new(),
        cache: FxHashMap::default(),
        in_debug: false,
        rule_depth: 0,
        fired: 0,
        subject: Value::None,
        returned: Value::None,
        failure: None,
        run: Run { rules: vec![RuleStats::default(); program.routines.len()], ..Run::default() },
    };
    let stopped = machine.start().is_err();
    machine.trace(None);
    if let Some(failure) = machine.failure {
        return Err(failure);
    }
    let mut run = machine.run;
    run.messages.extend(machine.misses.into_iter().map(|(_, note)| note));
    match rewrite::finish(code) {
        Err(fault) if !stopped => {
            let message = format!("after {}, in `{}`: {}", program.name, code.function().name, fault.message);
            Err(Failure::of_pass(point_at(Diagnostic::error(message), source, fault.offset, "")))
        }
        finished => Ok(Run { is_whole: finished.is_ok(), ..run }),
    }
}

pub struct Machine<'a> {
    pub program: &'a Program,
    pub target: &'a Target,
    pub code: &'a mut Analysed,
    pub run: Run,
    /// Whether a debug rule or a debug action is running.
    pub in_debug: bool,
    /// Whether the function had debug instructions when the pass started.
    pub has_debug: bool,
    source: &'a Source,
    options: &'a RunOptions,
    /// The local variables of every running routine. Those of the innermost start at `base`.
    stack: Vec<Value>,
    base: usize,
    depth: usize,
    steps_left: u64,
    /// Indexed like the program's globals.
    state: Vec<Value>,
    /// The results of cached functions since the last edit.
    cache: FxHashMap<(usize, List), Value>,
    /// The function as the trace last showed it, and whether it has been edited since.
    traced: Option<String>,
    edited: bool,
    /// The explanations so far, each with the number of conditions that held.
    misses: Vec<(usize, Diagnostic)>,
    rule_depth: usize,
    /// Counts the firings of ordinary rules at any depth, so that `repeat` can tell when they cease.
    fired: u64,
    /// The first argument of the innermost rule, which messages point at.
    subject: Value,
    returned: Value,
    failure: Option<Failure>,
}

/// Why evaluation unwinds. What goes with it is left in the machine, which keeps results small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    Break,
    Continue,
    Return,
    /// A failure, or the limit on firings.
    End,
}

type Flow<T = Value> = Result<T, Stop>;

impl Machine<'_> {
    pub fn function(&self) -> &Function {
        self.code.function()
    }

    pub fn function_mut(&mut self) -> &mut Function {
        self.code.function_mut()
    }

    /// Forgets what was computed from the function, which is about to change.
    pub fn before_edit(&mut self) {
        self.edited = true;
        if !self.cache.is_empty() {
            self.cache = FxHashMap::default();
        }
    }

    /// Adds the place in the input of an instruction or a block, or else of the function, to a message.
    pub fn point_at(&self, diagnostic: Diagnostic, subject: &Value) -> Diagnostic {
        let function = self.function();
        let offset = self.offset_of(subject).unwrap_or(function.offset);
        point_at(diagnostic, self.source, offset, &format!("in `{}`", function.name))
    }

    fn offset_of(&self, subject: &Value) -> Option<u32> {
        let of_instr = |id: InstrId| self.function().instr(id).offset;
        match *subject {
            Value::Instr(id) | Value::OperandOf(id, _) => of_instr(id),
            Value::Block(block) => self.function().block(block).offset,
            _ => None,
        }
    }

    fn start(&mut self) -> Flow<()> {
        let program = self.program;
        for global in &program.globals {
            let first = if global.is_state { self.enter(&global.initial)? } else { Value::None };
            self.state.push(first);
        }
        program.strategy.iter().try_for_each(|strategy| self.enter(strategy).map(drop))
    }

    /// Ends the pass with a fault of the rule at `span`.
    #[cold]
    fn fail(&mut self, diagnostic: Diagnostic, span: Span) -> Stop {
        let names_input = diagnostic.location().is_some();
        let diagnostic = self.program.point(diagnostic, span, "");
        let diagnostic = if names_input { diagnostic } else { self.point_at(diagnostic, &self.subject) };
        self.failure = Some(Failure::of_pass(diagnostic));
        Stop::End
    }

    #[inline]
    fn step(&mut self, span: Span) -> Flow<()> {
        if self.steps_left == 0 {
            return Err(self.out_of_steps(span));
        }
        self.steps_left -= 1;
        Ok(())
    }

    #[cold]
    fn out_of_steps(&mut self, span: Span) -> Stop {
        let message = format!("{} took more than {} steps", self.program.name, self.options.steps);
        self.fail(
            Diagnostic::error(message).help("if it is not in an endless loop, raise `--max-steps`"),
            span,
        )
    }
}

/// Points at the rest of the line that starts at `offset`.
pub fn point_at(diagnostic: Diagnostic, source: &Source, offset: u32, label: &str) -> Diagnostic {
    diagnostic.labelled(source, offset as usize..source.text.len(), label)
}
