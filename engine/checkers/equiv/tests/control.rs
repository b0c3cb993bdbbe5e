//! Rewrites that split, merge, duplicate and reorder blocks.

use super::*;

const DIAMOND: &str = "bb.0:
        liveins: $rdi, $esi, $edx
        TEST32rr $esi, $esi, implicit-def $eflags
        JCC_1 %bb.2, 4, implicit $eflags
    bb.1:
        $eax = NOT32r $esi
        MOV32mr $rdi, 1, $noreg, 0, $noreg, $eax
        JMP_1 %bb.3
    bb.2:
        $eax = BSWAP32r $edx
        MOV32mr $rdi, 1, $noreg, 0, $noreg, $eax
    bb.3:
        RET 0, $eax";

#[test]
fn tails_are_merged_and_branches_inverted() {
    let right = "bb.0:
        liveins: $rdi, $esi, $edx
        TEST32rr $esi, $esi, implicit-def $eflags
        JCC_1 %bb.7, 5, implicit $eflags
    bb.5:
        $eax = BSWAP32r $edx
    bb.6:
        MOV32mr $rdi, 1, $noreg, 0, $noreg, $eax
        RET 0, $eax
    bb.7:
        $eax = NOT32r $esi
        JMP_1 %bb.6";
    let faults = [(", 5,", ", 4,"), (", 5,", ", 8,"), ("JMP_1 %bb.6", "JMP_1 %bb.5"), ("JMP_1 %bb.6", "")];
    check(X86, DIAMOND, right, &faults);
    check(X86, right, DIAMOND, &[("JMP_1 %bb.3", "")]);
}

#[test]
fn a_value_is_followed_into_a_loop_and_along_each_way_back() {
    let case = |n: usize| {
        let test = format!("CMP32ri $esi, {n}, implicit-def $eflags\n JCC_1 %bb.1, 4, implicit $eflags");
        format!("bb.{n}:\n $esi = MOV32rm $rdi, 1, $noreg, {n}, $noreg\n $ecx = MOV32ri {n}\n {test}\n")
    };
    let cases: String = (1..9).map(case).collect();
    let code = format!("bb.0:\n liveins: $rdi, $edx\n $eax = NOT32r $edx\n{cases}bb.9:\n RET 0, $eax");
    let right = code.replace("$eax = NOT32r", "$r8d = NOT32r").replace("RET", "$eax = COPY $r8d\n RET");
    let faults = [
        ("NOT32r $edx", "NOT32r $edi"),
        ("$ecx = MOV32ri 1", "$r8d = MOV32ri 1"),
        ("$ecx = MOV32ri 5", "$r8d = MOV32ri 5"),
    ];
    check(X86, &code, &right, &faults);
}

#[test]
fn a_long_ladder_may_lose_its_empty_rungs() {
    const STEPS: usize = 80;
    let ladder = |second: usize| {
        let mut code = "bb.0:\n liveins: $rdi, $esi\n".to_owned();
        for (step, to) in (0..STEPS).flat_map(|step| [(step, second), (step, 1)]) {
            let rung = 1000 + 2 * (STEPS - 1 - step) + to;
            code += &format!("CMP32mi $rdi, 1, $noreg, {step}, $noreg, 0, implicit-def $eflags\n");
            code += &format!("JCC_1 %bb.{rung}, 4, implicit $eflags\n");
            code += &format!("bb.{}:\n", code.matches("JCC_1").count());
        }
        for step in 0..STEPS {
            code += &if second == 0 { format!("bb.{}:\n", 1000 + 2 * step) } else { String::new() };
            code += &format!("bb.{}:\n MOV32mr $rdi, 1, $noreg, {step}, $noreg, $esi\n", 1001 + 2 * step);
        }
        code + "RET 0"
    };
    check(X86, &ladder(0), &ladder(1), &[("JCC_1 %bb.1041", "JCC_1 %bb.1043")]);
}

#[test]
fn a_branch_between_arms_with_opposite_tests_may_go() {
    let start = "bb.0:\n liveins: $edi, $edx\n TEST32rr $edi, $edi, implicit-def $eflags\n";
    let arm = |n: usize, test: &str| {
        format!("bb.{n}:\n TEST32rr $edx, $edx, implicit-def $eflags\n JCC_1 {test}\n")
    };
    let ends = "bb.3:\n $eax = MOV32ri 1\n RET 0, $eax\n bb.4:\n $eax = MOV32ri 2\n RET 0, $eax";
    let first = arm(1, "%bb.3, 4, implicit $eflags\n JMP_1 %bb.4");
    let merged = format!("{start}{first}{ends}");
    for (code, is_same) in [(5, true), (4, false), (8, false)] {
        let second = arm(2, &format!("%bb.4, {code}, implicit $eflags"));
        let both = format!("{start} JCC_1 %bb.2, 4, implicit $eflags\n{first}{second}{ends}");
        assert_eq!(compare(X86, &both, &merged) == Verdict::Same, is_same, "{code}");
    }
}

