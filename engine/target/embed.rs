//! The build's half of the shipped targets: compiles `targets/` into the files that `shipped.rs` includes.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use super::load::{self, Reader};
use super::store::Stored;
use super::{Tables, Target};

/// Compiles each `.ron` file directly in `folder`, and writes `targets.bin` and `targets.rs` to `out`.
pub fn embed(folder: &Path, out: &Path) -> Result<Vec<Target>, Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={}", folder.display());
    println!("cargo::rustc-cfg=embedded");
    if (env::var("CARGO_CFG_TARGET_ENDIAN")? == "little") != cfg!(target_endian = "little") {
        return Err("the tables are in the byte order of the machine that builds them, so this cross-build cannot work".into());
    }
    let mut files = Vec::new();
    crate::find_files(folder, "ron", &mut files)?;
    files.sort();

    let mut code = "const SOURCES: &[(&str, &str)] = &[\n".to_owned();
    for file in &files {
        let name = file.strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
        writeln!(code, "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))),")?;
    }
    let mut reader = Reader::new(&[]);
    let (mut image, mut targets, mut infos) = (Image::default(), Vec::new(), Vec::new());
    let mut loaded = Vec::new();
    for file in files.iter().filter(|file| file.parent() == Some(folder)) {
        let (tables, mut columns) = (load::load(&mut reader, file)?, Vec::new());
        tables.write(&mut columns);
        infos.push(tables.records.get(Tables::INFO).to_vec());
        targets
            .push(format!("&{:?}", columns.into_iter().map(|column| image.add(column)).collect::<Vec<_>>()));
        loaded.push(Target::new(tables));
    }
    writeln!(code, "];\nconst COLUMNS: [&[(usize, usize)]; {}] = [{}];", targets.len(), targets.join(",\n"))?;
    writeln!(
        code,
        "const INFOS: [&[u8]; {}] = [{}];",
        infos.len(),
        infos.iter().map(|info| format!("&{info:?},")).collect::<String>()
    )?;
    fs::write(out.join("targets.bin"), image.bytes)?;
    fs::write(out.join("targets.rs"), code)?;
    Ok(loaded)
}

/// The columns of all targets. Related targets have most in common, and those are stored once.
#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    columns: Vec<(usize, usize)>,
}

impl Image {
    fn add(&mut self, column: &[u8]) -> (usize, usize) {
        if let Some(&known) = self.columns.iter().find(|&&(start, end)| &self.bytes[start..end] == column) {
            return known;
        }
        let start = self.bytes.len().next_multiple_of(8);
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(column);
        self.columns.push((start, self.bytes.len()));
        (start, self.bytes.len())
    }
}
