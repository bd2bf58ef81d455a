//! The gateway's own routes.

use std::collections::BTreeSet;

use conduct_keyring::Keyring;
use conduct_record_model::KeySet;
use conduct_test_support::loopback::{Call, Provider};
use conduct_verifier::Verifier;
use serde_json::{Value, json};

use crate::harness::{Served, assert_error, chat, messages};

fn act(id: &str) -> Value {
    json!({
        "type": "act", "conversation": "a/b", "id": id, "at": "2026-10-01T09:00:00Z",
        "mode": "enforce", "verdict": "block", "tool_name": "Bash",
    })
}

fn events(text: impl Into<Vec<u8>>) -> Call {
    Call::new("POST", "/v1/events", text)
}

fn keyring(served: &Served) -> Keyring {
    Keyring::at(served.sandbox.path("keys"))
}

/// The record of conversation `a/b`, checked against the gateway's own key set.
fn verified_record(served: &Served) -> Value {
    let keys = served
        .send(&Call::get("/v1/.well-known/jwks.json"))
        .text(200);
    let bundle = served
        .with_key(Call::get("/v1/conversations/a%2Fb/bundle"))
        .text(200);
    let keys = KeySet::parse(&keys).unwrap();
    let report = Verifier::new(&keys).verify(bundle.as_bytes()).unwrap();
    assert!(
        report.is_valid() && report.warnings().count() == 0,
        "{bundle}"
    );
    serde_json::from_str::<Value>(&bundle).unwrap()["statements"][0].take()
}

#[test]
fn a_name_that_the_ledger_withholds_is_found_as_it_was_typed() {
    let served = Served::new(Provider::of_models());
    let call = json!({
        "type": "call", "conversation": "a", "id": "1", "at": "2026-10-01T09:00:00Z", "agent": "bot",
        "provider": "local", "model": "/srv/llama.gguf", "sdk_version": "/opt/client@1.0",
    });
    served.with_key(events(call.to_string())).text(200);
    for query in [
        "model=/srv/llama.gguf",
        "sdk=/opt/client",
        "sdk_version=/opt/client@1.0",
    ] {
        let listing = Call::get(&format!("/v1/agents/bot/checkpoints?{query}"));
        assert_eq!(served.with_key(listing).json(200)["total"], 1, "{query}");
    }
}

#[test]
fn checkpoints_are_paged_and_filtered_newest_first() {
    let served = Served::new(Provider::of_models());
    let hash = "ab".repeat(32);
    let calls = [
        messages(false).header("x-mnemom-conversation-id", "one"),
        chat(false)
            .header("user-agent", "OpenAI/JS 6.49.0")
            .header("x-mnemom-conversation-id", "one"),
        chat(false)
            .header("user-agent", "OpenAI/JS 5.23.0")
            .header("x-mnemom-lockfile-hash", &hash),
        messages(false).header("x-mnemom-lockfile-hash", &hash),
    ];
    let ids = calls.map(|call| {
        served.send(&call).text(200);
        let mut reply = served.send(&call.header("x-mnemom-agent", "Team A/1"));
        reply.rest().unwrap();
        reply.head.header("x-aip-checkpoint-id").unwrap().to_owned()
    });
    let list = |query: &str| {
        served
            .with_key(Call::get(&format!(
                "/v1/agents/Team%20A%2F1/checkpoints?{query}"
            )))
            .json(200)
    };
    let lineage = list("session_id=one")["checkpoints"][0]["lineage_key"].take();

    for (query, found, total) in [
        ("", &[3, 2, 1, 0][..], json!(4)),
        ("limit=2&offset=1", &[2, 1], json!(4)),
        ("offset=9", &[], json!(4)),
        ("limit=1&total=false", &[3], Value::Null),
        ("session_id=one", &[1, 0], json!(2)),
        (
            &format!("session_id={}", lineage.as_str().unwrap()),
            &[1, 0],
            json!(2),
        ),
        ("session_id=none", &[], json!(0)),
        ("provider=anthropic&limit=1", &[3], json!(2)),
        ("model=gpt-5&session_id=one", &[1], json!(1)),
        ("model=%27+OR+1--", &[], json!(0)),
        ("sdk=openai-node", &[2, 1], json!(2)),
        ("sdk_version=openai-node%405.23.0", &[2], json!(1)),
        (
            &format!("lockfile_hash={}", hash.to_uppercase()),
            &[3, 2],
            json!(2),
        ),
        ("substrate_id=anthropic:claude-sonnet-4-6", &[0], json!(1)),
    ] {
        let page = list(query);
        let listed: Vec<_> = page["checkpoints"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| &entry["checkpoint_id"])
            .collect();
        assert_eq!(
            listed,
            found
                .iter()
                .map(|&index: &usize| &*ids[index])
                .collect::<Vec<_>>(),
            "{query}"
        );
        assert_eq!(page["total"], total, "{query}");
    }
    let first = list("");
    assert_eq!((&first["limit"], &first["offset"]), (&json!(20), &json!(0)));
    assert_eq!(first["checkpoints"][0]["agent_id"], "Team A/1");
}