#[test]
fn layout_decides_where_a_block_falls_whatever_it_lists() {
    let listed = edited(DIAMOND, ("bb.1:", "bb.1:\n successors: %bb.3"));
    check(X86, DIAMOND, &listed, &[("JMP_1 %bb.3", "")]);
}

#[test]
fn a_branch_between_equal_code_is_dropped() {
    let before = edited(DIAMOND, ("BSWAP32r $edx", "NOT32r killed $esi"));
    let right = "bb.0:
        liveins: $rdi, $esi, $edx
        $eax = NOT32r $esi
        MOV32mr $rdi, 1, $noreg, 0, $noreg, $eax
        RET 0, $eax";
    check(X86, &before, right, &[("NOT32r $esi", "NOT32r $edx")]);
    check_unknown(X86, DIAMOND, right, "fewer conditional branches");
}

#[test]
fn hoisted_code_reads_what_either_path_read() {
    let before = "bb.0:
        liveins: $p0, $r0, $r1
        J2_jumpt $p0, %bb.2, implicit-def $pc
    bb.1:
        $r0 = A2_sub $r0, undef $r1
        PS_jmpret $r31, implicit-def $pc, implicit $r0
    bb.2:
        $r0 = A2_sub $r0, $r1
        $r0 = A2_abs $r0
        PS_jmpret $r31, implicit-def $pc, implicit $r0";
    let right = "bb.0:
        liveins: $p0, $r0, $r1
        $r0 = A2_sub $r0, $r1
        J2_jumpt $p0, %bb.2, implicit-def $pc
    bb.1:
        PS_jmpret $r31, implicit-def $pc, implicit $r0
    bb.2:
        $r0 = A2_abs $r0
        PS_jmpret $r31, implicit-def $pc, implicit $r0";
    check(HEXAGON, before, right, &[("A2_sub $r0, $r1", "A2_sub $r0, undef $r1")]);
}

#[test]
fn the_test_of_a_loop_is_duplicated() {
    let before = "bb.0:
        liveins: $sgpr4, $sgpr5
    bb.1:
        S_CMP_LT_I32 $sgpr4, $sgpr5, implicit-def $scc
        S_CBRANCH_SCC0 %bb.3, implicit $scc
    bb.2:
        $sgpr4 = S_ADD_I32 $sgpr4, 1, implicit-def $scc
        S_BRANCH %bb.1
    bb.3:
        S_ENDPGM 0, implicit $sgpr4";
    let again = "S_CMP_LT_I32 $sgpr4, $sgpr5 , implicit-def $scc\n S_CBRANCH_SCC1 %bb.2, implicit $scc";
    let right = edited(before, ("S_BRANCH %bb.1", again));
    check(GPU, before, &right, &[("SCC1", "SCC0"), ("$sgpr4, $sgpr5 ,", "$sgpr5, $sgpr4,")]);
}

#[test]
fn an_endless_loop_keeps_its_effects() {
    let before =
        "bb.0:\n liveins: $r0, $r1\nbb.1:\n S2_storeri_io $r0, 0, $r1\n J2_jump %bb.1, implicit-def $pc";
    check(
        HEXAGON,
        before,
        &before.replace("bb.1", "bb.4"),
        &[("0, $r1\n J2", "0, $r0\n J2"), ("S2_storeri_io $r0, 0, $r1", "")],
    );
    let returns = "bb.0:\n liveins: $r0, $r1\n PS_jmpret $r31, implicit-def $pc";
    assert!(matches!(
        compare(HEXAGON, returns, &edited(before, ("S2_storeri_io $r0, 0, $r1", ""))),
        Verdict::Differs(_)
    ));
}

