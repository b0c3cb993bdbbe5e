//! A function's blocks, and their layout.

use std::iter::successors;

use super::{Change, Function};
use crate::mir::{Attributes, Block, BlockId, Edges, InstrId, LiveIn};

#[derive(Clone, Debug, Default)]
pub struct BlockNode {
    block: Block,
    pub placed: bool,
    previous: Option<BlockId>,
    next: Option<BlockId>,
    pub first: Option<InstrId>,
    pub last: Option<InstrId>,
}

impl Function {
    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()].block
    }

    /// A bound on block ids, for side tables. It is also the id of the next new block.
    pub fn block_limit(&self) -> usize {
        self.blocks.len()
    }

    pub fn has_block(&self, id: BlockId) -> bool {
        self.blocks.get(id.index()).is_some_and(|node| node.placed)
    }

    pub fn entry(&self) -> Option<BlockId> {
        self.first_block
    }

    pub fn last_block(&self) -> Option<BlockId> {
        self.last_block
    }

    /// The blocks in layout order.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        successors(self.first_block, |&id| self.next_block(id))
    }

    pub fn next_block(&self, id: BlockId) -> Option<BlockId> {
        self.blocks[id.index()].next
    }

    pub fn previous_block(&self, id: BlockId) -> Option<BlockId> {
        self.blocks[id.index()].previous
    }

    /// Adds a block under an unused id, after another or, with `None`, as the entry.
    pub fn add_block(&mut self, id: BlockId, block: Block, after: Option<BlockId>) {
        if self.blocks.len() <= id.index() {
            self.blocks.resize_with(id.index() + 1, BlockNode::default);
        }
        self.blocks[id.index()].block = block;
        self.link_block(id, after);
    }

    pub fn move_block(&mut self, id: BlockId, after: Option<BlockId>) {
        if after != Some(id) && self.previous_block(id) != after {
            self.unlink_block(id);
            self.link_block(id, after);
        }
    }

    /// Removes a block with its instructions and the edges that leave it.
    pub fn remove_block(&mut self, id: BlockId) {
        while let Some(first) = self.blocks[id.index()].first {
            self.erase(first);
        }
        self.successors_mut(id).clear();
        self.unlink_block(id);
    }

    pub fn successors_mut(&mut self, id: BlockId) -> &mut Edges {
        self.note(Change::Successors(id));
        &mut self.blocks[id.index()].block.successors
    }

    pub fn live_ins_mut(&mut self, id: BlockId) -> &mut Vec<LiveIn> {
        self.note(Change::LiveIns(id));
        &mut self.blocks[id.index()].block.live_ins
    }

    pub fn attributes_mut(&mut self, id: BlockId) -> &mut Attributes {
        self.note(Change::Attributes(id));
        &mut self.blocks[id.index()].block.attributes
    }

    /// What follows an attribute's name: `"16"` for `align`, `""` for a bare mark such as `landing-pad`.
    pub fn attribute(&self, id: BlockId, name: &str) -> Option<&str> {
        self.block(id).attributes.iter().find_map(|&text| {
            let text = self.texts.get(text);
            let (key, rest) = text.split_once(' ').unwrap_or((text, ""));
            (key == name).then_some(rest)
        })
    }

    /// How `llc` names the IR block that a block came from.
    pub fn ir_block(&self, id: BlockId) -> Option<String> {
        let block = self.block(id);
        let mut attributes = block.attributes.iter().map(|&text| self.texts.get(text));
        let named = block.name.map(|name| self.texts.get(name)).map(|name| {
            let is_plain = |it: char| it.is_ascii_alphanumeric() || "-._".contains(it);
            let is_bare = name.chars().all(is_plain) && !name.starts_with(|it: char| it.is_ascii_digit());
            if is_bare { format!("%ir-block.{name}") } else { format!("%ir-block.\"{name}\"") }
        });
        named.or_else(|| attributes.find(|text| text.starts_with("%ir-block.")).map(str::to_owned))
    }

    fn link_block(&mut self, id: BlockId, after: Option<BlockId>) {
        let next = match after {
            Some(after) => self.blocks[after.index()].next.replace(id),
            None => self.first_block.replace(id),
        };
        match next {
            Some(next) => self.blocks[next.index()].previous = Some(id),
            None => self.last_block = Some(id),
        }
        let node = &mut self.blocks[id.index()];
        (node.placed, node.previous, node.next) = (true, after, next);
        self.note(Change::Layout(id));
    }

    fn unlink_block(&mut self, id: BlockId) {
        let node = &mut self.blocks[id.index()];
        node.placed = false;
        let (previous, next) = (node.previous.take(), node.next.take());
        match previous {
            Some(previous) => self.blocks[previous.index()].next = next,
            None => self.first_block = next,
        }
        match next {
            Some(next) => self.blocks[next.index()].previous = previous,
            None => self.last_block = previous,
        }
        self.note(Change::Layout(id));
    }
}
