//! Lists, sets, maps, queues, partitions and spans.

use super::super::eval::within_limit;
use super::super::value::{List, Map, Partition, Queue, Span, Spans, Value, list, push};
use crate::diagnostic::Diagnostic;
use crate::target::LaneMask;

builtins! {
    "Collections"

    /// How many items it has.
    Pure "len(items: [T]) -> int" |_, items: &[Value]| items.len();
    /// How many members it has.
    Pure "len(items: set<T>) -> int" |_, items: &Map| items.size();
    /// How many keys it has.
    Pure "len(map: [K: V]) -> int" |_, map: &Map| map.size();
    /// How many items are waiting.
    Pure "len(queue: queue<T>) -> int" |_, queue: &Queue| queue.size();
    /// Whether it has no item.
    Pure "is_empty(items: [T]) -> bool" |_, items: &[Value]| items.is_empty();
    /// Whether it has no member.
    Pure "is_empty(items: set<T>) -> bool" |_, items: &Map| items.size() == 0;
    /// Whether it has no key.
    Pure "is_empty(map: [K: V]) -> bool" |_, map: &Map| map.size() == 0;
    /// The first item. `first(x for ...)` looks no further than the first solution.
    Pure "first(items: [T]) -> T?" |_, items: &[Value]| items.first().cloned();
    /// The last item.
    Pure "last(items: [T]) -> T?" |_, items: &[Value]| items.last().cloned();
    /// The item of a list that has exactly one.
    Pure "only(items: [T]) -> T?" |_, items: &[Value]| items.first().filter(|_| items.len() == 1).cloned();
    /// The index of the first item that equals `item`.
    Pure "position(items: [T], item: T) -> int?" |_, items: &[Value], item: &Value| items.iter().position(|it| it == item);
    /// The first `count` items, or all if there are fewer.
    Pure "take(items: [T], count: int) -> [T]" |_, items: &[Value], count: usize| list(items.iter().take(count).cloned());
    /// All but the first `count` items.
    Pure "skip(items: [T], count: int) -> [T]" |_, items: &[Value], count: usize| list(items.iter().skip(count).cloned());
    /// The items from last to first.
    Pure "reverse(items: [T]) -> [T]" |_, items: &[Value]| list(items.iter().rev().cloned());
    /// Each item with its index.
    Pure "enumerate(items: [T]) -> [(int, T)]" |_, items: &[Value]| list(items.iter().cloned().enumerate());
    /// The items of both in pairs, as far as the shorter goes.
    Pure "zip(a: [A], b: [B]) -> [(A, B)]" |_, a: &[Value], b: &[Value]| list(a.iter().cloned().zip(b.iter().cloned()));
    /// The items of each list in turn.
    Pure "flatten(lists: [[T]]) -> [T]" |_, lists: &[Value]| {
        within_limit(lists.iter().map(|it| it.list().len()).sum())?;
        list(lists.iter().flat_map(Value::list).cloned())
    };
    /// The least item.
    Pure "min(items: [T]) -> T?" |_, items: &[Value]| items.iter().min().cloned();
    /// The greatest item.
    Pure "max(items: [T]) -> T?" |_, items: &[Value]| items.iter().max().cloned();
    /// The total.
    Pure "sum(items: [int]) -> int" |_, items: &[Value]| (items.iter().map(Value::int).try_fold(0_i64, i64::checked_add))
        .ok_or_else(|| Diagnostic::error("the sum does not fit in 64 bits"))?;
    /// The total.
    Pure "sum(items: [float]) -> float" |_, items: &[Value]| items.iter().map(Value::number).sum::<f64>();
    /// Every lane that one of the masks has.
    Pure "union(masks: [lanes]) -> lanes" |_, masks: &[Value]| masks.iter().fold(LaneMask::NONE, |all, mask| all | mask.get());
    /// For each key, the values that are paired with it, in order.
    Pure "group(pairs: [(K, V)]) -> [K: [V]]" |_, pairs: &[Value]| {
        let mut groups = Map::default();
        for pair in pairs.iter().map(Value::list) {
            groups.entry(&pair[0], || List::new().into()).list_mut().push(pair[1].clone());
        }
        groups
    };

    /// The empty set.
    Pure "set() -> set<T>" |_| Map::default();
    /// The distinct items, in the order of their first occurrence.
    Pure "set(items: [T]) -> set<T>" |_, items: &[Value]| Value::set(items.iter().cloned());
    /// The members as a list.
    Pure "list(members: set<T>) -> [T]" |_, members: &Map| list(members.keys().cloned());
    /// The keys, in the order in which they were added.
    Pure "keys(map: [K: V]) -> [K]" |_, map: &Map| list(map.keys().cloned());
    /// The values, in the order of their keys.
    Pure "values(map: [K: V]) -> [V]" |_, map: &Map| list(map.entries().iter().map(|entry| entry.1.clone()));
    /// Adds an item at the end.
    Update "push(items: [T], item: T)" |_, items: &mut List, item: Value| push(items, item);
    /// Takes the last item off.
    Update "pop(items: [T]) -> T?" |_, items: &mut List| items.pop();
    /// Adds a member, and says whether it is new.
    Update "add(members: set<T>, item: T) -> bool" |_, members: &mut Map, item: Value| members.insert(item, Value::NONE);
    /// Removes a member, and says whether it was there. The last member takes its place in the order.
    Update "remove(members: set<T>, item: T) -> bool" |_, members: &mut Map, item: &Value| members.remove(item).is_some();
    /// Removes a key and gives its value. The last key takes its place in the order.
    Update "remove(map: [K: V], key: K) -> V?" |_, map: &mut Map, key: &Value| map.remove(key);

    /// An empty priority queue.
    Pure "queue() -> queue<T>" |_| Queue::default();
    /// Adds an item.
    Update "push(queue: queue<T>, item: T)" |_, queue: &mut Queue, item: Value| queue.push(item);
    /// Takes the least item out.
    Update "pop(queue: queue<T>) -> T?" |_, queue: &mut Queue| queue.pop();

    /// The partition in which every value is alone in its class.
    Pure "partition() -> partition<T>" |_| Partition::default();
    /// Joins the classes of two values. The leader of `kept` leads the result.
    Update "unite(classes: partition<T>, kept: T, other: T)" |_, classes: &mut Partition, kept: Value, other: Value|
        classes.unite(kept, other);
    /// The value that stands for this one's class.
    Pure "leader(classes: partition<T>, item: T) -> T" |_, classes: &Partition, item: &Value| classes.leader(item).clone();
    /// The members of each class that `unite` has met, by leader.
    Pure "groups(classes: partition<T>) -> [T: [T]]" |_, classes: &Partition|
        classes.classes().into_iter().map(|(leader, members)| (leader.clone(), members.into())).collect::<Map>();

    /// An empty map from half-open ranges to values.
    Pure "spans() -> spans<K, V>" |_| Spans::default();
    /// Gives a range a value, and cuts back the ranges that it overlaps.
    Update "paint(spans: spans<K, V>, start: K, end: K, value: V)" |_, spans: &mut Spans, start: Value, end: Value, value: Value|
        spans.paint(Span { start, end, value });
    /// Paints each range of `other`.
    Update "paint(spans: spans<K, V>, other: spans<K, V>)" |_, spans: &mut Spans, other: &Spans|
        spans.paint_all(other.all());
    /// The values of each two ranges that overlap, in order. The time follows the number of ranges in the smaller.
    Pure "overlapping(a: spans<K, A>, b: spans<K, B>) -> [(A, B)]" |_, a: &Spans, b: &Spans| overlapping(a, b, usize::MAX);
    /// The same, but it looks no further than the first `count`.
    Pure "overlapping(a: spans<K, A>, b: spans<K, B>, count: int) -> [(A, B)]" |_, a: &Spans, b: &Spans, count: i64|
        overlapping(a, b, count.try_into().unwrap_or(0));
    /// The start, end and value of each range that overlaps this one, in order.
    Pure "overlapping(spans: spans<K, V>, start: K, end: K) -> [(K, K, V)]" |_, spans: &Spans, start: &Value, end: &Value|
        list(spans.overlapping(&mut Default::default(), start, end));
    /// The start, end and value of every range, in order.
    Pure "list(spans: spans<K, V>) -> [(K, K, V)]" |_, spans: &Spans| list(spans.all());
    /// How many ranges it has.
    Pure "len(spans: spans<K, V>) -> int" |_, spans: &Spans| spans.size();
}

fn overlapping(a: &Spans, b: &Spans, count: usize) -> Value {
    let mut pairs = List::new();
    add_overlaps(&mut pairs, a, b, count);
    pairs.into()
}

/// It stops when there are `count` pairs.
#[inline]
pub(super) fn add_overlaps(pairs: &mut List, a: &Spans, b: &Spans, count: usize) {
    if a.hull().zip(b.hull()).is_none_or(|(a, b)| a.1 <= b.0 || b.1 <= a.0) {
        return;
    }
    let is_a_smaller = a.size() <= b.size();
    let (small, large) = if is_a_smaller { (a, b) } else { (b, a) };
    let mut mark = Default::default();
    for one in small.all() {
        for other in large.overlapping(&mut mark, &one.start, &one.end) {
            if pairs.len() == count {
                return;
            }
            let (in_a, in_b) = if is_a_smaller { (one, other) } else { (other, one) };
            pairs.push((in_a.value.clone(), in_b.value.clone()).into());
        }
    }
}
