//! Shapes that crowd one block or one register, for the passes before register allocation.

use crate::Shape;
use crate::machine::{AMDGPU, HEXAGON, X86};
use crate::writer::Writer;

const FROM_SSA: &[&str] = &["phi-elimination", "two-address", "coalesce"];
const TUPLES: &[&str] = &["two-address", "coalesce", "rename-subregs"];

pub const FLAGS: &str = "implicit-def dead $eflags";

pub fn shapes() -> Vec<Shape> {
    vec![
        Shape::new("many-phis", &X86, FROM_SSA, |out, size| many_phis(out, size, 0)).with_readers(),
        Shape::new("rotating-phis", &X86, FROM_SSA, |out, size| many_phis(out, size, 1)),
        Shape::new("crowded-loops", &X86, FROM_SSA, crowded_loops).with_readers(),
        Shape::new("crowded-cycle", &X86, FROM_SSA, crowded_cycle),
        Shape::new("landing-pad", &X86, FROM_SSA, landing_pad),
        Shape::new("state-machine", &X86, &FROM_SSA[..1], state_machine),
        Shape::new("interpreter", &X86, &FROM_SSA[1..], interpreter).with_readers(),
        Shape::new("commuting-interpreter", &X86, &FROM_SSA[1..], commuting_interpreter),
        Shape::new("one-source", &X86, &FROM_SSA[1..], one_source).with_readers(),
        Shape::new("debug-run", &X86, FROM_SSA, debug_run).with_readers(),
        Shape::new("debug-references", &X86, &FROM_SSA[1..], debug_references),
        Shape::new("debug-moves", &X86, &FROM_SSA[1..2], debug_moves),
        Shape::new("crowded-tuples", &AMDGPU, &TUPLES[2..], crowded_tuples),
        Shape::new("tuples", &AMDGPU, TUPLES, tuples).with_readers(),
        Shape::new("tuples-in-loops", &AMDGPU, &TUPLES[2..], tuples_in_loops),
        Shape::new("one-sequence", &AMDGPU, &["two-address"], one_sequence),
        Shape::new("insertions", &AMDGPU, TUPLES, insertions),
        Shape::new("one-tuple", &AMDGPU, &["rename-subregs"], one_tuple).with_readers(),
        Shape::new("lane-copies", &AMDGPU, &TUPLES[1..], lane_copies),
        Shape::new("undefined-lanes", &AMDGPU, &TUPLES[1..], undefined_lanes),
        Shape::new("pairs-across-calls", &HEXAGON, TUPLES, pairs_across_calls),
    ]
}

pub fn begin_x86(out: &mut Writer) {
    out.begin("f", "$edi, $rsi");
    out.set_live_ins("");
    out.lines("%x:gr32 = COPY $edi\n%p:gr64 = COPY $rsi");
}

pub fn load(out: &mut Writer, name: &str, n: usize) {
    emit!(out, "%{name}:gr32 = MOV32rm %p, 1, $noreg, {}, $noreg", 4 * n);
}

pub fn store(out: &mut Writer, name: &str, n: usize) {
    emit!(out, "MOV32mr %p, 1, $noreg, {}, $noreg, %{name}", 4 * n);
}

pub fn end_x86(out: &mut Writer) {
    out.lines("RET64");
    out.end();
}

/// A loop with many sums. With a `shift`, each goes round to the next one's PHI.
fn many_phis(out: &mut Writer, size: usize, shift: usize) {
    begin_x86(out);
    (0..size).for_each(|n| load(out, &format!("a{n}"), n));
    out.lines("bb.1:");
    (0..size).for_each(|n| emit!(out, "%b{n}:gr32 = PHI %a{n}, %bb.0, %c{}, %bb.1", (n + shift) % size));
    for n in 0..size {
        load(out, &format!("v{n}"), n);
        emit!(out, "%c{n}:gr32 = XOR32rr %v{n}, %b{n}, implicit-def $eflags");
    }
    out.lines("JCC_1 %bb.1, 5, implicit $eflags\nbb.2:");
    (0..size).for_each(|n| store(out, &format!("c{n}"), n));
    end_x86(out);
}

/// Each loop of a deep nest has a counter, which is live in all those inside it. So liveness itself is quadratic.
fn crowded_loops(out: &mut Writer, size: usize) {
    begin_x86(out);
    for n in 1..=size {
        emit!(out, "bb.{n}:\n%i{n}:gr32 = PHI %x, %bb.{}, %j{n}, %bb.{}", n - 1, 2 * size + 1 - n);
    }
    for n in (1..=size).rev() {
        emit!(
            out,
            "bb.{}:
             %j{n}:gr32 = DEC32r %i{n}, implicit-def $eflags
             JCC_1 %bb.{n}, 5, implicit $eflags",
            2 * size + 1 - n
        );
    }
    emit!(out, "bb.{}:", 2 * size + 1);
    end_x86(out);
}

