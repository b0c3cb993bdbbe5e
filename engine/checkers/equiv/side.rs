//! One of the two functions, with what must be known of it as a whole before it is run.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Access, Role};
use super::memory::Promise;
use super::registers::Span;
use super::tables::Tables;
use super::values::{Input, Values};
use super::{Checker, Pair, Reason};
use crate::analysis::Roles;
use crate::mir::{
    BlockId, Function, Immediate, Instr, InstrId, Operand, OperandValue, Property, Reg, RegOperand, Slot,
    TextKind, operand_text,
};
use crate::rewrite::is_in_bundle;
use crate::target::{Opcode, OpcodeFlags, PhysReg, SubReg};

pub struct Side<'a> {
    pub checker: &'a Checker<'a>,
    pub function: &'a Function,
    /// By block number.
    pub blocks: Vec<Code>,
    /// For a PHI and a predecessor, the index of the operand that comes from there.
    pub phi_inputs: FxHashMap<(InstrId, BlockId), usize>,
    pub tables: Tables<'a>,
    pub labels: FxHashMap<OperandValue, BlockId>,
    /// The conditional branches that are treated as jumps, since both ways run the same code.
    pub idle: FxHashSet<InstrId>,
    /// The jumps that overwrite a register which may carry a value, each with those registers.
    pub spoiling_jumps: FxHashMap<InstrId, Vec<PhysReg>>,
    /// The spans of every physical register that either function names.
    pub spans: Vec<Span>,
    /// The reserved spans that either function writes, and that callers and callees see.
    pub observed: Vec<Span>,
    /// The spans that either function writes, and that the calling convention preserves.
    pub callee_saved: Vec<Span>,
    /// Those of `spans` that are reserved.
    pub reserved_spans: BTreeSet<Span>,
    reserved: Vec<PhysReg>,
    /// What a spill's address may name beside its slot.
    frame_registers: Vec<PhysReg>,
    /// The register whose changes are ordered with the accesses to memory, if any is.
    pub stack_pointer: Option<PhysReg>,
    /// The cells of `spans` that no write changes, such as those of a zero register.
    pub constant_cells: Vec<PhysReg>,
    /// The spill slots that something other than a whole spill or reload names. They count as memory.
    pub exposed: BTreeSet<Slot>,
    /// For each stack object that counts as memory, by the name that both sides give it: its alignment, and an
    /// instruction that names it.
    pub alignments: BTreeMap<String, (u64, InstrId)>,
    /// Of the instructions that have memory operands.
    pub promises: FxHashMap<InstrId, Vec<Promise>>,
    constants: FxHashMap<Operand, Input>,
}

#[derive(Clone, Default)]
pub struct Code {
    pub phis: Vec<InstrId>,
    /// The other instructions that can matter.
    pub instrs: Vec<InstrId>,
    /// The call or the assembly from which its landing pads are reached.
    pub may_unwind: Option<InstrId>,
    pub predecessors: u32,
    /// If it only leads on, the last block that control reaches from it with nothing run, not even a PHI.
    pub leads_to: Option<BlockId>,
}

/// The physical registers that a function names, and those that it writes.
#[derive(Default)]
struct Named {
    spans: BTreeSet<Span>,
    written: BTreeSet<Span>,
}

