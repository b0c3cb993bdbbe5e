//! What expressions, queries and strategies compute.

use super::{LOOP, apply};

/// Runs statements, and compares the text of the expression after them.
#[track_caller]
pub fn check(definitions: &str, statements: &str, expression: &str, expected: &str) {
    let rules =
        format!("{definitions}\npass t {{\n{statements}\nlet it = {expression}\nwarn(none, \"{{it}}\")\n}}");
    let (_, run) = apply(&rules, LOOP).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(run.messages[0].message(), format!("t: {expected}"), "{expression}");
}

#[test]
fn operators() {
    for (expression, expected) in [
        ("1 + 2 * 3 - -4", "11"),
        ("(-7 / 2, -7 % 2, 1 << 4 | 3, ~0, 0xff & 0x0f ^ 1)", "[-4, 1, 19, -1, 14]"),
        ("(1 + 0.5, 3 / 2.0, 1 == 1.0, 2 < 2.5)", "[1.5, 1.5, true, true]"),
        ("not 1 > 2 and (false or 3 in 0..4) and 4 not in 0..4", "true"),
        ("first([]) ?? last([1, 2])! + 1", "3"),
        ("([1] + [2], \"a\" + \"\\{b\", (1, 2) < (1, 3))", "[[1, 2], a{b, true]"),
        (
            "(set([3, 1]) | set([2, 1]), set([1, 2]) & set([2]), set([1, 2]) - set([2]))",
            "[[3, 1, 2], [2], [1]]",
        ),
        ("(lanes(6) - lanes(3), set([1, 2]) == set([2, 1]))", "[0x4, true]"),
        ("([\"a\": 1][\"a\"], [\"a\": 1][\"b\"])", "[1, none]"),
        ("false and 1 / 0 == 0", "false"),
    ] {
        check("", "", expression, expected);
    }
}

#[test]
fn a_minus_that_starts_a_line_starts_an_expression() {
    check("fn f() -> int {\n let n = 2\n -n\n}", "", "f()", "-2");
}

#[test]
fn queries_backtrack_and_sort() {
    for (expression, expected) in [
        ("[(a, b) for a in 0..3, b in 0..a, a + b != 2]", "[[1, 0], [2, 1]]"),
        ("[n for n in [3, 1, 4, 2] by n % 2 descending, n]", "[1, 3, 2, 4]"),
        ("[n for n in [3, 1, 4, 2] by n % 2]", "[4, 2, 3, 1]"),
        ("[k: v * 2 for (k, v) in [1: 10, 2: 20], k > 1]", "[2: 40]"),
        ("[n for x in [1, none, 3], some n = x]", "[1, 3]"),
        ("(all(n in 1..4: n > 0), any(n in 1..4, n > 3), all(_ in []: false))", "[true, false, true]"),
        ("first(n for n in 0..1000000000, n * n > 50)", "8"),
        ("group((n % 2, n) for n in 1..5)", "[1: [1, 3], 0: [2, 4]]"),
        ("closure(n from [1]: [n * 2 % 7])", "[1, 2, 4]"),
    ] {
        check("", "", expression, expected);
    }
}

#[test]
fn collections_are_values() {
    check("", "var a = [1]\nlet b = a\npush(a, 2)\na[0] += 5", "(a, b)", "[[6, 2], [1]]");
    let table =
        "record Cell { n: int = 4, tags: [text] = [] }\nstate cells: [int: Cell]\nstate lists: [int: [int]]";
    let fill = "cells[1] = Cell()\ncells[1].n -= 1\npush(cells[1].tags, \"x\")\npush(lists[9], 2)";
    check(table, fill, "(cells, lists)", "[[1: [3, [x]]], [9: [2]]]");
}

