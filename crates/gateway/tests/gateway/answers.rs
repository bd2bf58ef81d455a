//! Usage in each of the forms that providers, and servers that imitate them, give it.

use conduct_test_support::loopback::{Call, Provider};
use serde_json::{Value, json};

use crate::harness::{
    EVENTS, JSON, Served, chat, counts, events, gemini, messages, post, responses, stored,
};

#[test]
fn each_kind_of_call_is_read_whatever_its_content_type() {
    let interaction = json!({
        "total_input_tokens": 9, "total_cached_tokens": 2, "total_tool_use_tokens": 1,
        "total_output_tokens": 3, "total_thought_tokens": 2,
    });
    let usage = |usage: Value| json!({"usage": usage}).to_string();
    let done = json!({"type": "response.completed", "response": {"usage": {"input_tokens": 9, "output_tokens": 5}}});
    for (call, body, expected) in [
        (responses(false), events(&[done]), [9, 0, 0, 0, 5]),
        (
            messages(true),
            format!(
                "\u{feff}\n {}",
                usage(json!({"input_tokens": 9.0, "output_tokens": "5"}))
            ),
            [9, 0, 0, 0, 5],
        ),
        (
            messages(false),
            usage(json!({"input_tokens": 9, "output_tokens": 5, "server_tool_use": "none"})),
            [9, 0, 0, 0, 5],
        ),
        (
            messages(false),
            usage(json!({"prompt_tokens": 9, "completion_tokens": 5, "total_tokens": 20})),
            [9, 0, 0, 0, 11],
        ),
        (
            chat(true),
            events(&[
                json!({"choices": [{"usage": {"prompt_tokens": 9, "completion_tokens": 5}}]}),
            ]),
            [9, 0, 0, 0, 5],
        ),
        (
            post("/openai/v1/completions", "davinci-002"),
            usage(json!({"prompt_tokens": 9, "completion_tokens": 5})),
            [9, 0, 0, 0, 5],
        ),
        (
            post("/openai/v1/embeddings", "e"),
            usage(json!({"prompt_tokens": 9})),
            [9, 0, 0, 0, 0],
        ),
        (
            post("/openai/v1/embeddings", "e"),
            usage(json!({"total_tokens": 9})),
            [9, 0, 0, 0, 0],
        ),
        (
            gemini("embedContent"),
            json!({"usageMetadata": {"promptTokenCount": 9}}).to_string(),
            [9, 0, 0, 0, 0],
        ),
        (
            post("/gemini/v1beta/interactions", "g"),
            usage(interaction.clone()),
            [8, 2, 0, 0, 5],
        ),
        (
            post("/gemini/v1beta/interactions", "g"),
            events(&[
                json!({"event_type": "step.delta", "metadata": {"total_usage": interaction}}),
            ]),
            [8, 2, 0, 0, 5],
        ),
        (
            post("/anthropic/model/m/converse", "ignored"),
            usage(json!({
                "inputTokens": 9, "outputTokens": 5, "cacheReadInputTokens": 2,
                "cacheWriteInputTokens": 7, "cacheDetails": [{"ttl": "1h", "inputTokens": 4}],
            })),
            [9, 2, 3, 4, 5],
        ),
        (
            post("/anthropic/model/m/invoke", "ignored"),
            json!({"embedding": [0.5], "inputTextTokenCount": 9}).to_string(),
            [9, 0, 0, 0, 0],
        ),
    ] {
        assert_eq!(counts(&stored(&call, body.clone())), expected, "{body}");
    }
}

#[test]
fn a_later_event_never_lowers_a_count() {
    let start = |usage: Value| json!({"type": "message_start", "message": {"usage": usage}});
    let delta = |usage: Value| json!({"type": "message_delta", "usage": usage});
    let zeroed = events(&[
        start(json!({"input_tokens": 9, "cache_read_input_tokens": 2, "output_tokens": 1})),
        delta(json!({"input_tokens": 0, "cache_read_input_tokens": 0, "output_tokens": 5})),
        delta(json!({"input_tokens": 0, "output_tokens": 0, "iterations": []})),
    ]);
    assert_eq!(counts(&stored(&messages(true), zeroed)), [9, 2, 0, 0, 5]);

    let compaction = json!({"type": "compaction", "input_tokens": 900, "output_tokens": 30});
    let compacted = events(&[
        start(json!({"input_tokens": 900, "output_tokens": 1})),
        delta(json!({"input_tokens": 9, "output_tokens": 5, "iterations": [compaction]})),
    ]);
    assert_eq!(
        counts(&stored(&messages(true), compacted)),
        [909, 0, 0, 0, 35]
    );

    let chunk = |prompt: u32, output: u32| json!({"usageMetadata": {"promptTokenCount": prompt, "candidatesTokenCount": output}});
    let array = json!([chunk(9, 5), chunk(0, 2)]).to_string();
    assert_eq!(
        counts(&stored(&gemini("streamGenerateContent"), array)),
        [9, 0, 0, 0, 5]
    );
}

