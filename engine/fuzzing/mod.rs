//! What must hold for any bytes. Each property panics if it does not, and otherwise tells whether the input got past
//! the first refusal. The targets in `engine/.fuzz` call them without end, and the tests for a few fixed seeds.

mod arguments;
mod calls;
mod mutate;
mod passes;
#[cfg(test)]
mod tests;
mod texts;

pub use calls::calls_survive;
pub use mutate::mutate;
pub use passes::{passes_keep_values, passes_survive};
pub use texts::{mir_reads_back, rules_run, target_loads};

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Source};
use crate::driver::Options;
use crate::language::RunOptions;
use crate::mir::{Function, Module, decode, detect_target};
use crate::target::Target;

/// A refusal is fine, but it must be possible to show it.
fn shown<T>(result: Result<T, Diagnostic>) -> Option<T> {
    result.map_err(|error| show(&[error])).ok()
}

fn show(messages: &[Diagnostic]) {
    messages.iter().for_each(|message| assert!(!message.to_string().is_empty()));
}

/// A MIR file, with the target that a `# TARGET:` line or its content names.
fn open(bytes: &[u8]) -> Option<(Module, Arc<Target>)> {
    let text = shown(decode("in.mir", bytes))?;
    let module = shown(Module::read(Source::new("in.mir", text)))?;
    let named = text.lines().find_map(|line| Target::shipped(line.strip_prefix("# TARGET: ")?));
    let target = named.or_else(|| Some(shown(detect_target(&module, None))?.0))?;
    Some((module, target))
}

fn functions(module: &Module, target: &Target) -> Result<Vec<Function>, Diagnostic> {
    let mut warnings = Vec::new();
    let all =
        (0..module.function_count()).map(|index| module.function(index, target, &mut warnings)).collect();
    show(&warnings);
    all
}

/// Whatever ruleng writes, it must read.
fn read_back(text: &str, target: &Target) -> (Module, Vec<Function>) {
    let read = Module::read(Source::new("out.mir", text)).and_then(|it| Ok((functions(&it, target)?, it)));
    let (functions, module) =
        read.unwrap_or_else(|error| panic!("the output is not read back: {error}\n{text}"));
    (module, functions)
}

fn limited(steps: u64) -> Options {
    Options { run: RunOptions { steps, ..RunOptions::default() }, allow_unknown: true, ..Options::default() }
}
