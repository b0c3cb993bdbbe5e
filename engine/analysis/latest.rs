//! The last answers of the queries that passes ask all the time. Asking salsa again would cost more than using them.

use std::sync::Arc;

use super::{Cfg, Dominators, Frequencies, Loops, Shortcuts, UnitSet};

/// An answer, and the version of its input at which it was given.
pub type Answer<T> = Option<(Arc<T>, u64)>;

#[derive(Default)]
pub struct Latest {
    pub cfg: Answer<Cfg>,
    pub dominators: Answer<Dominators>,
    pub post_dominators: Answer<Dominators>,
    pub loops: Answer<Loops>,
    pub frequencies: Answer<Frequencies>,
    pub shortcuts: Answer<Shortcuts>,
    pub reserved: Answer<UnitSet>,
}

#[inline]
pub fn renewed<T>(answer: &mut Answer<T>, version: u64, ask: impl FnOnce() -> Arc<T>) -> &Arc<T> {
    answer.take_if(|(_, given_at)| *given_at != version);
    &answer.get_or_insert_with(|| (ask(), version)).0
}
