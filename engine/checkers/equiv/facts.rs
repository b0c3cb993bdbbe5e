//! What the target says of opcodes, indexed for the checker.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checkers::records::{self, Bounds, BranchKind, NewOperand, Reader};
use crate::diagnostic::Diagnostic;
use crate::target::{Opcode, PhysReg, SubReg, Target};

#[derive(Default)]
pub struct Facts {
    roles: FxHashMap<Opcode, Role>,
    rewrites: FxHashMap<Opcode, Vec<Rewrite>>,
    /// The opcodes that some form leads to.
    pub rebuilt: FxHashSet<Opcode>,
    pub conditional_barriers: Vec<Opcode>,
    pub thread_mask: Option<PhysReg>,
    pub unobserved: Vec<PhysReg>,
    pub kept_by_calls: Vec<PhysReg>,
    /// Calling conventions and attributes.
    pub saving_all: Vec<String>,
    pub wave_size: Option<i64>,
    pub stack_pointer: Option<PhysReg>,
    pub bundles_run_in_turn: bool,
}

/// The meaning of an opcode that is not left uninterpreted. Numbers are operands.
pub enum Role {
    Jump { target: usize, always: Option<i64> },
    Conditional { target: usize, inverse: Option<Rewrite> },
    Copy { dst: usize, src: usize },
    Save(Access),
    Restore(Access),
    ReadLane { dst: usize, src: usize, lane: usize },
    WriteLane { dst: usize, src: usize, lane: usize, old: usize },
}

/// How a spill or a reload names its register and its slot.
pub struct Access {
    pub value: usize,
    pub slot: usize,
    pub offset: Option<usize>,
    pub bits: u32,
}

/// A way to write an instruction with another opcode or other operands.
pub struct Rewrite {
    pub to: Opcode,
    pub change: Change,
}

pub enum Change {
    /// Operands change places, and an immediate is replaced by its image.
    Permute {
        swaps: Vec<(usize, usize)>,
        immediate: Option<usize>,
        values: BTreeMap<i64, i64>,
    },
    Rebuild {
        operands: Vec<NewOperand>,
        when: Option<Bounds>,
        widen: Option<SubReg>,
    },
    Unfold {
        load: Opcode,
        address: usize,
    },
}

impl Facts {
    pub fn new(target: &Target) -> Result<Self, Diagnostic> {
        let reader = |fact| Reader { target, fact };
        let registers = |fact| -> Result<_, Diagnostic> {
            reader(fact).decode::<Vec<String>>()?.iter().map(|name| reader(fact).register(name)).collect()
        };
        let mask = reader("thread_mask");
        let mut facts = Self {
            thread_mask: mask.decode::<Option<String>>()?.map(|name| mask.register(&name)).transpose()?,
            unobserved: registers("unobserved")?,
            kept_by_calls: registers("kept_by_calls")?,
            saving_all: reader("saving_all").decode()?,
            wave_size: reader("wave_size").decode::<Option<i64>>()?.filter(|&size| size > 0),
            stack_pointer: target
                .fact("frame_registers")
                .and_then(|frame| target.register(frame.get("stack_pointer")?.as_text()?)),
            bundles_run_in_turn: reader("bundles_run_in_turn").decode()?,
            ..Self::default()
        };
        // The rules that read this fact refuse a faulty one.
        let barriers = reader("conditional_barriers").decode::<Vec<String>>().unwrap_or_default();
        facts.conditional_barriers.extend(barriers.iter().filter_map(|name| target.opcode(name)));
        facts.read_branches(reader("branches"))?;
        facts.read_moves(reader("copies"), reader("lane_moves"))?;
        facts.read_spills(reader("spills"))?;
        facts.read_commutes(reader("commutes"))?;
        facts.read_forms(reader("three_address"))?;
        facts.read_forms(reader("equivalent_forms"))?;
        facts.read_folded_loads(reader("folded_loads"))?;
        Ok(facts)
    }

    pub fn role(&self, opcode: Opcode) -> Option<&Role> {
        self.roles.get(&opcode)
    }

