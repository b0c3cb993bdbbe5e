//! Puts the solutions of a query in the order of its keys.

use std::cmp::Ordering;

use super::super::value::{List, Tag, Value};

/// Each row has the keys and then `width` values. Rows whose keys are equal stay in the order in which they were found.
pub fn sort(descending: &[bool], rows: &[Value], width: usize) -> Value {
    let rows: Vec<_> = rows.chunks(descending.len() + width).collect();
    let order = by_numbers(&rows, descending).unwrap_or_else(|| by_comparing(&rows, descending));
    let mut values = Vec::with_capacity(rows.len() * width);
    order.into_iter().for_each(|row| values.extend_from_slice(&rows[row][descending.len()..]));
    List::from_vec(values).into()
}

fn by_comparing(rows: &[&[Value]], descending: &[bool]) -> Vec<usize> {
    let is_after = |one: usize, other: usize| {
        let pairs = descending.iter().zip(rows[one].iter().zip(rows[other]));
        let mut orders = pairs.map(|(&descends, (a, b))| if descends { b.cmp(a) } else { a.cmp(b) });
        orders.find(|order| order.is_ne()) == Some(Ordering::Greater)
    };
    // The library's sort panics if the order changes under it, as it does when the time of the pass runs out.
    let (mut order, mut merged): (Vec<_>, _) = ((0..rows.len()).collect(), Vec::with_capacity(rows.len()));
    for width in (0..usize::BITS).map(|power| 1 << power).take_while(|&width| width < rows.len()) {
        for pair in order.chunks(2 * width) {
            let (mut left, mut right) = pair.split_at(width.min(pair.len()));
            while let ([one, ..], [other, ..]) = (left, right) {
                merged.extend(if is_after(*one, *other) { &mut right } else { &mut left }.split_off_first());
            }
            merged.extend(left.iter().chain(right));
        }
        std::mem::swap(&mut order, &mut merged);
        merged.clear();
    }
    order
}

/// The same order in a fraction of the time, if the keys and the place of each row fit in one number.
fn by_numbers(rows: &[&[Value]], descending: &[bool]) -> Option<Vec<usize>> {
    let place_bits = usize::BITS - rows.len().leading_zeros();
    let (mut numbers, mut used): (Vec<_>, _) = ((0..rows.len() as u128).collect(), place_bits);
    for (key, &descends) in descending.iter().enumerate().rev() {
        let (kind, _) = rank(&rows.first()?[key])?;
        let rank = |row: &[Value]| rank(&row[key]).filter(|it| it.0 == kind).map(|it| it.1);
        let (least, most) = rows.iter().try_fold((u64::MAX, 0), |(least, most), row| {
            rank(row).map(|it| (least.min(it), most.max(it)))
        })?;
        let bits = u64::BITS - (most - least).leading_zeros();
        if used + bits >= u128::BITS {
            return None;
        }
        for (number, row) in numbers.iter_mut().zip(rows) {
            *number |= u128::from(if descends { most - rank(row)? } else { rank(row)? - least }) << used;
        }
        used += bits;
    }
    numbers.sort_unstable();
    Some(numbers.into_iter().map(|number| (number & ((1 << place_bits) - 1)) as usize).collect())
}

/// A kind, and a number by which the values of that kind sort. An object has none.
#[inline]
fn rank(value: &Value) -> Option<(Tag, u64)> {
    const SIGN: u64 = 1 << 63;
    Some(match (value.tag(), value.bits()) {
        (Tag::Static | Tag::Shared, _) => return None,
        (Tag::False | Tag::True, _) => (Tag::True, value.is(Tag::True).into()),
        (Tag::Float, bits) if bits & SIGN != 0 => (Tag::Float, !bits),
        (tag @ (Tag::Int | Tag::Float), bits) => (tag, bits ^ SIGN),
        other => other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::BlockId;

    #[test]
    fn numbers_give_the_order_that_comparing_does() {
        let columns: [Vec<Value>; 7] = [
            [true, false].map(Value::from).into(),
            [3_i64, -2, 0, 7].map(Value::from).into(),
            [i64::MIN, i64::MAX, -1].map(Value::from).into(),
            [0.5, -0.5, -7.0, 0.0, f64::INFINITY, f64::NAN].map(Value::from).into(),
            [9, 2, 4].map(|block| BlockId(block).into()).into(),
            vec![Value::NONE, 1_i64.into()],
            ["b", "a"].map(Value::from).into(),
        ];
        let (mut seed, mut fitting) = (1_u64, 0);
        let mut below = |bound: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % bound
        };
        for _ in 0..2000 {
            let keys: Vec<_> = (0..=below(3)).map(|_| &columns[below(columns.len())]).collect();
            let descending: Vec<_> = keys.iter().map(|_| below(2) == 0).collect();
            let cells = keys.iter().cycle().take(keys.len() * below(40));
            let cells: Vec<_> = cells.map(|column| column[below(column.len())].clone()).collect();
            let rows: Vec<_> = cells.chunks(keys.len()).collect();
            if let Some(order) = by_numbers(&rows, &descending) {
                assert_eq!(order, by_comparing(&rows, &descending), "{rows:?} {descending:?}");
                fitting += 1;
            }
        }
        assert!(fitting > 500);
    }
}
