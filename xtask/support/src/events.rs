//! Events with the usual members filled in.

use conduct_events::Event;
use serde_json::{Map, Value, json};

/// The time of each event, unless it is given another.
pub const AT: &str = "2026-03-02T10:00:00Z";

/// `base` with the members of `more` in place of its own.
pub fn with(mut base: Value, more: Value) -> Value {
    let more: Map<_, _> = serde_json::from_value(more).expect("an object");
    base.as_object_mut().expect("an object").extend(more);
    base
}

/// An event of the conversation `c1`, unless `more` says otherwise.
pub fn event(typ: &str, id: &str, more: Value) -> Event {
    let common = json!({"type": typ, "conversation": "c1", "id": id, "at": AT});
    Event::from_json(&with(common, more).to_string(), None).expect("an event")
}

/// A call that costs 150 mmu, unless `more` says otherwise.
pub fn call(id: &str, more: Value) -> Event {
    let usual = json!({
        "provider": "anthropic",
        "model": "claude-haiku-4-5",
        "usage": {"input": 1000, "output": 100},
    });
    event("call", id, with(usual, more))
}
