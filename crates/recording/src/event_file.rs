//! Events that another agent, a guardrail or a judge reports.

use conduct_events::{ConversationId, Event};
use rayon::prelude::*;

use crate::error::Error;

/// Every event in a JSON Lines text, or the first line that is none. An event that names no
/// conversation is in `default`.
pub fn events_in(text: &str, default: Option<&ConversationId>) -> Result<Vec<Event>, Error> {
    let lines = (1_u64..).zip(text.lines());
    let lines: Vec<_> = lines.filter(|(_, line)| !line.trim().is_empty()).collect();
    let event = |&(line, json): &(u64, &str)| {
        Event::from_json(json, default).map_err(|source| Error::Event { line, source })
    };
    let events: Result<_, _> = lines.par_iter().map(event).collect();
    events.or_else(|_| match conduct_agent_log::read(text.as_bytes()) {
        Ok(_) => Err(Error::LogAsEvents),
        // Threads do not meet the bad lines in order.
        Err(_) => lines.iter().map(event).collect(),
    })
}
