//! A short cut through the `registers:` list as `llc` lays it out, which is a fifth of a typical file.
//! Any other layout is left to the YAML reader.

use std::ops::Range;

use super::quick::Sight;
use crate::mir::is_name_byte;

const KEY: &str = "\nregisters:";
const ID: &[u8; 6] = b"{ id: ";
pub const CLASS: &[u8; 9] = b", class: ";

/// A list whose items all start with `  - {`.
pub struct Listed {
    /// From after the key's colon to the last line end.
    pub range: Range<usize>,
    pub items: Vec<Item>,
}

pub enum Item {
    /// An entry with empty `flags`, whose `preferred-register` is empty or physical.
    Plain { id: u32, id_at: u32, class: Range<u32>, preferred: Range<u32> },
    /// Any other entry, from its brace.
    Other(Range<u32>),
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
    let mut sight = Sight::new(bytes, brace)?;
    let id = sight.eat(ID).then(|| sight.number())??;
    let start = sight.eat(CLASS).then_some(brace + sight.at)?;
    sight.skip_word()?;
    let end = brace + sight.at;
    let hint = bytes[end..].strip_prefix(b", preferred-register: '")?;
    let length =
        hint.strip_prefix(b"$").map_or(0, |name| 1 + name.iter().take_while(|&&it| is_name_byte(it)).count());
    let rest = hint[length..].strip_prefix(b"', ")?;
    let rest = rest.strip_prefix(b"\n      ").unwrap_or(rest).strip_prefix(b"flags: [  ] }")?;
    let hint = bytes.len() - hint.len();
    let [id_at, start, end, hint, hint_end] =
        [brace + ID.len(), start, end, hint, hint + length].map(|at| at as u32);
    let item = Item::Plain { id, id_at, class: start..end, preferred: hint..hint_end };
    (start < end).then_some((item, bytes.len() - rest.len()))
}

fn other(bytes: &[u8], brace: usize) -> Option<(Item, usize)> {
    let mut line_ends = memchr::memchr_iter(b'\n', &bytes[brace..]).map(|end| brace + end);
    let end = line_ends.find(|&end| !bytes[end..].starts_with(b"\n    "))?;
    Some((Item::Other(brace as u32..end as u32), end))
}
