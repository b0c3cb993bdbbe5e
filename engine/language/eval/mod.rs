//! The evaluator: runs a compiled pass on one function.

mod cache;
mod call;
mod constant;
mod execute;
mod observe;
mod operator;
mod path;
mod pattern;
mod show;
mod sort;
mod template;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::compile::{Compiled, Probes};
use super::program::Program;
use super::value::{OperandOf, Value, guard};
use crate::analysis::Analysed;
use crate::diagnostic::{Diagnostic, Source};
use crate::limits::{ADDITIONS, CALL_DEPTH, SECONDS};
use crate::mir::{BlockId, Function, InstrId};
use crate::rewrite;
use crate::target::Target;

use cache::Cache;
use call::Frame;
use execute::Pause;
pub use execute::function_of;
pub use observe::Change;
pub use operator::{bounded, within_limit};
pub use template::operand_from;

/// How many steps pass between two looks at the clock.
const STEPS_PER_LOOK: u64 = 256;
/// For each part of a function, a pass may make so many before they count against the limit.
const FREE_ADDITIONS: usize = 16;
/// A warning counts as one more addition for so many bytes.
const BYTES_PER_ADDITION: usize = 256;
/// The analyses catch up with a journal that is longer, even if nothing asks for them.
const LONG_JOURNAL: usize = 1 << 22;

#[derive(Clone, Debug)]
pub struct RunOptions {
    /// The most calls, and turns of loops and generators, for one function.
    pub steps: u64,
    /// No more rules than this fire, and that is no error.
    pub firings: Option<u64>,
    pub ending: Ending,
    /// Once this is set, the pass fails at its next look at the clock.
    pub is_cancelled: Option<Arc<AtomicBool>>,
    /// Measure the time of each rule.
    pub timed: bool,
    /// Record what each firing changes.
    pub trace: bool,
    /// Say why the rule with this name does not fire.
    pub explain: Option<String>,
}

/// How a pass ends that has had all the firings that it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    AtOnce,
    AtNextFiring,
    /// Its statements run to their end, and each rule fails.
    Finish,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            steps: 1_000_000_000,
            firings: None,
            ending: Ending::AtNextFiring,
            is_cancelled: None,
            timed: false,
            trace: false,
            explain: None,
        }
    }
}

impl RunOptions {
    pub(super) fn probes(&self) -> Probes {
        Probes { timed: self.timed, explain: self.explain.clone() }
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
    pub steps: u64,
    /// Indexed like the program's routines.
    pub rules: Vec<RuleStats>,
    /// False if the pass was stopped while its code named something that it had removed.
    pub is_whole: bool,
    pub times: Times,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// Compiling and running the rules, with the analyses that they ask for.
    pub rules: Duration,
    /// What the engine does after every pass: above all, deriving `killed` and `dead` flags.
    pub flags: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RuleStats {
    pub firings: u64,
    /// How often it came near to firing, if it is the rule to explain.
    pub misses: usize,
    pub time: Duration,
    /// How many rules had fired when this one last did.
    last_fired: u64,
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
    /// The pass itself said so, by `require`, `ensure` or `refuse`.
    pub is_refusal: bool,
    /// What the rules of each pass did to the function up to there.
    pub rules: Vec<Vec<RuleStats>>,
    /// The trace of the function up to there, if one was asked for.
    pub trace: String,
    /// The last warnings and explanations for the function, which may tell how it came to fail.
    pub messages: Vec<Diagnostic>,
}

impl Failure {
    pub fn of_input(diagnostic: Diagnostic) -> Self {
        Self { of_input: true, ..Self::of_pass(diagnostic) }
    }

    pub fn of_pass(diagnostic: Diagnostic) -> Self {
        let (rules, trace, messages) = Default::default();
        Self { diagnostic, of_input: false, is_refusal: false, rules, trace, messages }
    }
}

/// Runs one pass on one function after another, and keeps what it has compiled. It belongs to one thread.
pub struct Runner<'p> {
    program: &'p Program,
    compiled: Compiled<'p>,
    registers: Vec<Value>,
    options: RunOptions,
    /// What a run that has failed did up to there.
    pub unfinished: Run,
}

impl<'p> Runner<'p> {
    pub fn new(program: &'p Program, options: RunOptions) -> Self {
        let (compiled, registers) = Compiled::new(program, options.probes());
        Self { program, compiled, registers, options, unfinished: Run::default() }
    }

