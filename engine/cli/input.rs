//! The options that all subcommands share, and reading a MIR file with its target.

use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use rustc_hash::FxHashSet;

use super::output::{Messages, report};
use crate::diagnostic::Diagnostic;
use crate::driver::{choose_target, find_target};
use crate::mir::{self, Function, Jobs, Module};
use crate::target::Target;

const STANDARD_INPUT: &str = "<stdin>";
/// How many unknown opcodes get a warning of their own.
const UNKNOWN_SHOWN: usize = 20;

#[derive(Args, Debug, Default)]
pub struct Options {
    /// A shipped target or a target file [default: what the input names]
    #[arg(long, value_name = "NAME|FILE.ron")]
    pub target: Option<String>,
    /// Work on this many functions at once [default: one for each core, if the work takes long]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// A MIR file and the target to read it for.
pub struct Input {
    pub module: Module,
    pub target: Arc<Target>,
}

impl Options {
    pub fn jobs(&self) -> Jobs {
        self.jobs.map_or(Jobs::AsNeeded, |jobs| Jobs::Exactly(jobs.get()))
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
        let module = open_module(path)?;
        module.warning_if_empty().iter().for_each(report);
        let target = choose_target(&module, path, named, family_hint, &mut |note| report(&note))?;
        Ok(Self { module, target })
    }

    /// Reads these functions, and gives `sink` what `work` makes of each, in order. `work` may add warnings. If all
    /// goes well, the warnings are reported, and then each unknown opcode once.
    pub fn for_each<T: Send>(
        &self,
        indices: Range<usize>,
        jobs: Jobs,
        work: impl Fn(Function, &mut Vec<Diagnostic>) -> Result<T, Diagnostic> + Sync,
        mut sink: impl FnMut(T) -> Result<(), Diagnostic> + Send,
    ) -> Result<(), Diagnostic> {
        let read = |index| {
            let mut warnings = Vec::new();
            let function = self.module.function(index, &self.target, &mut warnings)?;
            Ok((function.unknown_opcodes(), work(function, &mut warnings)?, warnings))
        };
        let (mut messages, mut seen, mut shown) = (Messages::default(), FxHashSet::default(), Vec::new());
        mir::for_each_function(&self.module, indices, jobs, read, |(unknown, result, warnings)| {
            for opcode in unknown {
                if seen.insert(opcode.name.clone()) && shown.len() < UNKNOWN_SHOWN {
                    shown.push(opcode.diagnostic(Diagnostic::warning, &self.target));
                }
            }
            messages.add(&warnings).and_then(|()| sink(result))
        })?;
        messages.report();
        shown.iter().for_each(report);
        if let more @ 1.. = seen.len() - shown.len() {
            report(&Diagnostic::warning(format!("{more} more opcodes are unknown; is the target right?")));
        }
        Ok(())
    }

    pub fn all(&self) -> Range<usize> {
        0..self.module.function_count()
    }
}

/// A MIR file, or standard input for `-`.
pub fn open_module(path: &Path) -> Result<Module, Diagnostic> {
    if path == "-" { Module::receive(STANDARD_INPUT, &mut io::stdin().lock()) } else { Module::open(path) }
}

/// For [`files_under`].
pub const ANY_DEPTH: usize = usize::MAX;

/// The path itself unless it is a folder; else the files with this extension in it and below, by name.
/// Hidden folders, Cargo's output and links back to an enclosing folder are left out.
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
        } else if depth > 0 && !is_hidden && !entry.join("CACHEDIR.TAG").exists() && !leads_back(&entry) {
            files.extend(files_under(&entry, extension, depth - 1)?);
        }
    }
    Ok(files)
}

/// Is it a link to a folder that holds one on the way to it?
fn leads_back(link: &Path) -> bool {
    let Some(Ok(real)) = link.is_symlink().then(|| link.canonicalize()) else { return false };
    link.ancestors().skip(1).filter_map(|folder| folder.canonicalize().ok()).any(|it| it.starts_with(&real))
}

/// When a file was last written and how long it is, if it exists.
pub type Stamp = Option<(std::time::SystemTime, u64)>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
