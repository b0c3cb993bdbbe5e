//! The `ruleng` command.
//!
//! With the GNU C library it does without Rust's own start-up, which reads `/proc/self/maps` only to be able to
//! name a stack overflow, and takes a twentieth of a short run.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod allocator;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    ruleng::main()
}

#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    const PANICKED: u8 = 101;
    // SAFETY: these are the steps of Rust's start-up that matter, and no other code has run yet.
    unsafe {
        // A closed pipe must be an error of the write, and no file may take the place of a closed standard stream.
        // What stands in for one takes no writes either.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) < 0 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY);
            }
        }
    }
    let status = std::panic::catch_unwind(ruleng::exit_status).unwrap_or(PANICKED);
    allocator::home::go();
    std::process::exit(status.into())
}
