use std::sync::Arc;

use super::verify;
use crate::analysis::Analysed;
use crate::diagnostic::{Severity, Source};
use crate::mir::Module;
use crate::target::Target;

/// Each fault is given as `LINE:COLUMN message`, where line 1 is the body's first, with `?` before a warning.
fn check_with(properties: &str, body: &str, expected: &[&str]) {
    let target: Arc<_> = Target::shipped(if body.contains("vreg_") { "gfx908" } else { "x86-64" }).unwrap();
    let lines: String = body.lines().map(|line| format!(" {}\n", line.trim())).collect();
    let source =
        Source::new("test.mir", format!("name: f\ntracksRegLiveness: true\n{properties}\nbody: |\n{lines}"));
    let function = Module::read(source.clone()).unwrap().function(0, &target, &mut Vec::new()).unwrap();
    let describe = |fault: crate::diagnostic::Diagnostic| {
        let (_, line, column) = fault.location().unwrap();
        let mark = if fault.severity() == Severity::Error { "" } else { "?" };
        format!("{mark}{}:{} {}", line - 4, column - 1, fault.message())
    };
    let faults: Vec<_> =
        verify(&mut Analysed::new(function, target), &source).into_iter().map(describe).collect();
    assert_eq!(faults, expected);
}

fn check(body: &str, expected: &[&str]) {
    check_with("", body, expected);
}

#[test]
fn operands_must_fit_their_opcode() {
    check(
        "bb.0:
         %0:gr64 = MOV32ri 1
         %1:gr32 = NOT32r 5
         %2:gr32 = MOV32rr %1, %1
         %3:gr32 = MOV32rr %1.sub_8bit
         %4:gr32 = COPY %1.sub_32bit
         $eax = NOT32r undef $ecx
         $rax = MOV32ri 1
         %1 = ADD32rr %1, %1
         KILL implicit dead %1
         %5:gr32 = MOV32ri 1, 2",
        &[
            "2:1 `%0` has class `gr64`, and MOV32ri needs `gr32`",
            "3:18 operand 1 of NOT32r must be a register",
            "4:1 MOV32rr takes 2 explicit operands, and has 3",
            "5:19 `%1` has class `gr32`, whose `sub_8bit` is not in class `gr32`, which MOV32rr needs",
            "6:16 `%1` has class `gr32`, in which not every register has a `sub_32bit`",
            "7:21 `$ecx` is tied to `$eax`, so they must be the same register",
            "8:1 `$rax` is not in class `gr32`, which MOV32ri needs",
            "9:1 ADD32rr lacks `implicit-def $eflags`",
            "10:20 only a use can be `killed`, and only a definition `dead`",
            "11:1 MOV32ri takes 2 explicit operands, and has 3",
        ],
    );
}

#[test]
fn claimed_properties_must_hold() {
    let body = "bb.0:\n%0:gr32 = MOV32ri 1\n%0 = MOV32ri 2";
    check(body, &[]);
    check_with("isSSA: true", body, &["3:1 the function claims `isSSA`, but defines `%0` again"]);
    check_with(
        "failedISel: true",
        "bb.0:\n$eax = MOV32ri 1, 2",
        &["?2:1 MOV32ri takes 2 explicit operands, and has 3"],
    );
}

#[test]
fn a_phi_comes_first_and_has_an_input_for_each_predecessor() {
    check(
        "bb.0:
         %0:gr32 = MOV32ri 1
         bb.1:
         %1:gr32 = PHI %0, %bb.1
         NOOP
         %2:gr32 = PHI %0, %bb.0",
        &[
            "4:1 the PHI has no input from bb.0",
            "4:19 the PHI has an input from bb.1, which is not a predecessor",
            "6:1 a PHI must come before all other instructions",
        ],
    );
}

#[test]
fn terminators_must_agree_with_successors() {
    check(
        "bb.0:
         successors: %bb.2
         liveins: $eflags
         JCC_1 %bb.0, 4, implicit $eflags
         bb.1:
         RET64
         NOOP
         bb.2:
         JCC_1 %bb.1, 4, implicit undef $eflags",
        &[
            "1:1 the block can fall through to bb.1, which is not listed as a successor",
            "1:1 the successor bb.2 is reached by no branch or fall-through",
            "4:7 the branch goes to bb.0, which is not listed as a successor",
            "7:1 only terminators may follow a terminator",
            "?8:1 the last block can fall through, out of the function",
        ],
    );
}

