//! The part of YAML that MIR files use: block and flow collections and every style of scalar, without
//! anchors and complex keys.

mod print;
mod read;
mod scalar;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub use print::{Flow, WRAP_COLUMN, print_entry, print_key, print_scalar};
pub use read::{parse, parse_around, parse_value};

use super::Property;
use super::fault::{Fault, Parsed};
use super::setting::Setting;

/// The keys whose value, when it is left out, is an empty map and not an empty list.
const MAP_KEYS: [&str; 5] = ["frameInfo", "machineFunctionInfo", "jumpTable", "argumentInfo", "mode"];

/// The keys whose value may be any word.
const NAME_KEYS: [&str; 2] = ["name", "callee"];

/// A value and the bytes that it came from.
#[derive(Debug)]
pub struct Node<'a> {
    pub span: Range<usize>,
    pub value: Value<'a>,
}

#[derive(Debug)]
pub enum Value<'a> {
    Null,
    Scalar(Cow<'a, str>),
    /// The lines of a `|` scalar, still indented, so that they can be read in place.
    Literal(&'a str),
    List(Vec<Node<'a>>),
    Map(Vec<Entry<'a>>),
    /// A top-level entry that is spelt as in an earlier function.
    Repeated(&'a Arc<Setting>),
}

#[derive(Debug)]
pub struct Entry<'a> {
    pub key: Cow<'a, str>,
    pub start: usize,
    pub node: Node<'a>,
}

impl<'a> Node<'a> {
    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(message, self.span.clone())
    }

    pub fn scalar(&self) -> Parsed<&str> {
        match &self.value {
            Value::Scalar(text) => Ok(text),
            _ => Err(self.fault("expected a name or a number")),
        }
    }

    pub fn number(&self) -> Parsed<u32> {
        self.scalar()?.parse().map_err(|_| self.fault("expected an unsigned 32-bit number"))
    }

    pub fn items(&self) -> Parsed<&[Node<'a>]> {
        match &self.value {
            Value::List(items) => Ok(items),
            Value::Null => Ok(&[]),
            _ => Err(self.fault("expected a list")),
        }
    }

    pub fn entries(&self) -> Parsed<&[Entry<'a>]> {
        match &self.value {
            Value::Map(entries) => Ok(entries),
            Value::Null => Ok(&[]),
            _ => Err(self.fault("expected `key: value` pairs")),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    pub fn required(&self, key: &str) -> Parsed<&Node<'a>> {
        self.entries()?;
        self.get(key).ok_or_else(|| self.fault(format!("the key `{key}` is missing")))
    }

    /// The value of `key`, owned.
    pub fn to_property(&self, key: &str) -> Property {
        match &self.value {
            Value::Null if MAP_KEYS.contains(&key) => Property::Map(Vec::new()),
            Value::Null => Property::List(Vec::new()),
            Value::Scalar(text) => Property::Scalar(text.as_ref().to_owned()),
            Value::Literal(lines) => Property::Scalar(scalar::unindent(lines)),
            Value::List(items) => Property::List(items.iter().map(|item| item.to_property("")).collect()),
            Value::Map(_) => self.to_map_without(&[]),
            Value::Repeated(setting) => setting.value().clone(),
        }
    }

    pub fn to_map_without(&self, keys: &[&str]) -> Property {
        let all = self.entries().unwrap_or_default();
        let mut entries = Vec::with_capacity(all.len());
        let kept = all.iter().filter(|entry| !keys.contains(&&*entry.key));
        entries.extend(kept.map(|entry| (entry.key.as_ref().to_owned(), entry.node.to_property(&entry.key))));
        Property::Map(entries)
    }
}

impl Entry<'_> {
    /// Other programs write an empty collection as `null`, but a function may have that name.
    #[inline]
    fn resolve_null(&mut self) {
        let is_null = matches!(&self.node.value, Value::Scalar(text) if matches!(&**text, "~" | "null"));
        if is_null && !NAME_KEYS.contains(&&*self.key) {
            self.node.value = Value::Null;
        }
    }

    pub fn key_span(&self) -> Range<usize> {
        self.start..self.start + self.key.len()
    }
}
