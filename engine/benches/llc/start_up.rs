//! The time of `coalesce` on one tiny function, where the pass, the target or the release is not the usual one.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Cost, cost, made};

const RUNS: usize = 50;
const IR: &str = "define i32 @sum(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n";

struct Machine {
    target: &'static str,
    flags: &'static [&'static str],
    register: &'static str,
    opcode: &'static str,
}

const MACHINES: [Machine; 3] = [
    Machine { target: "x86-64", flags: &["-mtriple=x86_64-linux-gnu"], register: "r15d", opcode: "ADD32rr" },
    Machine { target: "hexagon-hvx", flags: &["-mtriple=hexagon"], register: "r20", opcode: "A2_add" },
    Machine {
        target: "gfx908",
        flags: &["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx908"],
        register: "vgpr200",
        opcode: "V_MOV_B32_e32",
    },
];

#[derive(Clone, Copy)]
enum Setting {
    Shipped,
    EditedPass,
    OlderLlvm,
    /// A target that extends the shipped one by these fields.
    Extension(fn(&Machine) -> String),
}

const SETTINGS: [(&str, Setting); 7] = [
    ("As shipped", Setting::Shipped),
    ("An edited pass", Setting::EditedPass),
    ("MIR of LLVM 19, beside `llc-19`", Setting::OlderLlvm),
    (
        "A target that reserves a register and sets a fact",
        Setting::Extension(|it| format!(r#"reserved: ["{}"], facts: {{"mine": 1}}"#, it.register)),
    ),
    (
        "One that adds a class",
        Setting::Extension(|it| {
            format!(r#"classes: [(name: "mine", bits: 32, members: ["{}"])]"#, it.register)
        }),
    ),
    (
        "One that adds an opcode",
        Setting::Extension(|it| format!(r#"opcodes: [(names: "MINE", like: "{}")]"#, it.opcode)),
    ),
    ("One that adds a register", Setting::Extension(|_| r#"registers: [(name: "mine")]"#.to_owned())),
];

pub fn print_table() {
    let titles = MACHINES.map(|machine| format!(" {}, ms | Times faster |", machine.target));
    println!("\n| Setting |{}\n|---|{}", titles.concat(), "--:|".repeat(2 * MACHINES.len()));
    for (name, setting) in SETTINGS {
        println!("| {name} |{}", MACHINES.each_ref().map(|machine| compare(machine, setting)).concat());
    }
}

fn compare(machine: &Machine, setting: Setting) -> String {
    let (mut llc, mut pass, mut target) = ("llc-22", "coalesce", machine.target);
    match setting {
        Setting::Shipped => {}
        Setting::EditedPass => {
            pass = "edited.rules";
            fs::write(pass, format!("{}// Edited.\n", include_str!("../../../rules/coalesce.rules")))
                .unwrap();
        }
        Setting::OlderLlvm => llc = "llc-19",
        Setting::Extension(fields) => {
            target = "extension.ron";
            fs::write(target, format!("(version: 1, extends: {:?}, {})", machine.target, fields(machine)))
                .unwrap();
        }
    }
    fs::write("tiny.ll", IR).unwrap();
    let input = made(
        Path::new(&format!("tiny.{}.{llc}.mir", machine.target)),
        Command::new(llc).args(machine.flags).args(["-stop-before=register-coalescer", "tiny.ll"]),
    );
    let (mut own, mut theirs) = (Cost::default(), Cost::default());
    for _ in 0..RUNS {
        own.add(cost(env!("CARGO_BIN_EXE_ruleng"), &["apply", pass, "--target", target], &input));
        theirs.add(cost(llc, &[machine.flags, &["-run-pass=register-coalescer"]].concat(), &input));
    }
    format!(" {:.1} | {:.1} |", own.seconds * 1e3 / RUNS as f64, theirs.seconds / own.seconds)
}
