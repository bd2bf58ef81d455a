//! What the checkouts and commits of each conversation and pull request say.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use crate::coverage;
use crate::evidence::{EvidenceSources, WeighedEvidence};
use crate::neighbours::Neighbours;
use crate::published::PublishedPull;
use crate::recorded::LedgerFacts;
use crate::report::{Basis, Cause, Code, Conversation};
use crate::tally::Counted;

/// In a bundle of more conversations, a commit that may be any one's says little about each, and
/// listing it under all would take their number times that of the commits.
const MAX_SHARING_COMMITS: usize = 16;
const MAX_LISTED: usize = 200;

/// What a pull request's commits say.
#[derive(Default)]
pub(crate) struct PullVerdict {
    /// All of them, also as they were merged.
    pub(crate) all: WeighedEvidence,
    /// Those that were made on its branch, and that the ledger ties to no conversation.
    unclaimed: WeighedEvidence,
    /// Whether a commit that they were built on matches.
    base_matches: bool,
}

/// What holds for every call of a conversation.
#[derive(Default)]
pub(crate) struct Verdict {
    pub(crate) evidence: WeighedEvidence,
    /// Whether any checkout of it was seen. Its calls' own hashes are then not enough to clear it.
    pub(crate) was_seen: bool,
    /// Whether it has a folder that was gone when it was looked for, and no other.
    was_gone: bool,
    base_matches: bool,
}

impl Verdict {
    /// Why no more can be said, if all that is known of some calls is their conversation's commits.
    pub(crate) fn history_cause(&self) -> Option<Cause> {
        history_cause(self.base_matches, &self.evidence)
    }

    /// Why nothing is known of a call without a hash, beyond that.
    pub(crate) fn gone_cause(&self) -> Option<Cause> {
        self.was_gone.then(coverage::gone)
    }
}

impl PullVerdict {
    pub(crate) fn history_cause(&self) -> Option<Cause> {
        history_cause(self.base_matches, &self.all)
    }
}

fn history_cause(base_matches: bool, evidence: &WeighedEvidence) -> Option<Cause> {
    if base_matches {
        let why =
            "the commit that its pull request was built on matches, so it may have begun there";
        return Some(Code::BaseMatches.because(why));
    }
    let why =
        "nothing matches in its commits that are here, but they cannot show what its checkout had";
    let is_clean = evidence.has_history && evidence.causes.is_empty();
    is_clean.then(|| Code::HistoryOnly.because(why))
}

pub(crate) struct Verdicts {
    pub(crate) pulls: Vec<PullVerdict>,
    pub(crate) conversations: Vec<Verdict>,
    /// Each conversation as the report shows it.
    pub(crate) shown: Vec<Arc<Conversation>>,
}

impl Verdicts {
    pub(crate) fn new(
        counted: &[Counted],
        pulls: &[PublishedPull],
        sources: &EvidenceSources,
    ) -> Self {
        let recorded = counted.iter().flat_map(|it| &it.recorded);
        let neighbours = Neighbours::new(recorded.clone(), sources);
        let claimed = recorded.flat_map(LedgerFacts::own_commits).collect();
        let verdicts: Vec<_> = pulls
            .iter()
            .map(|it| weigh_pull(it, &claimed, sources))
            .collect();
        let conversations = counted.par_iter().map(|counted| {
            let verdict = weigh_conversation(counted, &verdicts, &neighbours, sources);
            let shown = Arc::new(show(counted, &verdict, pulls, &claimed));
            (verdict, shown)
        });
        let (conversations, shown) = conversations.unzip();
        Self {
            pulls: verdicts,
            conversations,
            shown,
        }
    }
}