impl<'a> Side<'a> {
    /// Fails on code that the checker has no model of.
    pub fn pair(
        checker: &'a Checker,
        functions: Pair<&'a Function>,
        values: &mut Values,
    ) -> Result<Pair<Self>, Reason> {
        let mut sides = functions.map(|function| Self::new(checker, function));
        for (index, side) in sides.iter().enumerate() {
            if let Some((id, cause)) =
                side.instrs().find_map(|(id, it)| Some((id, side.unsupported(id, it)?)))
            {
                return Err(Reason::new(cause, [0, 1].map(|which| (which == index).then_some(id))));
            }
        }
        let [before, after] = sides.each_ref().map(Self::named);
        let spans: Vec<_> = before.spans.union(&after.spans).copied().collect();
        if let Some(cause) = aliased_cells(checker, &spans) {
            return Err(Reason::new(cause, [None; 2]));
        }
        let target = checker.target;
        let spans_of = |set: &[PhysReg]| -> BTreeSet<Span> {
            let units: FxHashSet<_> = set.iter().flat_map(|&register| target.units(register)).collect();
            let has = |span: &&Span| target.units(span.cell).iter().any(|unit| units.contains(unit));
            spans.iter().filter(has).copied().collect()
        };
        let written = |spans: BTreeSet<Span>| -> Vec<Span> {
            spans.into_iter().filter(|it| before.written.contains(it) || after.written.contains(it)).collect()
        };
        let reserved_spans = spans_of(&sides[0].reserved);
        let unobserved = spans_of(&checker.facts.unobserved);
        let observed = written(&reserved_spans - &unobserved);
        let convention = target.callee_saved(&functions[0].ir.convention).or(target.callee_saved("ccc"));
        let mut callee_saved = written(match sides[0].saves_all() {
            true => &spans.iter().copied().collect() - &unobserved,
            false => spans_of(convention.unwrap_or_default()),
        });
        // Until the frame is lowered, a pass may take a fresh register and leave saving it to that step.
        // The registers that will point to the frame are not to be had.
        let taken = spans_of(&Roles::of(functions[0], target).reserved);
        callee_saved
            .retain(|span| sides[0].saves_registers() || before.spans.contains(span) || taken.contains(span));
        let is_constant =
            |&cell: &PhysReg| target.super_registers(cell).chain([cell]).any(|it| target.is_constant(it));
        let constant_cells: Vec<_> = spans.iter().map(|span| span.cell).filter(is_constant).collect();

        let ids = |side: &Self| -> BTreeSet<_> { side.function.stack.keys().copied().collect() };
        let [old, new] = sides.each_ref().map(ids);
        for side in &mut sides {
            side.spans.clone_from(&spans);
            side.reserved_spans.clone_from(&reserved_spans);
            side.constant_cells.clone_from(&constant_cells);
            side.observed.clone_from(&observed);
            side.callee_saved.clone_from(&callee_saved);
            side.spoiling_jumps = side.find_spoiling_jumps();
            side.follow_empty_blocks();
            side.exposed = side.exposed_slots();
            side.name_constants(values, old.is_subset(&new) || new.is_subset(&old));
        }
        Ok(sides)
    }

    fn new(checker: &'a Checker, function: &'a Function) -> Self {
        let mut blocks = vec![Code::default(); function.block_limit()];
        let (mut phi_inputs, mut promises) = (FxHashMap::default(), FxHashMap::default());
        for block in function.blocks() {
            // What may unwind stands between two labels, if there are any. Else it is the last call.
            let (mut since_label, mut labelled) = (None, None);
            for id in function.code(block) {
                if !function.instr(id).memory.is_empty() {
                    promises.insert(id, Promise::all(function, id));
                }
                if checker.target.desc(function.opcode(id)).flags.contains(OpcodeFlags::CALL) {
                    blocks[block.index()].may_unwind = Some(id);
                }
                if function.opcode(id) == Opcode::EH_LABEL {
                    labelled = since_label.replace(None).flatten().or(labelled);
                } else if function.opcode(id) == Opcode::INLINEASM
                    || blocks[block.index()].may_unwind == Some(id)
                {
                    since_label = since_label.map(|_| Some(id));
                }
                match function.instr(id).opcode {
                    Opcode::CFI_INSTRUCTION | Opcode::PSEUDO_PROBE => {}
                    Opcode::LIFETIME_START | Opcode::LIFETIME_END => {}
                    opcode if opcode.is_phi() => {
                        blocks[block.index()].phis.push(id);
                        for (index, operand) in
                            function.instr(id).operands.iter().enumerate().skip(2).step_by(2)
                        {
                            if let OperandValue::Block(from) = operand.value {
                                phi_inputs.entry((id, from)).or_insert(index - 1);
                            }
                        }
                    }
                    _ => blocks[block.index()].instrs.push(id),
                }
            }
            blocks[block.index()].may_unwind = labelled.or(blocks[block.index()].may_unwind);
            blocks[block.index()].predecessors += u32::from(function.entry() == Some(block));
            for edge in &function.block(block).successors {
                blocks[edge.to.index()].predecessors += 1;
            }
        }
        let target = checker.target;
        let named_by = |path: &String| target.register(function.property(path)?.as_str()?.strip_prefix('$')?);
        let mut reserved = target.reserved().to_vec();
        let unreserved = function.unreserved_by_features(target);
        reserved.retain(|register| !unreserved.contains(register));
        let mut frame_registers: Vec<_> = target.reserved_properties().iter().filter_map(named_by).collect();
        reserved.extend(&frame_registers);
        // A property that is left out stands for a placeholder, which is reserved.
        if frame_registers.len() < target.reserved_properties().len() {
            frame_registers.clone_from(&reserved);
        }
        reserved.extend(function.reserved_by_features(target));
        Self {
            checker,
            function,
            phi_inputs,
            tables: Tables::new(function, &blocks),
            labels: super::control::labels(function),
            blocks,
            idle: FxHashSet::default(),
            spoiling_jumps: FxHashMap::default(),
            spans: Vec::new(),
            observed: Vec::new(),
            callee_saved: Vec::new(),
            reserved_spans: BTreeSet::new(),
            reserved,
            frame_registers,
            stack_pointer: None,
            constant_cells: Vec::new(),
            exposed: BTreeSet::new(),
            alignments: BTreeMap::new(),
            promises,
            constants: FxHashMap::default(),
        }
    }

