//! Runs one side's instructions on symbolic values.

use super::facts::Role;
use super::registers::Span;
use super::side::Side;
use super::state::State;
use super::values::{Input, Kind, Operation, Place, TermId, Value, Values};
use crate::mir::{
    BlockId, Immediate, Instr, InstrId, Operand, OperandValue, Reg, RegFlags, RegOperand, TextKind,
};
use crate::target::{Opcode, PhysReg, SubReg};

/// The results of an operation lie this many bits apart: first memory, then each definition in order, and
/// from [`FIRST_CELL_RESULT`] on one for each cell.
const RESULT_BITS: u32 = 1 << 14;
const FIRST_CELL_RESULT: u32 = 1 << 16;

const GENERIC_MOVES: [Opcode; 8] = [
    Opcode::BUNDLE,
    Opcode::KILL,
    Opcode::IMPLICIT_DEF,
    Opcode::INIT_UNDEF,
    Opcode::EXTRACT_SUBREG,
    Opcode::INSERT_SUBREG,
    Opcode::SUBREG_TO_REG,
    Opcode::REG_SEQUENCE,
];

/// One side, on its way along an edge of the product.
#[derive(Clone)]
pub struct Machine<'a> {
    pub side: &'a Side<'a>,
    pub state: State,
    /// The uninterpreted operations so far, in order.
    pub operations: Vec<TermId>,
    /// Inside a bundle, the earlier contents of the places that it has written.
    before_bundle: Option<State>,
}

impl<'a> Machine<'a> {
    pub fn new(side: &'a Side, at_entry: bool) -> Self {
        let mut state = State::default();
        state.at_entry = at_entry;
        Self { side, state, operations: Vec::new(), before_bundle: None }
    }

    /// Runs the PHIs of block `to`, all at once.
    pub fn enter(&mut self, values: &mut Values, from: BlockId, to: BlockId) {
        self.before_bundle = None;
        let mut results = Vec::new();
        for &id in &self.side.code(to).phis {
            let operands = &self.side.function.instr(id).operands;
            let Some(dst) = operands.first().and_then(Operand::as_reg) else { continue };
            let (input, size) = (self.side.phi_inputs.get(&(id, from)), self.side.width(dst));
            let value = input.and_then(|&index| self.read_sized(values, id, &operands[index], size));
            results.push((dst, value.unwrap_or_else(|| Value::undefined(size))));
        }
        results.into_iter().for_each(|(dst, value)| self.define(dst, &value));
    }

    pub fn run(&mut self, values: &mut Values, id: InstrId) {
        let function = self.side.function;
        let instr = function.instr(id);
        if !instr.is_bundled() {
            let opens_bundle = function.next_code(id).is_some_and(|next| function.is_bundled(next));
            self.before_bundle = opens_bundle.then(|| Machine::new(self.side, self.state.at_entry).state);
        }
        let old_top = self.side.moved_stack_pointer(id).map(|it| (it, self.read(values, &it)));
        if self.interpret(values, id, instr).is_none() {
            let term = self.apply(values, id);
            self.operations.push(term);
        }
        // What lies beyond the stack pointer may be overwritten at any time, so no access may pass its change.
        if old_top.is_some_and(|(pointer, old)| self.read(values, &pointer) != old) {
            let memory = Input::Value(self.state.read(values, Place::Memory, 0, 1));
            let moved = values.results(Operation::pure(Kind::StackMove, Some(id), vec![memory]), 1);
            self.write(Place::Memory, 0, &moved);
        }
    }

