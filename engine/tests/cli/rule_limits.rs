//! A rule file that asks for too much is refused, and the message names the flag.

use crate::folder::Folder;

const MIR: &str = "name: f\nbody: |\n  bb.0:\n    RET64\n";

fn run(rules: &str, flags: &str) -> crate::folder::Ran {
    let rules = format!("language 1\n{rules}\n");
    Folder::with(&[("p.rules", &rules), ("in.mir", MIR)])
        .run(&format!("apply p.rules in.mir --target x86-64 {flags}"))
}

#[test]
fn each_limit_names_its_flag_and_yields_to_it() {
    let rules = "import \"lib/stages.rules\"\nstate n: int\nrule count { where n < 9 do n += 1 }\n\
        fn down(n: int) -> int = if n > 0 { down(n - 1) } else { (((1 + 2 + 3))) }\n\
        pass p { repeat { count() }\nlet pair = ((0..20, down(9)), 1) }";
    for (flag, low, status) in [
        ("max-rule-bytes", 99, 2),
        ("max-rule-nesting", 3, 2),
        ("max-expression-parts", 4, 2),
        ("max-expressions", 9, 2),
        ("max-type-parts", 3, 2),
        ("max-imports", 0, 2),
        ("max-steps", 9, 1),
        ("max-call-depth", 5, 1),
        ("max-rounds", 5, 1),
        ("max-items", 19, 1),
        ("max-seconds", 0, 1),
    ] {
        run(rules, &format!("--{flag} {low}")).expect(status, &[&format!("--{flag}"), ".rules"]);
        run(rules, &format!("--{flag} 1000")).expect(0, &[]);
    }
}

#[test]
fn every_kind_of_collection_is_limited_however_it_grows() {
    for (kind, growth) in [
        ("[int: int]", "s[n] = 1"),
        ("[int: int]", "s[n] += 1"),
        ("[int: [int]]", "push(s[n], 1)"),
        ("queue<int>", "push(s, n)"),
        ("partition<int>", "unite(s, n, 0)"),
        ("spans<int, int>", "paint(s, n, n + 1, n)"),
    ] {
        let rules = format!("state s: {kind}\npass p {{ for n in 0..30 {{ {growth} }} }}");
        run(&rules, "--max-items 29").expect(1, &["--max-items"]);
        run(&rules, "--max-items 30").expect(0, &[]);
    }
    run("state s: [int: int]\npass p { for n in 0..30 { s[n % 9] += 1 } }", "--max-items 9").expect(0, &[]);
}

#[test]
fn a_constant_is_not_charged_to_the_function_that_asks_first() {
    let down =
        "fn down(n: int, asks: bool) -> int = if n > 0 { down(n - 1, asks) } else if asks { far } else { 0 }";
    let plain = "fn plain(n: int) -> int = if n > 0 { plain(n - 1) } else { 0 }";
    let rules = format!("{down}\n{plain}\nconst far: int = plain(60)\npass p {{ let _ = down(60, true) }}");
    for flag in ["--max-steps", "--max-call-depth"] {
        run(&rules, &format!("{flag} 90")).expect(0, &[]);
        run(&rules.replace("down(60", "down(0"), &format!("{flag} 50")).expect(1, &[flag]);
    }
}

#[test]
fn a_test_takes_the_limit_on_steps() {
    let folder = Folder::with(&[("p.rules", "language 1\npass p { while true { } }"), ("in.mir", MIR)]);
    let ran = folder.run("test --rules p.rules --target x86-64 --max-steps 99");
    assert!(ran.status == Some(1) && ran.stdout.contains("p took more than 99 steps"), "{}", ran.stdout);
}

#[test]
fn nesting_is_limited_however_it_is_spelt() {
    let types = format!("state s: {}int{}\npass p {{ }}", "set<".repeat(5000), ">".repeat(5000));
    let loops = format!("pass p {{ {}{} }}", "for _ in [\"}\"] { ".repeat(200), "}".repeat(200));
    let texts = format!("const t: text = {}1{}\npass p {{ }}", "\"){".repeat(200), "}\"".repeat(200));
    for rules in [types, loops, texts] {
        run(&rules, "").expect(2, &["--max-rule-nesting", "p.rules:2"]);
    }
    run(&format!("pass p {{ warn(entry(), \"{}\") }}", "([\\{".repeat(200)), "").expect(0, &["([{([{"]);
}

#[test]
fn an_endless_loop_is_stopped_before_it_fills_the_memory() {
    for addition in [
        "insert(start(entry()), `NOOP`)",
        "new_block(entry())",
        "new_register(%class.gr32)",
        "warn(none, \"again\")",
        "copy_rest(start(entry()), start(other))\ncopy_rest(start(other), start(entry()))",
    ] {
        let rules = format!("pass p {{ let other = new_block(entry())\nwhile true {{ {addition} }} }}");
        run(&rules, "--max-additions 1000").expect(1, &["--max-additions", "p.rules:"]);
    }
    run("pass p { for _ in 0..999 { insert(start(entry()), `NOOP`) } }", "--max-additions 1000")
        .expect(0, &[]);
    run("pass p { for _ in 0..200 { new_register(%class.gr32) } }", "--max-additions 1")
        .expect(1, &["--max-additions"]);
}

#[test]
fn only_the_first_hundred_errors_are_reported() {
    let calls: String = (0..500).map(|n| format!("fn f{n}() -> int = g{n}()\n")).collect();
    let ran = run(&format!("{calls}pass p {{ }}"), "").expect(2, &["`g99`", "there may be more errors"]);
    assert_eq!(ran.stderr.matches("error: ").count(), 100);
}

