//! Public keys and signatures, and key sets: as we write them, and as a verifier reads anyone's.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use conduct_canonical_json::{Document, MAX_DEPTH, Object, Value};

use crate::Id;
pub use crate::bytes::{PublicKeyBytes, Signature};
pub use crate::statement_type::Algorithm;

object! {
    /// An Ed25519 public key as a JWK (RFC 8037).
    Jwk {
        fixed {
            "alg" = Algorithm::EdDsa.as_str(),
            "crv" = CURVE,
            "kty" = KEY_TYPE,
            "use" = "sig",
        }
        required {
            /// The name that statements give in `signing_key_id`.
            kid: Id,
            /// The key.
            x: PublicKeyBytes,
        }
    }
}

object! {
    /// The public keys that a producer publishes.
    JwkSet {
        required {
            /// The keys.
            keys: Vec<Jwk>,
        }
    }
}

const KEY_TYPE: &str = "OKP";
const CURVE: &str = "Ed25519";

/// The keys that a verifier trusts, by `kid`.
///
/// ```
/// let keys = conduct_record_model::KeySet::parse(r#"{"keys": [{
///     "kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "kid": "ci-1", "name": "CI",
///     "x": "7CtWBGUSaZJOh9nvHrfss0pWmd18etMwuuoFFJrorfI"
/// }]}"#)?;
/// assert_eq!(keys.name("ci-1"), Some("CI"));
/// assert!(!keys.is_closed("ci-1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeySet {
    keys: BTreeMap<String, Option<PublicKeyBytes>>,
    names: BTreeMap<String, String>,
    /// By the key itself, so that a second `kid` does not open it again.
    closed: BTreeSet<PublicKeyBytes>,
    private_kids: Vec<String>,
}

/// Why text is no key set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeySetError {
    /// It is not JSON that every reader takes the same way.
    #[error(transparent)]
    Json(#[from] conduct_canonical_json::Error),
    /// It is JSON of another kind.
    #[error(r#"it is not a key set, which looks like {{"keys":[…]}}"#)]
    NoKeysArray,
    /// Two entries share a `kid` but not a key.
    #[error("it gives the kid {0:.256} two different keys")]
    ConflictingKeys(String),
}

impl KeySet {
    /// The member of an entry that says whose key it is.
    pub const NAME: &str = "name";
    /// The member of an entry that says since when its key is to sign nothing new.
    pub const CLOSED: &str = "closed";

    /// Reads a JWK set. Keys of other kinds may sit beside ours; entries without a `kid` are left
    /// out.
    pub fn parse(text: &str) -> Result<Self, KeySetError> {
        Self::read(Document::parse_exact(text, MAX_DEPTH)?.root())
    }

    /// As [`KeySet::parse`], for a file's bytes. They may have a byte order mark, or be UTF-16.
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self, KeySetError> {
        Self::parse(&conduct_canonical_json::decode(bytes.as_ref())?)
    }

    /// As [`KeySet::parse`], for text that is parsed already.
    pub fn read(jwks: Value<'_>) -> Result<Self, KeySetError> {
        let entries = jwks.get("keys").and_then(Value::as_array);
        let mut first_entries = BTreeMap::new();
        let (mut names, mut closed) = (BTreeMap::new(), BTreeSet::new());
        let mut private_kids = Vec::new();
        for jwk in entries
            .ok_or(KeySetError::NoKeysArray)?
            .filter_map(Value::as_object)
        {
            if is_private(jwk) {
                private_kids.push(jwk.get_str("kid").unwrap_or_default().into());
            }
            let Some(kid) = jwk.get_str("kid") else {
                continue;
            };
            if let Some(name) = jwk.get_str(Self::NAME).filter(|it| !it.trim().is_empty()) {
                names.entry(kid.into()).or_insert_with(|| name.into());
            }
            if jwk.get(Self::CLOSED).is_some_and(is_set) {
                closed.extend(usable_key(jwk));
            }
            match first_entries.entry(kid) {
                Entry::Vacant(place) => drop(place.insert((usable_key(jwk), material(jwk)))),
                Entry::Occupied(first) if first.get().1 == material(jwk) => {}
                Entry::Occupied(_) => return Err(KeySetError::ConflictingKeys(kid.into())),
            }
        }
        let keys = first_entries
            .into_iter()
            .map(|(kid, (key, _))| (kid.into(), key));
        Ok(Self {
            keys: keys.collect(),
            names,
            closed,
            private_kids,
        })
    }

    /// Whose key this is, as the key set says. No signature covers it.
    pub fn name(&self, kid: &str) -> Option<&str> {
        self.names.get(kid).map(String::as_str)
    }

    /// Whether this key's owner has left. What it signed still verifies.
    pub fn is_closed(&self, kid: &str) -> bool {
        let key = self.keys.get(kid).copied().flatten();
        key.is_some_and(|key| self.closed.contains(&key))
    }

    /// Each `kid` in order, with its key if that is a usable Ed25519 key.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, Option<PublicKeyBytes>)> {
        self.keys.iter().map(|(kid, key)| (kid.as_str(), *key))
    }

    /// The `kid` of each entry that held a private key, in the set's order. It is empty for an
    /// entry that has none. The private keys themselves are not kept.
    pub fn private_kids(&self) -> &[String] {
        &self.private_kids
    }
}

impl FromIterator<Jwk> for KeySet {
    /// The first key with a `kid` is the one used.
    fn from_iter<I: IntoIterator<Item = Jwk>>(jwks: I) -> Self {
        let mut keys = BTreeMap::new();
        for Jwk { kid, x } in jwks {
            keys.entry(kid.to_string()).or_insert(Some(x));
        }
        Self {
            keys,
            ..Self::default()
        }
    }
}

impl From<JwkSet> for KeySet {
    fn from(set: JwkSet) -> Self {
        set.keys.into_iter().collect()
    }
}

fn is_set(value: Value<'_>) -> bool {
    !value.is_null() && value.as_bool() != Some(false)
}

fn usable_key(jwk: Object<'_>) -> Option<PublicKeyBytes> {
    let kind = ["kty", "crv", "alg"].map(|name| jwk.get_str(name));
    let is_ed25519 = kind == [KEY_TYPE, CURVE, Algorithm::EdDsa.as_str()].map(Some);
    unpadded(jwk.get_str("x")?)
        .parse()
        .ok()
        .filter(|_| is_ed25519)
}

/// A private key has `d`, and a shared secret `k` (RFC 7518, 6).
fn is_private(jwk: Object<'_>) -> bool {
    jwk.get_str("d").or(jwk.get_str("k")).is_some()
}

/// The numbers that make up a key of any kind (RFC 7518, 6).
fn material(jwk: Object<'_>) -> [Option<&str>; 5] {
    ["x", "y", "n", "e", "k"].map(|name| jwk.get_str(name).map(unpadded))
}

fn unpadded(base64: &str) -> &str {
    base64.strip_suffix('=').unwrap_or(base64)
}
