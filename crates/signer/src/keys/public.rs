//! The half of a key that verifiers get.

use base64ct::{Base64UrlUnpadded, Encoding};
use conduct_record_model::keys::{Jwk, JwkSet};
use conduct_record_model::{self as model, Digest, Id, KeySet};

/// An Ed25519 public key with its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey(pub(super) Jwk);

impl PublicKey {
    /// A key in RFC 8032's encoding. Its id is its RFC 7638 thumbprint.
    #[allow(clippy::expect_used, clippy::missing_panics_doc)]
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        let x = model::keys::PublicKeyBytes::from_bytes(bytes);
        let hash = Digest::of(format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{x}"}}"#));
        let thumbprint = Base64UrlUnpadded::encode_string(hash.as_bytes());
        let kid = thumbprint
            .parse()
            .expect("base64url has the shape of an id");
        Self(Jwk { kid, x })
    }

    /// The same key under another id.
    #[must_use]
    pub fn with_id(self, kid: Id) -> Self {
        Self(Jwk { kid, ..self.0 })
    }

    /// What statements call this key.
    pub fn id(&self) -> &Id {
        &self.0.kid
    }

    /// The key in RFC 8032's encoding.
    pub fn as_bytes(&self) -> &[u8; 32] {
        self.0.x.as_bytes()
    }

    /// These keys, as a verifier takes them.
    pub fn key_set(keys: &[Self]) -> KeySet {
        keys.iter().map(|key| key.0.clone()).collect()
    }

    /// These keys, as the text of a key set to publish.
    pub fn jwks(keys: &[Self]) -> String {
        let keys = keys.iter().map(|key| key.0.clone()).collect();
        key_set_text(serde_json::json!(JwkSet { keys }))
    }
}

/// The key in a JWK's `x`, which may be padded.
pub(super) fn parse_x(x: &str) -> Option<model::keys::PublicKeyBytes> {
    x.trim_end_matches('=').parse().ok()
}

/// Indented, and sorted even when another crate turns on `serde_json`'s `preserve_order`.
pub(super) fn key_set_text(mut set: serde_json::Value) -> String {
    set.sort_all_objects();
    format!("{set:#}\n")
}
