//! Reads YAML's scalars: plain, quoted and in blocks.

use std::borrow::Cow;

use super::read::Reader;
use super::{Node, Value};
use crate::mir::fault::{Fault, Parsed};
use crate::mir::find_pair;

/// The bytes at which a plain scalar may end.
const MAY_END: [bool; 256] = crate::mir::byte_set(b"\0\n:#,]}");

impl<'a> Reader<'a> {
    /// A plain scalar, as far as it lies on this line.
    pub fn plain(&mut self, in_flow: bool) -> &'a str {
        let (start, mut end) = (self.at, self.at);
        loop {
            while !MAY_END[usize::from(self.byte(end))] {
                end += 1;
            }
            let ends = match self.byte(end) {
                b':' => self.byte(end + 1) <= b' ' || (in_flow && b",[]{}".contains(&self.byte(end + 1))),
                b'#' => end == start || self.byte(end - 1) <= b' ',
                b',' | b']' | b'}' => in_flow,
                _ => true,
            };
            if ends {
                let text = self.text[start..end].trim_ascii_end();
                self.at = start + text.len();
                return text;
            }
            end += 1;
        }
    }

    /// A plain scalar with the lines that continue it.
    pub fn plain_lines(&mut self, indent: usize) -> Node<'a> {
        let start = self.at;
        let mut text = Cow::Borrowed(self.plain(false));
        loop {
            let (end, line) = (self.at, self.line_start);
            self.skip_space();
            let continues = self.line_start != line && self.column() >= indent;
            let more = if continues { self.plain(false) } else { "" };
            if more.is_empty() || self.peek() == b':' {
                (self.at, self.line_start) = (end, line);
                return Node { span: start..end, value: Value::Scalar(text) };
            }
            text.to_mut().extend([" ", more]);
        }
    }

    pub fn quoted(&mut self) -> Parsed<Cow<'a, str>> {
        let (open, quote) = (self.at, self.peek());
        let mut text = Cow::Borrowed("");
        self.at += 1;
        loop {
            let rest = &self.text[self.at..];
            let is_special = |byte| byte == quote || byte == b'\n' || (byte == b'\\' && quote == b'"');
            let Some(length) = rest.bytes().position(is_special) else {
                return Err(Fault::new("this quote is never closed", open..open + 1));
            };
            self.at += length + 1;
            let special = rest.as_bytes()[length];
            text += if special == b'\n' { rest[..length].trim_ascii_end() } else { &rest[..length] };
            match special {
                b'\n' => self.fold(text.to_mut(), " "),
                b'\\' => self.escape(text.to_mut())?,
                b'\'' if self.peek() == b'\'' => {
                    self.at += 1;
                    text.to_mut().push('\'');
                }
                _ => return Ok(text),
            }
        }
    }

    /// After a line end in quotes: each empty line stands for a line end, and none for `joint`.
    fn fold(&mut self, text: &mut String, mut joint: &str) {
        loop {
            self.line_start = self.at;
            self.skip_blanks();
            if self.peek() != b'\n' {
                return text.push_str(joint);
            }
            self.at += 1;
            text.push('\n');
            joint = "";
        }
    }

    fn escape(&mut self, text: &mut String) -> Parsed<()> {
        let (start, letter) = (self.at - 1, self.peek());
        let unknown = || Fault::new("unknown escape in a quoted string", start..start + 2);
        self.at += 1;
        let digits = match letter {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            b'\r' | b'\n' => {
                self.at += usize::from(letter == b'\r' && self.peek() == b'\n');
                self.fold(text, "");
                return Ok(());
            }
            _ => {
                let index = memchr::memchr(letter, b"0abtnvfre \t\"/\\N_LP").ok_or_else(unknown)?;
                text.extend(
                    "\0\x07\x08\t\n\x0b\x0c\r\x1b \t\"/\\\u{85}\u{a0}\u{2028}\u{2029}".chars().nth(index),
                );
                return Ok(());
            }
        };
        let code = self.hex(digits).ok_or_else(unknown)?;
        let letter = char::from_u32(code).or_else(|| self.surrogate_pair(code));
        text.push(letter.ok_or_else(unknown)?);
        Ok(())
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let code = u32::from_str_radix(self.text.get(self.at..self.at + digits)?, 16).ok()?;
        self.at += digits;
        Some(code)
    }

    /// JSON writes a character past U+FFFF as two escapes.
    fn surrogate_pair(&mut self, high: u32) -> Option<char> {
        self.text.get(self.at..)?.strip_prefix("\\u")?;
        self.at += "\\u".len();
        char::decode_utf16([high.try_into().ok()?, self.hex(4)?.try_into().ok()?]).next()?.ok()
    }

    /// A `|` or `>` scalar. Comment lines and empty lines do not end it.
    pub fn block_scalar(&mut self, indent: usize) -> Parsed<Node<'a>> {
        let is_folded = self.peek() == b'>';
        self.at += 1;
        let mut is_stripped = false;
        while matches!(self.peek(), b'+' | b'-' | b'1'..=b'9') {
            is_stripped |= self.peek() == b'-';
            self.at += 1;
        }
        self.skip_blanks();
        if !matches!(self.peek(), b'\n' | b'#' | 0) {
            return Err(self.fault("the text of a block must start on the next line"));
        }
        let start = (self.line_end() + 1).min(self.text.len());
        let rest = &self.text.as_bytes()[start..];
        let ends = |&line: &usize| {
            let first = rest[line..].iter().take(indent).find(|&&byte| byte != b' ' && byte != b'\t');
            first.is_some_and(|first| !b"\r\n#;".contains(first))
        };
        // At the top level, a line that starts with a blank needs no look.
        let next_line = |&line: &usize| {
            let end = match indent {
                0 | 1 => find_pair(&rest[line..], |first, next| (first == b'\n') & (next != b' ')),
                _ => memchr::memchr(b'\n', &rest[line..]),
            };
            end.map(|end| line + end + 1)
        };
        self.at = start + std::iter::successors(Some(0), next_line).find(ends).unwrap_or(rest.len());
        self.line_start = self.at;
        let lines = &self.text[start..self.at];
        let value = match (is_folded, is_stripped) {
            (true, true) => Value::Scalar(fold_block(lines).trim_end_matches('\n').to_owned().into()),
            (true, false) => Value::Scalar(fold_block(lines).into()),
            (false, true) if !lines.trim_ascii().contains('\n') => Value::Scalar(lines.trim_ascii().into()),
            (false, _) => Value::Literal(lines),
        };
        Ok(Node { span: start..self.at, value })
    }
}

/// The value of a `|` scalar.
pub fn unindent(lines: &str) -> String {
    let depth = |line: &str| line.len() - line.trim_ascii_start().len();
    let indent = lines.lines().find(|line| !line.trim_ascii().is_empty()).map_or(0, depth);
    lines.lines().flat_map(|line| [&line[depth(line).min(indent)..], "\n"]).collect()
}

/// The value of a `>` scalar: the line end between two lines that are not indented is a blank.
fn fold_block(lines: &str) -> String {
    let (mut text, mut last_folds, mut ends) = (String::new(), false, 0);
    for line in unindent(lines).lines() {
        if !line.is_empty() {
            let folds = !line.starts_with([' ', '\t']);
            match (last_folds && folds, ends) {
                (true, 1) => text.push(' '),
                (folded, _) => text.extend(std::iter::repeat_n('\n', ends - usize::from(folded))),
            }
            text.push_str(line);
            (last_folds, ends) = (folds, 0);
        }
        ends += 1;
    }
    text + "\n"
}
