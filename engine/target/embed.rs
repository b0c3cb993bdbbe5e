//! The build's half of the shipped targets: compiles `targets/` into the files that `shipped.rs` includes.

use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Tables;
use super::load::{self, Reader};
use super::store::Stored;

/// Compiles each `.ron` file directly in `folder`, and writes `targets.bin` and `targets.rs` to `out`.
pub fn embed(folder: &Path, out: &Path) -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={}", folder.display());
    println!("cargo::rustc-cfg=embedded");
    if (env::var("CARGO_CFG_TARGET_ENDIAN")? == "little") != cfg!(target_endian = "little") {
        return Err("the tables are in the byte order of the machine that builds them, so this cross-build cannot work".into());
    }
    let mut files = Vec::new();
    find_ron_files(folder, &mut files)?;
    files.sort();

    // The build script also runs when only something else that it embeds has changed.
    let contents = files.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let inputs = (&files, contents, env::current_exe()?.metadata()?.modified()?);
    let stamp = format!("// {:x}\n", BuildHasherDefault::<DefaultHasher>::new().hash_one(inputs));
    if fs::read_to_string(out.join("targets.rs")).is_ok_and(|code| code.starts_with(&stamp)) {
        return Ok(());
    }

    let mut code = stamp + "const SOURCES: &[(&str, &str)] = &[\n";
    for file in &files {
        let name = file.strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
        writeln!(code, "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))),")?;
    }
    let mut reader = Reader::new(&[]);
    let (mut image, mut targets, mut infos) = (Image::default(), Vec::new(), Vec::new());
    for file in files.iter().filter(|file| file.parent() == Some(folder)) {
        let (tables, mut columns) = (load::load(&mut reader, file)?, Vec::new());
        tables.write(&mut columns);
        infos.push(tables.records.get(Tables::INFO).to_vec());
        targets
            .push(format!("&{:?}", columns.into_iter().map(|column| image.add(column)).collect::<Vec<_>>()));
    }
    writeln!(code, "];\nconst COLUMNS: [&[(usize, usize)]; {}] = [{}];", targets.len(), targets.join(",\n"))?;
    writeln!(
        code,
        "const INFOS: [&[u8]; {}] = [{}];",
        infos.len(),
        infos.iter().map(|info| format!("&{info:?},")).collect::<String>()
    )?;
    fs::write(out.join("targets.bin"), image.bytes)?;
    Ok(fs::write(out.join("targets.rs"), code)?)
}

fn find_ron_files(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            find_ron_files(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "ron") {
            files.push(path);
        }
    }
    Ok(())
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
