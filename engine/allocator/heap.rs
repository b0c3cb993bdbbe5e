//! Blocks that are not small. All threads share one `dlmalloc` heap, on huge pages where Linux has them.
//!
//! A huge page costs a fraction of the page faults that it spares, if it is one that a recent run has used.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

use dlmalloc::Dlmalloc;

/// Blocks from this size on are the system's, which can move them without a copy and gives their memory back.
const HUGE_BYTES: usize = 8 << 20;
/// The heap grows by this much address space at a time, and never shrinks.
const REGION_BYTES: usize = 32 << 20;
const HUGE_PAGE: usize = 2 << 20;
const PAGE: usize = 4096;

static HEAP: Mutex<Dlmalloc<Regions>> =
    Mutex::new(Dlmalloc::new_with_allocator(Regions { rest: Cell::new(None) }));

struct Regions {
    /// The first region is handed out in two parts. This is where the second starts, or null once it is gone.
    rest: Cell<Option<*mut u8>>,
}

// SAFETY: the address is of memory that no thread uses yet.
unsafe impl Send for Regions {}

pub fn is_huge(layout: Layout) -> bool {
    layout.size() >= HUGE_BYTES
}

/// As [`GlobalAlloc::alloc`].
#[inline(never)]
pub unsafe fn allocate(layout: Layout) -> *mut u8 {
    unsafe {
        match is_huge(layout) {
            true => on_huge_pages(System.alloc(layout), layout.size()),
            false => heap().malloc(layout.size(), layout.align()),
        }
    }
}

/// As [`GlobalAlloc::dealloc`].
#[inline(never)]
pub unsafe fn free(block: *mut u8, layout: Layout) {
    unsafe {
        if is_huge(layout) {
            System.dealloc(block, layout)
        } else {
            heap().free(block, layout.size(), layout.align())
        }
    }
}

/// As [`GlobalAlloc::realloc`], for a block that stays huge or stays not huge.
pub unsafe fn resize(block: *mut u8, old: Layout, size: usize) -> *mut u8 {
    unsafe {
        if is_huge(old) {
            on_huge_pages(System.realloc(block, old, size), size)
        } else {
            heap().realloc(block, old.size(), old.align(), size)
        }
    }
}

/// Asks for huge pages under a block of the system's. The advice covers all of the pages that it touches, since
/// Linux could not move a mapping that advice has split.
pub fn on_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if !block.is_null() {
        let before = block.addr() % PAGE;
        // SAFETY: this is only advice, and changes no content.
        unsafe { libc::madvise(block.wrapping_sub(before).cast(), before + size, libc::MADV_HUGEPAGE) };
    }
    block
}

fn heap() -> MutexGuard<'static, Dlmalloc<Regions>> {
    HEAP.lock().unwrap_or_else(PoisonError::into_inner)
}

// SAFETY: each region is new, aligned to a page, as long as is said, and never taken back.
unsafe impl dlmalloc::Allocator for Regions {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let rest = self.rest.replace(Some(null_mut()));
        #[cfg(target_os = "linux")]
        if rest.is_none_or(|rest| !rest.is_null()) {
            super::home::go();
        }
        // `dlmalloc` writes to the end of a region at once, so that is a small page.
        if let Some(rest) = rest.filter(|rest| !rest.is_null() && size <= REGION_BYTES - HUGE_PAGE) {
            return (rest, REGION_BYTES - HUGE_PAGE + PAGE, 0);
        }
        let length = size.next_multiple_of(REGION_BYTES);
        let layout = Layout::from_size_align(length + PAGE, HUGE_PAGE);
        // SAFETY: the layout is not empty.
        let region =
            layout.map_or(null_mut(), |layout| on_huge_pages(unsafe { System.alloc(layout) }, length));
        if rest.is_none() && size <= HUGE_PAGE && !region.is_null() {
            self.rest.set(Some(region.wrapping_add(HUGE_PAGE)));
            return (region, HUGE_PAGE, 0);
        }
        (region, length + PAGE, 0)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        false
    }

    fn page_size(&self) -> usize {
        PAGE
    }
}
