//! A MIR file: an optional IR module and machine functions. The IR is held in memory. A function's text stays
//! in the file until it is asked for, and then becomes the [`Source`] to which that function's offsets refer.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::dialect::Dialect;
use super::ir::IrIndex;
use super::read::{self, Document, Documents, Parts, cannot_read, check_size};
use super::setting::Repeats;
use super::store::Store;
use super::words::Words;
use super::{Function, print};
use crate::diagnostic::{Diagnostic, Source};
use crate::spool::Spool;
use crate::target::Target;

#[derive(Debug)]
pub struct Module {
    name: String,
    store: Store,
    documents: Documents,
    ir_index: OnceLock<IrIndex>,
    pub(super) repeats: Repeats,
    /// Unless some have been left out.
    words: OnceLock<Arc<Words>>,
    /// With the name of the target for which it was inferred.
    dialect: Mutex<Option<(String, Arc<Dialect>)>>,
}

/// Each of these splits a file into its documents, and reads only the names of the functions.
impl Module {
    pub fn read(source: Arc<Source>) -> Result<Self, Diagnostic> {
        Self::stored(source.name.clone(), Store::Text(source))
    }

    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let failed = |error| cannot_read(&name, &error);
        let mut file = File::open(path).map_err(failed)?;
        // A file that the system makes up as it is read claims to be empty.
        if !file.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) {
            return Self::receive(&name, &mut file);
        }
        let store = Store::file(file).map_err(failed)?;
        Self::stored(name, store)
    }

    /// For what can be read only once, such as a pipe.
    pub fn receive(name: &str, input: &mut dyn Read) -> Result<Self, Diagnostic> {
        let mut tee = Tee { input, copy: Spool::default() };
        let documents = Documents::split(name, &mut tee)?;
        let store = tee.copy.finish().and_then(Store::spooled).map_err(|error| cannot_read(name, &error))?;
        Self::new(name.to_owned(), store, documents)
    }

    fn stored(name: String, store: Store) -> Result<Self, Diagnostic> {
        check_size(&name, store.byte_count())?;
        let documents = Documents::split(&name, &mut store.reader(0))?;
        Self::new(name, store, documents)
    }

    fn new(name: String, store: Store, documents: Documents) -> Result<Self, Diagnostic> {
        let module = Self {
            name,
            store,
            documents,
            ir_index: OnceLock::new(),
            repeats: Repeats::default(),
            words: OnceLock::new(),
            dialect: Mutex::new(None),
        };
        let Some(again) = module.documents.first_repeat() else { return Ok(module) };
        let message = format!("the function `{}` is defined twice", module.function_name(again));
        Err(module.at_name(Diagnostic::error(message), again))
    }
}

