//! Opcodes, instructions and their operands.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::super::eval::operand_from;
use super::super::value::{OperandOf, Value, list};
use super::argument::{OperandRef, Standing};
use super::{Machine, fault};
use crate::analysis::is_mask;
use crate::diagnostic::Diagnostic;
use crate::mir::{
    Immediate, Instr, InstrFlags, InstrId, Operand, OperandValue, Reg, RegFlags, RegOperand, is_debug_clause,
};
use crate::rewrite::{self, Essence};
use crate::target::{Opcode, OpcodeFlags, PhysReg, SubReg, Target};

builtins! {
    "Instructions and operands"

    /// All the instructions, in layout order, the members of bundles included.
    Read "instructions() -> [instr]" |m| m.instrs_where(|op, _| !op.is_debug());
    /// Those with this opcode. None is a debug instruction, even for a debug rule.
    Read "instructions(op: opcode) -> [instr]" |m, op: Opcode|
        if m.function().may_have(op) && !op.is_debug() { m.instrs_where(|it, _| it == op) } else { Value::empty_list() };
    /// Those that have an operand tied to another.
    Read "tied_instructions() -> [instr]" |m| m.instrs_where(|op, id| !op.is_debug() && ties(m.function().instr(id), m.target).next().is_some());
    /// Whether it has not been erased. The opcode and the operands of an erased instruction can still be read.
    Read "exists(i: instr) -> bool" |m, i: InstrId| m.function().block_of(i).is_some();
    /// The block that holds it.
    Read "block(i: instr) -> block" |m, i: Standing| m.function().block_of(i.0);
    /// The next instruction in its block.
    Read "next(i: instr) -> instr?" |m, i: Standing| m.function().next_code(i.0);
    /// The instruction before it in its block.
    Read "previous(i: instr) -> instr?" |m, i: Standing| m.function().previous_code(i.0);
    /// Its opcode.
    Read "opcode(i: instr) -> opcode" |m, i: InstrId| m.function().instr(i).opcode;
    /// Its operands, numbered as in LLVM: results, then explicit inputs, then implicit operands.
    Read "operands(i: instr) -> [operand]" |m, i: InstrId| operands(m, i, |_| true);
    /// One of its operands.
    Read "operand(i: instr, index: int) -> operand?" |m, i: InstrId, index: i64| operand(m, i, usize::try_from(index).ok());
    /// The operand with this name in the target's tables. Only some opcodes have names, as `ruleng target show` tells.
    Read "operand(i: instr, name: text) -> operand?" |m, i: InstrId, name: &str|
        operand(m, i, m.target.operand_index(m.function().instr(i).opcode, name));
    /// The operands that define a register.
    Read "defs(i: instr) -> [operand]" |m, i: InstrId| operands(m, i, |it| it.as_reg().is_some_and(|it| it.is_def()));
    /// The other operands that name a register, except `$noreg`.
    Read "uses(i: instr) -> [operand]" |m, i: InstrId|
        operands(m, i, |it| it.as_reg().is_some_and(|it| !it.is_def() && it.reg != Reg::NONE));
    /// Each definition that is tied to a use, with that use.
    Read "ties(i: instr) -> [(operand, operand)]" |m, i: InstrId|
        list(ties(m.function().instr(i), m.target).map(|(def, used)| (OperandOf(i, def), OperandOf(i, used))));
    /// Its memory operands as text, each with its brackets.
    Read "memory(i: instr) -> [text]" |m, i: InstrId| list(m.function().instr(i).memory.iter().map(|&it| m.function().texts.get(it)));
    /// The keywords before its opcode, such as `frame-setup`.
    Read "flags(i: instr) -> [text]" |m, i: InstrId|
        list(InstrFlags::KEYWORDS.iter().filter(|flag| m.function().instr(i).flags.contains(flag.1)).map(|flag| flag.0));
    /// The clauses after its operands, such as `pre-instr-symbol ...`, but for those that `-g` adds.
    Read "clauses(i: instr) -> [text]" |m, i: InstrId|
        list(m.function().instr(i).extras.iter().flat_map(|it| &it.clauses).map(|&it| m.function().texts.get(it)).filter(|it| !is_debug_clause(it)));
    /// Whether `calledGlobals` names its callee, or `callSites` gives the callee's types.
    Read "has_callee_entry(i: instr) -> bool" |m, i: InstrId| m.function().instr(i).extras.as_ref().is_some_and(|it| it.describe_callee());
    /// Whether it is in a bundle, after the bundle's first instruction.
    Read "is_bundled(i: instr) -> bool" |m, i: InstrId| m.function().is_bundled(i);
    /// Those that are in a bundle, after its first instruction.
    Read "bundled_instructions() -> [instr]" |m|
        if m.function().may_have_bundles() { m.instrs_where(|opcode, id| !opcode.is_debug() && m.function().is_bundled(id)) } else { list(None::<InstrId>) };
    /// Whether it is in a bundle, even as the first. That need not be a `BUNDLE`.
    Read "is_in_bundle(i: instr) -> bool" |m, i: InstrId| rewrite::is_in_bundle(m.function(), i);
    /// Whether it reads some part of the register. A partial definition reads the rest, and an `undef` or `internal` use reads nothing.
    Read "reads(i: instr, r: reg) -> bool" |m, i: InstrId, r: Reg| rewrite::reads(m.function().instr(i), r, m.target);
    /// Whether it defines some part of the register, or has a register mask that does not preserve it.
    Read "writes(i: instr, r: reg) -> bool" |m, i: InstrId, r: Reg| rewrite::writes(m.function(), i, r, m.target);
    /// Whether two instructions have the same opcode and the same operands, as `same` judges them.
    Read "same(a: instr, b: instr) -> bool" |m, a: InstrId, b: InstrId| Essence(m.function().instr(a)) == Essence(m.function().instr(b));
    /// The groups of two or more of these instructions that are the `same`, in order.
    Read "twins(instrs: [instr]) -> [[instr]]" |m, instrs: Vec<InstrId>| {
        let mut groups = IndexMap::<_, SmallVec<[_; 2]>, FxBuildHasher>::default();
        instrs.into_iter().for_each(|id| groups.entry(Essence(m.function().instr(id))).or_default().push(id));
        list(groups.into_values().filter(|group| group.len() > 1).map(list))
    };
    /// Whether they are the `same`, and also agree in keywords, memory operands, `undef` and `renamable`.
    Read "identical(a: instr, b: instr) -> bool" |m, a: InstrId, b: InstrId| {
        let (a, b) = (m.function().instr(a), m.function().instr(b));
        let marks = |(_, operand): (_, &RegOperand)| operand.flags & (RegFlags::UNDEF | RegFlags::RENAMABLE);
        Essence(a) == Essence(b) && (a.flags, &a.memory) == (b.flags, &b.memory) && a.registers().map(marks).eq(b.registers().map(marks))
    };
    /// The instruction as code, to be inserted elsewhere, with its flags, memory operands and source location. It is
    /// in no bundle, and a `BUNDLE` with members is refused: `copy_rest` copies those.
    Read "copy(i: instr) -> code" |m, i: InstrId| {
        if m.function().opcode(i) == Opcode::BUNDLE && m.function().block_of(i).is_some() && rewrite::is_in_bundle(m.function(), i) {
            return fault("a copy of a `BUNDLE` would lack its members");
        }
        list([rewrite::duplicate(m.function().instr(i))])
    };
    /// The same code, with a keyword such as `frame-setup` on each instruction.
    Pure "with_flag(instrs: code, keyword: text) -> code" |_, instrs: Vec<Instr>, keyword: &str| {
        let flag = instr_flag(keyword)?;
        list(instrs.into_iter().map(|instr| Instr { flags: instr.flags | flag, ..instr }))
    };

    /// Whether it can end a block. This and the next ones tell what LLVM's tables say of an opcode, so a call, inline assembly
    /// or a `BUNDLE` may touch memory without `may_load` or `may_store`.
    Pure "is_terminator(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::TERMINATOR);
    /// Whether it is a branch, direct or not.
    Pure "is_branch(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::BRANCH);
    /// Whether it branches to an address in a register or in memory.
    Pure "is_indirect_branch(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::INDIRECT_BRANCH);
    /// Whether control never reaches the next instruction.
    Pure "is_barrier(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::BARRIER);
    /// Whether it leaves the function. A tail call does.
    Pure "is_return(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::RETURN);
    /// Whether it is a call.
    Pure "is_call(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::CALL);
    /// Whether it emits no code.
    Pure "is_meta(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::META);
    /// Whether it is one of GlobalISel's opcodes.
    Pure "is_generic(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::GENERIC);
    /// Whether it may read memory.
    Pure "may_load(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::MAY_LOAD);
    /// Whether it may write memory.
    Pure "may_store(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::MAY_STORE);
    /// Whether it may raise a floating-point exception.
    Pure "may_raise(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::MAY_RAISE_FP);
    /// Whether it has effects that its operands do not show, as inline assembly may.
    Pure "has_side_effects(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::SIDE_EFFECTS) || op.is_inline_asm();
    /// Whether it is a candidate for being computed again in place of being kept.
    Pure "is_rematerializable(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::REMATERIALIZABLE);
    /// Whether it costs no more than a move.
    Pure "is_cheap(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::CHEAP);
    /// Whether it has two inputs that can be exchanged. `lib/commute.rules` does that.
    Pure "is_commutable(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::COMMUTABLE);
    /// Whether it is a comparison.
    Pure "is_compare(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::COMPARE);
    /// Whether it moves a constant into a register.
    Pure "is_move_immediate(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::MOVE_IMM);
    /// Whether it may be copied to a second place.
    Pure "is_duplicable(op: opcode) -> bool" |m, op: Opcode| !has(m, op, OpcodeFlags::NOT_DUPLICABLE);
    /// Whether it must not come to depend on further branches.
    Pure "is_convergent(op: opcode) -> bool" |m, op: Opcode| has(m, op, OpcodeFlags::CONVERGENT);
    /// The class that the opcode demands of the explicit operand with this index.
    Pure "required_class(op: opcode, index: int) -> class?" |m, op: Opcode, index: usize|
        m.target.desc(op).operands.get(index).and_then(|it| it.class);
    /// The registers that every instruction with this opcode defines implicitly.
    Pure "implicit_defs(op: opcode) -> [reg]" |m, op: Opcode| list(m.target.desc(op).implicit_defs.iter().copied());
    /// The registers that it uses implicitly.
    Pure "implicit_uses(op: opcode) -> [reg]" |m, op: Opcode| list(m.target.desc(op).implicit_uses.iter().copied());

    /// The instruction that an operand belongs to.
    Read "instr(op: operand) -> instr" |_, op: OperandRef| op.0;
    /// Its index among that instruction's operands.
    Read "index(op: operand) -> int" |_, op: OperandRef| op.1;
    /// An operand of no instruction, from a register, a number, a block, a slot, an index, its spelling in MIR, or what
    /// another operand says now.
    Read "operand(value: T) -> operand" |m, value: &Value| operand_from(m, value)?;
    /// Its register; `$noreg` if it is of another kind.
    Read "reg(op: operand) -> reg" |_, op: Operand| op.as_reg().map_or(Reg::NONE, |it| it.reg);
    /// The part of its register that it names, or the index that a `%subreg` operand is; else `whole`.
    Read "subreg(op: operand) -> subreg" |_, op: Operand| match op.value {
        OperandValue::Reg(reg) => reg.sub,
        OperandValue::SubReg(sub) => sub,
        _ => SubReg::NONE,
    };
    /// Its number, if it is an immediate.
    Read "int(op: operand) -> int?" |_, op: Operand| if let OperandValue::Imm(Immediate(it)) = op.value { Some(it) } else { None };
    /// Its block, if it names one.
    Read "block(op: operand) -> block?" |_, op: Operand| if let OperandValue::Block(it) = op.value { Some(it) } else { None };
    /// Its stack object, if it names one.
    Read "slot(op: operand) -> slot?" |_, op: Operand| if let OperandValue::Slot(it) = op.value { Some(it) } else { None };
    /// The number of its jump table, if it names one.
    Read "jump_table(op: operand) -> int?" |_, op: Operand| if let OperandValue::JumpTable(it) = op.value { Some(it) } else { None };
    /// Whether it is a register operand, even `$noreg`.
    Read "is_register(op: operand) -> bool" |_, op: Operand| op.as_reg().is_some();
    /// Whether it is a register mask.
    Read "is_mask(op: operand) -> bool" |_, op: Operand| is_mask(op.value);
    /// Whether it is a register mask that does not preserve the register.
    Read "clobbers(op: operand, r: reg) -> bool" |m, op: Operand, r: PhysReg| rewrite::clobbers(m.function(), &op, r, m.target);
    /// Whether it defines its register.
    Read "is_def(op: operand) -> bool" |_, op: Operand| is(op, RegFlags::DEF);
    /// Whether it is `implicit` or `implicit-def`.
    Read "is_implicit(op: operand) -> bool" |_, op: Operand| is(op, RegFlags::IMPLICIT);
    /// Whether it is marked `undef`.
    Read "is_undef(op: operand) -> bool" |_, op: Operand| is(op, RegFlags::UNDEF);
    /// Whether it is marked `early-clobber`.
    Read "is_early_clobber(op: operand) -> bool" |_, op: Operand| is(op, RegFlags::EARLY_CLOBBER);
    /// Whether it is marked `internal`: it reads what its own bundle has written.
    Read "is_internal(op: operand) -> bool" |_, op: Operand| is(op, RegFlags::INTERNAL);
    /// Whether it is marked `renamable`.
    Read "is_renamable(op: operand) -> bool" |_, op: Operand| is(op, RegFlags::RENAMABLE);
    /// Whether two operands say the same, whatever their `killed`, `dead`, `undef` and `renamable` flags. A definition and a use never do. `==` tells
    /// whether they are one and the same operand.
    Read "same(a: operand, b: operand) -> bool" |_, a: Operand, b: Operand| rewrite::same_operand(&a, &b);
}

