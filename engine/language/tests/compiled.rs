//! What compiling must not change: when a variable is read, whose registers a call uses, and what is changed in place.

use super::super::value::COPIED;
use super::values::check;

#[test]
fn a_variable_is_read_before_a_later_operand_changes_it() {
    check("", "var xs = [1, 2]", "(xs, pop(xs), xs)", "[[1, 2], 2, [1]]");
    check("state n: int\naction bump() -> int { n += 1\nn }", "", "n + 10 * bump() + 100 * n", "110");
    check("", "var n = 1\nlet old = n\nn = 2", "(old, n)", "[1, 2]");
    check("", "var xs = [1]\nxs += xs\nfor x in xs { push(xs, x) }", "xs", "[1, 1, 1, 1]");
    check("", "var n: int? = 1\nvar m: int? = none\nn = m ?? n", "n", "1");
    check("record Tree { below: [Tree] }", "var t = Tree(below: [])\npush(t.below, t)", "t", "[[[[]]]]");
}

#[test]
fn an_inlined_function_keeps_its_own_variables_and_returns() {
    let rules = "fn find(xs: [int], n: int) -> int? { for x in xs, x > n { return x }\nnone }\n\
        fn twice(n: int) -> int { var m = n\nm += n\nm }\n\
        fn unsure(n: int) -> bool? = if n > 0 { n > 1 } else { none }";
    check(
        rules,
        "",
        "[(x, twice(x), twice(twice(x))) for n in 0..4, some x = find([1, 2], n)]",
        "[[1, 2, 4], [2, 4, 8]]",
    );
    check(
        rules,
        "",
        "([n for n in 0..3, some _ = unsure(n)], [n for n in 0..3, unsure(n) ?? true])",
        "[[1, 2], [0, 2]]",
    );
}

#[test]
fn a_query_in_a_pattern_leaves_later_captures_alone() {
    let pattern = "`?(first(r for r in [$eax])!) = COPY ?source`";
    check("", "", &format!("[source for i in instructions(), i is {pattern}]"), "[%1]");
}

#[test]
fn a_recursive_call_keeps_the_variables_and_generators_of_its_caller() {
    let rules = "fn orders(xs: [int]) -> [[int]] = if is_empty(xs) { [[]] } else {\n\
        [[x] + rest for x in xs, rest in others(xs, x)] }\n\
        fn others(xs: [int], x: int) -> [[int]] = orders([y for y in xs, y != x])\n\
        fn swap(a: int, b: int, n: int) -> (int, int) = if n == 0 { (a, b) } else { swap(b, a, n - 1) }";
    check(
        rules,
        "",
        "orders([1, 2, 3])",
        "[[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]]",
    );
    check(rules, "", "swap(1, 2, 9001)", "[2, 1]");
}

#[test]
fn a_collection_that_has_been_read_is_still_changed_in_place() {
    let rules = "record Pair { xs: [int], n: int }\nstate table: [int: [int]]\n\
        fn size(it: Pair) -> int = len(it.xs)\n\
        fn deep(xs: [int], unused: [int], n: int) -> int = if n > 0 { deep(xs, xs, n - 1) } else { len(xs) }\n\
        rule grow(n: int) { where some xs = table[0], any(x in xs, x >= 0), size(Pair(xs, n)) == deep(xs, xs, 2)\n\
          do push(table[0], n) }";
    COPIED.set(0);
    check(rules, "table[0] = [0]\neach grow in 0..500", "len(table[0]!)", "501");
    assert!(COPIED.get() < 5, "{} copies", COPIED.get());
}

#[test]
fn a_value_may_nest_deeper_than_the_stack() {
    let build =
        "var a = Link(next: none)\nvar b = a\nfor _ in 0..40000 { a = Link(next: a)\nb = Link(next: b) }";
    check(
        "record Link { next: Link? }",
        build,
        "(a == b, a in set([b]), a < b, len(split(\"{a}\", \"e\")))",
        "[true, true, false, 2]",
    );
}

#[test]
fn a_field_is_that_of_the_record_that_the_name_has_now() {
    let rules = "record Inner { n: int, m: int }\nrecord Outer { inner: Inner, maybe: Inner?, items: [int] }\n\
        fn outer(n: int) -> Outer =\n\
          Outer(inner: Inner(n, m: 2 * n), maybe: if n > 1 { Inner(n, m: 0) } else { none }, items: [n])\n\
        fn total(it: Inner) -> int = it.n + it.m\n\
        fn down(it: Inner) -> int = if it.n == 0 { 0 } else { down(Inner(n: it.n - 1, m: it.m + 1)) * 10 + it.m }";
    let each = "[(if some it = o.maybe { it.n } else { total(o.inner) }, o.inner.m, o.items) for o in [outer(1), outer(2)]]";
    check(rules, "", each, "[[3, 2, [1]], [2, 4, [2]]]");
    check(rules, "", "[o.inner.m for n in 0..3, let o = outer(n) by o.inner.n descending]", "[4, 2, 0]");
    let changed = "var v = outer(1)\nlet old = v\nlet first = total(v.inner)\nv.inner.n = 5";
    check(rules, changed, "(first, total(v.inner), total(old.inner), v.inner.n)", "[3, 7, 3, 5]");
    check(rules, "", "down(Inner(n: 3, m: 1))", "321");
}

#[test]
fn every_empty_list_is_the_same_value() {
    let lists = "var emptied = [1]\npop(emptied)\nvar grown: [int] = []\npush(grown, 1)";
    let facts = "(emptied == [], len(set([emptied, [], skip(grown, 1)])), emptied < grown, [] + grown, [n for n in 0..0])";
    check("", lists, facts, "[true, 1, true, [1], []]");
}

#[test]
fn a_rule_does_not_fire_on_what_has_gone_even_if_that_is_optional() {
    let rules = "rule plain(i: instr) { do return }\nrule optional(i: instr?) { do return }\n\
        rule of_block(b: block?) { do return }\nrule wrapped(some_of: [instr]) { do return }";
    let edits = "let (i, b) = (instructions()[1], new_block(blocks()[0]))\nerase(i)\nremove_block(b)";
    let calls = "(plain(i), optional(i), of_block(b), optional(none), wrapped([i]))";
    check(rules, edits, calls, "[false, false, false, true, true]");
}
