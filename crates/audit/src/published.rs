//! The pull requests and conversations that the bundles in `.mnemom/records/` tell of.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use conduct_pull_request::{RECORDS_DIR, bundle_number};
use conduct_record_model::Digest;

use crate::bundle::Bundle;
use crate::contents;
use crate::error::Error;
use crate::files::{Files, StoredVersion};
use crate::history::{self, CommitRef, History};
use crate::report::{Cause, Code, Moment, PullRequest};

#[derive(Default)]
pub(crate) struct Published {
    pub(crate) pulls: Vec<PublishedPull>,
    pub(crate) lineages: BTreeMap<String, PublishedConversation>,
}

/// What all versions of one bundle say, and where git has its work.
pub(crate) struct PublishedPull {
    pub(crate) name: Arc<PullRequest>,
    pub(crate) lineages: BTreeSet<String>,
    /// Each commit that it lists, in order, and whether it is bound.
    pub(crate) listed: Vec<(String, bool)>,
    /// The commits that wrote the bundle, a squash among them, and the copies that a rebase made.
    pub(crate) landed: BTreeSet<CommitRef>,
    /// Why its newest version cannot be read whole.
    pub(crate) fault: Option<Cause>,
}

/// What all bundles say of one conversation.
#[derive(Default)]
pub(crate) struct PublishedConversation {
    pub(crate) digests: BTreeSet<Digest>,
    /// Positions in [`Published::pulls`].
    pub(crate) pulls: BTreeSet<usize>,
    /// No call of it is later than this.
    pub(crate) built_at: Option<Moment>,
    /// How many calls its largest record has.
    pub(crate) checkpoints: u64,
    /// The cited calls that have not turned up yet.
    pub(crate) unseen: HashSet<String>,
}

impl PublishedConversation {
    /// What they say of one conversation under two names.
    pub(crate) fn join(mut self, other: Self) -> Self {
        self.digests.extend(other.digests);
        self.pulls.extend(other.pulls);
        self.built_at = self.built_at.max(other.built_at);
        self.checkpoints = self.checkpoints.max(other.checkpoints);
        self.unseen.extend(other.unseen);
        self
    }
}

impl Published {
    /// Every version counts, since the bundle of an open pull request is only on its branch.
    pub(crate) fn read(files: &Files) -> Result<Self, Error> {
        let bundles = read_bundles(&files.bundles)?;
        let (mut published, mut positions) = (Self::default(), BTreeMap::new());
        let mut added = HashSet::new();
        for (version, bundle) in files.bundles.iter().zip(&bundles) {
            let mut is_copy = false;
            for place in &version.places {
                let key = (place.repository.as_ref(), place.path.as_str());
                let position = *positions.entry(key).or_insert_with(|| {
                    published
                        .pulls
                        .push(PublishedPull::new(key.0.cloned(), key.1));
                    published.pulls.len() - 1
                });
                let fault = bundle
                    .fault
                    .map(|why| format!("cannot read {place}: {why}"));
                published.pulls[position].fault =
                    fault.map(|it| Code::BundleUnreadable.because(it));
                if added.insert((Arc::as_ptr(bundle), position)) {
                    published.add(position, bundle, is_copy);
                }
                is_copy = true;
            }
        }
        for pull in &mut published.pulls {
            pull.drop_repeated_commits();
        }
        for (index, history) in files.histories.iter().enumerate() {
            for (position, commit) in history.commits.iter().enumerate() {
                for (path, version) in &commit.bundles {
                    let pull = positions[&(history.repository.as_ref(), path.as_str())];
                    let commit = CommitRef {
                        history: index,
                        position,
                    };
                    published.pulls[pull].land(history, commit, &bundles[*version]);
                }
            }
        }
        Ok(published)
    }

