//! Files of older releases of LLVM are recognised by their keys, and rewritten with those releases' tables.

use crate::folder::Folder;

const KEYS_13: &str = "frameInfo:\n  hasTailCall: false";
const KEYS_16: &str =
    "callsEHReturn: false\ndebugInstrRef: false\nfailsVerification: false\nframeInfo:\n  hasTailCall: false";

fn file(keys: &str, lines: &[&str]) -> Folder {
    let body = lines.join("\n    ");
    Folder::with(&[(
        "in.mir",
        &format!("---\nname: f\ntracksRegLiveness: true\n{keys}\nbody: |\n  bb.0:\n    {body}\n...\n"),
    )])
}

#[track_caller]
fn check(folder: &Folder, target: &str, line: &str) {
    let ran = folder.run(&format!("apply coalesce in.mir --verify --target {target}")).expect(0, &[]);
    assert!(ran.stderr.is_empty() && ran.stdout.contains(line), "{}{}", ran.stderr, ran.stdout);
}

const JOIN: [&str; 4] = [
    "%0:gr64_nosp = MOV64rm $rip, 1, $noreg, 0, $noreg",
    "%1:gr64_tc = COPY %0",
    "$rax = COPY %1",
    "RET 0, $rax",
];

#[test]
fn a_new_class_is_one_that_the_release_has() {
    check(&file(KEYS_13, &JOIN), "x86-64", ":gr64_nosp_and_gr64_tc = MOV64rm");
    check(&file(KEYS_16, &JOIN), "x86-64", ":gr64_nosp_and_gr64_tc = MOV64rm");
    check(&file("", &JOIN), "x86-64@16", ":gr64_nosp_and_gr64_tc = MOV64rm");
    check(&file("", &JOIN), "x86-64", ":gr64_norex2_nosp_and_gr64_tc = MOV64rm");
}

#[test]
fn the_keys_count_in_any_style() {
    let flow = "'callsEHReturn': false\n\"debugInstrRef\" : false\nfailsVerification: false\n\
        # hasEHContTarget: false\nframeInfo: {hasCalls: false, hasTailCall: false}";
    for keys in [flow, &KEYS_16.replace("\n  ", "\n    ")] {
        check(&file(keys, &JOIN), "x86-64", ":gr64_nosp_and_gr64_tc = MOV64rm");
    }
}

#[test]
fn a_test_that_kept_old_keys_is_todays() {
    let today = ":gr64_norex2_nosp_and_gr64_tc = MOV64rm";
    check(&file(&format!("# RUN: llc %s\n{KEYS_16}"), &JOIN), "x86-64", today);
    check(&file(KEYS_13, &[&JOIN[..3], &["RET64 $rax"]].concat()), "x86-64", today);
}

#[test]
fn the_programs_own_words_tell_nothing_of_the_release() {
    let lines = [&["LIFETIME_START %stack.0.RET64", "$eax = MOV32ri &f.RET64"], &JOIN[..]].concat();
    let folder = file(&format!("stack:\n  - {{ id: 0, name: RET64, size: 4 }}\n{KEYS_13}"), &lines);
    check(&folder, "x86-64", ":gr64_nosp_and_gr64_tc = MOV64rm");
    let ir = "--- |\n  @s = constant [8 x i8] c\"DRY RUN:\"\n  define void @f() { ret void }\n...\n";
    folder.write("in.mir", &(ir.to_owned() + &folder.read("in.mir")));
    check(&folder, "x86-64", ":gr64_nosp_and_gr64_tc = MOV64rm");
}

#[test]
fn an_unknown_opcode_of_a_release_without_tables_says_so() {
    let keys = format!("failsVerification: false\n{KEYS_13}");
    let apply = "apply coalesce in.mir --target x86-64";
    file(&keys, &["VPMOVM2WZrrr"]).run(apply).expect(2, &["LLVM 14,", "`ruleng target release`"]);
    assert!(!file(KEYS_16, &["VPMOVM2WZrrr"]).run(apply).expect(2, &[]).stderr.contains("release"));
}

#[test]
fn opcodes_have_the_releases_operands() {
    let lines = [
        "%0:gr32 = MOV32rm $rip, 1, $noreg, 0, $noreg",
        "%1:gr32 = BSF32rr %0, implicit-def dead $eflags",
        "%2:gr32 = COPY %1",
        "%2:gr32 = ADD32ri8_DB %2, 1, implicit-def dead $eflags",
        "$eax = COPY %2",
        "RETQ $eax",
    ];
    let folder = file(KEYS_13, &lines);
    check(&folder, "x86-64", "RETQ killed $eax");
    assert_eq!(folder.run("apply coalesce in.mir").expect(0, &[]).stdout.matches("COPY").count(), 1);
}

#[test]
fn a_triple_of_sgprs_is_aligned_as_in_the_release() {
    let lines = [
        "%0:sgpr_128_with_sub0_sub1_sub2 = S_LOAD_DWORDX4_IMM undef $sgpr0_sgpr1, 0, 0",
        "%1:sgpr_96 = COPY %0.sub0_sub1_sub2",
        "S_ENDPGM 0, implicit %1",
    ];
    check(&file(KEYS_16, &lines), "gfx908", ":sgpr_128_with_sub0_sub1_sub2 = S_LOAD");
}

#[test]
fn a_release_without_tables_is_refused() {
    file("", &JOIN).run("print in.mir --target x86-64@15").expect(2, &["no separate tables", "`x86-64@16`"]);
}
