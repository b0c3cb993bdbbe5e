//! Where control goes from each point of one function. Branches and layout decide; a block's list of
//! successors only says where an indirect branch or an exception can lead, and whether its end is reached.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Role;
use super::side::Side;
use crate::mir::{BlockId, Function, Instr, InstrId, Operand, OperandValue, TextKind, unquote};
use crate::target::{Opcode, OpcodeFlags};

/// The gap before one of a block's instructions, or its end. The block's PHIs have been run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub block: BlockId,
    pub index: u32,
}

/// What happens next at a point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Run(InstrId),
    Enter(BlockId),
    /// An instruction chooses where to go, or leaves the function.
    Decide(InstrId),
    /// Nothing follows, as after a call that does not return.
    End,
}

/// One way on from a decision.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Way {
    Block(BlockId),
    /// The next instruction, or the end of the block.
    Next,
}

impl Point {
    pub fn start(block: BlockId) -> Self {
        Self { block, index: 0 }
    }

    pub fn next(self) -> Self {
        Self { index: self.index + 1, ..self }
    }
}

impl Side<'_> {
    pub fn step(&self, point: Point) -> Step {
        let Some(&id) = self.code(point.block).instrs.get(point.index as usize) else {
            return self.falls_to(point.block).map_or(Step::End, Step::Enter);
        };
        let instr = self.function.instr(id);
        match self.branch_target(instr) {
            Some(block) if self.is_jump(instr) || self.idle.contains(&id) => Step::Enter(block),
            _ if self.may_leave(id, instr) => Step::Decide(id),
            _ => Step::Run(id),
        }
    }

    /// Fills in each block's `leads_to`, so that a long chain of empty blocks is walked only once.
    pub fn follow_empty_blocks(&mut self) {
        let (mut is_seen, mut chain) = (vec![false; self.blocks.len()], Vec::new());
        for mut block in self.function.blocks() {
            while !std::mem::replace(&mut is_seen[block.index()], true)
                && let Step::Enter(next) = self.step(Point::start(block))
                && self.code(next).phis.is_empty()
                && self.spoilt_at(Point::start(block)).is_empty()
            {
                chain.push(std::mem::replace(&mut block, next));
            }
            let last = self.past_empty(block).block;
            chain.drain(..).for_each(|empty| self.blocks[empty.index()].leads_to = Some(last));
        }
    }

    /// The furthest start of a block that control reaches from the start of this one with nothing run.
    pub fn past_empty(&self, block: BlockId) -> Point {
        Point::start(self.code(block).leads_to.unwrap_or(block))
    }

    /// Can control go anywhere but to the next instruction?
    pub fn may_leave(&self, id: InstrId, instr: &Instr) -> bool {
        let flags = self.flags(instr);
        flags.intersects(OpcodeFlags::BRANCH | OpcodeFlags::RETURN | OpcodeFlags::BARRIER)
            || self.named_blocks(instr).next().is_some()
            || self.landing_pads(id).next().is_some()
    }

    /// The block that a branch from the target's list names.
    pub fn branch_target(&self, instr: &Instr) -> Option<BlockId> {
        match self.checker.facts.role(instr.opcode)? {
            Role::Jump { target, .. } | Role::Conditional { target, .. } => {
                block_of(instr.operands.get(*target)?)
            }
            _ => None,
        }
    }

    /// The blocks that an instruction names in order to go there.
    pub fn named_blocks(&self, instr: &Instr) -> impl Iterator<Item = BlockId> {
        let steers = instr.opcode == Opcode::INLINEASM_BR
            || self.flags(instr).intersects(OpcodeFlags::TERMINATOR | OpcodeFlags::BRANCH);
        instr
            .operands
            .iter()
            .take_while(move |_| steers)
            .filter_map(|operand| self.destination(instr, operand))
    }

    /// The block that an operand names, also by its address if it is the label of an asm-goto.
    pub fn destination(&self, instr: &Instr, operand: &Operand) -> Option<BlockId> {
        let is_plain_label = instr.opcode == Opcode::INLINEASM_BR && operand.target_flags.is_none();
        let label = || self.labels.get(&operand.value).filter(|_| is_plain_label).copied();
        block_of(operand).or_else(label)
    }

    /// Where the last call of a block can unwind to.
    pub fn landing_pads(&self, id: InstrId) -> impl Iterator<Item = BlockId> {
        let block = self.function.block_of(id).filter(|&block| self.code(block).may_unwind == Some(id));
        block.into_iter().flat_map(|block| self.successors(block)).filter(|&to| self.is_landing_pad(to))
    }

    /// Can control pass the decision at `point`? A predicated return is flagged as a barrier too, and so is
    /// a pseudo that names one of its ways and falls into the other.
    pub fn goes_on(&self, point: Point, instr: &Instr) -> bool {
        let flags = self.flags(instr);
        let is_last = self.code(point.block).instrs.len() == point.index as usize + 1;
        let has_other_way = || !self.unnamed_successors(point.block).is_empty();
        !flags.contains(OpcodeFlags::BARRIER)
            || flags.contains(OpcodeFlags::RETURN) && (!is_last || has_other_way())
            || self.checker.facts.conditional_barriers.contains(&instr.opcode)
            || is_last && !self.is_jump(instr) && self.named_blocks(instr).next().is_some() && has_other_way()
    }

    /// The passive terminators that follow a pseudo-branch. Its expansion branches only after them.
    pub fn delayed(&self, point: Point, instr: &Instr) -> &[InstrId] {
        let is_pseudo = self.branch_target(instr).is_none() && self.named_blocks(instr).next().is_some();
        let passive = self.checker.target.opcode_set("passive_terminators").filter(|_| is_pseudo);
        let is_passive =
            |id: &&InstrId| passive.is_some_and(|set| set.contains(self.function.instr(**id).opcode));
        let rest = &self.code(point.block).instrs[point.index as usize + 1..];
        &rest[..rest.iter().take_while(is_passive).count()]
    }

    pub fn is_indirect(&self, instr: &Instr) -> bool {
        let flags = self.flags(instr);
        flags.intersects(OpcodeFlags::BRANCH | OpcodeFlags::INDIRECT_BRANCH)
            && flags.contains(OpcodeFlags::BARRIER)
            && !flags.contains(OpcodeFlags::RETURN)
            && self.named_blocks(instr).next().is_none()
    }

    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.function.block(block).successors.iter().map(|edge| edge.to)
    }

    /// The successors that no branch names and no exception leads to.
    pub fn unnamed_successors(&self, block: BlockId) -> Vec<BlockId> {
        let instrs = self.code(block).instrs.iter().map(|&id| self.function.instr(id));
        let named: FxHashSet<_> = instrs.flat_map(|instr| self.named_blocks(instr)).collect();
        self.successors(block).filter(|&to| !named.contains(&to) && !self.is_landing_pad(to)).collect()
    }

    pub fn flags(&self, instr: &Instr) -> OpcodeFlags {
        self.checker.target.desc(instr.opcode).flags
    }

    /// The block after this one, unless its successors say that its end is never reached.
    fn falls_to(&self, block: BlockId) -> Option<BlockId> {
        self.function.next_block(block).filter(|&next| {
            self.successors(block).any(|to| to == next) && !self.is_landing_pad(next)
                || !self.unnamed_successors(block).is_empty()
        })
    }

    pub fn is_jump(&self, instr: &Instr) -> bool {
        matches!(self.checker.facts.role(instr.opcode), Some(Role::Jump { .. }))
    }

    fn is_landing_pad(&self, block: BlockId) -> bool {
        self.function.attribute(block, "landing-pad").is_some()
    }
}

