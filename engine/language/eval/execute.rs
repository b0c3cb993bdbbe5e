//! The loop that runs operations. The commonest are done in it, and the others in functions of their own.

use std::cmp::Ordering;

use super::super::compile::{Action, Compiled, Label, Op, Site};
use super::super::facts::Converter;
use super::super::program::Query;
use super::super::value::{List, Map, Object, Tag, Value, list};
use super::{Machine, operator, path};
use crate::diagnostic::Diagnostic;

/// Why the loop has stopped.
pub enum Pause {
    Halted,
    /// The operation at the label calls a unit that has not been compiled.
    Needs(usize),
    /// The operation at the label failed.
    Failed(Diagnostic),
}

/// What an operation gives: the next one to run. A label past all operations halts.
pub type Flow = Result<Label, Diagnostic>;

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn execute(
        &mut self,
        code: &Compiled,
        registers: &mut [Value],
        mut at: Label,
    ) -> (Label, Pause) {
        let ops = &code.ops[..];
        while let Some(Op { action, site }) = ops.get(at as usize) {
            macro_rules! or_stop {
                ($flow:expr) => {
                    match $flow {
                        Ok(next) => next,
                        Err(error) => return (at, Pause::Failed(error)),
                    }
                };
            }
            at = match *action {
                Action::Native(native) => or_stop!(native(self, registers, site)),
                Action::Copy => {
                    let value = site.take(registers, 0);
                    site.finish(registers, value)
                }
                Action::Release => {
                    site.inputs.iter().for_each(|&register| registers[register as usize] = Value::NONE);
                    site.next
                }
                Action::Field(index) => {
                    let field = site.input(registers, 0).list()[index as usize].clone();
                    site.finish(registers, field)
                }
                Action::Equal => {
                    site.branch(operator::equal(site.input(registers, 0), site.input(registers, 1)))
                }
                Action::Next => {
                    let index = site.input(registers, 1).int();
                    match site.input(registers, 0).item(index as usize).cloned() {
                        Some(item) => or_stop!(self.advance(registers, site, 1, item)),
                        None => site.otherwise,
                    }
                }
                Action::Count => match site.input(registers, 0).int() {
                    number if number >= site.input(registers, 1).int() => site.otherwise,
                    number => or_stop!(self.advance(registers, site, 0, number.into())),
                },
                Action::Step => or_stop!(self.step().map(|()| site.next)),
                Action::HasOpcode(test) => {
                    let is_among = test.admits(site.input(registers, 0).get());
                    site.finish(registers, is_among.into())
                }
                Action::Index => or_stop!(index(registers, site)),
                Action::Binary(operator) => or_stop!(operator::binary(operator, registers, site)),
                Action::List => make_list(registers, site),
                Action::Append => or_stop!(append(registers, site)),
                Action::Assign(path, operator) => or_stop!(path::assign(path, operator, registers, site)),
                Action::Match(pattern) => site.branch(self.matches(pattern, registers, site)),
                Action::MayFire(rule) => site.branch(self.may_fire(rule, site.input(registers, 0))),
                Action::Call(number) => match &code.units[number as usize] {
                    Some(unit) => or_stop!(self.call(number, unit, registers, site, at)),
                    None => return (at, Pause::Needs(number as usize)),
                },
                Action::Return => self.leave(code, registers, site),
                _ => or_stop!(self.rare(code, at, registers)),
            };
        }
        (at, Pause::Halted)
    }

    #[inline(never)]
    fn rare(&mut self, code: &Compiled, at: Label, registers: &mut [Value]) -> Flow {
        let Op { action, site } = &code.ops[at as usize];
        let input = |index| site.input(registers, index);
        let inputs = || site.inputs.iter().map(|&register| &registers[register as usize]);
        let result = match *action {
            Action::Map => {
                let pairs = (0..site.inputs.len()).step_by(2);
                pairs
                    .map(|at| (site.take(registers, at), site.take(registers, at + 1)))
                    .collect::<Map>()
                    .into()
            }
            Action::Format => {
                operator::bounded(inputs().map(|piece| self.show(piece)).collect::<String>().into())?
            }
            Action::Insert => {
                let (key, value) = (site.take(registers, 1), site.take(registers, 2));
                let map = site.input_mut(registers, 0).map_mut();
                map.insert(key, value);
                operator::within_limit(map.size())?.into()
            }
            Action::Absorb => {
                let found = input(1).clone();
                let members = site.input_mut(registers, 0).map_mut();
                members.extend(found.items().map(|item| (item.clone(), Value::NONE)));
                operator::within_limit(members.size())?.into()
            }
            Action::Extract(path) => path::extract(path, registers, site)?,
            Action::Current => input(0).map().entries()[input(1).int() as usize - 1].1.clone(),
            Action::Sort(query, width) => sort(query, site.take(registers, 0).list(), width as usize),

            Action::Following => self.function().next_code(input(0).get()).into(),
            Action::SameOperand => {
                let operands = self.operand(input(0)).ok().zip(self.operand(input(1)).ok());
                operands.is_some_and(|(one, other)| crate::rewrite::same_operand(&one, &other)).into()
            }
            Action::StartDraft(draft) => super::template::start_draft(draft, input(0).get()),
            Action::AddOperand(operand) => self.add_operand(operand, registers, site)?.into(),
            Action::Flatten => super::template::flatten(inputs())?,

            Action::Recall(routine) => {
                return Ok(match self.cache.get(&(routine, inputs().cloned().collect::<List>())).cloned() {
                    Some(known) => site.give(registers, known),
                    None => site.otherwise,
                });
            }
            Action::Remember(routine) => {
                self.cache.insert((routine, inputs().skip(1).cloned().collect()), input(0).clone()).into()
            }
            Action::Load(index) => {
                let known = self.program.globals[index as usize].value.get();
                if let Some(value) = known.filter(|_| input(0).is_none()) {
                    *site.input_mut(registers, 0) = value.clone();
                }
                known.is_some().into()
            }
            Action::Settle(index) => {
                self.program.globals[index as usize].value.set(input(0).clone()).is_ok().into()
            }

            Action::Fact(fact) => {
                let converter = Converter { target: self.target, schema: &self.program.schema };
                match inputs().next() {
                    Some(key) => key
                        .try_get()
                        .map_or_else(|| Ok(List::new().into()), |key| fact.select(key, converter))?,
                    None => fact.whole(converter)?,
                }
            }

            Action::Candidates(rules) => self.candidates(rules),
            Action::Commit(rule) => return Ok(self.commit(rule as usize, code, registers, site)),
            Action::Firings => (self.fired as i64).into(),

            Action::Unsettled => return Err(self.unsettled(input(0).int() as u64)),
            Action::Fail(message) => return Err(Diagnostic::error(*message)),
            Action::Violated(demand) => {
                let witness = inputs().nth(1).cloned().unwrap_or_else(|| self.subject(code, registers));
                self.is_fault_of_input = demand.of_input;
                let error = Diagnostic::error(format!("{}: {}", self.program.name, input(0).text()));
                return Err(self.point_at(error, &witness));
            }
            _ => {
                self.perform(code, *action, registers, site);
                Value::NONE
            }
        };
        Ok(site.finish(registers, result))
    }

    /// The operations that have no result and cannot fail.
    fn perform(&mut self, code: &Compiled, action: Action, registers: &mut [Value], site: &Site) {
        match action {
            Action::FinishDraft => self.finish_draft(registers, site),
            Action::Committed => self.committed(),
            Action::StartClock => self.start_clock(),
            Action::StopClock(rule) => self.stop_clock(rule as usize),
            Action::Explain(rule, met) => {
                let values = site.inputs.iter().map(|&register| &registers[register as usize]);
                self.explain(rule as usize, met as usize, &self.subject(code, registers), values);
            }
            Action::Halt => {}
            _ => unreachable!("the loop runs this"),
        }
    }

    /// Ends one turn of a generator, whose counter is among the inputs.
    #[inline(always)]
    fn advance(&mut self, registers: &mut [Value], site: &Site, counter: usize, item: Value) -> Flow {
        self.step()?;
        if let Value::Plain(Tag::Int, count) = site.input_mut(registers, counter) {
            *count = count.wrapping_add(1);
        }
        Ok(site.give(registers, item))
    }
}

