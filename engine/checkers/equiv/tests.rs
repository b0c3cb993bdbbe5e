//! Each right rewrite stands beside a wrong twin, which is the same text after one replacement.

mod control;
mod values;

use super::{Checker, Verdict};
use crate::mir::testing;

const X86: &str = "x86-64";
const GPU: &str = "gfx908";
const HEXAGON: &str = "hexagon-hvx";

fn compare(target: &str, before: &str, after: &str) -> Verdict {
    let [(target, before), (_, after)] = [before, after].map(|text| testing::function(target, text));
    Checker::new(&target).unwrap().compare(&before, &after)
}

/// `right` is proved, and each of the `faults` makes it differ.
#[track_caller]
fn check(target: &str, before: &str, right: &str, faults: &[(&str, &str)]) {
    assert_eq!(compare(target, before, right), Verdict::Same);
    for &fault in faults {
        let verdict = compare(target, before, &edited(right, fault));
        assert!(matches!(verdict, Verdict::Differs(_)), "{fault:?} gives {verdict:?}");
    }
}

#[track_caller]
fn check_unknown(target: &str, before: &str, after: &str, words: &str) {
    let verdict = compare(target, before, after);
    assert!(matches!(&verdict, Verdict::Unknown(reason) if reason.text.contains(words)), "{verdict:?}");
}

#[track_caller]
fn edited(text: &str, (old, new): (&str, &str)) -> String {
    assert!(text.contains(old), "the text lacks {old}");
    text.replacen(old, new, 1)
}

/// A function with more YAML than a body.
fn with_header(header: &str, body: &str) -> String {
    format!("name: f\ntracksRegLiveness: true\n{header}\nbody: |\n  {}\n", body.replace('\n', "\n  "))
}

const TWO_STORES: &str = "bb.0:
    liveins: $rdi, $esi, $edx
    %0:gr32 = SUB32rr $esi, $edx, implicit-def $eflags
    %1:gr32 = NOT32r %0
    MOV32mr $rdi, 1, $noreg, 0, $noreg, %0
    MOV32mr $rdi, 1, $noreg, 4, $noreg, %1
    RET 0";

#[test]
fn a_reason_names_the_instruction_that_reads_the_wrong_value() {
    let reason = |fault| match compare(X86, TWO_STORES, &edited(TWO_STORES, fault)) {
        Verdict::Differs(reason) => (reason.text, reason.before.map(|id| id.0), reason.after.map(|id| id.0)),
        other => panic!("{other:?}"),
    };
    let misread = "an input of `MOV32mr` is a result of `NOT32r` in the original, and a result of `SUB32rr` in the rewrite";
    assert_eq!(reason(("$noreg, %1", "$noreg, %0")), (misread.to_owned(), Some(3), Some(3)));
    let lost = "the rewrite lacks the side effect of `MOV32mr`";
    assert_eq!(reason(("MOV32mr $rdi, 1, $noreg, 0, $noreg, %0", "")), (lost.to_owned(), Some(2), None));
}

#[test]
fn effects_keep_their_number_order_and_constants() {
    let [first, second] =
        ["MOV32mr $rdi, 1, $noreg, 0, $noreg, %0", "MOV32mr $rdi, 1, $noreg, 4, $noreg, %1"];
    let (both, swapped) = (format!("{first}\n    {second}"), format!("{second}\n    {first}"));
    let faults =
        [(&*both, &*swapped), (first, &both), (second, ""), (", 4,", ", 8,"), ("$esi, $edx,", "$edx, $esi,")];
    check(
        X86,
        TWO_STORES,
        &edited(TWO_STORES, ("RET", "%2:gr32 = NEG32r %1, implicit-def $eflags\n    RET")),
        &[],
    );
    check(X86, TWO_STORES, TWO_STORES, &faults);
}

#[test]
fn hints_of_liveness_are_not_trusted() {
    let before = "bb.0:
        liveins: $edi, $esi
        CMP32rr $edi, $esi, implicit-def $eflags
        $al = SETCCr 4, implicit $eflags
        RET 0, $al";
    let right =
        edited(before, ("CMP32rr $edi", "$ecx = MOV32r0 implicit-def dead $eflags\n    CMP32rr killed $edi"));
    let wrong = edited(before, ("$al = SET", "$ecx = MOV32r0 implicit-def dead $eflags\n    $al = SET"));
    check(X86, &right, &edited(before, ("$edi, $esi\n", "\n")), &[]);
    assert!(matches!(compare(X86, &right, &wrong), Verdict::Differs(_)));
}

