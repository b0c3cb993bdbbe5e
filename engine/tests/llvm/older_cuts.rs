//! What older releases of LLVM lose at a cut, and later ones record, is mended or refused.

use std::process::Command;

const X86: &str = "target triple = \"x86_64-unknown-linux-gnu\"\n";

/// The assembly, or else the messages.
fn compile(version: u32, pass: &str, flags: &str, ir: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.ll"), ir).unwrap();
    std::fs::write(folder.path().join("idle.rules"), "language 1\npass idle { }").unwrap();
    let arguments =
        format!("llc --llc llc-{version} --rules {pass} -- -verify-machineinstrs {flags} in.ll -o -");
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruleng"));
    let ran = command.args(arguments.split_whitespace()).current_dir(&folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if ran.status.success() { Ok(text(ran.stdout)) } else { Err(text(ran.stderr)) }
}

#[track_caller]
fn check_refusal(result: Result<String, String>, cause: &str) {
    assert!(result.as_ref().is_err_and(|it| it.contains(cause)), "{result:?}");
}

#[test]
fn a_pixel_shader_would_lose_its_inputs() {
    let ir = "target triple = \"amdgcn-amd-amdpal\"
        define amdgpu_ps float @f(float %x) { ret float %x }";
    for version in [13, 16] {
        check_refusal(compile(version, "coalesce", "-mcpu=gfx803", ir), "pixel shader");
        compile(version, "rename-subregs", "-mcpu=gfx803", &ir.replace("amdgpu_ps", "amdgpu_cs")).unwrap();
    }
    compile(19, "coalesce", "-mcpu=gfx803", ir).unwrap();
}

#[test]
fn a_function_would_forget_to_save_all_registers() {
    let ir = format!(
        "{X86}declare void @llvm.eh.unwind.init()
        define void @f() {{ call void @llvm.eh.unwind.init()\nret void }}"
    );
    check_refusal(compile(13, "coalesce", "", &ir), "llvm.eh.unwind.init");
    for (version, pass) in [(13, "branch-folding"), (16, "coalesce")] {
        assert_eq!(compile(version, pass, "", &ir).unwrap().matches("pushq").count(), 6);
    }
}

#[test]
fn nothing_is_pushed_over_the_red_zone() {
    let keeping = |value: &str| {
        format!(
            "{X86}declare i64 @llvm.x86.flags.read.u64()
            define i64 @f(i64 %x) {{
              %cell = alloca i64
              store volatile i64 %x, i64* %cell
              %result = {value}
              store volatile i64 %result, i64* %cell
              ret i64 %result
            }}"
        )
    };
    for version in [13, 16] {
        let code = compile(version, "coalesce", "", &keeping("call i64 @llvm.x86.flags.read.u64()")).unwrap();
        assert!(code.contains("pushfq") && !code.contains("-8(%rsp)"), "{code}");
        let outlined =
            compile(version, "block-placement", "-enable-machine-outliner", &keeping("add i64 %x, 1"));
        check_refusal(outlined, "uses the red zone");
    }
}

/// On this processor a late pass renames registers, to any that it takes for free.
#[test]
fn a_function_that_saves_nothing_leaves_the_callee_saved_registers_alone() {
    let step = |n| {
        let (factor, addend, next) = (n % 4, (n + 1) % 4, n + 1);
        format!(
            "%from{n} = getelementptr i64, i64* %in, i64 %at{n}\n%old{n} = load i64, i64* %from{n}
            %new{n} = mul i64 %old{n}, %by{factor}\n%sum{n} = add i64 %new{n}, %by{addend}
            %to{n} = getelementptr i64, i64* %out, i64 %at{n}\nstore i64 %sum{n}, i64* %to{n}
            %at{next} = add i64 %at{n}, 1\n"
        )
    };
    let steps: String = (0..8).map(step).collect();
    let ir = format!(
        "{X86}define void @f(i64* noalias %out, i64* noalias %in, i64 %by0, i64 %by1, i64 %by2, i64 %by3) {{
        entry:
          br label %again
        again:
          %at0 = phi i64 [0, %entry], [%at8, %again]
          {steps}
          %more = icmp ne i64 %at8, %by0
          br i1 %more, label %again, label %end
        end:
          ret void
        }}"
    );
    for version in [13, 16] {
        let code = compile(version, "branch-folding", "-mcpu=btver2", &ir).unwrap();
        assert!(
            ["%rbx", "%rbp", "%r12", "%r13", "%r14", "%r15"].iter().all(|it| !code.contains(it)),
            "{code}"
        );
    }
}

