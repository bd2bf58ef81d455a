//! Finding the logs of a repository.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::read;

/// Those of `logs` whose conversation began in one of `worktrees`, side agents included.
///
/// The log's own working folder decides. The name of Claude Code's project folder would not do:
/// `/a/b-c` and `/a/b/c` give the same one.
pub fn logs_of(worktrees: &[PathBuf], logs: Vec<PathBuf>) -> Vec<PathBuf> {
    let worktrees: Vec<_> = worktrees.iter().map(|dir| real(dir)).collect();
    let origins: Vec<_> = logs.par_iter().map(|log| origin(log)).collect();

    let dirs: HashSet<_> = origins.iter().flatten().map(|(_, dir)| dir).collect();
    let inside: HashSet<_> = dirs
        .into_iter()
        .filter(|dir| is_inside(dir, &worktrees))
        .collect();
    let began_inside = origins
        .iter()
        .flatten()
        .filter(|(_, dir)| inside.contains(dir));
    let conversations: HashSet<_> = began_inside.map(|(id, _)| id).collect();

    let logs = logs.into_iter().zip(&origins);
    logs.filter(|(_, origin)| {
        origin
            .as_ref()
            .is_some_and(|(id, _)| conversations.contains(id))
    })
    .map(|(log, _)| log)
    .collect()
}

/// The agent's id for the conversation that a log begins in.
pub fn conversation_of(log: &Path) -> Option<String> {
    origin(log).map(|(id, _)| id)
}

fn origin(log: &Path) -> Option<(String, PathBuf)> {
    read::origin(File::open(log).ok()?).ok()?
}

/// Whether `dir` is in one of `worktrees`, and not in another repository nested there.
fn is_inside(dir: &Path, worktrees: &[PathBuf]) -> bool {
    let is_worktree = |dir: &Path| worktrees.iter().any(|worktree| worktree == dir);
    let real = real(dir);
    let top = real
        .ancestors()
        .find(|dir| is_worktree(dir) || dir.join(".git").exists());
    dir.is_absolute() && top.is_some_and(is_worktree)
}

/// `dir` with links resolved, unless it is gone.
fn real(dir: &Path) -> PathBuf {
    dir.canonicalize().unwrap_or_else(|_| dir.into())
}
