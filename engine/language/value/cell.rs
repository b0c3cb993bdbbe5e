//! How a value is held: a tag and a word, which is either its bits or the address of an object.
//!
//! An enum would say the same without `unsafe`, but the compiler passes that through memory. This pair stays in two
//! of the processor's registers, which halves the cost of most operations.
//!
//! A value belongs to one thread, and counts the holders of its object with plain loads and stores. An object that
//! other threads are to see is [frozen](super::Frozen) first, and is counted atomically from then on.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{List, Object, Tag, mistyped};

/// With [`Tag::Shared`] it owns one count of a boxed [`Counted`], and with [`Tag::Static`] it points to a static one.
pub struct Value {
    tag: Tag,
    word: u64,
    one_thread: PhantomData<*const ()>,
}

#[repr(C)]
struct Counted {
    /// With [`FROZEN`] added, once it is.
    holders: AtomicUsize,
    object: Object,
}

/// Each holder takes memory, so no count reaches this.
const FROZEN: usize = 1 << (usize::BITS - 1);

struct Empty(Counted);

// SAFETY: it holds no value, and is never counted or changed.
unsafe impl Sync for Empty {}

static EMPTY_LIST: Empty =
    Empty(Counted { holders: AtomicUsize::new(0), object: Object::List(List::new_const()) });

impl Value {
    pub const NONE: Self = Self::plain(Tag::None, 0);

    #[inline(always)]
    pub const fn plain(tag: Tag, bits: u64) -> Self {
        assert!((tag as u64) < Tag::Static as u64);
        Self::of(tag, bits)
    }

    #[inline(always)]
    const fn of(tag: Tag, word: u64) -> Self {
        Self { tag, word, one_thread: PhantomData }
    }

    #[inline(always)]
    pub fn shared(object: Object) -> Self {
        Self::made(|| object)
    }

    /// The memory comes first, so that the object can be made in it.
    #[inline(always)]
    pub fn made(object: impl FnOnce() -> Object) -> Self {
        let counted =
            Box::write(Box::new_uninit(), Counted { holders: AtomicUsize::new(1), object: object() });
        Self::of(Tag::Shared, Box::into_raw(counted).expose_provenance() as u64)
    }

    #[inline(always)]
    pub fn empty_list() -> Self {
        Self::of(Tag::Static, (&raw const EMPTY_LIST.0).expose_provenance() as u64)
    }

    #[inline(always)]
    pub fn tag(&self) -> Tag {
        self.tag
    }

    /// They mean nothing if it is an object.
    #[inline(always)]
    pub fn bits(&self) -> u64 {
        self.word
    }

    #[inline(always)]
    pub fn object(&self) -> Option<&Object> {
        // SAFETY: either of these tags keeps the object alive, and only `object_mut` changes it.
        (self.tag as u64 >= Tag::Static as u64).then(|| unsafe { &(*self.counted()).object })
    }

    /// Makes a copy first if the object is frozen, or not this value's alone.
    #[inline(always)]
    pub fn object_mut(&mut self) -> &mut Object {
        if self.holders().is_none_or(|holders| holders.load(Ordering::Relaxed) != 1) {
            self.unshare();
        }
        // SAFETY: no other value holds it, and this one is borrowed exclusively.
        unsafe { &mut (*self.counted()).object }
    }

    /// Freezes the object but not its parts, and gives it unless it was frozen before.
    pub(super) fn freeze_object(&self) -> Option<&Object> {
        let holders = self.holders()?;
        let count = Some(holders.load(Ordering::Relaxed)).filter(|&count| count < FROZEN)?;
        holders.store(count + FROZEN, Ordering::Relaxed);
        self.object()
    }

    /// Drops it and gives `result`, in a last call, so that the caller need not save anything for it.
    #[inline(always)]
    pub fn drop_then(self, result: u32) -> u32 {
        let value = ManuallyDrop::new(self);
        // SAFETY: the value is not dropped again.
        if value.tag == Tag::Shared { unsafe { let_go(value.counted(), result) } } else { result }
    }

    #[inline(never)]
    fn unshare(&mut self) {
        #[cfg(test)]
        super::COPIED.set(super::COPIED.get() + usize::from(self.tag == Tag::Shared));
        *self = match self.object() {
            _ if self.tag == Tag::Static => Self::shared(Object::List(List::new())),
            Some(object) => Self::shared(object.clone()),
            None => mistyped(),
        };
    }

