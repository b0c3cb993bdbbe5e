//! Symbolic values. A value is a row of bit ranges, each cut from a term.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use super::state::State;
use crate::mir::{BlockId, InstrId, Reg, Slot, VReg};
use crate::target::{Opcode, PhysReg};

/// [`Values::few_places`] looks at no more terms than this.
const FEW_TERMS: usize = 16;

/// The terms of one comparison, each stored once.
pub struct Values {
    terms: IndexSet<Term, FxBuildHasher>,
    /// For each term, whether it holds no [`Term::Start`], and so means the same everywhere.
    closed: Vec<bool>,
    symbols: IndexSet<String, FxBuildHasher>,
    /// For a vector and a lane that has been read from it, the vector before the writes of other lanes.
    lane_sources: FxHashMap<(Bits, Input), Bits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TermId(u32);

#[derive(PartialEq, Eq, Hash)]
pub enum Term {
    Undefined,
    /// What a place held when the function was entered.
    Entry(Place),
    /// What a place holds at the node of the product from which the value is seen.
    Start(Place),
    /// All results of an operation, each in a range of bits of its own.
    Results(Box<Operation>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Virtual(VReg),
    Cell(PhysReg),
    /// A spill slot that only spills and reloads name.
    Slot(Slot),
    /// The rest of memory, and the history of side effects. It is one bit wide.
    Memory,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Operation {
    pub kind: Kind,
    /// None for the read of a lane, so that all reads of it share one proof.
    pub origin: Option<InstrId>,
    /// The explicit operands, numbered as in the instruction.
    pub operands: Vec<Input>,
    pub implicit: Vec<Input>,
    /// The memory that it sees, if any.
    pub memory: Option<Value>,
    /// Does it replace memory?
    pub is_effect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Opcode(Opcode),
    /// The operands are a vector and a lane.
    ReadLane,
    /// The operands are a vector, a lane and its new value.
    WriteLane,
    /// The operand is memory, and the result is memory after the stack pointer has moved.
    StackMove,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Value(Value),
    Immediate(i64),
    /// The address of a block.
    Label(BlockId),
    /// The register in which a value is handed to other code. A rewrite may choose another unless it is fixed.
    Home {
        register: Reg,
        is_fixed: bool,
    },
    /// The implicit input that is in the result's register, and so stays if the instruction is predicated off.
    /// Unless `is_needed`, a rewrite may have another there.
    Kept {
        input: Option<usize>,
        is_needed: bool,
    },
    /// How the memory operands order an access, as symbols. With no operands, it keeps any order.
    Orderings(Option<Vec<Input>>),
    /// Any other constant, by its text.
    Symbol(u32),
    /// `$noreg`, or an operand that is no input.
    Nothing,
}

/// From the lowest bit. Neighbours that continue each other are joined.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Value(SmallVec<[Bits; 1]>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits {
    pub term: TermId,
    pub offset: u32,
    pub size: u32,
}

/// The operations that have been rewritten in terms of a [`State`]'s start.
pub type Translated = FxHashMap<TermId, Value>;

impl TermId {
    pub const UNDEFINED: Self = Self(0);
}

impl Values {
    pub fn new() -> Self {
        Self {
            terms: [Term::Undefined].into_iter().collect(),
            closed: vec![true],
            symbols: IndexSet::default(),
            lane_sources: FxHashMap::default(),
        }
    }

    pub fn term(&self, id: TermId) -> &Term {
        &self.terms[id.0 as usize]
    }

    pub fn operation(&self, id: TermId) -> Option<&Operation> {
        if let Term::Results(operation) = self.term(id) { Some(operation) } else { None }
    }

    pub fn is_closed(&self, id: TermId) -> bool {
        self.closed[id.0 as usize]
    }

    /// Can more be learnt of the term by looking further back?
    pub fn is_pending(&self, id: TermId) -> bool {
        let is_start = |id| matches!(self.term(id), Term::Start(_));
        match self.operation(id) {
            Some(read) if read.kind == Kind::ReadLane => read.bits().any(|bits| is_start(bits.term)),
            _ => is_start(id),
        }
    }