/// Many values reach a landing pad from a block that goes on for long after its call.
fn landing_pad(out: &mut Writer, size: usize) {
    begin_x86(out);
    out.lines("bb.1:\nsuccessors: %bb.2, %bb.3");
    (0..size).for_each(|n| load(out, &format!("a{n}"), n));
    out.lines("CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp");
    (0..size).for_each(|n| store(out, "x", n));
    out.lines("bb.2:\nRET64\nbb.3 (landing-pad):");
    (0..size).for_each(|n| emit!(out, "%b{n}:gr32 = PHI %a{n}, %bb.1"));
    out.lines("EH_LABEL <mcsymbol .Lpad>");
    (0..size).for_each(|n| store(out, &format!("b{n}"), n));
    end_x86(out);
}

/// Every instruction is tied to the same register. Each can be commuted, untied or have its load apart.
fn one_source(out: &mut Writer, size: usize) {
    begin_x86(out);
    for n in 0..size {
        emit!(
            out,
            "%a{n}:gr32 = ADD32ri %x, {n}, {FLAGS}
             %b{n}:gr32 = XOR32rr %x, %a{n}, {FLAGS}
             %c{n}:gr32 = AND32rm %x, %p, 1, $noreg, 0, $noreg, {FLAGS}
             %d{n}:gr32 = SUB32rr %x, %b{n}, {FLAGS}
             %e{n}:gr32 = SUB32rr %d{n}, %c{n}, {FLAGS}"
        );
        store(out, &format!("e{n}"), n);
    }
    end_x86(out);
}

/// The debug values of many PHIs stand together, and so do many of one register.
fn debug_run(out: &mut Writer, size: usize) {
    out.debug_module();
    begin_x86(out);
    (0..size).for_each(|n| load(out, &format!("a{n}"), n));
    (0..size).for_each(|_| out.debug_value("%x"));
    out.lines("bb.1:");
    (0..size).for_each(|n| emit!(out, "%b{n}:gr32 = PHI %a{n}, %bb.0"));
    (0..size).for_each(|n| out.debug_value(&format!("%b{n}")));
    (0..size).for_each(|n| store(out, &format!("b{n}"), n));
    end_x86(out);
}

fn debug_references(out: &mut Writer, size: usize) {
    out.debug_module();
    begin_x86(out);
    out.lines("%a0:gr32 = COPY %x");
    for n in 1..=size {
        let (sum, copy) = (2 * n, 2 * n + 1);
        emit!(
            out,
            "%b{n}:gr32 = ADD32ri %x, {n}, {FLAGS}, debug-instr-number {sum}
             %a{n}:gr32 = COPY %a{}, debug-instr-number {copy}
             DBG_INSTR_REF !4, !DIExpression(DW_OP_LLVM_arg, 0), dbg-instr-ref({sum}, 0), debug-location !5
             DBG_INSTR_REF !4, !DIExpression(DW_OP_LLVM_arg, 0), dbg-instr-ref({copy}, 0), debug-location !5",
            n - 1
        );
        store(out, &format!("b{n}"), n);
    }
    store(out, &format!("a{size}"), 0);
    end_x86(out);
}

/// Each tied instruction sinks below the other reader of its source, and past a debug value.
fn debug_moves(out: &mut Writer, size: usize) {
    out.debug_module();
    begin_x86(out);
    for n in 0..size {
        load(out, &format!("a{n}"), n);
        emit!(out, "%b{n}:gr32 = NOT32r %a{n}");
        out.debug_value(&format!("%b{n}"));
        store(out, &format!("a{n}"), n);
        store(out, &format!("b{n}"), n);
    }
    end_x86(out);
}

pub fn begin_amdgpu(out: &mut Writer) {
    out.begin("f", "$vgpr0, $vgpr2_vgpr3");
    out.set_live_ins("");
    out.lines("%x:vgpr_32 = COPY $vgpr0\n%p:vreg_64 = COPY $vgpr2_vgpr3");
}

pub fn load_lane(out: &mut Writer, result: &str) {
    emit!(out, "{result} = GLOBAL_LOAD_DWORD %p, 0, 0, implicit $exec");
}

pub fn store_lane(out: &mut Writer, value: &str) {
    emit!(out, "GLOBAL_STORE_DWORD %p, {value}, 0, 0, implicit $exec");
}

