//! Signals, and what the process leaves behind.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::net::TcpStream;
use std::sync::{Arc, Barrier, Mutex};
use std::{fs, thread};

use conduct_test_support::Sandbox;
use conduct_test_support::loopback::{Call, Provider, eventually};
use serde_json::json;
use walkdir::WalkDir;

use super::{checkpoints, messages, start, with_stored_key};

#[test]
fn after_kill_9_under_load_every_completed_call_is_there_once() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let completed = Mutex::new(BTreeSet::new());
    for round in 1..=3 {
        let mut gateway = start(&sandbox, &provider);
        let address = gateway.address;
        let keep_calling = |stream: bool| -> Option<()> {
            loop {
                let mut reply = messages(stream).try_send(address).ok()?;
                assert_eq!(reply.status, 200);
                // An SDK has its answer at the last event, whether or not the body then ends.
                while let Some(chunk) = reply.chunk().ok()? {
                    if String::from_utf8_lossy(&chunk).contains("message_stop") {
                        break;
                    }
                }
                let id = reply.head.header("x-aip-checkpoint-id").unwrap().to_owned();
                assert!(completed.lock().unwrap().insert(id));
            }
        };
        thread::scope(|scope| {
            for client in 0..16 {
                scope.spawn(move || keep_calling(client % 2 == 0));
            }
            eventually(|| completed.lock().unwrap().len() > round * 200);
            gateway.child.kill().unwrap();
        });
    }

    let stored = checkpoints(&sandbox, &start(&sandbox, &provider));
    let ids: BTreeSet<_> = stored
        .iter()
        .map(|entry| entry["checkpoint_id"].as_str().unwrap().to_owned())
        .collect();
    assert!(ids.is_superset(&completed.lock().unwrap()));
    assert!(ids.len() == stored.len() && stored.len() <= provider.requests().len());
}

#[test]
fn sigterm_lets_an_open_call_finish() {
    let go_on = Arc::new(Barrier::new(2));
    let told_to_go_on = go_on.clone();
    let provider = Provider::start(move |request, out| {
        let chunks = out.begin_answer(request)?;
        out.chunk(&chunks[0])?;
        told_to_go_on.wait();
        out.chunk(chunks[1..].concat())?;
        out.end()
    });
    let sandbox = Sandbox::new();
    let mut gateway = start(&sandbox, &provider);
    let _silent = TcpStream::connect(gateway.address).unwrap();
    let _kept_alive = Call::get("/health").send(gateway.address);
    let open = messages(true).send(gateway.address);

    gateway.terminate();
    eventually(|| TcpStream::connect(gateway.address).is_err());
    go_on.wait();
    assert!(open.text(200).contains("message_stop"));
    eventually(|| {
        gateway
            .child
            .try_wait()
            .unwrap()
            .is_some_and(|status| status.success())
    });
    assert_eq!(
        checkpoints(&sandbox, &start(&sandbox, &provider))[0]["usage"]["output"],
        20
    );
}

#[test]
fn a_second_signal_cuts_a_call_off_and_still_records_it() {
    let provider = Provider::start(|request, out| {
        let chunks = out.begin_answer(request)?;
        out.chunk(&chunks[0])?;
        out.stall()
    });
    let sandbox = Sandbox::new();
    let mut gateway = start(&sandbox, &provider);
    let mut open = messages(true).send(gateway.address);
    open.chunk().unwrap();

    gateway.terminate();
    eventually(|| gateway.log().contains("a second signal"));
    gateway.terminate();
    assert!(open.rest().is_err());
    gateway.child.wait().unwrap();
    assert_eq!(
        checkpoints(&sandbox, &start(&sandbox, &provider))[0]["usage"]["input"],
        100
    );
}

#[test]
fn a_canary_in_prompts_responses_and_keys_is_in_no_file_and_no_log_line() {
    let provider = Provider::start(|request, out| match request.head.header("x-behave") {
        Some("refuse") => out.whole(
            401,
            &[("x-echo", "CANARY")],
            r#"{"error":"CANARY is no key"}"#,
        ),
        Some("garble") => out.whole(200, &[("content-encoding", "gzip")], "CANARY, and no gzip"),
        Some("die") => out
            .begin(200, &[])
            .and_then(|()| out.chunk("data: CANARY"))
            .and_then(|()| out.die()),
        Some("no-http") => out.begin(200, &[("CANARY ", "\0")]),
        _ => out.answer(request),
    });
    let sandbox = Sandbox::new();
    let gateway = start(&sandbox, &provider);
    let paths = [
        "anthropic/v1/messages",
        "openai/v1/chat/completions",
        "openai/v1/responses",
        "gemini/v1/models/gemini-2.5-flash:streamGenerateContent",
        "openai/v1/files/CANARY",
    ];
    for (path, stream) in paths
        .into_iter()
        .flat_map(|path| [(path, false), (path, true)])
    {
        let body = json!({
            "model": "gpt-5", "stream": stream, "messages": [{"content": "CANARY"}],
            "metadata": {"user_id": "user_CANARY_account_CANARY_session_one"},
        });
        let mut call = Call::post(&format!("/{path}?key=CANARY"), &body);
        for name in [
            "authorization",
            "x-api-key",
            "api-key",
            "x-goog-api-key",
            "x-mnemom-api-key",
            "user-agent",
        ] {
            call = call.header(name, "CANARY");
        }
        assert!(call.send(gateway.address).text(200).contains("CANARY"));
        for behaviour in ["refuse", "garble", "die", "no-http"] {
            call.clone()
                .header("x-behave", behaviour)
                .send(gateway.address)
                .rest()
                .ok();
        }
        call.header("x-mnemom-lockfile-hash", "CANARY")
            .send(gateway.address)
            .text(400);
    }
    let ask = |call| with_stored_key(&sandbox, call).send(gateway.address);
    ask(Call::post("/v1/events", &json!({"type": "CANARY"}))).text(400);
    sandbox.write(
        "bundle.json",
        ask(Call::get("/v1/conversations/one/bundle")).text(200),
    );
    sandbox.write("metrics.txt", ask(Call::get("/metrics")).text(200));
    assert_eq!(checkpoints(&sandbox, &gateway).len(), 40);
    assert!(gateway.log().contains("the provider's response failed"));

    // While it still runs, so that the write-ahead log is searched too.
    for entry in [sandbox.home(""), sandbox.path("")]
        .into_iter()
        .flat_map(WalkDir::new)
    {
        let path = entry.unwrap().into_path();
        let text = if path.is_dir() {
            Vec::new()
        } else {
            fs::read(&path).unwrap()
        };
        assert!(
            !String::from_utf8_lossy(&text).contains("CANARY"),
            "{}",
            path.display()
        );
    }
}
