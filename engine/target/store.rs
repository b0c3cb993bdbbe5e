//! Flat tables that are either built from RON or borrowed, without a copy, from the binary.

use std::borrow::Cow;

use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// An array of plain values.
pub type Column<T> = Cow<'static, [T]>;

/// Data that can be laid out as a sequence of byte strings and used from there.
pub trait Stored: Sized {
    #[cfg(any(test, feature = "internals", not(embedded)))]
    fn write<'a>(&'a self, out: &mut Vec<&'a [u8]>);
    /// Each byte string must be aligned to eight bytes.
    fn read(input: &mut dyn Iterator<Item = &'static [u8]>) -> Self;

    #[cfg(any(test, feature = "internals", not(embedded)))]
    fn columns(&self) -> Vec<&[u8]> {
        let mut columns = Vec::new();
        self.write(&mut columns);
        columns
    }
}

impl<T: Pod> Stored for Column<T> {
    #[cfg(any(test, feature = "internals", not(embedded)))]
    fn write<'a>(&'a self, out: &mut Vec<&'a [u8]>) {
        out.push(bytemuck::cast_slice(self));
    }

    fn read(input: &mut dyn Iterator<Item = &'static [u8]>) -> Self {
        Cow::Borrowed(bytemuck::cast_slice(input.next().expect("the build wrote every column")))
    }
}

