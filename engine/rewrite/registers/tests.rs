use super::{Merge, merge_registers, split_register};
use crate::analysis::Analysed;
use crate::analysis::tests::random::Random;
use crate::analysis::tests::{analysed, instr};
use crate::mir::testing::body;
use crate::mir::{Substitution, VReg};
use crate::target::LaneMask;

/// Merges into the first member, and erases these instructions of `bb.0`.
fn merge(
    analysed: &mut Analysed,
    class: &str,
    members: &[(u32, &str)],
    erase: &[usize],
) -> Result<(), String> {
    let target = analysed.target();
    let members: Vec<_> =
        members.iter().map(|&(reg, at)| (VReg(reg), target.subreg(at).unwrap_or_default())).collect();
    let merge = Merge { into: members[0].0, class: target.class(class).unwrap(), members };
    let erase: Vec<_> = erase.iter().map(|&place| instr(analysed, 0, place)).collect();
    merge_registers(analysed, &[merge], &erase)
}

fn check(analysed: &mut Analysed, expected: &str) {
    let printed = body(analysed.function(), analysed.target());
    let lines = |text: &str| {
        text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(lines(&printed), lines(expected));
    analysed.compare_with_fresh().unwrap();
}

#[test]
fn only_the_first_definition_of_a_merged_register_is_undef() {
    let analysed = &mut analysed(
        "hexagon-hvx",
        "bb.0:
           %1:hvxvr = V6_vd0
           undef %2.vsub_lo:hvxwr = V6_vd0
           undef %0.wsub_hi:hvxvqr = COPY %2
           %0.vsub_lo = COPY killed %1
           DBG_VALUE %2.vsub_lo, $noreg
           KILL implicit %0",
    );
    merge(analysed, "hvxvqr", &[(0, ""), (1, "vsub_lo"), (2, "wsub_hi")], &[2, 3]).unwrap();
    check(
        analysed,
        "bb.0:
           undef %0.vsub_lo:hvxvqr = V6_vd0
           %0.wsub_hi_then_vsub_lo:hvxvqr = V6_vd0
           DBG_VALUE %0.wsub_hi_then_vsub_lo, $noreg
           KILL implicit %0",
    );
}

#[test]
fn an_erased_constant_does_not_become_undefined() {
    let mir = "bb.0:\n%0:gr32 = MOV32ri 7\nKILL implicit %0\n%1:gr32 = MOV32ri 7\nKILL implicit %1";
    let analysed = &mut analysed("x86-64", mir);
    assert!(merge(analysed, "gr32", &[(0, ""), (1, "")], &[2]).unwrap_err().contains("no member holds"));
    check(analysed, mir);
}

#[test]
fn without_lanes_a_tied_result_is_not_undef() {
    let mir = "bb.0:\n%1:gr32 = MOV32ri 1\n%1 = NOT32r %1\n%0:gr64 = SUBREG_TO_REG 0, %1, %subreg.sub_32bit\nKILL implicit %0\n%1 = NOT32r %1";
    let analysed = &mut analysed("x86-64", mir);
    merge(analysed, "gr64", &[(0, ""), (1, "sub_32bit")], &[2]).unwrap();
    check(
        analysed,
        "bb.0:\nundef %0.sub_32bit:gr64 = MOV32ri 1\n%0.sub_32bit:gr64 = NOT32r %0.sub_32bit\nKILL implicit %0
        %0.sub_32bit:gr64 = NOT32r %0.sub_32bit",
    );
}

#[test]
fn a_read_of_a_lane_that_only_a_copy_defined_becomes_undef() {
    let mir = "bb.0:\nundef %0.sub0:vreg_64 = IMPLICIT_DEF\n%1:vreg_64 = COPY %0\nKILL implicit %1.sub1, implicit %1.sub0";
    let analysed = &mut analysed("gfx908", mir);
    merge(analysed, "vreg_64", &[(0, ""), (1, "")], &[1]).unwrap();
    check(
        analysed,
        "bb.0:\nundef %0.sub0:vreg_64 = IMPLICIT_DEF\nKILL implicit undef %0.sub1, implicit %0.sub0",
    );
}

#[test]
fn a_copy_of_nothing_leaves_an_implicit_def() {
    let analysed = &mut analysed("x86-64", "bb.0:\n%1:gr32 = COPY undef %0:gr32\nRET64 implicit %1");
    merge(analysed, "gr32", &[(0, ""), (1, "")], &[0]).unwrap();
    check(analysed, "bb.0:\n%0:gr32 = IMPLICIT_DEF\nRET64 implicit %0");
}

#[test]
fn each_result_that_nothing_else_defines_gets_an_implicit_def() {
    let mir =
        "bb.0:\nundef %0.sub0:vreg_64 = KILL implicit-def %1:vgpr_32\nKILL implicit %0.sub0, implicit %1";
    let analysed = &mut analysed("gfx908", mir);
    let alone = |reg| {
        let class = analysed.function().vreg(reg).class.unwrap();
        Merge { into: reg, class, members: Vec::new() }
    };
    let (merges, erase) = ([VReg(1), VReg(0)].map(alone), instr(analysed, 0, 0));
    merge_registers(analysed, &merges, &[erase]).unwrap();
    check(
        analysed,
        "bb.0:
           undef %0.sub0:vreg_64 = IMPLICIT_DEF
           %1:vgpr_32 = IMPLICIT_DEF
           KILL implicit %0.sub0, implicit %1",
    );
}

#[test]
fn the_rest_of_a_bundle_stays_apart_when_its_first_copy_goes() {
    let mir = "bb.0:\n%0:gr32 = MOV32ri 1\n%1:gr32 = COPY %0 {\n%2:gr32 = COPY %0\n}\nRET64 implicit %1, implicit %2";
    let analysed = &mut analysed("x86-64", mir);
    merge(analysed, "gr32", &[(0, ""), (1, "")], &[1]).unwrap();
    check(analysed, "bb.0:\n%0:gr32 = MOV32ri 1\n%2:gr32 = COPY %0\nRET64 implicit %0, implicit %2");
}

#[test]
fn bits_without_a_lane_are_kept() {
    let mir = "bb.0:\n%0:gr64 = MOV64ri 1\n%1:gr32 = MOV32ri 2\n%0.sub_32bit = COPY %1\nRET64 implicit %0";
    let analysed = &mut analysed("x86-64", mir);
    merge(analysed, "gr64", &[(0, ""), (1, "sub_32bit")], &[2]).unwrap();
    check(analysed, "bb.0:\n%0:gr64 = MOV64ri 1\n%0.sub_32bit:gr64 = MOV32ri 2\nRET64 implicit %0");
}

#[test]
fn a_refused_merge_changes_nothing() {
    let mir = "bb.0:\n%0:vreg_64 = IMPLICIT_DEF\n%1:vgpr_32 = COPY %0.sub1\nKILL implicit %1";
    let analysed = &mut analysed("gfx908", mir);
    assert_eq!(
        merge(analysed, "vreg_64", &[(0, "sub0")], &[]).unwrap_err(),
        "%0 cannot go to `sub0`, which has no part `sub1`"
    );
    assert_eq!(merge(analysed, "vgpr_32", &[(1, ""), (1, "")], &[]).unwrap_err(), "%1 is merged twice");
    assert!(merge(analysed, "vgpr_32", &[(1, "")], &[1]).unwrap_err().contains("no member holds"));
    check(analysed, mir);
}

#[test]
fn a_debug_value_follows_until_its_value_is_overwritten() {
    let analysed = &mut analysed(
        "x86-64",
        "bb.0:
           %1:gr32 = MOV32ri 1
           %0:gr32 = COPY %1
           DBG_VALUE %1, $noreg
         bb.1:
           DBG_VALUE %1, $noreg
           %0 = NOT32r %0
           DBG_VALUE %1, $noreg
           RET64 implicit %0
           DBG_VALUE %0, $noreg",
    );
    merge(analysed, "gr32", &[(0, ""), (1, "")], &[1]).unwrap();
    check(
        analysed,
        "bb.0:
           successors: %bb.1(0x80000000)
           %0:gr32 = MOV32ri 1
           DBG_VALUE %0, $noreg
         bb.1:
           DBG_VALUE %0, $noreg
           %0:gr32 = NOT32r %0
           DBG_VALUE $noreg, $noreg
           RET64 implicit %0
           DBG_VALUE %0, $noreg",
    );
}

#[test]
fn a_reference_to_an_erased_copy_goes_to_the_source() {
    let mir = "bb.0:\n%0:gr32 = MOV32ri 1\n%1:gr32 = COPY %0, debug-instr-number 4\nRET64 implicit %1";
    let analysed = &mut analysed("x86-64", mir);
    merge(analysed, "gr32", &[(0, ""), (1, "")], &[1]).unwrap();
    check(analysed, "bb.0:\n%0:gr32 = MOV32ri 1, debug-instr-number 5\nRET64 implicit %0");
    assert_eq!(analysed.function().substitutions, [Substitution { from: (4, 0), to: (5, 0), subreg: 0 }]);
}

#[test]
fn split_lanes_each_start_undef_and_take_their_debug_values() {
    let analysed = &mut analysed(
        "gfx908",
        "bb.0:
           undef %0.sub0:vreg_64 = IMPLICIT_DEF
           %0.sub1 = IMPLICIT_DEF
           DBG_VALUE %0.sub1, $noreg
           DBG_VALUE %0, $noreg
           KILL implicit %0.sub0, implicit %0.sub1",
    );
    let [low, high, reader] = [0, 1, 4].map(|place| instr(analysed, 0, place));
    split_register(analysed, VReg(0), &[vec![(low, 0), (reader, 0)], vec![(high, 0), (reader, 1)]]);
    check(
        analysed,
        "bb.0:
           undef %1.sub0:vreg_64 = IMPLICIT_DEF
           undef %2.sub1:vreg_64 = IMPLICIT_DEF
           DBG_VALUE %2.sub1, $noreg
           DBG_VALUE $noreg, $noreg
           KILL implicit %1.sub0, implicit %2.sub1",
    );
}

/// The lanes of two registers that are live at each reachable instruction, as lanes of one twice as wide.
fn live_lanes(analysed: &mut Analysed, members: &[(VReg, &str)]) -> Vec<LaneMask> {
    let (target, cfg) = (analysed.target().clone(), analysed.cfg().clone());
    let code: Vec<_> =
        cfg.reverse_postorder().iter().flat_map(|&block| analysed.function().code(block)).collect();
    let at = |id| {
        members.iter().fold(LaneMask::NONE, |all, &(reg, place)| {
            let lanes = analysed.interval(reg).clone().lanes_at(analysed.point(id));
            all | target.subreg(place).map_or(lanes, |place| target.compose_lanes(place, lanes))
        })
    };
    code.into_iter().map(at).collect()
}

/// A read of an undefined lane may come to read an older value, so only then may more lanes be live.
#[test]
fn the_same_lanes_are_live_after_a_merge_and_after_a_split() {
    for seed in 0..600 {
        let all_defined = seed % 2 == 0;
        let analysed = &mut Random(seed).function(all_defined);
        let halves = [VReg(0), VReg(1)].map(|reg| analysed.occurrences(reg).to_vec());
        let before = live_lanes(analysed, &[(VReg(0), "sub0_sub1"), (VReg(1), "sub2_sub3")]);
        let agrees = |after: Vec<LaneMask>| {
            after
                .iter()
                .zip(&before)
                .all(|(after, &before)| *after == before || (!all_defined && after.contains(before)))
        };

        merge(analysed, "vreg_128", &[(0, "sub0_sub1"), (1, "sub2_sub3")], &[]).unwrap();
        assert!(agrees(live_lanes(analysed, &[(VReg(0), "")])), "merged, seed {seed}");
        let parts = split_register(analysed, VReg(0), &halves);
        assert!(agrees(live_lanes(analysed, &[(parts[0], ""), (parts[1], "")])), "split, seed {seed}");
        analysed.compare_with_fresh().unwrap();
    }
}
