//! The results of cached functions since the last edit.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::super::value::Value;

/// With more than these, it starts anew.
const MOST_VALUES: usize = 1 << 24;

#[derive(Default)]
pub struct Cache {
    entries: HashTable<Entry>,
    /// For each entry, its result and then its arguments.
    values: Vec<Value>,
}

struct Entry {
    hash: u64,
    routine: u32,
    start: usize,
}

impl Cache {
    pub fn get<'v>(
        &self,
        routine: u32,
        arguments: impl Iterator<Item = &'v Value> + Clone,
    ) -> Option<&Value> {
        let is_it = |entry: &Entry| {
            entry.routine == routine
                && arguments.clone().zip(&self.values[entry.start + 1..]).all(|(a, b)| a.is_identical(b))
        };
        Some(&self.values[self.entries.find(hash(routine, arguments.clone()), is_it)?.start])
    }

    pub fn insert<'v>(
        &mut self,
        routine: u32,
        arguments: impl Iterator<Item = &'v Value> + Clone,
        result: Value,
    ) {
        if self.values.len() > MOST_VALUES {
            self.clear();
        }
        let entry = Entry { hash: hash(routine, arguments.clone()), routine, start: self.values.len() };
        self.values.push(result);
        self.values.extend(arguments.cloned());
        self.entries.insert_unique(entry.hash, entry, |entry| entry.hash);
    }

    /// Takes time in proportion to the entries, not to the most that there have been.
    #[inline]
    pub fn clear(&mut self) {
        if !self.values.is_empty() {
            self.entries = HashTable::new();
            self.values.clear();
        }
    }
}

fn hash<'v>(routine: u32, arguments: impl Iterator<Item = &'v Value>) -> u64 {
    let mut hasher = FxHasher::with_seed(routine as usize);
    arguments.for_each(|argument| argument.hash(&mut hasher));
    hasher.finish()
}
