//! Reads blocks: their labels, successors and live-ins, and the bundles in them.

use std::ops::Range;

use smallvec::SmallVec;

use super::Parser;
use crate::limits::BLOCK_NUMBER;
use crate::mir::fault::{Fault, Parsed};
use crate::mir::successors::{UNKNOWN_WEIGHT, guess, normalise};
use crate::mir::{Block, BlockId, Edge, Instr, InstrFlags, LiveIn, Probability, Text, is_identifier_byte};
use crate::target::{LaneMask, Opcode};

/// `llc` scales the weights anew after each `successors:` line. Past this many, that would take too long.
const RESCALED_WEIGHTS: usize = 1000;

impl Parser<'_> {
    pub(super) fn body(&mut self) -> Parsed<()> {
        /// Most instructions are longer, which leaves room for those that a pass adds.
        const INSTR_BYTES: usize = 32;
        let mut instrs = Vec::with_capacity((self.text.len() - self.at) / INSTR_BYTES);
        self.function.reserve_places(instrs.capacity());
        self.function.texts.reserve(instrs.capacity() / 10);
        let mut without_successors = Vec::new();
        while self.skip_lines() {
            let block = self.label()?;
            if !self.block_header(block)? {
                without_successors.push(block);
            }
            self.instructions(block, &mut instrs)?;
        }
        self.function.fill_places(instrs);
        self.check_forward_blocks()?;
        for block in without_successors {
            let successors = guess(self.function, self.target, block);
            self.set_successors(block, &successors, &vec![UNKNOWN_WEIGHT; successors.len()]);
        }
        Ok(())
    }

    fn label(&mut self) -> Parsed<BlockId> {
        let start = self.at;
        if !self.eat("bb.") {
            return Err(self.expected("the label of a block, such as `bb.0:`"));
        }
        let id = BlockId(self.limited(&BLOCK_NUMBER, "block numbers")?);
        if self.function.has_block(id) {
            return Err(self.fault(format!("`bb.{}` is defined twice", id.0), start));
        }
        let mut block = Block { offset: self.offset(start), ..Block::default() };
        if self.eat(".") {
            self.block_name(&mut block);
        }
        if self.eat_mark("(") {
            block.attributes.extend(self.block_attributes()?);
            self.expect(")")?;
        }
        self.expect(":")?;
        self.function.add_block(id, block, self.function.last_block());
        Ok(id)
    }

    pub(super) fn block_attributes(&mut self) -> Parsed<Vec<Text>> {
        let mut attributes = vec![self.opaque()?];
        while self.eat_mark(",") {
            attributes.push(self.opaque()?);
        }
        Ok(attributes)
    }

    /// `llc` writes any name bare, though it cannot read one such as `a, b`. That becomes an attribute.
    fn block_name(&mut self, block: &mut Block) {
        let start = self.at;
        let name = self.identifier();
        let is_whole = self.looks_at(":\n") || self.looks_at(" (");
        let line = if is_whole { name } else { self.text[start..self.line_end()].trim_ascii_end() };
        let Some(label) = line.strip_suffix(':').filter(|_| continues_name(&line[name.len()..])) else {
            block.name =
                Some(name).filter(|name| !name.is_empty()).map(|name| self.function.texts.intern(name));
            return;
        };
        let whole = label.rsplit_once(" (").filter(|_| label.ends_with(')')).map_or(label, |(name, _)| name);
        self.at = self.at - name.len() + whole.len();
        let quoted = match whole.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
            Some(quoted) => quoted.to_owned(),
            None => whole.chars().map(escaped).collect(),
        };
        block.attributes.push(self.function.texts.intern(&format!("%ir-block.\"{quoted}\"")));
    }

    /// Reads the `successors:` and `liveins:` lines, and says whether there was one of the former.
    fn block_header(&mut self, block: BlockId) -> Parsed<bool> {
        let (mut successors, mut weights) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        let mut has_successors = false;
        while self.skip_lines() {
            if self.eat("successors") {
                if std::mem::replace(&mut has_successors, true) && weights.len() <= RESCALED_WEIGHTS {
                    weights = normalise(&weights).collect();
                }
                self.header_list(|parser| {
                    successors.push(parser.block_reference()?);
                    parser.weight().map(|weight| weights.push(weight))
                })?;
            } else if self.eat("liveins") {
                let room = (self.line_end() - self.at) / ", $r0".len();
                self.function.live_ins_mut(block).reserve(room);
                self.header_list(|parser| {
                    parser.quick_live_ins(block);
                    let reg = parser.physical_register()?;
                    let lanes =
                        if parser.eat_mark(":") { LaneMask(parser.unsigned()?) } else { LaneMask::ALL };
                    parser.function.live_ins_mut(block).push(LiveIn { reg, lanes });
                    Ok(())
                })?;
            } else {
                break;
            }
        }
        if !successors.is_empty() {
            self.set_successors(block, &successors, &weights);
        }
        Ok(has_successors)
    }

    fn header_list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect(":")?;
        if self.peek() != b'\n' {
            item(self)?;
            while self.eat_mark(",") {
                item(self)?;
            }
        }
        if self.peek() == b'\n' { Ok(()) } else { Err(self.expected("`,` or the end of the line")) }
    }

    fn weight(&mut self) -> Parsed<u32> {
        if !self.eat_mark("(") {
            return Ok(0);
        }
        let weight = self.number(u32::MAX, "weights")?;
        self.expect(")").map(|()| weight)
    }

    fn set_successors(&mut self, block: BlockId, successors: &[BlockId], weights: &[u32]) {
        let shares: SmallVec<[u32; 4]> = normalise(weights).collect();
        if *shares != *weights && !normalise(&shares).eq(shares.iter().copied()) {
            self.function.written.weights.insert(block, weights.to_vec());
        }
        let edges =
            successors.iter().zip(shares).map(|(&to, share)| Edge { to, probability: Probability(share) });
        self.function.successors_mut(block).extend(edges);
    }

    fn instructions(&mut self, block: BlockId, instrs: &mut Vec<Instr>) -> Parsed<()> {
        let mut bundle = None;
        while self.skip_lines() && !self.looks_at("bb.") {
            if bundle.is_some() && self.eat("}") {
                bundle = None;
                continue;
            }
            let instr = instrs.push_mut(Instr::new(Opcode::UNKNOWN, []));
            self.instr(instr)?;
            instr.flags.set(InstrFlags::BUNDLED, bundle.is_some());
            self.function.add_place(block, instr.opcode);
            match self.peek() {
                b'\n' => {}
                b'{' if bundle.is_none() => {
                    bundle = Some(self.at);
                    self.function.may_have_bundles = true;
                    self.at += 1;
                }
                b'}' if bundle.is_some() => {}
                _ => return Err(self.expected("`,` or the end of the instruction")),
            }
        }
        bundle.map_or(Ok(()), |open| Err(Fault::new("this bundle is never closed", open..open + 1)))
    }

    /// `%bb.N` or `%bb.N.name`
    pub(super) fn block_reference(&mut self) -> Parsed<BlockId> {
        let start = self.at;
        if !self.eat("%bb.") {
            return Err(self.expected("a block, such as `%bb.1`"));
        }
        let id = BlockId(self.limited(&BLOCK_NUMBER, "block numbers")?);
        if self.peek() == b'.'
            && (is_identifier_byte(self.byte(self.at + 1)) || !self.byte(self.at + 1).is_ascii())
        {
            self.foreign_name(is_identifier_byte);
        }
        if !self.function.has_block(id) {
            self.forward.push((id, start..self.at));
        }
        Ok(id)
    }

    pub(super) fn check_forward_blocks(&self) -> Parsed<()> {
        self.forward.iter().try_for_each(|(id, span)| self.check_block(*id, span.clone()))
    }

    pub(super) fn check_block(&self, id: BlockId, span: Range<usize>) -> Parsed<()> {
        if self.function.has_block(id) {
            return Ok(());
        }
        let fault = Fault::new(format!("`{}` has no block `%bb.{}`", self.function.name, id.0), span);
        Err(match self.function.blocks().min_by_key(|block| block.0.abs_diff(id.0)) {
            Some(nearest) => fault.help(format!("did you mean `%bb.{}`?", nearest.0)),
            None => fault,
        })
    }
}

/// Whether the rest of a label's line, after the letters that `llc` can read, is more of the name.
fn continues_name(rest: &str) -> bool {
    let rest = rest.trim_ascii_start();
    // Attributes end the label, where the brackets in a name such as `f(int).exit` do not.
    let after_label = match rest.strip_prefix('(') {
        Some(_) if !rest.contains('"') => {
            rest.split_once(')').map_or(":", |(_, after)| after.trim_ascii_start())
        }
        Some(_) => ":",
        None => rest,
    };
    let is_comment = |text: &str| text.starts_with("/*") && text.contains("*/");
    match after_label.strip_prefix(':').map(str::trim_ascii_start) {
        Some(_) if after_label.starts_with("::") => true,
        // What may follow a label on its line, and end in a colon too.
        Some(after) => {
            !matches!(after, "" | "liveins:" | "successors:") && !after.contains(';') && !is_comment(after)
        }
        None => !is_comment(after_label),
    }
}

/// A letter as it stands in a quoted name.
fn escaped(letter: char) -> String {
    match letter.is_ascii_control() || matches!(letter, '\\' | '"') {
        true => format!("\\{:02X}", u32::from(letter)),
        false => letter.into(),
    }
}