fn weigh_pull(
    pull: &PublishedPull,
    claimed: &HashSet<&str>,
    sources: &EvidenceSources,
) -> PullVerdict {
    let mut verdict = PullVerdict::default();
    let basis = |commit| Basis::PullRequest { commit };
    for (sha, commit) in pull.found(sources.histories) {
        sources.weigh_commit(commit, basis, &mut verdict.all);
        if !claimed.contains(sha) {
            sources.weigh_commit(commit, basis, &mut verdict.unclaimed);
        }
    }
    for &commit in &pull.landed {
        sources.weigh_commit(commit, basis, &mut verdict.all);
    }
    verdict.base_matches = (pull.bases(sources.histories).iter())
        .filter_map(|commit| sources.holdings.get(commit))
        .any(|holdings| !holdings.matching.is_empty());
    verdict
}

fn weigh_conversation<'a>(
    counted: &'a Counted,
    pulls: &[PullVerdict],
    neighbours: &Neighbours<'a>,
    sources: &EvidenceSources,
) -> Verdict {
    let mut verdict = Verdict::default();
    // A squash or a rebase takes in what the base had by then. That counts unless the checkout is
    // known not to have had it.
    let mut is_covered = false;
    if let Some(recorded) = &counted.recorded {
        let observations = &recorded.observations;
        verdict.was_seen = observations.iter().any(|it| it.checkout.is_some());
        verdict.was_gone = !verdict.was_seen && !observations.is_empty();
        if verdict.was_seen {
            verdict.evidence = coverage::weigh(recorded, &counted.times, neighbours, sources);
            is_covered = verdict.evidence.causes.is_empty() && counted.missing() == 0;
        }
        let copies = recorded.copies.iter().filter(|_| !is_covered);
        for commit in recorded
            .commits
            .iter()
            .chain(copies)
            .filter_map(|it| sources.find(it.as_str()))
        {
            sources.weigh_commit(
                commit,
                |commit| Basis::Commit { commit },
                &mut verdict.evidence,
            );
        }
    }
    for pull in counted
        .published
        .pulls
        .iter()
        .map(|&position| &pulls[position])
    {
        verdict.evidence.add(if is_covered {
            &pull.unclaimed
        } else {
            &pull.all
        });
        verdict.base_matches |= pull.base_matches && !is_covered;
    }
    verdict
}

fn show(
    counted: &Counted,
    verdict: &Verdict,
    pulls: &[PublishedPull],
    claimed: &HashSet<&str>,
) -> Conversation {
    let (recorded, published) = (counted.recorded.as_ref(), &counted.published);
    let pulls = published.pulls.iter().map(|&position| &pulls[position]);
    let head = recorded.and_then(|it| it.head);
    let digests: BTreeSet<_> = published
        .digests
        .iter()
        .take(MAX_LISTED)
        .copied()
        .chain(head)
        .collect();
    let own: Vec<_> = recorded
        .into_iter()
        .flat_map(LedgerFacts::own_commits)
        .collect();
    // A rebase gives a commit an id that only the bundle knows, and a bundle does not say which
    // of its conversations made a commit.
    let sharing = pulls
        .clone()
        .filter(|it| it.lineages.len() <= MAX_SHARING_COMMITS);
    let bound = sharing
        .flat_map(|pull| &pull.listed)
        .filter(|(_, is_bound)| *is_bound);
    let bound = bound.map(|(sha, _)| sha.as_str());
    let bound = bound.filter(|sha| own.is_empty() || !claimed.contains(sha));
    let mut listed = HashSet::new();
    let commits = own.iter().copied().chain(bound.take(MAX_LISTED));
    Conversation {
        lineage_key: counted.lineage_key.clone(),
        session_id: counted.session_id.clone(),
        owner: recorded.and_then(|it| it.owner.clone()),
        evidence: verdict.evidence.sightings.clone(),
        record_digests: known(digests.into_iter()),
        commits: known(commits.filter(|&sha| listed.insert(sha)).map(str::to_owned)),
        pull_requests: known(pulls.take(MAX_LISTED).map(|pull| pull.name.clone())),
    }
}

fn known<T>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(items.collect::<Vec<_>>()).filter(|items| !items.is_empty())
}
