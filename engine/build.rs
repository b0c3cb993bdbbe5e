//! Embeds the shipped files in the binary. It compiles the targets and the passes with the engine's own modules.
#![allow(dead_code, unused_imports, reason = "it runs no pass, and so uses only a part of those modules")]

mod analysis;
mod diagnostic;
mod diff;
mod language;
mod limits;
mod link;
mod mir;
mod rewrite;
mod spool;
mod stack;
mod target;

use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let targets = target::embed::embed(Path::new("targets"), &out)?;
    language::embed::embed(Path::new("rules"), &targets, &out)?;
    Ok(link::prefer_static(&out)?)
}

/// Also looks in the folders within.
fn find_files(folder: &Path, extension: &str, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            find_files(&path, extension, files)?;
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    Ok(())
}
