//! Values as text, spelt as MIR spells them.

use std::fmt::Write;

use super::super::value::{Object, Tag, Value, Variant, guard, mistyped};
use super::Machine;
use crate::analysis::Point;
use crate::limits::ITEMS;
use crate::mir::{self, BlockId, Operand, OperandValue};
use crate::rewrite::Place;
use crate::target::SubReg;

impl Machine<'_> {
    /// It gives up on a text that grows past the limit on items.
    pub fn show(&self, value: &Value) -> String {
        let mut text = String::new();
        self.write(value, &mut text);
        text
    }

    pub(super) fn write(&self, value: &Value, out: &mut String) {
        match value.object() {
            _ if out.len() > ITEMS.get() => {}
            None if value.is(Tag::Int) => out.push_str(itoa::Buffer::new().format(value.int())),
            None => out.push_str(&self.show_plain(value)),
            Some(object) => guard::visit((), || self.write_object(object, out)),
        }
    }

    fn show_plain(&self, value: &Value) -> String {
        let (function, target) = (self.function(), self.target);
        match value.tag() {
            Tag::None => "none".to_owned(),
            Tag::False => "false".to_owned(),
            Tag::True => "true".to_owned(),
            Tag::Int => value.int().to_string(),
            Tag::Float => format!("{:?}", value.number()),
            Tag::Lanes => format!("{:#x}", value.bits()),
            Tag::Opcode => target.opcode_name(value.get()).to_owned(),
            Tag::Class => target.class_name(value.get()).to_owned(),
            Tag::Reg => mir::reg_text(function, target, value.get()),
            Tag::SubReg if value.get::<SubReg>() == SubReg::NONE => "whole".to_owned(),
            Tag::SubReg => target.subreg_name(value.get()).to_owned(),
            Tag::Block => format!("%bb.{}", value.get::<BlockId>().0),
            Tag::Instr => mir::code_text(function, target, value.get()),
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
            Tag::Unused | Tag::Static | Tag::Shared => mistyped(),
        }
    }

    fn write_object(&self, object: &Object, out: &mut String) {
        match object {
            Object::Text(text) => out.push_str(text),
            Object::Operand(operand) => out.push_str(&self.show_operand(operand)),
            Object::Draft(draft) => {
                let operands: Vec<_> = draft.operands.iter().map(|it| self.show_operand(it)).collect();
                _ = write!(out, "{} {}", self.target.opcode_name(draft.opcode), operands.join(", "));
            }
            Object::List(items) => bracketed(items, out, |item, out| self.write(item, out)),
            Object::Map(map) => bracketed(map.entries(), out, |(key, value), out| {
                self.write(key, out);
                if !value.is_none() {
                    out.push_str(": ");
                    self.write(value, out);
                }
            }),
            Object::Queue(queue) => _ = write!(out, "a queue of {}", queue.size()),
            Object::Partition(partition) => _ = write!(out, "a partition of {}", partition.size()),
            Object::Spans(spans) => bracketed(spans.all(), out, |span, out| self.write(&span.into(), out)),
        }
    }

    fn show_operand(&self, operand: &Operand) -> String {
        mir::operand_text(self.function(), self.target, operand)
    }
}

fn bracketed<T>(items: impl IntoIterator<Item = T>, out: &mut String, write: impl Fn(T, &mut String)) {
    out.push('[');
    for (index, item) in items.into_iter().enumerate() {
        out.push_str(if index > 0 { ", " } else { "" });
        write(item, out);
    }
    out.push(']');
}
