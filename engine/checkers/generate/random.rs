//! The source of a generator's choices.

/// First some given bytes, one for each choice, so that a fuzzer can steer. Then SplitMix64, so that a seed means
/// the same for good.
pub struct Random<'a> {
    bytes: &'a [u8],
    state: u64,
}

impl<'a> Random<'a> {
    pub fn seeded(seed: u64) -> Self {
        Self { bytes: &[], state: seed }
    }

    pub fn steered(bytes: &'a [u8]) -> Self {
        Self { bytes, state: bytes.len() as u64 }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        if let Some(&byte) = self.bytes.split_off_first() {
            return usize::from(byte) % bound;
        }
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<'i, T>(&mut self, items: &'i [T]) -> &'i T {
        &items[self.below(items.len())]
    }
}
