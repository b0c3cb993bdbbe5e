//! Shapes of control flow. One value runs through each, in SSA form or after register allocation.

use crate::Shape;
use crate::code::Code;
use crate::machine::{AMDGPU, HEXAGON, Machine, X86};
use crate::writer::Writer;

type Graph = fn(&mut Code, usize);

const GRAPHS: [(&str, Graph); 8] = [
    ("functions", functions),
    ("long-block", long_block),
    ("chain", chain),
    ("diamonds", diamonds),
    ("loops", loops),
    ("deep-loops", deep_loops),
    ("wide-phi", wide_phi),
    ("returns", returns),
];

/// The other targets would add nothing to these.
const X86_GRAPHS: [(&str, Graph); 8] = [
    ("deep-ifs", deep_ifs),
    ("latches", latches),
    ("irreducible", irreducible),
    ("switch", switch),
    ("falling-switch", falling_switch),
    ("switches", switches),
    ("debug-block", |code, size| long_block(code.with_debug_values(), size)),
    ("debug-diamonds", |code, size| diamonds(code.with_debug_values(), size)),
];

const SSA_PASSES: [&str; 4] = ["phi-elimination", "two-address", "coalesce", "rename-subregs"];

pub fn shapes() -> Vec<Shape> {
    let mut shapes = Vec::new();
    for (name, graph) in GRAPHS.into_iter().chain(X86_GRAPHS) {
        shapes.push(shape(name, graph, &X86, false, &[&SSA_PASSES[..3]]).with_readers());
        let chains: [&[_]; 3] = [&["branch-folding"], &["block-placement"], &["frame-lowering"]];
        shapes.push(shape(name, graph, &X86, true, &chains));
    }
    for (name, graph) in GRAPHS {
        shapes.push(shape(name, graph, &AMDGPU, false, &[&SSA_PASSES]));
        shapes.push(shape(name, graph, &AMDGPU, true, &[&["sgpr-spill", "frame-lowering"]]));
        shapes.push(shape(name, graph, &HEXAGON, true, &[&["frame-lowering"]]));
    }
    shapes.push(shape("diamonds", diamonds, &HEXAGON, false, &[&SSA_PASSES]));
    shapes
}

fn shape(
    name: &str,
    graph: Graph,
    machine: &'static Machine,
    is_allocated: bool,
    chains: &[&'static [&'static str]],
) -> Shape {
    let name = format!("{name}/{}", if is_allocated { "allocated" } else { "ssa" });
    let write = move |out: &mut Writer, size| {
        graph(&mut Code::new(out, is_allocated), size);
    };
    Shape { chains: chains.to_vec(), ..Shape::new(&name, machine, &[], write) }
}

fn functions(code: &mut Code, size: usize) {
    code.out.text("--- |\n");
    (0..size).for_each(|n| code.out.text(&format!("  define void @f{n}() #{n} {{ ret void }}\n")));
    (0..size).for_each(|n| code.out.text(&format!("  attributes #{n} = {{ nounwind \"n\"=\"{n}\" }}\n")));
    code.out.text("...\n");
    for n in 0..size {
        let value = code.begin(&format!("f{n}"));
        let value = code.diamond(value, 0);
        code.finish(value);
    }
}

fn long_block(code: &mut Code, size: usize) {
    let value = (0..size).fold(code.begin("f"), |value, _| code.work(value));
    code.finish(value);
}

/// Each block jumps to the one above it.
fn chain(code: &mut Code, size: usize) {
    let first = code.begin("f");
    let values: Vec<_> = (1..size).map(|_| code.fresh()).chain([first]).collect();
    code.jump(size);
    code.block(1);
    code.exit(values[0]);
    for n in 2..=size {
        code.block(n);
        code.work_into(values[n - 2], values[n - 1]);
        code.jump(n - 1);
    }
    code.out.end();
}

fn diamonds(code: &mut Code, size: usize) {
    let value = (0..size).fold(code.begin("f"), |value, n| code.diamond(value, 3 * n));
    code.finish(value);
}

fn loops(code: &mut Code, size: usize) {
    let mut value = code.begin("f");
    for n in 1..=size {
        let next = code.fresh();
        code.block(n);
        let entering = code.phi(&[(value, n - 1), (next, n)]);
        value = code.work_into(next, entering);
        code.branch(value, n);
    }
    code.block(size + 1);
    code.finish(value);
}

