//! `conduct key`.

mod close;
mod jwks;
mod list;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use conduct_keyring::{Activation, Keyring};
use conduct_record_model::Id;
use conduct_signer::{PrivateKey, PublicKey};
use zeroize::Zeroizing;

use crate::status::Status;
use crate::{input, keys, output};

/// Far above any key file, text dump and certificates included.
const MAX_KEY_BYTES: u64 = 1 << 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Make the first signing key, and print its id
    New,
    /// List the keys and their states
    List(list::Args),
    /// Make a new signing key and retire the current one, whose records still verify
    Rotate,
    /// Mark a key as compromised, so that its records no longer verify
    Revoke {
        /// The key's id
        // One thumbprint in 64 starts with a hyphen.
        #[arg(allow_hyphen_values = true)]
        kid: Id,
    },
    /// Sign with an existing Ed25519 key from now on, and retire the current one
    Import {
        /// A PKCS#8 PEM file or a private JWK, or - for standard input
        file: PathBuf,
        /// The key's id [default: the JWK's kid, else the key's thumbprint]
        #[arg(long, allow_hyphen_values = true)]
        kid: Option<Id>,
    },
    /// Print the public key set that verifiers need
    Jwks(jwks::Args),
    /// Close the keys of someone who leaves: merged bundles still verify, open pull requests fail
    Close(close::Args),
}

pub fn run(args: &Args) -> Result<Status> {
    match &args.command {
        Command::New => new(&keys::stored()?),
        Command::List(args) => list::run(args),
        Command::Rotate => rotate(&keys::stored()?),
        Command::Revoke { kid } => revoke(&keys::stored()?, kid),
        Command::Import { file, kid } => import(&keys::stored()?, file, kid.as_ref()),
        Command::Jwks(args) => jwks::run(args),
        Command::Close(args) => close::run(args),
    }?;
    Ok(Status::Success)
}

fn new(keyring: &Keyring) -> Result<()> {
    let key = keyring.create().map_err(keys::with_advice)?;
    keys::note_new_key(keyring, &key);
    print_active(&key)
}

fn rotate(keyring: &Keyring) -> Result<()> {
    let change = keyring.rotate().map_err(keys::with_advice)?;
    keys::note_new_key(keyring, &change.active);
    report(&change)
}

fn revoke(keyring: &Keyring, kid: &Id) -> Result<()> {
    let replacement = keyring.revoke(kid).map_err(keys::with_advice)?;
    output::note(format_args!(
        "revoked key {kid}; take it out of each key set that you have published, \
         with `conduct key jwks --merge FILE`"
    ));
    replacement.map_or(Ok(()), |key| {
        keys::note_new_key(keyring, &key);
        print_active(&key)
    })
}

fn import(keyring: &Keyring, file: &Path, kid: Option<&Id>) -> Result<()> {
    let cannot_import = || format!("cannot import {}", input::name(file));
    let bytes = Zeroizing::new(input::read_bytes(file, MAX_KEY_BYTES).with_context(cannot_import)?);
    let text = Zeroizing::new(String::from(
        input::decode(&bytes).with_context(cannot_import)?,
    ));
    let mut key = PrivateKey::parse(&text).with_context(cannot_import)?;
    if let Some(kid) = kid {
        key = key.with_id(kid.clone());
    }
    let change = keyring.import(&key)?;
    let (id, dir) = (change.active.id(), keyring.dir().display());
    output::note(format_args!("imported signing key {id} into {dir}"));
    report(&change)
}

fn report(change: &Activation) -> Result<()> {
    if let Some(retired) = &change.replaced {
        output::note(format_args!(
            "retired key {}; verifiers need the new key set, from `conduct key jwks`",
            retired.id()
        ));
    }
    print_active(&change.active)
}

fn print_active(key: &PublicKey) -> Result<()> {
    if env::var_os(keys::VARIABLE).is_some() {
        let variable = keys::VARIABLE;
        output::note(format_args!("{variable} is set, and signs in its place"));
    }
    output::print(format_args!("{}\n", key.id()))
}
