//! JSON and TOML, with errors that quote nothing.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::packages::{Error, require_at_most};

/// The TOML parser builds a tree, at a kilobyte for each table. A `uv.lock` has a table for each
/// wheel, and reaches these at about 20 MB.
const MAX_TOML_TABLES: usize = 100_000;
const MAX_TOML_TOKENS: usize = 2_000_000;

pub(super) fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Error> {
    serde_json::from_str(text).map_err(|error| Error::Line(error.line()))
}

pub(super) fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    if text.len() > MAX_TOML_TABLES {
        let (mut tokens, mut tables) = (0, 0);
        for token in Source::new(text).lex() {
            tokens += 1;
            tables += usize::from(matches!(
                token.kind(),
                TokenKind::Dot | TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket
            ));
        }
        require_at_most(MAX_TOML_TABLES, "tables and arrays", tables)?;
        require_at_most(MAX_TOML_TOKENS, "tokens", tokens)?;
    }
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        match before.filter(|before| !before.is_empty()) {
            Some(before) => Error::Line(before.split('\n').count()),
            None => Error::Malformed,
        }
    })
}
