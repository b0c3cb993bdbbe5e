//! Carries a rewrite back into the text that it was read from, and keeps every comment and every untouched line.
//!
//! The printed original and the printed rewrite are compared piece by piece, and each piece that they share is
//! taken from the file. The result is then read again: where it does not mean what the rewrite does, more of
//! that function is printed afresh.

mod pieces;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::DiffTag;

use super::{Growing, Jobs, Module, for_each_function, function_text};
use crate::diagnostic::Diagnostic;
use crate::target::Target;
use pieces::{HEADER_PARTS, Piece, Pieces, is_comment, split_code};

/// What is printed afresh even where the rewrite did not change it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reprint {
    Nothing,
    /// The `registers:` list.
    Registers,
    /// The headers of blocks too, whose meaning can depend on the code.
    Headers,
    Everything,
}

impl Module {
    /// The file, changed as little as possible to hold the printed functions of `rewritten`. None if it needs no change.
    pub fn patched(&self, target: &Target, rewritten: &Self, jobs: Jobs) -> Result<Option<Self>, Diagnostic> {
        let mut reprints = vec![Reprint::Nothing; self.function_count()];
        loop {
            let (mut out, mut done, mut is_needed, mut differs) =
                (Growing::new(self.name()), 0, false, false);
            let attempt = |index| Ok((index, self.patch(index, target, rewritten, reprints[index])?));
            for_each_function(
                self,
                0..reprints.len(),
                jobs,
                attempt,
                |(index, patch): (_, Option<String>)| {
                    let place = self.document(index).place();
                    out.push(&self.text_at(done..place.start)?)?;
                    done = place.end;
                    let written = self.text_at(place)?;
                    is_needed |= patch.is_some();
                    differs |= patch.as_ref().is_some_and(|patch| *patch != written);
                    out.push(&patch.unwrap_or(written))
                },
            )?;
            if !is_needed {
                return Ok(None);
            }
            out.push(&self.text_at(done..self.byte_count())?)?;
            let result = out.finish()?;
            let wrong = result.differing(target, rewritten, jobs)?;
            if wrong.is_empty() {
                return Ok(differs.then_some(result));
            }
            for index in wrong {
                reprints[index] = match reprints[index] {
                    Reprint::Nothing => Reprint::Registers,
                    Reprint::Registers => Reprint::Headers,
                    Reprint::Headers => Reprint::Everything,
                    Reprint::Everything => return Err(self.cannot_patch(index)),
                };
            }
        }
    }

    /// The new text of one function. None if the old one will do.
    fn patch(
        &self,
        index: usize,
        target: &Target,
        rewritten: &Self,
        reprint: Reprint,
    ) -> Result<Option<String>, Diagnostic> {
        let (before, after) = (self.printed(index, target)?, rewritten.source(index)?);
        if essence(&before) == essence(&after.text) {
            return Ok(None);
        }
        let written = self.text_at(self.document(index).place())?;
        let patched = patch([&written, &before, &after.text].map(|text| Pieces::of(text)), reprint);
        patched.map(Some).ok_or_else(|| self.cannot_patch(index))
    }

    /// The functions that do not mean what those of `rewritten` do.
    fn differing(&self, target: &Target, rewritten: &Self, jobs: Jobs) -> Result<Vec<usize>, Diagnostic> {
        let check = |index| {
            let wanted = essence(&rewritten.source(index)?.text);
            Ok((!self.printed(index, target).is_ok_and(|it| essence(&it) == wanted)).then_some(index))
        };
        let mut wrong = Vec::new();
        for_each_function(self, 0..rewritten.function_count(), jobs, check, |index| {
            wrong.extend(index);
            Ok::<_, Diagnostic>(())
        })?;
        Ok(wrong)
    }

    fn printed(&self, index: usize, target: &Target) -> Result<String, Diagnostic> {
        Ok(function_text(&self.function(index, target, &mut Vec::new())?, target))
    }

    fn cannot_patch(&self, index: usize) -> Diagnostic {
        let message = "this function cannot be rewritten in place without losing some of its text";
        self.at_name(Diagnostic::error(message), index)
            .help("each top key must start a line, and the body be a `|` block with a line for each label and instruction")
            .help("or write the result with `-o`")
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
    let print = |out: &mut Writer, lines: &[&str]| {
        for line in lines.iter().filter(|line| !line.trim().is_empty()) {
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
                (Some(kept), Some(fresh)) if reprint < Reprint::Headers && kept.starts_same_block(fresh) => {
                    patch_header(
                        &mut out,
                        [kept, &before.body[old.start + offset], fresh],
                        &code_indent,
                        &print,
                    )
                }
                _ => {
                    let going = kept.zip(before.body[old.clone()].get(offset));
                    for comment in going.iter().flat_map(|(kept, printed)| own_comments(kept, printed)) {
                        out.print(&code_indent, &comment);
                    }
                    fresh.iter().for_each(|piece| print(&mut out, &piece.lines));
                }
            }
        }
    }
    out.keep(&written.rest);
    Some(out.text)
}

