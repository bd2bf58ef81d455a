//! Giving a file its own white space back.

use conduct_record_model::Digest;
use serde::{Deserialize, Serialize};

/// Where a text had white space. Settings can hold secrets, so no copy of them is kept.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spacing {
    /// The text, with a dot for each other character.
    dotted: String,
    digest: String,
}

impl Spacing {
    pub fn of(text: &str) -> Self {
        let dot = |c: char| if c.is_whitespace() { c } else { '.' };
        Self {
            dotted: text.chars().map(dot).collect(),
            digest: Digest::of(text).to_string(),
        }
    }

    /// The first text, if `text` differs from it in white space alone.
    pub fn restore(&self, text: &str) -> Option<String> {
        let mut printed = text.chars().filter(|c| !c.is_whitespace());
        let fill = |c| if c == '.' { printed.next() } else { Some(c) };
        let first: String = self.dotted.chars().map(fill).collect::<Option<_>>()?;
        let is_same = printed.next().is_none() && Digest::of(&first).to_string() == self.digest;
        is_same.then_some(first)
    }
}
