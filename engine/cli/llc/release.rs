//! Which release an `llc` is, and what it calls its passes.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::facts::OlderPass;

#[derive(Default)]
pub struct Release {
    llc: PathBuf,
    passes: BTreeMap<String, OlderPass>,
    /// It is asked for only once something depends on it.
    version: OnceCell<Option<u32>>,
}

impl Release {
    pub fn of(llc: &Path, passes: BTreeMap<String, OlderPass>) -> Self {
        Self { llc: llc.to_owned(), passes, version: OnceCell::new() }
    }

    /// None if this `llc` is known to lack the pass.
    pub fn find<'a>(&'a self, pass: &'a str) -> Option<&'a str> {
        let older = self.passes.get(pass).filter(|older| self.is_at_most(older.until));
        older.map_or(Some(pass), |older| older.name.as_deref())
    }

    pub fn is_at_most(&self, release: u32) -> bool {
        self.version.get_or_init(|| version(&self.llc)).is_some_and(|version| version <= release)
    }

    pub fn spell<'a>(&'a self, pass: &'a str) -> &'a str {
        self.find(pass).unwrap_or(pass)
    }
}

/// The major version, if the program tells it.
fn version(llc: &Path) -> Option<u32> {
    let output = Command::new(llc).arg("--version").output().ok()?;
    String::from_utf8_lossy(&output.stdout).split_once("LLVM version ")?.1.split('.').next()?.parse().ok()
}
