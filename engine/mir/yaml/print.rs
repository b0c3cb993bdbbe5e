//! Writes YAML in `llc`'s layout.

use std::fmt::Write;

use crate::mir::Property;

/// A flow collection goes on to a new line once it has passed this column.
pub const WRAP_COLUMN: usize = 70;
const PADDING: &str = ":                ";
/// The lists that are written in brackets.
const FLOW_LISTS: [&str; 4] = ["calleeSavedRegisters", "blocks", "flags", "calleeTypeIds"];
/// The lists whose items are written in braces.
const FLOW_ITEMS: [&str; 7] =
    ["liveins", "stack", "fixedStack", "entry_values", "callSites", "fwdArgRegs", "debugValueSubstitutions"];

/// Writes `key: value` and the line end. The line already holds `indent` columns.
pub fn print_entry(out: &mut String, indent: usize, key: &str, value: &Property) {
    match value {
        Property::List(items) if !items.is_empty() && !FLOW_LISTS.contains(&key) => {
            print_scalar(out, key);
            out.push(':');
            print_items(out, indent + 2, key, items);
        }
        Property::Map(entries) if !entries.is_empty() && !is_location(entries, indent) => {
            print_scalar(out, key);
            out.push_str(":\n");
            spaces(out, indent + 2);
            return print_map(out, indent + 2, entries);
        }
        _ => {
            print_key(out, key);
            print_flow(out, key, value);
        }
    }
    out.push('\n');
}

/// Writes a key, its colon and the blanks that align the values.
pub fn print_key(out: &mut String, key: &str) {
    print_scalar(out, key);
    out.push_str(PADDING);
    out.truncate(out.len() - key.len().min(PADDING.len() - 2));
}

/// Writes a scalar, in quotes if it needs them.
pub fn print_scalar(out: &mut String, text: &str) {
    const PLAIN: [bool; 256] = crate::mir::with_alphanumerics(b"_-.^ ");
    let is_plain = text.bytes().fold(true, |all, byte| all & PLAIN[usize::from(byte)])
        && !matches!(text.as_bytes(), [] | [b' ', ..] | [.., b' '] | [b'-'] | [b'-', b' ' | b'-', ..]);
    if is_plain || text == "<none>" {
        out.push_str(text);
    } else if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        out.push('\'');
        for letter in text.chars() {
            out.extend((letter == '\'').then_some('\''));
            out.push(letter);
        }
        out.push('\'');
    } else {
        out.push('"');
        for letter in text.chars() {
            match letter {
                '"' | '\\' => out.extend(['\\', letter]),
                _ if letter.is_control() => _ = write!(out, "\\x{:02X}", u32::from(letter)),
                _ => out.push(letter),
            }
        }
        out.push('"');
    }
}

/// A flow collection that is being written.
pub struct Flow {
    column: usize,
    line_start: usize,
    is_empty: bool,
}

impl Flow {
    /// Starts a map that is an item of a top-level list.
    pub fn item(out: &mut String) -> Self {
        let line_start = out.len();
        out.push_str("  - { ");
        Self { column: 4, line_start, is_empty: true }
    }

    fn open(out: &mut String, bracket: &str) -> Self {
        let line_start = line_start(out);
        let column = out.len() - line_start;
        out.push_str(bracket);
        Self { column, line_start, is_empty: true }
    }

    /// Takes note that the caller has written entries on the first line, and returns the column.
    pub fn skip(&mut self, out: &str) -> usize {
        self.is_empty = false;
        out.len() - self.line_start
    }

    /// Writes a key that needs no quotes.
    #[inline(always)]
    pub fn key(&mut self, out: &mut String, key: &str) {
        self.next(out);
        out.push_str(key);
        out.push_str(": ");
    }

    pub fn entry(&mut self, out: &mut String, key: &str, value: &Property) {
        self.next(out);
        print_scalar(out, key);
        out.push_str(": ");
        match value {
            Property::Scalar(text) => return print_scalar(out, text),
            Property::List(items) if !items.is_empty() && FLOW_ITEMS.contains(&key) => {
                print_items(out, self.column + 2, key, items);
            }
            _ => print_flow(out, key, value),
        }
        self.line_start = line_start(out);
    }

    #[inline(always)]
    fn next(&mut self, out: &mut String) {
        if !std::mem::take(&mut self.is_empty) {
            out.push_str(", ");
        }
        let width = out.len() - self.line_start;
        // Far to the right, a line for each item would be mostly blanks.
        if width > WRAP_COLUMN && (self.column < 2 * WRAP_COLUMN || width > 2 * self.column) {
            out.push('\n');
            self.line_start = out.len();
            spaces(out, self.column + 2);
        }
    }
}

fn print_map(out: &mut String, indent: usize, entries: &[(String, Property)]) {
    for (index, (key, value)) in entries.iter().enumerate() {
        spaces(out, if index == 0 { 0 } else { indent });
        print_entry(out, indent, key, value);
    }
}

/// Writes each item on a new line, and no line end after the last.
fn print_items(out: &mut String, indent: usize, key: &str, items: &[Property]) {
    for item in items {
        out.push('\n');
        spaces(out, indent);
        out.push_str("- ");
        match item {
            Property::Map(entries) if !entries.is_empty() && !FLOW_ITEMS.contains(&key) => {
                print_map(out, indent + 2, entries);
                out.pop();
            }
            _ => print_flow(out, "", item),
        }
    }
}

fn print_flow(out: &mut String, key: &str, value: &Property) {
    match value {
        Property::Scalar(text) => print_scalar(out, text),
        Property::List(items) if items.is_empty() && !FLOW_LISTS.contains(&key) => out.push_str("[]"),
        Property::List(items) => {
            let mut flow = Flow::open(out, "[ ");
            for item in items {
                flow.next(out);
                print_flow(out, "", item);
            }
            out.push_str(" ]");
        }
        Property::Map(entries) if entries.is_empty() => out.push_str("{}"),
        Property::Map(entries) => {
            let mut flow = Flow::open(out, "{ ");
            for (key, value) in entries {
                flow.entry(out, key, value);
            }
            out.push_str(" }");
        }
    }
}

/// Is this the register or stack offset of an argument? Those are written in braces.
fn is_location(entries: &[(String, Property)], indent: usize) -> bool {
    indent > 0 && matches!(entries[0].0.as_str(), "reg" | "offset")
}

fn line_start(out: &str) -> usize {
    memchr::memrchr(b'\n', out.as_bytes()).map_or(0, |end| end + 1)
}

fn spaces(out: &mut String, count: usize) {
    (0..count).for_each(|_| out.push(' '));
}
