//! The user's own keys: the keyring, or `CONDUCT_SIGNING_KEY`.

use std::env;

use anyhow::{Context, Result, anyhow};
use conduct_keyring::{Error, Keyring};
use conduct_record_model::KeySet;
use conduct_signer::{PrivateKey, PublicKey, Signer};
use zeroize::Zeroizing;

use crate::{home, output};

/// The variable that holds a private key, as PEM or a JWK, to sign with in place of the keyring's.
pub const VARIABLE: &str = "CONDUCT_SIGNING_KEY";

/// The keyring's folder alone.
pub fn stored() -> Result<Keyring> {
    Ok(Keyring::at(home::dir()?.join("keys")))
}

/// The keyring, with the key from [`VARIABLE`] if that is set.
///
/// An empty value is an error. That is what CI gives for a secret that is missing, and signing
/// with some other key would make records that nobody can verify.
pub fn keyring() -> Result<Keyring> {
    let Some(value) = env::var_os(VARIABLE) else {
        return stored();
    };
    let value = Zeroizing::new(value.into_encoded_bytes());
    let text = conduct_canonical_json::decode(&value).unwrap_or_default();
    let key = PrivateKey::parse(&text)
        .with_context(|| format!("{VARIABLE} is set, but not to the text of a private key"))?;
    Ok(stored()?.with_supplied_key(key))
}

/// The signer for a command. Having no key is an error.
pub fn signer() -> Result<Signer> {
    keyring()?.signer().map_err(with_advice)
}

/// The signer for a command. The first use makes a key and says where.
pub fn signer_or_create() -> Result<Signer> {
    let keyring = keyring()?;
    if let Err(Error::NoKey(_)) = keyring.signer() {
        match keyring.create() {
            Ok(key) => note_new_key(&keyring, &key),
            // Another command got there first.
            Err(Error::HasKey(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    keyring.signer().map_err(with_advice)
}

/// The user's own public keys that are not compromised, if there are any.
pub fn public() -> Result<Option<KeySet>> {
    let keys = keyring()?.published(None)?;
    Ok((!keys.is_empty()).then(|| PublicKey::key_set(&keys)))
}

/// Says where a new key is.
pub fn note_new_key(keyring: &Keyring, key: &PublicKey) {
    let (id, dir) = (key.id(), keyring.dir().display());
    output::note(format_args!("made signing key {id} in {dir}"));
}

/// Adds the command that mends `error`, where there is one.
pub fn with_advice(error: Error) -> anyhow::Error {
    let advice = match error {
        Error::NoKey(_) => "make one with `conduct key new`",
        Error::HasKey(_) => "`conduct key rotate` replaces it",
        Error::UnknownKey(_) => "`conduct key list` shows the keys",
        other => return other.into(),
    };
    anyhow!("{error}; {advice}")
}