/// Declares a struct that is stored field by field.
macro_rules! stored {
    ($(#[$doc:meta])* pub struct $name:ident $(<$t:ident>)? {
        $($(#[$field_doc:meta])* $vis:vis $field:ident: $type:ty,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Default)]
        pub struct $name $(<$t: bytemuck::Pod>)? {
            $($(#[$field_doc])* $vis $field: $type,)*
        }

        impl $(<$t: bytemuck::Pod>)? $crate::target::store::Stored for $name $(<$t>)? {
            #[cfg(any(test, feature = "internals", not(embedded)))]
            fn write<'a>(&'a self, out: &mut Vec<&'a [u8]>) {
                $($crate::target::store::Stored::write(&self.$field, out);)*
            }

            fn read(input: &mut dyn Iterator<Item = &'static [u8]>) -> Self {
                Self { $($field: $crate::target::store::Stored::read(input),)* }
            }
        }
    };
}
pub(super) use stored;

stored! {
    /// A numbered sequence of lists, which may share their items.
    pub struct Lists<T> {
        bounds: Column<[u32; 2]>,
        items: Column<T>,
    }
}

impl<T: Pod> Lists<T> {
    pub fn len(&self) -> usize {
        self.bounds.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        let [start, end] = self.bounds[index];
        &self.items[start as usize..end as usize]
    }

    pub fn push(&mut self, list: &[T]) {
        let start = self.items.len() as u32;
        self.items.to_mut().extend_from_slice(list);
        self.bounds.to_mut().push([start, self.items.len() as u32]);
    }

    /// Adds a list that is equal to an earlier one.
    pub fn push_again(&mut self, index: usize) {
        let bounds = self.bounds[index];
        self.bounds.to_mut().push(bounds);
    }
}

/// Records that are decoded only when they are asked for.
impl Lists<u8> {
    pub fn push_encoded(&mut self, record: &impl Serialize) {
        self.push(&postcard::to_allocvec(record).expect("records are plain data"));
    }

    pub fn decode<R: DeserializeOwned>(&self, index: usize) -> R {
        postcard::from_bytes(self.get(index)).expect("the record was encoded as this type")
    }
}

stored! {
    /// Numbered names with a hash table to find them.
    pub struct Names {
        names: Lists<u8>,
        /// Open addressing. The length is a power of two, and at most half of the slots are used.
        slots: Column<u16>,
    }
}

impl Names {
    const FREE: u16 = u16::MAX;
    /// The most names that a table holds.
    pub const LIMIT: usize = Self::FREE as usize;

    pub fn len(&self) -> usize {
        self.names.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        // SAFETY: each entry is the bytes of one `str` given to `add`, in this run or in the build. Checking
        // that again would take a twentieth of the time to print a file.
        unsafe { str::from_utf8_unchecked(self.names.get(index)) }
    }

    /// Appends a name. It copies a fixed length and cuts that back, which takes no call and no branch on the length.
    #[inline(always)]
    pub fn write(&self, index: usize, out: &mut String) {
        const COPIED: usize = 32;
        let [start, end] = self.names.bounds[index].map(|bound| bound as usize);
        match self.names.items[start..].first_chunk::<COPIED>().filter(|_| end - start <= COPIED) {
            Some(copied) => {
                // SAFETY: what stays is one whole name.
                let bytes = unsafe { out.as_mut_vec() };
                let length = bytes.len() + end - start;
                bytes.extend_from_slice(copied);
                bytes.truncate(length);
            }
            None => out.push_str(self.get(index)),
        }
    }

    /// The length of all names together.
    pub fn bytes(&self) -> usize {
        self.names.items.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// In ascending order, the numbers of the names that hold a text, and of a few that do not. One search goes through all.
    pub fn that_may_hold(&self, text: &str) -> impl Iterator<Item = usize> {
        let (finder, Lists { bounds, items }) = (memchr::memmem::Finder::new(text), &self.names);
        let first_from = move |number: usize| {
            let start = bounds.get(number)?[0] as usize;
            let found = start + finder.find(&items[start..])?;
            Some(number + bounds[number + 1..].partition_point(|it| it[0] as usize <= found))
        };
        std::iter::successors(first_from(0), move |number| first_from(number + 1))
    }

    #[inline(always)]
    pub fn find(&self, name: &str) -> Option<u16> {
        if self.slots.is_empty() {
            return None;
        }
        Some(self.slots[self.slot(name.as_bytes())]).filter(|&number| number != Self::FREE)
    }

    /// Adds a name and returns its number, unless the name is there already or the table is full.
    pub fn add(&mut self, name: &str) -> Option<u16> {
        self.reserve(1);
        let (slot, number) = (self.slot(name.as_bytes()), self.len());
        if self.slots[slot] != Self::FREE || number == Self::LIMIT {
            return None;
        }
        self.names.push(name.as_bytes());
        self.slots.to_mut()[slot] = number as u16;
        Some(number as u16)
    }

    pub fn reserve(&mut self, more: usize) {
        let wanted = 2 * (self.len() + more).min(Self::LIMIT);
        if wanted > self.slots.len() {
            self.slots = vec![Self::FREE; wanted.next_power_of_two()].into();
            for number in 0..self.len() {
                let slot = self.slot(self.names.get(number));
                self.slots.to_mut()[slot] = number as u16;
            }
        }
    }

    /// The slot that holds `name`, or the free one where it belongs.
    #[inline(always)]
    fn slot(&self, name: &[u8]) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = hash(name) & mask;
        while self.slots[slot] != Self::FREE && !is_same(self.names.get(self.slots[slot].into()), name) {
            slot = (slot + 1) & mask;
        }
        slot
    }
}

/// Names are too short for a call of `memcmp` to pay.
#[inline(always)]
pub fn is_same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(name: &[u8]) -> Option<(&[u8; N], &[u8; N])> {
        name.first_chunk().zip(name.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            2..4 => ends::<2>(a) == ends(b),
            4..8 => ends::<4>(a) == ends(b),
            8..=16 => ends::<8>(a) == ends(b),
            _ => a == b,
        }
}

/// Tables are hashed by the build and searched by the program, so this must not depend on the platform.
#[inline(always)]
pub(super) fn hash(name: &[u8]) -> usize {
    let mix = |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    // The last word overlaps the others, which spares a loop over single bytes.
    let last = match (name.last_chunk(), name.first_chunk().zip(name.last_chunk()), name) {
        (Some(&word), ..) => u64::from_le_bytes(word),
        (_, Some((&low, &high)), _) => {
            u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << 32
        }
        (.., []) => 0,
        _ => u64::from_le_bytes([name[0], name[name.len() / 2], name[name.len() - 1], 0, 0, 0, 0, 0]),
    };
    let words = name.as_chunks().0.iter();
    let hash = words.fold(name.len() as u64, |hash, &word| mix(hash, u64::from_le_bytes(word)));
    (mix(hash, last) >> 40) as usize
}

/// A set of small numbers, as the words of a bit set from `first_word` on.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    first_word: usize,
    words: &'a [u64],
}

impl Bits<'_> {
    #[inline]
    pub fn contains(self, number: usize) -> bool {
        self.words
            .get((number / 64).wrapping_sub(self.first_word))
            .is_some_and(|word| word >> (number % 64) & 1 != 0)
    }

    pub fn is_subset(self, of: Bits) -> bool {
        let outer =
            self.first_word.checked_sub(of.first_word).and_then(|at| of.words.get(at..at + self.words.len()));
        self.words.is_empty()
            || outer.is_some_and(|outer| self.words.iter().zip(outer).all(|(a, b)| a & !b == 0))
    }
}

stored! {
    /// A numbered sequence of sets of small numbers.
    pub struct Sets {
        first_words: Column<u16>,
        words: Lists<u64>,
    }
}

impl Sets {
    #[inline]
    pub fn get(&self, index: usize) -> Bits<'_> {
        Bits { first_word: self.first_words[index].into(), words: self.words.get(index) }
    }

    pub fn push_bits(&mut self, bits: Bits) {
        self.first_words.to_mut().push(bits.first_word as u16);
        self.words.push(bits.words);
    }

    pub fn push(&mut self, numbers: &[u16]) {
        let first_word = numbers.iter().min().map_or(0, |least| least / 64);
        let mut words = vec![0_u64; numbers.iter().max().map_or(0, |most| most / 64 - first_word + 1).into()];
        for &number in numbers {
            words[usize::from(number / 64 - first_word)] |= 1 << (number % 64);
        }
        self.first_words.to_mut().push(first_word);
        self.words.push(&words);
    }
}
