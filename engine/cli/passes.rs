//! What the commands that run passes share: their options, and the ways in which a run can stop.

use std::sync::Arc;

use clap::Args;

use super::Status;
use super::output::report;
use crate::diagnostic::Diagnostic;
use crate::driver::{self, Pipeline};
use crate::language::{Ending, Failure, RuleFile, RunOptions};
use crate::target::Target;

#[derive(Args, Debug, Default)]
#[command(next_help_heading = "Running passes")]
pub struct PassOptions {
    /// Give a parameter of the passes a value
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    /// After each pass, run the verifier and check the analyses
    #[arg(long)]
    verify: bool,
    /// After each pass, check that each function computes the same values
    #[arg(long)]
    validate: bool,
    /// Run each pass without debug information too, and compare the code
    #[arg(long)]
    check_debug: bool,
    /// Run on this function only, and keep the others as they are
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,
    /// Keep opcodes that the target lacks, as instructions with side effects
    #[arg(long)]
    allow_unknown: bool,
    /// Stop each pass once this many rules have fired in a function
    #[arg(long, value_name = "N")]
    max_firings: Option<u64>,
    /// With --max-firings, let the pass run on without firing, so that it commits what it has planned
    #[arg(long, requires = "max_firings")]
    finish: bool,
    #[command(flatten)]
    steps: Steps,
}

#[derive(Args, Debug)]
pub struct Steps {
    /// Give up on a pass that takes more steps than this for one function
    #[arg(long = "max-steps", value_name = "N", default_value_t = Self::default().most)]
    pub most: u64,
}

/// Why a command could not do its work.
pub struct Stopped {
    pub status: Status,
    pub errors: Vec<Diagnostic>,
}

impl Default for Steps {
    fn default() -> Self {
        Self { most: RunOptions::default().steps }
    }
}

impl PassOptions {
    pub fn pipeline(
        &self,
        files: &[RuleFile],
        target: Arc<Target>,
        run: RunOptions,
        offered: &[(String, String)],
    ) -> Result<Pipeline, Stopped> {
        let ending = if self.finish { Ending::Finish } else { Ending::AtNextFiring };
        let options = driver::Options {
            run: RunOptions { steps: self.steps.most, firings: self.max_firings, ending, ..run },
            allow_unknown: self.allow_unknown,
            allow_omissions: false,
            verify: self.verify,
            validate: self.validate,
            check_debug: self.check_debug,
            functions: self.functions.clone(),
            offered: offered.to_vec(),
        };
        Ok(Pipeline::new(files, target, &self.settings, options)?)
    }

    pub fn max_steps(&self) -> u64 {
        self.steps.most
    }
}

pub fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Stopped {
    /// Reports the errors, if there are any.
    pub fn status(result: Result<(), Self>) -> Status {
        let Err(stopped) = result else { return Status::Done };
        stopped.errors.iter().for_each(report);
        stopped.status
    }
}

impl From<Vec<Diagnostic>> for Stopped {
    fn from(errors: Vec<Diagnostic>) -> Self {
        Self { status: Status::BadInput, errors }
    }
}

impl From<Diagnostic> for Stopped {
    fn from(error: Diagnostic) -> Self {
        vec![error].into()
    }
}

impl From<Failure> for Stopped {
    fn from(Failure { diagnostic, of_input, messages: mut errors, .. }: Failure) -> Self {
        errors.push(diagnostic);
        Self { status: if of_input { Status::BadInput } else { Status::Failed }, errors }
    }
}
