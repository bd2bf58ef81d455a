//! The SDK that made a call.

use std::str::FromStr;
use std::sync::Arc;

use crate::names::{self, text};
use crate::{InvalidName, Package, registry, user_agent};

/// An SDK and its version, usually `<package>@<version>`: 1 to 128 printable ASCII characters.
///
/// It never holds `:`, so it cannot pass for the lockfile slot of a `substrate_id`.
///
/// ```
/// let sdk = conduct_substrate::Sdk::from_header("@acme/agent/1.4.0").ok_or("blank")?;
/// assert_eq!((sdk.name(), sdk.version()), ("@acme/agent", Some("1.4.0")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sdk(Arc<str>);
text!(Sdk);

impl Sdk {
    pub(crate) const MAX_LEN: usize = 128;

    /// The SDK of a request, from the values of its `X-Mnemom-Sdk-Version` and `User-Agent`
    /// headers. The first wins unless it is blank.
    pub fn from_request(sdk_version: Option<&str>, user_agent: Option<&str>) -> Option<Self> {
        let declared = sdk_version.and_then(Self::from_header);
        declared.or_else(|| user_agent.and_then(Self::from_user_agent))
    }

    /// Reads a free-form value, as `X-Mnemom-Sdk-Version` carries. It is trimmed and cut to length,
    /// what is not allowed becomes `_`, and `<package>/<version>` becomes `<package>@<version>`.
    /// A blank value names no SDK.
    pub fn from_header(value: &str) -> Option<Self> {
        let shaped = names::shaped(value, Self::MAX_LEN, Self::allows)?;
        let value = shaped.trim_end();
        Some(Self(match split_at_slash(value) {
            Some((package, version)) => format!("{package}@{version}").into(),
            None => value.into(),
        }))
    }

    /// Recognizes one of the seven listed SDKs, by its real `User-Agent` or by its listed name.
    pub fn from_user_agent(user_agent: &str) -> Option<Self> {
        let (name, version) = user_agent::recognize(user_agent)?;
        format!("{name}@{version}").parse().ok()
    }

    /// What comes before the version.
    pub fn name(&self) -> &str {
        split_at_sign(&self.0).map_or(&self.0, |(name, _)| name)
    }

    /// What comes after the `@`, if there is one besides a scope's.
    pub fn version(&self) -> Option<&str> {
        split_at_sign(&self.0).map(|(_, version)| version)
    }

    /// The package that advisories know this SDK as: that of a listed SDK, or an npm package with
    /// a scope. Any other name could be from any registry.
    pub fn package(&self) -> Option<Package<'_>> {
        registry::package(self.name())
    }

    fn allows(c: char) -> bool {
        c == ' ' || (c.is_ascii_graphic() && c != ':')
    }
}

/// Takes a recorded value as it is. [`Sdk::from_header`] is for what a client sent.
impl FromStr for Sdk {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        if !names::fits(text, Self::MAX_LEN, Self::allows) || text.trim() != text {
            return Err(InvalidName::Sdk);
        }
        Ok(Self(text.into()))
    }
}

fn split_at_sign(sdk: &str) -> Option<(&str, &str)> {
    let (name, version) = sdk.rsplit_once('@')?;
    (!name.is_empty() && !version.is_empty()).then_some((name, version))
}

fn split_at_slash(sdk: &str) -> Option<(&str, &str)> {
    let (package, version) = sdk.rsplit_once('/')?;
    let is_scope = package.starts_with('@') && !package.contains('/');
    let has_sign = sdk.rfind('@').is_some_and(|at| at > 0);
    let is_pair = !package.is_empty() && !version.is_empty() && !is_scope && !has_sign;
    is_pair.then_some((package, version))
}
