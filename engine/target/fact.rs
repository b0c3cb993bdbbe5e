//! Facts: named, untyped data that a target file holds for rule files and checkers.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Target;
use super::store::{Lists, Names, hash, stored};
use crate::diagnostic::{Diagnostic, Source};

/// A value in a target's `facts`. Its reader decides what type it must have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    /// A list or a tuple.
    List(Vec<Fact>),
    /// A map, or a `(field: value)` record with `Text` keys, in the order of the file.
    Map(Vec<(Fact, Fact)>),
}

/// The start of an encoded [`Fact`]. The items of a list follow it, and the keys and values of a map in turn.
#[derive(Clone, Copy, Deserialize)]
pub enum FactToken<'t> {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// In UTF-8.
    Text(&'t [u8]),
    List(usize),
    Map(usize),
}

/// Reads a fact without building it, for one with thousands of entries that every run needs.
#[derive(Default)]
pub struct FactReader<'t>(&'t [u8]);

impl<'t> FactReader<'t> {
    /// Reads the bytes of [`Fact::encoded`].
    pub fn of(encoded: &'t [u8]) -> Self {
        Self(encoded)
    }

    #[inline]
    pub fn token(&mut self) -> FactToken<'t> {
        let token;
        (token, self.0) = postcard::take_from_bytes(self.0).expect("a whole fact was encoded");
        token
    }

    /// Builds the fact that comes next.
    pub fn whole(self) -> Fact {
        postcard::from_bytes(self.0).expect("a whole fact was encoded")
    }

    /// Passes over what belongs to the token that was just read.
    pub fn skip(&mut self, token: FactToken) {
        let parts = match token {
            FactToken::List(items) => items,
            FactToken::Map(entries) => 2 * entries,
            _ => 0,
        };
        for _ in 0..parts {
            let part = self.token();
            self.skip(part);
        }
    }
}

stored! {
    pub struct FactTables {
        pub names: Names,
        pub values: Lists<u8>,
        /// For a list of records, the hash of each field that is a text, and the byte at which its record starts. Sorted.
        pub indexes: Lists<[u32; 2]>,
        pub files: Lists<u8>,
    }
}

impl Target {
    /// Decodes a fact. Keep the result if it is needed again.
    pub fn fact(&self, name: &str) -> Option<Fact> {
        let facts = &self.tables.facts;
        Some(facts.values.decode(facts.names.find(name)?.into()))
    }

    pub fn read_fact(&self, name: &str) -> Option<FactReader<'_>> {
        let facts = &self.tables.facts;
        Some(FactReader(facts.values.get(facts.names.find(name)?.into())))
    }

    /// At least those records of a list in which a field is this text, in order.
    pub fn fact_entries_with(&self, name: &str, text: &str) -> Vec<FactReader<'_>> {
        let facts = &self.tables.facts;
        let Some(number) = facts.names.find(name).map(usize::from) else { return Vec::new() };
        let (bytes, index, wanted) =
            (facts.values.get(number), facts.indexes.get(number), hash(text.as_bytes()) as u32);
        let found =
            index[index.partition_point(|it| it[0] < wanted)..].iter().take_while(|it| it[0] == wanted);
        found.map(|it| FactReader(&bytes[it[1] as usize..])).collect()
    }

    pub fn fact_names(&self) -> impl Iterator<Item = &str> {
        self.tables.facts.names.iter()
    }

    /// Whether a fact is as a shipped target has it, of which this one has all the names.
    pub fn is_fact_shipped(&self, name: &str) -> bool {
        let both = [Some(&self.tables.facts), self.shipped_facts.as_ref()];
        let [own, shipped] = both.map(|facts| Some(facts?.values.get(facts?.names.find(name)?.into())));
        own.zip(shipped).is_some_and(|(own, shipped)| std::ptr::eq(own, shipped) || own == shipped)
    }

    /// The path of the file that set a fact, for messages.
    pub fn fact_file(&self, name: &str) -> Option<&str> {
        let facts = &self.tables.facts;
        str::from_utf8(facts.files.get(facts.names.find(name)?.into())).ok()
    }

    /// Shows where a user's file sets a fact, or where in it the last word stands that the message names.
    /// The tables keep no places, so the file is read again.
    pub fn point_at_fact(&self, error: Diagnostic, name: &str) -> Diagnostic {
        let place = || {
            let path =
                self.fact_file(name).filter(|&path| !self.is_shipped() && Path::new(path).is_file())?;
            let source =
                Source::new(path, std::fs::read_to_string(path).ok()?.trim_start_matches('\u{feff}'));
            let find = |word: &str, from: usize| {
                let start = from + source.text[from..].find(&format!("\"{word}\""))?;
                Some(start..start + word.len() + 2)
            };
            let key = find(name, source.text.find("facts")?)?;
            let named = error.message().split('`').skip(1).step_by(2);
            let span = named.filter_map(|word| find(word, key.end)).last().unwrap_or(key);
            Some((source, span))
        };
        match place() {
            Some((source, span)) => error.at(&source, span),
            None => error,
        }
    }
}

impl Fact {
    /// Bytes that are equal for equal facts, and can be hashed.
    pub fn encoded(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("facts are plain data")
    }

    /// Its entry in [`FactTables::indexes`].
    pub(super) fn index(&self) -> Vec<[u32; 2]> {
        let (mut start, mut index) = (self.encoded().len(), Vec::new());
        for entry in self.as_list().unwrap_or_default().iter().rev() {
            start -= entry.encoded().len();
            let Fact::Map(fields) = entry else { continue };
            let texts = fields.iter().filter_map(|(_, value)| value.as_text());
            index.extend(texts.map(|text| [hash(text.as_bytes()) as u32, start as u32]));
        }
        index.sort_unstable();
        index.dedup();
        index
    }

    /// A field of a record.
    pub fn get(&self, field: &str) -> Option<&Fact> {
        let Fact::Map(entries) = self else { return None };
        entries.iter().find(|(key, _)| key.as_text() == Some(field)).map(|(_, value)| value)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Fact::Text(text) = self { Some(text) } else { None }
    }

    #[cfg(any(test, feature = "internals"))]
    pub fn as_int(&self) -> Option<i64> {
        if let Fact::Int(number) = self { Some(*number) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Fact]> {
        if let Fact::List(items) = self { Some(items) } else { None }
    }
}

/// As RON that reads back to the same value.
impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fact::None => f.write_str("None"),
            Fact::Bool(truth) => write!(f, "{truth}"),
            Fact::Int(number) => write!(f, "{number}"),
            Fact::Float(number) => write!(f, "{number:?}"),
            Fact::Text(text) => write!(f, "{text:?}"),
            Fact::List(items) => {
                write!(f, "[{}]", items.iter().map(Fact::to_string).collect::<Vec<_>>().join(", "))
            }
            Fact::Map(entries) => {
                let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}: {value}")).collect();
                write!(f, "{{{}}}", entries.join(", "))
            }
        }
    }
}
