//! Past a limit, a target file is refused with the name of the flag that raises it.

use crate::folder::Folder;

fn target(fields: &str) -> String {
    format!("(version: 1, family: \"toy\", {fields})")
}

#[track_caller]
fn check(folder: &Folder, flag: &str, enough: u32) {
    folder.run("check 0.ron").expect(2, &["the limit of", flag]);
    folder.run(&format!("check 0.ron {flag} {enough}")).expect(0, &[]);
}

#[test]
fn bytes_count_over_all_files() {
    let part = format!("(version: 1) // {}\n", "x".repeat(600));
    let folder = Folder::with(&[
        ("0.ron", &target("include: [\"a.ron\", \"b.ron\"]")),
        ("a.ron", &part),
        ("b.ron", &part),
    ]);
    folder
        .run("check 0.ron --max-target-bytes 1000")
        .expect(2, &["b.ron", "limit of 1000", "--max-target-bytes"]);
    folder.run("check 0.ron --max-target-bytes 2000").expect(0, &[]);
}

#[test]
fn a_chain_of_files() {
    let folder = Folder::with(&[("999.ron", &target(""))]);
    for number in 0..999 {
        folder.write(&format!("{number}.ron"), &target(&format!("extends: \"{}.ron\"", number + 1)));
    }
    check(&folder, "--max-target-depth", 1000);
}

#[test]
fn many_files() {
    let names = vec!["\"a.ron\""; 1001].join(", ");
    let folder =
        Folder::with(&[("0.ron", &target(&format!("include: [{names}]"))), ("a.ron", "(version: 1)")]);
    check(&folder, "--max-target-files", 1001);
}

#[test]
fn a_large_count() {
    let folder = Folder::with(&[("0.ron", &target(r#"registers: [(name: "r{0}", count: 65536)]"#))]);
    folder.run("check 0.ron").expect(2, &["0.ron:1:", "out of range", "at most 65535"]);
}

#[test]
fn a_mistake_in_every_entry_gets_a_hundred_warnings() {
    let opcodes = r#"(names: "A"), "#.repeat(300);
    let folder = Folder::with(&[("0.ron", &target(&format!("opcodes: [{opcodes}]")))]);
    let said = folder.run("check 0.ron").expect(0, &["has more warnings"]).stderr;
    assert_eq!(said.matches("warning:").count(), 100);
}

#[test]
fn work_on_few_large_entries_counts() {
    let fewer = r#""x": [], "#.repeat(100);
    let fields = format!(r#"facts: {{"x": [[{}]]}}, fewer_facts: {{{fewer}}}"#, "1, ".repeat(1000));
    let folder = Folder::with(&[("0.ron", &target(&fields))]);
    folder.run("check 0.ron --max-target-entries 100000").expect(2, &["the limit of 100000"]);
    folder.run("check 0.ron").expect(0, &[]);
}

#[test]
fn nested_values() {
    let nested = |depth| target(&format!("facts: {{\"a\": {}{}}}", "[".repeat(depth), "]".repeat(depth)));
    let folder = Folder::with(&[("0.ron", &nested(200)), ("deep.ron", &nested(100_000))]);
    check(&folder, "--max-target-nesting", 512);
    folder.run("check deep.ron --max-target-nesting 512").expect(2, &["no further"]);
}

#[test]
fn short_files_that_expand_without_end() {
    let list = |count, item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
    let family = r#"registers: [(name: "r{0}", count: 60000)]"#;
    let names = list(20_000, &|at| format!("OP{at}")).replace(',', "");
    for fields in [
        format!("registers: [(name: \"{}{{0}}\", count: 60000)]", "r".repeat(100_000)),
        format!(
            "registers: [(name: \"r{{0}}\", count: 30000, units: [{}])]",
            list(30_000, &|at| format!("({at}, 1)"))
        ),
        format!("{family}, reserved: [{}]", list(50_000, &|_| "\"r0 x60000\"".into())),
        format!(
            "opcodes: [(names: \"{names}\")], opcode_sets: {{\"a\": [{}]}}",
            list(50_000, &|_| "\"*\"".into())
        ),
    ] {
        let folder = Folder::with(&[("0.ron", &target(&fields))]);
        folder
            .run("check 0.ron --max-target-entries 1000000")
            .expect(2, &["expands to", "--max-target-entries"]);
    }
}
