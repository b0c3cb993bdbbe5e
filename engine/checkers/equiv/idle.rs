//! Finds the conditional branches that make no difference, since both ways run the same code.

use super::control::{Point, Step, block_of};
use super::facts::{Change, Rewrite};
use super::side::Side;
use crate::mir::{BlockId, Instr, InstrId, Operand, OperandValue, RegFlags};
use crate::target::OpcodeFlags;

/// How many instructions are compared to see whether both ways of a branch are the same.
const IDLE_BUDGET: u32 = 2000;

impl Side<'_> {
    /// From now on, takes a conditional branch for a jump if both its ways run the same code. The other
    /// side may have merged them and dropped the branch. Says whether it has found a new one, which may show others.
    pub fn skip_idle_branches(&mut self) -> bool {
        let known = self.idle.len();
        let blocks: Vec<_> = self.function.blocks().collect();
        for &block in blocks.iter().rev() {
            for index in (0..self.code(block).instrs.len() as u32).rev() {
                let point = Point { block, index };
                if let Step::Decide(id) = self.step(point)
                    && self.checker.facts.inverse(self.function.opcode(id)).is_some()
                    && let Some(taken) = self.plain_target(id)
                    && self.run_alike([Point::start(taken), point.next()])
                {
                    self.idle.insert(id);
                }
            }
        }
        self.idle.len() > known
    }

    /// How many conditional branches it has that are not taken for jumps.
    pub fn branch_count(&self) -> usize {
        let branches = self.instrs().filter(|(id, instr)| !self.idle.contains(id) && !self.is_jump(instr));
        branches.filter(|(_, instr)| self.named_blocks(instr).next().is_some()).count()
    }

    /// Do the same instructions follow both points, until the paths meet or end?
    fn run_alike(&self, points: [Point; 2]) -> bool {
        let mut open = vec![points];
        for _ in 0..IDLE_BUDGET {
            let Some([one, other]) = open.pop() else { return true };
            match (self.step(one), self.step(other)) {
                _ if one == other => {}
                _ if [one, other].iter().any(|&point| !self.spoilt_at(point).is_empty()) => return false,
                (Step::End, Step::End) => {}
                _ if self.spins(one) && self.spins(other) => {}
                (Step::Enter(to), _) if self.code(to).phis.is_empty() && !self.spins(one) => {
                    open.push([self.past_empty(to), other])
                }
                (_, Step::Enter(to)) if self.code(to).phis.is_empty() => {
                    open.push([one, self.past_empty(to)])
                }
                (Step::Run(a), Step::Run(b)) if self.are_alike(a, b) => open.push([one.next(), other.next()]),
                (Step::Decide(a), Step::Decide(b)) if self.are_alike(a, b) => {
                    let targets = [a, b].map(|id| self.plain_target(id));
                    let [a, b] = [a, b].map(|id| self.function.instr(id));
                    match targets {
                        [Some(a), Some(b)] => {
                            open.extend([[a, b].map(Point::start), [one.next(), other.next()]])
                        }
                        _ if self.flags(a).contains(OpcodeFlags::RETURN)
                            && !self.goes_on(one, a)
                            && !self.goes_on(other, b) => {}
                        _ => return false,
                    }
                }
                (Step::Decide(a), Step::Decide(b)) if self.are_opposite(a, b) => {
                    let [Some(a), Some(b)] = [a, b].map(|id| self.plain_target(id)) else { return false };
                    open.extend([[Point::start(a), other.next()], [one.next(), Point::start(b)]]);
                }
                _ => return false,
            }
        }
        false
    }

    /// Is this the start of an endless loop in which nothing is run?
    fn spins(&self, point: Point) -> bool {
        matches!(self.step(point), Step::Enter(to) if self.code(to).phis.is_empty() && self.past_empty(to) == point)
    }

    /// The block that a branch names, if it has no PHIs.
    fn plain_target(&self, branch: InstrId) -> Option<BlockId> {
        self.branch_target(self.function.instr(branch)).filter(|&block| self.code(block).phis.is_empty())
    }

    /// Is one branch taken exactly when the other is not?
    fn are_opposite(&self, one: InstrId, other: InstrId) -> bool {
        let inverted = || {
            let mut branch = self.function.instr(one).clone();
            let Rewrite { to, change: Change::Permute { immediate, values, .. } } =
                self.checker.facts.inverse(branch.opcode)?
            else {
                return None;
            };
            branch.opcode = *to;
            if let Some(index) = *immediate {
                let OperandValue::Imm(code) = &mut branch.operands.get_mut(index)?.value else { return None };
                code.0 = *values.get(&{ code.0 })?;
            }
            Some(branch)
        };
        inverted().is_some_and(|branch| self.is_alike_as(one, &branch, other))
    }

    /// Are they the same instruction, but for hints and the target of a branch?
    fn are_alike(&self, one: InstrId, other: InstrId) -> bool {
        self.is_alike_as(one, self.function.instr(one), other)
    }

    /// The same, if the first were written in this form.
    fn is_alike_as(&self, one: InstrId, form: &Instr, other: InstrId) -> bool {
        let essence = |id, instr: &Instr| {
            let is_branch = self.branch_target(instr).is_some();
            let mut operands = instr.operands.clone();
            operands.retain(|operand| !is_branch || block_of(operand).is_none());
            for operand in operands.iter_mut().filter_map(Operand::as_reg_mut) {
                operand.flags -= RegFlags::KILLED | RegFlags::DEAD | RegFlags::RENAMABLE;
            }
            (
                instr.opcode,
                instr.spelling,
                instr.is_bundled(),
                self.memory_use(id),
                self.ordering_words(id),
                operands,
            )
        };
        essence(one, form) == essence(other, self.function.instr(other))
    }
}
