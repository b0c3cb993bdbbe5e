//! `ruleng print`: reads MIR and writes it back.

use std::path::PathBuf;

use clap::Args;

use super::input::{Input, Options};
use super::output::Output;
use super::{Outcome, Status};
use crate::mir::Jobs;

/// Less than this is printed in a few milliseconds, and is not worth a thread.
const BYTES_FOR_THREADS: u64 = 8 << 20;

#[derive(Args, Debug)]
pub struct Print {
    /// A MIR file, or - for standard input
    input: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

impl Print {
    pub fn plain(input: PathBuf, output: Output) -> Self {
        Self { input, options: Options::default(), output }
    }

    pub fn run(self) -> Outcome {
        let input = Input::open(&self.input, &self.options, None)?;
        let Input { module, target } = &input;
        let jobs = if module.byte_count() < BYTES_FOR_THREADS { Jobs::Inline } else { self.options.jobs() };
        let print = |function, _: &mut _| {
            let mut text = String::new();
            module.print_function(&function, target, &mut text);
            Ok(text)
        };
        let mut draft = self.output.draft()?;
        module.print_ir().try_for_each(|part| draft.write(part))?;
        input.for_each(input.all(), jobs, print, |text| draft.write(&text))?;
        draft.finish()?;
        Ok(Status::Done)
    }
}
