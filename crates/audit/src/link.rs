//! From a conversation to its records, commits and pull requests.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use conduct_ledger::Ledger;

use crate::Error;
use crate::report::Conversation;
use crate::tally::Counted;

/// Each conversation with what came of it.
pub(crate) fn link(
    counted: &[Counted],
    ledger: Option<&Ledger>,
) -> Result<Vec<Arc<Conversation>>, Error> {
    let index = ledger.map(|it| it.evidence::<conduct_events::Commit>(conduct_ledger::Wanted::All));
    let index = index.transpose()?.unwrap_or_default();
    let (mut made, mut indexed) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
    for entry in &index {
        let sha = entry.evidence.sha.as_str();
        made.entry(entry.lineage.as_str()).or_default().push(sha);
        indexed.insert(sha);
    }
    let linked = counted.iter().map(|counted| {
        let published = &counted.published;
        let digests: BTreeSet<_> = published.digests.iter().chain(&counted.head).collect();
        let own = counted.lineage_key.as_deref().and_then(|key| made.get(key));
        // A rebase gives a commit an id that only the bundle knows, and a bundle does not say which
        // of its conversations made a commit.
        let bound = published.bound_commits.iter().map(String::as_str);
        let bound = bound.filter(|sha| own.is_none() || !indexed.contains(sha));
        let mut listed = HashSet::new();
        let commits = own.into_iter().flatten().copied().chain(bound);
        let commits = commits.filter(|&sha| listed.insert(sha));
        Arc::new(Conversation {
            lineage_key: counted.lineage_key.clone(),
            session_id: counted.session_id.clone(),
            record_digests: known(digests.into_iter().copied()),
            commits: known(commits.map(str::to_owned)),
            pull_requests: known(published.pull_requests.iter().cloned()),
        })
    });
    Ok(linked.collect())
}

fn known<T>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(items.collect::<Vec<_>>()).filter(|items| !items.is_empty())
}
