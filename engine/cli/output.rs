//! Where results and messages go. A file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use tempfile::NamedTempFile;

use crate::diagnostic::Diagnostic;

#[derive(Args)]
pub struct Output {
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// A result that is being written. Nobody sees any of it before [`Draft::finish`].
pub struct Draft<'a> {
    /// `None` for standard output.
    path: Option<&'a Path>,
    /// A temporary file and the one that it will replace. What cannot be replaced is written at the end.
    file: Option<(NamedTempFile, PathBuf)>,
    held: String,
}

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
        files.iter().try_for_each(|(name, text)| {
            let path = folder.join(name);
            // If the folder cannot be made, writing the file says why.
            _ = path.parent().map(fs::create_dir_all);
            Self::to(&path).write(text)
        })
    }

    /// Writes the whole result.
    pub fn write(&self, text: &str) -> Result<(), Diagnostic> {
        self.draft()?.finish(text)
    }

    pub fn draft(&self) -> Result<Draft<'_>, Diagnostic> {
        let path = self.output.as_deref().filter(|&path| path != "-");
        let file = path.map_or(Ok(None), temporary_for).map_err(|error| cannot_write(path, &error))?;
        Ok(Draft { path, file, held: String::new() })
    }
}

impl Draft<'_> {
    pub fn write(&mut self, text: &str) -> Result<(), Diagnostic> {
        match &mut self.file {
            Some((file, _)) => file
                .as_file_mut()
                .write_all(text.as_bytes())
                .map_err(|error| cannot_write(self.path, &error))?,
            None => self.held.push_str(text),
        }
        Ok(())
    }

    /// Adds the last part and publishes the whole. A reader that has gone away is no error.
    pub fn finish(self, last: &str) -> Result<(), Diagnostic> {
        let write = |to: &mut dyn Write| {
            to.write_all(self.held.as_bytes())?;
            to.write_all(last.as_bytes())?;
            to.flush()
        };
        let written = match (self.file, self.path) {
            (Some((mut file, path)), _) => {
                write(file.as_file_mut()).and_then(|()| file.persist(path).map(drop).map_err(|it| it.error))
            }
            (None, Some(path)) => {
                File::options().append(true).open(path).and_then(|mut file| write(&mut file))
            }
            (None, None) => write(&mut io::stdout()),
        };
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(cannot_write(self.path, &error)),
            _ => Ok(()),
        }
    }
}

/// Writes a message to standard error, in colour if that is a terminal.
pub fn report(diagnostic: &Diagnostic) {
    // There is nowhere left to report a failure to report.
    _ = writeln!(anstream::stderr(), "{}", diagnostic.styled());
}

fn cannot_write(path: Option<&Path>, error: &io::Error) -> Diagnostic {
    let name = path.map_or("standard output".into(), Path::to_string_lossy);
    Diagnostic::error(format!("cannot write {name}: {error}"))
}

/// A new file beside the one that `path` leads to, unless that is a device or a pipe.
fn temporary_for(path: &Path) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    let existing = fs::metadata(path).ok();
    let names_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it));
    if names_descriptor || existing.as_ref().is_some_and(|it| !it.is_file()) {
        return Ok(None);
    }
    if existing.is_some() {
        // A rename would replace even a file that may not be written.
        File::options().write(true).open(path)?;
    }
    let path = link_target(path);
    let folder = path.parent().filter(|&folder| folder != "").unwrap_or(Path::new("."));
    fs::metadata(folder)?;
    let temporary =
        tempfile::Builder::new().prefix(".ruleng").make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    Ok(Some((temporary, path)))
}

/// Where a chain of symbolic links ends, even if no file is there yet.
fn link_target(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}
