//! A rule file as written, before any name is resolved.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::encoded::{Packed, file_being_decoded};
pub use super::word::Word;

/// A range of bytes in one of the files of a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    #[serde(skip, default = "file_being_decoded")]
    pub file: usize,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn to(self, other: Self) -> Self {
        Self { end: other.end, ..self }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Name {
    pub text: Word,
    pub span: Span,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct File {
    /// First, so that they can be decoded without the rest.
    pub imports: Vec<Import>,
    pub passes: Vec<Pass>,
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    pub globals: Vec<Global>,
    pub routines: Vec<Routine>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Import {
    pub path: Name,
    /// Empty if it is for every target.
    pub families: Vec<Name>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Pass {
    pub name: Name,
    pub families: Vec<Name>,
    pub replaces: Option<Name>,
    pub body: Vec<Stmt>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub name: Name,
    pub fields: Vec<Parameter>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Enum {
    pub name: Name,
    pub variants: Vec<Name>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Global {
    pub kind: GlobalKind,
    pub declaration: Parameter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GlobalKind {
    Const,
    Fact,
    Param,
    State,
    DebugState,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Name,
    pub ty: TypeName,
    pub default: Option<Expr>,
}

/// A function, an action or a rule.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Routine {
    pub kind: RoutineKind,
    pub modifiers: Vec<Name>,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub result: Option<TypeName>,
    /// Whether it is written like a rule, with a `do`.
    pub has_do: bool,
    /// The name that its first condition matches against a pattern.
    pub subject: Option<Word>,
    pub code: Option<Packed>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Code {
    /// A rule's `match` and `where` parts.
    pub conditions: Vec<Clause>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RoutineKind {
    Fn,
    Action,
    Rule,
}

impl Routine {
    pub fn is(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|name| name.text == modifier)
    }
}

/// A type. Lists, maps, tuples and optionals go by the names `[]`, `[:]`, `()` and `?`.
#[derive(Debug, Serialize, Deserialize)]
pub struct TypeName {
    pub name: Name,
    pub arguments: Vec<TypeName>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Stmt {
    Bind {
        mutable: bool,
        binder: Binder,
        ty: Option<TypeName>,
        value: Expr,
    },
    Assign {
        place: Expr,
        operator: Option<Operator>,
        value: Expr,
    },
    For(Query, Vec<Stmt>),
    While(Span, Vec<Clause>, Vec<Stmt>),
    Repeat(Span, Option<Expr>, Vec<Stmt>),
    Each(Vec<Name>, Option<Expr>),
    /// `require` or `ensure`. It fails if the clauses can be met.
    Demand {
        span: Span,
        at_end: bool,
        violation: Vec<Clause>,
        message: Expr,
    },
    Break(Span),
    Continue(Span),
    Return(Span, Option<Expr>),
    Expr(Expr),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Binder {
    Name(Name),
    Tuple(Span, Vec<Binder>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Query {
    pub span: Span,
    pub clauses: Vec<Clause>,
    /// Each key, and whether it descends.
    pub order: Vec<(Expr, bool)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Clause {
    Let(Binder, Expr),
    Some(Binder, Expr),
    /// A test, a pattern match or a generator: which, depends on the names in scope.
    Expr(Expr),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ExprKind {
    Int(i64),
    Float(f64),
    Bool(bool),
    None,
    Whole,
    Text(String),
    /// A text with values in braces.
    Format(Vec<Expr>),
    Name(Word),
    Register(String),
    /// `%class.gr32` and the like: the kind and the name.
    TargetName(String, String),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    /// A list, or with a value a map, with an entry for each solution of a query.
    Collect {
        item: Box<Expr>,
        value: Option<Box<Expr>>,
        query: Query,
    },
    Call(Name, Vec<(Option<Name>, Expr)>),
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Unwrap(Box<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Invert(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    If(Vec<(Vec<Clause>, Expr)>, Option<Box<Expr>>),
    Case(Box<Expr>, Vec<Arm>),
    Any(Vec<Clause>),
    All(Vec<Clause>, Box<Expr>),
    Closure(Binder, Box<Expr>, Box<Expr>),
    Block(Vec<Stmt>),
    Quote(Vec<Line>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    Is,
    Default,
    Range,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Arm {
    pub alternatives: Vec<Expr>,
    pub guard: Vec<Clause>,
    pub body: Expr,
}

/// One quoted instruction.
#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    pub span: Span,
    pub results: Vec<Term>,
    pub opcodes: Vec<Term>,
    pub inputs: Vec<Term>,
    pub memory: Option<Term>,
}

/// An operand or an opcode in a quote.
#[derive(Debug, Serialize, Deserialize)]
pub struct Term {
    pub span: Span,
    pub flags: Vec<Name>,
    /// Absent in a bare `...`.
    pub atom: Option<Atom>,
    /// What follows dots: fields of a record, or a sub-register.
    pub path: Vec<Atom>,
    pub kind: Option<Name>,
    pub spread: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Atom {
    /// Written after a `?`.
    pub spliced: bool,
    pub expr: Expr,
}

impl Operator {
    /// Whether it only tests its operands.
    pub fn compares(self) -> bool {
        use Operator::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | In | NotIn)
    }
}

impl Clause {
    pub fn span(&self) -> Span {
        let (Self::Let(_, value) | Self::Some(_, value) | Self::Expr(value)) = self;
        value.span
    }
}

impl Expr {
    pub fn as_name(&self) -> Option<&str> {
        self.as_word().map(Word::as_str)
    }

    pub fn as_word(&self) -> Option<&Word> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }
}
