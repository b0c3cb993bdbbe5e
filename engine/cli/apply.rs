//! `ruleng apply`: runs passes on MIR.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;

use super::input::{Input, Options};
use super::output::{Output, report};
use super::{Outcome, Status};
use crate::diagnostic::Diagnostic;
use crate::driver::{self, Pipeline};
use crate::language::{RuleFile, RunOptions};
use crate::mir::Module;

#[derive(Args)]
pub struct Apply {
    /// Rule files, or names of shipped passes, to run in order
    #[arg(required = true)]
    rules: Vec<PathBuf>,
    /// A MIR file, or - for standard input
    input: PathBuf,
    /// Give a parameter of the passes a value
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    /// Run on this function only, and keep the others as they are
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// After each pass, run the verifier and check the analyses
    #[arg(long)]
    verify: bool,
    /// After each pass, check that each function computes the same values
    #[arg(long)]
    validate: bool,
    /// Run each pass without debug information too, and compare the code
    #[arg(long)]
    check_debug: bool,
    /// Report each firing, with the lines that it changed
    #[arg(long)]
    trace: bool,
    /// Say why this rule did not fire, wherever it came near
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,
    /// Write a unified diff of the input and the output, in place of the output
    #[arg(long)]
    diff: bool,
    /// Report how often each rule fired, and its time
    #[arg(long)]
    stats: bool,
    /// Stop each pass once this many rules have fired in a function
    #[arg(long, value_name = "N")]
    max_firings: Option<u64>,
    /// Keep opcodes that the target lacks, as instructions with side effects
    #[arg(long)]
    allow_unknown: bool,
    /// Give up on a pass that takes more steps than this for one function
    #[arg(long, value_name = "N", default_value_t = RunOptions::default().steps)]
    max_steps: u64,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

impl Apply {
    pub fn run(self) -> Outcome {
        let files = self.rules.iter().map(|path| RuleFile::open(path)).collect::<Result<Vec<_>, _>>()?;
        let family = files.iter().find_map(|file| file.families().first()).map(|family| family.text.as_str());
        let Input { module, target } = Input::open(&self.input, &self.options, family)?;
        let options = driver::Options {
            run: RunOptions {
                steps: self.max_steps,
                firings: self.max_firings,
                timed: self.stats,
                trace: self.trace,
                explain: self.explain.clone(),
            },
            verify: self.verify,
            validate: self.validate,
            check_debug: self.check_debug,
            functions: self.functions,
            allow_unknown: self.allow_unknown,
        };
        let pipeline = match Pipeline::new(&files, target, &self.settings, options) {
            Ok(pipeline) => pipeline,
            Err(errors) => {
                errors.iter().for_each(report);
                return Ok(Status::BadInput);
            }
        };
        match pipeline.apply(&module, self.options.jobs()) {
            Ok(applied) => {
                applied.trace.iter().for_each(|step| _ = io::stderr().write_all(step.to_string().as_bytes()));
                applied.messages.iter().for_each(report);
                self.explain.iter().for_each(|rule| report(&applied.stats.summary(&pipeline.passes, rule)));
                if self.stats {
                    _ = io::stderr().write_all(applied.stats.table(&pipeline.passes).as_bytes());
                }
                let text = match self.diff {
                    true => diff(
                        &module,
                        Pipeline { passes: Vec::new(), ..pipeline },
                        &applied.mir,
                        self.options.jobs(),
                    )?,
                    false => applied.mir,
                };
                self.output.write(&text).map(|()| Status::Done)
            }
            Err(failure) => {
                report(&failure.diagnostic);
                Ok(if failure.of_input { Status::BadInput } else { Status::Failed })
            }
        }
    }
}

/// The input is printed first, by a pipeline with no passes, so that its spelling makes no difference.
fn diff(module: &Module, printer: Pipeline, output: &str, jobs: usize) -> Result<String, Diagnostic> {
    let input = printer.apply(module, jobs).map_err(|failure| failure.diagnostic)?.mir;
    let name = &module.source().name;
    Ok(similar::TextDiff::from_lines(input.as_str(), output).unified_diff().header(name, name).to_string())
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
