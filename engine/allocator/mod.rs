//! The binary's allocator. A run is short, so what counts is how few pages it touches and how little it has to set up.
//!
//! Small blocks come from free lists that each thread has, one for each size. The rest, and the chunks that small
//! blocks are cut from, come from one compact [`heap`].

mod heap;
#[cfg(target_os = "linux")]
pub mod home;
#[cfg(test)]
mod tests;

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::iter::successors;
use std::ptr::{self, null_mut};
use std::sync::{Mutex, PoisonError};

/// The sizes of small blocks, and their addresses, are multiples of this.
const STEP: usize = 16;
const CLASSES: usize = 64;
const CHUNK: Layout = Layout::new::<[Free; 2048]>();
/// A thread that has freed this many more blocks of a size than it has allocated lets other threads have them.
const SURPLUS: isize = 512;
/// A thread takes no more of those at a time. One that took a whole list could keep it from a thread that needs it.
const PORTION: usize = 128;

pub struct Allocator;

/// A small block that is not in use.
#[repr(C, align(16))]
struct Free {
    next: *mut Free,
    /// In the first block of a list in the [`DEPOT`].
    next_list: *mut Free,
}

struct List {
    first: Cell<*mut Free>,
    surplus: Cell<isize>,
}

struct Local {
    lists: [List; CLASSES],
    /// The start and the length of what is left of the latest chunk.
    chunk: Cell<(*mut u8, usize)>,
}

/// For each size, the lists that threads have given up.
struct Depot([*mut Free; CLASSES]);

// SAFETY: a free block belongs to no thread.
unsafe impl Send for Depot {}

/// Gives up a thread's lists when it ends.
struct Farewell;

static DEPOT: Mutex<Depot> = Mutex::new(Depot([null_mut(); CLASSES]));

thread_local! {
    // It has no destructor, so that using it needs no check.
    static LOCAL: Local = const {
        Local {
            lists: [const { List { first: Cell::new(null_mut()), surplus: Cell::new(0) } }; CLASSES],
            chunk: Cell::new((null_mut(), 0)),
        }
    };
    static FAREWELL: Farewell = const { Farewell };
}

// SAFETY: a small block is aligned to `STEP`, as large as any layout of its class, and either in use or in exactly
// one list. A layout alone tells where its block came from. Nothing here allocates or unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match class(layout) {
            Some(class) => LOCAL.with(|local| local.take(class)),
            None => unsafe { heap::allocate(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class(layout) {
            Some(class) => LOCAL.with(|local| unsafe { local.put(class, block.cast()) }),
            None => unsafe { heap::free(block, layout) },
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if heap::is_huge(layout) {
            return heap::on_huge_pages(unsafe { std::alloc::System.alloc_zeroed(layout) }, layout.size());
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        let new = unsafe { Layout::from_size_align_unchecked(size, old.align()) };
        match (class(old), class(new)) {
            (Some(old), Some(new)) if old == new => block,
            (None, None) if heap::is_huge(old) == heap::is_huge(new) => unsafe {
                heap::resize(block, old, size)
            },
            _ => unsafe {
                let moved = self.alloc(new);
                if !moved.is_null() {
                    ptr::copy_nonoverlapping(block, moved, size.min(old.size()));
                    self.dealloc(block, old);
                }
                moved
            },
        }
    }
}

#[inline]
fn class(layout: Layout) -> Option<usize> {
    Some(layout.size().wrapping_sub(1) / STEP).filter(|&class| class < CLASSES && layout.align() <= STEP)
}

impl Local {
    #[inline]
    fn take(&self, class: usize) -> *mut u8 {
        let list = &self.lists[class];
        let block = list.first.get();
        if block.is_null() {
            return self.refill(class);
        }
        // SAFETY: the block is in the list, so it is a `Free`.
        list.first.set(unsafe { (*block).next });
        list.surplus.set(list.surplus.get().wrapping_sub(1));
        block.cast()
    }

    /// The block must be of this class, and no longer in use.
    #[inline]
    unsafe fn put(&self, class: usize, block: *mut Free) {
        let list = &self.lists[class];
        unsafe { (&raw mut (*block).next).write(list.first.replace(block)) };
        list.surplus.set(list.surplus.get().wrapping_add(1));
        if list.surplus.get() > SURPLUS {
            self.give_up(class);
        }
    }

    /// Fills an empty list from the depot, or else with a few new blocks, and takes one.
    #[cold]
    fn refill(&self, class: usize) -> *mut u8 {
        let (list, size) = (&self.lists[class], (class + 1) * STEP);
        _ = FAREWELL.try_with(|_| ());
        let mut depot = DEPOT.lock().unwrap_or_else(PoisonError::into_inner);
        if !depot.0[class].is_null() {
            list.first.set(depot.take_portion(class));
            list.surplus.set(0);
            return self.take(class);
        }
        drop(depot);
        let (mut start, mut left) = self.chunk.get();
        if left < size {
            // SAFETY: a chunk is not empty.
            (start, left) = (unsafe { heap::allocate(CHUNK) }, CHUNK.size());
            if start.is_null() {
                return start;
            }
        }
        let count = left.min(2 * CLASSES * STEP) / size;
        self.chunk.set((start.wrapping_add(count * size), left - count * size));
        for index in (0..count).rev() {
            let block = start.wrapping_add(index * size).cast::<Free>();
            // SAFETY: it lies in the part of the chunk that was not in use.
            unsafe { (&raw mut (*block).next).write(list.first.replace(block)) };
        }
        self.take(class)
    }

    #[cold]
    fn give_up(&self, class: usize) {
        let first = self.lists[class].first.replace(null_mut());
        self.lists[class].surplus.set(0);
        if !first.is_null() {
            let mut depot = DEPOT.lock().unwrap_or_else(PoisonError::into_inner);
            // SAFETY: the block was in the list, so it is a `Free`.
            unsafe { (&raw mut (*first).next_list).write(std::mem::replace(&mut depot.0[class], first)) };
        }
    }
}

impl Depot {
    /// There must be a list of this class.
    fn take_portion(&mut self, class: usize) -> *mut Free {
        let first = self.0[class];
        // SAFETY: each of these blocks is in a list of the depot, and `first` starts it.
        unsafe {
            let next = |&block: &*mut Free| Some((*block).next).filter(|next| !next.is_null());
            let last = successors(Some(first), next).take(PORTION).last().unwrap_or(first);
            let (rest, other_lists) = ((&raw mut (*last).next).replace(null_mut()), (*first).next_list);
            if !rest.is_null() {
                (&raw mut (*rest).next_list).write(other_lists);
            }
            self.0[class] = if rest.is_null() { other_lists } else { rest };
        }
        first
    }
}

impl Drop for Farewell {
    fn drop(&mut self) {
        LOCAL.with(|local| (0..CLASSES).for_each(|class| local.give_up(class)));
    }
}
