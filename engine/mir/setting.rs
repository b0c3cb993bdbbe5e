//! The top-level entries of a function's YAML. Most are spelt alike in all functions of a file, and those are read
//! and printed only once.

use std::sync::{Arc, OnceLock};

use super::Property;
use super::written::KEYS;
use super::yaml::print_entry;

/// How many spellings of each key are kept, and how long each may be.
const SPELLINGS: usize = 8;
const SPELLING_BYTES: usize = 4096;

#[derive(Clone, Debug)]
pub struct Setting {
    key: String,
    /// The key's index in [`KEYS`].
    place: Option<usize>,
    value: Property,
    /// Only a shared one has this.
    printed: Option<Box<str>>,
}

/// The settings that the functions of a file may share, for each of [`KEYS`].
#[derive(Debug)]
pub struct Repeats(Box<[[OnceLock<Box<Repeat>>; SPELLINGS]]>);

#[derive(Debug)]
pub struct Repeat {
    /// Its lines in the file.
    pub lines: Box<str>,
    pub setting: Arc<Setting>,
}

impl Setting {
    pub fn new(key: &str, value: Property) -> Self {
        Self { key: key.to_owned(), place: KEYS.iter().position(|&known| known == key), value, printed: None }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn place(&self) -> Option<usize> {
        self.place
    }

    pub fn value(&self) -> &Property {
        &self.value
    }

    pub fn value_mut(&mut self) -> &mut Property {
        self.printed = None;
        &mut self.value
    }

    pub fn print(&self, out: &mut String) {
        match &self.printed {
            Some(printed) => out.push_str(printed),
            None => print_entry(out, 0, &self.key, &self.value),
        }
    }
}

impl Default for Repeats {
    fn default() -> Self {
        Self(KEYS.iter().map(|_| Default::default()).collect())
    }
}

impl Repeats {
    /// Keeps a setting for later functions, if there is room. These lines must mean the same in any function.
    pub fn share(&self, lines: &str, mut setting: Setting) -> Arc<Setting> {
        let kept = setting.place.filter(|_| lines.len() <= SPELLING_BYTES).map(|place| &self.0[place]);
        let Some(free) = kept.and_then(|kept| kept.iter().find(|it| it.get().is_none())) else {
            return Arc::new(setting);
        };
        let mut printed = String::with_capacity(lines.len() + 32);
        setting.print(&mut printed);
        setting.printed = Some(printed.into());
        let setting = Arc::new(setting);
        // Another thread may have been quicker.
        _ = free.set(Box::new(Repeat { lines: lines.into(), setting: setting.clone() }));
        setting
    }

    /// The one with which `text` starts, if another key follows it at once. Only keys after `earlier` are tried.
    #[inline]
    pub fn find(&self, text: &[u8], earlier: Option<usize>) -> Option<&Repeat> {
        let starts_text = |repeat: &&Repeat| {
            let lines = repeat.lines.as_bytes();
            lines.first() == text.first() && matches!(text.strip_prefix(lines), Some([b'a'..=b'z', ..]))
        };
        let mut later = self.0[earlier.map_or(0, |place| place + 1)..].iter();
        later.find_map(|kept| kept.iter().map_while(|it| it.get().map(|it| &**it)).find(starts_text))
    }
}
