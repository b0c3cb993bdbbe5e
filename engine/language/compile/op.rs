//! The operations that a pass is compiled to. Each reads registers, may write one, and names its successors.

use std::mem::{forget, replace, take};

use serde::{Deserialize, Deserializer, Serialize};

use super::super::builtins::{Builtin, Native};
use super::super::eval::function_of;
use super::super::program::{OpcodeTest, Pattern, Step, Take};
use super::super::syntax::ast::{Operator, Span, Word};
use super::super::value::{Tag, Value};
use super::builder::Dest;
use crate::mir::{InstrFlags, RegFlags};
use crate::target::Opcode;

/// An index into the machine's values. It has nothing to do with the registers of a target.
pub type Register = u32;
/// An index into the operations.
pub type Label = u32;

/// A result that goes here is only tested, or not wanted.
pub const DISCARD: Register = 0;
/// Past every operation.
pub const NOWHERE: Label = Label::MAX;
/// No built-in has more arguments.
const LEADING: usize = 5;
/// One operation reads up to so many fields of a record.
pub const UNPACKED: usize = LEADING - 1;

#[derive(Serialize)]
pub struct Op {
    /// What the action comes to.
    #[serde(skip)]
    pub run: Native,
    pub action: Action,
    pub site: Site,
}

/// Where an operation finds its inputs, and where its result and control go.
pub struct Site {
    pub inputs: Box<[Register]>,
    /// The first of those, which most operations then read without following a pointer.
    pub leading: [Register; LEADING],
    pub out: Register,
    pub next: Label,
    /// A result with the tag `fails_on` is not written, and leads here.
    pub otherwise: Label,
    pub fails_on: Tag,
    /// A bit for each input that nothing reads afterwards, and that the operation moves out.
    pub owned: u32,
}

/// The comments list the inputs.
#[derive(Serialize, Deserialize)]
pub enum Action {
    Native(&'static Builtin),
    Copy,
    /// Lets go of values, so that a collection which one shares can again be changed in place.
    Release,
    /// The same for the one register that is its output.
    Clear,
    Field(u32),
    /// A record, and then a register to fill for each of two or more of these fields.
    Unpack([u8; UNPACKED]),
    /// A collection and a key.
    Index,
    Equal,
    /// A number, and the bounds of a range.
    InRange,
    Binary(Operator),
    HasOpcode(Box<OpcodeTest>),

    List,
    /// Keys and values in turn.
    Map,
    Format,
    /// A list and an item.
    Append,
    /// A map, a key and a value.
    Insert,
    /// A set, and a collection whose items are added to it.
    Absorb,
    /// A variable, a value, and the keys of the path.
    Assign(Box<[Step<()>]>, Option<Operator>),
    /// Moves a part out of a variable: the variable, and the keys of the path.
    Extract(Box<[Step<()>]>),

    /// A collection and a counter. Gives the item at the counter and advances it, or fails.
    Next,
    /// The same, with a counter that starts here.
    First,
    /// A map and a counter. Gives the value of the key that `Next` gave.
    Current,
    /// A counter and its end. Gives the counter and advances it, or fails.
    Count,
    /// A list of rows, each with its keys, which descend or not, and then this many values. Gives the values in order.
    Sort(Box<[bool]>, u32),
    Step,

    /// An instruction, and then a register to fill for each capture.
    Match(Box<Pattern<Take>>),
    /// The same, for the commonest patterns.
    MatchOutline(Outline),
    /// The next instruction of the block.
    Following,
    /// An operand, and a value that must say the same.
    SameOperand,
    /// An opcode. Gives an instruction without operands.
    StartDraft(InstrFlags),
    /// A draft, a value, and a sub-register index.
    AddOperand(RegFlags),
    /// A draft and its memory operands.
    FinishDraft,
    /// Drafts and lists of them. Gives one list.
    Flatten,

    /// The arguments of the unit with this number.
    Call(u32),
    /// What a call becomes once its unit is compiled: the arguments, and then the parameters that they go to.
    Enter(Callee),
    /// The same, for a unit that is [plain](super::Compiled::is_plain).
    EnterPlain(Callee),
    Return,
    ReturnPlain,
    /// Gives the known result of a cached function for these arguments, or fails.
    Recall(u32),
    /// A result, and the arguments.
    Remember(u32),
    /// Fails unless this constant has been computed. Its input is the constant's register.
    Load(u32),
    /// The value of this constant.
    Settle(u32),
    /// The whole of this global's deferred fact or, given an opcode, its entries that name it.
    Fact(u32),

    /// The instructions that these rules may match.
    Candidates(Box<[usize]>),
    /// Fails if this rule cannot fire on its first argument.
    MayFire(u32),
    /// The conditions of this rule hold. It fails if the pass is to finish without more firings.
    Commit(u32),
    /// The body of a rule has ended.
    Committed,
    /// How many rules have fired.
    Firings,
    StartClock,
    StopClock(u32),

    /// A `repeat` does not end. Its input is the count of firings before the last round.
    Unsettled,
    Fail(Box<str>),
    /// A message and a witness.
    Violated {
        of_input: bool,
    },
    Halt,

    /// The values of a rule's variables. The build compiles no such probe, and a variant that is skipped must be last.
    #[serde(skip)]
    Explain(Box<Miss>),
}

/// A rule meets some of its conditions, but not the next.
pub struct Miss {
    pub rule: usize,
    pub met: usize,
    /// The place of the condition that fails.
    pub span: Span,
    pub variables: Vec<Word>,
}

/// A pattern with one opcode, whose operands may be anything.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Outline {
    pub opcode: Opcode,
    pub results: u8,
    /// With the results.
    pub operands: u8,
    /// Whether more may follow.
    pub is_open: bool,
    /// A bit for each operand that is captured.
    pub named: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Callee {
    pub unit: u32,
    pub entry: Label,
    /// The first of its registers, and the one past the last.
    pub frame: [Register; 2],
    pub is_debug: bool,
}

impl Op {
    pub fn new(action: Action, site: Site) -> Self {
        Self { run: function_of(&action, site.inputs.len()), action, site }
    }

