//! What became of a merge. The answer is read from git alone, and is not signed.

mod landing;
mod revert;

use std::fmt;

use conduct_git::{ObjectId, Repository};
use conduct_render::counted;
use jiff::{SignedDuration, Timestamp};

pub(crate) use self::landing::Authorship;
use self::landing::Landing;
use crate::github::{self, Client, Pull};
use crate::range::{require_whole_history, resolve};
use crate::{HistoryError, branch};

/// A merged pull request.
#[derive(Debug)]
pub struct Merge<'a> {
    repository: &'a Repository,
    landing: Landing,
    merged_at: Timestamp,
    number: Option<u64>,
    base: Option<String>,
}

impl<'a> Merge<'a> {
    /// The merge that moved the base branch to `revision`: a merge commit, a squashed commit, or
    /// the last commit of a rebase.
    pub fn load(repository: &'a Repository, revision: &str) -> Result<Self, HistoryError> {
        require_whole_history(repository)?;
        let landing = Landing::load(repository, &resolve(repository, "merge", revision)?)?;
        let merged_at = Timestamp::from_second(landing.last().committed_at);
        Ok(Self {
            repository,
            merged_at: merged_at.unwrap_or_default(),
            number: landing.number(),
            base: None,
            landing,
        })
    }

    /// The commit that the base branch moved to.
    pub fn commit(&self) -> &ObjectId {
        &self.landing.last().id
    }

    /// Adds what git does not hold: the pull request's number and base, when it was merged and,
    /// given a client, how many commits a rebase added.
    pub fn learn_from(
        &mut self,
        pull: &Pull,
        github: Option<&Client>,
    ) -> Result<(), github::Error> {
        self.number = Some(pull.number);
        self.base = Some(branch::tracking_ref(&pull.base.name));
        self.merged_at = pull.merged_at.unwrap_or(self.merged_at);
        if let Some(github) = github.filter(|_| !self.landing.last().is_merge()) {
            self.landing.extend_over(&github.authorships(pull.number)?);
        }
        Ok(())
    }

    /// Looks for a revert among the commits that `branch` has gained since. The default is the
    /// pull request's base, if that is known and fetched, and otherwise `HEAD`.
    pub fn outcome(
        &self,
        branch: Option<&str>,
        window: SignedDuration,
        now: Timestamp,
    ) -> Result<Outcome, HistoryError> {
        let branch = match (branch, &self.base) {
            (Some(branch), _) => branch,
            (None, Some(base)) if branch::tip(self.repository, base)?.is_some() => base,
            (None, _) => "HEAD",
        };
        let tip = branch::base(self.repository, branch)?;
        let later = self.repository.range(self.commit(), &tip)?;
        let has_merge = tip == *self.commit()
            || (later.iter()).any(|commit| commit.parents.contains(self.commit()));
        if !has_merge {
            return Err(HistoryError::NotMerged {
                merge: self.commit().clone(),
                branch: branch.to_owned(),
            });
        }
        let closes_at = self.merged_at.checked_add(window).unwrap_or(Timestamp::MAX);
        let in_time = |commit: &conduct_git::Commit| commit.committed_at <= closes_at.as_second();
        let later: Vec<_> = later.into_iter().filter(in_time).collect();
        let state = match revert::find(self.repository, &self.landing, self.number, &later)? {
            Some(revert) => State::Reverted(revert),
            None if now < closes_at => State::InsideWindow,
            None => State::NoRevert,
        };
        Ok(Outcome {
            merge: self.commit().clone(),
            branch: branch.to_owned(),
            number: self.number,
            window,
            closes_at,
            state,
        })
    }
}

/// What became of a merge. It displays as the outcome line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The commit that the base branch moved to.
    pub merge: ObjectId,
    /// What was searched as the base branch.
    pub branch: String,
    /// The pull request, if its bundle, its merge's message or GitHub named it.
    pub number: Option<u64>,
    /// For how long after the merge a revert counts.
    pub window: SignedDuration,
    /// When that time ends.
    pub closes_at: Timestamp,
    /// What was found.
    pub state: State,
}

/// What the search for a revert found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// None so far.
    InsideWindow,
    /// None in the whole window.
    NoRevert,
    /// One inside the window.
    Reverted(Revert),
}

/// The undoing of a merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revert {
    /// The first commit that undoes any of it.
    pub commit: ObjectId,
    /// Whether some of the pull request's commits still stand.
    pub is_partial: bool,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.state {
            State::InsideWindow => {
                let end = self.closes_at.strftime("%F %H:%M UTC");
                write!(f, "merged, still inside its window, which ends {end}")
            }
            State::NoRevert => write!(f, "merged, no revert in {}", in_words(self.window)),
            State::Reverted(Revert { commit, is_partial }) => {
                let extent = if *is_partial { " in part" } else { "" };
                write!(f, "merged, then reverted{extent} by {}", commit.short())
            }
        }
    }
}

fn in_words(window: SignedDuration) -> String {
    let seconds = window.as_secs().unsigned_abs();
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let whole = units
        .into_iter()
        .find(|(size, _)| seconds.is_multiple_of(*size));
    let (size, unit) = whole.unwrap_or((1, "second"));
    counted(seconds / size, unit)
}
