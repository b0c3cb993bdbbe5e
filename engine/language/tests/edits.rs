//! What edits do to code, and to the debug information around it.

use super::{LOOP, apply};

/// The expected lines must stand in the result one after the other.
#[track_caller]
pub fn check(rules: &str, mir: &str, expected: &[&str]) {
    let (body, _) = apply(rules, mir).unwrap_or_else(|error| panic!("{error}"));
    let lines: Vec<_> = body.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    assert!(lines.windows(expected.len()).any(|window| window == expected), "{body}");
}

#[test]
fn a_template_gets_implicit_operands_and_derived_flags() {
    let rules = "rule r { match i: `?x = MOV32ri ?n:int` do
          let t = new_register(%class.gr32)
          replace(i, `?t = MOV32ri ?(n - 1)
                      ?x = INC32r ?t`) }
        pass p { each r }";
    check(rules, LOOP, &["%2:gr32 = MOV32ri 6", "%1:gr32 = INC32r killed %2, implicit-def dead $eflags"]);
}

#[test]
fn a_part_of_a_part_composes() {
    let mir = "bb.0:\n%0:gr64 = IMPLICIT_DEF\n$eax = COPY %0.sub_32bit\nRET64 implicit $ax";
    let rules = "rule r { match i: `?to = COPY ?from` do replace(i, `?to.sub_16bit = COPY ?from.sub_16bit`) }\npass p { each r }";
    check(rules, mir, &["$ax = COPY killed %0.sub_16bit"]);
}

#[test]
fn a_split_block_gets_the_edges_and_its_live_ins() {
    let head = ["successors: %bb.5(0x80000000)", "TEST32rr %0, %0, implicit-def $eflags", "bb.5:"];
    let tail = ["successors: %bb.3(0x20000000), %bb.2(0x60000000)", "liveins: $eflags"];
    check("pass p { split_block(after(instructions(TEST32rr)[0])) }", LOOP, &[&head[..], &tail].concat());
}

#[test]
fn redirecting_onto_another_successor_adds_up() {
    let expected = [
        "successors: %bb.2(0x80000000)",
        "TEST32rr %0, %0, implicit-def $eflags",
        "JCC_1 %bb.2, 4, implicit killed $eflags",
    ];
    check("pass p { let b = blocks()\nredirect(b[1], b[3], b[2]) }", LOOP, &expected);
}

const WITH_DEBUG: &str = "
bb.0:
  $ecx = MOV32ri 1
  DBG_VALUE $ecx, $noreg, !1, !DIExpression()
  $eax = MOV32ri 2, debug-instr-number 4
  DBG_VALUE $eax, $noreg, !2, !DIExpression()
  RET64 implicit $eax
";

#[test]
fn patterns_skip_debug_instructions() {
    let rules =
        "rule r { match i: `_ = MOV32ri 1\n?x = MOV32ri 2` do insert(after(i), `NOOP`) }\npass p { each r }";
    check(rules, WITH_DEBUG, &["dead $ecx = MOV32ri 1", "NOOP"]);
}

#[test]
fn erasing_an_unused_definition_ends_its_location() {
    check(
        "pass p { erase(instructions()[0]) }",
        WITH_DEBUG,
        &["bb.0:", "DBG_VALUE $noreg, $noreg, !1, !DIExpression()"],
    );
}

#[test]
fn removing_a_block_ends_a_location_that_names_it() {
    let value = |place: &str| format!("DBG_VALUE {place}, $noreg, !1, !DIExpression()");
    let [kept, removed, none] = ["%bb.0", "%bb.1", "$noreg"].map(value);
    let mir = format!("bb.0:\n{kept}\n{removed}\nRET64\nbb.1:\nRET64");
    check("pass p { remove_block(blocks()[1]) }", &mir, &[&kept, &none, "RET64"]);
}

#[test]
fn moving_a_definition_past_its_location_ends_it() {
    let rules = "pass p { let i = instructions()\nmove(i[0], after(i[1])) }";
    check(rules, WITH_DEBUG, &["bb.0:", "DBG_VALUE $noreg, $noreg, !1, !DIExpression()"]);
}

#[test]
fn code_can_move_to_where_a_debug_phi_that_it_ends_stood() {
    let mir = "bb.0:\nNOOP\nDBG_PHI $eax, 1\n$eax = MOV32ri 2\nRET64 implicit $eax";
    let rules = "pass p { let i = instructions()\nmove(i[1], after(i[0])) }";
    check(rules, mir, &["NOOP", "$eax = MOV32ri 2", "RET64 implicit killed $eax"]);
}

