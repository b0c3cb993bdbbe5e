//! What the checker and the evaluator refuse, and where they say it is.

use super::{LOOP, apply};
use crate::language::{RuleFile, check as check_file};
use crate::target::Target;

/// `«` marks the place in the rules that the error must point at.
#[track_caller]
fn check(marked: &str, expected: &str) {
    let error = apply(&marked.replace('«', ""), LOOP).err().unwrap_or_else(|| panic!("no error in {marked}"));
    let before = marked.split('«').next().unwrap();
    let place = format!(
        "test.rules:{}:{}",
        before.matches('\n').count() + 2,
        before.rsplit('\n').next().unwrap().len() + 1
    );
    let text = error.to_string();
    assert!(text.contains(expected) && text.contains(&place), "expected `{expected}` at {place} in\n{text}");
}

#[test]
fn a_character_that_is_hard_to_see_is_named() {
    check("pass p { «let x\u{a0}= 1 }", "no-break");
}

#[test]
fn names() {
    check("rule r { match i: `_ = «MOV32rii _` do erase(i) }", "did you mean `MOV32ri`?");
    check("fn f() -> reg = «$eaxx", "did you mean `eax`?");
    check("fn f() -> class = «%class.gr322", "did you mean `gr32`?");
    check("fn f(count: int) -> int = «cuont", "did you mean `count`?");
    check("fn f() -> int = len(«blcks())", "did you mean `blocks`?");
    check("fn f(b: «blok) -> int = 1", "did you mean `block`?");
    check("fact «brnches: [int]\nfn f() -> int = len(brnches)", "did you mean `branches`?");
    check("import «\"lib/spils.rules\"", "did you mean `lib/spills.rules`?");
    check("fn f(item: int) -> bool = any(«itme in [1])", "did you mean `item`?");
    check("pass p for «amdgpu { }", "not for x86-64");
    check("hook fn «h() -> int", "nothing overrides");
}

#[test]
fn syntax() {
    check("fn f() -> int = 1 + «)", "expected an expression");
    check("fn f() -> int = «99999999999999999999", "not a 64-bit number");
    let error = RuleFile::parse("new.rules", "language 2\nanything").err().unwrap();
    assert_eq!((error.location(), error.message().contains("version 1")), (Some(("new.rules", 1, 10)), true));
    let tall =
        format!("language 1\nfn f() -> int = {}1{}", "(".repeat(9), ("+1".repeat(200) + ")").repeat(9));
    assert!(RuleFile::parse("tall.rules", &tall).err().unwrap().message().contains("at most 500 parts"));
    let deep = format!("language 1\nfn f() -> int = {}", "(".repeat(100_000));
    assert!(RuleFile::parse("deep.rules", &deep).err().unwrap().message().contains("nest at most"));
}

#[test]
fn types() {
    check("record Aa { b: Bb = «Bb() }\nrecord Bb { n: int = 1 }", "only an earlier record");
    check("fn f() -> int = «first([1])", "may be missing");
    check("fn f() -> int = «len(1)", "does not take (int)");
    check("fn f() -> [int] = [1, «$rax]", "expected int, but this is reg");
    check("fn f() -> int = «if true { 1 }", "needs an `else`");
    check("fn f() -> int { var xs = []\n«push(xs, 1)\n1 }", "give the variable a type");
    check(
        "fact «branches: [int]\nfn f() -> int = len(branches)",
        "expected int, but found a map or a record",
    );
    check("action a() { «1 + 2 }", "changes nothing");
}

#[test]
fn quotes() {
    check("rule r { match i: `«_ = ADD32rr _, _` do erase(i) }", "can never match");
    check("fn f(r: reg) -> code = `«?r = MOV32ri 1, 2`", "1 result and 1 explicit input");
    check("rule r { match i: `«ADD32rr ...` do erase(i) }", "`_ =` matches one result");
    check("fn f(r: reg) -> code = `?r = COPY «killed ?r`", "comes from liveness");
    check("fn f(r: reg) -> code = `?r = COPY «r`", "written `?r`");
}

#[test]
fn matching_is_pure() {
    check(
        "rule r { match i: `...= COPY ...` where is_virtual(«new_register(%class.gr32)) do erase(i) }",
        "not allowed",
    );
    check("state n: int\nfn f() -> int { «n = 1\nn }", "changes state");
    check("state n: int\nfn g() -> int = n\ncached fn «f() -> int = g()", "cannot read state");
    check("const «n: int = len(blocks())", "cannot depend on the function");
}

#[test]
fn debug_information_cannot_reach_code() {
    check("rule r { match i: `«DBG_VALUE ...` do erase(i) }", "only a debug rule can see");
    check("fn f() -> int = len(«debug_instructions())", "only debug rules");
    check("debug fn d() -> int = 1\nfn f() -> int = «d()", "only debug rules");
    check("debug rule d { do }\npass p { if «d() { } }", "gives none");
    check("debug state n: int\nfn f() -> int = «n", "debug state");
    check("state n: int\ndebug action d() { «n = 1 }", "only `debug state`");
    check("debug action d(i: instr) { «erase(i) }", "cannot use `erase`");
    check(
        "debug action d() { «set_operand(operands(instructions()[1])[1], 8) }\npass p { d() }",
        "only debug instructions",
    );
    check(
        "debug rule d(b: block) { do }\nrule r(b: block) { do }\npass p { each d or «r in blocks() }",
        "of their own",
    );
}