#[test]
fn a_hardware_loop_goes_where_its_setup_says() {
    let before = "bb.0:
        liveins: $r0
        J2_loop0i %bb.1, 9, implicit-def $lc0, implicit-def $sa0, implicit-def $usr
    bb.1:
        successors: %bb.1, %bb.2
        $r0 = A2_abs $r0
        ENDLOOP0 %bb.1, implicit-def $pc, implicit-def $lc0, implicit $sa0, implicit $lc0
    bb.2:
        PS_jmpret $r31, implicit-def $pc, implicit $r0";
    let before = edited(before, ("liveins", "successors: %bb.1\n liveins"));
    check(
        HEXAGON,
        &before,
        &before.replace("bb.1", "bb.5"),
        &[("loop0i %bb.5", "loop0i %bb.2"), (", 9,", ", 8,")],
    );
}

#[test]
fn a_jump_table_leads_to_matching_blocks() {
    let code = |table: &str, first: usize, second: usize| {
        let header =
            format!("jumpTable:\n  kind: block-address\n  entries:\n    - {{ id: 0, blocks: [ {table} ] }}");
        let body = format!(
            "bb.0:\n successors: %bb.1, %bb.2\n liveins: $rdi, $esi\n JMP64m $noreg, 8, $rdi, %jump-table.0, $noreg
            bb.{first}:\n RET 0, $edi\nbb.{second}:\n RET 0, $esi"
        );
        with_header(&header, &body)
    };
    let (before, right) = (code("'%bb.1', '%bb.2', '%bb.1'", 1, 2), code("'%bb.2', '%bb.1', '%bb.2'", 2, 1));
    check(X86, &before, &right, &[("'%bb.2' ]", "'%bb.1' ]")]);
}

#[test]
fn the_table_that_a_branch_names_is_compared_though_another_covers_more() {
    let tables = "jumpTable:\n  kind: block-address\n  entries:
    - { id: 0, blocks: [ '%bb.3', '%bb.2', '%bb.1' ] }\n    - { id: 1, blocks: [ '%bb.1', '%bb.2' ] }";
    let body = "bb.0:\n successors: %bb.1, %bb.2, %bb.3\n liveins: $rdi\n JMP64m $noreg, 8, $rdi, %jump-table.1, $noreg
        bb.1:\n RET 0, $edi\nbb.2:\n RET 0, $esi\nbb.3:\n RET 0, $edx";
    let code = with_header(tables, body);
    check(X86, &code, &code, &[("'%bb.1', '%bb.2' ]", "'%bb.2', '%bb.1' ]")]);
}

#[test]
fn code_after_a_conditional_return_is_checked() {
    let code = "bb.0:
        liveins: $p0, $r0, $r1
        PS_jmprett $p0, $r31, implicit-def $pc, implicit $r0
    bb.1:
        $r0 = COPY $r1
        PS_jmpret $r31, implicit-def $pc, implicit $r0";
    let code = edited(code, ("liveins", "successors: %bb.1\n liveins"));
    check(HEXAGON, &code, &code, &[("$r0 = COPY $r1", "")]);
}

#[test]
fn a_landing_pad_is_checked() {
    let code = "bb.0:
        successors: %bb.1, %bb.2
        liveins: $rdi
        %0:gr64 = COPY $rdi
        CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp
    bb.1:
        RET 0
    bb.2 (landing-pad):
        liveins: $rax, $rdx
        MOV64mr %0, 1, $noreg, 0, $noreg, $rax
        RET 0";
    check(X86, code, code, &[("$noreg, $rax", "$noreg, $rdx")]);
}

#[test]
fn a_pseudo_branch_is_taken_after_the_passive_terminators() {
    let before = "bb.0:
        successors: %bb.1, %bb.2
        liveins: $vcc
        %0:sreg_64 = SI_IF $vcc, %bb.2, implicit-def $exec, implicit-def $scc, implicit $exec
        S_BRANCH %bb.1
    bb.1:
    bb.2:
        %1:sreg_64 = PHI %0, %bb.0, %0, %bb.1
        SI_END_CF %1, implicit-def $exec, implicit-def $scc, implicit $exec
        S_ENDPGM 0";
    let right = edited(before, ("%1:sreg_64 = PHI %0, %bb.0, %0, %bb.1", ""));
    let right = edited(&right, ("S_BRANCH", "%1:sreg_64 = S_MOV_B64_term %0, implicit $exec\n S_BRANCH"));
    check(GPU, before, &right, &[("S_MOV_B64_term", "COPY")]);
}

