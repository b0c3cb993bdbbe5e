//! A set of physical registers, for a walk that starts each block with many and reads few of them.

use crate::target::{PhysReg, Target};

/// A register comes and goes with its parts, but outlives the removal of one of them.
pub struct LiveRegisters<'a> {
    target: &'a Target,
    /// A register is in the set if its stamp is the present one, which is never zero.
    stamps: Vec<u8>,
    present: u8,
    /// Each register in the set is one of these, or a part of one.
    added: Vec<PhysReg>,
}

impl<'a> LiveRegisters<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, stamps: vec![0; target.register_count()], present: 1, added: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.added.clear();
        self.present = self.present.checked_add(1).unwrap_or_else(|| {
            self.stamps.fill(0);
            1
        });
    }

    #[inline(always)]
    pub fn contains(&self, reg: PhysReg) -> bool {
        self.stamps[reg.index()] == self.present
    }

    #[inline]
    pub fn add(&mut self, reg: PhysReg) {
        if !self.contains(reg) {
            self.added.push(reg);
        }
        self.stamp(reg, self.present);
    }

    #[inline]
    pub fn remove(&mut self, reg: PhysReg) {
        self.stamp(reg, 0);
    }

    /// Asks once about each register in the set that it removes, and leaves the parts to their own answers.
    pub fn retain(&mut self, mut stays: impl FnMut(PhysReg) -> bool) {
        let Self { target, stamps, present, added } = self;
        added.sort_unstable();
        added.dedup();
        added.retain(|&whole| {
            let mut is_needed = false;
            with_parts(target, whole).for_each(|reg| match &mut stamps[reg.index()] {
                stamp if stamp != present => {}
                _ if stays(reg) => is_needed = true,
                stamp => *stamp = 0,
            });
            is_needed
        });
    }

    #[inline(always)]
    fn stamp(&mut self, reg: PhysReg, stamp: u8) {
        let stamps = &mut self.stamps[..];
        with_parts(self.target, reg).for_each(|part| stamps[part.index()] = stamp);
    }
}

pub fn with_parts(target: &Target, reg: PhysReg) -> impl Iterator<Item = PhysReg> {
    target.sub_registers(reg).map(|part| part.1).chain([reg])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_a_plain_set_over_more_blocks_than_there_are_stamps() {
        let target = Target::shipped("x86-64").unwrap();
        let wholes = ["rax", "rbx", "zmm0"].map(|name| target.register(name).unwrap());
        let all: Vec<_> = wholes.iter().flat_map(|&whole| with_parts(&target, whole)).collect();
        let (mut live, mut model, mut seed) = (LiveRegisters::new(&target), BTreeSet::new(), 1_u64);
        for _ in 0..20_000 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let reg = all[(seed >> 32) as usize % all.len()];
            match seed >> 61 {
                // Stamps come round again only if nothing is written for that long.
                0 => (0..[1, 255][(seed >> 20) as usize % 2]).for_each(|_| (live.clear(), model.clear()).0),
                1 => (live.retain(|it| it < reg), model.retain(|&it| it < reg)).0,
                2 | 3 => (live.remove(reg), with_parts(&target, reg).for_each(|it| _ = model.remove(&it))).0,
                _ => (live.add(reg), model.extend(with_parts(&target, reg))).0,
            }
            assert!(all.iter().all(|reg| live.contains(*reg) == model.contains(reg)));
        }
    }
}
