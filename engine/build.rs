//! Embeds the shipped files in the binary.

use std::path::{Path, PathBuf};

// The build uses only the parts of these modules that read files.
#[allow(dead_code)]
mod limits;
mod link;
#[allow(dead_code)]
#[path = "language/syntax/mod.rs"]
mod syntax;
#[allow(dead_code, unused_imports)]
mod target;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    target::embed::embed(Path::new("targets"), &out)?;
    std::fs::write(out.join("rules.rs"), rules_table(&out)?)?;
    Ok(link::prefer_static(&out)?)
}

/// An expression for the list of each rule file's path under `rules/`, with its text and its syntax tree.
/// A file that does not parse gets no tree, and so gives its error when it is used.
fn rules_table(out: &Path) -> Result<String, Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=rules");
    let root = Path::new("rules").canonicalize()?;
    let (mut pending, mut entries) = (vec![root.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in path.read_dir()? {
                pending.push(entry?.path());
            }
        } else if path.extension().is_some_and(|extension| extension == "rules") {
            let name = path.strip_prefix(&root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
            let tree = syntax::parse(&std::fs::read_to_string(&path)?, 0).ok();
            let encoded = out.join(format!("{}.tree", name.replace('/', "+")));
            std::fs::write(&encoded, tree.as_ref().map(syntax::encode).transpose()?.unwrap_or_default())?;
            entries.push(format!("({name:?}, include_str!({path:?}), include_bytes!({encoded:?})),"));
        }
    }
    entries.sort();
    Ok(format!("&[{}]", entries.concat()))
}
