//! What can go wrong with a keyring.

use std::io;
use std::path::{Path, PathBuf};

use conduct_record_model::Id;
use conduct_signer::{ActivateError, ParseKeyError, UnknownKey};

/// Why a keyring could not be read or changed. A failed change leaves every key as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no active key.
    #[error("there is no signing key in {}", .0.display())]
    NoKey(PathBuf),
    /// A first key was asked for, and this one is active already.
    #[error("key {0} is active already")]
    HasKey(Id),
    /// The key to revoke is not in the keyring.
    #[error(transparent)]
    UnknownKey(#[from] UnknownKey),
    /// The key cannot sign beside those in the keyring.
    #[error(transparent)]
    Refused(#[from] ActivateError),
    /// The list of keys was written by a later release.
    #[error("{} has version {version}, from a newer release; upgrade to use it", path.display())]
    NewerVersion {
        /// The list's file.
        path: PathBuf,
        /// Its version.
        version: u64,
    },
    /// The list of keys is not one.
    #[error("{} is damaged; restore it from a backup", .0.display())]
    DamagedIndex(PathBuf),
    /// A key file does not hold a key.
    #[error("cannot use the key file {}", path.display())]
    DamagedKey {
        /// The key file.
        path: PathBuf,
        /// What is wrong with it.
        source: ParseKeyError,
    },
    /// A key file holds some other key than its name says.
    #[error("the key file {} holds another key than its name says", .0.display())]
    WrongKey(PathBuf),
    /// The file system refused.
    #[error("cannot {action} {}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// On which file or folder.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
    /// The system gave no random bytes.
    #[error("the system has no random bytes for a new key: {0}")]
    Random(getrandom::Error),
    /// The system clock gives a time that a record cannot hold.
    #[error("the system clock is before the year 0")]
    Clock,
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            action,
            path: path.to_owned(),
            source,
        }
    }
}
