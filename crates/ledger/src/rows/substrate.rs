//! What calls ran on and who made them, stored once for all that share it.

use std::str::FromStr;

use conduct_events::AgentName;
use conduct_substrate::{Fingerprint, Model};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::columns::{short_hash, to_json};
use super::tracked::Tracked;
use crate::error::{Error, Result};
use crate::names;
use crate::store::{Row, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Parts", into = "Parts")]
pub struct Substrate {
    pub fingerprint: Fingerprint,
    /// The model that answered, if that is not the one that was asked for.
    pub served_by: Option<Model>,
    pub agent: Option<AgentName>,
}

/// A [`Substrate`] as text.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    pub provider: String,
    pub model: String,
    pub sdk: Option<String>,
    pub lockfile_hash: Option<String>,
    pub served_by: Option<String>,
    pub agent: Option<String>,
}

impl From<Substrate> for Parts {
    fn from(it: Substrate) -> Self {
        Self {
            provider: it.fingerprint.provider.to_string(),
            model: it.fingerprint.model.to_string(),
            sdk: it.fingerprint.sdk.map(|sdk| sdk.to_string()),
            lockfile_hash: it.fingerprint.lockfile_hash.map(|hash| hash.to_string()),
            served_by: it.served_by.map(|model| model.to_string()),
            agent: it.agent.map(|agent| agent.as_str().into()),
        }
    }
}

impl TryFrom<Parts> for Substrate {
    type Error = String;

    fn try_from(parts: Parts) -> Result<Self, String> {
        fn parse<T: FromStr<Err: ToString>>(text: &str) -> Result<T, String> {
            text.parse().map_err(|error: T::Err| error.to_string())
        }
        Ok(Self {
            fingerprint: Fingerprint {
                provider: parse(&parts.provider)?,
                model: parse(&parts.model)?,
                sdk: parts.sdk.as_deref().map(parse).transpose()?,
                lockfile_hash: parts.lockfile_hash.as_deref().map(parse).transpose()?,
            },
            served_by: parts.served_by.as_deref().map(parse).transpose()?,
            agent: parts.agent.as_deref().map(parse).transpose()?,
        })
    }
}

impl Substrate {
    /// The model that answered, as far as is known.
    pub fn answered(&self) -> &Model {
        self.served_by.as_ref().unwrap_or(&self.fingerprint.model)
    }

    pub fn write(&self, id: i64, values: &mut Vec<Value>) {
        values.extend([id.into(), to_json(self).into()]);
    }

    pub fn read(row: &dyn Row) -> Result<(i64, Self)> {
        Ok((row.int(0)?, row.json(1)?))
    }
}

/// Substrates by their ids, which are hashes: every writer comes to the same one without asking.
#[derive(Clone, Debug, Default)]
pub struct Substrates {
    pub by_id: Tracked<i64, Substrate>,
    ids: HashMap<Substrate, i64>,
}

impl Substrates {
    /// The id of `reported`, less any name that must not be stored.
    pub fn id(&mut self, reported: Substrate) -> i64 {
        if let Some(&id) = self.ids.get(&reported) {
            return id;
        }
        let mut kept = reported.clone();
        kept.fingerprint.model = names::stored_model(&kept.fingerprint.model);
        kept.fingerprint.sdk = kept.fingerprint.sdk.as_ref().map(names::stored_sdk);
        kept.agent = kept.agent.as_ref().map(names::agent);
        let served_by = kept.served_by.as_ref().map(names::stored_model);
        kept.served_by = served_by.filter(|model| *model != kept.fingerprint.model);
        let id = i64::from_le_bytes(short_hash(to_json(&kept)));
        if !self.by_id.knows(id) {
            self.by_id.put(id, kept);
        }
        self.ids.insert(reported, id);
        id
    }

    pub fn get(&self, id: i64) -> Result<&Substrate> {
        let found = self.by_id.get(id);
        found.ok_or_else(|| Error::damaged("a call's substrate is missing"))
    }
}
