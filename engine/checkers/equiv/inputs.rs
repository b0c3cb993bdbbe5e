//! All that an uninterpreted instruction depends on.

use smallvec::SmallVec;

use super::execute::Machine;
use super::memory::MemoryUse;
use super::side::Side;
use super::values::{Input, Kind, Operation, Place, Value, Values};
use crate::mir::{Instr, InstrId, Operand, OperandValue, Reg, RegFlags, RegOperand};
use crate::target::{Opcode, OpcodeFlags, SubReg};

impl Machine<'_> {
    pub fn operation(&self, values: &mut Values, id: InstrId, instr: &Instr) -> Operation {
        let side = self.side;
        let flags = side.flags(instr);
        let is_steering = side.named_blocks(instr).next().is_some();
        let mut operation = Operation::pure(Kind::Opcode(instr.opcode), Some(id), Vec::new());
        let spoilt = side.spoilt_inputs(instr);
        if !spoilt.is_empty() || instr.opcode.is_inline_asm() {
            operation.implicit.push(values.symbol(format!("spoils {spoilt:?}")));
        }
        for operand in instr.operands.iter().filter(|operand| !operand.is_implicit()) {
            operation.operands.push(match &operand.value {
                OperandValue::Reg(it) if it.is_def() || it.reg == Reg::NONE => Input::Nothing,
                OperandValue::Reg(it) => Input::Value(self.read(values, it)),
                _ if is_steering && side.destination(instr, operand).is_some() => Input::Nothing,
                _ => side.constant(operand),
            });
        }
        if flags.intersects(OpcodeFlags::CALL | OpcodeFlags::RETURN) {
            operation
                .implicit
                .extend(side.observed.iter().map(|&it| Input::Value(self.read_span(values, it))));
        }
        let memory_use = side.memory_use(id);
        if memory_use == MemoryUse::Effect {
            operation.implicit.push(side.orderings(values, id));
        }
        // Clauses with metadata are hints, and its numbers can differ between the files.
        let clauses = instr.extras.iter().flat_map(|it| &it.clauses).map(|&it| side.function.texts.get(it));
        operation
            .implicit
            .extend(clauses.filter(|it| !it.contains('!')).map(|it| values.symbol(it.to_owned())));
        let is_listed = |it: &&RegOperand| {
            !it.flags.contains(RegFlags::IMPLICIT) || it.is_def() && instr.opcode.is_inline_asm()
        };
        let undescribed = instr.operands.iter().skip(side.checker.target.desc(instr.opcode).operands.len());
        let listed = undescribed.filter_map(Operand::as_reg).filter(is_listed);
        operation.implicit.extend(listed.filter_map(|it| side.pin(instr, it)));
        let link = instr
            .operands
            .first()
            .and_then(Operand::as_reg)
            .filter(|it| it.is_def() && flags.contains(OpcodeFlags::CALL));
        operation.implicit.extend(
            link.filter(|it| !it.flags.contains(RegFlags::IMPLICIT)).and_then(|it| side.pin(instr, it)),
        );
        if let Some(name) = instr.spelling.filter(|_| instr.opcode == Opcode::UNKNOWN) {
            operation.implicit.push(values.symbol(side.function.texts.get(name).to_owned()));
        }
        let is_constant = flags.contains(OpcodeFlags::REMATERIALIZABLE)
            && operation.operands.iter().all(|input| input.as_value().is_none());
        let ignored = side.checker.facts.thread_mask.filter(|_| is_constant).map_or(Reg::NONE, Reg::Phys);
        let is_input = |&(_, it): &(usize, &RegOperand)| {
            it.flags.contains(RegFlags::IMPLICIT) && !it.is_def() && it.reg != Reg::NONE && it.reg != ignored
        };
        let mut inputs: SmallVec<[_; 4]> = instr.registers().filter(is_input).collect();
        // The opcode finds these by their registers, in whatever order they are written.
        let implied = &side.checker.target.desc(instr.opcode).implicit_uses;
        inputs.sort_by_key(|(_, it)| {
            implied.iter().position(|&reg| it.reg == Reg::Phys(reg)).unwrap_or(usize::MAX)
        });
        for &(_, operand) in &inputs {
            operation.implicit.push(Input::Value(self.read(values, operand)));
            operation.implicit.extend(side.pin(instr, operand));
        }
        operation.implicit.extend(side.kept(instr, &inputs));
        operation.implicit.extend(side.partly_kept(instr, &inputs));
        operation.is_effect = memory_use == MemoryUse::Effect;
        operation.memory = match memory_use {
            MemoryUse::None => None,
            MemoryUse::Invariant => Some(Value::undefined(1)),
            MemoryUse::Read | MemoryUse::Effect => Some(self.state.read(values, Place::Memory, 0, 1)),
        };
        operation
    }
}

