//! Evaluates expressions, and changes variables.

use std::mem::take;

use super::super::program::{Binder, Expr, Path, Step};
use super::super::syntax::ast::{Operator, Span};
use super::super::value::{List, Map, Value};
use super::{Flow, Machine, Stop, operator};
use crate::diagnostic::Diagnostic;

impl<'a> Machine<'a> {
    /// The commonest cases are handled here, so that they need no call.
    #[inline(always)]
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Flow {
        match expr {
            Expr::Local(slot) => Ok(self.stack[self.base + slot].clone()),
            Expr::Value(value) => Ok(value.clone()),
            _ => self.compound(expr),
        }
    }

    #[inline]
    pub(super) fn test(&mut self, expr: &'a Expr) -> Flow<bool> {
        Ok(self.eval(expr)?.is_true())
    }

    fn compound(&mut self, expr: &'a Expr) -> Flow {
        match expr {
            Expr::Nothing => Ok(Value::None),
            Expr::Local(_) | Expr::Value(_) => unreachable!("`eval` handles these"),
            Expr::State(index) => Ok(self.state[*index].clone()),
            Expr::Constant(index, span) => self.constant(*index, *span).cloned(),
            Expr::List(items) => Ok(self.eval_all(items)?.into()),
            Expr::Map(entries) => self.map(entries),
            Expr::Format(pieces) => self.format(pieces),
            Expr::Field(base, index) => self.inspect(base, |record| record.list()[*index].clone()),
            Expr::Index(operands, span) => self.index(&operands[0], &operands[1], *span),
            Expr::Unwrap(inner, span) => match self.eval(inner)? {
                Value::None => Err(self.fail(Diagnostic::error("this value is missing"), *span)),
                value => Ok(value),
            },
            Expr::Not(inner) => Ok((!self.test(inner)?).into()),
            Expr::Binary(operator, operands, span) => {
                self.binary(*operator, &operands[0], &operands[1], *span)
            }
            Expr::HasOpcode(opcode, test) => Ok(test.admits(self.eval(opcode)?.opcode()).into()),
            Expr::Call(routine, arguments, span) => self.call(*routine, arguments, *span),
            Expr::Native(native, arguments, span) => self.native(*native, arguments, *span),
            Expr::Update(native, path, arguments, span) => self.update(*native, path, arguments, *span),
            Expr::Collect(collect) => self.collect(collect),
            Expr::Any(clauses) => Ok(self.holds(clauses)?.into()),
            Expr::Closure(binder, operands, span) => self.closure(binder, &operands[0], &operands[1], *span),
            Expr::Template(drafts) => self.template(drafts),
            Expr::If(branches) => {
                for (clauses, body) in branches {
                    if self.holds(clauses)? {
                        return self.eval(body);
                    }
                }
                Ok(Value::None)
            }
            Expr::Block(steps) => steps.iter().try_fold(Value::None, |_, step| self.eval(step)),
            Expr::Bind(binder, value) => {
                let value = self.eval(value)?;
                self.bind(binder, value);
                Ok(Value::None)
            }
            Expr::Assign(path, operator, value, span) => {
                self.assign(path, *operator, value, *span).map(Value::from)
            }
            Expr::For(query, body) => self.for_loop(query, body).map(Value::from),
            Expr::While(clauses, body, span) => self.while_loop(clauses, body, *span).map(Value::from),
            Expr::Repeat(rounds, body, span) => self.repeat(rounds.as_deref(), body, *span).map(Value::from),
            Expr::Each(rules, items, span) => self.each(rules, items.as_deref(), *span).map(Value::from),
            Expr::Demand(demand) => self.demand(demand).map(Value::from),
            Expr::Fail(message, span) => Err(self.fail(Diagnostic::error(*message), *span)),
            Expr::Break => Err(Stop::Break),
            Expr::Continue => Err(Stop::Continue),
            Expr::Return(value) => {
                self.returned = self.eval(value)?;
                Err(Stop::Return)
            }
        }
    }

    /// Looks at a value without taking a share of it, if it is a variable.
    #[inline]
    fn inspect<T>(&mut self, expr: &'a Expr, look: impl FnOnce(&Value) -> T) -> Flow<T> {
        Ok(match expr {
            Expr::Local(slot) => look(&self.stack[self.base + slot]),
            Expr::State(index) => look(&self.state[*index]),
            Expr::Value(value) => look(value),
            Expr::Constant(index, span) => look(self.constant(*index, *span)?),
            _ => look(&self.compound(expr)?),
        })
    }

