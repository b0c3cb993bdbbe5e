//! What each operation does. It has a small function of its own, so the loop that runs them is a few instructions.

use std::mem::{forget, replace, take};

use super::super::builtins::Native;
use super::super::compile::{Action, Label, NOWHERE, Op, Site, UNPACKED};
use super::super::facts::Converter;
use super::super::program::Step;
use super::super::syntax::ast::Operator;
use super::super::value::{Frozen, List, Map, Object, Value, push};
use super::sort::sort;
use super::{Machine, operator, path, template};
use crate::diagnostic::Diagnostic;

/// Why the loop has stopped.
#[derive(Default)]
pub enum Pause {
    #[default]
    Halted,
    /// The operation is a call that has not been linked to its unit.
    Unlinked,
    /// The operation has not run, since the limits must be looked at first.
    Spent,
    Failed(Diagnostic),
}

/// What an operation gives: the next one to run.
pub type Flow = Result<Label, Diagnostic>;

impl Machine<'_> {
    /// Gives the operation that ran last.
    #[inline(never)]
    pub(super) fn execute(&mut self, ops: &[Op], registers: &mut [Value], at: Label) -> (Label, Pause) {
        let mut op = &ops[at as usize];
        while let Some(next) = ops.get((op.run)(self, registers, op) as usize) {
            op = next;
        }
        (ops.element_offset(op).unwrap_or_default() as Label, take(&mut self.pause))
    }

    /// Runs the body of an operation.
    #[inline(always)]
    pub fn attempt(&mut self, body: impl FnOnce(&mut Self) -> Flow) -> Label {
        match body(self) {
            Ok(next) => next,
            Err(error) => self.fail(error),
        }
    }

    #[cold]
    #[inline(never)]
    fn fail(&mut self, error: Diagnostic) -> Label {
        self.stop(Pause::Failed(error))
    }

    #[inline(always)]
    fn stop(&mut self, pause: Pause) -> Label {
        // While the machine runs, the old one is `Halted`.
        forget(replace(&mut self.pause, pause));
        NOWHERE
    }

    /// Runs what counts as a step.
    #[inline(always)]
    fn step(&mut self, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if self.spend() { body(self) } else { Ok(self.stop(Pause::Spent)) }
    }

    /// Counts a step, unless the limits must be looked at first.
    #[inline(always)]
    fn spend(&mut self) -> bool {
        self.fuel.checked_sub(1).inspect(|&fuel| self.fuel = fuel).is_some()
    }

    /// One turn of a generator over a collection, whose counter is its second input.
    #[inline(always)]
    fn turn(&mut self, registers: &mut [Value], site: &Site, index: usize) -> Flow {
        let Some(item) = site.input(registers, 0).item(index) else { return Ok(site.otherwise) };
        if !self.spend() {
            return Ok(self.stop(Pause::Spent));
        }
        let item = item.clone();
        Ok(advance(registers, site, 1, index as i64, item))
    }
}

