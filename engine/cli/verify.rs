//! `ruleng verify`: reports every fault in the machine code of a file.

use std::path::PathBuf;

use clap::Args;

use super::input::{Input, Options};
use super::output::Messages;
use super::{Outcome, Status};
use crate::analysis::Analysed;
use crate::checkers::verify;
use crate::diagnostic::{Diagnostic, Severity};
use crate::mir::Function;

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
        let check = |function: Function, _: &mut _| {
            let source = function.source.clone();
            Ok(verify(&mut Analysed::new(function, input.target.clone()), &source))
        };
        let fails = |fault: &Diagnostic| self.strict || fault.severity() == Severity::Error;
        let (mut messages, mut has_failed) = (Messages::default(), false);
        input.for_each(input.all(), self.options.jobs(), check, |faults| {
            has_failed |= faults.iter().any(fails);
            messages.add(&faults)
        })?;
        messages.report();
        Ok(if has_failed { Status::Failed } else { Status::Done })
    }
}