    /// Runs an instruction as a function of its inputs, about which nothing else is known.
    pub fn apply(&mut self, values: &mut Values, id: InstrId) -> TermId {
        let instr = self.side.function.instr(id);
        let operation = self.operation(values, id, instr);
        let is_effect = operation.is_effect;
        let term = values.add_operation(operation);
        if is_effect {
            self.write(Place::Memory, 0, &Value::of(term, 0, 1));
        }
        instr.operands.iter().for_each(|operand| self.clobber(id, operand, term));

        let target = self.side.checker.target;
        let is_implicit = |operand: &RegOperand| operand.flags.contains(RegFlags::IMPLICIT);
        // A result that goes to `$noreg` keeps its number.
        let is_result = |it: &&RegOperand| it.is_def() && !(it.reg == Reg::NONE && is_implicit(it));
        let definitions = || instr.registers().map(|(_, it)| it).filter(is_result);
        // An implicit definition that overlaps an explicit one only tells liveness of a larger register.
        let is_echo = |operand: &RegOperand| {
            let overlaps = |other: &RegOperand| match (other.reg, operand.reg) {
                (Reg::Phys(one), Reg::Phys(other)) => target.overlaps(one, other),
                (one, other) => one == other,
            };
            is_implicit(operand) && definitions().any(|other| !is_implicit(other) && overlaps(other))
        };
        let by_cell = |operand: &RegOperand| operand.reg.as_physical().filter(|_| is_implicit(operand));
        let added = definitions().filter(|it| !is_echo(it)).filter_map(by_cell);
        let implied = &target.desc(instr.opcode).implicit_defs;
        // A form stands for another opcode only in what it really writes.
        let is_form = self.side.checker.facts.rebuilt.contains(&instr.opcode);
        for register in implied.iter().copied().chain(added) {
            let layout = self.side.checker.registers.layout(register);
            for &span in layout.spans.iter().chain(&layout.hidden) {
                match is_form && !implied.iter().any(|&it| target.overlaps(it, register)) {
                    true => self.write(Place::Cell(span.cell), span.offset, &Value::undefined(span.size)),
                    false => self.write_result(span, term),
                }
            }
        }
        let numbered = || definitions().filter(|it| !is_echo(it) && by_cell(it).is_none());
        numbered().for_each(|operand| self.forget_other_lanes(operand));
        for (operand, number) in numbered().zip(1..FIRST_CELL_RESULT).filter(|it| it.0.reg != Reg::NONE) {
            self.write_register(operand, &Value::of(term, number * RESULT_BITS, RESULT_BITS));
        }
        term
    }

    pub fn spoil(&mut self, register: PhysReg) {
        for &span in &self.side.checker.registers.layout(register).spans {
            self.write(Place::Cell(span.cell), span.offset, &Value::undefined(span.size));
        }
    }

    pub fn read_span(&self, values: &mut Values, span: Span) -> Value {
        self.state.read(values, Place::Cell(span.cell), span.offset, span.size)
    }

    /// Runs an instruction that only moves bits, if it is one.
    fn interpret(&mut self, values: &mut Values, id: InstrId, instr: &Instr) -> Option<()> {
        let side = self.side;
        let register = |index: usize| instr.operands.get(index)?.as_reg().filter(|it| it.reg != Reg::NONE);
        let lane_number = |index: usize| match instr.operands.get(index)?.value {
            OperandValue::Imm(Immediate(lane)) => {
                Some(Input::Immediate(lane.rem_euclid(side.checker.facts.wave_size?)))
            }
            _ => None,
        };
        let (dst, value) = match side.checker.facts.role(instr.opcode) {
            Some(&Role::Copy { dst, src }) => {
                let dst = register(dst)?;
                (dst, self.read_sized(values, id, instr.operands.get(src)?, side.width(dst))?)
            }
            Some(Role::Save(access)) => {
                let (slot, offset) = side.spill_place(instr, access)?;
                let value = Value::undefined(access.bits).with(0, self.read(values, register(access.value)?));
                self.write(Place::Slot(slot), offset, &value);
                return Some(());
            }
            Some(Role::Restore(access)) => {
                let ((slot, offset), dst) = (side.spill_place(instr, access)?, register(access.value)?);
                (dst, self.state.read(values, Place::Slot(slot), offset, side.width(dst)))
            }
            Some(&Role::ReadLane { dst, src, lane }) => {
                let (dst, vector) = (register(dst)?, Input::Value(self.read(values, register(src)?)));
                let read = Operation::pure(Kind::ReadLane, None, vec![vector, lane_number(lane)?]);
                (dst, values.results(read, side.width(dst)))
            }
            Some(&Role::WriteLane { dst, src, lane, old }) => {
                let dst = register(dst)?;
                let mut read =
                    |index| self.read_sized(values, id, instr.operands.get(index)?, side.width(dst));
                let operands = vec![Input::Value(read(old)?), lane_number(lane)?, Input::Value(read(src)?)];
                (dst, values.results(Operation::pure(Kind::WriteLane, Some(id), operands), side.width(dst)))
            }
            Some(Role::Jump { .. } | Role::Conditional { .. }) => return None,
            None => match instr.opcode {
                Opcode::BUNDLE => return Some(()),
                Opcode::KILL
                    if register(0).is_none_or(|it| !it.is_def() || it.reg.as_virtual().is_none()) =>
                {
                    return Some(());
                }
                _ => {
                    let dst = register(0).filter(|it| it.is_def())?;
                    (dst, self.generic_result(values, id, instr, side.width(dst))?)
                }
            },
        };
        self.define(dst, &value);
        Some(())
    }

