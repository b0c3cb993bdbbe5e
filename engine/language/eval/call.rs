//! Calls and returns, and the firing of rules.

use std::mem::{replace, take};

use super::super::compile::{Callee, DISCARD, Label, NOWHERE, Register, Site, put};
use super::super::program::OpcodeTest;
use super::super::value::{List, Tag, Value};
use super::execute::Flow;
use super::{Ending, Firing, Machine, operator};
use crate::diagnostic::Diagnostic;
use crate::limits::{CALL_DEPTH, ROUNDS};
use crate::mir::{BlockId, InstrId};
use crate::target::Opcode;

/// Rules that undo each other are taken to come round within so many rounds or firings.
const CYCLE: u64 = 16;

/// A call that has not returned.
pub struct Frame {
    unit: u32,
    /// Its first parameter, or [`DISCARD`].
    first: Register,
    /// These four are the caller's.
    out: Register,
    next: Label,
    otherwise: Label,
    fails_on: Tag,
    was_in_debug: bool,
    /// If the unit was running already, the bounds of its registers, whose earlier values are on `Machine::saved`.
    interrupted: Option<[Register; 2]>,
}

impl Frame {
    #[inline(always)]
    fn give(self, result: Value, registers: &mut [Value]) -> Label {
        if result.is(self.fails_on) {
            result.drop_then(self.otherwise)
        } else {
            put(registers, self.out, result, self.next)
        }
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn call(&mut self, callee: &Callee, registers: &mut [Value], site: &Site) -> Flow {
        if self.frames.len() >= self.most_frames {
            return Err(too_deep());
        }
        let (arguments, parameters) = site.inputs.split_at(site.inputs.len() / 2);
        let was_running = replace(&mut self.running[callee.unit as usize], true);
        if was_running {
            self.call_again(callee, registers, site)?;
        } else {
            for (input, (&argument, &parameter)) in arguments.iter().zip(parameters).enumerate() {
                registers[parameter as usize] = site.take_from(&mut registers[argument as usize], input);
            }
        }
        let &Site { out, next, otherwise, fails_on, .. } = site;
        self.frames.push(Frame {
            unit: callee.unit,
            first: parameters.first().copied().unwrap_or(DISCARD),
            out,
            next,
            otherwise,
            fails_on,
            was_in_debug: self.in_debug,
            interrupted: was_running.then_some(callee.frame),
        });
        self.in_debug |= callee.is_debug;
        Ok(callee.entry)
    }

    /// Such a call has no more to note than where it came from. `ARGUMENTS` is their number, if that is small.
    #[inline(always)]
    pub(super) fn call_plain<const ARGUMENTS: usize>(
        &mut self,
        callee: &Callee,
        registers: &mut [Value],
        site: &Site,
    ) -> Flow {
        if self.frames.len() >= self.most_frames {
            return Err(too_deep());
        }
        let count = if ARGUMENTS > 0 { ARGUMENTS } else { site.inputs.len() / 2 };
        let (arguments, parameters) = site.inputs[..2 * count].split_at(count);
        let &Site { out, next, otherwise, fails_on, .. } = site;
        let first = parameters.first().copied().unwrap_or(DISCARD);
        let frame = Frame {
            unit: callee.unit,
            first,
            out,
            next,
            otherwise,
            fails_on,
            was_in_debug: false,
            interrupted: None,
        };
        self.frames.push(frame);
        let mut old = Value::NONE;
        for input in 0..count {
            let value = site.take_from(&mut registers[arguments[input] as usize], input);
            old = replace(&mut registers[parameters[input] as usize], value);
        }
        Ok(old.drop_then(callee.entry))
    }

    #[inline(always)]
    pub(super) fn leave_plain(&mut self, registers: &mut [Value], site: &Site) -> Label {
        let frame = self.frames.pop().expect("the pass itself ends with a halt");
        frame.give(site.take(registers, 0), registers)
    }

    #[inline(never)]
    fn call_again(
        &mut self,
        callee: &Callee,
        registers: &mut [Value],
        site: &Site,
    ) -> Result<(), Diagnostic> {
        let (count, [start, end]) = (site.inputs.len() / 2, callee.frame);
        let arguments: List = (0..count).map(|input| site.take(registers, input)).collect();
        self.saved.extend(registers[start as usize..end as usize].iter_mut().map(take));
        for (&parameter, value) in site.inputs[count..].iter().zip(arguments) {
            registers[parameter as usize] = value;
        }
        operator::within_limit(self.saved.len())
    }

    #[inline(always)]
    pub(super) fn leave(&mut self, registers: &mut [Value], site: &Site) -> Label {
        let frame = self.frames.pop().expect("the pass itself ends with a halt");
        let result = site.take(registers, 0);
        (self.in_debug, self.running[frame.unit as usize]) =
            (frame.was_in_debug, frame.interrupted.is_some());
        if let Some([start, end]) = frame.interrupted {
            self.restore(&mut registers[start as usize..end as usize]);
        }
        frame.give(result, registers)
    }

    #[inline(never)]
    fn restore(&mut self, registers: &mut [Value]) {
        let kept = self.saved.len() - registers.len();
        registers.swap_with_slice(&mut self.saved[kept..]);
        self.saved.truncate(kept);
    }

    /// The first argument of the innermost rule, which messages point at.
    pub(super) fn subject(&self, registers: &[Value]) -> Value {
        let is_rule =
            |frame: &&Frame| self.program.routines.get(frame.unit as usize).is_some_and(|it| it.is_rule());
        self.frames.iter().rev().find(is_rule).map(|frame| registers[frame.first as usize].clone()).into()
    }

    /// A rule never fires on what an earlier firing removed.
    #[inline]
    pub(super) fn may_fire(&self, rule: u32, subject: &Value) -> bool {
        let function = self.function();
        match subject.try_get::<InstrId>() {
            Some(id) => {
                let opcodes = &self.program.routines[rule as usize].opcodes;
                opcodes.as_ref().is_none_or(|test| test.admits(function.opcode(id)))
                    && function.block_of(id).is_some()
            }
            None => subject.try_get::<BlockId>().is_none_or(|block| function.has_block(block)),
        }
    }

    /// The instructions whose opcodes one of the rules may match. Debug rules get the debug instructions.
    pub(super) fn candidates(&self, rules: &[usize]) -> Value {
        let (function, routines) = (self.function(), &self.program.routines);
        let debug = routines[rules[0]].debug;
        let tests: Option<Vec<_>> = rules.iter().map(|&rule| routines[rule].opcodes.as_ref()).collect();
        let may_match = |test: &&OpcodeTest| {
            !test.sets.is_empty() || test.opcodes.iter().any(|&it| function.may_have(it))
        };
        if debug && !function.may_have_debug()
            || tests.as_ref().is_some_and(|tests| !tests.iter().any(may_match))
        {
            return Value::empty_list();
        }
        self.instrs_where(|opcode, _| {
            opcode.is_debug() == debug
                && tests.as_ref().is_none_or(|tests| tests.iter().any(|it| it.admits(opcode)))
        })
    }

    /// In layout order.
    #[inline]
    pub fn instrs_where(&self, is_wanted: impl Fn(Opcode, InstrId) -> bool) -> Value {
        let (function, mut found) = (self.function(), Vec::new());
        for block in function.blocks() {
            for id in function.all_instrs(block).filter(|&id| is_wanted(function.opcode(id), id)) {
                found.push(id.into());
            }
        }
        List::from_vec(found).into()
    }

    pub(super) fn commit(&mut self, index: usize, registers: &[Value], site: &Site) -> Label {
        let is_debug = self.program.routines[index].debug;
        if self.rule_depth == 0 {
            self.trace(None);
            let subject = self.frames.last().map_or(DISCARD, |frame| frame.first);
            self.firing = Some(Firing { rule: index, offset: self.offset_of(&registers[subject as usize]) });
            if !is_debug {
                if self.options.firings == Some(self.run.firings) {
                    self.is_stopped = self.options.ending != Ending::Finish;
                    return if self.is_stopped { NOWHERE } else { site.otherwise };
                }
                (self.run.firings, self.run.last) = (self.run.firings + 1, self.firing);
            }
        }
        self.fired[usize::from(is_debug)] += 1;
        self.run.rules[index].firings += 1;
        self.run.rules[index].last_fired = self.fired[usize::from(is_debug)];
        self.rule_depth += 1;
        site.next
    }

    pub(super) fn committed(&mut self, site: &Site) -> Label {
        self.rule_depth -= 1;
        if self.rule_depth == 0 {
            self.trace(self.firing);
            self.is_stopped =
                self.options.ending == Ending::AtOnce && self.options.firings == Some(self.run.firings);
        }
        if self.is_stopped { NOWHERE } else { site.next }
    }

    /// `fired` is the count of firings before the last round.
    pub(super) fn unsettled(&self, fired: u64) -> Diagnostic {
        let in_round = self.fired[usize::from(self.in_debug)] - fired;
        let busy = self.rules_of_last(in_round.saturating_mul(CYCLE.min(ROUNDS.get() as u64)));
        Diagnostic::error(format!("{} does not settle in {} rounds", self.program.name, ROUNDS.get()))
            .help(format!("these rules still fire: {busy}"))
            .past(&ROUNDS)
    }

    /// The error for another limit that an endless loop runs into.
    pub(super) fn endless(&self, message: String) -> Diagnostic {
        match self.rules_of_last(CYCLE) {
            none if none.is_empty() => Diagnostic::error(message),
            busy => Diagnostic::error(message).help(format!("the latest firings were of: {busy}")),
        }
    }

    fn rules_of_last(&self, firings: u64) -> String {
        let earlier = self.fired[usize::from(self.in_debug)].saturating_sub(firings);
        let rules = self.program.routines.iter().zip(&self.run.rules);
        let busy = rules.filter(|(rule, stats)| rule.debug == self.in_debug && stats.last_fired > earlier);
        busy.map(|it| it.0.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

#[cold]
pub(super) fn too_deep() -> Diagnostic {
    Diagnostic::error(format!("calls may nest at most {} deep", CALL_DEPTH.get()))
        .help("follow a long chain with `while` or `closure`")
        .past(&CALL_DEPTH)
}
