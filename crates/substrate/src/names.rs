//! The provider's and the model's names.

use std::str::FromStr;
use std::sync::Arc;

use crate::{LockfileHash, registry};

/// A name that is outside its shape. The message never repeats the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidName {
    /// It is no [`Provider`].
    #[error("a provider is 1 to 64 ASCII letters, digits and `_.-`")]
    Provider,
    /// It is no [`Model`].
    #[error("a model is 1 to 256 ASCII letters, digits and `_.:/@+=~[]-`")]
    Model,
    /// It would make a `substrate_id` show an SDK or a lockfile hash that was never reported.
    #[error("a model cannot end in `:`, or hold the SDK or lockfile slot of a substrate id")]
    ModelWithSlot,
    /// It is no [`Sdk`](crate::Sdk).
    #[error("an SDK is 1 to 128 printable ASCII characters, without `:` or a space at either end")]
    Sdk,
}

/// What each of the three names offers as text.
macro_rules! text {
    ($name:ident) => {
        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.0)
            }
        }
    };
}
pub(crate) use text;

/// Who served a call, such as `anthropic`: 1 to 64 ASCII letters, digits and `_.-`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Provider(Arc<str>);
text!(Provider);

impl FromStr for Provider {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        if !fits(text, 64, allowed) {
            return Err(InvalidName::Provider);
        }
        Ok(Self(text.into()))
    }
}

/// The model that a request named: 1 to 256 ASCII letters, digits and `_.:/@+=~[]-`.
///
/// It may hold `:` and `@`, but nothing that a `substrate_id` would show as a listed SDK or as a
/// lockfile hash.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Model(Arc<str>);
text!(Model);

impl Model {
    pub(crate) const MAX_LEN: usize = 256;

    /// Brings any text into shape: trimmed, cut to length, with `_` for what is not allowed.
    /// Blank text names no model.
    pub fn shaped(text: &str) -> Option<Self> {
        let mut name = shaped(text, Self::MAX_LEN, Self::allows)?;
        if holds_a_slot(&name) {
            name = name.replace(':', "_");
        }
        Some(Self(name.into()))
    }

    fn allows(c: char) -> bool {
        c.is_ascii_alphanumeric() || "_.:/@+=~[]-".contains(c)
    }
}

impl FromStr for Model {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        if !fits(text, Self::MAX_LEN, Self::allows) {
            return Err(InvalidName::Model);
        }
        if holds_a_slot(text) {
            return Err(InvalidName::ModelWithSlot);
        }
        Ok(Self(text.into()))
    }
}

fn holds_a_slot(model: &str) -> bool {
    let is_listed_sdk = |field: &str| {
        let name = field.rsplit_once('@').map(|(name, _)| name);
        name.is_some_and(|name| registry::listed(name).is_some())
    };
    let after_empty_slot = model.rsplit_once("::").map(|(_, last)| last);
    model.ends_with(':')
        || after_empty_slot.and_then(LockfileHash::from_slot).is_some()
        || model.split(':').skip(1).any(is_listed_sdk)
}

pub(crate) fn fits(text: &str, max_len: usize, allows: impl Fn(char) -> bool) -> bool {
    (1..=max_len).contains(&text.len()) && text.chars().all(allows)
}

pub(crate) fn shaped(text: &str, max_len: usize, allows: impl Fn(char) -> bool) -> Option<String> {
    let chars = text.trim().chars().take(max_len);
    let name: String = chars.map(|c| if allows(c) { c } else { '_' }).collect();
    (!name.is_empty()).then_some(name)
}