#[test]
fn no_debug_instruction_is_left_after_a_terminator_before_a_phi_or_alone_in_a_bundle() {
    let debug = "DBG_VALUE 1, $noreg, !1, !DIExpression()";
    let mir = format!("bb.0:\nNOOP\n{debug}\nbb.1:\n{debug}\nNOOP\nRET64");
    let [end, start] = ["last(entry())!", "first(next(entry())!)!"];
    let (jump, phi) = ("`JMP_1 ?(next(entry())!)`", "`?(new_register(%class.gr32)) = PHI`");
    check(&format!("pass p {{ insert(after({end}), {jump}) }}"), &mir, &["NOOP", debug, "JMP_1 %bb.1"]);
    check(&format!("pass p {{ replace({end}, {jump}) }}"), &mir, &[debug, "JMP_1 %bb.1"]);
    check(&format!("pass p {{ replace({start}, {phi}) }}"), &mir, &["dead %0:gr32 = PHI", debug]);

    let named = "bb.0:\n$eax = MOV32ri 1\nDBG_VALUE $eax, $noreg, !1, !DIExpression()";
    check(
        &format!("pass p {{ replace({end}, `RET64 implicit-def $eax`) }}"),
        named,
        &["bb.0:", &debug.replace("VALUE 1", "VALUE $noreg")],
    );

    let bundle = format!("bb.0:\nBUNDLE {{\nNOOP\n{debug}\nNOOP\n}}\nRET64");
    check("pass p { replace(first(entry())!, `PAUSE`) }", &bundle, &["PAUSE", debug, "RET64"]);
    let tail = format!("bb.0:\nPAUSE {{\n{debug}\n}}\nNOOP\nRET64");
    check("pass p { move(first(entry())!, before(last(entry())!)) }", &tail, &[debug, "NOOP", "PAUSE"]);
}

#[test]
fn labels_and_the_type_of_a_call_go_to_the_new_code() {
    let mir = "bb.0:\nCALL64r undef $rax, pre-instr-symbol <mcsymbol a>, post-instr-symbol <mcsymbol b>, cfi-type 7\nRET64";
    let clauses_after = |code: &str| {
        let (body, _) =
            apply(&format!("pass p {{ let i = first(entry())!\nreplace(i, {code}) }}"), mir).unwrap();
        let found =
            |line: &str| ["pre-", "post-", "cfi-"].map(|it| if line.contains(it) { it } else { "" }).concat();
        body.lines().map(found).filter(|it| !it.is_empty()).collect::<Vec<_>>()
    };
    assert_eq!(clauses_after("`NOOP` + `CALL64r undef $r11` + `NOOP`"), ["pre-", "cfi-", "post-"]);
    assert_eq!(clauses_after("`CALL64pcrel32 ?(operand(\"&g\"))`"), ["pre-post-"]);
    assert_eq!(clauses_after("`NOOP` + copy(i) + `NOOP`"), ["pre-post-cfi-"]);
    assert_eq!(
        clauses_after("if true { insert(before(i), copy(i))\n`NOOP` } else { [] }"),
        ["pre-post-cfi-"]
    );
}

#[test]
fn a_new_debug_number_follows_the_highest_that_is_left() {
    let mir = "bb.0:\nNOOP debug-instr-number 7\nNOOP debug-instr-number 3\nNOOP\nNOOP\nRET64";
    let rules = "debug action number(code: [instr]) {
        give_debug_number(code[2])
        drop_references(code[2])
        drop_references(code[0])
        give_debug_number(code[3])
    }
    debug action number_last() { give_debug_number(last(entry())!) }
    pass p { let code = instructions()\nnumber(code)\nerase(code[3])\nerase(code[1])\nnumber_last() }";
    let numbers = |rules: &str| {
        let (code, _) = super::analysed_after(rules, mir).unwrap();
        let function = code.function();
        let code = function.code(function.entry().unwrap());
        code.filter_map(|id| function.instr(id).debug_number).collect::<Vec<_>>()
    };
    assert_eq!(numbers(rules), [1]);
    assert_eq!(numbers(&rules.replace("erase(code[3])", "")), [4, 5]);
}

