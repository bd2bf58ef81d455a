//! Each provider's usage object, as disjoint counts.

use conduct_events::{Tokens, Usage};
use serde::de::DeserializeOwned;

fn read<T: DeserializeOwned>(from: fn(&T) -> Option<Usage>, json: &str) -> Option<[u32; 5]> {
    let it = from(&serde_json::from_str(json).unwrap())?;
    Some([
        it.input,
        it.cache_read,
        it.cache_write_5m,
        it.cache_write_1h,
        it.output,
    ])
}

#[test]
fn anthropic_has_cached_tokens_on_top_and_writes_by_term() {
    let counts = r#""input_tokens": 3, "output_tokens": 7, "cache_read_input_tokens": 100,
                    "cache_creation_input_tokens": 50"#;
    let terms =
        r#""cache_creation": {"ephemeral_5m_input_tokens": 20, "ephemeral_1h_input_tokens": 30}"#;
    let read = |json: String| read(Usage::from_anthropic, &json);
    assert_eq!(read(format!("{{{counts}}}")), Some([3, 100, 50, 0, 7]));
    assert_eq!(
        read(format!("{{{counts}, {terms}}}")),
        Some([3, 100, 20, 30, 7])
    );
}

#[test]
fn openai_has_cached_and_reasoning_tokens_inside() {
    let chat = r#"{"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 60},
        "completion_tokens": 9, "completion_tokens_details": {"reasoning_tokens": 4}}"#;
    assert_eq!(read(Usage::from_openai_chat, chat), Some([40, 60, 0, 0, 9]));
    let responses = r#"{"input_tokens": 100, "output_tokens": 9,
        "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 10}}"#;
    assert_eq!(
        read(Usage::from_openai_responses, responses),
        Some([30, 60, 10, 0, 9])
    );
}

#[test]
fn gemini_has_cached_tokens_inside_and_thoughts_on_top() {
    let usage = r#"{"promptTokenCount": 100, "cachedContentTokenCount": 60,
        "toolUsePromptTokenCount": 5, "candidatesTokenCount": 9, "thoughtsTokenCount": 4}"#;
    assert_eq!(read(Usage::from_gemini, usage), Some([45, 60, 0, 0, 13]));
}

#[test]
fn no_counts_or_impossible_ones_are_unknown_and_not_free() {
    let huge = r#"{"input_tokens": 5e9, "prompt_tokens": 5e9, "promptTokenCount": 5e9}"#;
    let half = r#"{"input_tokens": 5, "prompt_tokens": 5}"#;
    for json in ["{}", half, &huge.replace("e9", "000000000")] {
        assert_eq!(read(Usage::from_anthropic, json), None);
        assert_eq!(read(Usage::from_openai_chat, json), None);
        assert_eq!(read(Usage::from_openai_responses, json), None);
        assert_eq!(read(Usage::from_gemini, json), None);
    }
}

fn details<T: DeserializeOwned>(from: fn(&T) -> Option<Usage>, json: &str) -> Option<String> {
    let usage = from(&serde_json::from_str(json).unwrap()).unwrap();
    let text = usage.details_text();
    assert_eq!(
        Usage::from_stored(usage.counts(), text.as_deref()).unwrap(),
        usage
    );
    text
}

#[test]
fn an_ordinary_call_has_no_details() {
    let usage = r#"{"input_tokens": 3, "output_tokens": 7, "service_tier": "standard",
        "speed": null, "inference_geo": "not_available",
        "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 2},
        "iterations": [{"type": "message", "input_tokens": 3, "output_tokens": 7}]}"#;
    assert_eq!(details(Usage::from_anthropic, usage), None);
    let prose = usage.replace("standard", "a SECRET plan");
    assert_eq!(details(Usage::from_anthropic, &prose), None);
}

