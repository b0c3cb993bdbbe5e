//! The limit on brackets within brackets.

use pest::Token;

use super::{Fault, Node, Parsed, Rule};
use crate::limits::RULE_NESTING;

/// Counts brackets before the parser meets them. Those in comments and texts are letters.
pub fn check_text(text: &str) -> Parsed<()> {
    // For each open bracket, whether it was opened in a text.
    let (mut open, mut in_text, mut bytes) = (Vec::new(), false, text.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match (byte, in_text) {
            (b'"', _) | (b'\n', true) => in_text = !in_text,
            (b'\\', true) => _ = bytes.next(),
            (b'/', false) if text[at..].starts_with("//") => {
                _ = bytes.find(|it| matches!(it.1, b'\n' | b'\r'))
            }
            (b'{', _) | (b'(' | b'[', false) if open.len() >= RULE_NESTING.get() => return Err(too_deep(at)),
            (b'{', _) | (b'(' | b'[', false) => open.push(std::mem::take(&mut in_text)),
            (b')' | b']' | b'}', false) => in_text = open.pop() == Some(true),
            _ => {}
        }
    }
    Ok(())
}

/// What [`check_text`] misses: the brackets of `set<T>`.
pub fn check_tree(file: &Node) -> Parsed<()> {
    let mut depth = 0;
    for token in file.clone().tokens() {
        let (Token::Start { rule: Rule::type_name, pos } | Token::End { rule: Rule::type_name, pos }) =
            &token
        else {
            continue;
        };
        match token {
            Token::End { .. } => depth -= 1,
            Token::Start { .. } if depth > RULE_NESTING.get() => return Err(too_deep(pos.pos())),
            Token::Start { .. } => depth += 1,
        }
    }
    Ok(())
}

fn too_deep(at: usize) -> Fault {
    let message = format!("brackets may nest at most {} deep", RULE_NESTING.get());
    Fault::new(message, at..at + 1).help(RULE_NESTING.advice())
}
