//! Saying in a key set whose a key is, and that its owner has left.
//!
//! Both are members of the key's entry, which a verifier that does not know them ignores.

use conduct_record_model::{KeySet, Time};

use super::merge::{KeyFile, MergeError};
use super::public::PublicKey;

/// A key set after [`name_keys`] or [`close_keys`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marked {
    /// Its text.
    pub text: String,
    /// The id of each key whose entry changed.
    pub changed: Vec<String>,
}

/// Writes `name` beside each of `keys` in the key set in `text`.
pub fn name_keys(text: &str, keys: &[PublicKey], name: &str) -> Result<Marked, MergeError> {
    mark(text, KeySet::NAME, name, |set, kid| {
        keys.iter().any(|key| key.id().as_str() == kid) && set.name(kid) != Some(name)
    })
}

/// Closes the keys with these ids, as of `now`. One that is closed already keeps its time.
pub fn close_keys(text: &str, kids: &[&str], now: &Time) -> Result<Marked, MergeError> {
    mark(text, KeySet::CLOSED, now.as_str(), |set, kid| {
        kids.contains(&kid) && !set.is_closed(kid)
    })
}

/// The id of the key whose id is `who`, or else of each whose name it is, in any letter case.
pub fn keys_of<'k>(keys: &'k KeySet, who: &str) -> Vec<&'k str> {
    let kids = || keys.iter().map(|(kid, _)| kid);
    if let Some(kid) = kids().find(|kid| *kid == who.trim()) {
        return vec![kid];
    }
    let folded = |name: &str| name.trim().to_lowercase();
    let is_named = |kid: &&str| keys.name(kid).map(folded) == Some(folded(who));
    kids().filter(is_named).collect()
}

fn mark(
    text: &str,
    member: &str,
    value: &str,
    is_meant: impl Fn(&KeySet, &str) -> bool,
) -> Result<Marked, MergeError> {
    let mut file = KeyFile::parse(text)?;
    let mut changed = Vec::new();
    for entry in &mut file.entries {
        if let Some(kid) = entry["kid"]
            .as_str()
            .filter(|kid| is_meant(&file.keys, kid))
        {
            changed.push(kid.to_owned());
            entry[member] = value.into();
        }
    }
    let text = file.into_text();
    Ok(Marked { text, changed })
}