    /// The rewrites that keep an instruction's results.
    pub fn rewrites(&self, opcode: Opcode) -> &[Rewrite] {
        self.rewrites.get(&opcode).map_or(&[], Vec::as_slice)
    }

    /// The rewrite after which a conditional branch is taken exactly when it was not.
    pub fn inverse(&self, opcode: Opcode) -> Option<&Rewrite> {
        match self.role(opcode)? {
            Role::Conditional { inverse, .. } => inverse.as_ref(),
            _ => None,
        }
    }

    fn read_branches(&mut self, reader: Reader) -> Result<(), Diagnostic> {
        for branch in reader.decode::<Vec<records::Branch>>()? {
            let records::Branch { target, immediate, values, always, .. } = branch;
            let change = Change::Permute { swaps: Vec::new(), immediate, values };
            let to = branch.inverse.map(|name| reader.opcode(&name)).transpose()?;
            let role = match branch.kind {
                BranchKind::Jump => Role::Jump { target, always },
                BranchKind::Conditional | BranchKind::Loop => {
                    Role::Conditional { target, inverse: to.map(|to| Rewrite { to, change }) }
                }
            };
            self.roles.insert(reader.opcode(&branch.opcode)?, role);
        }
        Ok(())
    }

    fn read_moves(&mut self, copies: Reader, lanes: Reader) -> Result<(), Diagnostic> {
        self.roles.insert(Opcode::COPY, Role::Copy { dst: 0, src: 1 });
        for records::Move { opcode, dst, src } in copies.decode::<Vec<_>>()? {
            self.roles.insert(copies.opcode(&opcode)?, Role::Copy { dst, src });
        }
        for records::LaneMove { opcode, dst, src, lane, old } in lanes.decode::<Vec<_>>()? {
            let role = match old {
                Some(old) => Role::WriteLane { dst, src, lane, old },
                None => Role::ReadLane { dst, src, lane },
            };
            self.roles.insert(lanes.opcode(&opcode)?, role);
        }
        Ok(())
    }

    fn read_spills(&mut self, reader: Reader) -> Result<(), Diagnostic> {
        for spill in reader.decode::<Vec<records::Spill>>()? {
            let access =
                |value, slot, offset| Access { value, slot, offset, bits: u32::from(spill.bytes) * 8 };
            let save = access(spill.save_value, spill.save_slot, spill.save_offset);
            let restore = access(spill.restore_value, spill.restore_slot, spill.restore_offset);
            self.roles.insert(reader.opcode(&spill.save)?, Role::Save(save));
            self.roles.insert(reader.opcode(&spill.restore)?, Role::Restore(restore));
        }
        Ok(())
    }

    fn read_commutes(&mut self, reader: Reader) -> Result<(), Diagnostic> {
        for commute in reader.decode::<Vec<records::Commute>>()? {
            let records::Commute { mut swaps, immediate, values, .. } = commute;
            swaps.push((commute.first, commute.second));
            self.add(
                reader,
                &commute.opcode,
                &commute.becomes,
                Change::Permute { swaps, immediate, values },
            )?;
        }
        Ok(())
    }

    fn read_forms(&mut self, reader: Reader) -> Result<(), Diagnostic> {
        for records::Form { from, to, operands, when, widen } in reader.decode::<Vec<_>>()? {
            let widen = widen.map(|name| reader.subreg(&name)).transpose()?;
            self.add(reader, &from, &to, Change::Rebuild { operands, when, widen })?;
            self.rebuilt.insert(reader.opcode(&to)?);
        }
        Ok(())
    }

    fn read_folded_loads(&mut self, reader: Reader) -> Result<(), Diagnostic> {
        for records::FoldedLoad { load, aligned_load, address, forms } in reader.decode::<Vec<_>>()? {
            for name in aligned_load.iter().chain([&load]) {
                let load = reader.opcode(name)?;
                for (from, to) in &forms {
                    self.add(reader, from, to, Change::Unfold { load, address })?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, reader: Reader, from: &str, to: &str, change: Change) -> Result<(), Diagnostic> {
        let rewrite = Rewrite { to: reader.opcode(to)?, change };
        self.rewrites.entry(reader.opcode(from)?).or_default().push(rewrite);
        Ok(())
    }
}
