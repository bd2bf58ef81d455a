//! Which recorded conversations made a pull request's commits.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use conduct_git::{Commit, Patch};
use conduct_ledger::Found;
use conduct_record_model::Id;

use crate::range::ids;
use crate::{PullRequest, bundle_number};

/// A pull request's commits, each bound or not. It displays as a list of them.
#[derive(Debug)]
pub struct Bindings<'a> {
    pub(crate) pull_request: &'a PullRequest<'a>,
    pub(crate) index: Vec<Found<conduct_events::Commit>>,
    /// One for each commit of work.
    pub(crate) ties: Vec<Binding>,
}

/// A commit's tie to the index, or why it has none.
pub(crate) type Binding = Result<Tie, Unbound>;

#[derive(Debug)]
pub(crate) struct Tie {
    /// Whether the index holds this very commit, and not only its patch.
    pub(crate) by_id: bool,
    /// The places in the index of the commit and of its earlier forms.
    pub(crate) entries: BTreeSet<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unbound {
    Merge,
    Empty,
    Unreadable,
    OtherRepository,
    OtherBundle(u64),
    NotRecorded,
}

impl fmt::Display for Unbound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Merge => "a merge has no diff of its own",
            Self::Empty => "its diff is empty",
            Self::Unreadable => "its diff cannot be read: an object is missing from this clone",
            Self::OtherRepository => "it was recorded only in another repository or clone",
            Self::OtherBundle(number) => {
                let advice = "if that number was a mistake, drop this commit";
                return write!(f, "it holds the bundle of pull request {number}; {advice}");
            }
            Self::NotRecorded => {
                "no recorded conversation made it, or it or the lines around it have changed since"
            }
        })
    }
}

impl PullRequest<'_> {
    /// Looks each commit up in a ledger's commit index.
    pub fn bind(
        &self,
        index: Vec<Found<conduct_events::Commit>>,
    ) -> Result<Bindings<'_>, conduct_git::Error> {
        let patches = self.repository.patches(&ids(&self.work))?;
        let lookup = Lookup::new(&index, self.repository.identity());
        let commits = self.work.iter().zip(&patches);
        let bindings = commits.map(|(commit, patch)| {
            let paths = self.changes(&commit.id).filter(|paths| paths.len() == 1);
            let other = paths.and_then(|paths| bundle_number(paths.first()?));
            let explain = |reason| other.map_or(reason, Unbound::OtherBundle);
            lookup.bind(commit, patch).map_err(explain)
        });
        Ok(Bindings {
            pull_request: self,
            ties: bindings.collect(),
            index,
        })
    }
}

impl Bindings<'_> {
    /// The conversations that made a commit.
    pub(crate) fn lineages(&self, tie: &Tie) -> BTreeSet<&Id> {
        let entries = tie.entries.iter();
        entries.map(|&entry| &self.index[entry].lineage).collect()
    }
}

/// Places in the index, by commit id or by patch id.
type Places = HashMap<String, Vec<usize>>;

struct Lookup<'a> {
    index: &'a [Found<conduct_events::Commit>],
    by_id: Places,
    by_patch: Places,
    /// The commit ids and patch ids of other repositories.
    elsewhere: HashSet<String>,
}

impl<'a> Lookup<'a> {
    fn new(index: &'a [Found<conduct_events::Commit>], repository: &str) -> Self {
        let (mut by_id, mut by_patch) = (Places::new(), Places::new());
        let mut elsewhere = HashSet::new();
        let repository = repository.parse().ok();
        for (
            place,
            Found {
                evidence: commit, ..
            },
        ) in index.iter().enumerate()
        {
            let id = commit.sha.to_string();
            let patch = commit.patch_id.map(|patch| patch.to_string());
            if commit.repository.is_some() && commit.repository != repository {
                elsewhere.extend(patch.into_iter().chain([id]));
                continue;
            }
            by_id.entry(id).or_default().push(place);
            // With no repository named, only the id is safe: it means one commit everywhere.
            if let Some(patch) = patch.filter(|_| commit.repository.is_some()) {
                by_patch.entry(patch).or_default().push(place);
            }
        }
        Self {
            index,
            by_id,
            by_patch,
            elsewhere,
        }
    }

    fn bind(&self, commit: &Commit, patch: &Patch) -> Binding {
        let patch = match patch {
            _ if commit.is_merge() => return Err(Unbound::Merge),
            Patch::Empty => return Err(Unbound::Empty),
            Patch::Unreadable => return Err(Unbound::Unreadable),
            Patch::Id(patch) => patch.as_str(),
        };
        let id = commit.id.as_str();
        let mut entries: BTreeSet<_> = self.by_id.get(id).into_iter().flatten().copied().collect();
        let by_id = !entries.is_empty();

        // Once a commit's maker is known, another conversation with the same patch is a stranger.
        let lineage = |&entry: &usize| &self.index[entry].lineage;
        let makers: BTreeSet<_> = entries.iter().map(lineage).collect();
        let forms = self.by_patch.get(patch).into_iter().flatten();
        entries.extend(forms.filter(|form| !by_id || makers.contains(lineage(form))));

        if !entries.is_empty() {
            Ok(Tie { by_id, entries })
        } else if self.elsewhere.contains(id) || self.elsewhere.contains(patch) {
            Err(Unbound::OtherRepository)
        } else {
            Err(Unbound::NotRecorded)
        }
    }
}
