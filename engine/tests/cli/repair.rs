//! The pass `llc/repair` mends the instructions that `llc` prints but does not read.

use crate::folder::Folder;

#[track_caller]
fn check(target: &str, line: &str, expected: &str) {
    let folder = Folder::with(&[("in.mir", &format!("---\nname: f\nbody: |\n  bb.0:\n    {line}\n...\n"))]);
    let ran = folder.run(&format!("apply llc/repair in.mir --target {target}")).expect(0, &[]);
    assert!(ran.stdout.lines().any(|line| line.trim() == expected), "{}", ran.stdout);
}

#[test]
fn a_comparison_names_the_top_of_the_x87_stack_once() {
    for other in ["$st0", "$st1"] {
        let printed = format!("UCOM_FIPr {other}, implicit-def $eflags, implicit-def $fpsw, implicit $fpcw");
        let mended = format!("{printed}, implicit $st0");
        check("x86-64", &printed, &mended);
        check("x86-64", &mended, &mended);
    }
}

#[test]
fn a_tail_call_defines_the_program_counter() {
    check("hexagon-hvx", "J2_jump @g, hexagoncsr", "J2_jump @g, hexagoncsr, implicit-def $pc");
}

#[test]
fn memory_operands_go_only_if_one_is_unreadable() {
    let (load, plain) = ("$r0 = L2_loadri_io $r1, 0", "(load (s32) from constant-pool)");
    for source in ["custom \"MisalignedCrash\"", "`ptr blockaddress(@f, %7)` + 96"] {
        check("hexagon-hvx", &format!("{load} :: {plain}, (load (s32) from {source})"), load);
    }
    check("hexagon-hvx", &format!("{load} :: {plain}"), &format!("{load} :: {plain}"));
}
