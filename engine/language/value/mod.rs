//! The values that rules compute with. A collection is shared until it is changed, so each is a plain value.

mod containers;
mod convert;
pub mod guard;
mod map;
mod spans;

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use triomphe::Arc;

use super::types::{Kind, Type};
use crate::mir::{Instr, Operand};
pub use containers::{Partition, Queue};
pub use convert::{OperandOf, Plain, Variant};
pub use map::Map;
pub use spans::{Span, Spans};

pub type List = SmallVec<[Value; 4]>;

/// Two words. With only two forms, copying, dropping or comparing one takes a single test.
#[derive(Debug)]
pub enum Value {
    Plain(Tag, u64),
    Shared(Arc<Object>),
}

/// What the bits of a plain value mean. Values of different tags sort in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u64)]
pub enum Tag {
    None,
    False,
    True,
    Int,
    Float,
    Lanes,
    Opcode,
    Class,
    Reg,
    SubReg,
    Block,
    Instr,
    Slot,
    Point,
    Place,
    Variant,
    OperandOf,
    /// No value has this tag.
    Unused,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Object {
    /// A list, a tuple or a record.
    List(List),
    /// A map, or a set, whose values are all `none`.
    Map(Map),
    Text(String),
    /// An operand that belongs to no instruction.
    Operand(Operand),
    Draft(Box<Instr>),
    Queue(Queue),
    Partition(Partition),
    Spans(Spans),
}

/// Reads or changes an object that the checker has shown to be of one kind.
macro_rules! accessors {
    ($($variant:ident: $read:ident -> $shared:ty $(, $change:ident -> $unique:ty)?;)*) => {$(
        #[inline]
        pub fn $read(&self) -> &$shared {
            match self.object() {
                Some(Object::$variant(inner)) => inner,
                _ => mistyped(),
            }
        }

        $(#[inline]
        pub fn $change(&mut self) -> &mut $unique {
            match self.object_mut() {
                Object::$variant(inner) => inner,
                _ => mistyped(),
            }
        })?
    )*};
}

impl Value {
    pub const NONE: Self = Self::Plain(Tag::None, 0);

    accessors! {
        List: list -> [Value], list_mut -> List;
        Map: map -> Map, map_mut -> Map;
        Text: text -> str;
        Draft: draft -> Instr, draft_mut -> Instr;
        Queue: queue -> Queue, queue_mut -> Queue;
        Partition: partition -> Partition, partition_mut -> Partition;
        Spans: spans -> Spans, spans_mut -> Spans;
    }

    #[inline]
    pub fn is(&self, tag: Tag) -> bool {
        matches!(self, Self::Plain(own, _) if *own == tag)
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        self.is(Tag::None)
    }

    /// The content of a value that the checker has shown to be a `T`.
    #[inline]
    pub fn get<T: Plain>(&self) -> T {
        match *self {
            Self::Plain(_, bits) => T::from_bits(bits),
            Self::Shared(_) => mistyped(),
        }
    }

    /// Its content, if it is a `T`.
    #[inline]
    pub fn try_get<T: Plain>(&self) -> Option<T> {
        self.is(T::TAG).then(|| self.get())
    }

    #[inline]
    pub fn int(&self) -> i64 {
        self.get()
    }

    /// An integer or a float, as a float.
    pub fn number(&self) -> f64 {
        self.try_get().unwrap_or_else(|| self.int() as f64)
    }

    #[inline]
    pub fn object(&self) -> Option<&Object> {
        if let Self::Shared(object) = self { Some(object) } else { None }
    }

    #[inline(always)]
    pub fn object_mut(&mut self) -> &mut Object {
        match self {
            Self::Shared(object) => {
                if !object.is_unique() {
                    unshare(object);
                }
                Arc::get_mut(object).unwrap_or_else(|| unreachable!("nothing shares a new copy"))
            }
            Self::Plain(..) => mistyped(),
        }
    }

    /// An item of a list, a member of a set or a key of a map, by its place in the order.
    #[inline]
    pub fn item(&self, index: usize) -> Option<&Self> {
        match self.object() {
            Some(Object::List(items)) => items.get(index),
            _ => self.map().entries().get(index).map(|entry| &entry.0),
        }
    }

    pub fn items(&self) -> impl Iterator<Item = &Self> {
        (0..).map_while(|index| self.item(index))
    }

    pub fn set(items: impl IntoIterator<Item = Self>) -> Self {
        items.into_iter().map(|item| (item, Self::NONE)).collect::<Map>().into()
    }

