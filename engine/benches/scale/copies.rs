//! Shapes with many copies, for the coalescer.

use crate::Shape;
use crate::machine::X86;
use crate::virtuals::{FLAGS, begin_x86, end_x86, load, store};
use crate::writer::Writer;

const COALESCE: &[&str] = &["coalesce"];

pub fn shapes() -> Vec<Shape> {
    vec![
        Shape::new("commutable", &X86, COALESCE, commutable),
        Shape::new("copies-back", &X86, COALESCE, copies_back),
        Shape::new("equal-copies", &X86, COALESCE, |out, size| live_copies(out, size, false)),
        Shape::new("snapshots", &X86, COALESCE, |out, size| live_copies(out, size, true)),
        Shape::new("constants", &X86, COALESCE, constants),
        Shape::new("reserved-copies", &X86, COALESCE, reserved_copies),
        Shape::new("dead-copies", &X86, COALESCE, dead_copies),
        Shape::new("dead-definitions", &X86, COALESCE, dead_definitions),
        Shape::new("late-clash", &X86, COALESCE, late_clash),
        Shape::new("erased-writes", &X86, COALESCE, erased_writes),
        Shape::new("commuted-on-latches", &X86, COALESCE, commuted_on_latches),
        Shape::new("crowded-commutes", &X86, COALESCE, crowded_commutes),
        Shape::new("stack-restores", &X86, COALESCE, stack_restores),
        Shape::new("one-saved-stack", &X86, COALESCE, one_saved_stack),
        Shape::new("switch-sum", &X86, COALESCE, switch_sum),
        Shape::new("described-dead-copies", &X86, COALESCE, described_dead_copies),
        Shape::new("zeros-in-reverse", &X86, COALESCE, zeros_in_reverse),
    ]
}

/// Ends a block with a test, and starts the next.
fn branch(out: &mut Writer, to: usize, next: usize) {
    emit!(out, "CMP32ri %x, {next}, implicit-def $eflags\nJCC_1 %bb.{to}, 5, implicit $eflags\nbb.{next}:");
}

/// Each copy into the sum goes only if the instruction before it is commuted.
fn commutable(out: &mut Writer, size: usize) {
    begin_x86(out);
    for n in 0..size {
        load(out, &format!("a{n}"), n);
        emit!(out, "%a{n}:gr32 = XOR32rr %a{n}, %x, {FLAGS}\n%x:gr32 = COPY %a{n}");
    }
    store(out, "x", 0);
    end_x86(out);
}

/// Two registers that cannot be joined are copied to and fro.
fn copies_back(out: &mut Writer, size: usize) {
    begin_x86(out);
    for n in 0..size {
        emit!(out, "%y:gr32 = COPY %x\n%x:gr32 = COPY %y\n%y:gr32 = NOT32r %y");
        store(out, "y", n);
        out.lines("%x:gr32 = NOT32r %x");
    }
    store(out, "x", 0);
    end_x86(out);
}

/// Many copies of one register are live together. If it `changes` between them, none can be joined.
fn live_copies(out: &mut Writer, size: usize, changes: bool) {
    begin_x86(out);
    for n in 0..size {
        emit!(out, "%a{n}:gr32 = COPY %x{}", if changes { "\n%x:gr32 = NOT32r %x" } else { "" });
    }
    (0..size).for_each(|n| store(out, &format!("a{n}"), n));
    end_x86(out);
}

fn constants(out: &mut Writer, size: usize) {
    begin_x86(out);
    emit!(out, "%zero:gr32 = MOV32r0 {FLAGS}");
    for n in 0..size {
        emit!(
            out,
            "%a{n}:gr32 = COPY %zero
             %a{n}:gr32 = SUB32rr %a{n}, %x, {FLAGS}
             $edi = COPY %a{n}
             $edx = COPY %zero
             CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp, implicit $edi, implicit $edx"
        );
    }
    end_x86(out);
}

/// Copies from the stack pointer and to it, all live together.
fn reserved_copies(out: &mut Writer, size: usize) {
    begin_x86(out);
    (0..size).for_each(|n| emit!(out, "%a{n}:gr64 = COPY $rsp"));
    (0..size).for_each(|n| emit!(out, "MOV32mr %a{n}, 1, $noreg, {n}, $noreg, %x"));
    (0..size).for_each(|n| emit!(out, "%b{n}:gr64 = LEA64r %p, 1, $noreg, {n}, $noreg"));
    (0..size).rev().for_each(|n| emit!(out, "$rsp = COPY %b{n}"));
    end_x86(out);
}

fn dead_copies(out: &mut Writer, size: usize) {
    out.debug_module();
    begin_x86(out);
    out.lines("%a0:gr32 = COPY %x\n%b0:gr32 = IMPLICIT_DEF");
    for n in 1..=size {
        emit!(out, "%a{n}:gr32 = COPY %a{0}\n%b{n}:gr32 = COPY %b{0}\n%c{n}:gr32 = COPY %x", n - 1);
        out.debug_value(&format!("%c{n}"));
    }
    store(out, &format!("b{size}"), 0);
    end_x86(out);
}

/// One register has many definitions that nothing reads, with many debug values between them.
fn dead_definitions(out: &mut Writer, size: usize) {
    out.debug_module();
    begin_x86(out);
    for _ in 0..size {
        out.lines("%d:gr32 = COPY %x");
        (0..70).for_each(|_| out.debug_value("%x"));
    }
    store(out, "x", 0);
    end_x86(out);
}

