//! Snapshot files in the format of the `insta` crate: a YAML header between two `---` lines, and then the text.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::super::output::Output;
use crate::diagnostic::Diagnostic;

pub struct Snapshot {
    input: PathBuf,
    accepted: PathBuf,
    /// A result that waits for review.
    pending: PathBuf,
}

impl Snapshot {
    pub fn of(input: &Path) -> Self {
        Self {
            input: input.to_owned(),
            accepted: input.with_extension("snap"),
            pending: input.with_extension("snap.new"),
        }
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
        Output::to(path)
            .write(&format!("---\nsource: ruleng test\ninput_file: {input}\n---\n{}", normal(result)))
    }
}

fn normal(text: &str) -> String {
    text.replace("\r\n", "\n").trim_end().to_owned() + "\n"
}