#[test]
fn compactions_and_advisors_are_added_as_parts() {
    let usage = r#"{"input_tokens": 3, "output_tokens": 7, "speed": "fast", "iterations": [
        {"type": "compaction", "input_tokens": 100, "output_tokens": 10},
        {"type": "message", "input_tokens": 3, "output_tokens": 7},
        {"type": "advisor_message", "model": "wise", "input_tokens": 1000, "output_tokens": 200,
         "cache_read_input_tokens": 5}]}"#;
    assert_eq!(
        read(Usage::from_anthropic, usage),
        Some([1103, 5, 0, 0, 217])
    );
    let text = details(Usage::from_anthropic, usage).unwrap();
    assert_eq!(
        (text.matches("fast").count(), text.matches("wise").count()),
        (2, 1)
    );
}

#[test]
fn servers_that_imitate_openai_are_read_as_they_count() {
    for (more, counts) in [
        (r#""total_tokens": 180"#, [100, 0, 0, 0, 80]),
        (r#""total_tokens": 0"#, [100, 0, 0, 0, 9]),
        (r#""cache_creation_input_tokens": 90"#, [10, 0, 90, 0, 9]),
        (
            r#""total_tokens": 109, "cache_read_input_tokens": 800, "cache_creation_input_tokens": 20"#,
            [100, 800, 20, 0, 9],
        ),
        (
            r#""total_tokens": 169, "cache_read_input_tokens": 60"#,
            [100, 60, 0, 0, 9],
        ),
        (
            r#""cache_read_input_tokens": 60, "prompt_tokens_details": {"cached_tokens": 60}"#,
            [40, 60, 0, 0, 9],
        ),
        (
            r#""cache_read_input_tokens": 60, "prompt_tokens_details": {"cached_tokens": 60},
                "cache_creation_input_tokens": 70"#,
            [40, 60, 70, 0, 9],
        ),
        (r#""prompt_cache_hit_tokens": 60"#, [40, 60, 0, 0, 9]),
        (
            r#""total_tokens": 609, "cached_tokens": 500"#,
            [100, 500, 0, 0, 9],
        ),
        (
            r#""prompt_tokens_details": {"cache_write_tokens": 30,
                "cache_write_tokens_details": {"ttl_12h_tokens": 20, "ttl_30m_tokens": 10}}"#,
            [70, 0, 10, 20, 9],
        ),
    ] {
        let usage = format!(r#"{{"prompt_tokens": 100, "completion_tokens": 9, {more}}}"#);
        assert_eq!(
            read(Usage::from_openai_chat, &usage),
            Some(counts),
            "{more}"
        );
    }
}

#[test]
fn modalities_and_tiers_are_kept() {
    let chat = r#"{"prompt_tokens": 100, "prompt_tokens_details": {"audio_tokens": 60},
        "completion_tokens": 9, "completion_tokens_details": {"audio_tokens": 4}}"#;
    assert_eq!(
        details(Usage::from_openai_chat, chat).unwrap(),
        r#"{"input_audio":60,"output_audio":4}"#
    );
    let gemini = r#"{"promptTokenCount": 100, "cachedContentTokenCount": 20,
        "candidatesTokenCount": 9, "trafficType": "ON_DEMAND_FLEX",
        "promptTokensDetails": [{"modality": "AUDIO", "tokenCount": 60}],
        "cacheTokensDetails": [{"modality": "AUDIO", "tokenCount": 20}],
        "candidatesTokensDetails": [{"modality": "IMAGE", "tokenCount": 8}]}"#;
    assert_eq!(
        details(Usage::from_gemini, gemini).unwrap(),
        r#"{"service_tier":"flex","input_audio":40,"cache_read_audio":20,"output_image":8}"#
    );
}

#[test]
fn the_report_that_knows_more_is_the_greater() {
    let counts = Usage::from_counts([5, 0, 5, 0, 5]);
    let reports = [
        Tokens::Unknown,
        Tokens::Refused,
        Tokens::Known(counts.clone()),
        Tokens::Known(Usage::from_counts([5, 0, 0, 5, 5])),
        Tokens::Known(counts.with(|it| it.web_searches = 1)),
        Tokens::Known(Usage::from_counts([5, 0, 5, 0, 6])),
    ];
    assert!(reports.is_sorted_by(|less, more| more.supersedes(less)));
}
