//! The parser's steps over the bytes of a body.

use std::ops::Range;

use super::Parser;
use crate::limits::Limit;
use crate::mir::fault::{Fault, Parsed, is_stray};
use crate::mir::{is_identifier_byte, is_name_byte};

impl<'a> Parser<'a> {
    #[inline(always)]
    pub(super) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    /// A line end past the end of the text.
    #[inline(always)]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    pub(super) fn looks_at(&self, text: &str) -> bool {
        self.text.as_bytes()[self.at..].starts_with(text.as_bytes())
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.looks_at(text);
        if found {
            self.at += text.len();
        }
        found
    }

    /// Takes a mark with the blanks around it.
    #[inline(always)]
    pub(super) fn eat_mark(&mut self, mark: &str) -> bool {
        self.skip_blanks();
        let found = self.eat(mark);
        if found {
            self.skip_blanks();
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.eat_mark(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Skips blanks and comments, but no line end.
    #[inline(always)]
    pub(super) fn skip_blanks(&mut self) {
        let mut at = self.at;
        while self.byte(at) == b' ' {
            at += 1;
        }
        self.at = at;
        if matches!(self.peek(), b'\t' | b'\r' | b';' | b'/') {
            self.skip_rare_blanks();
        }
    }

    #[cold]
    fn skip_rare_blanks(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b';' => self.at = self.line_end(),
                b'/' if self.comment().is_some() => {}
                _ => return,
            }
        }
    }

    /// Takes a `/* */` comment.
    #[cold]
    pub(super) fn comment(&mut self) -> Option<&'a str> {
        let rest = self.text.get(self.at..)?;
        let comment = &rest[..rest.strip_prefix("/*")?.find("*/")? + 4];
        self.at += comment.len();
        Some(comment)
    }

    /// Skips to the next thing to read, and says whether there is one.
    #[inline(always)]
    pub(super) fn skip_lines(&mut self) -> bool {
        // The next instruction, where `llc` puts it.
        if let Some([b'\n', b' ', b' ', b' ', b' ', b'$'..=b'%' | b'A'..=b'z']) =
            self.text.as_bytes()[self.at..].first_chunk()
        {
            self.at += "\n    ".len();
            return true;
        }
        self.skip_any_lines()
    }

    fn skip_any_lines(&mut self) -> bool {
        loop {
            self.skip_blanks();
            match self.peek() {
                _ if self.at >= self.text.len() => return false,
                b'\n' => self.at += 1,
                b'#' => self.at = self.line_end(),
                _ => return true,
            }
        }
    }

    pub(super) fn line_end(&self) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[self.at..]).map_or(self.text.len(), |end| self.at + end)
    }

    /// A name that a dot ends, as of a register.
    #[inline]
    pub(super) fn name(&mut self) -> &'a str {
        self.take_while(is_name_byte)
    }

    /// A name that may hold dots.
    #[inline]
    pub(super) fn identifier(&mut self) -> &'a str {
        self.take_while(is_identifier_byte)
    }

    /// A name that the author of a program chose, which `llc` writes bare even where it is not ASCII.
    pub(super) fn foreign_name(&mut self, is_ascii_part: fn(u8) -> bool) -> &'a str {
        let start = self.at;
        loop {
            self.take_while(is_ascii_part);
            match self.text[self.at..].chars().next() {
                Some(letter) if !letter.is_ascii() && !is_stray(letter) => self.at += letter.len_utf8(),
                _ => return &self.text[start..self.at],
            }
        }
    }

    #[inline]
    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        let rest = &self.text.as_bytes()[start..];
        self.at += rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len());
        &self.text[start..self.at]
    }

    #[inline(always)]
    pub(super) fn decimal(&mut self) -> Parsed<u64> {
        /// Any number of this many digits fits.
        const SAFE_DIGITS: usize = 19;
        let (start, mut end, mut value) = (self.at, self.at, 0_u64);
        while let digit @ b'0'..=b'9' = self.byte(end) {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            end += 1;
        }
        self.at = end;
        if (1..=SAFE_DIGITS).contains(&(end - start)) { Ok(value) } else { self.odd_decimal(start) }
    }

    #[cold]
    fn odd_decimal(&self, start: usize) -> Parsed<u64> {
        match &self.text[start..self.at] {
            "" => Err(self.expected("a number")),
            digits => digits.parse().map_err(|_| self.fault("this number does not fit in 64 bits", start)),
        }
    }

    /// A decimal or hexadecimal number.
    #[inline(always)]
    pub(super) fn unsigned(&mut self) -> Parsed<u64> {
        if self.looks_at("0x") || self.looks_at("0X") { self.hexadecimal() } else { self.decimal() }
    }

    fn hexadecimal(&mut self) -> Parsed<u64> {
        let start = self.at;
        self.at += "0x".len();
        let (mut value, mut lost) = (0_u64, 0);
        let digits = self.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_hexdigit());
        let count = digits
            .inspect(|&&digit| {
                (lost, value) = (lost | value >> 60, value << 4 | u64::from((digit & 15) + 9 * (digit >> 6)))
            })
            .count();
        self.at += count;
        if count > 0 && lost == 0 {
            Ok(value)
        } else {
            Err(self.fault("expected up to 16 hexadecimal digits", start))
        }
    }

    /// `what` names such numbers in the plural.
    #[inline(always)]
    pub(super) fn number(&mut self, limit: u32, what: &str) -> Parsed<u32> {
        let start = self.at;
        match self.unsigned()? {
            value if value <= u64::from(limit) => Ok(value as u32),
            _ => Err(self.over_limit(limit, what, start)),
        }
    }

    /// The same, for a limit that a flag can raise.
    #[inline(always)]
    pub(super) fn limited(&mut self, limit: &Limit, what: &str) -> Parsed<u32> {
        let start = self.at;
        match self.unsigned()? {
            value if value <= limit.get() as u64 => Ok(value as u32),
            _ => Err(self.over_limit(limit.get() as u32, what, start).help(limit.advice())),
        }
    }

    #[cold]
    fn over_limit(&self, limit: u32, what: &str, start: usize) -> Fault {
        self.fault(format!("{what} have a limit of {limit}"), start)
    }

    /// A fault in what was read since `start`.
    #[cold]
    pub(super) fn fault(&self, message: impl Into<String>, start: usize) -> Fault {
        Fault::new(message, start..self.at)
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> Fault {
        let span = self.next_token();
        let found = match self.text[span.clone()].trim_ascii() {
            "" => "the end of the line".to_owned(),
            token => format!("`{}`", token.escape_debug()),
        };
        Fault::new(format!("expected {what}, found {found}"), span)
    }

    pub(super) fn next_token(&self) -> Range<usize> {
        let rest = &self.text[self.at..];
        let word = rest
            .bytes()
            .enumerate()
            .take_while(|&(at, it)| is_identifier_byte(it) || (at, it) == (0, b'%'))
            .count();
        self.at..self.at + word.max(rest.chars().next().map_or(0, char::len_utf8))
    }
}