    /// The result of one of LLVM's opcodes that put registers together or take them apart.
    fn generic_result(
        &mut self,
        values: &mut Values,
        id: InstrId,
        instr: &Instr,
        size: u32,
    ) -> Option<Value> {
        let explicit = instr.operands.iter().take_while(|operand| !operand.is_implicit()).count();
        let (mut whole, parts) = match (instr.opcode, instr.operands.get(1..explicit)?) {
            (Opcode::IMPLICIT_DEF | Opcode::INIT_UNDEF, _) => return Some(Value::undefined(size)),
            (Opcode::KILL, [src, ..]) => return self.read_sized(values, id, src, size),
            (Opcode::EXTRACT_SUBREG, [src, index]) => {
                let (offset, bits) = self.side.subreg_bits(index)?;
                return Some(self.read(values, src.as_reg()?).slice(offset, bits))
                    .filter(|it| it.size() == size);
            }
            (Opcode::REG_SEQUENCE, parts) | (Opcode::SUBREG_TO_REG, [_, parts @ ..]) => {
                (Value::undefined(size), parts)
            }
            (Opcode::INSERT_SUBREG, [whole, parts @ ..]) => {
                (self.read_sized(values, id, whole, size)?, parts)
            }
            _ => return None,
        };
        for part in parts.chunks(2) {
            let (offset, bits) =
                self.side.subreg_bits(part.get(1)?).filter(|(at, bits)| at + bits <= size)?;
            whole = whole.with(offset, self.read_sized(values, id, &part[0], bits)?);
        }
        Some(whole)
    }

    /// If the operand is a register mask, loses what it does not preserve.
    fn clobber(&mut self, id: InstrId, operand: &Operand, term: TermId) {
        let side = self.side;
        let target = side.checker.target;
        let listed: Vec<PhysReg> = match operand.value {
            OperandValue::RegMask(_) => Vec::new(),
            OperandValue::Text(TextKind::CustomRegMask, text) => {
                let words = side.function.texts.get(text).split(['$', ',', ' ', '(', ')']);
                words.filter_map(|name| target.register(name)).collect()
            }
            _ => return,
        };
        let is_preserved = |cell| match operand.value {
            OperandValue::RegMask(mask) => target.preserves(mask, cell),
            _ => {
                listed.iter().any(|&it| it == cell || target.sub_registers(it).any(|(_, part)| part == cell))
            }
        };
        // An exception hands over values in registers that the call does not name.
        let may_unwind = side.landing_pads(id).next().is_some();
        let is_kept = |cell| side.checker.facts.kept_by_calls.iter().any(|&it| target.overlaps(it, cell));
        for &span in side.spans.iter().filter(|span| !is_preserved(span.cell) && !is_kept(span.cell)) {
            if may_unwind || side.reserved_spans.contains(&span) {
                self.write_result(span, term);
            } else {
                self.write(Place::Cell(span.cell), span.offset, &Value::undefined(span.size));
            }
        }
    }

    pub fn read(&self, values: &mut Values, operand: &RegOperand) -> Value {
        let registers = &self.side.checker.registers;
        let (offset, size) = registers.bits(operand.sub).unwrap_or_else(|| (0, self.side.width(operand)));
        let sees_members =
            self.side.checker.facts.bundles_run_in_turn || operand.flags.contains(RegFlags::INTERNAL);
        let earlier = self.before_bundle.as_ref().filter(|_| !sees_members);
        let mut read = |place, offset, size| {
            earlier.filter(|it| it.has(place)).unwrap_or(&self.state).read(values, place, offset, size)
        };
        match operand.reg {
            _ if operand.is_undef() => Value::undefined(size),
            Reg::Virt(reg) => read(Place::Virtual(reg), offset, size),
            Reg::Phys(register) => {
                let spans = registers.layout(register).spans.iter();
                let whole: Value = spans.map(|it| read(Place::Cell(it.cell), it.offset, it.size)).collect();
                whole.slice(offset, size)
            }
        }
    }

