//! What an extension inherits, and the slips that `check` warns of.

use crate::folder::Folder;

fn extension(base: &str, fields: &str) -> Folder {
    Folder::with(&[("t.ron", &format!("(version: 1, extends: \"{base}\",\n{fields})"))])
}

#[test]
fn check_warns_of_what_is_unlikely_to_be_meant() {
    for (fields, warning) in [
        (r#"reserved: ["xmm8..xmm31"]"#, "the range also takes in `r8b`"),
        (r#"classes: [(name: "none", bits: 32, members: [])]"#, "has no member"),
        (r#"classes: [(name: "imm", bits: 32, members: ["eax"])]"#, "a kind of operand"),
        (r#"opcodes: [(names: "A", outs: "gr32", ins: "gr32 gr32=1")]"#, "operand 2 is tied to a use"),
        (r#"opcodes: [(names: "A", outs: "gr32", ins: "gr32=0 gr32=0")]"#, "has a tie already"),
        (r#"opcodes: [(names: "A"), (names: "A")]"#, "only this entry counts"),
        (r#"include: ["./x86/copies.ron"]"#, "the shipped one is read"),
        (r#"more_facts: {"stack": (alignmnet: 32)}"#, "did you mean `alignment`"),
        (r#"facts: {"unrecorded_state": [(what: "it", opcode: ["NOOP"])]}"#, "did you mean `opcodes`"),
        (r#"architectures: ["i386"], facts: {"unrecorded_state": []}"#, "drops the entries of"),
    ] {
        extension("x86-64", fields).run("check t.ron").expect(0, &["t.ron:2:", warning]);
    }
}

#[test]
fn the_classes_of_a_part_are_checked() {
    let folder = extension("x86-64", r#"include: ["part.ron"]"#);
    folder.write("part.ron", r#"(version: 1, classes: [(name: "odd", bits: 8, members: ["rax", "eax"])])"#);
    folder.run("check t.ron").expect(2, &["part.ron:1:"]);
}

#[test]
fn a_new_opcode_has_the_sets_of_its_model_and_is_not_broken_by_a_pattern() {
    let opcodes = r#"opcodes: [
        (names: "MY_SAVE", like: "SI_SPILL_S32_SAVE"),
        (names: "SCRATCH_LOAD_FENCE", flags: "side_effects"),
        (names: "MY_SAVE", like: "MY_SAVE", flags: "pseudo may_store"),
    ]"#;
    let folder = extension("gfx908", opcodes);
    assert!(folder.run("target show t.ron MY_SAVE").expect(0, &[]).stdout.contains("sgpr_spill"));
    assert_eq!(folder.run("check t.ron").expect(0, &[]).stderr, "");
}

#[test]
fn no_value_is_given_an_empty_class() {
    let folder = extension("x86-64", r#"classes: [(name: "none", bits: 32, members: [])]"#);
    let body =
        "%0:gr32_ad = MOV32rm $rsp, 1, $noreg, 0, $noreg\n    %1:gr32_sidi = COPY %0\n    RET 0, implicit %1";
    folder.write("in.mir", &format!("name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {body}\n"));
    let output = folder.run("apply coalesce in.mir --target t.ron").expect(0, &[]).stdout;
    assert!(output.contains("COPY") && !output.contains(":none"), "{output}");
}

#[test]
fn a_mask_preserves_the_parts_of_its_registers() {
    let folder = extension("x86-64", r#"masks: {"mine": ["rbx"]}"#);
    let body = "liveins: $rbx\n    CALL64pcrel32 &g, mine\n    RET 0, $ebx";
    folder.write("in.mir", &format!("name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {body}\n"));
    assert_eq!(folder.run("verify in.mir --target t.ron").expect(0, &[]).stderr, "");
}

#[test]
fn fewer_facts_finds_a_record_in_any_order_of_fields() {
    let folder = extension("x86-64", r#"include: ["part.ron"], fewer_facts: {"mine": [(b: 2, a: 1)]}"#);
    folder.write("part.ron", r#"(version: 1, facts: {"mine": [(a: 1, b: 2)]})"#);
    folder.run("check t.ron").expect(0, &[]);
}

#[test]
fn a_shipped_release_fits_a_target_that_has_dropped_the_same_fact() {
    let fields = r#"facts: {"commutes": []}, releases: {16: "x86/releases/16.ron"}"#;
    extension("x86-64", fields).run("check t.ron").expect(0, &[]);
}

#[test]
fn a_release_must_be_of_the_version_that_is_named() {
    let tables = "// The data is that of LLVM 16, from the LLVM Project.\n(version: 1)";
    Folder::with(&[("old/registers.ron", tables)])
        .run("target release x86-64 old --llvm 19")
        .expect(2, &["of LLVM 16, but `--llvm` says 19", "registers.ron:1:29"]);
}

#[test]
fn an_optional_definition_passes_the_verifier() {
    let mir = "name: f\nbody: |\n  bb.0:\n    $eax = SUBS undef $ecx, def $edx\n    RET64\n";
    for (flags, status) in [("optional_def", 0), ("", 1)] {
        let opcode = format!(r#"(names: "SUBS", outs: "gr32", ins: "gr32 gr32", flags: "{flags}")"#);
        let target = format!(r#"(version: 1, extends: "x86-64", opcodes: [{opcode}])"#);
        let folder = Folder::with(&[("t.ron", &target), ("in.mir", mir)]);
        folder.run("verify in.mir --target t.ron").expect(status, &[]);
    }
}

/// Block 0 ends in the first line, and block 2 is the likelier successor.
fn placed(fields: &str, branch: &str) -> String {
    let folder = extension("x86-64", fields);
    let mir = format!(
        "name: f\nbody: |\n  bb.0:\n    successors: %bb.1(1), %bb.2(99)\n    {branch}
  bb.1:\n    $eax = MOV32ri 1\n    JMP_1 %bb.3\n  bb.2:\n    $eax = MOV32ri 2\n  bb.3:\n    {}RET64\n",
        "NOOP\n    ".repeat(9)
    );
    folder.write("in.mir", &mir);
    let ran = folder.run("apply block-placement in.mir --target t.ron --verify").expect(0, &[]);
    assert_eq!(ran.stderr, "");
    ran.stdout
}

const TO_SECOND: &str = "JCC_1 %bb.2, 4, implicit undef $eflags";

#[test]
fn without_a_jump_no_block_moves() {
    let is_moved = |output: String| output.find("MOV32ri 2") < output.find("MOV32ri 1");
    assert!(is_moved(placed("", TO_SECOND)) && !is_moved(placed(r#"facts: {"branches": []}"#, TO_SECOND)));
}

#[test]
fn a_new_jump_suits_the_function_and_has_its_condition() {
    let fields = r#"opcodes: [(names: "B", ins: "pcrel imm gr32", flags: "terminator branch barrier")],
        facts: {"branches": [
            (opcode: "JMP_4", kind: "jump", target: 0, feature: "+other-mode"),
            (opcode: "B", kind: "jump", target: 0, always: 14),
            (opcode: "JMP_1", kind: "jump", target: 0),
            (opcode: "JCC_1", kind: "conditional", target: 0),
        ]}"#;
    let output = placed(fields, TO_SECOND);
    assert!(output.contains(", 14, $noreg") && !output.contains("JMP_4"), "{output}");

    let folder = extension("x86-64", fields);
    for (name, condition) in [("always.mir", "14, $noreg"), ("if.mir", "1, $noreg")] {
        folder.write(
            name,
            &format!("name: f\nbody: |\n  bb.0:\n    B %bb.1, {condition}\n  bb.1:\n    RET64\n"),
        );
    }
    let folded =
        |name| folder.run(&format!("apply branch-folding {name} --target t.ron")).expect(0, &[]).stdout;
    assert!(!folded("always.mir").contains("B %bb.1") && folded("if.mir").contains("B %bb.1, 1,"));
    let compared = folder.run("equiv always.mir if.mir --target t.ron");
    assert!((compared.stdout + &compared.stderr).contains("a jump that has a predicate"));
}

#[test]
fn an_indirect_branch_in_a_bundle_keeps_the_block_that_it_may_fall_into() {
    let output = placed("", "BUNDLE {\n      JMP64r undef $rax\n    }");
    assert!(output.find("MOV32ri 1") < output.find("MOV32ri 2"), "{output}");
}
