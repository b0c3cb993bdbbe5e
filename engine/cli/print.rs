//! `ruleng print`: reads MIR and writes it back.

use std::path::PathBuf;

use clap::Args;

use super::input::{Input, Options};
use super::output::{Output, report};
use super::{Outcome, Status};
use crate::diagnostic::Diagnostic;
use crate::mir::map_functions;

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
        let print = |_: &mut (), index| -> Result<_, Diagnostic> {
            let (mut text, mut warnings) = (String::new(), Vec::new());
            let function = module.function(index, target, &mut warnings)?;
            module.print_function(&function, target, &mut text);
            Ok((text, warnings, function.unknown_opcodes()))
        };
        let results = map_functions(module, self.options.jobs(), || (), print);
        let (texts, warnings, unknown): (Vec<_>, Vec<_>, Vec<_>) =
            results.into_iter().collect::<Result<_, _>>()?;
        warnings.iter().flatten().for_each(report);
        input.warn_of_unknown(unknown.into_iter().flatten());
        self.output.write(&module.assemble(texts))?;
        Ok(Status::Done)
    }
}
