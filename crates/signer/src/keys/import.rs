//! Reading private keys that other programs wrote.

use base64ct::{Base64, Base64UrlUnpadded, Encoding};
use ed25519_dalek::SigningKey;
use ed25519_dalek::pkcs8::{self, DecodePrivateKey, spki};
use serde::Deserialize;
use serde::de::IgnoredAny;
use zeroize::Zeroizing;

use super::PrivateKey;
use super::public::parse_x;

/// Why text is not a private key. No variant holds any of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseKeyError {
    /// There is nothing but white space.
    #[error("it is empty")]
    Empty,
    /// It is neither PEM nor JSON.
    #[error("it is neither a PKCS#8 PEM key (BEGIN PRIVATE KEY) nor a private JWK")]
    UnknownFormat,
    /// It is an OpenSSH key.
    #[error("it is an OpenSSH key; make a PKCS#8 one with `openssl genpkey -algorithm ed25519`")]
    OpenSsh,
    /// It is protected by a passphrase.
    #[error("it is encrypted; decrypt it with `openssl pkey -in FILE`")]
    Encrypted,
    /// It has no private half.
    #[error("it is a public key, and signing needs the private one")]
    Public,
    /// It is a key set, or has several PEM keys.
    #[error("it is a set of keys; give one private key alone")]
    Several,
    /// It is for another algorithm.
    #[error("it is not an Ed25519 key")]
    NotEd25519,
    /// The PEM block does not decode.
    #[error("its PEM block is damaged or cut short")]
    MalformedPem,
    /// The JSON does not decode as a JWK.
    #[error("it is not a well-formed JWK (line {line}, column {column})")]
    MalformedJwk {
        /// Counted from 1.
        line: usize,
        /// Counted from 1.
        column: usize,
    },
    /// The JWK's `d` is not a seed.
    #[error("its `d` is not 32 bytes of base64url")]
    MalformedSecret,
    /// The JWK's `x` is not the public half of its `d`.
    #[error("its `x` is not the public half of its `d`")]
    HalvesDiffer,
    /// The JWK's `kid` could not stand in a record.
    #[error("its `kid` is not 1 to 256 letters, digits or characters of `_.:/+=@-`")]
    MalformedKeyId,
}

impl PrivateKey {
    /// Reads an unencrypted PKCS#8 PEM key or a private JWK (RFC 8037). A JWK keeps its `kid`.
    pub fn parse(text: &str) -> Result<Self, ParseKeyError> {
        match text.trim_start().chars().next() {
            None => Err(ParseKeyError::Empty),
            Some('{') => from_jwk(text),
            Some(_) => from_pem(text),
        }
    }
}

fn from_pem(text: &str) -> Result<PrivateKey, ParseKeyError> {
    const BEGIN: &str = "-----BEGIN PRIVATE KEY-----";
    const END: &str = "-----END PRIVATE KEY-----";

    let mut starts = text.match_indices(BEGIN);
    let (start, _) = starts.next().ok_or_else(|| name_other_pem(text))?;
    if starts.next().is_some() {
        return Err(ParseKeyError::Several);
    }

    // OpenSSL prints text around the block, YAML indents it, and a CI secret often has spaces or
    // the two characters `\n` for its line breaks.
    let block = text[start + BEGIN.len()..].split_once(END);
    let (block, _) = block.ok_or(ParseKeyError::MalformedPem)?;
    let lines = block.split("\\n").flat_map(str::split_whitespace);
    let base64 = Zeroizing::new(lines.collect::<Vec<_>>().concat());
    let der = Base64::decode_vec(&base64).map_err(|_| ParseKeyError::MalformedPem)?;
    match SigningKey::from_pkcs8_der(&Zeroizing::new(der)) {
        Ok(key) => Ok(PrivateKey::from_seed(key.as_bytes())),
        Err(pkcs8::Error::PublicKey(spki::Error::OidUnknown { .. })) => {
            Err(ParseKeyError::NotEd25519)
        }
        Err(_) => Err(ParseKeyError::MalformedPem),
    }
}

fn name_other_pem(text: &str) -> ParseKeyError {
    [
        ("BEGIN ENCRYPTED PRIVATE KEY", ParseKeyError::Encrypted),
        ("BEGIN OPENSSH PRIVATE KEY", ParseKeyError::OpenSsh),
        ("BEGIN RSA PRIVATE KEY", ParseKeyError::NotEd25519),
        ("BEGIN EC PRIVATE KEY", ParseKeyError::NotEd25519),
        ("BEGIN PUBLIC KEY", ParseKeyError::Public),
    ]
    .into_iter()
    .find(|(label, _)| text.contains(label))
    .map_or(ParseKeyError::UnknownFormat, |(_, error)| error)
}

#[derive(Deserialize)]
struct PrivateJwk<'a> {
    kty: Option<&'a str>,
    crv: Option<&'a str>,
    /// Borrowed, so that no copy of the secret is left to wipe.
    d: Option<&'a str>,
    x: Option<&'a str>,
    kid: Option<String>,
    keys: Option<IgnoredAny>,
}

fn from_jwk(text: &str) -> Result<PrivateKey, ParseKeyError> {
    let jwk: PrivateJwk = serde_json::from_str(text).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        ParseKeyError::MalformedJwk { line, column }
    })?;
    if jwk.keys.is_some() {
        return Err(ParseKeyError::Several);
    }
    match (jwk.kty, jwk.crv) {
        (Some("OKP"), Some("Ed25519")) => {}
        (Some(_), _) => return Err(ParseKeyError::NotEd25519),
        (None, _) => return Err(ParseKeyError::UnknownFormat),
    }

    let secret = jwk.d.ok_or(ParseKeyError::Public)?.trim_end_matches('=');
    let mut seed = Zeroizing::new([0; 32]);
    if Base64UrlUnpadded::decode(secret, &mut *seed).map(<[u8]>::len) != Ok(32) {
        return Err(ParseKeyError::MalformedSecret);
    }
    let key = PrivateKey::from_seed(&seed);
    if jwk
        .x
        .is_some_and(|x| parse_x(x) != Some(key.public_key().0.x))
    {
        return Err(ParseKeyError::HalvesDiffer);
    }
    match jwk.kid {
        Some(kid) => Ok(key.with_id(kid.parse().map_err(|_| ParseKeyError::MalformedKeyId)?)),
        None => Ok(key),
    }
}
