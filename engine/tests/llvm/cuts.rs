//! What `llc` cannot resume from MIR, `ruleng llc` mends or refuses.

use std::fs;
use std::process::Command;

use crate::end_to_end::{ruleng, run};

#[test]
fn x87_comparisons_survive_a_late_cut() {
    let ir = "target triple = \"x86_64-linux-gnu\"
        define i1 @less(x86_fp80 %a, x86_fp80 %b) {
          %less = fcmp olt x86_fp80 %a, %b
          ret i1 %less
        }";
    let folder = folder_with(ir);
    let compile = |llc: &mut Command| run(llc.current_dir(folder.path()).args(["f.ll", "-o", "-"]));
    let ours = compile(ruleng().args(["--rules", "frame-lowering", "--"]));
    assert!(ours.contains("fucompi"), "{ours}");
    assert_eq!(ours, compile(&mut Command::new("llc-22")));

    // `llc` leaves out their use of the top of the stack, which is no fault of the user's.
    let checked =
        ruleng().current_dir(folder.path()).args(["--rules", "frame-lowering", "--", "f.ll"]).output();
    assert!(!String::from_utf8(checked.unwrap().stderr).unwrap().contains("the input is not valid"));
}

#[test]
fn only_objects_with_names_share_their_space_after_an_early_cut() {
    for (names, frame) in [(["%a", "%b"], "subq\t$408, %rsp"), (["%1", "%2"], "subq\t$808, %rsp")] {
        let objects = names.map(|name| format!("{name} = alloca [400 x i8]\n")).concat();
        let uses = names.map(|name| {
            ["llvm.lifetime.start.p0", "g", "llvm.lifetime.end.p0"]
                .map(|it| format!("call void @{it}(ptr {name})\n"))
                .concat()
        });
        let folder = folder_with(&format!(
            "target triple = \"x86_64-linux-gnu\"\ndeclare void @g(ptr)\ndefine void @f() {{\n{objects}{}ret void\n}}",
            uses.concat()
        ));
        fs::write(folder.path().join("idle.rules"), "language 1\npass idle { }").unwrap();
        let arguments = "--rules idle.rules --after finalize-isel -- f.ll -o -".split(' ');
        let code = run(ruleng().current_dir(folder.path()).args(arguments));
        assert!(code.contains(frame), "{code}");
    }
}

#[test]
fn a_name_that_needs_quotes_survives_attached_passes() {
    for (triple, pass) in [("hexagon", "coalesce"), ("amdgcn-amd-amdhsa", "phi-elimination")] {
        let ir = format!("target triple = \"{triple}\"\ndefine void @f() {{\n\"a b\":\nret void\n}}");
        let folder = folder_with(&ir);
        let code = run(ruleng().current_dir(folder.path()).args(["--rules", pass, "--", "f.ll", "-o", "-"]));
        assert!(code.contains("\nf:"), "{code}");
    }
}

