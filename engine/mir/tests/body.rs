use super::{GPU, X86, assert_has, nth};
use crate::mir::testing::{body, function};
use crate::mir::{BlockId, OperandValue, TextKind, VReg, operand_text};

fn reprinted(target: &str, text: &str) -> String {
    let (target, function) = function(target, text);
    body(&function, &target)
}

#[track_caller]
fn check(target: &str, written: &str, expected: &str) {
    let block = |lines: &str| format!("bb.0:\n  {}\n", lines.replace('\n', "\n  "));
    assert_eq!(reprinted(target, &block(written)), block(expected));
    assert_eq!(reprinted(target, &block(expected)), block(expected));
}

#[test]
fn every_kind_of_operand_is_kept() {
    let lines = r#"frame-setup CFI_INSTRUCTION offset $rbx, -16, debug-location !4
CFI_INSTRUCTION escape 0x0f, 0x03
$rax = MOV64ri target-flags(x86-gotoff) @"a, b;" + 8, pre-instr-symbol <mcsymbol .La>, pcsections !{!"s"}
$rax = MOV64ri blockaddress(@f, %ir-block."x y")
$rax = MOV64ri -9223372036854775808
CALL64pcrel32 &memcpy, CustomRegMask($rbx,$rbp), csr_64, implicit-def dead $rax, debug-instr-number 2
$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32) from `ptr getelementptr (i8, ptr @g, i64 4)`), (load (s8))
INLINEASM &"a; b", 1 /* sideeffect attdialect */, 10 /* regdef */, def $eax, 2147483657, $eax(tied-def 3), 13, 10
DBG_VALUE_LIST !5, !DIExpression(DW_OP_LLVM_arg, 0), $eax, i128 7, double 1.000000e+00
DBG_INSTR_REF !5, !DIExpression(), dbg-instr-ref(2, 0)
BUNDLE implicit-def $eax {
  $eax = MOV32ri 1
  $eax = MOV32rr internal killed $eax
}"#;
    check(X86, lines, lines);
}

#[test]
fn generic_instructions_keep_banks_and_types() {
    let lines = "%0:vgpr(<2 x s16>) = G_IMPLICIT_DEF\n%1:_(s32) = G_CONSTANT i32 3\n%2:_(s32) = nsw G_ADD %1, %1\n\
                 %3:_(s1) = G_ICMP intpred(eq), %1(s32), %2\n%4:_(s32) = G_SHL %1, %2(s32)";
    check(GPU, lines, lines);
}

#[test]
fn a_type_shown_once_is_not_repeated_elsewhere() {
    let lines =
        |shown| format!("%0:_(p0) = G_IMPLICIT_DEF\n%1:_(s32) = G_LOAD %0{shown}\n%2:_(p0) = G_LOAD %0");
    check(X86, &lines(""), &lines("(p0)"));
}

#[test]
fn spelling_is_made_regular() {
    check(X86, "%0 : gr32=MOV32ri\t1 ; why", "%0:gr32 = MOV32ri 1");
    check(
        X86,
        "DBG_VALUE _,0,!1,!DIExpression( DW_OP_constu,1 )",
        "DBG_VALUE $noreg, 0, !1, !DIExpression(DW_OP_constu, 1)",
    );
    check(X86, "RET64 implicit $eax, $ecx,", "RET64 $ecx, implicit $eax");
    check(X86, "$rax = MOV64ri 18446744073709551615", "$rax = MOV64ri -1");
    check(X86, "$eax = NOT32r $eax(tied-def 0)", "$eax = NOT32r $eax");
    check(X86, "%1:gr64 = SUBREG_TO_REG 0, $eax, 6", "%1:gr64 = SUBREG_TO_REG 0, $eax, %subreg.sub_32bit");
}

#[test]
fn classes_are_shown_where_llc_needs_them() {
    check(X86, "%0 = COPY undef %1:gr32\nKILL %0:gr32", "%0:gr32 = COPY undef %1:gr32\nKILL %0");
    check(X86, "KILL 0, implicit-def %0:gr32", "KILL 0, implicit-def %0:gr32");
}

