//! Which key signs, which ones did, and which may no longer be trusted.

use std::collections::BTreeSet;

use conduct_record_model::{Id, Time};

use super::PublicKey;

/// Where a key is in its life.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyState {
    /// It signs new records.
    Active,
    /// It stopped signing at this time. Its records are still genuine.
    Retired(Time),
    /// It was revoked at this time. Nothing that it signed can be trusted, whenever that was.
    Compromised(Time),
}

/// A public key and its state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyEntry {
    /// The key.
    pub key: PublicKey,
    /// When it was made or imported.
    pub added_at: Time,
    /// Its state.
    pub state: KeyState,
}

impl KeyEntry {
    /// Whether it has been revoked.
    pub fn is_compromised(&self) -> bool {
        matches!(self.state, KeyState::Compromised(_))
    }
}

/// Why a key cannot be the active one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ActivateError {
    /// The key has been revoked, under this id.
    #[error("key {0} was revoked as compromised, and never signs again")]
    Compromised(Id),
    /// A different key has this id.
    #[error("a different key already has the id {0}")]
    IdTaken(Id),
    /// The same key is held under this other id.
    #[error("this key is already held, under the id {0}")]
    HeldAs(Id),
}

/// No key has this id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no key {0}")]
pub struct UnknownKey(pub Id);

/// One owner's public keys, oldest first. At most one is active, and none is ever forgotten.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyStates {
    entries: Vec<KeyEntry>,
}

impl KeyStates {
    /// Takes up stored entries, unless two of them are active or share an id or a key.
    pub fn from_entries(entries: Vec<KeyEntry>) -> Option<Self> {
        let (mut ids, mut keys) = (BTreeSet::new(), BTreeSet::new());
        let is_new = |key: &PublicKey| ids.insert(key.id().clone()) && keys.insert(*key.as_bytes());
        let active = entries.iter().filter(|e| e.state == KeyState::Active);
        let sound = active.count() <= 1 && entries.iter().map(|entry| &entry.key).all(is_new);
        sound.then_some(Self { entries })
    }

    /// Every key.
    pub fn entries(&self) -> &[KeyEntry] {
        &self.entries
    }

    /// The key that signs.
    pub fn active(&self) -> Option<&PublicKey> {
        let mut entries = self.entries.iter();
        let active = entries.find(|entry| entry.state == KeyState::Active)?;
        Some(&active.key)
    }

    /// The keys that have been revoked.
    pub fn compromised(&self) -> impl Iterator<Item = &PublicKey> {
        let entries = self.entries.iter().filter(|entry| entry.is_compromised());
        entries.map(|entry| &entry.key)
    }

    /// The keys to publish: all but the compromised ones, so that rotating makes no genuine record
    /// fail. With `retired_since`, keys retired before then are left out too.
    pub fn published<'a>(
        &'a self,
        retired_since: Option<&'a Time>,
    ) -> impl Iterator<Item = &'a PublicKey> {
        let is_published = move |entry: &&KeyEntry| match &entry.state {
            KeyState::Active => true,
            KeyState::Retired(at) => retired_since.is_none_or(|since| at >= since),
            KeyState::Compromised(_) => false,
        };
        let entries = self.entries.iter().filter(is_published);
        entries.map(|entry| &entry.key)
    }

    /// The entry that holds `key` already, if any, or why `key` may not sign beside these keys.
    pub fn admit(&self, key: &PublicKey) -> Result<Option<&KeyEntry>, ActivateError> {
        let mut entries = self.entries.iter();
        match entries.find(|entry| entry.key.as_bytes() == key.as_bytes()) {
            Some(held) if held.is_compromised() => {
                Err(ActivateError::Compromised(held.key.id().clone()))
            }
            Some(held) if held.key != *key => Err(ActivateError::HeldAs(held.key.id().clone())),
            None if self.entries.iter().any(|entry| entry.key.id() == key.id()) => {
                Err(ActivateError::IdTaken(key.id().clone()))
            }
            held => Ok(held),
        }
    }

    /// Makes `key`, which is new or retired, the active one, and retires the one before it.
    pub fn activate(&mut self, key: &PublicKey, now: &Time) -> Result<(), ActivateError> {
        let is_new = self.admit(key)?.is_none();
        for entry in &mut self.entries {
            if entry.key == *key {
                entry.state = KeyState::Active;
            } else if entry.state == KeyState::Active {
                entry.state = KeyState::Retired(now.clone());
            }
        }
        if is_new {
            self.entries.push(KeyEntry {
                key: key.clone(),
                added_at: now.clone(),
                state: KeyState::Active,
            });
        }
        Ok(())
    }

    /// Marks a key as compromised. If it was the active one, none is active afterwards.
    pub fn revoke(&mut self, id: &Id, now: &Time) -> Result<(), UnknownKey> {
        let entry = self.entries.iter_mut().find(|entry| entry.key.id() == id);
        let entry = entry.ok_or_else(|| UnknownKey(id.clone()))?;
        if !entry.is_compromised() {
            entry.state = KeyState::Compromised(now.clone());
        }
        Ok(())
    }
}
