//! The build's half of the shipped rules: parses and compiles `rules/` into the files that the binary includes.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::files::{RuleFile, Shipped};
use super::{precompiled, syntax};
use crate::target::Target;

/// What the binary will hold, so that the build finds its imports as the binary does.
pub(super) static FILES: OnceLock<Vec<Shipped>> = OnceLock::new();

/// Writes `rules.rs` and `passes.rs` to `out`, with the files that they include.
pub fn embed(folder: &Path, targets: &[Target], out: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let (folder, mut paths) = (folder.canonicalize()?, Vec::new());
    crate::find_files(&folder, "rules", &mut paths)?;
    paths.sort();

    let (mut files, mut code) = (Vec::<Shipped>::new(), String::new());
    for path in paths {
        let name = path.strip_prefix(&folder)?.to_string_lossy().replace('\\', "/");
        let text = fs::read_to_string(&path)?;
        // A file that does not parse gets no tree, and so gives its error when it is used.
        let tree = syntax::parse(&text, 0).ok().as_ref().map(syntax::encode).transpose()?.unwrap_or_default();
        let encoded = write(out, &format!("{name}.tree"), &tree)?;
        code += &format!("({name:?}, include_str!({path:?}), include_bytes!({encoded:?})),");
        files.push((name.leak(), text.leak(), tree.leak()));
    }
    fs::write(out.join("rules.rs"), format!("&[{code}]"))?;

    let mut code = String::new();
    for (number, (name, ..)) in FILES.get_or_init(|| files).iter().enumerate() {
        let Some(file) = RuleFile::shipped(name) else { continue };
        for target in targets {
            let Some(pass) = precompiled::encode(&file, target) else { continue };
            let target = &target.info().name;
            let encoded = write(out, &format!("{name}.{target}"), &pass)?;
            code += &format!("({target:?}, {number}, include_bytes!({encoded:?})),");
        }
    }
    Ok(fs::write(out.join("passes.rs"), format!("&[{code}]"))?)
}

fn write(out: &Path, name: &str, bytes: &[u8]) -> std::io::Result<PathBuf> {
    let path = out.join(name.replace('/', "+"));
    fs::write(&path, bytes).map(|()| path)
}
