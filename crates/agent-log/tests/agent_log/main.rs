//! The readers, on logs that the tests write.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use conduct_agent_log::Reading;
use conduct_events::{Call, EventKind};

mod claude;
mod codex;
mod files;
mod gemini;
mod opencode;
mod work;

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
