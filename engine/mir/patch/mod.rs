//! Carries a rewrite back into the text that it was read from, and keeps every comment and every untouched line.
//!
//! The printed original and the printed rewrite are compared piece by piece, and each piece that they share is
//! taken from the file. The result is then read again: where it does not mean what the rewrite does, more of
//! that function is printed afresh.

use similar::DiffTag;

use super::{Module, function_text};
use crate::diagnostic::{Diagnostic, Source};
use crate::target::Target;

/// What is printed afresh even where the rewrite did not change it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reprint {
    Nothing,
    /// The `registers:` list and the headers of blocks, whose meaning can depend on the code.
    Headers,
    Everything,
}

/// A key of the YAML with its value, the header of a block, or one instruction.
#[derive(Default)]
struct Piece<'t> {
    /// The comments and empty lines before it.
    lead: Vec<&'t str>,
    lines: Vec<&'t str>,
}

/// A function's document. The last key is `body:`, and the last piece of the body has only a lead.
struct Pieces<'t> {
    keys: Vec<Piece<'t>>,
    body: Vec<Piece<'t>>,
    rest: Vec<&'t str>,
}

impl Module {
    /// The file's text, changed as little as possible to hold these printed functions. None if it needs no change.
    pub fn patched(&self, target: &Target, rewritten: &[String]) -> Result<Option<String>, Diagnostic> {
        let printed = |module: &Self, index| {
            Ok(function_text(&module.function(index, target, &mut Vec::new())?, target))
        };
        let (text, count) = (self.text()?, self.function_count());
        let originals: Vec<_> =
            (0..count).map(|index| printed(self, index)).collect::<Result<_, Diagnostic>>()?;
        let mut reprints = vec![Reprint::Nothing; count];
        loop {
            let (mut out, mut done) = (String::new(), 0);
            for index in (0..count).filter(|&index| essence(&originals[index]) != essence(&rewritten[index]))
            {
                let document = self.document(index);
                let (start, range) = (document.start as usize, document.range());
                let range = start + range.start..start + range.end;
                out += &text[done..range.start];
                let versions = [&text[range.clone()], &originals[index], &rewritten[index]];
                out += &patch(versions.map(Pieces::of), reprints[index])
                    .ok_or_else(|| self.cannot_patch(index))?;
                done = range.end;
            }
            out += &text[done..];
            let result = Self::read(Source::new(self.name(), out.as_str()))?;
            let is_right = |&index: &usize| {
                printed(&result, index).is_ok_and(|it| essence(&it) == essence(&rewritten[index]))
            };
            let wrong: Vec<_> = (0..count).filter(|index| !is_right(index)).collect();
            if wrong.is_empty() {
                return Ok((out != text).then_some(out));
            }
            for index in wrong {
                reprints[index] = match reprints[index] {
                    Reprint::Nothing => Reprint::Headers,
                    Reprint::Headers => Reprint::Everything,
                    Reprint::Everything => return Err(self.cannot_patch(index)),
                };
            }
        }
    }

    fn cannot_patch(&self, index: usize) -> Diagnostic {
        let message = "this function cannot be rewritten in place without losing some of its text";
        self.at_name(Diagnostic::error(message), index)
            .help("give each key, label and instruction a line of its own, or write the result with `-o`")
    }
}

fn patch([written, before, after]: [Pieces; 3], reprint: Reprint) -> Option<String> {
    if written.body.len() != before.body.len() {
        return None;
    }
    let newline = if written.keys.last()?.lines[0].ends_with("\r\n") { "\r\n" } else { "\n" };
    let mut out = Writer { text: String::new(), newline };
    patch_keys(&mut out, [&written.keys, &before.keys, &after.keys], reprint);

    // New lines are indented like the file's own labels and instructions.
    let indent = |is_label| {
        let piece =
            written.body.iter().find(|piece| !piece.lines.is_empty() && piece.is_label() == is_label)?;
        Some(&piece.lines[0][..piece.lines[0].len() - piece.lines[0].trim_start().len()])
    };
    let label_indent = indent(true)?;
    let code_indent = indent(false).map_or(format!("{label_indent}  "), str::to_owned);
    let print = |out: &mut Writer, piece: &Piece| {
        for line in piece.lines.iter().filter(|line| !line.trim().is_empty()) {
            match line.strip_prefix("    ") {
                Some(code) => out.print(&code_indent, code),
                None => out.print(label_indent, line.trim_start()),
            }
        }
    };
    let [old, new] = [&before, &after]
        .map(|it| it.body.iter().map(|piece| essence(&piece.lines.concat())).collect::<Vec<_>>());
    for change in crate::diff::operations(&old, &new) {
        let (tag, old, new) = change.as_tag_tuple();
        for offset in 0..old.len().max(new.len()) {
            let (kept, fresh) = (written.body[old.clone()].get(offset), after.body[new.clone()].get(offset));
            kept.iter().for_each(|piece| out.keep(&piece.lead));
            match (kept, fresh) {
                (Some(kept), Some(fresh)) if tag == DiffTag::Equal && kept.can_stay(fresh, reprint) => {
                    out.keep(&kept.lines)
                }
                _ => {
                    kept.iter()
                        .flat_map(|piece| piece.comments(';'))
                        .for_each(|comment| out.print(&code_indent, comment));
                    fresh.iter().for_each(|piece| print(&mut out, piece));
                }
            }
        }
    }
    out.keep(&written.rest);
    Some(out.text)
}

