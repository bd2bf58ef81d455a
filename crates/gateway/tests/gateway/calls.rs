//! What a checkpoint says.

use std::collections::BTreeSet;
use std::io::Write;

use conduct_test_support::loopback::{Call, Provider, model_chunks};
use flate2::write::GzEncoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::harness::{JSON, Served, assert_error, chat, every_call, messages, usage};

#[test]
fn every_kind_of_call_is_stored_with_its_tokens_by_the_time_it_ends() {
    let served = Served::new(Provider::of_models());
    for encoding in ["identity", "gzip, deflate, br"] {
        for (call, substrate_id) in every_call() {
            let mut reply = served.send(&call.clone().header("accept-encoding", encoding));
            reply.rest().unwrap();
            let checkpoint = served.newest();
            assert_eq!(
                checkpoint["checkpoint_id"].as_str(),
                reply.head.header("x-aip-checkpoint-id")
            );
            assert_eq!(checkpoint["substrate_id"], substrate_id);
            assert_eq!(checkpoint["usage"], usage(20), "{call:?} with {encoding}");
        }
    }
}

#[test]
fn calls_with_one_response_id_are_separate_checkpoints() {
    let served = Served::new(Provider::of_models());
    let id = || {
        let mut reply = served.send(&messages(false));
        reply.rest().unwrap();
        reply.head.header("x-aip-checkpoint-id").unwrap().to_owned()
    };
    let given: BTreeSet<_> = std::thread::scope(|scope| {
        [(); 16]
            .map(|()| scope.spawn(id))
            .map(|call| call.join().unwrap())
            .into()
    });
    let stored = served.checkpoints();
    let stored_ids = stored
        .iter()
        .map(|checkpoint| checkpoint["checkpoint_id"].as_str().unwrap());
    assert_eq!(given, stored_ids.map(str::to_owned).collect());
    assert_eq!((given.len(), stored.len()), (16, 16));
}

#[test]
fn a_call_that_is_also_reported_from_elsewhere_counts_once() {
    let served = Served::new(Provider::of_models());
    let report = |response_id: &str| {
        let event = json!({
            "type": "call", "conversation": "c", "response_id": response_id,
            "at": "2026-10-01T09:00:00Z", "provider": "openai", "model": "gpt-5",
        });
        served.with_key(Call::post("/v1/events", &event)).json(200)["added"].take()
    };
    assert_eq!(report("chatcmpl-1"), 1);
    served.send(&chat(true)).text(200);
    assert_eq!(served.newest()["session_id"], "c");
    assert_eq!(served.newest()["usage"], usage(20));

    served.send(&messages(true)).text(200);
    assert_eq!(report("msg_1"), 0);
    assert_eq!(served.checkpoints().len(), 2);
}

#[test]
fn the_headers_give_the_four_forms_of_id() {
    let served = Served::new(Provider::of_models());
    let hash = "ab".repeat(32);
    let with_agent = chat(false).header("user-agent", "OpenAI/JS 6.49.0");
    let with_hash = |call: Call| call.header("x-mnemom-lockfile-hash", &hash.to_uppercase());
    let declared = with_agent
        .clone()
        .header("x-mnemom-sdk-version", "@my/sdk/1.0");
    for (call, id) in [
        (chat(false), "openai:gpt-5".to_owned()),
        (with_agent, "openai:gpt-5:openai-node@6.49.0".to_owned()),
        (with_hash(chat(false)), format!("openai:gpt-5::{hash}")),
        (
            with_hash(declared),
            format!("openai:gpt-5:@my/sdk@1.0:{hash}"),
        ),
    ] {
        served.send(&call).text(200);
        assert_eq!(served.newest()["substrate_id"], id);
    }
}

#[test]
fn a_malformed_lockfile_hash_is_refused_before_anything_is_forwarded() {
    let served = Served::new(Provider::of_models());
    // The large one is still being sent when the refusal is ready.
    let large = Call::new("POST", "/openai/v1/responses", vec![b' '; 20 << 20]);
    for call in [messages(true), Call::get("/openai/v1/models"), large] {
        for hash in ["", "abc", &"g".repeat(64)] {
            let reply = served.send(&call.clone().header("x-mnemom-lockfile-hash", hash));
            assert_error(reply, 400, "invalid-lockfile-hash");
        }
    }
    assert!(served.provider.requests().is_empty() && served.checkpoints().is_empty());
}

