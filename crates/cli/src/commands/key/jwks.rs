//! `conduct key jwks`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use conduct_signer::{PublicKey, name_keys};

use crate::{clock, key_set, keys, output};

const LONGEST_NAME: usize = 256;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Leave out keys retired longer ago than this, such as 25h; their records then fail
    #[arg(long, value_name = "DURATION", value_parser = clock::duration)]
    retired_within: Option<Duration>,
    /// Update this key set in place: add our keys, drop our compromised ones, keep the rest
    #[arg(long, value_name = "FILE")]
    merge: Option<PathBuf>,
    /// Whose keys these are [default with --merge: the name that they have there, else git's user.name]
    #[arg(long, value_name = "NAME", value_parser = name, allow_hyphen_values = true)]
    name: Option<String>,
}

fn name(text: &str) -> Result<String> {
    let fits = (1..=LONGEST_NAME).contains(&text.trim().chars().count());
    ensure!(fits, "a name has 1 to {LONGEST_NAME} characters");
    Ok(text.trim().into())
}

pub fn run(args: &Args) -> Result<()> {
    let keyring = keys::keyring()?;
    let retired_since = args.retired_within.map(clock::ago);
    let retired_since = retired_since.map(clock::written).transpose()?;
    let ours = key_set::published(&keyring, retired_since.as_ref())?;
    let name = args.name.as_deref();
    let Some(file) = &args.merge else {
        let text = PublicKey::jwks(&ours);
        let named = name.map(|name| name_keys(&text, &ours, name)).transpose()?;
        return output::print(named.map_or(text, |named| named.text));
    };
    let counts = key_set::update(file, |before, dir| {
        let update = key_set::merge(before, &keyring, &ours, name, dir)?;
        Ok((update.text, [update.added, update.dropped, update.named]))
    })?;
    let file = file.display();
    output::note(match counts {
        [0, 0, 0] => format!("{file} is up to date"),
        [added, dropped, 0] => format!("{file}: {added} added, {dropped} dropped"),
        [added, dropped, named] => {
            format!("{file}: {added} added, {dropped} dropped, {named} named")
        }
    });
    Ok(())
}
