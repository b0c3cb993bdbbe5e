//! A short cut through the `registers:` list as `llc` lays it out, which is a fifth of a typical file.
//! Any other layout is left to the YAML reader.

use std::ops::Range;

use crate::mir::is_name_byte;

const KEY: &str = "\nregisters:";

/// A list whose items all start with `  - {`.
pub struct Listed {
    /// From after the key's colon to the last line end.
    pub range: Range<usize>,
    pub items: Vec<Item>,
}

pub enum Item {
    /// An entry with an empty `preferred-register` and empty `flags`.
    Plain { id: Range<usize>, class: Range<usize> },
    /// Any other entry, from its brace.
    Other(Range<usize>),
}

impl Listed {
    pub fn find(text: &str, document: Range<usize>) -> Option<Self> {
        let bytes = &text.as_bytes()[..document.end];
        let start =
            document.start + memchr::memmem::find(&bytes[document.start..], KEY.as_bytes())? + KEY.len();
        let (mut at, mut items) = (start, Vec::new());
        while bytes[at..].starts_with(b"\n  - {") {
            let brace = at + "\n  - ".len();
            let (item, end) = plain(bytes, brace).or_else(|| other(bytes, brace))?;
            items.push(item);
            at = end;
        }
        matches!(bytes[at..], [b'\n', b'a'..=b'z', ..]).then_some(Self { range: start..at, items })
    }
}

fn plain(bytes: &[u8], brace: usize) -> Option<(Item, usize)> {
    let position = |rest: &[u8]| bytes.len() - rest.len();
    let word = |rest: &[u8]| {
        position(rest)..position(rest) + rest.iter().take_while(|&&it| is_name_byte(it)).count()
    };
    let id = word(bytes[brace..].strip_prefix(b"{ id: ")?);
    let class = word(bytes[id.end..].strip_prefix(b", class: ")?);
    let rest = bytes[class.end..].strip_prefix(b", preferred-register: '', ")?;
    let rest = rest.strip_prefix(b"\n      ").unwrap_or(rest).strip_prefix(b"flags: [  ] }")?;
    Some((Item::Plain { id, class }, position(rest)))
}

fn other(bytes: &[u8], brace: usize) -> Option<(Item, usize)> {
    let mut line_ends = memchr::memchr_iter(b'\n', &bytes[brace..]).map(|end| brace + end);
    let end = line_ends.find(|&end| !bytes[end..].starts_with(b"\n    "))?;
    Some((Item::Other(brace..end), end))
}
