//! The firings of a run, for `--trace` and for reports.

use std::fmt;

use crate::diagnostic::Source;
use crate::language::{Change, Program};

/// One firing, or the edits that a pass made between two.
pub struct Step {
    pub function: String,
    pub pass: String,
    /// Counts from 1 in each function and pass, as `--max-firings` does. A debug rule has none.
    pub number: Option<u64>,
    /// The rule's name, and its file and line.
    pub rule: Option<(String, String)>,
    /// The line of the input that it fired on.
    pub line: Option<usize>,
    pub diff: String,
}

impl Step {
    pub fn all(changes: Vec<Change>, pass: &Program, function: &str, input: &Source) -> Vec<Self> {
        let mut fired = 0;
        let step = |Change { firing, diff }| {
            let rule = firing.map(|firing| &pass.routines[firing.rule]);
            let counts = rule.is_some_and(|rule| !rule.debug);
            fired += u64::from(counts);
            Self {
                function: function.to_owned(),
                pass: pass.name.clone(),
                number: counts.then_some(fired),
                rule: rule.map(|rule| (rule.name.clone(), pass.place(rule.span))),
                line: firing.and_then(|firing| Some(input.line_of(firing.offset? as usize))),
                diff,
            }
        };
        changes.into_iter().map(step).collect()
    }

    /// Such as `coalesce #3 join (rules/coalesce.rules:40) on line 12`.
    pub fn title(&self) -> String {
        let mut title = self.pass.clone();
        title.extend(self.number.map(|number| format!(" #{number}")));
        title.extend(self.rule.iter().map(|(name, place)| format!(" {name} ({place})")));
        title.extend(self.line.map(|line| format!(" on line {line}")));
        title
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "@@ {}: {}
{}",
            self.function,
            self.title(),
            self.diff
        )
    }
}
