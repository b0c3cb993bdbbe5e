//! A set of blocks that gives up the one with the highest number first, in a fraction of the time of a heap.

use std::collections::BinaryHeap;

use crate::mir::BlockId;

pub struct Pending {
    /// A bit for each block.
    words: Vec<u64>,
    /// The indices of the words that are not zero.
    occupied: BinaryHeap<u32>,
}

impl Pending {
    /// For the blocks below `limit`.
    pub fn new(limit: usize) -> Self {
        Self { words: vec![0; limit.div_ceil(64)], occupied: BinaryHeap::new() }
    }

    #[inline]
    pub fn add(&mut self, block: BlockId) {
        let word = &mut self.words[block.index() / 64];
        if *word == 0 {
            self.occupied.push(block.0 / 64);
        }
        *word |= 1 << (block.0 % 64);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<BlockId> {
        let index = *self.occupied.peek()?;
        let word = &mut self.words[index as usize];
        let bit = word.ilog2();
        *word ^= 1 << bit;
        if *word == 0 {
            self.occupied.pop();
        }
        Some(BlockId(64 * index + bit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_block_comes_once_and_the_highest_first() {
        let mut pending = Pending::new(200);
        [3, 199, 64, 3, 0, 63].into_iter().for_each(|block| pending.add(BlockId(block)));
        assert_eq!(pending.pop(), Some(BlockId(199)));
        pending.add(BlockId(192));
        let rest: Vec<_> = std::iter::from_fn(|| pending.pop()).map(|block| block.0).collect();
        assert_eq!(rest, [192, 64, 63, 3, 0]);
    }
}
