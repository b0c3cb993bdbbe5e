//! What is reported about a target file that cannot be loaded.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

/// A fault in a target file, with all that is needed to show it in place.
#[derive(Clone, PartialEq, Eq)]
pub struct LoadError {
    pub path: PathBuf,
    /// The file's content, without a byte-order mark. Empty if it could not be read.
    pub text: String,
    /// Byte offsets into `text`.
    pub span: Option<Range<usize>>,
    pub message: String,
    pub help: Option<String>,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(before) = self.span.as_ref().and_then(|span| self.text.get(..span.start)) {
            let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
            write!(f, ":{}:{column}", before.matches('\n').count() + 1)?;
        }
        write!(f, ": {}", self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for LoadError {}
