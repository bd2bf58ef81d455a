//! Folds: one digest that stands for a list of any length.

use std::collections::{BTreeMap, VecDeque};

use conduct_canonical_json::Value;

use crate::conduct::{CheckpointSummary, MAX_TAIL, ProtectionSummary};
use crate::grouping::{self, GroupKey};
use crate::{ActTuple, Citation, Count, Digest};

/// A fold under way. Each item makes its state the SHA-256 of the state and the item's canonical
/// JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold(Digest);

impl Fold {
    /// The fold of no citations.
    pub fn citations() -> Self {
        Self(Digest::of("AAP-ConductRecord/v2/checkpoints"))
    }

    /// The fold of no acts.
    pub fn acts() -> Self {
        Self(Digest::of("AAP-ConductRecord/v2/acts"))
    }

    /// The state.
    pub fn digest(self) -> Digest {
        self.0
    }

    /// Continues with parsed items, whatever their shape.
    #[must_use]
    pub fn with_values<'d>(self, items: impl IntoIterator<Item = Value<'d>>) -> Self {
        let mut canonical = String::new();
        items.into_iter().fold(self, |fold, item| {
            canonical.clear();
            item.write_canonical(&mut canonical);
            fold.with_canonical(&canonical)
        })
    }

    #[allow(
        clippy::expect_used,
        reason = "strings, booleans and nulls always have a canonical form"
    )]
    fn with(self, item: &impl serde::Serialize) -> Self {
        self.with_canonical(&conduct_canonical_json::to_string(item).expect("a flat object"))
    }

    fn with_canonical(self, item: &str) -> Self {
        Self(Digest::of_parts([self.0.as_bytes(), item.as_bytes()]))
    }
}

impl From<Digest> for Fold {
    /// Takes up a fold where it stood.
    fn from(state: Digest) -> Self {
        Self(state)
    }
}

/// Summarizes citations one at a time, in constant memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CitationFold {
    count: Count,
    bound: Count,
    hashed: Count,
    before_tail: Fold,
    tail: VecDeque<Citation>,
}

impl Default for CitationFold {
    fn default() -> Self {
        Self {
            count: Count::ZERO,
            bound: Count::ZERO,
            hashed: Count::ZERO,
            before_tail: Fold::citations(),
            tail: VecDeque::new(),
        }
    }
}

impl From<CheckpointSummary> for CitationFold {
    /// Takes up the list where a summary left it.
    fn from(summary: CheckpointSummary) -> Self {
        Self {
            count: summary.count,
            bound: summary.bound_count,
            hashed: summary.card_hash_count,
            before_tail: summary.tail_from_digest.into(),
            tail: summary.tail.into(),
        }
    }
}

impl CitationFold {
    /// Adds the next citation.
    pub fn push(&mut self, citation: Citation) {
        self.count = self.count.saturating_add(1);
        self.bound = self.bound.saturating_add(citation.is_bound().into());
        self.hashed = (self.hashed).saturating_add(citation.card_hash.is_some().into());
        self.tail.push_back(citation);
        for citation in self.tail.drain(..self.tail.len().saturating_sub(MAX_TAIL)) {
            self.before_tail = self.before_tail.with(&citation);
        }
    }

    /// How many citations there are.
    pub fn count(&self) -> u64 {
        self.count.get()
    }

    /// The summary of the citations so far.
    pub fn summary(&self) -> CheckpointSummary {
        CheckpointSummary {
            bound_count: self.bound,
            card_hash_count: self.hashed,
            count: self.count,
            digest: self.tail.iter().fold(self.before_tail, Fold::with).digest(),
            tail: self.tail.clone().into(),
            tail_from_digest: self.before_tail.digest(),
        }
    }
}

/// Summarizes acts one at a time, with one counter for each mode, verdict and tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActFold {
    fold: Fold,
    total: Count,
    withheld: Count,
    counts: BTreeMap<GroupKey, Count>,
}

impl Default for ActFold {
    fn default() -> Self {
        Self {
            fold: Fold::acts(),
            total: Count::ZERO,
            withheld: Count::ZERO,
            counts: BTreeMap::new(),
        }
    }
}

impl ActFold {
    /// Takes up the list where a summary left it, unless folded tools have lost their counters.
    pub fn resume(summary: ProtectionSummary) -> Option<Self> {
        let rows = summary.by.into_iter();
        let counts = rows.map(|row| ((row.mode, row.verdict, row.tool_name), row.count));
        (summary.tools_folded == Count::ZERO).then(|| Self {
            fold: summary.acts_digest.into(),
            total: summary.acts_total,
            withheld: summary.tool_names_withheld,
            counts: counts.collect(),
        })
    }

    /// How many acts there are.
    pub fn count(&self) -> u64 {
        self.total.get()
    }

    /// Adds the next act.
    pub fn push(&mut self, mut act: ActTuple) {
        act.decision_id = None;
        self.fold = self.fold.with(&act);
        self.total = self.total.saturating_add(1);
        self.withheld = self.withheld.saturating_add(act.tool_withheld.into());
        let count = self.counts.entry((act.mode, act.verdict, act.tool_name));
        let count = count.or_default();
        *count = count.saturating_add(1);
    }

    /// The summary of the acts so far.
    pub fn summary(&self) -> ProtectionSummary {
        let (by, tools_folded) = grouping::group(&self.counts);
        ProtectionSummary {
            acts_digest: self.fold.digest(),
            acts_total: self.total,
            by,
            tool_names_withheld: self.withheld,
            tools_folded,
        }
    }
}
