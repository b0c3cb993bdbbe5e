//! The types of the rule language, and how they fit into each other.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    pub kind: Kind,
    pub parts: Parts,
}

/// Copies of a type share them. Most types have none, and take no memory for them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parts(Option<Arc<[Type]>>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// The type of no value, such as an item of `[]`. It fits every type.
    Never,
    /// The result of a statement.
    Nothing,
    Bool,
    Int,
    Float,
    Text,
    Lanes,
    Opcode,
    Class,
    Reg,
    SubReg,
    Block,
    Instr,
    Operand,
    Slot,
    Point,
    Place,
    /// An instruction that stands in no block.
    Draft,
    Optional,
    List,
    Map,
    Set,
    Queue,
    Partition,
    Spans,
    Tuple,
    /// A record or an enum, by its number and its name.
    Record(usize, Arc<str>),
    Enum(usize, Arc<str>),
    /// A type variable: one capital letter.
    Variable(char),
}

/// The types that have a name, with the number of their arguments.
pub const NAMED: [(&str, Kind, usize); 20] = [
    ("bool", Kind::Bool, 0),
    ("int", Kind::Int, 0),
    ("float", Kind::Float, 0),
    ("text", Kind::Text, 0),
    ("lanes", Kind::Lanes, 0),
    ("opcode", Kind::Opcode, 0),
    ("class", Kind::Class, 0),
    ("reg", Kind::Reg, 0),
    ("subreg", Kind::SubReg, 0),
    ("block", Kind::Block, 0),
    ("instr", Kind::Instr, 0),
    ("operand", Kind::Operand, 0),
    ("slot", Kind::Slot, 0),
    ("point", Kind::Point, 0),
    ("place", Kind::Place, 0),
    ("draft", Kind::Draft, 0),
    ("set", Kind::Set, 1),
    ("queue", Kind::Queue, 1),
    ("partition", Kind::Partition, 1),
    ("spans", Kind::Spans, 2),
];

/// What a routine or a built-in takes and gives.
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
}

/// What the variables of a generic signature stand for in one call.
pub type Bindings = SmallVec<[(char, Type); 2]>;

impl Deref for Parts {
    type Target = [Type];

    fn deref(&self) -> &[Type] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Self { kind, parts: Parts(None) }
    }
}

impl Type {
    pub fn of(kind: Kind, parts: impl IntoIterator<Item = Self, IntoIter: ExactSizeIterator>) -> Self {
        let parts = parts.into_iter();
        Self { kind, parts: Parts((parts.len() > 0).then(|| parts.collect())) }
    }

    pub fn list(self) -> Self {
        Self::of(Kind::List, [self])
    }

    /// Optionals do not nest: `none` is the one missing value.
    pub fn optional(self) -> Self {
        if self.kind == Kind::Optional { self } else { Self::of(Kind::Optional, [self]) }
    }

    /// The type without its `?`.
    pub fn present(&self) -> &Self {
        if self.kind == Kind::Optional { &self.parts[0] } else { self }
    }

    /// What a generator draws from a value of this type.
    pub fn item(&self) -> Option<Self> {
        match self.kind {
            Kind::List | Kind::Set => Some(self.parts[0].clone()),
            Kind::Map => Some(Self { kind: Kind::Tuple, parts: self.parts.clone() }),
            _ => None,
        }
    }

    /// The least type that holds the values of both.
    pub fn join(&self, other: &Self) -> Option<Self> {
        match (&self.kind, &other.kind) {
            (Kind::Never, _) => Some(other.clone()),
            (_, Kind::Never) => Some(self.clone()),
            (Kind::Nothing, Kind::Optional) | (Kind::Optional, Kind::Nothing) => None,
            (Kind::Optional, _) | (_, Kind::Optional) => {
                Some(self.present().join(other.present())?.optional())
            }
            _ if self.kind != other.kind || self.parts.len() != other.parts.len() => None,
            _ if self.parts.is_empty() => Some(self.clone()),
            _ => {
                let parts = self.parts.iter().zip(other.parts.iter()).map(|(ours, theirs)| ours.join(theirs));
                Some(Self::of(self.kind.clone(), parts.collect::<Option<Vec<_>>>()?))
            }
        }
    }

    pub fn fits(&self, wanted: &Self) -> bool {
        self == wanted || self.join(wanted).as_ref() == Some(wanted)
    }

    /// Whether a parameter of this type takes the argument, widening its variables as far as is needed.
    pub fn accepts(&self, argument: &Self, bindings: &mut Bindings) -> bool {
        match self.kind {
            _ if argument.kind == Kind::Never => true,
            _ if argument.kind == Kind::Nothing => false,
            Kind::Variable(letter) => match bindings.iter_mut().find(|(bound, _)| *bound == letter) {
                Some((_, bound)) => bound.join(argument).map(|joined| *bound = joined).is_some(),
                None => {
                    bindings.push((letter, argument.clone()));
                    true
                }
            },
            Kind::Optional => self.parts[0].accepts(argument.present(), bindings),
            _ => {
                self.kind == argument.kind
                    && self.parts.len() == argument.parts.len()
                    && self
                        .parts
                        .iter()
                        .zip(argument.parts.iter())
                        .all(|(ours, theirs)| ours.accepts(theirs, bindings))
            }
        }
    }

    pub fn substitute(&self, bindings: &Bindings) -> Self {
        match self.kind {
            Kind::Variable(letter) => bindings
                .iter()
                .find(|(bound, _)| *bound == letter)
                .map_or(Kind::Never.into(), |(_, ty)| ty.clone()),
            _ if self.parts.is_empty() => self.clone(),
            Kind::Optional => self.parts[0].substitute(bindings).optional(),
            _ => Self::of(self.kind.clone(), self.parts.iter().map(|part| part.substitute(bindings))),
        }
    }

    /// Whether the type, or any type inside it, is of such a kind.
    pub fn mentions(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        test(&self.kind) || self.parts.iter().any(|part| part.mentions(test))
    }

    /// What is left of `room` after one for each type that it is made of, if they fit.
    pub fn room_after(&self, room: usize) -> Option<usize> {
        self.parts.iter().try_fold(room.checked_sub(1)?, |room, part| part.room_after(room))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Int | Kind::Float)
    }

    pub fn is_ordered(&self) -> bool {
        use Kind::*;
        !self.mentions(&|kind| matches!(kind, Nothing | Draft | Map | Set | Queue | Partition | Spans))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.parts.iter().map(Self::to_string).collect();
        match &self.kind {
            Kind::Never => write!(out, "_"),
            Kind::Nothing => write!(out, "nothing"),
            Kind::Optional if self.parts[0].kind == Kind::Never => write!(out, "none"),
            Kind::Optional => write!(out, "{}?", parts[0]),
            Kind::List if self.parts[0].kind == Kind::Draft => write!(out, "code"),
            Kind::List | Kind::Map => write!(out, "[{}]", parts.join(": ")),
            Kind::Tuple => write!(out, "({})", parts.join(", ")),
            Kind::Record(_, name) | Kind::Enum(_, name) => write!(out, "{name}"),
            Kind::Variable(letter) => write!(out, "{letter}"),
            kind => {
                let name = NAMED.iter().find(|named| named.1 == *kind).map_or("", |named| named.0);
                if parts.is_empty() {
                    write!(out, "{name}")
                } else {
                    write!(out, "{name}<{}>", parts.join(", "))
                }
            }
        }
    }
}
