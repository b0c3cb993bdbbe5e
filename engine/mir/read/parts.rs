//! Cuts a stream of bytes at YAML's `---` and `...` lines, and holds only one part at a time.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use super::encoding::{not_utf8, refuse_other_encodings};
use crate::diagnostic::{Diagnostic, Source};
use crate::limits::{DOCUMENT_BYTES, MIR_BYTES};
use crate::mir::{as_text, find_pair};

/// The length of `---` and of `...`.
pub const MARKER: usize = 3;
const BYTES_PER_READ: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Parts<'a> {
    name: &'a str,
    input: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// What has been read, from the start of the next part on.
    unread: Range<usize>,
    /// The byte of the file and the line at which the next part starts.
    start: u64,
    line: usize,
    is_first: bool,
    is_exhausted: bool,
    is_done: bool,
}

/// What lies between two markers, with both of them.
pub struct Part<'a> {
    pub text: &'a str,
    /// The text without the markers.
    pub range: Range<usize>,
    /// The byte of the file and the line at which the text starts.
    pub start: u64,
    pub line: usize,
    pub is_first: bool,
    /// It runs to the end of the file.
    pub is_open: bool,
}

impl<'a> Parts<'a> {
    pub fn new(name: &'a str, input: &'a mut dyn Read) -> Self {
        let (buffer, unread) = (Vec::new(), 0..0);
        Self {
            name,
            input,
            buffer,
            unread,
            start: 0,
            line: 1,
            is_first: true,
            is_exhausted: false,
            is_done: false,
        }
    }

    pub fn next_part(&mut self) -> Result<Option<Part<'_>>, Diagnostic> {
        if self.is_done {
            return Ok(None);
        }
        let is_first = std::mem::take(&mut self.is_first);
        if is_first {
            self.check_start()?;
        }
        let marker = self.find_marker()?;
        let bytes = &self.buffer[self.unread.clone()];
        let end = marker.unwrap_or(bytes.len());
        if end > DOCUMENT_BYTES.get() {
            return Err(self.too_long());
        }
        let has_marker = !is_first || (bytes.starts_with(b"---") && stands_alone(bytes));
        let bytes = &bytes[..marker.map_or(end, |_| end + MARKER)];
        let text = as_text(bytes).map_err(|error| not_utf8(self.name, bytes, self.line, error))?;
        let range = if has_marker { MARKER..end } else { 0..end };
        let part =
            Part { text, range, start: self.start, line: self.line, is_first, is_open: marker.is_none() };
        self.line += memchr::memchr_iter(b'\n', bytes).count();
        self.start += end as u64;
        self.unread.start += end;
        self.is_done = part.is_open;
        Ok(Some(part))
    }

    fn check_start(&mut self) -> Result<(), Diagnostic> {
        while self.unread.len() < 8 && !self.is_exhausted {
            self.read_more()?;
        }
        refuse_other_encodings(self.name, &self.buffer[self.unread.clone()])?;
        if self.buffer[self.unread.clone()].starts_with(BYTE_ORDER_MARK) {
            (self.unread.start, self.start) = (BYTE_ORDER_MARK.len(), BYTE_ORDER_MARK.len() as u64);
        }
        Ok(())
    }

    /// The length of what comes before the next marker.
    fn find_marker(&mut self) -> Result<Option<usize>, Diagnostic> {
        let may_start = |first, next| (first == b'\n') & ((next == b'-') | (next == b'.'));
        let mut searched = 0;
        loop {
            let bytes = &self.buffer[self.unread.clone()];
            match find_pair(&bytes[searched..], may_start).map(|at| searched + at + 1) {
                Some(line) if self.is_exhausted || line + MARKER < bytes.len() => {
                    let rest = &bytes[line..];
                    if (rest.starts_with(b"---") || rest.starts_with(b"...")) && stands_alone(rest) {
                        return Ok(Some(line));
                    }
                    searched = line;
                }
                _ if self.is_exhausted => return Ok(None),
                line => {
                    searched = line.unwrap_or(bytes.len()).saturating_sub(1);
                    if searched > DOCUMENT_BYTES.get() {
                        return Err(self.too_long());
                    }
                    self.read_more()?;
                }
            }
        }
    }

    fn read_more(&mut self) -> Result<(), Diagnostic> {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        if self.unread.end + BYTES_PER_READ / 2 > self.buffer.len() {
            self.buffer.resize(self.unread.end + BYTES_PER_READ, 0);
        }
        match self.input.read(&mut self.buffer[self.unread.end..]) {
            Ok(count) => (self.unread.end, self.is_exhausted) = (self.unread.end + count, count == 0),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(cannot_read(self.name, &error)),
        }
        check_size(self.name, self.start + self.unread.end as u64)
    }

    fn too_long(&self) -> Diagnostic {
        let start = &self.buffer[self.unread.clone()];
        let start = String::from_utf8_lossy(&start[..start.len().min(60)]);
        let message = format!("this document is longer than the limit of {} bytes", DOCUMENT_BYTES.get());
        Diagnostic::error(message).at(&Source::part(self.name, start, self.line), 0..0).past(&DOCUMENT_BYTES)
    }
}

pub fn check_size(name: &str, bytes: u64) -> Result<(), Diagnostic> {
    if usize::try_from(bytes).unwrap_or(usize::MAX) <= MIR_BYTES.get() {
        return Ok(());
    }
    let message = format!("{name} is longer than the limit of {} bytes", MIR_BYTES.get());
    Err(Diagnostic::error(message).past(&MIR_BYTES))
}

pub fn cannot_read(name: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {name}: {error}"))
}

fn stands_alone(marker: &[u8]) -> bool {
    marker.get(MARKER).is_none_or(u8::is_ascii_whitespace)
}
