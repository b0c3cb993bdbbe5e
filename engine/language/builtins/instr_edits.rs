//! Edits of instructions, operands and virtual registers.

use super::super::eval::operand_from;
use super::super::value::{Value, list};
use super::argument::{Code, Editable, OperandRef};
use super::instrs::instr_flag;
use super::{Machine, fault};
use crate::diagnostic::Diagnostic;
use crate::mir::{Operand, Reg, RegFlags, RegOperand, VReg, VRegInfo};
use crate::rewrite::{self, Merge, Place};
use crate::target::{Class, Opcode, SubReg};

type Members = Vec<(VReg, SubReg)>;

builtins! {
    "Editing instructions and registers"

    /// Puts code at a place. Next to an instruction, it takes that one's source location.
    EditInstr "insert(at: place, instrs: code) -> [instr]" |m, at: Place, instrs: &[Value]| {
        allowed(m, instrs.iter().map(|it| it.draft().opcode))?;
        list(rewrite::insert(m.code, at, instrs.iter().map(|it| it.draft().clone())))
    };
    /// Leaves the function without `killed` flags when the pass ends, which is always safe.
    Edit "omit_killed_flags()" |m| m.omits_killed = true;
    /// Puts code in an instruction's place, or that of the whole bundle that a `BUNDLE` starts. It takes over the source
    /// location, the labels and any debug references to the results. One new call takes over an entry of `callSites` and the
    /// clauses about a call, and one new instruction the other clauses. Memory operands and keywords such as `nsw` are not taken over.
    EditInstr "replace(old: instr, instrs: code) -> [instr]" |m, old: Editable, instrs: &[Value]| {
        allowed(m, instrs.iter().map(|it| it.draft().opcode))?;
        if m.in_debug && instrs.is_empty() && m.function().opcode(old.0) != Opcode::DBG_PHI {
            return fault("erasing a debug instruction would extend the variable's earlier location");
        }
        let new = rewrite::replace(m.code, old.0, instrs.iter().map(|it| it.draft().clone()));
        if !m.in_debug {
            m.outset.origins.note_replaced(old.0, &new);
        }
        list(new)
    };
    /// Erases an instruction, or the whole bundle that a `BUNDLE` starts.
    Edit "erase(old: instr)" |m, old: Editable| _ = rewrite::replace(m.code, old.0, std::iter::empty());
    /// Moves an instruction that is in no bundle.
    Edit "move(i: instr, to: place)" |m, i: Editable, to: Place| rewrite::move_run(m.code, &[i.0], to).map_err(Diagnostic::error)?;
    /// Moves instructions that follow one another in a block, and keeps their order.
    Edit "move(run: [instr], to: place)" |m, run: Vec<Editable>, to: Place| {
        let run: Vec<_> = run.iter().map(|instr| instr.0).collect();
        rewrite::move_run(m.code, &run, to).map_err(Diagnostic::error)?
    };
    /// Changes an instruction's opcode, and adds the implicit operands of the new one. Its old operands and keywords stay.
    Edit "set_opcode(i: instr, op: opcode)" |m, i: Editable, op: Opcode| {
        allowed(m, [op])?;
        let target = m.target;
        m.function_mut().edit(i.0, |instr| rewrite::set_opcode(instr, op, target));
    };
    /// Sets or clears a keyword such as `nsw`.
    Edit "set_flag(i: instr, keyword: text, on: bool)" |m, i: Editable, keyword: &str, on: bool| {
        let flag = instr_flag(keyword)?;
        m.function_mut().edit(i.0, |instr| instr.flags.set(flag, on));
    };
    /// Removes one of its `clauses`, if it has that.
    Edit "remove_clause(i: instr, clause: text)" |m, i: Editable, clause: &str| {
        let function = m.function_mut();
        let mut clauses = function.instr(i.0).extras.iter().flat_map(|it| &it.clauses);
        if let Some(at) = clauses.position(|&it| function.texts.get(it) == clause) {
            function.edit(i.0, |instr| {
                instr.extras.iter_mut().for_each(|extras| _ = extras.clauses.remove(at));
                instr.extras.take_if(|extras| **extras == Default::default());
            });
        }
    };
    /// Puts a symbol before an instruction, as `pre-instr-symbol`, unless it has one. No other in the module may have this name.
    /// A byte other than a letter, a digit, `_` or `.` is spelt as `$` and its code.
    Edit "add_label(i: instr, name: text)" |m, i: Editable, name: &str| rewrite::add_label(m.function_mut(), i.0, name);
    /// Sets an instruction's memory operands. With none, it may touch any memory.
    Edit "set_memory(i: instr, memory: [text])" |m, i: Editable, memory: &[Value]| {
        let memory = m.memory_operands(memory)?;
        m.function_mut().edit(i.0, |instr| instr.memory = memory);
    };

    /// Makes an operand say what `operand(value)` says. It stays a definition, implicit or tied if it was. If one stack
    /// object takes another's place, a memory operand that named the old one loses its address.
    EditInstr "set_operand(op: operand, value: T)" |m, op: OperandRef, value: &Value| {
        let (OperandRef(id, index), new) = (op.editable(m)?, operand_from(m, value)?);
        rewrite::set_operand(m.function_mut(), id, index, new).map_err(Diagnostic::error)?;
    };
    /// Makes a register operand name another register or part, and keeps its flags.
    EditInstr "set_register(op: operand, r: reg, sub: subreg)" |m, op: OperandRef, r: Reg, sub: SubReg| {
        let target = m.target;
        edit_register(m, op, |operand| {
            (operand.reg, operand.sub) = (r, SubReg::NONE);
            operand.flags.set(RegFlags::RENAMABLE, operand.flags.contains(RegFlags::RENAMABLE) && r.as_physical().is_some());
            rewrite::narrow(operand, sub, target)
        })?.map_err(Diagnostic::error)?
    };
    /// Sets or clears `undef`.
    Edit "set_undef(op: operand, on: bool)" |m, op: OperandRef, on: bool| edit_register(m, op, |it| it.flags.set(RegFlags::UNDEF, on))?;
    /// Sets or clears `renamable`.
    Edit "set_renamable(op: operand, on: bool)" |m, op: OperandRef, on: bool|
        edit_register(m, op, |it| it.flags.set(RegFlags::RENAMABLE, on))?;
    /// Adds `implicit r` at the end.
    Edit "add_implicit_use(i: instr, r: reg)" |m, i: Editable, r: Reg| add_implicit(m, i, r, RegFlags::IMPLICIT);
    /// Adds `implicit-def r` at the end.
    Edit "add_implicit_def(i: instr, r: reg)" |m, i: Editable, r: Reg| add_implicit(m, i, r, RegFlags::IMPLICIT | RegFlags::DEF);
    /// Removes an operand. Those after it move down by one.
    Edit "remove_operand(op: operand)" |m, op: OperandRef| {
        let OperandRef(id, index) = op.editable(m)?;
        m.function_mut().edit(id, |instr| rewrite::remove_operand(instr, index));
    };

    /// Makes a virtual register.
    Edit "new_register(c: class) -> reg" |m, c: Class| m.function_mut().add_vreg(VRegInfo { class: Some(c), ..VRegInfo::default() });
    /// Makes a virtual register with the class, or the bank and type, and the flags of another.
    Edit "new_register(like: reg) -> reg" |m, like: VReg| {
        let info = VRegInfo { name: None, preferred: None, ..m.function().vreg(like).clone() };
        m.function_mut().add_vreg(info)
    };
    /// Changes a virtual register's class.
    Edit "set_class(r: reg, c: class)" |m, r: VReg, c: Class| m.function_mut().vreg_mut(r).class = Some(c);
    /// Adds one of the target's flags to a virtual register.
    Edit "add_flag(r: reg, flag: text)" |m, r: VReg, flag: &str| {
        let flag = m.function_mut().texts.intern(flag);
        let flags = &mut m.function_mut().vreg_mut(r).flags;
        flags.extend((!flags.contains(&flag)).then_some(flag));
    };
    /// Makes several registers into one, for each item: the register that stays, its new class, and the members, each
    /// with its place in it. The listed instructions are erased, and must give only what a member holds there already, as
    /// copies between members do. So to make one register stand for another, replace the other's definition by a copy first.
    /// `undef` flags and debug operands follow.
    Edit "merge_registers(merges: [(reg, class, [(reg, subreg)])], erased: [instr])"
        |m, merges: Vec<(VReg, Class, Members)>, erased: Vec<Code>| {
        let merges: Vec<_> = merges.into_iter().map(|(into, class, members)| Merge { into, class, members }).collect();
        let erased: Vec<_> = erased.iter().map(|instr| instr.0).collect();
        m.outset.origins.note_followed(merges.iter().map(|merge| merge.into));
        rewrite::merge_registers(m.code, &merges, &erased).map_err(Diagnostic::error)?
    };
    /// Gives each group of a register's operands a new register of the same class. `undef` flags and debug operands follow:
    /// a use that no definition in its group reaches becomes `undef`, unless the group has none and the rule is still to add them.
    Edit "split_register(r: reg, groups: [[operand]]) -> [reg]" |m, r: VReg, groups: Vec<Vec<OperandRef>>| {
        let groups: Vec<_> = groups.iter().map(|group| group.iter().map(|op| (op.0, op.1 as u32)).collect()).collect();
        m.outset.origins.note_followed([r].into_iter());
        list(rewrite::split_register(m.code, r, &groups))
    };
}

fn allowed(machine: &Machine, opcodes: impl IntoIterator<Item = Opcode>) -> Result<(), Diagnostic> {
    match opcodes.into_iter().all(|opcode| opcode.is_debug() == machine.in_debug) {
        true => Ok(()),
        false => fault("debug rules, and only they, make debug instructions"),
    }
}

fn edit_register<T>(
    machine: &mut Machine,
    op: OperandRef,
    change: impl FnOnce(&mut RegOperand) -> T,
) -> Result<T, Diagnostic> {
    let OperandRef(id, index) = op.editable(machine)?;
    let changed = machine.function_mut().edit(id, |instr| instr.operands[index].as_reg_mut().map(change));
    changed.map_or_else(|| fault("this operand is not a register"), Ok)
}

fn add_implicit(machine: &mut Machine, Editable(id): Editable, reg: Reg, flags: RegFlags) {
    machine.function_mut().edit(id, |instr| instr.operands.push(Operand::register(reg, SubReg::NONE, flags)));
}
