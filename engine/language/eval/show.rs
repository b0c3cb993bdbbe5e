//! Values as text, spelt as MIR spells them.

use super::super::value::Value;
use super::Machine;
use crate::mir::{self, Operand, OperandValue};
use crate::rewrite::Place;
use crate::target::SubReg;

impl Machine<'_> {
    pub fn show(&self, value: &Value) -> String {
        let (function, target) = (self.function(), self.target);
        let operand = |operand: &Operand| mir::operand_text(function, target, operand);
        let bracketed = |items: Vec<String>| format!("[{}]", items.join(", "));
        match value {
            Value::None => "none".to_owned(),
            Value::Bool(truth) => truth.to_string(),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => format!("{:?}", number.0),
            Value::Lanes(bits) => format!("{bits:#x}"),
            Value::Text(text) => text.to_string(),
            Value::Opcode(opcode) => target.opcode_name(*opcode).to_owned(),
            Value::Class(class) => target.class_name(*class).to_owned(),
            Value::Reg(reg) => mir::reg_text(function, target, *reg),
            Value::SubReg(SubReg::NONE) => "whole".to_owned(),
            Value::SubReg(sub) => target.subreg_name(*sub).to_owned(),
            Value::Block(block) => format!("%bb.{}", block.0),
            Value::Instr(id) => mir::instr_text(function, target, *id),
            Value::Slot(slot) => operand(&Operand::new(OperandValue::Slot(*slot))),
            Value::Point(point) => format!("a point in %bb.{}", point.block().0),
            Value::Place(Place::Before(id)) => format!("before {}", self.show(&Value::Instr(*id))),
            Value::Place(Place::After(id)) => format!("after {}", self.show(&Value::Instr(*id))),
            Value::Place(Place::Start(block)) => format!("the start of %bb.{}", block.0),
            Value::Place(Place::End(block)) => format!("the end of %bb.{}", block.0),
            Value::Variant(number) => self.program.variants[*number as usize].clone(),
            Value::OperandOf(..) | Value::Operand(_) => {
                self.operand(value).map_or(String::new(), |it| operand(&it))
            }
            Value::Draft(draft) => {
                let operands: Vec<_> = draft.0.operands.iter().map(operand).collect();
                format!("{} {}", target.opcode_name(draft.0.opcode), operands.join(", "))
            }
            Value::List(items) => bracketed(items.iter().map(|item| self.show(item)).collect()),
            Value::Map(map) => bracketed(Vec::from_iter(map.0.iter().map(|(key, value)| match value {
                Value::None => self.show(key),
                value => format!("{}: {}", self.show(key), self.show(value)),
            }))),
            Value::Queue(queue) => format!("a queue of {}", queue.0.size()),
            Value::Partition(partition) => format!("a partition of {}", partition.0.size()),
            Value::Spans(spans) => bracketed(spans.0.all().map(|span| self.show(&span.into())).collect()),
        }
    }
}
