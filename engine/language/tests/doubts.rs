//! The slips in quotes that get a warning, and the like code that gets none.

use crate::language::{RuleFile, check as check_file, lint};
use crate::target::Target;

/// The warnings for a rule with these conditions, each with the text that it starts to point at.
fn warnings(conditions: &str) -> Vec<String> {
    let rule = format!("rule r {{ {conditions} }}");
    let file = RuleFile::parse("t.rules", &format!("language 1\n{rule}")).unwrap();
    let program = check_file(&file, &Target::shipped("x86-64").unwrap(), &[]).ok().unwrap();
    let word_at = |column: usize| rule[column - 1..].split([' ', ',', '`']).next().unwrap().to_owned();
    lint(&program)
        .iter()
        .map(|it| format!("{}: {}", word_at(it.location().unwrap().2), it.message()))
        .collect()
}

#[track_caller]
fn check(conditions: &str, expected: &[&str]) {
    assert_eq!(warnings(conditions), expected);
}

#[test]
fn operands_are_compared_by_place() {
    let asks = "a: this asks whether `a` and `b` are one and the same operand";
    check("match i: `TEST32rr ?a, ?b, ...` where a == b do", &[asks]);
    check("match i: `TEST32rr ?a:reg, ?b:reg, ...` where a == b do", &[]);
    check("match i: `TEST32rr ?a, ...` where b in uses(i), a != b do", &[]);
}

#[test]
fn a_misspelt_variable_matches_anything() {
    let then =
        |pattern| format!("match i: `?dst = COPY ?src0` where j in instructions(), j is `{pattern}` do");
    check(&then("_ = NEG32r ?dts, ..."), &["dts: `?dts` is a new variable here, so it matches anything"]);
    check(&then("_ = NEG32r ?src1, ..."), &[]);
    check(&(then("_ = NEG32r ?dts, ...") + " warn(dts, \"\")"), &[]);
    check("match i: `TEST32rr ?lhs, ?rhs, ...` do", &[]);
    let inner = "first(x for b in blocks(), j in instructions(b), x in uses(j), j is `_ = COPY _`)!";
    check(&format!("match i: `_ = ADD32rr ?({inner}), ?other, ...` do"), &[]);
}

#[test]
fn an_operand_is_of_a_kind_that_the_opcode_lacks() {
    check("match i: `CMP32ri _, ?b:reg, ...` do", &["?b:reg: a valid CMP32ri has no register here"]);
    check("match i: `CMP32ri | CMP32rr _, ?b:reg, ...` do", &[]);
    check("match i: `_ = ADD32rr _, 5, ...` do", &["5: a valid ADD32rr has a register here"]);
    let make = |code| format!("match i: `CMP32ri ?a, ?rest...` do replace(i, `{code}`)");
    check(&make("TEST32rr ?a, 0"), &["0: a valid TEST32rr has a register here"]);
    check(&make("CMP32ri ?(take(rest, 0))..., $eax, 0"), &[]);
}

#[test]
fn a_name_in_a_text_can_never_be_found() {
    let asking = |test: &str, expected: &[&str]| {
        let found = warnings(&format!("match i: `NOOP` where s in slots(), {test}, exists(s) do"));
        assert_eq!(found.iter().map(|it| it.split_once(": ").unwrap().1).collect::<Vec<_>>(), expected);
    };
    asking(r#"holds("isSsa")"#, &["a function has no `isSsa`"]);
    asking(r#"holds("hasCalls")"#, &["a function has no `hasCalls`"]);
    asking(r#"property("frameInfo.stack_size") == none"#, &["`frameInfo` has no `stack_size`"]);
    let is_part = "`stack` is no property, but a part of the function itself";
    asking(r#"is_empty(property_paths("stack"))"#, &[is_part]);
    asking(r#"property(s, "align") == none"#, &["a stack object has no `align`"]);
    asking(r#"attribute(block(i), "alignment") == none"#, &["a block has no `alignment`"]);
    asking(r#"operand(i, "scr0") == none"#, &["x86-64 names no operand `scr0`"]);
    asking(r#"has_feature("avx")"#, &["a feature starts with `+` or `-`"]);
    asking(r#"holds("isSSA"), holds("frameInfo.hasCalls"), holds("machineFunctionInfo.anything")"#, &[]);
    asking(r#"property(s, "size") == attribute(block(i), "align"), has_feature("-avx")"#, &[]);
    asking(r#"property("liveins.0.reg") == attribute("alignment"), holds("frameInfo.{s}")"#, &[]);
}
