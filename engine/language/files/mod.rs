//! Finds and parses a rule file, on disk or among the shipped rules.

mod fields;
mod gather;

use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;

pub use fields::shipped_fact_fields;
pub use gather::{Files, Pedigree};

use super::syntax::ast::GlobalKind;
use super::syntax::{self, ast};
use crate::diagnostic::{Diagnostic, Source};
use crate::limits::{IMPORTS, RULE_BYTES};

/// A file's path under `rules/`, its text, and its syntax tree as the build encoded it.
pub type Shipped = (&'static str, &'static str, &'static [u8]);

/// A parsed rule file.
pub struct RuleFile {
    pub source: Arc<Source>,
    /// That of a twin is decoded when it is first asked for. A pass that the build has compiled needs few.
    syntax: OnceLock<ast::File>,
    /// The number of the shipped file that has the same text.
    pub twin: Option<usize>,
    origin: Origin,
    /// The shipped file that its importer would have got without it.
    place: Option<&'static str>,
    /// Among the files of its pass.
    number: usize,
}

#[derive(Clone, PartialEq)]
enum Origin {
    Disk(PathBuf),
    Shipped(&'static str),
    #[cfg(any(test, feature = "internals"))]
    Memory,
}

/// Each shipped file's name, without `.rules`, and its text.
pub fn shipped_rules() -> impl Iterator<Item = (&'static str, &'static str)> {
    shipped_files().iter().map(|(path, text, _)| (path.trim_end_matches(".rules"), *text))
}

impl RuleFile {
    /// Opens a file or, if there is none at that path, the shipped one of that name.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        if !path.is_file()
            && let Some(name) = path.to_str()
            && let Some(place) = shipped(&format!("{name}.rules"))
        {
            return Self::read(Origin::Shipped(place), 0);
        }
        Self::read(Origin::Disk(path.to_owned()), 0).map_err(|error| match path.exists() {
            true if path.extension().is_some_and(|it| it == "mir") => {
                let error = Diagnostic::error(format!("{} is MIR, not a rule file", path.display()));
                error.help("rule files come first, and one input last; several inputs need `--in-place`")
            }
            true if !path.is_dir() => error,
            true => Diagnostic::error(format!("there is no rule file or shipped pass `{}`", path.display())),
            false => error.suggest(
                &path.file_stem().unwrap_or_default().to_string_lossy(),
                shipped_rules().map(|file| file.0),
            ),
        })
    }

    /// The shipped file with this path under `rules/`, whatever is on disk, if it parses.
    #[cfg(not(embedded))]
    pub fn shipped(path: &str) -> Option<Self> {
        Self::read(Origin::Shipped(shipped(path)?), 0).ok()
    }

    pub fn open_all(paths: &[PathBuf]) -> Result<Vec<Self>, Diagnostic> {
        paths.iter().map(|path| Self::open(path)).collect()
    }

    /// The paths on disk that these files and their imports name, for any target, whether or not a file is there.
    pub fn paths_named_by(roots: &[PathBuf]) -> Vec<PathBuf> {
        let mut paths: IndexSet<_> = roots.iter().cloned().collect();
        let mut next = 0;
        while let Some(path) = paths.get_index(next).filter(|_| next < roots.len() + IMPORTS.get()).cloned() {
            if path.is_file()
                && let Ok(file) = Self::read(Origin::Disk(path.clone()), 0)
            {
                paths.extend(file.syntax().imports.iter().map(|import| beside(&path, &import.path.text)));
            }
            next += 1;
        }
        paths.into_iter().collect()
    }

    /// Parses a text. It can import shipped files only.
    #[cfg(any(test, feature = "internals"))]
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostic> {
        Self::new(name.to_owned(), text, Origin::Memory, 0)
    }

    pub fn syntax(&self) -> &ast::File {
        self.syntax.get_or_init(|| syntax::decode(self.encoded(), self.number))
    }

    /// The paths that it imports for a target of this family.
    fn imports(&self, family: &str) -> Vec<ast::Name> {
        let wanted = |imports: &[ast::Import]| {
            let applies = |it: &&ast::Import| {
                it.families.is_empty() || it.families.iter().any(|name| name.text == family)
            };
            imports.iter().filter(applies).map(|import| import.path.clone()).collect()
        };
        match self.syntax.get() {
            Some(file) => wanted(&file.imports),
            None => wanted(&syntax::decode_imports(self.encoded(), self.number)),
        }
    }

    fn encoded(&self) -> &'static [u8] {
        shipped_files()[self.twin.expect("any other file has been parsed")].2
    }

    /// The target families that its pass is limited to; none if it serves them all.
    pub fn families(&self) -> &[ast::Name] {
        self.syntax().passes.first().map_or(&[], |pass| &pass.families)
    }

    /// Each family that its pass or one of its imports is limited to.
    pub fn named_families(&self) -> impl Iterator<Item = &ast::Name> {
        self.syntax().imports.iter().flat_map(|import| &import.families).chain(self.families())
    }

    pub fn serves(&self, family: &str) -> bool {
        self.families().is_empty() || self.families().iter().any(|name| name.text == family)
    }

    fn read(origin: Origin, number: usize) -> Result<Self, Diagnostic> {
        match &origin {
            Origin::Disk(path) => {
                let name = path.display().to_string();
                let mut bytes = Vec::with_capacity(16 << 10);
                std::fs::File::open(path)
                    .and_then(|file| file.take(RULE_BYTES.get() as u64 + 4).read_to_end(&mut bytes))
                    .map_err(|error| Diagnostic::error(format!("cannot read {name}: {error}")))?;
                if bytes.len() > RULE_BYTES.get() + 3 {
                    let message = format!("{name} is larger than the limit of {} bytes", RULE_BYTES.get());
                    return Err(Diagnostic::error(message).past(&RULE_BYTES));
                }
                let text = crate::mir::decode(&name, &bytes)?;
                Self::new(name, text, origin, number)
            }
            Origin::Shipped(path) => {
                let text = shipped_files().iter().find(|file| file.0 == *path).map_or("", |file| file.1);
                Self::new(format!("<shipped>/{path}"), text, origin, number)
            }
            #[cfg(any(test, feature = "internals"))]
            Origin::Memory => unreachable!("nothing imports a text"),
        }
    }

    fn new(name: String, text: &str, origin: Origin, number: usize) -> Result<Self, Diagnostic> {
        let text = text.trim_start_matches('\u{feff}');
        let source = Source::new(name, text);
        // Parsing takes longer than most passes, so it is spared wherever a text is still the shipped one.
        let twin = shipped_files().iter().position(|file| file.1 == text && !file.2.is_empty());
        let syntax = match twin {
            Some(_) => OnceLock::new(),
            None => super::with_stack_for_trees(|| syntax::parse(text, number))
                .map_err(|fault| diagnostic(fault, &source))?
                .into(),
        };
        let mut file = Self { syntax, source, twin, origin, place: None, number };
        file.place = match &file.origin {
            Origin::Shipped(path) => Some(*path),
            Origin::Disk(path) if twin.is_none() => file.original(path),
            _ => twin.map(|twin| shipped_files()[twin].0),
        };
        Ok(file)
    }

    /// The shipped file of which this is a copy, wherever it lies: one with the same lines, or else one with the
    /// same file name that it [doubles](Self::doubles).
    fn original(&self, path: &Path) -> Option<&'static str> {
        let extends_it = self.syntax().imports.iter().any(|import| is_namesake(&import.path.text, path));
        let same = shipped_files().iter().find(|file| file.1.lines().eq(self.source.text.lines()));
        same.map(|file| file.0).or_else(|| namesakes(path).find(|it| !extends_it && self.doubles(it))?.place)
    }

    /// Does it have most of the other's definitions, and some `state` among them?
    fn doubles(&self, other: &Self) -> bool {
        let theirs: Vec<_> = other.states().collect();
        self.states().any(|name| theirs.contains(&name)) && is_most_of(&self.names(), &other.names())
    }

    fn states(&self) -> impl Iterator<Item = &str> {
        let globals = self.syntax().globals.iter();
        let states = globals.filter(|it| matches!(it.kind, GlobalKind::State | GlobalKind::DebugState));
        states.map(|it| &*it.declaration.name.text)
    }

    /// Looks beside this file, and then among the shipped ones.
    fn locate(&self, import: &str) -> Option<Origin> {
        let Origin::Disk(path) = &self.origin else { return self.place_of(import).map(Origin::Shipped) };
        let near = Some(beside(path, import)).filter(|path| path.is_file()).map(Origin::Disk);
        near.or_else(|| shipped_as(import).or_else(|| self.place_of(import)).map(Origin::Shipped))
    }

    /// What an import would give if this file were among the shipped ones.
    fn place_of(&self, import: &str) -> Option<&'static str> {
        let near = |place| shipped(&slashed(&beside(Path::new(place), import)));
        let found = self.place.and_then(near).or_else(|| shipped_as(import));
        found
            .or_else(|| self.shipped_pass().and_then(near))
            .or_else(|| self.shipped_namesake().and_then(near))
    }

    /// The shipped file with the same file name, if this has most of its definitions.
    fn shipped_namesake(&self) -> Option<&'static str> {
        let Origin::Disk(path) = &self.origin else { return None };
        namesakes(path).find(|it| is_most_of(&self.names(), &it.names()))?.place
    }

    /// The shipped file in a folder whose pass has the same name. A copy of it names its neighbours without the folder.
    fn shipped_pass(&self) -> Option<&'static str> {
        let start = format!("\npass {} ", &*self.syntax().passes.first()?.name.text);
        shipped_files().iter().find(|file| file.0.contains('/') && file.1.contains(&start)).map(|file| file.0)
    }

    fn is(&self, origin: &Origin) -> bool {
        match (&self.origin, origin) {
            (Origin::Disk(ours), Origin::Disk(theirs)) if ours.file_name() == theirs.file_name() => {
                ours == theirs
                    || ours.canonicalize().is_ok_and(|ours| theirs.canonicalize().ok() == Some(ours))
            }
            (ours, theirs) => ours == theirs,
        }
    }

    fn names(&self) -> IndexSet<&str> {
        let ast::File { routines, globals, .. } = self.syntax();
        let names = routines.iter().map(|it| &it.name).chain(globals.iter().map(|it| &it.declaration.name));
        names.map(|name| &*name.text).collect()
    }
}