#[test]
fn rules_are_not_run_in_the_place_of_a_pass_that_llc_leaves_out() {
    let folder = folder_with("target triple = \"x86_64-linux-gnu\"\ndefine i32 @f(i32 %a) {\nret i32 %a\n}");
    for (flag, left_out) in [("-O0", 2), ("-disable-block-placement", 1), ("-O2", 0)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ruleng"));
        let rules = ["two-address", "coalesce", "frame-lowering", "block-placement"];
        command.current_dir(folder.path()).arg("llc").args(rules.map(|name| format!("--rules={name}")));
        let output = command.args(["--", flag, "f.ll", "-o", "-"]).output().unwrap();
        let [code, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(code.contains("retq"), "{flag}: {messages}");
        assert_eq!(messages.matches("is not run").count(), left_out, "{flag}: {messages}");
    }
}

#[test]
fn a_frame_follows_the_flags_of_llc() {
    let cases = [
        ("hexagon", "", "-O0", "allocframe", true),
        ("hexagon", "noinline optnone", "-O2", "allocframe", false),
        ("x86_64", "", "-force-dwarf-frame-section", ".cfi_def_cfa_offset", true),
        ("x86_64", "", "-force-dwarf-frame-section=0", ".cfi_def_cfa_offset", false),
    ];
    for (triple, attributes, flag, sign, is_expected) in cases {
        let body = "%a = alloca [99 x i32]\nstore volatile i32 1, ptr %a\nret void";
        let ir =
            format!("target triple = \"{triple}\"\ndefine void @f() nounwind {attributes} {{\n{body}\n}}");
        let folder = folder_with(&ir);
        let compile = |llc: &mut Command| run(llc.current_dir(folder.path()).args([flag, "f.ll", "-o", "-"]));
        let both = [
            compile(&mut Command::new("llc-22")),
            compile(ruleng().args(["--rules", "frame-lowering", "--"])),
        ];
        assert_eq!(both.map(|code| code.contains(sign)), [is_expected; 2], "{triple} {flag}");
    }
}

#[test]
fn the_label_of_an_asm_goto_is_written_though_nothing_else_jumps_to_it() {
    let ir = r#"target triple = "x86_64-linux-gnu"
        define void @"\01odd\5Cname"() {
          br label %spin
        spin:
          callbr void asm sideeffect "jnz ${0:l}", "!i"() to label %spin [label %out]
        out:
          ret void
        }"#;
    let code = assembly(ir, "coalesce", &[]);
    let label = code.split_once("jne").unwrap().1.split_whitespace().next().unwrap();
    assert!(code.contains(&format!("\n{label}:")), "{code}");
}

#[test]
fn the_fast_allocator_spills_the_result_of_an_asm_goto_at_its_label() {
    let ir = r#"target triple = "x86_64-linux-gnu"
        declare void @g()
        define i64 @f() {
          %y = callbr i64 asm "mov $$7, $0; jmp ${1:l}", "=r,!i"() to label %on [label %out]
        on:
          ret i64 0
        out:
          call void @g()
          ret i64 %y
        }"#;
    let folder = folder_with(ir);
    let spills = |llc: &mut Command| {
        let code = run(llc.current_dir(folder.path()).args(["-O0", "f.ll", "-o", "-"]));
        code.matches("Spill").count()
    };
    let ours = spills(ruleng().args(["--rules", "phi-elimination", "--rules", "two-address", "--"]));
    assert!(ours > 1 && ours == spills(&mut Command::new("llc-22")), "{ours}");
}

#[test]
fn a_landing_pad_is_refused() {
    let ir = "target triple = \"x86_64-linux-gnu\"\ndeclare i32 @personality(...)
        define void @f(ptr %g) personality ptr @personality {
          invoke void %g() to label %done unwind label %caught
        caught:
          %e = landingpad { ptr, i32 } catch ptr null
          br label %done
        done:
          ret void
        }";
    assert!(refusal(ir, "--rules coalesce").unwrap().contains("landing pads"));
}

#[test]
fn unnamed_arguments_with_musl_need_our_frame_lowering_or_a_later_cut() {
    let ir = |system| {
        format!("target triple = \"hexagon-unknown-{system}\"\ndefine void @f(i32, ...) {{ ret void }}")
    };
    for arguments in ["--rules coalesce", "--rules examples/dead-code --after localstackalloc"] {
        assert!(refusal(&ir("linux-musl"), arguments).unwrap().contains("unnamed arguments"));
    }
    assert_eq!(refusal(&ir("linux-musl"), "--rules coalesce --rules frame-lowering"), None);
    assert_eq!(refusal(&ir("linux-musl"), "--rules branch-folding"), None);
    assert_eq!(refusal(&ir("elf"), "--rules coalesce"), None);
}

#[test]
fn a_tail_call_that_moves_the_return_address_is_refused_until_it_is_expanded() {
    let ir = "target triple = \"x86_64-linux-gnu\"
        declare tailcc void @g([10 x i64])
        define tailcc void @f() {
          tail call tailcc void @g([10 x i64] zeroinitializer)
          ret void
        }";
    for arguments in ["--rules coalesce", "--rules branch-folding"] {
        assert!(refusal(ir, arguments).unwrap().contains("moves the return address"));
    }
    assert_eq!(refusal(ir, "--rules block-placement"), None);
}

#[test]
fn assembly_that_overwrites_the_base_pointer_is_refused() {
    let ir = "target triple = \"x86_64-linux-gnu\"
        define void @f(i64 %size) {
          %aligned = alloca i64, align 64
          %grown = alloca i8, i64 %size
          call void asm sideeffect \"\", \"r,r,~{rbx}\"(ptr %aligned, ptr %grown)
          ret void
        }";
    assert!(refusal(ir, "--rules coalesce").unwrap().contains("base pointer"));
    assert_eq!(refusal(&ir.replace("rbx", "rcx"), "--rules coalesce"), None);
}

#[test]
fn what_llc_would_leave_out_of_a_frame_is_refused_until_that_is_lowered() {
    const GROWS: &str = "%aligned = alloca i64, align 64
        %grown = alloca i8, i64 %size
        store volatile ptr %aligned, ptr %grown";
    const TAKES_FRAME: &str = "%frame = call ptr @llvm.frameaddress(i32 0)\nstore ptr %frame, ptr %to";
    const READS_ARGUMENTS: &str = "%a = alloca [6 x i64]\nstore volatile [6 x i64] %more, ptr %a";
    const KEEPS_POINTER: &str = "\"frame-pointer\"=\"all\"";
    let cases = [
        ("x86_64", "ptr swiftasync %context", KEEPS_POINTER, "", "", "asynchronous context"),
        ("x86_64", "ptr %g", KEEPS_POINTER, "", "call ghccc void %g()", "$rbp must be saved"),
        ("x86_64", "ptr %g", "", GROWS, "call preserve_nonecc void %g()", "$rbx must be saved"),
        ("x86_64", "ptr %buffer", "", GROWS, "call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)", "`setjmp`"),
        ("x86_64-pc-windows-msvc", "ptr %to", "", "", TAKES_FRAME, "this Windows frame"),
        ("x86_64-pc-linux-gnu", "[6 x i64] %more", "\"split-stack\"", READS_ARGUMENTS, "", "split stack"),
        ("hexagon", "ptr %to", "", "", "call void @llvm.eh.return.i32(i32 0, ptr %to)", "`llvm.eh.return`"),
        ("riscv64", "i1 %unused", "\"probe-stack\"=\"inline-asm\"", GROWS, "", "last probe"),
    ];
    for (machine, parameter, attributes, objects, call, cause) in cases {
        let end = if call.contains("eh.return") { "unreachable" } else { "ret void" };
        let ir = format!(
            "target triple = \"{machine}\"
            define void @f(i64 %size, {parameter}) {attributes} {{\n{objects}\n{call}\n{end}\n}}"
        );
        assert!(refusal(&ir, "--rules coalesce").is_some_and(|it| it.contains(cause)), "{ir}");
        assert_eq!(refusal(&ir, "--rules block-placement"), None);
    }
}

#[test]
fn calls_that_must_not_be_merged_stay_apart() {
    for triple in ["x86_64-linux", "x86_64-apple-macos", "riscv64"] {
        let report = "call void @report() nomerge noreturn\nunreachable";
        let ir = format!(
            "target triple = \"{triple}\"\ndeclare void @report()
            define void @\"a \\22b\"(i1 %c) {{\nbr i1 %c, label %a, label %b\na: {report}\nb: {report}\n}}"
        );
        assert_eq!(refusal(&ir, "--rules phi-elimination --rules block-placement"), None);
        for pass in ["coalesce", "branch-folding"] {
            let code = assembly(&ir, pass, &[]);
            assert_eq!(code.matches("report").count(), 2, "{code}");
            assert!(!object(&ir, pass).contains("nomerge"), "{triple}");
        }
    }
}

#[test]
fn the_address_of_a_swift_context_is_refused_and_other_arithmetic_on_the_frame_is_not() {
    let ir = |call| {
        format!(
            "target triple = \"x86_64-linux-gnu\"
            define ptr @f() {{\n%a = call ptr @llvm.{call}\n%b = getelementptr i8, ptr %a, i64 -8\nret ptr %b\n}}"
        )
    };
    for arguments in ["--rules coalesce", "--rules frame-lowering"] {
        assert!(refusal(&ir("swift.async.context.addr()"), arguments).unwrap().contains("context"));
        assert_eq!(refusal(&ir("frameaddress(i32 0)"), arguments), None);
    }
}

#[test]
fn a_dynamic_object_for_windows_is_refused_until_it_is_expanded() {
    let ir = "target triple = \"x86_64-pc-windows-msvc\"\ndeclare void @g(ptr)
        define void @f(i64 %n) {\n%a = alloca i8, i64 %n\ncall void @g(ptr %a)\nret void\n}";
    let after = |pass| refusal(ir, &format!("--rules examples/dead-code --after {pass}"));
    assert!(after("localstackalloc").unwrap().contains("no room"));
    assert_eq!(after("x86-dyn-alloca-expander"), None);
}

#[test]
fn what_only_one_system_needs_survives_a_cut() {
    let flags = "target triple = \"x86_64-pc-windows-msvc\"
        define i64 @f() {\n%flags = call i64 @llvm.x86.flags.read.u64()\nret i64 %flags\n}";
    let shader = "target triple = \"amdgcn-amd-amdpal\"\ndefine amdgpu_gfx void @g() { ret void }
        define amdgpu_cs void @f(i32 inreg %a) {\ncall amdgpu_gfx void @g()\nret void\n}";
    for (ir, cpu, sign) in
        [(flags, "-mcpu=x86-64", ".seh_setframe"), (shader, "-mcpu=gfx908", "(COMPUTE_PGM_RSRC2)")]
    {
        let folder = folder_with(ir);
        let plain = run(Command::new("llc-22").current_dir(folder.path()).args([cpu, "f.ll", "-o", "-"]));
        let line = plain.lines().find(|line| line.contains(sign)).unwrap();
        // On AMDGPU, llc runs an attached pass after the second, and prints the MIR anew.
        for pass in ["two-address", "phi-elimination"] {
            let ours = assembly(ir, pass, &[cpu]);
            assert!(ours.lines().any(|it| it == line), "no {line} in {ours}");
        }
    }
}

#[test]
fn a_collector_that_needs_tables_is_refused() {
    let ir =
        |name| format!("target triple = \"x86_64-linux-gnu\"\ndefine void @f() gc \"{name}\" {{ ret void }}");
    assert!(refusal(&ir("ocaml"), "--rules coalesce").unwrap().contains("garbage collector `ocaml`"));
    assert_eq!(refusal(&ir("shadow-stack"), "--rules coalesce"), None);
}

#[test]
fn a_realigned_gpu_frame_gets_all_the_scratch_memory_that_it_takes() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        define void @f() \"target-cpu\"=\"gfx908\" {
          %aligned = alloca i32, align 256, addrspace(5)
          store volatile i32 1, ptr addrspace(5) %aligned
          ret void
        }";
    for pass in ["frame-lowering", "block-placement"] {
        let code = assembly(ir, pass, &["-mcpu=gfx908"]);
        let mut growths = code.lines().filter_map(|line| line.split_once("_i32 s32, ")?.1.split_once("0x"));
        let growth = u32::from_str_radix(growths.next().unwrap().1, 16).unwrap();
        assert!(
            growth >= 64 * 512 && code.contains(&format!("private_seg_size, {}\n", growth / 64)),
            "{code}"
        );
    }
}

