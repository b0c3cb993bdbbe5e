//! Generated functions are valid for LLVM, and the equivalence checker proves what LLVM's passes make of them.

use std::io::Write;
use std::process::Command;

use ruleng::internals::checkers::equiv::{Checker, Verdict};
use ruleng::internals::checkers::generate::{self, Stage};
use ruleng::internals::diagnostic::Source;
use ruleng::internals::mir::{Function, Module};
use ruleng::internals::target::Target;

/// `SEEDS=N` in the environment asks for more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(8, |count| count.parse().expect("SEEDS is a number"))
}

/// What `llc` makes of MIR. It verifies what it reads.
fn llc(target: &Target, arguments: &[&str], text: &str) -> String {
    let mut file = tempfile::Builder::new().suffix(".mir").tempfile().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let mut command = Command::new("llc-22");
    command.args(&target.info().llc_flags).args(arguments);
    let output = command.args(["-o", "-"]).arg(file.path()).output().unwrap();
    assert!(
        output.status.success(),
        "{arguments:?} on {target:?}: {}\n{text}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn functions(target: &Target, text: &str) -> Vec<Function> {
    let module = Module::read(Source::new("generated.mir", text)).unwrap();
    (0..module.function_count())
        .map(|index| module.function(index, target, &mut Vec::new()).unwrap())
        .collect()
}

fn check(stage: Stage, passes: &str) {
    for info in Target::shipped_infos() {
        let target = Target::shipped(&info.name).unwrap();
        let checker = Checker::new(&target).unwrap();
        for seed in seeds() {
            let text = generate::module(&target, seed, stage);
            let output = llc(&target, &[&format!("-run-pass={passes}")], &text);
            for (before, after) in functions(&target, &text).iter().zip(&functions(&target, &output)) {
                let verdict = checker.compare(before, after);
                assert_eq!(
                    verdict,
                    Verdict::Same,
                    "{target:?}, seed {seed}, {}\n{text}{output}",
                    before.name
                );
            }
        }
    }
}

#[test]
fn live_ranges_pass_the_verifier() {
    for info in Target::shipped_infos() {
        let target = Target::shipped(&info.name).unwrap();
        for seed in seeds() {
            let text = generate::module(&target, seed, Stage::OutOfSsa);
            let output = llc(&target, &["-run-pass=liveintervals", "-verify-machineinstrs"], &text);
            assert_eq!(functions(&target, &output).len(), functions(&target, &text).len());
        }
    }
}

#[test]
fn ssa_is_taken_to_coalesced_code() {
    check(Stage::Ssa, "livevars,machine-loops,phi-node-elimination,twoaddressinstruction,register-coalescer");
}

#[test]
fn code_out_of_ssa_is_coalesced_and_renamed() {
    check(Stage::OutOfSsa, "register-coalescer,rename-independent-subregs");
}

#[test]
fn allocated_code_has_its_branches_folded() {
    check(Stage::Allocated, "branch-folder");
}

#[test]
fn allocated_code_has_its_blocks_placed() {
    check(Stage::Allocated, "block-placement");
}
