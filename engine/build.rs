//! Embeds the shipped files in the binary.

use std::path::{Path, PathBuf};

// The build uses only the part of the module that reads target files.
#[allow(dead_code, unused_imports)]
mod target;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    target::embed::embed(Path::new("targets"), &out)?;
    Ok(())
}
