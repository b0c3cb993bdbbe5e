//! Syntax trees as the build embeds them.
//!
//! The code of a routine stays encoded until it is checked. One routine's tree then takes the memory that the last
//! has left, which the processor still has at hand.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::ast::{Code, File, Import, Span, Word};

thread_local! {
    static DECODING: Cell<Context> = const { Cell::new(Context { file: 0, words: "" }) };
    /// The words of the tree that is being encoded.
    static WORDS: RefCell<String> = const { RefCell::new(String::new()) };
}

/// What the parts of one encoded tree share.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// The number of its file, which depends on the pass that imports the file.
    file: usize,
    /// A word is encoded as a range of this.
    words: &'static str,
}

/// The code of a routine.
#[derive(Debug)]
pub enum Packed {
    Parsed(Box<Code>),
    Encoded(&'static [u8], Context),
}

pub enum Unpacked<'a> {
    Parsed(&'a Code),
    Decoded(Code),
}

#[cfg(not(embedded))]
pub fn encode(file: &File) -> postcard::Result<Vec<u8>> {
    let tree = postcard::to_allocvec(file)?;
    Ok([postcard::to_allocvec(&WORDS.take())?, tree].concat())
}

/// Its spans will carry the number `file`.
pub fn decode(bytes: &'static [u8], file: usize) -> File {
    decode_start(bytes, file)
}

/// The same for its imports alone, which come first.
pub fn decode_imports(bytes: &'static [u8], file: usize) -> Vec<Import> {
    decode_start(bytes, file)
}

fn decode_start<T: Deserialize<'static>>(bytes: &'static [u8], file: usize) -> T {
    let (words, tree) = postcard::take_from_bytes(bytes).expect("the build encoded the words");
    decoded(tree, Context { file, words })
}

pub(super) fn file_being_decoded() -> usize {
    DECODING.get().file
}

fn decoded<T: Deserialize<'static>>(bytes: &'static [u8], context: Context) -> T {
    DECODING.set(context);
    postcard::from_bytes(bytes).expect("the build encoded a tree")
}

impl Packed {
    pub fn unpack(&self) -> Unpacked<'_> {
        match self {
            Self::Parsed(code) => Unpacked::Parsed(code),
            Self::Encoded(bytes, context) => Unpacked::Decoded(decoded(bytes, *context)),
        }
    }
}

impl Deref for Unpacked<'_> {
    type Target = Code;

    fn deref(&self) -> &Code {
        match self {
            Self::Parsed(code) => code,
            Self::Decoded(code) => code,
        }
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&postcard::to_allocvec(&*self.unpack()).map_err(ser::Error::custom)?)
    }
}

impl<'de: 'static> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::Encoded(Deserialize::deserialize(deserializer)?, DECODING.get()))
    }
}

impl Serialize for Word {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let start = WORDS.with_borrow_mut(|words| {
            words.find(self.as_str()).unwrap_or_else(|| (words.len(), words.push_str(self)).0)
        });
        (start as u32, self.len() as u32).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Word {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (start, length) = <(u32, u32)>::deserialize(deserializer)?;
        Ok(Self(Cow::Borrowed(&DECODING.get().words[start as usize..(start + length) as usize])))
    }
}

/// Encodes a span outside a tree, and so with the number of its file.
pub mod with_file {
    use super::*;

    pub fn serialize<S: Serializer>(span: &Span, serializer: S) -> Result<S::Ok, S::Error> {
        (span.file, span.start, span.end).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Span, D::Error> {
        Deserialize::deserialize(deserializer).map(|(file, start, end)| Span { file, start, end })
    }
}
