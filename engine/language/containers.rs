//! The containers in which a pass keeps its plans: priority queues, equivalence classes and interval maps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::value::{List, Value};

/// Gives its least item first.
#[derive(Clone, Debug, Default)]
pub struct Queue(BinaryHeap<Reverse<Value>>);

impl Queue {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn push(&mut self, item: Value) {
        self.0.push(Reverse(item));
    }

    pub fn pop(&mut self) -> Option<Value> {
        self.0.pop().map(|item| item.0)
    }
}

impl PartialEq for Queue {
    fn eq(&self, other: &Self) -> bool {
        self.0.clone().into_sorted_vec() == other.0.clone().into_sorted_vec()
    }
}

/// Union-find. A value that it has not met is alone in its class.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Partition(IndexMap<Value, Member, FxBuildHasher>);

/// The tree is balanced by size, so its root need not be the leader that the rules chose.
#[derive(Clone, Debug, PartialEq)]
struct Member {
    parent: usize,
    size: usize,
    leader: usize,
}

impl Partition {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Joins two classes under the leader of the first.
    pub fn unite(&mut self, kept: Value, other: Value) {
        let [kept, other] = [kept, other].map(|value| {
            let fresh = self.0.len();
            let entry = self.0.entry(value);
            let index = entry.index();
            entry.or_insert(Member { parent: fresh, size: 1, leader: fresh });
            self.root(index)
        });
        if kept != other {
            let (large, small) =
                if self.0[kept].size >= self.0[other].size { (kept, other) } else { (other, kept) };
            self.0[large].leader = self.0[kept].leader;
            self.0[large].size += self.0[small].size;
            self.0[small].parent = large;
        }
    }

    pub fn leader<'a>(&'a self, value: &'a Value) -> &'a Value {
        let leader =
            self.0.get_index_of(value).and_then(|index| self.0.get_index(self.0[self.root(index)].leader));
        leader.map_or(value, |(leader, _)| leader)
    }

    /// The members of each class, by leader, in the order in which they were first met.
    pub fn classes(&self) -> IndexMap<&Value, List, FxBuildHasher> {
        let mut classes = IndexMap::<_, List, _>::default();
        for value in self.0.keys() {
            classes.entry(self.leader(value)).or_default().push(value.clone());
        }
        classes
    }

    fn root(&self, mut index: usize) -> usize {
        while self.0[index].parent != index {
            index = self.0[index].parent;
        }
        index
    }
}

/// Disjoint half-open ranges, each with a value, by their starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spans(BTreeMap<Value, (Value, Value)>);

impl Spans {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn all(&self) -> impl Iterator<Item = (Value, Value, Value)> {
        self.0.iter().map(entry)
    }

    /// The ranges that share a position with `start..end`, in order.
    pub fn overlapping(&self, start: &Value, end: &Value) -> Vec<(Value, Value, Value)> {
        if start >= end {
            return Vec::new();
        }
        let mut found: Vec<_> =
            self.0.range(..end).rev().take_while(|(_, span)| span.0 > *start).map(entry).collect();
        found.reverse();
        found
    }

    /// The values of each range here and each range of `other` that overlaps it, in order.
    pub fn meet<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Value, &'a Value)> {
        self.0.iter().flat_map(|(start, (end, value))| {
            let entering = other.0.range(..start).next_back().filter(|(_, span)| span.0 > *start);
            entering.into_iter().chain(other.0.range(start..end)).map(move |(_, span)| (value, &span.1))
        })
    }

    /// Gives `start..end` a value, and cuts back the ranges that were there.
    pub fn paint(&mut self, start: Value, end: Value, value: Value) {
        for (old_start, old_end, old) in self.overlapping(&start, &end) {
            self.0.remove(&old_start);
            if old_start < start {
                self.0.insert(old_start, (start.clone(), old.clone()));
            }
            if old_end > end {
                self.0.insert(end.clone(), (old_end, old));
            }
        }
        if start < end {
            self.0.insert(start, (end, value));
        }
    }
}

/// From the start, end and value of ranges that do not overlap.
impl FromIterator<(Value, Value, Value)> for Spans {
    fn from_iter<I: IntoIterator<Item = (Value, Value, Value)>>(ranges: I) -> Self {
        let mut spans = BTreeMap::new();
        spans.extend(ranges.into_iter().map(|(start, end, value)| (start, (end, value))));
        Self(spans)
    }
}

fn entry((start, (end, value)): (&Value, &(Value, Value))) -> (Value, Value, Value) {
    (start.clone(), end.clone(), value.clone())
}