    pub fn set_action(&mut self, action: Action) {
        (self.run, self.action) = (function_of(&action, self.site.inputs.len()), action);
    }
}

impl<'de> Deserialize<'de> for Op {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(|(action, site)| Self::new(action, site))
    }
}

impl Action {
    /// Whether it gets this input through [`Site::take`].
    pub fn takes(&self, input: usize) -> bool {
        match self {
            Self::Copy | Self::Return | Self::List | Self::Map | Self::Call(_) | Self::Sort(..) => true,
            Self::Append | Self::Insert => input > 0,
            Self::Assign(_, None) => input == 1,
            Self::Binary(operator) => input == 0 && !operator.compares(),
            _ => false,
        }
    }

    pub fn has_successor(&self) -> bool {
        !matches!(self, Self::Return | Self::Unsettled | Self::Fail(_) | Self::Violated { .. } | Self::Halt)
    }
}

impl Site {
    pub fn new(
        inputs: impl Into<Box<[Register]>>,
        Dest { out, fails_on, otherwise }: Dest,
        next: Label,
        owned: u32,
    ) -> Self {
        Self { inputs: inputs.into(), leading: [DISCARD; LEADING], out, next, otherwise, fails_on, owned }
    }

    #[inline(always)]
    fn register(&self, input: usize) -> usize {
        *self.leading.get(input).unwrap_or_else(|| &self.inputs[input]) as usize
    }

    #[inline(always)]
    pub fn input<'v>(&self, registers: &'v [Value], input: usize) -> &'v Value {
        &registers[self.register(input)]
    }

    #[inline(always)]
    pub fn input_mut<'v>(&self, registers: &'v mut [Value], input: usize) -> &'v mut Value {
        &mut registers[self.register(input)]
    }

    pub fn all<'v>(&self, registers: &'v [Value]) -> impl Iterator<Item = &'v Value> + Clone {
        self.inputs.iter().map(|&register| &registers[register as usize])
    }

    #[inline(always)]
    pub fn take(&self, registers: &mut [Value], input: usize) -> Value {
        self.take_from(self.input_mut(registers, input), input)
    }

    #[inline(always)]
    pub fn take_from(&self, place: &mut Value, input: usize) -> Value {
        if place.is(Tag::Shared) && input < 32 && self.owned >> input & 1 != 0 {
            take(place)
        } else {
            place.clone()
        }
    }

    /// Writes the result, and gives the operation to run next.
    #[inline(always)]
    pub fn finish(&self, registers: &mut [Value], result: Value) -> Label {
        if result.is(self.fails_on) {
            // Such a value holds no object.
            forget(result);
            return self.otherwise;
        }
        self.give(registers, result)
    }

    /// The same for an operation that fails in another way than by its result.
    #[inline(always)]
    pub fn give(&self, registers: &mut [Value], result: Value) -> Label {
        put(registers, self.out, result, self.next)
    }

    #[inline(always)]
    pub fn branch(&self, holds: bool) -> Label {
        if holds { self.next } else { self.otherwise }
    }
}

/// Writes a register and gives `next`.
#[inline(always)]
pub fn put(registers: &mut [Value], out: Register, value: Value, next: Label) -> Label {
    if out == DISCARD { value } else { replace(&mut registers[out as usize], value) }.drop_then(next)
}