pub fn end_amdgpu(out: &mut Writer) {
    out.lines("S_ENDPGM 0");
    out.end();
}

/// Tuples of 32 lanes, each built from its lanes and read lane by lane.
fn tuples(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    for start in (0..size).step_by(32) {
        let lanes = 0..32.min(size - start);
        lanes.clone().for_each(|lane| load_lane(out, &format!("%a{}:vgpr_32", start + lane)));
        let parts: Vec<_> =
            lanes.clone().map(|lane| format!("%a{}, %subreg.sub{lane}", start + lane)).collect();
        emit!(out, "%t{start}:vreg_1024 = REG_SEQUENCE {}", parts.join(", "));
        for lane in lanes {
            emit!(out, "%b{}:vgpr_32 = COPY %t{start}.sub{lane}", start + lane);
            store_lane(out, &format!("%b{}", start + lane));
        }
    }
    end_amdgpu(out);
}

/// Each of many nested loops has a tuple whose parts are never read together.
fn tuples_in_loops(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    for n in 1..=size {
        emit!(out, "bb.{n}:");
        load_lane(out, &format!("undef %t{n}.sub0:vreg_64"));
        load_lane(out, &format!("%t{n}.sub1"));
        (0..2).for_each(|lane| store_lane(out, &format!("%t{n}.sub{lane}")));
    }
    for n in (1..=size).rev() {
        emit!(out, "S_CBRANCH_SCC1 %bb.{n}, implicit undef $scc\nbb.{}:", 2 * size + 1 - n);
    }
    end_amdgpu(out);
}

/// One register is built again and again, each time with an undefined part.
fn one_sequence(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    for _ in 0..size {
        out.lines("%t:vreg_64 = REG_SEQUENCE %x, %subreg.sub0, undef %u:vgpr_32, %subreg.sub1");
        store_lane(out, "%t.sub0");
    }
    end_amdgpu(out);
}

/// One long chain of tuples, each made from the last by replacing a lane.
fn insertions(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    out.lines("%t0:vreg_1024 = IMPLICIT_DEF");
    for n in 1..=size {
        load_lane(out, &format!("%a{n}:vgpr_32"));
        emit!(out, "%t{n}:vreg_1024 = INSERT_SUBREG %t{}, %a{n}, %subreg.sub{}", n - 1, n % 32);
        store_lane(out, &format!("%t{n}.sub{}", if n > 16 { (n - 16) % 32 } else { n }));
    }
    end_amdgpu(out);
}

/// The lanes of one register are written and read again and again, and never together.
fn one_tuple(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    load_lane(out, "undef %t.sub0:vreg_1024");
    for n in 1..=size {
        load_lane(out, &format!("%t.sub{}:vreg_1024", n % 32));
        store_lane(out, &format!("%t.sub{}", (n - 1) % 32));
    }
    end_amdgpu(out);
}

/// Each lane of one register is copied out, changed, and copied to the next lane.
fn lane_copies(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    load_lane(out, "undef %t.sub0:vreg_1024");
    for n in 0..size {
        emit!(
            out,
            "%a{n}:vgpr_32 = COPY %t.sub{}
             %b{n}:vgpr_32 = V_NOT_B32_e32 %a{n}, implicit $exec
             %t.sub{}:vreg_1024 = COPY %b{n}",
            n % 32,
            (n + 1) % 32
        );
    }
    store_lane(out, &format!("%t.sub{}", size % 32));
    end_amdgpu(out);
}

fn undefined_lanes(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    out.lines("%u:vgpr_32 = IMPLICIT_DEF\nundef %t.sub0:vreg_1024 = COPY %u");
    for n in 1..=size {
        emit!(out, "%t.sub{}:vreg_1024 = COPY %u\nS_NOP 0, implicit %t", n % 32);
    }
    end_amdgpu(out);
}

/// Many tuples, each with two parts that are never read together, are live through many blocks.
fn crowded_tuples(out: &mut Writer, size: usize) {
    begin_amdgpu(out);
    for n in 0..size {
        load_lane(out, &format!("undef %t{n}.sub0:vreg_64"));
        load_lane(out, &format!("%t{n}.sub1"));
    }
    (0..size).for_each(|n| emit!(out, "bb.{}:\nS_NOP 0", n + 1));
    (0..2 * size).for_each(|n| store_lane(out, &format!("%t{}.sub{}", n / 2, n % 2)));
    end_amdgpu(out);
}

