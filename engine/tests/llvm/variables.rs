//! A cut leaves variables about as many locations as `llc` alone gives them.

use std::path::Path;
use std::process::Command;

use crate::end_to_end::run;

#[test]
fn those_that_were_phis_keep_theirs() {
    let cuts: [&[&str]; 4] = [
        &["coalesce"],
        &["two-address"],
        &["phi-elimination"],
        &["phi-elimination", "two-address", "coalesce"],
    ];
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("engine/tests/llvm/programs/control.c");
    let folder = tempfile::tempdir().unwrap();
    let run = |command: &mut Command| run(command.current_dir(folder.path()));
    for release in [16, 19, 22] {
        let (clang, llc) = (format!("clang-{release}"), format!("llc-{release}"));
        for (flag, ir) in [("-g", "with.ll"), ("-g0", "without.ll")] {
            let flags =
                ["--target=x86_64-linux-gnu", "-ffreestanding", "-O2", "-S", "-emit-llvm", flag, "-o", ir];
            run(Command::new(&clang).args(flags).arg(&source));
        }
        // The code, and in how many bytes of it variables have a location.
        let compile = |compiler: &mut Command, ir: &str| {
            run(compiler.args(["-verify-machineinstrs", "-filetype=obj", ir, "-o", "f.o"]));
            let figures = run(Command::new("llvm-dwarfdump-22").args(["--statistics", "f.o"]));
            let figures: serde_json::Value = serde_json::from_str(&figures).unwrap();
            let covered = &figures["sum_all_variables(#bytes in parent scope covered by DW_AT_location)"];
            (run(Command::new("llvm-objdump-22").args(["-d", "f.o"])), covered.as_u64().unwrap())
        };
        let (_, alone) = compile(&mut Command::new(&llc), "with.ll");
        for passes in cuts {
            let [(with, covered), (without, _)] = ["with.ll", "without.ll"].map(|ir| {
                let mut ruleng = Command::new(env!("CARGO_BIN_EXE_ruleng"));
                ruleng.args(["llc", "--llc", &llc, "--verify"]);
                compile(ruleng.args(passes.iter().map(|pass| format!("--rules={pass}"))).arg("--"), ir)
            });
            assert!(covered * 10 > alone * 9, "{llc} with {passes:?}: {covered} bytes of {alone}");
            assert!(with == without, "{llc} with {passes:?}: -g changes the code");
        }
    }
}