pub fn instr_flag(keyword: &str) -> Result<InstrFlags, Diagnostic> {
    let known = InstrFlags::KEYWORDS;
    known.iter().find(|flag| flag.0 == keyword).map(|flag| flag.1).ok_or_else(|| {
        Diagnostic::error(format!("there is no flag `{keyword}`")).suggest(keyword, known.map(|flag| flag.0))
    })
}

/// The index of each definition that a use is tied to, and that of the use.
#[inline]
fn ties<'a>(instr: &'a Instr, target: &'a Target) -> impl Iterator<Item = (u32, u32)> + 'a {
    (0..instr.operands.len()).filter_map(move |index| {
        let def = instr.tied_def(index, target).filter(|&def| def < instr.operands.len())?;
        Some((def as u32, index as u32))
    })
}

fn operands(machine: &Machine, id: InstrId, wanted: impl Fn(&Operand) -> bool) -> Value {
    let numbered = machine.function().instr(id).operands.iter().zip(0..);
    list(numbered.filter(|(operand, _)| wanted(operand)).map(|(_, index)| OperandOf(id, index)))
}

#[inline]
fn operand(machine: &Machine, id: InstrId, index: Option<usize>) -> Option<OperandOf> {
    let index = index.filter(|&index| index < machine.function().instr(id).operands.len())?;
    Some(OperandOf(id, index as u32))
}

fn has(machine: &Machine, opcode: Opcode, flag: OpcodeFlags) -> bool {
    machine.target.desc(opcode).flags.contains(flag)
}

fn is(operand: Operand, flag: RegFlags) -> bool {
    operand.as_reg().is_some_and(|reg| reg.flags.contains(flag))
}
