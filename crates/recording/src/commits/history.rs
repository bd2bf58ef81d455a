//! How each commit came to be, as the reflogs tell it.

use std::collections::HashSet;
use std::path::PathBuf;

use conduct_git::{Commit, ObjectId, Reflog, ReflogEntry, Repository};
use jiff::Timestamp;

/// How many moves before the time of interest are kept: a commit may finish what they began.
const LOOK_BACK: usize = 20;

/// The making of one commit.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub commit: Commit,
    pub kind: StepKind,
    /// When `HEAD` last moved before it, and when it was made, in Unix seconds.
    pub since: i64,
    pub second: i64,
    pub worktree: Option<PathBuf>,
}

impl Step {
    /// Whether it was committed later than it was written, as a rewritten commit is.
    pub(super) fn is_redated(&self) -> bool {
        self.commit.authored_at != self.commit.committed_at
    }

    /// When in its second it was made, if that can still be told.
    pub(super) fn moment(&self, repository: &Repository) -> Option<Timestamp> {
        let moment = Timestamp::try_from(repository.written_at(&self.commit.id)?).ok()?;
        (moment.as_second() == self.second).then_some(moment)
    }

    /// The commit whose place it took.
    pub(super) fn replaced(&self) -> Option<&ObjectId> {
        match &self.kind {
            StepKind::Amend(old) | StepKind::Fold(old) => Some(old),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum StepKind {
    /// It was committed from the index.
    Fresh,
    Revert,
    /// It took the place of this commit, with what was in the index.
    Amend(ObjectId),
    /// A rebase put it in the place of this commit, with a new message or another commit's changes.
    Fold(ObjectId),
    /// Git copied another commit, with no help.
    Pick,
    /// Git copied another commit, and stopped for a conflict.
    Resolved,
    /// It finished a merge that had stopped.
    Merge,
    /// No reflog has its making, but its committer is one who works in this clone.
    Unlogged,
    /// It was made somewhere else.
    Foreign,
}

/// A reset, which took the commits that only `from` has off the branch.
#[derive(Clone, Debug)]
pub(super) struct Reset {
    pub from: ObjectId,
    pub to: ObjectId,
    pub second: i64,
    pub worktree: Option<PathBuf>,
    /// The place of the first step after it.
    pub before_step: usize,
}

/// Steps and resets, each oldest first. No commit has two steps, and no clean merge has one.
#[derive(Debug, Default)]
pub(super) struct History {
    pub steps: Vec<Step>,
    pub resets: Vec<Reset>,
    /// From when it is complete, in Unix seconds.
    pub since: i64,
}

enum Move {
    Step(Step),
    Reset(Reset),
}

impl Move {
    fn second(&self) -> i64 {
        match self {
            Self::Step(step) => step.second,
            Self::Reset(reset) => reset.second,
        }
    }
}

impl History {
    /// What happened from `since` on, and the making of each of `others` whenever that was.
    pub(super) fn read(reflogs: &[Reflog], since: i64, others: Vec<Commit>) -> Self {
        let mut moves: Vec<_> = reflogs.iter().flat_map(moves).collect();
        // The sort is stable, so a worktree's account of a move comes before its branch's.
        moves.sort_by_key(Move::second);
        let (mut made, mut resets) = (HashSet::new(), HashSet::new());
        moves.retain(|it| match it {
            Move::Step(step) => made.insert(step.commit.id.clone()),
            Move::Reset(it) => resets.insert((it.from.clone(), it.to.clone(), it.second)),
        });
        let first = moves.partition_point(|it| it.second() < since);
        let wanted: HashSet<_> = others.iter().map(|commit| &commit.id).collect();
        let is_wanted = |it: &Move| matches!(it, Move::Step(it) if wanted.contains(&it.commit.id));
        let first = first.min(moves.iter().position(is_wanted).unwrap_or(first));
        moves.drain(..first.saturating_sub(LOOK_BACK));

        let entries = reflogs.iter().flat_map(|reflog| &reflog.entries);
        let locals: HashSet<_> = entries.map(|entry| &entry.email).collect();
        for commit in others {
            if !commit.is_merge() && made.insert(commit.id.clone()) {
                let is_local = locals.is_empty() || locals.contains(&commit.committer_email);
                moves.push(Move::Step(Step {
                    kind: if is_local {
                        StepKind::Unlogged
                    } else {
                        StepKind::Foreign
                    },
                    since: commit.committed_at,
                    second: commit.committed_at,
                    worktree: None,
                    commit,
                }));
            }
        }
        moves.sort_by_key(Move::second);

        let mut history = Self {
            since,
            ..Self::default()
        };
        for next in moves {
            let before_step = history.steps.len();
            match next {
                Move::Step(step) => history.steps.push(step),
                Move::Reset(reset) => history.resets.push(Reset {
                    before_step,
                    ..reset
                }),
            }
        }
        let steps = history.steps.len();
        history.resets.retain(|reset| reset.before_step < steps);
        history
    }
}

fn moves(reflog: &Reflog) -> Vec<Move> {
    let mut moves = Vec::new();
    let mut previous: Option<&ReflogEntry> = None;
    let mut is_rebasing = false;
    for entry in &reflog.entries {
        let (commit, worktree) = (&entry.commit, reflog.worktree.clone());
        match stage(entry) {
            "start" => is_rebasing = true,
            "finish" | "abort" => is_rebasing = false,
            // The user has taken over, or has quit the rebase.
            _ if matches!(&*entry.action, "reset" | "checkout") => is_rebasing = false,
            _ => {}
        }
        if let Some(previous) = previous.filter(|it| it.commit.id != commit.id)
            && entry.action == "reset"
        {
            moves.push(Move::Reset(Reset {
                from: previous.commit.id.clone(),
                to: commit.id.clone(),
                second: entry.at,
                worktree,
                before_step: 0,
            }));
        } else if let Some(kind) = kind(entry, previous, is_rebasing) {
            moves.push(Move::Step(Step {
                commit: commit.clone(),
                kind,
                since: previous.map_or(entry.at, |it| it.at),
                second: entry.at,
                worktree,
            }));
        }
        previous = Some(entry);
    }
    moves
}

/// What is in the brackets of an action such as `pull --rebase (pick)`.
fn stage(entry: &ReflogEntry) -> &str {
    let inside = entry.action.strip_suffix(')');
    let inside = inside.and_then(|it| it.rsplit_once(" ("));
    inside.map_or("", |(_, stage)| stage)
}

fn kind(
    entry: &ReflogEntry,
    previous: Option<&ReflogEntry>,
    is_rebasing: bool,
) -> Option<StepKind> {
    if entry.commit.is_merge() {
        return (entry.action == "commit (merge)").then_some(StepKind::Merge);
    }
    let replaced = previous.filter(|it| it.commit.parents == entry.commit.parents);
    let replaced = replaced.map(|it| it.commit.id.clone());
    // A rebase that was asked to stop, or that is there to be added to, has no conflict.
    let is_paused = previous.is_some_and(|it| {
        stage(it) == "edit" || it.action == "rebase" || it.action.starts_with("commit")
    });
    Some(match (entry.action.as_str(), stage(entry)) {
        ("commit", _) if is_rebasing && !is_paused => StepKind::Resolved,
        ("commit", _) | (_, "initial") => StepKind::Fresh,
        ("revert", _) => StepKind::Revert,
        ("am", _) => StepKind::Foreign,
        (_, "amend") => replaced.map_or(StepKind::Foreign, StepKind::Amend),
        (_, "continue") if is_paused => replaced.map_or(StepKind::Resolved, StepKind::Amend),
        (_, "continue" | "cherry-pick" | "rebase") => {
            replaced.map_or(StepKind::Resolved, StepKind::Fold)
        }
        ("cherry-pick", _) | (_, "pick" | "edit") => StepKind::Pick,
        (_, "reword" | "fixup" | "squash") => replaced.map_or(StepKind::Pick, StepKind::Fold),
        _ => return None,
    })
}
