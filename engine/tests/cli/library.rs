//! The public API, as another program uses it.

use ruleng::Passes;

use crate::folder::Folder;

fn function(instruction: &str) -> String {
    format!("name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {instruction}\n    RET64\n")
}

#[test]
fn a_small_stack_will_do() {
    let rules = format!(
        "language 1\nimport \"lib/stages.rules\"\npass p {{ require {}0 == 0 else \"odd\" }}",
        "~".repeat(490)
    );
    let folder = Folder::with(&[("p.rules", &rules), ("t.ron", "(version: 1, extends: \"x86-64\")")]);
    let passes = Passes::new([folder.path().join("p.rules"), "examples/dead-code".into()])
        .target(folder.path().join("t.ron").to_str().unwrap());
    let apply = move || passes.apply("f.mir", &function("%0:gr32 = MOV32ri 1"));
    let output = std::thread::Builder::new().stack_size(32 << 10).spawn(apply).unwrap().join().unwrap();
    assert!(!output.unwrap().mir.contains("MOV32ri"));
}

#[test]
fn an_unknown_opcode_is_kept_on_request() {
    let (passes, mir) = (Passes::new(["examples/dead-code"]).target("x86-64"), function("%0:gr32 = NEWER 1"));
    assert!(passes.apply("f.mir", &mir).is_err());
    assert!(passes.allow_unknown().apply("f.mir", &mir).unwrap().mir.contains("NEWER"));
}

#[test]
fn a_file_without_functions_gets_a_warning() {
    let output = Passes::new(["examples/dead-code"]).target("x86-64").apply("f.mir", "").unwrap();
    assert_eq!(output.messages[0].message(), "f.mir has no machine functions");
}
