//! Blocks, their layout and the control-flow graph.

use smallvec::SmallVec;

use super::super::value::{Map, Value, list};
use super::argument::Standing;
use crate::mir::{BlockId, Function, InstrId, OperandValue};
use crate::rewrite::Place;
use crate::target::OpcodeFlags;

builtins! {
    "Blocks and control flow"

    /// The blocks, in layout order.
    Read "blocks() -> [block]" |m| list(m.function().blocks());
    /// The first block. No pass runs on a function without one.
    Read "entry() -> block" |m| m.function().entry();
    /// Whether it has not been removed.
    Read "exists(b: block) -> bool" |m, b: &Value| m.function().has_block(b.get());
    /// The block after it in the layout.
    Read "next(b: block) -> block?" |m, b: BlockId| m.function().next_block(b);
    /// The block before it in the layout.
    Read "previous(b: block) -> block?" |m, b: BlockId| m.function().previous_block(b);
    /// Its instructions.
    Read "instructions(b: block) -> [instr]" |m, b: BlockId| list(m.function().code(b));
    /// Its first instruction.
    Read "first(b: block) -> instr?" |m, b: BlockId| m.function().code(b).next();
    /// Its last instruction.
    Read "last(b: block) -> instr?" |m, b: BlockId| m.function().code_backwards(b).next();
    /// The PHIs that it starts with.
    Read "phis(b: block) -> [instr]" |m, b: BlockId| list(m.function().code(b).take_while(|&i| m.function().instr(i).opcode.is_phi()));
    /// The terminators that it ends with. A bundle that holds one counts whole.
    Read "terminators(b: block) -> [instr]" |m, b: BlockId| {
        let (mut found, mut kept, mut ends) = (SmallVec::<[InstrId; 8]>::new(), 0, false);
        for id in m.function().code_backwards(b) {
            let instr = m.function().instr(id);
            found.push(id);
            ends |= m.target.desc(instr.opcode).flags.contains(OpcodeFlags::TERMINATOR);
            if !instr.is_bundled() {
                if !std::mem::take(&mut ends) {
                    break;
                }
                kept = found.len();
            }
        }
        list(found[..kept].iter().rev().copied())
    };
    /// What follows an attribute's name: `"16"` for `align 16`, `""` for a mark such as `landing-pad`.
    Read "attribute(b: block, name: text) -> text?" |m, b: BlockId, name: &str| m.function().attribute(b, name);
    /// The IR block that it came from, as in `%ir-block.3`.
    Read "ir_block(b: block) -> text?" |m, b: BlockId| m.function().ir_block(b);
    /// The blocks that instructions other than terminators name.
    Read "named_blocks() -> set<block>" |m| {
        let (function, mut named) = (m.function(), Map::default());
        for block in function.blocks() {
            for instr in function.code(block).map(|id| function.instr(id)) {
                for operand in &instr.operands {
                    if let OperandValue::Block(block) = operand.value
                        && !m.target.desc(instr.opcode).flags.contains(OpcodeFlags::TERMINATOR)
                    {
                        named.insert(block.into(), Value::NONE);
                    }
                }
            }
        }
        named
    };
    /// The block that a text such as `%bb.2` names.
    Read "to_block(spelt: text) -> block?" |m, spelt: &str| BlockId::parse(spelt).filter(|&block| m.function().has_block(block));

    /// Its successors, in the order of its `successors:` line.
    Read "successors(b: block) -> [block]" |m, b: BlockId| list(m.function().block(b).successors.iter().map(|edge| edge.to));
    /// How many there are, without making the list.
    Read "successor_count(b: block) -> int" |m, b: BlockId| m.function().block(b).successors.len();
    /// Its successors, each with the probability of the edge.
    Read "edges(b: block) -> [(block, float)]" |m, b: BlockId|
        list(m.function().block(b).successors.iter().map(|edge| (edge.to, edge.probability.as_f64())));
    /// Its distinct predecessors.
    Read "predecessors(b: block) -> [block]" |m, b: BlockId| list(m.code.predecessors(b).iter().copied());
    /// How many there are, without making the list.
    Read "predecessor_count(b: block) -> int" |m, b: BlockId| m.code.predecessor_count(b);
    /// The probability that control goes from one block to the other.
    Read "probability(from: block, to: block) -> float" |m, from: BlockId, to: BlockId|
        m.function().block(from).successors.iter().filter(|edge| edge.to == to).map(|edge| edge.probability.as_f64()).sum::<f64>();
    /// The numbers of the function's jump tables.
    Read "jump_tables() -> [int]" |m| list(m.function().jump_tables.iter().map(|table| table.id));
    /// The entries of a jump table.
    Read "jump_targets(table: int) -> [block]" |m, table: i64|
        list(jump_table(m.function(), table).into_iter().flat_map(|index| m.function().jump_tables[index].blocks.iter().copied()));

    /// The reachable blocks, each before its successors except along back edges.
    Read "reverse_postorder() -> [block]" |m| list(m.code.cfg().reverse_postorder().iter().copied());
    /// Whether a path leads to it from the entry.
    Read "is_reachable(b: block) -> bool" |m, b: BlockId| m.code.cfg().is_reachable(b);
    /// Whether every path from the entry to `b` goes through `a`.
    Read "dominates(a: block, b: block) -> bool" |m, a: BlockId, b: BlockId| m.code.dominators().dominates(a, b);
    /// Its immediate dominator.
    Read "dominator(b: block) -> block?" |m, b: BlockId| m.code.dominators().immediate(b);
    /// The nearest block that dominates both.
    Read "common_dominator(a: block, b: block) -> block?" |m, a: BlockId, b: BlockId| m.code.dominators().common(a, b);
    /// Whether every path from `b` to an exit goes through `a`.
    Read "post_dominates(a: block, b: block) -> bool" |m, a: BlockId, b: BlockId| m.code.post_dominators().dominates(a, b);
    /// Its immediate post-dominator.
    Read "post_dominator(b: block) -> block?" |m, b: BlockId| m.code.post_dominators().immediate(b);
    /// The headers of the natural loops. A loop goes by its header.
    Read "loops() -> [block]" |m| list(m.code.loops().headers().iter().copied());
    /// The innermost loop around a block.
    Read "loop_of(b: block) -> block?" |m, b: BlockId| m.code.loops().header_of(b);
    /// The loop around a loop.
    Read "outer_loop(header: block) -> block?" |m, header: BlockId| m.code.loops().parent(header);
    /// The blocks of a loop, those of inner loops included.
    Read "loop_blocks(header: block) -> [block]" |m, header: BlockId| list(m.code.loops().blocks(header).iter().copied());
    /// Whether a block is in a loop or in one of its inner loops.
    Read "in_loop(b: block, header: block) -> bool" |m, b: BlockId, header: BlockId| m.code.loops().contains(header, b);
    /// How many loops are around it.
    Read "loop_depth(b: block) -> int" |m, b: BlockId| m.code.loops().depth(b);
    /// Whether it is on a cycle that can be entered at more than one block.
    Read "in_irreducible_loop(b: block) -> bool" |m, b: BlockId| m.code.loops().in_irreducible(b);
    /// How often it is expected to run for each call of the function.
    Read "frequency(b: block) -> float" |m, b: BlockId| m.code.frequencies().of(b);

    /// The place just before an instruction.
    Read "before(i: instr) -> place" |_, i: Standing| Place::Before(i.0);
    /// The place just after an instruction, or after the whole bundle that it starts.
    Read "after(i: instr) -> place" |_, i: Standing| Place::After(i.0);
    /// The place before everything in a block.
    Read "start(b: block) -> place" |_, b: BlockId| Place::Start(b);
    /// The place after everything in a block.
    Read "end(b: block) -> place" |_, b: BlockId| Place::End(b);
    /// The block that a place is in.
    Read "block(at: place) -> block" |m, at: Place| at.cursor(m.function()).block;
}

/// The index of the jump table with this number, which is the number itself in all that `llc` prints.
pub(super) fn jump_table(function: &Function, number: i64) -> Option<usize> {
    let tables = &function.jump_tables;
    let has_number = |&index: &usize| tables.get(index).is_some_and(|table| i64::from(table.id) == number);
    usize::try_from(number).into_iter().chain(0..tables.len()).find(has_number)
}
