//! Where in a map's entries each key is.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::Value;
use crate::mir::spread;

type Entry = (Value, Value);

/// Up to this many keys are searched one by one.
const FEW: usize = 8;
/// Keys may go in an array if at least one in so many numbers is a key.
const SPARSEST: usize = 32;
const ABSENT: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub enum Places {
    /// Most maps of a pass have a key or two.
    #[default]
    Few,
    /// By number, for keys of one kind such as blocks or virtual registers. Neighbours then share a line of the cache.
    Dense { kind: u64, places: Box<[u32]> },
    /// Each with its key's hash, so that growing need not read the keys.
    Hashed(HashTable<(u32, u32)>),
}

/// What a search for a missing key has found out: its hash, if it needed that.
pub struct Vacancy(u32);

impl Places {
    #[inline(always)]
    pub fn find(&self, entries: &[Entry], key: &Value) -> Result<usize, Vacancy> {
        let (tag, bits) = (key.tag(), key.bits());
        match key.object() {
            None => self.search(entries, key, |it| it.bits() == bits && it.tag() == tag),
            Some(_) => self.find_object(entries, key),
        }
    }

    #[inline(never)]
    fn find_object(&self, entries: &[Entry], key: &Value) -> Result<usize, Vacancy> {
        self.search(entries, key, |it| it == key)
    }

    #[inline(always)]
    fn search(
        &self,
        entries: &[Entry],
        key: &Value,
        is_key: impl Fn(&Value) -> bool,
    ) -> Result<usize, Vacancy> {
        match self {
            Self::Few => entries.iter().position(|entry| is_key(&entry.0)).ok_or(Vacancy(0)),
            Self::Dense { kind, places } => match places.get(number(key)) {
                Some(&place) if place != ABSENT && kind_of(key) == *kind => Ok(place as usize),
                _ => Err(Vacancy(0)),
            },
            Self::Hashed(table) => {
                let hash = hash(key);
                let found = table.find(spread(hash), |it| it.1 == hash && is_key(&entries[it.0 as usize].0));
                found.map(|it| it.0 as usize).ok_or(Vacancy(hash))
            }
        }
    }

    /// Takes in the last entry, which has just been added.
    #[inline]
    pub fn add(&mut self, entries: &[Entry], Vacancy(hash): Vacancy) {
        let last = entries.len() - 1;
        let key = &entries[last].0;
        match self {
            Self::Few if last < FEW => {}
            Self::Dense { kind, places } if *kind == kind_of(key) && number(key) < places.len() => {
                places[number(key)] = last as u32;
            }
            Self::Hashed(table) if last < table.capacity() => insert(table, last, hash),
            _ => self.grow(entries, hash),
        }
    }

    #[inline(never)]
    fn grow(&mut self, entries: &[Entry], last_hash: u32) {
        match (Self::dense(entries), &mut *self) {
            (Some(dense), _) => *self = dense,
            (None, Self::Hashed(table)) => {
                table.reserve(2 * entries.len(), |it| spread(it.1));
                insert(table, entries.len() - 1, last_hash);
            }
            (None, _) => *self = Self::hashed(entries),
        }
    }

    /// Forgets the entry at a place, to which the last is about to move.
    pub fn remove(&mut self, entries: &[Entry], place: usize) {
        let last = entries.len() - 1;
        let (key, moved) = (&entries[place].0, &entries[last].0);
        match self {
            Self::Few => {}
            Self::Dense { places, .. } => {
                places[number(moved)] = place as u32;
                places[number(key)] = ABSENT;
            }
            Self::Hashed(table) => {
                if let Ok(found) = table.find_entry(spread(hash(key)), |it| it.0 as usize == place) {
                    found.remove();
                }
                if let Some(found) = table.find_mut(spread(hash(moved)), |it| it.0 as usize == last) {
                    found.0 = place as u32;
                }
            }
        }
    }

    pub fn of(entries: &[Entry]) -> Self {
        match entries.len() {
            ..=FEW => Self::Few,
            _ => Self::dense(entries).unwrap_or_else(|| Self::hashed(entries)),
        }
    }

    fn dense(entries: &[Entry]) -> Option<Self> {
        let (kind, mut highest) = (kind_of(&entries[0].0), 0);
        for (key, _) in entries {
            highest = highest.max(number(key));
            if key.object().is_some() || kind_of(key) != kind || highest / SPARSEST >= entries.len() {
                return None;
            }
        }
        let mut places = vec![ABSENT; (highest + 1).next_power_of_two()].into_boxed_slice();
        entries.iter().zip(0..).for_each(|((key, _), place)| places[number(key)] = place);
        Some(Self::Dense { kind, places })
    }

    fn hashed(entries: &[Entry]) -> Self {
        let mut table = HashTable::with_capacity(2 * entries.len());
        entries.iter().enumerate().for_each(|(place, (key, _))| insert(&mut table, place, hash(key)));
        Self::Hashed(table)
    }
}

/// With [`number`], all there is to a value that is no object. An object has a kind that no other value has.
#[inline(always)]
fn kind_of(key: &Value) -> u64 {
    key.bits() >> 32 << 32 | key.tag() as u64
}

#[inline(always)]
fn number(key: &Value) -> usize {
    key.bits() as u32 as usize
}

#[inline(always)]
fn insert(table: &mut HashTable<(u32, u32)>, place: usize, hash: u32) {
    table.insert_unique(spread(hash), (place as u32, hash), |it| spread(it.1));
}

#[inline(always)]
fn hash(key: &Value) -> u32 {
    FxBuildHasher.hash_one(key) as u32
}
