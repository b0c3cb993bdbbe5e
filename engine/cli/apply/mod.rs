//! `ruleng apply`: runs passes on MIR.

mod in_place;
mod progress;
mod results;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Args;

use super::Outcome;
use super::input::{Input, Options};
use super::insight::Insight;
use super::output::{Doubts, Messages, Output};
use super::passes::{PassOptions, Stopped};
use super::replacement::is_same_file;
use crate::diagnostic::Diagnostic;
use crate::driver::{self, CaseLines, Pipeline, Stats, split_release};
use crate::language::RuleFile;
use crate::mir::Module;
use crate::target::Target;
use progress::Progress;
use results::{Comparison, Results, Wanted};

const EXAMPLES: &str = "\
Examples:
  ruleng apply sgpr-spill in.mir -o out.mir
  ruleng apply phi-elimination two-address coalesce in.mir --validate
  ruleng apply mine.rules in.mir --diff --watch
  ruleng apply mine.rules in.mir --explain my_rule
  ruleng apply mine.rules tests/ --in-place";

#[derive(Args, Debug, Default)]
#[command(after_help = EXAMPLES, override_usage = "ruleng apply [OPTIONS] <RULES>... <INPUT>")]
pub struct Apply {
    /// Rule files or names of shipped passes, to run in order, and then a MIR file or - for standard input
    #[arg(required = true, value_name = "RULES... INPUT")]
    rules: Vec<PathBuf>,
    /// The last of those. They are one list for `clap`, so that options can stand among them.
    #[arg(skip)]
    input: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
    /// Rewrite MIR files, and those in folders, keeping their comments and untouched lines
    #[arg(long, conflicts_with_all = ["output", "diff", "watch", "report"])]
    in_place: bool,
    /// With --in-place, rewrite the other files even if some fail
    #[arg(long, requires = "in_place")]
    keep_going: bool,
    /// Run again whenever the input, a rule file or the target file changes
    #[arg(long)]
    watch: bool,
    /// Whether a watched file has changed since the run began.
    #[arg(skip)]
    is_outdated: Arc<AtomicBool>,
    #[command(flatten)]
    passes: PassOptions,

    /// Write a unified diff of the input and the output, in place of the output
    #[arg(long, help_heading = "Understanding a pass")]
    diff: bool,
    #[command(flatten)]
    insight: Insight,
    /// Also write a page with the code before and after, the firings, the CFG and the live ranges
    #[arg(long, value_name = "FILE.html", help_heading = "Understanding a pass")]
    report: Option<PathBuf>,
}

impl Apply {
    pub fn plain(rules: Vec<PathBuf>, output: Output) -> Self {
        Self { rules, output, ..Self::default() }
    }

    pub fn run(mut self) -> Outcome {
        self.input = self.rules.pop().unwrap_or_default();
        if self.rules.is_empty() {
            return Err(Diagnostic::error("`apply` needs a pass and an input")
                .help("as in `ruleng apply coalesce in.mir`"));
        }
        self.check_report_path()?;
        if self.in_place {
            Ok(Stopped::status(self.rewrite_in_place()))
        } else if self.watch {
            self.watch()
        } else {
            self.check_output_path()?;
            Ok(Stopped::status(self.write()))
        }
    }

    /// `--report in.mir` is an easy slip, since most options of its kind take no value.
    fn check_report_path(&self) -> Result<(), Diagnostic> {
        let Some(page) = &self.report else { return Ok(()) };
        let read = self.paths_read();
        let mut others = read.iter().map(PathBuf::as_path).chain(self.output.path());
        match others.find(|other| is_same_file(page, other)) {
            Some(other) => Err(Diagnostic::error(format!("the report would replace {}", other.display()))
                .help("give `--report` a file of its own")),
            None => Ok(()),
        }
    }

    /// Only MIR may replace the input. A name for MIR is no rule file's, which spares following the imports.
    fn check_output_path(&self) -> Result<(), Diagnostic> {
        let is_mir = |path: &Path| path.extension() == Some("mir".as_ref()) && !path.is_symlink();
        if !self.diff && self.output.path().is_none_or(is_mir) {
            return Ok(());
        }
        self.output.must_spare(self.paths_read().iter().filter(|&path| self.diff || *path != self.input))
    }

