//! `ruleng equiv`.

use crate::folder::{Folder, Ran};

/// A file with a function for each pair of a name and the instruction that computes its result.
fn file(functions: &[(&str, &str)]) -> String {
    let function = |&(name, instruction): &(&str, &str)| {
        format!(
            "---\nname: {name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $edi, $esi\n    \
             $eax = {instruction}\n    RET64 $eax\n...\n"
        )
    };
    functions.iter().map(function).collect()
}

fn run(after: &[(&str, &str)], options: &str) -> Ran {
    let before = file(&[("f", "COPY $edi"), ("g", "NOT32r $edi")]);
    let folder = Folder::with(&[("a.mir", &before), ("b.mir", &file(after))]);
    folder.run(&format!("equiv --target x86-64 a.mir b.mir {options}"))
}

#[test]
fn functions_are_paired_by_name() {
    let ran = run(&[("g", "NOT32r $edi"), ("f", "COPY killed $edi")], "").expect(0, &[]);
    assert_eq!(ran.stdout, "f: same\ng: same\n");
}

#[test]
fn a_difference_is_shown_in_both_files_and_outweighs_doubt() {
    let ran = run(&[("f", "COPY $edi"), ("g", "NOT32r $esi"), ("h", "COPY $edi")], "");
    let expected = "f: same
g: differs: an input of `NOT32r` is from the incoming `$edi` in the original, and from the incoming `$esi` in the rewrite
  a.mir:16: bb.0: $eax = NOT32r $edi
  b.mir:16: bb.0: $eax = NOT32r $esi
h: unknown: a.mir has no such function
";
    assert_eq!((ran.status, &*ran.stdout), (Some(1), expected));
}

#[test]
fn a_lost_function_differs() {
    let ran = run(&[("f", "COPY $edi")], "");
    assert_eq!((ran.status, &*ran.stdout), (Some(1), "f: same\ng: differs: b.mir has no such function\n"));
}

#[test]
fn json_has_a_record_for_each_function() {
    let ran = run(&[("f", "COPY $edi"), ("g", "BSWAP32r $edi")], "--format json");
    let rows: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(ran.status, Some(3));
    assert_eq!([&rows[0]["verdict"], &rows[1]["verdict"], &rows[1]["function"]], ["same", "unknown", "g"]);
    assert_eq!(rows[1]["after"]["line"], 17);
}

#[test]
fn bad_input_gives_no_verdicts() {
    run(&[("f", "COPY $edi"), ("g", "NOT32r $edj")], "").expect(2, &["b.mir:16", "edj"]);
    Folder::with(&[]).run("equiv - -").expect(2, &["standard input"]);
}

#[test]
fn no_value_outlasts_a_jump_that_writes_its_register() {
    let target =
        r#"(version: 1, extends: "x86-64", opcodes: [(names: "JMP_1", like: "JMP_1", writes: "rcx")])"#;
    let status = |register: &str, first: &str, second: &str| {
        let function = |first, second| {
            format!(
                "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $edi\n    {register} = COPY $edi\n    \
                 {first}\n  bb.1:\n    {second}\n  bb.2:\n    $eax = NOT32r {register}\n    RET64 $eax\n"
            )
        };
        let files = [("t.ron", target), ("a.mir", &function("", "")), ("b.mir", &function(first, second))];
        Folder::with(&files).run("equiv --target t.ron a.mir b.mir").status
    };
    let jump = "JMP_1 %bb.2, implicit-def $rcx";
    for (first, second) in [(jump, ""), ("", jump)] {
        assert_eq!(["$ecx", "$edx"].map(|it| status(it, first, second)), [Some(1), Some(0)]);
    }
}
