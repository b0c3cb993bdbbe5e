//! Replaces a file whole, by renaming a draft that lies beside it.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::output::cannot_write;
use super::temporary::Temporary;
use crate::diagnostic::Diagnostic;

/// A temporary file, and the one that it will replace.
pub struct Replacement {
    new: Temporary,
    old: PathBuf,
}

impl Replacement {
    /// A new file beside the one that `path` leads to, unless that is a device, a pipe or an open descriptor.
    pub fn start(path: &Path) -> io::Result<Option<(File, Self)>> {
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if descriptor(path).is_some() || existing.as_ref().is_some_and(|it| !it.is_file()) {
            return Ok(None);
        }
        if existing.is_some() {
            // A rename would replace even a file that may not be written.
            File::options().write(true).open(path)?;
        }
        let old = link_target(path);
        let folder = folder_of(&old);
        let of_folder = fs::metadata(folder)?;
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        if existing.is_some() {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let make = || {
            Ok(tempfile::Builder::new().prefix(".ruleng").make_in(folder, |it| options.open(it))?.keep()?)
        };
        let (file, new) = Temporary::new(make).map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied => {
                io::Error::new(error.kind(), format!("its folder takes no new file: {error}"))
            }
            _ => error,
        })?;
        if let Some(existing) = existing {
            inherit(&file, &existing, &of_folder)?;
        }
        Ok(Some((file, Self { new, old })))
    }

    pub fn draft_path(&self) -> &Path {
        self.new.path()
    }

    /// An interrupt comes before all of them or after all.
    pub fn make_all(all: &[Self]) -> Result<(), Diagnostic> {
        Temporary::rename_all(all.iter().map(|it| (&it.new, &*it.old))).map_err(|(index, error)| {
            let done =
                all[..index].iter().map(|it| format!("{} has been replaced already", it.old.display()));
            done.fold(cannot_write(Some(&all[index].old), &error), Diagnostic::help)
        })
    }
}

/// Gives the draft the owner and the group of the old file, as far as that is allowed, and its permissions.
#[cfg(unix)]
fn inherit(draft: &File, old: &Metadata, folder: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    const STICKY: u32 = 0o1000;
    let new = draft.metadata()?;
    let is_alike = (new.uid(), new.gid()) == (old.uid(), old.gid())
        || fchown(draft, Some(old.uid()), Some(old.gid())).is_ok();
    if !is_alike {
        if folder.mode() & STICKY != 0 && ![0, old.uid(), folder.uid()].contains(&new.uid()) {
            return Err(io::Error::other("in this folder, only its owner may replace a file"));
        }
        _ = fchown(draft, None, Some(old.gid()));
    }
    draft.set_permissions(fs::Permissions::from_mode(old.mode() & if is_alike { 0o7777 } else { 0o777 }))
}

#[cfg(not(unix))]
fn inherit(draft: &File, old: &Metadata, _: &Metadata) -> io::Result<()> {
    draft.set_permissions(old.permissions())
}

/// Opens what [`Replacement::start`] has declined. A descriptor keeps its position, which the shell shares.
pub fn open_unreplaceable(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    if let Some((number, true)) = descriptor(path) {
        // SAFETY: `dup` touches no memory, and nothing else owns the descriptor that it gives.
        return match unsafe { libc::dup(number) } {
            -1 => Err(io::Error::last_os_error()),
            copy => Ok(unsafe { std::os::fd::FromRawFd::from_raw_fd(copy) }),
        };
    }
    File::options().append(true).open(path)
}

/// The number of the descriptor that a path such as `/dev/stdout` leads through, and whether it is this process's.
pub fn descriptor(path: &Path) -> Option<(i32, bool)> {
    links(path).find_map(|link| {
        let number = link.file_name()?.to_str()?.parse().ok()?;
        let folder = folder_of(&link).canonicalize().ok()?;
        let is_own = Path::new("/dev/fd").canonicalize().is_ok_and(|own| own == folder);
        (is_own || folder.starts_with("/proc") && folder.ends_with("fd")).then_some((number, is_own))
    })
}

/// Would writing to one path replace what the other leads to? That need not exist yet.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let real = |path: &Path| {
        let end = link_target(path);
        let is_replaced = path != "-" && !fs::metadata(path).is_ok_and(|it| !it.is_file());
        Some(folder_of(&end).canonicalize().ok()?.join(end.file_name()?)).filter(|_| is_replaced)
    };
    real(one).is_some_and(|one| Some(one) == real(other))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|&folder| folder != "").unwrap_or(Path::new("."))
}

/// Where a chain of symbolic links ends, even if no file is there yet.
fn link_target(path: &Path) -> PathBuf {
    links(path).last().unwrap_or_default()
}

fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS)
}
