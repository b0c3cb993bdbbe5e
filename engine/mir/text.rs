//! Pieces of MIR that no pass takes apart, such as symbols and memory operands, stored once each.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A piece of text in one function's [`Texts`]. Equal ids mean equal text.
///
/// It has no order, since debug instructions take ids too and must not influence any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Text(u32);

#[derive(Clone, Debug, Default)]
pub struct Texts(IndexSet<Box<str>, FxBuildHasher>);

impl Texts {
    pub fn intern(&mut self, text: &str) -> Text {
        let index = self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0);
        Text(index as u32)
    }

    pub fn get(&self, text: Text) -> &str {
        &self.0[text.0 as usize]
    }
}