#[test]
fn failures_at_run_time() {
    check("pass p { let n = «[1][1] }", "no item 1");
    check("pass p { let n = «0x7fffffffffffffff + 1 }", "does not fit");
    check("pass p { let i = instructions()[0]\nerase(i)\n«erase(i) }", "has been erased");
    check("pass p { «while true { } }", "--max-steps");
    check("fn f() -> int = «f()\npass p { let n = f() }", "nest at most");
    check("rule spin { do }\npass p { «repeat { spin() } }", "still fire: spin");
    let cycle =
        "state on: bool\nrule up { where not on do on = true }\nrule down { do on = false }\npass p {";
    check(&format!("{cycle} «repeat {{ up() or down() }} }}"), "still fire: up, down");
    assert!(
        apply(&format!("{cycle} while up() or down() {{ }} }}"), LOOP)
            .unwrap_err()
            .to_string()
            .contains("were of: up, down")
    );
    check("pass p { let symbol = instructions()[0] is `_ = MOV32ri «&foo` }", "a symbol is written");
    check("pass p { «ensure no i in instructions(COPY) else \"{opcode(i)} is left\" }", "p: COPY is left");
}

#[test]
fn a_reference_to_a_removed_block_is_refused() {
    let error = apply("pass p { remove_block(blocks()[3]) }", LOOP).unwrap_err();
    assert!(error.message().contains("removed %bb.3"), "{error}");
}

#[test]
fn what_a_property_names_may_not_be_removed() {
    let run = |edit: &str, entry: &str| {
        let body = "body: |\n  bb.0:\n    RET64\n  bb.1:\n    RET64\n  bb.2:\n    RET64\n";
        let stack = "stack: [{ id: 0, size: 8 }, { id: 1, size: 8 }]";
        apply(&format!("pass p {{ {edit} }}"), &format!("name: f\n{stack}\n{entry}\n{body}"))
    };
    let blocks = ["remove_block(blocks()[1])", "remove_block(blocks()[2])"];
    let slots = ["remove_slot(slots()[0])", "remove_slot(slots()[1])"];
    for (path, value, name, [named, other]) in [
        ("frameInfo.savePoint", "'%bb.1'", "%bb.1", blocks),
        ("frameInfo.savePoint", "[{ misspelt: '%bb.1' }]", "%bb.1", blocks),
        ("frameInfo.restorePoint", "[{ point: '%bb.0' }, { point: '%bb.1' }]", "%bb.1", blocks),
        ("frameInfo.stackProtector", "'%stack.0'", "%stack.0", slots),
        ("frameInfo.functionContext", "'%stack.0'", "%stack.0", slots),
        ("machineFunctionInfo.scavengeFI", "'%stack.0'", "%stack.0", slots),
    ] {
        let entry = format!("{}: {value}", path.replace('.', ":\n  "));
        let error = run(named, &entry).unwrap_err();
        assert!(error.message().contains(&format!("`{path}` names the removed {name}")), "{error}");
        assert!(run(other, &entry).is_ok(), "{entry}");
    }
}

#[test]
fn every_faulty_definition_is_reported() {
    let pass = "pass p { d()\ne()\nlet faulty = h()\nk(faulty) }";
    let text = format!("language 1\nfn f() -> int = a\naction g() {{ b()\nc() }}\n{pass}");
    let file = RuleFile::parse("t.rules", &text).unwrap();
    let errors = check_file(&file, &Target::shipped("x86-64").unwrap(), &[]).err().unwrap();
    assert_eq!(
        errors.iter().map(|error| error.location().unwrap().1).collect::<Vec<_>>(),
        [2, 3, 4, 5, 6, 7]
    );
}

#[test]
fn a_newcomer_gets_advice() {
    check("action a(i: instr) { erase(i)«; }", "need no `;`");
    check("fn f() -> bool = true &«& false", "`and` joins");
    check("rule r {\n  do\n\npass p «{ }", "this brace seems to be left open");
    check("rule r { match `_ = COPY _` «do }", "match NAME:");
    check("rule r { do }\npass p { «r }", "`each r`");
    check("rule r(b: block) { do }\npass p { each «r }", "in blocks()");
    check("fn f() -> class = «gr32", "`%class.gr32`");
    check("fn f(i: instr) -> opcode = i.«opcode", "`opcode(x)`");
    check("rule r { match i: `«%a = COPY %b` do }", "written `?name`");
    check("fn f() -> reg = «EFLAGS", "`$eflags`");
    check("fn f(x: operand) -> bool = «is_virtual(x)", "`?x:reg`");
    check("fn f(a: int) -> int = (a\n  «- 1)", "at the end of the line before");
    check("const n: int = «10x5", "not a 64-bit number");
    check("action a(b: block) { «split_edge(b, b) }", "import \"lib/branches.rules\"");
}

#[test]
fn a_word_of_the_language_is_no_name() {
    check("rule r { match i: `?«var = COPY _` do }", "`var` is a word of the language");
    check("fn f() -> int { let «all = 3 }", "`all` is a word of the language");
    check("fn f(«by: int) -> int = 3", "`by` is a word of the language");
    check("pass p { for «var in blocks() { } }", "`var` is a word of the language");
    check("rule r { where 1 < «do }", "expected an expression");
    check("rule r { match i: `_ = COPY _` where let x = «do }", "expected an expression");
}

#[test]
fn a_default_cannot_read_a_later_record() {
    let early = "record Early { x: int = if true { let it: Late? = none\nit!.«y } else { 0 } }";
    check(&format!("{early}\nrecord Late {{ y: int }}\npass p {{ }}"), "only an earlier record");
}
