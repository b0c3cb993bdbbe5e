//! A part of the build script. It links a release build for Linux statically and at a fixed address, since loading
//! libraries and relocating would take a third of the time of a run on a small file.
//!
//! `-C target-feature=+crt-static` would do the same, but a package cannot ask for it.
//!
//! `layout.ld` keeps the code that most runs execute together. At a page fault Linux maps sixteen pages of the program,
//! and a short run would otherwise spend a tenth of its time on mapping and unmapping those.
//!
//! Linux caches a binary that the linker filled through a mapping in single pages, and one that was written in one piece in
//! large ones. A run from the first takes longer, so the linker is asked for the second.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// Setting this variable keeps the usual, dynamic linking.
const OPT_OUT: &str = "RULENG_DYNAMIC";
/// The libraries that `rustc` asks for, each with the archive that has its code.
const LIBRARIES: [(&str, &str); 7] = [
    ("gcc_s", "gcc_eh"),
    ("util", "util"),
    ("rt", "rt"),
    ("pthread", "pthread"),
    ("m", "m"),
    ("dl", "dl"),
    ("c", "c"),
];
/// Uses threads, unwinding, mathematics and child processes.
const PROBE: &str = "fn main() {
    assert!(std::thread::spawn(|| std::panic::resume_unwind(Box::new(()))).join().is_err());
    assert!(std::hint::black_box(2_f64).powf(0.5) < 1.5);
    assert!(std::process::Command::new(\"/\").status().is_err());
}";

/// Does nothing where a program that is linked so would not work, as when the C library's archive is not installed.
pub fn prefer_static(out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={OPT_OUT}");
    let is_native_linux =
        variable("TARGET").ends_with("-linux-gnu") && variable("TARGET") == variable("HOST");
    if !is_native_linux || variable("PROFILE") != "release" || !variable(OPT_OUT).is_empty() {
        return Ok(());
    }
    // The linker finds these scripts before the shared libraries.
    let folder = out.join("static");
    fs::create_dir_all(&folder)?;
    for (library, archive) in LIBRARIES {
        let script = format!("GROUP(-l:lib{archive}.a -l:libgcc_eh.a -l:libgcc.a -l:libc.a)\n");
        fs::write(folder.join(format!("lib{library}.so")), script)?;
    }
    fs::write(folder.join("layout.ld"), include_str!("layout.ld"))?;
    let all = [
        format!("-L{}", folder.display()),
        "-static".into(),
        "-no-pie".into(),
        format!("-T{}", folder.join("layout.ld").display()),
        // Since LLD 21, this is the flag that maps memory and not the file. Before, it changes nothing.
        "-Wl,--mmap-output-file".into(),
    ];
    fs::write(folder.join("probe.rs"), PROBE)?;
    // Not every linker knows the last two.
    let arguments = (0..=2).map(|fewer| &all[..all.len() - fewer]).find(|it| probe_works(&folder, it));
    arguments.into_iter().flatten().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    Ok(())
}

fn probe_works(folder: &Path, arguments: &[String]) -> bool {
    let program = folder.join("probe");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .arg(folder.join("probe.rs"))
        .arg("-o")
        .arg(&program)
        .args(arguments.iter().map(|it| format!("-Clink-arg={it}")));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    succeeds(&mut rustc) && succeeds(&mut Command::new(&program))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
