//! Temporary files and child processes that do not outlive ruleng, even when a signal ends it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

/// A file or a folder that is removed when this is dropped.
pub struct Temporary {
    number: usize,
    path: PathBuf,
}

/// What a signal has to clear away. While this is locked, signals wait.
struct Leftovers {
    /// In the order in which they were made, so that a folder comes before its files.
    paths: BTreeMap<usize, CString>,
    made: usize,
    child: Option<u32>,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { paths: BTreeMap::new(), made: 0, child: None });
/// A signal that has had to wait, or 0.
static WAITING: AtomicI32 = AtomicI32::new(0);

impl Temporary {
    /// `make` gives the path of what it has made, or of what is about to be made.
    pub fn new<T>(make: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        undisturbed(|leftovers| {
            let (made, path) = make()?;
            leftovers.made += 1;
            leftovers.paths.insert(leftovers.made, c_string(&path)?);
            Ok((made, Self { number: leftovers.made, path }))
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Renames each file to the path beside it, and lets no signal come between two. An error comes with its index.
    pub fn rename_all<'a>(
        files: impl Iterator<Item = (&'a Self, &'a Path)>,
    ) -> Result<(), (usize, io::Error)> {
        undisturbed(|leftovers| {
            files.enumerate().try_for_each(|(index, (file, to))| {
                fs::rename(&file.path, to).map_err(|error| (index, error))?;
                leftovers.paths.remove(&file.number);
                Ok(())
            })
        })
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        undisturbed(|leftovers| {
            if leftovers.paths.remove(&self.number).is_some() {
                _ = fs::remove_file(&self.path).or_else(|_| fs::remove_dir_all(&self.path));
            }
        });
    }
}

/// Runs a program, which is stopped if ruleng is.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    run_while(command, |_| ())
}

/// The same, with something to do while it runs.
pub fn run_while(command: &mut Command, attend: impl FnOnce(&mut Child)) -> io::Result<ExitStatus> {
    let mut child =
        undisturbed(|leftovers| command.spawn().inspect(|child| leftovers.child = Some(child.id())))?;
    attend(&mut child);
    let status = child.wait();
    undisturbed(|leftovers| leftovers.child = None);
    status
}

fn c_string(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_encoded_bytes())?)
}

fn undisturbed<T>(change: impl FnOnce(&mut Leftovers) -> T) -> T {
    let result = change(&mut LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner));
    match WAITING.load(Ordering::SeqCst) {
        0 => {}
        signal => end_by(signal),
    }
    result
}

/// From now on a signal that ends the process clears up first, and a file that grows past `ulimit -f` is an error
/// like a full disk. A signal that was being ignored still is.
#[cfg(unix)]
pub fn catch_signals() {
    extern "C" fn go_on(_: i32) {}
    use libc::{SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    let ending = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGALRM, SIGABRT];
    let handlers = ending.map(|signal| (signal, end_by as extern "C" fn(i32)));
    for (signal, handler) in handlers.into_iter().chain([(libc::SIGXFSZ, go_on as extern "C" fn(i32))]) {
        // SAFETY: the handlers neither allocate nor wait for a lock.
        unsafe {
            if libc::signal(signal, handler as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

/// Returns only if the leftovers are locked, and then their holder calls it again.
#[cfg(unix)]
extern "C" fn end_by(signal: i32) {
    let message = match signal {
        libc::SIGABRT => "error: aborted; the unfinished output was discarded\n",
        _ => "error: interrupted; the unfinished output was discarded\n",
    };
    WAITING.store(signal, Ordering::SeqCst);
    let Ok(leftovers) = LEFTOVERS.try_lock() else { return };
    // SAFETY: each of these may be called in a signal handler, and each pointer is to live data of the right kind.
    unsafe {
        if let Some(child) = leftovers.child {
            libc::kill(child.cast_signed(), libc::SIGKILL);
            libc::waitpid(child.cast_signed(), std::ptr::null_mut(), 0);
        }
        for path in leftovers.paths.values().rev() {
            if libc::unlink(path.as_ptr()) != 0 {
                libc::rmdir(path.as_ptr());
            }
        }
        // A pipe that nobody reads must not keep the process alive.
        let mut stream = libc::pollfd { fd: libc::STDERR_FILENO, events: libc::POLLOUT, revents: 0 };
        if !leftovers.paths.is_empty() && libc::poll(&raw mut stream, 1, 100) == 1 {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        }
        // A shell stops its script only if the command died of the signal.
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&raw mut signals);
        libc::sigaddset(&raw mut signals, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const signals, std::ptr::null_mut());
        libc::raise(signal);
        libc::_exit(128 + signal);
    }
}

#[cfg(not(unix))]
pub fn catch_signals() {}

#[cfg(not(unix))]
fn end_by(_: i32) {}
