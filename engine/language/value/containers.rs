//! The containers in which a pass keeps its plans: priority queues and equivalence classes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{List, Value};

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
