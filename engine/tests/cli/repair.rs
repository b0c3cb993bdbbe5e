//! The pass `llc/repair` mends what `llc` would not read, or would compile wrongly.

use crate::folder::Folder;

fn repair(target: &str, keys: &str, line: &str) -> String {
    let folder =
        Folder::with(&[("in.mir", &format!("---\nname: f\n{keys}\nbody: |\n  bb.0:\n    {line}\n...\n"))]);
    folder.run(&format!("apply llc/repair in.mir --target {target}")).expect(0, &[]).stdout
}

#[track_caller]
fn check(target: &str, line: &str, expected: &str) {
    let output = repair(target, "", line);
    assert!(output.lines().any(|line| line.trim() == expected), "{output}");
}

/// The cause must be named exactly if the status is that of a refusal.
#[track_caller]
fn check_x86_refusal(mir: &str, status: i32, cause: &str) {
    let ran = Folder::with(&[("in.mir", mir)]).run("apply llc/repair in.mir --target x86-64");
    assert_eq!((ran.status, ran.stderr.contains(cause)), (Some(status), status == 1), "{}", ran.stderr);
}

#[test]
fn a_comparison_names_the_top_of_the_x87_stack_once() {
    for other in ["$st0", "$st1"] {
        let printed = format!("UCOM_FIPr {other}, implicit-def $eflags, implicit-def $fpsw, implicit $fpcw");
        let mended = format!("{printed}, implicit $st0");
        check("x86-64", &printed, &mended);
        check("x86-64", &mended, &mended);
    }
}

#[test]
fn an_asm_goto_of_llvm_13_keeps_its_copies_but_is_not_handed_to_llc() {
    let mir = "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    successors: %bb.1, %bb.2
    %0:gr32 = MOV32ri 1\n    INLINEASM_BR &\"\", 1\n  bb.1:\n    %1:gr32 = MOV32ri 2
  bb.2 (address-taken):\n    %2:gr32 = PHI %0, %bb.0, %1, %bb.1\n    RET 0, %2\n";
    let folder = Folder::with(&[("in.mir", mir)]);
    let output = folder.run("apply phi-elimination in.mir --target x86-64").expect(0, &[]).stdout;
    assert!(output.split_once("INLINEASM_BR").unwrap().0.contains("COPY killed %0"), "{output}");
    folder.run("apply llc/repair in.mir --target x86-64").expect(2, &["does not mark the label"]);
}

#[test]
fn a_measured_call_frame_shows_a_lowered_frame_only_if_the_target_says_so() {
    let mir = "name: f\nfailedISel: false\nframeInfo: { maxCallFrameSize: 0 }\nbody: |\n  bb.0:\n    RET64\n";
    let early = r#"(version: 1, extends: "x86-64", facts: {"measures_calls_late": false,
        "unrecorded_state": [(what: "anything", before_frame: true)]})"#;
    let folder =
        Folder::with(&[("in.mir", mir), ("early.ron", early), ("late.ron", &early.replace("false", "true"))]);
    let run = |target| {
        folder.run(&format!("apply llc/repair in.mir --set replaced-passes=machine-cp --target {target}"))
    };
    run("early.ron").expect(1, &["does not record anything"]);
    assert!(run("late.ron").expect(0, &[]).stdout.contains("callee-saved-register: '$rsp'"));
}

#[test]
fn a_load_of_negative_size_loses_its_memory_operand() {
    check("hexagon-hvx", "$r0 = L2_loadrub_io $r1, 0 :: (load (s4294967288))", "$r0 = L2_loadrub_io $r1, 0");
}

#[test]
fn a_tail_call_defines_the_program_counter() {
    check("hexagon-hvx", "J2_jump @g, hexagoncsr", "J2_jump @g, hexagoncsr, implicit-def $pc");
}

#[test]
fn code_in_ssa_form_is_handed_over_without_killed_flags() {
    let mended = |keys| repair("x86-64", keys, "%0:gr32 = COPY $edi\n    $eax = COPY killed %0");
    assert!(!mended("isSSA: true").contains("killed") && mended("isSSA: false").contains("killed %0"));
}

