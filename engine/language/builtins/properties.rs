//! The function's YAML, its stack objects and the facts of its IR.

use std::cell::Cell;

use super::super::value::{List, Object, OperandOf, Value, guard, list};
use super::{Machine, fault};
use crate::diagnostic::Diagnostic;
use crate::limits::YAML_NESTING;
use crate::mir::{OperandValue, Property, Slot, StackObject, quote, schema};

/// The fields of a stack object are in a list in the map of the function.
const FIELDS_DEPTH: usize = 2;

builtins! {
    "Properties and stack objects"

    /// The function's name.
    Read "function_name() -> text" |m| m.function().name.as_str();
    /// The function as an operand names it, such as `@"f"`.
    Read "function_symbol() -> text" |m| format!("@{}", quote(&m.function().name));
    /// The IR keyword of its calling convention; `ccc` if it has none.
    Read "convention() -> text" |m| &*m.function().ir.convention;
    /// The value of one of its IR attributes; `""` for a bare one such as `nounwind`.
    Read "attribute(name: text) -> text?" |m, name: &str| m.function().ir.attribute(name);
    /// Its named parameters as the IR spells them, each with its type first, as in `ptr byval(i64) %pair`.
    Read "parameters() -> [text]" |m| list(m.function().ir.parameters());
    /// The type that it returns, as the IR spells it; `""` without IR.
    Read "result_type() -> text" |m| &*m.function().ir.result_type;
    /// Whether it takes a variable number of arguments.
    Read "is_vararg() -> bool" |m| m.function().ir.is_vararg();
    /// Whether it has a personality routine.
    Read "has_personality() -> bool" |m| m.function().ir.has_personality;
    /// Whether its IR has a `!dbg` attachment.
    Read "has_debug_info() -> bool" |m| m.function().ir.subprogram.is_some();
    /// Whether its `target-features` have this one, such as `+sse2` or `-sse2`, and no later mention undoes it.
    Read "has_feature(signed: text) -> bool" |m, signed: &str| m.function().has_feature(signed);
    /// The `target triple` of its IR module.
    Read "triple() -> text?" |m| m.function().ir.triple();
    /// Whether its IR module declares or defines a function, such as an intrinsic.
    Read "declares(function: text) -> bool" |m, function: &str| m.function().ir.declares(function);
    /// The number or string that `!llvm.module.flags` gives a name.
    Read "module_flag(name: text) -> text?" |m, name: &str| m.function().ir.module_flag(name);
    /// Whether a path in its YAML leads to `true`. Absent, `isSSA`, `noPhis` and `noVRegs` are computed as by `llc`.
    Read "holds(path: text) -> bool" |m, path: &str| m.function().holds(path);
    /// The scalar at a dotted path such as `frameInfo.stackSize`. A number in the path indexes a list. The name,
    /// the registers, the stack objects, the jump tables and the lists of calls are parts of the function, and have no paths.
    Read "property(path: text) -> text?" |m, path: &str| m.function().property(path).and_then(Property::as_str);
    /// The paths of the items of the list, or of the entries of the map, at a path.
    Read "property_paths(path: text) -> [text]" |m, path: &str| match m.function().property(path) {
        Some(Property::List(items)) => list((0..items.len()).map(|index| format!("{path}.{index}"))),
        Some(Property::Map(entries)) => list(entries.iter().map(|(key, _)| format!("{path}.{key}"))),
        _ => Value::empty_list(),
    };
    /// Stores a value at a path: a list as a list, a map as a map, anything else as MIR spells it. The number just past
    /// the end of a list adds an item.
    Edit "set_property(path: text, value: T)" |m, path: &str, value: &Value| {
        let (value, target) = (property(m, value, depth_of(path))?, m.target);
        let is_new = m.function().property(path).is_none();
        m.function_mut().set_any_property(path, value, target).map_err(Diagnostic::error)?;
        schema::property(m.function(), path)?.into_iter().filter(|_| is_new).for_each(|it| m.warn(it, &Value::NONE))
    };

    /// The stack objects: those under `stack:`, then the fixed ones, each by number.
    Read "slots() -> [slot]" |m| list(m.function().stack.keys().copied());
    /// Every operand that names a stack object, with that object, in layout order.
    Read "slot_operands() -> [(slot, operand)]" |m| {
        let (function, mut found) = (m.function(), List::new());
        for block in function.blocks().take_while(|_| function.may_name_slots()) {
            for id in function.code(block) {
                for (operand, index) in function.instr(id).operands.iter().zip(0..) {
                    if let OperandValue::Slot(slot) = operand.value {
                        found.push((slot, OperandOf(id, index)).into());
                    }
                }
            }
        }
        found
    };
    /// Whether it has not been removed.
    Read "exists(s: slot) -> bool" |m, s: Slot| m.function().stack.contains_key(&s);
    /// Whether it is under `fixedStack:`.
    Pure "is_fixed(s: slot) -> bool" |_, s: Slot| s.fixed;
    /// One of its fields, such as `size` or `stack-id`.
    Read "property(s: slot, key: text) -> text?" |m, s: Slot, key: &str|
        m.function().stack.get(&s).and_then(|object| object.fields.get(key)?.as_str());
    /// The stack object that a text such as `%stack.2` names.
    Read "to_slot(spelt: text) -> slot?" |m, spelt: &str| Slot::parse(spelt).filter(|slot| m.function().stack.contains_key(slot));
    /// Makes a stack object with these fields, which are all texts or all numbers. `llc` needs a `size`, and an `alloca` for a `name`.
    Edit "new_slot(fields: [text: T]) -> slot" |m, fields: &Value| new_slot(m, false, fields)?;
    /// Makes a fixed stack object with these fields.
    Edit "new_fixed_slot(fields: [text: T]) -> slot" |m, fields: &Value| new_slot(m, true, fields)?;
    /// Sets one of a stack object's fields.
    Edit "set_property(s: slot, key: text, value: T)" |m, s: Slot, key: &str, value: &Value| {
        let value = property(m, value, FIELDS_DEPTH + depth_of(key))?;
        let fields = &mut m.function_mut().slot_mut(s).map_or_else(removed, Ok)?.fields;
        let is_new = fields.get(key).is_none();
        fields.set(key, value).map_err(Diagnostic::error)?;
        check_fields(fields, Some(key))?.into_iter().filter(|_| is_new).for_each(|it| m.warn(it, &Value::NONE))
    };
    /// Removes a stack object. When the pass ends, no code may name it, and debug operands that do become `$noreg`.
    /// An instruction loses its memory operands if one of them names it.
    Edit "remove_slot(s: slot)" |m, s: Slot| m.function_mut().remove_slot(s).map_or_else(removed, |_| Ok(()))?;
}

