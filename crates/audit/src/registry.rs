//! How each package registry compares names and versions.

use std::borrow::Cow;

use conduct_events::checkout::Ecosystem;

pub(crate) trait RegistryRules {
    /// The spelling that all names of one package share.
    fn normalize(self, name: &str) -> Cow<'_, str>;

    /// Whether the registry could hold a package of this name.
    fn allows(self, name: &str) -> bool;

    /// The release that `text` names, if it names exactly one.
    ///
    /// What follows a `+` labels a build of a release, and is dropped: `2.1.0+cpu` is `2.1.0`.
    fn version(self, text: &str) -> Option<Version>;
}

impl RegistryRules for Ecosystem {
    fn normalize(self, name: &str) -> Cow<'_, str> {
        let separators: &[char] = match self {
            Self::Npm => &[],
            // PEP 503.
            Self::PyPi => &['-', '_', '.'],
            Self::Cargo => &['-', '_'],
        };
        if name.contains(separators) {
            let words = name.split(separators).filter(|word| !word.is_empty());
            let joined = words.collect::<Vec<_>>().join("-");
            joined.to_ascii_lowercase().into()
        } else if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            name.to_ascii_lowercase().into()
        } else {
            name.into()
        }
    }

    fn allows(self, name: &str) -> bool {
        let is_word = |word: &str| {
            !word.is_empty()
                && word.chars().all(|c| {
                    c.is_ascii_alphanumeric()
                        || matches!(c, '-' | '_')
                        || (c == '.' && self != Self::Cargo)
                })
        };
        match name.strip_prefix('@').and_then(|rest| rest.split_once('/')) {
            Some((scope, name)) => self == Self::Npm && is_word(scope) && is_word(name),
            None => is_word(name),
        }
    }

    fn version(self, text: &str) -> Option<Version> {
        let text = text.trim();
        if self == Self::PyPi {
            let version: pep440_rs::Version = text.parse().ok()?;
            return Some(Version::Pep440(version.without_local()));
        }
        let mut version = semver::Version::parse(text.strip_prefix('v').unwrap_or(text)).ok()?;
        version.build = semver::BuildMetadata::EMPTY;
        Some(Version::Semantic(version))
    }
}

/// A release, ordered among those of its ecosystem.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    Semantic(semver::Version),
    Pep440(pep440_rs::Version),
}

/// Splits `name@rest` at the first `@` that does not open an npm scope.
pub(crate) fn split_name(text: &str) -> (&str, Option<&str>) {
    match text.match_indices('@').find(|&(at, _)| at > 0) {
        Some((at, _)) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}
