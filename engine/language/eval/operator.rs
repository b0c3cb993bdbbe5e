//! What the operators compute.

use std::cmp::Ordering;

use super::super::syntax::ast::Operator::{self, *};
use super::super::value::{Value, list};

/// The most items that one list, or bytes that one text, may get from an operator.
const MAX_LENGTH: usize = 1 << 26;
const TOO_LONG: &str = "this would have more than 67,108,864 items";

/// Applies an operator that needs both operands. The left one is changed in place if nothing shares it.
#[inline]
pub fn apply(operator: Operator, left: Value, right: &Value) -> Result<Value, &'static str> {
    let truth = match operator {
        Equal => equal(&left, right),
        NotEqual => !equal(&left, right),
        Less => compare(&left, right).is_lt(),
        LessOrEqual => compare(&left, right).is_le(),
        Greater => compare(&left, right).is_gt(),
        GreaterOrEqual => compare(&left, right).is_ge(),
        In | NotIn => {
            let found = if let Value::Map(map) = right {
                map.0.contains_key(&left)
            } else {
                right.list().contains(&left)
            };
            found == (operator == In)
        }
        _ => return combine(operator, left, right),
    };
    Ok(truth.into())
}

fn is_mixed(left: &Value, right: &Value) -> bool {
    matches!((left, right), (Value::Int(_), Value::Float(_)) | (Value::Float(_), Value::Int(_)))
}

fn equal(left: &Value, right: &Value) -> bool {
    if is_mixed(left, right) { left.number() == right.number() } else { left == right }
}

fn compare(left: &Value, right: &Value) -> Ordering {
    if is_mixed(left, right) { left.number().total_cmp(&right.number()) } else { left.cmp(right) }
}

fn combine(operator: Operator, mut left: Value, right: &Value) -> Result<Value, &'static str> {
    match (&left, right) {
        (Value::Int(left), Value::Int(right)) => return integers(operator, *left, *right),
        (Value::Lanes(left), Value::Lanes(right)) => {
            return Ok(Value::Lanes(match operator {
                BitOr => left | right,
                BitAnd => left & right,
                BitXor => left ^ right,
                _ => left & !right,
            }));
        }
        (Value::Text(left), Value::Text(right)) if left.len() + right.len() > MAX_LENGTH => {
            return Err(TOO_LONG);
        }
        (Value::List(left), Value::List(right)) if left.len() + right.len() > MAX_LENGTH => {
            return Err(TOO_LONG);
        }
        (Value::Text(left), Value::Text(right)) => return Ok(format!("{left}{right}").into()),
        (Value::List(_), Value::List(items)) => left.list_mut().extend(items.iter().cloned()),
        (Value::Map(_), Value::Map(set)) if operator == BitOr => {
            left.map_mut().extend(set.0.keys().map(|item| (item.clone(), Value::None)));
        }
        (Value::Map(_), Value::Map(set)) => {
            left.map_mut().retain(|item, _| set.0.contains_key(item) == (operator == BitAnd))
        }
        _ => return floats(operator, left.number(), right.number()),
    }
    Ok(left)
}

fn integers(operator: Operator, left: i64, right: i64) -> Result<Value, &'static str> {
    let shift = u32::try_from(right).ok();
    let result = match operator {
        Range if right.saturating_sub(left) > MAX_LENGTH as i64 => return Err(TOO_LONG),
        Range => return Ok(list(left..right)),
        Divide | Remainder if right == 0 => return Err("division by zero"),
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        Divide => left.checked_div_euclid(right),
        Remainder => left.checked_rem_euclid(right),
        ShiftLeft => shift.and_then(|shift| left.checked_shl(shift)),
        ShiftRight => shift.and_then(|shift| left.checked_shr(shift)),
        BitOr => Some(left | right),
        BitAnd => Some(left & right),
        _ => Some(left ^ right),
    };
    result.map(Value::Int).ok_or("the result does not fit in 64 bits")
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
