//! Compares two lists of lines, in time that follows their length however much they differ.
//!
//! Myers's algorithm gives the shortest diff, but is quadratic in its size. So long lists are first cut
//! at the lines that occur once in each, as far as those keep their order.

mod unified;

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;
use similar::algorithms::{Capture, DiffHook, Replace};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff};

pub use unified::{Marked, Unified, changes, unified};

/// Myers's algorithm gets this many lines at most.
const SHORT: usize = 1000;
/// How often a part is searched for lines of its own to cut at. After that it is cut in the middle.
const SEARCHES: u32 = 4;

pub fn operations<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    let mut joined = Replace::new(Capture::new());
    let mut parts = Vec::new();
    cut([old, new], [0..old.len(), 0..new.len()], SEARCHES, &mut parts);
    let (mut at_old, mut at_new) = (0, 0);
    for [in_old, in_new] in parts {
        // `similar` can leave a wrong place in an operation that it has slid past another, so only the lengths count.
        for operation in capture_diff(Algorithm::Myers, old, in_old, new, in_new) {
            let (taken, given) = (operation.old_range().len(), operation.new_range().len());
            if operation.tag() == DiffTag::Equal {
                let Ok(()) = joined.equal(at_old, at_new, taken);
            } else {
                let Ok(()) = if taken > 0 { joined.delete(at_old, taken, at_new) } else { Ok(()) };
                let Ok(()) = if given > 0 { joined.insert(at_old + taken, at_new, given) } else { Ok(()) };
            }
            (at_old, at_new) = (at_old + taken, at_new + given);
        }
    }
    let Ok(()) = joined.finish();
    joined.into_inner().into_ops()
}

type Part = [Range<usize>; 2];

fn cut<T: Hash + Eq>(lists: [&[T]; 2], part: Part, searches: u32, parts: &mut Vec<Part>) {
    if part[0].len() + part[1].len() <= SHORT {
        return parts.push(part);
    }
    let [mut old, mut new] = part;
    let alike = old.clone().zip(new.clone()).take_while(|&(a, b)| lists[0][a] == lists[1][b]).count();
    parts.push([old.start..old.start + alike, new.start..new.start + alike]);
    (old.start, new.start) = (old.start + alike, new.start + alike);
    let part = [old.clone(), new.clone()];
    if old.len() + new.len() <= SHORT || old.is_empty() || new.is_empty() {
        return parts.push(part);
    }
    let mut cuts = if searches > 0 { landmarks(lists, &part) } else { Vec::new() };
    if cuts.is_empty() {
        cuts.push(part.each_ref().map(|range| range.start.midpoint(range.end)));
    }
    let mut start = [old.start, new.start];
    for end in cuts.into_iter().chain([[old.end, new.end]]) {
        cut(lists, [0, 1].map(|side| start[side]..end[side]), searches.saturating_sub(1), parts);
        start = end;
    }
}

/// The most lines that occur once on each side and are in the same order on both.
fn landmarks<T: Hash + Eq>(lists: [&[T]; 2], part: &Part) -> Vec<[usize; 2]> {
    let mut seen: FxHashMap<&T, [(u32, usize); 2]> = FxHashMap::default();
    for side in 0..2 {
        for index in part[side].clone() {
            let entry = &mut seen.entry(&lists[side][index]).or_default()[side];
            *entry = (entry.0 + 1, index);
        }
    }
    let once = |line| if let [(1, old), (1, new)] = seen[line] { Some([old, new]) } else { None };
    let pairs: Vec<_> = lists[0][part[0].clone()].iter().filter_map(once).collect();

    // For each length, the pair that ends a rising sequence of that length lowest.
    let (mut ends, mut before) = (Vec::<usize>::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end][1] < pair[1]);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let sequence = std::iter::successors(ends.last().copied(), |&index| before[index]);
    let mut found: Vec<_> = sequence.map(|index| pairs[index]).collect();
    found.reverse();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that the operations lead from one list to the other, and counts the lines that they keep.
    fn kept(old: &[u32], new: &[u32]) -> usize {
        let (mut rebuilt, mut read, mut kept) = (Vec::<u32>::new(), 0, 0);
        for (tag, in_old, in_new) in operations(old, new).iter().map(DiffOp::as_tag_tuple) {
            assert_eq!((in_old.start, in_new.start), (read, rebuilt.len()));
            rebuilt.extend(if tag == DiffTag::Equal { &old[in_old.clone()] } else { &new[in_new] });
            kept += if tag == DiffTag::Equal { in_old.len() } else { 0 };
            read += in_old.len();
        }
        assert_eq!((rebuilt.as_slice(), read), (new, old.len()));
        kept
    }

    #[test]
    fn long_lists_keep_what_they_share() {
        let old: Vec<u32> = (0..5000).collect();
        let odd_changed: Vec<_> = old.iter().map(|n| n + n % 2 * 10_000).collect();
        assert_eq!(kept(&old, &odd_changed), 2500);
        assert_eq!(kept(&old, &[&old[1000..], &old[..1000]].concat()), 4000);
        assert_eq!(kept(&old, &[9999; 3000]), 0);
        assert_eq!(kept(&[7; 4000], &[7; 4000]), 4000);
    }

    #[test]
    fn each_operation_starts_where_the_last_ended() {
        let mut seed = 1_u64;
        let mut below = |bound: u32| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as u32 % bound
        };
        for round in 0..3000 {
            let (longest, kinds) = (if round % 100 == 0 { 3000 } else { 30 }, 2 + below(20));
            let [old, new] = [(); 2].map(|()| (0..below(longest)).map(|_| below(kinds)).collect::<Vec<_>>());
            kept(&old, &new);
        }
    }
}
