//! Bedrock's frames and headers.

use base64ct::{Base64, Encoding};
use conduct_test_support::loopback::{Provider, bedrock_frame};
use serde_json::{Value, json};

use crate::harness::{JSON, Served, counts, post, stored};

#[test]
fn bedrock_has_counts_in_frames_and_in_headers() {
    let wrapped = |event: Value| {
        let bytes = Base64::encode_string(event.to_string().as_bytes());
        bedrock_frame("chunk", &json!({"bytes": bytes, "p": "abc"}))
    };
    let metrics = json!({"inputTokenCount": 9, "outputTokenCount": 5});
    let llama = [
        wrapped(json!({"generation": "x".repeat(70_000)})),
        wrapped(
            json!({"generation": "?".repeat(70_000), "amazon-bedrock-invocationMetrics": metrics}),
        ),
    ];
    let call = post(
        "/anthropic/model/meta.llama-v1%3A0/invoke-with-response-stream",
        "",
    );
    let checkpoint = stored(&call, llama.concat());
    assert_eq!(checkpoint["model"], "meta.llama-v1:0");
    assert_eq!(counts(&checkpoint), [9, 0, 0, 0, 5]);

    let served = Served::new(Provider::start(|_, out| {
        let input = ("x-amzn-bedrock-input-token-count", "9");
        out.whole(
            200,
            &[
                JSON,
                input,
                ("x-amzn-bedrock-service-tier", "flex"),
                ("x-amzn-bedrock-output-token-count", "5"),
            ],
            "{}",
        )
    }));
    served
        .send(&post("/anthropic/model/m/invoke", ""))
        .text(200);
    assert_eq!(counts(&served.newest()), [9, 0, 0, 0, 5]);
    assert_eq!(served.newest()["usage"]["details"]["service_tier"], "flex");
}

#[test]
fn a_long_trace_hides_neither_the_usage_nor_the_routed_model() {
    let model = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.amazon.nova-pro-v1:0";
    let metadata = json!({
        "trace": {"guardrail": "x".repeat(70_000), "promptRouter": {"invokedModelId": model}},
        "usage": {"inputTokens": 1000, "outputTokens": 100},
    });
    for (action, body) in [
        ("converse", metadata.to_string().into()),
        ("converse-stream", bedrock_frame("metadata", &metadata)),
    ] {
        let stored = stored(
            &post(&format!("/anthropic/model/router/{action}"), ""),
            body,
        );
        assert_eq!(counts(&stored), [1000, 0, 0, 0, 100]);
        assert_eq!(stored["served_by"], model);
        assert_eq!(stored["cost_mmu"], "112");
    }
}
