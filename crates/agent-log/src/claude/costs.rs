//! The `cost-state` line that Claude Code writes when its process ends.
//!
//! Its totals are the only trace of a compaction's call, or a title's. They include side agents. A
//! resumed conversation, and a fork too, goes on from the totals that it was started from.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use conduct_events::ConversationId;
use conduct_record_model::Id;
use conduct_substrate::{Model, Sdk};
use jiff::{SignedDuration, Timestamp};
use memchr::memmem;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::line::Entry;
use crate::error::Damaged;
use crate::json::{self, Str};
use crate::lines::Lines;
use crate::reading::{Reading, time, time_of_millis};
use crate::totals::{Spent, Totals};

/// The first version of Claude Code that writes the line.
const FIRST_WITH_TOTALS: Version = Version::new(2, 1, 246);

/// What the lines so far say about the next `cost-state`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Costs {
    /// The time of the latest line.
    pub latest: Option<Timestamp>,
    pub version: Option<Arc<str>>,
    model: Option<Arc<str>>,
    /// The conversation that this one is a fork of.
    parent: Option<Arc<str>>,
    first_call: Option<Timestamp>,
    previous: Option<Arc<State>>,
    /// Whether no line with a time has followed `previous`.
    has_ended: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    /// When the totals were last zero.
    start: i64,
    /// For how many milliseconds processes have run since.
    duration: i64,
    by_model: BTreeMap<String, [u64; 6]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    #[serde(default)]
    start_time: i64,
    total_duration: Option<i64>,
    model_usage: BTreeMap<String, Counts>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    input_tokens: u64,
    output_tokens: u64,
    #[serde(default)]
    cache_read_input_tokens: u64,
    #[serde(default)]
    cache_creation_input_tokens: u64,
    #[serde(default)]
    cache_creation_ephemeral_1h_input_tokens: u64,
    #[serde(default)]
    web_search_requests: u64,
}

impl State {
    fn parse(line: &str) -> Option<Self> {
        let written: Written = json::object(line)?;
        let mut by_model = BTreeMap::new();
        for (name, it) in written.model_usage {
            let long = it.cache_creation_ephemeral_1h_input_tokens;
            let short = it.cache_creation_input_tokens.saturating_sub(long);
            let (read, searches) = (it.cache_read_input_tokens, it.web_search_requests);
            let counts = [
                it.input_tokens,
                read,
                short,
                long,
                it.output_tokens,
                searches,
            ];
            // `[1m]` after a name asks for the long context.
            let model = name.split('[').next().and_then(Model::shaped);
            let model = model.map_or("unknown".into(), |it| it.to_string());
            let sum: &mut [u64; 6] = by_model.entry(model).or_default();
            *sum = std::array::from_fn(|kind| sum[kind].saturating_add(counts[kind]));
        }
        Some(Self {
            start: written.start_time,
            duration: written.total_duration.unwrap_or(-1),
            by_model,
        })
    }

    fn since(&self, earlier: &Self) -> Vec<(String, [u64; 6])> {
        let more = |(model, now): (&String, &[u64; 6])| {
            let before = earlier.by_model.get(model).copied().unwrap_or_default();
            let more = std::array::from_fn(|kind| now[kind].saturating_sub(before[kind]));
            (model.clone(), more)
        };
        self.by_model.iter().map(more).collect()
    }
}

impl Costs {
    pub fn saw(
        &mut self,
        entry: &Entry<'_>,
        conversation: &ConversationId,
        at: Timestamp,
        reading: &mut Reading,
    ) {
        if let Some(version) = entry.version.as_deref()
            && Some(version) != self.version.as_deref()
        {
            let is_shaped = Sdk::from_header(&format!("agent@{version}")).is_some();
            self.version = is_shaped.then(|| version.into());
        }
        if std::mem::take(&mut self.has_ended) {
            let after = self
                .latest
                .and_then(|it| it.checked_add(SignedDuration::from_micros(1)).ok());
            add(
                reading,
                conversation,
                at.max(after.unwrap_or(at)),
                Spent::Restart,
            );
        }
        self.latest = self.latest.max(Some(at));
    }

    pub fn called(&mut self, model: &Model, at: Timestamp) {
        self.first_call.get_or_insert(at);
        if self.model.as_deref() != Some(model.as_str()) {
            self.model = Some(model.as_str().into());
        }
    }

