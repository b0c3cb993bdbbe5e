//! A progress bar on standard error, for a run that takes long and only on a terminal.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const DELAY: Duration = Duration::from_secs(1);

pub struct Progress {
    functions: u64,
    done: AtomicU64,
    started: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(functions: usize) -> Self {
        Self { functions: functions as u64, done: 0.into(), started: Instant::now(), bar: OnceLock::new() }
    }

    pub fn advance(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if self.started.elapsed() > DELAY {
            self.bar.get_or_init(|| self.new_bar()).set_position(done);
        }
    }

    fn new_bar(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} functions, {elapsed}");
        ProgressBar::new(self.functions)
            .with_style(style.expect("the template is valid"))
            .with_elapsed(self.started.elapsed())
            .with_finish(ProgressFinish::AndClear)
    }
}