    pub fn instrs(&self) -> impl Iterator<Item = (InstrId, &'a Instr)> {
        let ids = self.blocks.iter().flat_map(|code| code.phis.iter().chain(&code.instrs));
        ids.map(|&id| (id, self.function.instr(id)))
    }

    pub fn is_reserved(&self, register: PhysReg) -> bool {
        self.checker.registers.layout(register).spans.iter().any(|span| self.reserved_spans.contains(span))
    }

    pub fn code(&self, block: BlockId) -> &Code {
        &self.blocks[block.index()]
    }

    /// Must it keep every register, as the handler of an interrupt must?
    pub fn saves_all(&self) -> bool {
        let ir = &self.function.ir;
        self.checker
            .facts
            .saving_all
            .iter()
            .any(|name| *name == ir.convention || ir.attribute(name).is_some())
    }

    /// Is the function itself by now in charge of keeping callee-saved registers?
    pub fn saves_registers(&self) -> bool {
        self.function.holds("frameInfo.isCalleeSavedInfoValid")
    }

    /// From now on, ignores each `IMPLICIT_DEF` of a register that lanes are written to. It emits no code,
    /// and such a register is often set aside for the whole function. Says whether there is any.
    pub fn skip_lane_resets(&mut self) -> bool {
        let written = |instr: &Instr| match self.checker.facts.role(instr.opcode)? {
            Role::WriteLane { dst, .. } => Some(instr.operands.get(*dst)?.as_reg()?.reg),
            _ => None,
        };
        let vectors: FxHashSet<_> = self.instrs().filter_map(|(_, instr)| written(instr)).collect();
        let is_reset = |instr: &Instr| {
            instr.opcode == Opcode::IMPLICIT_DEF && instr.registers().any(|(_, it)| vectors.contains(&it.reg))
        };
        let has_any = self.instrs().any(|(_, instr)| is_reset(instr));
        self.blocks.iter_mut().for_each(|code| code.instrs.retain(|&id| !is_reset(self.function.instr(id))));
        has_any
    }

    /// The number of bits that an operand reads or writes.
    pub fn width(&self, operand: &RegOperand) -> u32 {
        let registers = &self.checker.registers;
        match (registers.bits(operand.sub), operand.reg) {
            (Some((_, size)), _) => size,
            (None, Reg::Phys(register)) => registers.layout(register).width,
            (None, Reg::Virt(reg)) => self.function.vreg(reg).class.map_or(0, |it| registers.class_width(it)),
        }
    }

    /// An operand that is not a register, in a form that can be compared with the other side's.
    pub fn constant(&self, operand: &Operand) -> Input {
        match operand.value {
            OperandValue::Imm(number) if operand.target_flags.is_none() => Input::Immediate(number.0),
            OperandValue::Block(block) => Input::Label(block),
            _ => self.constants.get(operand).cloned().unwrap_or(Input::Nothing),
        }
    }