    /// Notes a line of `parent`'s, and tells whether all lines so far have been.
    pub fn forked_from(&mut self, parent: &str) -> bool {
        let is_opening = self.first_call.is_none();
        if is_opening {
            self.parent = Some(parent.parse::<Id>().map_or("", |_| parent).into());
        }
        is_opening
    }

    pub fn compaction(&self, conversation: &ConversationId, at: Timestamp, reading: &mut Reading) {
        // No totals will ever say what an older version's compaction used.
        let parsed = self.version.as_deref().map(Version::parse);
        if matches!(parsed, Some(Ok(it)) if it < FIRST_WITH_TOTALS) {
            return;
        }
        let [model, version] = [&self.model, &self.version].map(|it| it.as_deref().map(Into::into));
        let spent = Spent::Compaction { model, version };
        add(reading, conversation, at, spent);
    }

    /// Reads a `cost-state` line of the log at `path`.
    pub fn run(
        &mut self,
        line: &str,
        conversation: &ConversationId,
        path: Option<&Path>,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        let state = Arc::new(State::parse(line).ok_or(Damaged)?);
        let previous = self.previous.replace(state.clone());
        self.has_ended = true;
        let Some(at) = self.latest else { return Ok(()) };
        let earlier = match (previous, &self.parent) {
            (Some(previous), _) if previous.start == state.start => Some((*previous).clone()),
            (None, Some(parent)) => {
                path.and_then(|path| inherited(path, parent, &state, self.first_call.unwrap_or(at)))
            }
            _ => Some(State::default()),
        };
        // Without its parent's totals, a fork's own share of these cannot be told.
        let Some(earlier) = earlier else {
            return Ok(());
        };
        let ran_for = state.duration.saturating_sub(earlier.duration);
        let started = at.checked_sub(SignedDuration::from_millis(ran_for));
        let started = started.ok().filter(|_| state.duration >= 0);
        let spent = Spent::Run {
            not_before: time_of_millis(state.start)?.max(started.unwrap_or_default()),
            by_model: state.since(&earlier),
            version: self.version.as_deref().map(Into::into),
        };
        add(reading, conversation, at, spent);
        Ok(())
    }
}

/// Notes that the agent was started again, though its last run may have written no totals.
pub(super) fn restart(conversation: &ConversationId, at: Timestamp, reading: &mut Reading) {
    add(reading, conversation, at, Spent::Restart);
}

fn add(reading: &mut Reading, conversation: &ConversationId, at: Timestamp, spent: Spent) {
    let conversation = conversation.clone();
    reading.totals.push(Totals {
        conversation,
        at,
        spent,
    });
}

/// The totals that a fork started from: its parent's latest before the fork's `first_call`.
fn inherited(fork: &Path, parent: &str, own: &State, first_call: Timestamp) -> Option<State> {
    #[derive(Deserialize)]
    struct Stamped<'a> {
        #[serde(borrow)]
        timestamp: Str<'a>,
    }

    let mut lines = Lines::open(&log_of(parent, fork)?).ok()?;
    let (mut state, mut latest) = (None, None);
    let totals = memmem::Finder::new(r#""cost-state""#);
    while let Some(line) = lines.next().ok()? {
        let text = line.text();
        if let Some(stamped) = json::object::<Stamped<'_>>(&text) {
            let at = time(Some(&stamped.timestamp)).ok()?;
            if at > first_call {
                break;
            }
            latest = latest.max(Some(at));
        } else if totals.find(line.bytes).is_some() {
            state = State::parse(&text)
                .filter(|it| it.start == own.start)
                .or(state);
        }
    }
    // A parent that was still running has written none. Its fork may have started from zero.
    let is_fresh = latest.is_some_and(|latest| latest.as_millisecond() <= own.start);
    state.or(is_fresh.then(State::default))
}

/// A conversation's log, in the project folder of the log `near` or in another.
fn log_of(conversation: &str, near: &Path) -> Option<PathBuf> {
    let name = PathBuf::from(format!("{conversation}.jsonl"));
    let near = std::path::absolute(near).ok()?;
    let folder = near.parent()?;
    let others = folder.parent().and_then(|it| fs::read_dir(it).ok());
    let others = others.into_iter().flatten().flatten().map(|it| it.path());
    let mut logs = [folder.into()]
        .into_iter()
        .chain(others)
        .map(|it| it.join(&name));
    logs.find(|log| name.components().count() == 1 && log.is_file())
}
