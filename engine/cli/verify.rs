//! `ruleng verify`: reports every fault in the machine code of a file.

use std::path::PathBuf;

use clap::Args;

use super::input::{Input, Options};
use super::output::report;
use super::{Outcome, Status};
use crate::analysis::Analysed;
use crate::checkers::verify;
use crate::diagnostic::{Diagnostic, Severity};
use crate::mir::map_functions;

#[derive(Args)]
pub struct Verify {
    /// A MIR file, or - for standard input
    input: PathBuf,
    /// Fail also on the faults that llc's verifier lets pass
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    options: Options,
}

impl Verify {
    pub fn run(self) -> Outcome {
        let input = Input::open(&self.input, &self.options, None)?;
        let Input { module, target } = &input;
        let check = |_: &mut (), index| -> Result<_, Diagnostic> {
            let mut warnings = Vec::new();
            let function = module.function(index, target, &mut warnings)?;
            let unknown = function.unknown_opcodes();
            Ok((warnings, unknown, verify(&mut Analysed::new(function, target.clone()), module.source())))
        };
        let results = map_functions(module, self.options.jobs(), || (), check);
        let (warnings, unknown, faults): (Vec<_>, Vec<_>, Vec<_>) =
            results.into_iter().collect::<Result<_, _>>()?;
        warnings.iter().flatten().for_each(report);
        input.warn_of_unknown(unknown.into_iter().flatten());
        faults.iter().flatten().for_each(report);
        let fails = |fault: &Diagnostic| self.strict || fault.severity() == Severity::Error;
        Ok(if faults.iter().flatten().any(fails) { Status::Failed } else { Status::Done })
    }
}
