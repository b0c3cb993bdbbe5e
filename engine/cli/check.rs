//! `ruleng check`: finds the faults of rule files and target files without running anything.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::input::Options;
use super::output::report;
use super::{Outcome, Status, llc};
use crate::checkers::equiv::Checker;
use crate::checkers::{check_target, doubtful_records, misspelt_facts, misspelt_fields};
use crate::diagnostic::{Diagnostic, Severity, Source};
use crate::driver::find_target;
use crate::language::{self, Files, RuleFile};
use crate::mir::target_error;
use crate::target::Target;

#[derive(Args)]
pub struct Check {
    /// Rule files, names of shipped passes, and target files (.ron)
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
}

impl Check {
    pub fn run(self) -> Outcome {
        let target = self.options.target()?;
        // A fault that shows on several targets, or through several files, is reported once.
        let mut errors = IndexMap::new();
        for error in self.files.iter().flat_map(|path| faults(path, target.as_ref())) {
            errors.entry(error.to_string()).or_insert(error);
        }
        errors.values().for_each(report);
        Ok(if errors.values().any(|it| it.severity() == Severity::Error) {
            Status::BadInput
        } else {
            Status::Done
        })
    }
}

/// Without a target, a rule file is checked against every shipped one that its pass is for.
fn faults(path: &Path, target: Option<&Arc<Target>>) -> Vec<Diagnostic> {
    if path.extension().is_some_and(|extension| extension == "ron") {
        return find_target(&path.to_string_lossy())
            .map_or_else(|error| vec![error], |it| target_faults(&it));
    }
    let file = match RuleFile::open(path) {
        Ok(file) => file,
        Err(error) => return vec![error],
    };
    let shipped = Target::shipped_infos().iter().filter(|info| file.serves(&info.family));
    let targets = match target {
        Some(target) => vec![target.clone()],
        None => shipped.filter_map(|info| Target::shipped(&info.name)).collect(),
    };
    if let ([], [family, ..]) = (&targets[..], file.families()) {
        let error = Diagnostic::error(format!("no shipped target is of the family `{}`", family.text));
        let known = Target::shipped_infos().iter().map(|info| info.family.as_str());
        return vec![
            error
                .at(&file.source, family.span.range())
                .suggest(&family.text, known)
                .help("name one with `--target`"),
        ];
    }
    let known = || Target::shipped_infos().iter().chain(target.map(|it| it.info())).map(|info| &*info.family);
    let unknown = file.named_families().filter(|family| known().all(|it| family.text != it)).map(|family| {
        let warning = Diagnostic::warning(format!("no shipped target is of the family `{}`", family.text));
        warning.at(&file.source, family.span.range()).suggest(&family.text, known())
    });
    let (mut errors, mut lints) = (Vec::new(), Vec::new());
    let mut copies = Vec::new();
    for target in &targets {
        copies.extend(Files::gather(&file, &target.info().family).iter().flat_map(Files::doubtful_copies));
        match language::check(&file, target, &[]) {
            Ok(program) => lints.push(language::lint(&program)),
            Err(more) => errors.extend(more),
        }
    }
    if !lints.is_empty() && file.families().is_empty() && !errors.is_empty() {
        errors
            .push(Diagnostic::note("the file suits some targets only: say which, as in `pass NAME for x86`"));
    }
    // What one target leaves unused, another may need.
    let places: Vec<FxHashSet<_>> =
        lints.iter().map(|all| all.iter().map(Diagnostic::location).collect()).collect();
    let is_everywhere = |lint: &&Diagnostic| places.iter().all(|all| all.contains(&lint.location()));
    errors.extend(
        lints.first().into_iter().flatten().filter(is_everywhere).cloned().chain(unknown).chain(copies),
    );
    errors
}

fn target_faults(target: &Target) -> Vec<Diagnostic> {
    let (files, doubts) = target.own_files();
    let sources = files.into_iter().map(|(path, text)| Source::new(path.display().to_string(), text));
    let facts = [Checker::new(target).err(), llc::Facts::of(target).err()];
    let read = language::shipped_fact_fields();
    let releases = target.releases().filter_map(|version| target.for_release(version)?.err());
    sources
        .flat_map(|source| [check_target(target, &source), misspelt_fields(target, &source, &read)].concat())
        .chain(doubts)
        .chain(misspelt_facts(target, read.keys()))
        .chain(doubtful_records(target))
        .chain(facts.into_iter().flatten())
        .chain(releases.map(target_error))
        .collect()
}
