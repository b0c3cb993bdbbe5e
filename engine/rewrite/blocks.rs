//! Makes, splits and removes blocks, and changes their edges and their layout.

use std::iter::successors;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::smallvec;

use super::Place;
use crate::analysis::Analysed;
use crate::mir::{Block, BlockId, Cursor, Edge, Function, Instr, InstrId, OperandValue, Probability, Text};

pub fn new_block(function: &mut Function, after: BlockId) -> BlockId {
    let id = BlockId(function.block_limit() as u32);
    function.add_block(id, Block { offset: function.block(after).offset, ..Block::default() }, Some(after));
    id
}

pub fn split_block(analysed: &mut Analysed, at: Place) -> Result<BlockId, String> {
    let function = analysed.function_mut();
    let head = at.cursor(function).block;
    let tail = new_block(function, head);
    move_rest(function, at, Place::End(tail))?;
    let edges = std::mem::replace(
        function.successors_mut(head),
        smallvec![Edge { to: tail, probability: Probability::ONE }],
    );
    for edge in &edges {
        let phis = function.code(edge.to).take_while(|&id| function.instr(id).opcode.is_phi()).collect();
        rename_block(function, phis, head, tail);
    }
    *function.successors_mut(tail) = edges;
    function.move_restore_point(head, tail);
    derive_live_ins(analysed, tail);
    Ok(tail)
}

pub fn move_rest(function: &mut Function, from: Place, to: Place) -> Result<(), String> {
    let to = elsewhere(function, from, to)?;
    rest(function, from)?.into_iter().for_each(|id| function.move_instr(id, to));
    Ok(())
}

pub fn copy_rest(analysed: &mut Analysed, from: Place, to: Place) -> Result<(), String> {
    let function = analysed.function_mut();
    let (to, mut pairs) = (elsewhere(function, from, to)?, Vec::new());
    for id in rest(function, from)? {
        let copy = Instr { debug_number: None, ..function.instr(id).clone() };
        super::clauses::note_copy(function, &copy);
        pairs.push((id, function.insert(to, copy)));
    }
    super::references::refer_to_copies(analysed, &pairs);
    Ok(())
}

pub fn erase_rest(function: &mut Function, from: Place) -> Result<(), String> {
    rest(function, from)?.into_iter().for_each(|id| function.erase(id));
    Ok(())
}

/// Everything from a place to the end of its block.
fn rest(function: &Function, from: Place) -> Result<Vec<InstrId>, String> {
    Ok(successors(outside_bundles(function, from)?.before, |&id| function.next(id)).collect())
}

fn elsewhere(function: &Function, from: Place, to: Place) -> Result<Cursor, String> {
    let to = outside_bundles(function, to)?;
    if from.cursor(function).block == to.block {
        return Err("both places are in the same block".to_owned());
    }
    Ok(to)
}

fn outside_bundles(function: &Function, place: Place) -> Result<Cursor, String> {
    match place.is_in_bundle(function) {
        true => Err("this place is inside a bundle".to_owned()),
        false => Ok(place.cursor(function)),
    }
}

pub fn remove_block(analysed: &mut Analysed, block: BlockId) -> Result<(), String> {
    if analysed.function().entry() == Some(block) {
        return Err("the entry cannot be removed".to_owned());
    }
    for from in analysed.predecessors(block).to_vec() {
        remove_edge(analysed.function_mut(), from, block);
    }
    analysed.function_mut().remove_block(block);
    Ok(())
}

pub fn set_layout(function: &mut Function, order: &[BlockId]) -> Result<(), String> {
    if order.len() != function.blocks().count() || FxHashSet::from_iter(order).len() != order.len() {
        return Err("a layout must list each block once".to_owned());
    }
    if order.first().copied() != function.entry() {
        return Err("the entry must stay first".to_owned());
    }
    order.windows(2).for_each(|pair| function.move_block(pair[1], Some(pair[0])));
    Ok(())
}

/// Repeated successors are added up, and the weights are scaled to probabilities.
pub fn set_edges(function: &mut Function, from: BlockId, edges: Vec<(BlockId, f64)>) {
    let mut weights = IndexMap::<_, f64, FxBuildHasher>::default();
    edges
        .into_iter()
        .for_each(|(to, weight)| *weights.entry(to).or_default() += weight.clamp(0.0, f32::MAX.into()));
    let (total, count) = (weights.values().sum::<f64>(), weights.len() as f64);
    let edge = |(to, weight): (BlockId, f64)| {
        let share = if total > 0.0 { weight / total } else { 1.0 / count };
        Edge { to, probability: Probability((share * f64::from(Probability::ONE.0)).round() as u32) }
    };
    *function.successors_mut(from) = weights.into_iter().map(edge).collect();
}

pub fn remove_edge(function: &mut Function, from: BlockId, to: BlockId) {
    let kept = function.block(from).successors.iter().filter(|edge| edge.to != to);
    set_edges(function, from, kept.map(|edge| (edge.to, edge.probability.as_f64())).collect());
}

pub fn redirect(function: &mut Function, from: BlockId, old: BlockId, new: BlockId) {
    let code = function.code(from).filter(|&id| !function.instr(id).opcode.is_phi()).collect();
    rename_block(function, code, old, new);
    let edges = function.successors_mut(from);
    let Some(index) = edges.iter().position(|edge| edge.to == old && old != new) else { return };
    match edges.iter().position(|edge| edge.to == new) {
        Some(known) => {
            edges[known].probability.0 =
                edges[known].probability.0.saturating_add(edges[index].probability.0);
            edges.remove(index);
        }
        None => edges[index].to = new,
    }
}

/// Puts these in the place of the attributes with that name.
pub fn set_attribute(function: &mut Function, block: BlockId, name: &str, spelt: Vec<Text>) {
    let mut attributes = function.block(block).attributes.clone();
    attributes.retain(|&mut text| function.texts.get(text).split(' ').next() != Some(name));
    attributes.extend(spelt);
    *function.attributes_mut(block) = attributes;
}

/// The answer is whether they changed. A function that does not track liveness lists none.
pub fn derive_live_ins(analysed: &mut Analysed, block: BlockId) -> bool {
    if !analysed.function().holds("tracksRegLiveness") {
        return false;
    }
    let needed = analysed.needed_live_ins(block);
    let listed = &analysed.function().block(block).live_ins;
    let changed = needed.len() != listed.len() || needed.iter().any(|live| !listed.contains(live));
    if changed {
        *analysed.function_mut().live_ins_mut(block) = needed;
    }
    changed
}

fn rename_block(function: &mut Function, instrs: Vec<InstrId>, old: BlockId, new: BlockId) {
    let old = OperandValue::Block(old);
    for id in instrs {
        if function.instr(id).operands.iter().any(|operand| operand.value == old) {
            function.edit(id, |instr| {
                let naming = instr.operands.iter_mut().filter(|operand| operand.value == old);
                naming.for_each(|operand| operand.value = OperandValue::Block(new));
            });
        }
    }
}
