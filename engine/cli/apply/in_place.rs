//! `apply --in-place`: rewrites MIR files where they are.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::super::Status;
use super::super::input::{ANY_DEPTH, Input, files_under};
use super::super::output::{Output, report};
use super::super::passes::Stopped;
use super::Apply;
use crate::diagnostic::Diagnostic;
use crate::language::RuleFile;

const BYTE_ORDER_MARK: &str = "\u{feff}";

impl Apply {
    /// No file is written until all have been rewritten in memory.
    pub(super) fn rewrite_in_place(&self) -> Result<(), Stopped> {
        let is_input = |path: &PathBuf| path.extension().is_some_and(|it| it == "mir") || path.is_dir();
        let first_input =
            self.rules.iter().skip(1).position(is_input).map_or(self.rules.len(), |index| index + 1);
        let (rules, inputs) = self.rules.split_at(first_input);
        let files = RuleFile::open_all(rules)?;
        let mut paths = Vec::new();
        for input in inputs.iter().chain([&self.input]) {
            if input == "-" {
                return Err(Diagnostic::error("standard input cannot be rewritten in place").into());
            }
            paths.extend(files_under(input, "mir", ANY_DEPTH)?);
        }
        let (mut changed, mut failures) = (Vec::new(), Vec::new());
        for path in &paths {
            match self.rewritten(&files, path) {
                Ok(text) => changed.extend(text.map(|text| (path, text))),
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
        changed.iter().try_for_each(|(path, text)| Output::to(path).write(text))?;
        report(&Diagnostic::note(format!("rewrote {} of {} files", changed.len(), paths.len())));
        match failures.len() {
            0 => Ok(()),
            count => Err(Stopped {
                status: if failures.contains(&Status::BadInput) { Status::BadInput } else { Status::Failed },
                errors: vec![Diagnostic::error(format!("{count} files failed, and are as they were"))],
            }),
        }
    }

    /// The file's new text, if the passes change it.
    fn rewritten(&self, files: &[RuleFile], path: &Path) -> Result<Option<String>, Stopped> {
        let (Input { module, target }, applied) = self.apply(files, path, &mut Vec::new())?;
        let text = module.patched(&target, &applied.functions)?;
        let mut start = [0; BYTE_ORDER_MARK.len()];
        let is_marked = File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == BYTE_ORDER_MARK.as_bytes();
        Ok((text != module.source().text)
            .then(|| if is_marked { BYTE_ORDER_MARK.to_owned() + &text } else { text }))
    }
}
