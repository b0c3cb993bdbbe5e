//! Changes a variable, or a part of one.

use std::mem::take;

use super::super::compile::{Register, Site};
use super::super::program::Step;
use super::super::syntax::ast::Operator;
use super::super::value::{Map, Object, Value, mistyped};
use super::execute::Flow;
use super::operator;
use crate::diagnostic::Diagnostic;

type Path = [Step<()>];

#[inline(always)]
pub fn assign(path: &Path, operator: Option<Operator>, registers: &mut [Value], site: &Site) -> Flow {
    let (value, mut variable) = (site.take(registers, 1), take(site.input_mut(registers, 0)));
    let place = reach(&mut variable, path, registers, &site.inputs[2..], operator.is_none())?;
    *place = match operator {
        Some(operator) => operator::combine(operator, take(place), &value)?,
        None => value,
    };
    *site.input_mut(registers, 0) = variable;
    Ok(site.next)
}

pub fn extract(path: &Path, registers: &mut [Value], site: &Site) -> Result<Value, Diagnostic> {
    let mut variable = take(site.input_mut(registers, 0));
    let part = take(reach(&mut variable, path, registers, &site.inputs[1..], false)?);
    *site.input_mut(registers, 0) = variable;
    Ok(part)
}

/// The field that a path of one step leads to.
#[inline(always)]
pub fn only_field<'v>(path: &Path, record: &'v mut Value) -> &'v mut Value {
    let [Step::Field(field)] = path[..] else { mistyped() };
    &mut record.list_mut()[field]
}

#[inline]
pub fn position(list: &[Value], index: &Value) -> Result<usize, Diagnostic> {
    let found = usize::try_from(index.int()).ok().filter(|&index| index < list.len());
    found.ok_or_else(|| {
        Diagnostic::error(format!("there is no item {} in a list of {}", index.int(), list.len()))
    })
}

/// Finds a part of a variable. If it is about to be overwritten, a missing last key needs no first value.
#[inline(always)]
fn reach<'v>(
    mut place: &'v mut Value,
    path: &Path,
    registers: &[Value],
    keys: &[Register],
    overwrite: bool,
) -> Result<&'v mut Value, Diagnostic> {
    let mut keys = keys.iter().map(|&key| &registers[key as usize]);
    let mut key = || keys.next().expect("each such step has its key");
    for (index, step) in path.iter().enumerate() {
        place = match (step, place.object_mut()) {
            (Step::Field(field), Object::List(fields)) => &mut fields[*field],
            (Step::Key(..), Object::List(items)) => {
                let index = position(items, key())?;
                &mut items[index]
            }
            (Step::Key(_, empty), Object::Map(map)) => match empty {
                _ if overwrite && index + 1 == path.len() => entry(map, key(), Value::default)?,
                Some(empty) => entry(map, key(), || empty.value())?,
                None => map.get_mut(key()).ok_or_else(|| Diagnostic::error("the map has no such key"))?,
            },
            _ => mistyped(),
        };
    }
    Ok(place)
}

/// [`Map::entry`], unless the key is one too many.
#[inline(always)]
fn entry<'m>(
    map: &'m mut Map,
    key: &Value,
    first: impl FnOnce() -> Value,
) -> Result<&'m mut Value, Diagnostic> {
    operator::within_limit(map.size() + 1).or_else(|error| map.get(key).map(drop).ok_or(error))?;
    Ok(map.entry(key, first))
}