impl Side<'_> {
    /// A callee, a caller and inline assembly find a value by its register, so for those that is an input too.
    fn pin(&self, instr: &Instr, operand: &RegOperand) -> Option<Input> {
        let is_pinning = self.flags(instr).intersects(OpcodeFlags::CALL | OpcodeFlags::RETURN)
            || instr.opcode.is_inline_asm()
            || self.is_indirect(instr);
        let may_move = |it| self.is_reserved(it) && !instr.opcode.is_inline_asm();
        is_pinning.then(|| Input::Home {
            register: operand.reg,
            is_fixed: !operand.flags.contains(RegFlags::RENAMABLE)
                && operand.reg.as_physical().is_some_and(|it| !may_move(it)),
        })
    }

    /// The explicit inputs that an early clobber may overwrite before they are read.
    fn spoilt_inputs(&self, instr: &Instr) -> Vec<usize> {
        let target = self.checker.target;
        let is_early = |&(index, it): &(usize, &RegOperand)| {
            let is_described =
                target.desc(instr.opcode).operands.get(index).is_some_and(|it| it.early_clobber);
            it.is_def() && (it.flags.contains(RegFlags::EARLY_CLOBBER) || is_described)
        };
        let early: SmallVec<[_; 2]> = instr.registers().filter(is_early).collect();
        let overlap = |def: &RegOperand, input: &RegOperand| match (def.reg, input.reg) {
            (Reg::Phys(one), Reg::Phys(other)) => target.overlaps(one, other),
            (one, other) => {
                one == other && target.subreg_lanes(def.sub).overlaps(target.subreg_lanes(input.sub))
            }
        };
        let is_spoilt = |&(index, it): &(usize, &RegOperand)| {
            early.iter().any(|(_, def)| overlap(def, it))
                && !(it.is_def() || it.flags.intersects(RegFlags::IMPLICIT | RegFlags::UNDEF))
                && instr.tied_def(index, target).is_none()
        };
        instr.registers().filter(is_spoilt).map(|(index, _)| index).collect()
    }

    fn is_predicated(&self, instr: &Instr) -> bool {
        self.checker.target.opcode_set("predicated").is_some_and(|set| set.contains(instr.opcode))
    }

    /// For a predicated instruction, each implicit input that overlaps the result without being it, and how it does.
    fn partly_kept(&self, instr: &Instr, inputs: &[(usize, &RegOperand)]) -> Vec<Input> {
        let target = self.checker.target;
        let result = instr.operands.first().and_then(Operand::as_reg);
        let Some(result) = result.filter(|it| it.is_def() && !inputs.is_empty() && self.is_predicated(instr))
        else {
            return Vec::new();
        };
        let index =
            |whole, part| target.sub_registers(whole).find(|it| it.1 == part).map_or(SubReg::NONE, |it| it.0);
        let lanes = |operand: &RegOperand| target.subreg_lanes(operand.sub);
        let mut found = Vec::new();
        for (position, &(_, it)) in (0..).zip(inputs) {
            let [own, other] = match (result.reg, it.reg) {
                _ if it.is_undef() || (it.reg, it.sub) == (result.reg, result.sub) => continue,
                (Reg::Phys(own), Reg::Phys(other)) if target.overlaps(own, other) => {
                    [index(other, own), index(own, other)]
                }
                (own, other) if own == other && lanes(result).overlaps(lanes(it)) => [result.sub, it.sub],
                _ => continue,
            };
            found.extend([position, i64::from(own.0), i64::from(other.0)].map(Input::Immediate));
        }
        found
    }

    /// Which of these implicit inputs share a register with the first result, other than by chance.
    fn kept(&self, instr: &Instr, inputs: &[(usize, &RegOperand)]) -> Option<Input> {
        let target = self.checker.target;
        let desc = target.desc(instr.opcode);
        if inputs.is_empty() || desc.flags.contains(OpcodeFlags::CALL) {
            return None;
        }
        let result =
            instr.operands.first().filter(|it| !it.is_implicit())?.as_reg().filter(|it| it.is_def())?;
        let is_implied =
            |reg| desc.implicit_uses.contains(&reg) || self.is_reserved(reg) && !self.is_predicated(instr);
        let input = inputs.iter().position(|&(index, it)| {
            instr.tied_def(index, target) == Some(0)
                || (it.reg, it.sub) == (result.reg, result.sub)
                    && !it.reg.as_physical().is_some_and(is_implied)
        });
        Some(Input::Kept { input, is_needed: input.is_some_and(|input| !inputs[input].1.is_undef()) })
    }
}
