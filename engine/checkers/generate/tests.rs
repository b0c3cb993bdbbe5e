use super::{Stage, module};
use crate::checkers::equiv::{Checker, Verdict};
use crate::diagnostic::Source;
use crate::mir::{Function, Module};
use crate::target::Target;

const SEEDS: u64 = 20;

fn targets() -> impl Iterator<Item = std::sync::Arc<Target>> {
    Target::shipped_infos().iter().map(|info| Target::shipped(&info.name).expect("a shipped target"))
}

fn functions(target: &Target, text: String) -> Vec<Function> {
    let module = Module::read(Source::new("generated.mir", text)).unwrap_or_else(|error| panic!("{error}"));
    let read =
        |index| module.function(index, target, &mut Vec::new()).unwrap_or_else(|error| panic!("{error}"));
    (0..module.function_count()).map(read).collect()
}

#[test]
fn a_seed_decides_the_text() {
    let target = Target::shipped("x86-64").unwrap();
    assert_eq!(module(&target, 7, Stage::Ssa), module(&target, 7, Stage::Ssa));
    assert_ne!(module(&target, 7, Stage::Ssa), module(&target, 8, Stage::Ssa));
}

#[test]
fn each_stage_has_its_constructs() {
    let expected: [&[&str]; 3] = [
        &[" = PHI ", "REG_SEQUENCE", "IMPLICIT_DEF", "DBG_VALUE %"],
        &["undef %", "IMPLICIT_DEF", "DBG_VALUE %"],
        &["type: spill-slot", "DBG_VALUE %stack", "DBG_VALUE $"],
    ];
    for target in targets() {
        let samples = target.fact("samples").unwrap();
        let has_parts =
            samples.get("classes").unwrap().as_list().unwrap().iter().any(|it| it.get("parts").is_some());
        for (stage, words) in Stage::ALL.into_iter().zip(expected) {
            let text: String = (0..SEEDS).map(|seed| module(&target, seed, stage)).collect();
            let needs_parts = |word: &&&str| ["REG_SEQUENCE", "undef %"].contains(word);
            let words = words.iter().filter(|word| has_parts || !needs_parts(word));
            words.for_each(|word| assert!(text.contains(word), "{target:?} {stage:?} lacks {word}"));
        }
    }
}

#[test]
fn a_later_stage_is_proved_to_rewrite_an_earlier_one() {
    for target in targets() {
        let checker = Checker::new(&target).unwrap();
        for seed in 0..SEEDS {
            let stages = Stage::ALL.map(|stage| functions(&target, module(&target, seed, stage)));
            for (from, to) in [(0, 1), (1, 2), (0, 2)] {
                for (before, after) in stages[from].iter().zip(&stages[to]) {
                    let case = format!("{target:?}, seed {seed}, {}, stage {from} to {to}", before.name);
                    assert_eq!(checker.compare(before, after), Verdict::Same, "{case}");
                }
            }
        }
    }
}
