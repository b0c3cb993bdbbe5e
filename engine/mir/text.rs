//! Pieces of MIR that no pass takes apart, such as symbols and memory operands, stored once each.

use std::num::NonZeroU32;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A piece of text in one function's [`Texts`]. Equal ids mean equal text.
///
/// It has no order, since debug instructions take ids too and must not influence any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Text(NonZeroU32);

#[derive(Clone, Debug, Default)]
pub struct Texts(IndexSet<Box<str>, FxBuildHasher>);

impl Texts {
    pub fn intern(&mut self, text: &str) -> Text {
        let index = self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0);
        Text(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub(super) fn reserve(&mut self, count: usize) {
        self.0.reserve(count);
    }

    pub fn get(&self, text: Text) -> &str {
        &self.0[text.0.get() as usize - 1]
    }
}
