//! The four parts, and the `substrate_id` that joins them.

use std::fmt;
use std::str::FromStr;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::{LockfileHash, Model, Provider, Sdk};

/// What a model call ran on. It prints as its `substrate_id`.
///
/// Store and compare the parts: two fingerprints can share an id.
///
/// ```
/// use conduct_substrate::{Fingerprint, Sdk};
///
/// let mut ran_on = Fingerprint::new("openai".parse()?, "gpt-5".parse()?);
/// ran_on.sdk = Sdk::from_user_agent("OpenAI/Python 2.8.0");
/// assert_eq!(ran_on.id(), "openai:gpt-5:openai-python@2.8.0");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint {
    /// Who served the call.
    pub provider: Provider,
    /// The model that the request named.
    pub model: Model,
    /// The SDK, if the client named one or was recognized.
    pub sdk: Option<Sdk>,
    /// The hash of the client's lockfile, if the client sent one. It is never inferred.
    pub lockfile_hash: Option<LockfileHash>,
}

/// Why a `substrate_id` does not give one fingerprint.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseIdError {
    /// No fingerprint has this id.
    #[error("this is none of the four forms of a substrate id")]
    Malformed,
    /// Each of these fingerprints has this id. Those with fewer parts come first.
    #[error("this substrate id can be read in {} ways, since a model may hold `:`", .0.len())]
    Ambiguous(Vec<Fingerprint>),
}

impl Fingerprint {
    /// The fingerprint of a call of which nothing more is known.
    pub fn new(provider: Provider, model: Model) -> Self {
        Self {
            provider,
            model,
            sdk: None,
            lockfile_hash: None,
        }
    }

    /// The `substrate_id`.
    pub fn id(&self) -> String {
        self.to_string()
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.provider, self.model)?;
        match (&self.sdk, &self.lockfile_hash) {
            (None, None) => Ok(()),
            (Some(sdk), None) => write!(f, ":{sdk}"),
            (None, Some(hash)) => write!(f, "::{hash}"),
            (Some(sdk), Some(hash)) => write!(f, ":{sdk}:{hash}"),
        }
    }
}

/// Reads a `substrate_id`, if exactly one fingerprint has it.
impl FromStr for Fingerprint {
    type Err = ParseIdError;

    fn from_str(id: &str) -> Result<Self, ParseIdError> {
        let (provider, rest) = id.split_once(':').ok_or(ParseIdError::Malformed)?;
        let provider: Provider = provider.parse().map_err(|_| ParseIdError::Malformed)?;
        let reading = |model: &str, sdk, lockfile_hash| {
            Some(Fingerprint {
                sdk,
                lockfile_hash,
                ..Self::new(provider.clone(), model.parse().ok()?)
            })
        };
        let with_sdk = || {
            let (model, sdk) = rest.rsplit_once(':')?;
            reading(model, Some(sdk.parse().ok()?), None)
        };
        let with_hash = || {
            let (rest, hash) = rest.rsplit_once(':')?;
            let (model, sdk) = rest.rsplit_once(':')?;
            let sdk = (!sdk.is_empty()).then(|| sdk.parse()).transpose().ok()?;
            reading(model, sdk, Some(LockfileHash::from_slot(hash)?))
        };

        let readings = [reading(rest, None, None), with_sdk(), with_hash()];
        let mut readings: Vec<_> = readings.into_iter().flatten().collect();
        if readings.len() > 1 {
            return Err(ParseIdError::Ambiguous(readings));
        }
        readings.pop().ok_or(ParseIdError::Malformed)
    }
}

/// The five members that a checkpoint carries.
impl Serialize for Fingerprint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut members = serializer.serialize_struct("Fingerprint", 5)?;
        members.serialize_field("provider", &self.provider)?;
        members.serialize_field("model", &self.model)?;
        members.serialize_field("sdk_version", &self.sdk)?;
        members.serialize_field("lockfile_hash", &self.lockfile_hash)?;
        members.serialize_field("substrate_id", &self.id())?;
        members.end()
    }
}
