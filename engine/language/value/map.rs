//! A map that keeps the order of insertion.

use smallvec::SmallVec;

use super::Value;
use super::places::{Places, Vacancy};

#[derive(Clone, Debug, Default)]
pub struct Map {
    entries: SmallVec<[(Value, Value); 1]>,
    places: Places,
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
        let place = self.place_or_add(key, first);
        &mut self.entries[place].1
    }

    /// The map with this one entry.
    pub fn of(key: Value, value: Value) -> Self {
        Self { entries: [(key, value)].into(), places: Places::Few }
    }

    /// Says whether the key is new.
    pub fn insert(&mut self, key: Value, value: Value) -> bool {
        let found = self.places.find(&self.entries, &key);
        let is_new = found.is_err();
        match found {
            Ok(place) => self.entries[place].1 = value,
            Err(vacancy) => _ = self.push(key, value, vacancy),
        }
        is_new
    }

    /// The last entry takes the place of the one that goes.
    pub fn remove(&mut self, key: &Value) -> Option<Value> {
        let place = self.place(key)?;
        self.places.remove(&self.entries, place);
        Some(self.entries.swap_remove(place).1)
    }

    pub fn retain(&mut self, wanted: impl Fn(&Value) -> bool) {
        let before = self.entries.len();
        self.entries.retain(|entry| wanted(&entry.0));
        if self.entries.len() != before {
            self.places = Places::of(&self.entries);
        }
    }

    #[inline(always)]
    pub(super) fn place(&self, key: &Value) -> Option<usize> {
        self.places.find(&self.entries, key).ok()
    }

    #[inline(always)]
    pub(super) fn place_or_add(&mut self, key: &Value, first: impl FnOnce() -> Value) -> usize {
        self.places
            .find(&self.entries, key)
            .unwrap_or_else(|vacancy| self.push(key.clone(), first(), vacancy))
    }

    fn push(&mut self, key: Value, value: Value, vacancy: Vacancy) -> usize {
        let place = self.entries.len();
        if place == self.entries.capacity() {
            self.entries.grow(place * if place < 1024 { 4 } else { 2 });
        }
        self.entries.push((key, value));
        self.places.add(&self.entries, vacancy);
        place
    }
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
    use crate::mir::{BlockId, Reg, VReg};
    use crate::target::PhysReg;

    /// Keys come from `key`, which is given a random number below 64 and the step.
    fn check(key: impl Fn(u32, u32) -> Value) {
        let (mut map, mut model, mut seed) = (Map::default(), IndexMap::new(), 1_u64);
        for step in 0..6000 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (key, is_growing) = (key((seed >> 58) as u32, step), step / 300 % 2 == 0);
            if step % 997 == 0 {
                let gone: Vec<Value> = model.keys().step_by(3).cloned().collect();
                map.retain(|key| !gone.contains(key));
                model.retain(|key, _| !gone.contains(key));
            } else if is_growing && seed >> 40 & 3 != 0 {
                let value = Value::from(i64::from(step));
                assert_eq!(map.insert(key.clone(), value.clone()), model.insert(key, value).is_none());
            } else {
                assert_eq!(map.remove(&key), model.swap_remove(&key));
            }
            assert!(map.entries().iter().map(|entry| (&entry.0, &entry.1)).eq(&model));
            assert!(model.iter().all(|(key, value)| map.get(key) == Some(value)));
        }
    }

    #[test]
    fn agrees_with_an_index_map_as_it_grows_and_shrinks() {
        check(|number, _| i64::from(number).into());
        check(|number, _| (i64::from(number) << 20).into());
        check(|number, _| (BlockId(number), "text").into());
    }

    #[test]
    fn keys_may_become_denser_or_sparser() {
        check(|number, _| BlockId(number * 20).into());
        check(|number, step| BlockId(number << (step / 600)).into());
    }

    #[test]
    fn keys_of_different_kinds_with_one_number_differ() {
        let other = |number: u32| match number % 4 {
            0 => Value::NONE,
            1 => Reg::Phys(PhysReg(number as u16)).into(),
            2 => (1_i64 << 32 | i64::from(number)).into(),
            _ => "text".into(),
        };
        check(|number, step| if step % 1000 < 700 { Reg::Virt(VReg(number)).into() } else { other(number) });
    }
}
