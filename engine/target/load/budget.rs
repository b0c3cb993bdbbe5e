//! Counts what a target expands to. A few lines can ask for billions of entries, since families, ranges,
//! patterns and `like` multiply.

use std::cell::Cell;

use super::word::{Result, Word};
use crate::limits::TARGET_ENTRIES;

thread_local! {
    /// One thread loads one target at a time.
    static SPENT: Cell<usize> = const { Cell::new(0) };
}

pub fn start() {
    SPENT.set(0);
}

impl Word<'_> {
    /// To be called before making or comparing this many entries on account of the word.
    pub fn spend(self, entries: usize) -> Result<()> {
        SPENT.set(SPENT.get().saturating_add(entries));
        let limit = TARGET_ENTRIES.get();
        if SPENT.get() > limit {
            let fault =
                self.fault(format!("here the target expands to more than the limit of {limit} entries"));
            return Err(fault.help(TARGET_ENTRIES.advice()));
        }
        Ok(())
    }
}