    pub(super) fn eval_all(&mut self, exprs: &'a [Expr]) -> Flow<List> {
        let mut values = List::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.eval(expr)?);
        }
        Ok(values)
    }

    #[inline]
    pub(super) fn bind(&mut self, binder: &Binder, value: Value) {
        match binder {
            Binder::Slot(slot) => self.stack[self.base + slot] = value,
            Binder::Tuple(parts) => {
                parts.iter().zip(value.list()).for_each(|(part, value)| self.bind(part, value.clone()))
            }
        }
    }

    #[inline(never)]
    fn map(&mut self, entries: &'a [(Expr, Expr)]) -> Flow {
        let entries = entries.iter().map(|(key, value)| Ok((self.eval(key)?, self.eval(value)?)));
        Ok(entries.collect::<Flow<Map>>()?.into())
    }

    #[inline(never)]
    fn format(&mut self, pieces: &'a [Expr]) -> Flow {
        Ok(self.eval_all(pieces)?.iter().map(|piece| self.show(piece)).collect::<String>().into())
    }

    #[inline(never)]
    fn index(&mut self, base: &'a Expr, key: &'a Expr, span: Span) -> Flow {
        let key = self.eval(key)?;
        let found = self.inspect(base, |collection| match collection {
            Value::Map(map) => Ok(map.0.get(&key).cloned().unwrap_or_default()),
            list => position(list.list(), &key).map(|index| list.list()[index].clone()),
        })?;
        found.map_err(|error| self.fail(error, span))
    }

    #[inline(never)]
    fn binary(&mut self, operator: Operator, left: &'a Expr, right: &'a Expr, span: Span) -> Flow {
        let left = self.eval(left)?;
        match operator {
            Operator::And if !left.is_true() => Ok(left),
            Operator::Or if left.is_true() => Ok(left),
            Operator::Default if !left.is_none() => Ok(left),
            Operator::And | Operator::Or | Operator::Default => self.eval(right),
            _ => {
                let result = self.inspect(right, |right| operator::apply(operator, left, right))?;
                result.map_err(|message| self.fail(Diagnostic::error(message), span))
            }
        }
    }

    #[inline(never)]
    fn assign(
        &mut self,
        path: &'a Path,
        operator: Option<Operator>,
        value: &'a Expr,
        span: Span,
    ) -> Flow<()> {
        let value = self.eval(value)?;
        let keys = self.keys(path)?;
        let assigned = self.reach(path, &keys, operator.is_none()).and_then(|place| {
            *place = match operator {
                Some(operator) => {
                    operator::apply(operator, take(place), &value).map_err(Diagnostic::error)?
                }
                None => value,
            };
            Ok(())
        });
        assigned.map_err(|error| self.fail(error, span))
    }

    pub(super) fn keys(&mut self, path: &'a Path) -> Flow<List> {
        let mut keys = List::new();
        for step in &path.steps {
            if let Step::Key(key, _) = step {
                keys.push(self.eval(key)?);
            }
        }
        Ok(keys)
    }

    /// Finds a part of a variable. If it is about to be overwritten, a missing last key needs no first value.
    pub(super) fn reach(
        &mut self,
        path: &Path,
        keys: &[Value],
        overwrite: bool,
    ) -> Result<&mut Value, Diagnostic> {
        let mut place =
            if path.is_state { &mut self.state[path.slot] } else { &mut self.stack[self.base + path.slot] };
        let mut keys = keys.iter();
        for (index, step) in path.steps.iter().enumerate() {
            place = match step {
                Step::Field(field) => &mut place.list_mut()[*field],
                Step::Key(_, empty) => {
                    let key = keys.next().expect("each such step has its key");
                    if let Value::List(list) = place {
                        let index = position(list, key)?;
                        &mut place.list_mut()[index]
                    } else if empty.is_some() || (overwrite && index + 1 == path.steps.len()) {
                        place
                            .map_mut()
                            .entry(key.clone())
                            .or_insert_with(|| empty.clone().unwrap_or_default())
                    } else {
                        place
                            .map_mut()
                            .get_mut(key)
                            .ok_or_else(|| Diagnostic::error("the map has no such key"))?
                    }
                }
            };
        }
        Ok(place)
    }
}

fn position(list: &[Value], index: &Value) -> Result<usize, Diagnostic> {
    let found = usize::try_from(index.int()).ok().filter(|&index| index < list.len());
    found.ok_or_else(|| {
        Diagnostic::error(format!("there is no item {} in a list of {}", index.int(), list.len()))
    })
}
