//! Which keys a check trusts. They come from the user, never from the input or from beside it.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use conduct_https::{Uri, without_secrets};
use conduct_verifier::{KeySet, Limits, Verifier};

use crate::{input, keys, mistaken};

const VARIABLE: &str = "CONDUCT_JWKS";
const MAX_FETCHED_BYTES: u64 = 1 << 20;
const FETCH_TIME: Duration = Duration::from_secs(15);

#[derive(Debug, clap::Args)]
pub struct TrustArgs {
    /// The signer's public keys [default: the file that CONDUCT_JWKS names, else your own keys]
    #[arg(long, value_name = "FILE", conflicts_with = "jwks_url")]
    #[allow(clippy::doc_markdown)]
    jwks: Option<PathBuf>,
    /// Fetch the signer's public keys, over https or from loopback
    #[arg(long, value_name = "URL")]
    jwks_url: Option<Uri>,
    /// Refuse a file larger than this
    #[arg(long, value_name = "BYTES", default_value_t = input::MAX_BYTES)]
    pub max_bytes: u64,
    /// Refuse a bundle with more statements than this
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_statements)]
    max_statements: usize,
}

/// The trusted keys, and where they came from.
#[derive(Debug)]
pub struct Trust {
    pub verifier: Verifier,
    /// The line that tells the user which keys these are. It is not escaped.
    pub origin: String,
}

impl TrustArgs {
    /// The key set's file, if the keys come from one.
    pub fn file(&self) -> Option<PathBuf> {
        let from_variable = || env::var_os(VARIABLE).filter(|path| !path.is_empty());
        let file = self
            .jwks
            .clone()
            .or_else(|| from_variable().map(PathBuf::from));
        file.filter(|_| self.jwks_url.is_none())
    }

    pub fn load(&self) -> Result<Trust> {
        let (keys, source) = if let Some(url) = &self.jwks_url {
            let source = without_secrets(url);
            let keys = fetch(url).with_context(|| format!("cannot get keys from {source}"))?;
            (keys, source)
        } else if let Some(file) = self.file() {
            let named_by = self.jwks.as_ref().map_or(" (from CONDUCT_JWKS)", |_| "");
            (
                read(&file, self.max_bytes)?,
                format!("{}{named_by}", input::name(&file)),
            )
        } else {
            let own = keys::public()?.context(
                "no keys to check against: give the signer's key set with --jwks FILE, \
                 --jwks-url URL or CONDUCT_JWKS",
            )?;
            (own, "your own keyring, since no key set was given".into())
        };
        let limits = Limits {
            // The file was held to the limit as it was read. Its text may be longer.
            max_bytes: usize::MAX,
            max_statements: self.max_statements,
            ..Limits::default()
        };
        Ok(Trust {
            verifier: Verifier::new(&keys).with_limits(limits),
            origin: format!("keys: {source}"),
        })
    }
}

/// The key set in a file.
pub fn read(file: &Path, max_bytes: u64) -> Result<KeySet> {
    let is_url = ["http:", "https:"].iter().any(|url| file.starts_with(url));
    ensure!(!is_url, "a key set at a URL is given with --jwks-url");
    input::with_text(file, max_bytes, |text| {
        let keys = KeySet::parse(text).map_err(|error| mistaken::file(error, text));
        keys.with_context(|| format!("cannot use {} as keys", input::name(file)))
    })
}

fn fetch(url: &Uri) -> Result<KeySet> {
    let bytes = conduct_https::get(url, FETCH_TIME, MAX_FETCHED_BYTES)?;
    Ok(KeySet::parse(&input::decode(&bytes)?)?)
}
