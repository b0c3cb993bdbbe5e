//! The options that all subcommands share, and reading a MIR file with its target.

use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, thread};

use clap::Args;
use rustc_hash::FxHashSet;

use super::output::report;
use crate::diagnostic::{Diagnostic, Source};
use crate::driver::find_target;
use crate::mir::{self, Module, UnknownOpcode};
use crate::target::Target;

#[derive(Args)]
pub struct Options {
    /// A shipped target or a target file [default: what the input names]
    #[arg(long, value_name = "NAME|FILE.ron")]
    pub target: Option<String>,
    /// Work on this many functions at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// A MIR file and the target to read it for.
pub struct Input {
    pub module: Module,
    pub target: Arc<Target>,
}

impl Options {
    pub fn jobs(&self) -> usize {
        self.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    /// The target that `--target` names, if it was given.
    pub fn target(&self) -> Result<Option<Arc<Target>>, Diagnostic> {
        self.target.as_deref().map(find_target).transpose()
    }
}

impl Input {
    /// Reads a file, or standard input for `-`, and reports any note on the choice of its target.
    pub fn open(path: &Path, options: &Options, family_hint: Option<&str>) -> Result<Self, Diagnostic> {
        let named = options.target()?;
        let module = Module::read(read_source(path)?)?;
        if module.function_count() == 0 {
            report(&Diagnostic::warning(format!("{} has no machine functions", module.source().name)));
        }
        let (target, note) = match named {
            Some(target) => (target, None),
            None => mir::detect_target(&module, family_hint)?,
        };
        note.iter().for_each(report);
        Ok(Self { module, target })
    }

    /// Warns once of each name.
    pub fn warn_of_unknown(&self, opcodes: impl IntoIterator<Item = UnknownOpcode>) {
        const SHOWN: usize = 20;
        let mut seen = FxHashSet::default();
        let mut distinct = opcodes.into_iter().filter(|opcode| seen.insert(opcode.name.clone()));
        for opcode in distinct.by_ref().take(SHOWN) {
            report(&opcode.diagnostic(Diagnostic::warning, self.module.source(), &self.target));
        }
        if let more @ 1.. = distinct.count() {
            report(&Diagnostic::warning(format!("{more} more opcodes are unknown; is the target right?")));
        }
    }
}

/// Reads a text file, or standard input for `-`, without its byte-order mark.
pub fn read_source(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    let (name, bytes) = if path == "-" {
        let mut bytes = Vec::new();
        ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (path.display().to_string(), fs::read(path))
    };
    let bytes = bytes.map_err(|error| Diagnostic::error(format!("cannot read {name}: {error}")))?;
    match bytes[..] {
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => {
            return Err(Diagnostic::error(format!("{name} is LLVM bitcode, not machine IR"))
                .help("make MIR from it with `llc -stop-before=PASS`"));
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] | [1..=127, 0, 1..=127, 0, ..] => {
            return Err(Diagnostic::error(format!("{name} is UTF-16 text")).help("save it as UTF-8"));
        }
        _ => {}
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        let message = Diagnostic::error(format!("{name} is not UTF-8 text"));
        match error.as_bytes().contains(&0) {
            true => message.help("it seems to be a binary file"),
            false => message
                .at(&Source::new(&name, String::from_utf8_lossy(error.as_bytes())), at..at + 3)
                .help("save it as UTF-8"),
        }
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(Source::new(name, text))
}

/// For [`files_under`]: deeper than any real folder, and still an end to a cycle of links.
pub const ANY_DEPTH: usize = 32;

/// The path itself unless it is a folder; else the files with this extension in it and below, by name.
/// Hidden folders and Cargo's output are left out.
pub fn files_under(path: &Path, extension: &str, depth: usize) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<_> =
        entries.map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))?;
    entries.sort();
    let mut files = Vec::new();
    for entry in entries {
        let is_hidden = entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if !entry.is_dir() {
            files.extend(entry.extension().is_some_and(|it| it == extension).then_some(entry));
        } else if depth > 0 && !is_hidden && !entry.join("CACHEDIR.TAG").exists() {
            files.extend(files_under(&entry, extension, depth - 1)?);
        }
    }
    Ok(files)
}
