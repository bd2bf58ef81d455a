//! Servers that imitate an API, and count in ways of their own.

use serde_json::{Value, json};

use crate::harness::{chat, counts, events, messages, post, responses, stored};

#[test]
fn a_zero_under_one_name_hides_no_count_under_another() {
    let both = |[prompt, completion, input, output]: [u32; 4]| {
        json!({"usage": {
            "prompt_tokens": prompt, "completion_tokens": completion,
            "input_tokens": input, "output_tokens": output, "total_tokens": 14,
        }})
    };
    for usage in [[9, 5, 0, 0], [0, 0, 9, 5], [9, 5, 9, 5], [9, 5, 9, 0]] {
        for call in [chat(false), responses(false), messages(false)] {
            let stored = stored(&call, both(usage).to_string());
            assert_eq!(counts(&stored), [9, 0, 0, 0, 5], "{usage:?}");
        }
    }
    for usage in [[14, 0, 0, 0], [0, 0, 14, 0], [0; 4]] {
        let stored = stored(&post("/openai/v1/embeddings", "e"), both(usage).to_string());
        assert_eq!(counts(&stored), [14, 0, 0, 0, 0], "{usage:?}");
    }
}

#[test]
fn input_alone_counts_in_a_stream_and_is_unknown_in_a_whole_answer() {
    for (call, name) in [
        (messages(true), "input_tokens"),
        (chat(false), "prompt_tokens"),
    ] {
        let start = json!({"usage": {name: 9}});
        assert_eq!(stored(&call, start.to_string())["usage"], Value::Null);
        let failed = events(&[start, json!({"type": "error", "error": {}})]);
        assert_eq!(counts(&stored(&call, failed)), [9, 0, 0, 0, 0]);
    }
}