#[test]
fn the_loss_of_a_vector_calling_convention_is_warned_of_once() {
    let warnings = |ty| {
        let folder = folder_with(&format!("define {ty} @f({ty} %a) {{ ret {ty} %a }}"));
        let arguments = "--rules two-address --rules coalesce -- -mtriple=riscv64 -mattr=+v f.ll".split(' ');
        let output = ruleng().current_dir(folder.path()).args(arguments).output().unwrap();
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).matches("`.variant_cc`").count()
    };
    assert_eq!(["<vscale x 4 x i32>", "i64"].map(warnings), [1, 0]);
}

#[test]
fn a_local_gpu_function_saves_what_its_caller_expects_back() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        define internal void @local() norecurse noinline {
          call void asm sideeffect \"\", \"~{v40}\"()
          ret void
        }
        define amdgpu_kernel void @f() {
          call void @local()
          ret void
        }";
    for pass in ["coalesce", "block-placement"] {
        let code = assembly(ir, pass, &["-mcpu=gfx803"]);
        assert!(code.contains("buffer_store_dword v40") && code.contains("buffer_load_dword v40"), "{code}");
    }
}

#[test]
fn a_shader_ends_its_killed_threads_at_every_level() {
    let ir = "target triple = \"amdgcn\"
        define amdgpu_ps float @f(i1 %lives) {
          call void @llvm.amdgcn.kill(i1 %lives)
          ret float 0.0
        }";
    for level in ["-O0", "-O1", "-O2"] {
        let code = assembly(ir, "two-address", &[level, "-mcpu=gfx908"]);
        assert!(code.contains("exp null"), "{code}");
    }
}

