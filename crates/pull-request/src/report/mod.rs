//! What agents cost and were refused, from the merged bundles of one or several repositories.

mod facts;
mod once;
mod output;
mod read;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::RangeInclusive;

use conduct_git::Repository;
use conduct_record_model::Bundle;
use jiff::Timestamp;

use self::facts::{BundleFacts, SigningKey};
use self::once::{Counter, Figures};
use self::read::Rejection;
use crate::HistoryError;
use crate::merged::MergedBundle;

/// What the rows of a report are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By {
    /// The month of the merge, in UTC.
    Month,
    /// The name that the key set gives a key, or else its id.
    Signer,
    /// The pull request.
    PullRequest,
}

/// A repository's merged bundles, each verified under the key set of the branch that has them.
#[derive(Debug)]
pub struct Source {
    name: String,
    branch: String,
    bundles: Vec<(MergedBundle, Result<BundleFacts, Rejection>)>,
}

impl Source {
    /// Reads `branch`, or else the default branch. The report calls the repository `name`.
    pub fn read(
        repository: &Repository,
        name: String,
        branch: Option<&str>,
    ) -> Result<Self, HistoryError> {
        let (merged, facts) = read::all(repository, branch)?;
        Ok(Self {
            name,
            branch: merged.branch,
            bundles: merged.bundles.into_iter().zip(facts).collect(),
        })
    }

    /// The branch that was read.
    pub fn branch(&self) -> &str {
        &self.branch
    }
}

/// Totals over merged pull requests. It displays as a table.
#[derive(Debug)]
pub struct MergeReport<'a> {
    by: By,
    sources: &'a [Source],
    rows: BTreeMap<Group<'a>, Sums<'a>>,
    total: Sums<'a>,
    failures: Vec<(&'a Source, &'a MergedBundle, &'a Rejection)>,
}

/// What one row is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Group<'a> {
    Month(String),
    /// `is_kid` keeps a key's id apart from a name that is spelled the same.
    Signer {
        is_kid: bool,
        text: &'a str,
    },
    Pull(PullId<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct PullId<'a> {
    /// Its repository's place among the sources.
    source: usize,
    /// Its number or, if that is not known, its bundle's name.
    id: Result<u64, &'a str>,
}

#[derive(Debug, Default)]
struct Sums<'a> {
    pulls: HashSet<PullId<'a>>,
    conversations: HashSet<usize>,
    keys: BTreeSet<&'a str>,
    last_merge: Option<Timestamp>,
    counted: Figures,
    commits: u64,
    bound_commits: u64,
}

impl<'a> MergeReport<'a> {
    /// Sums the pull requests that were merged during `period`.
    ///
    /// What several of them have counts for the first, even if that is before the period. So the
    /// reports of two periods add up to that of both.
    pub fn new(sources: &'a [Source], by: By, period: &RangeInclusive<Timestamp>) -> Self {
        let mut report = Self {
            by,
            sources,
            rows: BTreeMap::new(),
            total: Sums::default(),
            failures: Vec::new(),
        };
        let bundles = sources.iter().enumerate().flat_map(|(place, source)| {
            let bundles = source.bundles.iter();
            bundles.map(move |(bundle, facts)| (place, bundle, facts))
        });
        let mut bundles: Vec<_> = bundles.collect();
        // Of a stack that is merged at once, the shortest is the lowest.
        let length =
            |facts: &Result<BundleFacts, _>| facts.as_ref().map_or(0, |it| it.commits.len());
        bundles
            .sort_by_key(|(_, bundle, facts)| (bundle.merged_at, bundle.position, length(facts)));

        // Two clones of one repository have the same bundles.
        let mut seen = HashSet::new();
        bundles.retain(|(_, bundle, facts)| facts.is_err() || seen.insert(&bundle.blob));

        let mut counter = Counter::default();
        for (source, bundle, facts) in bundles {
            let counts = period.contains(&bundle.merged_at);
            let facts = match facts {
                Ok(facts) => facts,
                Err(why) => {
                    (report.failures).extend(counts.then_some((&sources[source], bundle, why)));
                    continue;
                }
            };
            let name = Bundle::name_at(&bundle.path).unwrap_or_default();
            let id = bundle.number.ok_or(name);
            let (pull, at) = (PullId { source, id }, bundle.merged_at);
            let (commits, bound) = counter.commits(facts);
            if counts {
                report.add(pull, at, &facts.signer, |sums| {
                    sums.commits = sums.commits.saturating_add(commits);
                    sums.bound_commits = sums.bound_commits.saturating_add(bound);
                });
            }
            for conversation in &facts.conversations {
                let (identity, new) = counter.conversation(conversation);
                if counts {
                    report.add(pull, at, &conversation.signer, |sums| {
                        sums.conversations.insert(identity);
                        sums.counted.add(&new);
                    });
                }
            }
        }
        report
    }

    /// Counts something that `key` signed, in its row and in the total.
    fn add(
        &mut self,
        pull: PullId<'a>,
        at: Timestamp,
        key: &'a SigningKey,
        count: impl Fn(&mut Sums<'a>),
    ) {
        let group = match self.by {
            By::Month => Group::Month(at.strftime("%Y-%m").to_string()),
            By::Signer => Group::Signer {
                is_kid: key.name.is_none(),
                text: key.name.as_ref().unwrap_or(&key.id),
            },
            By::PullRequest => Group::Pull(pull),
        };
        for sums in [self.rows.entry(group).or_default(), &mut self.total] {
            sums.pulls.insert(pull);
            sums.keys.insert(&key.id);
            sums.last_merge = Some(at);
            count(sums);
        }
    }
}
