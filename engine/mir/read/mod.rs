//! Reads machine functions: first the YAML around the body, then the body, by hand and in one pass.

mod block;
mod documents;
mod encoding;
mod ending;
mod header;
mod instr;
mod ir;
mod lexer;
mod listed;
mod opaque;
mod operand;
mod parts;
mod quick;
mod register;
mod spelt;

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

pub use documents::{Document, Documents};
pub use encoding::decode;
pub use instr::CLAUSES;
pub use parts::{Parts, cannot_read, check_size};

use super::dialect::Dialect;
use super::fault::{Fault, Parsed};
use super::yaml::{self, Node, Value};
use super::{BlockId, Function, Module};
use crate::diagnostic::{Diagnostic, Source};
use crate::target::{Opcode, Target};

/// `llc` writes this key since LLVM 21. With it, a function is taken to be in today's spelling until it
/// shows otherwise, which spares a pass over the file.
pub(super) const RECENT_KEY: &str = "hasEHContTarget";

pub fn function(
    module: &Module,
    index: usize,
    source: &Arc<Source>,
    target: &Target,
    warnings: &mut Vec<Diagnostic>,
) -> Parsed<Function> {
    let document = module.document(index);
    let inferred = || module.dialect(target).map_err(|diagnostic| Fault { diagnostic, span: 0..0 });
    let listed = listed::Listed::find(&source.text, document.range());
    let hole = listed.as_ref().map_or(0..0, |listed| listed.range.clone());
    let root = yaml::parse_around(&source.text, document.range(), hole, &module.repeats)?;
    let is_recent = root.get(RECENT_KEY).is_some();
    let dialect = if is_recent { Arc::default() } else { inferred()? };
    let mut function = Function::default();
    function.name = module.function_name(index).to_owned();
    function.source = source.clone();
    function.offset = document.range().start as u32;

    let mut parser = Parser::new(&mut function, target, &dialect);
    parser.is_recent = is_recent;
    parser.listed_registers(&source.text, listed.as_ref().map_or(&[], |listed| &listed.items))?;
    let mut doubts = parser.header(&root, &source.text, &module.repeats)?;
    match root.get("body") {
        Some(body) => parser.body_scalar(&source.text, body, document.is_open)?,
        None if document.is_open => {
            let end = source.text.trim_end().len();
            return Err(Fault::new(
                format!("the function `{}` has no body", module.function_name(index)),
                end..end,
            ));
        }
        None => {}
    }
    parser.block_references(&root)?;
    if document.is_open {
        doubts.extend(parser.doubt_ending(&root, &source.text));
    }
    function.written.dialect = if parser.met_older { inferred()? } else { dialect };
    warnings.extend(doubts.into_iter().map(|fault| fault.in_source(source)));
    Ok(function)
}

struct Parser<'a> {
    /// The file up to the end of the body, or a body that had to be decoded.
    text: &'a str,
    at: usize,
    /// For a decoded body, the byte of the source that stands for all of it.
    origin: Option<usize>,
    function: &'a mut Function,
    target: &'a Target,
    dialect: &'a Dialect,
    is_recent: bool,
    met_older: bool,
    /// The latest operand had a type.
    gave_type: bool,
    /// So far, the instruction has no tie, and no explicit operand after an implicit one.
    is_regular: bool,
    /// Some of the opcodes whose regular instructions stay as they are written.
    settled: [Option<Opcode>; instr::SETTLED],
    numbered: Vec<register::Mention>,
    /// Named registers, until the numbered ones are all known.
    named: IndexMap<&'a str, register::Named, FxBuildHasher>,
    /// The mentions of blocks that were not yet defined.
    forward: Vec<(BlockId, Range<usize>)>,
    tails: quick::Tails<'a>,
    table_ids: OnceCell<FxHashSet<u32>>,
    constant_ids: OnceCell<FxHashSet<u32>>,
}

impl<'a> Parser<'a> {
    fn new(function: &'a mut Function, target: &'a Target, dialect: &'a Dialect) -> Self {
        Self {
            text: "",
            at: 0,
            origin: None,
            function,
            target,
            dialect,
            is_recent: false,
            met_older: false,
            gave_type: false,
            is_regular: true,
            settled: [None; _],
            numbered: Vec::new(),
            named: IndexMap::default(),
            forward: Vec::new(),
            tails: quick::Tails::default(),
            table_ids: OnceCell::new(),
            constant_ids: OnceCell::new(),
        }
    }

    fn body_scalar(&mut self, source: &'a str, body: &'a Node, is_open: bool) -> Parsed<()> {
        match &body.value {
            Value::Literal(_) => (self.text, self.at) = (&source[..body.span.end], body.span.start),
            Value::Scalar(text) => (self.text, self.origin) = (text, Some(body.span.start)),
            Value::Null => {}
            _ => return Err(body.fault("expected `|` and then the blocks of the function")),
        }
        let read = self.body().and_then(|()| self.finish_registers());
        read.map_err(|fault| match self.origin {
            Some(origin) => {
                let line =
                    self.text.as_bytes().iter().take(fault.span.start).filter(|&&it| it == b'\n').count();
                Fault { span: origin..origin + 1, ..fault }
                    .help(format!("this is in line {} of the body", line + 1))
            }
            None => fault,
        })?;
        if is_open && self.origin.is_none() && source[body.span.end..].bytes().all(|it| it == b' ') {
            self.check_last_line(source)?;
        }
        Ok(())
    }

    /// The byte of the source for a byte of the text.
    fn offset(&self, at: usize) -> Option<u32> {
        Some(self.origin.unwrap_or(at) as u32)
    }
}
