//! Labels with gaps for the items of a linked list, so that two items compare in constant time and an
//! insertion seldom relabels another item.

/// Every label is below this, and above [`UNLABELLED`].
pub const LIMIT: u64 = (1 << 38) - 1;
pub const UNLABELLED: u64 = 0;
pub const GAP: u64 = 1 << 18;

/// Labels the run of unlabelled items around `item`. If there is no room, it spreads out a window of
/// neighbours too, the wider the sparser, which keeps the amortised cost logarithmic.
pub fn label(
    labels: &mut [u64],
    item: u32,
    previous: impl Fn(u32) -> Option<u32>,
    next: impl Fn(u32) -> Option<u32>,
    mut labelled: impl FnMut(u32),
) {
    if labels[item as usize] != UNLABELLED {
        return;
    }
    let (mut first, mut count, mut least_step) = (item, 1, 1);
    let (mut before, mut after) = (previous(item), next(item));
    let (low, step) = loop {
        let mut widen = least_step > 1;
        while let Some(item) = before.filter(|&item| widen || labels[item as usize] == UNLABELLED) {
            (first, before, count, widen) = (item, previous(item), count + 1, false);
        }
        widen = least_step > 1;
        while let Some(item) = after.filter(|&item| widen || labels[item as usize] == UNLABELLED) {
            (after, count, widen) = (next(item), count + 1, false);
        }
        let low = before.map_or(UNLABELLED, |item| labels[item as usize]);
        let high = after.map_or(LIMIT, |item| labels[item as usize]);
        let step = (high - low) / (count + 1);
        if step >= least_step || (before.is_none() && after.is_none()) {
            break (low, step.min(GAP));
        }
        least_step = (count * 8).min(GAP / 4);
    };
    for (place, item) in (1..=count).zip(std::iter::successors(Some(first), |&item| next(item))) {
        labels[item as usize] = low + place * step;
        labelled(item);
    }
}
