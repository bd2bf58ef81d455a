//! What is reported beside the logs: an event file, a lockfile and a contract.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use conduct_events::{Conversation, Event};
use conduct_record_model::Digest;
use conduct_substrate::LockfileHash;
use jiff::Timestamp;

use crate::input;

/// Room for some three million events.
const MAX_EVENT_FILE_BYTES: u64 = 1 << 30;

/// Every event of a JSON Lines file, or the first line that is none.
pub fn events(file: &Path, default: Option<&Conversation>) -> Result<Vec<Event>> {
    input::with_text(file, MAX_EVENT_FILE_BYTES, |text| {
        let lines = (1_u64..)
            .zip(text.lines())
            .filter(|(_, line)| !line.trim().is_empty());
        let event = |(number, line)| {
            let event = Event::from_json(line, default);
            event.with_context(|| format!("cannot record {}: line {number}", input::name(file)))
        };
        let events: Result<_> = lines.map(event).collect();
        ensure!(
            events.is_ok() || conduct_agent_log::read(text.as_bytes()).is_err(),
            "cannot record {} as events: it is an agent log, so name it without --events",
            input::name(file)
        );
        events
    })
}

/// The hash of a contract's bytes.
pub fn contract(file: &Path) -> Result<Digest> {
    Ok(Digest::of(input::bytes_to_hash(file)?))
}

/// A lockfile's hash, and the time before which calls cannot have run on it.
#[derive(Clone, Copy)]
pub struct Lockfile {
    pub hash: LockfileHash,
    pub changed: Option<Timestamp>,
}

impl Lockfile {
    pub fn read(file: &Path) -> Result<Self> {
        let no_time = "--lockfile needs a file on disk, to tell when it last changed";
        ensure!(!input::is_stdin(file), no_time);
        let hash = LockfileHash::of(input::bytes_to_hash(file)?);
        // Asked after the reading, so that a change meanwhile marks fewer calls rather than more.
        let metadata = fs::metadata(file)?;
        ensure!(metadata.is_file(), no_time);
        Ok(Self {
            hash,
            changed: Some(metadata.modified()?.try_into()?),
        })
    }
}
