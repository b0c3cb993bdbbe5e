//! Encodes the values that compiled code can hold as literals.

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::{List, Map, Object, Partition, Queue, Spans, Tag, Value};

#[derive(Serialize, Deserialize)]
enum Literal {
    Plain(Tag, u64),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
    EmptyQueue,
    EmptyPartition,
    EmptySpans,
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let literal = match self.object() {
            None => Literal::Plain(self.tag(), self.bits()),
            Some(Object::Text(text)) => Literal::Text(text.clone()),
            Some(Object::List(items)) => Literal::List(items.to_vec()),
            Some(Object::Map(map)) => Literal::Map(map.entries().to_vec()),
            Some(Object::Queue(queue)) if queue.size() == 0 => Literal::EmptyQueue,
            Some(Object::Partition(partition)) if partition.size() == 0 => Literal::EmptyPartition,
            Some(Object::Spans(spans)) if spans.size() == 0 => Literal::EmptySpans,
            Some(_) => return Err(ser::Error::custom("only a running pass makes such a value")),
        };
        literal.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Literal::deserialize(deserializer)? {
            Literal::Plain(tag, bits) => Self::plain(tag, bits),
            Literal::Text(text) => text.into(),
            Literal::List(items) => items.into_iter().collect::<List>().into(),
            Literal::Map(entries) => entries.into_iter().collect::<Map>().into(),
            Literal::EmptyQueue => Queue::default().into(),
            Literal::EmptyPartition => Partition::default().into(),
            Literal::EmptySpans => Spans::default().into(),
        })
    }
}
