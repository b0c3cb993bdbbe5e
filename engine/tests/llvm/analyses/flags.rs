//! Derived `killed` and `dead` flags.

use ruleng::internals::analysis::Analysed;
use ruleng::internals::diagnostic::Source;
use ruleng::internals::mir::Module;
use ruleng::internals::rewrite::derive_flags;
use ruleng::internals::target::Target;

use super::{SAMPLES, SSA, Sample, run};

#[test]
fn llc_accepts_derived_flags_and_derives_the_same_for_virtual_registers() {
    for sample in SAMPLES.iter() {
        let path = sample.path.with_extension("flags.mir");
        std::fs::write(&path, with_derived_flags(sample)).unwrap();
        let (ours, _) = run(sample.llc(&path).args(["-run-pass=none", "-verify-machineinstrs", "-o", "-"]));
        if sample.stage == SSA {
            let (theirs, _) = run(sample.llc(&path).args(["-run-pass=livevars", "-o", "-"]));
            let plain = |line: &str| line.replace("killed $", "$").replace("dead $", "$");
            let code = |text: &str| {
                text.lines().filter(|line| line.starts_with("    ")).map(plain).collect::<Vec<_>>()
            };
            code(&ours).iter().zip(code(&theirs)).for_each(|(ours, theirs)| assert_eq!(*ours, theirs));
        }
    }
}

fn with_derived_flags(sample: &Sample) -> String {
    let text = std::fs::read_to_string(&sample.path).unwrap().replace("killed ", "").replace("dead %", "%");
    let module = Module::read(Source::new("sample", text)).unwrap();
    let target = Target::shipped(sample.target).unwrap();
    module.assemble((0..module.function_count()).map(|index| {
        let mut analysed =
            Analysed::new(module.function(index, &target, &mut Vec::new()).unwrap(), target.clone());
        derive_flags(&mut analysed);
        let mut text = String::new();
        module.print_function(analysed.function(), &target, &mut text);
        text
    }))
}
