//! A reading error that knows its bytes but not yet its file.

use std::ops::Range;

use crate::diagnostic::{Diagnostic, Source};

pub type Parsed<T> = Result<T, Fault>;

#[derive(Debug)]
pub struct Fault {
    pub diagnostic: Diagnostic,
    pub span: Range<usize>,
}

impl Fault {
    #[cold]
    pub fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self { diagnostic: Diagnostic::error(message), span }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.help(help), ..self }
    }

    pub fn suggest<'a>(self, wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        Self { diagnostic: self.diagnostic.suggest(wrong, candidates), ..self }
    }

    /// Suggests among names that have to be spelt out first.
    pub fn suggest_owned(self, wrong: &str, candidates: impl Iterator<Item = String>) -> Self {
        self.suggest(wrong, candidates.collect::<Vec<_>>().iter().map(String::as_str))
    }

    pub fn in_source(self, source: &Source) -> Diagnostic {
        self.diagnostic.at(source, self.span)
    }
}
