//! Trusted keys, and the signature rule.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use conduct_record_model::KeySet;
use conduct_record_model::codes::Reason;
use conduct_record_model::keys::{PublicKeyBytes, Signature};
use ed25519_dalek::VerifyingKey;

/// Keys whose private half anyone can look up: RFC 8037's example, then the conformance suite's.
const PUBLISHED_TEST_KEYS: [&str; 3] = [
    "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo",
    "tIFrvuxlmC31dHEyVbFoNTDZwj3IifroIbwodaSSVnA",
    "jMyZhaSYHLCSlP9sAVQmjp1dJC1go15c3cR-Dhbiy3k",
];

/// Keys are boxed, so that the entries of a crafted set that hold none take little room.
#[derive(Clone, Debug)]
pub(crate) struct Keys(BTreeMap<String, Option<Box<TrustedKey>>>);

#[derive(Clone, Debug)]
pub(crate) struct TrustedKey {
    bytes: PublicKeyBytes,
    /// Decoding takes a square root, which a key that signed nothing here is spared.
    point: OnceLock<Option<VerifyingKey>>,
    pub secret_is_public: bool,
}

impl Keys {
    pub fn new(set: &KeySet) -> Self {
        let key = |bytes: PublicKeyBytes| {
            Box::new(TrustedKey {
                bytes,
                point: OnceLock::new(),
                secret_is_public: PUBLISHED_TEST_KEYS.contains(&bytes.to_string().as_str()),
            })
        };
        let keys = set.iter().map(|(kid, bytes)| (kid.into(), bytes.map(key)));
        Self(keys.collect())
    }

    /// Steps 9 and 10.
    pub fn find(&self, kid: &str) -> Result<&TrustedKey, Reason> {
        let entry = self.0.get(kid).ok_or(Reason::KeyNotFound)?;
        entry.as_deref().ok_or(Reason::KeyNotEd25519)
    }
}

impl TrustedKey {
    /// Step 11. Only `verify_strict` is the rule: plain and batch verification accept more.
    pub fn signed(&self, message: &str, signature: &Signature) -> bool {
        let decode = || VerifyingKey::from_bytes(self.bytes.as_bytes()).ok();
        let signature = ed25519_dalek::Signature::from_bytes(signature.as_bytes());
        let point = self.point.get_or_init(decode).as_ref();
        point.is_some_and(|key| key.verify_strict(message.as_bytes(), &signature).is_ok())
    }
}
