//! Programs whose frames ruleng lowered run correctly. Hexagon's needs `ld.lld-22` and `qemu-hexagon`.

use std::process::Command;

use tempfile::TempDir;

/// Flags for clang. With `-Os`, arguments are pushed.
const X86_VARIANTS: [&[&str]; 5] = [
    &["-O0"],
    &["-O2"],
    &["-Os"],
    &["-O2", "-fno-omit-frame-pointer"],
    &["-O1", "-g", "-fstack-protector-all"],
];

#[test]
fn an_exception_is_caught_through_x86_frames() {
    X86_VARIANTS.iter().for_each(|flags| run_natively("throws.cpp", &[&source("catches.cpp")], flags));
}

#[test]
fn x86_frames_of_every_shape_work() {
    X86_VARIANTS.iter().for_each(|flags| run_natively("shapes.c", &[], flags));
}

#[test]
fn no_epilogue_follows_a_long_jump() {
    run_natively("jumps.c", &[], &["-O2"]);
}

#[test]
fn a_large_x86_frame_does_not_skip_the_guard_page() {
    for flags in X86_VARIANTS {
        run_natively("probes.c", &[], &[flags, &["-fstack-clash-protection"]].concat());
    }
}

#[test]
fn hexagon_frames_of_every_shape_work() {
    const MACHINE: [&str; 4] = ["--target=hexagon-unknown-linux-musl", "-mv67", "-mhvx", "-ffreestanding"];
    for flags in [&["-O0"][..], &["-O2"], &["-Os", "-g", "-fomit-frame-pointer"]] {
        let folder = compile("shapes.c", &[&MACHINE, flags].concat(), &["-hexagon-small-data-threshold=0"]);
        run(&folder, "ld.lld-22", &["-static", "program.o", "-o", "program"], flags);
        run(&folder, "qemu-hexagon", &["-cpu", "v67", "program"], flags);
    }
}

fn source(name: &str) -> String {
    format!("{}/engine/tests/llvm/frames/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Clang alone compiles the `others`.
fn run_natively(name: &str, others: &[&str], flags: &[&str]) {
    let folder = compile(name, flags, &["-relocation-model=pic"]);
    run(&folder, "clang++-22", &[others, &["-O2", "program.o", "-o", "program"]].concat(), flags);
    run(&folder, folder.path().join("program").to_str().unwrap(), &[], flags);
}

/// Makes `program.o` in a new folder, with ruleng in the place of `prologepilog`.
fn compile(name: &str, flags: &[&str], llc_flags: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let llc = |arguments: &[&str]| run(&folder, "llc-22", &[llc_flags, arguments].concat(), flags);

    let to_ir = ["-S", "-emit-llvm", &source(name), "-o", "program.ll"];
    run(&folder, "clang-22", &[flags, &to_ir].concat(), flags);
    llc(&["-stop-before=prologepilog", "program.ll", "-o", "before.mir"]);
    let lower = ["apply", "frame-lowering", "before.mir", "--verify", "--check-debug", "-o", "after.mir"];
    run(&folder, env!("CARGO_BIN_EXE_ruleng"), &lower, flags);
    llc(&[
        "-start-after=prologepilog",
        "-verify-machineinstrs",
        "-filetype=obj",
        "after.mir",
        "-o",
        "program.o",
    ]);
    folder
}

fn run(folder: &TempDir, program: &str, arguments: &[&str], variant: &[&str]) {
    let output = Command::new(program).args(arguments).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("{program} does not start: {error}"));
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{program} for {variant:?}: {}\n{messages}", output.status);
}
