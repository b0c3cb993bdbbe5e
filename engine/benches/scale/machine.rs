//! The instructions from which each target's graphs are built.
//!
//! In these texts `?in` and `?out` are the value that runs through the function, `?a` and `?b` are new
//! registers, `?base` is a pointer, `?n` a number that differs each time, `?slot` a stack object and `?to` a block.

pub struct Machine {
    pub family: &'static str,
    pub target: &'static str,
    /// Keys of the function's YAML.
    pub header: &'static str,
    pub class: &'static str,
    /// The physical register that holds the value at the entry and at returns, and everywhere once allocated.
    pub value: &'static str,
    /// The other physical registers that the code reads.
    pub arguments: &'static str,
    /// Copies those to virtual registers.
    pub ssa_arguments: &'static str,
    pub base: &'static str,
    /// A load and a commutable sum, with a tie where the target has one.
    pub ssa_work: &'static str,
    /// A spill and a reload.
    pub allocated_work: &'static str,
    pub store: &'static str,
    pub ssa_branch: &'static str,
    pub allocated_branch: &'static str,
    pub jump: &'static str,
    /// Branches through the table `?n`.
    pub switch: Option<&'static str>,
    pub exit: &'static str,
}

pub const X86: Machine = Machine {
    family: "x86",
    target: "x86-64",
    header: "",
    class: "gr32",
    value: "$eax",
    arguments: "$rsi",
    ssa_arguments: "%base:gr64_nosp = COPY $rsi",
    base: "$rsi",
    ssa_work: "?a:gr32 = MOV32rm ?base, 1, $noreg, ?n, $noreg
               ?out:gr32 = XOR32rr ?in, ?a, implicit-def dead $eflags",
    allocated_work: "MOV32mr ?slot, 1, $noreg, 0, $noreg, $eax
                     $ebx = MOV32rm ?slot, 1, $noreg, 0, $noreg
                     $eax = IMUL32rri $ebx, ?n, implicit-def dead $eflags",
    store: "MOV32mr ?base, 1, $noreg, ?n, $noreg, ?in",
    ssa_branch: "CMP32ri ?in, ?n, implicit-def $eflags
                 JCC_1 ?to, 4, implicit $eflags",
    allocated_branch: "CMP32ri $eax, ?n, implicit-def $eflags
                       JCC_1 ?to, 4, implicit $eflags",
    jump: "JMP_1 ?to",
    switch: Some("JMP64m $noreg, 8, ?base, %jump-table.?n, $noreg"),
    exit: "RET64 implicit $eax",
};

pub const AMDGPU: Machine = Machine {
    family: "amdgpu",
    target: "gfx908",
    header: "machineFunctionInfo:
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  frameOffsetReg: '$sgpr33'
  stackPtrOffsetReg: '$sgpr32'
",
    class: "vgpr_32",
    value: "$vgpr0",
    arguments: "$sgpr4, $vgpr2_vgpr3",
    ssa_arguments: "%base:vreg_64 = COPY $vgpr2_vgpr3
                    %scalar:sreg_32 = COPY $sgpr4",
    base: "$vgpr2_vgpr3",
    ssa_work: "?a:vreg_64 = REG_SEQUENCE ?in, %subreg.sub0, ?in, %subreg.sub1
               ?b:vreg_64 = GLOBAL_LOAD_DWORDX2 ?a, 0, 0, implicit $exec
               ?out:vgpr_32 = V_MAC_F32_e32 ?b.sub0, ?b.sub1, ?in, implicit $mode, implicit $exec",
    allocated_work: "SI_SPILL_S32_SAVE $sgpr4, ?slot, implicit $exec, implicit $sgpr32
                     $sgpr5 = SI_SPILL_S32_RESTORE ?slot, implicit $exec, implicit $sgpr32
                     $vgpr0 = V_XOR_B32_e32 $sgpr5, $vgpr0, implicit $exec",
    store: "GLOBAL_STORE_DWORD ?base, ?in, ?n, 0, implicit $exec",
    ssa_branch: "S_CMP_EQ_U32 %scalar, ?n, implicit-def $scc
                 S_CBRANCH_SCC1 ?to, implicit $scc",
    allocated_branch: "S_CMP_EQ_U32 $sgpr4, ?n, implicit-def $scc
                       S_CBRANCH_SCC1 ?to, implicit $scc",
    jump: "S_BRANCH ?to",
    switch: None,
    exit: "SI_RETURN implicit $vgpr0",
};

pub const HEXAGON: Machine = Machine {
    family: "hexagon",
    target: "hexagon-hvx",
    header: "",
    class: "intregs",
    value: "$r0",
    arguments: "$r1",
    ssa_arguments: "%base:intregs = COPY $r1",
    base: "$r1",
    ssa_work: "?a:intregs = L2_loadri_io ?base, ?n
               ?out:intregs = M2_maci ?in, ?a, ?a",
    allocated_work: "S2_storeri_io ?slot, 0, $r0
                     $r16 = L2_loadri_io ?slot, 0
                     S4_storeiri_io ?slot, 0, 1
                     $r0 = A2_addi $r16, ?n",
    store: "S2_storeri_io ?base, ?n, ?in",
    ssa_branch: "?a:predregs = C2_cmpeqi ?in, ?n
                 J2_jumpt ?a, ?to, implicit-def $pc",
    allocated_branch: "$p0 = C2_cmpeqi $r0, ?n
                       J2_jumpt $p0, ?to, implicit-def $pc",
    jump: "J2_jump ?to, implicit-def $pc",
    switch: None,
    exit: "PS_jmpret $r31, implicit-def $pc, implicit $r0",
};
