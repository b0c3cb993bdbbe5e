//! The shape of a target file. `docs/targets.md` describes each field.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::word::Text;
use crate::target::Fact;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub version: Option<Version>,
    pub extends: Option<Text>,
    pub include: Vec<Text>,

    pub name: Option<String>,
    pub family: Option<String>,
    pub architectures: Option<Vec<String>>,
    pub cpus: Option<Vec<String>>,
    pub near_cpus: Option<Vec<String>>,
    pub default: bool,
    pub llc_flags: Option<Vec<String>>,

    pub subregs: Vec<SubRegEntry>,
    pub registers: Vec<FamilyEntry>,
    pub classes: Vec<ClassEntry>,
    pub masks: Pairs<Text, Vec<Text>>,
    pub banks: Vec<Text>,

    pub opcodes: Vec<OpcodeEntry>,
    pub opcode_sets: Pairs<Text, Vec<Text>>,
    pub named_operands: Vec<NamedOperands>,

    pub reserved: Vec<Text>,
    pub unreserved: Vec<Text>,
    pub reserved_properties: Vec<String>,
    pub reserving_feature: Option<String>,
    pub unreserving_features: Pairs<Text, Vec<Text>>,
    pub frame_pointer: Option<Text>,
    pub base_pointer: Option<Text>,
    pub stack_alignment: Option<u32>,
    pub stack_alignment_flag: Option<String>,
    pub constants: Vec<Text>,
    pub callee_saved: Pairs<Text, Vec<Text>>,
    pub tracks_lanes: Option<bool>,

    pub older: OlderEntries,
    pub retired: Vec<Text>,
    pub facts: Pairs<Text, FactEntry>,
    pub more_facts: Pairs<Text, FactEntry>,
    pub fewer_facts: Pairs<Text, Vec<FactEntry>>,

    pub releases: Pairs<u32, Text>,
    pub reshaped: Vec<ReshapedEntry>,
}

/// A version of the format that this program reads.
#[derive(Deserialize)]
#[serde(try_from = "u32")]
pub struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            0 => Err("there is no version 0 of the target format; write `version: 1`".into()),
            1 => Ok(Version),
            _ => Err(format!(
                "this file is in version {version} of the target format, and needs a newer ruleng: this one reads version 1"
            )),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SubRegEntry {
    pub name: Text,
    pub lanes: u64,
    pub bits: Option<(u32, u32)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FamilyEntry {
    pub name: Text,
    pub count: Option<u16>,
    pub step: Option<u16>,
    #[serde(default)]
    pub parts: Pairs<Text, Text>,
    pub units: Option<Vec<(u16, u64)>>,
    pub unit_step: Option<u16>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReshapedEntry {
    pub index: Text,
    pub wholes: Vec<Text>,
    pub parts: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClassEntry {
    pub name: Text,
    pub bits: u32,
    pub members: Vec<Text>,
    pub spill: Option<(u32, u32)>,
    pub lanes: Option<u64>,
    pub disjoint: Option<bool>,
    pub allocatable: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OpcodeEntry {
    pub names: Text,
    pub like: Option<Text>,
    pub outs: Option<Text>,
    pub ins: Option<Text>,
    pub writes: Option<Text>,
    pub reads: Option<Text>,
    pub flags: Option<Text>,
    pub sets: Option<Text>,
    pub operand_names: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NamedOperands {
    pub opcodes: Vec<Text>,
    pub names: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OlderEntries {
    pub opcodes: Vec<OlderOpcodeEntry>,
    pub classes: Vec<OlderEntry>,
    pub registers: Vec<OlderEntry>,
    pub subregs: Vec<OlderEntry>,
    pub masks: Vec<OlderEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OlderOpcodeEntry {
    pub name: Text,
    pub until: u32,
    pub now: Text,
    #[serde(default)]
    pub fixed: Vec<(usize, i64)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OlderEntry {
    pub name: Text,
    pub until: u32,
    pub now: Text,
}

/// A map that keeps the order of the file.
pub struct Pairs<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Pairs<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for Pairs<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<K, V>(PhantomData<(K, V)>);

        impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for Entries<K, V> {
            type Value = Pairs<K, V>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Pairs)
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}

/// A fact in whatever shape the file gives it.
pub struct FactEntry(pub Fact);

impl<'de> Deserialize<'de> for FactEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyFact).map(FactEntry)
    }
}

struct AnyFact;

impl<'de> Visitor<'de> for AnyFact {
    type Value = Fact;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a 64-bit number, a string, a boolean, None, a list, a tuple, a map or a record")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Fact, E> {
        Ok(Fact::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Fact, E> {
        Ok(Fact::Int(value))
    }

    /// A mask with its top bit set keeps its bits.
    fn visit_u64<E>(self, value: u64) -> Result<Fact, E> {
        Ok(Fact::Int(value.cast_signed()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Fact, E> {
        Ok(Fact::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Fact, E> {
        Ok(Fact::Text(value.to_owned()))
    }

    fn visit_none<E>(self) -> Result<Fact, E> {
        Ok(Fact::None)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Fact, D::Error> {
        deserializer.deserialize_any(self)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Fact, E> {
        Err(E::custom("this is not a value; a name in a fact needs quotes"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Fact, A::Error> {
        let mut list = Vec::new();
        while let Some(FactEntry(item)) = items.next_element()? {
            list.push(item);
        }
        Ok(Fact::List(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fact, A::Error> {
        let mut entries = Vec::new();
        while let Some((FactEntry(key), FactEntry(value))) = map.next_entry()? {
            entries.push((key, value));
        }
        Ok(Fact::Map(entries))
    }
}
