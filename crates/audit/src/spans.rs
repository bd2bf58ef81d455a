//! Sets of times, in Unix microseconds.

use std::ops::RangeInclusive;

pub(crate) type Span = RangeInclusive<i64>;

/// Sorted, and apart from each other.
#[derive(Default)]
pub(crate) struct Spans(Vec<Span>);

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans: Vec<_> = spans.into_iter().filter(|span| !span.is_empty()).collect();
        spans.sort_unstable_by_key(|span| *span.start());
        spans.dedup_by(|next, kept| {
            let overlaps = next.start() <= kept.end();
            if overlaps {
                *kept = *kept.start()..=*kept.end().max(next.end());
            }
            overlaps
        });
        Self(spans)
    }
}

impl Spans {
    pub(crate) fn contains(&self, time: i64) -> bool {
        self.around(time).is_some()
    }

    /// Whether it holds each of the sorted `times`.
    pub(crate) fn contains_all(&self, mut times: &[i64]) -> bool {
        while let Some(&first) = times.first() {
            let Some(span) = self.around(first) else {
                return false;
            };
            times = &times[times.partition_point(|time| time <= span.end())..];
        }
        true
    }

    pub(crate) fn meets(&self, other: &Span) -> bool {
        self.first_from(*other.start())
            .is_some_and(|span| span.start() <= other.end())
    }

    fn around(&self, time: i64) -> Option<&Span> {
        self.first_from(time).filter(|span| span.contains(&time))
    }

    fn first_from(&self, time: i64) -> Option<&Span> {
        self.0
            .get(self.0.partition_point(|span| *span.end() < time))
    }
}

/// Those of the sorted `times` that are in `span`.
pub(crate) fn within<'a>(times: &'a [i64], span: &Span) -> &'a [i64] {
    let times = &times[times.partition_point(|time| time < span.start())..];
    &times[..times.partition_point(|time| time <= span.end())]
}
