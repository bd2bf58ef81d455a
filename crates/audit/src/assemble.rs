//! Putting the findings, the gaps and the pull requests together.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::judge::{Judged, Matching, matching};
use crate::published::PublishedPull;
use crate::report::{Cause, Code, Gap, Moment, Note, Report, Review, Status, Summary};
use crate::tally::{Counted, Tally};
use crate::verdicts::{PullVerdict, Verdicts};
use crate::watchlist::Hit;

/// In the whole report. An advisory for every package matches each line of each lockfile.
const MAX_LISTED_MATCHES: usize = 200_000;
const MIN_LISTED_MATCHES: usize = 5;

/// The worst group of something, and the first cause if that is unknown.
type Worst = Option<(Status, Option<Cause>)>;

/// `other_gaps` are those that no bundle tells of. Bundles built before `since` are left out.
pub(crate) fn report(
    tally: Tally,
    judged: Judged,
    pulls: Vec<PublishedPull>,
    verdicts: Verdicts,
    other_gaps: Vec<Gap>,
    since: Option<Moment>,
) -> Report {
    let mut worst: Vec<Worst> = vec![None; pulls.len()];
    let mut by_conversation: Vec<Worst> = vec![None; tally.conversations.len()];
    for (&(_, conversation), &position) in &judged.positions {
        let (finding, _) = &judged.findings[position];
        worsen(
            &mut by_conversation[conversation],
            finding.status,
            finding.causes.first().cloned(),
        );
    }
    let mut gaps = Vec::new();
    for (position, counted) in tally.conversations.into_iter().enumerate() {
        let own = counted.published.pulls.clone();
        let is_here = counted.is_here();
        let gap = gap(counted, position, &verdicts, since);
        for pull in own {
            if let Some((status, cause)) = by_conversation[position].clone() {
                worsen(&mut worst[pull], status, cause);
            }
            // Only its own commits speak for a pull request, not those of others that share a
            // conversation with it.
            if gap.is_some() {
                let (status, cause) = by_commits(&verdicts.pulls[pull], is_here);
                worsen(&mut worst[pull], status, Some(cause));
            }
        }
        gaps.extend(gap);
    }
    for ((pull, verdict), worst) in pulls.iter().zip(&verdicts.pulls).zip(&mut worst) {
        if let Some(fault) = &pull.fault {
            let (status, _) = by_commits(verdict, false);
            worsen(worst, status, Some(fault.clone()));
            let gap = Gap::unknown(fault.clone(), 0);
            gaps.push((Gap { status, ..gap }, matching(&verdict.all.sightings)));
        }
    }
    gaps.sort_by(|(a, _), (b, _)| (a.status, &a.cause).cmp(&(b.status, &b.cause)));

    let mut findings: Vec<_> = judged.findings.into_iter().enumerate().collect();
    findings.sort_by_key(|(_, (finding, _))| (finding.status, finding.first_seen));
    let sorted: HashMap<_, usize> = findings.iter().map(|(i, _)| *i).zip(0..).collect();
    let mut rows = tally.rows;
    for row in &mut rows {
        row.substrate = sorted[&judged.positions[&(row.substrate, row.conversation)]];
    }

    let lists = findings
        .iter()
        .map(|(_, it)| &it.1)
        .chain(gaps.iter().map(|it| &it.1));
    let mut lister = Lister::new(lists.filter(|it| !it.is_empty()).count());
    let substrates = findings.into_iter().map(|(_, (mut finding, matching))| {
        finding.lockfile_matches = lister.list(&matching);
        finding
    });
    let substrates: Vec<_> = substrates.collect();
    let gaps = gaps.into_iter().map(|(mut gap, matching)| {
        gap.lockfile_matches = lister.list(&matching);
        gap
    });
    let gaps: Vec<_> = gaps.chain(other_gaps).collect();

    let (mut status, mut summary) = (Status::NoMatch, Summary::default());
    let counts = substrates.iter().map(|it| (it.status, it.checkpoints));
    for (group, calls) in counts.chain(gaps.iter().map(|it| (it.status, it.checkpoints))) {
        status = status.min(group);
        summary.add(group, calls);
    }
    Report {
        status,
        summary,
        not_selected: tally.not_selected,
        pull_requests: reviews(pulls, verdicts.pulls, worst),
        substrates,
        gaps,
        notes: Vec::from_iter(
            lister
                .has_shortened
                .then_some(Note::Shortened(lister.length)),
        ),
        rows,
        conversations: verdicts.shown,
    }
}

