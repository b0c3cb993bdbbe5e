//! The flags that change the limits. Every subcommand takes them.

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};

use crate::limits::ALL;

/// Reading it from the command line sets the limits.
pub struct Limits;

impl Args for Limits {
    fn augment_args(command: Command) -> Command {
        command.args(ALL.iter().map(|limit| {
            Arg::new(limit.flag)
                .long(limit.flag)
                .value_name("N")
                .value_parser(value_parser!(u64).range(..=limit.ceiling))
                .help(format!("{} [default: {}]", limit.description, limit.default))
                .help_heading("Limits")
                .hide_short_help(true)
                .global(true)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Limits {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        for limit in ALL {
            matches.get_one(limit.flag).into_iter().for_each(|&value| limit.set(value));
        }
        Ok(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(drop)
    }
}
