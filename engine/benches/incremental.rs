//! What an edit costs the analyses, and how they scale: `cargo bench --features internals --bench incremental`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt::Write;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ruleng::internals::analysis::Analysed;
use ruleng::internals::checkers::verify;
use ruleng::internals::diagnostic::Source;
use ruleng::internals::mir::{BlockId, Cursor, Instr, InstrId, Module, Operand, Reg, RegFlags, VReg};
use ruleng::internals::rewrite::{Merge, derive_flags, merge_registers};
use ruleng::internals::target::{Opcode, SubReg, Target};

const INSTRUCTIONS: u32 = 50_000;
const EDITS: u32 = 1_000_000;

fn main() {
    edits();
    println!("\n{:<44}{:>12}{:>12}{:>8}", "", "a tenth", "full size", "ratio");
    scaling("16,000 predecessors: all analyses", 16_000, many_predecessors, |analysed| {
        black_box((
            analysed.post_dominators().clone(),
            analysed.frequencies().clone(),
            analysed.interval(VReg(0)).clone(),
        ));
    });
    scaling("16,000 predecessors: move each edge", 16_000, many_predecessors, |analysed| {
        let exit = analysed.function().last_block().unwrap();
        while let Some(&from) = analysed.predecessors(exit).last() {
            analysed.function_mut().successors_mut(from).retain(|edge| edge.to != exit);
        }
    });
    scaling("100,000 in a block: insert and ask at each", 50_000, copy_chain, |analysed| {
        for id in code(analysed) {
            let new = analysed
                .function_mut()
                .insert(Cursor { block: BlockId(0), before: Some(id) }, Instr::new(Opcode::KILL, []));
            black_box((analysed.point(new), analysed.units_live_before(new)));
        }
    });
    scaling("100,000 insertions at one place", 50_000, copy_chain, |analysed| {
        let code = code(analysed);
        let at = Cursor { block: BlockId(0), before: Some(code[code.len() / 2]) };
        for _ in code {
            let new = analysed.function_mut().insert(at, Instr::new(Opcode::KILL, []));
            black_box(analysed.point(new));
        }
    });
    scaling("a chain of 100,000 copies: merge", 100_000, copy_chain, |analysed| {
        let target = analysed.target();
        let (class, place) = (target.class("gr64").unwrap(), target.subreg("sub_32bit").unwrap());
        let members = analysed.function().vregs().map(|reg| (reg, place)).collect();
        let mut copies = code(analysed);
        copies.retain(|&id| analysed.function().instr(id).opcode == Opcode::COPY);
        merge_registers(analysed, &[Merge { into: VReg(0), class, members }], &copies).unwrap();
    });
    scaling("50,000 instructions: derive flags", INSTRUCTIONS, loops, derive_flags);
    scaling("50,000 instructions: verify", INSTRUCTIONS, loops, |analysed| {
        assert!(verify(analysed, &Source::new("", "")).is_empty());
    });
}

/// Each edit adds a read of a register or takes it away again, and two intervals are then asked for.
fn edits() {
    let analysed = &mut read(&loops(INSTRUCTIONS));
    let from_scratch =
        time(|| analysed.function().vregs().for_each(|reg| _ = black_box(analysed.interval(reg).clone())));
    println!("all intervals of {INSTRUCTIONS} instructions: {from_scratch:.1?}");
    let mut added = None;
    let mut edit = |step: u32| {
        let reg = VReg((step / 2).wrapping_mul(7919) % (INSTRUCTIONS - 1));
        match added.take() {
            Some(id) => analysed.function_mut().erase(id),
            None => {
                let (definition, _) = analysed.occurrences(reg)[0];
                let function = analysed.function_mut();
                let at = Cursor {
                    block: function.block_of(definition).unwrap(),
                    before: function.next(definition),
                };
                let operand = Operand::register(Reg::Virt(reg), SubReg::NONE, RegFlags::IMPLICIT);
                added = Some(function.insert(at, Instr::new(Opcode::KILL, [operand])));
            }
        }
        black_box((analysed.interval(reg).clone(), analysed.interval(VReg(reg.0 + 1)).clone()));
        analysed.recycle();
    };
    println!("{:>10}{:>12}{:>16}{:>12}", "edits", "each", "of from scratch", "heap");
    let round = EDITS / 5;
    for done in (round..=EDITS).step_by(round as usize) {
        let each = time(|| (done - round..done).for_each(&mut edit)) / round;
        let share = format!("1/{:.0}", from_scratch.div_duration_f64(each));
        println!("{done:>10}{each:>12.1?}{share:>16}{:>9.2} MB", HEAP.load(Relaxed) as f64 / 1e6);
    }
}

/// The best of five runs at each size. Ten small functions are timed together, so that other work on
/// the machine weighs alike on both sizes.
fn scaling(label: &str, size: u32, body: fn(u32) -> String, work: impl Fn(&mut Analysed)) {
    let [small, large] = [10, 1].map(|count| {
        let body = body(size / count);
        let run = |_| {
            let mut inputs: Vec<_> = (0..count).map(|_| read(&body)).collect();
            time(|| inputs.iter_mut().for_each(&work)) / count
        };
        (0..5).map(run).min().unwrap()
    });
    println!("{label:<44}{small:>12.1?}{large:>12.1?}{:>8.1}", large.div_duration_f64(small));
}

/// Loops of 50 instructions. Each instruction reads the one before it and one up to four loops back.
fn loops(instructions: u32) -> String {
    let mut body = "bb.0:\n%0:gr32 = MOV32ri 1\n".to_owned();
    for reg in 1..instructions {
        let (last, far) = (reg - 1, reg.saturating_sub(1 + reg * 37 % 200));
        writeln!(body, "%{reg}:gr32 = ADD32rr %{last}, %{far}, implicit-def $eflags").unwrap();
        if reg % 50 == 0 {
            writeln!(body, "JCC_1 %bb.{}, 4, implicit $eflags\nbb.{}:", reg / 50 - 1, reg / 50).unwrap();
        }
    }
    body + "RET64"
}

/// A chain of blocks that each redefine a register and may leave for one exit.
fn many_predecessors(blocks: u32) -> String {
    let mut body = String::new();
    for block in 0..blocks {
        writeln!(body, "bb.{block}:\n%0:gr32 = MOV32ri 1\nJCC_1 %bb.{blocks}, 4, implicit undef $eflags")
            .unwrap();
    }
    format!("{body}bb.{blocks}:\nRET64 implicit %0")
}

/// One block of copies, each followed by a tied addition.
fn copy_chain(copies: u32) -> String {
    let mut body = "bb.0:\n%0:gr32 = MOV32ri 1\n".to_owned();
    for reg in 1..=copies {
        writeln!(body, "%{reg}:gr32 = COPY %{}\n%{reg} = ADD32ri %{reg}, 1, implicit-def $eflags", reg - 1)
            .unwrap();
    }
    format!("{body}RET64 implicit %{copies}")
}

fn read(body: &str) -> Analysed {
    let text = format!("name: f\ntracksRegLiveness: true\nbody: |\n  {}\n", body.replace('\n', "\n  "));
    let (module, target) =
        (Module::read(Source::new("bench", text)).unwrap(), Target::shipped("x86-64").unwrap());
    Analysed::new(module.function(0, &target, &mut Vec::new()).unwrap(), target)
}

fn code(analysed: &Analysed) -> Vec<InstrId> {
    analysed.function().code(BlockId(0)).collect()
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The bytes that are allocated now.
static HEAP: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: Every request goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}
