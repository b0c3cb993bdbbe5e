//! Compiles clauses. A generator is a loop, and a clause that fails jumps back to the nearest one.

use super::super::program::{Binder, Clause, Collect, Collection, Expr, Query};
use super::super::syntax::ast::{Operator, Span};
use super::super::value::Value;
use super::builder::{Builder, Dest, Role};
use super::{Action, Label, Register};

impl<'p> Builder<'p> {
    /// Goes on with the variables of a solution, or to `none`. Gives the label that looks for the next solution.
    pub fn solve(&mut self, clauses: &'p [Clause], none: Label) -> Label {
        let mut retry = none;
        for (index, clause) in clauses.iter().enumerate() {
            match clause {
                Clause::Test(test) => self.test(test, retry),
                Clause::Let(binder, value) => self.bind_value(binder, value),
                Clause::Some(binder, value) => {
                    let out = self.fresh(Role::Temporary);
                    self.expr(value, Dest::present(out, retry));
                    self.bind(binder, out);
                }
                Clause::Match(subject, patterns, _) => self.matches(subject, patterns, retry),
                Clause::Count(binder, bounds, span) => {
                    let (counter, number) = (self.fresh(Role::Kept), self.fresh(Role::Kept));
                    self.expr(&bounds[0], Dest::to(counter));
                    let end = self.kept(&bounds[1]);
                    let again = self.label();
                    self.place(again);
                    self.emit(Action::Count, &[counter, end], Dest::present(number, retry), *span);
                    retry = again;
                    self.bind(binder, number);
                }
                Clause::Draw { binder, from, entries, span } => {
                    let selected = self.select(binder, from, clauses.get(index + 1));
                    let from = selected.unwrap_or_else(|| self.kept(from));
                    retry = self.draw(binder, from, *entries, retry, *span);
                }
            }
        }
        retry
    }

    /// The same, in the query's order. Without one, a clause sees what earlier visits changed.
    pub fn visit(&mut self, query: &'p Query, none: Label) -> Label {
        if query.order.is_empty() {
            return self.solve(&query.clauses, none);
        }
        let (rows, all_found) = (self.empty(Action::List), self.label());
        let retry = self.solve(&query.clauses, all_found);
        let mut row = self.operands(query.order.iter().map(|key| &key.0));
        // A query with no variables still has a row for each solution.
        let width = query.slots.len().max(1);
        row.extend_from_slice(&self.scope.variables[query.slots.clone()]);
        row.extend(query.slots.is_empty().then(|| self.literal(())));
        self.add(Action::Append, rows, &row, query.span);
        self.jump(retry);

        self.place(all_found);
        let sorted = self.fresh(Role::Kept);
        let descending = query.order.iter().map(|key| key.1).collect();
        self.derive(Action::Sort(descending, width as u32), &[rows], Dest::to(sorted), query.span, true);
        let (counter, again) = (self.counter(), self.label());
        self.place(again);
        for (slot, &was) in (query.slots.start..).zip(&row[query.order.len()..]) {
            let own = self.fresh(Role::Kept);
            self.may_share(own, &[was]);
            self.emit(Action::Next, &[sorted, counter], Dest::present(own, none), query.span);
            if query.slots.contains(&slot) {
                self.settle(own);
                self.scope.variables[slot] = own;
            }
        }
        again
    }

    pub fn collect(&mut self, Collect { query, item, into }: &'p Collect, dest: Dest) {
        let (done, end) = (self.label(), self.label());
        let (start, add, value) = match into {
            Collection::List => (Action::List, Action::Append, None),
            Collection::Map(value) => (Action::Map, Action::Insert, Some(value)),
            Collection::First => {
                self.visit(query, done);
                self.expr(item, dest);
                self.jump(end);
                self.place(done);
                self.constant(Value::NONE, dest);
                return self.place(end);
            }
        };
        let result = self.empty(start);
        let retry = self.visit(query, done);
        let entry = self.operands(std::iter::once(item).chain(value));
        self.add(add, result, &entry, query.span);
        self.jump(retry);
        self.place(done);
        self.copy(result, dest);
    }

