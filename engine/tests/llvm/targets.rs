//! The committed tables are what the importer writes.

use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use crate::end_to_end::run;

/// The importer's arguments for each target that has tables for older releases, with the target's folder.
pub const MACHINES: [(&str, &str, &[&str]); 3] = [
    ("gfx908", "amdgpu", &["amdgcn-amd-amdhsa", "gfx908"]),
    ("hexagon-hvx", "hexagon", &["hexagon", "hexagonv68", "+hvxv68,+hvx-length128b"]),
    ("x86-64", "x86", &["x86_64-unknown-linux-gnu"]),
];

/// The older releases to build the importer with. `RELEASES="13 16 19"` in the environment asks for all.
pub fn releases() -> Vec<u32> {
    let versions = std::env::var("RELEASES").unwrap_or("13".into());
    versions.split_whitespace().map(|version| version.parse().expect("RELEASES holds numbers")).collect()
}

/// Runs the importer and returns what it prints.
pub fn import(llvm: u32, arguments: &[&str]) -> String {
    // The first call builds the program, and the others should not do so too.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/targets/importer/import"))
        .env("IMPORTER_BUILD_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/importer"))
        .env("LLVM_CONFIG", format!("llvm-config-{llvm}"))
        .args(arguments)
        .output()
        .expect("the import script starts");
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !messages.contains("importer: warning"), "{messages}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn committed_tables_are_what_the_importer_writes() {
    let fresh = tempfile::tempdir().unwrap();
    import(22, &["--into", fresh.path().to_str().unwrap()]);
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("targets");
    for family in ["amdgpu", "hexagon", "riscv64", "x86"] {
        for part in ["registers", "opcodes", "commutes"] {
            let file = format!("{family}/imported/{part}.ron");
            let read = |folder: &Path| std::fs::read(folder.join(&file)).unwrap();
            assert!(read(fresh.path()) == read(&committed), "{file} is stale: run targets/importer/import");
        }
    }
}

fn ruleng_in(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruleng"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

/// The manual's steps for a new machine. They leave `new.ron` in the folder.
fn new_machine(triple: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    run(&mut ruleng_in(folder.path(), &format!("target new new.ron --triple {triple}")));
    import(22, &["--machine", folder.path().join("new/imported").to_str().unwrap(), triple]);
    run(&mut ruleng_in(folder.path(), "check new.ron"));
    folder
}

/// AArch64 has classes with no alignment, and labels with no name.
#[test]
fn a_new_machine_compiles_with_its_skeleton() {
    const TRIPLE: &str = "aarch64-unknown-linux-gnu";
    let folder = new_machine(TRIPLE);
    let ir = format!(
        "target triple = \"{TRIPLE}\"
        define void @f() uwtable {{
          %local = alloca i32
          store volatile i32 1, ptr %local
          ret void
        }}"
    );
    std::fs::write(folder.path().join("f.ll"), ir).unwrap();
    let code = run(&mut ruleng_in(folder.path(), "llc --target new.ron --rules branch-folding -- f.ll -o -"));
    assert!(code.contains(".cfi_def_cfa_offset 16"), "{code}");
}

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
    ];
    let loongarch = [(variadic, "-frame-pointer=all", true), (variadic, "-O2", false)];
    let split = r#"define i32 @f(i32 %a) "split-stack" { ret i32 %a }"#;
    let based = r#"define i32 @f(i32 %n) { %p = alloca i8, i32 %n %q = alloca i32, align 64
        call void asm sideeffect "", "r,r,~{esi}"(ptr %p, ptr %q) ret i32 %n }"#;
    let i386 = [(split, "-O2", true), (based, "-O2", true), (dynamic, "-O2", false)];
    let avr = [("define void @f() { %p = alloca i8 store volatile i8 1, ptr %p ret void }", "-O2", true)];
    let probed = dynamic.replace(") {", r#") "probe-stack"="inline-asm" {"#);
    let riscv32 = [(&*probed, "-O2", true), (dynamic, "-O2", false)];
    for (triple, frame_pointer, cases) in [
        ("i386-linux-gnu", "ebp", &i386[..]),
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

/// In LLVM's tables, the low word of a pair's high half would lie where that of its low half does.
#[test]
fn equiv_tells_the_words_of_a_systemz_pair_apart() {
    let folder = new_machine("s390x-linux-gnu");
    let verdict = |index: &str| {
        let file = |name: &str, code: &str| {
            let text = format!(
                "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $r2q\n    \
                 %0:gr128bit = COPY $r2q\n    {code}\n    Return implicit $r2l\n"
            );
            std::fs::write(folder.path().join(name), text).unwrap();
        };
        file("a.mir", "%1:gr64bit = COPY %0.subreg_h64\n    $r2l = COPY %1.subreg_l32");
        file("b.mir", &format!("$r2l = COPY %0.{index}"));
        ruleng_in(folder.path(), "equiv --target new.ron a.mir b.mir").output().unwrap().status.code()
    };
    assert_eq!(["subreg_l32", "subreg_ll32"].map(verdict), [Some(0), Some(1)]);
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

/// These are the manual's steps for another LLVM.
#[test]
fn committed_releases_are_what_ruleng_makes_of_their_tables() {
    for version in releases() {
        for (target, family, machine) in MACHINES {
            let folder = tempfile::tempdir().unwrap();
            import(version, &[&["--machine", folder.path().to_str().unwrap()], machine].concat());
            let mut ruleng = Command::new(env!("CARGO_BIN_EXE_ruleng"));
            ruleng.args(["target", "release", target, "--llvm", &version.to_string()]).arg(folder.path());
            let file = format!("targets/{family}/releases/{version}.ron");
            let committed = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(&file)).unwrap();
            assert!(ruleng.output().unwrap().stdout == committed, "{file} is stale");
        }
    }
}
