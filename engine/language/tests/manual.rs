//! The manual's examples are checked, and its list of built-ins is made from their declarations.

use std::fmt::Write;

use super::super::builtins::{Effect, TABLES};
use super::super::types::Signature;
use super::{LOOP, apply};

#[test]
fn the_examples_of_the_reference_are_valid() {
    let blocks = include_str!("../../../docs/language.md").split("```rules\n").skip(1);
    let examples: Vec<_> = blocks.filter_map(|block| block.split("```").next()).collect();
    assert!(examples.len() >= 10);
    for example in examples {
        if let Err(error) = apply(example.trim_start_matches("language 1"), LOOP) {
            panic!("{error}");
        }
    }
}

/// With `UPDATE_DOCS=1` this writes the page.
#[test]
fn the_list_of_builtins_is_current() {
    let mut page = "# Built-in functions\n\n\
        <!-- Generated from engine/language/builtins by `UPDATE_DOCS=1 cargo test --lib builtins`. -->\n\n\
        What the [rule language](language.md) can ask and do. A single capital stands for any type. The middle column\n\
        says where one may be used, if not everywhere:\n\n\
        | Mark | Meaning |\n|---|---|\n\
        | updates | Changes its first argument, which must be state, a `var`, or a part of one. |\n\
        | acts | Only in an action, a pass or a `do`, ordinary or debug. |\n\
        | edits | Only in an ordinary one of those. |\n\
        | debug | Only in debug rules, actions and functions. |\n"
        .to_owned();
    for table in &TABLES {
        write!(page, "\n## {}\n\n| Function | | Gives or does |\n|---|---|---|\n", table.title).unwrap();
        for builtin in table.builtins {
            let Signature { parameters, result } = builtin.types();
            assert!(parameters.iter().all(|ty| builtin.signature.contains(&format!(": {ty}"))));
            let ends = [format!("-> {result}"), "-> never".to_owned(), ")".to_owned()];
            assert!(ends.iter().any(|end| builtin.signature.ends_with(end)), "{}", builtin.signature);
            let mark = match builtin.effect {
                Effect::Pure | Effect::Read => "",
                Effect::Update => "updates",
                Effect::Report | Effect::EditInstr => "acts",
                Effect::Edit => "edits",
                Effect::ReadDebug | Effect::EditDebug => "debug",
            };
            writeln!(page, "| `{}` | {mark} | {} |", builtin.signature, builtin.doc.trim()).unwrap();
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/builtins.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(path).is_ok_and(|written| written.replace('\r', "") == page);
    assert!(is_current, "run `UPDATE_DOCS=1 cargo test --lib builtins`");
}