#[test]
fn a_later_list_never_lowers_a_share() {
    let chunk = |modality, count| {
        let shares = json!([{"modality": modality, "tokenCount": count}]);
        json!({"usageMetadata": {"candidatesTokenCount": count, "candidatesTokensDetails": shares}})
    };
    let body = events(&[chunk("IMAGE", 90), chunk("TEXT", 10), chunk("IMAGE", 1)]);
    let stored = stored(&gemini("streamGenerateContent"), body);
    assert_eq!(stored["usage"]["details"], json!({"output_image": 90}));
}

#[test]
fn a_stream_that_falls_back_is_stored_as_its_json_would_be() {
    let mut usage =
        json!({"input_tokens": 10_000, "cache_read_input_tokens": 0, "output_tokens": 1000});
    let block = json!({"type": "fallback", "to": {"model": "claude-opus-4-6"}});
    let start = |usage| json!({"message": {"model": "claude-sonnet-4-6", "usage": usage}});
    let by_block = [
        start(json!({})),
        json!({"content_block": block}),
        json!({"usage": usage}),
    ];
    usage["iterations"] = json!([{"type": "fallback_message", "model": "claude-opus-4-6"}]);
    let cached = json!({"input_tokens": 0, "cache_read_input_tokens": 10_000, "output_tokens": 1});
    let by_iterations = [start(cached), json!({"usage": usage})];
    for body in [events(&by_block), events(&by_iterations)] {
        let stored = stored(&messages(true), body);
        assert_eq!(stored["served_by"], "claude-opus-4-6");
        assert_eq!(stored["cost_mmu"], "7500");
    }
}

#[test]
fn an_interaction_has_its_total_or_else_its_steps() {
    let usage = json!({"total_input_tokens": 9, "total_output_tokens": 5});
    let step = json!({"event_type": "step.stop", "step_usage": usage});
    let whole = json!({"total_input_tokens": 9, "total_output_tokens": 5, "total_tokens": 20});
    let done = json!({"event_type": "interaction.completed", "interaction": {"usage": whole}});
    for (last, expected) in [
        (json!({"event_type": "error"}), [18, 0, 0, 0, 10]),
        (done, [9, 0, 0, 0, 11]),
    ] {
        let body = events(&[step.clone(), step.clone(), last]);
        let stored = stored(&post("/gemini/v1beta/interactions", "g"), body);
        assert_eq!(counts(&stored), expected);
    }
}

#[test]
fn what_bears_on_the_price_is_kept() {
    let search = |action| json!({"type": "web_search_call", "action": {"type": action}});
    let output = json!([search("search"), search("open_page"), search("search"), {"type": "file_search_call"}]);
    let usage = json!({"input_tokens": 9, "output_tokens": 5});
    let searched = events(&[
        json!({"type": "response.created", "response": {"service_tier": "auto", "output": []}}),
        json!({"type": "response.completed", "response": {"service_tier": "flex", "output": output, "usage": usage}}),
    ]);
    assert_eq!(
        stored(&responses(true), searched)["usage"]["details"],
        json!({"service_tier": "flex", "web_searches": 2, "file_searches": 1})
    );

    let drawn = json!({
        "usage": usage, "output": output, "tools": [{"type": "image_generation", "model": "painter"}],
        "tool_usage": {"web_search": {"num_requests": 1}, "image_gen": {"input_tokens": 1, "output_tokens": 70}},
    });
    let drawn = stored(&responses(false), drawn.to_string());
    let details = &drawn["usage"]["details"];
    assert_eq!(counts(&drawn), [10, 0, 0, 0, 75]);
    assert_eq!(
        (&details["web_searches"], &details["parts"][0]["model"]),
        (&json!(1), &json!("painter"))
    );

    for (version, searches) in [("gemini-3.5-flash", 2), ("gemini-2.5-pro", 1)] {
        let grounded = json!({
            "modelVersion": version, "usageMetadata": {"promptTokenCount": 9},
            "candidates": [{"groundingMetadata": {"webSearchQueries": ["a", "", "b"]}}],
        });
        let grounded = stored(&gemini("generateContent"), grounded.to_string());
        assert_eq!(grounded["served_by"], version);
        assert_eq!(grounded["usage"]["details"]["web_searches"], searches);
    }
}

