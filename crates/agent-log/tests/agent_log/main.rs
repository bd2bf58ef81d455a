//! The readers, on logs that the tests write.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use conduct_agent_log::{Reading, Work, WorkKind};
use conduct_events::{Call, EventKind};

mod claude;
mod claude_tools;
mod codex;
mod codex_tools;
mod files;
mod gemini;
mod opencode;

fn read(log: &str) -> Reading {
    conduct_agent_log::read(log.as_bytes()).unwrap()
}

fn calls(reading: &Reading) -> Vec<&Call> {
    let calls = reading.events.iter().filter_map(|event| match &event.kind {
        EventKind::Call(call) => Some(call),
        _ => None,
    });
    calls.collect()
}

fn count(reading: &Reading, kind: &EventKind) -> usize {
    reading
        .events
        .iter()
        .filter(|event| event.kind == *kind)
        .count()
}

/// Each call's fresh input, cached input and output.
fn tokens(reading: &Reading) -> Vec<[u32; 3]> {
    let usage = calls(reading)
        .into_iter()
        .map(|call| call.tokens.usage().unwrap());
    usage
        .map(|it| [it.input, it.cache_read, it.output])
        .collect()
}

fn stopped_tools(reading: &Reading) -> Vec<Option<String>> {
    let tools = reading.events.iter().filter_map(|event| match &event.kind {
        EventKind::Act(act) => Some(act.tool_name.as_ref().map(ToString::to_string)),
        _ => None,
    });
    tools.collect()
}

/// The work that stands at the end, a line for each: `$ command [commits]`, or an edit's path and
/// lines. One that has not ended has `…` after it.
fn work(reading: &Reading) -> Vec<String> {
    let is_last = |place: usize| {
        reading.work[place + 1..]
            .iter()
            .all(|it| it.id != reading.work[place].id)
    };
    let line = |work: &Work| {
        let line = match &work.kind {
            WorkKind::Command { text, .. } if text.is_empty() => return None,
            WorkKind::Command {
                text, commit_ids, ..
            } => format!("$ {text} {commit_ids:?}"),
            WorkKind::Edit {
                path,
                removed,
                added,
                whole,
                fragment,
                deleted,
                moved_from,
                ..
            } => {
                let flags = [
                    (*whole, " whole"),
                    (*fragment, " fragment"),
                    (*deleted, " deleted"),
                ];
                let flags: String = flags.iter().filter(|it| it.0).map(|it| it.1).collect();
                let from = moved_from
                    .as_ref()
                    .map(|it| format!("{} to ", it.display()));
                let (from, path) = (from.unwrap_or_default(), path.display());
                let [removed, added] =
                    [removed, added].map(|it| it.lines().collect::<Vec<_>>().join("|"));
                format!("{from}{path} -{removed} +{added}{flags}")
            }
        };
        Some(line + if work.ended.is_none() { "…" } else { "" })
    };
    let standing = reading
        .work
        .iter()
        .enumerate()
        .filter(|(place, _)| is_last(*place));
    standing.filter_map(|(_, work)| line(work)).collect()
}

/// A value's members, without the braces.
fn members(object: &serde_json::Value) -> String {
    let json = object.to_string();
    json[1..json.len() - 1].into()
}
