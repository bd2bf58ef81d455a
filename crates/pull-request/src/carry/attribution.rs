//! Which of a PR record's commits each of its conversations may be behind.
//!
//! A record does not say, but its earlier versions do: a conversation that came with one attach is
//! behind commits that came with it. Where several came at once, each may be behind any of them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use conduct_record_model::parts::LineageCost;
use conduct_record_model::{Commit, Id};
use conduct_signer::Signed;

use crate::record::VerifiedPr;

/// One verified version of a bundle.
pub(super) struct BundleVersion {
    pub(super) head: String,
    pub(super) commits: Vec<Commit>,
    pub(super) conversations: Vec<Attributed>,
}

pub(super) struct Attributed {
    pub(super) lineage: Id,
    pub(super) record: Signed,
    pub(super) share: Option<LineageCost>,
    /// Whether any commit is bound on its account.
    pub(super) binds: bool,
    /// The commits that it may be behind.
    pub(super) commits: Rc<[Commit]>,
}

/// What the versions so far have shown.
#[derive(Default)]
pub(super) struct Attributor {
    seen: HashSet<(String, bool)>,
    before: HashMap<Id, (Option<LineageCost>, Rc<[Commit]>)>,
}

fn key(commit: &Commit) -> (String, bool) {
    (commit.sha.to_string(), commit.bound)
}

impl Attributor {
    /// Reads the next version.
    pub(super) fn read(&mut self, record: VerifiedPr<'_>) -> BundleVersion {
        let commits: Vec<_> = record.commits().collect();
        let listed: HashSet<_> = commits.iter().map(key).collect();
        let is_new = |commit: &&Commit| !self.seen.contains(&key(commit));
        let (all, new) = (
            Pool::of(commits.iter()),
            Pool::of(commits.iter().filter(is_new)),
        );
        let shares = record.cost().into_iter().flat_map(|cost| cost.lineages);
        let mut shares: HashMap<_, _> = shares.map(|it| (it.lineage_key.clone(), it)).collect();

        let mut conversations = Vec::new();
        for conversation in record.conversations() {
            let lineage = conversation
                .lineage_key()
                .and_then(|key| key.parse::<Id>().ok());
            let signed = Signed::parse(&conversation.build().json().as_value().to_string());
            let (Some(lineage), Ok(record)) = (lineage, signed) else {
                continue;
            };
            let share = shares.remove(&lineage);
            let count = share.as_ref().map(|share| share.commits.get());
            let binds = count.map_or(!all.bound.is_empty(), |count| count > 0);
            let found = match self.before.get(&lineage) {
                None => new.for_one_that(binds),
                Some((old_share, old)) => {
                    let kept = old.iter().filter(|commit| listed.contains(&key(commit)));
                    if *old_share == share && kept.clone().count() == old.len() {
                        old.clone()
                    } else {
                        let kept = kept.filter(|commit| commit.bound || !binds);
                        kept.chain(&*new.for_one_that(binds)).cloned().collect()
                    }
                }
            };
            let is_enough = found.len() as u64 >= count.unwrap_or_default().max(1);
            conversations.push(Attributed {
                commits: if is_enough {
                    found
                } else {
                    all.for_one_that(binds)
                },
                lineage,
                record,
                share,
                binds,
            });
        }
        cover(&mut conversations, &all.bound);

        self.seen.extend(listed);
        self.before.extend(conversations.iter().map(|it| {
            let known = (it.share.clone(), it.commits.clone());
            (it.lineage.clone(), known)
        }));
        BundleVersion {
            head: record.head.to_owned(),
            commits,
            conversations,
        }
    }
}

/// If some bound commit is left without a conversation, the versions have told nothing.
fn cover(conversations: &mut [Attributed], bound: &Rc<[Commit]>) {
    let binding = conversations.iter().filter(|it| it.binds);
    let covered = binding.flat_map(|it| it.commits.iter());
    let covered: HashSet<_> = covered.map(|commit| commit.sha.as_str()).collect();
    if covered.len() < bound.len() {
        for conversation in conversations.iter_mut().filter(|it| it.binds) {
            conversation.commits = bound.clone();
        }
    }
}

/// Some commits, shared by the conversations that may be behind them.
struct Pool {
    any: Rc<[Commit]>,
    bound: Rc<[Commit]>,
}

impl Pool {
    fn of<'a>(commits: impl Iterator<Item = &'a Commit> + Clone) -> Self {
        Self {
            any: commits.clone().cloned().collect(),
            bound: commits.filter(|commit| commit.bound).cloned().collect(),
        }
    }

    fn for_one_that(&self, binds: bool) -> Rc<[Commit]> {
        Rc::clone(if binds { &self.bound } else { &self.any })
    }
}
