//! What rules learn from live intervals.

use super::{LOOP, apply};

/// `test` must hold, with `a` and `b` for the first two virtual registers and `c` for the last.
#[track_caller]
fn check(mir: &str, test: &str) {
    let names = "let a = registers()[0]\nlet b = registers()[1]\nlet c = last(registers())!";
    let rules = format!("pass p {{\n{names}\nrequire {test} else \"it does not hold\"\n}}");
    apply(&rules, mir).unwrap_or_else(|error| panic!("{error}"));
}

const PARTS: &str = "
bb.0:
  %0:gr32 = MOV32ri 1
  %0.sub_8bit:gr32 = MOV8ri 2
  %1:gr64 = MOV64ri 3
  %1.sub_32bit:gr64 = MOV32ri 4
  %2:gr32 = IMPLICIT_DEF
  NOOP implicit %0, implicit %1, implicit %2
  %2:gr32 = MOV32ri 5
  RET64
";

#[test]
fn a_use_reads_the_last_definition_of_each_lane() {
    check(
        PARTS,
        "set(definitions_read(uses(a)[0])) == set(definition_at(a, none, write_point(instr(d))) for d in defs(a))",
    );
    check(LOOP, "all(read in definitions_read(uses(a)[0]): read == none)");
}

#[test]
fn a_part_with_every_lane_keeps_the_bits_that_have_none() {
    check(PARTS, "not is_dead(defs(b)[0])");
}

#[test]
fn values_hang_together_through_joins_and_updates() {
    check(LOOP, "len(connected_values(b, none)) == 1");
    check(
        PARTS,
        "len(connected_values(a, none)) == 1 and len(connected_values(a, lanes(%subreg.sub_8bit))) == 2",
    );
    check(PARTS, "len(connected_values(c, none)) == 2 and is_dead(defs(c)[1])");
}

#[test]
fn spans_show_the_writes_of_one_register_in_the_life_of_another() {
    let clashes = "overlapping(values(write_spans(b))[0], values(live_spans(a))[0])";
    check(LOOP, &format!("{clashes} == [(instr(def), a) for def in defs(b)]"));
    check(LOOP, "len(values(live_spans(a))[0]) == 1");
}

#[test]
fn the_result_of_an_implicit_def_takes_no_span() {
    check(
        PARTS,
        "[start for (start, _, _) in list(values(live_spans(c))[0])] == [write_point(instr(defs(c)[1]))]",
    );
}

const TUPLES: &str = "
bb.0:
  undef %0.sub_8bit:gr32_abcd = MOV8ri 1
  %1:gr8 = MOV8ri 2
  %2:gr32 = NOT32r undef %2
  RET64 implicit %0.sub_8bit, implicit %1, implicit %2
";

#[test]
fn spans_overlap_only_in_the_lanes_that_they_are_placed_at() {
    let found =
        |at, count| format!("overlapping(write_spans(b), %subreg.{at}, live_spans(a), whole, {count})");
    check(TUPLES, &format!("{} == [(instr(defs(b)[0]), a)]", found("sub_8bit", 9)));
    check(TUPLES, &format!("is_empty({} + {})", found("sub_8bit_hi", 9), found("sub_8bit", 0)));
}

#[test]
fn groups_of_lanes_are_painted_without_the_excepted_values() {
    let rules = "pass p {\nlet rs = registers()\nvar every = live_spans(rs[0])\nvar some_of_them = every\n\
        for r in rs { paint(every, live_spans(r))\npaint(some_of_them, live_spans(r), set([rs[1]])) }\n\
        let holders = [set(r for (_, spans) in it, (_, _, r) in list(spans)) for it in [every, some_of_them]]\n\
        require holders == [set(rs), set([rs[0], rs[2]])] else \"{holders}\"\n}";
    apply(rules, TUPLES).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn ties_and_partial_definitions_are_found_in_one_go() {
    check(TUPLES, "tied_instructions() == [instr(defs(c)[0])] and partly_defined_registers() == [a]");
}

#[test]
fn a_phi_reads_what_leaves_each_block() {
    let mir = "
bb.0:
  successors: %bb.1, %bb.2
  %0:gr32 = MOV32ri 1
  JCC_1 %bb.2, 4, implicit undef $eflags
bb.1:
  %1:gr32 = MOV32ri 2
bb.2:
  %2:gr32 = PHI %0, %bb.0, %1, %bb.1
  RET64 implicit %2
";
    check(mir, "all(r in [a, b]: only(definitions_read(uses(r)[0])) == instr(defs(r)[0]))");
    check(mir, "definition_at(a, none, last_point(entry())) == first(entry())");
    check(mir, "is_empty(live_lanes(a, end_point(entry())))");
}

#[test]
fn an_internal_use_reads_what_its_bundle_wrote() {
    let mir = "
bb.0:
  %0:gr32 = MOV32ri 1
  %1:gr32 = MOV32ri 2
  BUNDLE implicit-def %0, implicit-def %1, implicit %1, implicit-def %2 {
    %0:gr32 = MOV32ri 3
    %1.sub_8bit:gr32 = MOV8ri 4
    NOOP implicit internal %0, implicit internal %1
    %2:gr32 = MOV32ri 5
  }
  RET64
";
    let read = |index| {
        let numbers = "int(operand(def, 1)!)! for read in definitions_read(op), some def = read";
        format!("[{}]", numbers.replace("op)", &format!("uses(only(instructions(NOOP))!)[{index}])")))
    };
    check(mir, &format!("{} == [3] and {} == [4, 2]", read(0), read(1)));
    check(mir, "all(def in defs(a) + defs(b), is_bundled(instr(def)): not is_dead(def))");
    check(mir, "all(def in defs(c): is_dead(def))");
}

#[test]
fn a_mask_that_keeps_only_the_low_half_clobbers_the_whole() {
    for mask in ["csr_win64", "CustomRegMask($xmm6)"] {
        let mir = PARTS.replace("RET64", &format!("CALL64pcrel32 &g, {mask}\n  RET64"));
        check(&mir, "is_clobbered($ymm6) and is_clobbered($xmm0) and not is_clobbered($xmm6)");
    }
}
