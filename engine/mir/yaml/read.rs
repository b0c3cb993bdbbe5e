//! Reads YAML's collections.

use std::borrow::Cow;
use std::ops::Range;

use super::{Entry, Node, Value};
use crate::limits::{YAML_KEYS, YAML_NESTING};
use crate::mir::fault::{Fault, Parsed, is_stray};
use crate::mir::is_name_byte;
use crate::mir::setting::{Repeat, Repeats};

/// Reads the document that lies in `range`.
pub fn parse(text: &str, range: Range<usize>) -> Parsed<Node<'_>> {
    Reader::new(text, range).document()
}

/// Reads a function's document. It takes the value in `hole`, which starts just after a key's colon, to be empty.
pub fn parse_around<'a>(
    text: &'a str,
    range: Range<usize>,
    hole: Range<usize>,
    repeats: &'a Repeats,
) -> Parsed<Node<'a>> {
    Reader { hole, repeats: Some(repeats), ..Reader::new(text, range) }.document()
}

/// Reads only the value of a top-level key, from just after its colon.
pub fn parse_value(text: &str, range: Range<usize>) -> Parsed<Node<'_>> {
    Reader::new(text, range).block_value(0)
}

pub(super) struct Reader<'a> {
    /// The file, up to the end of the document.
    pub text: &'a str,
    pub at: usize,
    pub line_start: usize,
    depth: usize,
    hole: Range<usize>,
    repeats: Option<&'a Repeats>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, range: Range<usize>) -> Self {
        Self {
            text: &text[..range.end],
            at: range.start,
            line_start: range.start,
            depth: 0,
            hole: 0..0,
            repeats: None,
        }
    }

    fn document(mut self) -> Parsed<Node<'a>> {
        self.skip_to_node();
        let node = self.block_node(0)?;
        self.skip_space();
        if self.at_end() {
            return Ok(node);
        }
        let fault = self.fault("this line is indented differently from the keys before it");
        let mut lines = self.text[..self.at].rsplit('\n').take(2);
        match lines.any(|line| line.trim_start_matches(' ').starts_with('\t')) {
            true => Err(fault.help("a tab counts as one column here: indent YAML with spaces")),
            false => Err(fault),
        }
    }

    /// A node that starts here, whose further lines have at least `indent` columns before them.
    fn block_node(&mut self, indent: usize) -> Parsed<Node<'a>> {
        // A tag here may be that of a map's first key, and then counts for the map's column.
        let start = (self.at, self.line_start);
        self.skip_tag();
        if self.at_dash() {
            return self.nested(Self::block_list);
        }
        let is_map = !matches!(self.peek(), b'{' | b'[' | b'|' | b'>') && self.key(false).is_ok();
        (self.at, self.line_start) = start;
        if is_map { self.nested(Self::block_map) } else { self.inline_node(indent) }
    }

    fn inline_node(&mut self, indent: usize) -> Parsed<Node<'a>> {
        self.skip_tag();
        let node = match self.peek() {
            b'|' | b'>' => return self.block_scalar(indent),
            b'{' | b'[' | b'\'' | b'"' | b'&' | b'*' => self.flow_node()?,
            _ => without_strays(self.plain_lines(indent))?,
        };
        self.skip_blanks();
        match self.peek() {
            b'\n' | b'#' => Ok(node),
            _ if self.at_end() => Ok(node),
            _ => Err(self.fault("expected the end of the line")),
        }
    }

    fn block_map(&mut self) -> Parsed<Value<'a>> {
        let column = self.column();
        let mut entries = Entries::with_capacity(match self.depth {
            ..=1 => 48,
            2 => 20,
            _ => 0,
        });
        let (repeats, mut place) = (self.repeats.filter(|_| (self.depth, column) == (1, 0)), None);
        while !self.at_end() && self.column() == column && !self.at_dash() {
            if let Some(Repeat { lines, setting }) =
                repeats.and_then(|it| it.find(&self.text.as_bytes()[self.at..], place))
            {
                let span = self.at..self.at + lines.len();
                (self.at, self.line_start, place) = (span.end, span.end, setting.place());
                entries.push(Entry {
                    key: setting.key().into(),
                    start: span.start,
                    node: Node { span, value: Value::Repeated(setting) },
                })?;
                continue;
            }
            if let Some(entry) = self.simple_entry(column) {
                entries.push(entry)?;
                continue;
            }
            let start = self.at;
            let key = self.key(false)?;
            let node = self.block_value(column)?;
            entries.push(Entry { key, start, node })?;
            self.skip_space();
        }
        Ok(Value::Map(entries.all))
    }

    /// A short cut through a line with two words, up to the next key of the same map.
    #[inline]
    fn simple_entry(&mut self, column: usize) -> Option<Entry<'a>> {
        let bytes = self.text.as_bytes();
        let skip =
            |from: usize, test: fn(u8) -> bool| Some(from + bytes[from..].iter().position(|&it| !test(it))?);
        let (start, colon) = (self.at, skip(self.at, is_name_byte)?);
        if !bytes[colon..].starts_with(b": ") {
            return None;
        }
        let value = skip(colon + 1, |byte| byte == b' ')?;
        let end = skip(value, is_name_byte).filter(|&end| end > value && bytes[end] == b'\n')?;
        let next = skip(end + 1, |byte| byte == b' ')?;
        if next - (end + 1) != column || !bytes[next].is_ascii_alphabetic() {
            return None;
        }
        (self.at, self.line_start) = (next, end + 1);
        let node = Node { span: value..end, value: Value::Scalar(self.text[value..end].into()) };
        Some(Entry { key: self.text[start..colon].into(), start, node })
    }

    /// What follows the colon of a key in this column.
    fn block_value(&mut self, column: usize) -> Parsed<Node<'a>> {
        let (after_colon, line) = (self.at, self.line_start);
        if self.at == self.hole.start {
            self.at = self.hole.end;
        }
        self.skip_to_node();
        if self.at_end() || (self.line_start != line && self.column() + usize::from(self.at_dash()) <= column)
        {
            Ok(Node { span: after_colon..after_colon, value: Value::Null })
        } else if self.line_start == line {
            self.inline_node(column + 1)
        } else {
            self.block_node(column + 1)
        }
    }

    fn block_list(&mut self) -> Parsed<Value<'a>> {
        let column = self.column();
        let mut items = Vec::new();
        while self.at_dash() && self.column() == column {
            self.at += 1;
            let after_dash = self.at;
            self.skip_to_node();
            items.push(match self.at_end() || self.column() <= column {
                true => Node { span: after_dash..after_dash, value: Value::Null },
                false => self.block_node(column + 1)?,
            });
            self.skip_space();
        }
        Ok(Value::List(items))
    }

    fn flow_node(&mut self) -> Parsed<Node<'a>> {
        if self.peek() == b'!' {
            self.skip_tag();
            self.skip_space();
        }
        let start = self.at;
        let text = match self.peek() {
            b'{' => return self.nested(Self::flow_map),
            b'[' => return self.nested(Self::flow_list),
            b'-' if self.at_dash() => return self.nested(Self::dashed_flow_list),
            b'&' | b'*' => return Err(self.fault("YAML anchors and aliases are not supported")),
            b'\'' | b'"' => self.quoted()?,
            _ => match self.plain(true) {
                "" => return Ok(Node { span: start..start, value: Value::Null }),
                text => {
                    return without_strays(Node { span: start..self.at, value: Value::Scalar(text.into()) });
                }
            },
        };
        Ok(Node { span: start..self.at, value: Value::Scalar(text) })
    }

    fn flow_map(&mut self) -> Parsed<Value<'a>> {
        let mut entries = Entries::with_capacity(0);
        self.flow_items(b'}', |reader| {
            let start = reader.at;
            let key = reader.key(true)?;
            reader.skip_space();
            entries.push(Entry { key, start, node: reader.flow_node()? })
        })?;
        Ok(Value::Map(entries.all))
    }

    fn flow_list(&mut self) -> Parsed<Value<'a>> {
        let mut items = Vec::new();
        self.flow_items(b']', |reader| reader.flow_node().map(|node| items.push(node)))?;
        Ok(Value::List(items))
    }

    /// A block list inside a flow map. YAML forbids it, but `llc` writes `callSites` so.
    fn dashed_flow_list(&mut self) -> Parsed<Value<'a>> {
        let mut items = Vec::new();
        while self.at_dash() {
            self.at += 1;
            self.skip_space();
            items.push(self.flow_node()?);
            self.skip_space();
        }
        Ok(Value::List(items))
    }

    fn flow_items(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let open = self.at;
        self.at += 1;
        loop {
            self.skip_space();
            if self.peek() == close {
                self.at += 1;
                return Ok(());
            }
            let read = item(self);
            self.skip_space();
            if self.at_end() {
                return Err(Fault::new("this bracket is never closed", open..open + 1));
            }
            read?;
            match self.peek() {
                b',' => self.at += 1,
                next if next == close => {}
                _ => return Err(self.fault(format!("expected `,` or `{}`", char::from(close)))),
            }
        }
    }

    /// A key and its colon.
    fn key(&mut self, in_flow: bool) -> Parsed<Cow<'a, str>> {
        self.skip_tag();
        let start = self.at;
        let key = match self.peek() {
            b'?' if self.byte(start + 1) <= b' ' => {
                return Err(self.fault("YAML keys after `?` are not supported"));
            }
            b'\'' | b'"' => self.quoted()?,
            _ => Cow::Borrowed(self.plain(in_flow)),
        };
        self.skip_blanks();
        if self.peek() != b':' {
            return Err(Fault::new("expected `key: value`", start..self.at));
        }
        self.at += 1;
        Ok(key)
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Value<'a>>) -> Parsed<Node<'a>> {
        if self.depth == YAML_NESTING.get() {
            let message = format!("the YAML is nested deeper than the limit of {}", self.depth);
            return Err(self.fault(message).help(YAML_NESTING.advice()));
        }
        let start = self.at;
        self.depth += 1;
        let value = read(self)?;
        self.depth -= 1;
        Ok(Node { span: start..self.at, value })
    }

    /// Skips a tag of YAML's own, such as `!!int` or a lone `!`, which says nothing that the key does not.
    fn skip_tag(&mut self) {
        let rest = &self.text.as_bytes()[self.at.min(self.text.len())..];
        if let Some(rest) = rest.strip_prefix(b"!!") {
            self.at += "!!".len() + rest.iter().take_while(|byte| byte.is_ascii_lowercase()).count();
            self.skip_blanks();
        } else if matches!(rest, [b'!'] | [b'!', ..=b' ', ..]) {
            self.at += "!".len();
            self.skip_blanks();
        }
    }

    /// Skips space, and a tag that ends its line.
    fn skip_to_node(&mut self) {
        self.skip_space();
        if self.peek() == b'!' {
            let tag = self.at;
            self.skip_tag();
            match self.peek() {
                b'\n' | b'#' => self.skip_space(),
                _ => self.at = tag,
            }
        }
    }

    /// Skips blanks, comments and line ends.
    pub fn skip_space(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    self.line_start = self.at;
                }
                b'#' => self.at = self.line_end(),
                _ => return,
            }
        }
    }

    pub fn skip_blanks(&mut self) {
        while matches!(self.peek(), b' ' | b'\t' | b'\r') {
            self.at += 1;
        }
    }

    pub fn line_end(&self) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[self.at..]).map_or(self.text.len(), |end| self.at + end)
    }

    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    /// Zero past the end.
    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    fn at_dash(&self) -> bool {
        self.peek() == b'-' && self.byte(self.at + 1) <= b' '
    }

    pub fn column(&self) -> usize {
        self.at - self.line_start
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(message, self.at..self.at + 1)
    }
}

