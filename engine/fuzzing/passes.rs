//! The properties of the shipped passes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::{limited, open, read_back, show, shown};
use crate::checkers::generate::{self, Random, Stage};
use crate::diagnostic::Source;
use crate::driver::{INVALID_INPUT, Options, Pipeline};
use crate::language::{RuleFile, shipped_rules};
use crate::mir::Module;
use crate::target::Target;

/// The passes that are run in turn on code of each stage.
const SEQUENCES: [(Stage, &[&str]); 4] = [
    (Stage::Ssa, &["phi-elimination", "lower-control-flow", "two-address", "coalesce", "rename-subregs"]),
    (Stage::OutOfSsa, &["lower-control-flow", "rename-subregs", "coalesce"]),
    (Stage::Allocated, &["sgpr-spill", "branch-folding", "block-placement"]),
    (Stage::Allocated, &["sgpr-spill", "frame-lowering", "branch-folding", "block-placement"]),
];

/// The bytes choose a target and a stage, and steer the generator. After each pass the code verifies, `equiv` finds
/// no difference, and debug information has made none. Gives the target, and the passes that changed something.
pub fn passes_keep_values(bytes: &[u8]) -> (String, Vec<&'static str>) {
    let mut random = Random::steered(bytes);
    let info = random.pick(Target::shipped_infos());
    let target = Target::shipped(&info.name).expect("a shipped target");
    let &(stage, names) = random.pick(&SEQUENCES);
    let mut text = generate::varied_module(&target, &mut random, stage);
    let mut changing = Vec::new();
    for &name in names {
        let Some(pipeline) = pipeline(name, &target, true) else { continue };
        let module = Module::read(Source::new("in.mir", text.as_str())).expect("generated code is read");
        let applied = pipeline.apply(&module, 1);
        let applied = applied.unwrap_or_else(|it| panic!("{name}, {}: {}\n{text}", info.name, it.diagnostic));
        if let Some(fault) = applied.messages.iter().find(|it| it.message().starts_with(INVALID_INPUT)) {
            panic!("before {name}, {}: {fault}\n{text}", info.name);
        }
        let has_fired = applied.stats.rules(&pipeline.passes).any(|(.., rule)| rule.firings > 0);
        changing.extend(has_fired.then_some(name));
        text = applied.mir;
    }
    read_back(&text, &target);
    (info.name.clone(), changing)
}

/// Any MIR that is read, valid or not, goes through each pass or is refused, and the result is read back.
pub fn passes_survive(bytes: &[u8]) -> bool {
    let Some((module, target)) = open(bytes).filter(|it| it.1.release().is_none()) else { return false };
    if shown(super::functions(&module, &target)).is_none() {
        return false;
    }
    let names = shipped_rules().map(|file| file.0).filter(|name| !name.contains('/'));
    for pipeline in names.filter_map(|name| pipeline(name, &target, false)) {
        if let Some(applied) = shown(pipeline.apply(&module, 1).map_err(|failure| failure.diagnostic)) {
            show(&applied.messages);
            read_back(&applied.mir, &target);
        }
    }
    true
}

/// None if the pass does not serve the target.
fn pipeline(name: &'static str, target: &Arc<Target>, is_checked: bool) -> Option<Rc<Pipeline>> {
    type Known = BTreeMap<(&'static str, String, bool), Option<Rc<Pipeline>>>;
    thread_local!(static KNOWN: RefCell<Known> = RefCell::default());
    let make = || {
        let file = RuleFile::open(name.as_ref()).expect("a shipped pass");
        let checked = Options { verify: true, validate: true, check_debug: true, ..Options::default() };
        let options = if is_checked { checked } else { limited(200_000) };
        file.serves(&target.info().family).then(|| {
            Rc::new(
                Pipeline::new(&[file], target.clone(), &[], options).unwrap_or_else(|it| panic!("{}", it[0])),
            )
        })
    };
    let key = (name, target.info().name.clone(), is_checked);
    KNOWN.with_borrow_mut(|known| known.entry(key).or_insert_with(make).clone())
}
