//! A checked pass, ready to run: names are slots and indices, and target names are ids.
//!
//! A value is *bulky* if its type can hold a collection. The compiler must know how long those are held.

mod pattern;
mod tree;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::facts::{Deferred, Schema};
use super::syntax::ast::{RoutineKind, Span};
use super::syntax::with_file;
use super::value::Frozen;
use crate::diagnostic::{Diagnostic, Source};
pub use pattern::*;
pub use tree::*;

/// A rule file with its imports, checked against one target.
pub struct Program {
    pub sources: Vec<Arc<Source>>,
    /// The warnings that a run should give too, since its result may be wrong.
    pub doubts: Vec<Diagnostic>,
    pub header: Header,
    pub code: Code,
}

/// What a running pass needs to know of itself.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    /// The name of the LLVM pass whose work it does.
    pub replaces: Option<String>,
    /// A library has no strategy.
    pub is_library: bool,
    pub routines: Vec<Routine>,
    pub globals: Vec<Global>,
    pub schema: Schema,
    /// The names of the `param`s.
    pub parameters: Vec<String>,
}

pub enum Code {
    Trees(Trees),
    /// Each unit as the build has compiled and encoded it.
    Precompiled(Vec<&'static [u8]>),
}

#[derive(Serialize, Deserialize)]
pub struct Routine {
    pub name: String,
    #[serde(with = "with_file")]
    pub span: Span,
    pub kind: RoutineKind,
    pub debug: bool,
    /// Whether it can be called while it runs: by itself, or in computing a constant that it asks for.
    pub may_recur: bool,
    /// The only opcodes that a rule's first argument can have, if its pattern limits them.
    pub opcodes: Option<OpcodeTest>,
}

/// A constant, a fact, a parameter, or a piece of state.
#[derive(Serialize, Deserialize)]
pub struct Global {
    pub is_state: bool,
    pub is_bulky: bool,
    /// Code that is compiled once this is set has it as a literal.
    #[serde(skip)]
    pub value: OnceLock<Frozen>,
    pub deferred: Option<Deferred>,
}

impl Routine {
    pub fn is_rule(&self) -> bool {
        self.kind == RoutineKind::Rule
    }
}

impl std::ops::Deref for Program {
    type Target = Header;

    fn deref(&self) -> &Header {
        &self.header
    }
}

impl Program {
    /// Only shipped passes are.
    pub(crate) fn is_precompiled(&self) -> bool {
        matches!(self.code, Code::Precompiled(_))
    }

    /// `file:line`
    pub fn place(&self, span: Span) -> String {
        let source = &self.sources[span.file];
        format!("{}:{}", source.name, source.line_of(span.start as usize))
    }

    /// Adds a place in the rules to a message.
    pub fn point(&self, diagnostic: Diagnostic, span: Span, label: &str) -> Diagnostic {
        diagnostic.labelled(&self.sources[span.file], span.range(), label)
    }
}
