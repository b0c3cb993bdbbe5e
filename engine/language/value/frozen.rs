//! The values that a pass itself holds, such as its literals and constants. Only these are shared between threads.

use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize};

use super::{Object, Value, guard};

/// A value whose objects, at any depth, are counted atomically and never changed again.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frozen(Value);

// SAFETY: all that can be reached from it is frozen, and so is only read or counted atomically.
unsafe impl Send for Frozen {}
// SAFETY: as above.
unsafe impl Sync for Frozen {}

impl Frozen {
    pub fn new(value: impl Into<Value>) -> Self {
        let value = value.into();
        freeze(&value);
        Self(value)
    }

    /// A value that holds the same objects. Changing it copies them.
    #[inline]
    pub fn value(&self) -> Value {
        self.0.clone()
    }
}

/// The parts of a frozen object are frozen already, so each object is visited once.
fn freeze(value: &Value) {
    let Some(object) = value.freeze_object() else { return };
    guard::with_stack(|| match object {
        Object::List(items) => items.iter().for_each(freeze),
        Object::Map(map) => map.entries().iter().flat_map(|(key, value)| [key, value]).for_each(freeze),
        Object::Queue(queue) => queue.items().for_each(freeze),
        Object::Partition(partition) => partition.items().for_each(freeze),
        Object::Spans(spans) => spans.all().flat_map(|it| [&it.start, &it.end, &it.value]).for_each(freeze),
        Object::Text(_) | Object::Operand(_) | Object::Draft(_) => {}
    });
}

impl Deref for Frozen {
    type Target = Value;

    #[inline]
    fn deref(&self) -> &Value {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Frozen {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::new)
    }
}
