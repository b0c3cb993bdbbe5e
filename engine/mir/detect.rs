//! Chooses a shipped target for a file that was given none.

use std::cell::LazyCell;
use std::sync::Arc;

use super::dialect::{Words, find_register};
use super::{Module, ir};
use crate::diagnostic::Diagnostic;
use crate::target::{Target, TargetInfo};

/// The family comes from the IR's triple, else the first `RUN:` line, else `family_hint`, else the names in
/// the functions; the CPU from the IR, else that line. A note says so when the target is not an exact match.
pub fn detect_target(
    module: &Module,
    family_hint: Option<&str>,
) -> Result<(Arc<Target>, Option<Diagnostic>), Diagnostic> {
    let run = LazyCell::new(|| run_line(&module.source().text));
    let triple = module.ir().and_then(ir::triple);
    let triple = triple.or_else(|| option(&run, "mtriple")).or_else(|| option(&run, "march"));
    let cpu = module.ir().and_then(ir::cpu).or_else(|| option(&run, "mcpu"));
    let infos = Target::shipped_infos();
    let file = &module.source().name;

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
        None => (infos.iter().find(|info| cpu.is_some_and(|cpu| info.cpus.iter().any(|it| it == cpu))))
            .or_else(|| infos.iter().find(|info| Some(&*info.family) == family_hint))
            .or_else(|| by_names(&module.words()))
            .map(|info| &*info.family)
            .ok_or_else(|| with_choices(format!("cannot tell which target {file} is for")))?,
    };

    let members = || infos.iter().filter(|info| info.family == family);
    let exact = members().find(|info| info.cpus.iter().any(|it| Some(&**it) == cpu));
    let target = exact
        .or_else(|| members().find(|info| cpu.is_some_and(|cpu| info.is_near(cpu))))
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
    Ok((target, note))
}

/// The default target of the family that knows the most of these names, if one knows more than any other.
fn by_names(words: &Words) -> Option<&'static TargetInfo> {
    let score = |info: &'static TargetInfo| {
        let target = Target::shipped(&info.name)?;
        let older = target.older().opcodes.iter().filter(|form| words.all.contains(&*form.name));
        let known =
            words.all.iter().filter(|word| target.opcode(word).is_some() || target.class(word).is_some());
        let registers = words.after_dollar.iter().filter(|word| find_register(&target, word).is_some());
        Some((older.count() + known.count() + registers.count(), info))
    };
    let mut scores: Vec<_> =
        Target::shipped_infos().iter().filter(|info| info.is_default).filter_map(score).collect();
    scores.sort_by_key(|&(score, _)| score);
    let (best, info) = scores.pop()?;
    scores.last().is_none_or(|&(second, _)| second < best).then_some(info)
}

fn with_choices(message: String) -> Diagnostic {
    let names: Vec<_> = Target::shipped_infos().iter().map(|info| &*info.name).collect();
    Diagnostic::error(message)
        .help(format!("pass --target with one of {}, or with a .ron file", names.join(", ")))
}

/// The words of the first `RUN:` line and of the lines that continue it.
fn run_line(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for start in memchr::memmem::find_iter(text.as_bytes(), "RUN:") {
        let line = text[start + "RUN:".len()..].lines().next().unwrap_or_default();
        words.extend(line.split([' ', '\t', '=', '"', '\'']).filter(|word| !matches!(*word, "" | "\\")));
        if !line.trim_end().ends_with('\\') {
            break;
        }
    }
    words
}

fn option<'a>(words: &[&'a str], name: &str) -> Option<&'a str> {
    words
        .windows(2)
        .find(|pair| pair[0].starts_with('-') && pair[0].trim_start_matches('-') == name)
        .map(|pair| pair[1])
}
