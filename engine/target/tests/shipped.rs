use super::shipped;
use crate::target::*;

#[test]
fn every_name_is_found_again() {
    let names: Vec<_> = Target::shipped_infos().iter().map(|info| info.name.as_str()).collect();
    assert_eq!(names, ["gfx803", "gfx908", "hexagon-hvx", "riscv64", "x86-64"]);
    for t in names.into_iter().map(shipped) {
        assert!(t.opcodes().all(|id| t.opcode(t.opcode_name(id)) == Some(id)));
        assert!(t.registers().all(|id| t.register(t.register_name(id)) == Some(id)));
        assert!(t.classes().all(|id| t.class(t.class_name(id)) == Some(id)));
        assert!(t.subregs().all(|id| t.subreg(t.subreg_name(id)) == Some(id)));
        assert!(t.reg_masks().all(|id| t.reg_mask(t.reg_mask_name(id)) == Some(id)));
        assert_eq!((t.opcode("COPY"), t.opcode("UNKNOWN"), t.subreg("")), (Some(Opcode::COPY), None, None));
        assert_eq!(t.register("noreg"), Some(PhysReg::NONE));
        assert_eq!(t.desc(Opcode::COPY).defs, 1);
        assert!(t.desc(Opcode::UNKNOWN).flags.contains(OpcodeFlags::VARIADIC | OpcodeFlags::SIDE_EFFECTS));
    }
}

#[test]
fn near_cpus() {
    let closest = |cpu| {
        let family = Target::shipped_infos().iter().filter(|info| info.family == "amdgpu");
        family.filter(|info| info.is_near(cpu)).map(|info| info.name.as_str()).collect::<Vec<_>>()
    };
    assert_eq!(
        [closest("gfx700"), closest("gfx90a"), closest("gfx1100")],
        [["gfx803"], ["gfx908"], ["gfx908"]]
    );
    assert!(closest("r600").is_empty());
}

#[test]
fn opcode_descriptions() {
    let t = shipped("x86-64");
    let add = t.desc(t.opcode("ADD32rr").unwrap());
    assert_eq!((add.defs, add.operands[1].tied_to, add.operands[2].class), (1, Some(0), t.class("gr32")));
    assert_eq!(add.implicit_defs, [t.register("eflags").unwrap()]);

    let t = shipped("gfx908");
    let opcode = |name| t.opcode(name).unwrap();
    assert_eq!(t.desc(opcode("SI_IF")).operands[0].class, t.class("sreg_64"), "resolved for waves of 64");
    assert_eq!(t.operand_index(opcode("BUFFER_LOAD_DWORD_OFFEN"), "soffset"), Some(3));
    assert_eq!(t.operand_index(opcode("BUFFER_LOAD_DWORD_OFFSET"), "vaddr"), None);
    let sets = |name| {
        t.opcode_set_names()
            .filter(|set| t.opcode_set(set).unwrap().contains(opcode(name)))
            .collect::<Vec<_>>()
    };
    assert_eq!(sets("SI_SPILL_AV64_SAVE"), ["valu", "av_spill"]);
    assert_eq!(sets("S_AND_B64"), ["salu", "sop2"]);
    assert_eq!(t.opcode_set("wwm_spill").unwrap().iter().count(), 4);
}

#[test]
fn registers_and_their_parts() {
    let t = shipped("gfx908");
    let (register, index) = (|name| t.register(name).unwrap(), |name| t.subreg(name).unwrap());
    let quad = register("sgpr8_sgpr9_sgpr10_sgpr11");
    assert_eq!(t.sub_register(quad, index("sub2_sub3")), Some(register("sgpr10_sgpr11")));
    assert_eq!(t.sub_register(quad, index("sub1_sub2")), None, "scalar pairs are aligned");
    assert!(t.super_registers(register("sgpr9")).any(|whole| whole == quad));
    assert!(t.overlaps(quad, register("sgpr11")) && !t.overlaps(quad, register("sgpr12")));
    assert_eq!(t.unit_root(t.units(register("vgpr3"))[0]), register("vgpr3_lo16"));
    assert_eq!(t.subreg_bits(index("sub2_sub3")), Some((64, 64)));
}

