//! What reading a log comes to.

use std::collections::HashSet;

use conduct_events::{Conversation, Event, EventId, EventKind};
use jiff::Timestamp;

use crate::CommitClaim;

/// What a log holds, without its content.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// Its events, in order. One may be there twice, and the ledger then stores it once.
    pub events: Vec<Event>,
    /// The commits that it shows being made.
    pub claims: Vec<CommitClaim>,
    /// What gave no event, though it might have been expected to.
    pub skipped: Skipped,
}

/// Counts of what gave no event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// Lines that are not JSON, or lack what their type should have.
    pub damaged_lines: usize,
    /// The first of those.
    pub first_damage: Option<Damage>,
    /// Last lines that the agent has not finished writing.
    pub unfinished_lines: usize,
    /// Lines that a fork copied from the conversation that it began as.
    pub replayed_lines: usize,
    /// Git commands that were told not to print the commit that they made.
    pub quiet_commits: usize,
}

/// What is wrong with a line, and its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    /// It was torn, or something else wrote it.
    #[error("line {0} is not a JSON object")]
    NotJson(u64),
    /// The agent's format may have changed.
    #[error(
        "line {0} lacks a member or has one of another type, such as a count that is no integer"
    )]
    Misshapen(u64),
}

/// A line of a type that is read, which cannot be.
#[derive(Debug)]
pub(crate) struct Damaged;

impl Reading {
    pub(crate) fn add(
        &mut self,
        conversation: &Conversation,
        id: EventId,
        at: Timestamp,
        kind: EventKind,
    ) {
        let conversation = conversation.clone();
        self.events.push(Event {
            conversation,
            id,
            at,
            kind,
        });
    }

    /// Whether the tokens of any call are known.
    pub(crate) fn has_usage(&self) -> bool {
        let mut kinds = self.events.iter().map(|event| &event.kind);
        kinds.any(|kind| matches!(kind, EventKind::Call(call) if call.tokens.usage().is_some()))
    }

    /// The conversations that its events are in, in order of first mention.
    pub(crate) fn conversations(&self) -> impl Iterator<Item = &Conversation> {
        let runs = self
            .events
            .chunk_by(|a, b| a.conversation == b.conversation);
        let mut seen = HashSet::new();
        runs.map(|run| &run[0].conversation)
            .filter(move |it| seen.insert(*it))
    }
}

/// The time on a line.
pub(crate) fn time(text: Option<&str>) -> Result<Timestamp, Damaged> {
    let time = text.and_then(|text| text.parse::<Timestamp>().ok());
    time.filter(|time| *time >= Timestamp::UNIX_EPOCH)
        .ok_or(Damaged)
}
