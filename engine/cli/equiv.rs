//! `ruleng equiv`: compares each function of one file with its namesake in another.

use std::fmt::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::input::{Input, Options, read_source};
use super::output::{Output, report};
use super::{Outcome, Status};
use crate::checkers::equiv::{Checker, Verdict};
use crate::diagnostic::Diagnostic;
use crate::mir::{Function, InstrId, Module, instr_text, map_functions};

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
        if self.before == self.after && self.before.as_os_str() == "-" {
            return Err(Diagnostic::error("only one of the two files can be standard input"));
        }
        let before = Input::open(&self.before, &self.options, None)?;
        let after = Input { module: Module::read(read_source(&self.after)?)?, target: before.target.clone() };
        let rows = compare([&before, &after], self.options.jobs())?;
        self.output.write(&match self.format {
            Format::Text => rows.iter().map(Row::text).collect(),
            Format::Json => serde_json::to_string_pretty(&rows).expect("rows are plain data") + "\n",
        })?;
        let is_reached = |status: &Status| rows.iter().any(|row| row.status == *status);
        Ok([Status::Failed, Status::Undecided].into_iter().find(is_reached).unwrap_or(Status::Done))
    }
}

/// A row for each function of the original, then one for each that only the rewrite has.
fn compare(inputs: [&Input; 2], jobs: usize) -> Result<Vec<Row>, Diagnostic> {
    let [before, after] = inputs;
    let checker = Checker::new(&before.target)?;
    let [old, new] = inputs.map(|Input { module, .. }| -> FxHashMap<_, _> {
        (0..module.function_count()).map(|index| (module.function_name(index), index)).collect()
    });
    let compare_one = |_: &mut (), index| -> Result<_, Diagnostic> {
        let (name, mut warnings) = (before.module.function_name(index), Vec::new());
        let original = before.module.function(index, &before.target, &mut warnings)?;
        let Some(&twin) = new.get(name) else {
            let reason = format!("{} has no such function", after.module.source().name);
            return Ok((Row::new(name, Status::Failed, Some(reason)), warnings, Vec::new()));
        };
        let rewritten = after.module.function(twin, &after.target, &mut warnings)?;
        let (status, reason) = match checker.compare(&original, &rewritten) {
            Verdict::Same => (Status::Done, None),
            Verdict::Differs(reason) => (Status::Failed, Some(reason)),
            Verdict::Unknown(reason) => (Status::Undecided, Some(reason)),
        };
        let row = Row {
            before: reason.as_ref().and_then(|it| Place::new(before, &original, it.before?)),
            after: reason.as_ref().and_then(|it| Place::new(after, &rewritten, it.after?)),
            ..Row::new(name, status, reason.map(|it| it.text))
        };
        Ok((row, warnings, original.unknown_opcodes()))
    };
    let results = map_functions(&before.module, jobs, || (), compare_one);
    let (mut rows, warnings, unknown): (Vec<_>, Vec<_>, Vec<_>) =
        results.into_iter().collect::<Result<_, _>>()?;
    warnings.iter().flatten().for_each(report);
    before.warn_of_unknown(unknown.into_iter().flatten());
    let names = (0..after.module.function_count()).map(|index| after.module.function_name(index));
    rows.extend(names.filter(|name| !old.contains_key(name)).map(|name| {
        Row::new(
            name,
            Status::Undecided,
            Some(format!("{} has no such function", before.module.source().name)),
        )
    }));
    Ok(rows)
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
        let source = input.module.source();
        let earlier = source.text.as_bytes().get(..function.instr(id).offset? as usize)?;
        Some(Self {
            file: source.name.clone(),
            line: memchr::memchr_iter(b'\n', earlier).count() + 1,
            block: function.block_of(id)?.0,
            instruction: instr_text(function, &input.target, id),
        })
    }
}