#[test]
fn containers() {
    let fill = "for n in [3, 1, 2] { push(q, (-n, n)) }";
    check("state q: queue<(int, int)>", fill, "(pop(q), pop(q), len(q))", "[[-3, 3], [-2, 2], 1]");
    let fill = "unite(p, 1, 2)\nunite(p, 1, 3)\nunite(p, 4, 3)";
    check(
        "state p: partition<int>",
        fill,
        "(leader(p, 2), leader(p, 9), groups(p))",
        "[4, 9, [4: [1, 2, 3, 4]]]",
    );
    let fill = "paint(s, 0, 10, \"a\")\npaint(s, 3, 5, \"b\")";
    check("state s: spans<int, text>", fill, "overlapping(s, 3, 6)", "[[3, 5, b], [5, 10, a]]");
    check("state s: spans<int, text>", fill, "overlapping(s, s, 2)", "[[a, a], [b, b]]");
}

#[test]
fn loops_and_jumps() {
    let find = "fn find() -> int {\n for n in 0..9 { if n == 2 { continue }\n if n > 1 { return n } }\n 0\n}";
    check(find, "var n = 0\nwhile n < 9 { n += 2\n if n > 4 { break } }", "(find(), n)", "[3, 6]");
}

#[test]
fn strategies() {
    let rules = "state log: [text]\nstate n: int
        rule small(x: int) { where x < 2 do push(log, \"s{x}\") }
        rule other(x: int) { do push(log, \"o{x}\") }
        rule count { where n < 5 do n += 1 }";
    check(rules, "each small or other in [2, 1]", "log", "[o2, s1]");
    check(rules, "repeat { count() }", "n", "5");
    check(rules, "repeat at most 3 { count() }", "n", "3");
}

#[test]
fn overloads_generics_and_hooks() {
    let definitions = "fn len(n: int) -> int = n\nfn twice(x: T) -> [T] = [x, x]
        hook fn h() -> int = 1\noverride fn h() -> int = 2\nhook fn kept() -> int = 3";
    check(definitions, "", "(len(5), len(twice($rax)), h(), kept())", "[5, 2, 2, 3]");
}

#[test]
fn facts_take_the_declared_type() {
    let definitions =
        "enum Kind { jump, conditional, loop }\nrecord Form { opcode: opcode, kind: Kind, nowhere: int? }
        fact branches: [Form]\nfact absent: int = 6";
    let jump = "(first(it for it in branches, it.kind == Kind.jump), absent)";
    check(definitions, "", jump, "[[JMP_1, jump, none], 6]");
}

#[test]
fn a_cached_function_follows_edits() {
    let statements = "let old = size()\nerase(instructions(MOV32ri)[0])";
    check("cached fn size() -> int = len(instructions())", statements, "(old, size())", "[9, 8]");
}

#[test]
fn a_cached_function_tells_orders_apart() {
    let head = "cached fn head(sets: [set<int>]) -> int? = first(list(sets[0]))";
    check(head, "", "(head([set([1, 2])]), head([set([2, 1])]))", "[1, 2]");
}

#[test]
fn partitions_are_equal_by_their_classes_and_leaders() {
    let of = "fn of(pairs: [(int, int)]) -> partition<int> {
        var classes: partition<int> = partition()
        for (a, b) in pairs { unite(classes, a, b) }
        classes
    }";
    let all = "set([of([(1, 2), (1, 3)]), of([(1, 3), (4, 4), (1, 2)]), of([(2, 1), (2, 3)])])";
    check(of, "", &format!("len({all})"), "2");
}

#[test]
fn the_line_after_an_if_is_no_part_of_it() {
    let functions = "fn single(n: int) -> [int] { if n < 0 { return [] }\n[n] }
        fn negated(n: int) -> int { if n < 0 { return 0 } else if n == 0 { return 1 }\n-n }";
    check(functions, "", "(single(2), negated(2), (1 << 63) % -1)", "[[2], -2, 0]");
}

#[test]
fn patterns() {
    for (expression, expected) in [
        ("[(r, n) for i in instructions(), i is `?r:reg = MOV32ri ?n:int`]", "[[%1, 7]]"),
        ("[opcode(i) for i in instructions(), i is `?r:reg = _ ?r, ...`]", "[ADD32rr, DEC32r]"),
        ("[op for i in instructions(), i is `?op ?x, ?x, implicit-def $eflags`]", "[TEST32rr]"),
        ("[b for i in instructions(), i is `_ = DEC32r | INC32r ...\n JCC_1 ?b:block, ...`]", "[%bb.1]"),
        ("[len(rest) for i in instructions(), i is `JCC_1 _, ?rest...`]", "[2, 2]"),
        ("[case i { `_ = COPY $edi` => 1\n `_ = COPY _` => 2 } for i in instructions(COPY)]", "[1, 2]"),
    ] {
        check("", "", expression, expected);
    }
}

#[test]
fn analyses() {
    let names = "let b = blocks()\nlet r = registers()";
    for (expression, expected) in [
        ("(predecessors(b[3]), dominator(b[3]), post_dominator(b[1]))", "[[%bb.1, %bb.2], %bb.1, %bb.3]"),
        ("([loop_depth(it) for it in b], loops())", "[[0, 1, 1, 1, 0], [%bb.1]]"),
        ("floor(frequency(b[2]) / frequency(b[1]) * 100 + 0.5)", "75"),
        ("[it for it in b, is_live_in(r[0], it)]", "[%bb.1, %bb.2, %bb.3]"),
        ("[is_live_after($eflags, i) for i in instructions(), writes(i, $eflags)]", "[true, false, true]"),
        (
            "[clobbers(operand(\"CustomRegMask($rbx,$bl,$ebp)\"), it) for it in [$rbx, $bl, $ebx, $rbp]]",
            "[false, false, true, true]",
        ),
        ("len(set(value for (_, _, value) in segments(r[0])))", "3"),
        (
            "(is_used($rdi), is_defined($rdi), is_reserved($esp), $rbx in callee_saved()!)",
            "[true, false, true, true]",
        ),
    ] {
        check("", names, expression, expected);
    }
}

#[test]
fn a_cache_tells_empty_values_of_different_types_apart() {
    check(
        "cached fn same(x: T) -> T = x",
        "let map = same([:])\nlet list: [int] = same([])",
        "len(list + [1])",
        "1",
    );
}

#[test]
fn code_is_equal_wherever_it_came_from() {
    check(
        "",
        "let i = first(entry())!",
        "[copy(i) == copy(it) for it in insert(after(i), copy(i))]",
        "[true]",
    );
    let (_, run) = apply(
        "pass t { let i = instructions()\nwarn(none, \"{copy(i[0]) == copy(i[1])}\") }",
        "bb.0:\nNOOP debug-location !1\nNOOP",
    )
    .unwrap();
    assert_eq!(run.messages[0].message(), "t: true");
}

#[test]
fn a_query_of_a_fact_sees_a_variable_change() {
    let statements = "var op = ADD32rr\nvar seen: [opcode] = []
        for form in commutes, form.opcode == op { push(seen, op)\nop = XOR32rr }";
    check("import \"lib/commute.rules\"", statements, "seen", "[ADD32rr, XOR32rr]");
}

#[test]
fn debug_code_repeats_until_its_own_rules_settle() {
    let rules = "debug state n: int\ndebug rule count(limit: int) { where n < limit do n += 1 }
        debug action run() { repeat { count(5) }\nwarn(none, \"{n}\") }\npass t { repeat { run() } }";
    let (_, run) = apply(rules, LOOP).unwrap();
    assert_eq!(run.messages.iter().map(|it| it.message()).collect::<Vec<_>>(), ["t: 5"]);
}

#[test]
fn each_hook_of_a_name_can_be_overridden() {
    let hooks =
        "hook fn h(x: int) -> int = 1\nhook fn h(x: text) -> int = 2\noverride fn h(x: text) -> int = 3";
    check(hooks, "", "(h(0), h(\"\"))", "[1, 3]");
}
