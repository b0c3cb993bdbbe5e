//! What `llc` writes at any stage is printed back as it was.

use std::io::Write;
use std::process::{Command, Stdio};

const PROGRAM: &str = r#"
int other(int);
extern float scale;
int pick(int which, int *values, int count) {
    int copy[4];
    for (int i = 0; i < count; i++)
        copy[i & 3] = values[i] * scale + 1.5f;
    __asm__ volatile("; a, b" ::: "memory");
    switch (which) {
    case 0: return other(count) + 1;
    case 1: return copy[count & 3];
    case 2: return other(other(7)) * 3;
    case 3: return count >> 2;
    case 4: return other(copy[1]) ^ which;
    }
    return -1;
}
"#;

fn run(program: &str, arguments: &[&str], input: &str) -> String {
    let mut command = Command::new(program);
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect(program);
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{program} {arguments:?} failed");
    String::from_utf8(output.stdout).unwrap()
}

/// Probabilities are left out, since every reader rounds them anew.
fn assert_same(ours: &str, theirs: &str, stage: &[&str]) {
    let lines = |text| str::lines(text).filter(|line| !line.contains("successors: %"));
    lines(ours).zip(lines(theirs)).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{stage:?}"));
    assert_eq!(ours.lines().count(), theirs.lines().count());
}

fn compile(clang: &[&str]) -> String {
    run("clang-22", &[clang, &["-O2", "-g", "-S", "-emit-llvm", "-xc", "-", "-o", "-"]].concat(), PROGRAM)
}

fn print(mir: &str) -> String {
    run(env!("CARGO_BIN_EXE_ruleng"), &["print", "-"], mir)
}

fn check(clang: &[&str], more_stages: &[&[&str]]) {
    let ir = compile(clang);
    let early: &[&[&str]] = &[&["-stop-after=finalize-isel"], &["-stop-after=register-coalescer"]];
    for &stage in [early, more_stages].concat().iter() {
        let mir = run("llc-22", stage, &ir);
        assert_same(&print(&mir), &mir, stage);
    }
    let mir = run("llc-22", &["-stop-before=phi-node-elimination"], &ir);
    let meaning = |mir: &str| run("llc-22", &["-run-pass=none", "-verify-machineinstrs", "-x=mir"], mir);
    assert_eq!(meaning(&print(&mir)), meaning(&mir));
}

const LAST: &[&str] = &["-stop-before=stack-frame-layout"];
const GENERIC: &[&str] = &["-global-isel", "-global-isel-abort=0", "-stop-after=irtranslator"];

#[test]
fn x86() {
    check(&["--target=x86_64-linux-gnu"], &[LAST, GENERIC]);
}

/// `llc` writes a call's block by its number, but reads it by its position.
#[test]
fn llc_reads_our_call_sites() {
    let ir = compile(&["--target=x86_64-linux-gnu"]);
    let mir = run("llc-22", &["-emit-call-site-info", "-stop-after=finalize-isel"], &ir);
    let again = run("llc-22", &["-emit-call-site-info", "-run-pass=none", "-x=mir"], &print(&mir));
    let sites = |mir: &str| mir.matches("fwdArgRegs").count();
    assert!(sites(&mir) > 0);
    assert_eq!(sites(&again), sites(&mir));
}

#[test]
fn hexagon() {
    check(&["--target=hexagon", "-mv68", "-mhvx"], &[LAST]);
}

#[test]
fn amdgpu() {
    for cpu in ["-mcpu=gfx803", "-mcpu=gfx908"] {
        check(&["--target=amdgcn-amd-amdhsa", "-nogpulib", cpu], &[LAST, GENERIC]);
    }
}
