//! The containers in which a pass keeps its plans: priority queues and equivalence classes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{List, Map, Value};

/// Gives its least item first.
#[derive(Clone, Debug, Default)]
pub struct Queue(BinaryHeap<Reverse<Value>>);

impl Queue {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// In no order.
    pub fn items(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().map(|item| &item.0)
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
#[derive(Clone, Debug, Default)]
pub struct Partition {
    met: Box<Map>,
    /// In the order of `met`.
    members: Vec<Member>,
}

/// The tree is balanced by size, so its root need not be the leader that the rules chose.
#[derive(Clone, Debug)]
struct Member {
    parent: usize,
    size: usize,
    leader: usize,
}

impl Partition {
    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// The values that it has met.
    pub fn items(&self) -> impl Iterator<Item = &Value> {
        self.met.keys()
    }

    /// Those that are not the leader of their class.
    pub fn followers(&self) -> impl Iterator<Item = &Value> {
        self.items().filter(|&value| self.leader(value) != value)
    }

    /// Joins two classes under the leader of the first.
    pub fn unite(&mut self, kept: Value, other: Value) {
        let [kept, other] = [kept, other].map(|value| {
            let index = self.met.place_or_add(&value, Value::default);
            if index == self.members.len() {
                self.members.push(Member { parent: index, size: 1, leader: index });
            }
            self.root(index)
        });
        if kept != other {
            let (large, small) = if self.members[kept].size >= self.members[other].size {
                (kept, other)
            } else {
                (other, kept)
            };
            self.members[large].leader = self.members[kept].leader;
            self.members[large].size += self.members[small].size;
            self.members[small].parent = large;
        }
    }

    pub fn leader<'a>(&'a self, value: &'a Value) -> &'a Value {
        self.met
            .place(value)
            .map_or(value, |index| &self.met.entries()[self.members[self.root(index)].leader].0)
    }

    /// The members of each class, by leader, in the order in which they were first met.
    pub fn classes(&self) -> IndexMap<&Value, List, FxBuildHasher> {
        let mut classes = IndexMap::<_, List, _>::default();
        for value in self.met.keys() {
            classes.entry(self.leader(value)).or_default().push(value.clone());
        }
        classes
    }

    fn root(&self, mut index: usize) -> usize {
        while self.members[index].parent != index {
            index = self.members[index].parent;
        }
        index
    }
}

impl PartialEq for Partition {
    fn eq(&self, other: &Self) -> bool {
        self.items().chain(other.items()).all(|value| self.leader(value) == other.leader(value))
    }
}
