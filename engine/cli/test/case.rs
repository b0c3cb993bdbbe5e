//! Runs one case, with every check on.

use std::path::{Path, PathBuf};

use super::super::input::{Options, target_near};
use super::super::nearby::{full_path, nearest};
use super::super::output::report;
use super::super::passes::setting;
use crate::diagnostic::{Diagnostic, Severity, Source};
use crate::driver::{self, Pipeline};
use crate::language::{RuleFile, RunOptions};
use crate::mir::{Module, detect_target, for_release};

pub struct Case {
    /// The first line of each warning or refusal, as a comment, and then the output.
    pub result: String,
    /// The message, if the pass stopped with an error.
    pub refusal: Option<String>,
    /// How many times `equiv` could not decide.
    pub undecided: usize,
    /// How often each rule, by its place and its name, fired.
    pub rules: Vec<((String, String), u64)>,
}

impl Case {
    /// A pass may refuse its input, and that is a result. A check that fails is an error.
    pub fn run(
        path: &Path,
        default_rules: &[PathBuf],
        options: &Options,
        steps: u64,
    ) -> Result<Self, Vec<Diagnostic>> {
        let single = |error| vec![error];
        let module = Module::open(path).map_err(single)?;
        let text = module.text().map_err(single)?;
        let text = text.trim_start_matches('\u{feff}');
        let comments =
            || text.lines().filter_map(|line| Some(line.trim_start().strip_prefix('#')?.trim_start()));
        let header = |key: &'static str| comments().filter_map(move |it| Some(it.strip_prefix(key)?.trim()));
        let at = |value: &str, message: Diagnostic| {
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            message.at(&Source::new(module.name(), text), start..start + value.len())
        };
        for answer in header("VALIDATE:").filter(|answer| !["yes", "no"].contains(answer)) {
            report(&at(answer, Diagnostic::warning("only `no` turns the check of values off")));
        }
        for (index, names) in header("PASSES:").enumerate() {
            if index > 0 {
                report(&at(names, Diagnostic::warning("only the first `# PASSES:` line counts")));
            } else if names.is_empty() {
                report(&at(names, Diagnostic::warning("the line names no pass, so none is run")));
            }
        }
        let path = &full_path(path);
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let rules = match header("PASSES:").next() {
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
                None if let Some(names) = header("PASSES:").next() => vec![at(names, error)],
                None => vec![error.help(
                    "name the pass with `--rules`, with a `# PASSES:` line, or by the name of the folder",
                )],
            })?;
        let target = match header("TARGET:").next().or(options.target.as_deref()) {
            Some(name) => {
                driver::find_target(&target_near(path, name)).and_then(|target| for_release(&module, target))
            }
            None => detect_target(&module, driver::family(&files)).map(|(target, _)| target),
        };
        let read_setting = |text| {
            setting(text)
                .map_err(|cause| vec![at(text, Diagnostic::error(format!("after `# SET:`, {cause}")))])
        };
        let settings = header("SET:").map(read_setting).collect::<Result<Vec<_>, _>>()?;
        let unchecked =
            || driver::Options { run: RunOptions { steps, ..RunOptions::default() }, ..Default::default() };
        let checked = driver::Options {
            verify: true,
            validate: header("VALIDATE:").all(|answer| answer != "no"),
            check_debug: true,
            ..unchecked()
        };
        let mut pipeline = Pipeline::new(&files, target.map_err(single)?, &settings, checked)?;
        match pipeline.apply(&module, options.jobs()) {
            Ok(applied) => {
                let warnings =
                    applied.messages.iter().filter(|message| message.severity() == Severity::Warning);
                let headlines: String =
                    warnings.map(|warning| format!("# warning: {}\n", warning.message())).collect();
                let rules = applied.stats.rules(&pipeline.passes);
                Ok(Self {
                    refusal: None,
                    undecided: applied
                        .messages
                        .iter()
                        .filter(|message| message.severity() == Severity::Note)
                        .count(),
                    result: headlines + &applied.mir,
                    rules: rules
                        .map(|(pass, rule, stats)| {
                            ((pass.place(rule.span), rule.name.clone()), stats.firings)
                        })
                        .collect(),
                })
            }
            Err(failure) => {
                pipeline.options = unchecked();
                match pipeline.apply(&module, options.jobs()) {
                    Err(refusal) if refusal.diagnostic.message() == failure.diagnostic.message() => {
                        Ok(Self {
                            result: format!("# error: {}\n", refusal.diagnostic.message()),
                            refusal: Some(refusal.diagnostic.message().to_owned()),
                            undecided: 0,
                            rules: Vec::new(),
                        })
                    }
                    _ => Err(vec![
                        failure
                            .diagnostic
                            .help("a line `# VALIDATE: no` in a case turns the check of values off"),
                    ]),
                }
            }
        }
    }
}

/// `NAME.rules` or `rules/NAME.rules` near the case, or else the shipped pass.
fn find_rules(name: &str, case: &Path) -> PathBuf {
    let name = name.trim_end_matches(".rules");
    nearest(case, &[&format!("{name}.rules"), &format!("rules/{name}.rules")]).unwrap_or(name.into())
}
