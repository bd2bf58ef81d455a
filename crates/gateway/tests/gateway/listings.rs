//! Listing agents, conversations and calls by time and by cursor.

use conduct_test_support::loopback::{Call, Provider};
use serde_json::{Value, json};

use crate::harness::{Served, assert_error, messages};

/// On each of the first six days of March, a conversation with three calls at one moment. The
/// agents `a` and `b` take turns, and the last day's calls name none.
fn with_history() -> Served {
    let served = Served::new(Provider::of_models());
    let call = |(day, id): (usize, usize)| {
        json!({
            "type": "call", "conversation": format!("day-{day}"), "id": id.to_string(),
            "at": format!("2026-03-0{day}T12:00:00Z"), "agent": (day < 6).then_some(["b", "a"][day % 2]),
            "provider": "anthropic", "model": "claude-haiku-4-5", "usage": {"input": 1000, "output": 100},
        })
    };
    let calls = (1..=6).flat_map(|day| (0..3).map(move |id| (day, id)));
    served
        .with_key(Call::post("/v1/events", &calls.map(call).collect()))
        .text(200);
    served
}

/// One member of each entry on every page. `between` is called after each page.
fn walk(served: &Served, list: &str, query: &str, member: &str, between: impl Fn()) -> Vec<Value> {
    let (mut all, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = served
            .with_key(Call::get(&format!("/v1/{list}?{query}{cursor}")))
            .json(200);
        let entries = page[list.rsplit('/').next().unwrap()].as_array().unwrap();
        assert!(cursor.is_empty() || (page["total"].is_null() && !entries.is_empty()));
        all.extend(entries.iter().map(|entry| entry[member].clone()));
        let Some(next) = page["next_cursor"].as_str() else {
            return all;
        };
        cursor = format!("&cursor={next}");
        between();
    }
}

#[test]
fn a_cursor_gives_each_call_once_while_new_ones_arrive() {
    let served = with_history();
    let whole = walk(&served, "checkpoints", "limit=1000", "checkpoint_id", || ());
    let new_call = || drop(served.send(&messages(false)).text(200));
    assert_eq!(
        walk(&served, "checkpoints", "limit=2", "checkpoint_id", new_call),
        whole
    );
    assert_eq!(whole.len(), 18);
}

#[test]
fn each_listing_is_filtered_by_time() {
    let served = with_history();
    for (list, query, member, expected) in [
        ("agents", "", "agent_id", "a b"),
        ("agents", "&since=2026-03-05", "agent_id", "a"),
        (
            "agents",
            "&since=2026-03-02&until=2026-03-02",
            "agent_id",
            "b",
        ),
        ("agents", "&until=2026-03-01T12:00:00Z", "agent_id", ""),
        ("agents", "&since=9999-12-31", "agent_id", ""),
        (
            "conversations",
            "&agent_id=b&until=9999-12-31",
            "session_id",
            "day-4 day-2",
        ),
        (
            "conversations",
            "&agent_id=b&until=9999-12-31T23:59:59Z",
            "session_id",
            "day-4 day-2",
        ),
        ("conversations", "&agent_id=b", "session_id", "day-4 day-2"),
        (
            "conversations",
            "&since=2026-03-05T14:00:00+02:00",
            "session_id",
            "day-6 day-5",
        ),
        (
            "conversations",
            "&until=2026-03-02",
            "session_id",
            "day-2 day-1",
        ),
        (
            "checkpoints",
            "&since=2026-03-06",
            "session_id",
            "day-6 day-6 day-6",
        ),
        (
            "agents/a/checkpoints",
            "&since=2026-03-02&until=2026-03-04",
            "session_id",
            "day-3 day-3 day-3",
        ),
    ] {
        let found = walk(&served, list, &format!("limit=1{query}"), member, || ());
        let found: Vec<_> = found.iter().map(|it| it.as_str().unwrap()).collect();
        assert_eq!(found.join(" "), expected, "{list}?{query}");
    }
}

#[test]
fn a_conversation_has_its_totals() {
    let page = with_history()
        .with_key(Call::get("/v1/conversations?until=2026-03-01"))
        .json(200);
    let found = &page["conversations"][0];
    let figures = [
        &found["calls"],
        &found["usage"]["input"],
        &found["cost_mmu"],
        &found["agent_ids"],
    ];
    assert_eq!(json!(figures), json!([3, 3000, "450", ["a"]]));
}

#[test]
fn a_query_that_cannot_be_honoured_is_refused() {
    let served = with_history();
    for list in ["agents", "conversations", "checkpoints"] {
        for query in [
            "cursor=SECRET",
            "since=SECRET",
            "until=2026-03-01T12:00:00",
            "SECRET=1",
            "limit=0",
        ] {
            let reply = served.with_key(Call::get(&format!("/v1/{list}?{query}")));
            assert!(!assert_error(reply, 400, "invalid-query").contains("SECRET"));
        }
    }
}
