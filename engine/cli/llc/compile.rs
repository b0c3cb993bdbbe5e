//! Takes `llc` through its pipeline, one stage at a time.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::super::Status;
use super::super::output::{Output, report};
use super::super::passes::Stopped;
use super::super::temporary::{self, Temporary};
use super::arguments::may_drop_passes;
use super::facts::Attached;
use super::release::Release;
use super::{expressions, ir, phi_numbers};
use crate::diagnostic::{Diagnostic, Source};
use crate::driver::{INVALID_INPUT, Pipeline};
use crate::language::{Failure, Program};
use crate::mir::{Jobs, Module, detect_target_assuming};
use crate::target::Target;

/// One of the first passes of every pipeline. By then the IR names the triple and the CPU that the flags ask for.
const EARLY_PASS: &str = "pre-isel-intrinsic-lowering";

/// Whether this run is of a pass that keeps its choices in a table for a later one.
pub fn is_allocator(run: &str) -> bool {
    matches!(run.split(',').next(), Some("greedy" | "regallocbasic"))
}

/// The user can do nothing about a fault in llc's own MIR, but it can keep `--verify` from working.
pub fn matters(message: &Diagnostic, shows_faults: bool) -> bool {
    shows_faults || !message.message().starts_with(INVALID_INPUT)
}

/// The passes that run before a hand-over.
pub struct Repairs {
    pub after_rules: Pipeline,
    /// For what `llc` has printed anew. The user's own repairs are not run twice for one cut.
    pub after_llc: Pipeline,
    pub jobs: Jobs,
}

/// Where a cut lies beside a pass.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Before,
    After,
}

impl Side {
    fn name(self) -> &'static str {
        if self == Self::Before { "before" } else { "after" }
    }
}

/// A compile that has got some way through the pipeline.
pub struct Compile {
    pub llc: PathBuf,
    pub flags: Vec<String>,
    pub folder: PathBuf,
    pub stages: usize,
    /// The folder and the files in it, unless they are to be kept.
    pub scratch: Vec<Temporary>,
    pub has_run_rules: bool,
    /// The code so far.
    pub file: PathBuf,
    /// The pass that ran last, or that rules stood in for, and the passes attached to it that are still to run.
    pub done: Option<(String, Vec<String>)>,
    pub attached: Attached,
    /// The passes from the one that makes copies of PHIs to the one that removes those.
    pub phis_as_copies: Vec<String>,
    pub release: Release,
    /// None until the target is known.
    pub repairs: Option<Repairs>,
    /// The warnings so far. The repair sees again what a pass has seen.
    pub said: FxHashSet<String>,
}

impl Compile {
    pub fn target(&mut self, family: Option<&str>) -> Result<Arc<Target>, Stopped> {
        let early = self.next_file("target");
        self.llc(&[format!("-stop-after={EARLY_PASS}")], &early)?;
        let module = Module::read(Source::new(self.file.to_string_lossy(), Module::open(&early)?.text()?))?;
        let (target, note) = detect_target_assuming(Some("generic"), &module, family)?;
        note.iter().for_each(report);
        Ok(target)
    }

    /// `llc` would not stop before a pass that it does not run, and the rules would get its finished code.
    pub fn leave_out_unscheduled(&self, passes: &mut Vec<Program>) {
        // A shipped pass stands for one that every default pipeline has, so `llc` need not be asked.
        let doubtful = passes.iter().filter(|pass| may_drop_passes(&self.flags) || !pass.is_precompiled());
        let unscheduled =
            self.missing_runs(&doubtful.filter_map(|pass| pass.replaces.as_deref()).collect::<Vec<_>>());
        passes.retain(|pass| {
            let Some(missing) = pass.replaces.as_ref().filter(|&it| unscheduled.contains(it)) else {
                return true;
            };
            let message =
                format!("{} is not run, since llc does not run `{missing}` with these flags", pass.name);
            report(&Diagnostic::warning(message));
            false
        });
    }

    /// Those that `llc` would not come to. A name that it does not know is left for it to refuse.
    pub fn missing_runs(&self, runs: &[&str]) -> Vec<String> {
        let Some(schedule) = runs.first().and_then(|_| self.schedule(None)) else { return Vec::new() };
        let is_missing = |run: &&str| {
            let (name, earlier) = run.split_once(',').unwrap_or((run, "0"));
            let name = self.release.spell(name);
            let count = schedule.split(" -").filter(|it| it.trim() == name).count();
            earlier.parse().is_ok_and(|earlier: usize| count <= earlier)
                && (count > 0
                    || may_drop_passes(&self.flags)
                    || self.schedule(Some(format!("-stop-before={name}"))).is_some())
        };
        runs.iter().copied().filter(is_missing).map(str::to_owned).collect()
    }

