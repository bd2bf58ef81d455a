//! Keyrings in real folders.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use conduct_keyring::Keyring;
use conduct_signer::PrivateKey;
use tempfile::TempDir;

mod files;
mod specification;
mod states;
mod stored;

/// A keyring whose folder does not exist yet.
fn empty() -> (TempDir, Keyring) {
    let home = TempDir::new().unwrap();
    let keyring = Keyring::at(home.path().join("conduct/keys"));
    (home, keyring)
}

fn key(seed: u8) -> PrivateKey {
    PrivateKey::from_seed(&[seed; 32])
}

fn contents(keyring: &Keyring) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(keyring.dir()).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

/// Reads the private half of every key, and gives how many there are.
fn open_every_key(keyring: &Keyring) -> usize {
    let states = keyring.states().unwrap();
    for entry in states.entries() {
        let text = fs::read_to_string(keyring.key_file(&entry.key)).unwrap();
        assert_eq!(PrivateKey::parse(&text).unwrap().public_key(), &entry.key);
    }
    states.entries().len()
}
