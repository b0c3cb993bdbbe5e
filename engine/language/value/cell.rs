//! How a value is held: a tag and a word, which is either its bits or the address of an object.
//!
//! An enum would say the same without `unsafe`, but the compiler passes that through memory. This pair stays in two
//! of the processor's registers, which halves the cost of most operations.

use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering, fence};

use super::{List, Object, Tag, mistyped};

/// With [`Tag::Shared`] it owns one count of a boxed [`Counted`], and with [`Tag::Static`] it points to a static one.
pub struct Value {
    tag: Tag,
    word: u64,
}

struct Counted {
    holders: AtomicUsize,
    object: Object,
}

/// Being a `static`, it also shows that threads may share objects.
static EMPTY_LIST: Counted =
    Counted { holders: AtomicUsize::new(0), object: Object::List(List::new_const()) };

impl Value {
    pub const NONE: Self = Self::plain(Tag::None, 0);

    #[inline(always)]
    pub const fn plain(tag: Tag, bits: u64) -> Self {
        assert!((tag as u64) < Tag::Static as u64);
        Self { tag, word: bits }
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
        Self { tag: Tag::Shared, word: Box::into_raw(counted).expose_provenance() as u64 }
    }

    #[inline(always)]
    pub fn empty_list() -> Self {
        Self { tag: Tag::Static, word: (&raw const EMPTY_LIST).expose_provenance() as u64 }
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

    /// Makes a copy first if the object is not this value's alone.
    #[inline(always)]
    pub fn object_mut(&mut self) -> &mut Object {
        if self.holders().is_none_or(|holders| holders.load(Ordering::Acquire) != 1) {
            self.unshare();
        }
        // SAFETY: no other value holds it, and this one is borrowed exclusively.
        unsafe { &mut (*self.counted()).object }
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
    // SAFETY: the count keeps it alive. If that is the only one, no other thread can make another.
    unsafe {
        let holders = &(*counted).holders;
        if holders.load(Ordering::Relaxed) == 1 || holders.fetch_sub(1, Ordering::Release) == 1 {
            return free(counted, result);
        }
    }
    result
}

/// Nothing else may hold it.
#[inline(never)]
unsafe fn free(counted: *mut Counted, result: u32) -> u32 {
    fence(Ordering::Acquire);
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
        // Each holder takes memory, so the count cannot overflow.
        if let Some(holders) = self.holders() {
            holders.fetch_add(1, Ordering::Relaxed);
        }
        Self { tag: self.tag, word: self.word }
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
    use super::super::list;
    use super::*;

    fn holders(value: &Value) -> usize {
        value.holders().map_or(0, |holders| holders.load(Ordering::Relaxed))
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
        let outer = list([text.clone(), list([text.clone()])]);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope
                    .spawn(|| (0..10_000).for_each(|_| _ = list([text.clone(), outer.clone()]).drop_then(0)));
            }
        });
        assert_eq!((holders(&text), holders(&outer)), (3, 1));
        drop(outer);
        assert_eq!(holders(&text), 1);
    }
}
