//! What a call ran on.

use conduct_substrate::{Fingerprint, LockfileHash, Model, Sdk};

/// A fingerprint, and what else was reported for its calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stack {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) served_by: Option<Model>,
    pub(crate) other_sdks: Vec<Sdk>,
    pub(crate) other_hashes: Vec<LockfileHash>,
}

impl Stack {
    pub(crate) fn new(fingerprint: Fingerprint, served_by: Option<Model>) -> Self {
        Self {
            fingerprint,
            served_by,
            other_sdks: Vec::new(),
            other_hashes: Vec::new(),
        }
    }

    /// Keeps what a second report says, since either may be right.
    pub(crate) fn add_report(&mut self, other: &Fingerprint) {
        let hash = (other.lockfile_hash).filter(|&hash| self.hashes().all(|known| known != hash));
        self.other_hashes.extend(hash);
        let sdk = (other.sdk.as_ref()).filter(|&sdk| self.sdks().all(|known| known != sdk));
        self.other_sdks.extend(sdk.cloned());
    }

    pub(crate) fn sdks(&self) -> impl Iterator<Item = &Sdk> + Clone {
        self.fingerprint.sdk.iter().chain(&self.other_sdks)
    }

    pub(crate) fn hashes(&self) -> impl Iterator<Item = LockfileHash> {
        let own = self.fingerprint.lockfile_hash.into_iter();
        own.chain(self.other_hashes.iter().copied())
    }

    /// The one that was asked for, and the one that answered.
    pub(crate) fn models(&self) -> impl Iterator<Item = &Model> {
        [&self.fingerprint.model].into_iter().chain(&self.served_by)
    }
}