    /// The passes that `llc` would run. It lists them before it starts, and is stopped there.
    fn schedule(&self, flag: Option<String>) -> Option<String> {
        let (mut command, mut list) = (Command::new(&self.llc), None);
        command.args(&self.flags).args(flag).args(["-debug-pass=Arguments", "-o", "-"]).arg(&self.file);
        let read = |llc: &mut Child| {
            let said = llc.stderr.take().into_iter().flat_map(|said| BufReader::new(said).split(b'\n'));
            list = said.map_while(Result::ok).find(|line| line.starts_with(b"Pass Arguments:"));
            _ = llc.kill();
        };
        temporary::run_while(command.stdout(Stdio::null()).stderr(Stdio::piped()), read).ok()?;
        String::from_utf8(list?).ok()
    }

    /// Runs the passes on IR up to this one in a run of their own, so that none changes a function after another's
    /// MIR has been printed. The cut costs `llc` its alias analysis, so a module whose functions call none of each
    /// other, and thus go in their order, is left as it was.
    pub fn finish_ir(&mut self, pass: &str) -> Result<(), Stopped> {
        if !self.missing_runs(&[pass]).is_empty() {
            return Ok(());
        }
        let stopped = self.next_file(&format!("after-{pass}"));
        self.llc(&[format!("-stop-after={pass}")], &stopped)?;
        let text = Module::open(&stopped)?.text()?;
        if let Some((ir, _)) = ir::split(&text).filter(|(ir, _)| ir::calls_own_function(ir)) {
            self.file = self.new_file(&format!("{:02}-after-{pass}.ll", self.stages));
            Output::to(&self.file).write(ir.trim_start_matches(ir::OPENING))?;
            self.done = Some((pass.to_owned(), Vec::new()));
        }
        Ok(())
    }

    /// Runs the pipeline up to a pass, and takes that one as done.
    pub fn stop_before(&mut self, pass: &str) -> Result<(), Stopped> {
        let waiting = self.done.clone().map_or(Vec::new(), |(_, waiting)| waiting);
        match waiting.iter().position(|it| it == pass) {
            Some(index) => self.run_passes(&waiting[..index])?,
            None => self.cut(Side::Before, pass)?,
        }
        self.done = Some(self.position(pass));
        Ok(())
    }

    pub fn stop_after(&mut self, pass: &str) -> Result<(), Stopped> {
        self.cut(Side::After, pass)?;
        // Stopping after a pass runs those that are attached to it too.
        let (anchor, waiting) = self.position(pass);
        self.done = Some(if anchor == pass { (anchor, Vec::new()) } else { (anchor, waiting) });
        Ok(())
    }

    /// Runs the pipeline up to one side of a pass.
    fn cut(&mut self, side: Side, pass: &str) -> Result<(), Stopped> {
        let place = |pass: &str| self.phis_as_copies.iter().position(|it| it == pass);
        let passes_run = place(pass).map(|place| place + usize::from(side == Side::After));
        let leaves_copies = passes_run.is_some_and(|count| (1..self.phis_as_copies.len()).contains(&count))
            && self.done.as_ref().is_none_or(|(done, _)| place(done).is_none());
        let start = self.resume()?;
        let result = self.next_file(&format!("{}-{pass}", side.name()));
        self.llc(&self.stopping(&start, side, pass), &result)?;
        if leaves_copies && phi_numbers::may_be_missing(&Module::open(&result)?)? {
            self.restore_phi_numbers(&start, &result)?;
        }
        self.file = result;
        Ok(())
    }

    /// Runs the stage again as far as it has PHIs. That run is not resumed, since a cut that only `-g` makes could change
    /// the code. What it has to say has been said.
    fn restore_phi_numbers(&mut self, start: &[String], result: &Path) -> Result<(), Stopped> {
        let earlier = self.new_file(&format!("{:02}-phis.mir", self.stages));
        self.run_llc(&self.stopping(start, Side::Before, &self.phis_as_copies[0]), &earlier, Stdio::null())?;
        let target = &self.repairs.as_ref().expect("they are loaded before the first cut").after_llc.target;
        let text = phi_numbers::restored(&Module::open(&earlier)?, &Module::open(result)?, target)?;
        Ok(Output::to(result).write(&text)?)
    }

    fn stopping(&self, start: &[String], side: Side, pass: &str) -> Vec<String> {
        [start, &[format!("-stop-{}={}", side.name(), self.release.spell(pass))]].concat()
    }

    fn position(&self, pass: &str) -> (String, Vec<String>) {
        let found =
            self.attached.iter().find_map(|group| Some((group, group.iter().position(|it| it == pass)?)));
        found.map_or((pass.to_owned(), Vec::new()), |(group, index)| {
            (group[0].clone(), group[index + 1..].to_vec())
        })
    }

