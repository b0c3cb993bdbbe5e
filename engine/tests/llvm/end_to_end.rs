//! C programs go through `llc`, with shipped passes in the place of some of its own, and then run.
//!
//! Each must print what it prints when `llc` compiles it alone.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The shipped passes, and the first and the last of the passes of `llc` that they replace.
const SPANS: &[Span] = &[
    ("phi-elimination", "phi-node-elimination", "phi-node-elimination"),
    ("two-address", "twoaddressinstruction", "twoaddressinstruction"),
    ("phi-elimination two-address", "phi-node-elimination", "twoaddressinstruction"),
    ("phi-elimination two-address coalesce", "phi-node-elimination", "register-coalescer"),
    ("frame-lowering", "prologepilog", "prologepilog"),
];

/// None unwinds: MIR does not hold the table of landing pads, so a resumed compile skips them.
const PROGRAMS: &[&str] = &["control", "arithmetic"];

/// What `clang` and `llc` are both told.
const LEVELS: &[&str] = &["-O0", "-O2"];

type Span = (&'static str, &'static str, &'static str);

struct Machine {
    clang: &'static [&'static str],
    llc: &'static [&'static str],
    /// Passes that the target attaches to another. `-start-after` skips them, so they are run on their own.
    attached: &'static [(&'static str, &'static str)],
    /// What `llc` hands to the linker: its `-filetype`, and the file's name.
    output: (&'static str, &'static str),
    link: &'static [&'static str],
    emulator: &'static [&'static str],
}

#[test]
fn programs_run_natively() {
    check(&Machine {
        clang: &["--target=x86_64-linux-gnu"],
        // MIR does not record that a call's arguments are pushed.
        llc: &["-relocation-model=pic", "-no-x86-call-frame-opt", "-no-integrated-as"],
        attached: &[],
        // A resumed compile loses the label of an asm-goto unless it leaves assembling to another.
        output: ("asm", "program.s"),
        link: &["clang-22", "-fuse-ld=lld"],
        emulator: &[],
    });
}

#[test]
fn programs_run_on_hexagon() {
    check(&Machine {
        clang: &["--target=hexagon-unknown-linux-musl", "-mv68", "-mhvx", "-ffreestanding", "-fno-pic"],
        llc: &["-mcpu=hexagonv68", "-mattr=+hvxv68,+hvx-length128b", "-hexagon-small-data-threshold=0"],
        attached: &[("register-coalescer", "expand-condsets,hexagon-move-phicopy")],
        output: ("obj", "program.o"),
        link: &["ld.lld-22", "-static"],
        emulator: &["qemu-hexagon", "-cpu", "v67"],
    });
}

fn check(machine: &Machine) {
    for program in PROGRAMS {
        for level in LEVELS {
            let build = Build::new(machine, program, level);
            let expected = build.finish_and_run(&build.ir, &[]);
            assert_eq!(expected.len(), 9, "{program} prints a hash");
            for &span in SPANS.iter().filter(|span| build.has_pass(span.1) && build.has_pass(span.2)) {
                assert_eq!(build.run_through(span), expected, "{program} at {level} through {}", span.0);
            }
            fs::remove_dir_all(&build.folder).unwrap();
        }
    }
}

/// One program at one level. A build that fails leaves its folder, to be looked at.
struct Build<'a> {
    machine: &'a Machine,
    level: &'a str,
    folder: PathBuf,
    ir: PathBuf,
    pipeline: String,
}

impl<'a> Build<'a> {
    fn new(machine: &'a Machine, program: &str, level: &'a str) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep();
        let ir = folder.join(format!("{program}.ll"));
        let source = format!("{}/engine/tests/llvm/programs/{program}.c", env!("CARGO_MANIFEST_DIR"));
        run(Command::new("clang-22")
            .args(machine.clang)
            .args([level, "-g", "-S", "-emit-llvm", &source, "-o"])
            .arg(&ir));
        let mut build = Self { machine, level, folder, ir, pipeline: String::new() };
        let listing = build.llc(&build.ir).args(["-debug-pass=Arguments", "-filetype=null"]).output();
        build.pipeline = String::from_utf8(listing.unwrap().stderr).unwrap();
        build
    }

    /// `llc` leaves some passes out at `-O0`, but none otherwise.
    fn has_pass(&self, name: &str) -> bool {
        self.level != "-O0"
            || self.pipeline.split_whitespace().any(|word| word.strip_prefix('-') == Some(name))
    }

    fn run_through(&self, (passes, first, last): Span) -> String {
        let [before, after] = ["before.mir", "after.mir"].map(|name| self.folder.join(name));
        run(self.llc(&self.ir).arg(format!("-stop-before={first}")).arg("-o").arg(&before));
        run(Command::new(env!("CARGO_BIN_EXE_ruleng"))
            .args(["apply", "--verify", "--check-debug"])
            .args(passes.split(' '))
            .args([before.as_os_str(), OsStr::new("-o"), after.as_os_str()]));
        for (_, attached) in self.machine.attached.iter().filter(|(anchor, _)| *anchor == last) {
            let mir = run(self.llc(&after).args([&format!("-run-pass={attached}"), "-o", "-"]));
            fs::write(&after, mir).unwrap();
        }
        mend_tail_calls(&after);
        self.finish_and_run(&after, &[&format!("-start-after={last}")])
    }

    fn finish_and_run(&self, input: &Path, flags: &[&str]) -> String {
        let [object, executable] = [self.machine.output.1, "program"].map(|name| self.folder.join(name));
        run(self
            .llc(input)
            .args(flags)
            .args(["-verify-machineinstrs", "-filetype", self.machine.output.0, "-o"])
            .arg(&object));
        let (linker, options) = self.machine.link.split_first().unwrap();
        run(Command::new(linker).args(options).arg(&object).arg("-o").arg(&executable));
        // A wrong value can keep a loop from ending.
        run(Command::new("timeout").arg("60").args(self.machine.emulator).arg(&executable))
    }

    fn llc(&self, input: &Path) -> Command {
        let mut command = Command::new("llc-22");
        // `llc` cannot read back a stack slot that holds several variables.
        command.args([self.level, "-no-stack-coloring"]).args(self.machine.llc).arg(input);
        command
    }
}

/// Once frames are lowered, `llc` prints Hexagon's tail calls without an operand that it demands when it reads them.
fn mend_tail_calls(mir: &Path) {
    let mend = |line: &str| match line.contains("J2_jump") && !line.contains("$pc") {
        true => line.replacen(", hexagoncsr", ", hexagoncsr, implicit-def $pc", 1),
        false => line.to_owned(),
    };
    let text = fs::read_to_string(mir).unwrap();
    fs::write(mir, text.split_inclusive('\n').map(mend).collect::<String>()).unwrap();
}

/// Runs a command that must succeed, and returns what it prints.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} does not start: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
