//! A piece of a function's YAML.

use crate::target::is_same;

#[derive(Clone, Debug, PartialEq)]
pub enum Property {
    /// A scalar's value, without the quotes that it may need in the file.
    Scalar(String),
    List(Vec<Property>),
    Map(Vec<(String, Property)>),
}

impl Property {
    /// What a dotted path such as `frameInfo.stackSize` leads to. A number in it indexes a list.
    pub fn get(&self, path: &str) -> Option<&Self> {
        let (key, rest) = split_path(path);
        let found = match self {
            Self::Map(entries) => {
                &entries.iter().find(|(name, _)| is_same(name.as_bytes(), key.as_bytes()))?.1
            }
            Self::List(items) => items.get(key.parse::<usize>().ok()?)?,
            Self::Scalar(_) => return None,
        };
        rest.map_or(Some(found), |rest| found.get(rest))
    }

    /// Stores a value at a dotted path, and makes what is missing on the way to it. A list can grow by one item.
    pub fn set(&mut self, path: &str, value: Self) -> Result<(), String> {
        *path.split('.').try_fold(self, Self::part_mut)? = value;
        Ok(())
    }

    fn part_mut(&mut self, key: &str) -> Result<&mut Self, String> {
        match self {
            Self::Map(entries) if !entries.is_empty() => {}
            Self::List(items) if !items.is_empty() => {}
            _ if key == "0" => *self = Self::List(Vec::new()),
            _ => *self = Self::Map(Vec::new()),
        }
        match self {
            Self::Map(entries) => {
                let index = entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                    entries.push((key.to_owned(), Self::Map(Vec::new())));
                    entries.len() - 1
                });
                Ok(&mut entries[index].1)
            }
            Self::List(items) => {
                let (index, count) = (key.parse().unwrap_or(usize::MAX), items.len());
                items.extend((index == count).then_some(Self::Map(Vec::new())));
                items.get_mut(index).ok_or_else(|| format!("a list of {count} has no place `{key}`"))
            }
            Self::Scalar(_) => unreachable!("it has just become a list or a map"),
        }
    }

    pub(super) fn each_scalar(&mut self, visit: &mut impl FnMut(&mut String)) {
        match self {
            Self::Scalar(text) => visit(text),
            Self::List(items) => items.iter_mut().for_each(|item| item.each_scalar(visit)),
            Self::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.each_scalar(visit)),
        }
    }

    /// The first scalar in it, at any depth, that passes a test.
    pub(super) fn find_scalar(&self, test: &impl Fn(&str) -> bool) -> Option<&str> {
        match self {
            Self::Scalar(text) => test(text).then_some(text),
            Self::List(items) => items.iter().find_map(|item| item.find_scalar(test)),
            Self::Map(entries) => entries.iter().find_map(|(_, value)| value.find_scalar(test)),
        }
    }

    /// YAML has several spellings of each.
    pub fn as_flag(&self) -> Option<bool> {
        let text = self.as_str()?;
        let is_among = |words: [&str; 4]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        let is_true = is_among(["true", "yes", "on", "y"]);
        (is_true || is_among(["false", "no", "off", "n"])).then_some(is_true)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Scalar(text) => Some(text),
            _ => None,
        }
    }
}

/// The first key of a dotted path, and the rest.
#[inline]
pub(super) fn split_path(path: &str) -> (&str, Option<&str>) {
    let end = path.bytes().position(|byte| byte == b'.').unwrap_or(path.len());
    (&path[..end], path.get(end + 1..))
}