/// A value without quotes would take in such a character unnoticed.
fn without_strays(node: Node) -> Parsed<Node> {
    match &node.value {
        Value::Scalar(text) if !text.is_ascii() && text.contains(is_stray) => {
            Err(node.fault("this value has a stray character"))
        }
        _ => Ok(node),
    }
}

/// The entries of a map so far.
struct Entries<'a> {
    all: Vec<Entry<'a>>,
    /// A bit for each key, so that few need to be compared.
    marks: u128,
}

impl<'a> Entries<'a> {
    /// The bytes that YAML allows in a key.
    const LONGEST_KEY: usize = 1024;

    fn with_capacity(capacity: usize) -> Self {
        Self { all: Vec::with_capacity(capacity), marks: 0 }
    }

    #[inline]
    fn push(&mut self, mut entry: Entry<'a>) -> Parsed<()> {
        let middle = entry.key.as_bytes().get(entry.key.len() / 2).copied().unwrap_or_default();
        let mark = 1 << ((11 * entry.key.len() + usize::from(middle)) % 128);
        if self.all.len() >= YAML_KEYS.get() {
            let message = format!("this map has more keys than the limit of {}", YAML_KEYS.get());
            return Err(Fault::new(message, entry.key_span()).help(YAML_KEYS.advice()));
        } else if entry.key.len() > Self::LONGEST_KEY {
            let message = format!("YAML allows at most {} bytes in a key", Self::LONGEST_KEY);
            return Err(Fault::new(message, entry.key_span()));
        } else if self.marks & mark != 0 && self.all.iter().any(|earlier| earlier.key == entry.key) {
            return Err(Fault::new(format!("the key `{}` is given twice", entry.key), entry.key_span()));
        }
        self.marks |= mark;
        entry.resolve_null();
        self.all.push(entry);
        Ok(())
    }
}
