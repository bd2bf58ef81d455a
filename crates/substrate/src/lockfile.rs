//! The hash of a lockfile.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

/// The SHA-256 of a lockfile's bytes, exactly as they are on disk. It prints as lowercase hex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LockfileHash([u8; 32]);

/// A value that is not 64 hex characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: a lockfile hash is 64 hex characters", Self::CODE)]
pub struct InvalidLockfileHash;

impl InvalidLockfileHash {
    /// The value of `X-Mnemom-Error` for this error.
    pub const CODE: &str = "invalid-lockfile-hash";
}

impl LockfileHash {
    /// Hashes a lockfile's contents.
    pub fn of(contents: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(contents).into())
    }

    /// The 32 bytes of the hash.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// Reads the last slot of a `substrate_id`, which is always written in lower case.
    pub(crate) fn from_slot(text: &str) -> Option<Self> {
        let is_written_so = text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
        is_written_so.then(|| text.parse().ok())?
    }
}

/// Takes the 32 bytes of a hash that is already made.
impl From<[u8; 32]> for LockfileHash {
    fn from(hash: [u8; 32]) -> Self {
        Self(hash)
    }
}

/// Reads 64 hex characters in either case, with any ASCII whitespace around them.
impl FromStr for LockfileHash {
    type Err = InvalidLockfileHash;

    fn from_str(text: &str) -> Result<Self, InvalidLockfileHash> {
        // The decoder would let a `0x` prefix pass.
        let hex = Some(text.trim_ascii()).filter(|hex| hex.len() == 64);
        let hash = hex.and_then(|hex| const_hex::decode_to_array(hex).ok());
        hash.map(Self).ok_or(InvalidLockfileHash)
    }
}

impl fmt::Display for LockfileHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(const_hex::Buffer::<32>::new().format(&self.0))
    }
}

impl fmt::Debug for LockfileHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LockfileHash({self})")
    }
}

impl serde::Serialize for LockfileHash {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
