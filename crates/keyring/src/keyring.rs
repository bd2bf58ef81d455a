//! Using and changing the keys in a folder.

use std::path::{Path, PathBuf};

use conduct_record_model::{Id, Time};
use conduct_signer::{ActivateError, KeyStates, PrivateKey, PublicKey, Signer};
use zeroize::Zeroizing;

use crate::Error;
use crate::folder::{KeyFolder, Locked};

/// A handle on a folder of keys. Each call reads the folder afresh, so a server that holds one
/// sees a rotation at once. Only a change creates the folder.
///
/// ```
/// let home = tempfile::tempdir()?;
/// let keyring = conduct_keyring::Keyring::at(home.path());
/// let key = keyring.create()?;
/// assert_eq!(keyring.published(None)?, [key]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Keyring {
    folder: KeyFolder,
    supplied: Option<PrivateKey>,
}

/// The active key before and after a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activation {
    /// The key that signs from now on.
    pub active: PublicKey,
    /// The key that signed until now, if that was another one.
    pub replaced: Option<PublicKey>,
}

impl Keyring {
    /// The keyring in `dir`.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self {
            folder: KeyFolder { path: dir.into() },
            supplied: None,
        }
    }

    /// Signs with `key`, such as a CI secret, in place of the active key. It is published with the
    /// others and never written down. If the folder has it as compromised, it is refused.
    #[must_use]
    pub fn with_supplied_key(mut self, key: PrivateKey) -> Self {
        self.supplied = Some(key);
        self
    }

    /// The key given to [`with_supplied_key`](Self::with_supplied_key).
    pub fn supplied_key(&self) -> Option<&PublicKey> {
        self.supplied.as_ref().map(PrivateKey::public_key)
    }

    /// The folder.
    pub fn dir(&self) -> &Path {
        &self.folder.path
    }

    /// Where the private half of `key` is kept.
    pub fn key_file(&self, key: &PublicKey) -> PathBuf {
        self.folder.key_file(key)
    }

    /// The keys in the folder, with their states. This reads no secret.
    pub fn states(&self) -> Result<KeyStates, Error> {
        self.folder.tidy();
        self.folder.read_index()
    }

    /// Every key that is not compromised, less those retired before `retired_since`.
    pub fn published(&self, retired_since: Option<&Time>) -> Result<Vec<PublicKey>, Error> {
        let states = self.states()?;
        let mut keys: Vec<_> = states.published(retired_since).cloned().collect();
        if let Some(key) = self.supplied_key().filter(|key| !keys.contains(key)) {
            match states.admit(key) {
                Ok(_) => keys.push(key.clone()),
                Err(ActivateError::Compromised(_)) => {}
                Err(clash) => return Err(clash.into()),
            }
        }
        Ok(keys)
    }

    /// A signer for the key that signs now. It knows which keys are published and which revoked.
    pub fn signer(&self) -> Result<Signer, Error> {
        let states = self.states()?;
        let signer = match (&self.supplied, states.active()) {
            (Some(key), _) => states.admit(key.public_key()).map(|_| key.signer())?,
            (None, Some(active)) => self.folder.read_key(active)?.signer(),
            (None, None) => return Err(Error::NoKey(self.dir().to_owned())),
        };
        let signer = signer.with_published(states.published(None).cloned());
        Ok(signer.with_revoked(states.compromised().map(|key| key.id().clone())))
    }

    /// Makes the first key. Of several callers at once, one succeeds and the others get
    /// [`Error::HasKey`].
    pub fn create(&self) -> Result<PublicKey, Error> {
        let (locked, states) = self.begin()?;
        if let Some(active) = states.active() {
            return Err(Error::HasKey(active.id().clone()));
        }
        Ok(activate(&locked, states, &generate()?)?.active)
    }

    /// Makes a new active key, and retires the one before it.
    pub fn rotate(&self) -> Result<Activation, Error> {
        let (locked, states) = self.begin()?;
        if states.active().is_none() {
            return Err(Error::NoKey(self.dir().to_owned()));
        }
        activate(&locked, states, &generate()?)
    }

    /// Makes `key` the active one, and retires the one before it.
    pub fn import(&self, key: &PrivateKey) -> Result<Activation, Error> {
        let (locked, states) = self.begin()?;
        activate(&locked, states, key)
    }

    /// Marks a key as compromised. If it was the active one, gives the new key that replaces it.
    pub fn revoke(&self, id: &Id) -> Result<Option<PublicKey>, Error> {
        let (locked, mut states) = self.begin()?;
        states.revoke(id, &now()?)?;
        if states.active().is_some() {
            return locked.write_index(&states).map(|()| None);
        }
        Ok(Some(activate(&locked, states, &generate()?)?.active))
    }

    fn begin(&self) -> Result<(Locked<'_>, KeyStates), Error> {
        let locked = self.folder.lock()?;
        Ok((locked, self.states()?))
    }
}

fn activate(locked: &Locked, mut states: KeyStates, key: &PrivateKey) -> Result<Activation, Error> {
    let active = key.public_key().clone();
    let replaced = states.active().filter(|before| **before != active).cloned();
    states.activate(&active, &now()?)?;
    locked.write_key(key)?;
    locked.write_index(&states)?;
    Ok(Activation { active, replaced })
}

fn generate() -> Result<PrivateKey, Error> {
    let mut seed = Zeroizing::new([0; 32]);
    getrandom::fill(&mut *seed).map_err(Error::Random)?;
    Ok(PrivateKey::from_seed(&seed))
}

fn now() -> Result<Time, Error> {
    Time::from_unix_millis(jiff::Timestamp::now().as_millisecond()).map_err(|_| Error::Clock)
}
