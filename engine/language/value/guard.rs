//! Keeps the work on one value within the stack and the time that a pass has.
//!
//! A pass can nest records to any depth, and by sharing parts it can make one with more parts than there is time
//! to visit. No count of steps sees that, since comparing or printing it is a single step.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::limits::SECONDS;

/// More stack than one level of any walk needs, and how much is added when less is left.
const STACK_NEEDED: usize = 64 << 10;
const STACK_ADDED: usize = 4 << 20;
/// So many levels fit on any stack.
const SHALLOW: u32 = 8;
const VISITS_PER_LOOK: u32 = 4096;
/// A pass that is merely slow stops between two steps, before any visit is cut short.
const GRACE: Duration = Duration::from_secs(1);

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
    /// How many visits there may be before the next look at the clock.
    static VISITS: Cell<u32> = const { Cell::new(VISITS_PER_LOOK) };
}

/// The time of a pass on this thread. Once it is dropped, no visit is cut short.
pub struct Clock(());

impl Clock {
    pub fn start(now: Instant) -> Self {
        DEADLINE.set(now.checked_add(Duration::from_secs(SECONDS.get() as u64)));
        Self(())
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        DEADLINE.set(None);
    }
}

pub fn is_late() -> bool {
    is_late_by(Duration::ZERO)
}

fn is_late_by(margin: Duration) -> bool {
    DEADLINE.get().and_then(|deadline| Instant::now().checked_duration_since(deadline)) >= Some(margin)
}

/// Visits the parts of an object. Once the time is up it gives `late`, and the pass must then fail.
#[inline]
pub fn visit<T>(late: T, parts: impl FnOnce() -> T) -> T {
    match VISITS.get() {
        0 if is_late_by(GRACE) => return late,
        0 => VISITS.set(VISITS_PER_LOOK),
        visits => VISITS.set(visits - 1),
    }
    with_stack(parts)
}

#[inline]
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    let depth = DEPTH.replace(DEPTH.get() + 1);
    let result = if depth < SHALLOW { work() } else { grown(work) };
    DEPTH.set(depth);
    result
}

#[cold]
fn grown<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_NEEDED, STACK_ADDED, work)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_ends_with_its_pass() {
        let visits_in_full = || (0..2 * VISITS_PER_LOOK).all(|_| visit(false, || true));
        let clock = Clock::start(Instant::now());
        DEADLINE.set(Some(Instant::now() - GRACE));
        assert!(!visits_in_full());
        drop(clock);
        assert!(visits_in_full());
    }
}