    /// What a variable of this type holds before anything is put in it, if the type has such a value.
    pub fn empty(ty: &Type) -> Option<Self> {
        Some(match ty.kind {
            Kind::Optional => Self::NONE,
            Kind::Bool => false.into(),
            Kind::Int => Self::Plain(Tag::Int, 0),
            Kind::Float => 0.0.into(),
            Kind::Lanes => Self::Plain(Tag::Lanes, 0),
            Kind::Text => "".into(),
            Kind::List => List::new().into(),
            Kind::Map | Kind::Set => Map::default().into(),
            Kind::Queue => Queue::default().into(),
            Kind::Partition => Partition::default().into(),
            Kind::Spans => Spans::default().into(),
            _ => return None,
        })
    }
}

#[inline]
pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    let mut items = items.into_iter().map(T::into).fuse();
    let (mut first, mut count) = ([Value::NONE, Value::NONE, Value::NONE, Value::NONE], 0);
    for (place, item) in first.iter_mut().zip(&mut items) {
        std::mem::forget(std::mem::replace(place, item));
        count += 1;
    }
    let Some(more) = items.next() else { return List::from_buf_and_len(first, count).into() };
    let mut all = Vec::with_capacity((count + 1 + items.size_hint().0).max(16));
    all.extend(first);
    all.push(more);
    items.for_each(|item| all.push(item));
    List::from_vec(all).into()
}

#[cfg(test)]
thread_local! {
    /// How many objects have been copied in order to be changed.
    pub static COPIED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

#[cold]
fn unshare(object: &mut Arc<Object>) {
    #[cfg(test)]
    COPIED.set(COPIED.get() + 1);
    Arc::make_mut(object);
}

#[cold]
pub fn mistyped() -> ! {
    unreachable!("the checker let a value through where another type was needed")
}

/// Whatever nests without bound does so through lists, since records and tuples are lists.
impl Drop for Object {
    #[inline]
    fn drop(&mut self) {
        if let Self::List(items) = self
            && items.iter().any(|item| item.object().is_some())
        {
            guard::with_stack(|| items.clear());
        }
    }
}

impl Default for Value {
    #[inline]
    fn default() -> Self {
        Self::NONE
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        match self {
            Self::Plain(tag, bits) => Self::Plain(*tag, *bits),
            Self::Shared(object) => Self::Shared(object.clone()),
        }
    }
}

impl PartialEq for Value {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Plain(tag, bits), Self::Plain(other_tag, other_bits)) => {
                bits == other_bits && tag == other_tag
            }
            (Self::Shared(one), Self::Shared(other)) => same_objects(one, other),
            _ => false,
        }
    }
}

#[inline(never)]
fn same_objects(one: &Object, other: &Object) -> bool {
    match (one, other) {
        (Object::List(one), Object::List(other)) if is_flat(one) => one == other,
        (Object::Text(one), Object::Text(other)) => one == other,
        _ => guard::visit(false, || one == other),
    }
}

/// A walk through such a list needs no guard.
#[inline(always)]
fn is_flat(items: &[Value]) -> bool {
    items.len() <= 8 && items.iter().all(|item| item.object().is_none())
}

impl Eq for Value {}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Value {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Plain(Tag::Point, bits), Self::Plain(Tag::Point, other_bits)) => bits.cmp(other_bits),
            (Self::Plain(tag, bits), Self::Plain(other_tag, other_bits)) => match tag {
                _ if tag != other_tag => tag.cmp(other_tag),
                Tag::Int => (*bits as i64).cmp(&(*other_bits as i64)),
                Tag::Float => f64::from_bits(*bits).total_cmp(&f64::from_bits(*other_bits)),
                _ => bits.cmp(other_bits),
            },
            (Self::Shared(one), Self::Shared(other)) => compare_objects(one, other),
            (Self::Plain(..), Self::Shared(_)) => Ordering::Less,
            (Self::Shared(_), Self::Plain(..)) => Ordering::Greater,
        }
    }
}

/// Sorting treats objects that have no order as ties.
#[inline(never)]
fn compare_objects(one: &Object, other: &Object) -> Ordering {
    match (one, other) {
        (Object::List(one), Object::List(other)) => guard::visit(Ordering::Equal, || one.cmp(other)),
        (Object::Text(one), Object::Text(other)) => one.cmp(other),
        _ => Ordering::Equal,
    }
}

impl Hash for Value {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match self {
            Self::Plain(tag, bits) => bits.wrapping_add(*tag as u64),
            Self::Shared(object) => hash_object(object),
        });
    }
}

/// Equal objects must hash alike, so each hashes only what its equality cannot ignore.
#[inline(never)]
fn hash_object(object: &Object) -> u64 {
    let hasher = FxBuildHasher;
    match object {
        Object::List(items) if is_flat(items) => hasher.hash_one(items),
        Object::List(items) => guard::visit(0, || hasher.hash_one(items)),
        Object::Map(map) => {
            guard::visit(0, || map.keys().fold(0, |sum, key| hasher.hash_one(key).wrapping_add(sum)))
        }
        Object::Text(text) => hasher.hash_one(text),
        Object::Operand(operand) => hasher.hash_one(operand),
        Object::Draft(instr) => hasher.hash_one((instr.opcode, &instr.operands)),
        Object::Queue(queue) => queue.size() as u64,
        Object::Partition(partition) => partition.size() as u64,
        Object::Spans(spans) => spans.size() as u64,
    }
}