#[test]
fn composition() {
    let check = |target, outer, inner, expected: Option<&str>| {
        let t = shipped(target);
        let (outer, inner) = (t.subreg(outer).unwrap(), t.subreg(inner).unwrap());
        let result = t.compose(outer, inner);
        assert_eq!(result.map(|index| t.subreg_name(index)), expected);
        if let Some(result) = result {
            assert_eq!(t.compose_lanes(outer, t.subreg_lanes(inner)), t.subreg_lanes(result));
            assert_eq!(t.decompose_lanes(outer, t.subreg_lanes(result)), t.subreg_lanes(inner));
        }
    };
    check("gfx908", "sub2_sub3", "sub1", Some("sub3"));
    check("gfx908", "sub2_sub3", "sub2", None);
    check("hexagon-hvx", "wsub_hi", "vsub_lo", Some("wsub_hi_then_vsub_lo"));
    check("x86-64", "sub_32bit", "sub_8bit_hi", Some("sub_8bit_hi"));
    check("x86-64", "sub_ymm", "sub_xmm", Some("sub_xmm"));
    check("x86-64", "sub_8bit", "sub_32bit", None);

    for t in ["gfx908", "hexagon-hvx", "x86-64"].map(shipped) {
        assert!(t.subregs().all(|index| t.compose_lanes(index, LaneMask::ALL) == t.subreg_lanes(index)));
    }
}

#[test]
fn class_algebra() {
    let t = shipped("x86-64");
    let (class, index) = (|name| t.class(name).unwrap(), |name| t.subreg(name).unwrap());
    assert!(
        t.is_subclass(class("gr32_abcd"), class("gr32")) && !t.is_subclass(class("gr32"), class("gr32_abcd"))
    );
    assert_eq!(t.common_subclass(class("gr64_nosp"), class("gr64_norex")), t.class("gr64_norex_nosp"));
    assert_eq!(t.common_subclass(class("gr32"), class("gr64")), None);
    assert_eq!(t.subclass_with_subreg(class("gr32"), index("sub_8bit_hi")), t.class("gr32_abcd"));
    assert_eq!(
        t.matching_super_class(class("gr64"), class("gr32_abcd"), index("sub_32bit")),
        t.class("gr64_abcd")
    );
    assert_eq!(t.minimal_class(t.register("ah").unwrap()), t.class("gr8_abcd_h"));

    let t = shipped("gfx908");
    let (class, index) = (|name| t.class(name).unwrap(), |name| t.subreg(name).unwrap());
    assert_eq!(t.subreg_class(class("vreg_128"), index("sub1_sub2")), t.class("vreg_64"));
    assert_eq!(
        t.common_super_class(class("vreg_64"), index("sub0"), class("vreg_64"), index("sub1")),
        Some((class("vreg_96"), index("sub1_sub2"), index("sub0_sub1")))
    );
    assert_eq!(t.common_super_class(class("vreg_64"), index("sub0"), class("sgpr_64"), index("sub0")), None);
}

#[test]
fn conventions() {
    let t = shipped("x86-64");
    let register = |name| t.register(name).unwrap();
    assert_eq!(t.callee_saved("ccc").unwrap(), ["rbx", "r12", "r13", "r14", "r15", "rbp"].map(register));
    assert_eq!(t.callee_saved("amdgpu_kernel"), None);
    let mask = t.reg_mask("csr_64").unwrap();
    assert!(t.preserves(mask, register("bl")) && !t.preserves(mask, register("rax")));

    let reserves_agprs = |t: &Target| t.reserved().contains(&t.register("agpr0").unwrap());
    assert!(reserves_agprs(&shipped("gfx803")) && !reserves_agprs(&shipped("gfx908")));
    assert_eq!(shipped("gfx908").callee_saved("amdgpu_kernel"), Some(&[][..]));
}
