//! A checked pass, ready to be compiled: names are slots and indices, and target names are ids.
//!
//! A value is *bulky* if its type can hold a collection. The compiler must know how long those are held.

use std::sync::{Arc, OnceLock};

use super::builtins::Native;
use super::facts::{Deferred, Schema};
use super::syntax::ast::{Operator, RoutineKind, Span, Word};
use super::value::{Plain, Value};
use crate::diagnostic::{Diagnostic, Source};
use crate::mir::{InstrFlags, RegFlags};
use crate::target::{Opcode, OpcodeSet};

/// A rule file with its imports, checked against one target.
pub struct Program {
    pub name: String,
    /// The name of the LLVM pass whose work it does.
    pub replaces: Option<String>,
    pub sources: Vec<Arc<Source>>,
    pub routines: Vec<Routine>,
    pub globals: Vec<Global>,
    pub schema: Schema,
    /// The names of the `param`s.
    pub parameters: Vec<String>,
    /// The pass's strategy. A library has none.
    pub strategy: Option<Body>,
    /// The routines that the strategy and the globals call.
    pub roots: Vec<usize>,
    /// Those that the globals call.
    pub initialisers: Vec<usize>,
    /// The rules of each `each`, with the places at which it names them.
    pub choices: Vec<Vec<(usize, Span)>>,
}

pub struct Routine {
    pub name: String,
    pub span: Span,
    pub kind: RoutineKind,
    pub debug: bool,
    pub cached: bool,
    /// For each parameter, whether it is bulky.
    pub bulky_parameters: Vec<bool>,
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
    /// The only opcodes that a rule's first argument can have, if its pattern limits them.
    pub opcodes: Option<OpcodeTest>,
    pub body: Body,
}

/// An expression, with the number of local slots that it needs.
#[derive(Default)]
pub struct Body {
    pub slots: usize,
    pub expr: Expr,
}

/// A constant, a fact, a parameter, or the first value of a piece of state.
pub struct Global {
    pub is_state: bool,
    pub is_bulky: bool,
    pub initial: Body,
    pub value: OnceLock<Value>,
    pub deferred: Option<Deferred>,
}

/// A final `bool` says whether the result is bulky.
#[derive(Default)]
pub enum Expr {
    #[default]
    Nothing,
    Value(Value),
    Local(usize),
    State(usize),
    Constant(usize, Span),
    /// Converts the deferred fact of this global.
    Fact(usize, Span),
    /// A list, a tuple or a record.
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Format(Vec<Expr>),
    Field(Box<Expr>, usize, bool),
    Index(Box<[Expr; 2]>, Span, bool),
    Unwrap(Box<Expr>, Span),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>, Span),
    HasOpcode(Box<Expr>, Box<OpcodeTest>),
    Call(usize, Vec<Expr>, Span, bool),
    Native(Native, Vec<Expr>, Span, bool),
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
    pub native: Native,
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
    Match(Expr, Vec<Pattern>),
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

pub enum Step {
    Field(usize),
    /// An index of a list or a key of a map, with the value that a missing key starts from.
    Key(Expr, Option<Value>),
}

/// A choice of opcodes.
#[derive(Clone, Default)]
pub struct OpcodeTest {
    pub opcodes: Vec<Opcode>,
    pub sets: Vec<OpcodeSet>,
}

/// Matches one instruction.
pub struct Pattern {
    pub opcode: OpcodePattern,
    pub flags: InstrFlags,
    pub results: Vec<OperandPattern>,
    pub inputs: Vec<OperandPattern>,
}

pub enum OpcodePattern {
    Among(OpcodeTest),
    Dynamic(Capture),
}

pub struct OperandPattern {
    pub flags: RegFlags,
    pub shape: Shape,
}

pub enum Shape {
    /// Any operand, as an `operand`.
    Operand(Capture),
    /// All the operands that are left.
    Rest(Capture),
    Register(Capture, Capture),
    Int(Capture),
    Block(Capture),
    Slot(Capture),
    SubReg(Capture),
}

/// What a pattern does with a value that it finds.
pub enum Capture {
    Ignore,
    Bind(usize),
    Equal(Expr),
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

impl Routine {
    pub fn is_rule(&self) -> bool {
        self.kind == RoutineKind::Rule
    }
}

impl Binder {
    pub fn is_bulky(&self) -> bool {
        match self {
            Self::Slot(variable) => variable.is_bulky,
            Self::Tuple(parts) => parts.iter().any(Self::is_bulky),
        }
    }
}

impl Pattern {
    /// From the opcode to the last input, each with whether it captures a whole operand.
    pub fn captures(&self) -> Vec<(&Capture, bool)> {
        let mut captures = Vec::new();
        if let OpcodePattern::Dynamic(capture) = &self.opcode {
            captures.push((capture, false));
        }
        for operand in self.results.iter().chain(&self.inputs) {
            match &operand.shape {
                Shape::Operand(it) => captures.push((it, true)),
                Shape::Register(reg, sub) => captures.extend([(reg, false), (sub, false)]),
                Shape::Rest(it) | Shape::Int(it) | Shape::Block(it) | Shape::Slot(it) | Shape::SubReg(it) => {
                    captures.push((it, false))
                }
            }
        }
        captures
    }
}

impl Expr {
    /// Its value, if it is a literal `T`.
    pub fn literal<T: Plain>(&self) -> Option<T> {
        if let Self::Value(value) = self { value.try_get() } else { None }
    }
}

impl OpcodeTest {
    #[inline]
    pub fn admits(&self, opcode: Opcode) -> bool {
        self.opcodes.iter().any(|it| it.0 == opcode.0) || self.sets.iter().any(|set| set.contains(opcode))
    }
}

impl Program {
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
