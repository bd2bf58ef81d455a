//! What each step changes.

use conduct_events::CommitMarks;
use conduct_git::{Change, ChangedFile, Commit, LineSum, Repository};
use conduct_record_model::{Bundle, Digest};

use super::history::Step;

/// One step's changes.
pub(super) struct Changes {
    /// From its parent.
    pub own: Vec<ChangedFile>,
    /// From the commit whose place it took.
    delta: Option<Vec<ChangedFile>>,
    /// What a commit with the change that it brought in is stored under.
    pub brought_mark: Digest,
    pub marks: CommitMarks,
}

impl Changes {
    /// The changes of each step, unless the clone lacks something that they need.
    pub(super) fn of_each(
        repository: &Repository,
        steps: &[Step],
    ) -> Result<Vec<Option<Self>>, conduct_git::Error> {
        let requests = steps.iter().flat_map(|step| {
            let delta = step.replaced().map(|old| (&step.commit.id, Some(old)));
            [(&step.commit.id, None)].into_iter().chain(delta)
        });
        let mut changes = repository
            .changes(&requests.collect::<Vec<_>>())?
            .into_iter();
        let each = steps.iter().map(|step| {
            let own = changes.next().flatten();
            let delta = match step.replaced() {
                Some(_) => Some(work(changes.next().flatten()?)),
                None => None,
            };
            let (own, patch) = work(own?);
            let marks = marks(&step.commit, patch, &own);
            Some(Self {
                brought_mark: delta
                    .as_ref()
                    .map_or(marks.change, |(files, patch)| mark(files, *patch)),
                delta: delta.map(|(files, _)| files),
                own,
                marks,
            })
        });
        Ok(each.collect())
    }

    /// What the step itself brought in.
    pub(super) fn brought(&self) -> &[ChangedFile] {
        self.delta.as_deref().unwrap_or(&self.own)
    }

    pub(super) fn is_only_a_bundle(&self) -> bool {
        self.own.is_empty() && self.marks.patch.is_some()
    }

    pub(super) fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.own.iter().find(|file| file.path == path)
    }
}

/// A change without its bundles, which are nobody's work, and its patch id.
fn work(mut change: Change) -> (Vec<ChangedFile>, Option<Digest>) {
    change
        .files
        .retain(|file| Bundle::name_at(&file.path).is_none());
    (
        change.files,
        change.patch.and_then(|it| it.as_str().parse().ok()),
    )
}

fn marks(commit: &Commit, patch: Option<Digest>, files: &[ChangedFile]) -> CommitMarks {
    let author = format!("{}\n{}\n", commit.author_email, commit.authored_at);
    let parent = commit.parents.first();
    CommitMarks {
        parent: parent.and_then(|it| it.as_str().parse().ok()),
        patch,
        change: mark(files, patch),
        title: Digest::of(format!("{author}{}", commit.subject())),
        author: Digest::of(author),
    }
}

/// The digest of a change of one line would be a hash of that line, so its patch id is stored instead.
fn mark(files: &[ChangedFile], patch: Option<Digest>) -> Digest {
    let lines: usize = files.iter().map(|file| file.worded_lines).sum();
    patch
        .filter(|_| lines == 1)
        .unwrap_or_else(|| digest(files))
}

/// The same for two changes that remove and add the same lines of the same files, wherever they are.
pub(super) fn digest(files: &[ChangedFile]) -> Digest {
    let removed: LineSum = files.iter().map(|file| file.removed).sum();
    let added: LineSum = files.iter().map(|file| file.added).sum();
    Digest::of([removed.to_bytes(), added.to_bytes()].concat())
}

/// For a run of commits, these add up to that of the one commit which they could be squashed into.
pub(super) fn net(files: &[ChangedFile]) -> LineSum {
    files.iter().map(|file| file.added - file.removed).sum()
}
