//! Passes the IR module through, without its comments and stray blanks.

/// The comments that `llc` itself writes, which are kept.
const OWN_COMMENTS: [&str; 3] = ["; preds = ", "; Function Attrs: ", "; ModuleID = "];

/// Appends the IR module's document.
pub fn ir_module(ir: &str, out: &mut String) {
    out.push_str("--- |\n");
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
    out.push_str("...\n");
}

fn without_comment(line: &str) -> &str {
    let mut in_string = false;
    let comment = memchr::memchr2_iter(b'"', b';', line.as_bytes()).find(|&at| {
        in_string ^= line.as_bytes()[at] == b'"';
        !in_string && line.as_bytes()[at] == b';'
    });
    match comment {
        Some(at) if !OWN_COMMENTS.iter().any(|own| line[at..].starts_with(own)) => {
            line[..at].trim_ascii_end()
        }
        _ => line,
    }
}
