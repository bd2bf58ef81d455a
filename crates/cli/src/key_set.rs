//! A team's key set, as a file that commands change in place.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use conduct_keyring::{Error, Keyring};
use conduct_record_model::{KeySet, Time};
use conduct_signer::{PublicKey, merge_key_set, name_keys};

use crate::{input, keys, output};

/// The user's public keys, without those retired before `retired_since`. Having none is an error.
pub fn published(keyring: &Keyring, retired_since: Option<&Time>) -> Result<Vec<PublicKey>> {
    let published = keyring.published(retired_since)?;
    if published.is_empty() {
        return Err(keys::with_advice(Error::NoKey(keyring.dir().to_owned())));
    }
    Ok(published)
}

/// A key set after [`merge`].
#[derive(Debug)]
pub struct UpdatedSet {
    /// The old text itself, if nothing changed.
    pub text: String,
    pub added: usize,
    pub dropped: usize,
    pub named: usize,
}

/// Puts `ours` in the key set in `before`, and takes the keyring's compromised keys out.
///
/// `name` goes beside each. Without it, a key that has no name gets that of the user's other keys,
/// or else git's `user.name` as it is in `dir`.
pub fn merge(
    before: &str,
    keyring: &Keyring,
    ours: &[PublicKey],
    name: Option<&str>,
    dir: &Path,
) -> Result<UpdatedSet> {
    let compromised: Vec<_> = keyring.states()?.compromised().cloned().collect();
    let merged = merge_key_set(before, ours, &compromised)?;
    let set = KeySet::parse(&merged.text)?;
    if let Some(key) = ours.iter().rfind(|key| set.is_closed(key.id().as_str())) {
        output::note(format_args!(
            "your key {} is closed there, and stays so",
            key.id()
        ));
    }

    // A key from the environment is a CI job's, whose name is not the user's.
    let mut keys = keyring
        .supplied_key()
        .map_or_else(|| ours.to_vec(), |key| vec![key.clone()]);
    let name = if let Some(name) = name {
        Some(name.to_owned())
    } else {
        let old = KeySet::parse(before).unwrap_or_default();
        let mut known = keys.iter().rev().chain(&compromised);
        let known = known.find_map(|key| old.name(key.id().as_str()));
        keys.retain(|key| set.name(key.id().as_str()).is_none());
        // Keys can be published where there is no git.
        let in_git = || conduct_git::user_name(dir).ok().flatten();
        known.map(String::from).or_else(in_git)
    };
    let named = name.map(|name| name_keys(&merged.text, &keys, &name));
    let (text, named) = named
        .transpose()?
        .map_or((merged.text, 0), |it| (it.text, it.changed.len()));
    let is_changed = merged.added + merged.dropped + named > 0;
    Ok(UpdatedSet {
        text: if is_changed { text } else { before.into() },
        added: merged.added,
        dropped: merged.dropped,
        named,
    })
}

/// The key set in `before`, after a [`merge`] of all the user's keys.
pub fn with_own_keys(before: &str) -> Result<String> {
    let keyring = keys::keyring()?;
    let ours = published(&keyring, None)?;
    Ok(merge(before, &keyring, &ours, None, Path::new("."))?.text)
}

/// Gives `change` the text of `file`, which is empty if there is none, and its folder. Writes what
/// it gives back, if that differs.
pub fn update<T>(
    file: &Path,
    change: impl FnOnce(&str, &Path) -> Result<(String, T)>,
) -> Result<T> {
    let update = || {
        ensure!(!input::is_stdin(file), "a key set to change must be a file");
        // Renaming onto a symbolic link would replace the link.
        let real = fs::canonicalize(file).or_else(|_| std::path::absolute(file))?;
        let dir = real.parent().context("it is not a file")?;
        fs::create_dir_all(dir)?;
        let _turn = wait_for_turn(dir)?;

        let exists = real.try_exists()?;
        let before = exists.then(|| input::read_text(file, input::MAX_BYTES));
        let before = before.transpose()?.unwrap_or_default();
        let (after, outcome) = change(&before, dir)?;
        if after != before {
            replace(dir, &real, &after)?;
        }
        Ok(outcome)
    };
    update().with_context(|| format!("cannot update {}", file.display()))
}

/// Locks the folder, so that two changes at once both count and no lock file is left in a
/// repository. Only Unix can open a folder as a file.
fn wait_for_turn(dir: &Path) -> io::Result<Option<File>> {
    let turn = cfg!(unix).then(|| File::open(dir)).transpose()?;
    turn.iter().try_for_each(File::lock)?;
    Ok(turn)
}

/// Swaps in the new text whole, keeping the file's permissions.
fn replace(dir: &Path, file: &Path, text: &str) -> io::Result<()> {
    // Unlike a default temporary file, this one gets the permissions of any new file.
    let mut staged = tempfile::Builder::new().make_in(dir, |path| File::create_new(path))?;
    staged.write_all(text.as_bytes())?;
    if let Ok(before) = fs::metadata(file) {
        staged.as_file().set_permissions(before.permissions())?;
    }
    staged.as_file().sync_all()?;
    staged.persist(file)?;
    Ok(())
}