#[test]
fn a_query_that_cannot_be_honoured_is_refused() {
    let served = Served::new(Provider::of_models());
    for query in [
        "limit=0",
        "limit=1001",
        "limit=x",
        "offset=-1",
        "total=no",
        "modle=a",
        "model=",
        "model=a&model=b",
        "lockfile_hash=ab",
    ] {
        assert_error(
            served.with_key(Call::get(&format!("/v1/agents/a/checkpoints?{query}"))),
            400,
            "invalid-query",
        );
    }
    assert_error(
        served.with_key(Call::get("/v1/agents/%1b/checkpoints")),
        400,
        "invalid-name",
    );
    assert_error(
        served.send(&chat(false).header("x-mnemom-agent", &"a".repeat(129))),
        400,
        "invalid-name",
    );
    assert_error(
        served.with_key(Call::get("/v1/events")),
        405,
        "wrong-method",
    );
    assert_error(
        served.with_key(Call::new("DELETE", "/health", "")),
        405,
        "wrong-method",
    );
}

#[test]
fn a_bundle_holds_the_calls_and_events_so_far() {
    let served = Served::new(Provider::of_models());
    keyring(&served).create().unwrap();
    assert_error(
        served.with_key(Call::get("/v1/conversations/a%2Fb/bundle")),
        404,
        "not-found",
    );
    served
        .send(&messages(true).header("x-mnemom-conversation-id", "a/b"))
        .text(200);

    let first = verified_record(&served);
    assert_eq!(
        first["checkpoints"][0]["checkpoint_id"],
        served.newest()["checkpoint_id"]
    );
    // 100 tokens at $3 a million, 30 at $0.30 and 20 at $15 are $0.000609.
    assert_eq!(first["cost"]["model_cost_mmu"], "61");
    assert_eq!(verified_record(&served), first);

    served.with_key(events(act("1").to_string())).json(200);
    let second = verified_record(&served);
    assert_eq!(second["protection"]["acts"][0]["tool_name"], "Bash");
    assert!(second["previous_digest"].is_string());
}

#[test]
fn a_model_without_a_price_is_named_and_not_signed() {
    let served = Served::new(Provider::of_models());
    keyring(&served).create().unwrap();
    let call = Call::post("/openai/v1/responses", &json!({"model": "home-made"}));
    served
        .send(&call.header("x-mnemom-conversation-id", "c"))
        .text(200);
    let message = assert_error(
        served.with_key(Call::get("/v1/conversations/c/bundle")),
        409,
        "cannot-sign",
    );
    assert!(
        message.contains("openai:home-made") && message.contains("--without-price"),
        "{message}"
    );
}

#[test]
fn the_key_set_follows_the_keyring() {
    let served = Served::new(Provider::of_models());
    let published = || {
        let set = served
            .send(&Call::get("/v1/.well-known/jwks.json"))
            .json(200);
        set["keys"]
            .as_array()
            .unwrap()
            .iter()
            .map(|key| key["kid"].as_str().unwrap().to_owned())
            .collect::<BTreeSet<_>>()
    };
    let first = keyring(&served).create().unwrap();
    served.with_key(events(act("1").to_string())).json(200);
    assert_eq!(
        verified_record(&served)["signing_key_id"],
        first.id().as_str()
    );

    let second = keyring(&served).rotate().unwrap().active;
    assert_eq!(
        published(),
        [first.id().to_string(), second.id().to_string()].into()
    );
    keyring(&served).revoke(first.id()).unwrap();
    assert_eq!(published(), [second.id().to_string()].into());
    assert_eq!(
        verified_record(&served)["signing_key_id"],
        second.id().as_str()
    );
}

