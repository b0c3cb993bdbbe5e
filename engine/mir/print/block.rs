//! Writes blocks: their labels, successors and live-ins, and the bundles in them.

use super::Printer;
use crate::mir::successors::{guess, normalise};
use crate::mir::{BlockId, Reg};
use crate::target::LaneMask;

impl Printer<'_> {
    pub(super) fn body(&mut self) {
        let function = self.function;
        for block in function.blocks() {
            if function.previous_block(block).is_some() {
                self.push("  \n");
            }
            self.label(block);
            let end_of_label = self.out.len();
            self.successors(block);
            self.live_ins(block);
            if self.out.len() > end_of_label && function.all_instrs(block).next().is_some() {
                self.push("  \n");
            }
            self.instructions(block);
        }
    }

    /// What stands above a block's instructions.
    pub(super) fn head(&mut self, block: BlockId) {
        self.label(block);
        self.successors(block);
        self.live_ins(block);
    }

    fn label(&mut self, id: BlockId) {
        let (block, texts) = (self.function.block(id), &self.function.texts);
        self.push("  bb.");
        self.number(id.0);
        if let Some(name) = block.name {
            self.out.extend([".", texts.get(name)]);
        }
        for (index, &attribute) in block.attributes.iter().enumerate() {
            if index == 0 {
                self.push(" (")
            } else {
                self.push(", ")
            }
            self.push(texts.get(attribute));
        }
        if block.attributes.is_empty() { self.push(":\n") } else { self.push("):\n") }
    }

    /// An empty list is written where a reader would otherwise infer successors.
    fn successors(&mut self, block: BlockId) {
        let function = self.function;
        let edges = &function.block(block).successors;
        if edges.is_empty() && guess(function, self.target, block).is_empty() {
            return;
        }
        let shares = || edges.iter().map(|edge| edge.probability.0);
        let as_read = function.written.weights.get(&block).filter(|weights| normalise(weights).eq(shares()));
        self.push("    successors:");
        for (index, edge) in edges.iter().enumerate() {
            if index > 0 {
                self.push(",");
            }
            self.push(" %bb.");
            self.number(edge.to.0);
            self.push("(");
            self.hexadecimal(
                as_read.map_or(edge.probability.0, |it| it[index]).into(),
                8,
                b"0123456789abcdef",
            );
            self.push(")");
        }
        self.push("\n");
    }

    fn live_ins(&mut self, block: BlockId) {
        let live_ins = &self.function.block(block).live_ins;
        for (index, live_in) in live_ins.iter().enumerate() {
            self.push(if index == 0 { "    liveins: " } else { ", " });
            self.register_name(Reg::Phys(live_in.reg));
            if live_in.lanes != LaneMask::ALL {
                self.push(":");
                let width = if self.dialect.version.is_some_and(|it| it < 11) && live_in.lanes.0 >> 32 == 0 {
                    8
                } else {
                    16
                };
                self.hexadecimal(live_in.lanes.0, width, b"0123456789ABCDEF");
            }
        }
        if !live_ins.is_empty() {
            self.push("\n");
        }
    }

    fn instructions(&mut self, block: BlockId) {
        let function = self.function;
        let mut in_bundle = false;
        for id in function.all_instrs(block) {
            self.push("    ");
            if in_bundle {
                self.push("  ");
            }
            self.plain_instr(function.instr(id));
            let continues = function.next(id).is_some_and(|next| function.is_bundled(next));
            match (in_bundle, continues) {
                (false, true) => self.push(" {\n"),
                (true, false) => self.push("\n    }\n"),
                _ => self.push("\n"),
            }
            in_bundle = continues;
        }
    }
}
