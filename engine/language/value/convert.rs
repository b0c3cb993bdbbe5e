//! Between values and the engine's own types.

use super::{List, Map, Object, Partition, Queue, Spans, Tag, Value, list};
use crate::analysis::Point;
use crate::mir::{BlockId, Instr, InstrId, Operand, Reg, Slot, VReg};
use crate::rewrite::Place;
use crate::target::{Class, LaneMask, Opcode, PhysReg, SubReg};

/// What fits in the bits of a value. Except for numbers, the bits sort as the thing does.
pub trait Plain {
    const TAG: Tag;
    fn from_bits(bits: u64) -> Self;
}

/// A variant of an enum, by its number among all the variants of the pass.
#[derive(Clone, Copy)]
pub struct Variant(pub u32);

/// An operand of an instruction.
#[derive(Clone, Copy)]
pub struct OperandOf(pub InstrId, pub u32);

macro_rules! plain {
    ($($ty:ty as $tag:ident: |$thing:pat_param| $to:expr, |$bits:ident| $from:expr;)*) => {$(
        impl Plain for $ty {
            const TAG: Tag = Tag::$tag;

            #[inline(always)]
            fn from_bits($bits: u64) -> Self {
                $from
            }
        }

        impl From<$ty> for Value {
            #[inline(always)]
            fn from($thing: $ty) -> Self {
                Self::plain(Tag::$tag, $to)
            }
        }
    )*};
}

plain! {
    i64 as Int: |number| number as u64, |bits| bits as i64;
    // The sum turns -0.0 into 0.0.
    f64 as Float: |number| (number + 0.0).to_bits(), |bits| f64::from_bits(bits);
    LaneMask as Lanes: |lanes| lanes.0, |bits| LaneMask(bits);
    Opcode as Opcode: |opcode| opcode.0.into(), |bits| Opcode(bits as u16);
    Class as Class: |class| class.0.into(), |bits| Class(bits as u16);
    SubReg as SubReg: |sub| sub.0.into(), |bits| SubReg(bits as u16);
    BlockId as Block: |block| block.0.into(), |bits| BlockId(bits as u32);
    InstrId as Instr: |id| id.0.into(), |bits| InstrId(bits as u32);
    Point as Point: |point| point.0, |bits| Point(bits);
    Variant as Variant: |variant| variant.0.into(), |bits| Variant(bits as u32);
    Slot as Slot: |slot| pair(slot.fixed.into(), slot.id), |bits| Slot { fixed: bits >> 32 != 0, id: bits as u32 };
    OperandOf as OperandOf: |op| pair(op.0.0, op.1), |bits| OperandOf(InstrId((bits >> 32) as u32), bits as u32);
    Reg as Reg: |reg| match reg {
        Reg::Phys(reg) => reg.0.into(),
        Reg::Virt(reg) => pair(1, reg.0),
    }, |bits| if bits >> 32 == 0 { Reg::Phys(PhysReg(bits as u16)) } else { Reg::Virt(VReg(bits as u32)) };
    Place as Place: |place| match place {
        Place::Before(id) => pair(0, id.0),
        Place::After(id) => pair(1, id.0),
        Place::Start(block) => pair(2, block.0),
        Place::End(block) => pair(3, block.0),
    }, |bits| match bits >> 32 {
        0 => Place::Before(InstrId(bits as u32)),
        1 => Place::After(InstrId(bits as u32)),
        2 => Place::Start(BlockId(bits as u32)),
        _ => Place::End(BlockId(bits as u32)),
    };
}

#[inline(always)]
fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

macro_rules! conversions {
    ($($from:ty: |$name:pat_param| $value:expr;)*) => {
        $(impl From<$from> for Value {
            #[inline(always)]
            fn from($name: $from) -> Self {
                $value
            }
        })*
    };
}

conversions! {
    (): |()| Self::NONE;
    bool: |truth| Self::plain(if truth { Tag::True } else { Tag::False }, 0);
    u32: |number| i64::from(number).into();
    usize: |number| (number as i64).into();
    VReg: |reg| Reg::Virt(reg).into();
    PhysReg: |reg| Reg::Phys(reg).into();
    &str: |text| text.to_owned().into();
    Object: |object| Self::shared(object);
    Operand: |operand| Object::Operand(operand).into();
    Instr: |instr| Object::Draft(Box::new(instr)).into();
    String: |text| Object::Text(text).into();
    List: |items| if items.is_empty() { Self::empty_list() } else { Object::List(items).into() };
    Map: |map| Object::Map(map).into();
    Queue: |queue| Object::Queue(queue).into();
    Partition: |partition| Object::Partition(partition).into();
    Spans: |spans| Object::Spans(spans).into();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline(always)]
    fn from(value: Option<T>) -> Self {
        match value {
            Some(value) => value.into(),
            None => Self::NONE,
        }
    }
}

impl<A: Into<Value>, B: Into<Value>> From<(A, B)> for Value {
    fn from((a, b): (A, B)) -> Self {
        list([a.into(), b.into()])
    }
}

impl<A: Into<Value>, B: Into<Value>, C: Into<Value>> From<(A, B, C)> for Value {
    fn from((a, b, c): (A, B, C)) -> Self {
        list([a.into(), b.into(), c.into()])
    }
}
