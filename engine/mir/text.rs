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
    joined: String,
    ends: Vec<usize>,
    /// Each with a part of its hash, so that growing need not read the texts.
    ids: HashTable<(Text, u32)>,
}

impl Texts {
    pub fn intern(&mut self, text: &str) -> Text {
        let hash = FxBuildHasher.hash_one(text.as_bytes()) as u32;
        if let Some(&(known, _)) = self.ids.find(spread(hash), |&(id, _)| self.get(id) == text) {
            return known;
        }
        let id = Text(NonZeroU32::MIN.saturating_add(self.ends.len() as u32));
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
        self.ids.insert_unique(spread(hash), (id, hash), |&(_, hash)| spread(hash));
        id
    }

    pub(super) fn reserve(&mut self, count: usize) {
        const TYPICAL_BYTES: usize = 32;
        self.joined.reserve(count * TYPICAL_BYTES);
        self.ends.reserve(count);
        self.ids.reserve(count, |&(_, hash)| spread(hash));
    }

    #[inline]
    pub fn get(&self, text: Text) -> &str {
        let index = text.0.get() as usize - 1;
        &self.joined[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}

/// For a table that keeps half of each hash. It uses both the lowest and the highest bits.
#[inline(always)]
pub fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
