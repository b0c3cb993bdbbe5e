//! A MIR file: an optional IR module and machine functions, each of which is read only when asked for.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::dialect::{Dialect, Words};
use super::ir::IrIndex;
use super::read::{self, Document, Documents};
use super::{Function, print};
use crate::diagnostic::{Diagnostic, Source};
use crate::target::Target;

#[derive(Debug)]
pub struct Module {
    source: Arc<Source>,
    documents: Documents,
    ir_index: OnceLock<IrIndex>,
    /// With the name of the target for which it was inferred.
    dialect: Mutex<Option<(String, Arc<Dialect>)>>,
}

impl Module {
    /// Splits a file into its documents, and reads only the names of the functions.
    pub fn read(source: Arc<Source>) -> Result<Self, Diagnostic> {
        let documents = Documents::split(&source.text).map_err(|fault| fault.in_source(&source))?;
        Ok(Self { source, documents, ir_index: OnceLock::new(), dialect: Mutex::new(None) })
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn function_count(&self) -> usize {
        self.documents.functions.len()
    }

    pub fn function_name(&self, index: usize) -> &str {
        &self.documents.functions[index].name
    }

    /// Reads one function. Unknown opcodes are kept without a warning: see [`Function::unknown_opcodes`].
    pub fn function(
        &self,
        index: usize,
        target: &Target,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Function, Diagnostic> {
        let document = self.document(index);
        let mut function = read::function(self, document, target, warnings).map_err(|fault| {
            let is_last_line =
                !self.source.text.get(fault.span.end..).unwrap_or_default().trim_end().contains('\n');
            match document.is_open {
                true if is_last_line => fault.help("the file ends here: was it cut short?"),
                true => fault.help("the file has no final `...`: was it cut short?"),
                false => fault,
            }
            .in_source(&self.source)
        })?;
        if let Some(ir) = self.ir() {
            match self.ir_index.get_or_init(|| IrIndex::new(ir)).facts(ir, &function.name) {
                Some(facts) => function.ir = facts,
                None => {
                    let message = format!("the IR module has no function `{}`", function.name);
                    warnings.push(Diagnostic::warning(message).at(&self.source, document.name_span.clone()));
                }
            }
        }
        Ok(function)
    }

    /// Appends a function's YAML document.
    pub fn print_function(&self, function: &Function, target: &Target, out: &mut String) {
        let read =
            self.documents.functions.binary_search_by_key(&(function.offset as usize), |it| it.range.start);
        out.reserve(read.map_or(0, |index| self.document(index).range.len() + 64));
        print::function(function, target, out);
    }

    /// The whole file: the IR module, then the printed functions.
    pub fn assemble(&self, functions: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let mut out = String::with_capacity(self.source.text.len() + 64);
        out.extend(self.print_ir());
        functions.into_iter().for_each(|function| out.push_str(function.as_ref()));
        out
    }

    /// The parts of the output that come before the functions.
    pub fn print_ir(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.ir().into_iter().flat_map(print::ir_module)
    }

    pub(super) fn document(&self, index: usize) -> &Document {
        &self.documents.functions[index]
    }

    pub(super) fn ir(&self) -> Option<&str> {
        self.documents.ir(&self.source.text)
    }

    pub(super) fn words(&self) -> Words<'_> {
        Words::of(self.documents.functions.iter().map(|document| &self.source.text[document.range.clone()]))
    }

    /// The first call takes a pass over every function.
    pub(super) fn dialect(&self, target: &Target) -> Arc<Dialect> {
        let mut known = self.dialect.lock().unwrap_or_else(PoisonError::into_inner);
        known.take_if(|(name, _)| *name != target.info().name);
        let infer = || (target.info().name.clone(), Arc::new(Dialect::infer(&self.words(), target)));
        Arc::clone(&known.get_or_insert_with(infer).1)
    }
}