fn worsen(worst: &mut Worst, status: Status, cause: Option<Cause>) {
    let new = (status, cause.filter(|_| status == Status::Unknown));
    *worst = worst.take().into_iter().chain([new]).min();
}

/// What bundles say of a conversation beyond the calls that are here.
fn gap(
    counted: Counted,
    position: usize,
    verdicts: &Verdicts,
    since: Option<Moment>,
) -> Option<(Gap, Matching)> {
    let (built_at, checkpoints) = (counted.published.built_at?, counted.missing());
    if (counted.is_here() && checkpoints == 0) || since.is_some_and(|since| built_at < since) {
        return None;
    }
    let verdict = &verdicts.conversations[position];
    let matching = matching(&verdict.evidence.sightings);
    let by_commits = || {
        verdict
            .history_cause()
            .or_else(|| verdict.evidence.causes.first().cloned())
    };
    let by_commits = (matching.is_empty() && !counted.is_here())
        .then(by_commits)
        .flatten();
    let cause = by_commits.unwrap_or_else(|| not_in_ledger(counted.is_here()));
    let mut ids = Vec::from_iter(counted.published.unseen);
    ids.sort_unstable();
    let gap = Gap {
        status: if matching.is_empty() {
            Status::Unknown
        } else {
            Status::Affected
        },
        conversation: Some(verdicts.shown[position].clone()),
        ids,
        ..Gap::unknown(cause, checkpoints)
    };
    Some((gap, matching))
}

fn by_commits(pull: &PullVerdict, is_here: bool) -> (Status, Cause) {
    let cause = pull
        .history_cause()
        .or_else(|| pull.all.causes.first().cloned());
    let status = if pull.all.sightings.is_empty() {
        Status::Unknown
    } else {
        Status::Affected
    };
    (status, cause.unwrap_or_else(|| not_in_ledger(is_here)))
}

fn not_in_ledger(is_here: bool) -> Cause {
    Code::NotInLedger.because(if is_here {
        "a bundle cites calls of this conversation that are not here"
    } else {
        "a bundle holds a conversation that is in no ledger here"
    })
}

fn reviews(
    pulls: Vec<PublishedPull>,
    verdicts: Vec<PullVerdict>,
    worst: Vec<Worst>,
) -> Vec<Review> {
    let all = pulls.into_iter().zip(verdicts).zip(worst);
    let reviews = all.filter_map(|((pull, verdict), worst)| {
        let (status, cause) = worst?;
        Some(Review {
            status,
            pull_request: pull.name,
            causes: Vec::from_iter(cause),
            evidence: if status == Status::Affected {
                verdict.all.sightings
            } else {
                Vec::new()
            },
            conversations: pull.lineages.into_iter().collect(),
            commits: pull.listed.into_iter().map(|(sha, _)| sha).collect(),
        })
    });
    let mut reviews: Vec<_> = reviews.collect();
    reviews.sort_by(|a, b| (a.status, &a.pull_request).cmp(&(b.status, &b.pull_request)));
    reviews
}

/// Lists what sets of lockfiles match, at a length that keeps the whole report within its limit.
struct Lister {
    length: usize,
    has_shortened: bool,
}

impl Lister {
    fn new(lists: usize) -> Self {
        Self {
            length: (MAX_LISTED_MATCHES / lists.max(1)).max(MIN_LISTED_MATCHES),
            has_shortened: false,
        }
    }

    fn list(&mut self, matching: &Matching) -> Arc<[Hit]> {
        if let Some(only) = matching.values().next()
            && matching.len() == 1
            && only.len() <= self.length
        {
            return only.clone();
        }
        let hits = matching
            .values()
            .flat_map(|hits| hits.iter().take(self.length + 1));
        let hits: BTreeSet<_> = hits.collect();
        self.has_shortened |= hits.len() > self.length;
        hits.into_iter().take(self.length).cloned().collect()
    }
}
