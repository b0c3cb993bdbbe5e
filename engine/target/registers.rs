//! Physical registers: their names, units, sub-registers and super-registers.
//!
//! Registers come in families, such as all pairs of neighbouring vector registers. A family's members
//! are numbered consecutively and have the same sub-register indices, so one [`Link`] stands for
//! a sub-register of each of them.

use bytemuck::{Pod, Zeroable};

use super::store::{Column, Lists, Names, stored};
use super::{LaneMask, PhysReg, SubReg, Target, Unit};

/// For each `n` below `count`, register `whole + n` has register `part + n * step` at `index`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Link {
    pub index: SubReg,
    pub whole: PhysReg,
    pub part: PhysReg,
    pub step: u16,
    pub count: u16,
}

impl Link {
    pub fn part_of(&self, whole: PhysReg) -> PhysReg {
        PhysReg(self.part.0 + (whole.0 - self.whole.0) * self.step)
    }

    fn whole_of(&self, part: PhysReg) -> Option<PhysReg> {
        let distance = part.0.checked_sub(self.part.0)?;
        (distance % self.step == 0 && distance / self.step < self.count)
            .then(|| PhysReg(self.whole.0 + distance / self.step))
    }
}

stored! {
    pub struct RegisterTables {
        pub names: Names,
        pub family_of: Column<u16>,
        /// For each register, in ascending order.
        pub units: Lists<Unit>,
        /// For each register, parallel to `units`.
        pub unit_lanes: Lists<LaneMask>,
        /// For each register, the one word of a bit set that holds its units, and their bits; else two zeros.
        pub unit_bits: Column<[u64; 2]>,
        pub unit_roots: Column<PhysReg>,
        /// For each family, the links to its parts, ordered by index.
        pub parts: Lists<Link>,
        /// For each family, the links in which its members are the parts.
        pub wholes: Lists<Link>,
    }
}

impl RegisterTables {
    pub fn links(&self, register: PhysReg) -> &[Link] {
        self.parts.get(self.family_of[register.index()].into())
    }

    fn link(&self, register: PhysReg, index: SubReg) -> Option<&Link> {
        let links = self.links(register);
        links.binary_search_by_key(&index, |link| link.index).ok().map(|at| &links[at])
    }
}

impl Target {
    /// Finds a register by its name in MIR, without the `$`.
    #[inline]
    pub fn register(&self, name: &str) -> Option<PhysReg> {
        self.tables.registers.names.find(name).map(PhysReg)
    }

    #[inline]
    pub fn register_name(&self, register: PhysReg) -> &str {
        self.tables.registers.names.get(register.index())
    }

    #[inline(always)]
    pub fn write_register(&self, register: PhysReg, out: &mut String) {
        self.tables.registers.names.write(register.index(), out);
    }

    /// Every register but [`PhysReg::NONE`] and those that only an older LLVM had.
    pub fn registers(&self) -> impl Iterator<Item = PhysReg> + use<> {
        let retired = self.conventions.retired.clone();
        (1..self.register_count() as u16).map(PhysReg).filter(move |it| retired.binary_search(it).is_err())
    }

    /// The length of a table indexed by register.
    pub fn register_count(&self) -> usize {
        self.tables.registers.names.len()
    }

    /// In ascending order.
    #[inline]
    pub fn units(&self, register: PhysReg) -> &[Unit] {
        self.tables.registers.units.get(register.index())
    }

    /// The word of a bit set that holds all of a register's units, if one does, and their bits in it.
    #[inline(always)]
    pub fn unit_bits(&self, register: PhysReg) -> Option<(usize, u64)> {
        let [word, bits] = self.tables.registers.unit_bits[register.index()];
        (bits != 0).then_some((word as usize, bits))
    }

    /// The lanes of the register that each of its [`units`](Self::units) holds.
    pub fn unit_lanes(&self, register: PhysReg) -> &[LaneMask] {
        self.tables.registers.unit_lanes.get(register.index())
    }

    pub fn unit_count(&self) -> usize {
        self.tables.registers.unit_roots.len()
    }

    /// The smallest register that has this unit.
    pub fn unit_root(&self, unit: Unit) -> PhysReg {
        self.tables.registers.unit_roots[unit.index()]
    }

    pub fn overlaps(&self, a: PhysReg, b: PhysReg) -> bool {
        let (mut a, mut b) = (self.units(a), self.units(b));
        while let (Some(x), Some(y)) = (a.first(), b.first()) {
            match x.cmp(y) {
                std::cmp::Ordering::Equal => return true,
                std::cmp::Ordering::Less => a = &a[1..],
                std::cmp::Ordering::Greater => b = &b[1..],
            }
        }
        false
    }

    /// The register itself for [`SubReg::NONE`].
    pub fn sub_register(&self, register: PhysReg, index: SubReg) -> Option<PhysReg> {
        if index == SubReg::NONE {
            return Some(register);
        }
        self.tables.registers.link(register, index).map(|link| link.part_of(register))
    }

    /// [`sub_register`](Self::sub_register) at a proper index, for one register after another. It searches only
    /// when their family changes.
    pub(super) fn sub_registers_at(&self, index: SubReg) -> impl FnMut(PhysReg) -> Option<PhysReg> {
        let (tables, mut latest) = (&self.tables.registers, (None, None));
        move |register| {
            let family = Some(tables.family_of[register.index()]);
            if latest.0 != family {
                latest = (family, tables.link(register, index));
            }
            latest.1.map(|link: &Link| link.part_of(register))
        }
    }

    /// Every proper sub-register, at any depth.
    pub fn sub_registers(&self, register: PhysReg) -> impl Iterator<Item = (SubReg, PhysReg)> {
        self.tables.registers.links(register).iter().map(move |link| (link.index, link.part_of(register)))
    }

    /// Every register of which this one is a proper sub-register.
    pub fn super_registers(&self, register: PhysReg) -> impl Iterator<Item = PhysReg> {
        let tables = &self.tables.registers;
        tables
            .wholes
            .get(tables.family_of[register.index()].into())
            .iter()
            .filter_map(move |link| link.whole_of(register))
            .filter(|whole| self.conventions.retired.binary_search(whole).is_err())
    }
}
