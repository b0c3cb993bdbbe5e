//! Shortcuts for unit tests.

use std::sync::Arc;

use super::{Function, Module, print};
use crate::diagnostic::Source;
use crate::target::Target;

/// Reads the first function of a file for a shipped target. Text without a `body:` key is taken as the body
/// of a function `f` that tracks liveness, and may be indented in any way.
pub fn function(target_name: &str, mir: &str) -> (Arc<Target>, Function) {
    let target = Target::shipped(target_name).expect("a shipped target");
    let text = match mir.contains("body:") {
        true => mir.to_owned(),
        false => format!("name: f\ntracksRegLiveness: true\nbody: |\n  {}\n", mir.replace('\n', "\n  ")),
    };
    let module = Module::read(Source::new("test.mir", text));
    let function = module.and_then(|module| module.function(0, &target, &mut Vec::new()));
    (target, function.unwrap_or_else(|error| panic!("{error}")))
}

/// The printed body, with labels in the first column and no blanks on empty lines.
pub fn body(function: &Function, target: &Target) -> String {
    let mut text = String::new();
    print::function(function, target, &mut text);
    let lines = text.lines().skip_while(|line| !line.starts_with("body:"));
    lines.filter_map(|line| line.strip_prefix("  ")).flat_map(|line| [line, "\n"]).collect()
}
