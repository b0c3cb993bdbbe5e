//! Rewrites that move values between registers, lanes and slots, or write an operation in another form.

use super::*;

#[test]
fn phis_are_parallel_copies() {
    let before = "bb.0:
        liveins: $r0, $r1, $p0
        %0:intregs = COPY $r0
        %1:intregs = COPY $r1
    bb.1:
        %2:intregs = PHI %0, %bb.0, %3, %bb.1
        %3:intregs = PHI %1, %bb.0, %2, %bb.1
        S2_storeri_io %2, 0, %3
        J2_jumpt $p0, %bb.1, implicit-def $pc
    bb.2:
        PS_jmpret $r31, implicit-def $pc";
    let right = "bb.0:
        liveins: $r0, $r1, $p0
    bb.1:
        S2_storeri_io $r0, 0, $r1
        J2_jumpf $p0, %bb.3, implicit-def $pc
    bb.2:
        $r2 = COPY $r0
        $r0 = COPY $r1
        $r1 = A2_tfr $r2
        J2_jump %bb.1, implicit-def $pc
    bb.3:
        PS_jmpret $r31, implicit-def $pc";
    check(HEXAGON, before, right, &[("A2_tfr $r2", "A2_tfr $r0"), ("$r0 = COPY $r1", "")]);
}

#[test]
fn an_undefined_value_may_become_any_value_but_not_the_reverse() {
    let before = "bb.0:
        liveins: $vgpr0, $vgpr1
        %0:vgpr_32 = IMPLICIT_DEF
        %1:vreg_64 = REG_SEQUENCE $vgpr0, %subreg.sub0, %0, %subreg.sub1
        S_ENDPGM 0, implicit %1";
    let right = "bb.0:
        liveins: $vgpr0, $vgpr1
        undef %1.sub0:vreg_64 = COPY $vgpr0
        %1.sub1:vreg_64 = COPY $vgpr1
        S_ENDPGM 0, implicit %1";
    let faults = [("%1.sub1", "undef %1.sub1"), ("COPY $vgpr0", "COPY undef $vgpr0"), ("%1.sub1", "%1.sub0")];
    check(GPU, before, right, &faults);
    assert!(matches!(compare(GPU, right, before), Verdict::Differs(_)));
}

#[test]
fn halves_of_vector_pairs_are_told_apart() {
    let before = "bb.0:
        liveins: $v0, $v1
        %0:hvxwr = REG_SEQUENCE $v1, %subreg.vsub_lo, $v0, %subreg.vsub_hi
        $w3 = COPY %0
        PS_jmpret $r31, implicit-def $pc, implicit $w3";
    let right = "bb.0:
        liveins: $v0, $v1
        $v6 = COPY $v1
        $v7 = COPY $v0
        PS_jmpret $r31, implicit-def $pc, implicit $w3";
    check(HEXAGON, before, right, &[("$v7 = COPY $v0", "$v7 = COPY $v1")]);
}

#[test]
fn the_upper_half_of_a_register_counts_though_it_has_no_lane() {
    let before = "bb.0:\n liveins: $rdi\n %0:gr64 = COPY $rdi\n $rax = COPY %0\n RET 0, $rax";
    let right = "bb.0:\n liveins: $rdi\n $rax = COPY $rdi\n RET 0, $rax";
    let faults = [
        ("$rax = COPY $rdi", "$eax = COPY $edi"),
        ("RET", "$eax = COPY $eax\n RET"),
        ("RET", "$ah = COPY $al\n RET"),
    ];
    check(X86, before, right, &faults);
}

#[test]
fn a_constant_is_rematerialized_under_another_exec_mask() {
    let before = "bb.0:
        liveins: $vcc, $vgpr1
        %0:vgpr_32 = V_MOV_B32_e32 5, implicit $exec
        %1:vgpr_32 = V_NOT_B32_e32 $vgpr1, implicit $exec
        $exec = S_MOV_B64 $vcc
        S_ENDPGM 0, implicit %0, implicit %1";
    let right = edited(before, ("S_ENDPGM", "%0:vgpr_32 = V_MOV_B32_e32 5 , implicit $exec\n S_ENDPGM"));
    let recomputed = "%1:vgpr_32 = V_NOT_B32_e32 $vgpr1, implicit $exec\n S_ENDPGM";
    check(GPU, before, &right, &[("5 ,", "6,"), ("S_ENDPGM", recomputed), ("$exec = S_MOV_B64 $vcc", "")]);
}