#[test]
fn only_the_first_hundred_warnings_are_reported() {
    let rules = format!(
        "language 1\nrule r {{ match i: `NOOP` do erase(i) }}\npass p {{ each r{} }}",
        " or r".repeat(300)
    );
    let ran = Folder::with(&[("p.rules", &rules)]).run("check p.rules --target x86-64");
    assert_eq!(ran.stderr.matches("can never fire").count(), 100);
    ran.expect(0, &["has more warnings"]);
}

#[test]
fn what_is_copied_counts_as_expressions() {
    let copied = |body: &str| format!("{}{body}{}", "case 1 { 1, 2 => ".repeat(6), " }".repeat(6));
    let fields: String = (0..300).map(|n| format!("f{n}: int? ")).collect();
    for rules in [
        format!("pass p {{ while true {{ {} }} }}", copied(&format!("{{ {} }}", "break ".repeat(999)))),
        format!("pass p {{ let _ = {} }}", copied(&format!("\"{}\"", "x".repeat(9999)))),
        format!("record Wide {{ {fields} }}\npass p {{ let _ = [{}] }}", "Wide(), ".repeat(99)),
    ] {
        run(&rules, "--max-expressions 20000").expect(2, &["--max-expressions"]);
        run(&rules, "").expect(0, &[]);
    }
}

#[test]
fn the_highest_limits_stay_within_the_stack() {
    let (ifs, nots, ends) = ("if true { ".repeat(990), "not ".repeat(1000), "}".repeat(990));
    let rules = format!("pass p {{ var a = true\n{ifs}a = {nots}a{ends}\nwarn(none, \"{{a}}\") }}");
    run(&rules, "--max-rule-nesting 1000 --max-expression-parts 2000").expect(0, &["p: true"]);
}

#[test]
fn a_text_that_grows_too_long_is_pointed_at() {
    run("pass p { var t = \"ab\"\nwhile true { t = \"{t}{t}\" } }", "--max-items 100")
        .expect(1, &["--max-items", "p.rules:3:18"]);
}

#[test]
fn what_doubles_with_each_level_is_stopped() {
    let nested =
        |open: &str, inner: &str, close: &str| format!("{}{inner}{}", open.repeat(30), close.repeat(30));
    run(&format!("pass p {{ let a = 1\n{} }}", "let a = (a, a)\n".repeat(60)), "")
        .expect(2, &["--max-type-parts"]);
    let cases = format!("fn f() -> int = {}\npass p {{ }}", nested("case 1 { 1, 2, 3 => ", "1", " }"));
    run(&cases, "--max-expressions 20000").expect(2, &["--max-expressions"]);
    run(&format!("pass p {{ let c = {} }}", nested("`?(", "COPY", ")`")), "")
        .expect(2, &["COPY has 1 result and"]);
    run(&format!("pass p {{ {} }}", nested("f(if true { ", ";", " })")), "").expect(2, &["p.rules:2"]);
    let shared = "record Fork { ways: [Fork] }\npass p { var a = Fork(ways: [])\nfor _ in 0..99 { a = Fork(ways: [a, a]) }";
    run(&format!("{shared}\nlet alike = set([a]) == set([a]) and a <= a and a == a }}"), "--max-seconds 1")
        .expect(1, &["--max-seconds"]);
    run(&format!("{shared}\nlet spelt = \"{{a}}\" }}"), "--max-items 9999").expect(1, &["--max-items"]);
}

#[test]
fn an_error_ends_the_work_on_later_functions() {
    let rules = "language 1\npass p {\nvar n = 0\nwhile n < 99999 or function_name() == \"endless\" { n += 1 }\n\
        refuse(entry(), \"no\")\n}";
    let input = format!("---\n{MIR}---\n{}", MIR.replace("name: f", "name: endless"));
    let no_limit = "--max-steps 999999999999999 --max-seconds 99999999";
    let folder = Folder::with(&[("p.rules", rules), ("in.mir", &input)]);
    folder.run(&format!("apply p.rules in.mir --target x86-64 -j2 {no_limit}")).expect(1, &["p: no"]);
}

#[test]
fn what_doubles_in_each_round_meets_the_limit_on_additions() {
    let operands =
        "rule grow { match i: `RET64 ?ops...` do replace(i, `RET64 ?ops..., ?ops..., implicit $rax`) }
        pass p { repeat at most 12 { each grow } }";
    let tree = "record Tree { kids: [Tree] }\npass p { var t = Tree(kids: [])
        for _ in 0..12 { t = Tree(kids: [t, t]) }\nset_property(\"machineFunctionInfo.t\", t) }";
    let warnings = "pass p { var words = \"long\"\nfor _ in 0..18 { words += words }
        warn(none, words)\nfor _ in 0..300 { } }";
    for rules in [operands, tree, warnings] {
        run(rules, "--max-additions 1000").expect(1, &["--max-additions"]);
        run(rules, "").expect(0, &[]);
    }
}

#[test]
fn a_range_in_a_test_is_no_list() {
    let tests = "n in -4000000000..4000000000, n in 7..8, n not in 0..7, n not in 8..9, n not in 9..0";
    run(&format!("pass p {{ let n = 7\nrequire any({tests}) else \"wrong\" }}"), "--max-items 5")
        .expect(0, &[]);
}

#[test]
fn the_trace_of_a_pass_that_fails_is_shown() {
    let rules = "rule again { do }\npass p { repeat { again() } }";
    run(rules, "--trace --max-rounds 3").expect(1, &["p #3 again", "--max-rounds"]);
    assert!(!run(rules, "--report out.html --max-rounds 3").stderr.contains("#3"));
}
