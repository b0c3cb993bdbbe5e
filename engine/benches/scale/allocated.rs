//! Shapes for the passes after register allocation: spills, frames, and code that paths have in common.

use crate::Shape;
use crate::machine::{AMDGPU, HEXAGON, X86};
use crate::writer::Writer;

const FOLDING: &[&str] = &["branch-folding"];
const FRAME: &[&str] = &["frame-lowering"];
const SPILLS: &[&str] = &["sgpr-spill", "frame-lowering"];
/// What an SGPR's spill or reload reads.
const READS: &str = "implicit $exec, implicit $sgpr32";

pub fn shapes() -> Vec<Shape> {
    let with_placement = |shape| Shape { chains: vec![FOLDING, &["block-placement"]], ..shape };
    vec![
        with_placement(Shape::new("empty-arms", &X86, &[], |out, size| arms(out, size, 0))),
        with_placement(Shape::new("common-tails", &X86, &[], |out, size| arms(out, size, 4))).with_readers(),
        with_placement(Shape::new("idle-diamonds", &X86, &[], idle_diamonds)),
        Shape::new("rare-arms-in-loops", &X86, &["block-placement"], rare_arms_in_loops),
        Shape::new("described-join", &X86, &["block-placement"], described_join),
        Shape::new("described-tails", &X86, FOLDING, described_tails),
        Shape::new("long-tails", &X86, FOLDING, |out, size| twins(out, size, false)),
        Shape::new("long-heads", &X86, FOLDING, |out, size| twins(out, size, true)),
        Shape::new("empty-chain", &X86, FOLDING, empty_chain),
        Shape::new("unreachable", &X86, FOLDING, unreachable),
        Shape::new("tail-calls", &X86, FRAME, tail_calls),
        Shape::new("calls", &X86, FRAME, calls).with_readers(),
        Shape::new("vector-spills", &HEXAGON, FRAME, vector_spills),
        Shape::new("spill-lanes", &AMDGPU, &SPILLS[..1], |out, size| spill_lanes(out, size, false)),
        Shape::new("spill-lanes-in-loop", &AMDGPU, &SPILLS[..1], |out, size| spill_lanes(out, size, true)),
        Shape::new("lasting-lane", &AMDGPU, &SPILLS[..1], lasting_lane),
        Shape::new("distant-reloads", &AMDGPU, &SPILLS[..1], distant_reloads),
        Shape::new("like-switches", &X86, FRAME, like_switches),
        Shape::new("wide-spills", &AMDGPU, SPILLS, wide_spills).with_readers(),
    ]
}

fn store(out: &mut Writer, offset: usize) {
    emit!(out, "MOV32mr $rsi, 1, $noreg, {}, $noreg, $edi", 4 * offset);
}

fn branch(out: &mut Writer, n: usize, to: usize) {
    emit!(out, "CMP32ri $edi, {n}, implicit-def $eflags\nJCC_1 %bb.{to}, 5, implicit $eflags");
}

fn end_x86(out: &mut Writer, block: usize) {
    emit!(out, "bb.{block}:\nRET64");
    out.end();
}

/// A row of tests, each with a seldom taken arm of `length` stores. All but the first are the same in every arm.
fn arms(out: &mut Writer, size: usize, length: usize) {
    out.begin("f", "$edi, $rsi");
    for n in 0..size {
        emit!(out, "successors: %bb.{}(1), %bb.{}(9999)", 2 * n + 1, 2 * n + 2);
        branch(out, n, 2 * n + 2);
        emit!(out, "bb.{}:", 2 * n + 1);
        (0..length).for_each(|k| store(out, if k == 0 { length + n } else { k }));
        emit!(out, "JMP_1 %bb.{}\nbb.{}:", 2 * size + 1, 2 * n + 2);
    }
    store(out, 0);
    end_x86(out, 2 * size + 1);
}

/// Each arm of a hot switch jumps to a short block with many debug values.
fn described_join(out: &mut Writer, size: usize) {
    out.debug_module();
    out.begin("f", "$edi, $rsi");
    out.lines("bb.1:");
    out.table((2..size + 2).collect());
    out.lines("JMP64m $noreg, 8, $rsi, %jump-table.0, $noreg");
    for n in 0..size {
        emit!(out, "bb.{}:", n + 2);
        store(out, n);
        emit!(out, "JMP_1 %bb.{}", size + 2);
    }
    emit!(out, "bb.{}:\nsuccessors: %bb.1(99999), %bb.{}(1)", size + 2, size + 3);
    (0..size).for_each(|_| out.debug_value("$edi"));
    branch(out, 0, 1);
    end_x86(out, size + 3);
}

/// Many tails differ only in their memory operands, and in the many debug values that the first and last have.
fn described_tails(out: &mut Writer, size: usize) {
    out.debug_module();
    out.begin("f", "$edi, $rsi");
    for n in 0..size {
        branch(out, n, 2 * n + 2);
        emit!(out, "bb.{}:", 2 * n + 1);
        emit!(
            out,
            "$edi = MOV32rm $rsi, 1, $noreg, 0, $noreg :: (load (s32) from unknown-address + {})",
            4 * n + 4
        );
        if n == 0 || n + 1 == size {
            (0..size).for_each(|_| out.debug_value("$edi"));
        }
        (0..3).for_each(|k| store(out, k));
        emit!(out, "JMP_1 %bb.{}\nbb.{}:", 2 * size + 1, 2 * n + 2);
    }
    end_x86(out, 2 * size + 1);
}

