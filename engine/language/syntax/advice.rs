//! Advice on a syntax error: characters that are hard to see, what is left open, and habits from other languages.

use super::Fault;
use crate::mir::oddity;

/// What the text at the error starts with, and what to say then. The first that fits is given.
const HABITS: [(&str, &str); 9] = [
    (";", "statements need no `;`"),
    ("&", "`and` joins conditions"),
    ("|", "`or` joins conditions"),
    ("!", "`not` negates a condition"),
    ("#", "a comment starts with `//`"),
    ("/*", "a comment starts with `//`"),
    ("=", "`==` compares, and `let x = ...` binds"),
    (":", "a result type follows `->`"),
    ("-", "the name of a rule or a variable has `_`, not `-`"),
];

pub fn advise(error: Fault, text: &str, at: usize) -> Fault {
    let (before, rest) = text.split_at(at);
    let line = before.rsplit('\n').next().unwrap_or_default();
    let last_match = before.rsplit_once("match ").map_or("", |(_, after)| after.trim_start());
    let is_in_quote = before.matches('`').count() % 2 == 1;
    if let Some(stray) = oddity(text, at) {
        error.help(stray)
    } else if let Some((mark, offset)) = unclosed(text) {
        Fault { cause: Some((offset..offset + 1, format!("this {mark} seems to be left open"))), ..error }
    } else if last_match.starts_with('`') {
        error.help("name the instruction: match NAME: `...`")
    } else if rest.starts_with('%') && is_in_quote {
        error.help("in a quote, a variable is written `?name`, and an index `%subreg.name`")
    } else if rest.starts_with(['&', '@']) && is_in_quote {
        error.help("a symbol is written \"&name\" in a template, and `?(operand(\"&name\"))` in a pattern")
    } else if before.trim_end().ends_with(" do") && rest.starts_with('{') {
        error.help("the statements of a `do` need no braces")
    } else if rest.starts_with('-') && line.trim().is_empty() {
        error.help("a `-` that starts a line starts a new expression: put it at the end of the line before")
    } else if line.rsplit([' ', '\t']).next().is_some_and(|word| word.contains('.') && word.contains('(')) {
        error.help("there are no methods: write `f(x)` for `x.f()`")
    } else {
        HABITS
            .iter()
            .find(|habit| rest.starts_with(habit.0))
            .into_iter()
            .fold(error, |error, habit| error.help(habit.1))
    }
}

/// A backquote or a brace without its partner. A line that is not indented is taken to be outside any, unless it closes one.
fn unclosed(text: &str) -> Option<(&'static str, usize)> {
    let (mut braces, mut quote, mut offset) = (Vec::new(), None, 0);
    let (mut suspect_brace, mut suspect_quote) = (None, None);
    for line in text.split_inclusive('\n') {
        if line.starts_with(|first: char| first.is_ascii_alphabetic()) {
            suspect_brace = suspect_brace.or(braces.last().copied());
            suspect_quote = suspect_quote.or(quote);
        }
        let (code, mut in_text) = (without_comment(line), false);
        for (column, byte) in code.bytes().enumerate() {
            match byte {
                b'"' => in_text = !in_text,
                _ if in_text => {}
                b'`' => quote = quote.xor(Some(offset + column)),
                b'{' => braces.push(offset + column),
                b'}' => _ = braces.pop(),
                _ => {}
            }
        }
        offset += line.len();
    }
    let quote = quote.map(|last| ("backquote", suspect_quote.unwrap_or(last)));
    quote.or(braces.last().map(|&last| ("brace", suspect_brace.unwrap_or(last))))
}

/// A line up to the first `//` that is in no text.
fn without_comment(line: &str) -> &str {
    let (mut in_text, mut bytes) = (false, line.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => in_text = !in_text,
            b'\\' if in_text => _ = bytes.next(),
            b'/' if !in_text && line[at..].starts_with("//") => return &line[..at],
            _ => {}
        }
    }
    line
}