#[test]
fn a_rewrite_that_relies_on_meaning_is_unknown() {
    let before = "bb.0:
        liveins: $edi
        %0:gr32 = ADD32ri $edi, 1, implicit-def $eflags
        %1:gr32 = ADD32ri %0, 1, implicit-def $eflags
        RET 0, %1";
    check_unknown(X86, before, &edited(before, ("ADD32ri %0, 1", "ADD32ri $edi, 2")), "original lacks");
    check_unknown(X86, before, &edited(before, ("ADD32ri %0, 1", "INC32r %0")), "brings in `INC32r`");
    check(X86, before, before, &[("%0, 1", "%0, 2")]);
}

#[test]
fn a_load_may_not_be_proved_to_pass_a_store() {
    let (load, store) =
        ("%0:gr32 = MOV32rm $rsi, 1, $noreg, 0, $noreg", "MOV32mi $rdi, 1, $noreg, 0, $noreg, 7");
    let code =
        |first: &str, second: &str| format!("bb.0:\n liveins: $rdi, $rsi\n {first}\n {second}\n RET 0, %0");
    check_unknown(X86, &code(load, store), &code(store, load), "a load has moved");
    let freeable = format!("{load} :: (invariant load (s32))");
    check_unknown(X86, &code(&freeable, store), &code(store, &freeable), "a load has moved");
    let invariant = format!("{load} :: (dereferenceable invariant load (s32))");
    check(X86, &code(&invariant, store), &code(store, &invariant), &[("MOV32rm $rsi", "MOV32rm $rdi")]);
    let volatile = format!("{load} :: (volatile load (s32))");
    assert!(matches!(compare(X86, &code(&volatile, store), &code(store, &volatile)), Verdict::Differs(_)));
}

#[test]
fn a_load_may_move_only_to_where_the_original_makes_it_too() {
    let code = |places: [&str; 3], memory: &str| {
        let [early, left, right] = places
            .map(|it| it.replace("LOAD", &format!("$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg {memory}")));
        format!(
            "bb.0:\n liveins: $rdi\n {early}\n TEST64rr $rdi, $rdi, implicit-def $eflags
            JCC_1 %bb.2, 4, implicit $eflags\nbb.1:\n {left}\n RET 0, $eax\nbb.2:\n {right}\n RET 0, $eax"
        )
    };
    let zero = "$eax = MOV32ri 0";
    let [guarded, early, both, hoisted] =
        [["", "LOAD", zero], ["LOAD", "", zero], ["", "LOAD", "LOAD"], ["LOAD", "", ""]];
    for (before, after) in [(early, guarded), (both, hoisted), (hoisted, both)] {
        check(X86, &code(before, ""), &code(after, ""), &[]);
    }
    let unused = "$ecx = MOV32rm $rdi, 1, $noreg, 8, $noreg";
    check(X86, &code([unused, zero, zero], ""), &code([unused, zero, zero], ""), &[]);
    for (before, after) in [(guarded, early), (["", zero, zero], [unused, zero, zero])] {
        check_unknown(X86, &code(before, ""), &code(after, ""), "may load on a path");
    }
    let safe = ":: (dereferenceable load (s32))";
    check(X86, &code(guarded, safe), &code(early, safe), &[]);
    check_unknown(X86, &code(guarded, ""), &code(early, safe), "may load on a path");
}

#[test]
fn a_load_may_leave_a_loop_only_if_each_turn_makes_it() {
    let code = |places: [&str; 3]| {
        let [before, always, sometimes] = places;
        format!(
            "bb.0:\n liveins: $rdi, $esi, $eax\n {before}\nbb.1:\n {always}
            $esi = DEC32r $esi, implicit-def $eflags\n JCC_1 %bb.3, 4, implicit $eflags
            \nbb.2:\n {sometimes}\n $eax = ADD32rr $eax, $ecx, implicit-def $eflags\n JMP_1 %bb.1\nbb.3:\n RET 0, $eax"
        )
    };
    let load = "$ecx = MOV32rm $rdi, 1, $noreg, 0, $noreg";
    check(X86, &code(["", load, ""]), &code([load, "", ""]), &[]);
    check_unknown(X86, &code(["", "", load]), &code([load, "", ""]), "may load on a path");
}

