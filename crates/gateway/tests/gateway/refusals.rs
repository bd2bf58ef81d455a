//! An upstream that refuses the `stream_options` that we added.

use std::thread;
use std::time::Duration;

use conduct_test_support::loopback::{Call, Provider};

use crate::harness::{Served, chat, gzipped};

const ERROR: &str = r#"{"error":{"message":"unknown field stream_options"}}"#;

#[test]
fn a_request_is_sent_as_it_was_written_if_our_change_is_refused() {
    let written = r#"{ "model": "gpt-5", "stream": true }"#;
    let event = format!(": wait\n\ndata: {ERROR}\n\ndata: [DONE]\n\n");
    for (status, encoding, delay, body) in [
        (400, "", 0, b"{}".to_vec()),
        (422, "", 0, Vec::new()),
        (500, "", 250, "unknown field stream_options".into()),
        (500, "gzip", 0, gzipped(ERROR)),
        (200, "", 0, ERROR.into()),
        (200, "gzip", 0, gzipped(&event)),
        (200, "", 250, event.into()),
        (
            200,
            "",
            0,
            "event: error\ndata: no include_usage\n\n".into(),
        ),
    ] {
        let served = Served::new(Provider::start(move |request, out| {
            if request.body == written.as_bytes() {
                return out.answer(request);
            }
            out.begin(status, &[("content-encoding", encoding)])?;
            thread::sleep(Duration::from_millis(delay));
            body.chunks(7).try_for_each(|piece| out.chunk(piece))?;
            out.end()
        }));
        let call = Call::new("POST", "/openai/v1/chat/completions", written);
        assert!(served.send(&call).text(200).ends_with("[DONE]\n\n"));
        assert_eq!(served.provider.requests().len(), 2);
        let [stored] = &served.checkpoints()[..] else {
            panic!("it is one call");
        };
        assert_eq!(stored["refused"], false);
    }
}

#[test]
fn any_other_answer_is_passed_back_and_not_asked_for_again() {
    let answer = r#"{"choices": [{"text": "an error in stream_options"}]}"#;
    for (status, body) in [
        (429, "slow down".to_owned()),
        (200, "data: {\"error\": \"overloaded\"}\n\n".to_owned()),
        (200, answer.to_owned()),
        (200, format!("data: {answer}\n\ndata: {ERROR}\n\n")),
    ] {
        let expected = body.clone();
        let served = Served::new(Provider::start(move |_, out| out.whole(status, &[], &body)));
        assert_eq!(served.send(&chat(true)).text(status), expected);
        assert_eq!(served.provider.requests().len(), 1);
    }
}
