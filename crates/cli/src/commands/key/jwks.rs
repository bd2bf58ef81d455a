//! `conduct key jwks`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use conduct_keyring::Error;
use conduct_record_model::Time;
use conduct_signer::{PublicKey, merge_key_set};

use crate::{clock, input, keys, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Leave out keys retired longer ago than this, such as 25h; their records then fail
    #[arg(long, value_name = "DURATION", value_parser = clock::duration)]
    retired_within: Option<Duration>,
    /// Update this key set in place: add our keys, drop our compromised ones, keep the rest
    #[arg(long, value_name = "FILE")]
    merge: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let keyring = keys::keyring()?;
    let retired_since = args.retired_within.map(time_ago).transpose()?;
    let published = keyring.published(retired_since.as_ref())?;
    if published.is_empty() {
        return Err(keys::with_advice(Error::NoKey(keyring.dir().to_owned())));
    }
    let Some(file) = &args.merge else {
        return output::print(PublicKey::jwks(&published));
    };
    let compromised: Vec<_> = keyring.states()?.compromised().cloned().collect();
    merge(file, &published, &compromised)
        .with_context(|| format!("cannot update {}", file.display()))
}

fn time_ago(duration: Duration) -> Result<Time> {
    let then = clock::ago(duration);
    Ok(Time::from_unix_millis(then.as_millisecond())?)
}

fn merge(file: &Path, published: &[PublicKey], compromised: &[PublicKey]) -> Result<()> {
    ensure!(!input::is_stdin(file), "--merge needs a file");
    // Renaming onto a symbolic link would replace the link.
    let real = fs::canonicalize(file).or_else(|_| std::path::absolute(file))?;
    let dir = real.parent().context("it is not a file")?;
    fs::create_dir_all(dir)?;
    let _turn = wait_for_turn(dir)?;

    let exists = real.try_exists()?;
    let before = exists.then(|| input::read_text(file, input::MAX_BYTES));
    let before = before.transpose()?.unwrap_or_default();
    let merged = merge_key_set(&before, published, compromised)?;

    let (name, added, dropped) = (file.display(), merged.added, merged.dropped);
    if added + dropped == 0 {
        output::note(format_args!("{name} is up to date"));
    } else {
        replace(dir, &real, &merged.text)?;
        output::note(format_args!("{name}: {added} added, {dropped} dropped"));
    }
    Ok(())
}

/// Locks the folder, so that two merges at once both count and no lock file is left in a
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
