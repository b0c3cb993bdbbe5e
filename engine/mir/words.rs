//! The names that the machine functions of a file use, from which its target and its age are guessed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bytes::with_alphanumerics;
use super::is_name_byte;
use crate::target::Target;

/// With more words than this, those that mean nothing to the target are forgotten.
const MANY: usize = 1 << 16;

/// The names outside comments, without their sigils, and without those that the program chose.
#[derive(Debug, Default)]
pub struct Words {
    places: FxHashMap<Box<str>, Places>,
    /// How many were kept when some were last forgotten.
    kept: Option<usize>,
    pub has_byte_sizes: bool,
    pub has_typed_sizes: bool,
}

bitflags::bitflags! {
    /// Where a word has stood.
    #[derive(Clone, Copy, Debug)]
    pub struct Places: u8 {
        const AFTER_DOLLAR = 1;
        const AFTER_PERCENT = 1 << 1;
        /// After `%` and before a class, so that it is a virtual register.
        const GIVEN_CLASS = 1 << 2;
        /// At the end of a line, where it may be an opcode without operands.
        const LAST_IN_LINE = 1 << 3;
        /// Without a sigil, as an opcode is.
        const BARE = 1 << 4;
    }
}

impl Words {
    pub fn add(&mut self, document: &str, targets: &[&Target]) {
        for line in document.lines().filter(|line| !line.starts_with("name:")) {
            let end = memchr::memchr2(b';', b'#', line.as_bytes()).unwrap_or(line.len());
            self.add_line(line[..end].trim_ascii());
        }
        if self.places.len() > MANY + 2 * self.kept.unwrap_or_default() {
            self.keep_names_of(targets);
        }
    }

    pub fn are_complete(&self) -> bool {
        self.kept.is_none()
    }

    pub fn has(&self, word: &str) -> bool {
        self.places.contains_key(word)
    }

    pub fn has_opcode(&self, name: &str) -> bool {
        self.has_in(name, Places::BARE)
    }

    pub fn has_in(&self, word: &str, place: Places) -> bool {
        self.places.get(word).is_some_and(|places| places.contains(place))
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Places)> {
        self.places.iter().map(|(word, &places)| (&**word, places))
    }

    fn add_line(&mut self, line: &str) {
        /// A name, a comment or a quoted name.
        static OPENS: [bool; 256] = with_alphanumerics(b"_-/\"");
        let bytes = line.as_bytes();
        let mut end = 0;
        while let Some(gap) = bytes[end..].iter().position(|&byte| OPENS[usize::from(byte)]) {
            let start = end + gap;
            if !is_name_byte(bytes[start]) {
                end = end_of_aside(line, start);
                continue;
            }
            end = start + bytes[start..].iter().take_while(|&&byte| is_name_byte(byte)).count();
            let (word, rest) = (&line[start..end], &bytes[end..]);
            let place = match bytes[..start].last() {
                _ if bytes[start].is_ascii_digit() => continue,
                _ if starts_own_name(&bytes[..start], word, rest) => {
                    end += rest.iter().take_while(|&&byte| is_name_byte(byte) || byte == b'.').count();
                    continue;
                }
                Some(b'$') => Places::AFTER_DOLLAR,
                Some(b'%') if is_given_class(rest) => Places::GIVEN_CLASS,
                Some(b'%') => Places::AFTER_PERCENT,
                _ if rest.is_empty() => Places::BARE | Places::LAST_IN_LINE,
                _ => Places::BARE,
            };
            if let ("load" | "store", [b' ', next, ..]) = (word, rest) {
                self.has_byte_sizes |= next.is_ascii_digit();
                self.has_typed_sizes |= *next == b'(';
            }
            match self.places.get_mut(word) {
                Some(places) => *places |= place,
                None => _ = self.places.insert(word.into(), place),
            }
        }
    }

    /// Keeps memory from growing with the names of blocks and values.
    fn keep_names_of(&mut self, targets: &[&Target]) {
        let mut others = FxHashSet::from_iter(["noreg", "debug-use"]);
        for older in targets.iter().map(|target| target.older()) {
            others.extend(older.opcodes.iter().map(|it| &*it.name));
            others.extend(older.classes.iter().map(|it| &*it.name));
            others.extend(older.registers.iter().map(|it| &*it.name));
            others.extend(older.subregs.iter().map(|it| &*it.name));
            others.extend(older.masks.iter().map(|it| &*it.name));
        }
        let knows = |target: &Target, word: &str| {
            target.opcode(word).is_some()
                || target.class(word).is_some()
                || target.register(word).is_some()
                || target.subreg(word).is_some()
                || target.reg_mask(word).is_some()
        };
        self.places.retain(|word, _| others.contains(&**word) || targets.iter().any(|it| knows(it, word)));
        self.kept = Some(self.places.len());
    }
}

/// The end of the comment or the quoted name that opens at this byte, or else of the byte. Inline assembly is such a name.
fn end_of_aside(line: &str, at: usize) -> usize {
    // The whole body may be in quotes, and then a name's have a backslash.
    let has_sigil =
        || line[..at].strip_suffix('\\').unwrap_or(&line[..at]).ends_with(['&', '$', '@', '!', '.']);
    let (inside, closing) = match line.as_bytes()[at..] {
        [b'/', b'*', ..] => (at + 2, "*/"),
        [b'"', ..] if has_sigil() || line[..at].ends_with("<mcsymbol ") => (at + 1, "\""),
        _ => return at + 1,
    };
    line[inside..].find(closing).map_or(line.len(), |length| inside + length + closing.len())
}

/// For what follows the name of a register, which may be the index of a part.
fn is_given_class(rest: &[u8]) -> bool {
    let index =
        rest.strip_prefix(b".").map_or(0, |it| 1 + it.iter().take_while(|&&byte| is_name_byte(byte)).count());
    rest[index..].starts_with(b":")
}

/// Is this the first word of the name of a symbol, a value, a block or a stack object?
fn starts_own_name(before: &[u8], word: &str, rest: &[u8]) -> bool {
    let ([before @ .., b'"' | b'\''] | before) = before;
    matches!(before, [.., b'@' | b'&'])
        || before.ends_with(b" name: ")
        || rest.starts_with(b".") && matches!(word, "ir" | "ir-block" | "bb" | "stack")
}
