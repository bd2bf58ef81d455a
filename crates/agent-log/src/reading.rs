//! What reading a log comes to.

use std::collections::HashSet;
use std::ops::AddAssign;
use std::path::PathBuf;

use conduct_events::{ConversationId, Event, EventId, EventKind};
use conduct_record_model::{ActTuple, Mode, Verdict};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Damage, Damaged};
use crate::totals::Totals;
use crate::work::Work;

/// What a log, or the part of it that is new, says happened.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// Its events, in order. One may be there twice, and the ledger then stores it once.
    pub events: Vec<Event>,
    /// What the agent says that it spent, where that covers calls which have no line of their own.
    pub totals: Vec<Totals>,
    /// Its commands and edits, if they were wanted. This is content.
    pub work: Vec<Work>,
    /// Where it worked, and when. This is content.
    pub stays: Vec<Stay>,
    /// What gave no event, though it might have been expected to.
    pub skipped: Skipped,
    /// Where a later reading can go on.
    pub position: Option<LogPosition>,
    /// Whether it started at the top of the log.
    pub is_whole: bool,
    pub(crate) wants_work: bool,
}

/// A place in a log, in its format's own terms. It holds no content and no path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogPosition(Box<RawValue>);

impl LogPosition {
    pub(crate) fn of(state: &impl Serialize) -> Option<Self> {
        serde_json::value::to_raw_value(state).ok().map(Self)
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.0.get()).ok()
    }
}

/// A stretch of time for which a conversation had one working folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stay {
    /// Whose it is.
    pub conversation: ConversationId,
    /// The folder.
    pub folder: PathBuf,
    /// The time of its earliest line.
    pub first: Timestamp,
    /// The time of its latest.
    pub last: Timestamp,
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
    /// Uses of tools in a form that cannot be read, so that a commit or an edit may be missed.
    pub unread_tool_calls: usize,
    /// Answers without token counts, and counts in a line of an unknown type.
    pub unread_usage: usize,
}

impl Skipped {
    pub(crate) fn add_damage(&mut self, damage: Damage) {
        self.damaged_lines += 1;
        self.first_damage.get_or_insert(damage);
    }
}

impl AddAssign for Skipped {
    fn add_assign(&mut self, more: Self) {
        self.damaged_lines += more.damaged_lines;
        self.first_damage = self.first_damage.or(more.first_damage);
        self.unfinished_lines += more.unfinished_lines;
        self.replayed_lines += more.replayed_lines;
        self.unread_tool_calls += more.unread_tool_calls;
        self.unread_usage += more.unread_usage;
    }
}

impl Reading {
    pub(crate) fn new(wants_work: bool) -> Self {
        Self {
            is_whole: true,
            wants_work,
            ..Self::default()
        }
    }

    /// The conversations that its events are in, in order of first mention.
    pub fn conversations(&self) -> impl Iterator<Item = &ConversationId> {
        let runs = self
            .events
            .chunk_by(|a, b| a.conversation == b.conversation);
        let mut seen = HashSet::new();
        runs.map(|run| &run[0].conversation)
            .filter(move |it| seen.insert(*it))
    }

    pub(crate) fn add(
        &mut self,
        conversation: &ConversationId,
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

    /// Adds the act of refusing a tool. No other conversation has a `tool_use` with this id.
    pub(crate) fn add_refusal(
        &mut self,
        conversation: &ConversationId,
        tool_use: &str,
        tool: Option<&str>,
        at: Timestamp,
    ) {
        let act = ActTuple::new(tool_use, Mode::Enforce, Verdict::Block, tool);
        let id = EventId::global(tool_use);
        self.add(conversation, id, at, EventKind::Act(act));
    }

    pub(crate) fn stay(&mut self, conversation: &ConversationId, folder: &str, at: Timestamp) {
        match self.stays.last_mut() {
            Some(stay)
                if stay.folder.as_os_str() == folder && stay.conversation == *conversation =>
            {
                (stay.first, stay.last) = (stay.first.min(at), stay.last.max(at));
            }
            _ => self.stays.push(Stay {
                conversation: conversation.clone(),
                folder: folder.into(),
                first: at,
                last: at,
            }),
        }
    }

    /// Whether the tokens of any call are known.
    pub(crate) fn has_usage(&self) -> bool {
        let mut kinds = self.events.iter().map(|event| &event.kind);
        kinds.any(|kind| matches!(kind, EventKind::Call(call) if call.tokens.usage().is_some()))
    }
}

/// The time on a line.
pub(crate) fn time(text: Option<&str>) -> Result<Timestamp, Damaged> {
    let time = text.and_then(|text| text.parse::<Timestamp>().ok());
    time.filter(|time| *time >= Timestamp::UNIX_EPOCH)
        .ok_or(Damaged)
}

/// The time that is this many milliseconds after the start of 1970.
pub(crate) fn time_of_millis(millis: i64) -> Result<Timestamp, Damaged> {
    let time = Timestamp::from_millisecond(millis).ok();
    time.filter(|_| millis >= 0).ok_or(Damaged)
}
