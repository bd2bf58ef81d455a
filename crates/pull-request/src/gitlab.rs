//! What GitLab CI tells a job about its merge request.

use conduct_git::Repository;

use crate::branch;

/// A merge request, from the variables of a merge request pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MergeRequest {
    /// Its number in its project.
    pub number: u64,
    /// Its last commit, which is not what a merged results pipeline checks out.
    pub head: Option<String>,
    target_branch: Option<String>,
    /// Only a merged results pipeline has it.
    target_sha: Option<String>,
    /// Whether the pipeline runs in a fork, whose branches are the author's own.
    is_in_fork: bool,
}

impl MergeRequest {
    /// The one that these variables tell of, if any. `variable` gives none for an empty one.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let variable = |name| variable(name).map(|value| value.trim().to_owned());
        let projects = variable("CI_PROJECT_ID").zip(variable("CI_MERGE_REQUEST_PROJECT_ID"));
        Some(Self {
            number: variable("CI_MERGE_REQUEST_IID")?.parse().ok()?,
            head: variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").or(variable("CI_COMMIT_SHA")),
            target_branch: variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
            target_sha: variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"),
            is_in_fork: projects.is_some_and(|(here, target)| here != target),
        })
    }

    /// The revision of its target branch, if the variables give one that can be trusted.
    ///
    /// `CI_MERGE_REQUEST_DIFF_BASE_SHA` cannot be: the author chooses where a branch starts, and so
    /// could start from before a key was revoked.
    pub fn base(&self, repository: &Repository) -> Result<Option<String>, conduct_git::Error> {
        let name = self.target_branch.as_deref().filter(|_| !self.is_in_fork);
        let (Some(name), Some(sha)) = (name, &self.target_sha) else {
            return Ok(self.target_sha.clone().or(name.map(branch::tracking_ref)));
        };
        let head = self.head.as_deref().unwrap_or("HEAD");
        let newer = branch::newer(repository, name, sha, head)?;
        Ok(Some(newer.map_or_else(|| sha.clone(), |it| it.to_string())))
    }
}