#[test]
fn a_write_does_not_change_a_constant_register() {
    let before = "bb.0:\n liveins: $x10, $x11\n $x5 = COPY $x0\n $x6 = ADD $x10, $x11\n $x0 = ADDI $x11, 0
        $x10 = SUB $x6, $x5\n $x0 = ADDI $x10, 0\n PseudoRET implicit $x10";
    let through_zero = "$x0 = ADD $x10, $x11\n $x10 = SUB $x0";
    let fault = ("$x10 = SUB $x6", through_zero);
    check("riscv64", before, &edited(before, ("$x6, $x5", "$x6, $x0")), &[fault]);
}

#[test]
fn a_relative_address_is_the_same_after_a_call() {
    let (address, call) = ("%0:gr64 = LEA64r $rip, 1, $noreg, &table, $noreg", "CALL64pcrel32 &g, csr_64");
    let code = |first: &str, second: &str| format!("bb.0:\n {first}\n {second}\n RET 0, %0");
    check(X86, &code(call, address), &code(address, call), &[("&table", "&other")]);
}

#[test]
fn a_value_must_stay_in_the_register_in_which_another_looks_for_it() {
    for reader in ["RET 0, REG", "CALL64pcrel32 &g, csr_64, implicit REG", "INLINEASM &\"\", 1, 9, REG"] {
        let code = |reg| format!("bb.0:\n liveins: $esi\n $edi = COPY $esi\n {}", reader.replace("REG", reg));
        assert!(matches!(compare(X86, &code("$edi"), &code("$esi")), Verdict::Differs(_)), "{reader}");
    }
    let code = |reg| {
        format!(
            "bb.0:\n liveins: $rsi\n $rdi = COPY $rsi\n CALL64r {reg}, csr_64\n INLINEASM &\"\", 1, 9, renamable $rbx"
        )
    };
    check(X86, &code("$rdi"), &edited(&code("$rsi"), ("renamable ", "")), &[]);
}

#[test]
fn the_results_of_inline_assembly_stay_in_their_registers() {
    let code = "bb.0:\n INLINEASM &\"rdtsc\", 1, 10, implicit-def $eax, 10, implicit-def $edx\n RET 0, $eax";
    check(X86, code, code, &[("$eax, 10, implicit-def $edx", "$edx, 10, implicit-def $eax")]);
}

#[test]
fn an_access_may_gain_an_ordering_but_not_lose_or_change_one() {
    let code = |words| {
        format!("bb.0:\n liveins: $rdi\n MOV32mi $rdi, 1, $noreg, 0, $noreg, 7 :: ({words} (s32))\n RET 0")
    };
    check(X86, &code("store"), &code("volatile store"), &[]);
    let ordered = code("volatile store syncscope(\"agent\") release");
    check(X86, &ordered, &ordered, &[("volatile ", ""), ("release", "monotonic"), ("agent", "wavefront")]);
    // Merged with another, it has the operands of both or none.
    check(X86, &ordered, &edited(&ordered, (":: ", ":: (store monotonic (s32)), ")), &[]);
    check(X86, &ordered, &edited(&code("store"), (":: (store (s32))", "")), &[]);
    assert!(matches!(compare(X86, &ordered, &code("store")), Verdict::Differs(_)));
}

#[test]
fn a_predicated_write_keeps_its_place_in_the_pair_that_it_reads() {
    let code = |write: &str| {
        format!(
            "bb.0:\n liveins: $d0, $r5, $p1, $r31\n $d1 = COPY $d0\n {write}\n PS_jmpret $r31, implicit $r0"
        )
    };
    let before = code("$r0 = A2_tfrt $p1, $r5, implicit $d0");
    let moved = code("$r2 = A2_tfrt $p1, $r5, implicit $d1\n $r0 = COPY $r2");
    assert_eq!(compare(HEXAGON, &before, &moved), Verdict::Same);
    for wrong in [moved.replace("$r2", "$r3"), moved.replace("$r2", "$r6")] {
        assert_ne!(compare(HEXAGON, &before, &wrong), Verdict::Same, "{wrong}");
    }
}

