//! Paths by which one file names another, in its folder or near it.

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

/// How a file in this folder can name another. A relative path stays relative, so that both can move together.
pub fn path_from(folder: &Path, file: &Path) -> PathBuf {
    let whole = file.canonicalize().unwrap_or_else(|_| full_path(file));
    // Where `..` leads is known only for a folder that exists.
    let folder = Path::new(".").join(folder).canonicalize();
    let way = folder.iter().flat_map(|it| it.ancestors()).enumerate().find_map(|(ups, top)| {
        let start = if ups == 0 { "./".to_owned() } else { "../".repeat(ups) };
        Some(Path::new(&start).join(whole.strip_prefix(top).ok()?))
    });
    way.filter(|_| file.is_relative()).unwrap_or(whole)
}
