//! Gives facts and parameters their values.

use super::super::facts::{Converter, Deferred};
use super::super::program::{Body, Expr, Global};
use super::super::syntax::ast::{GlobalKind, Name};
use super::super::types::{Kind, Type};
use super::super::value::{Frozen, Value};
use super::{Checked, Checker};
use crate::target::{Fact, FactReader, FactToken};

impl Checker<'_> {
    /// Converts the facts that something uses. A library may declare facts that only some targets have.
    pub(super) fn load_facts(&mut self, globals: &mut [Global], initials: &mut [Body]) {
        let facts = self.declared.globals.iter().zip(globals).enumerate();
        let mut errors = Vec::new();
        for (index, (declared, global)) in
            facts.filter(|(_, (declared, _))| declared.kind == GlobalKind::Fact && declared.used)
        {
            let (name, target) = (&declared.syntax.name, &self.target.info().name);
            let reader = self.target.read_fact(&name.text);
            // A small fact is converted at once, so that the code has it as a literal.
            if reader.is_some() && global.is_bulky && self.is_known_to_fit(name) {
                let (name, ty) = (name.text.to_string(), declared.ty.clone());
                global.deferred = Some(Deferred { name, ty, selections: Default::default() });
                initials[index].expr = Expr::Fact(index, declared.syntax.name.span);
                continue;
            }
            match reader.map(|mut fact| self.converter().next(&mut fact, &declared.ty)) {
                Some(Ok(value)) => global.value = Frozen::new(value).into(),
                Some(Err(error)) => {
                    let file = self.target.fact_file(&name.text).unwrap_or(target);
                    let label = format!("in this fact, which {file} sets");
                    let error =
                        error.labelled(&self.files.get(name.span.file).source, name.span.range(), &label);
                    errors.push(self.target.point_at_fact(error, &name.text));
                }
                None if matches!(initials[index].expr, Expr::Nothing) => errors.push(
                    self.error(name.span, format!("{target} has no fact `{}`", name.text))
                        .suggest(&name.text, self.target.fact_names()),
                ),
                None => {}
            }
        }
        self.errors.append(&mut errors);
    }

    pub(super) fn setting(&self, name: &Name, text: &str, ty: &Type) -> Checked<Value> {
        let encoded;
        let mut reader = FactReader::default();
        let token = match ty.present().kind {
            _ if ty.kind == Kind::Optional && text == "none" => Some(FactToken::None),
            Kind::Bool => text.parse().ok().map(FactToken::Bool),
            // RON would take a decimal that is too large for a pattern of bits.
            Kind::Int if !text.contains(['x', 'o', 'b']) && !text.starts_with('_') => {
                text.replace('_', "").parse().ok().map(FactToken::Int)
            }
            Kind::Float => text.parse().ok().map(FactToken::Float),
            Kind::Int | Kind::Lanes | Kind::List | Kind::Set | Kind::Tuple | Kind::Map | Kind::Record(..) => {
                encoded = Fact::parse(text).map(|fact| fact.encoded());
                reader = encoded.as_deref().map(FactReader::of).unwrap_or_default();
                encoded.is_some().then(|| reader.token())
            }
            _ => None,
        };
        let converter = Converter { is_sole_reader: true, ..self.converter() };
        converter.convert(token.unwrap_or(FactToken::Text(text.as_bytes())), &mut reader, ty).map_err(
            |error| {
                error.labelled(
                    &self.files.get(name.span.file).source,
                    name.span.range(),
                    "in the value set for this",
                )
            },
        )
    }

    pub(super) fn converter(&self) -> Converter<'_> {
        Converter::new(self.target, &self.declared.schema)
    }

    /// The tests convert each shipped fact as each shipped file declares it, so a run need not.
    fn is_known_to_fit(&self, fact: &Name) -> bool {
        self.target.is_fact_shipped(&fact.text)
            && self.files.visible[fact.span.file].iter().all(|&file| self.files.get(file).twin.is_some())
    }
}