#[test]
fn objects_that_share_a_base_register_keep_their_distance_on_a_gpu() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        define amdgpu_kernel void @f() {
          %large = alloca [1100 x i32], align 4, addrspace(5)
          %a = alloca i32, align 4, addrspace(5)
          %b = alloca i32, align 64, addrspace(5)
          store volatile i32 1, ptr addrspace(5) %large
          store volatile i32 2, ptr addrspace(5) %a
          store volatile i32 3, ptr addrspace(5) %b
          call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %b)
          ret void
        }";
    let folder = folder_with(ir);
    let addresses = |llc: &mut Command| {
        let code = run(llc.current_dir(folder.path()).args(["-mcpu=gfx908", "f.ll", "-o", "-"]));
        let words =
            code.split_whitespace().filter(|word| word.starts_with("0x") || word.starts_with("offset:"));
        words.collect::<Vec<_>>().join(" ")
    };
    let ours = addresses(ruleng().args(["--rules", "coalesce", "--"]));
    assert!(ours.contains("offset:16"), "{ours}");
    assert_eq!(ours, addresses(&mut Command::new("llc-22")));
}

#[test]
fn they_keep_it_on_riscv_unless_a_protector_has_reordered_them() {
    let ir = "target triple = \"riscv64-linux-gnu\"
        define i32 @add(ptr %a, ptr %b, ptr %large) noinline {
          %x = load i32, ptr %a
          %y = load i32, ptr %b
          %sum = add i32 %x, %y
          ret i32 %sum
        }
        define i32 @f() noinline {
          %a = alloca i32, align 4
          %b = alloca i32, align 16
          %large = alloca [4000 x i8]
          store volatile i32 40, ptr %a
          store volatile i32 2, ptr %b
          %sum = call i32 @add(ptr %a, ptr %b, ptr %large)
          ret i32 %sum
        }
        define void @_start() {
          %status = call i32 @f()
          call void asm sideeffect \"ecall\", \"{x10},{x17}\"(i32 %status, i64 93)
          unreachable
        }";
    let folder = folder_with(ir);
    let arguments = "--rules two-address --rules coalesce -- -filetype=obj f.ll".split(' ');
    run(ruleng().current_dir(folder.path()).args(arguments));
    run(Command::new("ld.lld-22").current_dir(folder.path()).args(["f.o", "-o", "f"]));
    assert_eq!(Command::new("qemu-riscv64").arg(folder.path().join("f")).status().unwrap().code(), Some(42));

    let protected = ir.replace("@f() noinline", "@f() sspstrong");
    assert!(
        refusal(&protected, "--rules coalesce").unwrap().contains("order of this function's stack objects")
    );
}