#[test]
fn claiming_a_save_gives_no_frame_a_base_pointer() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        target datalayout = \"A5\"
        declare void @g(i32 addrspace(5)*)
        define void @f(i1 %calls) {
          %a = alloca i32, align 64, addrspace(5)
          br i1 %calls, label %call, label %end
        call:
          call void @g(i32 addrspace(5)* %a)
          br label %end
        end:
          ret void
        }";
    let code = compile(16, "block-placement", "-mcpu=gfx803", ir).unwrap();
    assert!(code.contains("s_and_saveexec_b64 s[34:35]"), "{code}");
}

#[test]
fn a_thread_local_variable_can_be_an_argument() {
    let ir = format!(
        "{X86}@a = external thread_local global i32\n@b = external thread_local global i32
        declare void @g(i32*, i32*)
        define void @f() {{ call void @g(i32* @a, i32* @b)\nret void }}"
    );
    // The verifier would stop `llc` before the cut. Its reader verifies in any case.
    let flags = "-O0 -relocation-model=pic -verify-machineinstrs=0";
    for version in [13, 16, 19] {
        let code = compile(version, "two-address", flags, &ir).unwrap();
        assert_eq!(code.matches("callq").count(), 3, "{code}");
    }
}

#[test]
fn the_base_of_an_aligned_frame_is_not_allocated() {
    let ending_in = |end| {
        format!(
            "target triple = \"hexagon\"
            declare void @g(ptr)
            define void @f(ptr %vector, i32 %bytes) {{
              %room = alloca i8, i32 %bytes
              br label %again
            again:
              %kept = load volatile <32 x i32>, ptr %vector
              call void @g(ptr %room)
              store volatile <32 x i32> %kept, ptr %vector
              {end}
            }}"
        )
    };
    for (version, end) in [(16, "ret void"), (19, "ret void"), (19, "br label %again"), (19, "unreachable")] {
        let flags = "-mcpu=hexagonv66 -mattr=+hvxv66,+hvx-length128b";
        let code = compile(version, "coalesce", flags, &ending_in(end)).unwrap();
        let writes: Vec<_> = code.lines().filter(|line| line.trim().starts_with("r16 = ")).collect();
        assert!(
            code.contains("vmem(r16+#-") && matches!(writes[..], [only] if only.contains("and(r30,")),
            "{code}"
        );
    }
}

/// A block with a PHI may have no live-ins.
#[test]
fn the_base_cannot_be_kept_beside_a_phi() {
    let carrying = |ty: &str| {
        format!(
            "target triple = \"hexagon\"
            declare i1 @g(ptr)
            define void @f(ptr %cell, i32 %bytes) {{
            entry:
              %room = alloca i8, i32 %bytes
              br label %again
            again:
              %kept = phi {ty} [zeroinitializer, %entry], [%next, %again]
              %more = call i1 @g(ptr %room)
              store volatile {ty} %kept, ptr %cell
              %next = load volatile {ty}, ptr %cell
              br i1 %more, label %again, label %end
            end:
              ret void
            }}"
        )
    };
    let (early, flags) =
        ("idle.rules --after localstackalloc", "-mcpu=hexagonv66 -mattr=+hvxv66,+hvx-length128b");
    for version in [16, 19] {
        check_refusal(compile(version, early, flags, &carrying("<32 x i32>")), "base of an aligned frame");
        compile(version, "phi-elimination", flags, &carrying("<32 x i32>")).unwrap();
        compile(version, early, flags, &carrying("i32")).unwrap();
    }
}

