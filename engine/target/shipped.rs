//! Where targets come from: the binary, in which the build embedded the shipped ones, or a user's file.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, LazyLock, OnceLock};

use super::load::{self, Base, Reader, ShippedFile, Source, Topics};
use super::store::Stored;
use super::{LoadError, Release, Target, TargetInfo};
use crate::diagnostic::Diagnostic;

/// Where each column of some tables starts and ends in `IMAGE`.
type Columns = &'static [(usize, usize)];

struct Embedded {
    columns: Columns,
    unselected: Columns,
    /// Indices into `SOURCES`.
    files: &'static [usize],
}

struct EmbeddedRelease {
    target: &'static str,
    release: Release,
    columns: Columns,
}

// `SOURCES`, each file under `targets/`; `TARGETS` and their `RELEASES`; and `INFOS`,
// a copy of each encoded `TargetInfo`, so that choosing a target touches no page of the others.
include!(concat!(env!("OUT_DIR"), "/targets.rs"));

#[repr(C, align(8))]
struct Aligned<Bytes: ?Sized>(Bytes);

static IMAGE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/targets.bin")));

impl Target {
    /// The shipped target of this name.
    pub fn shipped(name: &str) -> Option<Arc<Target>> {
        static LOADED: [OnceLock<Arc<Target>>; TARGETS.len()] = [const { OnceLock::new() }; TARGETS.len()];
        let index = Self::shipped_infos().iter().position(|info| info.name == name)?;
        Some(
            LOADED[index]
                .get_or_init(|| Arc::new(Target::of_shipped(tables(TARGETS[index].columns))))
                .clone(),
        )
    }

    /// What is known of each shipped target without loading it.
    pub fn shipped_infos() -> &'static [TargetInfo] {
        static DECODED: LazyLock<[TargetInfo; INFOS.len()]> =
            LazyLock::new(|| INFOS.map(|info| postcard::from_bytes(info).expect("the build encoded it")));
        &*DECODED
    }

    /// Reads a target file, with what it extends and includes.
    pub fn load(path: &Path) -> Result<Arc<Target>, LoadError> {
        Self::read(Reader::new(SOURCES), path)
    }

    /// Like [`load`](Self::load), as if the file had this content.
    pub fn load_bytes(path: &Path, content: Vec<u8>) -> Result<Arc<Target>, LoadError> {
        let mut reader = Reader::new(SOURCES);
        reader.provide(path, content)?;
        Self::read(reader, path)
    }

    /// This file and the paths on disk that it and its parts name, as far as they can be read.
    pub fn paths_named_by(path: &Path) -> Vec<PathBuf> {
        let mut reader = Reader::new(SOURCES);
        let root = reader.read(path).ok().and_then(|mut sources| sources.pop());
        let releases =
            root.iter().flat_map(|root| root.file().releases.0.iter().filter_map(|it| root.beside(&it.1)));
        releases.chain(reader.paths).chain([path.to_owned()]).collect()
    }

    /// The path and the text of each of its files that was written by hand, and what in them is unlikely to be meant.
    pub fn own_files(&self) -> (Vec<(PathBuf, String)>, Vec<Diagnostic>) {
        let sources = self.file.iter().flat_map(|path| Reader::new(SOURCES).read(path)).flatten();
        let own: Vec<_> = sources.filter(|source| source.is_by_hand()).collect();
        let is_root = |source: &Source| Some(&source.path) == self.file.as_ref();
        let defaults = Reader::new(SOURCES).read_defaults(self.info()).unwrap_or_default();
        let doubts = own.iter().flat_map(|it| load::doubts(it, is_root(it), self, &defaults)).collect();
        (own.iter().map(|source| (source.path.clone(), source.text.to_string())).collect(), doubts)
    }

    fn read(mut reader: Reader, path: &Path) -> Result<Arc<Target>, LoadError> {
        let bases = bases();
        let (tables, extended) = load::load(&mut reader, path, &bases)?;
        let shipped_facts = extended.map(|base| base.tables.facts.clone());
        Ok(Arc::new(Target { file: Some(path.to_owned()), shipped_facts, ..Target::new(tables) }))
    }

    /// The target as one of its [`releases`](Self::releases) has it.
    pub fn for_release(&self, version: u32) -> Option<Result<Arc<Target>, LoadError>> {
        if !self.is_shipped() {
            return self.load_release(version);
        }
        let is_wanted = |it: &&EmbeddedRelease| it.target == self.info.name && it.release.version == version;
        let EmbeddedRelease { release, columns, .. } = RELEASES.iter().find(is_wanted)?;
        Some(Ok(Arc::new(Target { release: Some(*release), ..Target::of_shipped(tables(columns)) })))
    }

    /// Only now is the release's file read.
    fn load_release(&self, version: u32) -> Option<Result<Arc<Target>, LoadError>> {
        let releases = self.conventions.releases.iter().filter(|_| self.release.is_none());
        let (_, name) = releases.rev().find(|release| release.0 == version)?;
        let sources = Reader::new(SOURCES).read_release(self.file.as_deref(), name);
        Some(sources.and_then(|sources| self.with_release(&sources, version)))
    }

    /// The target as a release would have it whose file had this content.
    #[cfg(any(test, feature = "internals"))]
    pub fn for_release_in(&self, content: Vec<u8>) -> Result<Arc<Target>, LoadError> {
        let (mut reader, path) = (Reader::new(SOURCES), Path::new("release.ron"));
        reader.provide(path, content)?;
        self.with_release(&reader.read(path)?, 1)
    }

    /// Whether a file gives the same tables or the same message if it is loaded with no head start.
    #[cfg(any(test, feature = "internals"))]
    pub fn loads_alike_from_nothing(path: &Path, content: &[u8]) -> bool {
        let [quick, slow] = [&bases()[..], &[]].map(|bases| {
            let mut reader = Reader::new(SOURCES);
            reader.provide(path, content.to_vec())?;
            load::load(&mut reader, path, bases).map(|(tables, _)| tables)
        });
        match (quick, slow) {
            (Ok(quick), Ok(slow)) => quick.columns() == slow.columns(),
            (Err(quick), Err(slow)) => (quick.message, quick.span) == (slow.message, slow.span),
            (Ok(_), Err(slow)) => slow.help == Some(crate::limits::TARGET_ENTRIES.advice()),
            (Err(_), Ok(_)) => false,
        }
    }

    fn with_release(&self, sources: &[Rc<Source>], version: u32) -> Result<Arc<Target>, LoadError> {
        let (tables, classes) = load::release(sources, &self.tables, version)?;
        Ok(Arc::new(Target { release: Some(Release { version, classes }), ..Target::new(tables) }))
    }
}

fn bases() -> [Base; TARGETS.len()] {
    TARGETS.map(|target| Base {
        tables: tables(target.columns),
        unselected: tables(target.unselected),
        files: target.files,
    })
}

fn tables<T: Stored>(columns: Columns) -> T {
    T::read(&mut columns.iter().map(|&(start, end)| &IMAGE.0[start..end]))
}