impl Module {
    /// What messages call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn byte_count(&self) -> u64 {
        self.store.byte_count()
    }

    /// The whole file, with any byte-order mark.
    pub fn text(&self) -> Result<String, Diagnostic> {
        self.text_at(0..self.byte_count())
    }

    /// The same, cut after each function.
    pub fn pieces(&self) -> impl Iterator<Item = Result<String, Diagnostic>> {
        let cuts = || self.documents.functions.iter().map(|document| document.place().end);
        let (starts, ends) = (std::iter::once(0).chain(cuts()), cuts().chain([self.byte_count()]));
        starts.zip(ends).map(|(start, end)| self.text_at(start..end))
    }

    pub(super) fn text_at(&self, bytes: Range<u64>) -> Result<String, Diagnostic> {
        let text = self.store.text(bytes.start, (bytes.end - bytes.start) as usize);
        text.map_err(|error| cannot_read(&self.name, &error))
    }

    /// The lines of comments with which the file begins, as far as they lie whole in its first page.
    pub fn opening_comments(&self) -> Result<String, Diagnostic> {
        let mut page = vec![0; self.byte_count().min(4096) as usize];
        self.store.reader(0).read_exact(&mut page).map_err(|error| cannot_read(&self.name, &error))?;
        if !page.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&page).trim_ascii_start().starts_with(b"#") {
            return Ok(String::new());
        }
        let is_comment =
            |line: &&str| line.ends_with('\n') && line.trim_start().chars().take(1).all(|it| it == '#');
        let text = String::from_utf8_lossy(&page);
        Ok(text.trim_start_matches('\u{feff}').split_inclusive('\n').take_while(is_comment).collect())
    }

    pub fn function_count(&self) -> usize {
        self.documents.functions.len()
    }

    pub fn warning_if_empty(&self) -> Option<Diagnostic> {
        let warning = || Diagnostic::warning(format!("{} has no machine functions", self.name()));
        (self.function_count() == 0).then(warning)
    }

    pub fn function_name(&self, index: usize) -> &str {
        self.documents.name(index)
    }

    pub fn find_function(&self, name: &str) -> Option<usize> {
        self.documents.find(name)
    }

    /// The index of a function that a user has named.
    pub fn require_function(&self, name: &str) -> Result<usize, Diagnostic> {
        self.find_function(name).ok_or_else(|| {
            let names = (0..self.function_count()).map(|index| self.function_name(index));
            Diagnostic::error(format!("{} has no function `{name}`", self.name)).suggest(name, names)
        })
    }

    /// Reads one function. Unknown opcodes are kept without a warning: see [`Function::unknown_opcodes`].
    pub fn function(
        &self,
        index: usize,
        target: &Target,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Function, Diagnostic> {
        let (document, source) = (self.document(index), self.source(index)?);
        let mut function = read::function(self, index, &source, target, warnings).map_err(|fault| {
            let is_last_line =
                !source.text.get(fault.span.end..).unwrap_or_default().trim_end().contains('\n');
            match document.is_open {
                true if is_last_line => fault.help("the file ends here: was it cut short?"),
                true => fault.help("the file has no final `...`: was it cut short?"),
                false => fault,
            }
            .in_source(&source)
        })?;
        if let Some(ir) = self.ir() {
            match self.ir_index.get_or_init(|| IrIndex::new(ir)).facts(ir, &function.name) {
                Some(facts) => function.ir = facts,
                None => {
                    let message = format!("the IR module has no function `{}`", function.name);
                    warnings.push(Diagnostic::warning(message).at(&source, document.name_span(&source.text)));
                }
            }
        }
        Ok(function)
    }

    /// Appends a function's YAML document.
    pub fn print_function(&self, function: &Function, target: &Target, out: &mut String) {
        out.reserve(function.source.text.len() + 64);
        print::function(function, target, out);
    }

    /// The whole file: the IR module, then the printed functions.
    #[cfg(any(test, feature = "internals"))]
    pub fn assemble(&self, functions: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let mut out: String = self.print_ir().collect();
        functions.into_iter().for_each(|function| out.push_str(function.as_ref()));
        out
    }

    /// The parts of the output that come before the functions.
    pub fn print_ir(&self) -> impl Iterator<Item = &str> {
        self.ir().into_iter().flat_map(|ir| ["--- |\n", ir, "...\n"])
    }

    pub(super) fn document(&self, index: usize) -> &Document {
        &self.documents.functions[index]
    }

    pub(super) fn at_name(&self, diagnostic: Diagnostic, index: usize) -> Diagnostic {
        match self.source(index) {
            Ok(source) => diagnostic.at(&source, self.document(index).name_span(&source.text)),
            Err(error) => error,
        }
    }

    pub(super) fn ir(&self) -> Option<&str> {
        self.documents.ir.as_deref()
    }

    /// The first thing that `find` finds in any part of the file, comments included.
    pub(crate) fn search<T>(&self, find: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Diagnostic> {
        let mut reader = self.store.reader(0);
        let mut parts = Parts::new(&self.name, &mut reader);
        while let Some(part) = parts.next_part()? {
            if let Some(found) = find(part.text) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The first call takes a pass over every function. Words that none of these targets has may be left out.
    pub(super) fn words(&self, targets: &[&Target]) -> Result<Arc<Words>, Diagnostic> {
        if let Some(words) = self.words.get() {
            return Ok(words.clone());
        }
        let mut words = Words::default();
        for index in 0..self.function_count() {
            words.add(&self.source(index)?.text[self.document(index).range()], targets);
        }
        let words = Arc::new(words);
        Ok(if words.are_complete() { self.words.get_or_init(|| words).clone() } else { words })
    }

    /// The first call takes a pass over every function.
    pub(super) fn dialect(&self, target: &Target) -> Result<Arc<Dialect>, Diagnostic> {
        let mut known = self.dialect.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, dialect)) = known.as_ref().filter(|(name, _)| *name == target.info().name) {
            return Ok(dialect.clone());
        }
        let dialect = Arc::new(Dialect::infer(&*self.words(&[target])?, target));
        *known = Some((target.info().name.clone(), dialect.clone()));
        Ok(dialect)
    }

    pub(super) fn source(&self, index: usize) -> Result<Arc<Source>, Diagnostic> {
        let document = self.document(index);
        let text = self.text_at(document.start..document.start + document.length() as u64)?;
        Ok(Source::part(&self.name, text, document.line))
    }
}

/// A module that is being written, and need not fit in memory.
pub struct Growing<'a> {
    name: &'a str,
    text: Spool,
}

impl<'a> Growing<'a> {
    pub fn new(name: &'a str) -> Self {
        Self { name, text: Spool::default() }
    }

    pub fn push(&mut self, text: &str) -> Result<(), Diagnostic> {
        self.text.push(text.as_bytes()).map_err(|error| cannot_keep(self.name, &error))
    }

    pub fn finish(self) -> Result<Module, Diagnostic> {
        let store = self.text.finish().and_then(Store::spooled);
        Module::stored(self.name.to_owned(), store.map_err(|error| cannot_keep(self.name, &error))?)
    }
}

fn cannot_keep(name: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write the new text of {name}: {error}"))
}

/// Keeps a copy of what is read through it.
struct Tee<'a> {
    input: &'a mut dyn Read,
    copy: Spool,
}

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.copy.push(&buffer[..count]).map(|()| count)
    }
}
