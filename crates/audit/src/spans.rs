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

    fn meets(&self, other: &Span) -> bool {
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

/// Things that each held for a span. Within a lane, both the starts and the ends are sorted, so
/// there are no more lanes than things that held at once.
pub(crate) struct Timeline<T> {
    lanes: Vec<Vec<(Span, T)>>,
}

impl<T> FromIterator<(Span, T)> for Timeline<T> {
    fn from_iter<I: IntoIterator<Item = (Span, T)>>(items: I) -> Self {
        let mut items: Vec<_> = items.into_iter().collect();
        items.sort_by_key(|(span, _)| *span.start());
        let mut lanes = Vec::<Vec<(Span, T)>>::new();
        for item in items {
            // Each lane ends later than the next.
            let first_that_fits = lanes
                .partition_point(|lane| lane.last().is_some_and(|it| it.0.end() > item.0.end()));
            match lanes.get_mut(first_that_fits) {
                Some(lane) => lane.push(item),
                None => lanes.push(vec![item]),
            }
        }
        Self { lanes }
    }
}

impl<T> Timeline<T> {
    /// Those that held at some time in `spans`.
    pub(crate) fn during(&self, spans: &Spans) -> impl Iterator<Item = &T> {
        let from = spans.0.first().map_or(i64::MAX, |it| *it.start());
        let until = spans.0.last().map_or(i64::MIN, |it| *it.end());
        let near = self.lanes.iter().flat_map(move |lane| {
            let rest = &lane[lane.partition_point(|(span, _)| *span.end() < from)..];
            rest.iter()
                .take_while(move |(span, _)| *span.start() <= until)
        });
        near.filter(|(span, _)| spans.meets(span)).map(|(_, it)| it)
    }
}

/// Those of the sorted `times` that are in `span`.
pub(crate) fn within<'a>(times: &'a [i64], span: &Span) -> &'a [i64] {
    let times = &times[times.partition_point(|time| time < span.start())..];
    &times[..times.partition_point(|time| time <= span.end())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeline_finds_whatever_held_during_the_spans() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut spans = |most| -> Vec<Span> {
            let starts: Vec<_> = (0..random.usize(..most))
                .map(|_| random.i64(0..100))
                .collect();
            starts
                .into_iter()
                .map(|it| it..=it + random.i64(0..40))
                .collect()
        };
        for _ in 0..2000 {
            let (held, asked) = (spans(30), spans(4));
            let timeline: Timeline<usize> = held.iter().cloned().zip(0..).collect();
            let mut found: Vec<_> = timeline
                .during(&asked.iter().cloned().collect())
                .copied()
                .collect();
            found.sort_unstable();
            let is_asked = |time| asked.iter().any(|span| span.contains(&time));
            let expected = (0..held.len()).filter(|&it| held[it].clone().any(is_asked));
            assert_eq!(found, expected.collect::<Vec<_>>());
        }
    }
}
