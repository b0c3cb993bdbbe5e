//! Files of earlier versions of LLVM.

use super::{GPU, X86, assert_has, nth, printed};
use crate::mir::testing::{body, function};
use crate::mir::{BlockId, Cursor, Immediate, Instr, Operand, OperandValue, Property, instr_text};

#[test]
fn a_changed_condition_changes_the_older_name() {
    let (target, mut function) = function(X86, "bb.0:\n JNE_1 %bb.0, implicit $eflags\n RETQ");
    let jump = nth(&function, 0);
    assert_eq!(target.opcode_name(function.instr(jump).opcode), "JCC_1");
    assert_eq!(function.instr(jump).operands[1].value, OperandValue::Imm(Immediate(5)));
    function.edit(jump, |instr| instr.operands[1] = Operand::new(OperandValue::Imm(Immediate(4))));
    assert_eq!(instr_text(&function, &target, jump), "JE_1 %bb.0, implicit $eflags");
}

#[test]
fn new_instructions_take_the_spelling_of_the_whole_file() {
    let new_return = |other: &str| {
        let text =
            format!("name: f\nbody: |\n  bb.0:\n---\nname: g\nbody: |\n  ; RETQ\n  bb.0:\n    {other}\n");
        let (target, mut function) = function(X86, &text);
        let instr = Instr::new(target.opcode("RET64").unwrap(), []);
        let id = function.insert(Cursor { block: BlockId(0), before: None }, instr);
        instr_text(&function, &target, id)
    };
    assert_eq!(new_return("JE_1 %bb.0, implicit $eflags"), "RETQ");
    assert_eq!(new_return("JMP_1 %bb.0"), "RET64");
}

#[test]
fn operands_decide_a_name_whose_meaning_changed() {
    for (line, opcode) in [
        ("$vgpr0 = V_ADD_I32_e64 $vgpr1, $vgpr2, 0, implicit $exec", "V_ADD_I32_e64"),
        ("$vgpr0, $vcc = V_ADD_I32_e64 $vgpr1, $vgpr2, 0, implicit $exec", "V_ADD_CO_U32_e64"),
        ("$vgpr0, $vcc = V_ADD_I32_e64 $vgpr1, $vgpr2, implicit $exec", "V_ADD_CO_U32_e64"),
        ("$vgpr0, $vcc = V_SUBREV_I32_e64 $vgpr1, $vgpr2, 0, implicit $exec", "V_SUBREV_CO_U32_e64"),
        ("S_ENDPGM", "S_ENDPGM"),
    ] {
        let (target, function) = function(GPU, &format!("bb.0:\n {line}"));
        let instr = function.instr(nth(&function, 0));
        assert_eq!(target.opcode_name(instr.opcode), opcode);
        let explicit = instr.operands.iter().filter(|operand| !operand.is_implicit()).count();
        assert_eq!(explicit, target.desc(instr.opcode).operands.len());
        assert_eq!(instr_text(&function, &target, nth(&function, 0)), line);
    }
}

#[test]
fn percent_sigils_are_read_as_todays_and_written_back() {
    let lines = "    CFI_INSTRUCTION offset %rbx, -16\n    DBG_VALUE debug-use %edi, debug-use _, !1, !2\n    \
                 CALL64pcrel32 $memset, csr_64\n    %eax = MOV32rm %rdi, 1, _, 0, _ :: (load 4)\n";
    let (target, mut function) =
        function(X86, &format!("name: f\nliveins:\n  - {{ reg: '%edi' }}\nbody: |\n  bb.0:\n{lines}"));
    assert_eq!(function.property("liveins.0.reg"), Some(&Property::Scalar("$edi".into())));
    assert_eq!(
        function.intern_operand("offset $rbx, -16", &target),
        Ok(function.instr(nth(&function, 0)).operands[0])
    );
    assert_has(&printed(&function, &target), lines);
    assert_has(&printed(&function, &target), "{ reg: '%edi' }");

    let memory = function.texts.intern("(store (s64) into stack)");
    function.edit(nth(&function, 3), |instr| instr.memory.push(memory));
    assert_has(&body(&function, &target), ":: (load 4), (store 8 into stack)");
}

#[test]
fn a_virtual_register_may_be_named_like_a_physical_one() {
    let (_, function) = function(X86, "bb.0:\n %rax:gr64 = MOV64ri 1\n KILL %rax");
    assert_eq!(function.vregs().len(), 1);
}

#[test]
fn older_classes_masks_and_registers_keep_their_names() {
    let text = "bb.0:\n  %0:vgpr_lo16 = IMPLICIT_DEF\n  %1:vgpr_hi16 = IMPLICIT_DEF\n  KILL csr_amdgpu_highregs, $sgpr3_sgpr4_sgpr5\n";
    let (target, function) = function(GPU, text);
    assert_eq!(body(&function, &target), text);
    let [part, retired] = ["sgpr4", "sgpr3_sgpr4_sgpr5"].map(|name| target.register(name).unwrap());
    assert!(target.overlaps(part, retired));
    assert!(target.super_registers(part).all(|whole| whole != retired));
}

#[test]
fn assembly_comments_and_own_names_are_no_sign_of_age() {
    for line in [
        "INLINEASM &\"movl %eax, %eax\", 1",
        "EH_LABEL <mcsymbol \"RETQ\">",
        "NOOP /* was RETQ */",
        "%RETQ:gr32 = IMPLICIT_DEF",
        "undef %eax.sub_8bit:gr32 = MOV8ri 0",
        "bb.1.next /* a comment */:",
    ] {
        let printed =
            super::reprint(X86, &format!("name: f\nbody: |\n  bb.0:\n    {line}\n    RET64\n")).unwrap();
        assert_has(&printed, line.split(" /*").next().unwrap());
        assert_has(&printed, "RET64");
    }
}
