//! Calls saved from Mnemom's `GET /v1/agents/{id}/checkpoints`, or from a gateway's.

use std::collections::BTreeMap;

use conduct_substrate::{Fingerprint, Model, Sdk};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use crate::pages::{Pages, Shortfall};
use crate::report::{Code, Gap, Moment};

/// The calls of any number of exported pages, each once.
#[derive(Debug, Default)]
pub struct Exports {
    pub(crate) checkpoints: BTreeMap<String, Exported>,
    pages: Pages,
}

#[derive(Debug)]
pub(crate) struct Exported {
    pub(crate) session_id: Option<String>,
    pub(crate) time: Moment,
    pub(crate) fingerprint: Fingerprint,
    position: usize,
}

/// Why text is not an export.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// It is not JSON.
    #[error("line {0} is not JSON")]
    Syntax(usize),
    /// It is JSON of another kind.
    #[error("it is not a page of the form {{\"checkpoints\": […]}}, or a list of pages")]
    NotAPage,
    /// A checkpoint's member is missing or malformed.
    #[error("checkpoint {position} has no valid `{member}`")]
    Member {
        /// Its position in its page, from 1.
        position: usize,
        /// The member.
        member: &'static str,
    },
    /// Two checkpoints have one id and different substrates.
    #[error("checkpoint {0} was already exported with another substrate")]
    Conflict(String),
}

#[derive(Deserialize)]
struct ExportPage<'a> {
    #[serde(borrow)]
    checkpoints: Vec<&'a RawValue>,
    total: Option<u64>,
    limit: Option<u64>,
    offset: Option<u64>,
}

#[derive(Default, Deserialize)]
struct ExportRow<'a> {
    #[serde(borrow)]
    checkpoint_id: Option<&'a RawValue>,
    agent_id: Option<&'a RawValue>,
    session_id: Option<&'a RawValue>,
    timestamp: Option<&'a RawValue>,
    provider: Option<&'a RawValue>,
    model: Option<&'a RawValue>,
    sdk_version: Option<&'a RawValue>,
    lockfile_hash: Option<&'a RawValue>,
}

impl Exports {
    /// Adds a file: a page, an array of pages, or pages one after another.
    pub fn add(&mut self, text: &str) -> Result<(), ExportError> {
        if text.trim().is_empty() {
            return Err(ExportError::NotAPage);
        }
        for value in Deserializer::from_str(text).into_iter::<&RawValue>() {
            let value = value.map_err(|error| ExportError::Syntax(error.line()))?;
            let pages = serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
            pages.into_iter().try_for_each(|page| self.add_page(page))?;
        }
        Ok(())
    }

    fn add_page(&mut self, page: &RawValue) -> Result<(), ExportError> {
        let page: ExportPage =
            serde_json::from_str(page.get()).map_err(|_| ExportError::NotAPage)?;
        let total = page.total.unwrap_or_default();
        if page.checkpoints.is_empty() {
            self.pages.add_empty(total);
        }
        // Pages that were joined or filtered afterwards no longer say where their calls lay.
        let is_as_served = page
            .limit
            .is_some_and(|it| page.checkpoints.len() as u64 <= it);
        let first = page.offset.filter(|_| is_as_served);
        for (position, row) in (1..).zip(page.checkpoints) {
            let row: ExportRow = serde_json::from_str(row.get()).unwrap_or_default();
            let read = row.read(self.checkpoints.len());
            let (id, exported) = read.map_err(|member| ExportError::Member { position, member })?;
            let call = match self.checkpoints.get(&id) {
                Some(earlier) if earlier.fingerprint == exported.fingerprint => earlier.position,
                Some(_) => return Err(ExportError::Conflict(id)),
                None => self.checkpoints.entry(id).or_insert(exported).position,
            };
            let agent = optional(row.agent_id, "agent_id").ok().flatten();
            let offset = first.map(|first| first.saturating_add(position as u64));
            self.pages.add(agent, total, offset, call);
        }
        Ok(())
    }

    /// The pages that were left out. The endpoint gives 20 calls unless asked for more.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = Gap> {
        let shortfalls = self.pages.shortfalls().into_iter();
        shortfalls.map(|Shortfall { agent, held, total }| {
            let agent = agent.unwrap_or("the agent");
            let message = format!("the exports hold {held} of the {total} calls of {agent}");
            Gap::unknown(Code::NotExported.because(message), total - held)
        })
    }
}

impl ExportRow<'_> {
    /// It and its id, or the name of the member that is wrong.
    fn read(&self, position: usize) -> Result<(String, Exported), &'static str> {
        let required = |value, name| optional(value, name)?.ok_or(name);
        let hash = optional(self.lockfile_hash, "lockfile_hash")?;
        let hash = hash.as_deref().map(str::parse).transpose();
        let time = required(self.timestamp, "timestamp")?.parse::<Timestamp>();
        let sdk = optional(self.sdk_version, "sdk_version")?;
        let exported = Exported {
            session_id: optional(self.session_id, "session_id")?,
            time: time.map_err(|_| "timestamp")?.into(),
            fingerprint: Fingerprint {
                provider: (required(self.provider, "provider")?.parse()).map_err(|_| "provider")?,
                model: Model::shaped(&required(self.model, "model")?).ok_or("model")?,
                sdk: sdk.as_deref().and_then(Sdk::from_header),
                lockfile_hash: hash.map_err(|_| "lockfile_hash")?,
            },
            position,
        };
        Ok((required(self.checkpoint_id, "checkpoint_id")?, exported))
    }
}

fn optional(value: Option<&RawValue>, name: &'static str) -> Result<Option<String>, &'static str> {
    let text = value.map(|value| serde_json::from_str(value.get()));
    text.transpose().map_err(|_| name)
}
