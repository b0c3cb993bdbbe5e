//! Files that are too large to hold, and the limits on MIR.

use std::io::Write;
use std::process::Stdio;

use crate::folder::Folder;

const X86: &str = "--target x86-64";
const DROP: &str =
    "language 1\npass drop { for i in instructions(NOOP) + instructions(MOV32ri) { erase(i) } }";

/// Six lines, and a comment that takes up room.
fn function(index: usize, code: &str, room: usize) -> String {
    format!("---\nname: f{index}\nbody: |\n  bb.0:\n    {code} ; {}\n...\n", "x".repeat(room))
}

fn module(count: usize, room: usize, code: impl Fn(usize) -> &'static str) -> String {
    (0..count).map(|index| function(index, code(index), index * 7919 % room)).collect()
}

#[test]
fn results_and_messages_keep_their_order_on_any_number_of_threads() {
    let text = module(300, 30_000, |index| if index % 7 == 3 { "MOV32ri 1" } else { "RET64" });
    let folder =
        Folder::with(&[("in.mir", &text), ("idle.rules", "language 1\npass idle { }"), ("drop.rules", DROP)]);
    for command in [
        "apply idle.rules",
        "apply drop.rules --diff --report -",
        "verify",
        "show cfg --format json",
        "equiv --format json in.mir",
    ] {
        let [one, many] = [1, 5].map(|jobs| folder.run(&format!("{command} in.mir {X86} -j{jobs}")));
        assert_eq!((one.status, &one.stdout, &one.stderr), (many.status, &many.stdout, &many.stderr));
        if command.contains("json") {
            let rows: Vec<serde_json::Value> = serde_json::from_str(&many.stdout).unwrap();
            assert!(rows.len() == 300 && rows[299]["function"] == "f299", "{}", rows[299]);
        } else {
            let lines = many.stderr.split("in.mir:").skip(1).map(|rest| rest.split(':').next().unwrap());
            let mut lines: Vec<usize> = lines.map(|line| line.parse().unwrap()).collect();
            lines.dedup();
            assert_eq!(lines, (3..300).step_by(7).map(|index| 6 * index + 5).collect::<Vec<_>>());
        }
    }
}

#[test]
fn the_first_of_late_errors_is_placed_and_nothing_is_written() {
    let text = module(600, 30_000, |index| if index >= 580 { "RET64 $eaxx" } else { "RET64" });
    let folder = Folder::with(&[("in.mir", &text), ("out.mir", "earlier")]);
    for options in ["-j1", "-j4", "-o out.mir"] {
        folder.run(&format!("print in.mir {X86} {options}")).expect(2, &["in.mir:3485:11"]);
    }
    assert_eq!(folder.read("out.mir"), "earlier");
}

#[test]
fn a_large_module_is_compared_and_rewritten() {
    let text = module(400, 30_000, |index| if index % 50 == 49 { "NOOP" } else { "RET64" });
    let folder = Folder::with(&[("in.mir", &text), ("drop.rules", DROP)]);
    let diff =
        folder.run(&format!("apply drop.rules in.mir {X86} --diff --report page -j2")).expect(0, &[]).stdout;
    let headers: Vec<_> = diff.lines().filter(|line| line.starts_with("@@")).collect();
    assert_eq!((headers.len(), headers[1], headers[7]), (8, "@@ -596,7 +595,6 @@", "@@ -2396,5 +2389,4 @@"));
    let page = folder.read("page");
    let count = |text| page.matches(text).count();
    assert_eq!((count("class=\"function\""), count("class=\"function\" open"), count("f48, f50")), (8, 3, 1));
    folder.run(&format!("apply drop.rules in.mir {X86} --in-place -j2")).expect(0, &["rewrote 1"]);
    assert!(folder.read("in.mir") == text.replace("NOOP ", ""));
}

#[test]
fn a_large_module_goes_from_a_pipe_to_a_pipe() {
    let name = "f".repeat(10_000);
    let printed = |index| {
        format!("---\nname:            {name}{index}\nbody:             |\n  bb.0:\n    RET64\n...\n")
    };
    let text: String = (0..500).map(printed).collect();
    let folder = Folder::with(&[]);
    for scratch in [folder.path(), &folder.path().join("missing")] {
        let mut command = folder.command(&format!("print - {X86}"));
        let mut child =
            command.env("TMPDIR", scratch).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        assert!(child.wait_with_output().unwrap().stdout == text.as_bytes());
    }
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn a_long_key_is_not_paid_for_with_each_item() {
    let text = |bytes| format!("name: f\n{}: [{}1]\n...\n", "k".repeat(bytes), "1, ".repeat(5000));
    let folder = Folder::with(&[("in.mir", &text(1024)), ("longer.mir", &text(1025))]);
    let printed = folder.run(&format!("print in.mir {X86}")).expect(0, &[]).stdout;
    assert!(printed.len() < 3 * text(1024).len() && printed.matches('1').count() == 5001);
    folder.run(&format!("print longer.mir {X86}")).expect(2, &["longer.mir:2:1", "at most 1024 bytes"]);
}

#[test]
fn each_limit_names_the_flag_that_changes_it() {
    let nested = format!("name: f\nx: {}{}\n...\n", "[".repeat(70), "]".repeat(70));
    for (text, flag, too_low, enough) in [
        (function(0, "RET64", 0), "--max-mir-bytes", 40, 50),
        (function(0, "RET64", 100_000), "--max-document-bytes", 100_000, 100_050),
        (nested, "--max-yaml-nesting", 70, 71),
        ("name: f\nx: { a: 1, b: 2, c: 3 }\n...\n".to_owned(), "--max-yaml-keys", 2, 3),
        (function(0, "%9:gr32 = IMPLICIT_DEF", 0), "--max-register-number", 8, 9),
        ("name: f\nregisters: [ { id: 9, class: gr8 } ]\n...\n".to_owned(), "--max-register-number", 8, 9),
        (function(0, "bb.9:", 0), "--max-block-number", 8, 9),
    ] {
        let folder = Folder::with(&[("in.mir", &text)]);
        let run = |limit| folder.run(&format!("print in.mir {X86} {flag} {limit}"));
        run(too_low).expect(2, &[&format!("limit of {too_low}"), flag]);
        run(enough).expect(0, &[]);
    }
}
