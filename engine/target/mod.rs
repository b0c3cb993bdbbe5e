//! Targets: the registers, classes, opcodes and conventions of a machine, as read from RON.
//!
//! The build turns the shipped targets into flat tables that the program uses in place.

mod classes;
mod conventions;
#[cfg(embedded)]
mod difference;
#[cfg(not(embedded))]
pub mod embed;
mod error;
mod fact;
mod ids;
mod load;
mod opcodes;
mod registers;
#[cfg(embedded)]
mod shipped;
mod store;
mod subregs;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use classes::ClassDesc;
pub use conventions::{Older, OlderNames, OlderOpcode};
pub use error::LoadError;
pub use fact::{Fact, FactReader, FactToken};
pub use ids::{Class, LaneMask, Opcode, PhysReg, RegMask, SubReg, Unit};
pub use opcodes::{OpcodeDesc, OpcodeFlags, OpcodeSet, OperandDesc, OperandKind};
pub use store::is_same;
use store::{Lists, Names, stored};

/// Everything that the engine knows about a machine.
pub struct Target {
    tables: Tables,
    info: TargetInfo,
    conventions: conventions::Conventions,
    older: OnceLock<OlderNames>,
    descs: Box<[OnceLock<Box<OpcodeDesc>>]>,
    opcode_sets: Box<[OnceLock<OpcodeSet>]>,
    clobbered: Box<[OnceLock<Box<[u64]>>]>,
    algebra: classes::Algebra,
    /// The target's own file, unless it is shipped.
    file: Option<PathBuf>,
    release: Option<Release>,
    /// Those of the shipped target or release that this one is, or extends.
    shipped_facts: Option<fact::FactTables>,
}

/// What sets a target for another release of LLVM apart from the one that it was made from.
#[derive(Clone, Copy)]
struct Release {
    version: u32,
    /// The classes from this number on are those that the release lacks. They can be named, but are never offered.
    classes: usize,
}

/// What is needed to choose a target for a file and to run `llc` for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetInfo {
    pub name: String,
    /// Shared by targets with one instruction set; selects the per-target parts of rule files.
    pub family: String,
    /// The first components of the triples, and the `-march` values, that mean this family.
    pub architectures: Vec<String>,
    /// The CPUs that the target describes exactly.
    pub cpus: Vec<String>,
    /// Patterns, with `*` and `?`, for the CPUs to which this target is the closest.
    pub near_cpus: Vec<String>,
    /// Is this the family's target when no CPU is named or matched?
    pub is_default: bool,
    /// The arguments that select this target in `llc`.
    pub llc_flags: Vec<String>,
}

stored! {
    /// A target's data in the form that is embedded in the binary.
    pub struct Tables {
        registers: registers::RegisterTables,
        subregs: subregs::SubRegTables,
        classes: classes::ClassTables,
        opcodes: opcodes::OpcodeTables,
        masks: conventions::MaskTables,
        facts: fact::FactTables,
        banks: Names,
        /// The encoded `TargetInfo`, `Conventions` and `OlderNames`.
        records: Lists<u8>,
    }
}

impl Tables {
    const INFO: usize = 0;
    const CONVENTIONS: usize = 1;
    const OLDER: usize = 2;
}

impl Target {
    fn new(tables: Tables) -> Self {
        Self {
            info: tables.records.decode(Tables::INFO),
            conventions: tables.records.decode(Tables::CONVENTIONS),
            older: OnceLock::new(),
            descs: cells(tables.opcodes.descs.len()),
            clobbered: cells(tables.masks.names.len()),
            opcode_sets: cells(tables.opcodes.set_names.len()),
            algebra: classes::Algebra::new(tables.classes.names.len()),
            tables,
            file: None,
            release: None,
            shipped_facts: None,
        }
    }

    fn of_shipped(tables: Tables) -> Self {
        Self { shipped_facts: Some(tables.facts.clone()), ..Self::new(tables) }
    }

    /// The major version of LLVM, if this target was made for one of another's [`releases`](Self::releases).
    pub fn release(&self) -> Option<u32> {
        self.release.map(|release| release.version)
    }

    /// The other major versions of LLVM for which there are tables.
    pub fn releases(&self) -> impl Iterator<Item = u32> {
        self.conventions.releases.iter().filter(|_| self.release.is_none()).map(|(version, _)| *version)
    }

    /// Whether it is one of the targets in the binary, unchanged.
    pub fn is_shipped(&self) -> bool {
        self.file.is_none() && self.release.is_none()
    }

    pub fn info(&self) -> &TargetInfo {
        &self.info
    }

    /// Is `name` one of GlobalISel's register banks?
    pub fn bank(&self, name: &str) -> bool {
        self.tables.banks.find(name).is_some()
    }
}

impl std::fmt::Debug for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Target({})", self.info.name)
    }
}

impl TargetInfo {
    /// Does one of the `near_cpus` patterns match `cpu`?
    pub fn is_near(&self, cpu: &str) -> bool {
        self.near_cpus.iter().any(|pattern| glob_matches(pattern, cpu))
    }
}

fn cells<T>(count: usize) -> Box<[OnceLock<T>]> {
    (0..count).map(|_| OnceLock::new()).collect()
}

/// Matches a whole name against a pattern in which `*` is any text and `?` any one character.
pub fn glob_matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.as_bytes(), name.as_bytes());
    let (mut p, mut n, mut last_star) = (0, 0, None);
    while n < name.len() {
        if p < pattern.len() && pattern[p] == b'*' {
            p += 1;
            last_star = Some((p, n));
        } else if p < pattern.len() && (pattern[p] == b'?' || pattern[p] == name[n]) {
            (p, n) = (p + 1, n + 1);
        } else if let Some((after_star, start)) = last_star {
            (p, n) = (after_star, start + 1);
            last_star = Some((p, n));
        } else {
            return false;
        }
    }
    pattern[p..].iter().all(|&byte| byte == b'*')
}
