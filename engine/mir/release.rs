//! Tells which release of LLVM wrote a file, so that it is read with that release's tables.

use std::sync::Arc;

use super::Module;
use super::detect::run_line;
use crate::diagnostic::{Diagnostic, Source};
use crate::target::{LoadError, Target};

/// Keys that `llc` writes for every function, each with the first release that does.
const KEYS: [(&str, u32); 7] = [
    ("hasTailCall", 13),
    ("failsVerification", 14),
    ("callsEHReturn", 15),
    ("debugInstrRef", 16),
    ("isOutlined", 17),
    ("isCalleeSavedInfoValid", 19),
    ("noPhis", 20),
];

/// A file with this key is in today's spelling.
const RECENT: (&str, u32) = (super::read::RECENT_KEY, 21);

/// The target for the release that wrote the file, if it has one; otherwise the target itself.
///
/// A test often keeps the keys of the `llc` that first wrote it while its code is brought up to date. So a file that
/// names what the release lacks is not the release's, and one with a `RUN:` line must name what only the release has.
pub fn for_release(module: &Module, target: Arc<Target>) -> Result<Arc<Target>, Diagnostic> {
    if module.function_count() == 0 || target.releases().next().is_none() {
        return Ok(target);
    }
    let versions = versions(&module.source(0)?.text);
    let version = versions.and_then(|versions| target.releases().find(|version| versions.contains(version)));
    let Some(release) = version.and_then(|version| target.for_release(version)) else { return Ok(target) };
    let release = release.map_err(target_error)?;

    let words = module.words(&[&release, &target])?;
    let renamed = release.older().opcodes.iter().map(|form| (&*form.name, release.opcode_name(form.opcode)));
    let mut renamed = renamed.filter(|(then, now)| then != now);
    let is_later = renamed.clone().any(|(_, now)| words.has_opcode(now))
        || words.iter().any(|(word, _)| release.class(word).is_some_and(|class| release.lacks_class(class)));
    let is_known = |target: &Target, word| target.opcode(word).is_some() || target.class(word).is_some();
    let is_earlier = renamed.any(|(then, _)| words.has_opcode(then))
        || words.iter().any(|(word, _)| is_known(&release, word) && !is_known(&target, word));
    let is_test = !is_earlier && module.search(run_line)?.is_some();
    Ok(if is_later || is_test { target } else { release })
}

/// Advice for a function that a release seems to have written whose tables the target lacks.
pub(super) fn missing_release(function: &str, target: &Target) -> Option<String> {
    let versions = versions(function).filter(|_| target.release().is_none())?;
    let name = match versions.len() {
        1 => versions.start.to_string(),
        _ => format!("{} to {}", versions.start, versions.end - 1),
    };
    (!target.releases().any(|version| versions.contains(&version))).then(|| {
        format!("the keys are those of LLVM {name}, whose tables the target lacks; `ruleng target release` adds them")
    })
}

/// The releases that write just these keys.
fn versions(function: &str) -> Option<std::ops::Range<u32>> {
    let has = |&(key, _): &(&str, u32)| has_key(function, key);
    if has(&RECENT) {
        return None;
    }
    let (present, absent) = KEYS.split_at(KEYS.iter().take_while(|key| has(key)).count());
    let versions = present.last()?.1..absent.first().unwrap_or(&RECENT).1;
    (!absent.iter().any(has)).then_some(versions)
}

/// In any style of YAML, and at any depth.
fn has_key(function: &str, key: &str) -> bool {
    const QUOTES: [char; 2] = ['"', '\''];
    let is_key = |line: &str, at: usize| {
        let before = line[..at].trim_end_matches(QUOTES).trim_end();
        let after = line[at + key.len()..].trim_start_matches(QUOTES).trim_start();
        (before.is_empty() || before.ends_with(['{', ','])) && after.starts_with(':')
    };
    let mut lines = function.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    memchr::memmem::find(function.as_bytes(), key.as_bytes()).is_some()
        && lines.any(|line| line.match_indices(key).any(|(at, _)| is_key(line, at)))
}

/// A fault in a target file, shown in place.
pub fn target_error(error: LoadError) -> Diagnostic {
    let file = error.path.display().to_string();
    let diagnostic = match error.span {
        Some(span) => Diagnostic::error(error.message).at(&Source::new(file, error.text), span),
        None => Diagnostic::error(format!("{file}: {}", error.message)),
    };
    error.help.into_iter().fold(diagnostic, Diagnostic::help)
}
