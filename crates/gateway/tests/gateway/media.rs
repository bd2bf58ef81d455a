//! Images, audio and the other calls that are no conversation with a model.

use conduct_test_support::loopback::{Call, Provider};
use serde_json::json;

use crate::harness::{Served, counts, events, post, stored};

#[test]
fn a_form_or_json_names_the_model_and_the_answer_has_the_usage() {
    let form = format!(
        "--b\r\ncontent-disposition: form-data; name=\"file\"\r\n\r\n{}\r\n\
         --b\r\ncontent-disposition: form-data; name=\"model\"\r\n\r\nm\r\n--b--\r\n",
        "x".repeat(100_000)
    );
    let usage =
        json!({"input_tokens": 9, "output_tokens": 5, "input_token_details": {"audio_tokens": 7}});
    let answer = json!({"usage": usage});
    let mut calls = vec![
        post("/openai/v1/decisions", "m"),
        post("/openai/v1/images/edits", "m"),
    ];
    for path in ["images/edits", "images/variations", "audio/transcriptions"] {
        let call = Call::new("POST", &format!("/openai/v1/{path}"), form.clone());
        calls.push(call.header("content-type", "multipart/form-data; boundary=b"));
    }
    for call in calls {
        for body in [answer.to_string(), events(&[json!({}), answer.clone()])] {
            let stored = stored(&call, body);
            assert_eq!(stored["model"], "m");
            assert_eq!(counts(&stored), [9, 0, 0, 0, 5]);
            assert_eq!(stored["usage"]["details"]["input_audio"], 7);
        }
    }
}

#[test]
fn a_form_too_large_to_hold_passes_and_has_its_usage() {
    let served = Served::new(Provider::start(|_, out| {
        out.whole(
            200,
            &[],
            r#"{"usage":{"input_tokens":9,"output_tokens":5}}"#,
        )
    }));
    let call = Call::new("POST", "/openai/v1/images/edits", vec![0; 129 << 20]);
    served.send(&call).text(200);
    assert_eq!(counts(&served.newest()), [9, 0, 0, 0, 5]);
    assert!(served.metrics().contains("body=\"request\"} 1\n"));
}

#[test]
fn the_model_that_writes_an_svg_is_a_part() {
    let answer = json!({
        "usage": {"input_tokens": 9, "output_tokens": 5},
        "svg_usage": {"model": "gpt-5", "input_tokens": 20, "output_tokens": 90, "reasoning_tokens": 40, "total_tokens": 110},
    });
    let stored = stored(
        &post("/openai/v1/images/generations", "m"),
        answer.to_string(),
    );
    assert_eq!(counts(&stored), [29, 0, 0, 0, 95]);
    assert_eq!(stored["usage"]["details"]["parts"][0]["model"], "gpt-5");
}

#[test]
fn vertex_counts_each_text_that_it_embeds() {
    let text =
        |count| json!({"embeddings": {"values": [0.5], "statistics": {"token_count": count}}});
    let answer = json!({"predictions": [text(json!(4)), text(json!(5.0))]});
    let call = post(
        "/gemini/v1/publishers/google/models/text-embedding-005:predict",
        "",
    );
    let stored = stored(&call, answer.to_string());
    assert_eq!(stored["model"], "text-embedding-005");
    assert_eq!(counts(&stored), [9, 0, 0, 0, 0]);
}
