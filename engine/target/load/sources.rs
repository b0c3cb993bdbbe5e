//! Finds, reads and parses a target file and the files that it extends and includes.

use std::io::Read;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use ron::extensions::Extensions;
use serde::Deserialize;

use super::schema::{File, Version};
use super::word::{Fault, Word, escaped_string, suggestion};
use crate::limits::{Limit, TARGET_BYTES, TARGET_DEPTH, TARGET_FILES, TARGET_NESTING};
use crate::target::{LoadError, TargetInfo, glob_matches};

/// The shipped files, as pairs of a path under `targets/` and its content.
pub type Shipped<'a> = &'a [(&'a str, &'a str)];

/// The folder that messages name for them.
pub const SHIPPED: &str = "targets";

/// The folder in it with what is known of machines that have no shipped target.
const DEFAULTS: &str = "architectures/";

pub struct Source {
    place: Place,
    /// As shown in messages.
    pub path: PathBuf,
    pub text: String,
    pub file: File,
}

#[derive(Clone, PartialEq, Eq)]
enum Place {
    /// A canonical path.
    Disk(PathBuf),
    /// An index into the shipped files.
    Shipped(usize),
}

/// Reads targets. A file that several of them share is parsed once.
pub struct Reader<'a> {
    shipped: Shipped<'a>,
    parsed: Vec<Rc<Source>>,
    /// How many bytes have been read, and how many files have been named.
    bytes: usize,
    named: usize,
    /// Each path on disk that a file has named.
    pub paths: Vec<PathBuf>,
}