#[test]
fn a_loop_with_no_way_out_may_be_out_of_step() {
    let before = "bb.0:
        liveins: $rdi
        JMP_1 %bb.3
    bb.1:
        liveins: $rdi, $ecx
        TEST32rr $ecx, $ecx, implicit-def $eflags
        JCC_1 %bb.1, 5, implicit $eflags
    bb.2:
        liveins: $rdi
        MOV32mi $rdi, 1, $noreg, 0, $noreg, 1
    bb.3:
        liveins: $rdi
        $eax = MOV32ri 1
    bb.4:
        liveins: $rdi
        MOV32mi $rdi, 1, $noreg, 0, $noreg, 2
        $ecx = MOV32ri 0
        JMP_1 %bb.1";
    let after = edited(
        before,
        (
            "$noreg, 1
",
            "$noreg, 1
 $eax = MOV32ri 1
 JMP_1 %bb.4
",
        ),
    );
    check(X86, before, &after, &[("$noreg, 2", "$noreg, 3"), ("MOV32mi $rdi, 1, $noreg, 0, $noreg, 1", "")]);
}

#[test]
fn a_store_may_be_shared_by_the_ways_into_an_endless_loop() {
    let [first, shared] = [4, 0].map(|offset| format!("MOV32mi $rdi, 1, $noreg, {offset}, $noreg, 1"));
    let function = |ways: &str, head: &str, branch: &str| {
        format!(
            "bb.0:\n liveins: $rdi, $esi\n {first}\n {ways}
            bb.1:\n liveins: $rdi, $esi\n {head}
            bb.2:\n liveins: $rdi, $esi\n MOV32mr $rdi, 1, $noreg, 8, $noreg, $esi\n {branch}
            bb.3:\n liveins: $rdi, $esi\n {ways}\n JMP_1 %bb.1"
        )
    };
    let branch = "TEST32rr $esi, $esi, implicit-def $eflags\n JCC_1 %bb.2, 5, implicit $eflags";
    let (before, after) = (function(&shared, "", branch), function("", &shared, branch));
    check(X86, &before, &after, &[(&shared, ""), (&shared, &first), ("JMP_1 %bb.1", "JMP_1 %bb.2")]);
    check_unknown(X86, &function(&shared, "", ""), &function("", &shared, ""), "a loop with no branch");
}

#[test]
fn an_endless_loop_with_two_ways_in_may_have_a_block_copied() {
    let [one, other] = [0, 4].map(|offset| format!("MOV32mi $rdi, 1, $noreg, {offset}, $noreg, 1"));
    let entry = "bb.0:\n liveins: $rdi, $esi\n TEST32rr $esi, $esi, implicit-def $eflags\n JCC_1 %bb.2, 5, implicit $eflags";
    let before = format!("{entry}\nbb.1:\n {one}\nbb.2:\n {other}\n JMP_1 %bb.1");
    let after = |way_in: &str| {
        format!("{entry}\nbb.1:\n {one}\n {other}\n JMP_1 %bb.1\nbb.2:\n {way_in}\n JMP_1 %bb.1")
    };
    check_unknown(X86, &before, &after(&other), "a loop with no branch");
    for wrong in ["", &one] {
        assert!(matches!(compare(X86, &before, &after(wrong)), Verdict::Differs(_)), "{wrong}");
    }
}

#[test]
fn an_endless_loop_keeps_a_store_that_is_like_another() {
    let [first, second] = ["$esi", "$edx"].map(|it| format!("MOV32mr $rdi, 1, $noreg, 0, $noreg, {it}"));
    let before = format!("bb.0:\n liveins: $rdi, $esi, $edx\nbb.1:\n {first}\n {second}\n JMP_1 %bb.1");
    check(X86, &before, &before, &[(&second, "")]);
}

#[test]
fn an_endless_loop_may_be_unrolled_with_other_registers() {
    let body = |name: &str, times: usize| {
        let stores = format!("MOV32mi %{name}, 1, $noreg, 0, $noreg, 1\n").repeat(times);
        format!(
            "bb.0:\n liveins: $rdi\n %other:gr64 = COPY $rdi\n %{name}:gr64 = COPY $rdi\nbb.1:\n {stores} JMP_1 %bb.1"
        )
    };
    check_unknown(X86, &body("p", 1), &body("other", 2), "a loop with no branch");
}

