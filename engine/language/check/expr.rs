//! Checks literals, names, collections and choices.

use super::super::program::{Clause, Collect, Collection, Expr, OpcodeTest};
use super::super::syntax::ast::{self, ExprKind, GlobalKind, Name, Operator, Span};
use super::super::types::{Kind, Type};
use super::super::value::{self, Value};
use super::{Checked, Checker, Typed};
use crate::diagnostic::Diagnostic;
use crate::limits::{EXPRESSIONS, TYPE_PARTS};
use crate::target::SubReg;

pub fn constant(value: impl Into<Value>, ty: impl Into<Type>) -> Typed {
    (Expr::of(value), ty.into())
}

/// A list, tuple or record. One of constants is built only once.
pub fn sequence(items: Vec<Expr>) -> Expr {
    let values =
        items.iter().map(|item| if let Expr::Value(value) = item { Some(value.value()) } else { None });
    values.collect::<Option<Vec<_>>>().map_or(Expr::List(items), |values| Expr::of(value::list(values)))
}

impl Checker<'_> {
    pub(super) fn expect(&mut self, expr: &ast::Expr, wanted: &Type) -> Checked<Expr> {
        match self.expr(expr)? {
            (checked, _)
                if let (Some(number), Kind::Float) = (checked.literal::<i64>(), &wanted.present().kind) =>
            {
                Ok(Expr::of(number as f64))
            }
            (checked, ty) if ty.fits(wanted) => Ok(checked),
            (_, ty) => Err(self.mismatch(expr.span, wanted, &ty)),
        }
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        self.expect(expr, &Kind::Bool.into())
    }

    /// Checks an expression that must give a value.
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Checked<Typed> {
        let typed = self.any_expr(expr)?;
        if typed.1.kind == Kind::Nothing {
            return Err(self.error(expr.span, "a value is needed here, and this gives none"));
        }
        self.limit_parts(&typed.1, expr.span)?;
        Ok(typed)
    }

    pub(super) fn limit_parts(&self, ty: &Type, span: Span) -> Checked<()> {
        if !ty.parts.is_empty() && ty.room_after(TYPE_PARTS.get()).is_none() {
            let message = format!("a type may have at most {} parts", TYPE_PARTS.get());
            return Err(self.error(span, message).past(&TYPE_PARTS));
        }
        Ok(())
    }

    pub(super) fn any_expr(&mut self, expr: &ast::Expr) -> Checked<Typed> {
        let span = expr.span;
        (self.scope.size, self.size) = (self.scope.size + 1, self.size + 1);
        if self.size > EXPRESSIONS.get() {
            let message = format!("a pass may have at most {} expressions", EXPRESSIONS.get());
            return Err(self.error(span, message).past(&EXPRESSIONS));
        } else if self.has_given_up() {
            return Err(Diagnostic::error("too many errors"));
        }
        Ok(match &expr.kind {
            ExprKind::Int(number) => constant(*number, Kind::Int),
            ExprKind::Float(number) => constant(*number, Kind::Float),
            ExprKind::Bool(truth) => constant(*truth, Kind::Bool),
            ExprKind::None => constant((), Type::from(Kind::Never).optional()),
            ExprKind::Whole => constant(SubReg::NONE, Kind::SubReg),
            ExprKind::Text(text) => constant(text.as_str(), Kind::Text),
            ExprKind::Format(pieces) => (Expr::Format(self.exprs(pieces)?.0.into(), span), Kind::Text.into()),
            ExprKind::Name(name) => self.name(name, span)?,
            ExprKind::Register(name) => self.named(Kind::Reg, name, span)?,
            ExprKind::TargetName(kind, name) => match kind.as_str() {
                "class" => self.named(Kind::Class, name, span)?,
                "subreg" => self.named(Kind::SubReg, name, span)?,
                "opcodes" => {
                    return Err(
                        self.error(span, "a set of opcodes can stand only after `in` or in a pattern")
                    );
                }
                _ => return Err(self.error(span, "expected `%class.`, `%subreg.` or `%opcodes.`")),
            },
            ExprKind::Tuple(parts) => {
                let (parts, types) = self.exprs(parts)?;
                (sequence(parts), Type::of(Kind::Tuple, types))
            }
            ExprKind::List(items) => {
                let (items, ty) = self.alike(items.iter())?;
                (sequence(items), ty.list())
            }
            ExprKind::Map(entries) => {
                let (keys, key) = self.alike(entries.iter().map(|entry| &entry.0))?;
                let (values, value) = self.alike(entries.iter().map(|entry| &entry.1))?;
                let ty = Type::of(Kind::Map, [key, value]);
                if entries.is_empty() {
                    constant(Value::empty(&ty), ty)
                } else {
                    (Expr::Map(keys.into_iter().zip(values).collect()), ty)
                }
            }
            ExprKind::Collect { item, value, query } => self.collect(item, value.as_deref(), query)?,
            ExprKind::Call(name, arguments) => self.call(name, arguments, span)?,
            ExprKind::Field(base, field) => match base.as_name().and_then(|name| self.type_named(name)) {
                Some(ty @ Type { kind: Kind::Enum(number, _), .. }) => constant(
                    self.converter()
                        .variant(number, &ty, &field.text)
                        .map_err(|error| self.place(error, field.span))?,
                    ty,
                ),
                _ => {
                    let base = self.expr(base)?;
                    self.field_of(base, field)?
                }
            },
            ExprKind::Index(base, key) => {
                let (checked, ty) = self.expr(base)?;
                let (key, item) = self.key(base.span, &ty, key)?;
                (
                    Expr::Index(Box::new([checked, key]), span, self.is_bulky(&item)),
                    if ty.kind == Kind::Map { item.optional() } else { item },
                )
            }
            ExprKind::Unwrap(inner) => {
                let (inner, ty) = self.optional(inner)?;
                (Expr::Unwrap(Box::new(inner), span), ty)
            }
            ExprKind::Not(inner) => (Expr::Not(Box::new(self.condition(inner)?)), Kind::Bool.into()),
            ExprKind::Negate(inner) => self.negate(inner, span)?,
            ExprKind::Invert(inner) => self.invert(inner, span)?,
            ExprKind::Binary(Operator::Is, subject, pattern) => {
                (Expr::Any(vec![self.scoped(|this| this.matching(subject, pattern))?]), Kind::Bool.into())
            }
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, span)?,
            ExprKind::If(branches, otherwise) => {
                self.conditional(branches, otherwise.as_deref(), true, span)?
            }
            ExprKind::Case(subject, arms) => self.case(subject, arms, true, span)?,
            ExprKind::Any(clauses) => {
                (Expr::Any(self.scoped(|this| this.clauses(clauses))?), Kind::Bool.into())
            }
            ExprKind::All(clauses, test) => self.scoped(|this| {
                let mut clauses = this.clauses(clauses)?;
                clauses.push(Clause::Test(Expr::Not(Box::new(this.condition(test)?))));
                Ok((Expr::Not(Box::new(Expr::Any(clauses))), Kind::Bool.into()))
            })?,
            ExprKind::Closure(binder, seeds, step) => self.closure(binder, seeds, step, span)?,
            ExprKind::Block(statements) => self.block(statements, true)?,
            ExprKind::Quote(lines) => self.template(lines)?,
        })
    }

    /// Checks a value that may be missing, and gives the type that it has when present.
    pub(super) fn optional(&mut self, expr: &ast::Expr) -> Checked<Typed> {
        match self.expr(expr)? {
            (checked, ty) if ty.kind == Kind::Optional => Ok((checked, ty.present().clone())),
            (_, ty) => Err(self.error(expr.span, format!("this is {ty}, which is never missing"))),
        }
    }

    pub(super) fn place(&self, error: Diagnostic, span: Span) -> Diagnostic {
        error.at(&self.files.get(span.file).source, span.range())
    }

    pub(super) fn named(&self, kind: Kind, name: &str, span: Span) -> Checked<Typed> {
        Ok(constant(
            self.converter().target_name(&kind, name).map_err(|error| self.place(error, span))?,
            kind,
        ))
    }

    pub(super) fn opcode_set(&self, name: &str, span: Span) -> Checked<OpcodeTest> {
        let set = self.target.opcode_set(name).ok_or_else(|| {
            self.error(span, format!("{} has no opcode set `{name}`", self.target.info().name))
                .suggest(name, self.target.opcode_set_names())
        })?;
        Ok(OpcodeTest { opcodes: Vec::new(), sets: vec![set.clone()] })
    }

    pub(super) fn is_variable(&self, name: &str) -> bool {
        self.scope.find(name).is_some() || self.find_global(name).is_some()
    }

    fn name(&mut self, name: &str, span: Span) -> Checked<Typed> {
        if let Some(slot) = self.scope.find(name) {
            self.scope.locals[slot].used = true;
            return Ok((Expr::Local(slot), self.scope.locals[slot].ty.clone()));
        }
        if let Some(index) = self.find_global(name) {
            let global = &mut self.declared.globals[index];
            global.used = true;
            self.scope.reads.state |= global.is_state();
            let ty = global.ty.clone();
            return match global.kind {
                GlobalKind::DebugState if !self.scope.debug => {
                    Err(self.error(span, "only debug rules can see debug state"))
                }
                GlobalKind::State | GlobalKind::DebugState => Ok((Expr::State(index), ty)),
                _ => Ok((Expr::Constant(index, span), ty)),
            };
        }
        if self.target.opcode(name).is_none()
            && self.target.register(&name.to_lowercase()).is_some()
            && name.len() > 2
        {
            let error = self.error(span, format!("there is no variable or opcode `{name}`"));
            return Err(error.help(format!("the register is written `${}`", name.to_lowercase())));
        }
        if !self.routines_named(name).is_empty() {
            let error = self.error(span, format!("`{name}` is not a variable"));
            return Err(error
                .help(format!("call it with `{name}(...)`, or try a rule everywhere with `each {name}`")));
        }
        if name.starts_with(|first: char| first.is_ascii_uppercase()) || self.target.opcode(name).is_some() {
            return self.named(Kind::Opcode, name, span);
        }
        let prefixed =
            [("class", self.target.class(name).is_some()), ("subreg", self.target.subreg(name).is_some())];
        if let Some((prefix, _)) = prefixed.iter().find(|(_, exists)| *exists) {
            let error = self.error(span, format!("there is no variable `{name}`"));
            return Err(error.help(format!("the target's is written `%{prefix}.{name}`")));
        }
        let globals = self.declared.globals.iter().map(|global| global.syntax.name.text.as_str());
        let known = self.scope.locals.iter().map(|local| local.name.as_str()).chain(globals);
        Err(self.error(span, format!("there is no variable `{name}`")).suggest(name, known))
    }

    fn exprs(&mut self, exprs: &[ast::Expr]) -> Checked<(Vec<Expr>, Vec<Type>)> {
        let mut found = (Vec::with_capacity(exprs.len()), Vec::with_capacity(exprs.len()));
        exprs.iter().try_for_each(|expr| self.expr(expr).map(|typed| found.extend([typed])))?;
        Ok(found)
    }

    /// Checks expressions that must share a type.
    fn alike<'e>(&mut self, exprs: impl Iterator<Item = &'e ast::Expr>) -> Checked<(Vec<Expr>, Type)> {
        let (mut items, mut shared) = (Vec::with_capacity(exprs.size_hint().0), Type::from(Kind::Never));
        for expr in exprs {
            let (item, ty) = self.expr(expr)?;
            shared = self.join(&shared, &ty, expr.span)?;
            items.push(item);
        }
        Ok((items, shared))
    }

    pub(super) fn join(&self, so_far: &Type, ty: &Type, span: Span) -> Checked<Type> {
        so_far.join(ty).ok_or_else(|| self.mismatch(span, so_far, ty))
    }

    pub(super) fn field_of(&self, (base, ty): Typed, field: &Name) -> Checked<Typed> {
        let (index, ty) = self.field_index(&ty, field)?;
        Ok((Expr::Field(Box::new(base), index, self.is_bulky(&ty)), ty))
    }

    pub(super) fn field_index(&self, ty: &Type, field: &Name) -> Checked<(usize, Type)> {
        let missing = || self.error(field.span, format!("{ty} has no field `{}`", field.text));
        match ty.kind {
            Kind::Record(number, _) => {
                let too_early = || {
                    self.error(
                        field.span,
                        format!("the default of a field can read only an earlier record, not {ty}"),
                    )
                };
                let fields = self.declared.schema.records.get(number).ok_or_else(too_early)?;
                let index = fields.iter().position(|declared| declared.name == *field.text);
                let names = fields.iter().map(|declared| declared.name.as_str());
                index
                    .map(|index| (index, fields[index].ty.clone()))
                    .ok_or_else(|| missing().suggest(&field.text, names))
            }
            Kind::Tuple => {
                let part = field
                    .text
                    .parse()
                    .ok()
                    .and_then(|index: usize| Some((index, ty.parts.get(index)?.clone())));
                part.ok_or_else(missing)
            }
            _ => {
                let error = self.mismatch(field.span, "a record or a tuple before this field", ty);
                if matches!(ty.present().kind, Kind::Record(..) | Kind::Tuple) {
                    return Err(error);
                }
                Err(error.help(format!("there are no methods: a function is called as `{}(x)`", field.text)))
            }
        }
    }

    /// Checks an index into a list or a key of a map, and gives the type of the entries.
    pub(super) fn key(&mut self, span: Span, collection: &Type, key: &ast::Expr) -> Checked<Typed> {
        match collection.kind {
            Kind::List => Ok((self.expect(key, &Kind::Int.into())?, collection.parts[0].clone())),
            Kind::Map => Ok((self.expect(key, &collection.parts[0])?, collection.parts[1].clone())),
            _ => Err(self.mismatch(span, "a list or a map", collection)),
        }
    }

    fn collect(&mut self, item: &ast::Expr, value: Option<&ast::Expr>, query: &ast::Query) -> Checked<Typed> {
        self.scoped(|this| {
            let query = this.query(query)?;
            let (item, ty) = this.expr(item)?;
            let (into, ty) = match value.map(|value| this.expr(value)).transpose()? {
                Some((value, value_type)) => (Collection::Map(value), Type::of(Kind::Map, [ty, value_type])),
                None => (Collection::List, ty.list()),
            };
            Ok((Expr::Collect(Box::new(Collect { query, item, into })), ty))
        })
    }

    fn closure(
        &mut self,
        binder: &ast::Binder,
        seeds: &ast::Expr,
        step: &ast::Expr,
        span: Span,
    ) -> Checked<Typed> {
        let items = |this: &mut Self, expr: &ast::Expr| match this.expr(expr)? {
            (checked, ty) if matches!(ty.kind, Kind::List | Kind::Set) => Ok((checked, ty.parts[0].clone())),
            (_, ty) => Err(this.mismatch(expr.span, "a list or a set", &ty)),
        };
        let (seeds, ty) = items(self, seeds)?;
        self.scoped(|this| {
            let binder = this.bind(binder, ty.clone())?;
            let (next, found) = items(this, step)?;
            if !found.fits(&ty) {
                return Err(this.mismatch(step.span, ty.list(), &found.list()));
            }
            Ok((Expr::Closure(binder, Box::new([seeds, next]), span), Type::of(Kind::Set, [ty])))
        })
    }
}