#[test]
fn a_reference_keeps_to_its_result_when_results_change_places_or_go() {
    let mir = "bb.0:\n$eax, $ecx = XCHG32rr undef $eax, undef $ecx, debug-instr-number 1\nRET64";
    let substitutions = |edits: &str| {
        let rules = format!(
            "debug action hand(old: instr, new: [instr]) {{ for it in new {{ pass_on_references(old, it) }} }}
            pass p {{ let i = first(entry())!\n{edits} }}"
        );
        let (code, _) = super::analysed_after(&rules, mir).unwrap();
        code.function().substitutions.iter().map(|it| [it.from, it.to]).collect::<Vec<_>>()
    };
    let swapped = substitutions("replace(i, `$ecx, $eax = XCHG32rr undef $ecx, undef $eax`)");
    assert_eq!(swapped, [[(1, 0), (2, 1)], [(1, 1), (2, 0)]]);
    assert_eq!(substitutions("replace(i, `$ecx = MOV32ri 1`)"), [[(1, 1), (2, 0)]]);
    let parted = substitutions("hand(i, insert(after(i), `$eax = MOV32ri 1` + `$ecx = MOV32ri 1`))");
    assert_eq!(parted, [[(1, 0), (2, 0)], [(1, 1), (3, 0)]]);
}

#[test]
fn a_new_stack_object_takes_the_number_of_no_other() {
    let mir = "name: f\nstack: [ { id: 4294967295, size: 8 } ]\nbody: |\n  bb.0:\n    RET64\n";
    let error = apply("pass p { new_slot([\"size\": 4]) }", mir).unwrap_err();
    assert!(error.message().contains("highest number"), "{error}");
}

#[test]
fn a_probability_is_at_most_one() {
    let error = apply("pass p { add_edge(entry(), entry(), 7.0) }", LOOP).unwrap_err();
    assert!(error.message().contains("from 0 to 1"), "{error}");
}

#[test]
fn a_run_ends_only_the_locations_that_each_of_its_instructions_passes() {
    let value = |reg: &str| format!("DBG_VALUE ${reg}, $noreg, !1, !DIExpression()");
    let [ax, ecx, edx, none] = ["ax", "ecx", "edx", "noreg"].map(value);
    let mir = format!(
        "bb.0:\nNOOP\n{ax}\n{edx}\n$eax = MOV32ri 1\n{ax}\n{ecx}\n$ecx = MOV32ri 2\n{ecx}\n{edx}\nNOOP\n\
         RET64 implicit $eax, implicit $ecx"
    );
    let moved = |to: &str| format!("pass p {{ let i = instructions()\nmove([i[1], i[2]], {to}) }}");
    let (one, two) = ("$eax = MOV32ri 1", "$ecx = MOV32ri 2");
    check(&moved("before(i[0])"), &mir, &[one, two, "NOOP", &none, &edx, &ax, &none, &ecx, &edx, "NOOP"]);
    check(&moved("before(i[1])"), &mir, &["NOOP", &ax, &edx, one, two, &ax, &none, &ecx, &edx, "NOOP"]);
    check(&moved("after(i[3])"), &mir, &["NOOP", &ax, &edx, &none, &ecx, &none, &edx, "NOOP", one, two]);
}

