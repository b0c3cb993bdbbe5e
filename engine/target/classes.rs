//! Register classes and their algebra.
//!
//! A target file gives only each class's members and sizes. The relations between classes follow from
//! those, so they are worked out when first asked for and then remembered. Classes are ordered with
//! every class before its proper subclasses, which makes the first class that fits the largest.

use std::cmp::Reverse;
use std::hash::Hash;
use std::sync::{OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::store::{Lists, Names, Sets, stored};
use super::{Class, LaneMask, PhysReg, SubReg, Target, cells};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassDesc {
    pub bits: u32,
    /// In bytes.
    pub spill_size: u32,
    /// In bytes.
    pub spill_align: u32,
    /// The lanes that a member can have.
    pub lanes: LaneMask,
    pub allocatable: bool,
    /// Do members have sub-registers that do not overlap, so that lanes are worth tracking?
    pub disjoint_subregs: bool,
}

impl ClassDesc {
    /// Do the sizes allow a class like this to be a subclass of one like `of`?
    pub(super) fn fits_in(&self, of: &ClassDesc) -> bool {
        self.bits >= of.bits
            && self.spill_align.is_multiple_of(of.spill_align)
            && self.spill_size >= of.spill_size
    }
}

stored! {
    pub struct ClassTables {
        pub names: Names,
        pub descs: Lists<u8>,
        pub members: Lists<PhysReg>,
        pub member_sets: Sets,
    }
}

/// A class, and the indices at which it holds two others.
type Join = (Class, SubReg, SubReg);

/// The answers found so far.
pub struct Algebra {
    descs: Box<[OnceLock<ClassDesc>]>,
    subclasses: Box<[OnceLock<Box<[Class]>>]>,
    with_subreg: Memo<(Class, SubReg), Option<Class>>,
    of_subreg: Memo<(Class, SubReg), Option<Class>>,
    matching: Memo<(Class, Class, SubReg), Option<Class>>,
    common_super: Memo<[(Class, SubReg); 2], Option<Join>>,
    minimal: Memo<PhysReg, Option<Class>>,
}

impl Algebra {
    pub fn new(classes: usize) -> Self {
        Self {
            descs: cells(classes),
            subclasses: cells(classes),
            with_subreg: Memo::new(),
            of_subreg: Memo::new(),
            matching: Memo::new(),
            common_super: Memo::new(),
            minimal: Memo::new(),
        }
    }
}

impl Target {
    /// Finds a class by its name in MIR.
    #[inline]
    pub fn class(&self, name: &str) -> Option<Class> {
        self.tables.classes.names.find(name).map(Class)
    }

    #[inline]
    pub fn class_name(&self, class: Class) -> &str {
        self.tables.classes.names.get(class.index())
    }

    #[inline(always)]
    pub fn write_class(&self, class: Class, out: &mut String) {
        self.tables.classes.names.write(class.index(), out);
    }

    /// Without those that the target's release of LLVM lacks.
    pub fn classes(&self) -> impl Iterator<Item = Class> + use<> {
        (0..self.class_count() as u16).map(Class)
    }

    /// Is this a class that the target's release of LLVM does not have?
    pub fn lacks_class(&self, class: Class) -> bool {
        class.index() >= self.class_count()
    }

    fn class_count(&self) -> usize {
        self.release.map_or(self.tables.classes.names.len(), |release| release.classes)
    }

    /// In the order of the target file.
    pub fn members(&self, class: Class) -> &[PhysReg] {
        self.tables.classes.members.get(class.index())
    }

    #[inline]
    pub fn class_contains(&self, class: Class, register: PhysReg) -> bool {
        self.tables.classes.member_sets.get(class.index()).contains(register.index())
    }

    #[inline]
    pub fn class_desc(&self, class: Class) -> &ClassDesc {
        self.algebra.descs[class.index()].get_or_init(|| self.tables.classes.descs.decode(class.index()))
    }

    /// Every class is a subclass of itself.
    pub fn is_subclass(&self, sub: Class, of: Class) -> bool {
        sub == of || self.subclasses(of).binary_search(&sub).is_ok()
    }

    /// The largest class that is a subclass of both.
    pub fn common_subclass(&self, a: Class, b: Class) -> Option<Class> {
        if a == b {
            return Some(a);
        }
        // An empty class is a subclass of any that it fits in, but no register could be given to its value.
        let is_usable = |class: Class| class == a || class == b || !self.members(class).is_empty();
        let (a, b) = (self.subclasses(a), self.subclasses(b));
        let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
        few.iter().copied().find(|class| many.binary_search(class).is_ok() && is_usable(*class))
    }

    /// The largest subclass in which every register has a part at `index`.
    pub fn subclass_with_subreg(&self, class: Class, index: SubReg) -> Option<Class> {
        if index == SubReg::NONE {
            return Some(class);
        }
        self.algebra.with_subreg.get((class, index), || {
            let has_part = |&sub: &Class| self.all_parts(sub, index, |_| true);
            std::iter::once(class).chain(self.subclasses(class).iter().copied()).find(has_part)
        })
    }

    /// The class of the parts at `index` of the registers in `class`.
    pub fn subreg_class(&self, class: Class, index: SubReg) -> Option<Class> {
        if index == SubReg::NONE {
            return Some(class);
        }
        self.algebra.of_subreg.get((class, index), || {
            let by_size = |&other: &Class| (Reverse(self.members(other).len()), other != class);
            let mut wholes = self.subclasses(self.subclass_with_subreg(class, index)?).to_vec();
            wholes.sort_by_key(by_size);
            wholes.into_iter().find_map(|whole| {
                let mut fitting: Vec<_> =
                    self.classes().filter(|&part| self.projects(whole, index, part)).collect();
                fitting.sort_by_key(by_size);
                let exact =
                    fitting.iter().find(|&&part| self.members(part).len() <= self.members(whole).len());
                exact.or(fitting.last()).copied()
            })
        })
    }

    /// The largest subclass of `whole` in which every register has a member of `part` at `index`.
    pub fn matching_super_class(&self, whole: Class, part: Class, index: SubReg) -> Option<Class> {
        if index == SubReg::NONE {
            return self.common_subclass(whole, part);
        }
        let find = || self.subclasses(whole).iter().copied().find(|&sub| self.projects(sub, index, part));
        self.algebra.matching.get((whole, part, index), find)
    }

    /// The class of the narrowest register that can hold an `a` and a `b` so that part `sub_a` of the one
    /// is part `sub_b` of the other, and the indices at which it holds them.
    pub fn common_super_class(&self, a: Class, sub_a: SubReg, b: Class, sub_b: SubReg) -> Option<Join> {
        let bits = |class| self.class_desc(class).bits;
        if bits(a) < bits(b) {
            return self
                .common_super_class(b, sub_b, a, sub_a)
                .map(|(class, at_b, at_a)| (class, at_a, at_b));
        }
        self.algebra.common_super.get([(a, sub_a), (b, sub_b)], || {
            let places = |class, sub| {
                self.indices_of(class).into_iter().filter_map(move |at| Some((at, self.compose(at, sub)?)))
            };
            let places_of_b: Vec<_> = places(b, sub_b).collect();
            let (mut narrower, mut best): (Vec<_>, _) = (self.classes().collect(), None);
            for (at_a, shared) in places(a, sub_a) {
                for &(at_b, _) in places_of_b.iter().filter(|place| place.1 == shared) {
                    let holds_both = |&class: &Class| {
                        self.may_project(class, at_a, a)
                            && self.projects(class, at_b, b)
                            && self.projects(class, at_a, a)
                    };
                    let Some(class) = narrower.iter().copied().find(holds_both) else { continue };
                    if bits(class) == bits(a) {
                        return Some((class, at_a, at_b));
                    }
                    if bits(class) > bits(a) {
                        best = Some((class, at_a, at_b));
                        narrower.retain(|&other| bits(other) < bits(class));
                    }
                }
            }
            best
        })
    }

    /// The smallest class that contains the register.
    pub fn minimal_class(&self, register: PhysReg) -> Option<Class> {
        self.algebra.minimal.get(register, || {
            let containing = self.classes().filter(|&class| self.class_contains(class, register));
            containing.reduce(|best, class| if self.is_subclass(class, best) { class } else { best })
        })
    }

    /// In ascending order, the class itself included. As in LLVM, an earlier class with the same members
    /// counts only if nothing else stands between the two.
    fn subclasses(&self, class: Class) -> &[Class] {
        self.algebra.subclasses[class.index()].get_or_init(|| {
            let members = |class: Class| self.tables.classes.member_sets.get(class.index());
            let is_inside = |&sub: &Class| {
                members(sub).is_subset(members(class)) && self.class_desc(sub).fits_in(self.class_desc(class))
            };
            if self.lacks_class(class) {
                return self.classes().filter(is_inside).chain([class]).collect();
            }
            let first = (0..class.0).rev().map(Class).take_while(is_inside).last().unwrap_or(class);
            self.classes().skip(first.index()).filter(is_inside).collect()
        })
    }

    /// Does every register in `whole` have a member of `part` at `index`?
    fn projects(&self, whole: Class, index: SubReg, part: Class) -> bool {
        if index == SubReg::NONE {
            return self.is_subclass(whole, part);
        }
        self.all_parts(whole, index, |it| self.class_contains(part, it))
    }

    /// In ascending order, [`SubReg::NONE`] and each index at which a member of `class` may be a part.
    fn indices_of(&self, class: Class) -> Vec<SubReg> {
        let registers = &self.tables.registers;
        let mut families: Vec<_> =
            self.members(class).iter().map(|member| registers.family_of[member.index()]).collect();
        families.dedup();
        let links = families.into_iter().flat_map(|family| registers.wholes.get(family.into()));
        let mut indices: Vec<_> = links.map(|link| link.index).chain([SubReg::NONE]).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// A quick test that is true whenever [`projects`](Self::projects) is.
    fn may_project(&self, whole: Class, index: SubReg, part: Class) -> bool {
        let first_part = self.members(whole).first().and_then(|&first| self.sub_register(first, index));
        first_part.is_some_and(|register| self.class_contains(part, register))
    }

    /// Has every member a part at `index` that passes the test? False for an empty class. The last member is tried
    /// first, since near misses differ at the ends.
    fn all_parts(&self, class: Class, index: SubReg, test: impl Fn(PhysReg) -> bool) -> bool {
        let (members, mut part) = (self.members(class), self.sub_registers_at(index));
        let mut holds = |member| part(member).is_some_and(&test);
        members.last().is_some_and(|&last| holds(last)) && members.iter().all(|&member| holds(member))
    }
}

struct Memo<K, V>(RwLock<FxHashMap<K, V>>);

impl<K: Hash + Eq, V: Copy> Memo<K, V> {
    fn new() -> Self {
        Self(RwLock::default())
    }

    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
        known.unwrap_or_else(|| {
            let value = compute();
            self.0.write().unwrap_or_else(PoisonError::into_inner).insert(key, value);
            value
        })
    }
}
