//! A compiled routine, constant or pass, before it joins the others, and how the build encodes it.
//!
//! Every run decodes some thousand operations, so their numbers are stored as plain words.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::super::syntax::ast::Span;
use super::super::value::{Tag, Value};
use super::builder::Dest;
use super::{Label, Op, Register, Site};

/// Its labels start at zero, and its own registers just after those of the globals: first the literals, then the frame.
#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Unit {
    pub ops: Vec<Op>,
    pub spans: OpSpans,
    pub literals: Vec<Value>,
    pub frame_size: u32,
    pub entry: Label,
    pub parameters: Box<[Register]>,
}

/// The place in the rules of each operation, in three words. Only a message reads one.
#[derive(Default)]
pub struct OpSpans(Cow<'static, [Word]>);

type Word = [u8; 4];

/// The tags on which an operation can fail.
const FAILURES: [Tag; 3] = [Tag::Unused, Tag::None, Tag::False];

impl OpSpans {
    pub fn push(&mut self, Span { file, start, end }: Span) {
        self.0.to_mut().extend([file as u32, start, end].map(u32::to_le_bytes));
    }

    /// The operations that were added last may have none.
    pub fn get(&self, op: Label) -> Option<Span> {
        let [file, start, end] = self.0.as_chunks().0.get(op as usize)?.map(u32::from_le_bytes);
        Some(Span { file: file as usize, start, end })
    }
}

impl Serialize for OpSpans {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.as_flattened())
    }
}

impl<'de: 'static> Deserialize<'de> for OpSpans {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        words(deserializer).map(|words| Self(words.into()))
    }
}

impl Serialize for Site {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let failure = FAILURES.iter().position(|&tag| tag == self.fails_on).expect("it is listed");
        let head = [self.out, self.next, self.otherwise, self.owned, failure as u32];
        let bytes: Vec<_> = head.iter().chain(&self.inputs).flat_map(|word| word.to_le_bytes()).collect();
        serializer.serialize_bytes(&bytes)
    }
}

impl<'de> Deserialize<'de> for Site {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (head, inputs) = words(deserializer)?.split_first_chunk().expect("the build encoded a site");
        let [out, next, otherwise, owned, failure] = head.map(u32::from_le_bytes);
        let inputs: Box<[_]> = inputs.iter().copied().map(u32::from_le_bytes).collect();
        Ok(Self::new(inputs, Dest { out, fails_on: FAILURES[failure as usize], otherwise }, next, owned))
    }
}

#[inline(always)]
fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'de [Word], D::Error> {
    <&[u8]>::deserialize(deserializer).map(|bytes| bytes.as_chunks().0)
}
