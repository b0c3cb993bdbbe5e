//! Worked examples of the liveness of virtual and physical registers.

use super::{analysed, instr};
use crate::analysis::{Analysed, Point, Range, UnitSet};
use crate::mir::{BlockId, VReg};

/// Checks the main range of `%0`, then the range of each group of lanes. `1.2r` is the register phase of
/// the third instruction of `bb.1`.
fn check(target: &str, mir: &str, expected: &[&str]) {
    let analysed = &mut analysed(target, mir);
    let interval = analysed.interval(VReg(0)).clone();
    let mut found = vec![describe(analysed, &interval.main)];
    for (lanes, range) in &interval.lanes {
        let target = analysed.target().clone();
        let index = target.subregs().find(|&index| target.subreg_lanes(index) == *lanes);
        found.push(format!(
            "{} {}",
            index.map_or("rest", |index| target.subreg_name(index)),
            describe(analysed, range)
        ));
    }
    assert_eq!(found, expected);
}

fn describe(analysed: &mut Analysed, range: &Range) -> String {
    let mut name = |point: Point| {
        let block = point.block();
        let code: Vec<_> = analysed.function().code(block).collect();
        match code.into_iter().position(|id| analysed.point(id) == point.base()) {
            Some(place) => format!("{}.{place}{}", block.0, point.phase()),
            None => format!("{}.{}", block.0, if point == Point::start(block) { "in" } else { "out" }),
        }
    };
    range.by_block().map(|it| format!("[{},{}:{})", name(it.start), name(it.end), it.value)).collect()
}

#[test]
fn a_phi_reads_at_the_end_of_its_predecessor() {
    let mir = "bb.0:\n%0:gr32 = IMPLICIT_DEF\nbb.1:\n%1:gr32 = PHI %0, %bb.0\nRET64 implicit %1";
    check("x86-64", mir, &["[0.0r,0.out:0)"]);
}

#[test]
fn values_join_at_a_loop_header() {
    let mir = "
        bb.0:
          %0:gr32 = IMPLICIT_DEF
        bb.1:
          %0 = NOT32r %0
          JCC_1 %bb.1, 4, implicit undef $eflags
        bb.2:
          DBG_VALUE %0, $noreg
          %0 = COPY %0";
    check("x86-64", mir, &["[0.0r,0.out:0)[1.in,1.0r:3)[1.0r,1.out:1)[2.in,2.0r:1)[2.0r,2.0d:2)"]);
}

#[test]
fn an_early_clobber_starts_early_and_its_tied_use_ends_early() {
    let mir = "bb.0:\n%0:gr32 = IMPLICIT_DEF\nearly-clobber %0 = NOT32r %0\nRET64 implicit %0";
    check("x86-64", mir, &["[0.0r,0.1e:0)[0.1e,0.2r:1)"]);
}

#[test]
fn an_undef_definition_ends_the_other_lanes() {
    let mir = "
        bb.0:
          %0:vreg_64 = IMPLICIT_DEF
          %0.sub0 = IMPLICIT_DEF
          S_NOP 0, implicit %0.sub1, implicit undef %0.sub0
          undef %0.sub0 = IMPLICIT_DEF
          S_NOP 0, implicit %0";
    let lanes = ["sub0 [0.0r,0.0d:0)[0.1r,0.1d:1)[0.3r,0.4r:2)", "sub1 [0.0r,0.2r:0)"];
    check("gfx908", mir, &["[0.0r,0.1r:0)[0.1r,0.2r:1)[0.3r,0.4r:2)", lanes[0], lanes[1]]);
}

#[test]
fn a_bundle_has_one_point_and_hides_internal_reads() {
    let mir = "
        bb.0:
          BUNDLE implicit-def %0 {
            %0:vgpr_32 = IMPLICIT_DEF
            S_NOP 0, implicit internal %0
          }
          S_ENDPGM 0";
    check("gfx908", mir, &["[0.0r,0.0d:0)"]);
}

#[test]
fn indices_compose_in_a_vector_quad() {
    let analysed = &mut analysed(
        "hexagon-hvx",
        "bb.0:\n%0:hvxvqr = IMPLICIT_DEF\n%1:hvxvr = COPY %0.wsub_hi_then_vsub_lo",
    );
    let target = analysed.target().clone();
    let [outer, inner] = ["wsub_hi", "vsub_lo"].map(|name| target.subreg(name).unwrap());
    let point = analysed.point(instr(analysed, 0, 1));
    assert_eq!(
        analysed.interval(VReg(0)).lanes_at(point),
        target.compose_lanes(outer, target.subreg_lanes(inner))
    );
}

const CALL: &str = "
    bb.0:
      liveins: $rdi, $rbx
      $eax = COPY $edi
      CALL64r $rax, csr_64, implicit $rsp, implicit-def $ecx
      $dl = COPY $cl
    bb.1:
      liveins: $rbx, $dl, $esi
      RET64";

