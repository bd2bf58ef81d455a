//! Naming the wrong files that people give for a bundle or a key set.

use std::error::Error;

use anyhow::anyhow;
use conduct_canonical_json::Document;

/// What `text` is instead, where that says more than the parser's `error`.
pub fn file(error: impl Error + Send + Sync + 'static, text: &str) -> anyhow::Error {
    let text = text.trim();
    let opens_with_a_json_line = || {
        let first_line = text.split_once('\n').map(|(first, _)| first);
        first_line.is_some_and(|line| Document::parse(line).is_ok())
    };
    if text.is_empty() {
        anyhow!("it is empty")
    } else if text.starts_with("-----BEGIN") {
        anyhow!(
            "it is a PEM file; `conduct key import` takes a private key, and `conduct key jwks` prints the key set"
        )
    } else if opens_with_a_json_line() {
        anyhow!(
            "{error}; if this is an agent log or an event file, `conduct record` makes a bundle of it"
        )
    } else {
        error.into()
    }
}
