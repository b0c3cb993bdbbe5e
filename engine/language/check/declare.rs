//! Gathers the definitions of all files, so that their order does not matter, and resolves written types.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::super::facts::{Field, Schema};
use super::super::program::Expr;
use super::super::syntax::ast::{self, GlobalKind, Name, RoutineKind, Word};
use super::super::types::{Kind, NAMED, Signature, Type};
use super::super::value::Frozen;
use super::scope::Scope;
use super::{Checked, Checker, all};

#[derive(Default)]
pub struct Declarations<'a> {
    pub types: Vec<(&'a Name, Type)>,
    pub schema: Schema,
    pub globals: Vec<Global<'a>>,
    pub routines: Vec<Routine<'a>>,
    pub routine_names: Names<'a>,
    type_names: Names<'a>,
    global_names: Names<'a>,
    /// For each record, whether it can hold a collection.
    bulky_records: Vec<bool>,
}

/// The definitions of one sort that have each name: their files and their indices.
#[derive(Default)]
pub struct Names<'a>(FxHashMap<&'a str, SmallVec<[(usize, usize); 1]>>);

pub type Found = SmallVec<[usize; 2]>;

impl<'a> Names<'a> {
    fn add(&mut self, name: &'a Name, index: usize) {
        self.0.entry(&name.text).or_default().push((name.span.file, index));
    }

    fn all(&self, name: &str) -> &[(usize, usize)] {
        self.0.get(name).map_or(&[], |found| found)
    }

    /// Those with this name that are in its own file.
    fn rivals(&self, name: &Name) -> impl Iterator<Item = usize> {
        self.all(&name.text).iter().filter(|found| found.0 == name.span.file).map(|found| found.1)
    }
}

#[derive(Clone)]
pub struct Global<'a> {
    pub syntax: &'a ast::Parameter,
    pub kind: GlobalKind,
    pub ty: Type,
    pub used: bool,
}

#[derive(Clone)]
pub struct Routine<'a> {
    pub syntax: &'a ast::Routine,
    /// The same, unless it is a hook that a file overrides.
    pub implementation: &'a ast::Routine,
    pub parameter_names: Rc<[&'a Word]>,
    pub signature: Rc<Signature>,
}

impl Global<'_> {
    pub fn is_state(&self) -> bool {
        matches!(self.kind, GlobalKind::State | GlobalKind::DebugState)
    }
}

