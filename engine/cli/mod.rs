//! The command line. Each subcommand has a file of its own.

mod apply;
mod check;
mod equiv;
mod input;
mod insight;
mod limits;
mod llc;
mod output;
mod passes;
mod plain;
mod print;
mod replacement;
mod rules;
mod show;
mod target;
mod temporary;
mod test;
mod verify;

use std::process::{ExitCode, exit};

use anstream::{AutoStream, ColorChoice};
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::diagnostic::Diagnostic;

const EXAMPLES: &str = "\
Examples:
  ruleng apply sgpr-spill in.mir
  ruleng rules show coalesce > mine.rules
  ruleng apply mine.rules in.mir --validate --diff
  ruleng llc --rules mine.rules -- -O2 in.ll -o out.s";

/// Applies machine passes, written as rule files, to LLVM machine IR.
#[derive(Parser)]
#[command(name = "ruleng", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    _limits: limits::Limits,
}

#[derive(Subcommand)]
enum Command {
    /// Run passes on MIR
    Apply(apply::Apply),
    /// Find the faults of rule files and target files
    #[command(after_help = "Examples:\n  ruleng check mine.rules --target gfx908\n  ruleng check mine.ron")]
    Check(check::Check),
    /// Read MIR and write it back
    #[command(after_help = "Example:\n  ruleng print in.mir -o out.mir")]
    Print(print::Print),
    /// Check that machine code is well formed
    #[command(after_help = "Example:\n  ruleng verify in.mir --strict")]
    Verify(verify::Verify),
    /// Print an analysis of machine code
    #[command(
        after_help = "Examples:\n  ruleng show intervals in.mir --function main\n  ruleng show cfg in.mir --format dot -o cfg.dot"
    )]
    Show(show::Show),
    /// Check that a rewrite kept the values of each function
    #[command(after_help = "Example:\n  ruleng equiv before.mir after.mir")]
    Equiv(equiv::Equiv),
    /// Run a folder of inputs against their snapshots
    Test(test::Test),
    /// Compile with llc, and let rule files stand in for some of its passes
    Llc(llc::Llc),
    /// List or print the shipped rule files
    #[command(
        subcommand,
        after_help = "Examples:\n  ruleng rules list\n  ruleng rules show coalesce > mine.rules"
    )]
    Rules(rules::Rules),
    /// List, describe or start targets
    #[command(
        subcommand,
        after_help = "Examples:\n  ruleng target list\n  ruleng target show x86-64 ADD32rr"
    )]
    Target(target::TargetCommand),
    /// Print the script that completes commands in a shell
    #[command(after_help = "Example:\n  source <(ruleng completions bash)")]
    Completions { shell: Shell },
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

/// Returns the exit status.
pub fn main() -> ExitCode {
    exit_status().into()
}

/// Runs the command line.
pub fn exit_status() -> u8 {
    temporary::catch_signals();
    let outcome = match plain::parse(std::env::args_os().skip(1)).unwrap_or_else(parse) {
        Command::Apply(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Print(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Equiv(command) => command.run(),
        Command::Test(command) => command.run(),
        Command::Llc(command) => command.run(),
        Command::Rules(command) => command.run(),
        Command::Target(command) => command.run(),
        Command::Completions { shell } => completions(shell),
    };
    let status = outcome.unwrap_or_else(|error| {
        output::report(&error);
        Status::BadInput
    });
    status as u8
}

#[inline(never)]
fn parse() -> Command {
    let error = match Arguments::try_parse() {
        Ok(arguments) => return arguments.command,
        Err(error) => error,
    };
    if error.use_stderr() {
        error.exit()
    }
    // The help and the version come this way too, and are results.
    let text = match AutoStream::choice(&std::io::stdout()) {
        ColorChoice::Never => error.render().to_string(),
        _ => error.render().ansi().to_string(),
    };
    if let Err(error) = output::Output::standard().write(&text) {
        output::report(&error);
        exit(Status::BadInput as i32)
    }
    exit(Status::Done as i32)
}

fn completions(shell: Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "ruleng", &mut script);
    output::Output::standard().write(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_has_examples_that_parse() {
        for command in Arguments::command().get_subcommands().filter(|it| it.get_name() != "completions") {
            let help =
                command.get_after_help().unwrap_or_else(|| panic!("{}", command.get_name())).to_string();
            let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  ruleng ")).collect();
            assert!(!examples.is_empty(), "{help}");
            for example in examples {
                let words = example.split_whitespace().take_while(|word| !["|", ">"].contains(word));
                assert!(Arguments::try_parse_from(words).is_ok(), "{example}");
            }
        }
    }
}
