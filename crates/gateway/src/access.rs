//! The keys that open the gateway's routes.

use std::fmt;
use std::str::FromStr;

use http::header::{AUTHORIZATION, HeaderMap, HeaderName};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const KEY_HEADER: HeaderName = HeaderName::from_static("x-mnemom-api-key");

/// A key that requests must show. Only its hash is kept, so that a comparison takes the same time
/// whatever the key's length.
#[derive(Clone)]
pub struct AccessKey([u8; 32]);

/// The text could not be sent in a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a key is one or more printable ASCII characters, with no spaces")]
pub struct MalformedKey;

impl AccessKey {
    /// The text of a new random key.
    pub fn generate() -> Result<String, getrandom::Error> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret)?;
        Ok(format!("conduct_{}", const_hex::encode(secret)))
    }

    /// Whether `X-Mnemom-Api-Key` holds this key.
    pub(crate) fn is_in(&self, headers: &HeaderMap) -> bool {
        let shown = headers.get(KEY_HEADER);
        shown.is_some_and(|shown| *self == Self::of(shown.as_bytes()))
    }

    /// Whether this key is the bearer token, which is how Prometheus sends one.
    pub(crate) fn is_bearer_in(&self, headers: &HeaderMap) -> bool {
        let value = headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok());
        value
            .and_then(|value| value.split_once(' '))
            .is_some_and(|(scheme, token)| {
                scheme.eq_ignore_ascii_case("bearer") && *self == Self::of(token.trim().as_bytes())
            })
    }

    fn of(text: &[u8]) -> Self {
        Self(Sha256::digest(text).into())
    }
}

impl PartialEq for AccessKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl FromStr for AccessKey {
    type Err = MalformedKey;

    /// White space around the key is not part of it.
    fn from_str(text: &str) -> Result<Self, MalformedKey> {
        let key = text.trim().as_bytes();
        let fits = !key.is_empty() && key.iter().all(u8::is_ascii_graphic);
        fits.then(|| Self::of(key)).ok_or(MalformedKey)
    }
}

impl fmt::Debug for AccessKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AccessKey").finish_non_exhaustive()
    }
}
