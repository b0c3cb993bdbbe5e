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

pub fn ruleng_in(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruleng"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

/// The manual's steps for a new machine. They leave `new.ron` in the folder.
pub fn new_machine(triple: &str) -> tempfile::TempDir {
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
