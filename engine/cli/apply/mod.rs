//! `ruleng apply`: runs passes on MIR.

mod in_place;
mod progress;
mod watch;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::Outcome;
use super::input::{Input, Options};
use super::output::{Output, report};
use super::passes::{PassOptions, Stopped};
use crate::diagnostic::{Diagnostic, Source};
use crate::driver::{self, Applied};
use crate::language::{RuleFile, RunOptions};
use crate::mir::Module;
use progress::Progress;

const EXAMPLES: &str = "\
Examples:
  ruleng apply sgpr-spill in.mir -o out.mir
  ruleng apply phi-elimination two-address coalesce in.mir --validate
  ruleng apply mine.rules in.mir --diff --watch
  ruleng apply mine.rules in.mir --explain my_rule
  ruleng apply mine.rules tests/ --in-place";

#[derive(Args)]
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
    #[command(flatten)]
    passes: PassOptions,

    /// Write a unified diff of the input and the output, in place of the output
    #[arg(long, help_heading = "Understanding a pass")]
    diff: bool,
    /// Report each firing, with the lines that it changed
    #[arg(long, help_heading = "Understanding a pass")]
    trace: bool,
    /// Say why this rule did not fire, wherever it came near
    #[arg(long, value_name = "RULE", help_heading = "Understanding a pass")]
    explain: Option<String>,
    /// Report how often each rule fired, and its time
    #[arg(long, help_heading = "Understanding a pass")]
    stats: bool,
    /// Also write a page with the code before and after, the firings, the CFG and the live ranges
    #[arg(long, value_name = "FILE.html", help_heading = "Understanding a pass")]
    report: Option<PathBuf>,
}

impl Apply {
    pub fn run(mut self) -> Outcome {
        self.input = self.rules.pop().unwrap_or_default();
        if self.rules.is_empty() {
            return Err(Diagnostic::error("`apply` needs a pass and an input")
                .help("as in `ruleng apply coalesce in.mir`"));
        }
        if self.in_place {
            Ok(Stopped::status(self.rewrite_in_place()))
        } else if self.watch {
            self.watch()
        } else {
            Ok(Stopped::status(self.write(&mut Vec::new())))
        }
    }

    /// Adds the rule files that it reads to `read`.
    fn write(&self, read: &mut Vec<PathBuf>) -> Result<(), Stopped> {
        let files = RuleFile::open_all(&self.rules)?;
        let (Input { module, target }, applied) = self.apply(&files, &self.input, read)?;
        let output = module.assemble(&applied.functions);
        if let Some(path) = &self.report {
            let after = Module::read(Source::new("the output", output.as_str()))?;
            Output::to(path).write(&crate::report::page([&module, &after], &target, &applied.trace)?)?;
        }
        if !self.diff {
            return Ok(self.output.write(&output)?);
        }
        // The input is printed first, so that its spelling makes no difference.
        let function = |index| {
            Ok(crate::mir::function_text(&module.function(index, &target, &mut Vec::new())?, &target))
        };
        let input = module
            .assemble((0..module.function_count()).map(function).collect::<Result<Vec<_>, Diagnostic>>()?);
        let (diff, name) = (similar::TextDiff::from_lines(&input, &output), &module.source().name);
        Ok(self.output.write(&diff.unified_diff().header(name, name).to_string())?)
    }

    /// Runs the passes on one file, and reports all but the result.
    fn apply(
        &self,
        files: &[RuleFile],
        path: &Path,
        read: &mut Vec<PathBuf>,
    ) -> Result<(Input, Applied), Stopped> {
        let input = Input::open(path, &self.options, driver::family(files))?;
        let trace = self.trace || self.report.is_some();
        let run =
            RunOptions { timed: self.stats, trace, explain: self.explain.clone(), ..RunOptions::default() };
        let pipeline = self.passes.pipeline(files, input.target.clone(), run)?;
        read.extend(
            pipeline.passes.iter().flat_map(|pass| &pass.sources).map(|source| PathBuf::from(&source.name)),
        );
        let progress = Progress::new(input.module.function_count());
        let applied = pipeline.apply(&input.module, self.options.jobs(), &|| progress.advance())?;
        drop(progress);
        let tell = |text: &str| _ = io::stderr().write_all(text.as_bytes());
        applied.trace.iter().filter(|_| self.trace).for_each(|step| tell(&step.to_string()));
        applied.messages.iter().for_each(report);
        self.explain.iter().for_each(|rule| report(&applied.stats.summary(&pipeline.passes, rule)));
        if self.stats {
            tell(&applied.stats.table(&pipeline.passes));
        }
        Ok((input, applied))
    }
}
