//! Calls and returns, and the firing of rules.

use std::mem::{replace, take};

use super::super::compile::{Compiled, Label, NOWHERE, Site, Unit};
use super::super::value::{List, Value, list};
use super::execute::Flow;
use super::{Firing, Machine, operator};
use crate::diagnostic::Diagnostic;
use crate::limits::{CALL_DEPTH, ROUNDS};
use crate::mir::{BlockId, InstrId};

/// A call that has not returned.
pub struct Frame {
    unit: u32,
    /// The operation that made it.
    caller: Label,
    was_in_debug: bool,
    /// If so, the registers of the earlier call are on `Machine::saved`.
    was_running: bool,
}

impl Machine<'_> {
    #[inline]
    pub(super) fn call(
        &mut self,
        number: u32,
        unit: &Unit,
        registers: &mut [Value],
        site: &Site,
        at: Label,
    ) -> Flow {
        self.step()?;
        if self.frames.len() >= CALL_DEPTH.get() {
            return Err(too_deep());
        }
        let was_running = replace(&mut self.running[number as usize], true);
        if was_running {
            self.call_again(unit, registers, site)?;
        } else {
            for (input, &parameter) in unit.parameters.iter().enumerate() {
                registers[parameter as usize] = site.take(registers, input);
            }
        }
        self.frames.push(Frame { unit: number, caller: at, was_in_debug: self.in_debug, was_running });
        self.in_debug |= unit.is_debug;
        Ok(unit.entry)
    }

    #[inline(never)]
    fn call_again(&mut self, unit: &Unit, registers: &mut [Value], site: &Site) -> Result<(), Diagnostic> {
        let arguments: List = (0..site.inputs.len()).map(|input| site.take(registers, input)).collect();
        self.saved.extend(registers[unit.frame.clone()].iter_mut().map(take));
        unit.parameters
            .iter()
            .zip(arguments)
            .for_each(|(&parameter, value)| registers[parameter as usize] = value);
        operator::within_limit(self.saved.len())
    }

    #[inline]
    pub(super) fn leave(&mut self, code: &Compiled, registers: &mut [Value], site: &Site) -> Label {
        let result = site.take(registers, 0);
        let frame = self.frames.pop().expect("the pass itself ends with a halt");
        (self.in_debug, self.running[frame.unit as usize]) = (frame.was_in_debug, frame.was_running);
        if frame.was_running
            && let Some(unit) = &code.units[frame.unit as usize]
        {
            let kept = self.saved.len() - unit.frame.len();
            registers[unit.frame.clone()].swap_with_slice(&mut self.saved[kept..]);
            self.saved.truncate(kept);
        }
        code.ops[frame.caller as usize].site.finish(registers, result)
    }

    /// The first argument of the innermost rule, which messages point at.
    pub(super) fn subject(&self, code: &Compiled, registers: &[Value]) -> Value {
        let is_rule = |unit: &usize| self.program.routines.get(*unit).is_some_and(|it| it.is_rule());
        let rule = self.frames.iter().rev().map(|frame| frame.unit as usize).find(is_rule);
        let parameter = rule.and_then(|rule| code.units[rule].as_ref()?.parameters.first());
        parameter.map(|&register| registers[register as usize].clone()).into()
    }

    /// A rule never fires on what an earlier firing removed.
    #[inline]
    pub(super) fn may_fire(&self, rule: u32, subject: &Value) -> bool {
        let function = self.function();
        match subject.try_get::<InstrId>() {
            Some(id) => {
                let opcodes = &self.program.routines[rule as usize].opcodes;
                opcodes.as_ref().is_none_or(|test| test.admits(function.instr(id).opcode))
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
        list(function.blocks().flat_map(|block| function.all_instrs(block)).filter(|&id| {
            let opcode = function.instr(id).opcode;
            opcode.is_debug() == debug
                && tests.as_ref().is_none_or(|tests| tests.iter().any(|it| it.admits(opcode)))
        }))
    }

    pub(super) fn commit(
        &mut self,
        index: usize,
        code: &Compiled,
        registers: &[Value],
        site: &Site,
    ) -> Label {
        let is_debug = self.program.routines[index].debug;
        if self.rule_depth == 0 {
            self.trace(None);
            self.firing =
                Some(Firing { rule: index, offset: self.offset_of(&self.subject(code, registers)) });
            if !is_debug {
                if self.options.firings == Some(self.run.firings) {
                    self.is_stopped = true;
                    return NOWHERE;
                }
                (self.run.firings, self.run.last) = (self.run.firings + 1, self.firing);
            }
        }
        self.fired += u64::from(!is_debug);
        self.run.rules[index].firings += 1;
        self.run.rules[index].last_fired = self.fired;
        self.rule_depth += 1;
        site.next
    }

    pub(super) fn committed(&mut self) {
        self.rule_depth -= 1;
        if self.rule_depth == 0 {
            self.trace(self.firing);
        }
    }

    /// `fired` is the count of firings before the last round.
    pub(super) fn unsettled(&self, fired: u64) -> Diagnostic {
        let rules = self.program.routines.iter().zip(&self.run.rules);
        let busy: Vec<_> =
            rules.filter(|(_, stats)| stats.last_fired > fired).map(|it| it.0.name.as_str()).collect();
        Diagnostic::error(format!("{} does not settle in {} rounds", self.program.name, ROUNDS.get()))
            .help(format!("these rules still fire: {}", busy.join(", ")))
            .past(&ROUNDS)
    }
}

#[cold]
fn too_deep() -> Diagnostic {
    Diagnostic::error(format!("calls may nest at most {} deep", CALL_DEPTH.get()))
        .help("follow a long chain with `while` or `closure`")
        .past(&CALL_DEPTH)
}