    /// `source` is what the function was read from. After a failure the function is of no further use.
    pub fn run(&mut self, code: &mut Analysed, source: &Source) -> Result<Run, Failure> {
        let Self { program, compiled, registers, options, unfinished } = self;
        let (target, started) = (Arc::clone(code.target()), Instant::now());
        let _clock = guard::Clock::start(started);
        let mut machine = Machine::new(program, &target, code, source, options, compiled.units.len());
        let mut at = compiled.unit(compiled.units.len() - 1, registers).entry;
        let failure = loop {
            let pause;
            (at, pause) = machine.execute(&compiled.ops, registers, at);
            // What was computed after the time ran out is not to be trusted, a failure included.
            let pause = match pause {
                _ if guard::is_late() || machine.is_needless() => Pause::Failed(machine.out_of_time()),
                Pause::Spent => machine.refuel().map_or_else(Pause::Failed, |()| Pause::Spent),
                Pause::Halted => machine.check_additions().map_or_else(Pause::Failed, |()| Pause::Halted),
                other => other,
            };
            match pause {
                Pause::Halted => break None,
                Pause::Spent => {}
                Pause::Unlinked => compiled.link(at, registers),
                Pause::Failed(error) => {
                    let names_input = error.location().is_some();
                    let error = program.point(error, compiled.span(at), "");
                    let subject = machine.subject(registers);
                    break Some(if names_input { error } else { machine.point_at(error, &subject) });
                }
            }
        };
        machine.trace(None);
        machine.run.steps = options.steps.saturating_sub(machine.steps_left + machine.fuel);
        let (mut run, is_stopped, omits_killed) = (machine.run, machine.is_stopped, machine.omits_killed);
        run.messages.extend(machine.misses.into_iter().map(|(_, note)| note));
        if let Some(diagnostic) = failure {
            *unfinished = run;
            let (of_input, is_refusal) =
                (machine.is_fault_of_input, machine.has_refused && !guard::is_late());
            return Err(Failure { of_input, is_refusal, ..Failure::of_pass(diagnostic) });
        }
        let outset = machine.outset;
        let (rules, finished) = (started.elapsed(), rewrite::finish(code, &outset));
        if omits_killed {
            rewrite::clear_killed(code.function_mut());
        }
        run.times = Times { rules, flags: started.elapsed() - rules };
        match finished {
            Err(fault) if !is_stopped => {
                *unfinished = run;
                let message =
                    format!("after {}, in `{}`: {}", program.name, code.function().name, fault.message);
                Err(Failure::of_pass(point_at(Diagnostic::error(message), source, fault.offset, "")))
            }
            finished => Ok(Run { is_whole: finished.is_ok(), ..run }),
        }
    }
}

/// One run of a pass on one function, apart from the registers.
pub struct Machine<'a> {
    pub program: &'a Program,
    pub target: &'a Target,
    pub code: &'a mut Analysed,
    pub run: Run,
    /// Whether a debug rule or a debug action is running.
    pub in_debug: bool,
    pub omits_killed: bool,
    pub has_refused: bool,
    pub outset: rewrite::Outset,
    source: &'a Source,
    options: &'a RunOptions,
    /// The steps that are left before the next look at the limits, and after it.
    fuel: u64,
    steps_left: u64,
    most_frames: usize,
    /// One for each constant that is being computed.
    askers: Vec<constant::Asker>,
    /// How many parts the function and the warnings may come to.
    most_parts: usize,
    frames: Vec<Frame>,
    /// For each unit, whether a call of it has not returned.
    running: Vec<bool>,
    /// The registers of the calls that a recursive call has interrupted.
    saved: Vec<Value>,
    cache: Cache,
    pause: Pause,
    /// The function as the trace last showed it, and whether it has been edited since.
    traced: Option<crate::mir::Tracker>,
    edited: bool,
    /// When each running rule started, if rules are timed.
    clocks: Vec<Instant>,
    /// The explanations so far, each with the number of conditions that held.
    misses: Vec<(usize, Diagnostic)>,
    /// How many bodies of rules are running, and the firing of the outermost.
    rule_depth: usize,
    firing: Option<Firing>,
    /// Counts the firings of ordinary rules and of debug rules at any depth, so that `repeat` can tell when they cease.
    fired: [u64; 2],
    /// Whether the limit on firings has ended the pass.
    is_stopped: bool,
    is_fault_of_input: bool,
}

