//! A basic block's header: its successors, live-ins and marks.

use smallvec::SmallVec;

use super::Text;
use crate::target::{LaneMask, PhysReg};

/// A basic block. Its id is its number in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

pub type Attributes = SmallVec<[Text; 4]>;
pub type Edges = SmallVec<[Edge; 2]>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// The name of its IR block, as in `bb.1.name`.
    pub name: Option<Text>,
    /// The attributes in brackets, each whole and in order: `landing-pad`, `align 16`, `%ir-block.3`.
    pub attributes: Attributes,
    /// Always explicit: the reader infers them where the file leaves them out.
    pub successors: Edges,
    pub live_ins: Vec<LiveIn>,
    /// The byte of the source at which its label starts.
    pub offset: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: BlockId,
    pub probability: Probability,
}

/// A share of [`Probability::ONE`]. The reader fills in and normalises them as `llc` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Probability(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LiveIn {
    pub reg: PhysReg,
    /// [`LaneMask::ALL`] unless the file gives a mask.
    pub lanes: LaneMask,
}

impl BlockId {
    /// Reads `%bb.N` or `%bb.N.name`.
    pub fn parse(text: &str) -> Option<Self> {
        text.strip_prefix("%bb.")?.split('.').next()?.parse().ok().map(Self)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Probability {
    pub const ONE: Self = Self(1 << 31);

    pub fn as_f64(self) -> f64 {
        f64::from(self.0) / f64::from(Self::ONE.0)
    }
}
