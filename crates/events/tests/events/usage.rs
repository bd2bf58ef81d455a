//! Each provider's usage object, as disjoint counts.

use conduct_events::Usage;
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
