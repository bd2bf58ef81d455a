//! Answers in the shapes of the four model APIs.
//!
//! Each says the same thing in its own way: 100 fresh input tokens, 30 read from the cache, and 20
//! of output, 5 of them reasoning. Every answer of one API has the same id.

use serde_json::{Value, json};

/// The text of every answer.
pub const ANSWER: &str = "CANARY in the answer, with a µ";

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream; charset=utf-8";

/// The content type and chunks of the answer to a request.
pub fn model_chunks(target: &str, body: &[u8]) -> (&'static str, Vec<String>) {
    let request: Value = serde_json::from_slice(body).unwrap_or_default();
    let (whole, events) = if target.contains("/messages") || target.contains(":rawPredict") {
        anthropic(&request["model"])
    } else if target.contains("/chat/completions") {
        chat(&request)
    } else if target.contains("/responses") {
        responses(&request["model"])
    } else {
        return gemini(target);
    };
    if request["stream"] == true {
        (EVENTS, events)
    } else {
        (JSON, vec![whole.to_string()])
    }
}

fn named(event: &Value) -> String {
    let name = event["type"].as_str().expect("a type");
    format!("event: {name}\ndata: {event}\n\n")
}

fn anthropic(model: &Value) -> (Value, Vec<String>) {
    let message = |content: Value, stop_reason: Value, output: u64| {
        json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": model,
            "content": content, "stop_reason": stop_reason, "stop_sequence": null,
            "usage": {
                "input_tokens": 100, "cache_read_input_tokens": 30,
                "cache_creation_input_tokens": 0, "output_tokens": output,
            },
        })
    };
    let events = [
        json!({"type": "message_start", "message": message(json!([]), Value::Null, 1)}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": ANSWER}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({
            "type": "message_delta", "delta": {"stop_reason": "end_turn", "stop_sequence": null},
            "usage": {"input_tokens": null, "output_tokens": 20},
        }),
        json!({"type": "message_stop"}),
    ];
    let content = json!([{"type": "text", "text": ANSWER}]);
    (
        message(content, json!("end_turn"), 20),
        events.iter().map(named).collect(),
    )
}

fn chat(request: &Value) -> (Value, Vec<String>) {
    let completion = |object: &str, choices: Value, usage: &Value| {
        json!({
            "id": "chatcmpl-1", "object": object, "created": 1, "model": request["model"],
            "choices": choices, "usage": usage,
        })
    };
    let event = |choices, usage| {
        format!(
            "data: {}\n\n",
            completion("chat.completion.chunk", choices, usage)
        )
    };
    let message = json!({"role": "assistant", "content": ANSWER});
    let usage = json!({
        "prompt_tokens": 130, "prompt_tokens_details": {"cached_tokens": 30},
        "completion_tokens": 20, "completion_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": 150,
    });
    let mut events = vec![
        event(
            json!([{"index": 0, "delta": message, "finish_reason": null}]),
            &Value::Null,
        ),
        event(
            json!([{"index": 0, "delta": {}, "finish_reason": "stop"}]),
            &Value::Null,
        ),
    ];
    if request["stream_options"]["include_usage"] == true {
        events.push(event(json!([]), &usage));
    }
    events.push("data: [DONE]\n\n".to_owned());
    let choices = json!([{"index": 0, "message": message, "finish_reason": "stop"}]);
    (completion("chat.completion", choices, &usage), events)
}

fn responses(model: &Value) -> (Value, Vec<String>) {
    let response = |status: &str, output: Value, usage: Value| {
        json!({
            "id": "resp_1", "object": "response", "created_at": 1, "model": model,
            "status": status, "output": output, "usage": usage,
        })
    };
    let output = json!([{
        "type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
        "content": [{"type": "output_text", "text": ANSWER, "annotations": []}],
    }]);
    let usage = json!({
        "input_tokens": 130, "input_tokens_details": {"cached_tokens": 30},
        "output_tokens": 20, "output_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": 150,
    });
    let whole = response("completed", output, usage);
    let events = [
        json!({"type": "response.created", "response": response("in_progress", json!([]), Value::Null)}),
        json!({"type": "response.output_text.delta", "item_id": "msg_1", "delta": ANSWER}),
        json!({"type": "response.completed", "response": whole}),
    ];
    (whole, events.iter().map(named).collect())
}

fn gemini(target: &str) -> (&'static str, Vec<String>) {
    let response = |text: &str, finish_reason: Value, output: u64| {
        json!({
            "responseId": "gemini-1",
            "candidates": [{
                "content": {"role": "model", "parts": [{"text": text}]},
                "finishReason": finish_reason,
            }],
            "usageMetadata": {
                "promptTokenCount": 130, "cachedContentTokenCount": 30,
                "candidatesTokenCount": output, "thoughtsTokenCount": 5,
                "totalTokenCount": 135 + output,
            },
        })
    };
    if !target.contains(":stream") {
        return (JSON, vec![response(ANSWER, json!("STOP"), 15).to_string()]);
    }
    let (start, end) = ANSWER.split_at(6);
    let (first, last) = (
        response(start, Value::Null, 2),
        response(end, json!("STOP"), 15),
    );
    if target.contains("alt=sse") {
        (
            EVENTS,
            [first, last]
                .map(|event| format!("data: {event}\r\n\r\n"))
                .into(),
        )
    } else {
        (
            JSON,
            vec![format!("[{first}"), format!(",\r\n{last}"), "]".to_owned()],
        )
    }
}
