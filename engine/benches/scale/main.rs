//! How time and memory grow at ten times the size: `cargo bench --bench scale [-- FILTER...]`.
//!
//! A case is a shape of input and a command. It runs if its line would hold every word of one `FILTER`.
//! docs/scale.md gives the method and the environment variables.

/// Writes lines of a function's body, as `format!` would.
macro_rules! emit {
    ($out:expr, $($text:tt)*) => {{
        let lines = format!($($text)*);
        $out.lines(&lines)
    }};
}

mod allocated;
mod code;
mod copies;
mod divergent;
mod graphs;
mod machine;
mod measure;
mod rule_files;
mod virtuals;
mod writer;

use std::collections::BTreeMap;
use std::path::PathBuf;

use machine::Machine;
use measure::{Bench, Case, Growth};
use writer::Writer;

/// The most that time or memory may grow.
const ALLOWED: f64 = 15.0;
const READERS: [&str; 6] = ["print", "verify", "show cfg", "show liveness", "show intervals", "equiv"];
const CHECKS: &str = "--verify --validate --check-debug";

type Generator = dyn Fn(&mut Writer, usize);

/// A family of inputs, one for each size.
pub struct Shape {
    name: String,
    machine: &'static Machine,
    write: Box<Generator>,
    /// The passes that have work to do on it. Each pass of a chain gets the output of the one before.
    chains: Vec<&'static [&'static str]>,
    /// The commands that only read it.
    readers: &'static [&'static str],
    /// The greatest size of the smaller input.
    max_size: usize,
}

impl Shape {
    fn new(
        name: &str,
        machine: &'static Machine,
        chain: &'static [&'static str],
        write: impl Fn(&mut Writer, usize) + 'static,
    ) -> Self {
        let (name, write) = (format!("{}/{name}", machine.family), Box::new(write));
        Self { name, machine, write, chains: vec![chain], readers: &[], max_size: 64_000 }
    }

    fn with_readers(self) -> Self {
        Self { readers: &READERS, ..self }
    }

    fn cases(&self) -> Vec<Case<'_>> {
        let case = |command: String, after| Case { shape: self, command, after };
        let mut cases: Vec<_> = self.readers.iter().map(|&command| case(command.into(), &[][..])).collect();
        for chain in &self.chains {
            for (index, pass) in chain.iter().enumerate() {
                cases.push(case(format!("apply {pass}"), &chain[..index]));
                cases.push(case(format!("apply {pass} {CHECKS}"), &chain[..index]));
            }
        }
        if self.readers == READERS {
            cases.push(case(format!("apply {} --diff --report", self.chains[0][0]), &[]));
        }
        cases
    }
}

fn main() {
    let filters: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let temporary = tempfile::tempdir().unwrap();
    let setting = |name| std::env::var(name).ok();
    let bench = Bench {
        binary: setting("SCALE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_ruleng").into()).into(),
        folder: setting("SCALE_KEEP").map_or(temporary.path().into(), PathBuf::from),
        keeps_inputs: setting("SCALE_KEEP").is_some(),
        least_seconds: setting("SCALE_MILLIS").map_or(30.0, |millis| millis.parse().unwrap()) / 1000.0,
    };
    std::fs::create_dir_all(&bench.folder).unwrap();
    let shapes = [
        graphs::shapes(),
        virtuals::shapes(),
        copies::shapes(),
        divergent::shapes(),
        allocated::shapes(),
        rule_files::shapes(),
    ];
    let mut worst: BTreeMap<String, [(f64, &str); 2]> = BTreeMap::new();
    println!("{:<34}{:<28}{:>7}{:>22}{:>22}", "shape", "command", "size", "ms, ratio", "MiB, ratio");
    for shape in shapes.iter().flatten() {
        for case in shape.cases() {
            let command = case.command.replace(CHECKS, "checked").replace("apply ", "");
            let label = format!("{:<34}{command:<28}", shape.name);
            let is_chosen = |filter: &String| filter.split(' ').all(|word| has_word(&label, word));
            if !filters.is_empty() && !filters.iter().any(is_chosen) {
                continue;
            }
            match bench.growth(&case) {
                Ok(growth) => {
                    let is_in_doubt = growth.time() > ALLOWED && !growth.large.was_stopped;
                    let counted =
                        is_in_doubt.then(|| bench.growth_of_instructions(&case, growth.size)).flatten();
                    let counted = counted.map_or(String::new(), |ratio| format!(", instructions {ratio:.1}"));
                    println!("{label}{}{counted}", row(&growth));
                    let known = worst.entry(command).or_default();
                    for (known, ratio) in known.iter_mut().zip([growth.time(), growth.memory()]) {
                        if ratio > known.0 {
                            *known = (ratio, &shape.name);
                        }
                    }
                }
                Err(cause) => println!("{label}FAILED: {cause}"),
            }
        }
        bench.forget_inputs();
    }
    println!("\n{:<28}{:<40}worst memory", "command", "worst time");
    for (command, [(time, slowest), (memory, largest)]) in worst {
        println!("{command:<28}{time:>5.1} {slowest:<34}{memory:>5.1} {largest}");
    }
}

/// A word that starts with `!` must be absent.
fn has_word(label: &str, word: &str) -> bool {
    word.strip_prefix('!').map_or(label.contains(word), |absent| !label.contains(absent))
}

fn row(growth: &Growth) -> String {
    let Growth { size, small, large, .. } = growth;
    let (time, memory) = (growth.time(), growth.memory());
    let [few, many] = [small, large].map(|run| run.seconds * 1000.0);
    let remark = match large.was_stopped {
        true => "  TOO MUCH, stopped",
        false if time.max(memory) > ALLOWED => "  TOO MUCH",
        false => "",
    };
    format!(
        "{size:>7}{few:>9.0}{many:>7.0}{time:>6.1}{:>9.0}{:>7.0}{memory:>6.1}{remark}",
        small.mebibytes, large.mebibytes
    )
}
