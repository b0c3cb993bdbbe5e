//! Tests of reading and printing.

mod body;
mod edits;
mod errors;
mod facts;
mod older;
mod quick;
mod repeats;
mod yaml;

use super::{Function, InstrId, Module};
use crate::diagnostic::{Diagnostic, Source};
use crate::target::Target;

const X86: &str = "x86-64";
const GPU: &str = "gfx908";

fn module(text: &str) -> Result<Module, Diagnostic> {
    Module::read(Source::new("test.mir", text))
}

/// What `ruleng print` writes.
fn reprint(target: &str, text: &str) -> Result<String, Diagnostic> {
    let (target, module) = (Target::shipped(target).unwrap(), module(text)?);
    let print = |index| Ok(printed(&module.function(index, &target, &mut Vec::new())?, &target));
    Ok(module.assemble((0..module.function_count()).map(print).collect::<Result<Vec<_>, Diagnostic>>()?))
}

fn printed(function: &Function, target: &Target) -> String {
    let mut text = String::new();
    super::print::function(function, target, &mut text);
    text
}

/// The instruction at this place in the whole function.
fn nth(function: &Function, index: usize) -> InstrId {
    function.blocks().flat_map(|block| function.all_instrs(block)).nth(index).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
