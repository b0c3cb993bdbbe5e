//! Shapes of AMDGPU's divergent control flow.

use crate::Shape;
use crate::machine::AMDGPU;
use crate::virtuals::{begin_amdgpu, end_amdgpu, load_lane, store_lane};
use crate::writer::Writer;

const FROM_SSA: &[&str] = &["phi-elimination", "lower-control-flow", "two-address", "coalesce"];
const LOWERING: &[&str] = &["lower-control-flow"];

const MASKS: &str = "implicit-def $exec, implicit-def $scc, implicit $exec";
const COMPARE: &str = "%c:sreg_64 = V_CMP_GT_U32_e64 9, %x, implicit $exec";

pub fn shapes() -> Vec<Shape> {
    vec![
        Shape::new("divergent-ifs", &AMDGPU, FROM_SSA, divergent_ifs),
        Shape::new("divergent-phis", &AMDGPU, FROM_SSA, divergent_phis),
        Shape::new("mask-phis", &AMDGPU, &FROM_SSA[..1], mask_phis),
        Shape::new("nested-divergent-ifs", &AMDGPU, LOWERING, nested_divergent_ifs),
        Shape::new("outer-ends-first", &AMDGPU, LOWERING, outer_ends_first),
        Shape::new("shared-trap", &AMDGPU, LOWERING, shared_trap),
        Shape::new("shared-scalar-tail", &AMDGPU, LOWERING, shared_scalar_tail),
        Shape::new("breaks", &AMDGPU, LOWERING, breaks),
        Shape::new("shared-condition", &AMDGPU, LOWERING, shared_condition),
        Shape::new("copied-mask", &AMDGPU, LOWERING, copied_mask),
        Shape::new("region-ends", &AMDGPU, LOWERING, region_ends),
    ]
}

/// A row of regions, each with an `else` and a loop. A kill follows them.
fn divergent_ifs(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    out.lines("%v0:vgpr_32 = COPY %x");
    for n in 0..size {
        let [head, then, flow, other, join, next] = std::array::from_fn(|k| 5 * n + k);
        emit!(
            out,
            "%c{n}:sreg_64 = V_CMP_GT_U32_e64 9, %v{n}, implicit $exec
             %m{n}:sreg_64 = SI_IF %c{n}, %bb.{flow}, {MASKS}
             bb.{then}:
             %a{n}:vgpr_32 = V_NOT_B32_e32 %v{n}, implicit $exec
             bb.{flow}:
             %b{n}:vgpr_32 = PHI %v{n}, %bb.{head}, %a{n}, %bb.{then}
             %e{n}:sreg_64 = SI_ELSE %m{n}, %bb.{join}, {MASKS}
             bb.{other}:
             %d{n}:vgpr_32 = V_BFREV_B32_e32 %b{n}, implicit $exec
             bb.{join}:
             %v{0}:vgpr_32 = PHI %b{n}, %bb.{flow}, %d{n}, %bb.{other}
             SI_END_CF %e{n}, {MASKS}
             %i{n}:sreg_64 = SI_IF %c{n}, %bb.{next}, {MASKS}
             bb.{next}:
             SI_END_CF %i{n}, {MASKS}",
            n + 1
        );
    }
    emit!(out, "SI_KILL_I1_TERMINATOR -1, 0, implicit-def $exec, implicit-def $scc, implicit $exec");
    emit!(out, "bb.{}:", 5 * size + 1);
    store_lane(out, &format!("%v{size}"));
    end_amdgpu(out);
}

/// Opens regions within each other. `end` gives the block in which the one at a depth ends.
fn open_regions(out: &mut Writer, size: usize, end: impl Fn(usize) -> usize) {
    for n in 0..size {
        emit!(
            out,
            "%c{n}:sreg_64 = V_CMP_GT_U32_e64 9, %x, implicit $exec
             %m{n}:sreg_64 = SI_IF %c{n}, %bb.{}, {MASKS}
             bb.{}:",
            end(n),
            n + 1
        );
    }
}

/// A kill follows them, so each must be searched for one.
fn nested_divergent_ifs(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    open_regions(out, size, |depth| 2 * size - depth);
    for n in (0..size).rev() {
        store_lane(out, "%x");
        emit!(out, "bb.{}:\nSI_END_CF %m{n}, {MASKS}", 2 * size - n);
    }
    emit!(out, "SI_KILL_I1_TERMINATOR -1, 0, implicit-def $exec, implicit-def $scc, implicit $exec");
    emit!(out, "bb.{}:", 2 * size + 1);
    end_amdgpu(out);
}

/// Nested regions that end together, with the outer ends first in the layout.
fn outer_ends_first(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    let end = |depth| size + 2 + depth;
    open_regions(out, size, end);
    store_lane(out, "%x");
    emit!(out, "S_BRANCH %bb.{}\nbb.{}:\nS_ENDPGM 0", end(size - 1), end(0) - 1);
    for n in 0..size {
        emit!(out, "bb.{}:\nSI_END_CF %m{n}, {MASKS}\nS_BRANCH %bb.{}", end(n), end(n) - 1);
    }
    out.end();
}