fn diagnostic(fault: syntax::Fault, source: &Source) -> Diagnostic {
    let mut error = Diagnostic::error(fault.message).at(source, fault.range);
    if let Some((range, label)) = fault.cause {
        error = error.labelled(source, range, &label);
    }
    fault.help.into_iter().fold(error, Diagnostic::help)
}

#[cfg(embedded)]
fn shipped_files() -> &'static [Shipped] {
    static FILES: &[Shipped] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));
    FILES
}

#[cfg(not(embedded))]
fn shipped_files() -> &'static [Shipped] {
    super::embed::FILES.wait()
}

fn shipped(path: &str) -> Option<&'static str> {
    shipped_files().iter().map(|file| file.0).find(|&file| file == path)
}

/// The shipped files that have this one's file name.
fn namesakes(path: &Path) -> impl Iterator<Item = RuleFile> {
    let places = shipped_files().iter().map(|file| file.0).filter(|place| is_namesake(place, path));
    places.filter_map(|place| RuleFile::read(Origin::Shipped(place), 0).ok())
}

fn is_namesake(one: &str, other: &Path) -> bool {
    Path::new(one).file_name() == other.file_name()
}

/// The shipped file that an import names from the top of `rules/`.
fn shipped_as(import: &str) -> Option<&'static str> {
    let import = if import.contains("./") || import.contains("//") {
        &slashed(&normalise(Path::new(import)))
    } else {
        import
    };
    shipped(import.trim_start_matches("../"))
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

fn is_most_of(ours: &IndexSet<&str>, theirs: &IndexSet<&str>) -> bool {
    2 * ours.intersection(theirs).count() > theirs.len()
}

fn beside(file: &Path, import: &str) -> PathBuf {
    normalise(&file.parent().unwrap_or(Path::new("")).join(import))
}

/// Removes `.` and `..`, so that a file reached by two paths is read once.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() && !normal.is_symlink() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}
