//! Whose edits, and which undone commits, are in each commit.
//!
//! History is played forward. Edits and resets put pieces in a worktree, and commits take them out,
//! so that no line counts for two commits.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::slice;

use conduct_agent_log::{Work, WorkKind};
use conduct_git::{ChangedFile, ObjectId, Repository};

use super::contents::{self, Sides};
use super::file::{FileChange, Finding};
use super::piece::{Author, Extent, Piece};
use super::places::{Located, Places};
use super::traces::Traces;

/// Something that happened to a worktree's files.
pub(super) struct Turn<'a> {
    pub action: Action<'a>,
    pub files: &'a [ChangedFile],
    pub second: i64,
    pub worktree: Option<&'a Path>,
}

#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    /// The step at this place committed them.
    Commit(usize),
    /// The step at this place copied a commit of which nothing is left, as of a removed worktree.
    Import(usize),
    /// A reset undid this commit.
    Undo(&'a ObjectId),
}

/// Who has a line in a commit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Writer {
    /// By its place in the work.
    Edit(usize),
    /// By its place among the traces.
    Trace(usize),
    Undone(ObjectId),
}

#[derive(Debug, Default)]
pub(super) struct Account {
    /// How many of the commit's files the writers account for, line by line.
    pub whole_files: usize,
    /// With whether that is more than a blank line or a brace.
    pub writers: BTreeMap<Writer, bool>,
}

#[derive(Default)]
pub(super) struct Accounts {
    /// By the place of the step.
    pub of_step: HashMap<usize, Account>,
    /// The places in the work of the edits that a commit has used or passed over.
    pub settled: HashSet<usize>,
}

/// An edit to a file that some commit changes.
pub(super) struct Edit {
    pub file: Located,
    moved_from: Option<String>,
    pub piece: Piece,
}

/// The edits to the files with these names, oldest first.
pub(super) fn edits(work: &[&Work], places: &Places, names: &HashSet<&str>) -> Vec<Edit> {
    let edits = work.iter().enumerate().filter_map(|(place, work)| {
        let WorkKind::Edit {
            path, moved_from, ..
        } = &work.kind
        else {
            return None;
        };
        let locate = |path| places.locate_among(path, |name| names.contains(name));
        Some(Edit {
            file: locate(path)?,
            moved_from: moved_from.as_deref().and_then(locate).map(|it| it.name),
            piece: Piece::of_edit(place, work)?,
        })
    });
    edits.collect()
}

pub(super) fn find(
    repository: &Repository,
    places: &Places,
    turns: &[Turn],
    edits: &[Edit],
    traces: &mut Traces,
) -> Result<Accounts, conduct_git::Error> {
    let (tasks, sides) = tasks(turns, edits, traces);
    let mut worktrees = Worktrees {
        places,
        edits: edits.iter().peekable(),
        pieces: HashMap::new(),
        accounts: Accounts::default(),
    };
    contents::read(repository, &sides, |task, before, after| {
        let ((turn, name), [old, new]) = (tasks[task], sides[task]);
        worktrees.take_in_edits(turn.second);
        let file = FileChange::new((old, new), (before, after), turn.second);
        match turn.action {
            Action::Undo(commit) => worktrees.undo(turn, commit, name, &file),
            Action::Commit(step) | Action::Import(step) => {
                let (mut is_whole, mut writers) = worktrees.commit(turn, name, &file);
                let kept = traces.commit(name, &file, is_whole);
                is_whole |= kept.is_whole;
                writers.extend(
                    kept.credits
                        .into_iter()
                        .map(|(it, is)| (Writer::Trace(it), is)),
                );
                let account = worktrees.accounts.of_step.entry(step).or_default();
                account.whole_files += usize::from(is_whole);
                for (writer, is_substantial) in writers {
                    *account.writers.entry(writer).or_default() |= is_substantial;
                }
            }
        }
    })?;
    Ok(worktrees.accounts)
}

/// The files that are worth reading, each with its turn and its name.
fn tasks<'a>(
    turns: &'a [Turn<'a>],
    edits: &[Edit],
    traces: &Traces,
) -> (Vec<(&'a Turn<'a>, &'a str)>, Vec<Sides<'a>>) {
    let mut first_touched = HashMap::new();
    let mut former_names = HashMap::new();
    for edit in edits {
        for name in edit.moved_from.iter().chain([&edit.file.name]) {
            first_touched
                .entry(name.as_str())
                .or_insert(edit.piece.second);
        }
        former_names.extend(edit.moved_from.as_deref().map(|it| (&*edit.file.name, it)));
    }
    let mut undone = HashSet::new();
    let mut tasks = (Vec::new(), Vec::new());
    for turn in turns {
        for file in turn.files {
            let name = file.path.as_str();
            if matches!(turn.action, Action::Undo(_)) {
                undone.insert(name);
            }
            let is_edited = first_touched.get(name).is_some_and(|&at| at <= turn.second);
            if is_edited || undone.contains(name) || traces.has(name) {
                let former = former_names.get(name).filter(|_| file.before.is_none());
                let former = former.and_then(|name| turn.files.iter().find(|it| it.path == *name));
                let before = former.filter(|it| it.after.is_none()).unwrap_or(file);
                tasks.0.push((turn, name));
                tasks.1.push([before.before.as_ref(), file.after.as_ref()]);
            }
        }
    }
    tasks
}

/// What waits to be committed.
struct Worktrees<'a> {
    places: &'a Places,
    edits: Peekable<slice::Iter<'a, Edit>>,
    /// By the file's name and then by worktree, oldest first.
    pieces: HashMap<String, BTreeMap<PathBuf, Vec<Piece>>>,
    accounts: Accounts,
}

