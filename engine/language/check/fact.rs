//! Gives the target's untyped facts, and `--set` values, the types that the rule file declares.

use super::super::program::{Expr, Global};
use super::super::syntax::ast::{GlobalKind, Name};
use super::super::types::{Kind, Type};
use super::super::value::{List, Map, Tag, Value, Variant, list};
use super::declare::Field;
use super::{Checked, Checker};
use crate::diagnostic::Diagnostic;
use crate::target::{FactReader, FactToken, LaneMask, SubReg};

impl Checker<'_> {
    /// Converts the facts that something uses. A library may declare facts that only some targets have.
    pub(super) fn load_facts(&mut self, globals: &mut [Global]) {
        let facts = self.declared.globals.iter().zip(globals);
        let mut errors = Vec::new();
        for (declared, global) in
            facts.filter(|(declared, _)| declared.kind == GlobalKind::Fact && declared.used)
        {
            let (name, target) = (&declared.syntax.name, &self.target.info().name);
            match self.target.read_fact(&name.text).map(|mut fact| self.next(&mut fact, &declared.ty)) {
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
        let token = match ty.present().kind {
            _ if ty.kind == Kind::Optional && text == "none" => Some(FactToken::None),
            Kind::Bool => text.parse().ok().map(FactToken::Bool),
            Kind::Int => text.parse().ok().map(FactToken::Int),
            Kind::Float => text.parse().ok().map(FactToken::Float),
            _ => None,
        };
        self.convert(token.unwrap_or(FactToken::Text(text.as_bytes())), &mut FactReader::default(), ty)
            .map_err(|error| {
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

    #[inline]
    fn next(&self, reader: &mut FactReader, ty: &Type) -> Checked<Value> {
        self.convert(reader.token(), reader, ty)
    }

    fn convert(&self, token: FactToken, reader: &mut FactReader, ty: &Type) -> Checked<Value> {
        let text = |bytes| str::from_utf8(bytes).unwrap_or_default();
        let mut items = |count, part: fn(usize) -> usize| {
            let mut items = List::with_capacity(count);
            for index in 0..count {
                items.push(self.next(reader, &ty.parts[part(index)])?);
            }
            Ok::<_, Diagnostic>(items)
        };
        Ok(match (&ty.kind, token) {
            (Kind::Optional, FactToken::None) => Value::NONE,
            (Kind::Optional, _) => self.convert(token, reader, ty.present())?,
            (Kind::Bool, FactToken::Bool(truth)) => truth.into(),
            (Kind::Int, FactToken::Int(number)) => number.into(),
            (Kind::Lanes, FactToken::Int(bits)) => LaneMask(bits as u64).into(),
            (Kind::Float, FactToken::Int(number)) => (number as f64).into(),
            (Kind::Float, FactToken::Float(number)) => number.into(),
            (Kind::Text, FactToken::Text(bytes)) => text(bytes).into(),
            (Kind::SubReg, FactToken::Text(b"whole")) => SubReg::NONE.into(),
            (Kind::Opcode | Kind::Reg | Kind::Class | Kind::SubReg, FactToken::Text(name)) => {
                self.target_name(&ty.kind, text(name).trim_start_matches('$'))?
            }
            (Kind::Enum(number, _), FactToken::Text(name)) => {
                self.variant(*number, ty, &text(name).replace('-', "_"))?
            }
            (Kind::List, FactToken::List(count)) => items(count, |_| 0)?.into(),
            (Kind::Set, FactToken::List(count)) => Value::set(items(count, |_| 0)?),
            (Kind::Tuple, FactToken::List(count)) if count == ty.parts.len() => {
                items(count, |index| index)?.into()
            }
            (Kind::Map, FactToken::Map(count)) => {
                let entries = items(2 * count, |index| index % 2)?;
                entries.chunks(2).map(|entry| (entry[0].clone(), entry[1].clone())).collect::<Map>().into()
            }
            (Kind::Record(number, _), FactToken::Map(count)) => self.record(*number, ty, count, reader)?,
            _ => return Err(Diagnostic::error(format!("expected {ty}, but found {}", describe(token)))),
        })
    }

    /// Fields that the record does not declare are for the fact's other readers.
    fn record(&self, number: usize, ty: &Type, entries: usize, reader: &mut FactReader) -> Checked<Value> {
        const UNSET: Value = Value::Plain(Tag::Unused, 0);
        let fields = &self.declared.records[number];
        let mut record = list(fields.iter().map(|_| UNSET));
        let values = &mut record.list_mut()[..];
        for _ in 0..entries {
            let key = reader.token();
            reader.skip(key);
            let is_named =
                |field: &Field| matches!(key, FactToken::Text(key) if key == field.name.as_bytes());
            let token = reader.token();
            match fields
                .iter()
                .zip(&*values)
                .position(|(field, value)| value.is(Tag::Unused) && is_named(field))
            {
                Some(index) => values[index] = self.convert(token, reader, &fields[index].ty)?,
                None => reader.skip(token),
            }
        }
        for (field, value) in fields.iter().zip(values).filter(|(_, value)| value.is(Tag::Unused)) {
            let missing = || Diagnostic::error(format!("a {ty} lacks its field `{}`", field.name));
            *value = field.default.clone().ok_or_else(missing)?;
        }
        Ok(record)
    }
}

fn describe(token: FactToken) -> String {
    match token {
        FactToken::None => "`None`".to_owned(),
        FactToken::Bool(truth) => format!("`{truth}`"),
        FactToken::Int(number) => format!("`{number}`"),
        FactToken::Float(number) => format!("`{number:?}`"),
        FactToken::Text(text) => format!("`{}`", String::from_utf8_lossy(text)),
        FactToken::List(items) => format!("a list of {items}"),
        FactToken::Map(_) => "a map or a record".to_owned(),
    }
}
