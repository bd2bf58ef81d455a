//! `keyring.json`: every key's public half and state. It holds no secret.

use std::path::Path;

use conduct_record_model::{Id, Time};
use conduct_signer::{KeyEntry, KeyState, KeyStates, PublicKey};
use serde::{Deserialize, Serialize};

use crate::Error;

const VERSION: u64 = 1;

/// The one member that every version has.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Deserialize)]
struct Index {
    keys: Vec<StoredKey>,
}

#[derive(Serialize, Deserialize)]
struct StoredKey {
    kid: Id,
    /// In hex, as in the key file's name.
    public_key: String,
    added_at: Time,
    #[serde(flatten)]
    state: StoredState,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "state", content = "since", rename_all = "lowercase")]
enum StoredState {
    Active,
    Retired(Time),
    Compromised(Time),
}

pub fn decode(bytes: &[u8], path: &Path) -> Result<KeyStates, Error> {
    let damaged = || Error::DamagedIndex(path.to_owned());
    let Versioned { version } = serde_json::from_slice(bytes).map_err(|_| damaged())?;
    if version > VERSION {
        let path = path.to_owned();
        return Err(Error::NewerVersion { path, version });
    }
    let Index { keys } = serde_json::from_slice(bytes).map_err(|_| damaged())?;
    let entries: Option<_> = keys.into_iter().map(StoredKey::decode).collect();
    let states = entries.and_then(KeyStates::from_entries);
    states.ok_or_else(damaged)
}

pub fn encode(states: &KeyStates) -> String {
    let keys: Vec<_> = states.entries().iter().map(StoredKey::encode).collect();
    let index = serde_json::json!({ "version": VERSION, "keys": keys });
    format!("{index:#}\n")
}

impl StoredKey {
    fn decode(self) -> Option<KeyEntry> {
        let bytes = const_hex::decode_to_array(self.public_key).ok()?;
        Some(KeyEntry {
            key: PublicKey::from_bytes(bytes).with_id(self.kid),
            added_at: self.added_at,
            state: match self.state {
                StoredState::Active => KeyState::Active,
                StoredState::Retired(at) => KeyState::Retired(at),
                StoredState::Compromised(at) => KeyState::Compromised(at),
            },
        })
    }

    fn encode(entry: &KeyEntry) -> Self {
        Self {
            kid: entry.key.id().clone(),
            public_key: const_hex::encode(entry.key.as_bytes()),
            added_at: entry.added_at.clone(),
            state: match entry.state.clone() {
                KeyState::Active => StoredState::Active,
                KeyState::Retired(at) => StoredState::Retired(at),
                KeyState::Compromised(at) => StoredState::Compromised(at),
            },
        }
    }
}