impl Worktrees<'_> {
    fn waiting(&mut self, name: &str, worktree: &Path) -> &mut Vec<Piece> {
        let by_worktree = self.pieces.entry(name.to_owned()).or_default();
        by_worktree.entry(worktree.to_owned()).or_default()
    }

    fn take_in_edits(&mut self, second: i64) {
        while let Some(edit) = self.edits.next_if(|edit| edit.piece.second <= second) {
            let Edit {
                file,
                moved_from,
                piece,
            } = edit;
            let mut moved = Vec::new();
            if let Some(former) = moved_from {
                let deletion = Piece {
                    extent: Extent::Deletion,
                    ..Piece::new(piece.author.clone(), piece.second, &[], &[])
                };
                moved = std::mem::replace(self.waiting(former, &file.worktree), vec![deletion]);
            }
            let waiting = self.waiting(&file.name, &file.worktree);
            waiting.extend(moved.into_iter().chain([piece.clone()]));
        }
    }

    fn undo(&mut self, turn: &Turn, commit: &ObjectId, name: &str, file: &FileChange) {
        let author = Author::Commit(commit.clone());
        let mut piece = Piece::new(author, turn.second, &file.before, &file.after);
        piece.sides = Some((file.sides.0.cloned(), file.sides.1.cloned()));
        if file.sides.1.is_none() {
            piece.extent = Extent::Deletion;
        }
        // Edits that still wait were made on top of the commit.
        let waiting = self.waiting(name, turn.worktree.unwrap_or(Path::new("")));
        let is_below = |it: &Piece| it.misses > 0 || matches!(it.author, Author::Commit(_));
        let place = waiting.iter().rposition(is_below).map_or(0, |it| it + 1);
        waiting.insert(place, piece);
    }

    /// Whether waiting pieces account for a committed file, and who has a line in it.
    fn commit(
        &mut self,
        turn: &Turn,
        name: &str,
        file: &FileChange,
    ) -> (bool, Vec<(Writer, bool)>) {
        let Some(by_worktree) = self.pieces.get_mut(name) else {
            return (false, Vec::new());
        };
        let is_import = matches!(turn.action, Action::Import(_));
        let is_own = |worktree: &Path| !is_import && turn.worktree == Some(worktree);
        let is_unplaced = |worktree: &Path| {
            !self.places.is_worktree(worktree) || (!is_import && turn.worktree.is_none())
        };
        let mut findings = Vec::new();
        for (worktree, pieces) in by_worktree {
            if is_own(worktree) || is_unplaced(worktree) {
                for piece in pieces.iter_mut() {
                    piece.complete(file.contents.0, file.contents.1);
                }
                findings.push((is_own(worktree), file.find(pieces), pieces));
            }
        }
        // The commit's own worktree comes first. If two others have its lines, neither has a claim.
        let claims = |it: &(bool, Finding, _)| !it.1.credits.is_empty();
        let is_settled_here = findings.iter().any(|it| it.0 && claims(it));
        let others = findings.iter().filter(|it| !it.0 && claims(it)).count();
        findings.retain(|it| it.0 || (claims(it) && !is_settled_here && others == 1));

        let (mut is_whole, mut writers) = (false, Vec::new());
        for (_, finding, pieces) in findings {
            is_whole |= finding.is_whole;
            for (&place, &is_substantial) in &finding.credits {
                let writer = match &pieces[place].author {
                    Author::Edit(work) => Writer::Edit(*work),
                    Author::Commit(commit) => Writer::Undone(commit.clone()),
                };
                writers.push((writer, is_substantial));
            }
            let before = unmissed_edits(pieces);
            finding.settle(pieces, turn.second);
            self.accounts
                .settled
                .extend(&before - &unmissed_edits(pieces));
        }
        (is_whole, writers)
    }
}

fn unmissed_edits(pieces: &[Piece]) -> BTreeSet<usize> {
    let edits = pieces.iter().filter_map(|piece| match piece.author {
        Author::Edit(work) if piece.misses == 0 => Some(work),
        _ => None,
    });
    edits.collect()
}