/// A `match` on an action whose arms are functions. An arm gives the next operation, and may use `?`.
macro_rules! functions {
    ($action:expr, |$machine:ident, $registers:ident, $site:ident| $($pattern:pat $(if $guard:expr)? => $body:expr,)*) => {{
        #[allow(unused_variables, unreachable_code, clippy::diverging_sub_expression)]
        let run: Native = match $action {
            Action::Native(builtin) => builtin.run,
            $($pattern $(if $guard)? => |machine, $registers, op| {
                let $pattern = op.action else { mismatched() };
                let $site = &op.site;
                machine.attempt(#[inline(always)] |$machine| Ok($body))
            },)*
        };
        run
    }};
}

#[cold]
fn mismatched() -> ! {
    unreachable!("an operation has the function of its action")
}

pub fn function_of(action: &Action, inputs: usize) -> Native {
    functions! { *action, |machine, registers, site|
        Action::Copy => {
            let value = site.take(registers, 0);
            site.finish(registers, value)
        },
        Action::Release => {
            site.inputs.iter().for_each(|&register| registers[register as usize] = Value::NONE);
            site.next
        },
        Action::Clear => site.give(registers, Value::NONE),
        Action::Field(index) => {
            let field = site.input(registers, 0).list()[index as usize].clone();
            site.finish(registers, field)
        },
        Action::Unpack(ref fields) if inputs == 3 => unpack::<2>(fields, registers, site),
        Action::Unpack(ref fields) if inputs == 4 => unpack::<3>(fields, registers, site),
        Action::Unpack(ref fields) => unpack::<UNPACKED>(fields, registers, site),
        Action::Index => index(registers, site)?,
        Action::Equal => site.branch(operator::equal(site.input(registers, 0), site.input(registers, 1))),
        Action::InRange => {
            let range = site.input(registers, 1).int()..site.input(registers, 2).int();
            site.branch(site.input(registers, 0).try_get().is_some_and(|number: i64| range.contains(&number)))
        },
        Action::Binary(Operator::In) => operator::test(registers, site, operator::contains),
        Action::Binary(Operator::NotIn) => operator::test(registers, site, |a, b| !operator::contains(a, b)),
        Action::Binary(Operator::Less) => operator::test(registers, site, |a, b| operator::compare(a, b).is_lt()),
        Action::Binary(Operator::LessOrEqual) => operator::test(registers, site, |a, b| operator::compare(a, b).is_le()),
        Action::Binary(Operator::Greater) => operator::test(registers, site, |a, b| operator::compare(a, b).is_gt()),
        Action::Binary(Operator::GreaterOrEqual) => operator::test(registers, site, |a, b| operator::compare(a, b).is_ge()),
        Action::Binary(Operator::Add) => operator::apply(Operator::Add, registers, site)?,
        Action::Binary(Operator::Subtract) => operator::apply(Operator::Subtract, registers, site)?,
        Action::Binary(Operator::Multiply) => operator::apply(Operator::Multiply, registers, site)?,
        Action::Binary(operator) => operator::apply(operator, registers, site)?,
        Action::HasOpcode(ref test) => {
            let is_among = test.admits(site.input(registers, 0).get());
            site.finish(registers, is_among.into())
        },

        Action::List if inputs == 0 => site.give(registers, Value::empty_list()),
        Action::List if inputs == 1 => make_list::<1>(registers, site),
        Action::List if inputs == 2 => make_list::<2>(registers, site),
        Action::List if inputs == 3 => make_list::<3>(registers, site),
        Action::List if inputs == 4 => make_list::<4>(registers, site),
        Action::List => {
            let items = (0..).zip(&site.inputs).map(|(input, &it)| site.take_from(&mut registers[it as usize], input));
            let list = Value::made(|| Object::List(List::from_vec(items.collect())));
            site.give(registers, list)
        },
        Action::Map => {
            let pairs = (0..site.inputs.len()).step_by(2);
            let map: Map = pairs.map(|at| (site.take(registers, at), site.take(registers, at + 1))).collect();
            site.give(registers, map.into())
        },
        Action::Format => {
            let mut text = String::with_capacity(64);
            site.all(registers).for_each(|piece| machine.write(piece, &mut text));
            site.give(registers, operator::bounded(text.into())?)
        },
        Action::Append if inputs == 2 => {
            let item = site.take(registers, 1);
            let items = site.input_mut(registers, 0).list_mut();
            push(items, item);
            operator::within_limit(items.len()).map(|()| site.next)?
        },
        Action::Append => {
            for input in 1..site.inputs.len() {
                let item = site.take(registers, input);
                let items = site.input_mut(registers, 0).list_mut();
                push(items, item);
                operator::within_limit(items.len())?;
            }
            site.next
        },
        Action::Insert => {
            let (key, value) = (site.take(registers, 1), site.take(registers, 2));
            let map = site.input_mut(registers, 0).map_mut();
            map.insert(key, value);
            operator::within_limit(map.size()).map(|()| site.next)?
        },
        Action::Absorb => {
            let found = site.input(registers, 1).clone();
            let members = site.input_mut(registers, 0).map_mut();
            members.extend(found.items().map(|item| (item.clone(), Value::NONE)));
            operator::within_limit(members.size()).map(|()| site.next)?
        },
        Action::Assign(ref path, None) if matches!(path[..], [Step::Field(_)]) => {
            let value = site.take(registers, 1);
            replace(path::only_field(path, site.input_mut(registers, 0)), value).drop_then(site.next)
        },
        Action::Extract(ref path) if matches!(path[..], [Step::Field(_)]) => {
            let part = take(path::only_field(path, site.input_mut(registers, 0)));
            site.finish(registers, part)
        },
        Action::Assign(ref path, operator) => path::assign(path, operator, registers, site)?,
        Action::Extract(ref path) => {
            let part = path::extract(path, registers, site)?;
            site.finish(registers, part)
        },

        Action::First => {
            // The register may hold what it was last used for.
            let old = replace(site.input_mut(registers, 1), 0_i64.into());
            old.drop_then(machine.turn(registers, site, 0)?)
        },
        Action::Next => machine.turn(registers, site, site.input(registers, 1).int() as usize)?,
        Action::Current => {
            let value = site.input(registers, 0).map().entries()[site.input(registers, 1).int() as usize - 1].1.clone();
            site.finish(registers, value)
        },
        Action::Count => match site.input(registers, 0).int() {
            number if number >= site.input(registers, 1).int() => site.otherwise,
            number => machine.step(|_| Ok(advance(registers, site, 0, number, number.into())))?,
        },
        Action::Sort(ref descending, width) => {
            let sorted = sort(descending, site.take(registers, 0).list(), width as usize);
            site.give(registers, sorted)
        },
        Action::Step => machine.step(|_| Ok(site.next))?,

        Action::Match(ref pattern) => site.branch(machine.matches(pattern, registers, site)),
        Action::MatchOutline(outline) => site.branch(machine.has_outline(outline, registers, site)),
        Action::Following => site.finish(registers, machine.function().next_code(site.input(registers, 0).get()).into()),
        Action::SameOperand => {
            let [one, other] = [0, 1].map(|input| machine.operand(site.input(registers, input)).ok());
            site.branch(one.zip(other).is_some_and(|(one, other)| crate::rewrite::same_content(&one, &other)))
        },
        Action::StartDraft(flags) => site.give(registers, template::start_draft(flags, site.input(registers, 0).get())),
        Action::AddOperand(flags) => machine.add_operand(flags, registers, site).map(|()| site.next)?,
        Action::FinishDraft => (machine.finish_draft(registers, site)?, site.next).1,
        Action::Flatten => site.finish(registers, template::flatten(site.all(registers))?),

        Action::Call(_) => machine.stop(Pause::Unlinked),
        Action::Enter(ref callee) => machine.step(#[inline(always)] |machine| machine.call(callee, registers, site))?,
        Action::EnterPlain(ref callee) if inputs == 2 =>
            machine.step(#[inline(always)] |machine| machine.call_plain::<1>(callee, registers, site))?,
        Action::EnterPlain(ref callee) if inputs == 4 =>
            machine.step(#[inline(always)] |machine| machine.call_plain::<2>(callee, registers, site))?,
        Action::EnterPlain(ref callee) if inputs == 6 =>
            machine.step(#[inline(always)] |machine| machine.call_plain::<3>(callee, registers, site))?,
        Action::EnterPlain(ref callee) if inputs == 8 =>
            machine.step(#[inline(always)] |machine| machine.call_plain::<4>(callee, registers, site))?,
        Action::EnterPlain(ref callee) => machine.step(#[inline(always)] |machine| machine.call_plain::<0>(callee, registers, site))?,
        Action::ReturnPlain => machine.leave_plain(registers, site),
        Action::Return => machine.leave(registers, site),
        Action::Recall(routine) => match machine.cache.get(routine, site.all(registers)).cloned() {
            Some(known) => site.give(registers, known),
            None => site.otherwise,
        },
        Action::Remember(routine) => {
            machine.cache.insert(routine, site.all(registers).skip(1), site.input(registers, 0).clone());
            site.next
        },
        Action::Load(index) => {
            let known = machine.program.globals[index as usize].value.get();
            if let Some(value) = known.filter(|_| site.input(registers, 0).is_none()) {
                *site.input_mut(registers, 0) = value.value();
            }
            if known.is_none() {
                machine.start_constant()?;
            }
            site.branch(known.is_some())
        },
        Action::Settle(index) => {
            machine.end_constant();
            _ = machine.program.globals[index as usize].value.set(Frozen::new(site.input(registers, 0).clone()));
            site.next
        },
        Action::Fact(index) => {
            let fact = machine.program.globals[index as usize].deferred.as_ref().expect("the checker has deferred it");
            let converter = Converter::new(machine.target, &machine.program.schema);
            let value = match site.all(registers).next().map(Value::try_get) {
                Some(Some(key)) => fact.select(key, converter)?,
                Some(None) => List::new().into(),
                None => fact.whole(converter)?,
            };
            site.finish(registers, value)
        },

        Action::Candidates(ref rules) => site.give(registers, machine.candidates(rules)),
        Action::MayFire(rule) => site.branch(machine.may_fire(rule, site.input(registers, 0))),
        Action::Commit(rule) => machine.commit(rule as usize, registers, site),
        Action::Committed => machine.committed(site),
        Action::Firings => site.give(registers, (machine.fired[usize::from(machine.in_debug)] as i64).into()),
        Action::StartClock => (machine.start_clock(), site.next).1,
        Action::StopClock(rule) => (machine.stop_clock(rule as usize), site.next).1,
        Action::Explain(ref miss) => {
            machine.explain(miss, &machine.subject(registers), site.all(registers));
            site.next
        },

        Action::Unsettled => return Err(machine.unsettled(site.input(registers, 0).int() as u64)),
        Action::Fail(ref message) => return Err(Diagnostic::error(&**message)),
        Action::Violated { of_input } => {
            let witness = site.all(registers).nth(1).cloned().unwrap_or_else(|| machine.subject(registers));
            (machine.has_refused, machine.is_fault_of_input) = (true, of_input);
            let error = Diagnostic::error(format!("{}: {}", machine.program.name, site.input(registers, 0).text()));
            return Err(machine.point_at(error, &witness));
        },
        Action::Halt => NOWHERE,
    }
}

/// Gives the item of a generator, and moves its counter past `count`.
#[inline(always)]
fn advance(registers: &mut [Value], site: &Site, counter: usize, count: i64, item: Value) -> Label {
    forget(replace(site.input_mut(registers, counter), count.wrapping_add(1).into()));
    site.give(registers, item)
}

#[inline(always)]
fn index(registers: &mut [Value], site: &Site) -> Flow {
    let (collection, key) = (site.input(registers, 0), site.input(registers, 1));
    let found = match collection.object() {
        Some(Object::Map(map)) => map.get(key).cloned().unwrap_or_default(),
        _ => collection.list()[path::position(collection.list(), key)?].clone(),
    };
    Ok(site.finish(registers, found))
}

#[inline(always)]
fn unpack<const COUNT: usize>(wanted: &[u8; UNPACKED], registers: &mut [Value], site: &Site) -> Label {
    let record = site.input(registers, 0).list();
    let fields: [_; COUNT] = std::array::from_fn(|index| record[usize::from(wanted[index])].clone());
    for (input, field) in (1..).zip(fields) {
        *site.input_mut(registers, input) = field;
    }
    site.next
}

#[inline(always)]
fn make_list<const COUNT: usize>(registers: &mut [Value], site: &Site) -> Label {
    let list = Value::made(|| {
        let items =
            std::array::from_fn(
                |input| if input < COUNT { site.take(registers, input) } else { Value::NONE },
            );
        Object::List(List::from_buf_and_len(items, COUNT))
    });
    site.give(registers, list)
}
