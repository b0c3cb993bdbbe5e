//! Reads what stays text: symbols, metadata, constants, CFI directives and memory operands. Blanks are made
//! regular, so that equal operands have equal text.

use std::borrow::Cow;

use super::Parser;
use crate::mir::fault::{Fault, Parsed};
use crate::mir::{Text, byte_set};

const NOTABLE: [bool; 256] = byte_set(b"\n\t\r \"`,;:/()<>{}");

impl<'a> Parser<'a> {
    pub(super) fn opaque(&mut self) -> Parsed<Text> {
        let text = self.opaque_text()?;
        Ok(self.function.texts.intern(&text))
    }

    /// The text up to the comma, bracket or line end that ends an operand.
    pub(super) fn opaque_text(&mut self) -> Parsed<Cow<'a, str>> {
        let start = self.at;
        let (mut depth, mut outermost, mut is_regular) = (0_usize, start, true);
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += rest.iter().position(|&byte| NOTABLE[usize::from(byte)]).unwrap_or(rest.len());
            let next = self.byte(self.at + 1);
            match self.peek() {
                b'\n' | b';' if depth > 0 => {
                    return Err(Fault::new("this bracket is never closed", outermost..outermost + 1));
                }
                b'\n' | b';' => break,
                b',' | b')' | b'>' | b'}' if depth == 0 => break,
                b':' if depth == 0 && next == b':' => break,
                b'/' if depth == 0 && next == b'*' => break,
                b'{' if depth == 0 && (self.at == start || self.byte(self.at - 1) != b'!') => break,
                b'(' | b'<' | b'{' => {
                    outermost = if depth == 0 { self.at } else { outermost };
                    depth += 1;
                    is_regular &= next != b' ';
                }
                b')' | b'>' | b'}' => depth -= 1,
                b',' => is_regular &= next == b' ',
                b' ' => is_regular &= !matches!(next, b' ' | b',' | b')'),
                b'\t' | b'\r' => is_regular = false,
                quote @ (b'"' | b'`') => {
                    let rest = &self.text.as_bytes()[self.at + 1..];
                    let length = memchr::memchr2(quote, b'\n', rest).filter(|&length| rest[length] == quote);
                    self.at += 1 + length
                        .ok_or_else(|| Fault::new("this quote is never closed", self.at..self.at + 1))?;
                }
                _ => {}
            }
            self.at += 1;
        }
        match self.text[start..self.at].trim_ascii_end() {
            "" => Err(self.expected("a value")),
            text if is_regular => Ok(Cow::Borrowed(text)),
            text => Ok(Cow::Owned(with_regular_blanks(text))),
        }
    }
}

/// Outside quotes: one blank between words and after a comma, and none inside round brackets.
fn with_regular_blanks(text: &str) -> String {
    let (mut out, mut quote, mut blank) = (String::new(), None, false);
    for letter in text.chars() {
        if quote.is_some() {
            quote.take_if(|quote| *quote == letter);
        } else if letter.is_ascii_whitespace() {
            blank = true;
            continue;
        } else {
            out.extend((blank && !out.ends_with('(') && !matches!(letter, ',' | ')')).then_some(' '));
            quote = matches!(letter, '"' | '`').then_some(letter);
            blank = letter == ',';
        }
        out.push(letter);
    }
    out
}
