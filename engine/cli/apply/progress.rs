//! A progress bar on standard error, for a run that takes long and only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const DELAY: Duration = Duration::from_secs(1);

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(functions: usize) -> Self {
        let bar = ProgressBar::with_draw_target(Some(functions as u64), ProgressDrawTarget::hidden());
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    pub fn advance(&self) {
        if self.0.is_hidden() && self.0.elapsed() > DELAY {
            let style = ProgressStyle::with_template("{bar:40} {pos}/{len} functions, {elapsed}");
            self.0.set_style(style.expect("the template is valid"));
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.0.inc(1);
    }
}