/// Many values, with their debug values, meet where threads rejoin.
fn divergent_phis(out: &mut Writer, size: usize) {
    out.debug_module();
    begin_amdgpu(out);
    emit!(
        out,
        "%c:sreg_64 = V_CMP_GT_U32_e64 9, %x, implicit $exec\n%m:sreg_64 = SI_IF %c, %bb.2, {MASKS}\nbb.1:"
    );
    (0..size).for_each(|n| load_lane(out, &format!("%a{n}:vgpr_32")));
    out.lines("bb.2:");
    (0..size).for_each(|n| emit!(out, "%b{n}:vgpr_32 = PHI %x, %bb.0, %a{n}, %bb.1"));
    (0..size).for_each(|n| out.debug_value(&format!("%b{n}")));
    emit!(out, "SI_END_CF %m, {MASKS}");
    (0..size).for_each(|n| store_lane(out, &format!("%b{n}")));
    end_amdgpu(out);
}

/// One block of a loop has many ways out of it.
fn breaks(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    out.lines("%m:sreg_64 = S_MOV_B64 0\nbb.1:");
    (0..size).for_each(|n| emit!(out, "%c{n}:sreg_64 = V_CMP_GT_U32_e64 {}, %x, implicit $exec", n % 64));
    (0..size).for_each(|n| emit!(out, "%m:sreg_64 = SI_IF_BREAK %c{n}, %m, implicit-def $scc"));
    emit!(out, "SI_LOOP %m, %bb.1, {MASKS}\nbb.2:\nSI_END_CF %m, {MASKS}");
    end_amdgpu(out);
}

/// Many regions end in one block: first with masks from before it, then with masks that it computes.
fn region_ends(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    (0..size).for_each(|n| emit!(out, "%m{n}:sreg_64 = COPY $exec"));
    out.lines("bb.1:");
    (0..size).for_each(|n| emit!(out, "SI_END_CF %m{n}, {MASKS}\nS_NOP 0"));
    (0..size).for_each(|n| emit!(out, "%k{n}:sreg_64 = S_MOV_B64 {n}\nSI_END_CF %k{n}, {MASKS}"));
    end_amdgpu(out);
}

/// Many PHIs read the result of one terminator.
fn mask_phis(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    (0..size).for_each(|n| emit!(out, "%a{n}:sreg_64 = S_MOV_B64 {n}"));
    emit!(out, "{COMPARE}\n%m:sreg_64 = SI_IF %c, %bb.2, {MASKS}\nbb.1:\nbb.2:");
    (0..size).for_each(|n| emit!(out, "%b{n}:sreg_64 = PHI %m, %bb.0, %a{n}, %bb.1"));
    emit!(out, "SI_END_CF %m, {MASKS}");
    (0..size).for_each(|n| emit!(out, "S_NOP 0, implicit %b{n}"));
    end_amdgpu(out);
}

/// Each region can leave for one long chain of blocks, at whose end is a kill.
fn shared_trap(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    out.lines(COMPARE);
    for n in 0..size {
        let [inside, join, trap] = [2 * n + 1, 2 * n + 2, 2 * size + 1];
        emit!(
            out,
            "%m{n}:sreg_64 = SI_IF %c, %bb.{join}, {MASKS}
             bb.{inside}:
             S_CBRANCH_SCC0 %bb.{trap}, implicit undef $scc
             bb.{join}:
             SI_END_CF %m{n}, {MASKS}"
        );
    }
    (1..=size).for_each(|n| emit!(out, "bb.{}:\nS_NOP 0", 2 * size + n));
    emit!(out, "SI_KILL_I1_TERMINATOR -1, 0, {MASKS}\nbb.{}:", 3 * size + 1);
    end_amdgpu(out);
}

/// The ends of many regions jump to one long block of scalar code.
fn shared_scalar_tail(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    out.lines(COMPARE);
    for n in 0..size {
        let [head, join, next, tail] = [3 * n + 1, 3 * n + 2, 3 * n + 3, 3 * size + 1];
        emit!(
            out,
            "S_CBRANCH_SCC0 %bb.{next}, implicit undef $scc
             bb.{head}:
             %m{n}:sreg_64 = SI_IF %c, %bb.{join}, {MASKS}
             bb.{join}:
             SI_END_CF %m{n}, {MASKS}
             S_BRANCH %bb.{tail}
             bb.{next}:"
        );
    }
    emit!(out, "bb.{}:", 3 * size + 1);
    (0..size).for_each(|n| emit!(out, "%s{n}:sreg_32 = S_MOV_B32 {n}"));
    end_amdgpu(out);
}

/// Each of a row of loops computes its condition in the same register.
fn shared_condition(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    out.lines("%none:sreg_64 = S_MOV_B64 0");
    for n in 0..size {
        let [body, exit] = [2 * n + 1, 2 * n + 2];
        emit!(
            out,
            "bb.{body}:
             {COMPARE}
             %m{n}:sreg_64 = SI_IF_BREAK %c, %none, implicit-def $scc
             SI_LOOP %m{n}, %bb.{body}, {MASKS}
             bb.{exit}:
             SI_END_CF %m{n}, {MASKS}"
        );
    }
    end_amdgpu(out);
}

/// The mask of an `else` comes through many copies.
fn copied_mask(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    emit!(out, "{COMPARE}\n%m0:sreg_64 = SI_IF %c, %bb.2, {MASKS}\nbb.1:\nbb.2:");
    (0..size).for_each(|n| emit!(out, "%m{}:sreg_64 = COPY %m{n}", n + 1));
    emit!(out, "%e:sreg_64 = SI_ELSE %m{size}, %bb.4, {MASKS}\nbb.3:\nbb.4:\nSI_END_CF %e, {MASKS}");
    end_amdgpu(out);
}
