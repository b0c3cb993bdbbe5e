//! The physical registers that a function's properties set aside, or oblige it to preserve.

use std::sync::Arc;

use super::UnitSet;
use super::units::register_named;
use crate::mir::{Function, Property, StackObject};
use crate::target::{Fact, PhysReg, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Roles {
    /// Reserved in this function, beside those that the target always reserves.
    pub reserved: Vec<PhysReg>,
    /// Those of the latter that are not reserved here.
    pub unreserved: Vec<PhysReg>,
    pub callee_saved: Option<Arc<[PhysReg]>>,
    /// Once the frame is lowered, the registers that the prologue saves, and whether the epilogue restores each.
    pub saved: Option<Vec<(PhysReg, bool)>>,
}

impl Roles {
    pub fn of(function: &Function, target: &Target) -> Self {
        let listed = target.reserved_properties().iter().filter_map(|path| function.property(path));
        let mut reserved: Vec<_> = listed.flat_map(|property| registers_in(target, property)).collect();
        reserved.extend(function.reserved_by_features(target));
        let is_realigned = is_realigned(function, target);
        reserved
            .extend(target.frame_pointer().filter(|_| is_realigned || keeps_frame_pointer(function, target)));
        reserved
            .extend(target.base_pointer().filter(|_| is_realigned && moves_stack_pointer(function, target)));
        let callee_saved = match function.property("calleeSavedRegisters") {
            Some(list @ Property::List(_)) => Some(registers_in(target, list).collect()),
            _ => target.callee_saved(&function.ir.convention).map(Arc::from),
        };
        let saved_in = |fields: &Property| {
            let register = register_named(target, saved_register(fields)?)?;
            Some((register, fields.get("callee-saved-restored").and_then(Property::as_str) != Some("false")))
        };
        let saved: Vec<_> = function.stack.values().filter_map(|object| saved_in(&object.fields)).collect();
        let is_lowered = !saved.is_empty() || function.holds("frameInfo.isCalleeSavedInfoValid");
        Self {
            reserved,
            unreserved: function.unreserved_by_features(target),
            callee_saved,
            saved: is_lowered.then_some(saved),
        }
    }

    /// Whether a stack object has a part in them.
    pub fn depend_on(object: &StackObject) -> bool {
        is_variable(&object.fields) || saved_register(&object.fields).is_some()
    }

    /// The callee-saved registers that no prologue saves. They hold the caller's values throughout.
    pub fn pristine(&self, target: &Target) -> UnitSet {
        let Some(saved) = &self.saved else { return UnitSet::new(target) };
        let mut pristine =
            UnitSet::of(target, self.callee_saved.iter().flat_map(|list| list.iter().copied()));
        saved.iter().for_each(|&(register, _)| pristine.remove(target, register));
        pristine
    }

    /// What a return hands back to the caller without naming it.
    pub fn restored(&self) -> impl Iterator<Item = PhysReg> {
        self.saved.iter().flatten().filter(|saved| saved.1).map(|saved| saved.0)
    }
}

fn registers_in<'a>(target: &'a Target, property: &'a Property) -> impl Iterator<Item = PhysReg> {
    let items = match property {
        Property::List(items) => items.as_slice(),
        single => std::slice::from_ref(single),
    };
    items.iter().filter_map(|item| register_named(target, item.as_str()?))
}

/// LLVM's usual reasons for a frame pointer, less those that the target ignores.
fn keeps_frame_pointer(function: &Function, target: &Target) -> bool {
    let counts = |reason: &str| {
        let ignored = [target.fact("ignored_frame_pointer_reasons"), ignored_by_release(target)];
        !ignored.iter().flatten().filter_map(Fact::as_list).flatten().any(|it| it.as_text() == Some(reason))
    };
    const REASONS: [&str; 7] = [
        "frameInfo.hasOpaqueSPAdjustment",
        "frameInfo.isFrameAddressTaken",
        "frameInfo.hasStackMap",
        "frameInfo.hasPatchPoint",
        "callsEHReturn",
        "callsUnwindInit",
        "hasEHFunclets",
    ];
    let is_asked_for = match function.ir.attribute("frame-pointer") {
        Some(kind @ ("all" | "reserved" | "non-leaf")) if counts(kind) => true,
        Some("non-leaf" | "non-leaf-no-reserve") => function.holds("frameInfo.hasCalls"),
        _ => false,
    };
    is_asked_for
        || REASONS.iter().any(|reason| function.holds(reason) && counts(reason))
        || has_variable_object(function)
}

fn ignored_by_release(target: &Target) -> Option<Fact> {
    let release = i64::from(target.release()?);
    let fact = target.fact("older_ignored_frame_pointer_reasons")?;
    let applies = matches!(fact.get("until"), Some(&Fact::Int(until)) if release <= until);
    fact.get("reasons").filter(|_| applies).cloned()
}

fn saved_register(fields: &Property) -> Option<&str> {
    fields.get("callee-saved-register")?.as_str().filter(|name| !name.is_empty())
}

fn is_variable(fields: &Property) -> bool {
    fields.get("type").and_then(Property::as_str) == Some("variable-sized")
}

fn moves_stack_pointer(function: &Function, target: &Target) -> bool {
    let moves_for_calls = || {
        let features = target.fact("base_pointer_features");
        let mut features = features.iter().filter_map(Fact::as_list).flatten().filter_map(Fact::as_text);
        features.any(|it| function.has_feature(it))
            && function.property("frameInfo.maxCallFrameSize").and_then(|it| it.as_str()) != Some("0")
    };
    function.holds("frameInfo.hasOpaqueSPAdjustment") || has_variable_object(function) || moves_for_calls()
}

fn has_variable_object(function: &Function) -> bool {
    function.stack.values().any(|object| is_variable(&object.fields))
}

fn is_realigned(function: &Function, target: &Target) -> bool {
    let has = |attribute| function.ir.attribute(attribute).is_some();
    let needed = function.property("frameInfo.maxAlignment").and_then(|it| it.as_str()?.parse::<u32>().ok());
    let chosen = target.stack_alignment_flag().and_then(|flag| function.ir.module_flag(flag)?.parse().ok());
    (chosen.filter(|&alignment| alignment > 0).or(target.stack_alignment()))
        .is_some_and(|given| needed > Some(given) || has("stackrealign") || has("alignstack"))
        && !has("no-realign-stack")
}
