//! Takes the IR module in as `llc` would write it: indented by two, and without comments and stray blanks.

use std::cell::LazyCell;

/// The comments that `llc` itself writes, which are kept.
const OWN_COMMENTS: [&str; 3] = ["; preds = ", "; Function Attrs: ", "; ModuleID = "];

pub fn tidied(ir: &str) -> String {
    if is_clean(ir) { ir.to_owned() } else { cleaned(ir) }
}

/// Is it as `llc` writes it?
fn is_clean(ir: &str) -> bool {
    let bytes = ir.as_bytes();
    matches!(bytes, [b' ', b' ', b'!'..=b'~', .., b'\n'])
        && !has_stray_blank(bytes)
        && memchr::memchr_iter(b';', bytes).all(|at| is_own_comment(&ir[at..]))
}

/// From the fourth byte on: a tab, a carriage return, a `/*`, a line indented by less than two, or a blank at
/// the end of a line that is more than its indentation. Without branches, this compiles to vector instructions.
fn has_stray_blank(bytes: &[u8]) -> bool {
    // Hidden from the optimiser, which would otherwise shuffle bytes where it can load them.
    let (befores, owns) = std::hint::black_box((&bytes[2..], &bytes[3..]));
    bytes.iter().zip(befores).zip(owns).fold(false, |any, ((&three_back, &before), &own)| {
        let is_trailing = (own == b'\n') & (before == b' ') & (three_back != b'\n');
        let is_shallow = (before == b'\n') & (own != b' ') | (three_back == b'\n') & (before != b' ');
        any | is_trailing | is_shallow | (own == b'\r') | (own == b'\t') | (before == b'/') & (own == b'*')
    })
}

fn is_own_comment(text: &str) -> bool {
    OWN_COMMENTS.iter().any(|own| text.starts_with(own))
}

/// What a line can leave open for the next.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Code,
    String,
    Comment,
}

fn cleaned(ir: &str) -> String {
    let mut out = String::with_capacity(ir.len());
    let (mut indent, mut empty_lines, mut start, mut within) = (None, 0, 0, Within::Code);
    // YAML takes it from the first line, even one that goes here.
    let mut yaml_indent = None;
    // A comment that never ends stays, for `llc` to refuse.
    let last_closing = LazyCell::new(|| ir.rfind("*/"));
    // To YAML, a carriage return alone ends a line too.
    let ends_line = |&at: &usize| !matches!(ir.as_bytes()[at..], [b'\r', b'\r' | b'\n', ..]);
    for end in memchr::memchr2_iter(b'\n', b'\r', ir.as_bytes()).filter(ends_line).chain([ir.len()]) {
        let (line, line_start) = (ir[start..end].trim_end_matches('\r'), start);
        start = end + 1;
        let depth = line.len() - line.trim_ascii_start().len();
        if depth == line.len() && (within != Within::String || end == ir.len()) {
            empty_lines += usize::from(indent.is_some() && end < ir.len() && within == Within::Code);
        } else if !(line[depth..].starts_with('#') && yaml_indent.is_none_or(|indent| depth < indent)) {
            yaml_indent.get_or_insert(depth);
            let (skipped, length) = (depth.min(indent.unwrap_or(depth)), out.len());
            out.push_str("  ");
            let (code_start, was_within) = (out.len(), within);
            let closes = |at| last_closing.is_some_and(|last| last >= line_start + skipped + at);
            within = push_code(&mut out, &line[skipped..], within, closes);
            if within != Within::String {
                out.truncate(code_start + out[code_start..].trim_ascii_end().len());
            }
            if out.len() == code_start && was_within != Within::String {
                out.truncate(length);
            } else {
                if empty_lines > 0 {
                    out.insert_str(length, &"  \n".repeat(empty_lines));
                }
                (indent, empty_lines) = (indent.or(Some(depth)), 0);
                out.push('\n');
            }
        }
    }
    out.extend(std::iter::repeat_n("  \n", empty_lines));
    out
}

/// Adds a line without its comments. `closes` tells whether a `*/` comes at or after a byte of it.
fn push_code(out: &mut String, line: &str, mut within: Within, closes: impl Fn(usize) -> bool) -> Within {
    let mut done = 0;
    for at in memchr::memchr3_iter(b'"', b';', b'/', line.as_bytes()) {
        match (within, &line.as_bytes()[at..]) {
            (Within::Code, [b'"', ..]) => within = Within::String,
            (Within::String, [b'"', ..]) => within = Within::Code,
            (Within::Code, [b';', ..]) => {
                *out += &line[done..if is_own_comment(&line[at..]) { line.len() } else { at }];
                return within;
            }
            (Within::Code, [b'/', b'*', ..]) if closes(at + 2) => {
                out.extend([&line[done..at], " "]);
                (within, done) = (Within::Comment, at + 2);
            }
            (Within::Comment, [b'/', ..]) if line[done..at].ends_with('*') => {
                (within, done) = (Within::Code, at + 1)
            }
            _ => {}
        }
    }
    if within != Within::Comment {
        *out += &line[done..];
    }
    within
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_taken_for_clean_is_what_cleaning_leaves_alone() {
        let letters = [' ', '\n', 'x', '\t', '\r', ';', '"'];
        let mut clean = 0;
        for number in 0..letters.len().pow(6) {
            let digit = |place| letters[number / letters.len().pow(place) % letters.len()];
            let ir = format!("  x{}\n", (0..6).map(digit).collect::<String>());
            if is_clean(&ir) {
                assert_eq!(cleaned(&ir), ir);
                clean += 1;
            }
        }
        assert!(clean > 10 && is_clean("  x\n  \n  y ; preds = %1\n"));
    }

    #[test]
    fn comments_go_and_strings_stay_whole() {
        for (written, expected) in [
            ("a /* b; \" */ c\nd", "  a   c\n  d\n"),
            ("a /*/ b\n\n c */ d /**/\n/* e */\nf ; \" /*\ng", "  a\n   d\n  f\n  g\n"),
            ("a \"b; \r\n\n# c; /* d */ \" ; e\n", "  a \"b; \n  \n  # c; /* d */ \"\n"),
            ("  ; a\n    b\n  #0 {\n# c", "  b\n  #0 {\n"),
            ("a ; b\rc\r\r\nd", "  a\n  c\n  d\n"),
            ("a /* b\nc", "  a /* b\n  c\n"),
        ] {
            assert_eq!(tidied(written), expected);
            assert_eq!(tidied(expected), expected);
        }
    }
}
