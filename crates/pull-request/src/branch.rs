//! Finding the base branch, whose key set decides what is trusted.

use conduct_git::{Error, ObjectId, Repository};

use crate::HistoryError;

const REMOTE: &str = "refs/remotes/origin/";
const LOCAL: &str = "refs/heads/";

/// The full name of the branch that pull requests usually go into: the one that `origin` says, else
/// its `main` or `master`, else this clone's.
pub fn default_branch(repository: &Repository) -> Result<Option<String>, Error> {
    let usual = [
        "refs/remotes/origin/HEAD",
        "refs/remotes/origin/main",
        "refs/remotes/origin/master",
        "refs/heads/main",
        "refs/heads/master",
    ];
    let mut refs = repository.refs(&usual)?;
    let mut found = usual.into_iter();
    Ok(found.find_map(|name| Some(refs.remove(name)?.unwrap_or_else(|| name.into()))))
}

/// The default branch wherever it has got furthest: on `origin`, or here after a merge that is not
/// pushed yet. Without one, `HEAD`.
pub(crate) fn furthest_default(repository: &Repository) -> Result<String, Error> {
    let branch = default_branch(repository)?.unwrap_or_else(|| "HEAD".into());
    let local = branch.replacen(REMOTE, LOCAL, 1);
    if local == branch {
        return Ok(branch);
    }
    let (Some(there), Some(here)) = (tip(repository, &branch)?, tip(repository, &local)?) else {
        return Ok(branch);
    };
    let is_ahead = there != here && repository.range(&here, &there)?.is_empty();
    Ok(if is_ahead { local } else { branch })
}

/// Where a clone keeps what it last fetched of `origin`'s branch `name`.
pub(crate) fn tracking_ref(name: &str) -> String {
    format!("{REMOTE}{name}")
}

/// The names of the branches here and on `origin`.
pub(crate) fn all_names(repository: &Repository) -> Result<Vec<String>, Error> {
    let refs = repository.refs(&[LOCAL, REMOTE])?;
    let names = refs.keys().filter_map(|full| {
        let name = full.strip_prefix(LOCAL).or(full.strip_prefix(REMOTE))?;
        Some(name.to_owned())
    });
    Ok(names.collect())
}

/// The commit that `revision` names, unless all that has its name is a stand-in such as a tag.
pub(crate) fn tip(repository: &Repository, revision: &str) -> Result<Option<ObjectId>, Error> {
    if repository.stand_in(revision)?.is_some() {
        return Ok(None);
    }
    repository.resolve(revision)
}

/// The commit of a base branch that has to be there.
pub(crate) fn base(repository: &Repository, revision: &str) -> Result<ObjectId, HistoryError> {
    let revision = revision.to_owned();
    if let Some(stand_in) = repository.stand_in(&revision)? {
        return Err(HistoryError::StandIn { revision, stand_in });
    }
    let role = "base";
    let commit = repository.resolve(&revision)?;
    commit.ok_or(HistoryError::Missing { role, revision })
}

/// `origin`'s branch `name` as this clone last fetched it, if that is newer than the commit `named`.
///
/// What a host says can be old, as when a job is run again, and would bring back a revoked key.
pub(crate) fn newer(
    repository: &Repository,
    name: &str,
    named: &str,
    head: &str,
) -> Result<Option<ObjectId>, Error> {
    let (Some(fetched), Some(named), Some(head)) = (
        tip(repository, &tracking_ref(name))?,
        repository.resolve(named)?,
        repository.resolve(head)?,
    ) else {
        return Ok(None);
    };
    let is_newer = !repository.range(&named, &fetched)?.is_empty();
    // Against a base that it was merged into, a pull request has no commits.
    let is_unmerged = !repository.range(&fetched, &head)?.is_empty();
    Ok((is_newer && is_unmerged).then_some(fetched))
}