#[test]
fn operands_commute_as_the_target_says() {
    let before = "bb.0:
        liveins: $edi, $esi, $eflags
        %0:gr32 = CMOV32rr $edi, $esi, 12, implicit $eflags
        %1:gr32 = XOR32rr %0, $edi, implicit-def $eflags
        RET 0, %1";
    let right = edited(&edited(before, ("$edi, $esi, 12", "$esi, $edi, 13")), ("%0, $edi", "$edi, %0"));
    check(X86, before, &right, &[(", 13", ", 12"), ("$edi, %0", "$esi, %0")]);
}

#[test]
fn undefining_a_part_without_bits_keeps_the_rest() {
    let before = "bb.0:
        liveins: $w0
        PS_jmpret $r31, implicit-def $pc, implicit $w0";
    let right = "bb.0:
        liveins: $w0
        %0:hvxwr = COPY $w0
        %0.vsub_fake:hvxwr = IMPLICIT_DEF
        $w0 = COPY %0
        PS_jmpret $r31, implicit-def $pc, implicit $w0";
    check(HEXAGON, before, right, &[("%0.vsub_fake", "undef %0.vsub_fake"), ("vsub_fake", "vsub_hi")]);
}

#[test]
fn three_address_forms_give_the_result_and_no_flags() {
    let before = "bb.0:
        liveins: $edi, $esi
        %0:gr32 = SUB32ri $edi, 3, implicit-def $eflags
        %1:gr32 = ADD32rr %0, $esi, implicit-def $eflags
        RET 0, %1";
    let right = "bb.0:
        liveins: $edi, $esi
        undef %0.sub_32bit:gr64 = COPY $edi
        undef %1.sub_32bit:gr64_nosp = LEA64_32r %0, 1, $noreg, -3, $noreg
        %2:gr32 = LEA64_32r $rsi, 1, %1, 0, $noreg
        RET 0, %2";
    check(X86, before, right, &[("$rsi, 1", "%0, 1")]);
    assert_ne!(compare(X86, before, &edited(right, ("-3", "3"))), Verdict::Same);
    let [before, right] = [before, right].map(|text| format!("{text}, implicit $eflags"));
    assert_ne!(compare(X86, &before, &right), Verdict::Same);
}

#[test]
fn an_accumulator_becomes_a_third_source() {
    let before = "bb.0:
        liveins: $vgpr0, $vgpr1, $vgpr2
        %0:vgpr_32 = V_MAC_F32_e32 $vgpr0, $vgpr1, $vgpr2, implicit $mode, implicit $exec
        S_ENDPGM 0, implicit %0";
    let right = edited(
        before,
        ("MAC_F32_e32 $vgpr0, $vgpr1, $vgpr2", "MAD_F32_e64 0, $vgpr1, 0, $vgpr0, 0, $vgpr2, 0, 0"),
    );
    check(GPU, before, &right, &[("$vgpr0, 0, $vgpr2", "$vgpr2, 0, $vgpr0")]);
}

#[test]
fn a_load_is_unfolded() {
    let before = "bb.0:
        liveins: $rdi, $rsi, $edx
        %0:gr32 = AND32rm $edx, $rdi, 1, $noreg, 8, $noreg, implicit-def $eflags
        RET 0, %0";
    let right = "bb.0:
        liveins: $rdi, $rsi, $edx
        %1:gr32 = MOV32rm $rdi, 1, $noreg, 8, $noreg
        %0:gr32 = AND32rr %1, $edx, implicit-def $eflags
        RET 0, %0";
    check(X86, before, right, &[("MOV32rm $rdi", "MOV32rm $rsi")]);
}

