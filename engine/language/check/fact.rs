//! Gives the target's untyped facts, and `--set` values, the types that the rule file declares.

use super::super::program::{Expr, Global};
use super::super::syntax::ast::{GlobalKind, Name};
use super::super::types::{Kind, Type};
use super::super::value::{List, Map, Value, Variant};
use super::{Checked, Checker};
use crate::diagnostic::Diagnostic;
use crate::target::{Fact, LaneMask, SubReg};

impl Checker<'_> {
    /// Converts the facts that something uses. A library may declare facts that only some targets have.
    pub(super) fn load_facts(&mut self, globals: &mut [Global]) {
        let facts = self.declared.globals.iter().zip(globals);
        let mut errors = Vec::new();
        for (declared, global) in
            facts.filter(|(declared, _)| declared.kind == GlobalKind::Fact && declared.used)
        {
            let (name, target) = (&declared.syntax.name, &self.target.info().name);
            match self.target.fact(&name.text).map(|fact| self.convert(&fact, &declared.ty)) {
                Some(Ok(value)) => global.value = value.into(),
                Some(Err(error)) => {
                    let file = self.target.fact_file(&name.text).unwrap_or(target);
                    let label = format!("in this fact, which {file} sets");
                    errors.push(error.labelled(
                        &self.files.get(name.span.file).source,
                        name.span.range(),
                        &label,
                    ));
                }
                None if matches!(global.initial.expr, Expr::Nothing) => errors.push(
                    self.error(name.span, format!("{target} has no fact `{}`", name.text))
                        .suggest(&name.text, self.target.fact_names()),
                ),
                None => {}
            }
        }
        self.errors.append(&mut errors);
    }

    pub(super) fn setting(&self, name: &Name, text: &str, ty: &Type) -> Checked<Value> {
        let fact = match ty.present().kind {
            _ if ty.kind == Kind::Optional && text == "none" => Some(Fact::None),
            Kind::Bool => text.parse().ok().map(Fact::Bool),
            Kind::Int => text.parse().ok().map(Fact::Int),
            Kind::Float => text.parse().ok().map(Fact::Float),
            _ => None,
        };
        self.convert(&fact.unwrap_or_else(|| Fact::Text(text.to_owned())), ty).map_err(|error| {
            error.labelled(
                &self.files.get(name.span.file).source,
                name.span.range(),
                "in the value set for this",
            )
        })
    }

    /// The opcode, register, class or sub-register index with this name.
    pub(super) fn target_name(&self, kind: &Kind, name: &str) -> Checked<Value> {
        let target = self.target;
        let (found, what) = match kind {
            Kind::Opcode => (target.opcode(name).map(Value::from), "opcode"),
            Kind::Reg => (target.register(name).map(Value::from), "register"),
            Kind::Class => (target.class(name).map(Value::from), "register class"),
            _ => (target.subreg(name).map(Value::from), "sub-register index"),
        };
        found.ok_or_else(|| {
            let error = Diagnostic::error(format!("{} has no {what} `{name}`", target.info().name));
            match kind {
                Kind::Opcode => error.suggest(name, target.opcodes().map(|id| target.opcode_name(id))),
                Kind::Reg => error.suggest(name, target.registers().map(|id| target.register_name(id))),
                Kind::Class => error.suggest(name, target.classes().map(|id| target.class_name(id))),
                _ => error.suggest(name, target.subregs().map(|id| target.subreg_name(id))),
            }
        })
    }

    /// The variant of an enum with this name.
    pub(super) fn variant(&self, number: usize, ty: &Type, name: &str) -> Checked<Value> {
        let variants =
            || self.declared.enums[number].clone().map(|id| (id, self.declared.variants[id].as_str()));
        match variants().find(|(_, variant)| *variant == name) {
            Some((id, _)) => Ok(Variant(id as u32).into()),
            None => Err(Diagnostic::error(format!("{ty} has no variant `{name}`"))
                .suggest(name, variants().map(|(_, variant)| variant))),
        }
    }

    fn convert(&self, fact: &Fact, ty: &Type) -> Checked<Value> {
        let items = |items: &[Fact]| {
            items.iter().map(|item| self.convert(item, &ty.parts[0])).collect::<Checked<List>>()
        };
        Ok(match (&ty.kind, fact) {
            (Kind::Optional, Fact::None) => Value::NONE,
            (Kind::Optional, _) => self.convert(fact, ty.present())?,
            (Kind::Bool, Fact::Bool(truth)) => (*truth).into(),
            (Kind::Int, Fact::Int(number)) => (*number).into(),
            (Kind::Lanes, Fact::Int(bits)) => LaneMask(*bits as u64).into(),
            (Kind::Float, Fact::Int(number)) => (*number as f64).into(),
            (Kind::Float, Fact::Float(number)) => (*number).into(),
            (Kind::Text, Fact::Text(text)) => text.as_str().into(),
            (Kind::SubReg, Fact::Text(name)) if name == "whole" => SubReg::NONE.into(),
            (Kind::Opcode | Kind::Reg | Kind::Class | Kind::SubReg, Fact::Text(name)) => {
                self.target_name(&ty.kind, name.trim_start_matches('$'))?
            }
            (Kind::Enum(number, _), Fact::Text(name)) => {
                self.variant(*number, ty, &name.replace('-', "_"))?
            }
            (Kind::List, Fact::List(facts)) => items(facts)?.into(),
            (Kind::Set, Fact::List(facts)) => Value::set(items(facts)?),
            (Kind::Tuple, Fact::List(facts)) if facts.len() == ty.parts.len() => facts
                .iter()
                .zip(&ty.parts)
                .map(|(fact, ty)| self.convert(fact, ty))
                .collect::<Checked<List>>()?
                .into(),
            (Kind::Map, Fact::Map(entries)) => {
                let entry = |(key, value): &_| {
                    Ok((self.convert(key, &ty.parts[0])?, self.convert(value, &ty.parts[1])?))
                };
                entries.iter().map(entry).collect::<Checked<Map>>()?.into()
            }
            (Kind::Record(number, _), Fact::Map(entries)) => self.record(*number, ty, entries)?,
            _ => return Err(Diagnostic::error(format!("expected {ty}, but found {}", describe(fact)))),
        })
    }

    /// Fields that the record does not declare are for the fact's other readers.
    fn record(&self, number: usize, ty: &Type, entries: &[(Fact, Fact)]) -> Checked<Value> {
        let fields = self.declared.records[number].iter().map(|field| {
            match entries.iter().find(|(key, _)| matches!(key, Fact::Text(key) if *key == field.name)) {
                Some((_, fact)) => self.convert(fact, &field.ty),
                None => (field.default.clone())
                    .ok_or_else(|| Diagnostic::error(format!("a {ty} lacks its field `{}`", field.name))),
            }
        });
        Ok(fields.collect::<Checked<List>>()?.into())
    }
}

fn describe(fact: &Fact) -> String {
    match fact {
        Fact::None => "`None`".to_owned(),
        Fact::Bool(truth) => format!("`{truth}`"),
        Fact::Int(number) => format!("`{number}`"),
        Fact::Float(number) => format!("`{number:?}`"),
        Fact::Text(text) => format!("`{text}`"),
        Fact::List(items) => format!("a list of {}", items.len()),
        Fact::Map(_) => "a map or a record".to_owned(),
    }
}
