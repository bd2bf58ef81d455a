//! Whether a conversation worked in a repository.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use conduct_agent_log::{LogOrigin, Reading, WorkKind};
use conduct_events::ConversationId;
use conduct_git::{Reflog, Repository};
use conduct_ledger::Ledger;
use conduct_record_model::Digest;
use rayon::prelude::*;

use crate::bookmark::{self, Entries, Stamp};
use crate::error::Error;
use crate::find::Found;
use crate::links;
use crate::log::Log;

/// What a conversation's first working folder says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    Inside,
    /// It holds a worktree, so the conversation may have gone in.
    Above,
    /// It may have been a worktree.
    Gone,
    Elsewhere,
}

/// What was learnt from reading a whole log, which holds until it changes.
type Verdict = (Stamp, bool);

/// The conversations of `found` that worked in `repository`, and verdicts for the ledger to keep.
pub(crate) fn conversations_of(
    repository: &Repository,
    found: &[Found],
    ledger: Option<&Ledger>,
) -> Result<(HashSet<ConversationId>, Entries), Error> {
    let worktrees: Vec<_> = repository
        .worktree_folders()
        .iter()
        .map(|it| links::resolve(it).0)
        .collect();
    let mut starts = HashMap::new();
    let (mut ours, mut open) = (HashSet::new(), Vec::new());
    for found in found {
        let Some(folder) = &found.origin.folder else {
            continue;
        };
        match *starts
            .entry(folder)
            .or_insert_with(|| start(folder, &worktrees))
        {
            Start::Inside => drop(ours.insert(found.origin.conversation.clone())),
            Start::Elsewhere => {}
            start => open.push((found, start)),
        }
    }

    // The rest have to be read.
    open.retain(|(found, _)| !ours.contains(&found.origin.conversation));
    let log = |&(found, start): &(&'_ Found, Start)| {
        let part = found
            .origin
            .shares_file
            .then(|| found.origin.conversation.clone());
        let log = Log::at(found.path.clone(), part).ok()?;
        let key = Digest::of(format!("{} in {}", log.source?, repository.identity()));
        Some((key, log, found.origin.clone(), start))
    };
    let open: Vec<_> = open.iter().filter_map(log).collect();
    let keys: Vec<_> = open.iter().map(|it| it.0).collect();
    let stored = ledger
        .map(|it| it.bookmarks(&keys))
        .transpose()?
        .unwrap_or_default();
    let mut unknown = Vec::new();
    for (place, (key, log, origin, start)) in open.into_iter().enumerate() {
        match bookmark::parse::<Verdict>(stored.get(place).and_then(Option::as_deref)) {
            Some((_, true)) => drop(ours.insert(origin.conversation)),
            Some((stamp, false)) if stamp == log.stamp => {}
            _ => unknown.push((key, log, origin, start)),
        }
    }

    let any_gone = unknown.iter().any(|it| it.3 == Start::Gone);
    let history = any_gone
        .then(|| GoneWorktrees::of(repository))
        .transpose()?;
    let worked_here = |(_, log, origin, start): &(_, Log, LogOrigin, Start)| {
        let reading = log.read_whole().ok()?;
        let history = history.as_ref().filter(|_| *start == Start::Gone);
        Some(
            went_into(&reading, &worktrees) || history.is_some_and(|it| it.shows(origin, &reading)),
        )
    };
    let verdicts: Vec<_> = unknown.par_iter().map(worked_here).collect();
    let mut to_keep = Vec::new();
    for ((key, log, origin, _), verdict) in unknown.into_iter().zip(verdicts) {
        // One that cannot be read is taken in, so that the recording reports it.
        if verdict.unwrap_or(true) {
            ours.insert(origin.conversation);
        }
        to_keep.extend(verdict.map(|it| (key, bookmark::to_bytes(&(log.stamp, it)))));
    }
    Ok((ours, to_keep))
}

fn start(folder: &Path, worktrees: &[PathBuf]) -> Start {
    if !folder.is_absolute() {
        Start::Elsewhere
    } else if is_inside(folder, worktrees) {
        Start::Inside
    } else if let Ok(real) = folder.canonicalize() {
        let is_above = worktrees.iter().any(|worktree| worktree.starts_with(&real));
        if is_above {
            Start::Above
        } else {
            Start::Elsewhere
        }
    } else {
        Start::Gone
    }
}