    /// `is_copy` if the same bytes were added under another name.
    fn add(&mut self, position: usize, bundle: &Bundle, is_copy: bool) {
        let pull = &mut self.pulls[position];
        pull.listed.extend_from_slice(&bundle.commits);
        for record in &bundle.records {
            pull.lineages.insert(record.lineage_key.clone());
            let lineage = self.lineages.entry(record.lineage_key.clone()).or_default();
            lineage.pulls.insert(position);
            if !is_copy && lineage.digests.insert(record.digest) {
                let built_at = record.built_at.unwrap_or(Moment(i64::MAX));
                lineage.built_at = lineage.built_at.max(Some(built_at));
                lineage.checkpoints = lineage.checkpoints.max(record.checkpoints);
                lineage.unseen.extend(record.checkpoint_ids.iter().cloned());
            }
        }
    }
}

impl PublishedPull {
    fn new(repository: Option<Arc<str>>, path: &str) -> Self {
        let from_its_root = path.rfind(RECORDS_DIR).map_or(path, |at| &path[at..]);
        Self {
            name: Arc::new(PullRequest {
                repository,
                number: bundle_number(from_its_root),
                bundle: path.into(),
            }),
            lineages: BTreeSet::new(),
            listed: Vec::new(),
            landed: BTreeSet::new(),
            fault: None,
        }
    }

    /// The commits that it lists, if the clone has them, with their ids.
    pub(crate) fn found<'a>(
        &'a self,
        histories: &'a [History],
    ) -> impl Iterator<Item = (&'a str, CommitRef)> {
        let listed = self.listed.iter();
        listed.filter_map(|(sha, _)| Some((sha.as_str(), history::find(histories, sha)?)))
    }

    /// The commits that its own were built on.
    pub(crate) fn bases(&self, histories: &[History]) -> BTreeSet<CommitRef> {
        let own = self.found(histories).map(|(_, commit)| commit);
        let own: BTreeSet<_> = own.chain(self.landed.iter().copied()).collect();
        let parents = own.iter().filter_map(|&commit| {
            let parents = &histories[commit.history].commits[commit.position].parents;
            let position = *parents.first()?;
            Some(CommitRef { position, ..commit })
        });
        parents.filter(|parent| !own.contains(parent)).collect()
    }

    fn drop_repeated_commits(&mut self) {
        let (mut positions, mut distinct) = (HashMap::new(), Vec::<(String, bool)>::new());
        for (sha, is_bound) in self.listed.drain(..) {
            let position = *positions.entry(sha.clone()).or_insert(distinct.len());
            match distinct.get_mut(position) {
                Some(earlier) => earlier.1 |= is_bound,
                None => distinct.push((sha, is_bound)),
            }
        }
        self.listed = distinct;
    }

    /// Takes in a commit that wrote `bundle`. If it changed nothing else, it follows the work, which
    /// after a rebase has other ids: nothing in git marks where that begins, so it is counted.
    fn land(&mut self, history: &History, mut at: CommitRef, bundle: &Bundle) {
        let mut commit = &history.commits[at.position];
        let mut left = if commit.has_work {
            0
        } else {
            bundle.commits.len()
        };
        let head = bundle.commits.last().map(|(sha, _)| sha.as_str());
        while self.landed.insert(at)
            && left > 0
            && let [parent] = commit.parents[..]
        {
            (at.position, commit) = (parent, &history.commits[parent]);
            let is_anothers = (commit.bundles.iter()).any(|(path, _)| *path != self.name.bundle);
            if is_anothers || commit.parents.len() > 1 || Some(commit.id.as_str()) == head {
                break;
            }
            left -= usize::from(commit.has_work || commit.bundles.is_empty());
        }
    }
}

/// Each version's bundle. One that is in history and on disk too is read once.
fn read_bundles(versions: &[StoredVersion]) -> Result<Vec<Arc<Bundle>>, Error> {
    let known = Mutex::new(HashMap::<_, Arc<OnceLock<_>>>::new());
    let read = |_, bytes: Option<&[u8]>| {
        let key = bytes.map(Digest::of);
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = known.entry(key).or_default().clone();
        drop(known);
        Arc::clone(cell.get_or_init(|| Arc::new(Bundle::read(bytes))))
    };
    let bundles = contents::map(versions, |_| true, read)?;
    Ok(bundles.into_iter().map(|(_, bundle)| bundle).collect())
}
