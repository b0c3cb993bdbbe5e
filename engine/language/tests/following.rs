//! What follows an edit without being named in it: bundles, the YAML, memory operands and debug references.

use super::apply;
use super::edits::check;
use crate::analysis::Analysed;
use crate::language::{RuleFile, RunOptions, Runner, check as check_file};
use crate::mir::{function_text, testing};

/// The whole of the function that some statements make, with its blanks squeezed.
fn document(statements: &str, mir: &str) -> String {
    let (target, function) = testing::function("x86-64", mir);
    let file = RuleFile::parse("test.rules", &format!("language 1\npass p {{ {statements} }}")).unwrap();
    let program = check_file(&file, &target, &[]).unwrap_or_else(|errors| panic!("{}", errors[0]));
    let (source, mut code) = (function.source.clone(), Analysed::new(function, target.clone()));
    Runner::new(&program, RunOptions::default()).run(&mut code, &source).unwrap();
    function_text(code.function(), &target).split_whitespace().collect::<Vec<_>>().join(" ")
}

const BUNDLED: &str = "bb.0:
    $ecx = MOV32ri 7
    BUNDLE implicit-def $ecx, implicit-def $eax, implicit $ssp {
      $ecx = MOV32ri 7
      $eax = MOV32rr internal $ecx
    }
    RET64 implicit $eax, implicit $ecx";

#[test]
fn a_bundle_lists_what_its_members_still_name() {
    let expected = [
        "$ecx = MOV32ri 7",
        "BUNDLE implicit-def $eax, implicit $ssp, implicit $ecx {",
        "$eax = MOV32rr $ecx",
    ];
    check("pass p { erase(instructions()[2]) }", BUNDLED, &expected);
    let renamed = "pass p { set_register(defs(instructions()[3])[0], $edx, whole) }";
    check(renamed, BUNDLED, &["BUNDLE implicit-def $ecx, implicit $ssp, implicit-def dead $edx {"]);
}

#[test]
fn a_member_is_not_internal_to_itself() {
    let negated =
        BUNDLED.replace("$eax = MOV32rr internal $ecx", "$ecx = NOT32r internal $ecx\n$eax = MOV32ri 0");
    check("pass p { erase(instructions()[2]) }", &negated, &["$ecx = NOT32r $ecx"]);
}

#[test]
fn a_bundle_goes_with_its_last_member_and_is_not_copied_without_them() {
    let emptied = "pass p { for i in bundled_instructions() { erase(i) } }";
    check(emptied, BUNDLED, &["$ecx = MOV32ri 7", "RET64 implicit $eax, implicit killed $ecx"]);
    let error = apply("pass p { let code = copy(instructions(BUNDLE)[0]) }", BUNDLED).unwrap_err();
    assert!(error.message().contains("would lack its members"), "{error}");
}

#[test]
fn the_epilogue_stays_at_the_end_of_a_block_that_is_split() {
    for point in ["'%bb.0'", "[{point: '%bb.0'}]"] {
        let mir = format!(
            "name: f\nframeInfo: {{savePoint: {point}, restorePoint: {point}}}\nbody: |\n  bb.0:\n    NOOP\n    RET64"
        );
        let text = document("split_block(after(instructions()[0]))", &mir);
        let (save, restore) = text.split_once("body").unwrap().0.split_once("restorePoint").unwrap();
        assert!(save.contains("%bb.0") && restore.contains("%bb.1") && !restore.contains("%bb.0"), "{text}");
    }
}

#[test]
fn a_memory_operand_does_not_name_the_object_that_an_access_has_left() {
    let mir = "name: f\nstack: [{id: 0, size: 8}, {id: 1, size: 8}]\nbody: |\n  bb.0:
    MOV32mi %stack.1, 1, $noreg, 4, $noreg, 0 :: (volatile store (s32) into %stack.1 + 4, basealign 8)
    $eax = MOV32rm %stack.1, 1, $noreg, 0, $noreg :: (load (s32) from %stack.1)
    $ecx = MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0)";
    let text = document("for (_, op) in slot_operands() { set_operand(op, slots()[0]) }", mir);
    let accesses: Vec<_> = text.split(":: ").skip(1).map(|rest| rest.rsplit_once(')').unwrap().0).collect();
    assert_eq!(accesses, ["(volatile store (s32), align 4", "(load (s32)", "(load (s32) from %stack.0"]);
}

