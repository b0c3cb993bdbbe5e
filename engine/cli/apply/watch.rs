//! `apply --watch`. It polls a few files by name, which also follows editors that save by renaming.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::super::Outcome;
use super::super::input::files_under;
use super::super::output::{folder_of, report};
use super::super::passes::Stopped;
use super::Apply;
use crate::diagnostic::Diagnostic;

const INTERVAL: Duration = Duration::from_millis(100);

/// When a file was last written and how long it is, if it exists.
type Stamp = Option<(SystemTime, u64)>;

impl Apply {
    pub(super) fn watch(&self) -> Outcome {
        if self.input == Path::new("-") {
            return Err(Diagnostic::error("standard input cannot be watched"));
        }
        let mut found: Vec<PathBuf> = self.rules.iter().chain([&self.input]).cloned().collect();
        let mut stamps = BTreeMap::<PathBuf, Stamp>::new();
        loop {
            // What a target file includes lies beside it or below.
            if let Some(target) = self.options.target.as_deref().map(Path::new).filter(|path| path.is_file())
            {
                found.extend(files_under(folder_of(target), "ron", 3).unwrap_or_default());
                found.push(target.to_owned());
            }
            // Stamps come before the run, so that a change during it is not missed.
            stamps.extend(found.drain(..).map(|path| (path, None)));
            stamps.iter_mut().for_each(|(path, known)| *known = stamp(path));
            let result = self.write(&mut found);
            let errors = result.as_ref().err().into_iter().flat_map(|stopped| &stopped.errors);
            found.extend(errors.filter_map(|error| Some(PathBuf::from(error.location()?.0))));
            for path in found.drain(..) {
                stamps.entry(path).or_insert_with_key(|path| stamp(path));
            }
            Stopped::status(result);
            report(&Diagnostic::note("waiting for a change; Ctrl-C ends"));
            while stamps.iter().all(|(path, known)| stamp(path) == *known) {
                std::thread::sleep(INTERVAL);
            }
            // An editor may save in several steps.
            std::thread::sleep(INTERVAL);
        }
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