#[inline(never)]
fn index(registers: &mut [Value], site: &Site) -> Flow {
    let (collection, key) = (site.input(registers, 0), site.input(registers, 1));
    let found = match collection.object() {
        Some(Object::Map(map)) => map.get(key).cloned().unwrap_or_default(),
        _ => collection.list()[path::position(collection.list(), key)?].clone(),
    };
    Ok(site.finish(registers, found))
}

#[inline(never)]
fn make_list(registers: &mut [Value], site: &Site) -> Label {
    let items = list((0..site.inputs.len()).map(|input| site.take(registers, input)));
    site.give(registers, items)
}

#[inline(never)]
fn append(registers: &mut [Value], site: &Site) -> Flow {
    for input in 1..site.inputs.len() {
        let item = site.take(registers, input);
        let items = site.input_mut(registers, 0).list_mut();
        items.push(item);
        operator::within_limit(items.len())?;
    }
    Ok(site.next)
}

/// Rows whose keys are equal stay in the order in which they were found.
fn sort(query: &Query, rows: &[Value], width: usize) -> Value {
    let keys = query.order.len();
    let mut sorted: Vec<_> = rows.chunks(keys + width).collect();
    sorted.sort_by(|one, other| {
        let pairs = query.order.iter().zip(one.iter().zip(*other));
        let mut orders = pairs.map(|((_, descending), (a, b))| if *descending { b.cmp(a) } else { a.cmp(b) });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
    list(sorted.into_iter().flat_map(|row| &row[keys..]).cloned())
}
