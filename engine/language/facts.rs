//! Gives a target's untyped facts and names the types that a rule file declares.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::types::{Kind, Type};
use super::value::{Frozen, List, Map, Tag, Value, Variant, list};
use crate::diagnostic::Diagnostic;
use crate::target::{FactReader, FactToken, LaneMask, Opcode, SubReg, Target};

type Converted<T> = Result<T, Diagnostic>;

/// The records and enums of a pass.
#[derive(Default, Serialize, Deserialize)]
pub struct Schema {
    /// The fields of each record, by its number.
    pub records: Vec<Vec<Field>>,
    /// The numbers of each enum's variants.
    pub enums: Vec<Range<usize>>,
    pub variants: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub default: Option<Frozen>,
}

/// A fact that is converted only when, and as far as, a pass reads it.
#[derive(Serialize, Deserialize)]
pub struct Deferred {
    pub name: String,
    pub ty: Type,
    /// The entries that name each opcode that has been asked for.
    #[serde(skip)]
    pub selections: Mutex<FxHashMap<Opcode, Frozen>>,
}

impl Deferred {
    pub fn whole(&self, converter: Converter) -> Converted<Value> {
        converter
            .next(&mut converter.target.read_fact(&self.name).expect("the checker has found it"), &self.ty)
    }

    /// Whether it is a list of records, in each of which this field is an opcode that the target has written out.
    pub fn can_select_by(&self, field: usize, schema: &Schema) -> bool {
        let (Kind::List, [Type { kind: Kind::Record(record, _), .. }]) = (&self.ty.kind, &self.ty.parts[..])
        else {
            return false;
        };
        let field = &schema.records[*record][field];
        field.ty.kind == Kind::Opcode && field.default.is_none()
    }

    /// At least the entries of the list in which some field is this opcode, in order.
    pub fn select(&self, opcode: Opcode, converter: Converter) -> Converted<Value> {
        let mut selections = self.selections.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = selections.get(&opcode) {
            return Ok(known.value());
        }
        let entries = converter.target.fact_entries_with(&self.name, converter.target.opcode_name(opcode));
        let entries = entries.into_iter().map(|mut entry| converter.next(&mut entry, &self.ty.parts[0]));
        Ok(selections.entry(opcode).or_insert(Frozen::new(entries.collect::<Converted<List>>()?)).value())
    }
}

#[derive(Clone, Copy)]
pub struct Converter<'a> {
    pub target: &'a Target,
    pub schema: &'a Schema,
    /// A field that a record does not declare is an error, and not for a fact's other readers.
    pub is_sole_reader: bool,
}

impl<'a> Converter<'a> {
    pub fn new(target: &'a Target, schema: &'a Schema) -> Self {
        Self { target, schema, is_sole_reader: false }
    }

    /// The opcode, register, class or sub-register index with this name.
    pub fn target_name(&self, kind: &Kind, name: &str) -> Converted<Value> {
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
    pub fn variant(&self, number: usize, ty: &Type, name: &str) -> Converted<Value> {
        let variants = || self.schema.enums[number].clone().map(|id| (id, self.schema.variants[id].as_str()));
        match variants().find(|(_, variant)| *variant == name) {
            Some((id, _)) => Ok(Variant(id as u32).into()),
            None => Err(Diagnostic::error(format!("{ty} has no variant `{name}`"))
                .suggest(name, variants().map(|(_, variant)| variant))),
        }
    }

    #[inline]
    pub fn next(&self, reader: &mut FactReader, ty: &Type) -> Converted<Value> {
        self.convert(reader.token(), reader, ty)
    }

    pub fn convert(&self, token: FactToken, reader: &mut FactReader, ty: &Type) -> Converted<Value> {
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
            _ => {
                let is_quoted_number =
                    matches!(token, FactToken::Text(it) if text(it).parse::<f64>().is_ok());
                let kind = if is_quoted_number { "the text " } else { "" };
                return Err(Diagnostic::error(format!("expected {ty}, but found {kind}{}", describe(token))));
            }
        })
    }

    fn record(&self, number: usize, ty: &Type, entries: usize, reader: &mut FactReader) -> Converted<Value> {
        const UNSET: Value = Value::plain(Tag::Unused, 0);
        let fields = &self.schema.records[number];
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
                None if self.is_sole_reader && !fields.iter().any(is_named) => {
                    let key = describe(key);
                    let error = Diagnostic::error(format!("a {ty} has no field {key}"));
                    return Err(
                        error.suggest(key.trim_matches('`'), fields.iter().map(|it| it.name.as_str()))
                    );
                }
                None => reader.skip(token),
            }
        }
        for (field, value) in fields.iter().zip(values).filter(|(_, value)| value.is(Tag::Unused)) {
            let missing = || Diagnostic::error(format!("a {ty} lacks its field `{}`", field.name));
            *value = field.default.as_ref().map(Frozen::value).ok_or_else(missing)?;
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