/// Whether `path` is in one of `worktrees`, and not in another repository nested there.
fn is_inside(path: &Path, worktrees: &[PathBuf]) -> bool {
    let is_worktree = |folder: &Path| worktrees.iter().any(|worktree| worktree == folder);
    let (real, _) = links::resolve(path);
    let top = real
        .ancestors()
        .find(|it| is_worktree(it) || it.join(".git").exists());
    top.is_some_and(is_worktree)
}

/// Whether the conversation stood in a worktree, edited a file there, or named one in a command.
fn went_into(reading: &Reading, worktrees: &[PathBuf]) -> bool {
    let names: Vec<_> = worktrees
        .iter()
        .filter_map(|it| it.file_name()?.to_str())
        .collect();
    let mut places: HashSet<PathBuf> = reading.stays.iter().map(|it| it.folder.clone()).collect();
    for work in &reading.work {
        places.extend(work.folder.clone());
        match (&work.kind, &work.folder) {
            (WorkKind::Edit { path, .. }, _) => places.extend(path.parent().map(Into::into)),
            // Reading a file there is no work on it.
            (WorkKind::Command { text, .. }, Some(folder))
                if text.contains("git") || text.contains("cd ") =>
            {
                let words = text.split(|it: char| it.is_whitespace() || "\"'`;&|()=".contains(it));
                let is_name =
                    |part: Component<'_>| names.iter().any(|name| part.as_os_str() == *name);
                let paths = words
                    .map(Path::new)
                    .filter(|it| it.components().any(is_name));
                places.extend(paths.map(|path| folder.join(path)));
            }
            _ => {}
        }
    }
    places
        .iter()
        .any(|it| it.is_absolute() && is_inside(it, worktrees))
}

/// What a repository remembers of worktrees that are gone.
struct GoneWorktrees<'a> {
    repository: &'a Repository,
    reflogs: Vec<Reflog>,
    /// When each commit that is in a branch's reflog, and in no worktree's, was made, in order.
    made_elsewhere: Vec<i64>,
}

impl<'a> GoneWorktrees<'a> {
    fn of(repository: &'a Repository) -> Result<Self, Error> {
        let reflogs = repository.reflogs(None)?;
        let commits = |of_worktree: bool| {
            let reflogs = reflogs
                .iter()
                .filter(move |it| it.worktree.is_some() == of_worktree);
            reflogs
                .flat_map(|it| &it.entries)
                .filter(|it| it.action.starts_with("commit"))
        };
        let here: HashSet<_> = commits(true).map(|it| &it.commit.id).collect();
        let elsewhere = commits(false).filter(|it| !here.contains(&it.commit.id));
        let mut made_elsewhere: Vec<_> = elsewhere.map(|it| it.at).collect();
        made_elsewhere.sort_unstable();
        Ok(Self {
            repository,
            reflogs,
            made_elsewhere,
        })
    }

    /// Whether a folder that is gone was this repository's: a commit that the log names is here, or
    /// a removed worktree made one while a command ran or, on the log's branch, after it began.
    /// Or it is where this clone used to be.
    fn shows(&self, origin: &LogOrigin, reading: &Reading) -> bool {
        let made_in = |from: i64, to: i64| {
            let first = self.made_elsewhere.partition_point(|&at| at < from);
            self.made_elsewhere.get(first).is_some_and(|&at| at <= to)
        };
        let mut ids: Vec<_> = origin.commit.iter().collect();
        for work in &reading.work {
            if let WorkKind::Command {
                text, commit_ids, ..
            } = &work.kind
            {
                let ended = work.ended.unwrap_or(work.started).as_second();
                if text.contains("commit") && made_in(work.started.as_second(), ended) {
                    return true;
                }
                ids.extend(commit_ids.iter().filter(|id| id.len() >= 7));
            }
        }
        let has_commit = || {
            self.repository
                .expand_ids(&ids)
                .is_ok_and(|it| it.iter().any(Option::is_some))
        };
        let began = reading.stays.first().map(|it| it.first.as_second());
        let has_branch = |branch: &String| {
            let is_common = ["main", "master", "HEAD"].contains(&branch.as_str());
            !is_common
                && matches!(
                    self.repository.resolve(&format!("refs/heads/{branch}")),
                    Ok(Some(_))
                )
        };
        (!ids.is_empty() && has_commit())
            || crate::commits::was_done_here(self.repository, &self.reflogs, &reading.work)
            || began.is_some_and(|began| made_in(began, i64::MAX))
                && origin.branch.as_ref().is_some_and(has_branch)
    }
}
