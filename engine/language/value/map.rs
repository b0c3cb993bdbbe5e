//! A map that keeps the order of insertion. Most maps of a pass have a key or two, and those need no table.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Value;

/// Up to this many keys are searched one by one.
const FEW: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Map {
    entries: SmallVec<[(Value, Value); 1]>,
    /// The place of each entry. Empty while there are few.
    places: HashTable<u32>,
}

impl Map {
    #[inline]
    pub fn entries(&self) -> &[(Value, Value)] {
        &self.entries
    }

    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn keys(&self) -> impl Iterator<Item = &Value> {
        self.entries.iter().map(|entry| &entry.0)
    }

    #[inline(always)]
    pub fn get(&self, key: &Value) -> Option<&Value> {
        Some(&self.entries[self.place(key)?].1)
    }

    pub fn get_mut(&mut self, key: &Value) -> Option<&mut Value> {
        self.place(key).map(|place| &mut self.entries[place].1)
    }

    /// The value of a key, which is added with `first` if it is missing.
    #[inline]
    pub fn entry(&mut self, key: &Value, first: impl FnOnce() -> Value) -> &mut Value {
        let place = self.place(key).unwrap_or_else(|| self.push(key.clone(), first()));
        &mut self.entries[place].1
    }

    /// The map with this one entry.
    pub fn of(key: Value, value: Value) -> Self {
        Self { entries: [(key, value)].into(), places: HashTable::new() }
    }

    /// Says whether the key is new.
    pub fn insert(&mut self, key: Value, value: Value) -> bool {
        let place = self.place(&key);
        match place {
            Some(place) => self.entries[place].1 = value,
            None => _ = self.push(key, value),
        }
        place.is_none()
    }

    /// The last entry takes the place of the one that goes.
    pub fn remove(&mut self, key: &Value) -> Option<Value> {
        let (place, last) = (self.place(key)? as u32, self.entries.len() as u32 - 1);
        if let Ok(found) = self.places.find_entry(hash(key), |&it| it == place) {
            found.remove();
            if let Some(moved) = self.places.find_mut(hash(&self.entries[last as usize].0), |&it| it == last)
            {
                *moved = place;
            }
        }
        Some(self.entries.swap_remove(place as usize).1)
    }

    pub fn retain(&mut self, wanted: impl Fn(&Value) -> bool) {
        let before = self.entries.len();
        self.entries.retain(|entry| wanted(&entry.0));
        if self.entries.len() != before {
            self.places.clear();
            self.index();
        }
    }

    #[inline(always)]
    pub(super) fn place(&self, key: &Value) -> Option<usize> {
        let (tag, bits) = (key.tag(), key.bits());
        match key.object() {
            None => self.find(key, |it| it.bits() == bits && it.tag() == tag),
            Some(_) => self.place_of_object(key),
        }
    }

    #[inline(never)]
    fn place_of_object(&self, key: &Value) -> Option<usize> {
        self.find(key, |it| it == key)
    }

    #[inline(always)]
    fn find(&self, key: &Value, is_key: impl Fn(&Value) -> bool) -> Option<usize> {
        let entries = &self.entries[..];
        if self.places.is_empty() {
            return entries.iter().position(|entry| is_key(&entry.0));
        }
        self.places.find(hash(key), |&place| is_key(&entries[place as usize].0)).map(|&place| place as usize)
    }

    /// Adds a key that it lacks, and gives its place.
    pub(super) fn push(&mut self, key: Value, value: Value) -> usize {
        let place = self.entries.len();
        if place == self.entries.capacity() {
            self.entries.grow(place * if place < 1024 { 4 } else { 2 });
        }
        if !self.places.is_empty() && place < self.places.capacity() {
            let entries = &self.entries;
            self.places.insert_unique(hash(&key), place as u32, |&place| hash(&entries[place as usize].0));
        }
        self.entries.push((key, value));
        if self.places.len() == place && place > 0 || place >= FEW && self.places.is_empty() {
            self.index();
        }
        place
    }

    /// Puts the entries that the table lacks into it.
    fn index(&mut self) {
        let entries = &self.entries[..];
        if entries.len() > FEW || !self.places.is_empty() {
            let hash_at = |&place: &u32| hash(&entries[place as usize].0);
            if self.places.len() == self.places.capacity() {
                self.places.reserve(2 * entries.len(), hash_at);
            }
            for place in self.places.len() as u32..entries.len() as u32 {
                self.places.insert_unique(hash_at(&place), place, hash_at);
            }
        }
    }
}

#[inline(always)]
fn hash(key: &Value) -> u64 {
    FxBuildHasher.hash_one(key)
}

/// The order does not count.
impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        self.size() == other.size() && self.entries.iter().all(|(key, value)| other.get(key) == Some(value))
    }
}

impl Extend<(Value, Value)> for Map {
    fn extend<I: IntoIterator<Item = (Value, Value)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(key, value)| _ = self.insert(key, value));
    }
}

impl FromIterator<(Value, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (Value, Value)>>(entries: I) -> Self {
        let mut map = Self::default();
        map.extend(entries);
        map
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;

    use super::*;

    #[test]
    fn agrees_with_an_index_map_as_it_grows_and_shrinks() {
        let (mut map, mut model, mut seed) = (Map::default(), IndexMap::new(), 1_u64);
        for step in 0..20_000_i64 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (key, is_growing) = (Value::from((seed >> 59) as i64), step / 300 % 2 == 0);
            if step % 997 == 0 {
                map.retain(|key| key.int() % 3 != 0);
                model.retain(|key: &Value, _| key.int() % 3 != 0);
            } else if is_growing && seed >> 40 & 3 != 0 {
                assert_eq!(map.insert(key.clone(), step.into()), model.insert(key, step.into()).is_none());
            } else {
                assert_eq!(map.remove(&key), model.swap_remove(&key));
            }
            assert!(map.entries().iter().map(|entry| (&entry.0, &entry.1)).eq(&model));
            assert!(model.iter().all(|(key, value)| map.get(key) == Some(value)));
        }
    }
}
