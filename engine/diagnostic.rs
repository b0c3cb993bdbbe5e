//! The one type for errors, warnings and notes, and its rendering with a source line.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::limits::Limit;

/// A message for the user, with the place that it is about.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq)]
struct Parts {
    severity: Severity,
    message: String,
    places: Vec<Place>,
    help: Vec<String>,
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The work could not be done.
    Error,
    /// The work was done, but the result may not be what was meant.
    Warning,
    /// A choice was made on the user's behalf.
    Note,
}

/// The text of a file, or of some of its lines, under the name that messages give it.
#[derive(Debug, Default)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// How many lines of the file come before the text.
    lines_before: usize,
    /// How many line ends the text has before each multiple of [`Source::STRIDE`] bytes.
    line_ends: OnceLock<Vec<usize>>,
}

/// A file with one long line must not cost that line for each message.
const SHOWN_BYTES: usize = 4000;

/// One line of a source, with the part of it that a message points at.
#[derive(Clone, Debug, PartialEq)]
struct Place {
    file: String,
    line_number: usize,
    column: usize,
    /// Up to [`SHOWN_BYTES`] of it, or none if the place is further to the right.
    line: Option<String>,
    span: Range<usize>,
    label: String,
}

impl Diagnostic {
    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message.into())
    }

    pub(crate) fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message.into())
    }

    pub(crate) fn note(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, message.into())
    }

    fn new(severity: Severity, message: String) -> Self {
        Self(Box::new(Parts { severity, message, places: Vec::new(), help: Vec::new() }))
    }

    /// Points at a range of bytes. The first place is the main one.
    pub(crate) fn at(self, source: &Source, span: Range<usize>) -> Self {
        self.labelled(source, span, "")
    }

    pub(crate) fn labelled(mut self, source: &Source, span: Range<usize>, label: &str) -> Self {
        let text = &source.text;
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let before = &line[..line.len().min(start - line_start)];
        let line = &line[..line.floor_char_boundary(SHOWN_BYTES)];
        let in_line = |offset: usize| line.floor_char_boundary(offset.max(start) - line_start);
        self.0.places.push(Place {
            file: source.name.clone(),
            line_number: source.line_of(line_start),
            column: before.chars().count() + 1,
            line: (before.len() <= line.len()).then(|| line.to_owned()),
            span: in_line(start)..in_line(span.end),
            label: label.to_owned(),
        });
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help.push(help.into());
        self
    }

    /// Names the flag of the limit that an input has passed.
    pub(crate) fn past(self, limit: &Limit) -> Self {
        self.help(limit.advice())
    }

    /// Names the candidate that is nearest to a misspelt name, if one is near enough.
    pub(crate) fn suggest<'a>(self, wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let lower = wrong.to_lowercase();
        let reach = (wrong.len() / 2).max(2);
        // A name that lacks only its folder, or what follows a dash, is as near as any.
        let is_short_for =
            |name: &str| name.rsplit('/').next() == Some(wrong) || name.split('-').next() == Some(wrong);
        let mut near: Vec<_> = candidates
            .into_iter()
            .filter(|name| name.len().abs_diff(wrong.len()) <= reach || is_short_for(name))
            .map(|name| (if is_short_for(name) { 0 } else { least_distance(&lower, name) }, name))
            .collect();
        near.sort_unstable();
        // A distance takes quadratic time, and AMDGPU has thousands of registers with very long names.
        let mut nearest = None;
        for (least, name) in near.into_iter().take(50_000_000 / (wrong.len() + 1).pow(2)) {
            if least > nearest.map_or(reach, |(distance, _)| distance) {
                break;
            }
            let distance =
                if is_short_for(name) { 0 } else { strsim::osa_distance(&lower, &name.to_lowercase()) };
            nearest = nearest.into_iter().chain([(distance, name)]).min();
        }
        match nearest {
            Some((distance, name)) if distance <= reach => self.help(format!("did you mean `{name}`?")),
            _ => self,
        }
    }

    /// The same message with another severity, and some words before it.
    pub(crate) fn recast(mut self, severity: Severity, context: &str) -> Self {
        (self.0.severity, self.0.message) = (severity, format!("{context}: {}", self.0.message));
        self
    }

    pub(crate) fn says_same(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    /// How much this matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The cause, without the place and the advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file, line and column of the main place. Both numbers count from 1.
    pub fn location(&self) -> Option<(&str, usize, usize)> {
        let place = self.0.places.first()?;
        Some((&place.file, place.line_number, place.column))
    }

    /// The whole message with terminal colours. `Display` gives the same without them.
    pub(crate) fn styled(&self) -> String {
        self.render(Renderer::styled())
    }

    fn render(&self, renderer: Renderer) -> String {
        let level = match self.0.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let snippets = self.0.places.iter().map(|place| {
            let label = Some(place.label.as_str()).filter(|label| !label.is_empty());
            let Some(line) = &place.line else {
                return Element::from(
                    Origin::path(&place.file).line(place.line_number).char_column(place.column),
                );
            };
            Snippet::source(line)
                .path(&place.file)
                .line_start(place.line_number)
                .annotation(AnnotationKind::Primary.span(place.span.clone()).label(label))
                .into()
        });
        let group = Group::with_title(level.primary_title(&self.0.message))
            .elements(snippets)
            .elements(self.0.help.iter().map(|help| Level::HELP.message(help)));
        renderer.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render(Renderer::plain()))
    }
}

impl std::error::Error for Diagnostic {}

impl Source {
    const STRIDE: usize = 4096;

    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Self::part(name, text, 1)
    }

    /// A text that starts at this line of its file.
    pub fn part(name: impl Into<String>, text: impl Into<String>, line: usize) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), lines_before: line - 1, ..Self::default() })
    }

    /// The number in the file, from 1, of the line that holds a byte of the text.
    pub fn line_of(&self, offset: usize) -> usize {
        let count = |bytes| memchr::memchr_iter(b'\n', bytes).count();
        let (bytes, offset) = (self.text.as_bytes(), offset.min(self.text.len()));
        let line_ends = self.line_ends.get_or_init(|| {
            let mut sum = 0;
            let sums = bytes.chunks(Self::STRIDE).map(|chunk| {
                sum += count(chunk);
                sum
            });
            std::iter::once(0).chain(sums).collect()
        });
        let stride = offset / Self::STRIDE;
        self.lines_before + line_ends[stride] + count(&bytes[stride * Self::STRIDE..offset]) + 1
    }
}

/// A number with its noun, as in "1 result" and "2 near misses".
pub fn counted(count: impl TryInto<u8> + fmt::Display + Copy, noun: &str) -> String {
    let ending = match count.try_into() {
        Ok(1) => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// A quick bound on the edit distance: each ASCII character that one name has more often needs an edit.
fn least_distance(lower: &str, name: &str) -> usize {
    let mut surplus = [0_i32; 128];
    lower.bytes().filter(u8::is_ascii).for_each(|byte| surplus[usize::from(byte)] += 1);
    name.bytes().filter(u8::is_ascii).for_each(|byte| surplus[usize::from(byte.to_ascii_lowercase())] -= 1);
    let total = |sign: i32| surplus.iter().map(|count| (count * sign).max(0) as usize).sum::<usize>();
    total(1).max(total(-1))
}
