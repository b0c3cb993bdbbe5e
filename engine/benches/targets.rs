//! How long a target takes to load and to answer: `cargo bench --features internals --bench targets`.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use ruleng::internals::target::Target;

fn main() {
    let t = time("load gfx908 from the binary", 1, || Target::shipped("gfx908").unwrap());
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("targets/gfx908.ron");
    time("load a copy of gfx908.ron", 1, || Target::load(&file).unwrap());
    time("decode the commutes of x86-64", 1, || Target::shipped("x86-64").unwrap().fact("commutes"));

    let names: Vec<_> = t.opcodes().map(|opcode| t.opcode_name(opcode)).collect();
    time("find an opcode", names.len(), || names.iter().filter_map(|name| t.opcode(name)).count());

    let classes = ["vreg_64", "vreg_128", "vreg_512", "sreg_64", "sgpr_128", "areg_128"]
        .map(|name| t.class(name).unwrap());
    let parts: Vec<_> = classes
        .iter()
        .flat_map(|&class| ["sub0", "sub1"].map(|name| (class, t.subreg(name).unwrap())))
        .collect();
    let pairs: Vec<_> = parts.iter().flat_map(|&a| parts.iter().map(move |&b| (a, b))).collect();
    for label in ["common super-class, first asked", "common super-class, asked again"] {
        time(label, pairs.len(), || {
            pairs.iter().filter_map(|(a, b)| t.common_super_class(a.0, a.1, b.0, b.1)).count()
        });
    }
}

/// Prints the time for one of the `count` operations in `work`.
fn time<T>(label: &str, count: usize, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = black_box(work());
    println!("{label:<34}{:>10.1?}", start.elapsed() / count as u32);
    result
}