const SPILL_SLOT: &str = "stack:\n  - { id: 0, type: spill-slot, size: 8, stack-id: sgpr-spill }";
const SPILLED_IN_LOOP: &str = "bb.0:
        liveins: $sgpr4_sgpr5, $scc
        SI_SPILL_S64_SAVE $sgpr4_sgpr5, %stack.0, implicit $exec, implicit $sgpr32
    bb.1:
        $sgpr6_sgpr7 = SI_SPILL_S64_RESTORE %stack.0, implicit $exec, implicit $sgpr32
        S_NOP 0, implicit $sgpr6_sgpr7
        S_CBRANCH_SCC1 %bb.1, implicit $scc
    bb.2:
        S_ENDPGM 0";

#[test]
fn spills_go_to_lanes() {
    let right = "bb.0:
        liveins: $sgpr4_sgpr5, $scc
        $vgpr3 = V_WRITELANE_B32 $sgpr4, 0, undef $vgpr3
        $vgpr3 = V_WRITELANE_B32 $sgpr5, 1, $vgpr3
    bb.1:
        $sgpr6 = V_READLANE_B32 $vgpr3, 0, implicit-def $sgpr6_sgpr7
        $sgpr7 = V_READLANE_B32 $vgpr3, 1
        S_NOP 0, implicit $sgpr6_sgpr7
        S_CBRANCH_SCC1 %bb.1, implicit $scc
    bb.2:
        S_ENDPGM 0";
    let faults = [
        ("$vgpr3, 1", "$vgpr3, 0"),
        ("$sgpr5, 1, $vgpr3", "$sgpr5, 1, undef $vgpr3"),
        ("S_NOP", "$vgpr3 = V_WRITELANE_B32 $sgpr7, 64, $vgpr3\n S_NOP"),
        ("S_NOP", "$vgpr3 = COPY undef $vgpr0\n S_NOP"),
    ];
    let before = with_header(SPILL_SLOT, SPILLED_IN_LOOP);
    check(GPU, &before, right, &faults);
    check_unknown(
        GPU,
        &before,
        &edited(right, ("S_NOP", "$vgpr3 = IMPLICIT_DEF\n S_NOP")),
        "gives up spilled lanes",
    );
}

#[test]
fn a_call_loses_what_its_mask_does_not_preserve() {
    let before = "bb.0:
        liveins: $edi
        %0:gr32 = COPY $edi
        CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp
        $eax = COPY %0
        RET 0, $eax";
    let right = before.replace("%0:gr32", "$ebx").replace("%0", "$ebx");
    check(X86, before, &right, &[("&g", "&h")]);
    assert!(matches!(compare(X86, before, &right.replace("$ebx", "$ecx")), Verdict::Differs(_)));
}

#[test]
fn callee_saved_registers_may_come_to_be_restored() {
    let before = "bb.0:\n liveins: $sgpr4\n $sgpr36 = S_MOV_B32 1\n S_NOP 0, implicit $sgpr36\n SI_RETURN";
    let right = "bb.0:
        liveins: $sgpr4, $sgpr36
        $vgpr63 = SI_SPILL_S32_TO_VGPR $sgpr36, 0, $vgpr63
        $sgpr36 = S_MOV_B32 1
        S_NOP 0, implicit $sgpr36
        $sgpr36 = SI_RESTORE_S32_FROM_VGPR $vgpr63, 0
        SI_RETURN implicit $sgpr36";
    let right = with_header("frameInfo: { isCalleeSavedInfoValid: true }", right);
    check(GPU, before, &right, &[("TO_VGPR $sgpr36", "TO_VGPR $sgpr4")]);
}

#[test]
fn restoring_a_reserved_register_that_is_callee_saved_is_in_doubt() {
    let before = "bb.0:\n $sgpr104 = S_MOV_B32 1\n SI_RETURN";
    let after = "bb.0:
        liveins: $sgpr104
        $vgpr63 = SI_SPILL_S32_TO_VGPR $sgpr104, 0, $vgpr63
        $sgpr104 = S_MOV_B32 1
        $sgpr104 = SI_RESTORE_S32_FROM_VGPR $vgpr63, 0
        SI_RETURN";
    let after = with_header("frameInfo: { isCalleeSavedInfoValid: true }", after);
    check_unknown(GPU, before, &after, "reserved and callee-saved");
}