#[test]
fn a_directive_loses_a_label_without_a_name() {
    check("x86-64", "CFI_INSTRUCTION def_cfa_offset <mcsymbol >16", "CFI_INSTRUCTION def_cfa_offset 16");
}

#[test]
fn the_empty_part_of_a_vector_pair_starts_anew_with_a_half() {
    let count = |first: &str| {
        let code = format!("{first}\n    %0.vsub_hi = COPY $v3\n    $w0 = COPY %0");
        let mended = repair("hexagon-hvx", "tracksRegLiveness: true", &code);
        mended.matches("$v3\n    %0.vsub_fake:hvxwr = IMPLICIT_DEF").count()
    };
    assert_eq!(["%0:hvxwr = COPY $w2", "undef %0.vsub_lo:hvxwr = COPY $v2"].map(count), [1, 0]);
}

#[test]
fn a_target_that_does_not_say_which_frames_share_a_base_is_warned() {
    let frame = "name: f\nframeInfo: { localFrameSize: 8 }
stack: [{ id: 0, size: 4, local-offset: -8 }, { id: 1, size: 4, local-offset: -4 }]\nbody: |\n  bb.0:\n";
    let folder = Folder::with(&[("in.mir", frame)]);
    let run =
        |target| folder.run(&format!("apply llc/repair in.mir --set replaced-passes=x --target {target}"));
    run("x86-64").expect(0, &["warning", "shared_base_block"]);
    run("gfx908").expect(1, &["the order of this function's stack objects"]);
    assert_eq!(run("riscv64").expect(0, &[]).stderr, "");
}

#[test]
fn a_pop_defines_the_whole_stack_pointer() {
    let printed = "$rax = POP64r implicit-def $esp, implicit $rsp";
    check("x86-64", printed, &format!("{printed}, implicit-def $rsp"));
}

#[test]
fn memory_operands_go_only_if_one_is_unreadable() {
    let (load, plain) = ("$r0 = L2_loadri_io $r1, 0", "(load (s32) from constant-pool)");
    for source in
        ["custom \"MisalignedCrash\"", "`ptr blockaddress(@f, %7)` + 96", "stack, !range <0x55e9ad0>"]
    {
        check("hexagon-hvx", &format!("{load} :: {plain}, (load (s32) from {source})"), load);
    }
    check("hexagon-hvx", &format!("{load} :: {plain}"), &format!("{load} :: {plain}"));
}

#[test]
fn assembly_that_overwrites_the_return_address_counts_as_a_call() {
    let has_calls = |clobbered| {
        let assembly = format!("INLINEASM &\"\", 1, 12, implicit-def early-clobber {clobbered}");
        repair("hexagon-hvx", "", &assembly).contains("hasCalls")
    };
    assert_eq!(["$r31", "$d15", "$r3"].map(has_calls), [true, true, false]);
}

#[test]
fn a_copy_loses_its_number_if_a_wider_register_could_hold_its_result() {
    check("x86-64", "%0:gr32 = COPY $edi, debug-instr-number 1", "dead %0:gr32 = COPY $edi");
    check(
        "x86-64",
        "%0:gr64 = COPY $rdi, debug-instr-number 1",
        "dead %0:gr64 = COPY $rdi, debug-instr-number 1",
    );
}

