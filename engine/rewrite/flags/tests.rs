use super::{derive, derive_flags};
use crate::analysis::Analysed;
use crate::analysis::tests::analysed;
use crate::analysis::tests::random::Random;
use crate::mir::testing::body;

/// The flags of `expected` must come out whether the input has none or has them everywhere.
fn check(target: &str, expected: &str) {
    let wanted = analysed(target, expected);
    let plain = expected.replace("killed ", "").replace("dead ", "");
    for input in [plain.clone(), plain.replace("implicit ", "implicit killed ")] {
        let analysed = &mut analysed(target, &input);
        derive_flags(analysed);
        assert_eq!(body(analysed.function(), analysed.target()), body(wanted.function(), wanted.target()));
    }
}

#[test]
fn the_first_operand_of_the_last_read_is_killed() {
    check(
        "x86-64",
        "bb.0:
           liveins: $edi
           %0:gr32 = COPY killed $edi
           %1:gr32 = ADD32rr killed %0, %0, implicit-def dead $eflags
           %1 = NOT32r %1
           dead %2:gr32 = COPY killed %1
           DBG_VALUE %1, $noreg",
    );
}

/// `llc` moves the last input of this pseudo into an instruction before the one that has the tied input.
#[test]
fn a_pseudo_does_not_kill_a_physical_register_whose_first_read_is_tied() {
    check(
        "hexagon-hvx",
        "bb.0:
           liveins: $r0, $r1, $m0
           dead $r0 = PS_storerb_pcr $r0, killed $m0, killed $r1, $r0, implicit-def $cs, implicit $cs",
    );
}

#[test]
fn the_second_half_of_a_wide_move_leaves_the_first_alive() {
    check(
        "gfx908",
        "bb.0:
           dead $vgpr1 = V_MOV_B32_e32 2, implicit $exec
           $vgpr0 = V_MOV_B32_e32 0, implicit $exec, implicit-def $vgpr0_vgpr1
           $vgpr1 = V_MOV_B32_e32 1, implicit $exec, implicit-def $vgpr0_vgpr1
           S_ENDPGM 0, implicit killed $vgpr0_vgpr1",
    );
}

#[test]
fn nothing_that_a_loop_or_a_phi_needs_is_killed() {
    check(
        "x86-64",
        "bb.0:
           %0:gr32 = IMPLICIT_DEF
           %1:gr32 = COPY %0
         bb.1:
           %2:gr32 = PHI %1, %bb.0, %3, %bb.1
           %3:gr32 = ADD32rr killed %2, %0, implicit-def $eflags
           JCC_1 %bb.1, 4, implicit killed $eflags
         bb.2:
           RET64 implicit killed %3",
    );
}

#[test]
fn a_partial_definition_keeps_the_register_alive() {
    check(
        "gfx908",
        "bb.0:
           undef %0.sub0:vreg_64 = IMPLICIT_DEF
           %0.sub1 = COPY %0.sub0
           S_NOP 0, implicit undef %0, implicit killed %0.sub1",
    );
}

#[test]
fn a_physical_register_lives_while_any_part_does() {
    check(
        "x86-64",
        "bb.0:
           liveins: $eax, $ecx
           $dl = COPY $cl, implicit killed $ecx
           dead $sil = COPY $al
           KILL implicit $ax, implicit $rsp
         bb.1:
           liveins: $ah, $dl
           $bl = COPY killed $dl
           RET64",
    );
}

#[test]
fn a_register_that_is_read_without_a_live_in_gets_no_flags() {
    check("x86-64", "bb.0:\n$rcx = COPY $rsp\nbb.1:\nKILL implicit $rcx");
}

#[test]
fn a_reserved_register_keeps_dead_as_written() {
    let mir = "bb.0:\nS_NOP 0, implicit-def dead $exec\nS_NOP 0, implicit-def $exec";
    let analysed = &mut analysed("gfx908", mir);
    let before = body(analysed.function(), analysed.target());
    derive_flags(analysed);
    assert_eq!(body(analysed.function(), analysed.target()), before);
}

#[test]
fn a_bundle_and_its_last_reader_both_carry_the_flag() {
    check(
        "gfx908",
        "bb.0:
           liveins: $vgpr0
           BUNDLE implicit-def dead $vgpr1, implicit killed $vgpr0 {
             $vgpr1 = COPY $vgpr0
             S_NOP 0, implicit internal $vgpr1, implicit killed $vgpr0
           }",
    );
}

#[test]
fn without_tracked_liveness_a_physical_register_may_leave_any_block() {
    check("x86-64", "name: f\nbody: |\n  bb.0:\n    dead $eax = COPY $edi\n    $eax = COPY $esi\n");
}

#[test]
fn the_short_cut_gives_the_flags_of_the_full_step() {
    for seed in 0..300 {
        let mut random = Random(seed);
        let quick = &mut random.function(false);
        (0..60).for_each(|_| random.edit(quick));
        let full = &mut Analysed::new(quick.function().clone(), quick.target().clone());
        derive_flags(quick);
        derive(full, |_| false);
        assert_eq!(
            body(quick.function(), quick.target()),
            body(full.function(), full.target()),
            "seed {seed}"
        );
    }
}
