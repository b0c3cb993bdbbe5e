//! The spellings of an older LLVM, inferred from a whole file, so that it is written back as it came.
//!
//! Only what today's `llc` refuses counts as evidence of a version. A file that it accepts therefore keeps
//! today's names and their meaning.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::words::{Places, Words};
use crate::target::{Class, Older, OlderOpcode, Opcode, PhysReg, RegMask, SubReg, Target};

/// The last version of LLVM that wrote physical registers with `%`.
const PERCENT_UNTIL: u32 = 6;

/// The default is today's spelling.
#[derive(Debug, Default)]
pub struct Dialect {
    /// The latest LLVM that can have written the file, if that is an older one.
    pub version: Option<u32>,
    /// Physical registers start with `%`, and external symbols with `$`.
    pub percent: bool,
    /// `$noreg` is `_`.
    pub underscore: bool,
    /// The registers of debug instructions are marked `debug-use`.
    pub debug_use: bool,
    /// Memory operands give bytes, as in `load 4`, and not a type.
    pub byte_sizes: bool,
    opcodes: FxHashMap<Opcode, Vec<OlderOpcode>>,
    classes: FxHashMap<Class, String>,
    registers: FxHashMap<PhysReg, String>,
    subregs: FxHashMap<SubReg, String>,
    masks: FxHashMap<RegMask, String>,
}

impl Dialect {
    pub fn infer(words: &Words, target: &Target) -> Self {
        let older = target.older();
        let has_register = |place, unless| {
            let mut found =
                words.iter().filter(|(_, places)| places.contains(place) && !places.intersects(unless));
            found.any(|(name, _)| name == "noreg" || find_register(target, name).is_some())
        };
        let percent = !has_register(Places::AFTER_DOLLAR, Places::empty())
            && has_register(Places::AFTER_PERCENT, Places::GIVEN_CLASS);

        let is_written = |form: &OlderOpcode| match target.opcode(&form.name) {
            None => words.has_opcode(&form.name),
            Some(_) => !form.fixed.is_empty() && words.has_in(&form.name, Places::LAST_IN_LINE),
        };
        let last_version =
            |form: &OlderOpcode| older.opcodes_named(&form.name).iter().map(|it| it.until).max();
        let classes = Renames { older: &older.classes, words, today: &|id| target.class_name(id) };
        let registers = Renames { older: &older.registers, words, today: &|id| target.register_name(id) };
        let subregs = Renames { older: &older.subregs, words, today: &|id| target.subreg_name(id) };
        let masks = Renames { older: &older.masks, words, today: &|id| target.reg_mask_name(id) };
        let version = (older.opcodes.iter().filter(|form| is_written(form)).filter_map(last_version))
            .chain([classes.bound(), registers.bound(), subregs.bound(), masks.bound()].into_iter().flatten())
            .chain(percent.then_some(PERCENT_UNTIL))
            .min();
        let version = target.release().or(version);

        let is_due = |form: &OlderOpcode| {
            let today = target.opcode_name(form.opcode);
            version.is_some_and(|version| version <= form.until)
                && (is_written(form) || form.name == today || !words.has_opcode(today))
        };
        let mut forms: Vec<_> = older.opcodes.iter().filter(|form| is_due(form)).collect();
        forms.sort_by_key(|form| (form.until, !is_written(form)));
        let mut opcodes = FxHashMap::<_, Vec<_>>::default();
        for form in forms {
            opcodes.entry(form.opcode).or_default().push(form.clone());
        }
        Self {
            version,
            percent,
            underscore: percent && !words.has_in("noreg", Places::AFTER_PERCENT),
            debug_use: words.has("debug-use"),
            byte_sizes: !words.has_typed_sizes && (words.has_byte_sizes || version.is_some_and(|it| it < 13)),
            opcodes,
            classes: classes.chosen(version),
            registers: registers.chosen(version),
            subregs: subregs.chosen(version),
            masks: masks.chosen(version),
        }
    }

    /// The older forms in which the file would write an opcode, the preferred one first.
    pub fn forms(&self, opcode: Opcode) -> &[OlderOpcode] {
        self.opcodes.get(&opcode).map_or(&[], Vec::as_slice)
    }

    pub fn class<'a>(&'a self, class: Class, target: &'a Target) -> &'a str {
        self.classes.get(&class).map_or_else(|| target.class_name(class), String::as_str)
    }

    /// Without the sigil.
    pub fn register<'a>(&'a self, register: PhysReg, target: &'a Target) -> &'a str {
        self.registers.get(&register).map_or_else(|| target.register_name(register), String::as_str)
    }

    pub fn subreg<'a>(&'a self, index: SubReg, target: &'a Target) -> &'a str {
        self.subregs.get(&index).map_or_else(|| target.subreg_name(index), String::as_str)
    }

    pub fn mask<'a>(&'a self, mask: RegMask, target: &'a Target) -> &'a str {
        self.masks.get(&mask).map_or_else(|| target.reg_mask_name(mask), String::as_str)
    }
}

/// A physical register by today's name or an older one.
pub fn find_register(target: &Target, name: &str) -> Option<PhysReg> {
    target.register(name).or_else(|| find_older(&target.older().registers, name))
}

pub fn find_older<Id: Copy>(older: &[Older<Id>], name: &str) -> Option<Id> {
    older.iter().find(|entry| entry.name == name).map(|entry| entry.id)
}

/// The older names of one kind of thing, beside the words of a file.
struct Renames<'a, Id> {
    older: &'a [Older<Id>],
    words: &'a Words,
    today: &'a dyn Fn(Id) -> &'a str,
}

impl<Id: Copy + Eq + Hash> Renames<'_, Id> {
    fn bound(&self) -> Option<u32> {
        self.older.iter().filter(|entry| self.is_written(entry)).map(|entry| entry.until).min()
    }

    /// The older names that the file has in place of today's. A name that it lacks is not assumed, since
    /// an older class often stands for one that had today's name even then.
    fn chosen(&self, version: Option<u32>) -> FxHashMap<Id, String> {
        let is_chosen = |entry: &&Older<Id>| {
            version.is_some() && self.is_written(entry) && !self.words.has((self.today)(entry.id))
        };
        self.older.iter().rev().filter(is_chosen).map(|entry| (entry.id, entry.name.clone())).collect()
    }

    fn is_written(&self, entry: &Older<Id>) -> bool {
        self.words.has(&entry.name)
    }
}
