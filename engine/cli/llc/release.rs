//! Which release an `llc` is, and what it calls its passes.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::target::{Fact, Target};

#[derive(Default)]
pub struct Release {
    llc: PathBuf,
    passes: Option<Fact>,
    /// It is asked for only once something depends on it.
    version: OnceCell<Option<i64>>,
}

impl Release {
    pub fn of(llc: &Path, target: &Target) -> Self {
        Self { llc: llc.to_owned(), passes: target.fact("older_passes"), version: OnceCell::new() }
    }

    /// None if this `llc` is known to lack the pass.
    pub fn find<'a>(&'a self, pass: &'a str) -> Option<&'a str> {
        let Some(older) = self.passes.as_ref().and_then(|all| all.get(pass)) else { return Some(pass) };
        if self.applies(older) { older.get("name")?.as_text() } else { Some(pass) }
    }

    /// Is this `llc` no newer than the `until` of a fact?
    pub fn applies(&self, fact: &Fact) -> bool {
        let version = *self.version.get_or_init(|| version(&self.llc));
        matches!((version, fact.get("until")), (Some(version), Some(&Fact::Int(until))) if version <= until)
    }

    pub fn spell<'a>(&'a self, pass: &'a str) -> &'a str {
        self.find(pass).unwrap_or(pass)
    }
}

/// The major version, if the program tells it.
fn version(llc: &Path) -> Option<i64> {
    let output = Command::new(llc).arg("--version").output().ok()?;
    String::from_utf8_lossy(&output.stdout).split_once("LLVM version ")?.1.split('.').next()?.parse().ok()
}