/// Block `n` is the header of a loop, and block `2 * size + 1 - n` its latch.
fn deep_loops(code: &mut Code, size: usize) {
    let mut value = code.begin("f");
    let at_latches: Vec<_> = (0..=size).map(|_| code.fresh()).collect();
    for (n, &at_latch) in at_latches.iter().enumerate().skip(1) {
        code.block(n);
        value = code.phi(&[(value, n - 1), (at_latch, 2 * size + 1 - n)]);
    }
    for n in (1..=size).rev() {
        code.block(2 * size + 1 - n);
        value = code.work_into(at_latches[n], value);
        code.branch(value, n);
    }
    code.block(2 * size + 1);
    code.finish(value);
}

/// Each block may leave for the last one, along a critical edge.
fn wide_phi(code: &mut Code, size: usize) {
    let mut inputs = vec![(code.begin("f"), 0)];
    for n in 1..=size {
        code.branch(inputs[n - 1].0, size + 1);
        code.block(n);
        inputs.push((code.work(inputs[n - 1].0), n));
    }
    code.block(size + 1);
    let value = code.phi(&inputs);
    code.finish(value);
}

fn returns(code: &mut Code, size: usize) {
    let mut value = code.begin("f");
    for n in 0..size {
        code.branch(value, 2 * n + 2);
        code.block(2 * n + 1);
        let result = code.work(value);
        code.tail(result);
        code.exit(result);
        code.block(2 * n + 2);
        value = code.work(value);
    }
    code.finish(value);
}

fn deep_ifs(code: &mut Code, size: usize) {
    let mut values = vec![code.begin("f")];
    for n in 0..size {
        code.branch(values[n], 2 * size - n);
        code.block(n + 1);
        values.push(code.work(values[n]));
    }
    let mut value = values[size];
    for n in (0..size).rev() {
        code.block(2 * size - n);
        let joined = code.phi(&[(values[n], n), (value, 2 * size - n - 1)]);
        value = code.work(joined);
    }
    code.finish(value);
}

/// One loop, to whose header every block of it may go back.
fn latches(code: &mut Code, size: usize) {
    let mut inputs = vec![(code.begin("f"), 0)];
    inputs.extend((1..=size).map(|n| (code.fresh(), n)));
    code.block(1);
    let mut value = code.phi(&inputs);
    for &(next, n) in &inputs[1..] {
        value = code.work_into(next, value);
        code.branch(value, 1);
        code.block(n + 1);
    }
    code.finish(value);
}

/// Each block may go back to the one before it, and the entry may skip to the last.
fn irreducible(code: &mut Code, size: usize) {
    let mut values = vec![code.begin("f")];
    values.extend((0..size).map(|_| code.fresh()));
    code.branch(values[0], size);
    for n in 1..=size {
        let other = if n == size { 0 } else { n + 1 };
        code.block(n);
        let entering = code.phi(&[(values[n - 1], n - 1), (values[other], other)]);
        code.work_into(values[n], entering);
        if n > 1 {
            code.branch(values[n], n - 1);
        }
    }
    code.block(size + 1);
    code.finish(values[size]);
}

fn switch(code: &mut Code, size: usize) {
    let value = code.begin("f");
    let value = code.switch(value, 1, size);
    code.finish(value);
}

/// Each case falls into the next, so the edges from the table are critical.
fn falling_switch(code: &mut Code, size: usize) {
    let first = code.begin("f");
    code.dispatch(1, size);
    code.block(2);
    let mut value = code.work(first);
    for n in 3..size + 2 {
        code.block(n);
        let entering = code.phi(&[(first, 1), (value, n - 1)]);
        value = code.work(entering);
    }
    code.finish(value);
}

/// The first case of each is also reached from the test before the table.
fn switches(code: &mut Code, size: usize) {
    let mut value = code.begin("f");
    for at in (0..size).map(|n| 4 * n) {
        code.branch(value, at + 2);
        code.dispatch(at + 1, 2);
        code.block(at + 2);
        let entering = code.phi(&[(value, at), (value, at + 1)]);
        let one = code.work(entering);
        code.jump(at + 4);
        code.block(at + 3);
        let other = code.work(value);
        code.block(at + 4);
        value = code.phi(&[(one, at + 2), (other, at + 3)]);
    }
    code.finish(value);
}
