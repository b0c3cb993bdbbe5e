//! How branch folding and block placement scale with a block's predecessors: `cargo bench --bench branches`.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const SIZES: [usize; 2] = [1_600, 16_000];
const RUNS: usize = 10;

/// What each predecessor of the last block does before it jumps there.
#[derive(Clone, Copy, Debug)]
enum Arm {
    Empty,
    Distinct,
    CommonTail,
}

/// How control reaches the arms.
#[derive(Clone, Copy, Debug)]
enum Dispatch {
    Tests,
    Table,
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("input.mir");
    println!("{:<36}{:>10}{:>10}{:>7}", "predecessors, less start-up", SIZES[0], SIZES[1], "ratio");
    for pass in ["branch-folding", "block-placement"] {
        for dispatch in [Dispatch::Tests, Dispatch::Table] {
            for arm in [Arm::Empty, Arm::Distinct, Arm::CommonTail] {
                let [start_up, few, many] = [1, SIZES[0], SIZES[1]].map(|arms| {
                    std::fs::write(&input, function(dispatch, arm, arms)).unwrap();
                    (0..RUNS).map(|_| time(pass, &input)).min().unwrap()
                });
                let (few, many) = (few.saturating_sub(start_up), many.saturating_sub(start_up));
                let label = format!("{pass} {dispatch:?} {arm:?}");
                println!("{label:<36}{few:>10.1?}{many:>10.1?}{:>7.1}", many.div_duration_f64(few));
            }
        }
    }
}

/// CPU time, which other work on the machine disturbs less than it does the clock.
fn time(pass: &str, input: &Path) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruleng"));
    command.args(["apply", "--target", "x86-64", pass]).arg(input);
    let usage = wait4::Wait4::wait4(command.stdout(Stdio::null()).spawn().unwrap()).unwrap();
    assert!(usage.status.success());
    usage.rusage.utime + usage.rusage.stime
}

/// Arm `n` is block `2n + 1`. Block `2n` tests for it, unless block 0 jumps through a table.
fn function(dispatch: Dispatch, arm: Arm, arms: usize) -> String {
    const LIVE_INS: &str = "    liveins: $rdi, $rsi\n";
    let store = |offset: usize| format!("    MOV32mr $rsi, 1, $noreg, {offset}, $noreg, $edi\n");
    let join = 2 * arms;
    let mut text = "---\nname: f\ntracksRegLiveness: true\n".to_owned();
    if let Dispatch::Table = dispatch {
        let list = |quote| (0..arms).map(|n| format!("{quote}%bb.{}{quote}", 2 * n + 1)).collect::<Vec<_>>();
        let (entries, successors) = (list("'").join(", "), list("").join(", "));
        _ = writeln!(text, "jumpTable:\n  kind: block-address\n  entries:");
        _ = writeln!(text, "    - {{ id: 0, blocks: [ {entries} ] }}\nbody: |\n  bb.0:");
        _ = writeln!(text, "    successors: {successors}");
        _ = writeln!(text, "{LIVE_INS}    JMP64m $noreg, 8, $rdi, %jump-table.0, $noreg");
    } else {
        text += "body: |\n";
    }
    for n in 0..arms {
        if let Dispatch::Tests = dispatch {
            _ = writeln!(
                text,
                "  bb.{}:\n    successors: %bb.{}(1), %bb.{}(9999)",
                2 * n,
                2 * n + 1,
                2 * n + 2
            );
            _ = writeln!(text, "{LIVE_INS}    CMP32ri $edi, {n}, implicit-def $eflags");
            _ = writeln!(text, "    JCC_1 %bb.{}, 5, implicit $eflags", 2 * n + 2);
        }
        let code = match arm {
            Arm::Empty => String::new(),
            Arm::Distinct => store(16 + 4 * n),
            Arm::CommonTail => [16 + 4 * n, 0, 4, 8].map(store).concat(),
        };
        _ = writeln!(text, "  bb.{}:\n{LIVE_INS}{code}    JMP_1 %bb.{join}", 2 * n + 1);
    }
    text + &format!("  bb.{join}:\n{LIVE_INS}{}    RET64\n...\n", store(12))
}
