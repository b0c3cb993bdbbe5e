//! How coalescing scales with a chain of copies, each followed by a tied add: `cargo bench --bench coalesce`.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SIZES: [usize; 2] = [10_000, 100_000];
const RUNS: usize = 5;

fn main() {
    println!("{:<24}{:>10}{:>10}{:>7}", "copies, less start-up", SIZES[0], SIZES[1], "ratio");
    for (label, per_block) in [("in one block", usize::MAX), ("ten to a block", 10)] {
        let [start_up, few, many] = [1, SIZES[0], SIZES[1]].map(|copies| {
            let input = chain(copies, per_block);
            (0..RUNS).map(|_| time(&input)).min().unwrap()
        });
        let (few, many) = (few.saturating_sub(start_up), many.saturating_sub(start_up));
        println!("{label:<24}{few:>10.1?}{many:>10.1?}{:>7.1}", many.div_duration_f64(few));
    }
}

fn time(input: &str) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruleng"));
    command
        .args(["apply", "--target", "x86-64", "coalesce", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let elapsed = start.elapsed();
    let left = String::from_utf8_lossy(&output.stdout).matches("= COPY").count();
    assert_eq!(left, 2, "only the copies from `$edi` and to `$eax` should remain");
    elapsed
}

fn chain(copies: usize, per_block: usize) -> String {
    let mut text = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $edi\n".to_owned();
    text += "    %0:gr32 = COPY $edi\n";
    for n in 1..=copies {
        if n % per_block == 0 {
            _ = writeln!(text, "  bb.{}:", n / per_block);
        }
        _ = writeln!(text, "    %{n}:gr32 = COPY %{}", n - 1);
        _ = writeln!(text, "    %{n}:gr32 = ADD32ri %{n}, 1, implicit-def dead $eflags");
    }
    text + &format!("    $eax = COPY %{copies}\n    RET64 implicit $eax\n...\n")
}
