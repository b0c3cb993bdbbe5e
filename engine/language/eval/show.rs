//! Values as text, spelt as MIR spells them.

use super::super::value::{Object, Tag, Value, Variant, mistyped};
use super::Machine;
use crate::analysis::Point;
use crate::mir::{self, BlockId, Operand, OperandValue};
use crate::rewrite::Place;
use crate::target::SubReg;

impl Machine<'_> {
    pub fn show(&self, value: &Value) -> String {
        let (function, target) = (self.function(), self.target);
        let (tag, bits) = match value {
            Value::Plain(tag, bits) => (tag, bits),
            Value::Shared(object) => return self.show_object(object),
        };
        match tag {
            Tag::None => "none".to_owned(),
            Tag::False => "false".to_owned(),
            Tag::True => "true".to_owned(),
            Tag::Int => value.int().to_string(),
            Tag::Float => format!("{:?}", value.number()),
            Tag::Lanes => format!("{bits:#x}"),
            Tag::Opcode => target.opcode_name(value.get()).to_owned(),
            Tag::Class => target.class_name(value.get()).to_owned(),
            Tag::Reg => mir::reg_text(function, target, value.get()),
            Tag::SubReg if value.get::<SubReg>() == SubReg::NONE => "whole".to_owned(),
            Tag::SubReg => target.subreg_name(value.get()).to_owned(),
            Tag::Block => format!("%bb.{}", value.get::<BlockId>().0),
            Tag::Instr => mir::instr_text(function, target, value.get()),
            Tag::Slot => self.show_operand(&Operand::new(OperandValue::Slot(value.get()))),
            Tag::Point => format!("a point in %bb.{}", value.get::<Point>().block().0),
            Tag::Place => match value.get() {
                Place::Before(id) => format!("before {}", self.show(&id.into())),
                Place::After(id) => format!("after {}", self.show(&id.into())),
                Place::Start(block) => format!("the start of %bb.{}", block.0),
                Place::End(block) => format!("the end of %bb.{}", block.0),
            },
            Tag::Variant => self.program.schema.variants[value.get::<Variant>().0 as usize].clone(),
            Tag::OperandOf => self.operand(value).map_or(String::new(), |it| self.show_operand(&it)),
            Tag::Unused => mistyped(),
        }
    }

    fn show_object(&self, object: &Object) -> String {
        let bracketed = |items: Vec<String>| format!("[{}]", items.join(", "));
        match object {
            Object::Text(text) => text.clone(),
            Object::Operand(operand) => self.show_operand(operand),
            Object::Draft(draft) => {
                let operands: Vec<_> = draft.operands.iter().map(|it| self.show_operand(it)).collect();
                format!("{} {}", self.target.opcode_name(draft.opcode), operands.join(", "))
            }
            Object::List(items) => bracketed(items.iter().map(|item| self.show(item)).collect()),
            Object::Map(map) => {
                bracketed(Vec::from_iter(map.entries().iter().map(|(key, value)| match value.is_none() {
                    true => self.show(key),
                    false => format!("{}: {}", self.show(key), self.show(value)),
                })))
            }
            Object::Queue(queue) => format!("a queue of {}", queue.size()),
            Object::Partition(partition) => format!("a partition of {}", partition.size()),
            Object::Spans(spans) => bracketed(spans.all().map(|span| self.show(&span.into())).collect()),
        }
    }

    fn show_operand(&self, operand: &Operand) -> String {
        mir::operand_text(self.function(), self.target, operand)
    }
}
