//! `ruleng rules`: the shipped rule files, to read or to start from.

use clap::Subcommand;

use super::output::Output;
use super::{Outcome, Status};
use crate::diagnostic::Diagnostic;
use crate::language::shipped_rules;

#[derive(Subcommand)]
pub enum Rules {
    /// List the shipped passes, examples and libraries
    List,
    /// Print one of them
    #[command(after_help = "Example:\n  ruleng rules show coalesce > my-coalesce.rules")]
    Show {
        /// A name that `ruleng rules list` gives
        name: String,
    },
}

impl Rules {
    pub fn run(self) -> Outcome {
        let text = match self {
            Self::List => list(),
            Self::Show { name } => {
                match shipped_rules().find(|file| file.0 == name.trim_end_matches(".rules")) {
                    Some((_, text)) => text.to_owned(),
                    None => {
                        let error = Diagnostic::error(format!("no shipped rule file is called `{name}`"));
                        return Err(error.suggest(&name, shipped_rules().map(|file| file.0)));
                    }
                }
            }
        };
        Output::standard().write(&text).map(|()| Status::Done)
    }
}

/// Each name with the first sentence of its file, the passes first.
fn list() -> String {
    let mut files: Vec<_> = shipped_rules().collect();
    files.sort_by_key(|(name, _)| (name.contains('/'), !name.starts_with("examples/")));
    let line = |(name, text): (&str, &str)| {
        let comment = text
            .lines()
            .skip_while(|line| !line.starts_with("//"))
            .map_while(|line| line.strip_prefix("// "));
        let comment = comment.collect::<Vec<_>>().join(" ");
        format!("{name:<32} {}\n", comment.split_inclusive(". ").next().unwrap_or_default().trim_end())
    };
    files.into_iter().map(line).collect()
}
