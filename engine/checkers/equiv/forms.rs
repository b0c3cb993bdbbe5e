//! The other ways to write an operation that the target declares.

use super::Checker;
use super::execute::first_result;
use super::facts::{Change, Rewrite};
use super::values::{Input, Kind, Operation, Value, Values};
use crate::checkers::records::NewOperand;
use crate::target::Opcode;

/// Enough for every order of three operands in two forms.
const MAX_FORMS: usize = 24;

impl Checker<'_> {
    /// The operation itself, then what rewrites make of it.
    pub(super) fn forms(&self, values: &mut Values, operation: &Operation) -> Vec<Operation> {
        let (mut forms, mut done) = (vec![operation.clone()], 0);
        while done < forms.len().min(MAX_FORMS) {
            if let Kind::Opcode(opcode) = forms[done].kind {
                for rewrite in self.facts.rewrites(opcode) {
                    let form = self.rewritten(values, &forms[done], rewrite);
                    forms.extend(form.filter(|form| !forms.contains(form)));
                }
            }
            done += 1;
        }
        forms
    }

    /// The opcodes that any number of rewrites or inversions can lead to, with those given.
    pub(super) fn related_opcodes(&self, opcodes: impl IntoIterator<Item = Opcode>) -> Vec<bool> {
        let mut related = vec![false; self.target.opcode_count()];
        let mut open: Vec<_> = opcodes.into_iter().collect();
        while let Some(opcode) = open.pop() {
            if !std::mem::replace(&mut related[opcode.index()], true) {
                for rewrite in self.facts.rewrites(opcode).iter().chain(self.facts.inverse(opcode)) {
                    open.push(rewrite.to);
                    if let Change::Unfold { load, .. } = rewrite.change {
                        open.push(load);
                    }
                }
            }
        }
        related
    }

    pub(super) fn rewritten(
        &self,
        values: &mut Values,
        operation: &Operation,
        rewrite: &Rewrite,
    ) -> Option<Operation> {
        let mut form = Operation { kind: Kind::Opcode(rewrite.to), ..operation.clone() };
        let immediate_at = |index: usize| match operation.operands.get(index)? {
            Input::Immediate(number) => Some(*number),
            _ => None,
        };
        let width_at = |index: usize| {
            Some(self.registers.class_width(self.target.desc(rewrite.to).operands.get(index)?.class?))
        };
        match &rewrite.change {
            Change::Permute { swaps, immediate, values } => {
                for &(one, other) in swaps {
                    form.operands.get(one.max(other))?;
                    form.operands.swap(one, other);
                }
                if let Some(index) = *immediate {
                    form.operands[index] = Input::Immediate(*values.get(&immediate_at(index)?)?);
                }
            }
            Change::Rebuild { operands, when, widen } => {
                if let Some(bounds) = when {
                    immediate_at(bounds.operand)
                        .filter(|number| (bounds.min..=bounds.max).contains(number))?;
                }
                form.operands = vec![Input::Nothing];
                for (operand, index) in operands.iter().zip(1..) {
                    form.operands.push(match *operand {
                        NewOperand::Immediate { immediate } => Input::Immediate(immediate),
                        NewOperand::Register { ref register } => {
                            (register == "noreg").then_some(Input::Nothing)?
                        }
                        NewOperand::Taken { operand, negate: true } => {
                            Input::Immediate(immediate_at(operand)?.checked_neg()?)
                        }
                        NewOperand::Taken { operand, .. } => {
                            match (operation.operands.get(operand)?, widen) {
                                (Input::Value(part), Some(widen)) => {
                                    let (offset, _) = self.registers.bits(*widen)?;
                                    Input::Value(
                                        Value::undefined(width_at(index)?).with(offset, part.clone()),
                                    )
                                }
                                (input, _) => input.clone(),
                            }
                        }
                    });
                }
            }
            &Change::Unfold { load, address } => {
                let end = address + self.target.desc(load).operands.len().checked_sub(1)?;
                let operands = [&[Input::Nothing], operation.operands.get(address..end)?].concat();
                let mut load = Operation::pure(Kind::Opcode(load), operation.origin, operands);
                load.memory = form.memory.take().filter(|_| !operation.is_effect);
                load.memory.as_ref()?;
                let loaded = first_result(values.add_operation(load), width_at(address)?);
                form.operands.splice(address..end, [Input::Value(loaded)]);
            }
        }
        Some(form)
    }
}

impl Operation {
    /// What is left without the values: the opcode and the constants.
    pub fn shape(&self) -> (Kind, Vec<Input>) {
        let blank = |input: &Input| match input {
            Input::Value(_) | Input::Label(_) => Input::Value(Value::default()),
            constant => constant.clone(),
        };
        (self.kind, self.operands.iter().map(blank).collect())
    }
}
