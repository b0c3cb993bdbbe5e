//! Solves clauses, with backtracking, and gathers their solutions.

use std::cmp::Ordering;

use super::super::program::{Binder, Clause, Collect, Collection, Expr, Query};
use super::super::syntax::ast::Span;
use super::super::value::{List, Map, Value};
use super::{Flow, Machine};

/// Is called with each solution's variables bound, and says whether to stop there.
type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Machine<'a>) -> Flow<bool>;

impl<'a> Machine<'a> {
    /// Whether the clauses have a solution. If so, the variables are left bound to the first.
    #[inline]
    pub(super) fn holds(&mut self, clauses: &'a [Clause]) -> Flow<bool> {
        match clauses {
            [] => Ok(true),
            [Clause::Test(test)] => self.test(test),
            _ => self.solve(clauses, &mut |_| Ok(true)),
        }
    }

    /// Visits the solutions in the query's order. Without one, a clause sees what earlier visits changed.
    pub(super) fn visit(&mut self, query: &'a Query, visit: Visit<'_, 'a>) -> Flow<()> {
        if query.order.is_empty() {
            return self.solve(&query.clauses, visit).map(drop);
        }
        let slots = self.base + query.slots.start..self.base + query.slots.end;
        // A row holds one solution's keys and then its variables.
        let (mut rows, keys) = (Vec::new(), query.order.len());
        self.solve(&query.clauses, &mut |this| {
            for (key, _) in &query.order {
                rows.push(this.eval(key)?);
            }
            rows.extend_from_slice(&this.stack[slots.clone()]);
            Ok(false)
        })?;
        let mut sorted: Vec<_> = rows.chunks(keys + slots.len()).collect();
        sorted.sort_by(|one, other| {
            let pairs = query.order.iter().zip(one.iter().zip(*other));
            let mut orders =
                pairs.map(|((_, descending), (a, b))| if *descending { b.cmp(a) } else { a.cmp(b) });
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        for row in sorted {
            self.stack[slots.clone()].clone_from_slice(&row[keys..]);
            if visit(self)? {
                break;
            }
        }
        Ok(())
    }

    /// The answer is whether a visit said to stop.
    fn solve(&mut self, mut clauses: &'a [Clause], visit: Visit<'_, 'a>) -> Flow<bool> {
        while let [clause, rest @ ..] = clauses {
            let holds = match clause {
                Clause::Test(test) => self.test(test)?,
                Clause::Let(binder, value) | Clause::Some(binder, value) => match self.eval(value)? {
                    Value::None if matches!(clause, Clause::Some(..)) => false,
                    value => {
                        self.bind(binder, value);
                        true
                    }
                },
                Clause::Match(subject, patterns) => match self.eval(subject)? {
                    Value::Instr(id) => self.matches(id, patterns)?,
                    _ => false,
                },
                Clause::Count(binder, bounds, span) => {
                    let numbers = self.eval(&bounds[0])?.int()..self.eval(&bounds[1])?.int();
                    return self.draw(binder, numbers.map(Value::Int), rest, *span, visit);
                }
                Clause::Draw { binder, from, entries, span } => {
                    return match self.eval(from)? {
                        Value::Map(map) if *entries => {
                            let entries =
                                map.0.iter().map(|(key, value)| (key.clone(), value.clone()).into());
                            self.draw(binder, entries, rest, *span, visit)
                        }
                        Value::Map(set) => self.draw(binder, set.0.keys().cloned(), rest, *span, visit),
                        list => self.draw(binder, list.list().iter().cloned(), rest, *span, visit),
                    };
                }
            };
            if !holds {
                return Ok(false);
            }
            clauses = rest;
        }
        visit(self)
    }

    fn draw(
        &mut self,
        binder: &Binder,
        items: impl Iterator<Item = Value>,
        rest: &'a [Clause],
        span: Span,
        visit: Visit<'_, 'a>,
    ) -> Flow<bool> {
        for item in items {
            self.step(span)?;
            self.bind(binder, item);
            if self.solve(rest, visit)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline(never)]
    pub(super) fn collect(&mut self, Collect { query, item, into }: &'a Collect) -> Flow {
        let (mut items, mut entries) = (List::new(), Map::default());
        self.visit(query, &mut |this| {
            let item = this.eval(item)?;
            match into {
                Collection::Map(value) => _ = entries.insert(item, this.eval(value)?),
                _ => items.push(item),
            }
            Ok(matches!(into, Collection::First))
        })?;
        Ok(match into {
            Collection::List => items.into(),
            Collection::Map(_) => entries.into(),
            Collection::First => items.pop().into(),
        })
    }

    /// The least set that holds the seeds and, with each member, what `step` gives for it.
    #[inline(never)]
    pub(super) fn closure(&mut self, binder: &Binder, seeds: &'a Expr, step: &'a Expr, span: Span) -> Flow {
        let (mut members, mut found, mut done) = (Map::default(), self.eval(seeds)?, 0);
        loop {
            members.extend(found.items().map(|item| (item.clone(), Value::None)));
            let Some((member, _)) = members.get_index(done) else { return Ok(members.into()) };
            self.step(span)?;
            self.bind(binder, member.clone());
            (found, done) = (self.eval(step)?, done + 1);
        }
    }
}
