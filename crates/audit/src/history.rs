//! A repository's commits, with the lockfiles and bundles that each changes.

use std::collections::HashMap;
use std::sync::Arc;

use conduct_git::ObjectId;

/// Parents come first.
pub(crate) struct History {
    /// The repository's folder, when several were searched.
    pub(crate) repository: Option<Arc<str>>,
    pub(crate) commits: Vec<WalkedCommit>,
    pub(crate) positions: HashMap<ObjectId, usize>,
}

pub(crate) struct WalkedCommit {
    pub(crate) id: ObjectId,
    pub(crate) parents: Vec<usize>,
    /// Against the first parent: each path, and its new version unless it was removed.
    pub(crate) lockfiles: Vec<(Arc<str>, Option<usize>)>,
    /// The bundles that it wrote, rather than took over from a branch: each path and version.
    pub(crate) bundles: Vec<(String, usize)>,
    /// Whether it changes anything but bundles.
    pub(crate) has_work: bool,
}

/// A commit, by the positions of its history and of itself in that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CommitRef {
    pub(crate) history: usize,
    pub(crate) position: usize,
}

/// A lockfile in a commit: its path and its version.
pub(crate) type HeldFiles = (Arc<str>, usize);

pub(crate) enum HistoryStep {
    Gain(HeldFiles),
    Lose(HeldFiles),
    /// What was gained and not lost is what the commit at this position has.
    Reach(usize),
}

/// The commit with this id, in the first history that has it.
pub(crate) fn find(histories: &[History], id: &str) -> Option<CommitRef> {
    let id = ObjectId::parse(id)?;
    histories.iter().enumerate().find_map(|(history, it)| {
        let position = *it.positions.get(&id)?;
        Some(CommitRef { history, position })
    })
}

impl History {
    /// Reaches every commit, in as many steps as there are changes. Listing each commit's lockfiles
    /// would take their number times that of the commits.
    pub(crate) fn walk(&self, mut step: impl FnMut(HistoryStep)) {
        enum Task {
            Enter(usize),
            Restore(Arc<str>, Option<usize>),
        }
        let (mut children, mut tasks) = (vec![Vec::new(); self.commits.len()], Vec::new());
        for (position, commit) in self.commits.iter().enumerate() {
            match commit.parents.first() {
                Some(&parent) => children[parent].push(position),
                None => tasks.push(Task::Enter(position)),
            }
        }
        let mut tree = HashMap::new();
        let mut set =
            |path: &Arc<str>, version: Option<usize>, step: &mut dyn FnMut(HistoryStep)| {
                let before = tree.insert(path.clone(), version).flatten();
                let lost = before.map(|version| HistoryStep::Lose((path.clone(), version)));
                let gained = version.map(|version| HistoryStep::Gain((path.clone(), version)));
                lost.into_iter().chain(gained).for_each(step);
                before
            };
        while let Some(task) = tasks.pop() {
            match task {
                Task::Restore(path, version) => drop(set(&path, version, &mut step)),
                Task::Enter(position) => {
                    for (path, version) in &self.commits[position].lockfiles {
                        tasks.push(Task::Restore(path.clone(), set(path, *version, &mut step)));
                    }
                    step(HistoryStep::Reach(position));
                    tasks.extend(children[position].iter().copied().map(Task::Enter));
                }
            }
        }
    }
}