impl<'a> Machine<'a> {
    fn new(
        program: &'a Program,
        target: &'a Target,
        code: &'a mut Analysed,
        source: &'a Source,
        options: &'a RunOptions,
        units: usize,
    ) -> Self {
        Self {
            most_parts: code.function().parts_made() * (1 + FREE_ADDITIONS) + ADDITIONS.get(),
            traced: options.trace.then(|| crate::mir::Tracker::new(code.function_mut(), target)),
            outset: rewrite::Outset::of(code),
            program,
            target,
            code,
            run: Run { rules: vec![RuleStats::default(); program.routines.len()], ..Run::default() },
            in_debug: false,
            omits_killed: false,
            has_refused: false,
            source,
            options,
            fuel: 0,
            steps_left: options.steps,
            most_frames: CALL_DEPTH.get(),
            askers: Vec::new(),
            frames: Vec::new(),
            running: vec![false; units],
            saved: Vec::new(),
            cache: Cache::default(),
            pause: Pause::Halted,
            edited: false,
            clocks: Vec::new(),
            misses: Vec::new(),
            rule_depth: 0,
            firing: None,
            fired: [0; 2],
            is_stopped: false,
            is_fault_of_input: false,
        }
    }

    #[inline(always)]
    pub fn function(&self) -> &Function {
        self.code.function()
    }

    pub fn function_mut(&mut self) -> &mut Function {
        self.code.function_mut()
    }

    /// Forgets what was computed from the function, which is about to change.
    pub fn before_edit(&mut self) {
        self.edited = true;
        self.cache.clear();
    }

    /// Adds the place in the input of an instruction or a block, or else of the function, to a message.
    pub fn point_at(&self, diagnostic: Diagnostic, subject: &Value) -> Diagnostic {
        let function = self.function();
        let offset = self.offset_of(subject).unwrap_or(function.offset);
        point_at(diagnostic, self.source, offset, &format!("in `{}`", function.name))
    }

    pub fn warn(&mut self, warning: Diagnostic, subject: &Value) {
        self.most_parts = self.most_parts.saturating_sub(warning.message().len() / BYTES_PER_ADDITION);
        let warning = self.point_at(warning, subject);
        self.run.messages.push(warning);
    }

    fn offset_of(&self, subject: &Value) -> Option<u32> {
        let instr = subject.try_get::<InstrId>().or_else(|| subject.try_get::<OperandOf>().map(|it| it.0));
        match instr {
            Some(id) => self.function().instr(id).offset,
            None => self.function().block(subject.try_get::<BlockId>()?).offset,
        }
    }

    /// Allows some more steps.
    fn refuel(&mut self) -> Result<(), Diagnostic> {
        if self.steps_left == 0 {
            let message = format!("{} took more than {} steps", self.program.name, self.options.steps);
            return Err(self.endless(message).help("if it is not in an endless loop, raise `--max-steps`"));
        }
        self.check_additions()?;
        if self.function().journal_length() > LONG_JOURNAL {
            self.code.catch_up_virtuals();
        }
        self.fuel = self.steps_left.min(STEPS_PER_LOOK);
        self.steps_left -= self.fuel;
        Ok(())
    }

    /// An endless loop that adds something would fill the memory long before it ran out of steps.
    pub fn check_additions(&self) -> Result<(), Diagnostic> {
        if self.function().parts_made() + self.run.messages.len() <= self.most_parts {
            return Ok(());
        }
        let (name, limit) = (&self.program.name, ADDITIONS.get());
        let message = format!("{name} made more than {limit} instructions, blocks, registers and warnings");
        Err(self.endless(message).past(&ADDITIONS))
    }

    /// The same limit holds for the parts of one thing that a pass makes.
    pub fn check_size(&self, size: usize, parts: &str) -> Result<(), Diagnostic> {
        if size <= self.most_parts {
            return Ok(());
        }
        let message = format!("this would have more than {} {parts}", ADDITIONS.get());
        Err(Diagnostic::error(message).past(&ADDITIONS))
    }

    fn is_needless(&self) -> bool {
        crate::mir::is_needless()
            || self.options.is_cancelled.as_ref().is_some_and(|it| it.load(Ordering::Relaxed))
    }

    fn out_of_time(&self) -> Diagnostic {
        self.endless(format!("{} took more than {} seconds", self.program.name, SECONDS.get())).past(&SECONDS)
    }
}

/// Points at the rest of the line that starts at `offset`.
pub fn point_at(diagnostic: Diagnostic, source: &Source, offset: u32, label: &str) -> Diagnostic {
    diagnostic.labelled(source, offset as usize..source.text.len(), label)
}
