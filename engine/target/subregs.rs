//! Sub-register indices: their lanes, and how indices and lane masks compose.

use bytemuck::{Pod, Zeroable};

use super::store::{Column, Lists, Names, stored};
use super::{LaneMask, SubReg, Target};

/// These lanes of a part are found in the whole after a rotation to the left.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct LaneMove {
    pub lanes: LaneMask,
    pub rotation: u64,
}

stored! {
    pub struct SubRegTables {
        /// The name of [`SubReg::NONE`] is empty.
        pub names: Names,
        pub lanes: Column<LaneMask>,
        /// Offset and size. The size is zero if the bits are not one range.
        pub bits: Column<[u32; 2]>,
        /// For each outer index, pairs of an inner index and the result, ordered by the former.
        pub compositions: Lists<[SubReg; 2]>,
        pub lane_moves: Lists<LaneMove>,
    }
}

impl SubRegTables {
    pub fn compose(&self, outer: SubReg, inner: SubReg) -> Option<SubReg> {
        let row = self.compositions.get(outer.index());
        row.binary_search_by_key(&inner, |pair| pair[0]).ok().map(|at| row[at][1])
    }
}

impl Target {
    #[inline]
    pub fn subreg(&self, name: &str) -> Option<SubReg> {
        self.tables.subregs.names.find(name).map(SubReg).filter(|&index| index != SubReg::NONE)
    }

    #[inline]
    pub fn subreg_name(&self, index: SubReg) -> &str {
        self.tables.subregs.names.get(index.index())
    }

    /// Every index but [`SubReg::NONE`]. The numbers of imported indices are LLVM's.
    pub fn subregs(&self) -> impl Iterator<Item = SubReg> + use<> {
        (1..self.tables.subregs.names.len() as u16).map(SubReg)
    }

    /// [`LaneMask::ALL`] for [`SubReg::NONE`].
    #[inline]
    pub fn subreg_lanes(&self, index: SubReg) -> LaneMask {
        self.tables.subregs.lanes[index.index()]
    }

    /// The offset and size in bits, if the index covers one range of them.
    pub fn subreg_bits(&self, index: SubReg) -> Option<(u32, u32)> {
        let [offset, size] = self.tables.subregs.bits[index.index()];
        (size != 0).then_some((offset, size))
    }

    /// The index of part `inner` of part `outer`, if some register has such a part.
    pub fn compose(&self, outer: SubReg, inner: SubReg) -> Option<SubReg> {
        match (outer, inner) {
            (SubReg::NONE, index) | (index, SubReg::NONE) => Some(index),
            _ => self.tables.subregs.compose(outer, inner),
        }
    }

    /// Turns lanes of the part at `index` into lanes of the whole. Lanes that no such part has are dropped.
    pub fn compose_lanes(&self, index: SubReg, lanes_of_part: LaneMask) -> LaneMask {
        let moved = |step: &LaneMove| (lanes_of_part & step.lanes).0.rotate_left(step.rotation as u32);
        LaneMask(
            self.tables.subregs.lane_moves.get(index.index()).iter().fold(0, |all, step| all | moved(step)),
        )
    }

    /// Turns lanes of the whole into lanes of the part at `index`. Lanes outside the part are dropped.
    pub fn decompose_lanes(&self, index: SubReg, lanes_of_whole: LaneMask) -> LaneMask {
        let moved = |step: &LaneMove| lanes_of_whole.0.rotate_right(step.rotation as u32) & step.lanes.0;
        LaneMask(
            self.tables.subregs.lane_moves.get(index.index()).iter().fold(0, |all, step| all | moved(step)),
        )
    }
}