    /// Runs the attached passes that are left, and gives the flags with which `llc` goes on from there.
    pub fn resume(&mut self) -> Result<Vec<String>, Stopped> {
        let Some((anchor, waiting)) = self.done.take() else { return Ok(Vec::new()) };
        let stages = self.stages;
        self.run_passes(&waiting)?;
        if self.stages > stages {
            self.mend(&Module::open(&self.file)?, false)?;
        }
        Ok(vec![format!("-start-after={}", self.release.spell(&anchor))])
    }

    /// Writes a module to the current file, as `llc` is to read it. A fault of the code is shown only after rules.
    pub fn mend(&mut self, module: &Module, is_after_rules: bool) -> Result<(), Stopped> {
        let repairs = self.repairs.as_ref().expect("they are loaded before the first cut");
        let pipeline = if is_after_rules { &repairs.after_rules } else { &repairs.after_llc };
        let repaired = pipeline.apply(module, repairs.jobs).map_err(|it| self.advised(it, false))?;
        for message in repaired.messages.into_iter().filter(|it| matters(it, is_after_rules)) {
            if self.said.insert(message.message().to_owned()) {
                report(&self.with_advice(message));
            }
        }
        Ok(Output::to(&self.file).write(&repaired.mir)?)
    }

    fn run_passes(&mut self, passes: &[String]) -> Result<(), Stopped> {
        let known: Vec<_> = passes.iter().filter_map(|pass| self.release.find(pass)).collect();
        let Some(last) = known.last() else { return Ok(()) };
        let (flag, result) =
            (format!("-run-pass={}", known.join(",")), self.next_file(&format!("after-{last}")));
        self.llc(&[flag], &result)?;
        self.file = result;
        Ok(())
    }

    /// Adds how to see the file that a message points into, if it is about to be removed.
    pub fn with_advice(&self, message: Diagnostic) -> Diagnostic {
        let is_in_folder = |(file, ..): (&str, _, _)| Path::new(file).starts_with(&self.folder);
        match !self.scratch.is_empty() && message.location().is_some_and(is_in_folder) {
            true => message.help("`--keep DIR` keeps this MIR"),
            false => message,
        }
    }

    pub fn advised(&self, failure: Failure, shows_faults: bool) -> Failure {
        let messages = failure.messages.iter().filter(|it| matters(it, shows_faults)).cloned().collect();
        Failure { diagnostic: self.with_advice(failure.diagnostic), messages, ..failure }
    }

    pub fn next_file(&mut self, name: &str) -> PathBuf {
        self.stages += 1;
        self.new_file(&format!("{:02}-{name}.mir", self.stages))
    }

    pub fn new_file(&mut self, name: &str) -> PathBuf {
        let path = self.folder.join(name);
        if !self.scratch.is_empty() {
            self.scratch.extend(Temporary::new(|| Ok(((), path.clone()))).map(|((), file)| file));
        }
        path
    }

    /// `llc` itself would empty an existing output first, and remove it on failure.
    pub fn llc(&mut self, flags: &[String], output: &Path) -> Result<(), Stopped> {
        if self.file.extension().is_some_and(|it| it == "mir")
            && let Some(text) = expressions::numbered(&Module::open(&self.file)?.text()?)
        {
            self.file = self.new_file(&format!("{:02}-numbered.mir", self.stages));
            Output::to(&self.file).write(&text)?;
        }
        Output::to(output).delegate(&self.folder, |output| self.run_llc(flags, output, Stdio::inherit()))
    }

    fn run_llc(&self, flags: &[String], output: &Path, messages: Stdio) -> Result<(), Stopped> {
        let mut command = Command::new(&self.llc);
        command.stderr(messages);
        let ran = temporary::run(command.args(&self.flags).args(flags).arg(&self.file).arg("-o").arg(output));
        let name = self.llc.display();
        match ran {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => {
                let error = Diagnostic::error(format!("{name} failed with {} ({status})", flags.join(" ")));
                let error = match self.has_run_rules {
                    true if flags.iter().any(|flag| flag.strip_prefix("-start-after=").is_some_and(is_allocator)) => {
                        error.help("llc may not be able to go on from there: let an allocator replace `virtregrewriter`")
                    }
                    true => error
                        .help("`--verify` finds invalid output of a rule file, and `--keep DIR` keeps the MIR of each stage")
                        .help("passes must be given in llc's order")
                        .help("llc cannot resume all of its own MIR, nor read a later release's keys and operands; the manual lists the known cases"),
                    false => error.help("no rule file had run yet: check the input, the arguments and the name of the pass"),
                };
                Err(Stopped { status: Status::Failed, errors: vec![error] })
            }
            Err(error) => Err(Diagnostic::error(format!("cannot run {name}: {error}"))
                .help("name it with `--llc`")
                .into()),
        }
    }
}
