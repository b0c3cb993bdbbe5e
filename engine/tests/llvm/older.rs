//! What an older `llc` writes goes through the coalescer, and that `llc` verifies and finishes the result.
//! `ruleng llc` does the same by itself.

use std::path::Path;
use std::process::Command;

const HEXAGON: &str =
    "--target=hexagon-unknown-linux-musl -mv68 -mhvx -mhvx-length=128B -ffreestanding -fno-pic";
const OPENCL: &str = "--target=amdgcn-amd-amdhsa -nogpulib -cl-std=CL2.0";

/// An older `llc` splits the back edge of this hardware loop when it is to stop before the coalescer.
const SPLIT_LOOP: &str = "target triple = \"hexagon\"
    define i64 @f() {
    entry:
      br label %head
    head:
      %sum = phi i64 [ %more, %latch ], [ 0, %entry ]
      %old = phi i64 [ %wide, %latch ], [ 0, %entry ]
      %part = phi i16 [ %low, %latch ], [ 0, %entry ]
      %count = phi i32 [ %next, %latch ], [ 0, %entry ]
      %more = add i64 %sum, 1
      %is_zero = icmp eq i16 %part, 0
      br i1 %is_zero, label %exit, label %latch
    latch:
      %new = add i64 %old, 1
      %wide = zext i16 %part to i64
      %low = trunc i64 %new to i16
      %next = add i32 %count, 1
      %is_last = icmp eq i32 %count, 9
      br i1 %is_last, label %exit, label %head
    exit:
      ret i64 %more
    }";

#[test]
fn llvm_13() {
    check(13, "simple-register-coalescing");
}

#[test]
fn llvm_16() {
    check(16, "simple-register-coalescing");
}

#[test]
fn llvm_19() {
    check(19, "register-coalescer");
}

fn check(version: u32, coalescer: &str) {
    let folder = tempfile::tempdir().unwrap();
    let run = |command: &str| run(folder.path(), command);
    let compile = |source: &str, clang: &str, llc: &str| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("engine/tests/llvm/programs");
        for name in [source, "harness.h"] {
            std::fs::copy(path.join(name), folder.path().join(name)).unwrap();
        }
        run(&format!("clang-{version} -O2 -S -emit-llvm {clang} {source} -o in.ll"));
        run(&format!("llc-{version} {llc} -stop-before={coalescer} in.ll -o in.mir"));
        // `llc` cannot read its own text for a stack object that several variables share.
        run("ruleng apply coalesce llc/repair in.mir --verify -o out.mir");
        let copies =
            |name| std::fs::read_to_string(folder.path().join(name)).unwrap().matches("COPY").count();
        assert!(copies("out.mir") < copies("in.mir"), "{source} with {clang}");
        run(&format!("llc-{version} {llc} -start-after={coalescer} -verify-machineinstrs out.mir -o out.s"));
    };

    for (source, debug) in [("arithmetic.c", "-g"), ("control.c", "")] {
        let llc = "-relocation-model=pic -no-x86-call-frame-opt";
        compile(source, &format!("-fPIC {debug}"), llc);
        run(&format!("llc-{version} {llc} in.ll -o alone.s"));
        let [ours, alone] = ["out.s", "alone.s"].map(|assembly| {
            run(&format!("clang-22 -fuse-ld=lld {assembly} -o program"));
            run("timeout 60 ./program")
        });
        assert_eq!((ours.len(), &ours), (9, &alone), "{source}");
        compile(source, &format!("{HEXAGON} {debug}"), "");
        run(&format!("ruleng llc --llc llc-{version} --rules coalesce -- -verify-machineinstrs in.ll"));
    }
    std::fs::write(folder.path().join("loop.ll"), SPLIT_LOOP).unwrap();
    for pass in ["two-address", "coalesce"] {
        // ruleng gives the last flag too.
        let flags = "-filetype=obj -enable-ipra=0";
        run(&format!(
            "ruleng llc --llc llc-{version} --target hexagon-hvx --rules {pass} -- {flags} loop.ll"
        ));
    }
    run(&format!("llc-{version} -stop-before={coalescer} loop.ll -o split.mir"));
    run("ruleng apply coalesce llc/repair --target hexagon-hvx split.mir -o mended.mir");
    run(&format!("llc-{version} -start-after={coalescer} -verify-machineinstrs mended.mir"));
    let is_sound = |name| {
        let mir = std::fs::read_to_string(folder.path().join(name)).unwrap();
        let block_after = |opcode| mir.split_once(opcode).unwrap().1.split([' ', ',']).nth(1);
        block_after("J2_loop0i") == block_after("ENDLOOP0")
    };
    assert!(!is_sound("split.mir") && is_sound("mended.mir"));

    compile("kernels.cl", &format!("{OPENCL} -mcpu=gfx803 -g"), "-mcpu=gfx803");
    compile("kernels.cl", &format!("{OPENCL} -mcpu=gfx908"), "-mcpu=gfx908");
}

/// ruleng must have nothing to say: no warning of an unknown name or of invalid input.
fn run(folder: &Path, command: &str) -> String {
    let mut words = command.split_whitespace();
    let program = words.next().unwrap();
    let path = if program == "ruleng" { env!("CARGO_BIN_EXE_ruleng") } else { program };
    let output = Command::new(path).args(words).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("{program} does not start: {error}"));
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && (program != "ruleng" || messages.is_empty()), "{command}: {messages}");
    String::from_utf8(output.stdout).unwrap()
}
