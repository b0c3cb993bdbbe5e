//! Where results and messages go. A file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use crate::diagnostic::Diagnostic;

#[derive(Args)]
pub struct Output {
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Output {
    /// Writes the whole result. A reader that has gone away is no error.
    pub fn write(&self, text: &str) -> Result<(), Diagnostic> {
        let path = self.output.as_deref().filter(|&path| path != "-");
        let written = match path {
            Some(path) => write_file(path, text.as_bytes()),
            None => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
        };
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                let name = path.map_or("standard output".into(), Path::to_string_lossy);
                Err(Diagnostic::error(format!("cannot write {name}: {error}")))
            }
            _ => Ok(()),
        }
    }
}

/// Writes a message to standard error, in colour if that is a terminal.
pub fn report(diagnostic: &Diagnostic) {
    // There is nowhere left to report a failure to report.
    _ = writeln!(anstream::stderr(), "{}", diagnostic.styled());
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let names_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it));
    if names_descriptor || existing.as_ref().is_some_and(|it| !it.is_file()) {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    if existing.is_some() {
        // A rename would replace even a file that may not be written.
        File::options().write(true).open(path)?;
    }
    let path = &link_target(path);
    let folder = path.parent().filter(|&folder| folder != "").unwrap_or(Path::new("."));
    fs::metadata(folder)?;
    let mut temporary =
        tempfile::Builder::new().prefix(".ruleng").make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Where a chain of symbolic links ends, even if no file is there yet.
fn link_target(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}
