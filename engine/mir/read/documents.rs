//! The first pass over a file: keeps its IR module, and notes the name and the place of each function.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use super::ir::tidied;
use super::parts::{MARKER, Part, Parts};
use crate::diagnostic::{Diagnostic, Source};
use crate::mir::fault::{Fault, Parsed};
use crate::mir::find_pair;
use crate::mir::yaml::{self, Node, Value};

#[derive(Debug, Default)]
pub struct Documents {
    pub ir: Option<String>,
    pub functions: Vec<Document>,
    /// The names of the functions, end to end.
    names: String,
    /// The indices of the functions, sorted by name.
    by_name: Vec<usize>,
}

/// Where one machine function is. A file may have millions, so this is small.
#[derive(Debug)]
pub struct Document {
    /// The byte of the file, the line and the length of the [`Part`] that holds it.
    pub start: u64,
    pub line: usize,
    length: u32,
    /// The byte of that part at which it starts.
    first: u32,
    name_end: usize,
    /// It runs to the end of the file, with no `...`.
    pub is_open: bool,
}

impl Documents {
    pub fn split(name: &str, input: &mut dyn Read) -> Result<Self, Diagnostic> {
        let (mut documents, mut parts) = (Self::default(), Parts::new(name, input));
        while let Some(part) = parts.next_part()? {
            let added = documents.add_part(&part);
            added.map_err(|fault| fault.in_source(&Source::part(name, part.text, part.line)))?;
        }
        let mut by_name: Vec<_> = (0..documents.functions.len()).collect();
        by_name.sort_unstable_by_key(|&index| (documents.name(index), index));
        Ok(Self { by_name, ..documents })
    }

    pub fn name(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.functions[before].name_end);
        &self.names[start..self.functions[index].name_end]
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let after = self.by_name.partition_point(|&index| self.name(index) <= name);
        self.by_name[..after].last().copied().filter(|&index| self.name(index) == name)
    }

    /// The first function that has the name of an earlier one.
    pub fn first_repeat(&self) -> Option<usize> {
        let repeats =
            |pair: &&[usize]| self.name(pair[0]) == self.name(pair[1]) && !self.name(pair[0]).is_empty();
        self.by_name.windows(2).filter(repeats).map(|pair| pair[1]).min()
    }

    fn add_part(&mut self, part: &Part) -> Parsed<()> {
        if part.is_first {
            refuse_other_formats(part.text)?;
        }
        self.add(part, part.range.clone())?;
        if part.is_open && self.functions.is_empty() && part.text[part.range.clone()].lines().any(is_content)
        {
            let end = part.text.trim_end().len();
            return Err(
                Fault::new("the file ends before any machine function", end..end).help("was it cut short?")
            );
        }
        Ok(())
    }

    fn add(&mut self, part: &Part, range: Range<usize>) -> Parsed<()> {
        let text = part.text;
        let Some((start, line)) = first_content(text, range.clone()) else { return Ok(()) };
        let is_first = self.ir.is_none() && self.functions.is_empty();
        let after_tag = line.strip_prefix('!').and_then(|it| it.split_once([' ', '\t']));
        if is_first && after_tag.map_or(line, |it| it.1.trim_start()).starts_with('|') {
            // `llc` lets a function follow with no `---` before it.
            let start = (start + line.len() + 1).min(range.end);
            let lines = &text.as_bytes()[start..range.end];
            let key = find_pair(lines, |first, next| (first == b'\n') & next.is_ascii_lowercase());
            let is_indented =
                lines.iter().find(|byte| !b"\r\n".contains(byte)).is_some_and(|byte| b" \t".contains(byte));
            let end = key.filter(|_| is_indented).map_or(range.end, |end| start + end);
            self.ir = Some(tidied(&text[start..end]));
            return self.add(part, end..range.end);
        }
        if is_first
            && line.starts_with(['"', '\'', '>', '!'])
            && let Ok(Node { value: Value::Scalar(ir), .. }) = yaml::parse(text, range.clone())
        {
            self.ir = Some(tidied(&ir));
            return Ok(());
        }
        self.names.push_str(&name(text, range.clone())?.0);
        self.functions.push(Document {
            start: part.start,
            line: part.line,
            length: text.len() as u32,
            first: range.start as u32,
            name_end: self.names.len(),
            is_open: part.is_open,
        });
        Ok(())
    }
}

impl Document {
    pub fn length(&self) -> usize {
        self.length as usize
    }

    /// Its bytes in the text of its part.
    pub fn range(&self) -> Range<usize> {
        self.first as usize..self.length() - if self.is_open { 0 } else { MARKER }
    }

    /// The same bytes in the file.
    pub fn place(&self) -> Range<u64> {
        self.start + self.range().start as u64..self.start + self.range().end as u64
    }

    /// Where the text of its part has its name.
    pub fn name_span(&self, text: &str) -> Range<usize> {
        name(text, self.range()).map_or(self.range(), |(_, span)| span)
    }
}

fn name(text: &str, range: Range<usize>) -> Parsed<(Cow<'_, str>, Range<usize>)> {
    const KEY: &str = "\nname: ";
    let bytes = &text.as_bytes()[range.clone()];
    let key =
        if bytes.starts_with(KEY.as_bytes()) { Some(0) } else { memchr::memmem::find(bytes, KEY.as_bytes()) };
    let owned = |node: &Node| Ok((node.scalar()?.to_owned().into(), node.span.clone()));
    let Some(key) = key else {
        let whole = yaml::parse(text, range)?;
        return match whole.value {
            Value::Map(_) => owned(whole.required("name")?),
            _ => Err(whole.fault("expected a machine function, which starts with `name:`")),
        };
    };
    match yaml::parse_value(text, range.start + key + "\nname:".len()..range.end)? {
        Node { value: Value::Scalar(name), span } => Ok((name, span)),
        other => owned(&other),
    }
}

/// The start and the text of the first line that is not empty, a comment or a directive.
fn first_content(text: &str, range: Range<usize>) -> Option<(usize, &str)> {
    let mut end = range.start;
    text[range].split('\n').find_map(|line| {
        end += line.len() + 1;
        let content = line.trim_ascii_start();
        is_content(content).then_some((end - 1 - content.len(), content))
    })
}

fn is_content(line: &str) -> bool {
    let line = line.trim_ascii_start();
    !line.is_empty() && !line.starts_with('#') && !line.starts_with("%YAML")
}

fn refuse_other_formats(text: &str) -> Parsed<()> {
    const IR_STARTS: [&str; 6] = [";", "source_filename", "target ", "define ", "declare ", "@"];
    if let Some((start, line)) = first_content(text, 0..text.len())
        && IR_STARTS.iter().any(|word| line.starts_with(word))
    {
        return Err(Fault::new("this is LLVM IR, not machine IR", start..start + line.len())
            .help("make MIR from it with `llc -stop-before=PASS`"));
    }
    match text.trim_end().split('\n').next().and_then(|line| line.trim_end().find('\r')) {
        Some(at) => Err(Fault::new("the lines end in a carriage return alone", at..at)
            .help("save the file with LF or CRLF line ends")),
        None => Ok(()),
    }
}
