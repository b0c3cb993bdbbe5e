//! Finds the target that a user names.

use std::path::Path;
use std::sync::Arc;

use super::CaseLines;
use crate::diagnostic::Diagnostic;
use crate::language::RuleFile;
use crate::mir::{Module, detect_target, for_release, target_error};
use crate::target::Target;

/// A shipped target, or a target file. `@N` after either asks for its tables of LLVM N.
pub fn find_target(name: &str) -> Result<Arc<Target>, Diagnostic> {
    if let Some(target) = Target::shipped(name) {
        return Ok(target);
    }
    if name.ends_with(".ron") || Path::new(name).is_file() {
        return Target::load(Path::new(name)).map_err(target_error);
    }
    if let (name, release) = split_release(name)
        && let Ok(version) = release.trim_start_matches('@').parse()
    {
        let target = find_target(name)?;
        let Some(release) = target.for_release(version) else {
            let known: String = target.releases().map(|version| format!(", `{name}@{version}`")).collect();
            let error = Diagnostic::error(format!("{name} has no separate tables for LLVM {version}"));
            return Err(error.help(format!("the choices are `{name}`{known}")));
        };
        return release.map_err(target_error);
    }
    let names: Vec<_> = Target::shipped_infos().iter().map(|info| &*info.name).collect();
    Err(Diagnostic::error(format!("unknown target `{name}`"))
        .suggest(name, names.iter().copied())
        .help(format!("the shipped targets are {}; any other is a .ron file", names.join(", "))))
}

/// The one that is `named`, or else the one that the opening comments of the file at `path` name, or else the one that its code shows.
pub fn choose_target(
    module: &Module,
    path: &Path,
    named: Option<Arc<Target>>,
    family_hint: Option<&str>,
    say: &mut dyn FnMut(Diagnostic),
) -> Result<Arc<Target>, Diagnostic> {
    if let Some(target) = named {
        return for_release(module, target);
    }
    let lines = CaseLines { path, name: module.name(), text: &module.opening_comments()? };
    if let Some(value) = lines.target_value() {
        return for_release(module, lines.target(value)?);
    }
    lines.near_target().into_iter().for_each(&mut *say);
    let (target, note) = detect_target(module, family_hint)?;
    note.into_iter().for_each(say);
    Ok(target)
}

/// The second part is like `@16`, or empty.
pub fn split_release(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('@').filter(|_| !name.ends_with(".ron")).unwrap_or(name.len()))
}

/// The family that the passes are for, as a hint for an input that does not name its target.
pub fn family(files: &[RuleFile]) -> Option<&str> {
    files.iter().find_map(|file| if let [only] = file.families() { Some(only.text.as_str()) } else { None })
}