fn among(analysed: &Analysed, set: &UnitSet) -> Vec<&'static str> {
    let names = ["al", "bl", "cl", "dl", "dh", "sil", "dil", "r12", "rsp"];
    names
        .into_iter()
        .filter(|name| set.touches(analysed.target(), analysed.target().register(name).unwrap()))
        .collect()
}

#[test]
fn units_go_backwards_through_a_register_mask() {
    let analysed = &mut analysed("x86-64", CALL);
    let mut before = |place| {
        let set = analysed.units_live_before(instr(analysed, 0, place));
        among(analysed, &set)
    };
    assert_eq!(
        [before(0), before(1), before(2)],
        [["bl", "dil", "rsp"], ["al", "bl", "rsp"], ["bl", "cl", "sil"]]
    );
    let [used, defined] = [analysed.units_used().clone(), analysed.units_defined().clone()];
    assert_eq!(among(analysed, &used), ["al", "cl", "dl", "dil", "rsp"]);
    assert_eq!(among(analysed, &defined), ["al", "cl", "dl"]);
    let mut is_clobbered = |name| analysed.is_clobbered(analysed.target().register(name).unwrap());
    assert!(["al", "cl", "dl", "dh", "sil", "dil"].into_iter().all(&mut is_clobbered) && !is_clobbered("bl"));
    let needed = analysed.needed_live_ins(BlockId(0));
    let mut needed: Vec<_> =
        needed.iter().map(|live_in| analysed.target().register_name(live_in.reg)).collect();
    needed.sort_unstable();
    assert_eq!(needed, ["edi", "rbx"]);
}

#[test]
fn callee_saved_registers_are_live_once_the_frame_is_lowered() {
    let body = "body: |\n  bb.0:\n    TRAP\n  bb.1:\n    RET64\n";
    let saved =
        "fixedStack:\n  - { id: 0, type: spill-slot, offset: -16, size: 8, callee-saved-register: '$rbx' }\n";
    let live_out = |frame: &str, block| {
        let analysed = &mut analysed("x86-64", &format!("name: f\n{frame}{body}"));
        let set = analysed.units_live_out(BlockId(block));
        among(analysed, &set)
    };
    assert_eq!(
        [live_out("", 1), live_out(saved, 0), live_out(saved, 1)],
        [&[][..], &["r12"], &["bl", "r12"]]
    );
}

#[test]
fn a_realigned_frame_reserves_the_frame_pointer_and_if_it_grows_the_base_pointer() {
    for (stack, expected) in [("[]", [true, false]), ("[ { id: 0, type: variable-sized } ]", [true, true])] {
        let text = format!("name: f\nframeInfo: {{ maxAlignment: 32 }}\nstack: {stack}\nbody: |\n  bb.0:\n");
        for (target, pointers) in [("x86-64", ["rbp", "rbx"]), ("riscv64", ["x8", "x9"])] {
            let analysed = &mut analysed(target, &text);
            let (target, reserved) = (analysed.target().clone(), analysed.reserved());
            assert_eq!(
                pointers.map(|name| reserved.touches(&target, target.register(name).unwrap())),
                expected
            );
        }
    }
}

#[test]
fn a_module_may_say_how_aligned_the_stack_is() {
    let is_realigned = |given: u32| {
        let mir = format!(
            "--- |\n  define void @f() {{ ret void }}\n  !llvm.module.flags = !{{!0}}
  !0 = !{{i32 1, !\"override-stack-alignment\", i32 {given}}}
...\n---\nname: f\nframeInfo: {{ maxAlignment: 32 }}\nbody: |\n  bb.0:\n"
        );
        let analysed = &mut analysed("x86-64", &mir);
        let target = analysed.target().clone();
        analysed.reserved().touches(&target, target.register("rbp").unwrap())
    };
    assert_eq!([0, 16, 32].map(is_realigned), [true, true, false]);
}

#[test]
fn a_feature_reserves_the_register_that_it_names() {
    for (target, feature, registers) in
        [("riscv64", "+reserve-x9", ["x9", "x19"]), ("hexagon-hvx", "+reserved-r19", ["r19", "r18"])]
    {
        let ir = format!(
            "--- |\n  define void @f() \"target-features\"=\"+a,{feature}\" {{ ret void }}\n...\n---\n"
        );
        let analysed = &mut analysed(target, &format!("{ir}name: f\nbody: |\n  bb.0:\n"));
        let target = analysed.target().clone();
        let is_reserved = |name| analysed.reserved().touches(&target, target.register(name).unwrap());
        assert_eq!(registers.map(is_reserved), [true, false]);
    }
}

#[test]
fn a_variable_sized_object_reserves_the_frame_pointer() {
    for (stack, is_reserved) in [("", false), ("stack:\n  - { id: 0, type: variable-sized }\n", true)] {
        let analysed = &mut analysed("x86-64", &format!("name: f\n{stack}body: |\n  bb.0:\n    RET64\n"));
        let target = analysed.target().clone();
        assert_eq!(analysed.reserved().touches(&target, target.register("ebp").unwrap()), is_reserved);
    }
}