#[test]
fn whole_wave_code_would_get_no_registers_of_its_own() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        declare i32 @llvm.amdgcn.strict.wwm.i32(i32)
        define i32 @f(i32 %x) {
          %square = mul i32 %x, %x
          %all = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %square)
          ret i32 %all
        }";
    for version in [13, 16] {
        check_refusal(compile(version, "two-address", "-mcpu=gfx908 -O0", ir), "whole-wave code");
        compile(version, "coalesce", "-mcpu=gfx908", ir).unwrap();
    }
    compile(19, "two-address", "-mcpu=gfx908 -O0", ir).unwrap();
    check_refusal(compile(16, "idle.rules --after si-wqm", "-mcpu=gfx908", ir), "set registers apart");
    compile(16, "idle.rules --after si-form-memory-clauses", "-mcpu=gfx908", ir).unwrap();
    let late = compile(13, "idle.rules --after virtregrewriter", "-mcpu=gfx908", ir);
    check_refusal(late, "which registers whole-wave code has");
}

/// The lanes that skip the branch keep a value in a register, which the code in the branch must not write.
fn kernel_with_branch(code: &str) -> String {
    format!(
        "target triple = \"amdgcn-amd-amdhsa\"
        declare i32 @llvm.amdgcn.workitem.id.x()
        declare i32 @llvm.amdgcn.strict.wwm.i32(i32)
        declare i32 @llvm.amdgcn.strict.wqm.i32(i32)
        declare i32 @llvm.amdgcn.set.inactive.i32(i32, i32)
        declare i32 @llvm.amdgcn.readlane(i32, i32)
        define amdgpu_kernel void @f(i32 addrspace(1)* %cell) {{
        entry:
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %is_low = icmp ult i32 %lane, 7
          br i1 %is_low, label %low, label %end
        low:
          {code}
          br label %end
        end:
          %either = phi i32 [%lane, %entry], [%result, %low]
          store i32 %either, i32 addrspace(1)* %cell
          ret void
        }}"
    )
}

#[test]
fn other_writes_of_disabled_lanes_need_registers_of_their_own_too() {
    let quads = "%square = mul i32 %lane, %lane\n%result = call i32 @llvm.amdgcn.strict.wqm.i32(i32 %square)";
    let fill = "%filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %lane, i32 0)
        %last = call i32 @llvm.amdgcn.readlane(i32 %filled, i32 63)
        %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %last)";
    let bare_fill = "%result = call i32 @llvm.amdgcn.set.inactive.i32(i32 %lane, i32 0)";
    for ir in [quads, fill, bare_fill].map(kernel_with_branch) {
        for version in [13, 16] {
            for (pass, level) in [("idle.rules --after si-wqm", "-O2"), ("two-address", "-O0")] {
                check_refusal(
                    compile(version, pass, &format!("-mcpu=gfx908 {level}"), &ir),
                    "registers apart",
                );
            }
            compile(version, "coalesce", "-mcpu=gfx908", &ir).unwrap();
        }
    }
}

#[test]
fn spilled_sgprs_would_lose_their_lanes() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        define void @f() { call void asm sideeffect \"\", \"~{s40}\"()\nret void }";
    let late = compile(13, "idle.rules --after si-lower-sgpr-spills", "-mcpu=gfx908", ir);
    check_refusal(late, "which VGPRs hold spilled SGPRs");
    compile(13, "coalesce", "-mcpu=gfx908", ir).unwrap();
}

#[test]
fn a_kernel_with_allocated_registers_needs_no_record_of_whole_wave_code() {
    let ir = &kernel_with_branch(
        "%square = mul i32 %lane, %lane\n%result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %square)",
    );
    check_refusal(compile(13, "idle.rules --after si-form-memory-clauses", "-mcpu=gfx908", ir), "whole-wave");
    for pass in ["idle.rules --after stack-slot-coloring", "branch-folding"] {
        let code = compile(13, pass, "-mcpu=gfx908", ir).unwrap();
        assert!(code.contains("s_or_saveexec_b64"), "{code}");
    }
}