#[test]
fn pushes_and_the_red_zone_are_kept_apart() {
    let mended = |is_lowered: bool, line: &str| {
        let frame =
            format!("frameInfo: {{ isCalleeSavedInfoValid: {is_lowered} }}\nstack: [ {{ id: 0, size: 8 }} ]");
        repair("x86-64", &frame, line).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert!(
        mended(false, "$rax = RDFLAGS64 implicit-def $esp, implicit $rsp").contains("adjustsStack: true")
    );
    assert!(mended(true, "$eax = MOV32ImmSExti8 -3").contains("$eax = MOV32ri -3"));
    assert!(mended(false, "$eax = MOV32ImmSExti8 -3").contains("MOV32ImmSExti8"));
}

/// The exit status and the messages for an X86 function with these attributes, keys and first instruction.
fn verdict([attributes, keys, line]: [&str; 3], settings: &str) -> (Option<i32>, String) {
    let mir = format!(
        "--- |\n  define void @f() {attributes} {{ ret void }}\n...\n---\nname: f\n{keys}\nbody: |\n  bb.0:\n    {line}\n    RET 0\n"
    );
    let ran =
        Folder::with(&[("in.mir", &mir)]).run(&format!("apply llc/repair in.mir --target x86-64 {settings}"));
    (ran.status, ran.stderr)
}

#[test]
fn the_outliner_and_the_red_zone_are_kept_apart() {
    for (size, value, status) in [(0, "", 1), (7, "=always", 1), (8, "", 0), (0, "=never", 0)] {
        let frame = format!(
            "frameInfo: {{ isCalleeSavedInfoValid: true, stackSize: {size} }}\nstack: [ {{ id: 0, size: 8, offset: -16 }} ]"
        );
        let (ended, messages) =
            verdict(["", &frame, ""], &format!("--set llc-flags=-enable-machine-outliner{value}"));
        assert_eq!((ended, messages.contains("red zone")), (Some(status), status == 1), "{messages}");
    }
}

#[test]
fn what_a_cut_loses_is_warned_of() {
    let guarded = |is_lowered: bool, objects: usize| {
        let stack: Vec<_> = (0..=objects).map(|id| format!("{{ id: {id}, size: 8 }}")).collect();
        format!(
            "frameInfo: {{ isCalleeSavedInfoValid: {is_lowered}, stackProtector: '%stack.0' }}\nstack: [ {} ]",
            stack.join(", ")
        )
    };
    let (early, late) = ("replaced-passes=register-coalescer", "replaced-passes=prologepilog");
    for (function, setting, warning) in [
        (["sspstrong", &guarded(false, 1), ""], early, "stack protector"),
        (["ssp", &guarded(true, 2), ""], late, "stack protector"),
        (["ssp", &guarded(true, 1), ""], late, ""),
        (["ssp", &guarded(true, 2), ""], "replaced-passes=block-placement", ""),
        ([""; 3], "llc-flags=-basic-block-address-map", "address map"),
        ([""; 3], "llc-flags=-basic-block-sections=list.txt", "that block's section"),
        ([""; 3], "llc-flags=-basic-block-sections=all", ""),
        ([""; 3], "llc-flags=-pass-remarks-output=r", "remarks"),
    ] {
        let (status, messages) = verdict(function, &format!("--set {setting}"));
        assert!(status == Some(0) && messages.contains(warning), "{messages}");
        assert_eq!(messages.is_empty(), warning.is_empty(), "{messages}");
    }
}

#[test]
fn the_loss_of_phis_debug_numbers_is_warned_of() {
    for (number, settings, warns) in [
        (2, "replaced-passes=rename-independent-subregs", true),
        (1, "replaced-passes=rename-independent-subregs", false),
        (3, "replaced-passes=rename-independent-subregs", false),
        (2, "replaced-passes=register-coalescer", false),
        (2, "replaced-passes= --set cut-after=twoaddressinstruction", false),
        (2, "replaced-passes= --set cut-after=register-coalescer", true),
    ] {
        let mir = format!(
            "name: f\nbody: |\n  bb.0:\n    DBG_PHI $edi, 3\n    %0:gr32 = MOV32ri 1\n    %0:gr32 = MOV32ri 2, debug-instr-number 1
    DBG_INSTR_REF !4, !DIExpression(DW_OP_LLVM_arg, 0), dbg-instr-ref({number}, 0)\n    RET 0, %0\n"
        );
        let command = format!("apply llc/repair in.mir --target x86-64 --set {settings}");
        let messages = Folder::with(&[("in.mir", &mir)]).run(&command).expect(0, &[]).stderr;
        assert_eq!(messages.contains("was a PHI's"), warns, "{settings}: {messages}");
    }
}

#[test]
fn a_frame_that_may_hold_the_context_of_swift_is_refused() {
    for (callee, is_taken, status) in [
        ("llvm.swift.async.context.addr", true, 1),
        ("llvm.swift.async.context.addr", false, 0),
        ("other", true, 0),
    ] {
        let mir = format!(
            "--- |\n  define void @f() {{ ret void }}\n  declare ptr @{callee}()\n...
---\nname: f\nframeInfo: {{ isFrameAddressTaken: {is_taken} }}\nbody: |\n  bb.0:\n    RET 0\n"
        );
        let ran = Folder::with(&[("in.mir", &mir)])
            .run("apply llc/repair in.mir --target x86-64 --set replaced-passes=register-coalescer");
        assert_eq!((ran.status, ran.stderr.contains("Swift")), (Some(status), status == 1), "{}", ran.stderr);
    }
}

#[test]
fn a_late_cut_warns_where_variables_get_wrong_locations() {
    for (triple, target, object) in [
        ("x86_64-windows", "x86-64", "callee-saved-register: '$rsi'"),
        ("riscv64", "riscv64", "stack-id: scalable-vector"),
    ] {
        let warns = |debug: &str| {
            let mir = format!(
                "--- |\n  target triple = \"{triple}\"\n  define void @f() \"frame-pointer\"=\"all\" {debug} {{ ret void }}\n...
---\nname: f\nframeInfo: {{ isCalleeSavedInfoValid: true }}\nstack: [ {{ id: 0, size: 8, {object} }} ]\nbody: |\n  bb.0:\n...\n"
            );
            let ran =
                Folder::with(&[("in.mir", &mir)]).run(&format!("apply llc/repair in.mir --target {target}"));
            ran.expect(0, &[]).stderr.contains("wrong locations")
        };
        assert_eq!(["!dbg !1", ""].map(warns), [true, false], "{triple}");
    }
}

#[test]
fn a_guarded_target_of_longjmp_is_refused() {
    for (label, status) in [("$cfgsj_f0", 1), ("other", 0)] {
        let mir = format!(
            "--- |\n  target triple = \"x86_64-windows\"\n  define void @f() {{ ret void }}\n...
---\nname: f\nbody: |\n  bb.0:\n    CALL64pcrel32 &setjmp, csr_win64, post-instr-symbol <mcsymbol {label}>\n    RET 0\n"
        );
        Folder::with(&[("in.mir", &mir)]).run("apply llc/repair in.mir").expect(status, &[]);
    }
}

#[test]
fn an_annotation_is_dropped_with_a_warning() {
    let mir = "--- |\n  target triple = \"x86_64-windows\"\n  define void @f() { ret void }\n...
---\nname: f\nbody: |\n  bb.0:\n    ANNOTATION_LABEL <mcsymbol >\n    RET 0\n";
    let ran = Folder::with(&[("in.mir", mir)]).run("apply llc/repair in.mir").expect(0, &["__annotation"]);
    assert!(!ran.stdout.contains("ANNOTATION_LABEL"), "{}", ran.stdout);
}

#[test]
fn a_multiplication_defines_the_low_byte_beside_the_word() {
    let printed = "IMUL8r undef $cl, implicit-def $eflags, implicit-def $ax, implicit undef $al";
    check("x86-64", printed, &format!("{printed}, implicit-def $al"));
}

#[test]
fn the_size_of_a_realigned_gpu_frame_includes_its_padding() {
    let size_after = |add: &str, mask: i64, growth: u32| {
        let prologue = format!(
            "$sgpr33 = frame-setup S_AND_B32 $sgpr33, {mask}, implicit-def $scc
    $sgpr32 = frame-setup {add} $sgpr32, {growth}, implicit-def $scc"
        );
        let output = repair("gfx908", "frameInfo: { stackSize: 512, maxAlignment: 256 }", &prologue);
        output.split_once("stackSize:").unwrap().1.split_whitespace().next().unwrap().to_owned()
    };
    let size = |mask, growth| size_after("S_ADD_I32", mask, growth);
    let sizes = [size(-256 * 64, 768 * 64), size((1 << 32) - 256 * 32, 768 * 32), size(-256, 768)];
    assert_eq!(sizes, ["768"; 3]);
    assert_eq!(size_after("S_ADDK_I32", -256, 768), "768");
}

#[test]
fn a_kernel_with_sgprs_between_its_arguments_and_its_work_group_is_refused() {
    for (group, status) in [("$sgpr2", 0), ("$sgpr13", 1)] {
        let kernel = format!(
            "--- |\n  define amdgpu_kernel void @f() {{ ret void }}\n...\n---\nname: f\nmachineFunctionInfo:
  argumentInfo: {{ kernargSegmentPtr: {{ reg: '$sgpr0_sgpr1' }}, workGroupIDX: {{ reg: '{group}' }} }}
body: |\n  bb.0:\n    S_ENDPGM 0\n"
        );
        let messages: &[_] = if status == 0 { &[] } else { &["pad this kernel's arguments"] };
        Folder::with(&[("in.mir", &kernel)])
            .run("apply llc/repair in.mir --target gfx908")
            .expect(status, messages);
    }
}

#[test]
fn an_instruction_has_the_highest_debug_number() {
    let code =
        |number| format!("$eax = MOV32ri 1, debug-instr-number 3\n    DBG_PHI $eax, {number}\n    RET 0");
    check("x86-64", &code(7), "RET 0, debug-instr-number 8");
    check("x86-64", &code(2), "RET 0");
}

#[test]
fn the_empty_part_of_a_pair_starts_anew_at_the_end_of_a_block_too() {
    let code =
        "successors: %bb.1\n    %0:hvxwr = COPY $w2\n    %0.vsub_lo = COPY $v3\n  bb.1:\n    $w0 = COPY %0";
    check("hexagon-hvx", code, "%0.vsub_fake:hvxwr = IMPLICIT_DEF");
}

#[test]
fn a_late_tile_slot_does_not_take_the_frame_pointer() {
    let keys = "frameInfo: { maxAlignment: 1024 }\nmachineFunctionInfo: { amxProgModel: ManagedRA }
stack: [{ id: 0, type: spill-slot, size: 1024, alignment: 1024 }]";
    let is_aligned = |line| repair("x86-64", keys, line).contains("lignment: 1024");
    assert!(!is_aligned("renamable $ebp = MOV32ri 1") && is_aligned("renamable $eax = MOV32ri 1"));
    assert!(!is_aligned("$rbp = MOV64ri 64") && is_aligned("$rbp = frame-setup MOV64rr $rsp"));
    let lowered = keys.replace("1024 }\n", "1024, isCalleeSavedInfoValid: true }\n");
    assert!(lowered != keys && !repair("x86-64", &lowered, "$rbp = MOV64ri 64").contains("lignment: 1024"));
}

#[test]
fn the_labels_of_an_asm_goto_with_a_result_are_listed_again_before_its_implicit_operands() {
    let asm = r#"INLINEASM_BR &"", 1, 10, def %0:gr32, 13, %bb.1, implicit-def $fpcw"#;
    let code = format!("{asm}\n  bb.1 (%ir-block.out, inlineasm-br-indirect-target):\n    RET 0");
    let once = repair("x86-64", "", &code);
    assert!(once.contains("%ir-block.out), 21, 0, %bb.1, implicit-def"), "{once}");
    let again = Folder::with(&[("in.mir", &once)]).run("apply llc/repair in.mir --target x86-64");
    assert_eq!(again.expect(0, &[]).stdout, once);
}

#[test]
fn a_fence_loses_its_relaxations_and_keeps_its_label() {
    check("gfx908", "ATOMIC_FENCE 5, 2, mmra !0", "ATOMIC_FENCE 5, 2");
    let labelled = "ATOMIC_FENCE 5, 2, pre-instr-symbol <mcsymbol .Lfence>";
    check("gfx908", &format!("{labelled}, mmra !0"), labelled);
}

#[test]
fn the_first_part_of_a_probed_prologue_gets_its_live_ins() {
    let mir = r#"--- |
  define void @f() "probe-stack"="inline-asm" { ret void }
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    frame-setup PUSH64r $rbx, implicit-def $rsp, implicit $rsp
  bb.1:
    liveins: $rdi
    $rbx = frame-destroy POP64r implicit-def $rsp, implicit $rsp
    RET64 $rdi
"#;
    let ran = Folder::with(&[("in.mir", mir)]).run("apply llc/repair in.mir --target x86-64").expect(0, &[]);
    assert!(ran.stdout.contains("liveins: $rbx, $rdi"), "{}", ran.stdout);
}

#[test]
fn scalar_copies_ahead_of_a_restore_of_the_mask_claim_to_write_it() {
    let code = |vector: &str| {
        format!(
            "$sgpr4_sgpr5_sgpr6_sgpr7 = COPY $sgpr0_sgpr1_sgpr2_sgpr3\n    $sgpr9 = S_MOV_B32 5
    $exec = S_OR_B64 $exec, $vcc, implicit-def $scc\n    $sgpr8 = COPY $sgpr4\n    {vector} = COPY $vgpr0"
        )
    };
    let between = repair("gfx908", "", &code("%0:vgpr_32"));
    let claiming: Vec<_> = between.lines().filter(|line| line.ends_with("implicit-def $exec")).collect();
    assert_eq!(claiming.len(), 5, "{between}");
    assert!(
        claiming[3].contains("$sgpr7 = S_MOV_B32 $sgpr3,") && between.contains("$sgpr8 = COPY"),
        "{between}"
    );
    assert!(!repair("gfx908", "", &code("$vgpr1")).contains("implicit-def $exec"));
}

#[test]
fn a_restore_of_a_narrow_mask_is_guarded_too_and_a_constant_is_moved_whole() {
    for restore in [
        "$exec_lo = S_OR_B32 $exec_lo, $vcc_lo, implicit-def $scc",
        "$sgpr2 = S_OR_SAVEEXEC_B32 $sgpr2, implicit-def $exec, implicit-def $scc, implicit $exec",
    ] {
        let code =
            format!("$sgpr0_sgpr1 = COPY $src_shared_base\n    {restore}\n    %0:vgpr_32 = COPY $vgpr0");
        let repaired = repair("gfx908", "", &code);
        assert!(
            repaired.contains("$sgpr0_sgpr1 = S_MOV_B64 $src_shared_base, implicit-def $exec"),
            "{repaired}"
        );
    }
}

#[test]
fn a_call_whose_label_has_no_name_is_refused() {
    for (label, status) in [("", 1), (".Lback", 0)] {
        let mir = format!(
            "name: f\nbody: |\n  bb.0:\n    CALL64pcrel32 &g, csr_64, post-instr-symbol <mcsymbol {label}>\n    RET64\n"
        );
        check_x86_refusal(&mir, status, "x86-slh");
    }
}

#[test]
fn a_function_whose_thunk_llc_is_still_to_make_is_refused() {
    for (features, declared, status) in [
        ("+retpoline-indirect-calls", "g", 1),
        ("+lvi-cfi", "g", 1),
        ("+retpoline-indirect-calls", "__llvm_retpoline_r11", 0),
        ("+retpoline-indirect-calls,+retpoline-external-thunk", "g", 0),
    ] {
        let mir = format!(
            "--- |\n  declare void @{declared}()\n  define void @f() \"target-features\"=\"{features}\" {{ ret void }}
---\nname: f\nbody: |\n  bb.0:\n    RET64\n"
        );
        check_x86_refusal(&mir, status, "thunks");
    }
}

#[test]
fn a_write_to_an_accumulator_with_several_values_becomes_a_copy() {
    let write = "%1:agpr_32 = V_ACCVGPR_WRITE_B32_e64 %0, implicit $exec";
    let copies = |more: &str| {
        let code = format!("%0:vgpr_32 = COPY $vgpr0\n    {write}\n    {more}\n    S_ENDPGM 0, implicit %1");
        repair("gfx908", "isSSA: false", &code).contains("%1:agpr_32 = COPY killed %0, implicit $exec")
    };
    assert!(copies("%1 = COPY $agpr1") && !copies(""));
}

#[test]
fn a_block_lists_the_accumulator_that_it_reloads_from() {
    let lists = |first: &str| {
        let read = "$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr3, implicit $exec";
        let code = format!("liveins: $agpr3\n  bb.1:\n    {first}\n    {read}\n    S_ENDPGM 0");
        repair("gfx908", "tracksRegLiveness: true", &code).matches("liveins: $agpr3").count()
    };
    assert_eq!([lists(""), lists("$agpr3 = IMPLICIT_DEF")], [2, 1]);
}

#[test]
fn an_aligned_base_is_set_first_and_for_any_spill() {
    let keys = "frameInfo: { maxAlignment: 16 }";
    let output = repair(
        "hexagon-hvx",
        keys,
        "%0:hvxvr = COPY $v0\n    %1:intregs = COPY $r16\n    $r16 = PS_aligna 16, implicit $r30",
    );
    let (head, code) = output.trim_end_matches("...\n").split_once("bb.0:\n    ").unwrap();
    assert!(head.contains("maxAlignment:    128"), "{output}");
    assert!(code.starts_with("$r16 = PS_aligna 128, implicit $r30\n    INLINEASM &\"\", 1\n"), "{output}");
    assert_eq!(repair("hexagon-hvx", keys, code).matches("INLINEASM").count(), 1);
}

#[test]
fn only_an_empty_call_frame_within_another_is_dropped() {
    let pair = |size| format!("ADJCALLSTACKDOWN64 {size}, 0, 0\n    ADJCALLSTACKUP64 {size}, 0\n");
    let (empty, sized) = (pair(0), pair(8));
    let code = format!(
        "{empty}    ADJCALLSTACKDOWN64 16, 0, 0\n  bb.1:\n    {empty}  bb.2:\n    {empty}    {sized}    ADJCALLSTACKUP64 16, 0
    {empty}"
    );
    let output = repair("x86-64", "", &code);
    let sizes = output.split("ADJCALLSTACK").skip(1).filter_map(|it| it.split([' ', ',']).nth(1));
    assert_eq!(sizes.collect::<Vec<_>>().join(" "), "0 0 16 8 8 16 0 0");
}

#[test]
fn a_list_of_virtual_registers_comes_first_and_ends_earlier_notes_of_its_bits() {
    let note = |opcode, variable, rest: &str, place| {
        format!("{opcode} !{variable}, !DIExpression(DW_OP_LLVM_arg, 0{rest}), {place}, debug-location !9")
    };
    let reference = |variable, rest| note("DBG_INSTR_REF", variable, rest, "dbg-instr-ref(1, 0)");
    let [low, high] = [", DW_OP_LLVM_fragment, 0, 16", ", DW_OP_LLVM_fragment, 16, 16"];
    let (label, list) = ("DBG_LABEL !7, debug-location !9".to_owned(), note("DBG_VALUE_LIST", 4, high, "%0"));
    let notes = [reference(4, ", DW_OP_stack_value"), reference(4, low), reference(5, ""), label, list];
    let code =
        format!("%0:gr32 = MOV32ri 1, debug-instr-number 1\n    {}\n    RET 0, %0", notes.join("\n    "));
    let output = repair("x86-64", "debugInstrRef: true", &code);
    let found: Vec<_> = output.lines().map(str::trim).filter(|line| line.starts_with("DBG_")).collect();
    assert_eq!(found, [&note("DBG_VALUE_LIST", 4, "", "$noreg"), &notes[4], &notes[1], &notes[2], &notes[3]]);
}

#[test]
fn an_unrecorded_base_stays_live_up_to_assembly_that_overwrites_it() {
    let code = "$r16 = PS_aligna 128, implicit $r30\n    %0:hvxvr = COPY $v0\n    INLINEASM &\"x\", 1, 12, implicit-def $r16";
    let output = repair("hexagon-hvx", "", code);
    assert!(output.contains("INLINEASM &\"\", 1, implicit $r16\n    INLINEASM &\"x\""), "{output}");
}