#[test]
fn branches_may_be_dropped_from_a_deep_nest_of_loops() {
    const DEPTH: usize = 300;
    let nest = |has_branches: bool| {
        let mut text = "bb.0:\n".to_owned();
        for n in (1..=DEPTH).map(|n| 4 * n) {
            text += &format!("bb.{n}:\n");
            if has_branches {
                let (empty, meeting) = (n + 1, n + 2);
                text +=
                    &format!("JCC_1 %bb.{meeting}, 4, implicit undef $eflags\nbb.{empty}:\nbb.{meeting}:\n");
            }
            text += &format!("MOV32mi $rsp, 1, $noreg, 0, $noreg, {n}\n");
        }
        for n in (1..=DEPTH).rev().map(|n| 4 * n) {
            text += &format!("JCC_1 %bb.{n}, 5, implicit undef $eflags\nbb.{}:\n", n + 3);
        }
        text + "RET 0"
    };
    assert_eq!(compare(X86, &nest(true), &nest(false)), Verdict::Same);
}

#[test]
fn a_value_is_carried_past_many_loops_only_if_none_writes_it() {
    const DEPTH: usize = 40;
    let mut nest = "bb.0:\nliveins: $edi\n%x:gr32 = COPY $edi\n".to_owned();
    (1..=DEPTH).for_each(|n| nest += &format!("%c{n}:gr32 = MOV32ri {n}\nbb.{n}:\n"));
    for n in (1..=DEPTH).rev() {
        let count = format!("%c{n} = DEC32r %c{n}, implicit-def $eflags");
        nest += &format!("bb.{}:\n{count}\nJCC_1 %bb.{n}, 5, implicit $eflags\n", 2 * DEPTH + 1 - n);
    }
    nest += "bb.99:\n$eax = COPY %x\nRET 0, $eax";
    let renamed = nest.replace("%x", "%y");
    for n in 2..=DEPTH {
        let (header, count) = (format!("bb.{n}:\n"), format!("%c{n} = DEC32r"));
        let faults =
            [(&*header, format!("{header}%y = COPY %c1\n")), (&*count, format!("%c1 = COPY %y\n{count}"))];
        check(X86, &nest, &renamed, &faults.each_ref().map(|(old, new)| (*old, new.as_str())));
    }
}

#[test]
fn a_chain_of_empty_blocks_ends_at_the_phi_that_it_feeds() {
    let before = "bb.0:
        liveins: $edi, $esi
        %0:gr32 = COPY $edi
        %1:gr32 = COPY $esi
        TEST32rr %0, %0, implicit-def $eflags
        JCC_1 %bb.4, 4, implicit $eflags
    bb.1:
    bb.2:
        JMP_1 %bb.3
    bb.3:
        JMP_1 %bb.6
    bb.4:
    bb.5:
    bb.6:
        %2:gr32 = PHI %0, %bb.3, %1, %bb.5
        $eax = COPY %2
        RET 0, $eax";
    let right = "bb.0:
        liveins: $edi, $esi
        TEST32rr $edi, $edi, implicit-def $eflags
        JCC_1 %bb.2, 4, implicit $eflags
    bb.1:
        $eax = COPY $edi
        RET 0, $eax
    bb.2:
        $eax = COPY $esi
        RET 0, $eax";
    check(X86, before, right, &[("COPY $edi", "COPY $esi"), ("COPY $esi", "COPY $edi")]);
}

#[test]
fn the_label_of_an_asm_goto_is_followed_however_it_is_named() {
    let by_number = "bb.0:
        successors: %bb.1, %bb.2
        INLINEASM_BR &\"\", 1, 13, %bb.2
    bb.1:
        RET64
    bb.2.out (inlineasm-br-indirect-target):
        $eax = MOV32ri 5
        RET64 $eax";
    for mark in ["(ir-block-address-taken %ir-block.out, ", "(address-taken, "] {
        let by_address = edited(
            &edited(by_number, ("13, %bb.2", "13, blockaddress(@f, %ir-block.out)")),
            ("out (", &format!("out {mark}")),
        );
        assert_eq!(compare(X86, by_number, &by_address), Verdict::Same);
        check(X86, &by_address, &by_address, &[("MOV32ri 5", "MOV32ri 6")]);
        let lost = edited(&by_address, ("%ir-block.out)", "%ir-block.other)"));
        check_unknown(X86, &lost, &lost, "none of its successors");
        let quoted = edited(&by_address, ("(@f, %ir-block.out)", "(@\"\\66\", %ir-block.\"out\")"));
        assert_eq!(compare(X86, by_number, &quoted), Verdict::Same);
        for other in [("(@f,", "(@g,"), ("blockaddress", "target-flags(x86-gotoff) blockaddress")] {
            let other = edited(&by_address, other);
            check_unknown(X86, &by_address, &other, "none of its successors");
            check_unknown(X86, &other, &edited(&other, ("MOV32ri 5", "MOV32ri 6")), "none of its successors");
        }
    }
}

