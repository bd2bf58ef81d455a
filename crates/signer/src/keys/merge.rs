//! Updating a key set that holds other people's keys too.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use conduct_record_model::keys::KeySetError;
use conduct_record_model::{self as model, Id, KeySet};
use serde_json::{Value, json};

use super::public::{PublicKey, key_set_text, parse_x};

/// Room for some 4,000 keys.
const MAX_BYTES: usize = 1 << 20;

/// A key set after [`merge_key_set`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merged {
    /// Its text.
    pub text: String,
    /// How many of our keys it lacked.
    pub added: usize,
    /// How many of its entries held a compromised key.
    pub dropped: usize,
}

/// Why a key set cannot be updated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// A verifier would refuse the text.
    #[error(transparent)]
    NotAKeySet(#[from] KeySetError),
    /// It nests too deep to be written back.
    #[error("it nests too deep")]
    TooDeep,
    /// It is far larger than any team's.
    #[error("it is larger than the limit of {MAX_BYTES} bytes")]
    TooLarge,
    /// An entry has the id of one of our keys, and is not that key.
    #[error("it has a different key with the id {0}; remove that entry if it is stale")]
    IdTaken(Id),
}

/// A key set that is being changed, with all that other tools have put in it.
pub(super) struct KeyFile {
    /// As it was read.
    pub(super) keys: KeySet,
    pub(super) entries: Vec<Value>,
    rest: Value,
}

impl KeyFile {
    pub(super) fn parse(text: &str) -> Result<Self, MergeError> {
        if text.len() > MAX_BYTES {
            return Err(MergeError::TooLarge);
        }
        let is_blank = text.trim().is_empty();
        let text = if is_blank { r#"{"keys":[]}"# } else { text };
        let keys = KeySet::parse(text)?;
        let mut rest: Value = serde_json::from_str(text).map_err(|_| MergeError::TooDeep)?;
        let entries = match rest["keys"].take() {
            Value::Array(entries) => entries,
            _ => Vec::new(),
        };
        Ok(Self {
            keys,
            entries,
            rest,
        })
    }

    pub(super) fn into_text(mut self) -> String {
        self.rest["keys"] = self.entries.into();
        key_set_text(self.rest)
    }
}

/// Adds `ours` to the key set in `text`, drops `compromised` under whatever ids it has them, and
/// keeps everything else. Blank text is a set with no keys.
pub fn merge_key_set(
    text: &str,
    ours: &[PublicKey],
    compromised: &[PublicKey],
) -> Result<Merged, MergeError> {
    let mut file = KeyFile::parse(text)?;
    let known: BTreeMap<_, _> = file.keys.iter().collect();
    let entries = &mut file.entries;

    let compromised: BTreeSet<_> = compromised.iter().map(|key| key.0.x).collect();
    let before = entries.len();
    entries.retain(|entry| x_of(entry).is_none_or(|x| !compromised.contains(&x)));
    let dropped = before - entries.len();

    // A verifier uses the first entry with a `kid`, so that one is collected last.
    let indexed = entries.iter().enumerate().rev();
    let places = indexed.filter_map(|(at, entry)| Some((entry["kid"].as_str()?.to_owned(), at)));
    let places: BTreeMap<_, _> = places.collect();

    let mut added = 0;
    for PublicKey(jwk) in ours {
        let kid = jwk.kid.as_str();
        match places.get(kid) {
            None => entries.push(json!(jwk)),
            Some(&at) if x_of(&entries[at]) != Some(jwk.x) => {
                return Err(MergeError::IdTaken(jwk.kid.clone()));
            }
            Some(_) if known.get(kid) == Some(&Some(jwk.x)) => continue,
            // Other tools often leave out `alg`, which a verifier needs.
            Some(&at) => {
                let old = mem::replace(&mut entries[at], json!(jwk));
                for member in [KeySet::NAME, KeySet::CLOSED] {
                    if let Some(value) = old.get(member) {
                        entries[at][member] = value.clone();
                    }
                }
            }
        }
        added += 1;
    }

    Ok(Merged {
        text: file.into_text(),
        added,
        dropped,
    })
}

fn x_of(entry: &Value) -> Option<model::keys::PublicKeyBytes> {
    parse_x(entry["x"].as_str()?)
}
