//! Short runs with fixed seeds, on changed copies of the project's own inputs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::*;
use crate::checkers::generate::Random;
use crate::language::{RuleFile, shipped_rules};

/// `RULENG_SEEDS=1000 cargo test --lib fuzzing` goes on for longer.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RULENG_SEEDS").ok().and_then(|count| count.parse().ok()).unwrap_or(usual)
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let below = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    paths
        .into_iter()
        .flat_map(below)
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .collect()
}

/// Some inputs must get past the first refusal, or the run would show little.
fn check(property: fn(&[u8]) -> bool, folders: &[&str], extension: &str, usual: u64) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths: Vec<_> = folders.iter().flat_map(|folder| files(&root.join(folder), extension)).collect();
    let mut accepted = 0;
    for seed in seeds(usual) {
        let path = &paths[seed as usize * 7919 % paths.len()];
        let input = mutate(&std::fs::read(path).unwrap(), seed);
        let Ok(is_accepted) = std::panic::catch_unwind(|| property(&input)) else {
            panic!("seed {seed}, from {}:\n{}", path.display(), String::from_utf8_lossy(&input))
        };
        accepted += u64::from(is_accepted);
    }
    assert!(accepted * 20 > seeds(usual).end, "only {accepted} inputs were accepted");
}

#[test]
fn changed_mir() {
    check(mir_reads_back, &["snapshots", "engine/fuzzing/seeds/mir"], "mir", 1500);
}

#[test]
fn changed_mir_through_every_pass() {
    check(passes_survive, &["snapshots"], "mir", 150);
}

#[test]
fn changed_rules() {
    check(rules_run, &["rules/examples", "engine/fuzzing/seeds/rules"], "rules", 300);
}

#[test]
fn changed_targets() {
    check(target_loads, &["engine/fuzzing/seeds/target"], "ron", 1000);
}

#[test]
fn calls_on_generated_code() {
    let mut finished = 0;
    for seed in seeds(60) {
        let mut random = Random::seeded(seed);
        let bytes: Vec<_> = (0..999).map(|_| random.below(256) as u8).collect();
        finished += u64::from(calls_survive(&bytes));
    }
    assert!(finished * 2 > seeds(60).end, "only {finished} passes finished");
}

/// These have what the generator lacks, such as bundles, jump tables and landing pads.
#[test]
fn calls_on_the_snapshots() {
    let paths = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots"), "mir");
    let mut finished = 0;
    for seed in seeds(200) {
        let random = &mut Random::seeded(seed);
        let Some((module, target)) = open(&std::fs::read(random.pick(&paths)).unwrap()) else { continue };
        finished += u64::from(calls::calls_survive_on(calls::random_calls(random), &module, &target, random));
    }
    assert!(finished * 2 > seeds(200).end, "only {finished} passes finished");
}

#[test]
fn generated_code_reaches_every_pass_on_every_target() {
    let mut reached = BTreeSet::new();
    let targets = Target::shipped_infos();
    for seed in seeds(80) {
        // The first two bytes choose the target and the passes.
        let mut random = Random::seeded(seed);
        let start = [seed as usize % targets.len(), seed as usize / targets.len()];
        let bytes: Vec<_> =
            start.into_iter().chain((0..999).map(|_| random.below(256))).map(|it| it as u8).collect();
        let (target, passes) = passes_keep_values(&bytes);
        reached.extend(passes.into_iter().map(|pass| (pass, target.clone())));
    }
    for (name, _) in shipped_rules().filter(|(name, _)| !name.contains('/')) {
        let file = RuleFile::open(name.as_ref()).unwrap();
        // Without lanes, no part of a register can be independent of another.
        let has_work =
            |target: &str| name != "rename-subregs" || Target::shipped(target).unwrap().tracks_lanes();
        for info in targets.iter().filter(|info| file.serves(&info.family) && has_work(&info.name)) {
            assert!(reached.contains(&(name, info.name.clone())), "no rule of {name} fired on {}", info.name);
        }
    }
}

/// Comparing it with every name of its length took most of a minute without optimisation.
#[test]
fn a_misspelt_tuple_gets_the_nearest_name() {
    let name = (0..32).map(|at| format!("agpr{at}")).collect::<Vec<_>>().join("_");
    let text = format!(
        "# TARGET: gfx908\nname: f\nbody: |\n  bb.0:\n    KILL ${}\n",
        name.replace("agpr9", "agper9")
    );
    let (module, target) = open(text.as_bytes()).unwrap();
    let error = functions(&module, &target).unwrap_err().to_string();
    assert!(error.contains(&format!("did you mean `${name}`?")), "{error}");
}
