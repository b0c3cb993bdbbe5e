//! Finds and parses a rule file and what it imports, on disk or among the shipped rules.

use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;

use super::syntax::{self, ast};
use crate::diagnostic::{Diagnostic, Source};
use crate::limits::{IMPORTS, RULE_BYTES};

/// A file's path under `rules/`, its text, and its syntax tree as the build encoded it.
pub type Shipped = (&'static str, &'static str, &'static [u8]);

/// For each file of a pass, its twin and the files that it imports. Passes with the same, all shipped, are alike.
pub type Pedigree = Vec<(Option<usize>, Vec<usize>)>;

type FxIndexSet = IndexSet<usize, rustc_hash::FxBuildHasher>;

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

/// The files of one pass. The first is the one that was asked for.
pub struct Files<'r> {
    root: &'r RuleFile,
    imported: Vec<RuleFile>,
    imports: Vec<Vec<usize>>,
    /// The copy on disk that stands for a shipped file, for the shipped files that import it too.
    copies: Vec<(&'static str, Origin)>,
    /// For each file, the files whose definitions it sees: itself first, then its imports, nearest first.
    pub visible: Vec<FxIndexSet>,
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
        let place = match origin {
            Origin::Shipped(path) => Some(path),
            _ => twin.map(|twin| shipped_files()[twin].0),
        };
        Ok(Self { syntax, source, twin, origin, place, number })
    }

    /// Looks beside this file, and then among the shipped ones.
    fn locate(&self, import: &str) -> Option<Origin> {
        let Origin::Disk(path) = &self.origin else { return self.place_of(import).map(Origin::Shipped) };
        let near = Some(beside(path, import)).filter(|path| path.is_file()).map(Origin::Disk);
        near.or_else(|| {
            shipped(import.trim_start_matches("../")).or(self.place_of(import)).map(Origin::Shipped)
        })
    }

    /// What an import would give if this file were among the shipped ones.
    fn place_of(&self, import: &str) -> Option<&'static str> {
        let near = |place| shipped(&beside(Path::new(place), import).to_string_lossy().replace('\\', "/"));
        self.place.and_then(near).or_else(|| shipped(import.trim_start_matches("../")))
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

impl<'r> Files<'r> {
    /// Reads all that `root` imports for a target of this family.
    pub fn gather(root: &'r RuleFile, family: &str) -> Result<Self, Diagnostic> {
        let mut files =
            Self { root, imported: Vec::new(), imports: Vec::new(), copies: Vec::new(), visible: Vec::new() };
        while files.imports.len() <= files.imported.len() {
            let wanted = files.get(files.imports.len()).imports(family);
            let found = wanted.iter().map(|path| files.import(path)).collect::<Result<_, _>>()?;
            files.imports.push(found);
            if files.imports.len() > files.imported.len()
                && let Some(copy) = files.doubled()
            {
                files.copies.push(copy);
                files.imported.clear();
                files.imports.clear();
            }
        }
        files.visible = (0..files.imports.len()).map(|file| reachable(file, &files.imports)).collect();
        Ok(files)
    }

    pub fn get(&self, number: usize) -> &RuleFile {
        number.checked_sub(1).map_or(self.root, |index| &self.imported[index])
    }

    pub fn iter(&self) -> impl Iterator<Item = &RuleFile> {
        std::iter::once(self.root).chain(&self.imported)
    }

    pub fn pedigree(&self) -> Pedigree {
        self.iter().map(|file| file.twin).zip(self.imports.clone()).collect()
    }

    pub fn sources(&self) -> Vec<Arc<Source>> {
        self.iter().map(|file| file.source.clone()).collect()
    }

    /// Warns of each file that looks like a copy of a shipped one, but lacks too much to stand for it.
    pub fn incomplete_copies(&self) -> impl Iterator<Item = Diagnostic> {
        self.namesakes().filter_map(|(place, copy, original)| {
            let (ours, theirs) = (copy.names(), original.names());
            let lacking =
                theirs.difference(&ours).next().filter(|_| 2 * (&ours & &theirs).len() > theirs.len())?;
            let message = format!("this file lacks `{lacking}`, so the shipped files use their own {place}");
            Some(Diagnostic::warning(message).at(&copy.source, 0..0).help("the two share no `state`"))
        })
    }

    /// A shipped file that has been read beside a whole copy of it, which would give the pass two of each `state`.
    fn doubled(&self) -> Option<(&'static str, Origin)> {
        let mut copies =
            self.namesakes().filter(|(_, copy, original)| original.names().is_subset(&copy.names()));
        copies.next().map(|(place, copy, _)| (place, copy.origin.clone()))
    }

    /// Each file on disk that is in the place of a shipped one, which has been read too.
    fn namesakes(&self) -> impl Iterator<Item = (&'static str, &RuleFile, &RuleFile)> {
        self.iter().filter(|file| matches!(file.origin, Origin::Disk(_))).filter_map(|copy| {
            let place = copy.place?;
            Some((place, copy, self.imported.iter().find(|file| file.origin == Origin::Shipped(place))?))
        })
    }

    fn import(&mut self, path: &ast::Name) -> Result<usize, Diagnostic> {
        let importer = self.get(path.span.file);
        let error = |message| Diagnostic::error(message).at(&importer.source, path.span.range());
        let Some(origin) = importer.locate(&path.text) else {
            let message = format!("there is no `{}` beside this file or among the shipped rules", path.text);
            return Err(error(message).suggest(&path.text, shipped_files().iter().map(|file| file.0)));
        };
        let copy = self.copies.iter().find(|copy| origin == Origin::Shipped(copy.0));
        let origin = copy.map_or(origin, |copy| copy.1.clone());
        if let Some(number) = self.iter().position(|file| file.is(&origin)) {
            return Ok(number);
        }
        if self.imported.len() >= IMPORTS.get() {
            return Err(error(format!("a pass may import at most {} files", IMPORTS.get())).past(&IMPORTS));
        }
        let mut file = RuleFile::read(origin, self.imported.len() + 1)?;
        file.place = file.place.or_else(|| importer.place_of(&path.text));
        self.imported.push(file);
        Ok(self.imported.len())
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

fn reachable(start: usize, imports: &[Vec<usize>]) -> FxIndexSet {
    let mut found = FxIndexSet::from_iter([start]);
    let mut next = 0;
    while let Some(&file) = found.get_index(next) {
        found.extend(&imports[file]);
        next += 1;
    }
    found
}
