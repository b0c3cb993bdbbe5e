//! Targets whose facts are wrong, or whose tables say too much.

use crate::folder::Folder;

const CHOICE: &str = "name: f\ntracksRegLiveness: true\nbody: |
  bb.0:\n    successors: %bb.1(0x10000000), %bb.2(0x70000000)\n    liveins: $eflags\n    BRANCH
  bb.1:\n    $eax = MOV32ri 1\n    RET64 implicit $eax
  bb.2:\n    $eax = MOV32ri 2\n    RET64 implicit $eax\n";

fn with_target(fields: &str, mir: &str) -> Folder {
    Folder::with(&[("t.ron", &format!("(version: 1, extends: \"x86-64\", {fields})")), ("in.mir", mir)])
}

#[test]
fn check_doubts_a_record_that_does_not_fit_its_opcode() {
    let conditional = |rest| format!(r#""branches": [(opcode: "JCC_1", kind: "conditional", {rest})]"#);
    let inverting = |rest| conditional(format!(r#"target: 0, inverse: "JCC_1", {rest}"#));
    let jump = |opcode| format!(r#""branches": [(opcode: "{opcode}", kind: "jump", target: 0)]"#);
    for (fact, doubt) in [
        (conditional("target: 2".to_owned()), "has no operand 2"),
        (conditional(r#"target: 0, inverse: "JMP_1""#.to_owned()), "other operands than its inverse"),
        (inverting("immediate: 1"), "is its own inverse"),
        (inverting("values: {4: 5, 5: 4}"), "no `immediate`"),
        (inverting("immediate: 1, values: {4: 4}"), "inverts 4 to itself"),
        (inverting("immediate: 1, values: {4: 5, 5: 6}"), "inverts 4 to 5, but 5 to 6"),
        (jump("CALL64pcrel32"), "ends no block"),
        (jump("JMP64r"), "has a register, and no block"),
        (jump("JCC_1"), "has 2 operands"),
        (jump("JRCXZ"), "can fall through"),
        (r#""copies": [(opcode: "MOV32rr", dst: 0, src: 2)]"#.to_owned(), "has no operand 2"),
        (r#""conditional_barrier": []"#.to_owned(), "did you mean `conditional_barriers`?"),
    ] {
        with_target(&format!("facts: {{{fact}}}"), "").run("check t.ron").expect(0, &[doubt, "t.ron:1:"]);
    }
    let sound = format!("facts: {{{}, \"my_own\": 1}}", inverting("immediate: 1, values: {4: 5, 5: 4}"));
    assert!(!with_target(&sound, "").run("check t.ron").stderr.contains("warning"));
}

#[test]
fn a_number_in_quotes_is_called_a_text() {
    with_target(r#"facts: {"loop_alignment": "16"}"#, "")
        .run("check block-placement --target t.ron")
        .expect(2, &["expected int, but found the text `16`"]);
}

#[test]
fn a_branch_is_not_inverted_to_itself() {
    let fact = r#"facts: {"branches": [(opcode: "JMP_1", kind: "jump", target: 0),
        (opcode: "JCC_1", kind: "conditional", target: 0, inverse: "JCC_1")]}"#;
    with_target(fact, &CHOICE.replace("BRANCH", "JCC_1 %bb.2, 4, implicit $eflags"))
        .run("apply block-placement in.mir --target t.ron")
        .expect(1, &["is the same branch"]);
}

#[test]
fn a_barrier_that_can_fall_through_keeps_its_next_block() {
    let fields = r#"opcodes: [(names: "SET_UP", ins: "pcrel", flags: "terminator barrier"),
        (names: "JUMP_TO_IF", ins: "gr64", flags: "terminator branch indirect_branch barrier")],
        facts: {"conditional_barriers": ["JUMP_TO_IF"]}"#;
    for branch in ["SET_UP %bb.2", "JUMP_TO_IF undef $rax"] {
        let mir = CHOICE.replace("BRANCH", branch);
        let folder = with_target(fields, &mir);
        let placed =
            folder.run("apply block-placement in.mir --target t.ron --validate").expect(0, &[]).stdout;
        assert!(placed.find("MOV32ri 1") < placed.find("MOV32ri 2"), "{placed}");

        let [start, first, second] = mir.split("\n  bb.").skip(1).collect::<Vec<_>>()[..] else { panic!() };
        let head = mir.split("\n  bb.").next().unwrap();
        folder.write("wrong.mir", &[head, start, second, first].join("\n  bb."));
        assert!(folder.run("equiv in.mir wrong.mir --target t.ron").stdout.starts_with("f: differs"));
    }
}