#[test]
fn the_first_source_that_names_a_conversation_wins() {
    let served = Served::new(Provider::of_models());
    let conversation_of = |call: &Call| {
        served.send(call).text(200);
        served.newest()["session_id"].as_str().unwrap().to_owned()
    };
    let from_user = |user_id: &str| {
        let body = json!({"model": "claude-sonnet-4-6", "metadata": {"user_id": user_id}});
        Call::post("/anthropic/v1/messages", &body)
    };
    let unnamed = conversation_of(&from_user("someone@example.com"));
    let day = &served.newest()["timestamp"].as_str().unwrap()[..10].to_owned();
    assert_eq!(unnamed, format!("default:{day}"));
    assert_eq!(
        conversation_of(&from_user("user_1_account_2_session_older")),
        "older"
    );

    let mut call = from_user(r#"{"device_id":"d","session_id":"newer"}"#);
    assert_eq!(
        conversation_of(&call.clone().header("x-mnemom-conversation-id", "")),
        "newer"
    );
    for name in [
        "x-session-id",
        "x-parent-session-id",
        "session_id",
        "session-id",
        "x-claude-code-session-id",
        "x-mnemom-conversation-id",
    ] {
        call = call.header(name, name);
        assert_eq!(conversation_of(&call), name);
    }
}

#[test]
fn missing_usage_is_unknown_and_not_zero() {
    for body in [
        "{}",
        r#"{"usage":null}"#,
        r#"{"usage":{}}"#,
        r#"{"usage":{"input_tokens":-1}}"#,
        "<html>",
    ] {
        let served = Served::new(Provider::start(move |_, out| out.whole(200, &[JSON], body)));
        assert_eq!(served.send(&messages(false)).text(200), body);
        let checkpoint = served.newest();
        assert_eq!(
            (&checkpoint["usage"], &checkpoint["refused"]),
            (&Value::Null, &json!(false)),
            "{body}"
        );
    }
}

#[test]
fn a_request_without_a_model_takes_the_response_s_or_is_unknown() {
    let served = Served::new(Provider::start(|request, out| match &*request.body {
        b"{}" => out.whole(200, &[JSON], r#"{"model":"gpt-5-mini"}"#),
        _ => out.whole(400, &[JSON], "{}"),
    }));
    for (body, status, model) in [("{}", 200, "gpt-5-mini"), ("not JSON", 400, "unknown")] {
        served
            .send(&Call::new("POST", "/openai/v1/responses", body))
            .text(status);
        assert_eq!(served.newest()["model"], model);
    }
}

#[test]
fn a_compressed_request_is_read_and_forwarded_as_it_came() {
    let served = Served::new(Provider::start(|request, out| {
        out.whole(
            200,
            &[JSON],
            model_chunks(request.target(), b"{}").1.concat(),
        )
    }));
    let body = br#"{"model":"gpt-5"}"#;
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(body).unwrap();
    let zstd = compress_to_vec(&body[..], CompressionLevel::Fastest);
    for (encoding, bytes) in [("gzip", gzip.finish().unwrap()), ("ZSTD", zstd)] {
        let call = Call::new("POST", "/openai/v1/responses", bytes.clone());
        served
            .send(&call.header("content-encoding", encoding))
            .text(200);
        assert_eq!(served.newest()["model"], "gpt-5");
        assert_eq!(served.provider.requests().pop().unwrap().body, bytes);
    }
}

#[test]
fn a_compressed_chat_stream_asks_for_usage_too() {
    let served = Served::new(Provider::of_models());
    let frames = [r#"{"model":"gpt-5","#, r#""stream":true}"#];
    let zstd = frames.map(|text| compress_to_vec(text.as_bytes(), CompressionLevel::Fastest));
    let call = Call::new("POST", "/openai/v1/chat/completions", zstd.concat());
    served
        .send(&call.header("content-encoding", "zstd"))
        .text(200);
    assert_eq!(served.newest()["usage"], usage(20));
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn every_captured_sdk_request_is_recorded() {
    let served = Served::new(Provider::of_models());
    let captured = conduct_test_support::test_data("clients/sdk-requests.jsonl");
    let captured = std::fs::read_to_string(captured).unwrap();
    for line in captured.lines() {
        let request: Value = serde_json::from_str(line).unwrap();
        let path = request["path"].as_str().unwrap();
        // Vertex's REST transport takes a host and no base path.
        let prefix = if path.starts_with("/v1/") {
            "/gemini"
        } else {
            ""
        };
        let mut call = Call::post(&format!("{prefix}{path}"), &request["body"]);
        for (name, value) in request["headers"].as_object().unwrap() {
            call = call.header(name, value.as_str().unwrap());
        }
        served.send(&call).rest().unwrap();
        let checkpoint = served.newest();
        let model = checkpoint["model"].as_str().unwrap();
        assert!(
            request["body"]["model"] == model || path.contains(&format!("/{model}:")),
            "{path}"
        );
        assert_eq!(checkpoint["usage"], usage(20), "{path}");
    }
    assert_eq!(served.checkpoints().len(), captured.lines().count());
}
