//! Finds and reads a target file and the files that it extends and includes.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::source::{Place, ShippedFile, Source};
use super::topics::Topics;
use super::word::{Fault, Word, suggestion};
use crate::limits::{Limit, TARGET_BYTES, TARGET_DEPTH, TARGET_FILES};
use crate::target::{LoadError, TargetInfo, glob_matches};

/// The folder that messages name for the shipped files.
pub const SHIPPED: &str = "targets";

/// The folder in it with what is known of machines that have no shipped target.
const DEFAULTS: &str = "architectures/";

/// Reads targets. A file that several of them share is read once.
pub struct Reader {
    pub(super) shipped: &'static [ShippedFile],
    opened: Vec<Rc<Source>>,
    /// How many bytes have been read, and how many files have been named.
    bytes: usize,
    named: usize,
    /// Each path on disk that a file has named.
    pub paths: Vec<PathBuf>,
}

impl Reader {
    pub fn new(shipped: &'static [ShippedFile]) -> Self {
        Self { shipped, opened: Vec::new(), bytes: 0, named: 0, paths: Vec::new() }
    }

    /// Takes this for the content of a file, which need not exist.
    pub fn provide(&mut self, path: &Path, content: Vec<u8>) -> Result<(), LoadError> {
        self.add(Source::empty(Place::Disk(canonical(path)), path.to_owned()), content).map(drop)
    }

    /// The files of the target at `path`, each after those that it extends and includes.
    pub fn read(&mut self, path: &Path) -> Result<Vec<Rc<Source>>, LoadError> {
        let root = self.open(Place::Disk(canonical(path)), path.to_owned())?;
        self.read_from(root)
    }

    /// The shipped files that a target starts from if it has one of their architectures. No limit counts them.
    pub fn read_defaults(&self, info: &TargetInfo) -> Result<Vec<Rc<Source>>, LoadError> {
        let flagged = info.llc_flags.iter().filter_map(|flag| {
            let (name, value) = flag.trim_start_matches('-').split_once('=')?;
            value.split('-').next().filter(|_| ["mtriple", "march"].contains(&name))
        });
        let architectures: Vec<_> = info.architectures.iter().map(String::as_str).chain(flagged).collect();
        let mut found = Vec::new();
        let shipped = self.shipped.iter().enumerate();
        for (index, file) in shipped.filter(|(_, file)| file.path.starts_with(DEFAULTS)) {
            let source = Source::empty(Place::Shipped(index), Path::new(SHIPPED).join(file.path));
            let source = source.with_text(file.text.into(), self.shipped)?;
            let mut patterns = source.file().architectures.iter().flatten();
            if patterns.any(|pattern| architectures.iter().any(|name| glob_matches(pattern, name))) {
                found.push(Rc::new(source));
            }
        }
        Ok(found)
    }

    /// Like [`read`](Self::read), for a release that a target names: the one in this file, or else a shipped one.
    pub fn read_release(&mut self, by: Option<&Path>, name: &str) -> Result<Vec<Rc<Source>>, LoadError> {
        let from = match by {
            Some(path) => Source::empty(Place::Disk(canonical(path)), path.to_owned()),
            None => Source::empty(Place::Shipped(0), "targets/shipped".into()),
        };
        let (place, path) = self.locate(&from, Word::unplaced(name)).map_err(|mut fault| {
            let from = self.open(from.place.clone(), from.path.clone()).unwrap_or(Rc::new(from));
            let entry =
                from.on(Topics::OUTLINE).and_then(|it| it.releases.0.iter().find(|it| *it.1 == *name));
            fault.address = entry.and_then(|entry| entry.1.word().address);
            from.error(fault)
        })?;
        let root = self.open(place, path)?;
        self.read_from(root)
    }

    fn read_from(&mut self, root: Rc<Source>) -> Result<Vec<Rc<Source>>, LoadError> {
        let mut order = Vec::new();
        self.named = 0;
        self.visit(root, &mut Vec::new(), &mut order)?;
        Ok(order)
    }

