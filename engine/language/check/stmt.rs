//! Checks statements and strategies.

use super::super::program::{Demand, Expr, Path, Step};
use super::super::syntax::ast::{self, ExprKind, GlobalKind, Name, Operator, RoutineKind, Span, Stmt};
use super::super::types::{Bindings, Kind, Type};
use super::super::value::{Frozen, Value};
use super::{Checked, Checker, Typed};

impl Checker<'_> {
    /// A block gives the value of its last statement, if one is wanted.
    pub(super) fn block(&mut self, statements: &[Stmt], valued: bool) -> Checked<Typed> {
        self.scoped(|this| {
            let (mut steps, mut ty) = (Vec::with_capacity(statements.len()), Type::from(Kind::Nothing));
            for (index, statement) in statements.iter().enumerate() {
                let is_last = index + 1 == statements.len();
                let checked = match statement {
                    Stmt::Expr(value) if valued && is_last => this.any_expr(value),
                    other => this.statement(other),
                };
                // After a faulty `let`, every use of its name would be an error too.
                let typed = if is_last || matches!(statement, Stmt::Bind { .. }) {
                    Some(checked?)
                } else {
                    this.recover(checked)
                };
                if let Some((step, found)) = typed {
                    steps.push(step);
                    ty = found;
                }
            }
            Ok((if steps.len() == 1 { steps.remove(0) } else { Expr::Block(steps) }, ty))
        })
    }

    /// Checks an expression whose value is dropped. Its type is `never` if it does not end, else `nothing`.
    pub(super) fn effect(&mut self, expr: &ast::Expr) -> Checked<Typed> {
        match &expr.kind {
            ExprKind::Block(statements) => self.block(statements, false),
            ExprKind::If(branches, otherwise) => {
                self.conditional(branches, otherwise.as_deref(), false, expr.span)
            }
            ExprKind::Case(subject, arms) => self.case(subject, arms, false, expr.span),
            _ => {
                let before = self.scope.effects;
                match self.any_expr(expr)? {
                    (checked, ty) if ty.kind == Kind::Never => Ok((checked, ty)),
                    (checked, _) if self.scope.effects > before => Ok((checked, Kind::Nothing.into())),
                    _ => Err(self.error(expr.span, "this changes nothing, and its value is not used")),
                }
            }
        }
    }

    pub(super) fn statement(&mut self, statement: &Stmt) -> Checked<Typed> {
        let step = match statement {
            Stmt::Expr(expr) => return self.effect(expr),
            Stmt::Break(span) | Stmt::Continue(span) if !self.scope.in_loop => {
                return Err(self.error(*span, "this is outside any loop"));
            }
            Stmt::Break(_) => return Ok((Expr::Break, Kind::Never.into())),
            Stmt::Continue(_) => return Ok((Expr::Continue, Kind::Never.into())),
            Stmt::Return(span, value) => return Ok((self.leave(*span, value.as_ref())?, Kind::Never.into())),
            Stmt::Bind { mutable, binder, ty, value } => {
                let (value, ty) = match ty.as_ref().map(|ty| self.resolve_type(ty)).transpose()? {
                    Some(ty) => (self.expect(value, &ty)?, ty),
                    None => self.expr(value)?,
                };
                Expr::Bind(self.bind_as(binder, ty, *mutable)?, Box::new(value))
            }
            Stmt::Assign { place, operator, value } => self.assign(place, *operator, value)?,
            Stmt::For(query, body) => {
                self.scoped(|this| Ok(Expr::For(Box::new(this.query(query)?), this.loop_body(body)?)))?
            }
            Stmt::While(span, clauses, body) => {
                self.scoped(|this| Ok(Expr::While(this.clauses(clauses)?, this.loop_body(body)?, *span)))?
            }
            Stmt::Repeat(span, rounds, body) => {
                self.act(*span, "`repeat` runs rules")?;
                let rounds =
                    rounds.as_ref().map(|rounds| self.expect(rounds, &Kind::Int.into())).transpose()?;
                Expr::Repeat(rounds.map(Box::new), self.loop_body(body)?, *span)
            }
            Stmt::Each(rules, items) => self.each(rules, items.as_ref())?,
            Stmt::Demand { span, at_end: true, .. } => {
                return Err(self.error(*span, "`ensure` belongs at the top level of a pass"));
            }
            Stmt::Demand { span, violation, message, .. } => self.demand(*span, violation, message, false)?,
        };
        Ok((step, Kind::Nothing.into()))
    }

    pub(super) fn demand(
        &mut self,
        span: Span,
        clauses: &[ast::Clause],
        message: &ast::Expr,
        of_input: bool,
    ) -> Checked<Expr> {
        let may_act = std::mem::replace(&mut self.scope.may_act, false);
        let checked = self.scoped(|this| {
            let first = this.scope.locals.len();
            let violation = this.clauses(clauses)?;
            let locals = &mut this.scope.locals;
            let shown = |kind| (first..locals.len()).find(|&slot| locals[slot].ty.kind == kind);
            let witness = shown(Kind::Instr).or_else(|| shown(Kind::Block));
            witness.into_iter().for_each(|slot| locals[slot].used = true);
            Ok(Expr::Demand(Box::new(Demand {
                violation,
                message: this.expr(message)?.0,
                witness,
                of_input,
                span,
            })))
        });
        self.scope.may_act = may_act;
        checked
    }

    fn loop_body(&mut self, body: &[Stmt]) -> Checked<Box<Expr>> {
        let outer = std::mem::replace(&mut self.scope.in_loop, true);
        let checked = self.block(body, false);
        self.scope.in_loop = outer;
        Ok(Box::new(checked?.0))
    }

    fn leave(&mut self, span: Span, value: Option<&ast::Expr>) -> Checked<Expr> {
        let value = match (self.scope.result.clone(), value) {
            (None, _) => return Err(self.error(span, "`return` belongs in a function, an action or a `do`")),
            (Some(ty), None) if ty.kind == Kind::Nothing => Expr::Nothing,
            (Some(ty), None) => return Err(self.error(span, format!("this must return {ty}"))),
            (Some(ty), Some(value)) => self.expect(value, &ty)?,
        };
        Ok(Expr::Return(Box::new(value)))
    }

    fn each(&mut self, names: &[Name], items: Option<&ast::Expr>) -> Checked<Expr> {
        let (list, item) = match items {
            None => (None, Kind::Instr.into()),
            Some(items) => match self.expr(items)? {
                (list, ty) if matches!(ty.kind, Kind::List | Kind::Set) => {
                    (Some(Box::new(list)), ty.parts[0].clone())
                }
                (_, ty) => return Err(self.mismatch(items.span, "a list or a set", &ty)),
            },
        };
        let rules = names.iter().map(|name| self.rule_for(name, &item)).collect::<Checked<Vec<_>>>()?;
        let is_debug = |&rule: &usize| self.declared.routines[rule].syntax.is("debug");
        // Otherwise whether a debug rule fires would decide whether the next rule is tried.
        if let Some(odd) = rules.iter().position(|rule| is_debug(rule) != is_debug(&rules[0])) {
            return Err(
                self.error(names[odd].span, "debug rules and ordinary rules need an `each` of their own")
            );
        }
        self.choices.push(rules.iter().copied().zip(names.iter().map(|name| name.span)).collect());
        Ok(Expr::Each(rules, list, names[0].span))
    }

    fn rule_for(&mut self, name: &Name, item: &Type) -> Checked<usize> {
        let routines = &self.declared.routines;
        let fitting = self.routines_named(&name.text).into_iter().find(|&index| {
            let takes = matches!(&routines[index].signature.parameters[..], [ty] if ty.accepts(item, &mut Bindings::new()));
            takes && routines[index].syntax.kind == RoutineKind::Rule
        });
        let Some(index) = fitting else {
            let rules = routines.iter().filter(|routine| routine.syntax.kind == RoutineKind::Rule);
            let others = rules.map(|rule| rule.syntax.name.text.as_str()).filter(|other| name.text != *other);
            let message = format!("there is no rule `{}` that takes one {item}", name.text);
            let error = self.error(name.span, message);
            return Err(match self.routines_named(&name.text).is_empty() {
                true => error.suggest(&name.text, others),
                false => error.help("say what to try a rule on, as in `each my_rule in blocks()`"),
            });
        };
        self.call_routine(index, name)?;
        Ok(index)
    }

    fn assign(&mut self, place: &ast::Expr, operator: Option<Operator>, value: &ast::Expr) -> Checked<Expr> {
        let (path, ty) = self.path(place)?;
        let span = place.span.to(value.span);
        let checked = match operator {
            None => self.expect(value, &ty)?,
            Some(operator) => {
                let (checked, found) = self.expr(value)?;
                let result = self.result(operator, &ty, &found, span)?;
                if !result.fits(&ty) {
                    return Err(self.mismatch(span, &ty, &result));
                }
                checked
            }
        };
        Ok(Expr::Assign(Box::new(path), operator, Box::new(checked), span))
    }

    /// Checks a variable, or a part of one, that is about to be changed.
    pub(super) fn path(&mut self, place: &ast::Expr) -> Checked<(Path, Type)> {
        let (mut path, step, ty) = match &place.kind {
            ExprKind::Field(base, field) => {
                let (path, ty) = self.path(base)?;
                let (index, ty) = self.field_index(&ty, field)?;
                (path, Step::Field(index), ty)
            }
            ExprKind::Index(base, key) => {
                let (path, ty) = self.path(base)?;
                let (key, ty) = self.key(base.span, &ty, key)?;
                (path, Step::Key(key, Value::empty(&ty).map(Frozen::new)), ty)
            }
            _ => return self.variable(place),
        };
        path.steps.push(step);
        Ok((path, ty))
    }

    fn variable(&mut self, place: &ast::Expr) -> Checked<(Path, Type)> {
        let (is_state, slot, ty) = match self.expr(place)? {
            (Expr::Local(slot), ty) if self.scope.locals[slot].mutable => (false, slot, ty),
            (Expr::State(index), ty) => (true, index, ty),
            _ => return Err(self.error(place.span, "only state and a `var` can be changed")),
        };
        self.scope.effects += 1;
        if is_state {
            self.act(place.span, "this changes state")?;
            if self.scope.debug && self.declared.globals[slot].kind != GlobalKind::DebugState {
                return Err(self.error(place.span, "a debug rule can change only `debug state`"));
            }
        }
        Ok((Path { is_state, slot, steps: Vec::new() }, ty))
    }
}
