use std::io;
use std::path::PathBuf;

use crate::ObjectId;

/// Why git could not answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no `git` on the `PATH`.
    #[error("git is not installed, or not on the PATH; install git 2.39 or later")]
    NotInstalled,
    /// The `git` on the `PATH` is older than 2.39.
    #[error("{found} is too old; install git 2.39 or later")]
    TooOld {
        /// What `git version` printed.
        found: String,
    },
    /// The folder does not exist, or is in no repository.
    #[error("{} is not in a git repository", dir.display())]
    NotARepository {
        /// Where the search began.
        dir: PathBuf,
    },
    /// A git command exited with an error.
    #[error("git {command} failed: {message}")]
    Failed {
        /// The subcommand.
        command: &'static str,
        /// What it printed on standard error.
        message: String,
    },
    /// A git command printed something other than what its manual says.
    #[error("git {command} printed something unexpected")]
    Unexpected {
        /// The subcommand.
        command: &'static str,
    },
    /// A short name fits more than one ref.
    #[error("the name is ambiguous; give one of these in full: {}", refs.join(", "))]
    Ambiguous {
        /// Their full names.
        refs: Vec<String>,
    },
    /// A commit now would replace a file or a link with a folder.
    #[error("{} is in the way, since it is not a folder; move it first", path.display())]
    NotAFolder {
        /// From the top of the repository.
        path: PathBuf,
    },
    /// A tree names a file whose contents this clone lacks.
    #[error(
        "this clone lacks the contents of {path} at {commit}; \
         clone without --filter, or fetch them with `git show {commit}:{path}`"
    )]
    FileNotFetched {
        /// The commit.
        commit: ObjectId,
        /// The file.
        path: String,
    },
    /// A file is larger than the caller allows.
    #[error("{path} is larger than the limit of {max_bytes} bytes")]
    FileTooLarge {
        /// The file.
        path: String,
        /// The limit.
        max_bytes: u64,
    },
    /// A commit now would land in the middle of another operation.
    #[error("a {operation} is in progress; finish or abort it first")]
    Unfinished {
        /// Its name.
        operation: &'static str,
    },
    /// A commit now would overwrite the user's changes.
    #[error("{path} has uncommitted changes; commit, restore or remove it first")]
    Uncommitted {
        /// The file.
        path: String,
    },
    /// The caller asked to stop, and nothing was changed.
    #[error("interrupted; nothing was committed")]
    Interrupted,
    /// There is no branch to push.
    #[error("HEAD is on no branch, so there is nothing to push")]
    Detached,
    /// There is nowhere to push to.
    #[error("this branch has no remote to push to")]
    NoRemote,
    /// A push failed, and git has said why.
    #[error("git push to {remote} failed")]
    PushFailed {
        /// The remote's name.
        remote: String,
    },
    /// A pipe or a temporary file failed.
    #[error("cannot run git")]
    Io(#[from] io::Error),
}