    /// The slot and the offset in bits, if the instruction moves a whole register to or from a spill slot.
    pub fn spill_place(&self, instr: &Instr, access: &Access) -> Option<(Slot, u32)> {
        let OperandValue::Slot(slot) = instr.operands.get(access.slot)?.value else { return None };
        let offset = match access.offset.map(|index| instr.operands.get(index).map(|it| it.value)) {
            None => 0,
            Some(Some(OperandValue::Imm(Immediate(bytes)))) => u32::from(u16::try_from(bytes).ok()?) * 8,
            Some(_) => return None,
        };
        let is_frame_register =
            |reg: Reg| reg == Reg::NONE || self.frame_registers.iter().any(|&it| Reg::Phys(it) == reg);
        let mut others =
            instr.registers().filter(|&(at, _)| at != access.value && !instr.operands[at].is_implicit());
        let size = self.slot_field(slot, "size")?.parse::<u64>().ok()?.saturating_mul(8);
        let is_plain = self.is_spill_slot(slot)
            && u64::from(offset + access.bits) <= size
            && self.width(instr.operands.get(access.value)?.as_reg()?) <= access.bits
            && others.all(|(_, operand)| is_frame_register(operand.reg));
        (is_plain && !self.exposed.contains(&slot)).then_some((slot, offset))
    }

    /// The index that an operand of `REG_SEQUENCE` and its like names. Older files give its number.
    pub fn subreg_bits(&self, operand: &Operand) -> Option<(u32, u32)> {
        let index = match operand.value {
            OperandValue::SubReg(index) => index,
            OperandValue::Imm(Immediate(number)) => {
                self.checker.target.subregs().find(|it| i64::from(it.0) == number)?
            }
            _ => return None,
        };
        self.checker.registers.bits(index)
    }