#[test]
fn a_run_has_no_gap_and_cannot_move_into_itself() {
    let mir = "bb.0:\nNOOP\nNOOP\nNOOP\nRET64";
    for (arguments, cause) in [
        ("[i[0], i[2]], before(i[3])", "must follow one another"),
        ("[i[1], i[0]], before(i[3])", "must follow one another"),
        ("[i[0], i[1]], after(i[0])", "among themselves"),
        ("[i[0], i[1]], before(i[1])", "among themselves"),
    ] {
        let error =
            apply(&format!("pass p {{ let i = instructions()\nmove({arguments}) }}"), mir).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_replacement_keeps_the_location_and_the_number() {
    let expected = ["$eax = MOV32ri 3, debug-instr-number 4", "DBG_VALUE $eax, $noreg, !2, !DIExpression()"];
    check("pass p { replace(instructions()[1], `$eax = MOV32ri 3`) }", WITH_DEBUG, &expected);
}

#[test]
fn what_may_come_to_compute_nothing_keeps_no_number() {
    let mir = "bb.0:\n%0:gr64 = MOV64ri 1\n%1:gr64 = MOV64ri 2, debug-instr-number 4\nRET64 implicit %0, implicit %1";
    for (quote, result) in [
        ("?x = IMPLICIT_DEF", "%1:gr64 = IMPLICIT_DEF"),
        ("?x = KILL ?y", "%1:gr64 = KILL %0"),
        ("undef ?x.sub_32bit = COPY ?y.sub_32bit", "undef %1.sub_32bit:gr64 = COPY %0.sub_32bit"),
        ("?x = COPY ?y", "%1:gr64 = COPY %0, debug-instr-number 4"),
    ] {
        let names = "let (i, x, y) = (instructions()[1], registers()[1], registers()[0])";
        check(&format!("pass p {{ {names}\nreplace(i, `{quote}`) }}"), mir, &[result]);
    }
}

#[test]
fn an_erased_definition_takes_its_locations_along_however_far_they_are() {
    let rules = "rule r { match i: `_ = MOV32ri 1` do erase(i) }\npass p { each r }";
    let [first, second, third] = [1, 2, 3].map(|n| format!("DBG_VALUE %0, $noreg, !{n}, !DIExpression()"));
    let padding = "NOOP\n".repeat(100);
    let mir = format!(
        "bb.0:\n%0:gr32 = MOV32ri 0\n{first}\n%0 = MOV32ri 1\n{padding}{second}\n%0 = MOV32ri 2\n{third}\nRET64 implicit %0"
    );
    check(rules, &mir, &[&first, "NOOP"]);
    check(rules, &mir, &[&second.replace("%0", "$noreg"), "%0:gr32 = MOV32ri 2", &third]);
}

#[test]
fn a_debug_rule_edits_debug_instructions() {
    let rules = "debug rule r { match d: `DBG_VALUE $ecx, ?rest...` do replace(d, `DBG_VALUE 1, ?rest...`) }\npass p { each r }";
    check(rules, WITH_DEBUG, &["dead $ecx = MOV32ri 1", "DBG_VALUE 1, $noreg, !1, !DIExpression()"]);
}

#[test]
fn a_debug_instruction_in_a_bundle_changes_no_code() {
    let debug = "DBG_VALUE 0, $noreg, !1, !DIExpression()";
    let mir = format!("bb.0:\nNOOP {{\n{debug}\nINT3\n}}\nRET64");
    check("pass p { erase(instructions(NOOP)[0]) }", &mir, &[debug, "INT3", "RET64"]);
    let mir = format!("bb.0:\nNOOP {{\nINT3\n{debug}\n}}\nRET64");
    for last in ["NOOP", "INT3"] {
        let rules = format!("pass p {{ insert(after(instructions({last})[0]), `TRAP`) }}");
        check(&rules, &mir, &["}", "TRAP", "RET64"]);
    }
}

#[test]
fn a_debug_reference_never_comes_to_mean_another_value() {
    let mir = "bb.0:\nNOOP implicit $ecx, implicit-def $eax, implicit-def $edx, debug-instr-number 1";
    let expected = "NOOP implicit-def dead $eax, implicit-def dead $edx";
    check("pass p { remove_operand(operands(instructions()[0])[0]) }", mir, &[expected]);
    let halves = "rule r { match i: `?x = MOV16ri _` do replace(i, `undef ?x.sub_8bit = MOV8ri 1
        ?x.sub_8bit_hi = MOV8ri 2`) }\npass p { each r }";
    let mir = "bb.0:\n%0:gr16_abcd = MOV16ri 513, debug-instr-number 1\nRET64 implicit %0";
    assert!(!apply(halves, mir).unwrap().0.contains("debug-instr-number"));
}

#[test]
fn an_operand_keeps_its_tie_and_its_place_in_a_bundle() {
    let mir = "bb.0:\n$ecx = NOT32r $ecx, implicit-def $eax, implicit $eax(tied-def 2)";
    let expected =
        "$ecx = NEG32r $ecx, implicit-def dead $eflags, implicit-def $eax, implicit $eax(tied-def 3)";
    check("pass p { set_opcode(instructions()[0], NEG32r) }", mir, &[expected]);
    let mir = "bb.0:\n$eax = MOV32ri 1 {\n$ecx = MOV32rr internal $eax\n}";
    let rules = "pass p { let op = uses(instructions(MOV32rr)[0])[0]\nset_operand(op, op) }";
    assert!(apply(rules, mir).unwrap().0.contains("internal"));
}

#[test]
fn an_entry_of_call_sites_stays_with_a_call() {
    let mir = "name: f\ncallSites: [{ bb: 0, offset: 0, fwdArgRegs: [] }]\nbody: |\n  bb.0:\n    CALL64pcrel32 &g\n";
    let has_entry = |edit: &str| {
        let (code, _) =
            super::analysed_after(&format!("pass p {{ let i = instructions()[0]\n{edit} }}"), mir).unwrap();
        crate::mir::function_text(code.function(), code.target()).contains("fwdArgRegs")
    };
    assert_eq!(
        ["replace(i, `CALL64r $rax`)", "replace(i, `NOOP`)", "set_opcode(i, JMP_4)"].map(has_entry),
        [true, false, false]
    );
}

#[test]
fn a_flag_or_a_kind_on_a_rest_holds_for_each_operand() {
    let code = "bb.0:\n$eax = ADD32ri $eax, 1, implicit-def $eflags\nNOOP implicit $eax, implicit $ecx";
    let rules = "rule r { match i: `?op implicit ?rest:reg...` do erase(i) }
                 rule s { match i: `_ = ?op implicit ?rest...` do erase(i) }
                 rule t { match i: `_ = ?op ?rest:reg...` do erase(i) }
                 pass p { each r or s or t }";
    let (body, _) = super::apply(rules, code).unwrap();
    assert!(body.contains("ADD32ri") && !body.contains("NOOP"), "{body}");
}

#[test]
fn slashes_in_a_text_start_no_comment() {
    let constants: String = (0..200).map(|n| format!("const c{n}: [text] = [\"a//b\"]\n")).collect();
    assert!(super::apply(&(constants + "pass p {}"), "bb.0:\nNOOP").is_ok());
}

#[test]
fn a_template_can_give_a_call_its_register_mask() {
    let rules = r#"pass p { insert(start(entry()), `CALL64pcrel32 "&foo", "csr_64"`) }"#;
    check(rules, LOOP, &["CALL64pcrel32 &foo, csr_64, implicit $rsp, implicit $ssp"]);
}

#[test]
fn an_operand_shows_later_edits_but_a_copy_of_it_does_not() {
    let rules = "pass p { let sum = operands(instructions()[0])\nlet first = operand(sum[1])
        set_operand(sum[1], sum[2])\nset_operand(sum[2], first)
        require is_commutable(ADD32rr) and is_compare(CMP32ri) and is_move_immediate(MOV32ri) else \"lacking\"
        require not (is_commutable(SUB32rr) or is_compare(COPY) or is_move_immediate(MOV32rr)) else \"too many\" }";
    check(
        rules,
        "bb.0:\n%2:gr32 = ADD32rr %0:gr32, %1:gr32, implicit-def $eflags",
        &["dead %2:gr32 = ADD32rr killed %1:gr32, killed %0:gr32, implicit-def dead $eflags"],
    );
}

#[test]
fn a_name_in_a_pattern_matches_a_use_of_what_it_defined() {
    let rules = "rule fold { match first: `?t = MOV32rr ?a\n?d = NOT32r ?t` do set_operand(uses(next(first)!)[0], a) }\npass p { each fold }";
    let mir = |read| format!("bb.0:\n%1:gr32 = MOV32rr $edi\n%2:gr32 = NOT32r {read}");
    check(rules, &mir("%1"), &["dead %2:gr32 = NOT32r $edi"]);
    check(rules, &mir("$esi"), &["dead %2:gr32 = NOT32r $esi"]);
}

#[test]
fn inline_assembly_that_is_written_anew_keeps_its_early_clobber() {
    let rules = "rule again { match i: `INLINEASM ?text, ?extra, ?kind, def ?result` do replace(i, `INLINEASM ?text, ?extra, ?kind, def ?result`) }
        pass p { each again }";
    for (word, flag) in [(11, "early-clobber "), (10, "")] {
        let (body, _) =
            apply(rules, &format!("bb.0:\nINLINEASM &\"\", 0, {word}, def {flag}%0:gr32\nKILL implicit %0"))
                .unwrap();
        assert!(body.contains(&format!("def {flag}%0")), "{body}");
    }
}

#[test]
fn a_clobber_that_the_assembly_also_reads_does_not_become_early() {
    let rules = "rule again { match i: `INLINEASM ?parts...` do replace(i, `INLINEASM ?parts...`) }\npass p { each again }";
    let (body, _) = apply(rules, "bb.0:\nINLINEASM &\"\", 0, 9, $ecx, 12, implicit-def $rcx").unwrap();
    assert!(body.contains("$rcx") && !body.contains("early-clobber"), "{body}");
}