#[test]
fn a_narrow_wave_keeps_32_sgprs_in_a_vgpr() {
    let clobbers: Vec<_> =
        (30..100).filter(|it| ![32, 33].contains(it)).map(|it| format!("~{{s{it}}}")).collect();
    let ir = format!(
        "define void @f() {{ call void asm sideeffect \"\", \"{}\"() ret void }}",
        clobbers.join(",")
    );
    let highest_lane = |feature| {
        let code = assembly(&ir, "sgpr-spill", &["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1030", feature]);
        let writes = code.lines().filter(|line| line.contains("v_writelane_b32"));
        writes.map(|line| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap()).max()
    };
    assert_eq!(["-O2", "-mattr=+wavefrontsize64"].map(highest_lane), [Some(31), Some(35)]);
}

#[test]
fn llc_may_lengthen_a_life_after_an_early_cut() {
    let ir = "target triple = \"x86_64-linux-gnu\"
        define i64 @f(ptr %text, i64 %first) {
        start:
          br label %scan
        scan:
          %at = phi i64 [ %first, %start ], [ %next, %scan ]
          %place = getelementptr inbounds i8, ptr %text, i64 %at
          %byte = load i8, ptr %place
          %goes_on = icmp slt i8 %byte, -64
          %next = add nsw i64 %at, 1
          br i1 %goes_on, label %scan, label %done
        done:
          ret i64 %at
        }";
    let folder = folder_with(ir);
    let compile = |llc: &mut Command| {
        run(llc.current_dir(folder.path()).args(["-verify-machineinstrs", "f.ll", "-o", "-"]))
    };
    let ours = compile(ruleng().args(["--rules", "examples/peephole", "--after", "localstackalloc", "--"]));
    assert_eq!(ours, compile(&mut Command::new("llc-22")));
}