#[test]
fn a_function_that_claims_to_have_no_virtual_register_lists_none() {
    let mir = "name: f\nregisters: [{id: 0, class: gr32}]\nliveins: [{reg: '$edi', virtual-reg: '%0'}]\nbody: |\n  bb.0:\n    %0 = COPY $edi";
    let erased = "erase(instructions()[0])";
    assert!(document(erased, mir).contains("id: 0"));
    let text = document(&format!("{erased}\nset_property(\"noVRegs\", true)"), mir);
    assert!(text.contains("noVRegs: true") && !text.contains("id: 0") && !text.contains("%0"), "{text}");
}

#[test]
fn a_part_without_definitions_waits_for_its_copy() {
    let rules = "pass p { let (r, last) = (registers()[0], instructions()[1])
        let part = split_register(r, [uses(last)])[0]\ninsert(before(last), `?part = COPY ?r`) }";
    check(
        rules,
        "bb.0:\n%0:gr32 = MOV32ri 1\nRET64 implicit %0",
        &["%1:gr32 = COPY killed %0", "RET64 implicit killed %1"],
    );
}

const COPY_ENTRY: &str = "copy_rest(start(entry()), end(new_block(entry())))";

#[test]
fn references_in_copied_code_mean_the_copy() {
    let references = [1, 2, 3, 4]
        .map(|number| format!("    DBG_INSTR_REF !1, !DIExpression(), dbg-instr-ref({number}, 0)\n"));
    let substitution =
        |from, part| format!("{{srcinst: {from}, srcop: 0, dstinst: 1, dstop: 0, subreg: {part}}}");
    let mir = format!(
        "name: f\ndebugValueSubstitutions: [{}, {}]\nbody: |\n  bb.0:\n    $eax = MOV32ri 1, debug-instr-number 1\n{}",
        substitution(2, 0),
        substitution(3, 4),
        references.concat()
    );
    let text = document(COPY_ENTRY, &mir);
    let copy = text.split_once("bb.1:").unwrap().1;
    let places: Vec<_> = copy
        .split("!DIExpression(), ")
        .skip(1)
        .map(|it| it.split(" DBG").next().unwrap().trim_end_matches(" ..."))
        .collect();
    assert!(
        copy.contains("debug-instr-number 5")
            && text.contains("srcinst: 6, srcop: 0, dstinst: 5, dstop: 0, subreg: 4"),
        "{text}"
    );
    assert_eq!(
        places,
        ["dbg-instr-ref(5, 0)", "dbg-instr-ref(5, 0)", "dbg-instr-ref(6, 0)", "dbg-instr-ref(4, 0)"]
    );
}

#[test]
fn a_label_may_be_copied_only_if_the_original_goes() {
    let mir = "bb.0:\nNOOP pre-instr-symbol <mcsymbol here>";
    let error = apply(&format!("pass p {{ {COPY_ENTRY} }}"), mir).unwrap_err();
    assert!(error.message().contains("<mcsymbol here>` is on two instructions"), "{error}");
    let moved = format!("pass p {{ {COPY_ENTRY}\nerase_rest(start(entry())) }}");
    check(&moved, mir, &["bb.1:", "NOOP pre-instr-symbol <mcsymbol here>"]);
}

#[test]
fn a_bundle_does_not_read_the_lanes_that_its_members_have_written() {
    let mir = "bb.0:\nBUNDLE implicit-def %0 {\nundef %0.sub_8bit:gr32_abcd = MOV8ri 1
        internal %0.sub_8bit_hi = MOV8ri 2\ninternal %0.sub_16bit_hi = IMPLICIT_DEF\n}\nKILL implicit %0.sub_16bit";
    let (body, _) = apply("pass p { erase(instructions(IMPLICIT_DEF)[0]) }", mir).unwrap();
    let header = body.lines().find(|line| line.contains("BUNDLE")).unwrap();
    assert_eq!(header.matches("implicit-def undef").count(), 2, "{header}");
}
