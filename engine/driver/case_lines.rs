//! The comments of a MIR file that tell how to run it, such as `# TARGET: x86-64`.

use std::path::Path;
use std::sync::Arc;

use super::nearby::{full_path, nearest};
use super::{find_target, split_release};
use crate::diagnostic::{Diagnostic, Source};
use crate::target::Target;

const TARGET: &str = "TARGET:";

#[derive(Clone, Copy)]
pub struct CaseLines<'a> {
    pub path: &'a Path,
    /// The name for messages.
    pub name: &'a str,
    /// The file or its beginning, without a byte-order mark.
    pub text: &'a str,
}

impl<'a> CaseLines<'a> {
    /// Without their marks.
    pub fn comments(self) -> impl Iterator<Item = &'a str> {
        self.text.lines().filter_map(|line| Some(line.trim_start().strip_prefix('#')?.trim_start()))
    }

    /// What follows this key in each comment that begins with it.
    pub fn values(self, key: &'static str) -> impl Iterator<Item = &'a str> {
        self.comments().filter_map(move |comment| Some(comment.strip_prefix(key)?.trim()))
    }

    /// Points a message at one of the [`values`](Self::values).
    pub fn at(self, value: &str, message: Diagnostic) -> Diagnostic {
        let start = value.as_ptr().addr() - self.text.as_ptr().addr();
        message.at(&Source::new(self.name, self.text), start..start + value.len())
    }

    /// FileCheck lines can begin with the same key, and what names no target is taken for one.
    pub fn target_value(self) -> Option<&'a str> {
        self.values(TARGET).find(|value| names_target(value))
    }

    /// For a file that must be a case, in which such a line is a slip.
    pub fn any_target_value(self) -> Option<&'a str> {
        self.target_value().or_else(|| self.values(TARGET).next())
    }

    /// Warns of a line that names a target but for a letter, quotes or further words.
    pub fn near_target(self) -> Option<Diagnostic> {
        self.values(TARGET).find_map(|value| {
            let word = value.split_whitespace().next()?.trim_matches(['"', '\'']);
            let shipped = Target::shipped_infos().iter().map(|info| &*info.name);
            let mut near = shipped.filter(|name| strsim::osa_distance(name, word) == 1);
            let meant = if names_target(word) { word } else { near.next()? };
            let warning = Diagnostic::warning("this names no target, and is ignored");
            Some(self.at(value, warning).help(format!("did you mean `# {TARGET} {meant}`?")))
        })
    }

    pub fn target(self, value: &str) -> Result<Arc<Target>, Diagnostic> {
        let located =
            |error: Diagnostic| if error.location().is_some() { error } else { self.at(value, error) };
        find_target(&self.target_name(value)).map_err(located)
    }

    /// A target's file is looked for beside the case and above it.
    pub fn target_name(self, name: &str) -> String {
        let near = |(base, release)| {
            let file = Target::shipped(base).is_none().then(|| nearest(&full_path(self.path), &[base]))??;
            Some(format!("{}{release}", file.display()))
        };
        [(name, ""), split_release(name)].into_iter().find_map(near).unwrap_or_else(|| name.to_owned())
    }
}

fn names_target(name: &str) -> bool {
    let (base, _) = split_release(name);
    base.ends_with(".ron") || Target::shipped(base).is_some()
}
