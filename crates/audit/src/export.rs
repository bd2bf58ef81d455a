//! Checkpoints saved from Mnemom's `GET /v1/agents/{id}/checkpoints`.

use std::collections::BTreeMap;

use conduct_substrate::{Fingerprint, Model, Sdk};
use jiff::Timestamp;
use serde_json::{Deserializer, Value};

use crate::report::{Code, Gap, Moment};

/// The checkpoints of any number of exported pages, each once.
#[derive(Debug, Default)]
pub struct Exports {
    pub(crate) checkpoints: BTreeMap<String, Exported>,
    /// For each agent: how many checkpoints its pages say there are, and how many they held.
    agents: BTreeMap<Option<String>, (u64, u64)>,
}

#[derive(Debug)]
pub(crate) struct Exported {
    pub(crate) session_id: Option<String>,
    pub(crate) time: Moment,
    pub(crate) fingerprint: Fingerprint,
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

impl Exports {
    /// Adds a file: a page, an array of pages, or pages one after another.
    pub fn add(&mut self, text: &str) -> Result<(), ExportError> {
        if text.trim().is_empty() {
            return Err(ExportError::NotAPage);
        }
        for value in Deserializer::from_str(text).into_iter() {
            match value.map_err(|error| ExportError::Syntax(error.line()))? {
                Value::Array(pages) => pages.iter().try_for_each(|page| self.add_page(page))?,
                page => self.add_page(&page)?,
            }
        }
        Ok(())
    }

    fn add_page(&mut self, page: &Value) -> Result<(), ExportError> {
        let rows = page["checkpoints"]
            .as_array()
            .ok_or(ExportError::NotAPage)?;
        for (position, row) in (1..).zip(rows) {
            let (id, exported) =
                read(row).map_err(|member| ExportError::Member { position, member })?;
            let agent = row["agent_id"].as_str().map(str::to_owned);
            let (total, held) = self.agents.entry(agent).or_default();
            *total = page["total"].as_u64().unwrap_or_default().max(*total);
            match self.checkpoints.get(id) {
                Some(earlier) if earlier.fingerprint == exported.fingerprint => {}
                Some(_) => return Err(ExportError::Conflict(id.to_owned())),
                None => {
                    self.checkpoints.insert(id.to_owned(), exported);
                    *held += 1;
                }
            }
        }
        Ok(())
    }

    /// The pages that were left out. The endpoint gives 20 checkpoints unless asked for more.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = Gap> {
        let short = self.agents.iter().filter(|(_, (total, held))| held < total);
        short.map(|(agent, (total, held))| {
            let agent = agent.as_deref().unwrap_or("the agent");
            let message = format!("the exports hold {held} of the {total} checkpoints of {agent}");
            Gap {
                cause: Code::NotExported.because(message),
                checkpoints: total - held,
                conversation: None,
                ids: Vec::new(),
            }
        })
    }
}

/// A checkpoint and its id, or the name of the member that is wrong.
fn read(row: &Value) -> Result<(&str, Exported), &'static str> {
    let optional = |name| match &row[name] {
        Value::Null => Ok(None),
        value => value.as_str().map(Some).ok_or(name),
    };
    let required = |name| optional(name)?.ok_or(name);
    let hash = optional("lockfile_hash")?.map(str::parse).transpose();
    let time = required("timestamp")?.parse::<Timestamp>();
    let exported = Exported {
        session_id: optional("session_id")?.map(str::to_owned),
        time: Moment(time.map_err(|_| "timestamp")?.as_millisecond()),
        fingerprint: Fingerprint {
            provider: required("provider")?.parse().map_err(|_| "provider")?,
            model: Model::shaped(required("model")?).ok_or("model")?,
            sdk: optional("sdk_version")?.and_then(Sdk::from_header),
            lockfile_hash: hash.map_err(|_| "lockfile_hash")?,
        },
    };
    Ok((required("checkpoint_id")?, exported))
}
