//! Runs one case, with every check on.

use std::path::{Path, PathBuf};

use super::super::input::Options;
use super::super::output::{Doubts, report};
use super::super::passes::setting;
use super::coverage::Coverage;
use crate::diagnostic::{Diagnostic, Severity, counted};
use crate::driver::nearby::{full_path, nearest};
use crate::driver::{self, CaseLines, INVALID_INPUT};
use crate::language::{Failure, RuleFile, RunOptions};
use crate::mir::{Module, detect_target, for_release};

pub struct Case {
    /// The first line of each warning or refusal, as a comment, and then the output.
    pub result: String,
    /// What the passes stopped with, even without the checks.
    pub failure: Option<Failure>,
    /// What to say after the case's name.
    pub remark: Option<String>,
}

impl Case {
    /// A check that fails is an error.
    pub fn run(
        path: &Path,
        default_rules: &[PathBuf],
        options: &Options,
        steps: u64,
        doubts: &mut Doubts,
        coverage: &mut Coverage,
    ) -> Result<Self, Vec<Diagnostic>> {
        let single = |error| vec![error];
        let module = Module::open(path).map_err(single)?;
        let text = module.text().map_err(single)?;
        let lines = CaseLines { path, name: module.name(), text: text.trim_start_matches('\u{feff}') };
        warn_of_slips(lines);
        let path = &full_path(path);
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let rules = match lines.values("PASSES:").next() {
            None if !default_rules.is_empty() => default_rules.to_vec(),
            None if let whole = find_rules(&folder, path)
                && whole.is_file() =>
            {
                vec![whole]
            }
            names => names.unwrap_or(&folder).split_whitespace().map(|name| find_rules(name, path)).collect(),
        };
        let files = RuleFile::open_all(&rules);
        let files =
            files.map_err(|error| match error.location() {
                Some(_) => vec![error],
                None if let Some(names) = lines.values("PASSES:").next() => vec![lines.at(names, error)],
                None => vec![error.help(
                    "name the pass with `--rules`, with a `# PASSES:` line, or by the name of the folder",
                )],
            })?;
        let named = match lines.any_target_value() {
            Some(value) => lines.target(value).map(Some),
            None => options
                .target
                .as_deref()
                .map(|name| driver::find_target(&lines.target_name(name)))
                .transpose(),
        };
        let target = named.and_then(|named| match named {
            Some(target) => for_release(&module, target),
            None => detect_target(&module, driver::family(&files)).map(|(target, _)| target),
        });
        let read_setting = |text| {
            setting(text)
                .map_err(|cause| vec![lines.at(text, Diagnostic::error(format!("after `# SET:`, {cause}")))])
        };
        let settings = lines.values("SET:").map(read_setting).collect::<Result<Vec<_>, _>>()?;
        let unchecked =
            || driver::Options { run: RunOptions { steps, ..RunOptions::default() }, ..Default::default() };
        let checked = driver::Options {
            verify: true,
            validate: lines.values("VALIDATE:").all(|answer| answer != "no"),
            check_debug: true,
            ..unchecked()
        };
        let mut pipeline = driver::Pipeline::new(&files, target.map_err(single)?, &settings, checked)?;
        doubts.report_new(&pipeline.passes);
        let mut stats = driver::Stats::default();
        let outcome = pipeline.apply_taking(&module, options.jobs(), &mut |applied| {
            stats.absorb(std::mem::take(&mut applied.stats));
            Ok(())
        });
        coverage.count(&pipeline.passes, stats.by_pass());
        let failure = match outcome {
            Ok(applied) => return Ok(Self::of_output(&applied)),
            Err(failure) => failure,
        };
        coverage.count(&pipeline.passes, &failure.rules);
        pipeline.options = unchecked();
        let message = failure.diagnostic.message();
        match pipeline.apply(&module, options.jobs()) {
            Err(again) if again.diagnostic.message() == message => Ok(Self {
                result: format!("# error: {message}\n"),
                remark: Some(format!("the result is an error: {message}")),
                failure: Some(again),
            }),
            _ => Err(vec![
                failure.diagnostic.help("a line `# VALIDATE: no` in a case turns the check of values off"),
            ]),
        }
    }

    fn of_output(applied: &driver::Applied) -> Self {
        let of = |severity| applied.messages.iter().filter(move |message| message.severity() == severity);
        let headlines: String =
            of(Severity::Warning).map(|it| format!("# warning: {}\n", it.message())).collect();
        let remark = match of(Severity::Note).count() {
            _ if of(Severity::Warning).any(|it| it.message().starts_with(INVALID_INPUT)) => {
                Some(format!("{INVALID_INPUT}, so the output may not have been verified"))
            }
            0 => None,
            undecided => Some(format!("{} could not be validated", counted(undecided as u64, "result"))),
        };
        Self { result: headlines + &applied.mir, failure: None, remark }
    }
}

fn warn_of_slips(lines: CaseLines) {
    for answer in lines.values("VALIDATE:").filter(|answer| !["yes", "no"].contains(answer)) {
        report(&lines.at(answer, Diagnostic::warning("only `no` turns the check of values off")));
    }
    for (index, names) in lines.values("PASSES:").enumerate() {
        if index > 0 {
            report(&lines.at(names, Diagnostic::warning("only the first `# PASSES:` line counts")));
        } else if names.is_empty() {
            report(&lines.at(names, Diagnostic::warning("the line names no pass, so none is run")));
        }
    }
    for (key, _) in lines.comments().filter_map(|comment| comment.split_once(':')) {
        let capitals = key.trim_end().to_uppercase();
        let capitals = if capitals == "PASS" { "PASSES" } else { &capitals };
        if key != capitals && ["PASSES", "TARGET", "SET", "VALIDATE"].contains(&capitals) {
            let warning = Diagnostic::warning("this line is taken for a plain comment");
            report(&lines.at(key, warning).help(format!("did you mean `# {capitals}:`?")));
        }
    }
}

/// `NAME.rules` or `rules/NAME.rules` near the case, or else the shipped pass.
fn find_rules(name: &str, case: &Path) -> PathBuf {
    let name = name.trim_end_matches(".rules");
    nearest(case, &[&format!("{name}.rules"), &format!("rules/{name}.rules")]).unwrap_or(name.into())
}
