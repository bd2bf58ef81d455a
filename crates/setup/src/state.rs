//! What a setup remembers, so that hooks know where to act and everything can be undone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use conduct_git::Repository;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::error::Error;
use crate::files;
use crate::layout::Spacing;

/// What is kept in a repository's git folder, which its worktrees share and a move takes along.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RepositoryMark {
    /// The agents whose hooks act here, each with the name that [`Users`] knows the repository by.
    pub agents: BTreeMap<Agent, String>,
    /// The files that were changed, by their paths in the worktree.
    pub files: BTreeMap<String, WrittenFile>,
}

/// A file's text before and after we changed it.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrittenFile {
    pub before: Option<String>,
    pub after: String,
}

/// Who needs one agent's hooks. It is kept in conduct's home, and holds no path.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Users {
    pub repositories: BTreeSet<String>,
    /// That of the hooks file before our hooks, if there was such a file.
    pub layout: Option<Spacing>,
}

impl RepositoryMark {
    pub fn path(repo: &Repository) -> PathBuf {
        repo.common_dir().join("conduct-setup.json")
    }
}

/// The repository that `folder` is in, if `agent`'s hooks may act there. The folder itself may have
/// been removed since.
pub fn set_up_repository(folder: &Path, agent: Agent) -> Result<Option<Repository>, Error> {
    let folder = folder.ancestors().find(|folder| folder.is_dir());
    let repo = match Repository::discover(folder.unwrap_or(Path::new("."))) {
        Err(conduct_git::Error::NotARepository { .. }) => return Ok(None),
        found => found?,
    };
    let mark: RepositoryMark = load(&RepositoryMark::path(&repo))?;
    Ok(mark.agents.contains_key(&agent).then_some(repo))
}

pub fn load<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Error> {
    let Some(text) = files::read(path)? else {
        return Ok(T::default());
    };
    serde_json::from_str(&text).map_err(|error| Error::Read {
        path: path.into(),
        source: error.into(),
    })
}

/// Writes `state` if it has changed. An empty one leaves no file.
pub fn save<T: Serialize + Default + PartialEq>(path: &Path, state: &T) -> Result<(), Error> {
    let text = (*state != T::default()).then(|| serde_json::to_string_pretty(state));
    let text = text.transpose().map_err(|error| Error::Write {
        path: path.into(),
        source: error.into(),
    })?;
    if files::read(path)? == text {
        return Ok(());
    }
    files::put(path, text.as_deref(), path.parent().unwrap_or(path))
}
