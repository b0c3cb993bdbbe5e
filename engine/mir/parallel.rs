//! Work on the functions of a module side by side, with the results handed on in the order of the file.

use std::cell::{LazyCell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::Module;
use crate::stack::{STACK_BYTES, with_large_stack};

/// If less work than this is left, further threads are not worth their time and memory.
const PATIENCE: Duration = Duration::from_millis(100);
/// With so much text left, threads start before the pace is known.
const MANY_BYTES: usize = 4 << 20;
/// For each thread, how far work may run ahead of the results that have been handed on: this many bytes of
/// text, or two functions if that is more.
const BYTES_AHEAD: usize = 1 << 20;
/// How many functions are compared to find a large one.
const CHOICES: usize = 64;

thread_local! {
    /// Whether the crew that this thread works for has its outcome.
    static IS_OVER: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Has an earlier function failed, so that nothing will ask for the result of this thread's work?
pub fn is_needless() -> bool {
    IS_OVER.with_borrow(|is_over| is_over.as_ref().is_some_and(|it| it.load(Ordering::Relaxed)))
}

/// How many threads to work on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jobs {
    /// None but the caller's, whose stack may be small.
    Inline,
    /// The caller's, and one for each other core once the rest of the work looks long.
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
    sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    for_each_function_with(module, indices, jobs, || Box::new(&work), sink)
}

/// What one thread does with each of its functions. It may keep what it likes from one to the next.
pub type Worker<'w, T, E> = Box<dyn FnMut(usize) -> Result<T, E> + 'w>;

/// The same, with a worker that each thread makes for itself.
pub fn for_each_function_with<'w, T: Send, E: Send>(
    module: &Module,
    indices: Range<usize>,
    jobs: Jobs,
    new_worker: impl Fn() -> Worker<'w, T, E> + Sync,
    mut sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    if jobs == Jobs::Inline || indices.is_empty() {
        let mut work = LazyCell::new(new_worker);
        return indices.into_iter().try_for_each(|index| sink((*work)(index)?));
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
    let crew = &Crew { module, state: Mutex::new(state), moved: Condvar::new(), is_over: Arc::default() };
    // The caller's thread works too: on a short run, waking another core would cost a fifth of the time.
    thread::scope(|scope| {
        let hire = |threads: usize| {
            let builder = || thread::Builder::new().stack_size(STACK_BYTES);
            let spawn =
                || builder().spawn_scoped(scope, || crew.work(&new_worker, false, &mut |_| ())).is_ok();
            for _ in (1..threads.min(count)).take_while(|_| spawn()) {
                crew.lock().threads += 1;
                crew.moved.notify_all();
            }
        };
        let mut forecast = match jobs {
            Jobs::Exactly(threads) => (hire(threads), None).1,
            _ => Some(Forecast::new(indices.map(|index| module.document(index).length()).sum())),
        };
        let mut before_each = |index| {
            if forecast.take_if(|it| it.is_long_from(module.document(index).length())).is_some() {
                hire(thread::available_parallelism().map_or(1, NonZeroUsize::get));
            }
        };
        with_large_stack(|| crew.work(&new_worker, true, &mut before_each));
    });
    let outcome = crew.lock().outcome.take().expect("the threads end only with an outcome");
    outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))
}

/// Judges the work that other threads could take by the pace so far.
struct Forecast {
    started: Instant,
    bytes_done: usize,
    bytes_left: usize,
}

impl Forecast {
    fn new(bytes: usize) -> Self {
        Self { started: Instant::now(), bytes_done: 0, bytes_left: bytes }
    }

    /// To be asked before each function, with its length. The first few are slow, and say little of the pace.
    fn is_long_from(&mut self, length: usize) -> bool {
        self.bytes_left -= length;
        let (spent, share_left) = (self.started.elapsed(), self.bytes_left as f64 / self.bytes_done as f64);
        self.bytes_done += length;
        self.bytes_left >= MANY_BYTES
            || spent >= PATIENCE / 5 && spent.as_secs_f64() * share_left >= PATIENCE.as_secs_f64()
    }
}

struct Crew<'a, T, E> {
    module: &'a Module,
    state: Mutex<State<'a, T, E>>,
    /// There may be more to do.
    moved: Condvar,
    is_over: Arc<AtomicBool>,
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
    fn work<'w>(
        &self,
        new_worker: &dyn Fn() -> Worker<'w, T, E>,
        is_first: bool,
        before_each: &mut dyn FnMut(usize),
    ) {
        let outer = IS_OVER.replace(Some(self.is_over.clone()));
        let worked = panic::catch_unwind(AssertUnwindSafe(|| {
            let mut work = LazyCell::new(new_worker);
            while let Some(index) = self.take(is_first) {
                before_each(index);
                self.hand_on(index, (*work)(index));
            }
        }));
        IS_OVER.set(outer);
        if let Err(panic) = worked {
            self.lock().outcome = Some(Err(panic));
        }
        self.moved.notify_all();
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
        self.is_over.store(state.outcome.is_some(), Ordering::Relaxed);
        if state.threads > 1 && index < state.ahead.start {
            self.moved.notify_all();
        }
    }

    fn lock(&self) -> MutexGuard<'_, State<'a, T, E>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(spent: Duration, bytes_done: usize, bytes_left: usize) -> Forecast {
        Forecast { started: Instant::now() - spent, bytes_done, bytes_left }
    }

    #[test]
    fn threads_are_wanted_for_much_text_or_a_slow_pace() {
        assert!(Forecast::new(MANY_BYTES + 100).is_long_from(100));
        assert!(after(PATIENCE, 100, 200).is_long_from(100));
        assert!(!after(PATIENCE, 1 << 30, 200).is_long_from(100));
    }

    #[test]
    fn no_thread_is_wanted_for_the_last_function() {
        assert!(!Forecast::new(MANY_BYTES).is_long_from(MANY_BYTES));
        assert!(!after(PATIENCE, 100, 1001).is_long_from(1000));
    }
}
