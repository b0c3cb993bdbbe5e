//! `apply --in-place`: rewrites MIR files where they are.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::super::Status;
use super::super::input::{ANY_DEPTH, files_under, stamp};
use super::super::output::{Doubts, Output, report};
use super::super::passes::Stopped;
use super::super::replacement::{Replacement, descriptor};
use super::Apply;
use crate::diagnostic::Diagnostic;
use crate::language::RuleFile;
use crate::mir::Growing;

impl Apply {
    /// No file is replaced until the new text of each has been written beside it.
    pub(super) fn rewrite_in_place(&self) -> Result<(), Stopped> {
        let is_input = |path: &PathBuf| path.extension().is_some_and(|it| it == "mir") || path.is_dir();
        let first_input =
            self.rules.iter().skip(1).position(is_input).map_or(self.rules.len(), |index| index + 1);
        let (rules, inputs) = self.rules.split_at(first_input);
        let files = RuleFile::open_all(rules)?;
        let (mut paths, mut seen) = (Vec::new(), FxHashSet::default());
        for input in inputs.iter().chain([&self.input]) {
            if input == "-" {
                return Err(Diagnostic::error("standard input cannot be rewritten in place").into());
            }
            paths.extend(files_under(input, "mir", ANY_DEPTH)?);
        }
        paths.retain(|path| path.canonicalize().ok().is_none_or(|real| seen.insert(real)));
        let (mut changed, mut stamps, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        let (mut doubts, mut unmet) = (Doubts::default(), self.passes.functions.clone());
        for path in &paths {
            let before = stamp(path);
            match self.rewritten(&files, path, &mut doubts, (paths.len() > 1).then_some(&mut unmet)) {
                Ok(None) => {}
                Ok(Some(replacement)) => {
                    changed.push(replacement);
                    stamps.push((path, before));
                }
                Err(stopped) if self.keep_going => failures.push(Stopped::status(Err(stopped))),
                Err(mut stopped) => {
                    let note = Diagnostic::note(
                        "no file was changed; `--keep-going` rewrites those that do not fail",
                    );
                    stopped.errors.extend((paths.len() > 1).then_some(note));
                    return Err(stopped);
                }
            }
        }
        if let Some(name) = unmet.first().filter(|_| paths.len() > 1) {
            return Err(Diagnostic::error(format!("none of the files has a function `{name}`")).into());
        }
        if let Some((path, _)) = stamps.iter().find(|(path, before)| stamp(path) != *before) {
            let message =
                format!("{} has changed since it was read, so no file was rewritten", path.display());
            return Err(Diagnostic::error(message).into());
        }
        Replacement::make_all(&changed)?;
        report(&Diagnostic::note(format!("rewrote {} of {} files", changed.len(), paths.len())));
        match failures.len() {
            0 => Ok(()),
            count => Err(Stopped {
                status: if failures.contains(&Status::BadInput) { Status::BadInput } else { Status::Failed },
                errors: vec![Diagnostic::error(format!("{count} files failed, and are as they were"))],
            }),
        }
    }

    /// None if the passes do not change the file. Of several files, only one need have each function that is asked
    /// for, and `unmet` are those that none has had yet.
    fn rewritten(
        &self,
        files: &[RuleFile],
        path: &Path,
        doubts: &mut Doubts,
        unmet: Option<&mut Vec<String>>,
    ) -> Result<Option<Replacement>, Stopped> {
        if descriptor(path).is_some() || path.metadata().is_ok_and(|it| !it.is_file()) {
            let message = format!("{} is no plain file, so it cannot be rewritten in place", path.display());
            return Err(Diagnostic::error(message).into());
        }
        let (input, mut pipeline) = self.prepare(files, path, doubts)?;
        let wanted = &mut pipeline.options.functions;
        if let Some(unmet) = unmet.filter(|_| !wanted.is_empty()) {
            wanted.retain(|name| input.module.find_function(name).is_some());
            unmet.retain(|name| !wanted.contains(name));
            if wanted.is_empty() {
                return Ok(None);
            }
        }
        let mut functions = Growing::new(input.module.name());
        self.apply(&input, &pipeline, &mut |mir, _| functions.push(mir))?;
        let patched = input.module.patched(&input.target, &functions.finish()?, self.options.jobs())?;
        let Some(patched) = patched else { return Ok(None) };
        let output = Output::to(path);
        let mut draft = output.draft()?;
        patched.pieces().try_for_each(|piece| draft.write(piece?))?;
        Ok(draft.close()?)
    }
}
