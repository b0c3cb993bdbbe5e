//! Seeded random functions and edits. They need not be valid, since no analysis may rely on that.

use std::fmt::Write;

use super::analysed;
use crate::analysis::Analysed;
use crate::mir::{
    Block, BlockId, Cursor, Edge, Function, Instr, InstrFlags, InstrId, LiveIn, Operand, OperandValue,
    Probability, Property, Reg, RegFlags, RegOperand, VReg,
};
use crate::target::{LaneMask, Opcode, SubReg, Target};

/// SplitMix64.
pub struct Random(pub u64);

const PHYSICAL: [&str; 6] = ["sgpr40", "sgpr41", "sgpr40_sgpr41", "vgpr0", "vgpr0_vgpr1", "scc"];

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// A valid function of four two-lane registers, in any CFG. With `all_defined`, no lane is ever undefined.
    pub fn function(&mut self, all_defined: bool) -> Analysed {
        let blocks = 1 + self.below(9);
        let mut text = "bb.0:\nsuccessors: %bb.1\n".to_owned();
        (0..4).for_each(|reg| writeln!(text, "%{reg}:vreg_64 = IMPLICIT_DEF").unwrap());
        for block in 1..=blocks {
            let mut successors: Vec<_> =
                (0..self.below(4)).map(|_| format!("%bb.{}", 1 + self.below(blocks))).collect();
            successors.sort();
            successors.dedup();
            writeln!(text, "bb.{block}:\nsuccessors: {}", successors.join(", ")).unwrap();
            for _ in 0..self.below(6) {
                let (reg, sub) = (self.below(4), self.pick(&["", ".sub0", ".sub1"]));
                match self.below(5) {
                    0 if all_defined => {
                        writeln!(text, "undef %{reg}.sub0 = IMPLICIT_DEF\n%{reg}.sub1 = IMPLICIT_DEF")
                    }
                    0 => writeln!(text, "undef %{reg}.sub{} = IMPLICIT_DEF", self.below(2)),
                    1 => writeln!(text, "%{reg}{sub} = KILL implicit %{}", self.below(4)),
                    2 => writeln!(text, "%{reg}{sub} = IMPLICIT_DEF"),
                    _ => writeln!(text, "S_NOP 0, implicit %{reg}{sub}"),
                }
                .unwrap();
            }
            text += "S_ENDPGM 0\n";
        }
        analysed("gfx908", &text)
    }

    pub fn edit(&mut self, analysed: &mut Analysed) {
        let target = analysed.target().clone();
        let function = analysed.function_mut();
        let blocks: Vec<_> = function.blocks().collect();
        let (block, other) = (self.pick(&blocks), self.pick(&blocks));
        let (cursor, id) = (self.cursor(function, other), self.cursor(function, block).before);
        let code = id.filter(|&id| !function.instr(id).is_debug());
        match (self.below(21), id, code) {
            (0 | 1, Some(id), _) => function.erase(id),
            (2 | 3, Some(id), _) => function.move_instr(id, cursor),
            (4 | 5, _, Some(id)) => {
                let operands = self.instr(function, &target).operands;
                function.edit(id, |instr| instr.operands = operands);
            }
            (6, _, Some(id)) => function.edit(id, |instr| instr.flags.toggle(InstrFlags::BUNDLED)),
            (7, ..) => split_block(function, block, id),
            (8, ..) => {
                function.successors_mut(block).push(Edge { to: other, probability: Probability(1 << 20) })
            }
            (9, ..) => _ = function.successors_mut(block).pop(),
            (10, ..) => function.move_block(block, Some(other).filter(|_| self.below(4) > 0)),
            (11, ..) if blocks.len() > 3 => {
                blocks.iter().for_each(|&from| function.successors_mut(from).retain(|edge| edge.to != block));
                function.remove_block(block);
            }
            (12, ..) => {
                let reg = target.register(self.pick(&PHYSICAL)).unwrap();
                *function.live_ins_mut(block) = vec![LiveIn { reg, lanes: LaneMask::ALL }];
            }
            (13, ..) => {
                let info = function.vreg(VReg(0)).clone();
                let reg = if self.below(2) == 0 { function.add_vreg(info) } else { self.vreg(function) };
                function.vreg_mut(reg).class = target.class(self.pick(&["vreg_64", "vreg_128"]));
            }
            (14, ..) => {
                let (path, value) = self.pick(&[
                    ("machineFunctionInfo.frameOffsetReg", "$sgpr40"),
                    ("machineFunctionInfo.frameOffsetReg", "$sgpr33"),
                    ("frameInfo.isCalleeSavedInfoValid", "true"),
                    ("frameInfo.isCalleeSavedInfoValid", "false"),
                ]);
                function.set_property(path, Property::Scalar(value.to_owned())).unwrap();
            }
            (15, ..) => {
                let operand =
                    Operand::register(Reg::Virt(self.vreg(function)), SubReg::NONE, RegFlags::empty());
                function.insert(cursor, Instr::new(Opcode::DBG_VALUE, [operand]));
            }
            (16, ..) => analysed.recycle(),
            (17, Some(id), _) => {
                let last = function.instr(id).registers().last().map(|(index, old)| (index as u32, *old));
                let reg = Reg::Virt(self.vreg(function));
                last.into_iter()
                    .for_each(|(index, old)| function.set_register(id, index, RegOperand { reg, ..old }));
            }
            _ => {
                let instr = self.instr(function, &target);
                function.insert(cursor, instr);
            }
        }
    }

    pub fn cursor(&mut self, function: &Function, block: BlockId) -> Cursor {
        let places: Vec<_> = function.all_instrs(block).map(Some).chain([None]).collect();
        Cursor { block, before: self.pick(&places) }
    }

    pub fn vreg(&mut self, function: &Function) -> VReg {
        VReg(self.below(function.vregs().len()) as u32)
    }

    fn instr(&mut self, function: &Function, target: &Target) -> Instr {
        let blocks: Vec<_> = function.blocks().collect();
        let mut operands = Vec::new();
        for _ in 0..self.below(4) {
            let (def, undef) = (RegFlags::DEF, RegFlags::UNDEF);
            let flags = self.pick(&[
                RegFlags::empty(),
                RegFlags::empty(),
                undef,
                def,
                def | undef,
                def | RegFlags::EARLY_CLOBBER,
            ]);
            let sub = target.subreg(self.pick(&["", "sub0", "sub1"])).unwrap_or_default();
            operands.push(match self.below(8) {
                0 => Operand::new(OperandValue::RegMask(self.pick(&target.reg_masks().collect::<Vec<_>>()))),
                1 => Operand::new(OperandValue::Block(self.pick(&blocks))),
                2 | 3 => Operand::register(
                    Reg::Phys(target.register(self.pick(&PHYSICAL)).unwrap()),
                    SubReg::NONE,
                    flags,
                ),
                _ => Operand::register(Reg::Virt(self.vreg(function)), sub, flags),
            });
        }
        let opcode =
            self.pick(&[Opcode::KILL, Opcode::KILL, Opcode::PHI, target.opcode("SI_RETURN").unwrap()]);
        let mut instr = Instr::new(opcode, operands);
        instr.flags.set(InstrFlags::BUNDLED, self.below(6) == 0);
        instr
    }
}

fn split_block(function: &mut Function, block: BlockId, mut from: Option<InstrId>) {
    let new = BlockId(function.block_limit() as u32);
    let successors = std::mem::replace(
        function.successors_mut(block),
        smallvec::smallvec![Edge { to: new, probability: Probability::ONE }],
    );
    function.add_block(new, Block { successors, ..Block::default() }, Some(block));
    while let Some(id) = from {
        from = function.next(id);
        function.move_instr(id, Cursor { block: new, before: None });
    }
}