impl Routine<'_> {
    fn takes_the_same_as(&self, other: &Self) -> bool {
        self.signature.parameters == other.signature.parameters
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_all(&mut self) {
        let files: Vec<&'a ast::File> = self.files.iter().map(|file| file.syntax()).collect();
        let records: Vec<_> = files.iter().flat_map(|file| &file.records).collect();
        for (number, record) in records.iter().enumerate() {
            self.declare_type(&record.name, Kind::Record(number, record.name.text.as_str().into()));
        }
        for (number, declared) in files.iter().flat_map(|file| &file.enums).enumerate() {
            self.declare_type(&declared.name, Kind::Enum(number, declared.name.text.as_str().into()));
            let first = self.declared.schema.variants.len();
            self.declared
                .schema
                .variants
                .extend(declared.variants.iter().map(|variant| variant.text.to_string()));
            self.declared.schema.enums.push(first..self.declared.schema.variants.len());
        }
        for record in &records {
            let fields = record.fields.iter().map(|field| self.field(field)).collect();
            let fields: Vec<Field> = self.recover(fields).unwrap_or_default();
            self.declared.bulky_records.push(fields.iter().any(|field| self.is_bulky(&field.ty)));
            self.declared.schema.records.push(fields);
        }
        for global in files.iter().flat_map(|file| &file.globals) {
            let declared = self.declare_global(global);
            self.recover(declared);
        }
        let (overrides, others): (Vec<_>, Vec<_>) =
            files.iter().flat_map(|file| &file.routines).partition(|routine| routine.is("override"));
        for routine in others.into_iter().chain(overrides) {
            let declared = self.declare_routine(routine);
            self.recover(declared);
        }
    }

    /// The items, in order of nearness, that the current file can see under a name.
    pub(super) fn visible(&self, names: &Names, name: &str) -> Found {
        let files = &self.files.visible[self.scope.file];
        let ranked = match names.all(name) {
            [] => return Found::new(),
            &[(file, index)] if file == self.scope.file => return [index].into_iter().collect(),
            all => all.iter().filter_map(|(file, index)| Some((files.get_index_of(file)?, *index))),
        };
        let mut found: SmallVec<[_; 2]> = ranked.collect();
        found.sort_unstable();
        found.into_iter().map(|(_, index)| index).collect()
    }

    fn find_type(&self, name: &str) -> Option<Type> {
        Some(self.declared.types[*self.visible(&self.declared.type_names, name).first()?].1.clone())
    }

    /// The record or the enum that a name in an expression stands for.
    pub(super) fn type_named(&self, name: &str) -> Option<Type> {
        name.starts_with(|first: char| first.is_ascii_uppercase()).then(|| self.find_type(name))?
    }

    pub(super) fn find_global(&self, name: &str) -> Option<usize> {
        self.visible(&self.declared.global_names, name).first().copied()
    }

    /// Whether a value of this type can hold a collection. A record that is not yet known may.
    pub(super) fn is_bulky(&self, ty: &Type) -> bool {
        ty.mentions(&|kind| match kind {
            Kind::Record(number, _) => {
                self.declared.bulky_records.get(*number).is_none_or(|&is_bulky| is_bulky)
            }
            Kind::List | Kind::Map | Kind::Set | Kind::Queue | Kind::Partition | Kind::Spans => true,
            Kind::Variable(_) => true,
            _ => false,
        })
    }

    pub(super) fn resolve_type(&self, written: &ast::TypeName) -> Checked<Type> {
        let parts = all(written.arguments.iter().map(|part| self.resolve_type(part)))?;
        let name = written.name.text.as_str();
        let (ty, arity) = match (name, name.as_bytes()) {
            ("?", _) => return Ok(parts[0].clone().optional()),
            ("[]", _) => return Ok(Type::of(Kind::List, parts)),
            ("[:]", _) => return Ok(Type::of(Kind::Map, parts)),
            ("()", _) => return Ok(Type::of(Kind::Tuple, parts)),
            ("code", _) => (Type::from(Kind::Draft).list(), 0),
            ("never", _) => (Kind::Never.into(), 0),
            _ if let Some((_, kind, arity)) = NAMED.iter().find(|named| named.0 == name) => {
                (Type::of(kind.clone(), parts.clone()), *arity)
            }
            (_, &[letter @ b'A'..=b'Z']) => (Kind::Variable(letter.into()).into(), 0),
            _ if let Some(ty) = self.find_type(name) => (ty, 0),
            _ => {
                let declared = self.declared.types.iter().map(|declared| declared.0.text.as_str());
                let known = NAMED.iter().map(|named| named.0).chain(["code"]).chain(declared);
                return Err(self
                    .error(written.name.span, format!("there is no type `{name}`"))
                    .suggest(name, known));
            }
        };
        if parts.len() != arity {
            return Err(self.error(written.name.span, format!("`{name}` takes {arity} type arguments")));
        }
        Ok(ty)
    }

    /// A type variable means something only in the routine that introduces it.
    fn concrete_type(&mut self, declaration: &ast::Parameter) -> Checked<Type> {
        self.scope = Scope::new(declaration.name.span.file, false);
        let ty = self.resolve_type(&declaration.ty)?;
        if ty.mentions(&|kind| matches!(kind, Kind::Variable(_))) {
            return Err(
                self.error(declaration.ty.name.span, "only functions, actions and rules can be generic")
            );
        }
        Ok(ty)
    }

    fn declare_type(&mut self, name: &'a Name, kind: Kind) {
        if name.text.len() < 2 || !name.text.starts_with(|first: char| first.is_ascii_uppercase()) {
            self.errors
                .push(self.error(name.span, "the name of a type is a capital and at least one more letter"));
        } else if self.declared.type_names.rivals(name).next().is_some() {
            self.errors.push(self.defined_twice(name));
        }
        self.declared.type_names.add(name, self.declared.types.len());
        self.declared.types.push((name, kind.into()));
    }

    fn field(&mut self, field: &ast::Parameter) -> Checked<Field> {
        let ty = self.concrete_type(field)?;
        let default = match &field.default {
            None => (ty.kind == Kind::Optional).then(|| Frozen::new(())),
            Some(written) => match self.expect(written, &ty)? {
                Expr::Value(value) => Some(value),
                _ => return Err(self.error(written.span, "the default of a field must be a literal")),
            },
        };
        Ok(Field { name: field.name.text.to_string(), ty, default })
    }

    fn declare_global(&mut self, global: &'a ast::Global) -> Checked<()> {
        let syntax = &global.declaration;
        if self.declared.global_names.rivals(&syntax.name).next().is_some() {
            return Err(self.defined_twice(&syntax.name));
        }
        let ty = self.concrete_type(syntax)?;
        self.declared.global_names.add(&syntax.name, self.declared.globals.len());
        self.declared.globals.push(Global { syntax, kind: global.kind, ty, used: false });
        Ok(())
    }

    fn declare_routine(&mut self, syntax: &'a ast::Routine) -> Checked<()> {
        let name = &syntax.name;
        self.scope = Scope::new(name.span.file, false);
        if let Some(fault) = misshapen(syntax) {
            return Err(self.error(name.span, fault));
        }
        let (anchor, written) = (self.anchor(syntax), syntax.parameters.iter());
        let parameter_names = anchor.into_iter().chain(written.clone().map(|it| &it.name.text)).collect();
        let types = written.map(|parameter| self.resolve_type(&parameter.ty));
        let parameters = all(anchor.map(|_| Ok(Kind::Instr.into())).into_iter().chain(types))?;
        let result = match (&syntax.result, syntax.kind) {
            (Some(written), _) => self.resolve_type(written)?,
            (None, RoutineKind::Rule) => Kind::Bool.into(),
            (None, _) => Kind::Nothing.into(),
        };
        let signature = Rc::new(Signature { parameters, result });
        let routine = Routine { syntax, implementation: syntax, parameter_names, signature };
        if syntax.is("override") {
            return self.override_hook(routine);
        }
        if self
            .declared
            .routine_names
            .rivals(name)
            .any(|other| self.declared.routines[other].takes_the_same_as(&routine))
        {
            return Err(self.defined_twice(name));
        }
        self.declared.routine_names.add(name, self.declared.routines.len());
        self.declared.routines.push(routine);
        Ok(())
    }

    /// The new name in a rule's first `match`, which is the rule's first parameter.
    fn anchor(&self, rule: &'a ast::Routine) -> Option<&'a Word> {
        let name = rule.subject.as_ref()?;
        let known = rule.parameters.iter().any(|parameter| parameter.name.text == *name)
            || self.find_global(name).is_some();
        (!known).then_some(name)
    }

    fn override_hook(&mut self, new: Routine<'a>) -> Checked<()> {
        let name = &new.syntax.name;
        let hooks = || self.declared.routines.iter().enumerate().filter(|(_, old)| old.syntax.is("hook"));
        let namesakes = hooks().filter(|(_, old)| old.syntax.name.text == name.text);
        let Some((index, old)) = namesakes.min_by_key(|(_, old)| !old.takes_the_same_as(&new)) else {
            let error = self.error(name.span, format!("there is no hook `{}`", name.text));
            return Err(error.suggest(&name.text, hooks().map(|(_, old)| old.syntax.name.text.as_str())));
        };
        let shape = |routine: &Routine| {
            (routine.syntax.kind, routine.syntax.is("debug"), routine.signature.result.clone())
        };
        let (fault, other) = if !std::ptr::eq(old.syntax, old.implementation) {
            ("this hook is overridden twice", old.implementation)
        } else if !old.takes_the_same_as(&new) || shape(old) != shape(&new) {
            ("an override must be declared like its hook", old.syntax)
        } else {
            self.declared.routines[index] = Routine { syntax: old.syntax, ..new };
            return Ok(());
        };
        let span = other.name.span;
        Err(self.error(name.span, fault).labelled(
            &self.files.get(span.file).source,
            span.range(),
            "the other",
        ))
    }

    fn defined_twice(&self, name: &Name) -> crate::diagnostic::Diagnostic {
        self.error(name.span, format!("`{}` is defined twice in this file", name.text))
    }
}

/// What the grammar lets through, but no routine may be.
fn misshapen(routine: &ast::Routine) -> Option<&'static str> {
    let (is_fn, is_rule) = (routine.kind == RoutineKind::Fn, routine.kind == RoutineKind::Rule);
    let faults = [
        (routine.code.is_none() && !routine.is("hook"), "only a hook can go without a body"),
        (is_rule && routine.code.is_some() && !routine.has_do, "a rule needs a `do`"),
        (!is_rule && routine.has_do, "only a rule has `match`, `where` and `do`"),
        (is_rule && routine.result.is_some(), "a rule has no result type: it gives whether it fired"),
        (is_fn && routine.result.is_none(), "a function needs a result type"),
        (!is_fn && routine.is("cached"), "only a function can be cached"),
        (
            routine.parameters.iter().any(|parameter| parameter.default.is_some()),
            "a parameter cannot have a default",
        ),
    ];
    faults.into_iter().find_map(|(holds, fault)| holds.then_some(fault))
}
