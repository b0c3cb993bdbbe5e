//! The options that show what passes do, which `apply` and `llc` share.

use std::io::{self, Write};

use clap::Args;

use super::output::report;
use crate::driver::Stats;
use crate::language::{Failure, Program, RunOptions};

#[derive(Args, Debug, Default)]
#[command(next_help_heading = "Understanding a pass")]
pub struct Insight {
    /// Report each firing, with the lines that it changed
    #[arg(long)]
    pub trace: bool,
    /// Say why this rule did not fire, wherever it came near
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,
    /// Report how often each rule fired, and its time
    #[arg(long)]
    stats: bool,
    /// Report the time of each pass
    #[arg(long)]
    time_passes: bool,
}

impl Insight {
    pub fn run_options(&self) -> RunOptions {
        let (timed, trace, explain) = (self.stats, self.trace, self.explain.clone());
        RunOptions { timed, trace, explain, ..RunOptions::default() }
    }

    /// The trace of the function on which a pass has failed.
    pub fn report_failure(&self, failure: &Failure) {
        if self.trace {
            _ = io::stderr().write_all(failure.trace.as_bytes());
        }
    }

    pub fn report_totals(&self, stats: &Stats, passes: &[Program]) {
        let is_here = |name: &&String| passes.iter().flat_map(|it| &it.routines).any(|it| it.name == **name);
        self.explain.iter().filter(is_here).for_each(|rule| report(&stats.summary(passes, rule)));
        if self.time_passes {
            _ = io::stderr().write_all(stats.time_table(passes).as_bytes());
        }
        if self.stats {
            _ = io::stderr().write_all(stats.table(passes).as_bytes());
        }
    }
}
