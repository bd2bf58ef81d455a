//! Remarks beside a report.

use std::fmt;
use std::path::PathBuf;

use conduct_events::checkout::Ecosystem;
use conduct_render::counted;

/// What may explain a missing lockfile or an empty answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// No call has a value of the selection. The sentence lists the recorded ones.
    NotRecorded(String),
    /// Nothing recorded has the hash of this lockfile, which was named.
    UnusedLockfile(PathBuf),
    /// A lockfile or a commit is in none of the places that were searched.
    NotFound,
    /// This clone lacks older history.
    Shallow(PathBuf),
    /// A package that was asked about by name is in no lockfile that was read, at any version.
    NeverLocked {
        /// Its registry.
        ecosystem: Ecosystem,
        /// Its name.
        name: String,
        /// How many lockfiles of that registry were read.
        lockfiles: u64,
    },
    /// So much matches that each list of matches stops at this length.
    Shortened(usize),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotRecorded(sentence) => f.write_str(sentence),
            Self::UnusedLockfile(path) => write!(f, "no call has the hash of {}", path.display()),
            Self::NotFound => f.write_str("a lockfile or a commit was not found"),
            Self::Shallow(dir) => write!(f, "{} is a shallow clone", dir.display()),
            Self::NeverLocked {
                ecosystem,
                name,
                lockfiles,
            } => write!(
                f,
                "{ecosystem}:{name} is in no lockfile at any version ({} read for this work); \
                 check its name and ecosystem",
                counted(*lockfiles, &format!("{ecosystem} lockfile"))
            ),
            Self::Shortened(length) => {
                write!(
                    f,
                    "so much matches that each list stops at {length} packages"
                )
            }
        }
    }
}
