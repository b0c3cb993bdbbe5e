//! Snapshot files in the format of the `insta` crate: a YAML header between two `---` lines, and then the text.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::super::input::{ANY_DEPTH, files_under};
use super::super::output::Output;
use crate::diagnostic::Diagnostic;

const SOURCE: &str = "source: ruleng test";

pub struct Snapshot {
    input: PathBuf,
    accepted: PathBuf,
    /// A result that waits for review.
    pending: PathBuf,
}

impl Snapshot {
    pub fn of(input: &Path) -> Result<Self, Diagnostic> {
        let accepted = input.with_extension("snap");
        if accepted == input {
            let error = Diagnostic::error(format!("{} has the name of a snapshot", input.display()));
            return Err(error.help("name the case, which is the `.mir` file"));
        }
        Ok(Self { input: input.to_owned(), accepted, pending: input.with_extension("snap.new") })
    }

    /// The snapshots and pending results of `ruleng test` in a folder whose input is gone.
    pub fn without_cases(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        let mut found =
            [files_under(folder, "snap", ANY_DEPTH)?, files_under(folder, "new", ANY_DEPTH)?].concat();
        found.retain(|path| {
            let has = |path: &Path, wanted| path.extension().is_some_and(|it| it == wanted);
            let accepted = if has(path, "new") { path.with_extension("") } else { path.clone() };
            has(&accepted, "snap")
                && !accepted.with_extension("mir").exists()
                && std::fs::read_to_string(path).is_ok_and(|text| text.lines().any(|line| line == SOURCE))
        });
        Ok(found)
    }

    /// None if the result is the snapshot, apart from the kind of line ends and the blanks at the end.
    pub fn diff(&self, result: &str) -> Option<String> {
        let file = std::fs::read_to_string(&self.accepted).unwrap_or_default().replace("\r\n", "\n");
        let known = file.split_once("\n---\n").map(|(_, text)| normal(text));
        let (result, name) = (normal(result), self.accepted.display().to_string());
        if known.as_ref() == Some(&result) {
            return None;
        }
        Some(crate::diff::unified(&known.unwrap_or_default(), &result, [&name, "the result"]))
    }

    pub fn accept(&self, result: &str) -> Result<(), Diagnostic> {
        self.write(&self.accepted, result)?;
        self.drop_pending()
    }

    pub fn leave_pending(&self, result: &str) -> Result<(), Diagnostic> {
        self.write(&self.pending, result)
    }

    pub fn drop_pending(&self) -> Result<(), Diagnostic> {
        match std::fs::remove_file(&self.pending) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(Diagnostic::error(format!("cannot remove {}: {error}", self.pending.display())))
            }
            _ => Ok(()),
        }
    }

    fn write(&self, path: &Path, result: &str) -> Result<(), Diagnostic> {
        let input = serde_json::Value::from(self.input.to_string_lossy());
        Output::to(path).write(&format!("---\n{SOURCE}\ninput_file: {input}\n---\n{}", normal(result)))
    }
}

fn normal(text: &str) -> String {
    text.replace("\r\n", "\n").trim_end().to_owned() + "\n"
}