    /// The least set that holds the seeds and, with each member, what the step gives for it.
    pub fn closure(&mut self, binder: &Binder, [seeds, step]: &'p [Expr; 2], dest: Dest, span: Span) {
        let (members, done) = (self.empty(Action::Map), self.label());
        self.cell(members).is_bulky = binder.is_bulky();
        let seeds = self.operand(seeds);
        self.emit(Action::Absorb, &[members, seeds], Dest::DROP, span);
        let again = self.draw(binder, members, false, done, span);
        let found = self.operand(step);
        self.emit(Action::Absorb, &[members, found], Dest::DROP, span);
        self.jump(again);
        self.place(done);
        self.copy(members, dest);
    }

    /// A register that starts at zero.
    pub fn counter(&mut self) -> Register {
        let counter = self.fresh(Role::Kept);
        self.constant(0_i64.into(), Dest::to(counter));
        counter
    }

    /// Starts a loop that fills `out` with each item of a collection, given with a counter. Gives the label of the next turn.
    pub fn go_through(&mut self, inputs: [Register; 2], out: Register, done: Label, span: Span) -> Label {
        let (again, body) = (self.label(), self.label());
        self.emit(Action::First, &inputs, Dest::present(out, done), span);
        self.jump(body);
        self.place(again);
        self.emit(Action::Next, &inputs, Dest::present(out, done), span);
        self.place(body);
        again
    }

    /// In `entry in FACT, entry.field == opcode`, only the entries that name the opcode need to be converted.
    fn select(&mut self, binder: &Binder, from: &Expr, next: Option<&Clause>) -> Option<Register> {
        let (
            Binder::Slot(entry),
            Expr::Constant(global, span),
            Clause::Test(Expr::Binary(Operator::Equal, sides, _)),
        ) = (binder, from, next?)
        else {
            return None;
        };
        let [Expr::Field(base, field, _), Expr::Local(key)] = &**sides else { return None };
        let fact = self.program.globals[*global].deferred.as_ref()?;
        let fits = matches!(**base, Expr::Local(slot) if slot == entry.slot && slot != *key)
            && self.cell(self.scope.variables[*key]).role != Role::Mutable;
        (fits && fact.can_select_by(*field, &self.program.schema)).then(|| {
            let entries = self.fresh(Role::Kept);
            self.emit(Action::Fact(*global as u32), &[self.scope.variables[*key]], Dest::to(entries), *span);
            entries
        })
    }

    fn draw(&mut self, binder: &Binder, from: Register, entries: bool, done: Label, span: Span) -> Label {
        let (counter, item) = (self.fresh(Role::Kept), self.fresh(Role::Temporary));
        let again = self.go_through([from, counter], item, done, span);
        let parts = if let (Binder::Tuple(parts), true) = (binder, entries) { Some(parts) } else { None };
        if parts.map_or(binder, |parts| &parts[0]).is_bulky() {
            self.may_share(item, &[from]);
        }
        if !entries {
            self.bind(binder, item);
            return again;
        }
        let value = self.fresh(Role::Temporary);
        let is_bulky = parts.map_or(binder, |parts| &parts[1]).is_bulky();
        self.derive(Action::Current, &[from, counter], Dest::to(value), span, is_bulky);
        if let Some(parts) = parts {
            self.bind(&parts[0], item);
            self.bind(&parts[1], value);
        } else {
            let pair = self.fresh(Role::Temporary);
            self.derive(Action::List, &[item, value], Dest::to(pair), span, true);
            self.bind(binder, pair);
        }
        again
    }

    fn empty(&mut self, action: Action) -> Register {
        let collection = self.fresh(Role::Temporary);
        self.emit(action, &[], Dest::to(collection), Span::default());
        collection
    }

    fn add(&mut self, action: Action, collection: Register, values: &[Register], span: Span) {
        self.may_share(collection, values);
        self.emit(action, &[&[collection], values].concat(), Dest::DROP, span);
    }
}