#[test]
fn a_handler_of_interrupts_keeps_every_register() {
    let code = |definition: &str, line: &str| {
        let function =
            with_header("frameInfo: { isCalleeSavedInfoValid: true }", &format!("bb.0:\n {line}\n RET64"));
        format!("--- |\n  define {definition} {{ ret void }}\n...\n---\n{function}")
    };
    for (definition, is_same) in [
        ("void @f()", true),
        ("x86_intrcc void @f()", false),
        ("void @f() \"no_caller_saved_registers\"", false),
    ] {
        let verdict = compare(X86, &code(definition, ""), &code(definition, "$xmm16 = COPY $xmm17"));
        assert_eq!(verdict == Verdict::Same, is_same, "{definition}");
        let idle_test = code(definition, "TEST32rr $edi, $edi, implicit-def $eflags");
        assert_eq!(compare(X86, &code(definition, ""), &idle_test), Verdict::Same, "{definition}");
    }
}

#[test]
fn a_call_keeps_its_check_of_the_type() {
    let code = "bb.0:\n liveins: $rdi\n CALL64r $rdi, csr_64, cfi-type 7\n RET 0";
    check(X86, code, code, &[(", cfi-type 7", ""), ("7", "8")]);
}

#[test]
fn lowering_is_unknown() {
    let stack = "stack:\n  - { id: 0, size: 4 }";
    let before = "bb.0:\n liveins: $edi\n MOV32mr %stack.0, 1, $noreg, 0, $noreg, $edi\n RET 0";
    let after = edited(before, ("%stack.0, 1, $noreg, 0", "$rsp, 1, $noreg, -4"));
    check_unknown(X86, &with_header(stack, before), &with_header(stack, &after), "original lacks");

    let before = "bb.0:\n liveins: $vcc\n SI_END_CF $vcc, implicit-def $exec, implicit-def $scc, implicit $exec\n S_ENDPGM 0";
    let after = "bb.0:\n liveins: $vcc\n $exec = S_OR_B64 $exec, $vcc, implicit-def $scc\n S_ENDPGM 0";
    check_unknown(GPU, before, after, "brings in `S_OR_B64`");
}

#[test]
fn registers_that_overlap_in_an_unknown_way_are_refused() {
    let code =
        "bb.0:\n liveins: $r0\n $p3_0 = A2_tfrrcr $r0\n PS_jmpret $r31, implicit-def $pc, implicit $p0";
    check_unknown(HEXAGON, code, code, "overlap");
}

#[test]
fn a_value_is_followed_past_many_branches_only_while_its_inputs_stay() {
    let code = |early: &str, arm: &str, late: &str| {
        let diamond = |at: usize| {
            let work = if at == 21 { arm } else { "$edx = NOT32r $edx" };
            format!("bb.{at}:\n JCC_1 %bb.{}, 4, implicit $eflags\nbb.{}:\n {work}\n", at + 2, at + 1)
        };
        let diamonds: String = (1..41).step_by(2).map(diamond).collect();
        format!(
            "bb.0:\n liveins: $edi, $esi, $edx, $eflags\n {early}\n{diamonds}bb.41:\n {late}\n RET 0, $eax, $edx"
        )
    };
    let work = "$eax = LEA32r $edi, 1, $esi, 0, $noreg";
    let (idle, harmful) = ("$ecx = COPY $edx", "$esi = COPY $edx");
    check(X86, &code(work, idle, ""), &code("", idle, work), &[(idle, harmful), ("$ecx", "$edi")]);
}

#[test]
fn long_code_needs_no_deep_stack() {
    const BLOCKS: usize = 2000;
    let block = |at: usize| {
        format!(
            "bb.{at}:\n $eax = ADD32ri $eax, {at}, implicit-def $eflags\n JCC_1 %bb.{}, 4, implicit $eflags\n",
            at / 2 + 1
        )
    };
    let blocks: String = (1..BLOCKS).map(block).collect();
    let chain = " $eax = NOT32r $eax\n".repeat(10_000);
    let code =
        format!("bb.0:\n liveins: $edi, $esi\n $eax = COPY $esi\n{chain}{blocks}bb.{BLOCKS}:\n RET 0, $eax");
    check(X86, &code, &code, &[("COPY $esi", "COPY $edi")]);
}
