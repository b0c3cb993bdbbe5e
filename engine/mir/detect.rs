//! Chooses a shipped target for a file that was given none.

use std::sync::Arc;

use super::dialect::find_register;
use super::words::Places;
use super::{Module, for_release, ir};
use crate::diagnostic::Diagnostic;
use crate::target::{Target, TargetInfo};

/// The family comes from the IR's triple, else the first `RUN:` line, else `family_hint`, else the names in
/// the functions; the CPU from the IR, else that line. A note says so when the target is not an exact match.
pub fn detect_target(
    module: &Module,
    family_hint: Option<&str>,
) -> Result<(Arc<Target>, Option<Diagnostic>), Diagnostic> {
    detect_target_assuming(None, module, family_hint)
}

/// The same, with the CPU that is meant if none is named.
pub fn detect_target_assuming(
    unnamed_cpu: Option<&str>,
    module: &Module,
    family_hint: Option<&str>,
) -> Result<(Arc<Target>, Option<Diagnostic>), Diagnostic> {
    let (triple, cpu) = (module.ir().and_then(ir::triple), module.ir().and_then(ir::cpu));
    let run = if triple.and(cpu).is_some() { None } else { module.search(run_line)? }.unwrap_or_default();
    let triple = triple.or_else(|| option(&run, "mtriple")).or_else(|| option(&run, "march"));
    let cpu = cpu.or_else(|| option(&run, "mcpu"));
    let infos = Target::shipped_infos();
    let file = module.name();
    let by_cpu = infos.iter().find(|info| cpu.is_some_and(|cpu| info.cpus.iter().any(|it| it == cpu)));

    let family = match triple.filter(|triple| !triple.starts_with('-') && !triple.starts_with("unknown")) {
        Some(triple) => {
            let starts_triple = |name: &String| {
                triple.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with('-'))
            };
            let info = infos.iter().find(|info| info.architectures.iter().any(starts_triple));
            &*info
                .ok_or_else(|| {
                    with_choices(format!("{file} is for `{triple}`, for which no target is shipped"))
                })?
                .family
        }
        // LLVM has a CPU `generic` in most families.
        None => (by_cpu.filter(|_| cpu != Some("generic")))
            .or_else(|| infos.iter().find(|info| Some(&*info.family) == family_hint))
            .map_or_else(|| by_names(module), |info| Ok(Some(info)))?
            .or(by_cpu)
            .map(|info| &*info.family)
            .ok_or_else(|| with_choices(format!("cannot tell which target {file} is for")))?,
    };

    let members = || infos.iter().filter(|info| info.family == family);
    let exact = members().find(|info| info.cpus.iter().any(|it| Some(&**it) == cpu));
    let target = exact
        .or_else(|| members().find(|info| cpu.or(unnamed_cpu).is_some_and(|cpu| info.is_near(cpu))))
        .or_else(|| members().min_by_key(|info| !info.is_default))
        .and_then(|info| Target::shipped(&info.name))
        .expect("the family is that of a shipped target");
    let name = &target.info().name;
    let note = exact.is_none().then(|| {
        Diagnostic::note(match cpu {
            Some(cpu) => format!("{file} is for `{cpu}`; using the closest target, {name} (see --target)"),
            None => format!("{file} names no CPU; using the target {name} (see --target)"),
        })
    });
    Ok((for_release(module, target)?, note))
}

/// The default target of the family that knows the most of these names, if one knows more than any other.
fn by_names(module: &Module) -> Result<Option<&'static TargetInfo>, Diagnostic> {
    let infos: Vec<_> = Target::shipped_infos().iter().filter(|info| info.is_default).collect();
    let targets: Vec<_> = infos.iter().filter_map(|info| Target::shipped(&info.name)).collect();
    let words = module.words(&targets.iter().map(Arc::as_ref).collect::<Vec<_>>())?;
    let score = |target: &Arc<Target>| {
        let older = target.older().opcodes.iter().filter(|form| words.has_opcode(&form.name));
        let known =
            words.iter().filter(|(word, _)| target.opcode(word).is_some() || target.class(word).is_some());
        let registers = words.iter().filter(|(word, places)| {
            places.contains(Places::AFTER_DOLLAR) && find_register(target, word).is_some()
        });
        older.count() + known.count() + registers.count()
    };
    let mut scores: Vec<_> = targets.iter().map(score).zip(infos).collect();
    scores.sort_by_key(|&(score, _)| score);
    let best = scores.pop().filter(|(best, _)| scores.last().is_none_or(|(second, _)| second < best));
    Ok(best.map(|(_, info)| info))
}

fn with_choices(message: String) -> Diagnostic {
    let names: Vec<_> = Target::shipped_infos().iter().map(|info| &*info.name).collect();
    Diagnostic::error(message)
        .help(format!("pass --target with one of {}, or with a .ron file", names.join(", ")))
}

/// The words of the first `RUN:` line and of the lines that continue it. A string or a label of the program is no such line.
pub(super) fn run_line(text: &str) -> Option<Vec<String>> {
    let (mut words, mut end) = (Vec::new(), 0);
    let mut is_found = false;
    while let Some(key) = memchr::memmem::find(&text.as_bytes()[end..], b"RUN:") {
        let (before, start) = (&text[end..end + key], end + key + "RUN:".len());
        let line = text[start..].lines().next().unwrap_or_default();
        end = start + line.len();
        let lead = before.rsplit('\n').next().unwrap_or_default();
        let is_in_name = lead.ends_with(|last: char| last.is_alphanumeric() || "_.%".contains(last));
        if lead.contains('"') || is_in_name || !lead.contains(['#', ';', '/']) {
            continue;
        }
        is_found = true;
        let pieces = line.split([' ', '\t', '=', '"', '\'']);
        words.extend(pieces.filter(|word| !matches!(*word, "" | "\\")).map(str::to_owned));
        if !line.trim_end().ends_with('\\') {
            break;
        }
    }
    is_found.then_some(words)
}

fn option<'a>(words: &'a [String], name: &str) -> Option<&'a str> {
    words
        .windows(2)
        .find(|pair| pair[0].starts_with('-') && pair[0].trim_start_matches('-') == name)
        .map(|pair| &*pair[1])
}
