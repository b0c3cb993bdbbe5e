//! A reading error that knows its bytes but not yet its file.

use std::ops::Range;

use crate::diagnostic::{Diagnostic, Severity, Source};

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
        let is_error = self.diagnostic.severity() == Severity::Error;
        let hint = is_error.then(|| oddity(&source.text, self.span.start)).flatten();
        hint.into_iter().fold(self.diagnostic.at(source, self.span), Diagnostic::help)
    }
}

/// What editors, web pages and word processors put into text, and is hard to see there.
const STRAY_CHARACTERS: [(&[char], &str); 5] = [
    (&['\u{a0}', '\u{202f}', '\u{3000}'], "a no-break or wide space: use a plain one"),
    (&['\u{feff}', '\u{200b}'], "a byte-order mark or a zero-width space: remove it"),
    (&['‘', '’', '“', '”'], "a typographic quote: use ' or \""),
    (&['\u{1a}', '\0'], "a control character: remove it"),
    (&['\r'], "a carriage return alone: save the file with LF or CRLF line ends"),
];

pub fn is_stray(letter: char) -> bool {
    STRAY_CHARACTERS.iter().any(|(characters, _)| characters.contains(&letter))
}

/// The likely cause of an error at this byte, if it is in how the file was saved.
pub fn oddity(text: &str, at: usize) -> Option<String> {
    let at = text.floor_char_boundary(at);
    let (earlier, start) =
        text[..at].rsplit_once('\n').map_or(("", 0), |(earlier, _)| (earlier, earlier.len() + 1));
    let line = text[start..].lines().next().unwrap_or_default().trim_end_matches('\r');
    if line.starts_with("```") {
        return Some("this is the fence of a Markdown block: remove it".into());
    }
    // A mark that hides a `---` shows only in the next line.
    let hidden = earlier.rsplit('\n').next().filter(|before| before.starts_with('\u{feff}'));
    [("this line", line), ("the line before", hidden.unwrap_or_default())].iter().find_map(|(which, line)| {
        let (_, what) = STRAY_CHARACTERS.iter().find(|(characters, _)| line.contains(*characters))?;
        Some(format!("{which} has {what}"))
    })
}
