//! Finds the files that a comment in a MIR file names, in its folder or in one above it.

use std::path::{Component, Path, PathBuf};

/// An absolute path without `..`, so that its ancestors are the folders above the file.
pub fn full_path(file: &Path) -> PathBuf {
    let path = std::path::absolute(file).unwrap_or(file.to_owned());
    let resolve = |up: &Path| Some(up.canonicalize().ok()?.join(path.strip_prefix(up).ok()?));
    let last_up = path.ancestors().find(|it| it.components().next_back() == Some(Component::ParentDir));
    last_up.and_then(resolve).unwrap_or(path.clone())
}

/// The first of these files in the folder of a [`full_path`], or in one above it.
pub fn nearest(file: &Path, names: &[&str]) -> Option<PathBuf> {
    let found = file
        .ancestors()
        .flat_map(|folder| names.iter().map(|name| folder.join(name)))
        .find(|path| path.is_file())?;
    let here = std::env::current_dir().unwrap_or_default();
    Some(found.strip_prefix(here).unwrap_or(&found).to_owned())
}