#[test]
fn a_huge_event_or_answer_passes_and_is_read() {
    let (text, usage) = (
        "x".repeat(20 << 20),
        json!({"prompt_tokens": 9, "completion_tokens": 5}),
    );
    let whole = json!({"choices": [{"text": text}], "usage": usage});
    for (call, kind, body) in [
        (chat(false), JSON, whole.to_string()),
        (chat(true), EVENTS, events(&[whole])),
    ] {
        let length = body.len();
        let served = Served::new(Provider::start(move |_, out| {
            out.whole(200, &[kind], &body)
        }));
        assert_eq!(served.send(&call).text(200).len(), length);
        assert_eq!(counts(&served.newest()), [9, 0, 0, 0, 5]);
    }
}

#[test]
fn a_background_response_gets_its_usage_when_it_is_fetched() {
    let served = Served::new(Provider::start(|request, out| {
        let usage = json!({"input_tokens": 1000, "output_tokens": 100});
        let body = match request.target() {
            "/v1/responses" | "/v1/responses/r1?early" => json!({"id": "r1", "usage": null}),
            "/v1/responses/r1" => json!({"id": "r1", "usage": usage}),
            _ => json!({"id": "made-elsewhere", "usage": usage}),
        };
        out.whole(200, &[JSON], body.to_string())
    }));
    let call = responses(false).header("x-mnemom-conversation-id", "c");
    served.send(&call).text(200);
    let fetch = |id| {
        served
            .send(&Call::get(&format!("/openai/v1/responses/{id}")))
            .text(200)
    };
    fetch("r1?early");
    let mut expected = served.newest();
    assert_eq!(expected["usage"], Value::Null);

    for id in ["r1", "r1", "r1?early", "made-elsewhere"] {
        fetch(id);
    }
    let [stored] = &served.checkpoints()[..] else {
        panic!("fetching is no call");
    };
    assert_eq!(counts(stored), [1000, 0, 0, 0, 100]);
    (expected["usage"], expected["cost_mmu"]) = (stored["usage"].clone(), json!("225"));
    assert_eq!(*stored, expected);
    let listed = served.with_key(Call::get("/v1/conversations")).json(200);
    assert_eq!(listed["conversations"].as_array().unwrap().len(), 1);
    assert!(served.metrics().contains("kind=\"output\"} 100\n"));
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn the_shared_cases_hold() {
    let read = |name: &str| {
        let path = conduct_test_support::test_data(&format!("cases/{name}"));
        std::fs::read_to_string(path).unwrap()
    };
    let table = read("expected.tsv");
    let rows: Vec<_> = table
        .lines()
        .filter(|row| row.starts_with("gateway/"))
        .collect();
    assert!(rows.len() >= 5);
    for row in rows {
        let cells: Vec<_> = row.split('\t').collect();
        let case: Value = serde_json::from_str(&read(cells[0])).unwrap();
        let script = case.clone();
        let served = Served::new(Provider::start(move |request, out| {
            let text = |name: &str| script[name].as_str();
            let body = String::from_utf8_lossy(&request.body);
            if request.head.line.starts_with("GET") {
                out.whole(200, &[JSON], text("get").unwrap())
            } else if text("refuse").is_some_and(|member| body.contains(member)) {
                out.whole(400, &[JSON], "{}")
            } else {
                let content_type = text("type").map(|name| ("content-type", name));
                out.whole(200, content_type.as_slice(), text("response").unwrap())
            }
        }));
        let path = case["path"].as_str().unwrap();
        assert_eq!(
            served.send(&Call::post(path, &case["request"])).text(200),
            case["response"]
        );
        if case["get"].is_string() {
            served.send(&Call::get(&format!("{path}/r1"))).text(200);
        }
        let [stored] = &served.checkpoints()[..] else {
            panic!("{row}");
        };
        let [input, .., output] = counts(stored);
        assert_eq!(
            [input, output].map(|it| it.to_string()),
            cells[1..3],
            "{row}"
        );
        assert!(
            cells[3].is_empty() || stored["cost_mmu"] == cells[3],
            "{row}: {stored}"
        );
    }
}