#[test]
fn nothing_follows_a_barrier() {
    check("bb.0:\nJMP_1 %bb.0\nRET64", &["?3:1 the terminator can never be reached"]);
}

#[test]
fn a_virtual_register_must_be_defined_on_every_path() {
    check(
        "bb.0:
         %3:gr32 = NOT32r %3
         JCC_1 %bb.2, 4, implicit undef $eflags
         bb.1:
         %0:gr32 = COPY %1:gr32
         bb.2:
         RET64 implicit %0, implicit undef %2:gr32",
        &[
            "?2:18 `%3` is read before it is defined",
            "5:16 `%1` is read, but never defined",
            "7:16 `%0` is read on a path that does not define it",
        ],
    );
}

#[test]
fn a_path_without_a_definition_is_found_past_many_branches() {
    let diamond = |at: usize| {
        let arm = if at == 11 { "%0:gr32 = MOV32ri 1" } else { "NOOP" };
        let head = if at == 13 { "%1:gr32 = MOV32ri 1" } else { "NOOP" };
        let branch = format!("JCC_1 %bb.{}, 4, implicit undef $eflags", at + 2);
        format!("bb.{at}:\n{head}\n{branch}\nbb.{}:\n{arm}\n", at + 1)
    };
    let diamonds: String = (1..41).step_by(2).map(diamond).collect();
    check(
        &format!("bb.0:\nKILL %1\n{diamonds}bb.41:\nRET 0, %0, %1"),
        &["?2:6 `%1` is read before it is defined", "104:8 `%0` is read on a path that does not define it"],
    );
}