fn pairs_across_calls(out: &mut Writer, size: usize) {
    out.begin("f", "$r0");
    out.lines("%p:intregs = COPY $r0\n%a0:hvxvr = V6_vL32b_ai %p, 0");
    for n in 0..size {
        emit!(
            out,
            "J2_call &g, hexagoncsr, implicit-def dead $pc, implicit-def dead $r31, implicit $r29
             %b{n}:hvxvr = V6_vL32b_ai %p, 128
             %w{n}:hvxwr = REG_SEQUENCE %a{n}, %subreg.vsub_lo, %b{n}, %subreg.vsub_hi
             PS_vstorerw_ai %p, 0, %w{n}
             %a{}:hvxvr = COPY %w{n}.vsub_hi",
            n + 1
        );
    }
    out.lines("PS_jmpret $r31, implicit-def $pc");
    out.end();
}

/// One wide switch leads to each state, which has a PHI and a small table of its own.
fn state_machine(out: &mut Writer, size: usize) {
    let (states, reach) = (size + 4, 4);
    out.begin("f", "$rdi");
    out.set_live_ins("");
    let table = out.table((1..=states).collect());
    emit!(out, "%v0:gr64_nosp = COPY $rdi\nJMP64m $noreg, 8, %v0, %jump-table.{table}, $noreg");
    for state in 1..=states {
        emit!(out, "bb.{state}:");
        let table = out.table((0..reach).map(|step| (state + step) % states + 1).collect());
        let sources = (0..reach).map(|step| (state + 2 * states - step - 2) % states + 1).chain([0]);
        let inputs: Vec<_> = sources.map(|from| format!("%v{from}, %bb.{from}")).collect();
        emit!(out, "%in{state}:gr64 = PHI {}", inputs.join(", "));
        emit!(out, "%v{state}:gr64_nosp = INC64r %in{state}, {FLAGS}");
        emit!(out, "JMP64m $noreg, 8, %v{state}, %jump-table.{table}, $noreg");
    }
    out.end();
}

/// Jumps to one of the cases, which start at block 2, or to the block after them.
fn dispatch(out: &mut Writer, cases: usize) {
    let table = out.table((2..=cases + 2).collect());
    out.lines("%at:gr64_nosp = MOV64rm %p, 1, $noreg, 0, $noreg");
    emit!(out, "JMP64m $noreg, 8, %at, %jump-table.{table}, $noreg");
}

/// Each case of a switch in a loop reads another of the values that were loaded before the loop.
fn interpreter(out: &mut Writer, size: usize) {
    begin_x86(out);
    (0..size).for_each(|n| load(out, &format!("v{n}"), n));
    out.lines("bb.1:");
    dispatch(out, size);
    for n in 0..size {
        emit!(out, "bb.{}:\n%c{n}:gr32 = COPY %v{n}", n + 2);
        store(out, &format!("c{n}"), n);
        out.lines("JMP_1 %bb.1");
    }
    emit!(out, "bb.{}:\nRET 0", size + 2);
    out.end();
}

/// Each case of a switch in a loop changes two variables, and is better for commuting.
fn commuting_interpreter(out: &mut Writer, size: usize) {
    begin_x86(out);
    out.lines("%a:gr32 = COPY %x\n%b:gr32 = MOV32ri 1\nbb.1:");
    out.lines("%y:gr32 = COPY %b");
    dispatch(out, size);
    for n in 0..size {
        emit!(out, "bb.{}:\n%s{n}:gr32 = IMUL32rri %a, {n}, implicit-def $eflags", n + 2);
        emit!(out, "%t{n}:gr32 = XOR32rr %s{n}, %y, implicit-def $eflags");
        emit!(out, "%a:gr32 = COPY %s{n}\n%b:gr32 = COPY %t{n}\nJMP_1 %bb.1");
    }
    emit!(out, "bb.{}:", size + 2);
    store(out, "y", 0);
    out.lines("RET 0");
    out.end();
}

/// Values that are live through a row of blocks, each of which can go back to the one before. The row is entered at both ends.
fn crowded_cycle(out: &mut Writer, size: usize) {
    begin_x86(out);
    (0..size).for_each(|n| load(out, &format!("v{n}"), n));
    for block in 1..=size + 1 {
        let other = if block == 1 { size + 1 } else { (block - 1).max(2) };
        emit!(
            out,
            "bb.{block}:\nCMP32ri %x, {block}, implicit-def $eflags\nJCC_1 %bb.{other}, 4, implicit $eflags"
        );
    }
    emit!(out, "bb.{}:", size + 2);
    (0..size).for_each(|n| store(out, &format!("v{n}"), n));
    end_x86(out);
}