impl<'a> Reader<'a> {
    pub fn new(shipped: Shipped<'a>) -> Self {
        Self { shipped, parsed: Vec::new(), bytes: 0, named: 0, paths: Vec::new() }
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
        for (index, (path, text)) in shipped.filter(|(_, (path, _))| path.starts_with(DEFAULTS)) {
            let mut source = Source::empty(Place::Shipped(index), Path::new(SHIPPED).join(path));
            source.text = (*text).to_owned();
            source.file = source.parse()?;
            let mut patterns = source.file.architectures.iter().flatten();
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
            let entry = from.file.releases.0.iter().find(|entry| *entry.1 == *name);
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
        for name in source.file.extends.iter().chain(&source.file.include) {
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
        if let Some(index) = self.shipped.iter().position(|(path, _)| is_wanted(path)) {
            return Ok((Place::Shipped(index), shipped_path(self.shipped[index].0)));
        }

        let targets = self
            .shipped
            .iter()
            .filter_map(|(path, _)| path.strip_suffix(".ron"))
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
        if let Some(source) = self.parsed.iter().find(|source| source.place == place) {
            return Ok(source.clone());
        }
        let source = Source::empty(place, path);
        let mut content = Vec::new();
        match source.place {
            Place::Shipped(index) => content.extend_from_slice(self.shipped[index].1.as_bytes()),
            Place::Disk(_) => {
                let most = TARGET_BYTES.get() as u64 + 1;
                std::fs::File::open(&source.path)
                    .and_then(|file| file.take(most).read_to_end(&mut content))
                    .map_err(|error| source.plain_error(format!("cannot read the target file: {error}")))?;
            }
        }
        self.add(source, content)
    }

    fn add(&mut self, mut source: Source, content: Vec<u8>) -> Result<Rc<Source>, LoadError> {
        self.bytes += content.len();
        if self.bytes > TARGET_BYTES.get() {
            let message =
                format!("the target's files are larger than the limit of {} bytes", TARGET_BYTES.get());
            return Err(LoadError { help: Some(TARGET_BYTES.advice()), ..source.plain_error(message) });
        }
        source.text = source.decode(content)?;
        source.file = source.parse()?;
        let source = Rc::new(source);
        self.parsed.push(source.clone());
        Ok(source)
    }
}

impl Source {
    fn empty(place: Place, path: PathBuf) -> Self {
        Self { place, path, text: String::new(), file: File::default() }
    }

    pub fn is_shipped(&self) -> bool {
        matches!(self.place, Place::Shipped(_))
    }

    /// Where on disk a name that it gives is looked for first.
    pub fn beside(&self, name: &str) -> Option<PathBuf> {
        (!self.is_shipped()).then(|| self.path.parent().unwrap_or(Path::new("")).join(name))
    }

    /// Is it on disk, and not from the importer or `ruleng target release`?
    pub fn is_by_hand(&self) -> bool {
        let headers = ["// Generated by `targets/importer/", "// Generated by `ruleng target"];
        !self.is_shipped() && !headers.iter().any(|header| self.text.starts_with(header))
    }

    /// Without a byte-order mark.
    fn decode(&self, mut content: Vec<u8>) -> Result<String, LoadError> {
        let refusal =
            |message| LoadError { help: Some("save it as UTF-8".into()), ..self.plain_error(message) };
        match content[..] {
            [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [0, 1..=127, 0, 1..=127, ..]
            | [1..=127, 0, 1..=127, 0, ..] => {
                return Err(refusal("the target file is UTF-16 text"));
            }
            [0xef, 0xbb, 0xbf, ..] => drop(content.drain(..3)),
            _ => {}
        }
        // RON ends a comment only at a line feed, and old Macs write none.
        if !content.contains(&b'\n') {
            content.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        String::from_utf8(content).map_err(|error| {
            let at = error.utf8_error().valid_up_to();
            let text = String::from_utf8_lossy(error.as_bytes()).into_owned();
            let span = Some(at..at + char::REPLACEMENT_CHARACTER.len_utf8());
            LoadError { text, span, ..refusal("the target file is not UTF-8 text") }
        })
    }

    fn parse(&self) -> Result<File, LoadError> {
        #[derive(Deserialize)]
        struct OnlyVersion {
            #[serde(rename = "version")]
            _version: Version,
        }

        let options = ron_options();
        match options.from_str::<File>(&self.text) {
            Ok(file) if file.version.is_some() => Ok(file),
            Ok(_) => {
                let help = Some("add `version: 1` as its first field".into());
                Err(LoadError {
                    span: Some(0..0),
                    help,
                    ..self.plain_error("the target file states no version")
                })
            }
            // A newer version explains any other fault.
            Err(error) => Err(self.syntax_error(match options.from_str::<OnlyVersion>(&self.text) {
                Err(version) if matches!(version.code, ron::Error::Message(_)) => version,
                _ => error,
            })),
        }
    }

    fn syntax_error(&self, error: ron::error::SpannedError) -> LoadError {
        let offset = |at: ron::error::Position| {
            let line: usize =
                self.text.split_inclusive('\n').take(at.line.saturating_sub(1)).map(str::len).sum();
            line + self.text[line..].chars().take(at.col.saturating_sub(1)).map(char::len_utf8).sum::<usize>()
        };
        let end = offset(error.span.end);
        let mut start = end - self.text[offset(error.span.start).min(end)..end].trim_start().len();
        if start == end && matches!(error.code, ron::Error::Message(_)) {
            // The fault is in the word that was just read.
            start = self.text[..end].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        }
        let (message, help) = match &error.code {
            ron::Error::NoSuchStructField { expected, found, .. } => {
                let all = || format!("the fields are {}", expected.join(", "));
                (
                    format!("unknown field `{found}`"),
                    Some(suggestion(found, expected.iter().copied()).unwrap_or_else(all)),
                )
            }
            ron::Error::MissingStructField { field, .. } => (format!("missing field `{field}`"), None),
            ron::Error::ExpectedNamedStructLike(_) => ("expected `(` and a list of fields".into(), None),
            ron::Error::IntegerOutOfBounds => (
                "this number is out of range".into(),
                Some("a count, a step or a unit is at most 65535; lanes and facts have 64 bits, and other numbers 32".into()),
            ),
            ron::Error::ExceededRecursionLimit => (
                format!("values are nested deeper than the limit of {} levels", TARGET_NESTING.get()),
                Some(TARGET_NESTING.advice()),
            ),
            other => {
                let mut message = other.to_string();
                if let Some(first) = message.get_mut(..1) {
                    first.make_ascii_lowercase();
                }
                (message, None)
            }
        };
        LoadError { span: Some(start..end), help, ..self.plain_error(message) }
    }

    /// Where in this file the word of a fault stands, if it is this file's.
    pub fn span(&self, fault: &Fault) -> Option<Range<usize>> {
        let Some(address) = fault.address else { return escaped_string(&self.text, &fault.text) };
        let start = address.checked_sub(self.text.as_ptr().addr()).filter(|&it| it < self.text.len())?;
        Some(start..start + fault.text.len())
    }

    pub fn error(&self, fault: Fault) -> LoadError {
        LoadError { span: self.span(&fault), help: fault.help, ..self.plain_error(fault.message) }
    }

    pub fn plain_error(&self, message: impl Into<String>) -> LoadError {
        LoadError {
            path: self.path.clone(),
            text: self.text.clone(),
            span: None,
            message: message.into(),
            help: None,
        }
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

pub fn ron_options() -> ron::Options {
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME)
        .with_recursion_limit(TARGET_NESTING.get())
}