/// The blocks that the asm-gotos name by address, with those operands.
pub fn labels(function: &Function) -> FxHashMap<OperandValue, BlockId> {
    let mut labels = FxHashMap::default();
    for block in function.blocks().filter(|_| function.may_have(Opcode::INLINEASM_BR)) {
        let asms =
            function.code(block).map(|id| function.instr(id)).filter(|it| it.opcode == Opcode::INLINEASM_BR);
        let mut addressed = None;
        for operand in asms.flat_map(|asm| &asm.operands) {
            let OperandValue::Text(TextKind::BlockAddress, text) = operand.value else { continue };
            let Some(label) = own_block(function, function.texts.get(text)) else { continue };
            let addressed = addressed.get_or_insert_with(|| addressed_successors(function, block));
            labels.extend(addressed.get(&label).map(|&to| (operand.value, to)));
        }
    }
    labels
}

/// For each IR block, the first successor that has its address.
fn addressed_successors(function: &Function, block: BlockId) -> FxHashMap<(String, bool), BlockId> {
    let address = |to: BlockId| {
        let source = function.attribute(to, "ir-block-address-taken").map(str::to_owned);
        ir_block_name(&source.or_else(|| function.attribute(to, "address-taken").and(function.ir_block(to)))?)
    };
    let successors = function.block(block).successors.iter().rev();
    successors.filter_map(|edge| Some((address(edge.to)?, edge.to))).collect()
}

/// The IR block in `blockaddress(@FUNCTION, %ir-block.NAME)`, if it is one of this function's.
fn own_block(function: &Function, address: &str) -> Option<(String, bool)> {
    let inside = address.strip_prefix("blockaddress(@")?.strip_suffix(')')?;
    let quoted = inside.strip_prefix('"').map_or(Some(0), |rest| Some(rest.find('"')? + 2))?;
    let (symbol, block) = inside.split_at(quoted + inside[quoted..].find(',')?);
    ir_block_name(block[1..].trim()).filter(|_| unquote(symbol.trim()) == function.name)
}

/// Its name, which `llc` quotes in some places and not in others, and whether that is only its number.
fn ir_block_name(spelt: &str) -> Option<(String, bool)> {
    let name = spelt.strip_prefix("%ir-block.")?;
    Some((unquote(name), name.bytes().all(|byte| byte.is_ascii_digit())))
}

pub fn block_of(operand: &Operand) -> Option<BlockId> {
    if let OperandValue::Block(block) = operand.value { Some(block) } else { None }
}