/// Both ways of each diamond are the same, so all fold into one block.
fn idle_diamonds(out: &mut Writer, size: usize) {
    out.begin("f", "$edi, $rsi");
    for n in 0..size {
        branch(out, n, 3 * n + 2);
        for block in [3 * n + 1, 3 * n + 2] {
            emit!(out, "bb.{block}:");
            store(out, n);
            emit!(out, "JMP_1 %bb.{}", 3 * n + 3);
        }
        emit!(out, "bb.{}:", 3 * n + 3);
    }
    end_x86(out, 3 * size + 1);
}

/// Each loop of a deep nest seldom goes round, and has an arm that runs still more seldom.
fn rare_arms_in_loops(out: &mut Writer, size: usize) {
    out.begin("f", "$edi, $rsi");
    for n in 0..size {
        let [header, arm, rest] = [1, 2, 3].map(|k| 3 * n + k);
        emit!(out, "bb.{header}:\nsuccessors: %bb.{arm}(1), %bb.{rest}({})", [50, 99_999][n % 2]);
        branch(out, n, rest);
        emit!(out, "bb.{arm}:");
        store(out, n);
        emit!(out, "bb.{rest}:");
        store(out, 0);
    }
    for n in (0..size).rev() {
        let latch = 4 * size - n;
        emit!(out, "bb.{latch}:\nsuccessors: %bb.{}(1), %bb.{}(99999)", 3 * n + 1, latch + 1);
        branch(out, n, 3 * n + 1);
    }
    end_x86(out, 4 * size + 1);
}

/// Both ways of a branch have the same long code with debug values, either at their `start` or at their end.
fn twins(out: &mut Writer, size: usize, start: bool) {
    out.debug_module();
    out.begin("f", "$edi, $rsi, $ecx");
    branch(out, 0, 2);
    for block in [1, 2] {
        emit!(out, "bb.{block}:");
        if !start {
            store(out, block);
        }
        for n in 0..size {
            emit!(out, "$ecx = LEA64_32r $rsi, 1, $noreg, {n}, $noreg, implicit $ecx");
            out.debug_value("$ecx");
        }
        emit!(out, "MOV32mr $rsi, 1, $noreg, {}, $noreg, $ecx\nJMP_1 %bb.3", if start { block } else { 0 });
    }
    end_x86(out, 3);
}

/// Each empty block has a debug value, and a test that may enter the chain there.
fn empty_chain(out: &mut Writer, size: usize) {
    out.debug_module();
    out.begin("f", "$edi, $rsi");
    for n in 1..=size {
        branch(out, n, size + n);
        emit!(out, "bb.{n}:");
    }
    out.lines("RET64");
    for n in 1..=size {
        emit!(out, "bb.{}:", size + n);
        out.debug_value("$edi");
    }
    end_x86(out, 2 * size + 1);
}

fn unreachable(out: &mut Writer, size: usize) {
    out.begin("f", "$edi, $rsi");
    emit!(out, "JMP_1 %bb.{}", size + 1);
    for n in 1..=size {
        emit!(out, "bb.{n}:");
        branch(out, n, size + 1);
    }
    end_x86(out, size + 1);
}

/// Each way out reads an argument on the stack, after the epilogue.
fn tail_calls(out: &mut Writer, size: usize) {
    out.begin("f", "$edi, $rsi");
    out.lines("$ebx = MOV32ri 1");
    for n in 0..size {
        branch(out, n, 2 * n + 2);
        emit!(
            out,
            "bb.{}:
             TCRETURNmi64 %fixed-stack.0, 1, $noreg, 0, $noreg, 0, csr_64, implicit $rsp, implicit $ssp
             bb.{}:",
            2 * n + 1,
            2 * n + 2
        );
    }
    out.lines("RET64");
    out.text("fixedStack:\n  - { id: 0, offset: 0, size: 8, alignment: 16 }\n");
    out.end();
}

/// Each call pushes an argument from a stack object of its own.
fn calls(out: &mut Writer, size: usize) {
    const EFFECTS: &str =
        "implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp";
    out.begin("f", "");
    for _ in 0..size {
        let slot = out.slot(8, "default");
        emit!(
            out,
            "ADJCALLSTACKDOWN64 16, 0, 8, {EFFECTS}
             PUSH64rmm {slot}, 1, $noreg, 0, $noreg, implicit-def $rsp, implicit $rsp
             CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp
             ADJCALLSTACKUP64 16, 0, {EFFECTS}"
        );
    }
    end_x86(out, 1);
}

