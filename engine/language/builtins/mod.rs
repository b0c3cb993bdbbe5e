//! The built-in functions. They describe the program or perform one mechanical edit; none makes a decision.
//!
//! Each is declared once, with its description, its effect and its signature in the rule language. The
//! checker, the evaluator and the manual's list of built-ins all come from that declaration.

/// Declares a table of built-ins. A body gets the machine and its arguments, already converted.
macro_rules! builtins {
    ($title:literal $(
        $(#[doc = $doc:literal])+
        $effect:ident $signature:literal |$machine:pat_param $(, $name:ident: $ty:ty)*| $body:expr;
    )*) => {
        pub const TABLE: super::Table = super::Table {
            #[cfg(test)]
            title: $title,
            builtins: &[$(super::Builtin {
                #[cfg(test)]
                doc: concat!($($doc),+),
                effect: super::Effect::$effect,
                signature: $signature,
                run: native!($effect |$machine $(, $name: $ty)*| $body),
            }),*],
        };
    };
}

/// The function that runs a built-in. It reads the arguments where they lie, but takes out a variable that it changes.
macro_rules! native {
    (Update |$machine:pat_param, $first:ident: $first_ty:ty $(, $name:ident: $ty:ty)*| $body:expr) => {
        |machine, registers, op| machine.attempt(#[inline(always)] |machine| {
            let (site, [variable, $($name,)* ..]) = (&op.site, op.site.leading);
            let mut changed = std::mem::take(&mut registers[variable as usize]);
            let $first: $first_ty = super::argument::Changed::open(&mut changed);
            $(let $name: $ty = super::argument::Argument::read(&registers[$name as usize], machine)?;)*
            let $machine = machine;
            let result = $body;
            let result = super::Value::from(result);
            registers[variable as usize] = super::bounded(changed)?;
            Ok(site.finish(registers, result))
        })
    };
    ($effect:ident |$machine:pat_param $(, $name:ident: $ty:ty)*| $body:expr) => {
        |machine, registers, op| machine.attempt(#[inline(always)] |machine| {
            let (site, [$($name,)* ..]) = (&op.site, op.site.leading);
            $(let $name: $ty = super::argument::Argument::read(&registers[$name as usize], machine)?;)*
            if super::Effect::$effect.edits() {
                machine.before_edit();
            }
            let $machine = machine;
            let result = $body;
            let result = super::Value::from(result);
            Ok(site.finish(registers, result))
        })
    };
}

mod argument;
mod block_edits;
mod blocks;
mod collections;
mod debug;
mod instr_edits;
mod instrs;
mod intervals;
mod liveness;
mod properties;
mod registers;
mod scalars;
mod signature;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::compile::{Label, Op};
use super::eval::{Machine, bounded};
use super::value::Value;
use crate::diagnostic::Diagnostic;

pub static TABLES: [Table; 11] = [
    scalars::TABLE,
    collections::TABLE,
    registers::TABLE,
    instrs::TABLE,
    blocks::TABLE,
    liveness::TABLE,
    intervals::TABLE,
    properties::TABLE,
    instr_edits::TABLE,
    block_edits::TABLE,
    debug::TABLE,
];

/// Runs an operation, and gives the next. A label past all operations stops the machine.
pub type Native = fn(&mut Machine<'_>, &mut [Value], &Op) -> Label;

pub struct Table {
    #[cfg(test)]
    pub title: &'static str,
    pub builtins: &'static [Builtin],
}

pub struct Builtin {
    #[cfg(test)]
    pub doc: &'static str,
    pub effect: Effect,
    pub signature: &'static str,
    pub run: Native,
}

/// What a built-in does, which settles where it may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Depends on its arguments and the target alone.
    Pure,
    /// Changes the variable that is its first argument.
    Update,
    /// Reads the function.
    Read,
    /// Gives the user a message.
    Report,
    /// Changes the function.
    Edit,
    /// Changes an instruction: code in an ordinary rule, a debug instruction in a debug rule.
    EditInstr,
    ReadDebug,
    EditDebug,
}

/// The overloads of a name, in the order of the tables.
pub fn named(name: &str) -> &'static [&'static Builtin] {
    static BY_NAME: LazyLock<FxHashMap<&str, SmallVec<[&Builtin; 2]>>> = LazyLock::new(|| {
        let mut by_name = FxHashMap::<_, SmallVec<_>>::with_capacity_and_hasher(256, Default::default());
        all().for_each(|builtin| by_name.entry(builtin.name()).or_default().push(builtin));
        by_name
    });
    BY_NAME.get(name).map_or(&[], |found| found)
}

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    TABLES.iter().flat_map(|table| table.builtins)
}

impl Builtin {
    pub fn name(&self) -> &'static str {
        &self.signature[..self.signature.bytes().take_while(|&byte| byte != b'(').count()]
    }
}

/// A built-in is encoded as its place in the tables.
impl Serialize for Builtin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tables = TABLES.iter().enumerate();
        let place = tables.find_map(|(number, table)| Some((number, table.builtins.element_offset(self)?)));
        place.expect("every built-in is in a table").serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for &'static Builtin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <(usize, usize)>::deserialize(deserializer).map(|(table, index)| &TABLES[table].builtins[index])
    }
}

impl Effect {
    pub const fn edits(self) -> bool {
        matches!(self, Self::Edit | Self::EditInstr | Self::EditDebug)
    }
}

#[cold]
fn fault<T>(message: impl Into<String>) -> Result<T, Diagnostic> {
    Err(Diagnostic::error(message))
}
