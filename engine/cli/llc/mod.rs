//! `ruleng llc`: compiles with the user's `llc`, and lets rule files take over at points of its pipeline.

mod arguments;
mod compile;
mod expressions;
mod facts;
mod ir;
mod phi_numbers;
mod release;

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use rustc_hash::FxHashSet;

use super::Outcome;
use super::input::Options;
use super::insight::Insight;
use super::output::{Doubts, Messages, Output, report};
use super::passes::{PassOptions, Stopped};
use super::temporary::Temporary;
use crate::diagnostic::{Diagnostic, Source};
use crate::driver::{self, Applied, Pipeline};
use crate::language::{Failure, RuleFile, RunOptions};
use crate::mir::Module;
use crate::target::Target;
use arguments::{Arguments, allocates_fast, override_flags};
use compile::{Compile, Repairs, is_allocator, matters};
pub use facts::Facts;
use release::Release;

const EXAMPLES: &str = "\
Examples:
  ruleng llc --rules my-coalesce.rules -- -O2 in.ll -o out.s
  ruleng llc --rules phi-elimination --rules two-address -- -filetype=obj in.ll
  ruleng llc --rules peephole.rules --after localstackalloc -- in.ll -o -";

/// Mends what `llc` prints but does not read.
const REPAIR: &str = "llc/repair";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Llc {
    /// A rule file or a shipped pass, to run in place of the LLVM pass that it `replaces`. Give several in llc's order
    #[arg(long, required = true)]
    rules: Vec<PathBuf>,
    /// Run them after this LLVM pass, and replace none
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
    /// A further pass that mends the MIR before each hand-over to llc, ahead of llc/repair
    #[arg(long, value_name = "RULES")]
    repair: Vec<PathBuf>,
    /// The llc to run [default: llc-22 if there is one, else llc]
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// Keep the MIR of each stage in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// The arguments for llc
    #[arg(last = true, value_name = "LLC_ARGS")]
    arguments: Vec<String>,
    #[command(flatten)]
    passes: PassOptions,
    #[command(flatten)]
    insight: Insight,
}

impl Llc {
    pub fn run(self) -> Outcome {
        Ok(Stopped::status(self.compile()))
    }

    fn compile(&self) -> Result<(), Stopped> {
        let files = RuleFile::open_all(&self.rules)?;
        let Arguments { flags, last_flags, input, output } = Arguments::parse(&self.arguments)?;
        Output::to(&output)
            .must_spare(RuleFile::paths_named_by(&[&self.rules[..], &self.repair].concat()))?;
        let cannot_keep = |error| Diagnostic::error(format!("cannot write the stages: {error}"));
        let (folder, scratch) = match &self.keep {
            Some(folder) => (folder.clone(), Vec::new()),
            None => {
                let made = Temporary::new(|| Ok(((), tempfile::tempdir()?.keep())));
                let ((), folder) = made.map_err(cannot_keep)?;
                (folder.path().to_owned(), vec![folder])
            }
        };
        std::fs::create_dir_all(&folder).map_err(cannot_keep)?;
        let mut compile = Compile {
            llc: self.program(),
            flags,
            folder,
            stages: 0,
            scratch,
            has_run_rules: false,
            file: input,
            done: None,
            attached: Vec::new(),
            phis_as_copies: Vec::new(),
            release: Release::default(),
            repairs: None,
            said: FxHashSet::default(),
        };
        // Several runs of llc read the input, and a pipe can be read only once.
        let is_stdin = compile.file == *"-";
        if is_stdin || compile.file.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
            let kept = compile.new_file("input");
            let pipe = std::mem::replace(&mut compile.file, kept);
            std::fs::File::create(&compile.file)
                .and_then(|mut copy| match is_stdin {
                    true => std::io::copy(&mut std::io::stdin(), &mut copy),
                    false => std::io::copy(&mut std::fs::File::open(pipe)?, &mut copy),
                })
                .map_err(cannot_keep)?;
        }