    /// The places whose [`Term::Start`] a term holds, unless it is a large one.
    pub fn few_places(&self, id: TermId) -> Option<SmallVec<[Place; 4]>> {
        let (mut places, mut open): (_, SmallVec<[_; 8]>) = (SmallVec::new(), smallvec![id]);
        for _ in 0..FEW_TERMS {
            match open.pop().map(|id| self.term(id)) {
                None => return Some(places),
                Some(&Term::Start(place)) => places.push(place),
                Some(Term::Results(operation)) => {
                    open.extend(operation.bits().map(|bits| bits.term).filter(|&id| !self.is_closed(id)))
                }
                Some(Term::Undefined | Term::Entry(_)) => {}
            }
        }
        None
    }

    pub fn add(&mut self, term: Term) -> TermId {
        let closed = match &term {
            Term::Undefined | Term::Entry(_) => true,
            Term::Start(_) => false,
            Term::Results(operation) => operation.bits().all(|bits| self.is_closed(bits.term)),
        };
        let (index, is_new) = self.terms.insert_full(term);
        if is_new {
            self.closed.push(closed);
        }
        TermId(index as u32)
    }

    pub fn add_operation(&mut self, operation: Operation) -> TermId {
        self.add(Term::Results(Box::new(operation)))
    }

    pub fn symbol(&mut self, text: String) -> Input {
        Input::Symbol(self.symbols.insert_full(text).0 as u32)
    }

    /// The first `size` bits of an operation's results. A lane is read through the writes of lanes.
    pub fn results(&mut self, mut operation: Operation, size: u32) -> Value {
        if operation.kind == Kind::ReadLane
            && let [Input::Value(vector), lane] = &operation.operands[..]
            && let &[bits] = vector.bits()
        {
            let source = self.past_other_lanes(bits, lane);
            let vector = match self.lane_write(source) {
                _ if source.term == TermId::UNDEFINED => return Value::undefined(u32::MAX).slice(0, size),
                Some((_, written, new)) if written == lane => return new.slice(0, size),
                Some((in_pieces, ..)) => in_pieces.clone(),
                None => Value(smallvec![source]),
            };
            operation.operands[0] = Input::Value(vector);
        }
        Value::of(self.add_operation(operation), 0, size)
    }

    /// Goes back through the writes of other lanes, for as long as the vector before them is in one piece.
    fn past_other_lanes(&mut self, vector: Bits, lane: &Input) -> Bits {
        let mut key = (vector, lane.clone());
        while let Some((old, _, _)) = self.lane_write(key.0).filter(|write| write.1 != lane)
            && let &[earlier] = old.bits()
        {
            key.0 = self.lane_sources.get(&key).copied().unwrap_or(earlier);
        }
        let source = std::mem::replace(&mut key.0, vector);
        if source != vector {
            self.lane_sources.insert(key, source);
        }
        source
    }

    /// If a vector is all that the write of a lane gives: the vector before, the lane and its new value.
    fn lane_write(&self, vector: Bits) -> Option<(&Value, &Input, &Value)> {
        match &self.operation(vector.term).filter(|write| write.kind == Kind::WriteLane)?.operands[..] {
            [Input::Value(old), lane, Input::Value(new)] if old.size() == vector.size => {
                Some((old, lane, new))
            }
            _ => None,
        }
    }

    /// Turns bits that are seen from the end of `state` into what they are from its start.
    pub fn translate(&mut self, bits: Bits, state: &State, known: &mut Translated) -> Value {
        let mut stack: SmallVec<[TermId; 8]> = smallvec![bits.term];
        while let Some(&id) = stack.last() {
            let is_open = |id| !self.is_closed(id) && !known.contains_key(&id);
            let Some(operation) = self.operation(id).filter(|_| is_open(id)) else {
                stack.pop();
                continue;
            };
            let depth = stack.len();
            let inputs = operation.bits().map(|bits| bits.term);
            stack.extend(inputs.filter(|&id| self.operation(id).is_some() && is_open(id)));
            if stack.len() == depth {
                let mut operation = operation.clone();
                for value in operation.values_mut() {
                    *value = value.bits().iter().map(|&bits| self.translated(bits, state, known)).collect();
                }
                known.insert(id, self.results(operation, u32::MAX));
            }
        }
        self.translated(bits, state, known)
    }

