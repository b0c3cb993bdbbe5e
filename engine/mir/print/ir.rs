//! Passes the IR module through, without its comments and stray blanks.

use std::borrow::Cow;

/// The comments that `llc` itself writes, which are kept.
const OWN_COMMENTS: [&str; 3] = ["; preds = ", "; Function Attrs: ", "; ModuleID = "];

/// The IR module's document, in parts.
pub fn ir_module(ir: &str) -> [Cow<'_, str>; 3] {
    let lines = if is_clean(ir) { Cow::Borrowed(ir) } else { Cow::Owned(cleaned(ir)) };
    ["--- |\n".into(), lines, "...\n".into()]
}

/// Is it as `llc` writes it?
fn is_clean(ir: &str) -> bool {
    let bytes = ir.as_bytes();
    matches!(bytes, [b' ', b' ', b'!'..=b'~', .., b'\n'])
        && !has_stray_blank(bytes)
        && memchr::memchr_iter(b';', bytes).all(|at| is_own_comment(&ir[at..]))
}

/// From the fourth byte on: a tab, a carriage return, a line indented by less than two, or a blank at the end of a line that
/// is more than its indentation. Without branches, this compiles to vector instructions.
fn has_stray_blank(bytes: &[u8]) -> bool {
    // Hidden from the optimiser, which would otherwise shuffle bytes where it can load them.
    let (befores, owns) = std::hint::black_box((&bytes[2..], &bytes[3..]));
    bytes.iter().zip(befores).zip(owns).fold(false, |any, ((&three_back, &before), &own)| {
        let is_trailing = (own == b'\n') & (before == b' ') & (three_back != b'\n');
        let is_shallow = (before == b'\n') & (own != b' ') | (three_back == b'\n') & (before != b' ');
        any | is_trailing | is_shallow | (own == b'\r') | (own == b'\t')
    })
}

fn is_own_comment(text: &str) -> bool {
    OWN_COMMENTS.iter().any(|own| text.starts_with(own))
}

fn cleaned(ir: &str) -> String {
    let mut out = String::with_capacity(ir.len());
    let (mut indent, mut empty_lines, mut start) = (None, 0, 0);
    let mut semicolons = memchr::memchr_iter(b';', ir.as_bytes()).peekable();
    for end in memchr::memchr_iter(b'\n', ir.as_bytes()).chain([ir.len()]) {
        let whole = ir[start..end].trim_ascii_end();
        start = end + 1;
        let has_semicolon = std::iter::from_fn(|| semicolons.next_if(|&at| at < end)).count() > 0;
        let line = if has_semicolon { without_comment(whole) } else { whole };
        let depth = line.len() - line.trim_ascii_start().len();
        if whole.is_empty() {
            empty_lines += usize::from(indent.is_some() && end < ir.len());
        } else if depth < line.len()
            && !(line[depth..].starts_with('#') && indent.is_none_or(|indent| depth < indent))
        {
            out.extend(std::iter::repeat_n("  \n", std::mem::take(&mut empty_lines)));
            out.push_str("  ");
            out.push_str(&line[depth.min(*indent.get_or_insert(depth))..]);
            out.push('\n');
        }
    }
    out.extend(std::iter::repeat_n("  \n", empty_lines));
    out
}

fn without_comment(line: &str) -> &str {
    let mut in_string = false;
    let comment = memchr::memchr2_iter(b'"', b';', line.as_bytes()).find(|&at| {
        in_string ^= line.as_bytes()[at] == b'"';
        !in_string && line.as_bytes()[at] == b';'
    });
    match comment {
        Some(at) if !is_own_comment(&line[at..]) => line[..at].trim_ascii_end(),
        _ => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_taken_for_clean_is_what_cleaning_leaves_alone() {
        let letters = [' ', '\n', 'x', '\t', '\r', ';'];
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
}
