//! A log's first line, and how its thread is related to others.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use conduct_events::ConversationId;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::line::Entry;
use crate::error::Error;
use crate::lines::Lines;
use crate::reading::time;

/// The folders of logs in Codex's home. The first has one under it for each year, month and day.
pub(super) const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

/// How many parents are followed to find the root of a side agent.
const MAX_ANCESTORS: usize = 16;

/// Logs are filed by the local date, which can be a day from that in UTC.
const DAY: SignedDuration = SignedDuration::from_hours(24);

#[derive(Deserialize)]
pub(super) struct Session {
    /// The thread's.
    pub id: String,
    /// The root thread's. Older logs lack it.
    #[serde(rename = "session_id")]
    root: Option<String>,
    timestamp: Option<String>,
    pub cwd: Option<String>,
    pub cli_version: Option<String>,
    pub model_provider: Option<String>,
    pub git: Option<Git>,
    pub forked_from_id: Option<String>,
    parent_thread_id: Option<String>,
    /// Where the history is kept that this log goes on from, and does not repeat.
    pub history_base: Option<HistoryBase>,
    /// The `ordinal` of the first line that a side agent did not copy from its parent.
    pub subagent_history_start_ordinal: Option<u64>,
    #[serde(default)]
    source: serde_json::Value,
    /// When the thread was made.
    #[serde(skip)]
    pub created: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
pub(super) struct Git {
    pub commit_hash: Option<String>,
    pub branch: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct HistoryBase {
    pub thread_id: Option<String>,
}

impl Session {
    pub fn parse(line: &str) -> Option<Self> {
        let entry = Entry::<Self>::parse(line).ok()?;
        let written = entry.payload.timestamp.as_deref();
        let created = time(written.or(entry.timestamp.as_deref())).ok();
        (*entry.kind == *"session_meta").then_some(Self {
            created,
            ..entry.payload
        })
    }

    /// The next line, which stays the next.
    pub fn opening(lines: &mut Lines<'_>) -> Result<Self, Error> {
        let line = lines.next()?.ok_or(Error::Empty)?;
        let (session, line) = (Self::parse(&line.text()), line.number());
        lines.put_back();
        session.ok_or(Error::NotALog { line })
    }

    /// Whether its "user" is the agent that started it.
    pub fn is_side_agent(&self) -> bool {
        self.source.get("subagent").is_some()
    }

    /// The thread that started this side agent.
    pub fn spawner(&self) -> Option<&str> {
        let spawn = self.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        let named = self
            .parent_thread_id
            .as_ref()
            .or(self.forked_from_id.as_ref());
        spawn.or(named.map(String::as_str).filter(|_| self.is_side_agent()))
    }

    /// That of its root thread. An older log names only its parent, whose log must tell the rest.
    pub fn conversation(&self, path: Option<&Path>) -> ConversationId {
        let mut ancestor = None;
        for _ in 0..MAX_ANCESTORS {
            let child = ancestor.as_ref().unwrap_or(self);
            let parent = child.spawner().filter(|_| child.root.is_none());
            match parent
                .zip(path)
                .and_then(|(parent, near)| find(parent, near))
            {
                Some(parent) => ancestor = Some(parent),
                None => break,
            }
        }
        let top = ancestor.as_ref().unwrap_or(self);
        ConversationId::new(top.root.as_ref().unwrap_or(&top.id))
    }
}

/// The time in an id that is a version 7 UUID.
pub(super) fn time_in(id: &str) -> Option<Timestamp> {
    let [high, low, version, _, _] = *id.split('-').collect::<Vec<_>>() else {
        return None;
    };
    let millis = i64::from_str_radix(&[high, low].concat(), 16).ok()?;
    (version.starts_with('7') && id.len() == 36)
        .then(|| Timestamp::from_millisecond(millis).ok())?
}

/// The first line of a thread's log, if that is kept with the log `near`.
fn find(thread: &str, near: &Path) -> Option<Session> {
    let begun = time_in(thread).map(|time| (time, time));
    let may_be_its = |log: &PathBuf| {
        let name = log.file_name().unwrap_or_default().to_string_lossy();
        // A log that was renamed has to be opened.
        name.contains(thread) || (!name.starts_with("rollout-2") && name.contains(".jsonl"))
    };
    let logs = logs_around(near, begun).into_iter().filter(may_be_its);
    let opening = |log: PathBuf| Session::opening(&mut Lines::open(&log).ok()?).ok();
    logs.filter(|log| log.is_file())
        .filter_map(opening)
        .find(|it| it.id == thread)
}

/// The logs that may have been begun while these were written, going by the names that Codex gives.
pub(super) fn logs_begun_during<'a>(logs: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let begun = |log: &Path| {
        let name = log.file_name()?.to_str()?.strip_prefix("rollout-")?;
        time_in(name.get("2026-01-25T10-32-00-".len()..)?.get(..36)?)
    };
    let changed = |log: &Path| Timestamp::try_from(fs::metadata(log).ok()?.modified().ok()?).ok();
    let mut by_folder = BTreeMap::new();
    for log in logs {
        if let Some((from, to)) = begun(log).zip(changed(log)) {
            let (_, first, last) = by_folder.entry(log.parent()).or_insert((log, from, to));
            (*first, *last) = (from.min(*first), to.max(*last));
        }
    }
    let around = |(log, from, to)| {
        let logs = logs_around(log, Some((from, to))).into_iter();
        logs.filter(move |log| {
            begun(log).is_some_and(|begun| begun >= from && begun.duration_since(to) < DAY)
        })
    };
    by_folder.into_values().flat_map(around).collect()
}

/// The files beside `log` and, if it is in Codex's home, those filed for these days or archived.
fn logs_around(log: &Path, days: Option<(Timestamp, Timestamp)>) -> Vec<PathBuf> {
    let log = std::path::absolute(log).unwrap_or_default();
    let mut folders: Vec<PathBuf> = log.parent().into_iter().map(Into::into).collect();
    let is_top = |folder: &&Path| FOLDERS.iter().any(|name| folder.ends_with(name));
    if let Some(home) = log.ancestors().take(5).find(is_top).and_then(Path::parent) {
        folders.push(home.join(FOLDERS[1]));
        if let Some((first, last)) = days {
            let days = first
                .checked_sub(DAY)
                .unwrap_or(first)
                .series(jiff::Span::new().hours(24));
            let days = days.take_while(|day| day.duration_since(last) <= 2 * DAY);
            let date = |day| {
                TimeZone::UTC
                    .to_datetime(day)
                    .strftime("%Y/%m/%d")
                    .to_string()
            };
            folders.extend(
                days.take(3660)
                    .map(|day| home.join(FOLDERS[0]).join(date(day))),
            );
        }
    }
    folders.sort();
    folders.dedup();
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}