#[test]
fn events_are_taken_as_people_write_them_and_stored_once() {
    let served = Served::new(Provider::of_models());
    for (text, added, repeated) in [
        (format!("{:#}", act("1")), 1, 0),
        (
            format!("\u{feff}{}\r\n\r\n  {}\r\n", act("1"), act("2")),
            1,
            1,
        ),
        (format!("{:#}\n{:#}", act("2"), act("3")), 1, 1),
        (format!("{:#}", json!([act("3"), act("4")])), 1, 1),
    ] {
        let stored = served.with_key(events(text)).json(200);
        assert_eq!(
            (&stored["added"], &stored["repeated"]),
            (&json!(added), &json!(repeated))
        );
    }
}

#[test]
fn one_bad_event_stores_nothing_and_is_not_repeated_back() {
    let served = Served::new(Provider::of_models());
    let mut with_content = act("2");
    with_content["CANARY"] = json!("CANARY");
    for bad in [
        with_content.to_string().into_bytes(),
        b"{\"CANARY".into(),
        b"\"CANARY\"".into(),
        b"\xffCANARY".into(),
    ] {
        let text = [format!("{}\n\n", act("1")).into_bytes(), bad].concat();
        let message = assert_error(served.with_key(events(text)), 400, "invalid-event");
        assert!(
            message.contains("line 3") && !message.contains("CANARY"),
            "{message}"
        );
    }
    assert_error(served.with_key(events("")), 400, "invalid-event");
    assert_eq!(
        served.with_key(events(act("1").to_string())).json(200)["added"],
        1
    );
    let mut same_id = act("1");
    same_id["tool_name"] = "Other".into();
    let refused = served.with_key(events(same_id.to_string()));
    assert!(assert_error(refused, 400, "invalid-event").contains("a different act"));
}

#[test]
fn metrics_count_calls_tokens_and_errors() {
    let served = Served::new(Provider::of_models());
    served.send(&chat(true)).text(200);
    served.send(&chat(false)).text(200);
    served.break_ledger(true);
    served.send(&chat(false)).rest().ok();
    let metrics = served.with_key(Call::get("/metrics")).text(200);
    for line in [
        r#"conduct_calls_total{provider="openai",usage="known"} 2"#,
        r#"conduct_tokens_total{provider="openai",kind="cache_read"} 60"#,
        r#"conduct_errors_total{code="ledger-unavailable"} 1"#,
        "conduct_lost_calls_total 1",
        "conduct_open_calls 0",
    ] {
        assert!(
            metrics.lines().any(|found| found == line),
            "{line} in {metrics}"
        );
    }
}

#[test]
fn the_description_matches_what_is_served() {
    let served = Served::new(Provider::of_models());
    keyring(&served).create().unwrap();
    served
        .send(&chat(false).header("x-mnemom-conversation-id", "default"))
        .text(200);
    let description = served.with_key(Call::get("/openapi.json")).json(200);
    let names = |object: &Value| {
        object
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<BTreeSet<_>>()
    };

    let schemas = &description["components"]["schemas"];
    assert_eq!(
        names(&schemas["Checkpoint"]["properties"]),
        names(&served.newest())
    );
    let usage = schemas["Usage"]["required"].as_array().unwrap().iter();
    let usage: BTreeSet<_> = usage.map(|it| it.as_str().unwrap().to_owned()).collect();
    assert_eq!(usage, names(&served.newest()["usage"]));
    for (list, schema) in [("agents", "Agent"), ("conversations", "Conversation")] {
        let page = served.with_key(Call::get(&format!("/v1/{list}"))).json(200);
        assert_eq!(names(&schemas[schema]["properties"]), names(&page[list][0]));
    }
    for (path, item) in description["paths"].as_object().unwrap() {
        let (call, operation) = match &**path {
            "/{provider}/{path}" => continue,
            "/v1/events" => (events(act("1").to_string()), &item["post"]),
            _ => (Call::get(&path.replace("{id}", "default")), &item["get"]),
        };
        assert_eq!(
            served.send(&call).status == 200,
            operation["security"] == json!([]),
            "{path}"
        );
        let body = served.with_key(call).text(200);
        let mut answer = &operation["responses"]["200"];
        if let Some(shared) = answer["$ref"].as_str() {
            answer = description.pointer(&shared[1..]).unwrap();
        }
        if let Some(members) = answer["content"]["application/json"]["schema"].get("properties") {
            assert_eq!(
                names(members),
                names(&serde_json::from_str(&body).unwrap()),
                "{path}"
            );
        }
    }
}