#[test]
fn a_later_run_of_a_pass_can_be_replaced() {
    let folder = folder_with("target triple = \"x86_64-linux-gnu\"\ndefine void @f() { ret void }");
    for (run_name, has_frame) in [("machine-cp", false), ("machine-cp,1", true)] {
        let rules = format!("language 1\npass p replaces {run_name} {{ insert(start(entry()), `INT3`) }}");
        fs::write(folder.path().join("p.rules"), rules).unwrap();
        let arguments = "--rules p.rules --keep stages -- f.ll -o -";
        assert!(run(ruleng().current_dir(folder.path()).args(arguments.split(' '))).contains("int3"));
        let stage =
            fs::read_to_string(folder.path().join(format!("stages/02-before-{run_name}.mir"))).unwrap();
        assert_eq!(stage.contains("isCalleeSavedInfoValid: true"), has_frame, "{stage}");
    }
    let compile = |run_name| {
        let rules = format!("language 1\npass p replaces {run_name} {{ insert(start(entry()), `INT3`) }}");
        fs::write(folder.path().join("p.rules"), rules).unwrap();
        run(ruleng().current_dir(folder.path()).args("--rules p.rules --keep stages -- f.ll -o -".split(' ')))
    };
    for unscheduled in ["machine-cp,9", "if-converter", "if-converter,1"] {
        assert!(!compile(unscheduled).contains("int3"), "{unscheduled}");
    }
    // The passes that a target attaches to another are found by its bare name.
    assert!(compile("machine-sink,0").contains("int3"));
    assert!(folder.path().join("stages/02-before-machine-sink.mir").exists());
    fs::write(folder.path().join("q.rules"), "language 1\npass q replaces machine-cpp,1 { }").unwrap();
    for (arguments, cause) in [
        ("--rules q.rules", "machine-cpp"),
        ("--rules p.rules --after machine-cp,9", "does not run"),
        ("--rules p.rules --after if-converter", "does not run"),
    ] {
        let arguments = format!("{arguments} -- f.ll -o -");
        let ran = ruleng().current_dir(folder.path()).args(arguments.split(' ')).output().unwrap();
        assert!(!ran.status.success() && String::from_utf8_lossy(&ran.stderr).contains(cause), "{ran:?}");
    }
}

#[test]
fn the_input_may_be_a_named_pipe() {
    let folder = folder_with("target triple = \"x86_64-linux-gnu\"\ndefine void @piped() { ret void }");
    std::os::unix::fs::symlink("/dev/stdin", folder.path().join("pipe.ll")).unwrap();
    let script = r#"cat f.ll | "$0" llc --rules examples/peephole --after machine-cp -- pipe.ll -o -"#;
    let code =
        run(Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_ruleng")]).current_dir(folder.path()));
    assert!(code.contains("piped:"), "{code}");
}

#[test]
fn a_further_repair_runs_before_the_hand_over() {
    let folder = folder_with("target triple = \"x86_64-linux-gnu\"\ndefine void @f() { ret void }");
    let mend = "language 1\npass mend { insert(start(entry()), `INT3`) }";
    fs::write(folder.path().join("mend.rules"), mend).unwrap();
    let arguments = "--rules branch-folding --repair mend.rules -- f.ll -o -";
    assert!(run(ruleng().current_dir(folder.path()).args(arguments.split(' '))).contains("int3"));
}

/// The code of a compile with one shipped pass.
fn assembly(ir: &str, pass: &str, flags: &[&str]) -> String {
    let folder = folder_with(ir);
    run(ruleng().current_dir(folder.path()).args(["--rules", pass, "--", "f.ll", "-o", "-"]).args(flags))
}

/// The same as an object file, for the names in it.
fn object(ir: &str, pass: &str) -> String {
    let folder = folder_with(ir);
    run(ruleng().current_dir(folder.path()).args(["--rules", pass, "--", "f.ll", "-filetype=obj"]));
    String::from_utf8_lossy(&fs::read(folder.path().join("f.o")).unwrap()).into_owned()
}

#[test]
fn a_cut_before_there_is_machine_code_or_inside_the_allocation_is_explained() {
    let ir = "target triple = \"x86_64-linux-gnu\"\ndefine i32 @f(i32 %a) { %b = mul i32 %a, %a ret i32 %b }";
    let after = |ir: &str, pass: &str| refusal(ir, &format!("--rules examples/dead-code --after {pass}"));
    assert!(after(ir, "codegenprepare").unwrap().contains("before llc has made machine code"));
    assert!(after(ir, "greedy,1").unwrap().contains("`virtregrewriter`"));
    assert_eq!(after(&ir.replace("define", "define available_externally"), "finalize-isel"), None);
}

/// The messages of a compile that fails. It must then write nothing.
fn refusal(ir: &str, arguments: &str) -> Option<String> {
    let folder = folder_with(ir);
    let output =
        ruleng().current_dir(folder.path()).args(arguments.split(' ')).args(["--", "f.ll"]).output().unwrap();
    assert_eq!(folder.path().join("f.s").exists(), output.status.success());
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// A new folder that holds `f.ll`.
fn folder_with(ir: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f.ll"), ir).unwrap();
    folder
}