        let target = match self.options.target()? {
            Some(target) => target,
            None => compile.target(driver::family(&files))?,
        };
        let facts = Facts::of(&target)?;
        override_flags(&mut compile.flags, facts.flags);
        compile.attached =
            facts.attached_at_o0.filter(|_| allocates_fast(&compile.flags)).unwrap_or(facts.attached);
        compile.phis_as_copies = facts.phis_as_copies;
        compile.release = Release::of(&compile.llc, facts.older_passes);
        if let Some(older) = facts.older_flags.filter(|older| compile.release.is_at_most(older.until)) {
            override_flags(&mut compile.flags, older.flags);
        }
        let offered = [("llc-flags".to_owned(), compile.flags.join(" "))];
        let mut pipeline =
            self.passes.pipeline(&files, target.clone(), self.insight.run_options(), &offered)?;
        let mut doubts = Doubts::default();
        doubts.report_new(&pipeline.passes);
        pipeline.options.allow_omissions = true;
        let mut passes = std::mem::take(&mut pipeline.passes);
        match self.after.as_deref() {
            None => compile.leave_out_unscheduled(&mut passes),
            Some(run) if is_allocator(run) => {
                let error = Diagnostic::error(format!(
                    "llc cannot go on after `{run}`, whose choices MIR does not hold"
                ));
                return Err(error.help("cut after `virtregrewriter`").into());
            }
            Some(run) if !compile.missing_runs(&[run]).is_empty() => {
                let error = Diagnostic::error(format!("llc does not run `{run}` with these flags"));
                return Err(error
                    .help("`llc -debug-pass=Arguments` lists its passes; `NAME,1` is a pass's second run")
                    .into());
            }
            Some(_) => {}
        }
        let replaced =
            passes.iter().filter_map(|pass| pass.replaces.as_deref()).filter(|_| self.after.is_none());
        let replaced: Vec<_> = replaced.collect();
        let cut_after = self.after.iter().map(|pass| ("cut-after".to_owned(), pass.clone()));
        let offered: Vec<_> = offered.into_iter().chain(cut_after).collect();
        let repairs = |own| self.repairs(own, target.clone(), &replaced, offered.clone());
        let (after_rules, after_llc) = (repairs(&self.repair)?, repairs(&[])?);
        doubts.report_new(&after_rules.passes);
        compile.repairs = Some(Repairs { after_rules, after_llc, jobs: self.options.jobs() });
        if let Some(pass) = passes.iter().find(|pass| pass.replaces.is_none() && self.after.is_none()) {
            let error = Diagnostic::error(format!("{} does not say which LLVM pass it replaces", pass.name));
            return Err(error.help("add `replaces PASS` to its `pass`, or use `--after PASS`").into());
        }
        if let Some(cut) = facts.older_ir_cut.filter(|cut| compile.release.is_at_most(cut.until)) {
            compile.finish_ir(&cut.after)?;
        }
        self.after.iter().try_for_each(|pass| compile.stop_after(pass))?;
        for pass in passes {
            pass.replaces
                .iter()
                .filter(|_| self.after.is_none())
                .try_for_each(|replaced| compile.stop_before(replaced))?;
            let result = compile.next_file(&pass.name);
            pipeline.passes = vec![pass];
            let module = Module::open(&compile.file)?;
            if awaits_selection(&module, &pipeline.target) {
                let error = Diagnostic::error(format!(
                    "{} would run before llc has made machine code",
                    pipeline.passes[0].name
                ));
                return Err(error
                    .help("cut after instruction selection, as with `--after localstackalloc`")
                    .into());
            }
            let verifies = pipeline.options.verify;
            let applied = self.apply(&pipeline, &module).map_err(|it| compile.advised(it, verifies))?;
            let messages = applied.messages.iter().filter(|it| matters(it, verifies));
            messages.for_each(|it| report(&compile.with_advice(it.clone())));
            self.insight.report_totals(&applied.stats, &pipeline.passes);
            compile.said.extend(applied.messages.iter().map(|it| it.message().to_owned()));
            let module = Module::read(Source::new(result.to_string_lossy(), applied.mir))?;
            (compile.file, compile.has_run_rules) = (result, true);
            compile.mend(&module, true)?;
        }
        let start = compile.resume()?;
        compile.llc(&[start, last_flags].concat(), &output)
    }

    /// Reports the trace, if there is one.
    fn apply(&self, pipeline: &Pipeline, module: &Module) -> Result<Applied, Failure> {
        let mut trace = Messages::default();
        let applied = pipeline.apply_taking(module, self.options.jobs(), &mut |one| {
            one.trace.drain(..).try_for_each(|step| trace.add_text(&step.to_string()))
        });
        trace.report();
        applied.inspect_err(|failure| self.insight.report_failure(failure))
    }

    fn repairs(
        &self,
        own: &[PathBuf],
        target: Arc<Target>,
        replaced: &[&str],
        offered: Vec<(String, String)>,
    ) -> Result<Pipeline, Stopped> {
        let files = RuleFile::open_all(&[own, &[REPAIR.into()]].concat())?;
        let settings = [("replaced-passes".to_owned(), replaced.join(" "))];
        // A low limit is meant for the passes under study.
        let steps = self.passes.max_steps().max(RunOptions::default().steps);
        let lenient = driver::Options {
            run: RunOptions { steps, ..RunOptions::default() },
            allow_unknown: true,
            allow_omissions: true,
            offered,
            ..driver::Options::default()
        };
        Ok(Pipeline::new(&files, target, &settings, lenient)?)
    }

    fn program(&self) -> PathBuf {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let has_reference = || std::env::split_paths(&folders).any(|folder| folder.join("llc-22").is_file());
        self.llc.clone().unwrap_or_else(|| if has_reference() { "llc-22" } else { "llc" }.into())
    }
}

/// Before instruction selection, `llc` writes each function without a block.
fn awaits_selection(module: &Module, target: &Target) -> bool {
    let is_empty = |index| {
        let function = module.function(index, target, &mut Vec::new());
        function.is_ok_and(|it| it.entry().is_none() && !it.holds("failedISel"))
    };
    module.function_count() > 0 && (0..module.function_count()).all(is_empty)
}
