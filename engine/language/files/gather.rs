//! Follows the imports of a pass, so that each of its files is read once.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::{Origin, RuleFile, ast, is_most_of, shipped_files};
use crate::diagnostic::{Diagnostic, Source};
use crate::limits::IMPORTS;

/// For each file of a pass, its twin and the files that it imports. Passes with the same, all shipped, are alike.
pub type Pedigree = Vec<(Option<usize>, Vec<usize>)>;

type FxIndexSet = IndexSet<usize, rustc_hash::FxBuildHasher>;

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

    /// Warns of each file that looks like a copy of a shipped one, but does not stand for it.
    pub fn doubtful_copies(&self) -> impl Iterator<Item = Diagnostic> {
        let incomplete = self.namesakes().filter_map(|(place, copy, original)| {
            let lacking =
                self.missed(copy, original).filter(|_| is_most_of(&copy.names(), &original.names()))?;
            Some((copy, format!("this file lacks `{lacking}`, so the shipped files use their own {place}")))
        });
        let on_disk = self.iter().filter(|file| matches!(file.origin, Origin::Disk(_)));
        let doubling = on_disk.filter_map(|copy| {
            // Those in the place of a shipped file have been dealt with, unless that is on disk too.
            let may_be_original = |file: &&RuleFile| match copy.place {
                None => file.place.is_some(),
                place => {
                    file.place == place && matches!(file.origin, Origin::Disk(_)) && file.number > copy.number
                }
            };
            let other = &self.iter().filter(may_be_original).find(|file| copy.doubles(file))?.source.name;
            Some((copy, format!("this file is like {other}, and the pass has both")))
        });
        incomplete.chain(doubling).map(|(copy, message)| {
            let help = "the two share no `state`, which can make the output wrong";
            Diagnostic::warning(message).at(&copy.source, 0..0).help(help)
        })
    }

    /// A shipped file that has been read beside a copy that will do for it, which would give the pass two of each `state`.
    fn doubled(&self) -> Option<(&'static str, Origin)> {
        let mut copies = self.namesakes().filter(|(_, copy, original)| {
            let (ours, theirs) = (copy.names(), original.names());
            theirs.is_subset(&ours) || is_most_of(&ours, &theirs) && self.missed(copy, original).is_none()
        });
        copies.next().map(|(place, copy, _)| (place, copy.origin.clone()))
    }

    /// A name that another file mentions, and that it would no longer find with the copy in the original's place.
    /// A copy of an earlier version may lack the original's helpers, and some of its imports.
    fn missed(&self, copy: &RuleFile, original: &RuleFile) -> Option<&str> {
        let names = |files: FxIndexSet| files.into_iter().flat_map(|file| declared(self.get(file)));
        let without_original = |file: &RuleFile, imports| {
            let mut files = reachable(file.number, imports);
            files.shift_remove(&original.number);
            names(files).collect::<FxHashSet<_>>()
        };
        let ours = without_original(copy, &self.imports);
        let theirs = names(reachable(original.number, &self.imports));
        let lacking: FxHashSet<_> = theirs.filter(|name| !ours.contains(name)).collect();
        let mut bypasses = self.imports.clone();
        bypasses[original.number].clear();
        let mut others = self.iter().filter(|file| ![copy.number, original.number].contains(&file.number));
        others.find_map(|file| {
            let mut wanted = foreign_words(file).filter(|word| lacking.contains(word)).peekable();
            wanted.peek()?;
            let found = without_original(file, &bypasses);
            wanted.find(|name| !found.contains(name))
        })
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

/// An override declares nothing.
fn declared(file: &RuleFile) -> impl Iterator<Item = &str> {
    let ast::File { records, enums, globals, routines, .. } = file.syntax();
    let types = records.iter().map(|it| &it.name).chain(enums.iter().map(|it| &it.name));
    let routines = routines.iter().filter(|it| !it.is("override")).map(|it| &it.name);
    routines.chain(globals.iter().map(|it| &it.declaration.name)).chain(types).map(|name| &*name.text)
}

/// The words of a file's code, less those that it declares itself.
fn foreign_words(file: &RuleFile) -> impl Iterator<Item = &str> {
    let own: FxHashSet<_> = declared(file).collect();
    // After a quote, the slashes may be in a text.
    let code = |line| str::split_once(line, "//").filter(|it| !it.0.contains('"')).map_or(line, |it| it.0);
    let words = |line| str::split(line, |it: char| !it.is_alphanumeric() && it != '_');
    file.source.text.lines().map(code).flat_map(words).filter(move |word| !own.contains(word))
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
