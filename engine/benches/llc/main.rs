//! CPU time and peak memory of ruleng beside `llc-22`, on Lua and zlib from their crates.
//!
//! `cargo bench --bench llc [-- PASS...]` needs `clang-22` and `llc-22`, and for the table `start-up` also `llc-19`. Inputs are
//! kept under Cargo's target folder.

mod start_up;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const SOURCES: &str = "[package]\nname = \"sources\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n\
    [dependencies]\nlua-src = \"=547.0.0\"\nlibz-sys = \"=1.1.22\"\n";
const ZLIB: &str = "libz-sys/src/zlib";

/// The name, the folder of its sources, and the flags of `clang`. The IR records the target for `llc`.
const PROGRAMS: [(&str, &str, &[&str]); 3] = [
    ("Lua, X86-64", "lua-src/lua-5.4.7", &["--target=x86_64-linux-gnu"]),
    ("zlib, Hexagon", ZLIB, &["--target=hexagon-linux-musl", "-mv68", "-mhvx", "-ffreestanding", "-DZ_SOLO"]),
    (
        "zlib, gfx908",
        ZLIB,
        &["--target=amdgcn-amd-amdhsa", "-mcpu=gfx908", "-nogpulib", "-ffreestanding", "-DZ_SOLO"],
    ),
];

/// Our name, LLVM's name, a part of the pass's line in `-time-passes`, and whether it is for AMDGPU only.
const PASSES: [(&str, &str, &str, bool); 10] = [
    ("print", "none", "", false),
    ("phi-elimination", "phi-node-elimination", "Eliminate PHI", false),
    ("lower-control-flow", "si-lower-control-flow", "Lower control flow", true),
    ("two-address", "twoaddressinstruction", "Two-Address", false),
    ("coalesce", "register-coalescer", "Register Coalescer", false),
    ("rename-subregs", "rename-independent-subregs", "Rename Disconnected", false),
    ("sgpr-spill", "si-lower-sgpr-spills", "SGPR spill", true),
    ("frame-lowering", "prologepilog", "Prologue/Epilogue", false),
    ("branch-folding", "branch-folder", "Control Flow Optimizer", false),
    ("block-placement", "block-placement", "Block Placement", false),
];

/// Summed CPU seconds, and the highest peak of memory in MiB.
#[derive(Clone, Copy, Default)]
struct Cost {
    seconds: f64,
    memory: f64,
}

impl Cost {
    fn add(&mut self, other: Self) {
        (self.seconds, self.memory) = (self.seconds + other.seconds, self.memory.max(other.memory));
    }
}

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("llc-bench");
    fs::create_dir_all(&root).unwrap();
    std::env::set_current_dir(&root).unwrap();
    println!(
        "| Pass | Program | ruleng, ms | llc, ms | Times faster | Rules, ms | llc's line, ms | Times slower \
         | Flags, ms | llc's analyses, ms | Memory, MiB | llc, MiB |
|---|---|{}",
        "--:|".repeat(10)
    );
    let tiny =
        vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots/sgpr-spill/physical-lanes.mir"); 50];
    compare(PASSES[6], "50 runs on one tiny file", &tiny, &["-mcpu=gfx908"]);
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|it| it == name);
    for pass in PASSES.into_iter().filter(|pass| is_wanted(pass.0)) {
        for (name, folder, flags) in
            PROGRAMS.into_iter().filter(|program| !pass.3 || program.0.contains("gfx"))
        {
            let cpu: Vec<_> = flags.iter().copied().filter(|flag| flag.starts_with("-mcpu")).collect();
            let stop = if pass.0 == "print" { "register-coalescer" } else { pass.1 };
            let inputs = compile(name, folder, flags).into_iter().map(|ir| {
                let mir = ir.with_extension(format!("{stop}.mir"));
                let cut = made(
                    &mir.with_extension("cut"),
                    Command::new("llc-22").args(&cpu).arg(format!("-stop-before={stop}")).arg(&ir),
                );
                // `llc` cannot read all that it prints.
                made(&mir, Command::new(env!("CARGO_BIN_EXE_ruleng")).args(["apply", "llc/repair"]).arg(cut))
            });
            compare(pass, name, &inputs.collect::<Vec<_>>(), &cpu);
        }
    }
    if is_wanted("start-up") {
        start_up::print_table();
    }
}

