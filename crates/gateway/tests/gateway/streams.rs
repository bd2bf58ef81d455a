//! The bytes of a response, and when they arrive.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use conduct_test_support::loopback::{Call, Provider, Request, model_chunks};
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::harness::{EVENTS, Served, chat, every_call, gemini, gzipped, meeting, messages, usage};

/// What the provider would have sent for `request` if the gateway had not asked for usage.
fn unasked_answer(request: &Request) -> String {
    let mut body: Value = serde_json::from_slice(&request.body).unwrap();
    body.as_object_mut().unwrap().remove("stream_options");
    model_chunks(request.target(), body.to_string().as_bytes())
        .1
        .concat()
}

#[test]
fn a_response_sent_one_byte_at_a_time_is_passed_on_and_read() {
    for (line_end, gzip) in [("\n", false), ("\r\n", false), ("\r", false), ("\n", true)] {
        let respell = move |text: String| text.replace("\r\n", "\n").replace('\n', line_end);
        // It compresses whether or not it was asked to.
        let served = Served::new(Provider::start(move |request, out| {
            let (content_type, chunks) = model_chunks(request.target(), &request.body);
            let text = respell(chunks.concat());
            let (encoding, bytes) = if gzip {
                ("gzip", gzipped(&text))
            } else {
                ("identity", text.into())
            };
            out.begin(
                200,
                &[
                    ("content-type", content_type),
                    ("content-encoding", encoding),
                ],
            )?;
            bytes.chunks(1).try_for_each(|byte| out.chunk(byte))?;
            out.end()
        }));
        for (call, _) in every_call() {
            let mut reply = served.send(&call);
            let expected = respell(unasked_answer(&served.provider.requests().pop().unwrap()));
            let expected = match reply.head.header("content-encoding") {
                Some("gzip") => gzipped(&expected),
                _ => expected.into(),
            };
            assert_eq!(reply.rest().unwrap(), expected, "{call:?}");
            assert_eq!(served.newest()["usage"], usage(20), "{call:?}");
        }
    }
}

