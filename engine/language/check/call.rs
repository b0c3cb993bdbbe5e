//! Checks calls of routines and built-ins, with the effects that they have, and the making of records.

use std::rc::Rc;

use smallvec::SmallVec;

use super::super::builtins::{self, Builtin, Effect};
use super::super::program::{Collection, Expr, Update};
use super::super::syntax::ast;
use super::super::types::{Bindings, Kind, Signature, Type};
use super::declare::Found;
use super::expr::sequence;
use super::{Checked, Checker, Typed, all};
use ast::{Name, RoutineKind, Span};

/// One of the things that a name may call. The first whose parameters fit is chosen.
#[derive(Clone)]
pub struct Candidate {
    callee: Callee,
    signature: Rc<Signature>,
}

type Candidates = SmallVec<[Candidate; 4]>;

#[derive(Clone, Copy)]
enum Callee {
    Routine(usize),
    Builtin(&'static Builtin),
}

type Arguments = [(Option<Name>, ast::Expr)];

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &Name, written: &Arguments, span: Span) -> Checked<Typed> {
        if let Some(ty @ Type { kind: Kind::Record(number, _), .. }) = self.type_named(&name.text) {
            return Ok((self.construct(number, &ty, written, span)?, ty));
        }
        if let Some(label) = written.iter().find_map(|(label, _)| label.as_ref()) {
            return Err(self.error(
                label.span,
                format!("`{}` is not a record, so its arguments have no names", name.text),
            ));
        }
        let candidates = self.candidates(name)?;
        // What an update changes is a place, where a missing entry starts out empty: `push(table[key], item)`.
        let updates = candidates.iter().all(Candidate::updates);
        let (mut arguments, mut types) = (Vec::with_capacity(written.len()), SmallVec::<[_; 4]>::new());
        for (index, (_, argument)) in written.iter().enumerate() {
            let (argument, ty) = match index {
                0 if updates => (Expr::Nothing, self.path(argument)?.1),
                _ => self.expr(argument)?,
            };
            arguments.push(argument);
            types.push(ty);
        }
        let Some((chosen, bindings)) =
            candidates.iter().find_map(|each| Some((each, each.bind(&arguments, &types)?)))
        else {
            return Err(self.no_candidate(name, &candidates, &types));
        };
        for (argument, parameter) in arguments.iter_mut().zip(&chosen.signature.parameters) {
            if let (Some(number), Kind::Float) = (argument.literal::<i64>(), &parameter.kind) {
                *argument = Expr::of(number as f64);
            }
        }
        let result = chosen.signature.result.substitute(&bindings);
        self.limit_parts(&result, span)?;
        let is_bulky = self.is_bulky(&result);
        let builtin = match chosen.callee {
            Callee::Routine(index) => {
                let hidden = self.call_routine(index, name)?;
                return Ok((
                    Expr::Call(index, arguments, span, is_bulky),
                    if hidden { Kind::Nothing.into() } else { result },
                ));
            }
            Callee::Builtin(builtin) => builtin,
        };
        self.call_builtin(builtin, name)?;
        if let Some((_, last)) = written.last() {
            self.doubt_spelling(builtin, last);
        }
        if builtin.effect == Effect::Update {
            let (path, ty) = self.path(&written[0].1)?;
            if chosen.signature.parameters[0].substitute(&bindings) != ty {
                let message = format!("this does not fit in {ty}");
                return Err(self
                    .error(span, message)
                    .help("give the variable a type, as in `var found: [reg] = []`"));
            }
            let update = Update { builtin, path, arguments: arguments.split_off(1), span, is_bulky };
            return Ok((Expr::Update(Box::new(update)), result));
        }
        // `first(x for ...)` stops at the first solution.
        if let ("first", [Expr::Collect(collect)]) = (name.text.as_str(), &mut arguments[..]) {
            collect.into = Collection::First;
            return Ok((arguments.remove(0), result));
        }
        Ok((Expr::Native(builtin, arguments, span, is_bulky), result))
    }

    /// Checks that a routine may be called here. The answer is whether its result must be kept from the caller.
    pub(super) fn call_routine(&mut self, index: usize, name: &Name) -> Checked<bool> {
        let callee = self.declared.routines[index].syntax;
        self.scope.reads.calls.push(index);
        let acts = callee.kind != RoutineKind::Fn;
        if acts {
            self.act(name.span, format_args!("`{}` may edit", name.text))?;
        }
        match (self.scope.debug, callee.is("debug")) {
            (true, false) if acts => {
                Err(self.error(name.span, "a debug rule can run only debug rules and debug actions"))
            }
            (false, true) if !acts => {
                Err(self.error(name.span, "only debug rules can call a debug function"))
            }
            (caller, callee) => Ok(callee && !caller),
        }
    }

    fn call_builtin(&mut self, builtin: &Builtin, name: &Name) -> Checked<()> {
        self.scope.reads.code |= !matches!(builtin.effect, Effect::Pure | Effect::Update);
        if matches!(builtin.effect, Effect::Report | Effect::EditInstr | Effect::Edit | Effect::EditDebug) {
            self.act(name.span, format_args!("`{}` has an effect", name.text))?;
        }
        match (builtin.effect, self.scope.debug) {
            (Effect::ReadDebug | Effect::EditDebug, false) => {
                let message =
                    format!("`{}` deals with debug information, so only debug rules can use it", name.text);
                Err(self.error(name.span, message))
            }
            (Effect::Edit, true) => {
                Err(self.error(name.span, format!("a debug rule cannot use `{}`", name.text)))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn routines_named(&self, name: &str) -> Found {
        self.visible(&self.declared.routine_names, name)
    }

    /// A file's own definitions come first, so a new built-in never changes what a file means.
    fn candidates(&mut self, name: &Name) -> Checked<Candidates> {
        let mut candidates = Candidates::new();
        for index in self.routines_named(&name.text) {
            let signature = self.declared.routines[index].signature.clone();
            candidates.push(Candidate { callee: Callee::Routine(index), signature });
        }
        self.builtins_named(&name.text).iter().for_each(|builtin| candidates.push(builtin.clone()));
        if candidates.is_empty() {
            let routines = self.declared.routines.iter().map(|routine| routine.syntax.name.text.as_str());
            let types = self.declared.types.iter().map(|(name, _)| name.text.as_str());
            let known: Vec<_> = routines.chain(types).collect();
            let error = self.error(name.span, format!("there is no function `{}`", name.text));
            return Err(match known.contains(&name.text.as_str()) {
                true => error.help("a file that this one does not import defines it"),
                false if let Some(library) = shipped_library(&name.text) => {
                    error.help(format!("add `import \"{library}.rules\"`"))
                }
                false => error
                    .suggest(&name.text, known.into_iter().chain(builtins::all().map(|each| each.name()))),
            });
        }
        Ok(candidates)
    }

    fn builtins_named(&mut self, name: &str) -> &[Candidate] {
        let overloads = builtins::named(name);
        let Some(&first) = overloads.first() else { return &[] };
        let candidate = |&builtin: &&'static Builtin| Candidate {
            callee: Callee::Builtin(builtin),
            signature: Rc::new(builtin.types()),
        };
        self.builtins.entry(first).or_insert_with(|| overloads.iter().map(candidate).collect())
    }

    fn no_candidate(
        &self,
        name: &Name,
        candidates: &[Candidate],
        types: &[Type],
    ) -> crate::diagnostic::Diagnostic {
        let listed = |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        let error = self.error(name.span, format!("`{}` does not take ({})", name.text, listed(types)));
        super::advise_on_types(
            candidates.iter().fold(error, |error, each| {
                error.help(format!("it takes ({})", listed(&each.signature.parameters)))
            }),
            types,
        )
    }

    /// `Lane(reg: r, index)`: a bare name gives the field of that name.
    fn construct(&mut self, number: usize, ty: &Type, written: &Arguments, span: Span) -> Checked<Expr> {
        if number >= self.declared.schema.records.len() {
            return Err(
                self.error(span, format!("the default of a field can make only an earlier record, not {ty}"))
            );
        }
        let mut given: Vec<Option<Expr>> =
            self.declared.schema.records[number].iter().map(|_| None).collect();
        self.size += given.len().saturating_sub(written.len());
        for (label, value) in written {
            let bare = || value.as_word().map(|name| Name { text: name.clone(), span: value.span });
            let Some(label) = label.clone().or_else(bare) else {
                return Err(self.error(value.span, "name the field that this is for"));
            };
            let (index, field) = self.field_index(ty, &label)?;
            if given[index].replace(self.expect(value, &field)?).is_some() {
                return Err(self.error(label.span, "this field is given twice"));
            }
        }
        let fields = given.into_iter().zip(&self.declared.schema.records[number]).map(|(value, field)| {
            let value = value.or_else(|| field.default.clone().map(Expr::Value));
            value.ok_or_else(|| self.error(span, format!("the field `{}` of {ty} is missing", field.name)))
        });
        Ok(sequence(all(fields)?))
    }
}

/// The shipped library that defines a function or an action.
fn shipped_library(name: &str) -> Option<&'static str> {
    let heads = ["fn", "action"].map(|kind| format!("{kind} {name}("));
    let mut libraries = super::super::shipped_rules().filter(|(path, _)| path.starts_with("lib/"));
    libraries.find(|(_, text)| heads.iter().any(|head| text.contains(head))).map(|(path, _)| path)
}

impl Candidate {
    fn updates(&self) -> bool {
        matches!(self.callee, Callee::Builtin(builtin) if builtin.effect == Effect::Update)
    }

    fn bind(&self, arguments: &[Expr], types: &[Type]) -> Option<Bindings> {
        let mut bindings = Bindings::new();
        let fits = self.signature.parameters.len() == types.len()
            && self.signature.parameters.iter().zip(arguments.iter().zip(types)).all(
                |(parameter, (argument, ty))| {
                    parameter.accepts(ty, &mut bindings)
                        || (parameter.kind == Kind::Float && argument.literal::<i64>().is_some())
                },
            );
        fits.then_some(bindings)
    }
}
