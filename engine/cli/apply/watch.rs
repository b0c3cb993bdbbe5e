//! `apply --watch`. It polls a few files by name, which also follows editors that save by renaming.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use super::super::Outcome;
use super::super::input::{Stamp, stamp};
use super::super::output::report;
use super::super::passes::Stopped;
use super::super::replacement::is_same_file;
use super::Apply;
use crate::diagnostic::Diagnostic;

const INTERVAL: Duration = Duration::from_millis(100);

impl Apply {
    pub(super) fn watch(&self) -> Outcome {
        if self.input == Path::new("-") {
            return Err(Diagnostic::error("standard input cannot be watched"));
        }
        if let Some(output) = self.output.path()
            && self.paths_read().iter().any(|path| is_same_file(output, path))
        {
            return Err(Diagnostic::error(format!(
                "{} is watched, so it cannot be the output",
                output.display()
            )));
        }
        let mut stamps = BTreeMap::<PathBuf, Stamp>::new();
        loop {
            // Stamps come before the run, so that a change during it is not missed.
            stamps.extend(self.paths_read().into_iter().map(|path| (path, None)));
            stamps.iter_mut().for_each(|(path, known)| *known = stamp(path));
            self.is_outdated.store(false, Ordering::Relaxed);
            thread::scope(|scope| {
                scope.spawn(|| {
                    while stamps.iter().all(|(path, known)| stamp(path) == *known) {
                        thread::sleep(INTERVAL);
                    }
                    self.is_outdated.store(true, Ordering::Relaxed);
                });
                // A change ends a pass that is still running, and that failure says nothing.
                let written = self.write();
                if written.is_ok() || !self.is_outdated.load(Ordering::Relaxed) {
                    Stopped::status(written);
                    report(&Diagnostic::note("waiting for a change; Ctrl-C ends"));
                }
            });
            // An editor may save in several steps.
            thread::sleep(INTERVAL);
        }
    }
}
