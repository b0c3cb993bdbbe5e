//! Liveness of virtual and physical registers, and the points of the code.

use super::super::value::list;
use super::argument::Code;
use crate::analysis::{Point, listed_units};
use crate::mir::{BlockId, Reg};
use crate::target::PhysReg;

builtins! {
    "Liveness"

    /// Whether some part of a register is live at the start of a block. A physical one is if the block lists it, and no lane mask there leaves it out.
    Read "is_live_in(r: reg, b: block) -> bool" |m, r: Reg, b: BlockId| match r {
        Reg::Virt(r) => m.code.is_live_in(r, b),
        Reg::Phys(r) => m.function().block(b).live_ins.iter().any(|&live| {
            m.target.overlaps(live.reg, r) && listed_units(m.target, live).any(|unit| m.target.units(r).contains(&unit))
        }),
    };
    /// Whether some part of it is live at the end of a block. A PHI reads its input there.
    Read "is_live_out(r: reg, b: block) -> bool" |m, r: Reg, b: BlockId| match r {
        Reg::Virt(r) => m.code.is_live_out(r, b),
        Reg::Phys(r) => m.code.units_live_out(b).touches(m.target, r),
    };
    /// Whether some part of it is live just before an instruction.
    Read "is_live_before(r: reg, i: instr) -> bool" |m, r: Reg, i: Code| match r {
        Reg::Virt(r) => m.code.is_live_before(r, i.0),
        Reg::Phys(r) => m.code.units_live_before(i.0).touches(m.target, r),
    };
    /// Whether some part of it is live just after an instruction, or after its bundle. A reserved register may be needed without being live,
    /// and so may a value that is overwritten [for only some threads](analyses.md#physical-registers).
    Read "is_live_after(r: reg, i: instr) -> bool" |m, r: Reg, i: Code| match r {
        Reg::Virt(r) => m.code.is_live_after(r, i.0),
        Reg::Phys(r) => m.code.units_live_after(i.0).touches(m.target, r),
    };
    /// The physical registers on a block's `liveins:` line.
    Read "live_ins(b: block) -> [reg]" |m, b: BlockId| list(m.function().block(b).live_ins.iter().map(|live| live.reg));
    /// The registers that this function's target features reserve, as after `-ffixed-x18`.
    Read "reserved_by_features() -> [reg]" |m| list(m.function().reserved_by_features(m.target).map(Reg::Phys));
    /// Whether some part of a physical register is reserved in this function.
    Read "is_reserved(r: reg) -> bool" |m, r: Reg| r.as_physical().is_some_and(|r| m.code.reserved().touches(m.target, r));
    /// The registers that this function must preserve; none if the target does not know its calling convention.
    Read "callee_saved() -> [reg]?" |m| m.code.callee_saved().map(|saved| list(saved.iter().copied()));
    /// Whether an operand anywhere names some part of a physical register.
    Read "is_used(r: reg) -> bool" |m, r: PhysReg| m.code.units_used().touches(m.target, r);
    /// Whether an operand anywhere defines some part of it.
    Read "is_defined(r: reg) -> bool" |m, r: PhysReg| m.code.units_defined().touches(m.target, r);
    /// Whether a register mask anywhere fails to preserve some part of it.
    Read "is_clobbered(r: reg) -> bool" |m, r: PhysReg| m.code.is_clobbered(r);

    /// The point at which an instruction reads. Points are ordered within a block, and an edit may move them.
    Read "read_point(i: instr) -> point" |m, i: Code| m.code.point(i.0);
    /// The point at which its results become live. Early clobbers become live between the two.
    Read "write_point(i: instr) -> point" |m, i: Code| m.code.point(i.0).register();
    /// The first point of a block.
    Read "start_point(b: block) -> point" |_, b: BlockId| Point::start(b);
    /// The last point of a block, at which what leaves it is live.
    Read "last_point(b: block) -> point" |_, b: BlockId| Point::last(b);
    /// The point just past that one. Segments end there, so nothing is live at it.
    Read "end_point(b: block) -> point" |_, b: BlockId| Point::end(b);
    /// The block that a point is in.
    Pure "block(p: point) -> block" |_, p: Point| p.block();
}
