//! Edits of blocks, edges, the layout and live-ins.

use super::fault;
use crate::diagnostic::Diagnostic;
use crate::mir::{BlockId, Edge, LiveIn, schema};
use crate::rewrite::{self, Place};
use crate::target::{LaneMask, PhysReg};

builtins! {
    "Editing blocks"

    /// Makes an empty block with no edges, and lays it out after another.
    Edit "new_block(after: block) -> block" |m, after: BlockId| rewrite::new_block(m.function_mut(), after);
    /// Moves what follows a place, and the block's edges, to a new block that the old one falls into. PHIs in the
    /// successors, the new block's live-ins and `frameInfo.restorePoint` follow. Inside a call sequence, its `call-frame-size` is the rule's to set.
    Edit "split_block(at: place) -> block" |m, at: Place| rewrite::split_block(m.code, at).map_err(Diagnostic::error)?;
    /// Moves everything from a place to the end of its block, debug instructions too, to a place in another block.
    Edit "move_rest(from: place, to: place)" |m, from: Place, to: Place|
        rewrite::move_rest(m.function_mut(), from, to).map_err(Diagnostic::error)?;
    /// Copies the same to a place in another block. A `dbg-instr-ref(...)` in the copy comes to mean the copy's own results.
    /// All other debug references still mean the original's.
    Edit "copy_rest(from: place, to: place)" |m, from: Place, to: Place| {
        rewrite::copy_rest(m.code, from, to).map_err(Diagnostic::error)?;
        // It can double the code at each step.
        m.check_additions()?
    };
    /// Erases everything from a place to the end of its block, debug instructions too.
    Edit "erase_rest(from: place)" |m, from: Place| rewrite::erase_rest(m.function_mut(), from).map_err(Diagnostic::error)?;
    /// Removes a block other than the entry, with all that is in it and the edges to and from it.
    Edit "remove_block(b: block)" |m, b: BlockId| rewrite::remove_block(m.code, b).map_err(Diagnostic::error)?;
    /// Lays a block out after another. No branch changes.
    Edit "move_block(b: block, after: block)" |m, b: BlockId, after: BlockId| {
        if m.function().entry() == Some(b) {
            return fault("the entry must stay first");
        }
        m.function_mut().move_block(b, Some(after));
    };
    /// Lays all the blocks out in this order. No branch changes.
    Edit "set_layout(order: [block])" |m, order: Vec<BlockId>| rewrite::set_layout(m.function_mut(), &order).map_err(Diagnostic::error)?;

    /// Gives a block these successors, with probabilities in proportion to the weights. Repeated ones are added up.
    Edit "set_edges(from: block, edges: [(block, float)])" |m, from: BlockId, edges: Vec<(BlockId, f64)>|
        rewrite::set_edges(m.function_mut(), from, edges);
    /// Adds a successor with this probability, and scales the others to share the rest.
    Edit "add_edge(from: block, to: block, probability: float)" |m, from: BlockId, to: BlockId, probability: f64| {
        if !(0.0..=1.0).contains(&probability) {
            return fault(format!("a probability is from 0 to 1, and this is {probability}"));
        }
        let scaled = |edge: &Edge| (edge.to, edge.probability.as_f64() * (1.0 - probability));
        let edges = m.function().block(from).successors.iter().map(scaled).chain([(to, probability)]).collect();
        rewrite::set_edges(m.function_mut(), from, edges);
    };
    /// Removes a successor. The others share its probability.
    Edit "remove_edge(from: block, to: block)" |m, from: BlockId, to: BlockId| rewrite::remove_edge(m.function_mut(), from, to);
    /// Makes an edge lead to another block, and so the operands in `from` that name the old one. Jump tables, PHIs
    /// and falling through are the rule's to mend.
    Edit "redirect(from: block, old: block, new: block)" |m, from: BlockId, old: BlockId, new: BlockId|
        rewrite::redirect(m.function_mut(), from, old, new);
    /// Sets the entries of a jump table.
    Edit "set_jump_targets(table: int, targets: [block])" |m, table: i64, targets: Vec<BlockId>| {
        match super::blocks::jump_table(m.function(), table) {
            Some(index) => m.function_mut().jump_tables[index].blocks = targets,
            None => return fault(format!("there is no jump table {table}")),
        }
    };
    /// Sets an attribute, with `""` for a bare mark, or with `none` removes it.
    Edit "set_attribute(b: block, name: text, value: text?)" |m, b: BlockId, name: &str, value: Option<&str>| {
        let target = m.target;
        let spelt = value.map(|value| m.function_mut().intern_attributes(&format!("{name} {value}"), target));
        let spelt = spelt.transpose().map_err(Diagnostic::error)?.unwrap_or_default();
        for &text in &spelt {
            schema::block_attribute(m.function().texts.get(text))?.into_iter().for_each(|it| m.warn(it, &b.into()));
        }
        rewrite::set_attribute(m.function_mut(), b, name, spelt)
    };

    /// Lists a physical register as live into a block.
    Edit "add_live_in(b: block, r: reg)" |m, b: BlockId, r: PhysReg| {
        let live_ins = m.function_mut().live_ins_mut(b);
        match live_ins.iter_mut().find(|live| live.reg == r) {
            Some(listed) => listed.lanes = LaneMask::ALL,
            None => live_ins.push(LiveIn { reg: r, lanes: LaneMask::ALL }),
        }
    };
    /// Takes a register off a block's live-ins.
    Edit "remove_live_in(b: block, r: reg)" |m, b: BlockId, r: PhysReg| m.function_mut().live_ins_mut(b).retain(|live| live.reg != r);
    /// Sets a block's live-ins to what its code and its successors' live-ins need, and says whether they changed.
    Edit "derive_live_ins(b: block) -> bool" |m, b: BlockId| rewrite::derive_live_ins(m.code, b);
}
