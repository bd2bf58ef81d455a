//! What GitHub knows about pull requests, from its API or from a workflow's event.

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};

use conduct_git::{ObjectId, Repository};
use jiff::Timestamp;
use serde::Deserialize;

use super::{Client, Error};
use crate::branch;
use crate::outcome::Authorship;

/// A pull request as GitHub describes it.
#[derive(Clone, Debug, Deserialize)]
pub struct Pull {
    /// Its number.
    pub number: u64,
    /// The branch that it is to be merged into.
    pub base: Branch,
    /// Its own branch. What Actions checks out is not this, but a trial merge.
    pub head: Branch,
    /// When it was merged, if it was.
    pub merged_at: Option<Timestamp>,
    /// Once it is merged, the commit that the base branch moved to.
    pub merge_commit_sha: Option<String>,
    updated_at: Option<Timestamp>,
}

/// One end of a pull request.
#[derive(Clone, Debug, Deserialize)]
pub struct Branch {
    /// Its name.
    #[serde(rename = "ref", default)]
    pub name: String,
    /// Its commit.
    pub sha: String,
    repo: Option<Repo>,
}

#[derive(Clone, Debug, Deserialize)]
struct Repo {
    full_name: String,
}

/// The commits that a merge queue means to put on the base branch.
#[derive(Clone, Debug, Deserialize)]
pub struct MergeGroup {
    /// The commit that they follow.
    pub base_sha: String,
    /// The last of them.
    pub head_sha: String,
}

#[derive(Deserialize)]
struct WorkflowEvent {
    pull_request: Option<Pull>,
    merge_group: Option<MergeGroup>,
}

impl WorkflowEvent {
    fn parse(event: &str) -> Result<Self, Error> {
        serde_json::from_str(event).map_err(|error| Error::BadEvent { line: error.line() })
    }
}

impl MergeGroup {
    /// The group of a workflow's event, if the event has one.
    pub fn from_event(event: &str) -> Result<Option<Self>, Error> {
        Ok(WorkflowEvent::parse(event)?.merge_group)
    }
}

impl Pull {
    /// The pull request of a workflow's event, if the event has one.
    pub fn from_event(event: &str) -> Result<Option<Self>, Error> {
        Ok(WorkflowEvent::parse(event)?.pull_request)
    }

    /// The base branch as this clone last fetched it, if that is newer than [`Branch::sha`].
    pub fn newer_base(
        &self,
        repository: &Repository,
    ) -> Result<Option<ObjectId>, conduct_git::Error> {
        // In a clone of a fork, the branches of `origin` are the pull request's author's.
        let origin = repository.origin_name()?;
        let is_origin = |repo: &Repo| repo.full_name.eq_ignore_ascii_case(&origin);
        if !self.base.repo.as_ref().is_some_and(is_origin) {
            return Ok(None);
        }
        branch::newer(repository, &self.base.name, &self.base.sha, &self.head.sha)
    }

    /// Whether this commit of the base branch is its merge.
    pub fn was_merged_as(&self, commit: &ObjectId) -> bool {
        self.merge_commit_sha.as_deref() == Some(commit.as_str())
    }
}

impl Client {
    /// The pull request that was merged as this commit, if the token can see one.
    pub fn pull_merged_as(&self, commit: &ObjectId) -> Result<Option<Pull>, Error> {
        let path = format!("{}/commits/{commit}/pulls?", self.repository_path);
        let found = self.visit_list(&path, |pull: Pull| {
            if pull.was_merged_as(commit) {
                Break(pull)
            } else {
                Continue(())
            }
        });
        match found {
            Err(error) if error.is_out_of_sight() => Ok(None),
            found => found,
        }
    }

    /// The pull requests merged at or after `since`, lowest number first.
    pub fn pulls_merged_since(&self, since: Timestamp) -> Result<Vec<Pull>, Error> {
        let query = "state=closed&sort=updated&direction=desc&";
        let path = format!("{}/pulls?{query}", self.repository_path);
        let mut merged = Vec::new();
        self.visit_list(&path, |pull: Pull| {
            // Merging updates a pull request, so none further down was merged in time.
            if pull.updated_at < Some(since) {
                return Break(());
            }
            if pull.merged_at >= Some(since) {
                merged.push(pull);
            }
            Continue(())
        })?;
        // An update between two pages repeats an entry.
        merged.sort_by_key(|pull| pull.number);
        merged.dedup_by_key(|pull| pull.number);
        Ok(merged)
    }

    /// The commits of a pull request, by what a rebase leaves alone; none if the token cannot see
    /// them. GitHub lists up to 250, and rebases up to 100.
    pub(crate) fn authorships(&self, number: u64) -> Result<HashSet<Authorship>, Error> {
        #[derive(Deserialize)]
        struct ListedCommit {
            commit: CommitDetails,
        }
        #[derive(Deserialize)]
        struct CommitDetails {
            author: Option<CommitAuthor>,
            message: String,
        }
        #[derive(Deserialize)]
        struct CommitAuthor {
            date: Option<Timestamp>,
        }

        let path = format!("{}/pulls/{number}/commits?", self.repository_path);
        let mut found = HashSet::new();
        let listed = self.visit_list(&path, |ListedCommit { commit }| {
            let date = commit.author.and_then(|author| author.date);
            found.extend(date.map(|date| Authorship::new(date.as_second(), &commit.message)));
            Continue::<()>(())
        });
        match listed {
            Err(error) if !error.is_out_of_sight() => Err(error),
            _ => Ok(found),
        }
    }
}