#[test]
fn many_faults_of_one_instruction_hide_no_others() {
    let fault = |line, column| format!("{line}:{column} `%0` is read, but never defined");
    let faults: Vec<_> = (0..20).map(|index| fault(2, 6 + 9 * index)).chain([fault(3, 8)]).collect();
    let body = format!("bb.0:\nKILL {}\nRET 0, %0", ["%0:gr32"; 30].join(", "));
    check(&body, &faults.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn some_lane_of_a_read_must_be_defined() {
    check(
        "bb.0:\nundef %0.sub0:vreg_64 = IMPLICIT_DEF\nS_NOP 0, implicit %0, implicit %0.sub1",
        &["?3:32 no lane of `%0` that is read here is defined, so the operand should be `undef`"],
    );
}

#[test]
fn flags_on_virtual_registers_must_be_true() {
    check(
        "bb.0:
         %0:gr32 = MOV32ri 1
         dead %1:gr32 = COPY killed %0
         %2:gr32 = COPY %0
         bb.1:
         %2 = NOT32r killed %2
         RET64 implicit %1, implicit %2",
        &[
            "3:6 `%1` is marked `dead`, but is live out of the block",
            "3:28 `%0` is marked `killed`, but is read later",
        ],
    );
}

#[test]
fn a_physical_register_must_hold_a_value() {
    check(
        "bb.0:
         liveins: $rdi, $rbx
         $rax = COPY killed $rdi
         CALL64r $rdi, csr_64, implicit $rsp, implicit $rax
         KILL implicit $al, implicit $bl, implicit $r12, implicit-def dead $eflags
         bb.1:
         liveins: $eflags, $rsi, $rcx
         RET64 implicit $rsi",
        &[
            "4:9 `$rdi` is read, but holds no value",
            "5:15 `$al` is read, but holds no value",
            "5:43 `$r12` is read, but holds no value: no live-in or definition gives it one",
            "6:1 `$eflags` is live in, but holds no value at the end of bb.0",
            "?6:1 `$rsi` is live in, but holds no value at the end of bb.0",
        ],
    );
}

#[test]
fn what_an_opcode_does_not_describe_is_checked_too() {
    check(
        "bb.0:
         successors: %bb.1
         liveins: $rdi
         %0:gr64 = COPY $rdi
         %1:gr32 = MOV32rm %0, 1, $noreg, 0, $noreg :: (volatile store (s32) into stack)
         %2:gr32 = MOV32rr %1 :: (load (s32))
         %3:gr64 = INSERT_SUBREG %0, %1, %subreg.sub_8bit
         %4:gr64 = INSERT_SUBREG %0, %1.sub_16bit, %subreg.sub_16bit
         %5:ccr = IMPLICIT_DEF
         undef %6.sub_32bit:gr64 = REG_SEQUENCE %1, %subreg.sub_32bit
         INLINEASM &\"\", 1, 9
         INLINEASM_BR &\"\", 1, 13, %bb.2
         JMP_1 %bb.1
         DBG_PHI $rsp, 1
         bb.1:
         DBG_PHI $rsp, 2
         %7:gr32 = PHI %1, %bb.0
         RET 0
         bb.2 (inlineasm-br-indirect-target):
         RET 0",
        &[
            "5:1 MOV32rm does not store, but a memory operand says so",
            "6:1 MOV32rr does not load, but a memory operand says so",
            "7:29 INSERT_SUBREG puts 32 bits into a part of 8",
            "9:1 `%5` has class `ccr`, which is not allocatable",
            "10:7 REG_SEQUENCE must define a whole register",
            "11:1 the inline assembly has fewer operands than it announces",
            "12:26 the inline assembly may go to bb.2, which is not listed as a successor",
            "14:1 a debug instruction must come before the terminators",
            "16:1 a debug instruction must come after the PHIs",
        ],
    );
}

#[test]
fn stray_operands_and_flags_are_errors() {
    check(
        "bb.0:
         successors: %bb.1
         liveins: $rdi
         %0:gr32 = MOV32ri 1, &g
         $eax = MOV32ri 1, $noreg
         %1:gr64 = INSERT_SUBREG undef %1, $rdi, %subreg.sub_8bit
         %2:gr64 = REG_SEQUENCE %0, 60000
         INLINEASM 1, 0
         INLINEASM &\"\", 0, $eax
         INLINEASM &\"\", 8 :: (load (s32)), (store (s32))
         BUNDLE :: (load (s32)), (store (s32)) {
         $eax = MOV32rm $rdi, 1, $noreg, 0, $noreg
         }
         bb.1:
         early-clobber %3:gr32 = PHI %0, %bb.0
         RET 0",
        &[
            "4:22 MOV32ri has no operand 2",
            "5:19 MOV32ri has no operand 2",
            "6:35 INSERT_SUBREG puts 64 bits into a part of 8",
            "7:28 there is no sub-register index 60000",
            "8:1 inline assembly must begin with its text and its flags",
            "9:19 only implicit registers may follow the groups of operands",
            "10:1 INLINEASM does not store, but a memory operand says so",
            "11:1 BUNDLE does not store, but a memory operand says so",
            "15:15 a PHI's result cannot be implicit, internal or an early clobber",
        ],
    );
}

#[test]
fn a_jump_behind_a_jump_is_only_a_warning() {
    check(
        "bb.0:\nsuccessors: %bb.1\nJMP_1 %bb.1\nJMP_1 %bb.2\nbb.1:\nRET 0\nbb.2:\nRET 0",
        &[
            "?4:1 the terminator can never be reached",
            "?4:7 the branch goes to bb.2, which is not listed as a successor",
        ],
    );
}

#[test]
fn a_wrong_dead_flag_is_an_error_unless_an_earlier_definition_hides_it() {
    let body = "bb.0:\ndead %0:gr32 = MOV32ri 1\nbb.1:\n%0:gr32 = NOT32r %0\nRET64 implicit %0";
    check(body, &["2:6 `%0` is marked `dead`, but is live out of the block"]);
    let hidden = "bb.0:\n%0:gr32 = MOV32ri 1\nbb.1:\ndead %0:gr32 = NOT32r %0\nRET64 implicit %0";
    check(hidden, &["?4:6 `%0` is marked `dead`, but is read later"]);
}

#[test]
fn the_inputs_of_a_phi_and_live_ins_are_plain_registers() {
    let with =
        |input| format!("bb.0:\n%0:gr32 = MOV32ri 1\nbb.1:\n%1:gr32 = PHI {input}, %bb.0\nRET64 implicit %0");
    check(&with("killed %0"), &["4:22 `%0` is marked `killed`, but is read later"]);
    check(&with("$noreg"), &["4:15 a PHI's input cannot be `$noreg`"]);
    check(&with("internal %0"), &["4:24 a PHI's input cannot be implicit, internal or an early clobber"]);
    check("bb.0:\nliveins: $noreg\nRET64", &["1:1 `$noreg` cannot be live in"]);
}
