//! The two optional request headers, for servers and for clients.

#[cfg(feature = "http")]
mod typed;

#[cfg(feature = "http")]
pub use self::typed::{ERROR, LOCKFILE_HASH, SDK_VERSION};
use crate::{Fingerprint, LockfileHash, Model, Provider, Sdk};

const SDK_VERSION_NAME: &str = "x-mnemom-sdk-version";
const LOCKFILE_HASH_NAME: &str = "x-mnemom-lockfile-hash";

/// The half of a fingerprint that travels in a request's headers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClientStack {
    /// The SDK.
    pub sdk: Option<Sdk>,
    /// The hash of the lockfile.
    pub lockfile_hash: Option<LockfileHash>,
}

impl ClientStack {
    /// For a client: the name and value of each header to send, one for each part that is known.
    pub fn to_pairs(&self) -> impl Iterator<Item = (&'static str, String)> {
        let sdk = self.sdk.as_ref().map(Sdk::to_string);
        let hash = self.lockfile_hash.as_ref().map(LockfileHash::to_string);
        let headers = [(SDK_VERSION_NAME, sdk), (LOCKFILE_HASH_NAME, hash)].into_iter();
        headers.filter_map(|(name, value)| Some((name, value?)))
    }

    /// The whole fingerprint, once the rest of the request is known.
    pub fn fingerprint(self, provider: Provider, model: Model) -> Fingerprint {
        Fingerprint {
            provider,
            model,
            sdk: self.sdk,
            lockfile_hash: self.lockfile_hash,
        }
    }
}
