//! What the operators compute.

use std::cmp::Ordering;

use super::super::compile::{Label, Site};
use super::super::syntax::ast::Operator::{self, *};
use super::super::value::{Object, Tag, Value, list};
use crate::diagnostic::Diagnostic;
use crate::limits::ITEMS;
use crate::target::LaneMask;

#[inline(always)]
pub fn test(registers: &mut [Value], site: &Site, holds: impl Fn(&Value, &Value) -> bool) -> Label {
    let truth = holds(site.input(registers, 0), site.input(registers, 1));
    site.finish(registers, truth.into())
}

#[inline(always)]
pub fn apply(operator: Operator, registers: &mut [Value], site: &Site) -> Result<Label, Diagnostic> {
    let left = site.take(registers, 0);
    let result = combine(operator, left, site.input(registers, 1))?;
    Ok(site.give(registers, result))
}

#[inline(always)]
pub fn contains(item: &Value, collection: &Value) -> bool {
    match collection.object() {
        Some(Object::Map(map)) => map.get(item).is_some(),
        _ => collection.list().contains(item),
    }
}

#[inline(always)]
pub fn equal(left: &Value, right: &Value) -> bool {
    left == right || is_mixed(left, right) && left.number() == right.number()
}

#[inline(always)]
fn is_mixed(left: &Value, right: &Value) -> bool {
    left.is(Tag::Float) && right.is(Tag::Int) || right.is(Tag::Float) && left.is(Tag::Int)
}

#[inline(always)]
pub fn compare(left: &Value, right: &Value) -> Ordering {
    if is_mixed(left, right) { left.number().total_cmp(&right.number()) } else { left.cmp(right) }
}

/// An operator that makes a value like its operands. The left one is changed in place if nothing shares it.
#[inline(always)]
pub fn combine(operator: Operator, left: Value, right: &Value) -> Result<Value, Diagnostic> {
    match left.try_get::<i64>().zip(right.try_get()).and_then(|(left, right)| match operator {
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        _ => None,
    }) {
        Some(result) => Ok(result.into()),
        None => combine_any(operator, left, right),
    }
}

#[inline(never)]
fn combine_any(operator: Operator, mut left: Value, right: &Value) -> Result<Value, Diagnostic> {
    let Some(more) = right.object() else {
        return match (left.tag(), right.tag()) {
            (Tag::Int, Tag::Int) if operator == Range => {
                within_limit(usize::try_from(right.int().saturating_sub(left.int())).unwrap_or(0))?;
                Ok(list(left.int()..right.int()))
            }
            (Tag::Int, Tag::Int) => integers(operator, left.int(), right.int()).map_err(Diagnostic::error),
            (Tag::Lanes, _) => Ok(lanes(operator, left.get(), right.get()).into()),
            _ => floats(operator, left.number(), right.number()).map_err(Diagnostic::error),
        };
    };
    if right.is(Tag::Static) && operator == Add {
        return Ok(left);
    }
    match (left.object_mut(), more) {
        (Object::Text(text), Object::Text(more)) => text.push_str(more),
        (Object::List(items), Object::List(more)) => items.extend(more.iter().cloned()),
        (Object::Map(set), _) if operator == BitOr => {
            set.extend(right.items().map(|item| (item.clone(), Value::NONE)))
        }
        (Object::Map(set), _) => set.retain(|item| right.map().get(item).is_some() == (operator == BitAnd)),
        _ => super::super::value::mistyped(),
    }
    bounded(left)
}

/// Refuses a text or a collection that has grown past the limit.
#[inline(always)]
pub fn bounded(value: Value) -> Result<Value, Diagnostic> {
    within_limit(match value.object() {
        Some(Object::Text(text)) => text.len(),
        Some(Object::List(items)) => items.len(),
        Some(Object::Map(map)) => map.size(),
        Some(Object::Queue(queue)) => queue.size(),
        Some(Object::Partition(partition)) => partition.size(),
        Some(Object::Spans(spans)) => spans.size(),
        Some(Object::Operand(_) | Object::Draft(_)) | None => 0,
    })?;
    Ok(value)
}

#[inline]
pub fn within_limit(items: usize) -> Result<(), Diagnostic> {
    #[cold]
    fn too_many() -> Diagnostic {
        Diagnostic::error(format!("this would have more than {} items", ITEMS.get())).past(&ITEMS)
    }
    if items > ITEMS.get() { Err(too_many()) } else { Ok(()) }
}

fn lanes(operator: Operator, LaneMask(left): LaneMask, LaneMask(right): LaneMask) -> LaneMask {
    LaneMask(match operator {
        BitOr => left | right,
        BitAnd => left & right,
        BitXor => left ^ right,
        _ => left & !right,
    })
}

fn integers(operator: Operator, left: i64, right: i64) -> Result<Value, &'static str> {
    let result = match operator {
        Divide | Remainder if right == 0 => return Err("division by zero"),
        ShiftLeft | ShiftRight if !(0..64).contains(&right) => return Err("a shift must be by 0 to 63 bits"),
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        Divide => left.checked_div_euclid(right),
        Remainder => Some(left.wrapping_rem_euclid(right)),
        ShiftLeft => Some(left << right),
        ShiftRight => Some(left >> right),
        BitOr => Some(left | right),
        BitAnd => Some(left & right),
        _ => Some(left ^ right),
    };
    result.map(Value::from).ok_or("the result does not fit in 64 bits")
}

fn floats(operator: Operator, left: f64, right: f64) -> Result<Value, &'static str> {
    let result = match operator {
        Add => left + right,
        Subtract => left - right,
        Multiply => left * right,
        _ if right == 0.0 => return Err("division by zero"),
        _ => left / right,
    };
    if result.is_nan() { Err("the result is not a number") } else { Ok(result.into()) }
}
