//! Finds indices and classes that contradict the registers they describe.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Source};
use crate::target::{Class, SubReg, Target};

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
