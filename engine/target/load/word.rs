//! Strings that remember where in a target file they stand, and faults that point at them.

use std::fmt;
use std::ops::{Deref, Range};

use serde::de::Visitor;
use serde::{Deserialize, Deserializer};

use crate::target::store::Names;

/// A string of a target file.
pub struct Text {
    text: String,
    /// The address of the string in the file's content, which identifies both the file and the offset.
    /// A string with escapes is not there as it stands, and has none.
    address: Option<usize>,
}

/// A string of a target file, or a piece of one.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub address: Option<usize>,
}

/// What is wrong with a word.
pub struct Fault {
    pub text: String,
    pub address: Option<usize>,
    pub message: String,
    pub help: Option<String>,
}

pub type Result<T> = std::result::Result<T, Fault>;

impl Text {
    pub fn word(&self) -> Word<'_> {
        Word { text: &self.text, address: self.address }
    }

    /// The pieces between white space.
    pub fn words(&self) -> impl Iterator<Item = Word<'_>> {
        self.text.split_ascii_whitespace().map(|piece| self.word().piece(piece))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl<'a> Word<'a> {
    /// A word that stands in no file.
    pub fn unplaced(text: &'a str) -> Self {
        Self { text, address: None }
    }

    /// `piece` must be a slice of this word's text.
    pub fn piece(self, piece: &'a str) -> Self {
        let offset = piece.as_ptr().addr() - self.text.as_ptr().addr();
        Self { text: piece, address: self.address.map(|address| address + offset) }
    }

    pub fn split_once(self, separator: &str) -> Option<(Self, Self)> {
        self.text.split_once(separator).map(|(before, after)| (self.piece(before), self.piece(after)))
    }

    pub fn strip_prefix(self, prefix: char) -> Option<Self> {
        self.text.strip_prefix(prefix).map(|rest| self.piece(rest))
    }

    pub fn fault(self, message: impl Into<String>) -> Fault {
        Fault { text: self.text.to_owned(), address: self.address, message: message.into(), help: None }
    }

    pub fn number(self) -> Result<u16> {
        self.text
            .parse()
            .map_err(|_| self.fault(format!("expected a number below 65536, found `{}`", self.text)))
    }

    /// Looks the word up among the names of one `kind` of thing.
    pub fn find<Id: From<u16>>(self, names: &Names, kind: &str) -> Result<Id> {
        let found = names.find(self.text).filter(|_| !self.text.is_empty());
        found.map(Id::from).ok_or_else(|| self.unknown(kind, names.iter()))
    }

    pub fn unknown<'n>(self, kind: &str, known: impl Iterator<Item = &'n str>) -> Fault {
        Fault { help: suggestion(self.text, known), ..self.fault(format!("unknown {kind} `{}`", self.text)) }
    }

    /// Adds `name`, which this word declares, to the names of one `kind` of thing.
    pub fn declare(self, name: &str, names: &mut Names, kind: &str) -> Result<u16> {
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            let fault = self.fault(format!("`{name}` is not a valid {kind} name"));
            return Err(fault.help("a name consists of ASCII letters, digits and `_`, as in MIR"));
        }
        names.add(name).ok_or_else(|| match names.find(name) {
            Some(_) => self.fault(format!("{kind} `{name}` is declared twice")),
            None => self.fault(format!(
                "a target can have at most {} {kind} names, with the built-in ones",
                Names::LIMIT
            )),
        })
    }

    /// Like [`declare`](Self::declare), but a name that is there already keeps its number.
    pub fn find_or_declare(self, names: &mut Names, kind: &str) -> Result<u16> {
        names.find(self.text).map_or_else(|| self.declare(self.text, names, kind), Ok)
    }
}

impl Fault {
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// The first string with an escape in a file's text that holds this word.
pub fn escaped_string(text: &str, word: &str) -> Option<Range<usize>> {
    let opening = text.match_indices('"').map(|(at, _)| at).filter(|&at| !text[..at].ends_with('\\'));
    let mut escaped = opening.filter(|at| text[at + 1..].matches(['"', '\\']).next() == Some("\\"));
    escaped.find_map(|start| {
        let mut reader = ron::Deserializer::from_str(&text[start..]).ok()?;
        let holds = !word.is_empty() && String::deserialize(&mut reader).ok()?.contains(word);
        holds.then(|| start..text.len() - reader.remainder().len())
    })
}

/// Names the nearest of the `known` names, if one is near.
pub fn suggestion<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> Option<String> {
    // The distance takes quadratic time.
    if name.len() > 256 {
        return None;
    }
    let (name, limit) = (name.to_ascii_lowercase(), name.len().div_ceil(3).min(8));
    let candidates = known.filter(|other| !other.is_empty() && other.len().abs_diff(name.len()) <= limit);
    let candidates = candidates.take(100_000_000 / (name.len() + 1).pow(2));
    let distances = candidates.map(|other| (strsim::osa_distance(&name, &other.to_ascii_lowercase()), other));
    let (distance, nearest) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= limit).then(|| format!("did you mean `{nearest}`?"))
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Located;

        impl<'de> Visitor<'de> for Located {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> std::result::Result<Text, E> {
                Ok(Text { text: text.to_owned(), address: Some(text.as_ptr().addr()) })
            }

            fn visit_str<E>(self, text: &str) -> std::result::Result<Text, E> {
                Ok(Text { text: text.to_owned(), address: None })
            }
        }

        deserializer.deserialize_str(Located)
    }
}