#[test]
fn a_frame_without_a_prologue_is_not_followed_either() {
    let arguments = "fixedStack: [ { id: 0, offset: 0, size: 8 } ]";
    let body = |address| {
        format!(
            "bb.0:
            liveins: $rdi, $rsi
            $rsi = XOR64rm $rsi, $rdi, 1, $noreg, 8, $noreg, implicit-def $eflags
            $rax = XOR64rm $rsi, {address}, $noreg, implicit-def $eflags
            RET 0, $rax"
        )
    };
    let before = with_header(arguments, &body("%fixed-stack.0, 1, $noreg, 0"));
    let lowered = format!("{arguments}\nframeInfo: {{ isCalleeSavedInfoValid: true }}");
    check_unknown(X86, &before, &with_header(&lowered, &body("$rsp, 1, $noreg, 8")), "frame lowering");
}

#[test]
fn nor_is_the_set_up_of_a_kernel() {
    let kernel = |call_frame: u32, set_up: &str| {
        let frame = format!("frameInfo: {{ isCalleeSavedInfoValid: true, maxCallFrameSize: {call_frame} }}");
        let code = "$sgpr0 = S_MOV_B32 $sgpr4\n S_NOP 0, implicit $sgpr0, implicit $flat_scr\n S_ENDPGM 0";
        with_header(&frame, &format!("bb.0:\n liveins: $sgpr4\n {set_up}\n {code}"))
    };
    let set_up = "$flat_scr_lo = S_MOV_B32 $sgpr4";
    check_unknown(GPU, &kernel(u32::MAX, ""), &kernel(0, set_up), "frame lowering");
    check(GPU, &kernel(0, ""), &kernel(0, ""), &[("$sgpr0 =", &format!("{set_up}\n   $sgpr0 ="))]);
}

#[test]
fn a_slot_whose_address_is_taken_is_memory() {
    let header = "stack:\n  - { id: 0, type: spill-slot, size: 4 }";
    let code = "bb.0:
        liveins: $edi, $esi
        MOV32mr %stack.0, 1, $noreg, 0, $noreg, $edi
        $esi = ADD32rm $esi, %stack.0, 1, $noreg, 0, $noreg, implicit-def $eflags
        RET 0, $esi";
    let code = with_header(header, code);
    check(X86, &code, &code, &[("$noreg, $edi", "$noreg, $esi")]);
}

#[test]
fn a_bundle_reads_before_it_writes() {
    let before = "bb.0:
        liveins: $r0, $r1
        BUNDLE implicit-def $r0, implicit-def $r1, implicit $r0, implicit $r1 {
          $r0 = A2_tfr $r1
          $r1 = A2_tfr $r0
        }
        PS_jmpret $r31, implicit-def $pc, implicit $d0";
    let right = "bb.0:
        liveins: $r0, $r1
        $r2 = COPY $r0
        $r0 = COPY $r1
        $r1 = COPY $r2
        PS_jmpret $r31, implicit-def $pc, implicit $d0";
    check(HEXAGON, before, right, &[("COPY $r2", "COPY $r0")]);
    check(HEXAGON, right, before, &[("A2_tfr $r0", "A2_tfr internal $r0")]);
}

#[test]
fn a_vector_load_is_unfolded_into_either_move() {
    let before =
        "bb.0:\nliveins: $rdi, $xmm0\n$xmm0 = PADDDrm $xmm0, $rdi, 1, $noreg, 0, $noreg\nRET 0, $xmm0";
    for load in ["MOVUPSrm", "MOVAPSrm"] {
        let apart = format!("$xmm1 = {load} $rdi, 1, $noreg, 0, $noreg\n$xmm0 = PADDDrr $xmm0, $xmm1");
        let right = edited(before, ("$xmm0 = PADDDrm $xmm0, $rdi, 1, $noreg, 0, $noreg", &apart));
        check(X86, before, &right, &[]);
        check_unknown(X86, before, &edited(&right, (load, "MOVSSrm")), "brings in `MOVSSrm`");
    }
}

#[test]
fn a_bundle_runs_in_turn_where_the_target_says_so() {
    let [not, reverse] = ["$sgpr2 = S_NOT_B32 $sgpr0, implicit-def $scc", "$sgpr0 = S_BREV_B32 $sgpr1"];
    let function = |code: &str| {
        format!("bb.0:\nliveins: $sgpr0, $sgpr1\n{code}\nS_ENDPGM 0, implicit $sgpr0, implicit $sgpr2")
    };
    let (both, swapped) = (format!("{not}\n{reverse}"), format!("{reverse}\n{not}"));
    check(GPU, &function(&both), &function(&format!("BUNDLE {{\n{both}\n}}")), &[(&both, &swapped)]);
}

