//! On added machines, `ruleng llc` refuses the functions for which a cut would lose something.

use std::path::Path;

use crate::targets::{new_machine, ruleng_in};

#[test]
fn arguments_that_a_cut_would_misplace_are_refused() {
    let many = ["i32 1"; 12].join(", ");
    let types = many.replace(" 1", "");
    let grows = format!(
        "declare tailcc void @g({types})
        define tailcc void @f() {{ tail call tailcc void @g({many}) ret void }}"
    );
    let pops = format!("define fastcc i32 @f({types} %last) {{ ret i32 %last }}");
    let variadic = "define void @f(ptr %list, ...) { call void @llvm.va_start(ptr %list) ret void }";
    for (triple, cases) in [
        (
            "aarch64-linux-gnu",
            &[
                (&*grows, "-O2", true),
                (&pops, "-tailcallopt", true),
                (&pops, "-O2", false),
                (variadic, "-O2", false),
            ][..],
        ),
        ("armv7-linux-gnueabihf", &[(variadic, "-O2", true), (&pops, "-O2", false)]),
        ("i386-linux-gnu", &[(&grows, "-O2", true), (&pops, "-tailcallopt", false)]),
    ] {
        check_refusals(triple, new_machine(triple).path(), cases);
    }
}

#[test]
fn other_state_that_a_cut_would_lose_is_refused() {
    let plain = ("define i32 @f(i32 %a) { ret i32 %a }", "-relocation-model=pic", false);
    let global = "@v = external global i32
        define i32 @f() { %a = load i32, ptr @v ret i32 %a }";
    let dynamic = "define void @f(i32 %n) { %p = alloca i8, i32 %n store volatile i8 1, ptr %p ret void }";
    let returning = "define ptr @f() { %p = call ptr @llvm.returnaddress(i32 0) ret ptr %p }";
    let linking = r#"define void @f() { call void asm sideeffect "", "~{lr}"() ret void }"#;
    let fast = "define fastcc i32 @f(i32 %a) { ret i32 %a }";
    let tagged = "define void @f() sanitize_memtag { %p = alloca i32 call void @g(ptr %p) ret void }
        declare void @g(ptr)";
    let variadic = "define void @f(ptr %list, ...) { call void @llvm.va_start(ptr %list) ret void }";
    let aarch64 = [
        ("define void @f(<vscale x 4 x i32> %a) { ret void }", "-mattr=+sve", true),
        ("define aarch64_sve_vector_pcs void @f(<vscale x 4 x i32> %a) { ret void }", "-mattr=+sve", false),
        ("define swiftcc void @f(ptr swiftasync %context) { ret void }", "-O2", true),
        (tagged, "-mattr=+mte", true),
        (
            "%s = type { <vscale x 4 x i32> }\ndefine void @f(%s %a, ptr %p) { store %s %a, ptr %p ret void }",
            "-mattr=+sve",
            true,
        ),
    ];
    let powerpc = [
        (dynamic, "-O2", true),
        (returning, "-O2", true),
        (linking, "-O2", true),
        (fast, "-tailcallopt", true),
        (fast, "-O2", false),
        (global, "-relocation-model=pic", true),
    ];
    let mips = [
        (global, "-relocation-model=pic", true),
        (global, "-relocation-model=static", false),
        (r#"define void @f() "interrupt"="eic" { ret void }"#, "-mcpu=mips32r2", true),
        (
            "define void @f(i32 %n, ptr %to) { call void @llvm.eh.return.i32(i32 %n, ptr %to) unreachable }",
            "-O2",
            true,
        ),
    ];
    let loongarch = [(variadic, "-frame-pointer=all", true), (variadic, "-O2", false)];
    let split = r#"define i32 @f(i32 %a) "split-stack" { ret i32 %a }"#;
    let based = r#"define i32 @f(i32 %n) { %p = alloca i8, i32 %n %q = alloca i32, align 64
        call void asm sideeffect "", "r,r,~{esi}"(ptr %p, ptr %q) ret i32 %n }"#;
    let jumping = "define i32 @f(i32 %n, ptr %to) { %p = alloca i8, i32 %n store volatile i8 1, ptr %p
        %r = call i32 @llvm.eh.sjlj.setjmp(ptr %to) ret i32 %r }";
    let unsaving = "declare ghccc void @g()\ndefine void @f() { call ghccc void @g() ret void }";
    let preallocated = r#"declare void @g(ptr preallocated(i32))
        define void @f() { %t = call token @llvm.call.preallocated.setup(i32 1)
        %p = call ptr @llvm.call.preallocated.arg(token %t, i32 0) preallocated(i32)
        call void @g(ptr preallocated(i32) %p) ["preallocated"(token %t)] ret void }"#;
    let i386 = [
        (split, "-O2", true),
        (based, "-O2", true),
        (dynamic, "-O2", false),
        (jumping, "-O2", true),
        (unsaving, "-frame-pointer=all", true),
        (unsaving, "-O2", false),
        (preallocated, "-O2", true),
    ];
    let arm = [(&*split.replace("i32 %a)", "[4 x i32] %first, i32 %a)"), "-O2", true), (split, "-O2", false)];
    let avr = [("define void @f() { %p = alloca i8 store volatile i8 1, ptr %p ret void }", "-O2", true)];
    let probed = dynamic.replace(") {", r#") "probe-stack"="inline-asm" {"#);
    let riscv32 = [(&*probed, "-O2", true), (dynamic, "-O2", false)];
    for (triple, frame_pointer, cases) in [
        ("i386-linux-gnu", "ebp", &i386[..]),
        ("armv7-unknown-linux-gnueabihf", "r11", &arm),
        ("avr", "r29r28", &avr),
        ("riscv32-linux-gnu", "x8", &riscv32),
        ("aarch64-linux-gnu", "fp", &aarch64),
        ("powerpc-linux-gnu", "r31", &powerpc),
        ("mipsel-linux-gnu", "fp", &mips),
        ("loongarch64-linux-gnu", "r22", &loongarch),
    ] {
        let folder = new_machine(triple);
        let file = folder.path().join("new.ron");
        let field = format!("frame_pointer: {frame_pointer:?}");
        let text = std::fs::read_to_string(&file).unwrap().replace("// frame_pointer: \"REGISTER\"", &field);
        std::fs::write(file, text).unwrap();
        check_refusals(triple, folder.path(), &[cases, &[plain]].concat());
    }
}

/// A case is some IR, a flag of `llc`, and whether a cut at the coalescer must be refused.
fn check_refusals(triple: &str, folder: &Path, cases: &[(&str, &str, bool)]) {
    for &(ir, flag, is_refused) in cases {
        std::fs::write(folder.join("f.ll"), format!("target triple = \"{triple}\"\n{ir}")).unwrap();
        let arguments = format!("llc --target new.ron --rules coalesce -- {flag} f.ll -o -");
        let ran = ruleng_in(folder, &arguments).output().unwrap();
        let said = String::from_utf8_lossy(&ran.stderr);
        let outcome = (!ran.status.success(), said.contains("MIR does not record"));
        assert_eq!(outcome, (is_refused, is_refused), "{triple} {flag} {ir}: {said}");
    }
}
