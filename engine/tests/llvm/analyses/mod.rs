//! The analyses against `llc`'s, on MIR that it compiles from `sample.c` for each target.

mod blocks;
#[cfg(feature = "internals")]
mod flags;
mod registers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

/// A target's name, and the arguments that select it in `clang` and in `llc`.
const TARGETS: [(&str, &str, &str); 4] = [
    ("gfx803", "--target=amdgcn-amd-amdhsa -mcpu=gfx803 -nogpulib", "-mcpu=gfx803"),
    ("gfx908", "--target=amdgcn-amd-amdhsa -mcpu=gfx908 -nogpulib", "-mcpu=gfx908"),
    ("hexagon-hvx", "--target=hexagon -mv68 -mhvx", "-mcpu=hexagonv68 -mattr=+hvxv68,+hvx-length128b"),
    ("x86-64", "--target=x86_64-unknown-linux-gnu", "-mcpu=x86-64"),
];
const SSA: &str = "phi-node-elimination";
const STAGES: [&str; 5] =
    [SSA, "register-coalescer", "rename-independent-subregs", "prologepilog", "block-placement"];

/// The sample for one target, stopped before one pass.
struct Sample {
    target: &'static str,
    llc_flags: &'static str,
    stage: &'static str,
    path: PathBuf,
}

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("analyses");
    std::fs::create_dir_all(&folder).unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("engine/tests/llvm/analyses/sample.c");
    let mut samples = Vec::new();
    for (target, clang_flags, llc_flags) in TARGETS {
        let ir = folder.join(format!("{target}.ll"));
        run(Command::new("clang-22")
            .args(clang_flags.split(' '))
            .args(["-O2", "-S", "-emit-llvm", "-o"])
            .args([&ir, &source]));
        for stage in STAGES {
            let sample =
                Sample { target, llc_flags, stage, path: folder.join(format!("{target}-{stage}.mir")) };
            let (text, _) = run(sample.llc(&ir).arg(format!("-stop-before={stage}")).args(["-o", "-"]));
            // llc cannot always read back the emergency slot that it prints.
            let lines = text.split_inclusive('\n').filter(|line| !line.contains("scavengeFI:"));
            std::fs::write(&sample.path, lines.collect::<String>()).unwrap();
            // Two rounds through llc give the file the numbers that llc uses inside.
            for _ in 0..2 {
                let (text, _) = run(sample.llc(&sample.path).args(["-run-pass=none", "-o", "-"]));
                std::fs::write(&sample.path, text).unwrap();
            }
            samples.push(sample);
        }
    }
    samples
});

#[test]
fn the_verifier_accepts_what_llc_writes() {
    for sample in SAMPLES.iter() {
        run(ruleng().args(["verify", "--strict"]).arg(&sample.path));
    }
}

impl Sample {
    fn llc(&self, input: &Path) -> Command {
        let mut command = Command::new("llc-22");
        command.args(self.llc_flags.split(' ')).arg(input);
        command
    }

    /// Calls `compare` for each function with what `ruleng show` and a printing pass of `llc` say of it.
    fn compare(&self, analysis: &str, pass: &str, compare: impl Fn(&Value, &[&str])) {
        let (ours, _) =
            run(ruleng().args(["show", analysis, "--format=json", "--target", self.target]).arg(&self.path));
        let (_, theirs) =
            run(self.llc(&self.path).arg(format!("-passes=print<{pass}>")).arg("-filetype=null"));
        let (mut sections, mut name) = (BTreeMap::<_, Vec<_>>::new(), "");
        for line in theirs.lines() {
            match line.split_once(" machine function").filter(|_| !line.starts_with('#')) {
                Some((_, heading)) => name = heading.trim_matches([':', ' ', '\'']),
                None => sections.entry(name).or_default().push(line),
            }
        }
        for function in items(&serde_json::from_str(&ours).unwrap()) {
            let name = function["function"].as_str().unwrap();
            eprintln!("{pass} of {name} for {} before {}", self.target, self.stage);
            compare(function, sections.get(name).map_or(&[], Vec::as_slice));
        }
    }
}

fn ruleng() -> Command {
    Command::new(env!("CARGO_BIN_EXE_ruleng"))
}

/// Returns standard output and standard error.
fn run(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}: {err}");
    (out, err)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// The number after each `prefix` in a line.
fn numbers_after(line: &str, prefix: &str) -> Vec<u64> {
    line.split(prefix)
        .skip(1)
        .filter_map(|rest| rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok())
        .collect()
}
