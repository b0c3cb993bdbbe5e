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
