//! A full disk or an interrupt leaves existing files whole, and no temporary file.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use crate::apply::{INPUT, REMOVE_UNUSED};
use crate::folder::{Folder, Ran};

const EARLIER: &str = "earlier";

fn contents(folder: &Folder) -> Vec<(String, String)> {
    folder.names().into_iter().map(|name| (folder.read(&name), name)).collect()
}

/// No file may grow past 1000 bytes.
fn run_with_little_room(folder: &Folder, arguments: &str) -> Ran {
    let limit = libc::rlimit { rlim_cur: 1000, rlim_max: 1000 };
    let mut command = folder.command(arguments);
    // SAFETY: `setrlimit` may be called between `fork` and `exec`.
    let limited = unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
            Ok(())
        })
    };
    limited.output().unwrap().into()
}

/// Sends the signal once the folder has a file whose name starts so.
fn interrupt(folder: &Folder, arguments: &str, signal: i32, name: &str) {
    let mut command = folder.command(arguments);
    // SAFETY: `signal` may be called between `fork` and `exec`. Tests that run in the background ignore SIGINT.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut child = command.env("TMPDIR", folder.path()).stderr(Stdio::piped()).spawn().unwrap();
    while !folder.names().iter().any(|it| it.starts_with(name)) && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(5));
    }
    if child.try_wait().unwrap().is_none() {
        // SAFETY: the child has not been waited for, so the number is still its own.
        unsafe { libc::kill(child.id().cast_signed(), signal) };
    }
    let output = child.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.signal() == Some(signal) && message.contains("interrupted"), "{message}");
}

#[test]
fn a_full_disk_changes_no_file() {
    let large = format!(
        "--- |\n{}  define void @f() {{ ret void }}\n...\n{INPUT}",
        "  @g = global i8 0\n".repeat(99)
    );
    let files =
        [("a.mir", INPUT), ("b.mir", &large), ("b.snap", EARLIER), ("out", EARLIER), ("page", EARLIER)];
    let folder = Folder::with(&files);
    folder.write("p.rules", REMOVE_UNUSED);
    let before = contents(&folder);
    for (arguments, file) in [
        ("print b.mir -o out", "out"),
        ("apply p.rules b.mir -o out", "out"),
        ("apply p.rules a.mir -o out --report page", "page"),
        ("apply p.rules a.mir b.mir --in-place", "b.mir"),
        ("test b.mir --rules p.rules --accept", "b.snap"),
    ] {
        let ran = run_with_little_room(&folder, &format!("{arguments} --target x86-64"));
        assert!(
            ran.status == Some(2) && ran.stderr.contains(&format!("cannot write {file}: ")),
            "{}",
            ran.stderr
        );
        assert_eq!(contents(&folder), before, "{arguments}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_is_an_error() {
    let folder = Folder::with(&[("in.mir", INPUT)]);
    for arguments in ["print in.mir", "test --rules coalesce", "--help", "--version"] {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let ran: Ran = folder.command(arguments).stdout(full).output().unwrap().into();
        ran.expect(2, &["cannot write standard output: No space left"]);
    }
}

#[test]
fn a_report_replaces_no_other_file_of_the_run() {
    let folder = Folder::with(&[("in.mir", INPUT), ("p.rules", REMOVE_UNUSED)]);
    let before = contents(&folder);
    for clash in ["./in.mir", "p.rules", "new -o ./new"] {
        folder
            .run(&format!("apply p.rules in.mir --report {clash}"))
            .expect(2, &["the report would replace"]);
        assert_eq!(contents(&folder), before);
    }
    folder.run("apply p.rules in.mir --report /dev/null -o /dev/null").expect(0, &[]);
}

#[test]
fn an_interrupt_changes_no_file() {
    let loops = "for _ in [1, 2, 3] {\n".repeat(30);
    let endless = format!("language 1\npass endless {{ {loops} {}", "}".repeat(31));
    let folder = Folder::with(&[("in.mir", INPUT), ("p.rules", &endless), ("out", EARLIER)]);
    let before = contents(&folder);
    for signal in [libc::SIGINT, libc::SIGTERM] {
        interrupt(&folder, "apply p.rules in.mir -o out", signal, ".ruleng");
        assert_eq!(contents(&folder), before);
    }
}

#[test]
fn a_compile_that_fails_or_is_interrupted_keeps_the_earlier_output() {
    // This `llc` gets through the first stage, and starts on the output in the last.
    let llc = "#!/bin/sh
for output; do :; done
case \"$*\" in *-debug-pass*) exit 1;; *-stop-after*) exec cp in.mir \"$output\";; esac
echo half > \"$output\"
case \"$*\" in *-wait*) : > started; exec sleep 600;; esac
exit 1
";
    let files =
        [("in.ll", ""), ("in.mir", INPUT), ("in.s", EARLIER), ("llc", llc), ("p.rules", REMOVE_UNUSED)];
    let folder = Folder::with(&files);
    fs::set_permissions(folder.path().join("llc"), fs::Permissions::from_mode(0o755)).unwrap();
    let (before, arguments) =
        (contents(&folder), "llc --llc ./llc --target x86-64 --rules p.rules --after a -- in.ll");
    folder.run(arguments).expect(1, &["llc failed with -start-after"]);
    assert_eq!(contents(&folder), before);
    folder.run(&format!("{arguments} -o -")).expect(1, &["llc failed with -start-after"]);
    assert_eq!(contents(&folder), before);
    interrupt(&folder, &format!("{arguments} -wait"), libc::SIGTERM, "started");
    fs::remove_file(folder.path().join("started")).unwrap();
    assert_eq!(contents(&folder), before);
}

#[test]
fn a_link_to_a_descriptor_is_written_through_and_a_loop_of_links_is_refused() {
    let folder = Folder::with(&[("in.mir", INPUT), ("log", EARLIER)]);
    std::os::unix::fs::symlink("/dev/stdout", folder.path().join("out")).unwrap();
    let log = fs::File::options().append(true).open(folder.path().join("log")).unwrap();
    assert!(folder.command("print in.mir -o out").stdout(log).status().unwrap().success());
    assert_eq!(folder.read("log"), EARLIER.to_owned() + &folder.run("print in.mir").stdout);

    std::os::unix::fs::symlink("loop", folder.path().join("loop")).unwrap();
    folder.run("print in.mir -o loop").expect(2, &["cannot write loop"]);
    folder.run("apply coalesce /dev/stdin --in-place").expect(2, &["no plain file"]);
}
