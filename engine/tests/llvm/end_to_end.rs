//! C programs go through `ruleng llc`, with shipped passes in the place of some of `llc`'s own, and then run.
//!
//! Each must print what it prints when `llc` compiles it alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PORTABLE: &str = "phi-elimination two-address coalesce rename-subregs branch-folding block-placement";
const ALL: &str =
    "phi-elimination two-address coalesce rename-subregs frame-lowering branch-folding block-placement";

const PROGRAMS: &[&str] = &["control", "arithmetic"];

struct Machine {
    clang: &'static [&'static str],
    llc: &'static [&'static str],
    /// The passes to try together, each list with the level that `clang` and `llc` are told.
    passes: &'static [(&'static str, &'static str)],
    /// What `llc` hands to the linker: its `-filetype`, and the file's name.
    output: (&'static str, &'static str),
    link: &'static [&'static str],
    emulator: &'static [&'static str],
}

/// At `-O0`, `llc` has only these of the passes.
const WITH_FRAMES: &[(&str, &str)] = &[
    ("phi-elimination two-address frame-lowering", "-O0"),
    ("phi-elimination", "-O2"),
    ("two-address", "-O2"),
    (ALL, "-O2"),
];

const NATIVE: Machine = Machine {
    clang: &["--target=x86_64-linux-gnu"],
    llc: &["-relocation-model=pic"],
    passes: WITH_FRAMES,
    output: ("obj", "program.o"),
    link: &["clang-22", "-fuse-ld=lld"],
    emulator: &[],
};

const HEXAGON: Machine = Machine {
    clang: &["--target=hexagon-unknown-linux-musl", "-mv68", "-mhvx", "-ffreestanding", "-fno-pic"],
    llc: &["-mcpu=hexagonv68", "-mattr=+hvxv68,+hvx-length128b", "-hexagon-small-data-threshold=0"],
    passes: WITH_FRAMES,
    output: ("obj", "program.o"),
    link: &["ld.lld-22", "-static"],
    emulator: &["qemu-hexagon", "-cpu", "v67"],
};

#[test]
fn programs_run_natively() {
    check(&NATIVE);
}

#[test]
fn programs_run_on_hexagon() {
    check(&HEXAGON);
}

/// `llc` alone gets this program wrong.
#[test]
fn spills_go_through_a_base_that_is_set_and_aligned() {
    let [native, hexagon] = [&NATIVE, &HEXAGON].map(|machine| Build::new(machine, "aligned_base", "-O2"));
    let hexagon = Build { level: "-O0", ..hexagon };
    let expected = native.compile_and_run(&mut Command::new("llc-22"));
    assert_eq!(hexagon.compile_and_run(ruleng().args(["--rules", "two-address", "--"])), expected);
    [native, hexagon].iter().try_for_each(|build| fs::remove_dir_all(&build.folder)).unwrap();
}

#[test]
fn programs_run_on_riscv() {
    check(&Machine {
        clang: &["--target=riscv64-unknown-linux-gnu", "-march=rv64gc", "-ffreestanding", "-fno-pic"],
        llc: &["-mattr=+m,+a,+f,+d,+c"],
        passes: &[("phi-elimination two-address", "-O0"), (PORTABLE, "-O2")],
        output: ("obj", "program.o"),
        link: &["ld.lld-22", "-static"],
        emulator: &["qemu-riscv64"],
    });
}

#[test]
fn a_new_pass_runs_after_one_of_llcs() {
    let build = Build::new(&NATIVE, "control", "-O2");
    let rules = [
        "--rules",
        "examples/peephole",
        "--rules",
        "examples/copy-propagation",
        "--rules",
        "examples/dead-code",
    ];
    let hash = build.compile_and_run(ruleng().args(rules).args(["--after", "localstackalloc", "--"]));
    assert_eq!(hash, build.compile_and_run(&mut Command::new("llc-22")));
}

#[test]
fn no_cut_lets_a_push_reach_the_red_zone() {
    let build = Build::new(&NATIVE, "red_zone", "-O2");
    let expected = build.compile_and_run(&mut Command::new("llc-22"));
    for pass in ALL.split(' ') {
        assert_eq!(build.compile_and_run(ruleng().args(["--rules", pass, "--"])), expected, "{pass}");
    }
    fs::remove_dir_all(&build.folder).unwrap();
}

#[test]
fn a_compile_can_show_what_its_passes_do() {
    let folder = tempfile::tempdir().unwrap();
    let ir = "target triple = \"x86_64-linux-gnu\"
        define i32 @f(i32 %a, i32 %b) { %c = sub i32 %a, %b ret i32 %c }";
    fs::write(folder.path().join("f.ll"), ir).unwrap();
    let compile = |options: &str| {
        let arguments =
            format!("--target x86-64 --rules two-address --rules coalesce {options} -- f.ll -o -");
        let ran = ruleng().current_dir(folder.path()).args(arguments.split_whitespace()).output().unwrap();
        assert!(ran.status.success());
        (ran.stdout, String::from_utf8(ran.stderr).unwrap())
    };
    let ((plain, quiet), (code, said)) = (compile(""), compile("--trace --explain erase_within_web --stats"));
    assert_eq!((code, &*quiet), (plain, ""));
    assert!(said.contains("+") && said.contains("SUB32rr"), "{said}");
    assert_eq!(said.matches("`erase_within_web`: 0 firings").count(), 1, "{said}");
    assert_eq!(said.matches("firings         ms").count(), 2, "{said}");
}

fn check(machine: &Machine) {
    for program in PROGRAMS {
        for (passes, level) in machine.passes {
            let build = Build::new(machine, program, level);
            let expected = build.compile_and_run(&mut Command::new("llc-22"));
            assert_eq!(expected.len(), 9, "{program} prints a hash");
            let rules = passes.split(' ').flat_map(|pass| ["--rules", pass]);
            let hash = build.compile_and_run(ruleng().args(rules).arg("--keep").arg(&build.folder).arg("--"));
            assert_eq!(hash, expected, "{program} at {level} through {passes}");
            fs::remove_dir_all(&build.folder).unwrap();
        }
    }
}

pub fn ruleng() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruleng"));
    command.args(["llc", "--llc", "llc-22", "--verify", "--validate", "--check-debug"]);
    command
}

/// One program at one level. A build that fails leaves its folder, to be looked at.
struct Build<'a> {
    machine: &'a Machine,
    level: &'a str,
    folder: PathBuf,
}

impl<'a> Build<'a> {
    fn new(machine: &'a Machine, program: &str, level: &'a str) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep();
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("engine/tests/llvm/programs/{program}.c"));
        let flags = [level, "-g", "-S", "-emit-llvm", "-o", "program.ll"];
        run(Command::new("clang-22").current_dir(&folder).args(machine.clang).args(flags).arg(source));
        Self { machine, level, folder }
    }

    /// `compiler` takes the arguments of `llc`.
    fn compile_and_run(&self, compiler: &mut Command) -> String {
        let Machine { llc, output: (kind, object), link, emulator, .. } = self.machine;
        let flags = [self.level, "program.ll", "-verify-machineinstrs", "-filetype", kind, "-o", object];
        run(compiler.current_dir(&self.folder).args(*llc).args(flags));
        run(Command::new(link[0]).current_dir(&self.folder).args(&link[1..]).args([object, "-o", "program"]));
        // A wrong value can keep a loop from ending.
        run(Command::new("timeout").current_dir(&self.folder).arg("60").args(*emulator).arg("./program"))
    }
}

pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} does not start: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
