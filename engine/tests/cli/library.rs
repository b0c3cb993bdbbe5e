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

#[test]
fn a_comment_names_the_target_unless_the_caller_does() {
    let rules = "language 1\nfact wave_size: int = 0\npass p { warn(entry(), \"{wave_size}\") }";
    let folder = Folder::with(&[
        ("p.rules", rules),
        ("t.ron", r#"(version: 1, extends: "gfx803", facts: {"wave_size": 7})"#),
    ]);
    let (passes, name) = (Passes::new([folder.path().join("p.rules")]), folder.path().join("f.mir"));
    let said = |passes: &Passes, target| {
        let mir = format!("# TARGET: {target}\nname: f\nbody: |\n  bb.0:\n");
        let messages = passes.apply(name.to_str().unwrap(), &mir).unwrap().messages;
        messages.last().unwrap().message().to_owned()
    };
    assert_eq!([said(&passes, "gfx803"), said(&passes, "t.ron")], ["p: 64", "p: 7"]);
    assert_eq!(said(&passes.target("x86-64"), "gfx803"), "p: 0");
}

#[test]
fn an_error_is_followed_by_the_warnings_that_led_to_it() {
    let rules = "language 1\npass p { warn(entry(), \"odd\")\nrefuse(entry(), \"no\") }";
    let folder = Folder::with(&[("p.rules", rules)]);
    let passes = Passes::new([folder.path().join("p.rules")]).target("x86-64");
    let messages = passes.apply("f.mir", &function("NOOP")).unwrap_err();
    assert_eq!(messages.iter().map(|it| it.message()).collect::<Vec<_>>(), ["p: no", "p: odd"]);
}
