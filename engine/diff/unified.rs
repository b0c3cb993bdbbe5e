//! Writes a unified diff of two texts that come a piece at a time. It holds one hunk.

use std::collections::VecDeque;
use std::fmt::Write;
use std::mem::take;

use super::operations;

const CONTEXT: usize = 3;

/// Every line of a piece of two texts, marked ` `, `-` or `+`.
pub struct Marked(String);

#[derive(Default)]
pub struct Unified {
    /// What comes before the first hunk.
    title: String,
    context: usize,
    /// How many lines of each text come before those in `unchanged`.
    passed: [usize; 2],
    /// The latest lines, if both texts have them. They may yet become context.
    unchanged: VecDeque<String>,
    /// How many lines of each text come before the open hunk.
    start: Option<[usize; 2]>,
    hunk: String,
}

/// The diff between whole texts with these names. It is empty if they have the same lines.
pub fn unified(old: &str, new: &str, names: [&str; 2]) -> String {
    Unified::new(names).whole(old, new)
}

/// The lines that differ, each run of them with a line of context, and without headers.
pub fn changes(old: &str, new: &str) -> String {
    let hunks = Unified { context: 1, ..Unified::default() }.whole(old, new);
    hunks.split_inclusive('\n').filter(|line| !line.starts_with('@')).collect()
}

impl Marked {
    pub fn new(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
        let mut lines = String::new();
        for change in operations(&old, &new).iter().flat_map(|it| it.iter_changes(&old, &new)) {
            _ = writeln!(lines, "{}{}", change.tag(), change.value());
        }
        Self(lines)
    }
}

impl Unified {
    pub fn new([old_name, new_name]: [&str; 2]) -> Self {
        // Without a tab, `patch` takes a blank for the end of the name.
        let end = if old_name.contains(' ') { "\t\n" } else { "\n" };
        Self { title: format!("--- {old_name}{end}+++ {new_name}{end}"), context: CONTEXT, ..Self::default() }
    }

    /// Takes the next piece, and gives the hunks that it completes.
    pub fn add(&mut self, piece: &Marked) -> String {
        let mut out = String::new();
        for line in piece.0.split_terminator('\n') {
            match line.strip_prefix(' ') {
                Some(line) => self.keep_line(line, &mut out),
                None => self.change_line(line),
            }
        }
        out
    }

    /// The same for a piece that both texts have.
    pub fn keep(&mut self, piece: &str) -> String {
        let mut out = String::new();
        piece.lines().for_each(|line| self.keep_line(line, &mut out));
        out
    }

    /// Gives the open hunk.
    pub fn close(&mut self) -> String {
        let Some(start) = self.start.take() else { return String::new() };
        self.add_context(self.context);
        let [old, new] = [0, 1].map(|side| match self.passed[side] - start[side] {
            0 => format!("{},0", start[side]),
            1 => format!("{}", start[side] + 1),
            length => format!("{},{length}", start[side] + 1),
        });
        format!("{}@@ -{old} +{new} @@\n{}", take(&mut self.title), take(&mut self.hunk))
    }

    fn whole(mut self, old: &str, new: &str) -> String {
        self.add(&Marked::new(old, new)) + &self.close()
    }

    fn keep_line(&mut self, line: &str, out: &mut String) {
        self.unchanged.push_back([" ", line, "\n"].concat());
        if self.unchanged.len() > 2 * self.context {
            *out += &self.close();
        }
        if self.start.is_none() && self.unchanged.len() > self.context {
            self.unchanged.pop_front();
            self.passed = self.passed.map(|count| count + 1);
        }
    }

    fn change_line(&mut self, marked: &str) {
        self.start.get_or_insert(self.passed);
        self.add_context(usize::MAX);
        self.hunk.extend([marked, "\n"]);
        self.passed[usize::from(marked.starts_with('+'))] += 1;
    }

    fn add_context(&mut self, most: usize) {
        let count = most.min(self.unchanged.len());
        self.passed = self.passed.map(|passed| passed + count);
        self.hunk.extend(self.unchanged.drain(..count));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_has_a_line_of_context() {
        assert_eq!(changes("a\nb\nc\nd\ne\n", "a\nb\nx\nd\ne\n"), " b\n-c\n+x\n d\n");
    }

    #[test]
    fn pieces_give_the_diff_of_the_whole() {
        let old: Vec<_> = (0..14).map(|line| format!("{line}\n")).collect();
        for edited in 0..1 << old.len() {
            let edit = |(index, line): (usize, &String)| match (edited >> index & 1, index % 3) {
                (0, _) => line.clone(),
                (_, 0) => String::new(),
                (_, 1) => format!("{line}more {line}"),
                _ => format!("other {line}"),
            };
            let new: Vec<_> = old.iter().enumerate().map(edit).collect();
            let (whole_old, whole_new) = (old.concat(), new.concat());
            let expected = similar::TextDiff::from_lines(&whole_old, &whole_new);
            let mut diff = Unified::new(["a", "b"]);
            let pieces = old.chunks(6).zip(new.chunks(6));
            let hunks: String =
                pieces.map(|(old, new)| diff.add(&Marked::new(&old.concat(), &new.concat()))).collect();
            let outline = |diff: &str| {
                let mut lines: Vec<_> = diff.lines().map(str::to_owned).collect();
                lines
                    .chunk_by_mut(|a, b| [a, b].iter().all(|it| it.starts_with(['-', '+'])))
                    .for_each(<[_]>::sort);
                lines
            };
            assert_eq!(
                outline(&(hunks + &diff.close())),
                outline(&expected.unified_diff().header("a", "b").to_string())
            );
        }
    }
}