    /// The files on disk that a run depends on, with those that are named but missing.
    fn paths_read(&self) -> Vec<PathBuf> {
        let mut paths = RuleFile::paths_named_by(&self.rules);
        paths.push(self.input.clone());
        let of_case = || {
            let module = self.input.is_file().then(|| Module::open(&self.input))?.ok()?;
            let lines =
                CaseLines { path: &self.input, name: module.name(), text: &module.opening_comments().ok()? };
            let value = lines.target_value()?;
            // A file that is missing will most likely be made beside the case.
            let beside = self.input.with_file_name(split_release(value).0);
            paths.extend((beside.extension() == Some("ron".as_ref())).then_some(beside));
            Some(lines.target_name(value))
        };
        let named = self.options.target.clone().or_else(of_case);
        let names = named.iter().flat_map(|name| [&**name, split_release(name).0]);
        let target =
            names.map(Path::new).find(|path| path.is_file() || path.extension() == Some("ron".as_ref()));
        paths.extend(target.into_iter().flat_map(Target::paths_named_by));
        paths
    }

    fn write(&self) -> Result<(), Stopped> {
        let files = RuleFile::open_all(&self.rules)?;
        let (input, pipeline) = self.prepare(&files, &self.input, &mut Doubts::default())?;
        let written = self.write_with(&input, &pipeline);
        if !self.watch {
            // The process is about to end, and freeing the trees would take a twentieth of a short run.
            std::mem::forget((files, pipeline));
        }
        written
    }

    fn write_with(&self, input: &Input, pipeline: &Pipeline) -> Result<(), Stopped> {
        let page = self.report.as_deref().map(Output::to);
        let mut results = Results::start(input, &self.output, self.diff, page.as_ref())?;
        self.apply(input, pipeline, &mut |mir, comparison| results.add(mir, comparison))?;
        Ok(results.finish()?)
    }

    fn prepare(
        &self,
        files: &[RuleFile],
        path: &Path,
        doubts: &mut Doubts,
    ) -> Result<(Input, Pipeline), Stopped> {
        let input = Input::open(path, &self.options, driver::family(files))?;
        let mut run = self.insight.run_options();
        run.trace |= self.report.is_some();
        run.is_cancelled = self.watch.then(|| self.is_outdated.clone());
        let pipeline = self.passes.pipeline(files, input.target.clone(), run, &[])?;
        doubts.report_new(&pipeline.passes);
        Ok((input, pipeline))
    }

    /// Gives `sink` the text of each function and how it compares with the input, and reports the rest.
    fn apply(
        &self,
        input: &Input,
        pipeline: &Pipeline,
        sink: &mut (dyn FnMut(&str, Comparison) -> Result<(), Diagnostic> + Send),
    ) -> Result<(), Stopped> {
        let (mut trace, mut messages, mut stats) =
            (Messages::default(), Messages::default(), Stats::default());
        let progress = Progress::new(input.module.function_count());
        let wanted =
            Wanted { diff: self.diff, report: self.report.is_some(), functions: &pipeline.options.functions };
        let compare = |index, after: &mut _, applied: &_| {
            wanted.compare(input, index, after, applied).inspect(|_| progress.advance())
        };
        let streamed =
            pipeline.stream(&input.module, self.options.jobs(), &compare, &mut |one, comparison| {
                one.trace
                    .iter()
                    .filter(|_| self.insight.trace)
                    .try_for_each(|step| trace.add_text(&step.to_string()))?;
                messages.add(&one.messages)?;
                stats.absorb(one.stats);
                sink(&one.mir, comparison)
            });
        drop(progress);
        trace.report();
        streamed.inspect_err(|failure| self.insight.report_failure(failure))?;
        messages.report();
        self.insight.report_totals(&stats, &pipeline.passes);
        Ok(())
    }
}
