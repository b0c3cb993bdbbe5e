//! `ruleng equiv`: compares each function of one file with its namesake in another.

use std::fmt::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::input::{Input, Options, open_module};
use super::output::Output;
use super::{Outcome, Status};
use crate::checkers::equiv::{Checker, Verdict};
use crate::diagnostic::Diagnostic;
use crate::mir::{Function, InstrId, Jobs, instr_text};

#[derive(Args)]
pub struct Equiv {
    /// The original MIR file, or - for standard input
    before: PathBuf,
    /// The rewritten MIR file, or - for standard input
    after: PathBuf,
    /// How to write the verdicts
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// The result for one function.
#[derive(Serialize)]
struct Row {
    function: String,
    verdict: &'static str,
    reason: Option<String>,
    before: Option<Place>,
    after: Option<Place>,
    #[serde(skip)]
    status: Status,
}

#[derive(Serialize)]
struct Place {
    file: String,
    line: usize,
    block: u32,
    instruction: String,
}

impl Equiv {
    pub fn run(self) -> Outcome {
        self.output.must_spare([&self.before, &self.after])?;
        if self.before == self.after && self.before.as_os_str() == "-" {
            return Err(Diagnostic::error("only one of the two files can be standard input"));
        }
        let before = Input::open(&self.before, &self.options, None)?;
        let after = Input { module: open_module(&self.after)?, target: before.target.clone() };
        let (mut draft, mut is_empty, mut status) = (self.output.draft()?, true, Status::Done);
        compare([&before, &after], self.options.jobs(), |row| {
            if status != Status::Failed && row.status != Status::Done {
                status = row.status;
            }
            let mark = if std::mem::take(&mut is_empty) { '[' } else { ',' };
            draft.write(&match self.format {
                Format::Text => row.text(),
                Format::Json => {
                    let object = serde_json::to_string_pretty(&row).expect("a row is plain data");
                    format!("{mark}\n{object}").replace('\n', "\n  ")
                }
            })
        })?;
        if let Format::Json = self.format {
            draft.write(if is_empty { "[]\n" } else { "\n]\n" })?;
        }
        draft.finish().map(|()| status)
    }
}

/// Gives `sink` a row for each function of the original, then one for each that only the rewrite has.
fn compare(
    [before, after]: [&Input; 2],
    jobs: Jobs,
    mut sink: impl FnMut(Row) -> Result<(), Diagnostic> + Send,
) -> Result<(), Diagnostic> {
    let checker = Checker::new(&before.target)?;
    let lacks = |input: &Input| Some(format!("{} has no such function", input.module.name()));
    let compare_one = |original: Function, warnings: &mut _| {
        let Some(twin) = after.module.find_function(&original.name) else {
            return Ok(Row::new(&original.name, Status::Failed, lacks(after)));
        };
        let rewritten = after.module.function(twin, &after.target, warnings)?;
        let (status, reason) = match checker.compare(&original, &rewritten) {
            Verdict::Same => (Status::Done, None),
            Verdict::Differs(reason) => (Status::Failed, Some(reason)),
            Verdict::Unknown(reason) => (Status::Undecided, Some(reason)),
        };
        Ok(Row {
            before: reason.as_ref().and_then(|it| Place::new(before, &original, it.before?)),
            after: reason.as_ref().and_then(|it| Place::new(after, &rewritten, it.after?)),
            ..Row::new(&original.name, status, reason.map(|it| it.text))
        })
    };
    before.for_each(before.all(), jobs, compare_one, &mut sink)?;
    let names = after.all().map(|index| after.module.function_name(index));
    let mut new = names.filter(|name| before.module.find_function(name).is_none());
    new.try_for_each(|name| sink(Row::new(name, Status::Undecided, lacks(before))))
}

impl Row {
    fn new(function: &str, status: Status, reason: Option<String>) -> Self {
        let verdict = match status {
            Status::Done => "same",
            Status::Failed => "differs",
            Status::Undecided | Status::BadInput => "unknown",
        };
        Self { function: function.to_owned(), verdict, reason, before: None, after: None, status }
    }

    fn text(&self) -> String {
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let mut text = format!("{}: {}{reason}\n", self.function, self.verdict);
        for Place { file, line, block, instruction } in self.before.iter().chain(&self.after) {
            _ = writeln!(text, "  {file}:{line}: bb.{block}: {instruction}");
        }
        text
    }
}

impl Place {
    fn new(input: &Input, function: &Function, id: InstrId) -> Option<Self> {
        Some(Self {
            file: function.source.name.clone(),
            line: function.source.line_of(function.instr(id).offset? as usize),
            block: function.block_of(id)?.0,
            instruction: instr_text(function, &input.target, id),
        })
    }
}
