//! The command line. Each subcommand has a file of its own.

mod apply;
mod check;
mod equiv;
mod input;
mod output;
mod print;
mod show;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::diagnostic::Diagnostic;

/// Applies machine passes, written as rule files, to LLVM machine IR.
#[derive(Parser)]
#[command(name = "ruleng", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run passes on MIR
    Apply(apply::Apply),
    /// Find the faults of rule files and target files
    Check(check::Check),
    /// Read MIR and write it back
    Print(print::Print),
    /// Check that machine code is well formed
    Verify(verify::Verify),
    /// Print an analysis of machine code
    Show(show::Show),
    /// Check that a rewrite kept the values of each function
    Equiv(equiv::Equiv),
}

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    /// A check failed, or a pass could not finish.
    Failed = 1,
    /// Bad usage or bad input.
    BadInput = 2,
    /// `equiv` could not decide.
    Undecided = 3,
}

/// How a subcommand ends. An `Err` is reported, and means [`Status::BadInput`].
pub type Outcome = Result<Status, Diagnostic>;

pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Apply(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Print(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Equiv(command) => command.run(),
    };
    let status = outcome.unwrap_or_else(|error| {
        output::report(&error);
        Status::BadInput
    });
    ExitCode::from(status as u8)
}
