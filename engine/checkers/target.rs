//! Finds indices and classes that contradict the registers they describe, and misspelt facts and fields.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Source};
use crate::target::{Class, Fact, SubReg, Target};

/// Judges only what `file` itself declares. LLVM's own tables have a few such oddities, which its passes expect.
pub fn check_target(target: &Target, file: &Source) -> Vec<Diagnostic> {
    let declarations = file.text.rmatch_indices("name:").filter_map(|(at, key)| {
        let rest = file.text[at + key.len()..].trim_start();
        let (name, _) = rest.strip_prefix('"')?.split_once('"')?;
        let start = file.text.len() - rest.len();
        Some((name, start..start + name.len() + 2))
    });
    let declarations: FxHashMap<_, _> = declarations.collect();
    let declared = |name: &str| declarations.get(name).cloned();
    let indices = target
        .subregs()
        .filter_map(|sub| Some((declared(target.subreg_name(sub))?, index_fault(target, sub)?)));
    let classes = target
        .classes()
        .filter_map(|class| Some((declared(target.class_name(class))?, class_fault(target, class)?)));
    indices.chain(classes).map(|(span, fault)| Diagnostic::error(fault).at(file, span)).collect()
}

/// A field that nothing reads is ignored. These are near to one that a shipped target's fact of that name has, or
/// to one of `read_fields` for that name.
pub fn misspelt_fields(
    target: &Target,
    file: &Source,
    read_fields: &FxHashMap<String, BTreeSet<String>>,
) -> Vec<Diagnostic> {
    let (shipped, mut found) = (shipped(), Vec::new());
    for name in target.fact_names() {
        let (mut own, mut known) = (BTreeSet::new(), read_fields.get(name).cloned().unwrap_or_default());
        shipped.iter().filter_map(|it| it.fact(name)).for_each(|fact| fields(fact, &mut known));
        if !known.is_empty() {
            target.fact(name).into_iter().for_each(|fact| fields(fact, &mut own));
        }
        for field in own.difference(&known).take(1000) {
            let is_near = |it: &&String| field.len() > 4 && strsim::osa_distance(field, it) == 1;
            if let Some((meant, at)) = known.iter().find(is_near).zip(file.text.find(&format!("{field}:"))) {
                let warning = Diagnostic::warning(format!("no shipped `{name}` has a field `{field}`"));
                found.push(warning.at(file, at..at + field.len()).help(format!("did you mean `{meant}`?")));
            }
        }
    }
    found
}

/// A fact that nothing reads is ignored too. These are near to one that a shipped target has, or that is among `read`.
pub fn misspelt_facts<'a>(target: &Target, read: impl Iterator<Item = &'a String>) -> Vec<Diagnostic> {
    let mut known: BTreeSet<_> = read.cloned().collect();
    shipped().iter().for_each(|it| known.extend(it.fact_names().map(str::to_owned)));
    let unknown = target.fact_names().filter(|name| name.len() > 4 && !known.contains(*name));
    let slips = unknown.take(1000).filter_map(|name| {
        let meant = known.iter().find(|it| strsim::osa_distance(name, it) == 1)?;
        let warning = Diagnostic::warning(format!("nothing shipped reads a fact `{name}`"));
        Some(target.point_at_fact(warning, name).help(format!("did you mean `{meant}`?")))
    });
    slips.collect()
}

fn shipped() -> Vec<Arc<Target>> {
    Target::shipped_infos().iter().filter_map(|info| Target::shipped(&info.name)).collect()
}

fn fields(fact: Fact, found: &mut BTreeSet<String>) {
    match fact {
        Fact::List(items) => items.into_iter().for_each(|item| fields(item, found)),
        Fact::Map(entries) => {
            for (key, value) in entries {
                found.extend(key.as_text().filter(|key| key.len() < 64).map(str::to_owned));
                fields(value, found);
            }
        }
        _ => {}
    }
}

/// Two parts of a register must share a lane exactly if they overlap.
fn index_fault(target: &Target, sub: SubReg) -> Option<String> {
    target.registers().find_map(|whole| {
        let part = target.sub_register(whole, sub)?;
        let shares_lanes = |other| target.subreg_lanes(sub).overlaps(target.subreg_lanes(other));
        let (other, _) = target
            .sub_registers(whole)
            .find(|&(other, it)| shares_lanes(other) != target.overlaps(part, it))?;
        let fault =
            if shares_lanes(other) { "share a lane but do not overlap" } else { "overlap but share no lane" };
        let [one, other] = [sub, other].map(|index| target.subreg_name(index));
        Some(format!("in `{}`, the parts `{one}` and `{other}` {fault}", target.register_name(whole)))
    })
}

fn class_fault(target: &Target, class: Class) -> Option<String> {
    let desc = target.class_desc(class);
    let mut parts = target
        .members(class)
        .iter()
        .flat_map(|&whole| target.sub_registers(whole).map(move |part| (whole, part)));
    parts.find_map(|(whole, (sub, part))| {
        let fault = if target.class_contains(class, part) {
            "is a member too, so the members differ in width"
        } else if target
            .subreg_bits(sub)
            .is_some_and(|(offset, size)| offset.saturating_add(size) > desc.bits)
        {
            "lies beyond the class's `bits`"
        } else if !desc.lanes.contains(target.subreg_lanes(sub)) {
            "has a lane that the class's `lanes` lack"
        } else {
            return None;
        };
        Some(format!(
            "the part `{}` of the member `{}` {fault}",
            target.subreg_name(sub),
            target.register_name(whole)
        ))
    })
}
