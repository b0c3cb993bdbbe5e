//! Runs work that recurses deeply, on a new stack if the present one is too small.

/// Address space only: a page costs memory once it is touched.
pub const STACK_BYTES: usize = 16 << 20;
/// The caller's stack will do if so much of it is left, as on the main thread of most programs.
const ENOUGH_STACK: usize = 15 << 19;

pub fn with_stack_of<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    if has_left(bytes) { work() } else { stacker::grow(bytes, work) }
}

/// Where address space is rationed, the present stack must do.
pub fn with_large_stack(work: impl FnOnce()) {
    if has_left(ENOUGH_STACK) {
        return work();
    }
    let mut probe = Vec::<u8>::new();
    let has_room = probe.try_reserve_exact(2 * STACK_BYTES).is_ok();
    drop(std::hint::black_box(probe));
    if has_room { stacker::grow(STACK_BYTES, work) } else { work() }
}

fn has_left(bytes: usize) -> bool {
    left_of_main_stack().or_else(stacker::remaining_stack) >= Some(bytes)
}

/// None unless this is near the top of the main stack. `stacker` would read `/proc/self/maps` for the answer.
#[cfg(target_os = "linux")]
fn left_of_main_stack() -> Option<usize> {
    /// Linux maps nothing else so near the top.
    const NEAR: usize = 1 << 20;
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: neither call changes anything but `limit`.
    let (name, status) =
        unsafe { (libc::getauxval(libc::AT_EXECFN), libc::getrlimit(libc::RLIMIT_STACK, &mut limit)) };
    // Linux puts the program's path at the very top of the stack.
    let used = (name as usize).checked_sub((&raw const limit).addr())? + libc::PATH_MAX as usize;
    let size = usize::try_from(limit.rlim_cur).ok();
    size.filter(|_| status == 0 && used < NEAR)?.checked_sub(used)
}

#[cfg(not(target_os = "linux"))]
fn left_of_main_stack() -> Option<usize> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_with_a_small_stack_gets_a_large_one() {
        let check = || {
            assert_eq!(left_of_main_stack(), None);
            with_large_stack(|| assert!(stacker::remaining_stack() >= Some(ENOUGH_STACK)));
            with_stack_of(2 << 20, || assert!(stacker::remaining_stack() >= Some(1 << 20)));
        };
        std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
    }
}