    #[inline(always)]
    fn holders(&self) -> Option<&AtomicUsize> {
        // SAFETY: this value keeps it alive.
        (self.tag == Tag::Shared).then(|| unsafe { &(*self.counted()).holders })
    }

    #[inline(always)]
    fn counted(&self) -> *mut Counted {
        ptr::with_exposed_provenance_mut(self.word as usize)
    }
}

/// The caller must own a count, which it gives up.
#[inline(never)]
unsafe fn let_go(counted: *mut Counted, result: u32) -> u32 {
    // SAFETY: the count keeps it alive, and only this thread has an object that is not frozen.
    unsafe {
        let holders = &(*counted).holders;
        match holders.load(Ordering::Relaxed) {
            1 => return free(counted, result),
            count @ ..FROZEN => holders.store(count - 1, Ordering::Relaxed),
            _ if holders.fetch_sub(1, Ordering::AcqRel) == FROZEN + 1 => return free(counted, result),
            _ => {}
        }
    }
    result
}

/// Nothing else may hold it.
#[inline(never)]
unsafe fn free(counted: *mut Counted, result: u32) -> u32 {
    // SAFETY: it came from a box.
    let mut counted = unsafe { Box::from_raw(counted.cast::<ManuallyDrop<Counted>>()) };
    match &mut counted.object {
        Object::List(items) if !items.spilled() && items.iter().all(|item| item.tag != Tag::Shared) => {}
        // SAFETY: it is not used again.
        _ => unsafe { drop_contents(&mut counted) },
    }
    result
}

#[inline(never)]
unsafe fn drop_contents(counted: &mut ManuallyDrop<Counted>) {
    // SAFETY: the caller's.
    super::guard::with_stack(|| unsafe { ManuallyDrop::drop(counted) });
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        let copy = ManuallyDrop::new(Self::of(self.tag, self.word));
        if let Some(holders) = copy.holders() {
            match holders.load(Ordering::Relaxed) {
                count @ ..FROZEN => holders.store(count + 1, Ordering::Relaxed),
                _ => _ = holders.fetch_add(1, Ordering::Relaxed),
            }
        }
        ManuallyDrop::into_inner(copy)
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if self.tag == Tag::Shared {
            // SAFETY: it owns a count.
            unsafe { let_go(self.counted(), 0) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Frozen, Map, Partition, Queue, Spans, list};
    use super::*;

    fn holders(value: &Value) -> usize {
        value.holders().map_or(0, |holders| holders.load(Ordering::Relaxed) % FROZEN)
    }

    #[test]
    fn a_change_reaches_no_other_holder() {
        for original in [Value::empty_list(), list([1_i64, 2])] {
            let (before, mut copy) = (original.list().len(), original.clone());
            copy.list_mut().push(original.clone());
            assert_eq!((original.list().len(), copy.list().len()), (before, before + 1));
            assert_eq!(copy.list()[before], original);
        }
    }

    #[test]
    fn every_holder_is_counted_once_whichever_thread_has_it() {
        let text = Value::from("shared");
        let outer = Frozen::new(list([text.clone(), list([text.clone()])]));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                let hold = |_| _ = list([outer.list()[0].clone(), outer.value()]).drop_then(0);
                scope.spawn(move || (0..10_000).for_each(hold));
            }
        });
        assert_eq!((holders(&text), holders(&outer)), (3, 1));
        drop(outer);
        assert_eq!(holders(&text), 1);
    }

    #[test]
    fn freezing_reaches_the_parts_of_every_kind_of_object() {
        let parts: [Value; 9] = std::array::from_fn(|number| list([number]));
        let [item, key, entry, waiting, kept, other, start, end, painted] = parts.clone();
        let (mut queue, mut partition, mut spans) =
            (Queue::default(), Partition::default(), Spans::default());
        queue.push(waiting);
        partition.unite(kept, other);
        spans.append(start, end, painted);
        let is_frozen = |part: &Value| part.holders().unwrap().load(Ordering::Relaxed) > FROZEN;
        assert!(!parts.iter().any(is_frozen));
        Frozen::new(list([item, Map::of(key, entry).into(), queue.into(), partition.into(), spans.into()]));
        assert!(parts.iter().all(|part| is_frozen(part) && holders(part) == 1));
    }

    #[test]
    fn even_its_last_holder_changes_only_a_copy_of_a_frozen_object() {
        let mut value = Frozen::new(list([1_i64])).value();
        value.list_mut().push(list([2_i64]));
        assert_eq!(value.holders().unwrap().load(Ordering::Relaxed), 1);
    }
}
