//! Numbers, lane masks, texts and messages.

use super::super::eval::within_limit;
use super::super::value::{Value, list};
use super::fault;
use crate::diagnostic::Diagnostic;
use crate::target::LaneMask;

builtins! {
    "Numbers, texts and messages"

    /// The lesser of two values.
    Pure "min(a: T, b: T) -> T" |_, a: Value, b: Value| a.min(b);
    /// The greater of two values.
    Pure "max(a: T, b: T) -> T" |_, a: Value, b: Value| a.max(b);
    /// The number without its sign.
    Pure "abs(n: int) -> int" |_, n: i64| n.saturating_abs();
    /// The same number as a float.
    Pure "float(n: int) -> float" |_, n: f64| n;
    /// The greatest integer that is not above it.
    Pure "floor(x: float) -> int" |_, x: f64| x.floor() as i64;
    /// The logarithm to base 2, rounded down, of a positive number.
    Pure "log2(n: int) -> int?" |_, n: i64| n.checked_ilog2();
    /// The mask with these bits.
    Pure "lanes(bits: int) -> lanes" |_, bits: i64| LaneMask(bits as u64);
    /// Whether the mask has no lane.
    Pure "is_empty(mask: lanes) -> bool" |_, mask: LaneMask| mask.is_empty();
    /// Whether two masks share a lane.
    Pure "overlaps(a: lanes, b: lanes) -> bool" |_, a: LaneMask, b: LaneMask| a.overlaps(b);
    /// How many lanes the mask has.
    Pure "len(mask: lanes) -> int" |_, mask: LaneMask| mask.0.count_ones();
    /// Each lane of the mask, as a mask of its own.
    Pure "list(mask: lanes) -> [lanes]" |_, mask: LaneMask| list((0..64).map(|lane| LaneMask(1 << lane)).filter(|&it| mask.overlaps(it)));

    /// The number that a text spells in decimal.
    Pure "to_int(spelt: text) -> int?" |_, spelt: &str| spelt.parse::<i64>().ok();
    /// Whether `part` occurs in the text.
    Pure "contains(spelt: text, part: text) -> bool" |_, spelt: &str, part: &str| spelt.contains(part);
    /// Whether the text starts with `part`.
    Pure "starts_with(spelt: text, part: text) -> bool" |_, spelt: &str, part: &str| spelt.starts_with(part);
    /// The pieces between the separators.
    Pure "split(spelt: text, separator: text) -> [text]" |_, spelt: &str, separator: &str| list(spelt.split(separator));
    /// The pieces with separators between them.
    Pure "join(pieces: [text], separator: text) -> text" |_, pieces: &[Value], separator: &str| {
        within_limit(pieces.iter().map(|it| it.text().len() + separator.len()).sum())?;
        pieces.iter().map(Value::text).collect::<Vec<_>>().join(separator)
    };

    /// Stops the pass with an error that points at an instruction, an operand or a block, or else at the function.
    Read "refuse(at: T, reason: text) -> never" |m, at: &Value, reason: &str| {
        m.has_refused = true;
        fault::<()>(format!("{}: {reason}", m.program.name)).map_err(|error| m.point_at(error, at))?
    };
    /// Gives a warning that points at the same kinds of place.
    Report "warn(at: T, message: text)" |m, at: &Value, message: &str|
        m.warn(Diagnostic::warning(format!("{}: {message}", m.program.name)), at);
}
