//! A map from disjoint half-open ranges to values.

use smallvec::SmallVec;

use super::Value;

/// A run is split when it grows past this, which bounds what an insertion moves.
const RUN: usize = 64;
/// A search looks at so many ranges one by one before it starts to halve.
const NEAR: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub start: Value,
    pub end: Value,
    pub value: Value,
}

/// The ranges in ascending order, in runs of which none is empty.
#[derive(Clone, Debug, Default)]
pub struct Spans {
    runs: SmallVec<[SmallVec<[Span; 1]>; 1]>,
    size: usize,
}

/// A run and an index in it, before which a search need not look.
#[derive(Clone, Copy, Default)]
pub struct Bookmark(usize, usize);

impl Spans {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn all(&self) -> impl Iterator<Item = &Span> {
        self.runs.iter().flatten()
    }

    /// The ranges that share a position with `start..end`, in order. A search that starts no earlier may go on
    /// with the same `mark`.
    #[inline]
    pub fn overlapping<'s>(
        &'s self,
        mark: &mut Bookmark,
        start: &Value,
        end: &'s Value,
    ) -> impl Iterator<Item = &'s Span> + use<'s> {
        self.seek(mark, start);
        let Bookmark(mut run, mut index) = if start < end { *mark } else { Bookmark(self.runs.len(), 0) };
        std::iter::from_fn(move || {
            let spans = self.runs.get(run)?;
            let span = &spans[index];
            (run, index) = if index + 1 == spans.len() { (run + 1, 0) } else { (run, index + 1) };
            (span.start < *end).then_some(span)
        })
    }

    /// From the start of the first range to the end of the last.
    #[inline]
    pub fn hull(&self) -> Option<(&Value, &Value)> {
        Some((&self.runs.first()?.first()?.start, &self.runs.last()?.last()?.end))
    }

    /// Adds a range that lies past all the others.
    #[inline]
    pub fn append(&mut self, start: impl Into<Value>, end: impl Into<Value>, value: impl Into<Value>) {
        let span = Span { start: start.into(), end: end.into(), value: value.into() };
        match self.runs.last_mut().filter(|run| run.len() < RUN) {
            Some(run) => roomy(run).push(span),
            None => self.runs.push([span].into()),
        }
        self.size += 1;
    }

    /// Gives a range its value, and cuts back the ranges that were there.
    pub fn paint(&mut self, new: Span) {
        self.paint_from(&mut Bookmark::default(), new);
    }

    /// The ranges must be in ascending order.
    pub fn paint_all<'s>(&mut self, ranges: impl Iterator<Item = &'s Span>) {
        let mut mark = Bookmark::default();
        ranges.for_each(|range| self.paint_from(&mut mark, range.clone()));
    }

    fn paint_from(&mut self, mark: &mut Bookmark, new: Span) {
        if new.start >= new.end {
            return;
        }
        loop {
            self.seek(mark, &new.start);
            let Bookmark(run, index) = *mark;
            let Some(old) = self.runs.get_mut(run).map(|run| &mut run[index]) else {
                *mark = self.at_last();
                return self.append(new.start, new.end, new.value);
            };
            if old.start >= new.end {
                return self.insert(run, index, new);
            } else if old.start < new.start {
                let kept = Span { end: new.start.clone(), ..old.clone() };
                old.start = new.start.clone();
                self.insert(run, index, kept);
            } else if old.end > new.end {
                old.start = new.end.clone();
            } else {
                self.runs[run].remove(index);
                self.size -= 1;
                if self.runs[run].is_empty() {
                    self.runs.remove(run);
                }
            }
        }
    }

    fn at_last(&self) -> Bookmark {
        self.runs.last().map_or(Bookmark(0, 0), |last| Bookmark(self.runs.len() - 1, last.len() - 1))
    }

    /// Goes on to the first range that ends after a position.
    #[inline]
    fn seek(&self, Bookmark(run, index): &mut Bookmark, position: &Value) {
        let is_before = |span: &Span| span.end <= *position;
        let is_all_before = |run: &SmallVec<[Span; 1]>| is_before(&run[run.len() - 1]);
        let Some(mut spans) = self.runs.get(*run) else { return };
        // A run that has been split may end before the index.
        if *index >= spans.len() || is_all_before(spans) {
            (*run, *index) = (*run + 1 + self.runs[*run + 1..].partition_point(is_all_before), 0);
            let Some(later) = self.runs.get(*run) else { return };
            spans = later;
        }
        let (near, far) = spans[*index..].split_at((spans.len() - *index).min(NEAR));
        *index += near
            .iter()
            .position(|span| !is_before(span))
            .unwrap_or_else(|| NEAR + far.partition_point(is_before));
    }

    fn insert(&mut self, run: usize, index: usize, span: Span) {
        roomy(&mut self.runs[run]).insert(index, span);
        self.size += 1;
        if self.runs[run].len() > RUN {
            let upper = self.runs[run].drain(RUN / 2..).collect();
            self.runs.insert(run + 1, upper);
        }
    }
}

/// Most runs that outgrow their first range get several more.
#[inline]
fn roomy(run: &mut SmallVec<[Span; 1]>) -> &mut SmallVec<[Span; 1]> {
    if run.len() == 1 {
        run.reserve_exact(5);
    }
    run
}

impl PartialEq for Spans {
    fn eq(&self, other: &Self) -> bool {
        self.all().eq(other.all())
    }
}

impl From<&Span> for Value {
    fn from(span: &Span) -> Self {
        (span.start.clone(), span.end.clone(), span.value.clone()).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_an_array_of_positions() {
        let (mut spans, mut model, mut seed) = (Spans::default(), [None; 2400], 1_u64);
        for step in 0..3000_i64 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let start = (seed >> 53) as usize;
            let end = start + if step % 500 == 0 { 300 } else { (seed >> 40 & 7) as usize };
            let found: Vec<_> = spans
                .overlapping(&mut Bookmark::default(), &start.into(), &end.into())
                .map(|it| it.value.int())
                .collect();
            let mut painted: Vec<_> = model[start..end].chunk_by(|a, b| a == b).map(|run| run[0]).collect();
            painted.retain(Option::is_some);
            assert_eq!(found, painted.into_iter().flatten().collect::<Vec<_>>());
            spans.paint(Span { start: start.into(), end: end.into(), value: step.into() });
            model[start..end].fill(Some(step));
        }
        assert!(spans.size() > 4 * RUN);
        assert_eq!(spans.size(), spans.all().count());
    }

    #[test]
    fn going_on_from_a_bookmark_changes_nothing() {
        let (mut together, mut singly, mut seed) = (Spans::default(), Spans::default(), 1_u64);
        let mut below = |bound: u64| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            ((seed >> 33) % bound) as i64
        };
        for round in 0..200_i64 {
            let (mut new, mut at, longest) = (Spans::default(), below(3000), [2, 5, 400][round as usize % 3]);
            while at < 3000 + 10 * round {
                let end = at + 1 + below(longest);
                new.append(at, end, round);
                at = end + below(longest * 2);
            }
            let mut mark = Bookmark::default();
            for Span { start, end, .. } in new.all() {
                let afresh = singly.overlapping(&mut Bookmark::default(), start, end);
                assert!(together.overlapping(&mut mark, start, end).eq(afresh));
            }
            together.paint_all(new.all());
            new.all().for_each(|span| singly.paint(span.clone()));
            assert_eq!(together, singly);
        }
        assert!(together.size() > 4 * RUN);
    }
}
