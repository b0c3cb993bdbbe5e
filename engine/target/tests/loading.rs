use std::sync::Arc;

use super::shipped;
use crate::target::*;

/// Loads the first of these files.
fn load(files: &[(&str, &str)]) -> Result<Arc<Target>, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    Target::load(&folder.path().join(files[0].0))
}

/// The manual's example under this heading.
fn example(heading: &str) -> &'static str {
    let section = include_str!("../../../docs/targets.md").split_once(heading).unwrap().1;
    section.split_once("```ron").unwrap().1.split_once("```").unwrap().0
}

/// Loads a file that extends the manual's toy target with these fields.
fn toy_with(fields: &str) -> Result<Arc<Target>, LoadError> {
    let text = format!("(version: 1, extends: \"toy.ron\",\n{fields})");
    load(&[("mine.ron", &text), ("toy.ron", example("## A target from nothing"))])
}

#[track_caller]
fn check_error(result: Result<Arc<Target>, LoadError>, marked: &str, message: &str) {
    let error = result.expect_err(message);
    assert!(error.to_string().contains(message), "{error}");
    assert_eq!(&error.text[error.span.clone().unwrap()], marked, "{error}");
}

#[test]
fn a_fault_in_a_string_with_an_escape_has_a_place() {
    let fields = r#"opcodes: [(names: "A\tB", ins: "word\tword"), (names: "C", ins: "word\twrod")]"#;
    check_error(toy_with(fields), r#""word\twrod""#, "`wrod`");
}

#[test]
fn a_target_starts_from_the_facts_of_its_architecture() {
    let tail_calls =
        |fields| toy_with(fields).unwrap().fact("unrecorded_tail_calls").map(|it| it.to_string());
    assert_eq!(tail_calls(r#"architectures: ["toy"]"#), None);
    assert_eq!(tail_calls(r#"architectures: ["toy", "i686"]"#).unwrap(), r#"["TCRETURN"]"#);
    assert!(tail_calls(r#"llc_flags: ["-O2", "-mtriple=i386-linux-gnu"]"#).is_some());
    let more = r#"architectures: ["i386"], more_facts: {"unrecorded_tail_calls": ["LEAP"]}"#;
    assert_eq!(tail_calls(more).unwrap(), r#"["TCRETURN", "LEAP"]"#);
    assert_eq!(tail_calls(r#"architectures: ["i386"], facts: {"unrecorded_tail_calls": []}"#).unwrap(), "[]");
}

#[test]
fn a_missing_release_has_a_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.ron");
    std::fs::write(&path, r#"(version: 1, extends: "x86-64", releases: {7: "gone.ron"})"#).unwrap();
    check_error(Target::load(&path).unwrap().for_release(7).unwrap(), "gone.ron", "there is no file");
}

#[test]
fn a_target_from_nothing() {
    let t = toy_with("").unwrap();
    let register = |name| t.register(name).unwrap();
    let (pair, hi) = (t.class("pair").unwrap(), t.subreg("hi").unwrap());
    assert_eq!((t.info().name.as_str(), t.info().family.as_str()), ("mine", "toy"));
    assert_eq!(t.sub_register(register("r4_r5"), hi), Some(register("r5")));
    assert_eq!(t.super_registers(register("r5")).collect::<Vec<_>>(), [register("r4_r5")]);
    assert_eq!(t.unit_lanes(register("r4_r5")), [LaneMask(1), LaneMask(2)]);
    assert!(t.overlaps(register("r4_r5"), register("r4")) && !t.overlaps(register("r4_r5"), register("r6")));
    assert_eq!(t.subreg_class(pair, hi), t.class("word"));
    let expected = ClassDesc {
        bits: 64,
        spill_size: 8,
        spill_align: 8,
        lanes: LaneMask(3),
        allocatable: true,
        disjoint_subregs: true,
    };
    assert_eq!(*t.class_desc(pair), expected);
    assert_eq!(t.desc(t.opcode("AND").unwrap()).operands[1].tied_to, Some(0));
}

#[test]
fn extending_a_shipped_target() {
    let t = load(&[("mine.ron", example("## Extending a target"))]).unwrap();
    let (mix, xor) = (t.opcode("V_MIX_B32_e32").unwrap(), t.opcode("V_XOR_B32_e32").unwrap());
    assert_eq!(t.desc(mix), t.desc(xor));
    assert!(t.opcode_set("valu").unwrap().contains(mix));
    assert!(["exec", "vgpr200"].iter().all(|name| t.reserved().contains(&t.register(name).unwrap())));
    assert_eq!(
        t.common_subclass(t.class("vgpr_low").unwrap(), t.class("vgpr_32").unwrap()),
        t.class("vgpr_low")
    );
    let forms = |t: &Target| t.fact("commutes").unwrap().as_list().unwrap().len();
    assert_eq!(forms(&t), forms(&shipped("gfx908")) + 1);
    assert_eq!(t.fact_file("has_agprs"), Some("targets/gfx908.ron"));
    assert!(!t.info().is_default);
}

#[test]
fn parts_of_parts_are_added() {
    let text = r#"(version: 1, extends: "x86-64", registers: [
        (name: "nl"), (name: "nh"), (name: "nx", parts: {"sub_8bit": "nl", "sub_8bit_hi": "nh"}),
        (name: "enx", parts: {"sub_16bit": "nx"}),
    ])"#;
    let t = load(&[("mine.ron", text)]).unwrap();
    let whole = t.register("enx").unwrap();
    assert_eq!(t.sub_register(whole, t.subreg("sub_8bit_hi").unwrap()), t.register("nh"));
    assert_eq!(t.units(whole).len(), 2);
}

#[test]
fn an_added_class_comes_before_its_subclasses() {
    let t = toy_with(
        r#"classes: [
            (name: "tiny", bits: 32, members: ["r2"]),
            (name: "even", bits: 32, members: ["r0..r7 by 2"]),
            (name: "low", bits: 32, members: ["@word", "-r4 x4"]),
            (name: "low_even", bits: 32, members: ["r0 x2 by 2"]),
        ]"#,
    )
    .unwrap();
    assert_eq!(t.common_subclass(t.class("even").unwrap(), t.class("low").unwrap()), t.class("low_even"));
    assert_eq!(t.minimal_class(t.register("r2").unwrap()), t.class("tiny"));
}

#[test]
fn later_files_win() {
    let base = r#"(version: 1, family: "f", registers: [(name: "a"), (name: "b")], reserved: ["a", "b"],
        opcodes: [(names: "NOP", sets: "quiet")], facts: {"n": 1, "frame": (align: 8, grows: "down")})"#;
    let mine = "\u{feff}(\r\nversion: 1, include: [\"base.ron\", \"./base.ron\"], unreserved: [\"a\"],\r\n\
        opcodes: [(names: \"NOP\", ins: \"imm\")],\r\n\
        facts: {\"n\": (-2, 0.5, None, [true])}, more_facts: {\"frame\": (align: 16)})\r\n";
    let t = load(&[("mine.ron", mine), ("base.ron", base)]).unwrap();
    assert_eq!(t.reserved(), [t.register("b").unwrap()]);
    assert_eq!(t.desc(t.opcode("NOP").unwrap()).operands.len(), 1);
    assert_eq!(t.opcode_set("quiet").unwrap().iter().count(), 0);
    let items = vec![Fact::Int(-2), Fact::Float(0.5), Fact::None, Fact::List(vec![Fact::Bool(true)])];
    assert_eq!(t.fact("n"), Some(Fact::List(items)));
    let text = |text: &str| Fact::Text(text.into());
    assert_eq!(
        t.fact("frame"),
        Some(Fact::Map(vec![(text("align"), Fact::Int(16)), (text("grows"), text("down"))]))
    );
}

#[test]
fn faulty_entries() {
    for (fields, marked, message) in [
        (r#"reserved: ["flag"]"#, "flag", "mine.ron:2:13: unknown register `flag` (did you mean `flags`?)"),
        (r#"reserved: ["r5..r2"]"#, "r5..r2", "range is empty"),
        (r#"reserved: ["r0 x0"]"#, "r0 x0", "range is empty"),
        (r#"reserved: ["r0 x9 by 0"]"#, "r0 x9 by 0", "range is empty"),
        (r#"reserved: ["r0 x99"]"#, "r0 x99", "past the last register"),
        (r#"reserverd: []"#, "reserverd", "did you mean `reserved`?"),
        (r#"opcodes: [(names: "X", ins: "imm any:wrod!")]"#, "wrod", "did you mean `word`?"),
        (r#"opcodes: [(names: "X", ins: "word=3")]"#, "3", "earlier operand"),
        (r#"opcodes: [(names: "X", flags: "call may_lod")]"#, "may_lod", "did you mean `may_load`?"),
        (r#"opcodes: [(names: "X", like: "ADD", outs: "")]"#, "X", "tied to a definition"),
        (r#"opcode_sets: {"s": ["MUL*"]}"#, "MUL*", "no opcode matches"),
        (r#"named_operands: [(opcodes: ["JUMP"], names: "to by")]"#, "by", "JUMP has only 1"),
        (r#"registers: [(name: "r3")]"#, "r3", "declared twice"),
        (r#"registers: [(name: "$q")]"#, "$q", "not a valid register name"),
        (r#"registers: [(name: "q", count: 2)]"#, "q", "needs a number"),
        (r#"registers: [(name: "q{0}", count: 65535)]"#, "q{0}", "at most 65535"),
        (r#"registers: [(name: "q{0}", count: 9, parts: {"lo": "r0"})]"#, "r0", "does not have 9 registers"),
        (r#"registers: [(name: "q", parts: {"lo": "q"})]"#, "q", "declared before"),
        (r#"registers: [(name: "q", parts: {"lo": "r0_r1"})]"#, "q", "has no index in this register"),
        (r#"registers: [(name: "q{0}", count: 9, units: [(65530, 1)])]"#, "q{0}", "below 65535"),
        (r#"classes: [(name: "c", bits: 8, spill: (1, 0), members: [])]"#, "c", "not a power of two"),
        (r#"classes: [(name: "c", bits: 4294967295, members: ["r9"])]"#, "r9", "unknown register"),
        (
            r#"older: (opcodes: [(name: "J", until: 8, now: "JUMP", fixed: [(1, 0)])])"#,
            "JUMP",
            "not an input",
        ),
        (r#"facts: {"a": 1, "a": 2}"#, "a", "set twice"),
        (r#"facts: {"a": [ADD]}"#, "ADD", "needs quotes"),
        (r#"facts: {"a": 1}, more_facts: {"a": [2]}"#, "a", "a list to a list"),
        (r#"include: ["toi.ron"]"#, "toi.ron", "did you mean `toy.ron`?"),
        (r#"include: ["gfx980"]"#, "gfx980", "did you mean `gfx908`?"),
        (r#"include: ["mine.ron"]"#, "mine.ron", "include each other"),
    ] {
        check_error(toy_with(fields), marked, message);
    }
}

#[test]
fn faulty_files() {
    let one = |text: &str| load(&[("mine.ron", text)]);
    check_error(one("(shiny: 1, version: 2)"), "2", "needs a newer ruleng");
    check_error(one("(family: \"f\")"), "", "states no version");
    check_error(one("(version: 1)"), "", "has no family");
    check_error(one(""), "", "expected `(`");
    let deep = one(&format!("(version: 1, facts: {{\"a\": {}", "[".repeat(100_000))).unwrap_err();
    assert!(deep.message.contains("nested deeper than the limit of 128"), "{deep}");

    let part = "(version: 1,\r\n// é\r\n  frame_pointer: \"fp\")";
    let in_part =
        load(&[("mine.ron", "(version: 1, family: \"f\", include: [\"part.ron\"])"), ("part.ron", part)]);
    check_error(in_part, "fp", "part.ron:3:19: unknown register `fp`");
    assert!(Target::load("no/such.ron".as_ref()).unwrap_err().message.starts_with("cannot read"));
}

#[test]
fn every_truncation_is_an_error_with_a_place() {
    let text = example("## A target from nothing").trim_end();
    for end in 0..text.len() {
        let error = load(&[("toy.ron", &text[..end])]).unwrap_err();
        assert!(error.text.get(error.span.clone().unwrap()).is_some(), "{error}");
    }
}
