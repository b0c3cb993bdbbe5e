//! Checks queries: the clauses that test and bind, and the choices that are made with them.

use super::super::program::{Binder, Clause, Expr, Query, Variable};
use super::super::syntax::ast::{self, ExprKind, Name, Operator, Span};
use super::super::types::{Kind, Type};
use super::{Checked, Checker, Typed, all};

/// How much of an arm's text counts as one expression, at least.
const BYTES_PER_EXPRESSION: usize = 16;

impl Checker<'_> {
    /// The variables that the clauses bind stay in scope.
    pub(super) fn clauses(&mut self, clauses: &[ast::Clause]) -> Checked<Vec<Clause>> {
        all(clauses.iter().map(|clause| self.clause(clause)))
    }

    pub(super) fn query(&mut self, query: &ast::Query) -> Checked<Query> {
        let first = self.scope.locals.len();
        let clauses = self.clauses(&query.clauses)?;
        if let Clause::Test(_) = clauses[0] {
            let error = self.error(query.span, "a `for` must start by binding a new name");
            return Err(error.help("`x in xs` is a test when `x` already has a value"));
        }
        let slots = first..self.scope.locals.len();
        let order = query.order.iter().map(|(key, descending)| match self.expr(key)? {
            (checked, ty) if ty.is_ordered() => Ok((checked, *descending)),
            (_, ty) => Err(self.error(key.span, format!("{ty} has no order"))),
        });
        Ok(Query { span: query.span, clauses, order: all(order)?, slots })
    }

    pub(super) fn clause(&mut self, clause: &ast::Clause) -> Checked<Clause> {
        match clause {
            ast::Clause::Let(binder, value) => {
                let (value, ty) = self.expr(value)?;
                Ok(Clause::Let(self.bind(binder, ty)?, value))
            }
            ast::Clause::Some(binder, value) => {
                let (value, ty) = self.optional(value)?;
                Ok(Clause::Some(self.bind(binder, ty)?, value))
            }
            ast::Clause::Expr(expr) => match &expr.kind {
                ExprKind::Binary(Operator::Is, subject, pattern) => self.matching(subject, pattern),
                ExprKind::Binary(Operator::In, left, from) if let Some(binder) = self.new_names(left) => {
                    self.generator(&binder, from)
                }
                _ => Ok(Clause::Test(self.condition(expr)?)),
            },
        }
    }

    /// The left side of an `in` as a binder, if it holds only names that have no value yet.
    fn new_names(&self, expr: &ast::Expr) -> Option<ast::Binder> {
        match &expr.kind {
            ExprKind::Name(name)
                if !name.starts_with(|c: char| c.is_ascii_uppercase()) && !self.is_variable(name) =>
            {
                Some(ast::Binder::Name(Name { text: name.clone(), span: expr.span }))
            }
            ExprKind::Tuple(parts) => Some(ast::Binder::Tuple(
                expr.span,
                parts.iter().map(|part| self.new_names(part)).collect::<Option<_>>()?,
            )),
            _ => None,
        }
    }

    fn generator(&mut self, written: &ast::Binder, source: &ast::Expr) -> Checked<Clause> {
        let (from, ty) = self.expr(source)?;
        let item = ty.item().ok_or_else(|| self.mismatch(source.span, "a list, a set or a map", &ty))?;
        let binder = self.bind(written, item)?;
        if let (ast::Binder::Name(name), Binder::Slot(variable)) = (written, &binder) {
            self.scope.locals[variable.slot].drawn_at = Some(name.span);
        }
        Ok(match from {
            Expr::Binary(Operator::Range, bounds, span) => Clause::Count(binder, bounds, span),
            from => Clause::Draw { binder, from, entries: ty.kind == Kind::Map, span: source.span },
        })
    }

    pub(super) fn bind(&mut self, binder: &ast::Binder, ty: Type) -> Checked<Binder> {
        self.bind_as(binder, ty, false)
    }

    pub(super) fn bind_as(&mut self, binder: &ast::Binder, ty: Type, is_mutable: bool) -> Checked<Binder> {
        match binder {
            ast::Binder::Name(name) => {
                let (is_bulky, slot) = (self.is_bulky(&ty), self.scope.bind(&name.text, ty));
                self.scope.locals[slot].mutable = is_mutable;
                Ok(Binder::Slot(Variable { slot, is_mutable, is_bulky }))
            }
            ast::Binder::Tuple(_, parts) if ty.kind == Kind::Tuple && ty.parts.len() == parts.len() => {
                Ok(Binder::Tuple(
                    parts
                        .iter()
                        .zip(ty.parts.iter().cloned())
                        .map(|(part, ty)| self.bind_as(part, ty, is_mutable))
                        .collect::<Checked<_>>()?,
                ))
            }
            ast::Binder::Tuple(span, parts) => {
                Err(self.mismatch(*span, format!("a tuple of {}", parts.len()), &ty))
            }
        }
    }

    pub(super) fn conditional(
        &mut self,
        written: &[(Vec<ast::Clause>, ast::Expr)],
        otherwise: Option<&ast::Expr>,
        valued: bool,
        span: Span,
    ) -> Checked<Typed> {
        if valued && otherwise.is_none() {
            return Err(self.error(span, "an `if` that gives a value needs an `else`"));
        }
        let mut ty = Type::from(if otherwise.is_some() { Kind::Never } else { Kind::Nothing });
        let tested = written.iter().map(|(clauses, body)| (&clauses[..], body));
        let branches = tested.chain(otherwise.map(|body| (&[][..], body))).map(|(clauses, body)| {
            self.scoped(|this| Ok((this.clauses(clauses)?, this.branch(body, valued, &mut ty)?)))
        });
        Ok((Expr::If(all(branches)?), ty))
    }

    /// A `case` is an `if` whose branches compare, or match, one hidden variable.
    pub(super) fn case(
        &mut self,
        subject: &ast::Expr,
        arms: &[ast::Arm],
        valued: bool,
        span: Span,
    ) -> Checked<Typed> {
        let (value, subject_type) = self.expr(subject)?;
        self.scoped(|this| {
            let slot = this.scope.bind(&"_".into(), subject_type.clone());
            let (mut branches, mut ty) = (Vec::new(), Type::from(Kind::Never));
            for (arm, alternative) in
                arms.iter().flat_map(|arm| arm.alternatives.iter().map(move |each| (arm, each)))
            {
                let before = this.size;
                branches.push(this.scoped(|this| {
                    let mut clauses = Vec::from_iter(this.alternative(slot, alternative)?);
                    clauses.extend(this.clauses(&arm.guard)?);
                    Ok((clauses, this.branch(&arm.body, valued, &mut ty)?))
                })?);
                // Each alternative also copies texts, quotes and statements, which may hold no expression.
                let head = arm.alternatives.last().unwrap_or(alternative).span;
                let bytes = arm.body.span.end.saturating_sub(head.end) as usize;
                this.size = this.size.max(before + bytes / BYTES_PER_EXPRESSION);
            }
            branches.push((Vec::new(), Expr::Fail("no arm of this `case` fits", span)));
            let hidden = Variable { slot, is_mutable: false, is_bulky: this.is_bulky(&subject_type) };
            Ok((Expr::Block(vec![Expr::Bind(Binder::Slot(hidden), Box::new(value)), Expr::If(branches)]), ty))
        })
    }

    fn alternative(&mut self, slot: usize, written: &ast::Expr) -> Checked<Option<Clause>> {
        let subject = (Expr::Local(slot), self.scope.locals[slot].ty.clone());
        Ok(Some(match &written.kind {
            ExprKind::Name(name) if name == "_" => return Ok(None),
            ExprKind::Quote(_) => self.match_quote(subject, written)?,
            _ => {
                let operands = [subject.0, self.expect(written, &subject.1)?];
                Clause::Test(Expr::Binary(Operator::Equal, Box::new(operands), written.span))
            }
        }))
    }

    /// Checks one branch, and widens `ty` to hold its value.
    fn branch(&mut self, body: &ast::Expr, valued: bool, ty: &mut Type) -> Checked<Expr> {
        let (checked, found) = if valued { self.expr(body)? } else { self.effect(body)? };
        *ty = self.join(ty, &found, body.span)?;
        Ok(checked)
    }
}