/// A pair and a predicate that arrive in registers are spilled again and again, ever further away.
fn vector_spills(out: &mut Writer, size: usize) {
    out.begin("f", "$w0, $q0");
    for _ in 0..size {
        let (pair, predicate) = (out.slot(256, "default"), out.slot(128, "default"));
        emit!(
            out,
            "PS_vstorerw_ai {pair}, 0, $w0
             PS_vstorerq_ai {predicate}, 0, $q0
             $w1 = PS_vloadrw_ai {pair}, 0"
        );
    }
    out.lines("PS_jmpret $r31, implicit-def $pc, implicit $w1");
    out.end();
}

/// SGPRs go to the lanes of virtual registers. All are saved before any is restored, or else each has
/// a block of one long loop.
fn spill_lanes(out: &mut Writer, size: usize, in_loop: bool) {
    out.begin("f", "$sgpr4, $vgpr0");
    out.set_live_ins("$sgpr4");
    out.lines("%0:vgpr_32 = COPY $vgpr0\nbb.1:");
    let restore = |out: &mut Writer, n| {
        emit!(out, "$sgpr4 = SI_SPILL_S32_RESTORE %stack.{n}, {READS}\nS_NOP 0, implicit $sgpr4");
    };
    for n in 0..size {
        let slot = out.slot(4, "sgpr-spill");
        emit!(out, "SI_SPILL_S32_SAVE $sgpr4, {slot}, {READS}\n$sgpr4 = S_BREV_B32 $sgpr4");
        if in_loop {
            restore(out, n);
            emit!(out, "bb.{}:", n + 2);
        }
    }
    if in_loop {
        emit!(out, "S_CBRANCH_EXECNZ %bb.1, implicit $exec\nbb.{}:", size + 2);
    } else {
        (0..size).for_each(|n| restore(out, n));
    }
    out.lines("SI_RETURN implicit %0");
    out.end();
}

/// One slot is reloaded between many spills to another.
fn lasting_lane(out: &mut Writer, size: usize) {
    out.begin("f", "$sgpr4");
    let [lasting, changing] = [(); 2].map(|()| out.slot(4, "sgpr-spill"));
    emit!(out, "SI_SPILL_S32_SAVE $sgpr4, {lasting}, {READS}");
    for _ in 0..size {
        emit!(out, "$sgpr4 = SI_SPILL_S32_RESTORE {lasting}, {READS}\nS_NOP 0, implicit $sgpr4");
        emit!(out, "SI_SPILL_S32_SAVE $sgpr4, {changing}, {READS}");
    }
    out.lines("SI_RETURN");
    out.end();
}

/// All slots are filled first, and each is reloaded in an arm of its own.
fn distant_reloads(out: &mut Writer, size: usize) {
    out.begin("f", "$sgpr4");
    for _ in 0..size {
        let slot = out.slot(4, "sgpr-spill");
        emit!(out, "SI_SPILL_S32_SAVE $sgpr4, {slot}, {READS}\n$sgpr4 = S_BREV_B32 $sgpr4");
    }
    for n in 0..size {
        emit!(out, "S_CBRANCH_EXECZ %bb.{}, implicit $exec\nbb.{}:", 2 * n + 2, 2 * n + 1);
        emit!(out, "$sgpr5 = SI_SPILL_S32_RESTORE %stack.{n}, {READS}\nS_NOP 0, implicit $sgpr5");
        emit!(out, "bb.{}:", 2 * n + 2);
    }
    out.lines("SI_RETURN");
    out.end();
}

/// Each switch has a table of its own, with the same entries.
fn like_switches(out: &mut Writer, size: usize) {
    out.begin("f", "$edi, $rsi");
    for n in 0..size {
        branch(out, n, 2 * n + 2);
        emit!(out, "bb.{}:", 2 * n + 1);
        let table = out.table((2 * size + 1..2 * size + 5).collect());
        emit!(out, "JMP64m $noreg, 8, $rsi, %jump-table.{table}, $noreg\nbb.{}:", 2 * n + 2);
    }
    for case in 1..4 {
        emit!(out, "bb.{}:", 2 * size + case);
        store(out, case);
    }
    end_x86(out, 2 * size + 4);
}

/// Tuples of both banks, of which most find no register and go to memory.
fn wide_spills(out: &mut Writer, size: usize) {
    const SCALARS: &str = "$sgpr4_sgpr5_sgpr6_sgpr7";
    const VECTORS: &str = "$vgpr0_vgpr1_vgpr2_vgpr3";
    out.begin("f", &format!("{SCALARS}, {VECTORS}"));
    for _ in 0..size {
        let (scalars, vectors) = (out.slot(16, "sgpr-spill"), out.slot(16, "default"));
        emit!(
            out,
            "SI_SPILL_S128_SAVE {SCALARS}, {scalars}, implicit $exec, implicit $sgpr32
             SI_SPILL_V128_SAVE {VECTORS}, {vectors}, $sgpr32, 0, implicit $exec
             {SCALARS} = SI_SPILL_S128_RESTORE {scalars}, implicit $exec, implicit $sgpr32
             {VECTORS} = SI_SPILL_V128_RESTORE {vectors}, $sgpr32, 0, implicit $exec"
        );
    }
    emit!(out, "SI_RETURN implicit {SCALARS}, implicit {VECTORS}");
    out.end();
}