/// An exit takes each step of a running value, and clashes with that only after the last.
fn late_clash(out: &mut Writer, size: usize) {
    begin_x86(out);
    load(out, "a0", 0);
    for n in 1..=size {
        emit!(out, "%a{n}:gr32 = COPY %a{}\n%a{n} = NOT32r %a{n}\n%y:gr32 = COPY %a{n}", n - 1);
        branch(out, size + 1, n);
    }
    load(out, "y", 1);
    store(out, &format!("a{size}"), 0);
    emit!(out, "bb.{}:", size + 1);
    store(out, "y", 0);
    end_x86(out);
}

/// A web with many erased writes is joined with many registers that are live at them all.
fn erased_writes(out: &mut Writer, size: usize) {
    begin_x86(out);
    (0..size).for_each(|n| emit!(out, "%a{n}:gr32 = COPY %x"));
    for n in 1..=size {
        out.lines("%z:gr32 = COPY %x");
        branch(out, size + 1, n);
    }
    emit!(out, "%z = COPY %x\nbb.{}:\n%w:gr32 = COPY %z", size + 1);
    store(out, "w", 0);
    (0..size).for_each(|n| store(out, &format!("a{n}"), n));
    store(out, "x", 0);
    end_x86(out);
}

/// Each of many latches copies the result of one commutable instruction back to its input.
fn commuted_on_latches(out: &mut Writer, size: usize) {
    begin_x86(out);
    out.lines("%b:gr32 = MOV32ri 1\nbb.1:");
    load(out, "a", 0);
    emit!(out, "%a = XOR32rr %a, %b, {FLAGS}");
    for n in 1..=size {
        branch(out, 2 * n + 1, 2 * n);
        emit!(out, "%b = COPY %a\nJMP_1 %bb.1\nbb.{}:", 2 * n + 1);
    }
    store(out, "a", 0);
    end_x86(out);
}

/// The results of many commutable instructions are live through many blocks before they are copied back.
fn crowded_commutes(out: &mut Writer, size: usize) {
    begin_x86(out);
    (0..size).for_each(|n| load(out, &format!("b{n}"), n));
    out.lines("bb.1:");
    for n in 0..size {
        load(out, &format!("a{n}"), n);
        emit!(out, "%a{n} = XOR32rr %a{n}, %b{n}, {FLAGS}");
    }
    (0..size).for_each(|n| branch(out, (n + 3).min(size + 1), n + 2));
    (0..size).for_each(|n| emit!(out, "%b{n} = COPY %a{n}"));
    branch(out, 1, size + 2);
    end_x86(out);
}

fn stack_restores(out: &mut Writer, size: usize) {
    begin_x86(out);
    out.lines("%s:gr64 = COPY $rsp");
    for n in 0..size {
        out.lines("$rsp = COPY %s");
        branch(out, n, n + 1);
    }
    end_x86(out);
}

/// One register has a dead copy and a debug value in each block.
fn described_dead_copies(out: &mut Writer, size: usize) {
    out.debug_module();
    begin_x86(out);
    for n in 0..size {
        out.lines("%d:gr32 = COPY %x");
        out.debug_value("%d");
        branch(out, n, n + 1);
    }
    end_x86(out);
}

/// Constants that overwrite the flags are made again at their uses, the last first, in a function with a debug value.
fn zeros_in_reverse(out: &mut Writer, size: usize) {
    out.debug_module();
    begin_x86(out);
    out.debug_value("%x");
    for n in 0..size {
        emit!(out, "%c{n}:gr32 = MOV32r0 {FLAGS}");
        store(out, "x", n);
    }
    for n in (0..size).rev() {
        emit!(
            out,
            "$edi = COPY %c{n}\nCALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp, implicit $edi"
        );
    }
    end_x86(out);
}

/// One saved stack pointer is restored many times, between copies of it that go.
fn one_saved_stack(out: &mut Writer, size: usize) {
    out.begin("f", "$rdi");
    out.lines("%saved:gr64 = COPY $rsp");
    for n in 0..size {
        emit!(out, "%lower{n}:gr64 = COPY $rdi\n$rsp = COPY %lower{n}\n%top{n}:gr64 = COPY $rsp");
        emit!(out, "MOV64mr %top{n}, 1, $noreg, 0, $noreg, $rdi\n$rsp = COPY %saved");
    }
    out.lines("RET 0");
    out.end();
}

/// Each case of a switch adds to one sum and falls into the next. A commute then asks where its values meet.
fn switch_sum(out: &mut Writer, size: usize) {
    out.begin("f", "$rdi");
    out.set_live_ins("");
    let table = out.table((1..=size).collect());
    out.lines("%at:gr64_nosp = COPY $rdi\n%sum:gr64 = COPY $rdi\n%other:gr64 = COPY $rdi");
    emit!(out, "JMP64m $noreg, 8, %at, %jump-table.{table}, $noreg");
    for n in 1..=size {
        emit!(out, "bb.{n}:\n%sum:gr64 = ADD64rm %sum, %at, 1, $noreg, {n}, $noreg, {FLAGS}");
    }
    emit!(out, "bb.{}:\n%sum:gr64 = ADD64rr %sum, %other, {FLAGS}", size + 1);
    out.lines("%other:gr64 = COPY %sum\n$rax = COPY %other\nRET 0, $rax");
    out.end();
}
