//! `ruleng show`: prints an analysis. Each has a file that gathers it into one value, for all the formats.

mod cfg;
mod intervals;
mod liveness;

use std::fmt::Display;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::input::{Input, Options};
use super::output::{Output, report};
use super::{Outcome, Status};
use crate::analysis::Analysed;
use crate::diagnostic::Diagnostic;
use crate::mir::{Module, map_functions};

#[derive(Args)]
pub struct Show {
    analysis: Analysis,
    /// A MIR file, or - for standard input
    input: PathBuf,
    /// Show only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Analysis {
    /// Edges, dominators, loops and block frequencies
    Cfg,
    /// The registers that are live at each block's bounds, and where each ends
    Liveness,
    /// Live intervals with their values and lanes, in LLVM's notation
    Intervals,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    /// For Graphviz; only for `cfg`
    Dot,
}

impl Show {
    pub fn run(self) -> Outcome {
        if self.format == Format::Dot && self.analysis != Analysis::Cfg {
            return Err(
                Diagnostic::error("only `show cfg` has the format `dot`").help("use `text` or `json`")
            );
        }
        let input = Input::open(&self.input, &self.options, None)?;
        let Input { module, target } = &input;
        self.check_function_name(module)?;
        let show = |_: &mut (), index| -> Result<_, Diagnostic> {
            let mut warnings = Vec::new();
            if self.function.as_ref().is_some_and(|name| name != module.function_name(index)) {
                return Ok((None, warnings, Vec::new()));
            }
            let function = module.function(index, target, &mut warnings)?;
            let unknown = function.unknown_opcodes();
            Ok((Some(self.render(&mut Analysed::new(function, target.clone()))), warnings, unknown))
        };
        let results = map_functions(module, self.options.jobs(), || (), show);
        let (texts, warnings, unknown): (Vec<_>, Vec<_>, Vec<_>) =
            results.into_iter().collect::<Result<_, _>>()?;
        warnings.iter().flatten().for_each(report);
        input.warn_of_unknown(unknown.into_iter().flatten());
        let texts: Vec<_> = texts.into_iter().flatten().collect();
        self.output.write(&match self.format {
            Format::Json => format!("[\n{}\n]\n", texts.join(",\n")),
            Format::Text | Format::Dot => texts.join("\n"),
        })?;
        Ok(Status::Done)
    }

    fn check_function_name(&self, module: &Module) -> Result<(), Diagnostic> {
        let names = || (0..module.function_count()).map(|index| module.function_name(index));
        match self.function.as_deref().filter(|&wanted| names().all(|name| name != wanted)) {
            Some(wanted) => {
                let message = format!("{} has no function `{wanted}`", module.source().name);
                Err(Diagnostic::error(message).suggest(wanted, names()))
            }
            None => Ok(()),
        }
    }

    fn render(&self, analysed: &mut Analysed) -> String {
        match self.analysis {
            Analysis::Cfg if self.format == Format::Dot => cfg::Dot(cfg::Graph::of(analysed)).to_string(),
            Analysis::Cfg => self.formatted(cfg::Graph::of(analysed)),
            Analysis::Liveness => self.formatted(liveness::Liveness::of(analysed)),
            Analysis::Intervals => self.formatted(intervals::Intervals::of(analysed)),
        }
    }

    fn formatted(&self, view: impl Display + Serialize) -> String {
        match self.format {
            Format::Json => serde_json::to_string(&view).expect("a view has only strings as keys"),
            Format::Text | Format::Dot => view.to_string(),
        }
    }
}

/// Writes an indented line with a heading and a list, unless the list is empty.
fn write_list(
    out: &mut std::fmt::Formatter<'_>,
    heading: &str,
    items: impl IntoIterator<Item = impl Display>,
) -> std::fmt::Result {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { Ok(()) } else { writeln!(out, "  {heading}: {}", items.join(", ")) }
}