    fn visit(
        &mut self,
        source: Rc<Source>,
        open: &mut Vec<Rc<Source>>,
        order: &mut Vec<Rc<Source>>,
    ) -> Result<(), LoadError> {
        open.push(source.clone());
        for name in source.on(Topics::OUTLINE).iter().flat_map(|it| it.extends.iter().chain(&it.include)) {
            self.paths.extend(source.beside(name));
            let (place, path) = self.locate(&source, name.word()).map_err(|fault| source.error(fault))?;
            if let Some(start) = open.iter().position(|other| other.place == place) {
                let cycle =
                    open[start..].iter().chain([&open[start]]).map(|other| other.path.display().to_string());
                let fault = name.word().fault("these files include each other");
                return Err(source.error(fault.help(cycle.collect::<Vec<_>>().join(" -> "))));
            }
            self.named += 1;
            let past = |limit: &Limit, what| {
                let fault = name.word().fault(format!("{what} than the limit of {}", limit.get()));
                Err(source.error(fault.help(limit.advice())))
            };
            if open.len() >= TARGET_DEPTH.get() {
                return past(&TARGET_DEPTH, "files are nested deeper");
            } else if self.named > TARGET_FILES.get() {
                return past(&TARGET_FILES, "the target extends and includes more files");
            }
            if order.iter().all(|other| other.place != place) {
                let next = self.open(place, path)?;
                self.visit(next, open, order)?;
            }
        }
        order.extend(open.pop());
        Ok(())
    }

    /// A name is a path from the file that gives it. Failing that, it is a shipped target or a path under `targets/`.
    fn locate(&self, from: &Source, word: Word) -> Result<(Place, PathBuf), Fault> {
        let name = word.text;
        let folder = from.path.parent().unwrap_or(Path::new(""));
        let beside = folder.join(name);
        let on_disk = !from.is_shipped();
        if on_disk && beside.is_file() {
            return Ok((Place::Disk(canonical(&beside)), beside));
        }
        let shipped_path = |path: &str| Path::new(SHIPPED).join(path);
        let wanted = if on_disk { shipped_path(name) } else { without_dots(&beside) };
        let is_wanted = |path: &str| {
            [Some(path), path.strip_suffix(".ron")].into_iter().flatten().any(|it| shipped_path(it) == wanted)
        };
        if let Some(index) = self.shipped.iter().position(|file| is_wanted(file.path)) {
            return Ok((Place::Shipped(index), shipped_path(self.shipped[index].path)));
        }

        let targets = self
            .shipped
            .iter()
            .filter_map(|file| file.path.strip_suffix(".ron"))
            .filter(|it| !it.contains('/'));
        let targets: Vec<_> = targets.collect();
        let within = Path::new(name).parent().unwrap_or(Path::new(""));
        let entries = Path::new(".").join(folder).join(within).read_dir().into_iter().flatten().flatten();
        let mut files: Vec<_> =
            entries.map(|entry| within.join(entry.file_name()).display().to_string()).collect();
        files.sort();
        let help = suggestion(name, targets.iter().copied().chain(files.iter().map(String::as_str)));
        let fault =
            word.fault(format!("there is no file `{}` and no shipped target of that name", beside.display()));
        Err(fault.help(help.unwrap_or_else(|| format!("the shipped targets are {}", targets.join(", ")))))
    }

    fn open(&mut self, place: Place, path: PathBuf) -> Result<Rc<Source>, LoadError> {
        if let Some(source) = self.opened.iter().find(|source| source.place == place) {
            return Ok(source.clone());
        }
        let source = Source::empty(place, path);
        if let Place::Shipped(index) = source.place {
            let text = self.shipped[index].text;
            self.count(&source, text.len())?;
            return self.keep(source, text.into());
        }
        let (mut content, most) = (Vec::new(), TARGET_BYTES.get() as u64 + 1);
        let read = std::fs::File::open(&source.path).and_then(|file| {
            content.reserve(file.metadata()?.len().min(most) as usize);
            file.take(most).read_to_end(&mut content)
        });
        read.map_err(|error| source.plain_error(format!("cannot read the target file: {error}")))?;
        self.add(source, content)
    }

    fn add(&mut self, source: Source, content: Vec<u8>) -> Result<Rc<Source>, LoadError> {
        self.count(&source, content.len())?;
        let text = source.decode(content)?;
        self.keep(source, text.into())
    }

    fn count(&mut self, source: &Source, bytes: usize) -> Result<(), LoadError> {
        self.bytes += bytes;
        if self.bytes > TARGET_BYTES.get() {
            let message =
                format!("the target's files are larger than the limit of {} bytes", TARGET_BYTES.get());
            return Err(LoadError { help: Some(TARGET_BYTES.advice()), ..source.plain_error(message) });
        }
        Ok(())
    }

    fn keep(&mut self, source: Source, text: Cow<'static, str>) -> Result<Rc<Source>, LoadError> {
        let source = Rc::new(source.with_text(text, self.shipped)?);
        self.opened.push(source.clone());
        Ok(source)
    }
}

fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn without_dots(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}
