//! `ruleng print`: reads MIR and writes it back.

use std::path::PathBuf;

use clap::Args;

use super::input::{Input, Options};
use super::output::{Output, report};
use super::{Outcome, Status};
use crate::diagnostic::Diagnostic;
use crate::mir::map_functions;

/// Less than this is printed in a few milliseconds, and is not worth a further thread.
const BYTES_PER_JOB: usize = 8 << 20;
const BYTES_PER_WRITE: usize = 32 << 10;

#[derive(Args)]
pub struct Print {
    /// A MIR file, or - for standard input
    input: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

impl Print {
    pub fn run(self) -> Outcome {
        let input = Input::open(&self.input, &self.options, None)?;
        let Input { module, target } = &input;
        let print = |index, text: &mut String| -> Result<_, Diagnostic> {
            let mut warnings = Vec::new();
            let function = module.function(index, target, &mut warnings)?;
            module.print_function(&function, target, text);
            Ok((warnings, function.unknown_opcodes()))
        };
        let mut draft = self.output.draft()?;
        module.print_ir().try_for_each(|part| draft.write(&part))?;
        let (mut text, mut doubts) = (String::new(), Vec::new());
        let useful_jobs = 1 + module.source().text.len() / BYTES_PER_JOB;
        if useful_jobs == 1 || self.options.jobs() == 1 {
            for index in 0..module.function_count() {
                doubts.push(print(index, &mut text)?);
                if text.len() >= BYTES_PER_WRITE {
                    draft.write(&text)?;
                    text.clear();
                }
            }
        } else {
            let print_apart = |_: &mut (), index| {
                let mut text = String::new();
                (print(index, &mut text), text)
            };
            for (result, text) in
                map_functions(module, self.options.jobs().min(useful_jobs), || (), print_apart)
            {
                doubts.push(result?);
                draft.write(&text)?;
            }
        }
        let (warnings, unknown): (Vec<_>, Vec<_>) = doubts.into_iter().unzip();
        warnings.iter().flatten().for_each(report);
        input.warn_of_unknown(unknown.into_iter().flatten());
        draft.finish(&text)?;
        Ok(Status::Done)
    }
}
