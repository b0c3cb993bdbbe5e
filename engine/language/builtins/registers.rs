//! Registers, sub-register indices and the algebra of register classes.

use super::super::value::{OperandOf, Value, list};
use super::argument::OperandRef;
use crate::mir::{Reg, RegOperand, VReg};
use crate::target::{Class, LaneMask, PhysReg, SubReg};

builtins! {
    "Registers and classes"

    /// Whether it is a virtual register.
    Pure "is_virtual(r: reg) -> bool" |_, r: Reg| r.as_virtual().is_some();
    /// Whether it is a physical register other than `$noreg`.
    Pure "is_physical(r: reg) -> bool" |_, r: Reg| r.as_physical().is_some();
    /// Whether two registers are the same, or share a unit.
    Pure "overlaps(a: reg, b: reg) -> bool" |m, a: Reg, b: Reg| crate::rewrite::overlaps(a, b, m.target);
    /// The register units of a physical register.
    Pure "units(r: reg) -> [int]" |m, r: PhysReg| list(m.target.units(r).iter().map(|unit| unit.index()));
    /// A part of a physical register.
    Pure "part(r: reg, sub: subreg) -> reg?" |m, r: PhysReg, sub: SubReg|
        if sub == SubReg::NONE { Some(r) } else { m.target.sub_register(r, sub) };
    /// Every part of a physical register, with its index.
    Pure "parts(r: reg) -> [(subreg, reg)]" |m, r: PhysReg| list(m.target.sub_registers(r));
    /// The physical registers that this one is a part of.
    Pure "super_registers(r: reg) -> [reg]" |m, r: PhysReg| list(m.target.super_registers(r));
    /// Whether a physical register always reads as the same value.
    Pure "is_constant(r: reg) -> bool" |m, r: Reg| r.as_physical().is_some_and(|r| m.target.is_constant(r));
    /// The physical register that a text such as `$rax` names.
    Pure "to_reg(spelt: text) -> reg?" |m, spelt: &str| m.target.register(spelt.trim_start_matches(['$', '%']));

    /// The lanes that an index covers. For `whole` that is every lane of any class.
    Pure "lanes(sub: subreg) -> lanes" |m, sub: SubReg| m.target.subreg_lanes(sub);
    /// The offset and the size of a sub-register, in bits.
    Pure "bit_range(sub: subreg) -> (int, int)?" |m, sub: SubReg| m.target.subreg_bits(sub);
    /// The index of the part `inner` of the part `outer`.
    Pure "compose(outer: subreg, inner: subreg) -> subreg?" |m, outer: SubReg, inner: SubReg| m.target.compose(outer, inner);
    /// The lanes of a whole register that are these lanes of its part `sub`.
    Pure "compose(sub: subreg, mask: lanes) -> lanes" |m, sub: SubReg, mask: LaneMask| m.target.compose_lanes(sub, mask);
    /// The lanes of the part `sub` that are among these lanes of the whole register.
    Pure "decompose(sub: subreg, mask: lanes) -> lanes" |m, sub: SubReg, mask: LaneMask| m.target.decompose_lanes(sub, mask);
    /// Every sub-register index of the target.
    Pure "subregs() -> [subreg]" |m| list(m.target.subregs());
    /// Whether `llc` tracks liveness lane by lane on this target.
    Pure "tracks_lanes() -> bool" |m| m.target.tracks_lanes();

    /// The physical registers of a class, in the order of allocation.
    Pure "members(c: class) -> [reg]" |m, c: Class| list(m.target.members(c).iter().copied());
    /// Whether a class has this physical register.
    Pure "contains(c: class, r: reg) -> bool" |m, c: Class, r: Reg| r.as_physical().is_some_and(|r| m.target.class_contains(c, r));
    /// All the lanes of a register of this class.
    Pure "lanes(c: class) -> lanes" |m, c: Class| m.target.class_desc(c).lanes;
    /// The width of its registers.
    Pure "bits(c: class) -> int" |m, c: Class| m.target.class_desc(c).bits;
    /// The bytes of a stack slot for one of its registers.
    Pure "spill_size(c: class) -> int" |m, c: Class| m.target.class_desc(c).spill_size;
    /// The alignment of such a slot, in bytes.
    Pure "spill_alignment(c: class) -> int" |m, c: Class| m.target.class_desc(c).spill_align;
    /// Whether a virtual register may have this class.
    Pure "is_allocatable(c: class) -> bool" |m, c: Class| m.target.class_desc(c).allocatable;
    /// Whether its registers have parts that do not overlap.
    Pure "has_disjoint_parts(c: class) -> bool" |m, c: Class| m.target.class_desc(c).disjoint_subregs;
    /// Whether `sub` is `c` or one of its subclasses.
    Pure "is_subclass(sub: class, c: class) -> bool" |m, sub: Class, c: Class| m.target.is_subclass(sub, c);
    /// The largest class within both.
    Pure "common_subclass(a: class, b: class) -> class?" |m, a: Class, b: Class| m.target.common_subclass(a, b);
    /// The largest subclass whose registers all have this part.
    Pure "subclass_with(c: class, sub: subreg) -> class?" |m, c: Class, sub: SubReg| m.target.subclass_with_subreg(c, sub);
    /// The class of this part of the class's registers.
    Pure "part_class(c: class, sub: subreg) -> class?" |m, c: Class, sub: SubReg|
        if sub == SubReg::NONE { Some(c) } else { m.target.subreg_class(c, sub) };
    /// The largest subclass of `c` whose parts `sub` are all in `part`.
    Pure "matching_super_class(c: class, part: class, sub: subreg) -> class?" |m, c: Class, part: Class, sub: SubReg|
        if sub == SubReg::NONE { m.target.common_subclass(c, part) } else { m.target.matching_super_class(c, part, sub) };
    /// The smallest class that can hold an `a` and a `b` so that the two parts coincide, and where each then sits.
    Pure "common_super_class(a: class, sub_a: subreg, b: class, sub_b: subreg) -> (class, subreg, subreg)?"
        |m, a: Class, sub_a: SubReg, b: Class, sub_b: SubReg| m.target.common_super_class(a, sub_a, b, sub_b);

    /// A virtual register's class, or the smallest class of a physical one. A generic register has none.
    Read "class(r: reg) -> class?" |m, r: Reg| match r {
        Reg::Virt(r) => m.function().vreg(r).class,
        Reg::Phys(r) => m.target.minimal_class(r),
    };
    /// The virtual registers that the code names, by number.
    Read "registers() -> [reg]" |m| registers(m, |_| true);
    /// Those of which some instruction defines only a part.
    Read "partly_defined_registers() -> [reg]" |m| registers(m, |operand| operand.is_def() && operand.sub != SubReg::NONE);
    /// The operands that name a virtual register.
    Read "occurrences(r: reg) -> [operand]" |m, r: VReg| occurrences(m, r, None);
    /// Those of them that define it.
    Read "defs(r: reg) -> [operand]" |m, r: VReg| occurrences(m, r, Some(true));
    /// Those of them that do not.
    Read "uses(r: reg) -> [operand]" |m, r: VReg| occurrences(m, r, Some(false));
    /// The class that the opcode demands of a register in this operand's place.
    Read "required_class(op: operand) -> class?" |m, op: OperandRef| {
        let instr = m.function().instr(op.0);
        m.target.desc(instr.opcode).operands.get(op.1).filter(|_| !instr.operands[op.1].is_implicit()).and_then(|it| it.class)
    };
    /// The target's flags on a virtual register, such as `WWM_REG`.
    Read "flags(r: reg) -> [text]" |m, r: VReg| list(m.function().vreg(r).flags.iter().map(|&flag| m.function().texts.get(flag)));
}

fn registers(machine: &super::Machine, counts: impl Fn(&RegOperand) -> bool) -> Value {
    let function = machine.function();
    let mut named = vec![false; function.vregs().len()];
    for block in function.blocks().take_while(|_| function.vregs().len() > 0) {
        for id in function.code(block) {
            for (_, operand) in function.instr(id).registers().filter(|(_, operand)| counts(operand)) {
                operand.reg.as_virtual().into_iter().for_each(|reg| named[reg.index()] = true);
            }
        }
    }
    list(function.vregs().filter(|reg| named[reg.index()]))
}

fn occurrences(machine: &mut super::Machine, reg: VReg, defining: Option<bool>) -> Value {
    let (found, function) = machine.code.occurrences_in(reg);
    let is_def = |id, index: u32| function.instr(id).operands[index as usize].as_reg().map(|it| it.is_def());
    let wanted = found.iter().filter(|&&(id, index)| defining.is_none() || is_def(id, index) == defining);
    list(wanted.map(|&(id, index)| OperandOf(id, index)))
}
