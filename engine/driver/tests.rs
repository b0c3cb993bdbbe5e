//! Every shipped pass, on generated functions of every target.

use super::{INVALID_INPUT, Options, Pipeline};
use crate::checkers::generate::{self, Stage};
use crate::diagnostic::{Severity, Source};
use crate::language::RuleFile;
use crate::mir::Module;
use crate::target::Target;

/// `RULENG_SEEDS=1000 cargo test --lib driver` goes on for longer.
fn seeds() -> u64 {
    std::env::var("RULENG_SEEDS").ok().and_then(|count| count.parse().ok()).unwrap_or(6)
}

/// The output must verify, keep its values, and depend neither on debug information nor on the number of threads.
fn check(names: &[&str], stage: Stage) {
    for info in Target::shipped_infos() {
        let target = Target::shipped(&info.name).unwrap();
        let mut files: Vec<_> = names.iter().map(|name| RuleFile::open(name.as_ref()).unwrap()).collect();
        files.retain(|file| file.serves(&info.family));
        if files.is_empty() {
            continue;
        }
        let options = Options { verify: true, validate: true, check_debug: true, ..Options::default() };
        let mut pipeline = Pipeline::new(&files, target.clone(), &[], options.clone())
            .unwrap_or_else(|errors| panic!("{}", errors[0]));
        for seed in 0..seeds() {
            let name = format!("{}, seed {seed}", info.name);
            let module = Module::read(Source::new(&name, generate::module(&target, seed, stage))).unwrap();
            let mut run = |options, jobs| {
                pipeline.options = options;
                pipeline.apply(&module, jobs).unwrap_or_else(|failure| panic!("{}", failure.diagnostic))
            };
            let (checked, plain) = (run(options.clone(), 1), run(Options::default(), 3));
            assert_eq!(checked.mir, plain.mir, "{name}");
            for message in &checked.messages {
                assert!(!message.message().starts_with(INVALID_INPUT), "{message}");
                // `equiv` does not know what the instructions of a frame or of an exec mask mean.
                let lowers =
                    ["frame-lowering", "lower-control-flow"].iter().any(|it| message.message().contains(it));
                assert!(message.severity() != Severity::Note || lowers, "{message}");
            }
        }
    }
}

#[test]
fn from_ssa_to_coalesced() {
    check(
        &["phi-elimination", "lower-control-flow", "two-address", "coalesce", "rename-subregs"],
        Stage::Ssa,
    );
}

#[test]
fn coalescing_around_phis() {
    check(&["coalesce"], Stage::Ssa);
}

#[test]
fn out_of_ssa() {
    check(&["rename-subregs", "coalesce"], Stage::OutOfSsa);
}

#[test]
fn allocated() {
    check(&["sgpr-spill", "branch-folding", "block-placement"], Stage::Allocated);
}

#[test]
fn frames() {
    check(&["sgpr-spill", "frame-lowering"], Stage::Allocated);
}

#[test]
fn examples() {
    check(&["examples/copy-propagation", "examples/dead-code"], Stage::Ssa);
}

#[test]
fn every_shipped_pass_suits_its_targets() {
    crate::language::tests::for_each_shipped_pass(|_, file, target| {
        let checked = crate::language::check(file, target, &[]);
        assert!(checked.is_ok(), "{}", checked.err().unwrap()[0]);
    });
}