    fn translated(&mut self, bits: Bits, state: &State, known: &Translated) -> Value {
        match *self.term(bits.term) {
            Term::Start(place) => state.read(self, place, bits.offset, bits.size),
            _ if self.is_closed(bits.term) => Value(smallvec![bits]),
            _ => known[&bits.term].slice(bits.offset, bits.size),
        }
    }
}

impl Operation {
    /// An operation on `operands` alone.
    pub fn pure(kind: Kind, origin: Option<InstrId>, operands: Vec<Input>) -> Self {
        Self { kind, origin, operands, implicit: Vec::new(), memory: None, is_effect: false }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.operands.iter().chain(&self.implicit)
    }

    fn bits(&self) -> impl Iterator<Item = &Bits> {
        self.inputs().filter_map(Input::as_value).chain(&self.memory).flat_map(Value::bits)
    }

    fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let inputs = self.operands.iter_mut().chain(&mut self.implicit);
        let values =
            inputs.filter_map(|input| if let Input::Value(value) = input { Some(value) } else { None });
        values.chain(&mut self.memory)
    }
}

impl Input {
    /// May the rewrite have `new` where the original has this? It is not for values and labels.
    pub fn allows(&self, new: &Self) -> bool {
        match (self, new) {
            (Self::Home { register: old, is_fixed }, Self::Home { register: new, .. }) => {
                !is_fixed || old == new
            }
            (Self::Kept { input: old, is_needed }, Self::Kept { input: new, .. }) => !is_needed || old == new,
            (Self::Orderings(old), Self::Orderings(new)) => {
                new.as_ref().is_none_or(|new| old.iter().flatten().all(|ordering| new.contains(ordering)))
            }
            _ => self == new,
        }
    }

    pub fn as_value(&self) -> Option<&Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

impl Value {
    pub fn of(term: TermId, offset: u32, size: u32) -> Self {
        let mut value = Self::default();
        value.push(Bits { term, offset, size });
        value
    }

    pub fn undefined(size: u32) -> Self {
        Self::of(TermId::UNDEFINED, 0, size)
    }

    pub fn bits(&self) -> &[Bits] {
        &self.0
    }

    pub fn size(&self) -> u32 {
        self.0.iter().map(|bits| bits.size).sum()
    }

    /// It ends early where the value does.
    pub fn slice(&self, offset: u32, size: u32) -> Self {
        let (mut slice, mut at) = (Self::default(), 0);
        for bits in &self.0 {
            let (from, to) = (offset.max(at), offset.saturating_add(size).min(at + bits.size));
            if from < to {
                slice.push(bits.part(from - at, to - from));
            }
            at += bits.size;
        }
        slice
    }

    /// The value with `part` in place of its bits from `offset` on.
    pub fn with(&self, offset: u32, part: Self) -> Self {
        let rest = self.slice(offset + part.size(), u32::MAX);
        [self.slice(0, offset), part, rest].into_iter().collect()
    }

    /// Cuts two values of one size at the same places.
    pub fn zip(&self, other: &Self, mut each: impl FnMut(Bits, Bits)) {
        let mut at = 0;
        for bits in &self.0 {
            let mut within = 0;
            for &theirs in other.slice(at, bits.size).bits() {
                each(bits.part(within, theirs.size), theirs);
                within += theirs.size;
            }
            at += bits.size;
        }
    }

    pub fn push(&mut self, bits: Bits) {
        let is_undefined = bits.term == TermId::UNDEFINED;
        match self.0.last_mut() {
            _ if bits.size == 0 => {}
            Some(last)
                if last.term == bits.term && (is_undefined || last.offset + last.size == bits.offset) =>
            {
                last.size += bits.size;
            }
            _ => self.0.push(bits.part(0, bits.size)),
        }
    }
}

/// Joins values, the lowest first.
impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(parts: I) -> Self {
        let mut value = Self::default();
        parts.into_iter().flat_map(|part| part.0).for_each(|bits| value.push(bits));
        value
    }
}

impl Bits {
    pub fn part(self, offset: u32, size: u32) -> Self {
        let offset = if self.term == TermId::UNDEFINED { 0 } else { self.offset + offset };
        Self { term: self.term, offset, size }
    }
}
