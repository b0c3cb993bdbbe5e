//! Where results and messages go. A file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use clap::Args;
use rustc_hash::FxHashSet;

use super::replacement::{Replacement, is_same_file, open_unreplaceable};
use super::temporary::Temporary;
use crate::diagnostic::Diagnostic;
use crate::language::Program;
use crate::spool::Spool;

/// A file is written in whole blocks of this size, which Linux takes in much faster than other pieces.
const BLOCK: usize = 64 << 10;

#[derive(Args, Debug, Default)]
pub struct Output {
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// A result that is being written. Nobody sees any of it before [`Draft::finish`].
pub struct Draft<'a> {
    /// `None` for standard output.
    path: Option<&'a Path>,
    place: Place,
}

enum Place {
    Beside(Blocks, Replacement),
    /// What cannot be replaced is written at the end.
    Held(Spool),
}

struct Blocks {
    file: File,
    /// Less than a block.
    rest: Vec<u8>,
}

/// Messages that are held until the run ends.
#[derive(Default)]
pub struct Messages(Spool);

/// The warnings about rule files that a command has given, however often it loads them.
#[derive(Default)]
pub struct Doubts(FxHashSet<String>);

impl Output {
    pub fn to(path: &Path) -> Self {
        Self { output: Some(path.to_owned()) }
    }

    pub fn standard() -> Self {
        Self { output: None }
    }

    /// Writes new files under a folder. If one of them is there already, it writes none.
    pub fn create_all(folder: &Path, files: &[(&str, &str)]) -> Result<(), Diagnostic> {
        if let Some(path) = files.iter().map(|file| folder.join(file.0)).find(|path| path.exists()) {
            return Err(Diagnostic::error(format!("{} exists already", path.display())));
        }
        let mut replacements = Vec::new();
        for (name, text) in files {
            let path = folder.join(name);
            // If the folder cannot be made, writing the file says why.
            _ = path.parent().map(fs::create_dir_all);
            replacements.extend(Self::to(&path).prepare(text)?);
        }
        Replacement::make_all(&replacements)
    }

    /// Refuses to replace one of these files, which the result is made from and cannot stand for.
    pub fn must_spare(&self, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Diagnostic> {
        match self.path().filter(|path| sources.into_iter().any(|it| is_same_file(path, it.as_ref()))) {
            Some(path) => {
                Err(Diagnostic::error(format!("the output would replace {}, which is read", path.display()))
                    .help("give `-o` a file of its own"))
            }
            None => Ok(()),
        }
    }

    /// Writes the whole result.
    pub fn write(&self, text: &str) -> Result<(), Diagnostic> {
        Replacement::make_all(self.prepare(text)?.as_slice())
    }

    /// Writes the whole result, but leaves it to the caller to replace a file with it.
    pub fn prepare(&self, text: &str) -> Result<Option<Replacement>, Diagnostic> {
        let mut draft = self.draft()?;
        draft.write(text).and_then(|()| draft.close())
    }

    pub fn draft(&self) -> Result<Draft<'_>, Diagnostic> {
        let place = match self.temporary()? {
            Some((file, replacement)) => {
                Place::Beside(Blocks { file, rest: Vec::with_capacity(BLOCK) }, replacement)
            }
            None => Place::Held(Spool::default()),
        };
        Ok(Draft { path: self.path(), place })
    }

    /// Has another program write the result, to the path that `write` is given. A result for a device or a pipe
    /// waits in `folder`.
    pub fn delegate<E: From<Diagnostic>>(
        &self,
        folder: &Path,
        write: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some((_, replacement)) = self.temporary()? {
            write(replacement.draft_path())?;
            return Ok(Replacement::make_all(&[replacement])?);
        }
        let failed = |error| cannot_write(self.path(), &error);
        let (_, held) =
            Temporary::new(|| Ok(tempfile::NamedTempFile::new_in(folder)?.keep()?)).map_err(failed)?;
        write(held.path())?;
        let mut draft = self.draft()?;
        draft.write(fs::read(held.path()).map_err(failed)?)?;
        Ok(draft.finish()?)
    }

