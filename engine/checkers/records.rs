//! The target facts that checkers read, as typed records. `docs/target-facts.md` explains the fields.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::diagnostic::Diagnostic;
use crate::target::{Fact, Opcode, PhysReg, SubReg, Target};

/// One fact of a target, and the names in it.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub target: &'a Target,
    pub fact: &'a str,
}

#[derive(Deserialize)]
pub struct Branch {
    pub opcode: String,
    pub kind: BranchKind,
    pub target: usize,
    pub inverse: Option<String>,
    pub immediate: Option<usize>,
    #[serde(default)]
    pub values: BTreeMap<i64, i64>,
    pub always: Option<i64>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum BranchKind {
    Jump,
    Conditional,
    Loop,
}

#[derive(Deserialize)]
pub struct Commute {
    pub opcode: String,
    pub becomes: String,
    pub first: usize,
    pub second: usize,
    #[serde(default)]
    pub swaps: Vec<(usize, usize)>,
    pub immediate: Option<usize>,
    #[serde(default)]
    pub values: BTreeMap<i64, i64>,
}

#[derive(Deserialize)]
pub struct Move {
    pub opcode: String,
    pub dst: usize,
    pub src: usize,
}

#[derive(Deserialize)]
pub struct Spill {
    pub save: String,
    pub restore: String,
    pub bytes: u16,
    pub save_value: usize,
    pub save_slot: usize,
    pub save_offset: Option<usize>,
    pub restore_value: usize,
    pub restore_slot: usize,
    pub restore_offset: Option<usize>,
}

/// A write if it has `old`, else a read.
#[derive(Deserialize)]
pub struct LaneMove {
    pub opcode: String,
    pub dst: usize,
    pub src: usize,
    pub lane: usize,
    pub old: Option<usize>,
}

#[derive(Deserialize)]
pub struct Form {
    pub from: String,
    pub to: String,
    pub operands: Vec<NewOperand>,
    pub when: Option<Bounds>,
    pub widen: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum NewOperand {
    Taken {
        operand: usize,
        #[serde(default)]
        negate: bool,
    },
    Immediate {
        immediate: i64,
    },
    Register {
        register: String,
    },
}

#[derive(Clone, Copy, Deserialize)]
pub struct Bounds {
    pub operand: usize,
    pub min: i64,
    pub max: i64,
}

#[derive(Deserialize)]
pub struct FoldedLoad {
    pub load: String,
    pub aligned_load: Option<String>,
    pub address: usize,
    pub forms: BTreeMap<String, String>,
}

impl Reader<'_> {
    /// A fact that the target lacks is empty.
    pub fn decode<T: DeserializeOwned + Default>(self) -> Result<T, Diagnostic> {
        let Some(fact) = self.target.fact(self.fact) else { return Ok(T::default()) };
        serde_json::from_value(to_json(fact)).map_err(|error| self.error(error))
    }

    pub fn opcode(self, name: &str) -> Result<Opcode, Diagnostic> {
        let names = self.target.opcodes().map(|opcode| self.target.opcode_name(opcode));
        self.target.opcode(name).ok_or_else(|| self.unknown("opcode", name).suggest(name, names))
    }

    pub fn register(self, name: &str) -> Result<PhysReg, Diagnostic> {
        let names = self.target.registers().map(|register| self.target.register_name(register));
        self.target.register(name).ok_or_else(|| self.unknown("register", name).suggest(name, names))
    }

    pub fn subreg(self, name: &str) -> Result<SubReg, Diagnostic> {
        let names = self.target.subregs().map(|index| self.target.subreg_name(index));
        self.target.subreg(name).ok_or_else(|| self.unknown("sub-register index", name).suggest(name, names))
    }

    pub fn error(self, cause: impl std::fmt::Display) -> Diagnostic {
        self.target.point_at_fact(Diagnostic::error(self.message(cause)), self.fact)
    }

    pub fn warning(self, cause: impl std::fmt::Display) -> Diagnostic {
        self.target.point_at_fact(Diagnostic::warning(self.message(cause)), self.fact)
    }

    fn message(self, cause: impl std::fmt::Display) -> String {
        let file = self.target.fact_file(self.fact).unwrap_or(&self.target.info().name);
        format!("{file}: in the fact `{}`: {cause}", self.fact)
    }

    fn unknown(self, kind: &str, name: &str) -> Diagnostic {
        self.error(format!("there is no {kind} `{name}`"))
    }
}

fn to_json(fact: Fact) -> Value {
    let key = |fact| match fact {
        Fact::Text(text) => text,
        other => to_json(other).to_string(),
    };
    match fact {
        Fact::None => Value::Null,
        Fact::Bool(truth) => truth.into(),
        Fact::Int(number) => number.into(),
        Fact::Float(number) => number.into(),
        Fact::Text(text) => text.into(),
        Fact::List(items) => items.into_iter().map(to_json).collect(),
        Fact::Map(entries) => entries.into_iter().map(|(name, value)| (key(name), to_json(value))).collect(),
    }
}