#[test]
fn events_split_at_any_byte_lose_nothing_but_the_hidden_chunk() {
    let with_crlf = |text: String| text.replace('\n', "\r\n");
    let cut = Arc::new(AtomicUsize::new(0));
    let shared_cut = cut.clone();
    let served = Served::new(Provider::start(move |request, out| {
        let text = with_crlf(model_chunks(request.target(), &request.body).1.concat());
        let at = shared_cut.fetch_add(1, Ordering::SeqCst) % (text.len() - 1) + 1;
        if at == text.len() - 1 {
            shared_cut.store(usize::MAX, Ordering::SeqCst);
        }
        out.begin(200, &[EVENTS])?;
        out.chunk(&text.as_bytes()[..at])?;
        out.chunk(&text.as_bytes()[at..])?;
        out.end()
    }));
    let expected = with_crlf(
        model_chunks("/chat/completions", br#"{"model":"gpt-5","stream":true}"#)
            .1
            .concat(),
    );
    while cut.load(Ordering::SeqCst) != usize::MAX {
        assert_eq!(served.send(&chat(true)).text(200), expected);
    }
    let checkpoints = served.checkpoints();
    assert!(checkpoints.len() > expected.len());
    assert!(
        checkpoints
            .iter()
            .all(|checkpoint| checkpoint["usage"] == usage(20))
    );
}

#[test]
fn gzip_is_asked_for_only_when_the_client_takes_it() {
    let served = Served::new(Provider::of_models());
    for (accepted, asked) in [
        ("br, GZip;q=0.5", "gzip"),
        ("br, zstd", "identity"),
        ("gzip; q=0", "identity"),
    ] {
        let mut reply = served.send(&messages(true).header("accept-encoding", accepted));
        let request = served.provider.requests().pop().unwrap();
        assert_eq!(request.head.header("accept-encoding"), Some(asked));
        let mut text = String::new();
        let read = GzDecoder::new(&*reply.rest().unwrap()).read_to_string(&mut text);
        assert_eq!(
            read.is_ok() && text == unasked_answer(&request),
            asked == "gzip"
        );
    }
}

#[test]
fn each_chunk_reaches_the_client_before_the_next_is_sent() {
    let (provider_side, client_side) = meeting();
    let served = Served::new(Provider::start(move |request, out| {
        for chunk in out.begin_answer(request)? {
            out.chunk(&chunk)?;
            if !chunk.contains(r#""choices":[]"#) {
                provider_side.wait();
            }
        }
        out.end()
    }));
    for (call, _) in every_call() {
        let mut reply = served.send(&call);
        while reply.chunk().unwrap().is_some() {
            client_side.wait();
        }
    }
}

#[test]
fn the_last_event_or_bracket_waits_for_the_checkpoint_even_if_the_body_goes_on() {
    let served = Served::new(Provider::start(|request, out| {
        let chunks = out.begin_answer(request)?;
        out.chunk(chunks.concat())?;
        out.stall()
    }));
    for (call, _) in every_call() {
        let mut reply = served.send(&call.header("accept-encoding", "gzip"));
        reply.chunk().unwrap();
        assert_eq!(
            served.newest()["checkpoint_id"].as_str(),
            reply.head.header("x-aip-checkpoint-id")
        );
    }
}

#[test]
fn tokens_after_the_first_finished_candidate_amend_the_checkpoint() {
    let (provider_side, client_side) = meeting();
    let served = Served::new(Provider::start(move |request, out| {
        let chunks = out.begin_answer(request)?;
        out.chunk(&chunks[1])?;
        provider_side.wait();
        out.chunk(chunks[0].replace(r#"candidatesTokenCount":2"#, r#"candidatesTokenCount":45"#))?;
        out.end()
    }));
    let mut reply = served.send(&gemini("streamGenerateContent?alt=sse"));
    reply.chunk().unwrap();
    assert_eq!(served.newest()["usage"], usage(20));
    client_side.wait();
    reply.rest().unwrap();
    assert_eq!(served.newest()["usage"], usage(50));
    assert_eq!(served.checkpoints().len(), 1);
    let metrics = served.with_key(Call::get("/metrics")).text(200);
    assert!(
        metrics.contains("usage=\"known\"} 1\n") && metrics.contains("kind=\"output\"} 50\n"),
        "{metrics}"
    );
}

#[test]
fn usage_is_asked_for_with_the_rest_of_the_request_untouched() {
    let served = Served::new(Provider::of_models());
    let rest = r#""messages":[ {"b":1.10,"a":"\ud800"} ],"model":"gpt-5","stream":true"#;
    for (options, sent) in [
        ("null", r#"{"include_usage":true}"#),
        (
            r#"{"include_usage":false,"other":1}"#,
            r#"{"include_usage":true,"other":1}"#,
        ),
    ] {
        let call = Call::new(
            "POST",
            "/openai/v1/chat/completions",
            format!(r#"{{{rest},"stream_options":{options}}}"#),
        );
        served.send(&call).text(200);
        let forwarded = String::from_utf8(served.provider.requests().pop().unwrap().body).unwrap();
        assert_eq!(forwarded, format!(r#"{{{rest},"stream_options":{sent}}}"#));
    }
}

#[test]
fn a_client_that_asked_for_usage_gets_it() {
    let served = Served::new(Provider::of_models());
    let body = json!({"model": "gpt-5", "stream": true, "stream_options": {"include_usage": true}});
    let text = served
        .send(&Call::post("/openai/v1/chat/completions", &body))
        .text(200);
    assert!(text.contains(r#""total_tokens":150"#));
    assert_eq!(served.newest()["usage"], usage(20));
}

#[test]
fn only_a_chunk_with_nothing_but_usage_is_hidden() {
    let filter_results = "data: {\"id\":\"\",\"choices\":[],\"prompt_filter_results\":[]}\n\n";
    let both =
        "data: {\"choices\":[{}],\"usage\":{\"prompt_tokens\":7,\"completion_tokens\":1}}\n\n";
    let only = "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":7,\"completion_tokens\":2}}\n\n";
    let served = Served::new(Provider::start(move |_, out| {
        out.whole(
            200,
            &[EVENTS],
            [filter_results, both, only, "data: [DONE]"].concat(),
        )
    }));
    assert_eq!(
        served.send(&chat(true)).text(200),
        [filter_results, both, "data: [DONE]"].concat()
    );
    assert_eq!(served.newest()["usage"]["output"], 2);
}
