//! What the places of one side hold, as it runs along an edge of the product.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::values::{Bits, Place, Term, TermId, Value, Values};

/// What one side has written since a node of the product.
#[derive(Clone, Default)]
pub struct State {
    /// Is that node the function's entry?
    pub at_entry: bool,
    /// For each place, disjoint ranges in order, each with its offset.
    written: FxHashMap<Place, SmallVec<[(u32, Bits); 1]>>,
}

impl State {
    pub fn read(&self, values: &mut Values, place: Place, offset: u32, size: u32) -> Value {
        let (mut value, mut at, end) = (Value::default(), offset, offset + size);
        let mut unwritten = |from: u32, to: u32| {
            let term = match place {
                _ if !self.at_entry => values.add(Term::Start(place)),
                Place::Virtual(_) | Place::Slot(_) => TermId::UNDEFINED,
                Place::Cell(_) | Place::Memory => values.add(Term::Entry(place)),
            };
            Bits { term, offset: from, size: to - from }
        };
        for &(start, bits) in self.written.get(&place).into_iter().flatten() {
            let (from, to) = (at.max(start), end.min(start + bits.size));
            if from < to {
                if at < from {
                    value.push(unwritten(at, from));
                }
                value.push(bits.part(from - start, to - from));
                at = to;
            }
        }
        if at < end {
            value.push(unwritten(at, end));
        }
        value
    }

    pub fn write(&mut self, place: Place, offset: u32, value: &Value) {
        let ranges = self.written.entry(place).or_default();
        let (old, mut end) = (std::mem::take(ranges), offset);
        let below = old.iter().filter(|&&(start, _)| start < offset);
        ranges.extend(below.map(|&(start, bits)| (start, bits.part(0, bits.size.min(offset - start)))));
        for &bits in value.bits() {
            ranges.push((end, bits));
            end += bits.size;
        }
        for &(start, bits) in old.iter().filter(|(start, bits)| start + bits.size > end) {
            let hidden = end.saturating_sub(start);
            ranges.push((start + hidden, bits.part(hidden, bits.size - hidden)));
        }
    }

    /// Makes `place` hold what it holds in `other`.
    pub fn restore(&mut self, place: Place, other: &Self) {
        self.written.insert(place, other.written.get(&place).cloned().unwrap_or_default());
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.written.keys().copied()
    }

    /// Has `place` been written or restored?
    pub fn has(&self, place: Place) -> bool {
        self.written.contains_key(&place)
    }
}
