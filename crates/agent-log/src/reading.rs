//! What reading a log comes to.

use std::collections::HashSet;

use conduct_ledger::{Conversation, Event, EventId, EventKind};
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
    /// The number of the first of those.
    pub first_damaged_line: Option<u64>,
    /// Last lines that the agent has not finished writing.
    pub unfinished_lines: usize,
    /// Lines that a fork copied from the conversation that it began as.
    pub replayed_lines: usize,
    /// Git commands that were told not to print the commit that they made.
    pub quiet_commits: usize,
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
    text.and_then(|text| text.parse().ok()).ok_or(Damaged)
}
