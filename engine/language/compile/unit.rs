//! A compiled routine, constant or pass, before it joins the others.

use serde::{Deserialize, Serialize};

use super::super::syntax::ast::Span;
use super::super::syntax::with_file;
use super::super::value::Value;
use super::{Label, Op, Register};

/// Its labels start at zero, and its own registers just after those of the globals: first the literals, then the frame.
#[derive(Serialize, Deserialize)]
pub struct Unit {
    pub ops: Vec<Op>,
    /// The place in the rules of each operation.
    pub spans: Vec<OpSpan>,
    pub literals: Vec<Value>,
    pub frame_size: u32,
    pub entry: Label,
    pub parameters: Box<[Register]>,
}

/// A span that is encoded with the number of its file.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct OpSpan(#[serde(with = "with_file")] pub Span);