fn compare(
    (ours, theirs, title, _): (&str, &str, &str, bool),
    program: &str,
    inputs: &[PathBuf],
    cpu: &[&str],
) {
    let ruleng = env!("CARGO_BIN_EXE_ruleng");
    // `llc` splits edges for PHIs only if these analyses are at hand.
    let run_pass = format!(
        "-run-pass={}{theirs}",
        if ours == "phi-elimination" { "livevars,machine-loops," } else { "" }
    );
    let llc_arguments = [cpu, &[&run_pass]].concat();
    let own_arguments: &[_] = if ours == "print" { &["print"] } else { &["apply", ours] };
    // The two take turns, so that whatever else the machine does slows both.
    let (mut own, mut llc) = (Cost::default(), Cost::default());
    for input in inputs {
        own.add(cost(ruleng, own_arguments, input));
        llc.add(cost("llc-22", &llc_arguments, input));
    }
    let alone = if title.is_empty() {
        " | | | | ".to_owned()
    } else {
        let sum = |times: &dyn Fn(&Path) -> [f64; 2]| {
            inputs.iter().map(|input| times(input)).fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]])
        };
        let [rules, flags] = sum(&|input| times_in_ruleng(ours, input));
        let [line, analyses] = sum(&|input| times_in_llc(&llc_arguments, input, title));
        format!("{rules:.2} | {line:.2} | {:.1} | {flags:.1} | {analyses:.1}", rules / line)
    };
    let times =
        format!("{:.0} | {:.0} | {:.1}", own.seconds * 1e3, llc.seconds * 1e3, llc.seconds / own.seconds);
    println!("| {ours} | {program} | {times} | {alone} | {:.0} | {:.0} |", own.memory, llc.memory);
}

/// The IR of each file of a program.
fn compile(name: &str, folder: &str, flags: &[&str]) -> Vec<PathBuf> {
    if !Path::new("vendor").exists() {
        fs::write("Cargo.toml", SOURCES).and_then(|()| fs::write("lib.rs", "")).unwrap();
        let vendor =
            Command::new(env!("CARGO")).args(["vendor", "--quiet", "--respect-source-config"]).status();
        assert!(vendor.unwrap().success());
    }
    let out = PathBuf::from(name.replace(", ", "-"));
    fs::create_dir_all(&out).unwrap();
    let mut sources: Vec<_> =
        Path::new("vendor").join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    // zlib's files for gzip need a C library.
    sources.retain(|path| {
        path.extension().is_some_and(|it| it == "c") && !path.to_string_lossy().contains("/gz")
    });
    sources.retain(|path| !path.to_string_lossy().contains("compr"));
    sources.sort();
    let compile = |source: &PathBuf| {
        let ir = out.join(source.file_name().unwrap()).with_extension("ll");
        made(&ir, Command::new("clang-22").args(["-O2", "-w", "-S", "-emit-llvm"]).args(flags).arg(source))
    };
    sources.iter().map(compile).collect()
}

fn made(path: &Path, command: &mut Command) -> PathBuf {
    assert!(path.exists() || command.arg("-o").arg(path).status().unwrap().success(), "{command:?}");
    path.to_owned()
}

fn cost(program: &str, arguments: &[&str], input: &Path) -> Cost {
    let mut command = Command::new(program);
    command.args(arguments).arg(input).args(["-o", "out.mir"]).stderr(Stdio::null());
    let usage = wait4::Wait4::wait4(command.spawn().unwrap()).unwrap();
    assert!(usage.status.success(), "{command:?}");
    let seconds = (usage.rusage.utime + usage.rusage.stime).as_secs_f64();
    Cost { seconds, memory: usage.rusage.maxrss as f64 / f64::from(1 << 20) }
}

fn report(program: &str, arguments: &[&str], input: &Path) -> String {
    let output = Command::new(program).args(arguments).arg(input).args(["-o", "out.mir"]).output().unwrap();
    String::from_utf8_lossy(&output.stderr).to_lowercase()
}

/// The milliseconds of the rules, and of the flags.
fn times_in_ruleng(pass: &str, input: &Path) -> [f64; 2] {
    let report = report(env!("CARGO_BIN_EXE_ruleng"), &["apply", pass, "-j1", "--time-passes"], input);
    let mut numbers = report.lines().last().unwrap().split_whitespace();
    [(); 2].map(|()| numbers.next().unwrap().parse().unwrap())
}

/// The wall milliseconds on the pass's own line of `-time-passes`, and on those of the analyses that it needs.
fn times_in_llc(arguments: &[&str], input: &Path, title: &str) -> [f64; 2] {
    let report = report("llc-22", &[arguments, &["-time-passes"]].concat(), input);
    let (mut total, mut rows) = (0.0, Vec::new());
    for line in report.lines() {
        let Some((before, inside)) = line.rsplit_once('(') else { continue };
        let number = |text: Option<&str>| text.and_then(|text| text.trim().parse::<f64>().ok());
        if let Some(seconds) = number(inside.strip_suffix("wall clock)")) {
            total = seconds;
        } else if let Some(seconds) = number(before.split_whitespace().last())
            && let Some(percent) = number(inside.split('%').next())
        {
            // The seconds are rounded to 0.1 ms. In a short run the share of the total is finer.
            rows.push((line, if total < 0.1 { total * percent / 100.0 } else { seconds }));
        }
    }
    let sum = |titles: &[&str]| -> f64 {
        let chosen = rows.iter().filter(|(line, _)| titles.iter().any(|title| line.contains(title)));
        chosen.map(|(_, seconds)| seconds * 1e3).sum()
    };
    [sum(&[&title.to_lowercase()]), sum(&["analysis", "construction", "numbering"])]
}
