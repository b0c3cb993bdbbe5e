//! Lists the fields that the shipped rule files read of each fact.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::super::syntax::ast::{self, GlobalKind, TypeName};
use super::{Origin, RuleFile, shipped_files};

/// By the fact's name, at any depth. Only the records that are declared in the fact's own file count.
pub fn shipped_fact_fields() -> FxHashMap<String, BTreeSet<String>> {
    let mut found = FxHashMap::<String, _>::default();
    let files = shipped_files().iter().filter_map(|(path, ..)| RuleFile::read(Origin::Shipped(path), 0).ok());
    for file in files {
        let syntax = file.syntax();
        for fact in syntax.globals.iter().filter(|global| global.kind == GlobalKind::Fact) {
            let fields = found.entry(fact.declaration.name.text.to_string()).or_default();
            add_fields(&fact.declaration.ty, syntax, fields);
        }
    }
    found
}

fn add_fields(ty: &TypeName, file: &ast::File, found: &mut BTreeSet<String>) {
    ty.arguments.iter().for_each(|argument| add_fields(argument, file, found));
    let records = file.records.iter().filter(|record| record.name.text == ty.name.text);
    for field in records.flat_map(|record| &record.fields) {
        // A record may hold its like.
        if found.insert(field.name.text.to_string()) {
            add_fields(&field.ty, file, found);
        }
    }
}
