//! Splits a file into its YAML documents.

use std::ops::Range;

use memchr::memmem;
use rustc_hash::FxHashSet;

use crate::mir::fault::{Fault, Parsed};
use crate::mir::find_pair;
use crate::mir::yaml::{self, Value};

#[derive(Debug, Default)]
pub struct Documents {
    ir: Option<Ir>,
    pub functions: Vec<Document>,
}

#[derive(Debug)]
enum Ir {
    Lines(Range<usize>),
    /// The value of a scalar in any style but `|`.
    Decoded(String),
}

/// One machine function.
#[derive(Debug)]
pub struct Document {
    pub range: Range<usize>,
    pub name: String,
    pub name_span: Range<usize>,
    /// It runs to the end of the file, with no `...`.
    pub is_open: bool,
}

impl Documents {
    pub fn split(text: &str) -> Parsed<Self> {
        if u32::try_from(text.len()).is_err() {
            return Err(Fault::new("the file is larger than the limit of 4 GiB", 0..0));
        }
        let first = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
        refuse_other_formats(text, first)?;
        let mut documents = Self::default();
        let mut start = first;
        for marker in markers(text, first) {
            documents.add(text, start..marker, false)?;
            start = marker + 3;
        }
        documents.add(text, start..text.len(), true)?;

        let mut names = FxHashSet::default();
        if let Some(again) =
            documents.functions.iter().find(|it| !it.name.is_empty() && !names.insert(&it.name))
        {
            return Err(Fault::new(
                format!("the function `{}` is defined twice", again.name),
                again.name_span.clone(),
            ));
        }

        if documents.functions.is_empty() && text[start..].lines().any(is_content) {
            let end = text.trim_end().len();
            return Err(
                Fault::new("the file ends before any machine function", end..end).help("was it cut short?")
            );
        }
        Ok(documents)
    }

    pub fn ir<'a>(&'a self, text: &'a str) -> Option<&'a str> {
        Some(match self.ir.as_ref()? {
            Ir::Lines(range) => &text[range.clone()],
            Ir::Decoded(ir) => ir,
        })
    }

    fn add(&mut self, text: &str, range: Range<usize>, is_open: bool) -> Parsed<()> {
        let Some((start, line)) = first_content(text, range.clone()) else { return Ok(()) };
        let is_first = self.ir.is_none() && self.functions.is_empty();
        if is_first && line.starts_with('|') {
            // `llc` lets a function follow with no `---` before it.
            let start = (start + line.len() + 1).min(range.end);
            let lines = &text.as_bytes()[start..range.end];
            let key = find_pair(lines, |first, next| (first == b'\n') & next.is_ascii_lowercase());
            let is_indented =
                lines.iter().find(|byte| !b"\r\n".contains(byte)).is_some_and(|byte| b" \t".contains(byte));
            let end = key.filter(|_| is_indented).map_or(range.end, |end| start + end);
            self.ir = Some(Ir::Lines(start..end));
            return self.add(text, end..range.end, is_open);
        }
        let whole;
        let name = match memmem::find(&text.as_bytes()[range.clone()], b"\nname: ") {
            Some(key) => &yaml::parse_value(text, range.start + key + "\nname:".len()..range.end)?,
            None => {
                whole = yaml::parse(text, range.clone())?;
                match &whole.value {
                    Value::Scalar(ir) if is_first && line.starts_with(['"', '\'', '>']) => {
                        self.ir = Some(Ir::Decoded(ir.as_ref().to_owned()));
                        return Ok(());
                    }
                    Value::Map(_) => whole.required("name")?,
                    _ => return Err(whole.fault("expected a machine function, which starts with `name:`")),
                }
            }
        };
        self.functions.push(Document {
            range,
            name: name.scalar()?.to_owned(),
            name_span: name.span.clone(),
            is_open,
        });
        Ok(())
    }
}

/// Where lines start with `---` or `...`, in order.
fn markers(text: &str, first: usize) -> Vec<usize> {
    let bytes = text.as_bytes();
    let later =
        ["\n---", "\n..."].into_iter().flat_map(|marker| memmem::find_iter(bytes, marker)).map(|end| end + 1);
    let at_start = bytes[first..].starts_with(b"---").then_some(first);
    let stands_alone = |&start: &usize| bytes.get(start + 3).is_none_or(u8::is_ascii_whitespace);
    let mut markers: Vec<_> = later.chain(at_start).filter(stands_alone).collect();
    markers.sort();
    markers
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

fn refuse_other_formats(text: &str, first: usize) -> Parsed<()> {
    const IR_STARTS: [&str; 6] = [";", "source_filename", "target ", "define ", "declare ", "@"];
    if let Some((start, line)) = first_content(text, first..text.len())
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
