//! From a count for each mode, verdict and tool to the rows of a v2's `by`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::act::ActGroup;
use crate::conduct::MAX_GROUPS;
use crate::{Count, Mode, ToolName, Verb, Verdict};

/// Leaves room for a row without a tool under each mode and verdict.
pub(crate) const NAMED_GROUPS_KEPT: usize = MAX_GROUPS - Mode::ALL.len() * Verdict::ALL.len();

/// What the acts of a group share. Rows are in the order of these keys.
pub type GroupKey = (Mode, Verdict, Option<ToolName>);

/// The rows, and how many acts lost their tool's name to keep the rows few.
pub fn group(counts: &BTreeMap<GroupKey, Count>) -> (Vec<ActGroup>, Count) {
    let (mut named, unnamed): (Vec<_>, Vec<_>) =
        counts.iter().partition(|(key, _)| key.2.is_some());
    let mut merged = Vec::new();
    if counts.len() > MAX_GROUPS {
        // The sort is stable, so ties stay in the order of their keys.
        named.sort_by_key(|&(key, count)| (Verb::of(key.0, key.1).is_none(), Reverse(count)));
        merged = named.split_off(NAMED_GROUPS_KEPT);
    }

    let kept = named.into_iter().chain(unnamed);
    let mut rows: BTreeMap<_, _> = kept.map(|(key, count)| (key.clone(), *count)).collect();
    let mut folded = Count::ZERO;
    for (&(mode, verdict, _), count) in merged {
        let row = rows.entry((mode, verdict, None)).or_default();
        *row = row.saturating_add(count.get());
        folded = folded.saturating_add(count.get());
    }
    let row = |((mode, verdict, tool_name), count)| ActGroup {
        count,
        mode,
        tool_name,
        verdict,
    };
    (rows.into_iter().map(row).collect(), folded)
}
