//! `ruleng show`: prints an analysis. Each has a file that gathers it into one value, for all the formats.

mod cfg;
mod intervals;
mod liveness;

use std::fmt::Display;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::input::{Input, Options};
use super::output::Output;
use super::{Outcome, Status};
use crate::analysis::Analysed;
use crate::diagnostic::Diagnostic;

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
        self.output.must_spare([&self.input])?;
        let input = Input::open(&self.input, &self.options, None)?;
        let only = self.function.as_deref().map(|name| input.module.require_function(name)).transpose()?;
        let show = |function, _: &mut _| Ok(self.render(&mut Analysed::new(function, input.target.clone())));
        let [start, between, end] = match self.format {
            Format::Json => ["[\n", ",\n", "\n]\n"],
            Format::Text | Format::Dot => ["", "\n", ""],
        };
        let (mut draft, mut before) = (self.output.draft()?, "");
        draft.write(start)?;
        input.for_each(
            only.map_or(input.all(), |index| index..index + 1),
            self.options.jobs(),
            show,
            |text| draft.write(std::mem::replace(&mut before, between)).and_then(|()| draft.write(&text)),
        )?;
        draft.write(end)?;
        draft.finish()?;
        Ok(Status::Done)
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
