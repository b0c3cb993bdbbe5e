//! The build's half of the shipped targets: compiles `targets/` into the files that `shipped.rs` includes.

use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;
use std::{env, fs};

use super::load::{self, Reader, Source};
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

    let mut reader = Reader::new(&[]);
    let mut code = "static SOURCES: &[ShippedFile] = &[\n".to_owned();
    for file in &files {
        let name = file.strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
        let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))");
        let topics = reader.read(file)?.last().ok_or("a file reads as nothing")?.topics.bits();
        writeln!(
            code,
            "ShippedFile {{ path: {name:?}, text: {text}, topics: Topics::from_bits_retain({topics}) }},"
        )?;
    }

    let roots: Vec<_> = files.iter().filter(|file| file.parent() == Some(folder)).collect();
    let (mut image, mut loaded, mut infos) = (Image::default(), Vec::new(), Vec::new());
    writeln!(code, "];\nconst TARGETS: [Embedded; {}] = [", roots.len())?;
    for root in &roots {
        let (tables, _) = load::load(&mut reader, root, &[])?;
        let number = |source: &Rc<Source>| files.iter().position(|file| *file == source.path);
        let sources = reader.read(root)?;
        let numbers: Option<Vec<_>> = sources.iter().map(number).collect();
        let numbers = numbers.ok_or("a shipped target names a file by a path that leaves its folder")?;
        let (columns, unselected) =
            (image.add(&tables), image.add(&load::unselected_opcodes(&sources, &tables)?));
        writeln!(
            code,
            "Embedded {{ columns: &{columns:?}, unselected: &{unselected:?}, files: &{numbers:?} }},"
        )?;
        infos.push(tables.records.get(Tables::INFO).to_vec());
        loaded.push(Target::of_shipped(tables));
    }

    // These come last, so that the tables of most runs lie together.
    writeln!(code, "];\nconst RELEASES: &[EmbeddedRelease] = &[")?;
    for (root, target) in roots.iter().zip(&loaded) {
        for (version, file) in &target.conventions.releases {
            let (tables, classes) =
                load::release(&reader.read_release(Some(root), file)?, &target.tables, *version)?;
            let (target, columns) = (&target.info.name, image.add(&tables));
            let release = format!("Release {{ version: {version}, classes: {classes} }}");
            writeln!(
                code,
                "EmbeddedRelease {{ target: {target:?}, release: {release}, columns: &{columns:?} }},"
            )?;
        }
    }
    writeln!(code, "];")?;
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
    /// Gives where each column of the tables lies.
    fn add(&mut self, tables: &impl Stored) -> Vec<(usize, usize)> {
        tables.columns().into_iter().map(|column| self.add_column(column)).collect()
    }

    fn add_column(&mut self, column: &[u8]) -> (usize, usize) {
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
