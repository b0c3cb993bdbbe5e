//! Finds the target that a user names.

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Source};
use crate::language::RuleFile;
use crate::target::{LoadError, Target};

/// A shipped target, or a target file.
pub fn find_target(name: &str) -> Result<Arc<Target>, Diagnostic> {
    if let Some(target) = Target::shipped(name) {
        return Ok(target);
    }
    if name.ends_with(".ron") || Path::new(name).is_file() {
        return Target::load(Path::new(name)).map_err(target_error);
    }
    let names: Vec<_> = Target::shipped_infos().iter().map(|info| &*info.name).collect();
    Err(Diagnostic::error(format!("unknown target `{name}`"))
        .suggest(name, names.iter().copied())
        .help(format!("the shipped targets are {}; any other is a .ron file", names.join(", "))))
}

/// The family that the passes are for, as a hint for an input that does not name its target.
pub fn family(files: &[RuleFile]) -> Option<&str> {
    files.iter().find_map(|file| if let [only] = file.families() { Some(only.text.as_str()) } else { None })
}

/// A fault in a target file, shown in place.
fn target_error(error: LoadError) -> Diagnostic {
    let file = error.path.display().to_string();
    let diagnostic = match error.span {
        Some(span) => Diagnostic::error(error.message).at(&Source::new(file, error.text), span),
        None => Diagnostic::error(format!("{file}: {}", error.message)),
    };
    error.help.into_iter().fold(diagnostic, Diagnostic::help)
}