fn removed<T>() -> Result<T, Diagnostic> {
    fault("this stack object has been removed")
}

fn new_slot(machine: &mut Machine, fixed: bool, fields: &Value) -> Result<Slot, Diagnostic> {
    let fields = property(machine, fields, FIELDS_DEPTH)?;
    check_fields(&fields, None)?.into_iter().for_each(|warning| machine.warn(warning, &Value::NONE));
    let made = machine.function_mut().add_slot(fixed, StackObject { fields });
    made.map_or_else(|| fault("a stack object has the highest number that there is"), Ok)
}

fn check_fields(fields: &Property, path: Option<&str>) -> schema::Checked {
    match fields {
        Property::Map(_) if fields.get("id").is_none() => schema::stack_object(fields, path),
        _ => fault("a field of a stack object needs a name, and that cannot be `id`"),
    }
}

fn depth_of(path: &str) -> usize {
    1 + path.bytes().filter(|&byte| byte == b'.').count()
}

/// `depth` is how many lists and maps are round it.
fn property(machine: &Machine, value: &Value, depth: usize) -> Result<Property, Diagnostic> {
    counted_property(machine, value, depth, &Cell::new(0))
}

/// A value that shares its parts can be far larger as YAML.
fn counted_property(
    machine: &Machine,
    value: &Value,
    depth: usize,
    made: &Cell<usize>,
) -> Result<Property, Diagnostic> {
    machine.check_size(made.replace(made.get() + 1), "values of YAML")?;
    if depth >= YAML_NESTING.get() {
        return Err(Diagnostic::error(format!("YAML may nest at most {} deep", YAML_NESTING.get()))
            .past(&YAML_NESTING));
    }
    let inner = |value| {
        guard::visit(Ok(Property::List(Vec::new())), || counted_property(machine, value, depth + 1, made))
    };
    Ok(match value.object() {
        _ if value.is_none() => Property::Scalar(String::new()),
        Some(Object::List(items)) => Property::List(items.iter().map(inner).collect::<Result<_, _>>()?),
        Some(Object::Map(map)) => {
            let entries = map.entries().iter().map(|(key, value)| Ok((machine.show(key), inner(value)?)));
            Property::Map(entries.collect::<Result<_, Diagnostic>>()?)
        }
        _ => Property::Scalar(machine.show(value)),
    })
}
