//! Which rules have fired in some case.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::language::{Program, RuleStats};

/// By a rule's file, however that was named, and its offset there: its name and place, until it fires.
#[derive(Default)]
pub struct Coverage(BTreeMap<PathBuf, BTreeMap<u32, Option<String>>>);

impl Coverage {
    /// `stats` are for the routines of the passes that have run.
    pub fn count(&mut self, passes: &[Program], stats: &[Vec<RuleStats>]) {
        for (number, pass) in passes.iter().enumerate() {
            let named = pass.sources.iter().map(|source| Path::new(&source.name));
            let files: Vec<_> = named.map(|path| path.canonicalize().unwrap_or(path.to_owned())).collect();
            for (index, rule) in pass.routines.iter().enumerate().filter(|(_, it)| it.is_rule()) {
                let rules = self.0.entry(files[rule.span.file].clone()).or_default();
                let idle = || Some(format!("{} ({})", rule.name, pass.place(rule.span)));
                let entry = rules.entry(rule.span.start).or_insert_with(idle);
                entry.take_if(|_| stats.get(number).is_some_and(|stats| stats[index].firings > 0));
            }
        }
    }

    pub fn idle(&self) -> impl Iterator<Item = &String> {
        self.0.values().flat_map(BTreeMap::values).flatten()
    }
}
