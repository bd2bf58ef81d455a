//! Why a setup could not be read or changed.

use std::io;
use std::path::PathBuf;

/// Why a setup could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("cannot read {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is left as it is: {problem}", path.display())]
    Malformed { path: PathBuf, problem: String },
    #[error("{} is a link, or is behind one, that leads out of the repository", .0.display())]
    OutsideRepository(PathBuf),
    #[error("the repository has no working tree")]
    Bare,
    #[error("there is no home folder")]
    NoHome,
    #[error("a hook's command cannot hold the path {}", .0.display())]
    Program(PathBuf),
    #[error("the agents are claude-code, codex, gemini-cli and opencode")]
    UnknownAgent,
    #[error(transparent)]
    Git(#[from] conduct_git::Error),
}
