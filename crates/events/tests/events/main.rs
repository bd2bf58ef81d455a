//! Events, usage and prices through their public interface.
#![allow(clippy::unwrap_used, clippy::panic)]

mod price_files;
mod prices;
mod reading;
mod usage;

use conduct_events::Event;
use serde_json::{Value, json};

const AT: &str = "2026-03-02T10:00:00Z";

/// `base` with the members of `more` in place of its own.
fn with(mut base: Value, more: Value) -> Value {
    let Value::Object(more) = more else {
        panic!("no object");
    };
    base.as_object_mut().unwrap().extend(more);
    base
}

/// An event of the conversation `c1`, unless `more` says otherwise.
fn event(typ: &str, id: &str, more: Value) -> Event {
    let common = json!({"type": typ, "conversation": "c1", "id": id, "at": AT});
    Event::from_json(&with(common, more).to_string(), None).unwrap()
}

/// A call that costs 150 mmu, unless `more` says otherwise.
fn call(id: &str, more: Value) -> Event {
    let usual = json!({
        "provider": "anthropic",
        "model": "claude-haiku-4-5",
        "usage": {"input": 1000, "output": 100},
    });
    event("call", id, with(usual, more))
}