#[test]
fn a_predicated_write_stays_in_the_register_of_the_value_that_it_may_keep() {
    let before = "bb.0:
        liveins: $r0, $r1, $p0
        %0:intregs = COPY $r0
        %1:intregs = A2_paddit $p0, $r1, 1, implicit %0(tied-def 0)
        S2_storeri_io $r1, 0, %1
        PS_jmpret $r31, implicit-def $pc";
    let right = "bb.0:
        liveins: $r0, $r1, $p0
        $r2 = COPY $r0
        $r2 = A2_paddit $p0, $r1, 1, implicit $r2
        S2_storeri_io $r1, 0, $r2
        PS_jmpret $r31, implicit-def $pc";
    let fault = ("implicit $r2", "implicit $r0");
    check(HEXAGON, before, right, &[fault]);
    check(HEXAGON, right, right, &[fault]);
    let keeps_nothing = edited(right, ("implicit $r2", "implicit undef $r2"));
    check(HEXAGON, &keeps_nothing, &edited(right, fault), &[]);
}

#[test]
fn no_access_passes_a_change_of_the_stack_pointer() {
    let load = "$ecx = MOV32rm $rax, 1, $noreg, 0, $noreg";
    let store = "MOV32mi $rax, 1, $noreg, 0, $noreg, 1";
    let function = |first: &str, second: &str| {
        format!("bb.0:\nliveins: $rax, $rbx, $ecx\n{first}\n{second}\nRET 0, $ecx")
    };
    for change in ["$rsp = ADD64ri32 $rsp, 4096, implicit-def $eflags", "$rsp = MOV64rr $rbx"] {
        check_unknown(X86, &function(load, change), &function(change, load), "the stack pointer");
        check_unknown(X86, &function(change, store), &function(store, change), "the stack pointer");
        let other = "$ecx = NOT32r $ecx";
        check(X86, &function(other, change), &function(change, other), &[]);
        check(X86, &function(store, change), &function(store, change), &[("$rax, 1", "$rbx, 1")]);
    }
    // That doubt hides no fault.
    let before = function(load, "$rsp = COPY $rbx");
    check(X86, &before, &before, &[("$rsp = COPY $rbx", "")]);
    let moved = function("$rsp = COPY $rbx", &load.replace("$rax", "$rbx"));
    assert!(matches!(compare(X86, &before, &moved), Verdict::Differs(_)));
}

#[test]
fn a_stack_object_keeps_its_alignment() {
    let function = |alignment: u32| {
        let header = format!("stack:\n  - {{ id: 0, size: 16, alignment: {alignment} }}");
        with_header(&header, "bb.0:\nliveins: $xmm0\nMOVAPSmr %stack.0, 1, $noreg, 0, $noreg, $xmm0\nRET 0")
    };
    check(X86, &function(16), &function(32), &[]);
    check_unknown(X86, &function(16), &function(4), "alignment has gone from 16 to 4");
    check_unknown(X86, &function(16), &edited(&function(16), (", alignment: 16", "")), "from 16 to 1");
}

#[test]
fn a_register_that_will_point_to_the_frame_is_not_free() {
    let body = "bb.0:\nliveins: $rdi\n$rcx = COPY $rdi\nMOV64mr $rdi, 1, $noreg, 0, $noreg, $rcx\nRET 0";
    let pair = |header| [with_header(header, body), with_header(header, &body.replace("$rcx", "$rbp"))];
    let [before, after] = pair("");
    check(X86, &before, &after, &[]);
    let [before, after] = pair("frameInfo:\n  isFrameAddressTaken: true");
    check_unknown(X86, &before, &after, "the caller's");
}

