//! How far a log has been read. This is stored in the ledger, so it holds no content and no path.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::time::UNIX_EPOCH;

use conduct_agent_log::LogPosition;
use conduct_ledger::LedgerMoment;
use conduct_record_model::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What was stored under any other version is ignored, and its log is read again from the start.
const VERSION: u32 = 2;

/// Bytes for the ledger to keep, each under a hash.
pub(crate) type Entries = Vec<(Digest, Vec<u8>)>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    /// The file as it was before it was read.
    pub stamp: Stamp,
    pub position: Option<LogPosition>,
    /// The ids of the conversations in it.
    pub conversations: BTreeSet<String>,
    /// The ledger's moment before it was read.
    #[serde(default)]
    pub read_at: LedgerMoment,
}

/// What changes when a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub length: u64,
    /// In nanoseconds since 1970.
    pub modified: Option<u64>,
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        let age = file
            .modified()
            .ok()
            .and_then(|it| it.duration_since(UNIX_EPOCH).ok());
        Self {
            length: file.len(),
            modified: age.and_then(|it| it.as_nanos().try_into().ok()),
        }
    }
}

pub(crate) fn parse<T: DeserializeOwned>(stored: Option<&[u8]>) -> Option<T> {
    let (version, value): (u32, T) = serde_json::from_slice(stored?).ok()?;
    (version == VERSION).then_some(value)
}

pub(crate) fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&(VERSION, value)).unwrap_or_default()
}
