//! A user's file may import any shipped one, so what those declare must stay.

use super::super::syntax::ast::{File, Name, Parameter, TypeName};
use super::super::{RuleFile, shipped_rules};

fn joined<T>(items: &[T], spell: impl Fn(&T) -> String) -> String {
    items.iter().map(spell).collect::<Vec<_>>().join(", ")
}

fn word(name: &Name) -> String {
    name.text.to_string()
}

fn type_of(ty: &TypeName) -> String {
    match (ty.name.text.as_str(), joined(&ty.arguments, type_of)) {
        ("[]", item) => format!("[{item}]"),
        ("[:]", _) => format!("[{}: {}]", type_of(&ty.arguments[0]), type_of(&ty.arguments[1])),
        ("()", parts) => format!("({parts})"),
        ("?", inner) => format!("{inner}?"),
        (name, parts) if parts.is_empty() => name.to_owned(),
        (name, parts) => format!("{name}<{parts}>"),
    }
}

fn typed(it: &Parameter) -> String {
    format!("{}: {}{}", it.name.text, type_of(&it.ty), if it.default.is_some() { " = .." } else { "" })
}

fn declarations(file: &File) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(
        file.imports.iter().map(|it| format!("import {} {}", it.path.text, joined(&it.families, word))),
    );
    lines.extend(
        file.records.iter().map(|it| format!("record {}({})", it.name.text, joined(&it.fields, typed))),
    );
    lines
        .extend(file.enums.iter().map(|it| format!("enum {}({})", it.name.text, joined(&it.variants, word))));
    let keyword = |kind: &dyn std::fmt::Debug| format!("{kind:?}").to_lowercase();
    lines.extend(file.globals.iter().map(|it| format!("{} {}", keyword(&it.kind), typed(&it.declaration))));
    lines.extend(file.routines.iter().map(|it| {
        let modifiers = it.modifiers.iter().map(word).filter(|modifier| modifier != "cached");
        let head: Vec<_> = modifiers.chain([keyword(&it.kind), word(&it.name)]).collect();
        let result = it.result.as_ref().map(|ty| format!(" -> {}", type_of(ty))).unwrap_or_default();
        format!("{}({}){result}", head.join(" "), joined(&it.parameters, typed))
    }));
    lines.sort();
    lines
}

/// Accept a new line in the snapshot, but none that goes or changes.
#[test]
fn declarations_of_the_shipped_files() {
    let mut text = String::new();
    for (name, _) in shipped_rules() {
        text += &format!("{name}\n");
        let file = RuleFile::open(name.as_ref()).unwrap();
        declarations(file.syntax()).iter().for_each(|line| text += &format!("  {}\n", line.trim_end()));
    }
    insta::with_settings!({ snapshot_path => ".", prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("exported", text);
    });
}