/// Of a block's label, successors and live-ins, prints only those that have changed. Comments stay between them.
fn patch_header(
    out: &mut Writer,
    [written, before, after]: [&Piece; 3],
    code_indent: &str,
    print: &dyn Fn(&mut Writer, &[&str]),
) {
    let mut changed = HEADER_PARTS.to_vec();
    changed.retain(|part| before.lines_with(part) != after.lines_with(part));
    let mut unprinted = changed.clone();
    for &line in &written.lines {
        let part = HEADER_PARTS.into_iter().find(|part| line.trim_start().starts_with(part));
        if part.is_some_and(|part| changed.contains(&part)) {
            let going = Piece { lead: Vec::new(), lines: vec![line] };
            own_comments(&going, before).for_each(|comment| out.print(code_indent, &comment));
        } else {
            out.keep(&[line]);
        }
        // A part that the file has left out goes behind the label.
        let is_label = part == Some(HEADER_PARTS[0]);
        let is_due = |it: &mut &str| part == Some(*it) || is_label && written.lines_with(it).is_empty();
        unprinted.extract_if(.., is_due).for_each(|part| print(out, &after.lines_with(part)));
    }
}

/// The comments of a piece that goes, each for a line of its own. Those that the printer writes too are `llc`'s.
fn own_comments(written: &Piece, printed: &Piece) -> impl Iterator<Item = String> {
    let known: FxHashSet<_> = printed.code_comments().collect();
    let own = written.code_comments().filter(move |comment| !known.contains(comment));
    own.map(|comment| if comment.starts_with(';') { comment.to_owned() } else { format!("; {comment}") })
}

fn patch_keys(out: &mut Writer, [written, before, after]: [&[Piece]; 3], reprint: Reprint) {
    let [old, new] = [before, after]
        .map(|pieces| pieces.iter().map(|piece| (piece.key(), &piece.lines)).collect::<FxHashMap<_, _>>());
    // `llc` takes no list of registers beside the claim that there are none.
    let claims_none = new.get("noVRegs").is_some_and(|lines| lines.iter().any(|line| line.contains("true")));
    let may_lag = |key: &str| key == "registers" && reprint == Reprint::Nothing && !claims_none;
    let has_changed = |key: &str| old.get(key) != new.get(key) && !may_lag(key);
    // Of a value that has changed, the lines that still say the same stay as they are written.
    let print = |out: &mut Writer, key: &str, kept: &[&str]| {
        let kept: FxHashMap<_, _> = kept.iter().rev().map(|&line| (wording(line), line)).collect();
        for line in new.get(key).copied().into_iter().flatten() {
            match kept.get(&wording(line)) {
                Some(old) => out.keep(&[old]),
                None => out.print("", line),
            }
        }
    };
    for piece in written {
        out.keep(&piece.lead);
        if piece.key() == "body" {
            let known: FxHashSet<_> = written.iter().map(Piece::key).collect();
            let added = after.iter().map(Piece::key).filter(|key| !known.contains(key) && has_changed(key));
            added.for_each(|key| print(out, key, &[]));
        }
        if has_changed(piece.key()) {
            piece.key_comments().for_each(|comment| out.print("", comment));
            print(out, piece.key(), &piece.lines);
        } else {
            out.keep(&piece.lines);
        }
    }
}

impl Piece<'_> {
    /// A line may leave `killed` and `dead` out, but must not have one that is no longer true.
    fn can_stay(&self, printed: &Self, reprint: Reprint) -> bool {
        let flags = |piece: &Self| -> Vec<_> {
            let parts = piece.lines.iter().flat_map(|line| split_code(line));
            let code: String = parts.filter(|part| !is_comment(part)).collect();
            code.split([',', '=']).map(|operand| operand.split_whitespace().any(is_liveness_flag)).collect()
        };
        reprint < if self.is_label() { Reprint::Headers } else { Reprint::Everything }
            && flags(self).into_iter().zip(flags(printed)).all(|(written, derived)| derived || !written)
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

/// A line's indentation and words.
fn wording(line: &str) -> (usize, Vec<&str>) {
    (line.len() - line.trim_start().len(), line.split_whitespace().collect())
}

fn is_liveness_flag(word: &str) -> bool {
    word == "killed" || word == "dead"
}

/// Printed text without what a file may leave unsaid: liveness flags, and the entries of registers that only repeat the body.
fn essence(printed: &str) -> String {
    let (mut code, mut registers, mut in_registers) = (String::new(), String::new(), false);
    for line in printed.lines() {
        in_registers = line.starts_with("registers:") || (in_registers && line.starts_with(' '));
        let words = line.split_whitespace().filter(|word| !is_liveness_flag(word));
        (if in_registers { &mut registers } else { &mut code }).extend(words.flat_map(|word| [word, " "]));
    }
    let registers = registers.replace(", preferred-register: ''", "").replace(", flags: [ ]", "");
    // For each register that is named, whether its class is given there. An operand of inline assembly has none.
    let mut has_class = FxHashMap::<_, bool>::default();
    for (number, rest) in code.split('%').skip(1).map(split_number) {
        let after_index = rest.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "._".contains(it));
        *has_class.entry(number).or_default() |= after_index.starts_with(':');
    }
    let lacks_class = |entry: &str| {
        entry.strip_prefix(" id: ").is_some_and(|it| has_class.get(split_number(it).0) == Some(&false))
    };
    let says_more = |entry: &&str| {
        entry.contains("preferred-register:") || entry.contains("flags:") || lacks_class(entry)
    };
    let mut entries: Vec<_> = registers.split("- {").filter(says_more).collect();
    entries.sort_unstable();
    code + &entries.concat()
}

fn split_number(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
