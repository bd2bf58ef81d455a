//! Which checkout a folder that a log names is part of.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use conduct_git::WorkTree;
use foldhash::HashMap;

use crate::checkouts::is_project;
use crate::links;

/// Paths here are real ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Whereabouts {
    /// In the worktree with this top.
    Git(Arc<Path>),
    /// Outside git, in the project with this top.
    Project(Arc<Path>),
    /// In this folder, the outermost that no longer exists.
    Gone(Arc<Path>),
    /// Agents pass through many other folders, such as the one for temporary files.
    Elsewhere,
}

/// Looks each folder up once.
#[derive(Default)]
pub(crate) struct Atlas(HashMap<OsString, Whereabouts>);

impl Atlas {
    pub(crate) fn find(&mut self, folder: &Path) -> Whereabouts {
        if let Some(known) = self.0.get(folder.as_os_str()) {
            return known.clone();
        }
        let found = Whereabouts::of(folder).unwrap_or(Whereabouts::Elsewhere);
        self.0.insert(folder.into(), found.clone());
        found
    }
}

impl Whereabouts {
    fn of(folder: &Path) -> Option<Self> {
        let (real, missing) = folder.is_absolute().then(|| links::resolve(folder))?;
        if missing > 0 {
            return Some(Self::Gone(real.ancestors().nth(missing - 1)?.into()));
        }
        let tree = WorkTree::containing(&real).ok()?;
        if tree.is_in_git() {
            return Some(Self::Git(tree.top().into()));
        }
        let shared: Vec<PathBuf> = env::home_dir()
            .into_iter()
            .chain([env::temp_dir()])
            .collect();
        let is_shared = |above: &Path| shared.iter().any(|it| it.starts_with(above));
        let mut around = real
            .ancestors()
            .take_while(|it| *it == real || !is_shared(it));
        Some(Self::Project(around.find(|it| is_project(it))?.into()))
    }

    pub(crate) fn top(&self) -> Option<&Arc<Path>> {
        match self {
            Self::Git(top) | Self::Project(top) | Self::Gone(top) => Some(top),
            Self::Elsewhere => None,
        }
    }
}
