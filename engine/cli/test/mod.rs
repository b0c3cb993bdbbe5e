//! `ruleng test`: runs a folder of inputs through their passes, and compares the results with snapshots.

mod case;
mod coverage;
mod snapshot;

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use clap::Args;

use super::input::{ANY_DEPTH, Options, files_under};
use super::output::{Doubts, Output, report};
use super::passes::Steps;
use super::{Outcome, Status};
use crate::diagnostic::{Diagnostic, Severity};
use crate::language::RuleFile;
use case::Case;
use coverage::Coverage;
use snapshot::Snapshot;

const EXAMPLES: &str = "\
A case is a .mir file. Its pass is the one that its folder is named after, or those on its `# PASSES:` line.

Examples:
  ruleng test tests/
  ruleng test tests/ --review
  ruleng test tests/ --rules mine.rules --accept";

const PACKAGE: &str = "\
# This package is here only so that `cargo insta review` can review the snapshots that `ruleng test` writes.
[package]
name = \"rule-tests\"
version = \"0.0.0\"
edition = \"2021\"
publish = false

[lib]
path = \"empty.rs\"

[dev-dependencies]
insta = \"1\"

[workspace]
";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Test {
    /// A folder of cases, or one case
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Run this rule file on each case that has no `# PASSES:` line
    #[arg(long, value_name = "RULES")]
    rules: Vec<PathBuf>,
    /// Take every new or changed result as its snapshot
    #[arg(long, conflicts_with = "review")]
    accept: bool,
    /// Show each new or changed result, and ask whether to take it
    #[arg(long)]
    review: bool,
    /// Only write the stub Cargo package that `cargo insta review` needs
    #[arg(long, conflicts_with_all = ["accept", "review"])]
    init: bool,
    #[command(flatten)]
    steps: Steps,
    #[command(flatten)]
    options: Options,
}

impl Test {
    pub fn run(self) -> Outcome {
        if self.init {
            return init(&self.folder);
        }
        if let Err(error) = self.folder.metadata() {
            return Err(Diagnostic::error(format!("cannot read {}: {error}", self.folder.display())));
        }
        let paths = files_under(&self.folder, "mir", ANY_DEPTH)?;
        if paths.is_empty() {
            return Err(Diagnostic::error(format!("{} has no .mir file", self.folder.display())));
        }
        // Cases that name their own passes would not show it.
        if let Err(error) = RuleFile::open_all(&self.rules) {
            report(&error.recast(Severity::Warning, "`--rules` cannot be used"));
        }
        let (mut failed, mut coverage, mut doubts) = (0, Coverage::default(), Doubts::default());
        for path in &paths {
            let snapshot = Snapshot::of(path)?;
            let case =
                Case::run(path, &self.rules, &self.options, self.steps.most, &mut doubts, &mut coverage);
            let (passed, remark) = match case {
                Ok(case) => (self.compare(&snapshot, &case)?, case.remark),
                Err(errors) => {
                    errors.iter().for_each(report);
                    snapshot.drop_pending()?;
                    (false, None)
                }
            };
            failed += usize::from(!passed);
            let remark = remark.map_or(String::new(), |remark| format!(" ({remark})"));
            say(&format!("{} {}{remark}\n", if passed { "ok    " } else { "FAILED" }, path.display()))?;
        }
        for rule in coverage.idle() {
            say(&format!("never fired: {rule}\n"))?;
        }
        for orphan in Snapshot::without_cases(&self.folder)? {
            say(&format!("has no case: {}\n", orphan.display()))?;
        }
        say(&format!("{} passed, {failed} failed\n", paths.len() - failed))?;
        Ok(if failed == 0 { Status::Done } else { Status::Failed })
    }

    /// Whether the result is, or has now become, the snapshot.
    fn compare(&self, snapshot: &Snapshot, Case { result, failure, .. }: &Case) -> Result<bool, Diagnostic> {
        let Some(diff) = snapshot.diff(result) else { return snapshot.drop_pending().map(|()| true) };
        if let Some(failure) = failure {
            report(&failure.diagnostic);
            // As a snapshot, a slip in a case or in a rule would pass for ever and test nothing.
            if !failure.is_refusal {
                return snapshot.drop_pending().map(|()| false);
            }
        }
        if !self.accept {
            say(&diff)?;
        }
        let answer = if self.review { ask()? } else { self.accept.then_some(true) };
        match answer {
            Some(true) => snapshot.accept(result)?,
            Some(false) => snapshot.drop_pending()?,
            None => snapshot.leave_pending(result)?,
        }
        Ok(answer == Some(true))
    }
}

fn ask() -> Result<Option<bool>, Diagnostic> {
    say("accept, reject or skip? [a/r/S] ")?;
    Ok(match io::stdin().lock().lines().next().and_then(Result::ok).unwrap_or_default().trim() {
        "a" | "accept" => Some(true),
        "r" | "reject" => Some(false),
        _ => None,
    })
}

fn say(text: &str) -> Result<(), Diagnostic> {
    Output::standard().write(text)
}

fn init(folder: &Path) -> Outcome {
    Output::create_all(folder, &[("Cargo.toml", PACKAGE), ("empty.rs", "")])?;
    report(&Diagnostic::note(format!("`cargo insta review` now works in {}", folder.display())));
    Ok(Status::Done)
}