/// LLVM 22's calls overwrite s40, and those of the older releases do not.
#[test]
fn a_call_preserves_what_its_own_release_says() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        declare void @g()
        define amdgpu_kernel void @f() {
          %kept = call i32 asm sideeffect \"; writes $0\", \"={s40}\"()
          call void @g()
          call void asm sideeffect \"; reads $0\", \"{s40}\"(i32 %kept)
          ret void
        }";
    for version in [13, 16, 19] {
        let code = compile(version, "block-placement", "-mcpu=gfx803", ir).unwrap();
        assert_eq!(code.matches("s40").count(), 2, "{code}");
    }
}

/// The caller loses a location on the way to MIR, which changes the numbers of those after it.
#[test]
fn a_callee_keeps_its_debug_locations() {
    let source = "int leaf(int *p);
        int stem(int (*p)[4]) { return leaf(*p + (*p)[0] + (*p)[1] + (*p)[2] + (*p)[3]); }
        __attribute__((noinline)) int leaf(int *p) { return *p * 5; }";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.c"), source).unwrap();
    for version in [13, 16, 19] {
        let flags = "--target=amdgcn-amd-amdhsa -mcpu=gfx908 -nogpulib -O2 -g -S -emit-llvm in.c -o -";
        let ir =
            Command::new(format!("clang-{version}")).args(flags.split(' ')).current_dir(&folder).output();
        let ir = String::from_utf8(ir.unwrap().stdout).unwrap();
        for pass in ["coalesce", "idle.rules --after prologepilog"] {
            let code = compile(version, pass, "-mcpu=gfx908", &ir).unwrap();
            let leaf = code.split_once("\nleaf:").unwrap().1.split_once("s_setpc").unwrap().0;
            assert!(leaf.contains("in.c:3:64") && !leaf.contains("in.c:2:"), "{leaf}");
        }
    }
}

#[test]
fn the_lanes_of_spilled_sgprs_would_not_be_saved() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        define i32 @f() \"amdgpu-num-sgpr\"=\"32\" {
          %kept = call i32 asm sideeffect \"\", \"=s\"()
          call void asm sideeffect \"\", \"~{s[4:19]},~{s[20:27]},~{s28},~{s29},~{vcc}\"()
          %result = call i32 asm sideeffect \"\", \"=v,s\"(i32 %kept)
          ret i32 %result
        }";
    check_refusal(compile(19, "frame-lowering", "-mcpu=gfx908", ir), "lanes must be saved");
    let code = compile(22, "frame-lowering", "-mcpu=gfx908", ir).unwrap();
    let lanes = code.split_once("v_writelane_b32 ").unwrap().1.split_once(',').unwrap().0;
    assert!(
        code.contains("saveexec_b64") && code.contains(&format!("buffer_store_dword {lanes},")),
        "{code}"
    );
}

#[test]
fn the_first_exec_mask_would_not_be_set() {
    let ir = "target triple = \"amdgcn-amd-amdpal\"
        declare void @llvm.amdgcn.init.exec(i64)
        define amdgpu_gs float @f(float %x) {
          call void @llvm.amdgcn.init.exec(i64 5)
          %square = fmul float %x, %x
          ret float %square
        }";
    check_refusal(compile(16, "lower-control-flow", "-mcpu=gfx803", ir), "lowers this only");
    for (version, pass) in [(16, "phi-elimination"), (19, "lower-control-flow")] {
        assert!(compile(version, pass, "-mcpu=gfx803", ir).unwrap().contains("s_mov_b64 exec, 5"));
    }
}

#[test]
fn a_split_stack_keeps_its_note() {
    let ir =
        format!("{X86}declare void @g()\ndefine void @f() \"split-stack\" {{ call void @g()\nret void }}");
    check_refusal(compile(13, "branch-folding", "", &ir), "split stack");
    let for_darwin = ir.replace("unknown-linux-gnu", "apple-darwin");
    compile(13, "branch-folding", "", &for_darwin).unwrap();
    check_refusal(compile(13, "branch-folding", "-code-model=large", &for_darwin), "split stack");
    for (version, pass) in [(13, "coalesce"), (16, "branch-folding")] {
        assert!(compile(version, pass, "", &ir).unwrap().contains(".note.GNU-split-stack"));
    }
}
