//! Takes huge pages and gives them back on one core.
//!
//! Linux keeps a few free pages for each core, and a page joins those of the core that frees it. A run that waits for
//! its input tends to wake on another core. Run after run would then take a page from one core and leave it at the other,
//! until the first has to draw on memory that is long unused. A virtual machine may have returned that to its host,
//! and then the page costs many times as much.

use std::sync::OnceLock;

use libc::cpu_set_t;

/// The core on which the heap began.
static HOME: OnceLock<usize> = OnceLock::new();

/// Moves this thread to the core of the first call, if it may run there, and leaves it as free to move on as it was.
pub fn go() {
    // SAFETY: it only asks.
    let Ok(core) = usize::try_from(unsafe { libc::sched_getcpu() }) else { return };
    let home = *HOME.get_or_init(|| core);
    if home != core
        && home < libc::CPU_SETSIZE as usize
        && let Some(allowed) = allowed_cores()
    {
        // SAFETY: a set is only bits, and has one for this core.
        unsafe {
            if libc::CPU_ISSET(home, &allowed) {
                let mut only = std::mem::zeroed();
                libc::CPU_SET(home, &mut only);
                allow(&only);
                allow(&allowed);
            }
        }
    }
}

fn allowed_cores() -> Option<cpu_set_t> {
    // SAFETY: a set is only bits, and the call is told its size.
    unsafe {
        let mut cores = std::mem::zeroed();
        (libc::sched_getaffinity(0, size_of::<cpu_set_t>(), &mut cores) == 0).then_some(cores)
    }
}

fn allow(cores: &cpu_set_t) {
    // SAFETY: the call is told the size of the set.
    unsafe { libc::sched_setaffinity(0, size_of::<cpu_set_t>(), cores) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_may_run_on_the_same_cores_afterwards() {
        let all = allowed_cores().unwrap();
        // SAFETY: the sets are only bits, and have one for each of these cores.
        unsafe {
            for core in (0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &all)) {
                let mut only = std::mem::zeroed();
                libc::CPU_SET(core, &mut only);
                for cores in [only, all] {
                    allow(&cores);
                    go();
                    assert!(libc::CPU_EQUAL(&allowed_cores().unwrap(), &cores));
                }
            }
        }
    }
}
