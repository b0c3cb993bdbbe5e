//! The values that rules compute with. A collection is shared until it is changed, so each is a plain value.

mod cell;
mod containers;
mod convert;
mod frozen;
pub mod guard;
mod literal;
mod map;
mod places;
mod spans;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::types::{Kind, Type};
use crate::mir::{Instr, Operand};
pub use cell::Value;
pub use containers::{Partition, Queue};
pub use convert::{OperandOf, Plain, Variant};
pub use frozen::Frozen;
pub use map::Map;
pub use spans::{Span, Spans};

pub type List = SmallVec<[Value; 4]>;

/// What the word of a value means. Values of different tags sort in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// An object that is never freed: the empty list.
    Static,
    Shared,
}

/// Its kind is a byte of its own, which is quicker to test than a niche.
#[derive(Clone, Debug, PartialEq)]
#[repr(u8)]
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
        #[inline(always)]
        pub fn $read(&self) -> &$shared {
            match self.object() {
                Some(Object::$variant(inner)) => inner,
                _ => mistyped(),
            }
        }

        $(#[inline(always)]
        pub fn $change(&mut self) -> &mut $unique {
            match self.object_mut() {
                Object::$variant(inner) => inner,
                _ => mistyped(),
            }
        })?
    )*};
}

impl Value {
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
        self.tag() == tag
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        self.is(Tag::None)
    }

    /// The content of a value that the checker has shown to be a `T`.
    #[inline]
    pub fn get<T: Plain>(&self) -> T {
        debug_assert!(self.is(T::TAG), "the checker let {self:?} through as a {:?}", T::TAG);
        T::from_bits(self.bits())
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

    /// An item of a list, a member of a set or a key of a map, by its place in the order.
    #[inline(always)]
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

    /// Equal, and in the same order wherever a rule could see one. It may deny that of two queues or partitions.
    #[inline]
    pub fn is_identical(&self, other: &Self) -> bool {
        self.tag() == other.tag() && self.bits() == other.bits()
            || self.object().zip(other.object()).is_some_and(|(one, other)| identical_objects(one, other))
    }

    /// What a variable of this type holds before anything is put in it, if the type has such a value.
    pub fn empty(ty: &Type) -> Option<Self> {
        Some(match ty.kind {
            Kind::Optional => Self::NONE,
            Kind::Bool => false.into(),
            Kind::Int => Self::plain(Tag::Int, 0),
            Kind::Float => 0.0.into(),
            Kind::Lanes => Self::plain(Tag::Lanes, 0),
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
    let mut items = items.into_iter();
    let Some(first) = items.next() else { return Value::empty_list() };
    let mut value = Value::shared(Object::List(List::from_buf_and_len(
        [first.into(), Value::NONE, Value::NONE, Value::NONE],
        1,
    )));
    let (list, more) = (value.list_mut(), items.size_hint().0);
    if more >= list.inline_size() {
        list.reserve_exact(more);
    }
    items.for_each(|item| push(list, item.into()));
    value
}

/// Most lists that outgrow their object go on growing.
#[inline(always)]
pub fn push(list: &mut List, item: Value) {
    #[inline(never)]
    fn grow(list: &mut List) {
        list.grow(list.len() * if list.len() < 256 { 4 } else { 2 });
    }
    if list.len() == list.capacity() {
        grow(list);
    }
    list.push(item);
}

#[cfg(test)]
thread_local! {
    /// How many objects have been copied in order to be changed.
    pub static COPIED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

#[cold]
pub fn mistyped() -> ! {
    unreachable!("the checker let a value through where another type was needed")
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.object() {
            Some(object) => object.fmt(out),
            None => write!(out, "{:?}({})", self.tag(), self.bits()),
        }
    }
}

impl Default for Value {
    #[inline]
    fn default() -> Self {
        Self::NONE
    }
}

impl PartialEq for Value {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match self.object() {
            None => self.bits() == other.bits() && self.tag() == other.tag(),
            Some(one) => other.object().is_some_and(|other| same_objects(one, other)),
        }
    }
}

#[inline(never)]
fn same_objects(one: &Object, other: &Object) -> bool {
    match (one, other) {
        (Object::List(one), Object::List(other)) if is_flat(one) => same_flat(one, other),
        (Object::Text(one), Object::Text(other)) => one == other,
        (Object::Draft(one), Object::Draft(other)) => code_of(one) == code_of(other),
        _ => guard::visit(false, || one == other),
    }
}

/// All but where it came from and what debug information says of it.
fn code_of(draft: &Instr) -> impl PartialEq {
    let clauses = draft.extras.as_ref().map_or(&[][..], |extras| &extras.clauses);
    (draft.opcode, draft.spelling, draft.flags, &draft.operands, &draft.memory, clauses)
}

fn identical_objects(one: &Object, other: &Object) -> bool {
    fn parts(object: &Object) -> impl Iterator<Item = &Value> {
        let (items, entries, spans) = match object {
            Object::List(items) => (&items[..], &[][..], None),
            Object::Map(map) => (&[][..], map.entries(), None),
            Object::Spans(spans) => (&[][..], &[][..], Some(spans)),
            _ => (&[][..], &[][..], None),
        };
        let ranges = spans.into_iter().flat_map(Spans::all).flat_map(|it| [&it.start, &it.end, &it.value]);
        items.iter().chain(entries.iter().flat_map(|(key, value)| [key, value])).chain(ranges)
    }
    match one {
        _ if std::mem::discriminant(one) != std::mem::discriminant(other) => false,
        Object::Queue(_) | Object::Partition(_) => false,
        Object::List(_) | Object::Map(_) | Object::Spans(_) => guard::visit(false, || {
            parts(one).count() == parts(other).count()
                && parts(one).zip(parts(other)).all(|(a, b)| a.is_identical(b))
        }),
        Object::Text(_) | Object::Operand(_) | Object::Draft(_) => one == other,
    }
}

/// A walk through such a list needs no guard.
#[inline(always)]
fn is_flat(items: &[Value]) -> bool {
    items.len() <= 8 && items.iter().all(|item| item.object().is_none())
}

/// The first list must be flat.
#[inline(always)]
fn same_flat(one: &[Value], other: &[Value]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(a, b)| a.bits() == b.bits() && a.tag() == b.tag())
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
        match (self.tag(), other.tag()) {
            (Tag::Point, Tag::Point) => self.bits().cmp(&other.bits()),
            (Tag::Int, Tag::Int) => self.int().cmp(&other.int()),
            _ => compare(self, other),
        }
    }
}