    /// `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != "-")
    }

    fn temporary(&self) -> Result<Option<(File, Replacement)>, Diagnostic> {
        self.path().map_or(Ok(None), Replacement::start).map_err(|error| cannot_write(self.path(), &error))
    }
}

impl Draft<'_> {
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
        let written = match &mut self.place {
            Place::Beside(file, _) => file.write(bytes.as_ref()),
            Place::Held(spool) => spool.push(bytes.as_ref()),
        };
        written.map_err(|error| cannot_write(self.path, &error))
    }

    /// Publishes the whole.
    pub fn finish(self) -> Result<(), Diagnostic> {
        Replacement::make_all(self.close()?.as_slice())
    }

    /// Leaves it to the caller to replace a file, but writes to a device or a pipe now. A reader that has gone away is no error.
    pub fn close(self) -> Result<Option<Replacement>, Diagnostic> {
        let closed = match (self.place, self.path) {
            (Place::Beside(file, replacement), _) => file.close().map(|()| Some(replacement)),
            (Place::Held(spool), Some(path)) => {
                open_unreplaceable(path).and_then(|mut file| spool.pour(&mut file)).map(|()| None)
            }
            (Place::Held(spool), None) => {
                standard_output().and_then(|mut it| spool.pour(&mut it)).map(|()| None)
            }
        };
        match closed {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(None),
            closed => closed.map_err(|error| cannot_write(self.path, &error)),
        }
    }
}

impl Blocks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (first, later) = bytes.split_at(bytes.len().min(BLOCK - self.rest.len()));
        self.rest.extend_from_slice(first);
        if self.rest.len() == BLOCK {
            let (blocks, rest) = later.as_chunks::<BLOCK>();
            self.file.write_all(&self.rest)?;
            self.file.write_all(blocks.as_flattened())?;
            rest.clone_into(&mut self.rest);
        }
        Ok(())
    }

    /// A file system on a network may tell of a full disk only as the file is closed.
    fn close(mut self) -> io::Result<()> {
        self.file.write_all(&self.rest)?;
        #[cfg(unix)]
        // SAFETY: the descriptor is open, and nothing else owns it.
        if unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(self.file)) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }
}

impl Messages {
    pub fn add(&mut self, diagnostics: &[Diagnostic]) -> Result<(), Diagnostic> {
        diagnostics.iter().try_for_each(|diagnostic| self.add_text(&rendered(diagnostic)))
    }

    pub fn add_text(&mut self, text: &str) -> Result<(), Diagnostic> {
        let added = self.0.push(text.as_bytes());
        added.map_err(|error| Diagnostic::error(format!("cannot keep the messages: {error}")))
    }

    pub fn report(self) {
        if !self.0.is_empty() {
            _ = self.0.pour(&mut anstream::stderr());
        }
    }
}

impl Doubts {
    pub fn report_new(&mut self, passes: &[Program]) {
        let all = passes.iter().flat_map(|pass| &pass.doubts);
        all.filter(|doubt| self.0.insert(doubt.to_string())).for_each(report);
    }
}

/// Rust's own handle takes a write to a closed stream for a success.
fn standard_output() -> io::Result<impl Write> {
    #[cfg(unix)]
    return std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned().map(File::from);
    #[cfg(not(unix))]
    Ok(io::stdout())
}

/// Writes a message to standard error, in colour if that is a terminal.
pub fn report(diagnostic: &Diagnostic) {
    // There is nowhere left to report a failure to report.
    _ = anstream::stderr().write_all(rendered(diagnostic).as_bytes());
}

/// Colours that had to be stripped again would make each word a write of its own.
fn rendered(diagnostic: &Diagnostic) -> String {
    match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => format!("{diagnostic}\n"),
        _ => diagnostic.styled() + "\n",
    }
}

pub fn cannot_write(path: Option<&Path>, error: &io::Error) -> Diagnostic {
    let name = path.map_or("standard output".into(), Path::to_string_lossy);
    Diagnostic::error(format!("cannot write {name}: {error}"))
}