#[test]
fn an_early_clobber_spoils_the_input_that_it_overlaps() {
    let code =
        "bb.0:\n liveins: $edi\n INLINEASM &\"\", 0, 11, def early-clobber renamable $ecx, 9, renamable $edi
        $eax = COPY $ecx\n RET 0, $eax";
    check(X86, code, &code.replace("$ecx", "$edx"), &[]);
    assert!(matches!(compare(X86, code, &code.replace("$ecx", "$edi")), Verdict::Differs(_)));
    let spoilt = code.replace("$ecx", "$edi").replace("INLINEASM", "$edi = NOT32r $edi\n INLINEASM");
    assert_ne!(compare(X86, &spoilt, &spoilt.replace("$edi = NOT32r $edi", "")), Verdict::Same);
    check(X86, &spoilt, &spoilt, &[]);
}

#[test]
fn these_twins_are_not_the_same() {
    let add = "bb.0:\n liveins: $edi\n %0:gr32 = COPY $edi\n undef %1.sub_32bit:gr64 = COPY %0
        %2:gr32 = ADD32ri %0, 5, implicit-def $eflags\n $al = SETCCr 4, implicit $eflags\n RET 0, $al";
    let divide = "bb.0:\n liveins: $edi, $esi, $ecx\n $eax = COPY $edi\n $edx = COPY $esi
        DIV32r $ecx, implicit-def $eax, implicit-def $edx, implicit-def $eflags, implicit $eax, implicit $edx\n RET 0, $eax";
    let unwind = "bb.0:\n successors: %bb.1, %bb.2\n EH_LABEL <mcsymbol a>\n INLINEASM &\"\", 1\n EH_LABEL <mcsymbol b>
        bb.1:\n RET 0\n bb.2 (landing-pad):\n $eax = MOV32ri 1\n RET 0, $eax";
    let jump = "bb.0:\n successors: %bb.1, %bb.2\n J2_jumprt $p0, $r1, implicit-def $pc\n bb.1:\n PS_jmpret $r31, implicit-def $pc
        bb.2:\n $r0 = A2_tfrsi 1\n J2_jumpr $r31, implicit-def $pc, implicit $r0";
    let leave = "bb.0:\n $r0 = A2_tfrsi 1\n J2_jumpr $r31, implicit-def $pc, implicit $r0";
    let halves =
        "bb.0:\n undef %0.isub_lo:doubleregs = A2_tfrsi 1 {\n undef %0.isub_hi:doubleregs = A2_tfrsi 2\n }
        $d0 = COPY %0\n PS_jmpret $r31, implicit-def $pc, implicit $d0";
    let message = "bb.0:\n $m0 = S_MOV_B32 1\n INLINEASM &\"\", 1, 9, $m0\n S_ENDPGM 0";
    let call = "bb.0:\n $sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu\n S_ENDPGM 0";
    let store =
        |order| format!("MOV32mr $rdi, 1, $noreg, 0, $noreg, $esi :: (store {order} (s32))\n RET 0\n");
    let stores = format!(
        "bb.0:\n JCC_1 %bb.2, 4, implicit $eflags\n bb.1:\n {} bb.2:\n {}",
        store("seq_cst"),
        store("release")
    );
    for (target, before, after) in [
        (X86, add, add.replace("ADD32ri %0, 5", "LEA64_32r %1, 1, $noreg, 5, $noreg")),
        (
            X86,
            divide,
            divide
                .replace("$eax = COPY $edi\n $edx", "$edx = COPY $edi\n $eax")
                .replace("$eax, implicit $edx", "$edx, implicit $eax"),
        ),
        (X86, unwind, unwind.replace("MOV32ri 1", "MOV32ri 2")),
        (X86, &stores, format!("bb.0:\n {}", store("release"))),
        (X86, &stores, format!("bb.0:\n {}", store("seq_cst"))),
        (HEXAGON, jump, jump.replace("tfrsi 1", "tfrsi 2")),
        (HEXAGON, leave, leave.replace("$r0", "$r1")),
        (HEXAGON, halves, halves.replace("tfrsi 1", "tfrsi 7")),
        (GPU, message, message.replace("$m0", "$sgpr4")),
        (GPU, call, call.replace("$sgpr30_sgpr31", "$sgpr6_sgpr7")),
    ] {
        assert_ne!(compare(target, before, &after), Verdict::Same, "{after}");
    }
}

