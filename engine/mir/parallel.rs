//! Work on the functions of a module side by side, with the results handed on in the order of the file.

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use super::Module;

/// Address space only: a page costs memory once it is touched.
const STACK_BYTES: usize = 256 << 20;
/// Work that ends sooner than this is not worth the time and the memory that further threads take.
const PATIENCE: Duration = Duration::from_millis(40);
/// For each thread, how far work may run ahead of the results that have been handed on: this many bytes of
/// text, or two functions if that is more.
const BYTES_AHEAD: usize = 1 << 20;
/// How many functions are compared to find a large one.
const CHOICES: usize = 64;

/// How many threads to work on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jobs {
    /// None but the caller's, whose stack may be small.
    Inline,
    /// One, and one for each core if that takes long.
    AsNeeded,
    Exactly(usize),
}

impl From<usize> for Jobs {
    fn from(count: usize) -> Self {
        Self::Exactly(count)
    }
}

/// Calls `work` with each of these indices, and `sink` with each result, in order. It stops at the first error in
/// that order. Only the results of a few functions exist at any time.
pub fn for_each_function<T: Send, E: Send>(
    module: &Module,
    indices: Range<usize>,
    jobs: Jobs,
    work: impl Fn(usize) -> Result<T, E> + Sync,
    mut sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    if jobs == Jobs::Inline || indices.is_empty() {
        return indices.into_iter().try_for_each(|index| sink(work(index)?));
    }
    let count = indices.len();
    let state = State {
        ahead: indices.start..indices.start,
        bytes_ahead: 0,
        end: indices.end,
        threads: 1,
        open: VecDeque::new(),
        results: BTreeMap::new(),
        sink: &mut sink,
        outcome: None,
    };
    let crew =
        &Crew { module, work: &work, state: Mutex::new(state), moved: Condvar::new(), ended: Condvar::new() };
    thread::scope(|scope| {
        let spawn = |is_first| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, move || crew.work(is_first)).is_ok()
        };
        if !spawn(true) {
            return crew.work(true);
        }
        let threads = match jobs {
            Jobs::Exactly(threads) => threads.min(count),
            _ if count == 1 || crew.ends_within(PATIENCE) => 1,
            _ => thread::available_parallelism().map_or(1, NonZeroUsize::get).min(count),
        };
        for _ in (1..threads).take_while(|_| spawn(false)) {
            crew.lock().threads += 1;
            crew.moved.notify_all();
        }
    });
    let outcome = crew.lock().outcome.take().expect("the threads end only with an outcome");
    outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))
}

struct Crew<'a, T, E> {
    module: &'a Module,
    work: &'a (dyn Fn(usize) -> Result<T, E> + Sync),
    state: Mutex<State<'a, T, E>>,
    /// There may be more to do.
    moved: Condvar,
    ended: Condvar,
}

struct State<'a, T, E> {
    /// The functions that may be worked on, from the first whose result has not been handed on.
    ahead: Range<usize>,
    bytes_ahead: usize,
    end: usize,
    threads: usize,
    /// Those of them that no thread has taken.
    open: VecDeque<usize>,
    results: BTreeMap<usize, Result<T, E>>,
    sink: &'a mut (dyn FnMut(T) -> Result<(), E> + Send),
    outcome: Option<thread::Result<Result<(), E>>>,
}

impl<'a, T, E> Crew<'a, T, E> {
    fn work(&self, is_first: bool) {
        let worked = panic::catch_unwind(AssertUnwindSafe(|| {
            while let Some(index) = self.take(is_first) {
                self.hand_on(index, (self.work)(index));
            }
        }));
        if let Err(panic) = worked {
            self.lock().outcome = Some(Err(panic));
        }
        self.moved.notify_all();
        self.ended.notify_all();
    }

    /// The first thread goes through the file in order. The others take large functions, so that none is left for last.
    fn take(&self, is_first: bool) -> Option<usize> {
        let size = |index| self.module.document(index).length();
        let mut state = self.lock();
        while state.outcome.is_none() {
            while state.ahead.end < state.end
                && state.open.len() < CHOICES
                && (state.bytes_ahead < BYTES_AHEAD * state.threads || state.ahead.len() < 2 * state.threads)
            {
                let index = state.ahead.end;
                state.open.push_back(index);
                state.bytes_ahead += size(index);
                state.ahead.end += 1;
            }
            let largest = || (0..state.open.len()).rev().max_by_key(|&place| size(state.open[place]));
            let place = if is_first { 0 } else { largest().unwrap_or(0) };
            if !state.open.is_empty() || state.ahead.end == state.end {
                return state.open.remove(place);
            }
            state = self.moved.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn hand_on(&self, index: usize, result: Result<T, E>) {
        let state = &mut *self.lock();
        state.results.insert(index, result);
        while state.outcome.is_none()
            && let Some(result) = state.results.remove(&state.ahead.start)
        {
            state.bytes_ahead -= self.module.document(state.ahead.start).length();
            state.ahead.start += 1;
            let sunk = result.and_then(&mut state.sink);
            state.outcome = (sunk.is_err() || state.ahead.start == state.end).then_some(Ok(sunk));
        }
        if state.threads > 1 && index < state.ahead.start {
            self.moved.notify_all();
        }
    }

    fn ends_within(&self, time: Duration) -> bool {
        let waited = self.ended.wait_timeout_while(self.lock(), time, |state| state.outcome.is_none());
        !waited.is_ok_and(|(_, wait)| wait.timed_out())
    }

    fn lock(&self) -> MutexGuard<'_, State<'a, T, E>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