    fn unsupported(&self, id: InstrId, instr: &Instr) -> Option<&'static str> {
        let registers = &self.checker.registers;
        for (_, operand) in instr.registers() {
            let whole = self.width(&RegOperand { sub: SubReg::NONE, ..*operand });
            let is_exact = operand.reg.as_physical().is_none_or(|it| registers.layout(it).is_exact);
            // A part that holds nothing can only be left undefined.
            let fits =
                |(offset, size)| (size > 0 || instr.opcode == Opcode::IMPLICIT_DEF) && offset + size <= whole;
            if whole == 0 {
                return Some("a virtual register has no class");
            } else if !is_exact
                || operand.sub != SubReg::NONE && !registers.bits(operand.sub).is_some_and(fits)
            {
                return Some("the target does not say which bits a sub-register has");
            }
        }
        let is_lost_label = |it: &Operand| {
            matches!(it.value, OperandValue::Text(TextKind::BlockAddress, _))
                && self.destination(instr, it).is_none()
        };
        if instr.opcode == Opcode::INLINEASM_BR && instr.operands.iter().any(is_lost_label) {
            return Some("an asm-goto has an address that is none of its successors'");
        }
        let ways = || self.function.block_of(id).map_or(0, |block| self.successors(block).count());
        let is_conditional = |flags: OpcodeFlags| {
            flags.contains(OpcodeFlags::INDIRECT_BRANCH)
                && !flags.intersects(OpcodeFlags::BARRIER | OpcodeFlags::RETURN)
        };
        if is_conditional(self.flags(instr)) && !instr.opcode.is_inline_asm() && ways() > 1 {
            return Some("the checker cannot follow a conditional branch through a register");
        }
        if let Some(&Role::Jump { target, always: Some(always) }) = self.checker.facts.role(instr.opcode)
            && !matches!(instr.operands.get(target + 1).map(|it| it.value), Some(OperandValue::Imm(code)) if { code.0 } == always)
        {
            return Some("the checker cannot follow a jump that has a predicate");
        }
        let is_steering = is_in_bundle(self.function, id) && self.may_leave(id, instr);
        is_steering.then_some("the checker cannot follow a branch inside a bundle")
    }

    fn named(&self) -> Named {
        let mut registers = BTreeSet::new();
        for (_, instr) in self.instrs() {
            let operands = instr.registers().map(|(_, operand)| operand);
            registers.extend(operands.filter_map(|it| Some((it.reg.as_physical()?, it.is_def()))));
            registers
                .extend(self.checker.target.desc(instr.opcode).implicit_defs.iter().map(|&it| (it, true)));
        }
        let mut named = Named::default();
        for (register, is_written) in registers {
            let layout = self.checker.registers.layout(register);
            let spans = layout.spans.iter().chain(&layout.hidden);
            named.spans.extend(spans.clone());
            named.written.extend(spans.filter(|_| is_written));
        }
        named
    }

    fn exposed_slots(&self) -> BTreeSet<Slot> {
        let is_spill = |instr: &Instr| match self.checker.facts.role(instr.opcode) {
            Some(Role::Save(access) | Role::Restore(access)) => self.spill_place(instr, access).is_some(),
            _ => false,
        };
        let others = self.instrs().filter(|(_, instr)| !is_spill(instr));
        let slots = others.flat_map(|(_, instr)| &instr.operands).filter_map(|operand| match operand.value {
            OperandValue::Slot(slot) => Some(slot),
            _ => None,
        });
        slots.filter(|&slot| self.is_spill_slot(slot)).collect()
    }

    /// `llc` renumbers stack objects when it reads them. So fixed ones go by their offset, and the
    /// others by their rank unless `keep_ids`.
    fn name_constants(&mut self, values: &mut Values, keep_ids: bool) {
        let is_memory =
            |slot: &&Slot| !slot.fixed && (!self.is_spill_slot(**slot) || self.exposed.contains(slot));
        let ranks: BTreeMap<_, _> = self.function.stack.keys().filter(is_memory).copied().zip(0..).collect();
        let slot_name = |slot: Slot| {
            let field = |name| self.slot_field(slot, name).unwrap_or("0");
            match ranks.get(&slot) {
                Some(&rank) => format!("stack {} {}", if keep_ids { slot.id } else { rank }, field("size")),
                None => format!("fixed {} {}", field("offset"), field("size")),
            }
        };
        let (mut constants, mut alignments) = (FxHashMap::default(), BTreeMap::new());
        for (id, operand) in
            self.instrs().flat_map(|(id, instr)| instr.operands.iter().map(move |it| (id, it)))
        {
            let mut text = || match operand.value {
                OperandValue::Slot(slot) => {
                    if ranks.contains_key(&slot) {
                        let bytes = self.slot_field(slot, "alignment").and_then(|it| it.parse().ok());
                        alignments.insert(slot_name(slot), (bytes.unwrap_or(0).max(1), id));
                    }
                    slot_name(slot)
                }
                // A name means the same in quotes.
                OperandValue::Text(TextKind::ExternalSymbol | TextKind::Global, _) => {
                    without_quotes(operand_text(self.function, self.checker.target, operand))
                }
                _ => operand_text(self.function, self.checker.target, operand),
            };
            match operand.value {
                OperandValue::Reg(_) | OperandValue::Block(_) | OperandValue::Text(TextKind::Metadata, _) => {
                }
                OperandValue::Imm(_) if operand.target_flags.is_none() => {}
                _ => _ = constants.entry(*operand).or_insert_with(|| values.symbol(text())),
            }
        }
        (self.constants, self.alignments) = (constants, alignments);
    }

    pub fn is_spill_slot(&self, slot: Slot) -> bool {
        !slot.fixed && self.slot_field(slot, "type") == Some("spill-slot")
    }

    fn slot_field(&self, slot: Slot, name: &str) -> Option<&'a str> {
        self.function.stack.get(&slot)?.fields.get(name).and_then(Property::as_str)
    }
}

/// Drops those round a name that needs none.
fn without_quotes(text: String) -> String {
    let is_plain = |name: &str| {
        name.starts_with(|it: char| !it.is_ascii_digit())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "_.".contains(it))
    };
    match text.split('"').nth(1).is_some_and(is_plain) {
        true => text.replace('"', ""),
        false => text,
    }
}

/// Two cells are independent in the model, which is wrong if they overlap without one being part of the other.
fn aliased_cells(checker: &Checker, spans: &[Span]) -> Option<String> {
    let target = checker.target;
    let mut owners = BTreeMap::new();
    for span in spans {
        let is_own =
            |unit: &&_| !target.sub_registers(span.cell).any(|(_, part)| target.units(part).contains(unit));
        for &unit in target.units(span.cell).iter().filter(is_own) {
            if let Some(other) = owners.insert(unit, span.cell).filter(|&other| other != span.cell) {
                let [one, other] = [other, span.cell].map(|cell| target.register_name(cell));
                return Some(format!("the target does not say how `${one}` and `${other}` overlap"));
            }
        }
    }
    None
}
