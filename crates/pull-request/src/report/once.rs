//! Counting each call, refusal and commit once, though several bundles tell of it.
//!
//! A conversation can span pull requests, whose builds of it each tell everything from the start.
//! In a stack, the upper pull request may also list the commits and the cost of the lower.

use std::collections::{HashMap, HashSet};
use std::mem;

use conduct_record_model::parts::{LineageCost, Span};
use conduct_record_model::values::SpanTime;
use jiff::Timestamp;

use super::facts::{BundleFacts, Spending, Told};

/// What counts of one conversation in one bundle, or of many.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Figures {
    /// The calls that led to merged commits.
    pub(super) share: Spending,
    /// All the calls.
    pub(super) whole: Spending,
    pub(super) calls_without_cost: u64,
    pub(super) refusals: u64,
}

impl Figures {
    pub(super) fn add(&mut self, other: &Self) {
        self.share = self.share.with(other.share, u64::saturating_add);
        self.whole = self.whole.with(other.whole, u64::saturating_add);
        self.calls_without_cost =
            (self.calls_without_cost).saturating_add(other.calls_without_cost);
        self.refusals = self.refusals.saturating_add(other.refusals);
    }
}

impl Spending {
    fn with(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            calls: combine(self.calls, other.calls),
            mmu: combine(self.mmu, other.mmu),
        }
    }

    fn less(self, other: Self) -> Self {
        self.with(other, u64::saturating_sub)
    }
}

/// What has been counted so far.
#[derive(Default)]
pub(super) struct Counter<'a> {
    commits: HashSet<&'a str>,
    conversations: Vec<CountedSoFar>,
    /// Indexes into `conversations`, by lineage key and first call: two people can use one name.
    by_first_call: HashMap<(&'a str, &'a str), usize>,
    /// The last with each lineage key, and whether its first call is known.
    by_lineage: HashMap<&'a str, (usize, bool)>,
}

#[derive(Default)]
struct CountedSoFar {
    counted: Figures,
    /// Each share so far, with how much of it was counted.
    shares: Vec<(Stretches, Spending)>,
}

impl<'a> Counter<'a> {
    /// How many of a bundle's commits are new, and how many are newly bound.
    pub(super) fn commits(&mut self, facts: &'a BundleFacts) -> (u64, u64) {
        let (mut commits, mut bound) = facts.unlisted;
        for (id, is_bound) in &facts.commits {
            if self.commits.insert(id) {
                commits += 1;
                bound += u64::from(*is_bound);
            }
        }
        (commits, bound)
    }

    /// A number that stands for the conversation, and what is new in this telling of it.
    pub(super) fn conversation(&mut self, told: &'a Told) -> (usize, Figures) {
        let place = self.identify(told);
        let seen = &mut self.conversations[place];
        let before = seen.counted;
        let whole = told.whole.less(before.whole);
        // However the shares overlap, they come to no more than the whole.
        let room = told.whole.with(before.whole, u64::max).less(before.share);
        let share = told.share.as_ref().map_or(whole, |it| seen.new_part(it));
        let new = Figures {
            share: share.with(room, u64::min),
            whole,
            calls_without_cost: (told.calls_without_cost).saturating_sub(before.calls_without_cost),
            refusals: told.refusals.saturating_sub(before.refusals),
        };
        seen.counted.add(&new);
        (place, new)
    }

    fn identify(&mut self, told: &'a Told) -> usize {
        let (lineage, first) = (told.lineage.as_str(), told.first_call.as_deref());
        let exact = first.and_then(|first| self.by_first_call.get(&(lineage, first)));
        let namesake = self.by_lineage.get(lineage).copied();
        let namesake = namesake.filter(|(_, is_known)| !is_known || first.is_none());
        let place = exact.copied().or(namesake.map(|(place, _)| place));
        let place = place.unwrap_or_else(|| {
            self.conversations.push(CountedSoFar::default());
            self.conversations.len() - 1
        });
        (self.by_first_call).extend(first.map(|first| ((lineage, first), place)));
        let is_known = first.is_some() || namesake.is_some_and(|(_, is_known)| is_known);
        self.by_lineage.insert(lineage, (place, is_known));
        place
    }
}

impl CountedSoFar {
    /// A share, less the earlier ones that lie within it.
    fn new_part(&mut self, share: &LineageCost) -> Spending {
        let stretches = Stretches::of(&share.spans);
        if self.shares.iter().any(|(old, _)| old.contains(&stretches)) {
            return Spending::default();
        }
        let spent = Spending {
            calls: share.row_count.get(),
            mmu: share.model_cost_mmu.get(),
        };
        let (within, apart): (Vec<_>, Vec<_>) =
            (mem::take(&mut self.shares).into_iter()).partition(|(old, _)| stretches.contains(old));
        self.shares = apart;
        self.shares.push((stretches, spent));
        within.iter().fold(spent, |left, (_, old)| left.less(*old))
    }
}

/// Parts of a conversation, each from just after one time up to another, in order and apart.
struct Stretches(Vec<(Timestamp, Timestamp)>);

impl Stretches {
    fn of(spans: &[Span]) -> Self {
        let time = |time: &SpanTime| time.as_str().parse().ok();
        let spans = spans.iter().filter_map(|span| {
            let after = span.after.as_ref().map_or(Some(Timestamp::MIN), time);
            after.zip(time(&span.up_to))
        });
        let mut spans: Vec<_> = spans.collect();
        spans.sort_unstable();
        spans.dedup_by(|next, last| {
            let adjoins = next.0 <= last.1;
            if adjoins {
                last.1 = last.1.max(next.1);
            }
            adjoins
        });
        Self(spans)
    }

    fn contains(&self, other: &Self) -> bool {
        let is_inside = |&(after, up_to): &(Timestamp, Timestamp)| {
            let started = self.0.partition_point(|own| own.0 <= after);
            self.0[..started].last().is_some_and(|own| up_to <= own.1)
        };
        !other.0.is_empty() && other.0.iter().all(is_inside)
    }
}
