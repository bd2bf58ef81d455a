//! The few things that text and Markdown lay out differently.

use std::fmt::{self, Display, Formatter};

use conduct_verifier::KeySet;

use crate::escape;

/// Where output is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A terminal or a plain file.
    Text,
    /// GitHub's Markdown.
    Markdown,
}

impl Style {
    /// A value from outside, escaped and capped.
    pub fn value(self, text: &str) -> impl Display {
        fmt::from_fn(move |f| match self {
            Self::Text => escape::terminal(text).fmt(f),
            Self::Markdown => escape::markdown(text).fmt(f),
        })
    }

    /// A key's id, with the name that the key set has for it. No signature covers that name.
    pub fn key(self, kid: &str, keys: &KeySet) -> String {
        match keys.name(kid) {
            Some(name) => format!(
                "{} (the key set says: {})",
                self.value(kid),
                self.value(name)
            ),
            None => self.value(kid).to_string(),
        }
    }

    /// Up to `most` values from outside, and how many more there are.
    pub fn values<T: Display>(self, most: usize, values: impl Iterator<Item = T>) -> String {
        first_of(most, values, |value| {
            self.value(&value.to_string()).to_string()
        })
    }

    pub(crate) fn heading(self, f: &mut Formatter<'_>, text: impl Display) -> fmt::Result {
        match self {
            Self::Text => writeln!(f, "\n{text}"),
            Self::Markdown => writeln!(f, "\n### {text}\n"),
        }
    }

    pub(crate) fn row(self, f: &mut Formatter<'_>, label: &str, text: impl Display) -> fmt::Result {
        match self {
            Self::Text => writeln!(f, "  {label:<12}{text}"),
            Self::Markdown => writeln!(f, "- **{label}:** {text}"),
        }
    }

    /// One of several items under a row.
    pub(crate) fn item(self, f: &mut Formatter<'_>, text: impl Display) -> fmt::Result {
        match self {
            Self::Text => writeln!(f, "  {:<12}{text}", ""),
            Self::Markdown => writeln!(f, "  - {text}"),
        }
    }
}

/// Up to `most` items, and how many more there are.
pub(crate) fn first_of<T>(
    most: usize,
    items: impl Iterator<Item = T>,
    show: impl Fn(T) -> String,
) -> String {
    let mut items = items.fuse();
    let shown: Vec<_> = items.by_ref().take(most).map(show).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
