//! Which locations end when a pass changes what a register holds, and which stay.

use super::apply;

/// What the one `DBG_VALUE` names after these statements, which find the code in `code`. It is written `?` in `body`.
#[track_caller]
fn location(register: &str, body: &str, statements: &str) -> String {
    let note = format!("DBG_VALUE {register}, $noreg, !1, !DIExpression()");
    let mir = format!("bb.0:\nliveins: $ecx\n{}", body.replace('?', &note));
    let rules = format!("pass p {{ let code = instructions()\n{statements} }}");
    let (body, _) = apply(&rules, &mir).unwrap_or_else(|error| panic!("{error}"));
    body.split("DBG_VALUE ").nth(1).and_then(|rest| rest.split([',', ':']).next()).unwrap().to_owned()
}

const EARLY: &str = "$ecx = MOV32ri 1\n?\n$eax = COPY $ecx\nRET64 implicit $eax";
const LATE: &str = "$ecx = MOV32ri 1\n$eax = COPY $ecx\n?\nRET64 implicit $eax";

#[test]
fn a_location_ends_with_its_definition_in_any_order_of_the_edits() {
    let pairs = [
        ["set_register(defs(code[0])[0], $edx, whole)", "set_register(uses(code[1])[0], $edx, whole)"],
        ["set_operand(defs(code[0])[0], $eax)", "erase(code[1])"],
        ["replace(code[0], `$edx = MOV32ri 1`)", "replace(code[1], `$eax = COPY $edx`)"],
        ["erase(code[0])", "replace(code[1], `$eax = MOV32ri 1`)"],
    ];
    for [one, other] in pairs {
        for edits in [format!("{one}\n{other}"), format!("{other}\n{one}")] {
            for (register, body) in [("$ecx", EARLY), ("$ecx", LATE), ("$cx", LATE)] {
                assert_eq!(location(register, body, &edits), "$noreg", "{edits}\n{body}");
            }
        }
    }
}

#[test]
fn so_it_does_behind_a_new_write() {
    let scratch = "insert(after(code[1]), `$rcx = MOV64ri 9\nPUSH64r $rcx`)";
    let call = r#"insert(after(code[1]), `CALL64pcrel32 "&g", "csr_64"`)"#;
    for edit in [scratch, call, "add_implicit_def(code[1], $cl)"] {
        assert_eq!(location("$ecx", LATE, edit), "$noreg", "{edit}");
    }
    assert_eq!(location("$ebx", LATE, call), "$ebx");
}

#[test]
fn it_stays_if_the_same_code_reads_the_register() {
    let again = "$ecx = MOV32ri 1\n$ecx = MOV32ri 1\n$eax = COPY $ecx\n?\nRET64 implicit $eax";
    assert_eq!(location("$ecx", again, "erase(code[1])\nreplace(code[2], `$eax = MOV32rr $ecx`)"), "$ecx");
    assert_eq!(location("$ecx", EARLY, "insert(after(code[0]), `$ecx = MOV32ri 1`)\nerase(code[0])"), "$ecx");
}

#[test]
fn or_if_its_definition_is_replaced_or_only_left_in_another_block() {
    assert_eq!(location("$ecx", LATE, "replace(code[0], `$ecx = MOV32r1`)\nerase(code[1])"), "$ecx");
    assert_eq!(location("$ecx", LATE, "split_block(after(code[1]))"), "$ecx");
}

#[test]
fn or_if_the_value_leaves_the_block() {
    let body = "successors: %bb.1\n$ecx = MOV32ri 1\n?\nbb.1:\nliveins: $ecx\nRET64 implicit $ecx";
    assert_eq!(location("$ecx", body, "insert(after(code[0]), `$ecx = MOV32r1`)"), "$ecx");
}

#[test]
fn a_virtual_register_names_one_value_only_if_it_had_one_definition() {
    let once = "%0:gr32 = MOV32ri 2\n?\nNOOP\nRET64";
    let moved = |place: &str| {
        format!(
            "let r = reg(defs(code[0])[0])\ninsert({place}, `?r = MOV32ri 2`)\nset_operand(defs(code[0])[0], $edx)"
        )
    };
    assert_eq!(location("%0", once, &moved("after(code[0])")), "%0");
    assert_eq!(location("%0", once, &moved("after(code[1])")), "$noreg");
    let twice = "%0:gr32 = MOV32ri 1\nPUSH32r %0\n%0 = MOV32ri 2\n?\nRET64";
    assert_eq!(location("%0", twice, "set_operand(defs(code[2])[0], $edx)"), "$noreg");
}

#[test]
fn a_change_of_any_part_ends_it() {
    let parts = "$ch = MOV8ri 1\n$cl = MOV8ri 2\n?\nRET64";
    assert_eq!(location("$cx", parts, "set_operand(defs(code[0])[0], $dh)"), "$noreg");
    assert_eq!(location("$cl", parts, "set_operand(defs(code[0])[0], $dh)"), "$cl");
    assert_eq!(
        location("$ecx", LATE, "replace(code[0], `$cl = MOV8ri 1`)\nreplace(code[1], `$al = COPY $cl`)"),
        "$noreg"
    );
}

#[test]
fn another_operand_or_another_value_that_leaves_the_block_vouches_for_nothing() {
    let compared = "$eax = MOV32ri 1\n$ecx = MOV32ri 2\n?\nCMP32rr $eax, $ecx, implicit-def $eflags";
    let swap = "for i in code, op in operands(i), reg(op) in [$eax, $ecx] { set_operand(op, if reg(op) == $eax { $ecx } else { $eax }) }";
    assert_eq!(location("$ecx", compared, swap), "$noreg");
    let leaving = "successors: %bb.1\n$eax = MOV32ri 1\n?\nbb.1:\nliveins: $eax\nRET64";
    let renamed = "set_operand(defs(code[0])[0], $ecx)\nadd_live_in(blocks()[1], $ecx)";
    assert_eq!(location("$ecx", leaving, renamed), "$noreg");
}

#[test]
fn it_stays_if_the_pass_names_an_heir_of_its_definition() {
    let rules = "debug action hand_over(old: instr, new: instr) { pass_on_references(old, new) }
        pass p { let code = instructions()\nhand_over(code[1], code[0])\nerase(code[1])\nerase(code[2]) }";
    let note = "DBG_VALUE $ecx, $noreg, !1, !DIExpression()";
    let mir = format!("bb.0:\n$ecx = MOV32ri 1\n$ecx = MOV32ri 1\n{note}\n$eax = COPY $ecx");
    super::edits::check(rules, &mir, &[note]);
}
