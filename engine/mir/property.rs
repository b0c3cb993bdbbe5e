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

    /// Stores a value at a dotted path, and makes the maps on the way to it.
    pub fn set(&mut self, path: &str, value: Self) {
        let place = path.split('.').fold(self, |node, key| {
            if !matches!(node, Self::Map(_)) {
                *node = Self::Map(Vec::new());
            }
            let Self::Map(entries) = node else { unreachable!("it has just become a map") };
            let index = entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                entries.push((key.to_owned(), Self::Map(Vec::new())));
                entries.len() - 1
            });
            &mut entries[index].1
        });
        *place = value;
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