    /// A register as the source of a copy. Between registers of different widths, that is uninterpreted.
    fn read_sized(&self, values: &mut Values, id: InstrId, operand: &Operand, size: u32) -> Option<Value> {
        let value = self.read(values, operand.as_reg().filter(|it| it.reg != Reg::NONE)?);
        Some(match value.bits() {
            _ if value.size() == size => value,
            [bits] if bits.term == TermId::UNDEFINED => Value::undefined(size),
            _ => {
                let operands = vec![Input::Value(value), Input::Immediate(size.into())];
                values.results(Operation::pure(Kind::Opcode(Opcode::COPY), Some(id), operands), size)
            }
        })
    }

    fn define(&mut self, operand: &RegOperand, value: &Value) {
        self.forget_other_lanes(operand);
        self.write_register(operand, value);
    }

    fn forget_other_lanes(&mut self, operand: &RegOperand) {
        if let Some(reg) = operand.reg.as_virtual().filter(|_| operand.is_undef())
            // What an earlier member of the bundle has written stays.
            && self.before_bundle.as_ref().is_none_or(|earlier| !earlier.has(Place::Virtual(reg)))
        {
            let size = self.side.width(&RegOperand { sub: SubReg::NONE, ..*operand });
            self.write(Place::Virtual(reg), 0, &Value::undefined(size));
        }
    }

    /// Bits of `value` beyond the register's go to its hidden spans, which are otherwise undefined.
    fn write_register(&mut self, operand: &RegOperand, value: &Value) {
        let checker = self.side.checker;
        match operand.reg {
            Reg::Virt(reg) => {
                let offset = checker.registers.bits(operand.sub).map_or(0, |(offset, _)| offset);
                self.write(Place::Virtual(reg), offset, &value.slice(0, self.side.width(operand)));
            }
            Reg::Phys(whole) => {
                let layout = checker
                    .registers
                    .layout(checker.target.sub_register(whole, operand.sub).unwrap_or(whole));
                let mut at = 0;
                for span in layout.spans.iter().chain(&layout.hidden) {
                    let part = Value::undefined(span.size).with(0, value.slice(at, span.size));
                    self.write(Place::Cell(span.cell), span.offset, &part);
                    at += span.size;
                }
            }
        }
    }

    fn write_result(&mut self, span: Span, term: TermId) {
        let offset = (FIRST_CELL_RESULT + u32::from(span.cell.0)) * RESULT_BITS + span.offset;
        self.write(Place::Cell(span.cell), span.offset, &Value::of(term, offset, span.size));
    }

    fn write(&mut self, place: Place, offset: u32, value: &Value) {
        if matches!(place, Place::Cell(cell) if self.side.constant_cells.contains(&cell)) {
            return;
        }
        if let Some(earlier) = self.before_bundle.as_mut().filter(|earlier| !earlier.has(place)) {
            earlier.restore(place, &self.state);
        }
        self.state.write(place, offset, value);
    }
}

impl Side<'_> {
    /// Does the instruction do no more than move bits or jump?
    pub fn only_moves(&self, instr: &Instr) -> bool {
        match self.checker.facts.role(instr.opcode) {
            Some(&Role::Copy { src, .. }) => instr.operands.get(src).is_some_and(|it| it.as_reg().is_some()),
            Some(Role::Save(access) | Role::Restore(access)) => self.spill_place(instr, access).is_some(),
            Some(Role::Conditional { .. }) => false,
            Some(Role::Jump { .. } | Role::ReadLane { .. } | Role::WriteLane { .. }) => true,
            None => instr.opcode.is_phi() || GENERIC_MOVES.contains(&instr.opcode),
        }
    }
}

/// Where in an operation's results its first definition lies.
pub fn first_result(term: TermId, size: u32) -> Value {
    Value::of(term, RESULT_BITS, size)
}
