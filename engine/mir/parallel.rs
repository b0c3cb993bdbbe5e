//! Work on the functions of a module, side by side.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use super::Module;

/// Address space only: a page costs memory once it is touched.
const STACK_BYTES: usize = 256 << 20;

/// Calls `work` with each function's index on up to `jobs` threads, and returns the results in the order
/// of the file. `init` makes each thread's own state. The largest functions start first.
pub fn map_functions<W, T: Send>(
    module: &Module,
    jobs: usize,
    init: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, usize) -> T + Sync,
) -> Vec<T> {
    let mut order: Vec<_> = (0..module.function_count()).collect();
    order.sort_by_key(|&index| Reverse(module.document(index).range.len()));
    let taken = AtomicUsize::new(0);
    let worker = || {
        let mut state = init();
        let next = || order.get(taken.fetch_add(1, Ordering::Relaxed));
        std::iter::from_fn(next).map(|&index| (index, work(&mut state, index))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker).ok();
        let threads: Vec<_> = (0..jobs.max(1).min(order.len())).map_while(spawn).collect();
        if threads.is_empty() {
            return worker();
        }
        threads
            .into_iter()
            .flat_map(|it| it.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
