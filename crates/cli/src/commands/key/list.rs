//! `conduct key list`.

use anyhow::Result;
use conduct_keyring::Keyring;
use conduct_record_model::{Id, Time};
use conduct_signer::{KeyEntry, KeyState};
use serde::Serialize;

use crate::{keys, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Print a JSON array, with the file that holds each private key
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct KeyRow<'a> {
    kid: &'a Id,
    state: &'static str,
    since: &'a Time,
    added_at: &'a Time,
    file: String,
}

impl<'a> KeyRow<'a> {
    fn new(keyring: &Keyring, entry: &'a KeyEntry) -> Self {
        let (state, since) = match &entry.state {
            KeyState::Active => ("active", &entry.added_at),
            KeyState::Retired(at) => ("retired", at),
            KeyState::Compromised(at) => ("compromised", at),
        };
        Self {
            kid: entry.key.id(),
            state,
            since,
            added_at: &entry.added_at,
            file: keyring.key_file(&entry.key).display().to_string(),
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let keyring = keys::keyring()?;
    let states = keyring.states()?;
    let entries = states.entries().iter();
    let rows: Vec<_> = entries.map(|entry| KeyRow::new(&keyring, entry)).collect();

    if let Some(key) = keyring.supplied_key() {
        let (variable, id) = (keys::VARIABLE, key.id());
        output::note(format_args!("{variable} is set, so key {id} signs"));
    } else if rows.is_empty() {
        let no_key = conduct_keyring::Error::NoKey(keyring.dir().to_owned());
        output::note(keys::with_advice(no_key));
    }

    if args.json {
        return output::print_json(&rows);
    }
    let width = rows.iter().map(|row| row.kid.as_str().len()).max();
    let width = width.unwrap_or_default();
    output::write(|out| {
        rows.iter().try_for_each(|row| {
            let (kid, state, since) = (row.kid.as_str(), row.state, row.since);
            writeln!(out, "{kid:width$}  {state:11}  {since}")
        })
    })
}