#[test]
fn a_reload_through_a_segment_is_no_reload() {
    let function = |code: &str| {
        let slot = "stack:\n  - {id: 0, type: spill-slot, size: 8, alignment: 8}";
        with_header(slot, &format!("bb.0:\n  liveins: $rdi\n  {code}\n  RET 0, $rax"))
    };
    let spilt =
        "MOV64mr %stack.0, 1, $noreg, 0, $noreg, $rdi\n  $rax = MOV64rm %stack.0, 1, $noreg, 0, $noreg";
    let before = function("$rax = COPY $rdi");
    assert_eq!(compare(X86, &before, &function(spilt)), Verdict::Same);
    let elsewhere = edited(spilt, ("rm %stack.0, 1, $noreg, 0, $noreg", "rm %stack.0, 1, $noreg, 0, $fs"));
    assert_ne!(compare(X86, &before, &function(&elsewhere)), Verdict::Same);
}

#[test]
fn a_dropped_result_keeps_its_place() {
    let before = "bb.0:\nliveins: $edx, $esi\n$eax, $noreg = MULX32rr $esi, implicit $edx\nRET 0, $eax";
    let right = edited(before, ("$noreg", "$ecx"));
    check(X86, before, &right, &[("$eax, $ecx", "$noreg, $eax")]);
}

#[test]
fn a_predicated_write_keeps_a_reserved_register_only_in_place() {
    let kept = "$r31 = A2_tfrt $p0, $r1, implicit $r31";
    let before = format!("bb.0:\nliveins: $p0, $r1, $r2, $r31\n{kept}\nPS_jmpret $r31, implicit-def $pc");
    let moved = edited(&before, (kept, "$r2 = A2_tfrt $p0, $r1, implicit $r31\n$r31 = COPY $r2"));
    assert_eq!(compare(HEXAGON, &before, &before), Verdict::Same);
    assert_ne!(compare(HEXAGON, &before, &moved), Verdict::Same);
}

#[test]
fn needless_quotes_leave_a_name_the_same() {
    let before = "bb.0:\n$rax = MOV64ri &d\nRET 0, $rax";
    check(X86, before, &edited(before, ("&d", "&\"d\"")), &[("\"d\"", "\"e\"")]);
}

#[test]
fn an_undef_result_keeps_the_lanes_that_its_own_bundle_has_written() {
    let [low, high] =
        [0, 1].map(|lane| format!("%0.sub{lane}:vreg_64 = V_MOV_B32_e32 {lane}, implicit $exec"));
    let function = |code: &str| format!("bb.0:\n{code}\nS_ENDPGM 0, implicit %0");
    let (bundled, apart) = (format!("{{\nundef {high}\n}}"), format!("\nundef {high}"));
    let right = function(&format!("undef {low} {bundled}"));
    check(GPU, &function(&format!("undef {low}\n{high}")), &right, &[(&bundled, &apart)]);
}

#[test]
fn each_of_many_ways_into_a_loop_counts() {
    let cases = 2..22;
    let targets: Vec<_> = cases.clone().map(|case| format!("%bb.{case}")).collect();
    let function = |inputs: &str| {
        let case = |case| {
            let sum = format!(
                "%0 = ADD32ri %0, {case}, implicit-def $eflags\n%1 = XOR32rr {inputs}, implicit-def $eflags"
            );
            format!("bb.{case}:\n{sum} ; {case}\nJMP_1 %bb.1\n")
        };
        let start =
            "bb.0:\nliveins: $edi, $esi, $rdx\n%0:gr32 = COPY $edi\n%1:gr32 = COPY $esi\n%2:gr64 = COPY $rdx";
        let head = "MOV32mr %2, 1, $noreg, 0, $noreg, %1\nJMP64m %2, 1, $noreg, 8, $noreg";
        format!(
            "{start}\nbb.1:\nsuccessors: {}\n{head}\n{}",
            targets.join(", "),
            String::from_iter(cases.clone().map(case))
        )
    };
    let faults = [2, 12, 21]
        .map(|case| ["%1, %0", "%1, %1"].map(|it| format!("{it}, implicit-def $eflags ; {case}\n")));
    check(
        X86,
        &function("%0, %1"),
        &function("%1, %0"),
        &faults.each_ref().map(|[old, new]| (&**old, &**new)),
    );
}