#[test]
fn a_table_that_is_loaded_in_an_earlier_block_counts() {
    let tables = "jumpTable:
  kind: block-address
  entries:
    - {id: 0, blocks: ['%bb.2', '%bb.3']}
    - {id: 1, blocks: ['%bb.2', '%bb.3', '%bb.4']}";
    let returns: String =
        (2..5).map(|block| format!("bb.{block}:\n  $eax = MOV32ri {block}\n  RET 0, $eax\n")).collect();
    let body = format!(
        "bb.0:\n  successors: %bb.1\n  $rcx = MOV64rm $noreg, 8, $rdi, %jump-table.0, $noreg\n\
         bb.1:\n  successors: %bb.2, %bb.3, %bb.4\n  JMP64r $rcx\n{returns}"
    );
    let before = with_header(tables, &body);
    check(X86, &before, &before, &[("['%bb.2', '%bb.3']", "['%bb.3', '%bb.2']")]);
}

#[test]
fn a_branch_that_heads_a_bundle_is_not_followed() {
    let before = "bb.0:
        successors: %bb.1, %bb.2
        J2_jumpt $p0, %bb.2, implicit-def $pc {
        $r0 = A2_tfrsi 1
        }
        bb.1:
        PS_jmpret $r31, implicit-def $pc, implicit $r0
        bb.2:
        PS_jmpret $r31, implicit-def $pc, implicit $r0";
    check_unknown(HEXAGON, before, before, "inside a bundle");
}

#[test]
fn a_branch_may_turn_out_to_be_idle_only_once_another_has() {
    let store = "MOV32mi $rdi, 1, $noreg, 0, $noreg, 7\nCMP32ri $esi, 1, implicit-def $eflags";
    let idle = "JCC_1 %bb.2, 4, implicit $eflags";
    let function = |first: &str, last: &str| {
        format!(
            "bb.0:\nliveins: $rdi, $esi, $edx\nbb.1:\n{store}\n{first}
             bb.2:\nCMP32ri $edx, 2, implicit-def $eflags\nJCC_1 %bb.1, 4, implicit $eflags
             bb.3:\n{store}\n{last}\nJMP_1 %bb.2"
        )
    };
    assert_eq!(compare(X86, &function(idle, idle), &function("", "")), Verdict::Same);
    assert_ne!(compare(X86, &function(idle, idle), &function("", "").replace(", 7", ", 8")), Verdict::Same);
}

#[test]
fn a_branch_into_an_empty_endless_loop_may_go() {
    let function =
        |branch: &str| format!("bb.0:\nliveins: $eflags\n{branch}\nJMP_1 %bb.1\nbb.1:\nJMP_1 %bb.1");
    assert_eq!(compare(X86, &function("JCC_1 %bb.1, 4, implicit $eflags"), &function("")), Verdict::Same);
}

#[test]
fn a_join_that_one_side_has_emptied_is_run_once_for_all_its_paths() {
    const COUNT: usize = 1200;
    let tests = |block| {
        format!(
            "bb.{block}:\nCMP32ri $edi, {block}, implicit-def $eflags\nJCC_1 %bb.2000, 4, implicit $eflags\n"
        )
    };
    let tests: String = (0..COUNT).map(tests).collect();
    let function = |code: &str| format!("{tests}bb.{COUNT}:\nRET 1\nbb.2000:\n{code}RET 0");
    assert_eq!(compare(X86, &function(&"$eax = COPY $edi\n".repeat(COUNT)), &function("")), Verdict::Same);
}

#[test]
fn a_value_is_held_through_a_cycle_with_two_entries() {
    let test = "TEST32rr $esi, $esi, implicit-def $eflags";
    let branch = |block, to| format!("bb.{block}:\n{test} ; {block}\nJCC_1 %bb.{to}, 4, implicit $eflags\n");
    let cycle = [(1, 4), (2, 5), (3, 2), (4, 3), (5, 2)].map(|(block, to)| branch(block, to)).concat();
    let before = format!("bb.0:\n%0:gr32 = NOT32r $edi\n{cycle}bb.6:\n$eax = COPY %0\nRET 0, $eax");
    let overwritten = [2, 3, 4, 5].map(|block| [format!(" ; {block}\n"), "\n%0 = COPY $edi\n".to_owned()]);
    check(X86, &before, &before, &overwritten.each_ref().map(|[old, new]| (&**old, &**new)));
}
