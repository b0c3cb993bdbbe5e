//! Converts the arguments of built-ins to Rust's types, and refuses what a type alone cannot rule out.

use std::sync::Arc;

use super::super::containers::{Partition, Queue, Spans};
use super::super::eval::Machine;
use super::super::value::{List, Map, Value};
use super::fault;
use crate::analysis::Point;
use crate::diagnostic::Diagnostic;
use crate::mir::{BlockId, Instr, InstrId, Operand, Reg, Slot, VReg};
use crate::rewrite::Place;
use crate::target::{Class, LaneMask, Opcode, PhysReg, SubReg};

pub trait Argument<'v>: Sized {
    fn read(value: &'v mut Value, machine: &Machine) -> Result<Self, Diagnostic>;
}

/// An instruction that still stands in a block. A plain [`InstrId`] may have been erased.
#[derive(Clone, Copy)]
pub struct Standing(pub InstrId);

/// A standing instruction that is not a debug instruction, and so has a place in the analyses.
#[derive(Clone, Copy)]
pub struct Code(pub InstrId);

/// A standing instruction that the running rule may change.
#[derive(Clone, Copy)]
pub struct Editable(pub InstrId);

/// An operand, by its instruction and its index.
#[derive(Clone, Copy)]
pub struct OperandRef(pub InstrId, pub usize);

macro_rules! arguments {
    ($($ty:ty: |$value:pat_param, $machine:pat_param| $result:expr;)*) => {
        $(impl<'v> Argument<'v> for $ty {
            #[inline]
            fn read(value: &'v mut Value, $machine: &Machine) -> Result<Self, Diagnostic> {
                #[allow(unreachable_patterns)]
                match value {
                    $value => $result,
                    other => other.mistyped(),
                }
            }
        })*
    };
}

arguments! {
    Value: |value, _| Ok(std::mem::take(value));
    &'v Value: |value, _| Ok(value);
    bool: |Value::Bool(truth), _| Ok(*truth);
    i64: |Value::Int(number), _| Ok(*number);
    usize: |Value::Int(number), _| usize::try_from(*number).or_else(|_| fault(format!("{number} is negative")));
    f64: |value, _| Ok(value.number());
    &'v str: |Value::Text(text), _| Ok(text);
    LaneMask: |Value::Lanes(bits), _| Ok(LaneMask(*bits));
    Opcode: |Value::Opcode(opcode), _| Ok(*opcode);
    Class: |Value::Class(class), _| Ok(*class);
    SubReg: |Value::SubReg(sub), _| Ok(*sub);
    Point: |Value::Point(point), _| Ok(*point);
    Slot: |Value::Slot(slot), _| Ok(*slot);
    InstrId: |Value::Instr(id), _| Ok(*id);
    Reg: |Value::Reg(reg), _| Ok(*reg);
    Operand: |value, machine| machine.operand(value);
    Instr: |Value::Draft(draft), _| Ok(Arc::unwrap_or_clone(Arc::clone(&draft.0)));
    &'v [Value]: |Value::List(items), _| Ok(items);
    &'v Map: |Value::Map(map), _| Ok(&map.0);
    &'v Queue: |Value::Queue(queue), _| Ok(&queue.0);
    &'v Partition: |Value::Partition(partition), _| Ok(&partition.0);
    &'v Spans: |Value::Spans(spans), _| Ok(&spans.0);
    &'v mut List: |Value::List(items), _| Ok(Arc::make_mut(items));
    &'v mut Map: |Value::Map(map), _| Ok(Arc::make_mut(&mut map.0));
    &'v mut Queue: |Value::Queue(queue), _| Ok(Arc::make_mut(&mut queue.0));
    &'v mut Partition: |Value::Partition(partition), _| Ok(Arc::make_mut(&mut partition.0));
    &'v mut Spans: |Value::Spans(spans), _| Ok(Arc::make_mut(&mut spans.0));

    VReg: |value, machine| match value.reg() {
        Reg::Virt(reg) => Ok(reg),
        Reg::Phys(_) => fault(format!("{} is not a virtual register", machine.show(value))),
    };
    PhysReg: |value, machine| match value.reg() {
        Reg::Phys(reg) => Ok(reg),
        Reg::Virt(_) => fault(format!("{} is not a physical register", machine.show(value))),
    };
    BlockId: |Value::Block(block), machine| match machine.function().has_block(*block) {
        true => Ok(*block),
        false => fault(format!("%bb.{} has been removed", block.0)),
    };
    Standing: |Value::Instr(id), machine| match machine.function().block_of(*id) {
        Some(_) => Ok(Standing(*id)),
        None => fault(format!("`{}` has been erased", machine.show(&Value::Instr(*id)))),
    };
    Code: |value, machine| match Standing::read(value, machine)? {
        Standing(id) if machine.function().instr(id).is_debug() => fault("a debug instruction has no place in any analysis"),
        Standing(id) => Ok(Code(id)),
    };
    Editable: |value, machine| match Standing::read(value, machine)? {
        Standing(id) if machine.function().instr(id).is_debug() == machine.in_debug => Ok(Editable(id)),
        _ => fault("a debug rule can change only debug instructions"),
    };
    OperandRef: |value, machine| match (machine.operand(value)?, &*value) {
        (_, &Value::OperandOf(id, index)) => Ok(OperandRef(id, index as usize)),
        _ => fault("this operand belongs to no instruction"),
    };
    Place: |Value::Place(place), machine| match *place {
        Place::Before(id) | Place::After(id) => Standing::read(&mut id.into(), machine).map(|_| *place),
        Place::Start(block) | Place::End(block) => BlockId::read(&mut block.into(), machine).map(|_| *place),
    };
}

impl OperandRef {
    pub fn editable(self, machine: &Machine) -> Result<Self, Diagnostic> {
        Editable::read(&mut self.0.into(), machine).map(|_| self)
    }
}

impl<'v, T: Argument<'v>> Argument<'v> for Option<T> {
    fn read(value: &'v mut Value, machine: &Machine) -> Result<Self, Diagnostic> {
        if value.is_none() { Ok(None) } else { T::read(value, machine).map(Some) }
    }
}

impl<T: for<'i> Argument<'i>> Argument<'_> for Vec<T> {
    fn read(value: &mut Value, machine: &Machine) -> Result<Self, Diagnostic> {
        value.list().iter().map(|item| T::read(&mut item.clone(), machine)).collect()
    }
}

impl<A: for<'i> Argument<'i>, B: for<'i> Argument<'i>> Argument<'_> for (A, B) {
    fn read(value: &mut Value, machine: &Machine) -> Result<Self, Diagnostic> {
        Ok((A::read(&mut value.list()[0].clone(), machine)?, B::read(&mut value.list()[1].clone(), machine)?))
    }
}

impl<A: for<'i> Argument<'i>, B: for<'i> Argument<'i>, C: for<'i> Argument<'i>> Argument<'_> for (A, B, C) {
    fn read(value: &mut Value, machine: &Machine) -> Result<Self, Diagnostic> {
        let (a, b) = <(A, B)>::read(value, machine)?;
        Ok((a, b, C::read(&mut value.list()[2].clone(), machine)?))
    }
}
