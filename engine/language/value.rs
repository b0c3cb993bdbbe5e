//! The values that rules compute with. A collection is shared until it is changed, so each is a plain value.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::containers::{Partition, Queue, Spans};
use super::types::{Kind, Type};
use crate::analysis::Point;
use crate::mir::{BlockId, Instr, InstrId, Operand, Reg, Slot};
use crate::rewrite::Place;
use crate::target::{Class, LaneMask, Opcode, SubReg};

pub type List = SmallVec<[Value; 3]>;
pub type Map = IndexMap<Value, Value, FxBuildHasher>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    Float(Float),
    Lanes(u64),
    Opcode(Opcode),
    Class(Class),
    Reg(Reg),
    SubReg(SubReg),
    Block(BlockId),
    Instr(InstrId),
    Slot(Slot),
    Point(Point),
    Place(Place),
    /// A variant of an enum, by its number among all the variants of the pass.
    Variant(u32),
    /// An operand of an instruction.
    OperandOf(InstrId, u32),
    /// An operand that belongs to no instruction.
    Operand(Unordered<Operand>),
    Draft(Unordered<Instr>),
    Text(Arc<String>),
    /// A list, a tuple or a record.
    List(Arc<List>),
    /// A map, or a set, whose values are all `None`. It keeps the order of insertion.
    Map(Unordered<Map>),
    Queue(Unordered<Queue>),
    Partition(Unordered<Partition>),
    Spans(Unordered<Spans>),
}

/// A number with a total order.
#[derive(Clone, Copy, Debug)]
pub struct Float(pub f64);

/// A shared value that can be compared for equality, but that sorting treats as a tie.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unordered<T>(pub Arc<T>);

/// Reads a part of a value that the checker has shown to be of one kind.
macro_rules! accessors {
    ($($name:ident: $variant:ident($inner:ident) => $result:expr, $ty:ty;)*) => {
        $(pub fn $name(&self) -> $ty {
            match self {
                Self::$variant($inner) => $result,
                other => other.mistyped(),
            }
        })*
    };
}

impl Value {
    accessors! {
        int: Int(number) => *number, i64;
        reg: Reg(reg) => *reg, Reg;
        subreg: SubReg(sub) => *sub, SubReg;
        opcode: Opcode(opcode) => *opcode, Opcode;
        text: Text(text) => text, &str;
        list: List(items) => items, &[Value];
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// An integer or a float, as a float.
    pub fn number(&self) -> f64 {
        match self {
            Self::Float(number) => number.0,
            other => other.int() as f64,
        }
    }

    /// The items of a list or a set.
    pub fn items(&self) -> impl Iterator<Item = &Self> {
        let (list, set) = match self {
            Self::Map(set) => (&[][..], Some(set.0.keys())),
            list => (list.list(), None),
        };
        list.iter().chain(set.into_iter().flatten())
    }

    pub fn list_mut(&mut self) -> &mut List {
        match self {
            Self::List(items) => Arc::make_mut(items),
            other => other.mistyped(),
        }
    }

    pub fn map_mut(&mut self) -> &mut Map {
        match self {
            Self::Map(map) => Arc::make_mut(&mut map.0),
            other => other.mistyped(),
        }
    }

    #[cold]
    pub fn mistyped(&self) -> ! {
        unreachable!("the checker let {self:?} through where another type was needed")
    }

    pub fn set(items: impl IntoIterator<Item = Self>) -> Self {
        items.into_iter().map(|item| (item, Self::None)).collect::<Map>().into()
    }

    /// What a variable of this type holds before anything is put in it, if the type has such a value.
    pub fn empty(ty: &Type) -> Option<Self> {
        Some(match ty.kind {
            Kind::Optional => Self::None,
            Kind::Bool => false.into(),
            Kind::Int => Self::Int(0),
            Kind::Float => 0.0.into(),
            Kind::Lanes => Self::Lanes(0),
            Kind::Text => "".into(),
            Kind::List => Self::List(Arc::default()),
            Kind::Map | Kind::Set => Self::Map(Unordered::default()),
            Kind::Queue => Self::Queue(Unordered::default()),
            Kind::Partition => Self::Partition(Unordered::default()),
            Kind::Spans => Self::Spans(Unordered::default()),
            _ => return None,
        })
    }
}

macro_rules! conversions {
    ($($from:ty: |$name:pat_param| $value:expr;)*) => {
        $(impl From<$from> for Value {
            fn from($name: $from) -> Self {
                $value
            }
        })*
    };
}

conversions! {
    (): |()| Self::None;
    bool: |truth| Self::Bool(truth);
    i64: |number| Self::Int(number);
    u32: |number| Self::Int(number.into());
    usize: |number| Self::Int(number as i64);
    f64: |number| Self::Float(Float(number + 0.0)); // The sum turns -0.0 into 0.0.
    LaneMask: |lanes| Self::Lanes(lanes.0);
    Opcode: |opcode| Self::Opcode(opcode);
    Class: |class| Self::Class(class);
    Reg: |reg| Self::Reg(reg);
    crate::mir::VReg: |reg| Self::Reg(Reg::Virt(reg));
    crate::target::PhysReg: |reg| Self::Reg(Reg::Phys(reg));
    SubReg: |sub| Self::SubReg(sub);
    BlockId: |block| Self::Block(block);
    InstrId: |id| Self::Instr(id);
    Slot: |slot| Self::Slot(slot);
    Point: |point| Self::Point(point);
    Place: |place| Self::Place(place);
    Operand: |operand| Self::Operand(Unordered(Arc::new(operand)));
    Instr: |instr| Self::Draft(Unordered(Arc::new(instr)));
    String: |text| Self::Text(Arc::new(text));
    &str: |text| text.to_owned().into();
    List: |items| Self::List(Arc::new(items));
    Map: |map| Self::Map(Unordered(Arc::new(map)));
    Spans: |spans| Self::Spans(Unordered(Arc::new(spans)));
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

impl<A: Into<Value>, B: Into<Value>> From<(A, B)> for Value {
    fn from((a, b): (A, B)) -> Self {
        list([a.into(), b.into()])
    }
}

impl<A: Into<Value>, B: Into<Value>, C: Into<Value>> From<(A, B, C)> for Value {
    fn from((a, b, c): (A, B, C)) -> Self {
        list([a.into(), b.into(), c.into()])
    }
}

pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    items.into_iter().map(Into::into).collect::<List>().into()
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl Hash for Float {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl<T: PartialEq> Eq for Unordered<T> {}

impl<T: PartialEq> PartialOrd for Unordered<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: PartialEq> Ord for Unordered<T> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

/// Equal values must hash alike, so each hashes only what its equality cannot ignore.
macro_rules! hashes {
    ($($ty:ty: |$name:ident| $key:expr;)*) => {
        $(impl Hash for Unordered<$ty> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                let $name = &*self.0;
                $key.hash(state);
            }
        })*
    };
}

hashes! {
    Operand: |operand| operand;
    Instr: |instr| (instr.opcode, &instr.operands);
    Map: |map| map.keys().fold(0_u64, |sum, key| sum.wrapping_add(std::hash::BuildHasher::hash_one(&FxBuildHasher, key)));
    Queue: |queue| queue.size();
    Partition: |partition| partition.size();
    Spans: |spans| spans.size();
}
