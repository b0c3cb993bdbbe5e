//! The checked code of a pass, which the compiler reads.

use serde::{Deserialize, Serialize};

use super::super::builtins::Builtin;
use super::super::syntax::ast::{Name, Operator, Span, Word};
use super::super::value::{Frozen, Plain, Value};
use super::{OpcodeTest, Pattern};
use crate::diagnostic::Diagnostic;
use crate::mir::{InstrFlags, RegFlags};

pub struct Trees {
    /// One for each routine.
    pub definitions: Vec<Definition>,
    /// The first value of each global.
    pub initials: Vec<Body>,
    pub strategy: Body,
    /// The routines that the strategy and the globals call.
    pub roots: Vec<usize>,
    /// The rules of each `each`, with the places at which it names them.
    pub choices: Vec<Vec<(usize, Span)>>,
    /// The constants, facts, parameters and pieces of state that nothing names.
    pub unnamed: Vec<Name>,
    /// Warnings of what is allowed, but likely a slip.
    pub doubts: Vec<Diagnostic>,
}

pub struct Definition {
    pub cached: bool,
    /// For each parameter, whether it is bulky.
    pub bulky_parameters: Vec<bool>,
    /// Whether it is a rule whose first argument may be an instruction or a block, which an edit can remove.
    pub is_guarded: bool,
    /// How many expressions it has.
    pub size: usize,
    /// What must hold for a rule to fire.
    pub conditions: Vec<Clause>,
    /// For each condition, its place and the number of slots that are bound before it.
    pub outline: Vec<(Span, usize)>,
    /// The names of those slots.
    pub variables: Vec<Word>,
    /// The routines that it calls.
    pub calls: Vec<usize>,
    pub body: Body,
}

/// An expression, with the number of local slots that it needs.
#[derive(Default)]
pub struct Body {
    pub slots: usize,
    pub expr: Expr,
}

/// A final `bool` says whether the result is bulky.
#[derive(Default)]
pub enum Expr {
    #[default]
    Nothing,
    Value(Frozen),
    Local(usize),
    State(usize),
    Constant(usize, Span),
    /// Converts the deferred fact of this global.
    Fact(usize, Span),
    /// A list, a tuple or a record.
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Format(Box<[Expr]>, Span),
    Field(Box<Expr>, usize, bool),
    Index(Box<[Expr; 2]>, Span, bool),
    Unwrap(Box<Expr>, Span),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>, Span),
    HasOpcode(Box<Expr>, Box<OpcodeTest>),
    Call(usize, Vec<Expr>, Span, bool),
    Native(&'static Builtin, Vec<Expr>, Span, bool),
    Update(Box<Update>),
    Collect(Box<Collect>),
    Any(Vec<Clause>),
    Closure(Binder, Box<[Expr; 2]>, Span),
    Template(Vec<Draft>),
    /// The first branch whose clauses can be met. The last has none, unless there is no `else`.
    If(Vec<(Vec<Clause>, Expr)>),
    Block(Vec<Expr>),
    Bind(Binder, Box<Expr>),
    Assign(Box<Path>, Option<Operator>, Box<Expr>, Span),
    For(Box<Query>, Box<Expr>),
    While(Vec<Clause>, Box<Expr>, Span),
    Repeat(Option<Box<Expr>>, Box<Expr>, Span),
    /// Tries rules in turn on each item of a list, or without one on each instruction.
    Each(Vec<usize>, Option<Box<Expr>>, Span),
    Demand(Box<Demand>),
    Fail(&'static str, Span),
    Break,
    Continue,
    Return(Box<Expr>),
}

/// A call of a built-in that changes the variable given as its first argument.
pub struct Update {
    pub builtin: &'static Builtin,
    pub path: Path,
    /// Those after the first.
    pub arguments: Vec<Expr>,
    pub span: Span,
    pub is_bulky: bool,
}

pub enum Binder {
    Slot(Variable),
    Tuple(Vec<Binder>),
}

pub struct Variable {
    pub slot: usize,
    pub is_mutable: bool,
    pub is_bulky: bool,
}

pub enum Clause {
    Test(Expr),
    Let(Binder, Expr),
    Some(Binder, Expr),
    /// Draws from a list or a set or, with `entries`, from a map.
    Draw {
        binder: Binder,
        from: Expr,
        entries: bool,
        span: Span,
    },
    Count(Binder, Box<[Expr; 2]>, Span),
    /// For each line a pattern, and its place with the number of variables before it.
    Match(Expr, Vec<Pattern>, Box<[(Span, usize)]>),
}

pub struct Query {
    pub span: Span,
    pub clauses: Vec<Clause>,
    pub order: Vec<(Expr, bool)>,
    /// The slots that the clauses bind.
    pub slots: std::ops::Range<usize>,
}

pub struct Collect {
    pub query: Query,
    pub item: Expr,
    pub into: Collection,
}

pub enum Collection {
    List,
    /// With the expression for each key's value.
    Map(Expr),
    First,
}

pub struct Demand {
    pub violation: Vec<Clause>,
    pub message: Expr,
    /// The slot of the instruction or block to point at.
    pub witness: Option<usize>,
    /// Whether a violation is the fault of the input, not of the pass.
    pub of_input: bool,
    pub span: Span,
}

/// A variable, or a part of one, that can be changed.
pub struct Path {
    pub is_state: bool,
    pub slot: usize,
    pub steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
pub enum Step<K = Expr> {
    Field(usize),
    /// An index of a list or a key of a map, with the value that a missing key starts from.
    Key(K, Option<Frozen>),
}

/// One line of a template.
pub enum Draft {
    Instr(Box<InstrDraft>),
    /// Code, or a list of code, made elsewhere.
    Splice(Expr),
}

pub struct InstrDraft {
    pub opcode: Expr,
    pub flags: InstrFlags,
    pub operands: Vec<OperandDraft>,
    pub memory: Option<Expr>,
    pub span: Span,
}

pub struct OperandDraft {
    pub flags: RegFlags,
    pub value: Expr,
    pub sub: Option<Expr>,
}

impl Binder {
    pub fn is_bulky(&self) -> bool {
        match self {
            Self::Slot(variable) => variable.is_bulky,
            Self::Tuple(parts) => parts.iter().any(Self::is_bulky),
        }
    }
}

impl Expr {
    pub fn of(value: impl Into<Value>) -> Self {
        Self::Value(Frozen::new(value))
    }

    /// Its value, if it is a literal `T`.
    pub fn literal<T: Plain>(&self) -> Option<T> {
        if let Self::Value(value) = self { value.try_get() } else { None }
    }
}