#[inline(never)]
fn compare(one: &Value, other: &Value) -> Ordering {
    match (one.tag(), one.object().zip(other.object())) {
        (_, Some((one, other))) => compare_objects(one, other),
        (tag, _) if tag != other.tag() => tag.cmp(&other.tag()),
        (Tag::Float, _) => one.number().total_cmp(&other.number()),
        _ => one.bits().cmp(&other.bits()),
    }
}

/// Sorting treats objects that have no order as ties.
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
        state.write_u64(self.object().map_or(hash_plain(self), hash_object));
    }
}

#[inline(always)]
fn hash_plain(value: &Value) -> u64 {
    value.bits().wrapping_add(value.tag() as u64)
}

/// Equal objects must hash alike, so each hashes only what its equality cannot ignore.
#[inline(never)]
fn hash_object(object: &Object) -> u64 {
    match object {
        Object::List(items) if is_flat(items) => {
            let mut hasher = FxBuildHasher.build_hasher();
            items.iter().for_each(|item| hasher.write_u64(hash_plain(item)));
            hasher.finish()
        }
        _ => hash_deep(object),
    }
}

#[inline(never)]
fn hash_deep(object: &Object) -> u64 {
    let hasher = FxBuildHasher;
    match object {
        Object::List(items) => guard::visit(0, || hasher.hash_one(items)),
        Object::Map(map) => {
            // A value that is a collection may be far larger than the map.
            let is_small = |value: &&Value| matches!(value.object(), None | Some(Object::Text(_)));
            let hash = |(key, value): &(Value, Value)| hasher.hash_one((key, Some(value).filter(is_small)));
            guard::visit(0, || map.entries().iter().map(hash).fold(0, u64::wrapping_add))
        }
        Object::Text(text) => hasher.hash_one(text),
        Object::Operand(operand) => hasher.hash_one(operand),
        Object::Draft(instr) => hasher.hash_one((instr.opcode, &instr.operands)),
        Object::Queue(queue) => queue.size() as u64,
        Object::Partition(partition) => partition.followers().count() as u64,
        Object::Spans(spans) => spans.size() as u64,
    }
}