#[test]
fn successors_are_inferred_and_normalised() {
    let text = reprinted(
        X86,
        "bb.0:\n JCC_1 %bb.2, 4, implicit $eflags\nbb.1:\n successors: %bb.2(1), %bb.3(3)\n\
         bb.2:\n successors:\nbb.3:\n RET64\nbb.4:",
    );
    assert_has(&text, "bb.0:\n  successors: %bb.2(0x40000000), %bb.1(0x40000000)\n");
    assert_has(&text, "bb.1:\n  successors: %bb.2(0x20000000), %bb.3(0x60000000)\n");
    assert_has(&text, "bb.2:\n  successors:\n\nbb.3:\n  RET64\n");
}

#[test]
fn shares_that_do_not_add_up_survive_printing() {
    let text =
        "bb.0:\n JCC_1 %bb.2, 4, implicit $eflags\n JCC_1 %bb.3, 5, implicit $eflags\nbb.1:\nbb.2:\nbb.3:";
    let edges = |text: &str| function(X86, text).1.block(BlockId(0)).successors.clone();
    assert_eq!(edges(text)[0].probability.0, 0x2aaa_aaaa);
    assert_eq!(edges(&reprinted(X86, text)), edges(text));
}

#[test]
fn a_block_name_that_llc_could_not_read_is_quoted() {
    assert_eq!(reprinted(X86, "bb.0.a, b (align 4):"), "bb.0 (%ir-block.\"a, b\", align 4):\n");
    for name in [
        "a::b",
        "a:",
        "-[A b:].exit",
        "f(int).exit",
        "(*T).f.exit",
        "f(g(x))",
        "x.c;f",
        "a/*b",
        "f(x);b",
        "a::b;c",
        "a:/*b",
    ] {
        assert_eq!(reprinted(X86, &format!("bb.0.{name}:")), format!("bb.0 (%ir-block.\"{name}\"):\n"));
    }
    assert_eq!(reprinted(X86, "bb.0.\x01a:"), "bb.0 (%ir-block.\"\\01a\"):\n");
    for label in ["bb.0.a(align 4):", "bb.0.a(align 4): ; b:", "bb.0.a(align 4) /* b */ :"] {
        assert_eq!(reprinted(X86, label), "bb.0.a (align 4):\n");
    }
    assert_eq!(reprinted(X86, "bb.0.a: ; b:"), "bb.0.a:\n");
    assert_eq!(reprinted(X86, "bb.0.a: /* b */ liveins:"), "bb.0.a:\n");
    assert_eq!(reprinted(X86, "bb.0.a: RET64 ; b:"), reprinted(X86, "bb.0.a:\nRET64"));
}

#[test]
fn debug_instructions_do_not_order_named_registers() {
    let (_, function) = function(
        X86,
        "bb.0:\n DBG_VALUE %b, $noreg, !1, !2\n %a:gr32 = COPY $eax\n %b:gr32 = COPY %a\n %3:gr32 = COPY %b",
    );
    let names = [4, 5].map(|id| function.texts.get(function.vreg(VReg(id)).name.unwrap()));
    assert_eq!(names, ["a", "b"]);
}

#[test]
fn an_interned_operand_equals_one_that_was_read() {
    let (target, mut function) = function(X86, "bb.0:\n CFI_INSTRUCTION offset $rbx, -16");
    let operand = function.intern_operand("offset  $rbx,-16", &target).unwrap();
    assert!(matches!(operand.value, OperandValue::Text(TextKind::Cfi, _)));
    assert_eq!(operand, function.instr(nth(&function, 0)).operands[0]);
    assert_eq!(operand_text(&function, &target, &operand), "offset $rbx, -16");
    for wrong in ["%9", "killed %9.sub_8bit", "$rax", "%bb.3", "1, 2", ""] {
        assert!(function.intern_operand(wrong, &target).is_err(), "{wrong}");
    }
    assert_eq!(function.vregs().len(), 0);
}
