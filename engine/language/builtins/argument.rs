//! Converts the arguments of built-ins to Rust's types, and refuses what a type alone cannot rule out.

use super::super::eval::Machine;
use super::super::value::{List, Map, OperandOf, Partition, Queue, Spans, Tag, Value};
use super::fault;
use crate::analysis::Point;
use crate::diagnostic::Diagnostic;
use crate::mir::{BlockId, Instr, InstrId, Operand, Reg, Slot, VReg};
use crate::rewrite::Place;
use crate::target::{Class, LaneMask, Opcode, PhysReg, SubReg};

pub trait Argument<'v>: Sized {
    fn read(value: &'v Value, machine: &Machine) -> Result<Self, Diagnostic>;
}

/// The first argument of a built-in that changes it.
pub trait Changed<'v> {
    fn open(value: &'v mut Value) -> Self;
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

macro_rules! changed {
    ($($ty:ty: $open:ident;)*) => {
        $(impl<'v> Changed<'v> for &'v mut $ty {
            #[inline]
            fn open(value: &'v mut Value) -> Self {
                value.$open()
            }
        })*
    };
}

changed! {
    List: list_mut;
    Map: map_mut;
    Queue: queue_mut;
    Partition: partition_mut;
    Spans: spans_mut;
}

macro_rules! arguments {
    ($($($ty:ty),+: |$value:ident, $machine:pat_param| $result:expr;)*) => {
        $($(impl<'v> Argument<'v> for $ty {
            #[inline(always)]
            fn read($value: &'v Value, $machine: &Machine) -> Result<Self, Diagnostic> {
                $result
            }
        })+)*
    };
}

arguments! {
    Value: |value, _| Ok(value.clone());
    &'v Value: |value, _| Ok(value);
    bool: |value, _| Ok(value.is(Tag::True));
    i64, LaneMask, Opcode, Class, SubReg, Point, Slot, InstrId, Reg: |value, _| Ok(value.get());
    usize: |value, machine| usize::try_from(value.int()).or_else(|_| unfit(value, machine, "is negative"));
    f64: |value, _| Ok(value.number());
    &'v str: |value, _| Ok(value.text());
    Operand: |value, machine| machine.operand(value);
    Instr: |value, _| Ok(value.draft().clone());
    &'v [Value]: |value, _| Ok(value.list());
    &'v Map: |value, _| Ok(value.map());
    &'v Queue: |value, _| Ok(value.queue());
    &'v Partition: |value, _| Ok(value.partition());
    &'v Spans: |value, _| Ok(value.spans());

    VReg: |value, machine| match value.get() {
        Reg::Virt(reg) => Ok(reg),
        Reg::Phys(_) => unfit(value, machine, "is not a virtual register"),
    };
    PhysReg: |value, machine| match value.get() {
        Reg::Phys(reg) => Ok(reg),
        Reg::Virt(_) => unfit(value, machine, "is not a physical register"),
    };
    BlockId: |value, machine| match machine.function().has_block(value.get()) {
        true => Ok(value.get()),
        false => unfit(value, machine, "has been removed"),
    };
    Standing: |value, machine| match machine.function().block_of(value.get()) {
        Some(_) => Ok(Standing(value.get())),
        None => unfit(value, machine, "has been erased"),
    };
    Code: |value, machine| match Standing::read(value, machine)? {
        Standing(id) if machine.function().opcode(id).is_debug() => fault("a debug instruction has no place in any analysis"),
        Standing(id) => Ok(Code(id)),
    };
    Editable: |value, machine| match Standing::read(value, machine)? {
        Standing(id) if machine.function().opcode(id).is_debug() == machine.in_debug => Ok(Editable(id)),
        _ => fault("a debug rule can change only debug instructions"),
    };
    OperandRef: |value, machine| match (machine.operand(value)?, value.try_get()) {
        (_, Some(OperandOf(id, index))) => Ok(OperandRef(id, index as usize)),
        _ => fault("this operand belongs to no instruction"),
    };
    Place: |value, machine| match value.get() {
        place @ (Place::Before(id) | Place::After(id)) => Standing::read(&id.into(), machine).map(|_| place),
        place @ (Place::Start(block) | Place::End(block)) => BlockId::read(&block.into(), machine).map(|_| place),
    };
}

#[cold]
fn unfit<T>(value: &Value, machine: &Machine, why: &str) -> Result<T, Diagnostic> {
    let quote = if value.is(Tag::Instr) { "`" } else { "" };
    fault(format!("{quote}{}{quote} {why}", machine.show(value)))
}

impl OperandRef {
    pub fn editable(self, machine: &Machine) -> Result<Self, Diagnostic> {
        Editable::read(&self.0.into(), machine).map(|_| self)
    }
}

impl<'v, T: Argument<'v>> Argument<'v> for Option<T> {
    #[inline(always)]
    fn read(value: &'v Value, machine: &Machine) -> Result<Self, Diagnostic> {
        if value.is_none() { Ok(None) } else { T::read(value, machine).map(Some) }
    }
}

impl<T: for<'i> Argument<'i>> Argument<'_> for Vec<T> {
    fn read(value: &Value, machine: &Machine) -> Result<Self, Diagnostic> {
        value.list().iter().map(|item| T::read(item, machine)).collect()
    }
}

impl<A: for<'i> Argument<'i>, B: for<'i> Argument<'i>> Argument<'_> for (A, B) {
    fn read(value: &Value, machine: &Machine) -> Result<Self, Diagnostic> {
        Ok((A::read(&value.list()[0], machine)?, B::read(&value.list()[1], machine)?))
    }
}

impl<A: for<'i> Argument<'i>, B: for<'i> Argument<'i>, C: for<'i> Argument<'i>> Argument<'_> for (A, B, C) {
    fn read(value: &Value, machine: &Machine) -> Result<Self, Diagnostic> {
        let (a, b) = <(A, B)>::read(value, machine)?;
        Ok((a, b, C::read(&value.list()[2], machine)?))
    }
}
