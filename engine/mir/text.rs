//! Pieces of MIR that no pass takes apart, such as symbols and memory operands, stored once each.

use std::hash::BuildHasher;
use std::num::NonZeroU32;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A piece of text in one function's [`Texts`]. Equal ids mean equal text.
///
/// It has no order, since debug instructions take ids too and must not influence any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Text(NonZeroU32);

#[derive(Clone, Debug, Default)]
pub struct Texts {
    /// All of them, end to end.
    all: String,
    ends: Vec<usize>,
    /// Each with its hash, so that growing reads no text again.
    known: HashTable<(u64, Text)>,
}

impl Texts {
    pub fn intern(&mut self, text: &str) -> Text {
        let hash = FxBuildHasher.hash_one(text);
        if let Some(&(_, known)) = self.known.find(hash, |it| it.0 == hash && self.get(it.1) == text) {
            return known;
        }
        let new = Text(NonZeroU32::MIN.saturating_add(self.ends.len() as u32));
        self.all.push_str(text);
        self.ends.push(self.all.len());
        self.known.insert_unique(hash, (hash, new), |it| it.0);
        new
    }

    pub(super) fn reserve(&mut self, count: usize) {
        /// Of a memory operand.
        const USUAL_BYTES: usize = 48;
        self.all.reserve(count * USUAL_BYTES);
        self.ends.reserve(count);
        self.known.reserve(count, |it| it.0);
    }

    pub fn get(&self, text: Text) -> &str {
        let index = text.0.get() as usize - 1;
        &self.all[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}