fn patch_keys(out: &mut Writer, [written, before, after]: [&[Piece]; 3], reprint: Reprint) {
    let find = |pieces: &[Piece], key: &str| {
        pieces.iter().find(|piece| piece.key() == key).map(|piece| piece.lines.concat())
    };
    let has_changed = |key: &str| {
        find(before, key) != find(after, key) && (key != "registers" || reprint > Reprint::Nothing)
    };
    // Of a value that has changed, the lines that still say the same stay as they are written.
    let print = |out: &mut Writer, key: &str, kept: &[&str]| {
        let indent = |line: &str| line.len() - line.trim_start().len();
        for line in find(after, key).iter().flat_map(|text| text.lines()) {
            match kept
                .iter()
                .find(|old| indent(old) == indent(line) && old.split_whitespace().eq(line.split_whitespace()))
            {
                Some(old) => out.keep(&[old]),
                None => out.print("", line),
            }
        }
    };
    for piece in written {
        out.keep(&piece.lead);
        if piece.key() == "body" {
            let added =
                after.iter().map(Piece::key).filter(|key| find(written, key).is_none() && has_changed(key));
            added.for_each(|key| print(out, key, &[]));
        }
        if has_changed(piece.key()) {
            piece.comments('#').for_each(|comment| out.print("", comment));
            print(out, piece.key(), &piece.lines);
        } else {
            out.keep(&piece.lines);
        }
    }
}

impl<'t> Pieces<'t> {
    fn of(document: &'t str) -> Self {
        let (mut keys, mut body, mut lead) = (Vec::<Piece>::new(), Vec::<Piece>::new(), Vec::new());
        let mut lines = document.split_inclusive('\n').peekable();
        while keys.last().is_none_or(|piece| piece.key() != "body")
            && let Some(line) = lines.next()
        {
            let is_comment =
                line.trim().is_empty() || line.trim_start().starts_with('#') || line.starts_with("---");
            add(&mut keys, &mut lead, line, is_comment, line.starts_with([' ', '\t', '-']));
        }
        while let Some(line) = lines.next_if(|line| line.starts_with([' ', '\t', '\r', '\n'])) {
            let code = line.trim();
            let continues = code.starts_with("successors:") || code.starts_with("liveins:");
            add(&mut body, &mut lead, line, code.is_empty() || code.starts_with([';', '#']), continues);
        }
        body.push(Piece { lead, lines: Vec::new() });
        Self { keys, body, rest: lines.collect() }
    }
}

fn add<'t>(
    pieces: &mut Vec<Piece<'t>>,
    lead: &mut Vec<&'t str>,
    line: &'t str,
    is_comment: bool,
    continues: bool,
) {
    match pieces.last_mut() {
        _ if is_comment => lead.push(line),
        Some(last) if continues => last.lines.extend(lead.drain(..).chain([line])),
        _ => pieces.push(Piece { lead: std::mem::take(lead), lines: vec![line] }),
    }
}

impl Piece<'_> {
    fn key(&self) -> &str {
        self.lines[0].split(':').next().unwrap_or_default().trim()
    }

    fn is_label(&self) -> bool {
        self.lines.first().is_some_and(|line| line.trim_start().starts_with("bb."))
    }

    /// A line may leave `killed` and `dead` out, but must not have one that is no longer true.
    fn can_stay(&self, printed: &Self, reprint: Reprint) -> bool {
        let flags = |piece: &Self| -> Vec<_> {
            let operands = piece
                .lines
                .iter()
                .flat_map(|line| line.split(';').next())
                .flat_map(|code| code.split([',', '=']));
            operands.map(|operand| operand.split_whitespace().any(is_liveness_flag)).collect()
        };
        reprint < if self.is_label() { Reprint::Headers } else { Reprint::Everything }
            && flags(self).into_iter().zip(flags(printed)).all(|(written, derived)| derived || !written)
    }

    /// The comments within its lines.
    fn comments(&self, mark: char) -> impl Iterator<Item = &str> {
        self.lines.iter().filter_map(move |line| {
            let is_outside_quotes = |&(at, _): &(usize, _)| line[..at].matches(['"', '\'']).count() % 2 == 0;
            line.match_indices(mark).find(is_outside_quotes).map(|(at, _)| &line[at..])
        })
    }
}

struct Writer {
    text: String,
    newline: &'static str,
}

impl Writer {
    fn keep(&mut self, lines: &[&str]) {
        self.text.extend(lines.iter().copied());
    }

    fn print(&mut self, indent: &str, line: &str) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text += self.newline;
        }
        self.text.extend([indent, line.trim_end(), self.newline]);
    }
}

fn is_liveness_flag(word: &str) -> bool {
    word == "killed" || word == "dead"
}

/// Printed text without what a file may leave unsaid: liveness flags and the list of registers.
fn essence(printed: &str) -> String {
    let mut in_registers = false;
    let lines = printed.lines().filter(|line| {
        in_registers = line.starts_with("registers:") || (in_registers && line.starts_with(' '));
        !in_registers
    });
    lines
        .flat_map(str::split_whitespace)
        .filter(|word| !is_liveness_flag(word))
        .flat_map(|word| [word, " "])
        .collect()
}
