//! Updating a key set that holds other people's keys too.

use conduct_record_model::{Id, KeySet, KeySetError};
use serde_json::{Value, json};

use super::public::{PublicKey, key_set_text};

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
    /// An entry has the id of one of our keys, and is not that key.
    #[error("it has a different key with the id {0}; remove that entry if it is stale")]
    IdTaken(Id),
}

/// Adds `ours` to the key set in `text`, drops `compromised` under whatever ids it has them, and
/// keeps everything else. Blank text is a set with no keys.
pub fn merge_key_set(
    text: &str,
    ours: &[PublicKey],
    compromised: &[PublicKey],
) -> Result<Merged, MergeError> {
    let is_blank = text.trim().is_empty();
    let text = if is_blank { r#"{"keys":[]}"# } else { text };
    let known = KeySet::parse(text)?;
    let mut set: Value = serde_json::from_str(text).map_err(|_| MergeError::TooDeep)?;
    let mut entries = match set["keys"].take() {
        Value::Array(entries) => entries,
        _ => Vec::new(),
    };

    let before = entries.len();
    entries.retain(|entry| !compromised.iter().any(|key| holds(entry, key)));
    let dropped = before - entries.len();

    let mut added = 0;
    for key in ours {
        let usable = (key.id().as_str(), Some(key.0.x));
        let has_its_id = |entry: &&mut Value| entry["kid"] == key.id().as_str();
        match entries.iter_mut().find(has_its_id) {
            None => entries.push(json!(key.0)),
            Some(entry) if !holds(entry, key) => return Err(MergeError::IdTaken(key.id().clone())),
            Some(_) if known.iter().any(|held| held == usable) => continue,
            // Other tools often leave out `alg`, which a verifier needs.
            Some(entry) => *entry = json!(key.0),
        }
        added += 1;
    }

    set["keys"] = entries.into();
    Ok(Merged {
        text: key_set_text(set),
        added,
        dropped,
    })
}

fn holds(entry: &Value, key: &PublicKey) -> bool {
    entry["x"].as_str().is_some_and(|x| key.has_x(x))
}
