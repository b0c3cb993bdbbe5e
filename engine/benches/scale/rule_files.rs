//! Rule files that grow, for `ruleng check`. The larger stays within the limit on a file's size.

use crate::Shape;
use crate::machine::X86;
use crate::writer::Writer;

pub fn shapes() -> Vec<Shape> {
    let shape = |name: &str, max_size, write: fn(&mut Writer, usize)| {
        let file = move |out: &mut Writer, size| {
            out.text("language 1\n");
            write(out, size);
        };
        let name = format!("rules/{name}");
        Shape { name, chains: Vec::new(), readers: &["check"], max_size, ..Shape::new("", &X86, &[], file) }
    };
    vec![
        shape("rules", 1000, rules),
        shape("calls", 2000, calls),
        shape("statements", 4000, statements),
        shape("declarations", 1000, declarations),
        shape("unused", 4000, unused),
    ]
}

fn rules(out: &mut Writer, size: usize) {
    for n in 0..size {
        out.text(&format!("rule r{n} {{\n  match i: `?r:reg = ADD32ri ?r, {n}, ...`\n  do erase(i)\n}}\n"));
    }
    out.text("pass p for x86 {\n");
    (0..size).for_each(|n| out.text(&format!("  each r{n}\n")));
    out.text("}\n");
}

/// Each function calls the next.
fn calls(out: &mut Writer, size: usize) {
    (0..size).for_each(|n| out.text(&format!("fn f{n}(n: int) -> int = f{}(n + 1)\n", n + 1)));
    out.text(&format!("fn f{size}(n: int) -> int = n\npass p {{ require f0(0) > 0 else \"no\" }}\n"));
}

/// Each variable reads the first and the last before it.
fn statements(out: &mut Writer, size: usize) {
    out.text("pass p {\nlet v0 = 1\n");
    (0..size).for_each(|n| out.text(&format!("let v{} = v{n}+v0\n", n + 1)));
    out.text(&format!("require v{size} > 0 else \"no\"\n}}\n"));
}

fn declarations(out: &mut Writer, size: usize) {
    for n in 0..size {
        out.text(&format!("record R{n} {{ n: int }}\nconst c{n}: int = {n}\nstate s{n}: [R{n}]\n"));
    }
    out.text("pass p {\n");
    (0..size).for_each(|n| out.text(&format!("push(s{n}, R{n}(n: c{n}))\n")));
    out.text("}\n");
}

/// Each definition gets a warning.
fn unused(out: &mut Writer, size: usize) {
    (0..size).for_each(|n| out.text(&format!("fn f{n}() -> int = 1\n")));
    out.text("pass p {}\n");
}
