//! A provider's answers to the less usual kinds of call, with the counts that its usual ones have.

use std::io;

use base64ct::{Base64, Encoding};
use conduct_test_support::loopback::{ANSWER, Request, Responder, bedrock_frame, model_chunks};
use serde_json::{Value, json};

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";
const FRAMES: &str = "application/vnd.amazon.eventstream";

pub fn answer(request: &Request, out: &mut Responder) -> io::Result<()> {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let path = request.target().split('?').next().unwrap();
    let json = |value: Value| (JSON, value.to_string().into_bytes());
    let (content_type, bytes) = match path.rsplit(['/', ':']).next().unwrap() {
        "embeddings" => json(json!({
            "object": "list", "data": [{"index": 0, "embedding": "AAAAPw=="}],
            "usage": {"prompt_tokens": 130, "total_tokens": 130},
        })),
        "batchEmbedContents" | "embedContent" => json(json!({
            "embeddings": [{"values": [0.5]}], "usageMetadata": {"promptTokenCount": 130},
        })),
        "completions" if !path.contains("chat") => (EVENTS, older_completion(&body)),
        "responses" if body["background"] == true => {
            json(json!({"id": "resp_1", "object": "response", "status": "queued", "output": []}))
        }
        "interactions" if body["stream"] == true => (EVENTS, interaction_events()),
        "interactions" => json(interaction("whole")),
        "converse" => json(json!({
            "output": {"message": {"role": "assistant", "content": [{"text": ANSWER}]}},
            "stopReason": "end_turn", "usage": converse_usage(),
        })),
        "converse-stream" => (FRAMES, converse_events()),
        "invoke" => (JSON, model_chunks("/messages", b"{}").1.concat().into()),
        "invoke-with-response-stream" => (FRAMES, wrapped_events()),
        _ => return out.answer(request),
    };
    out.whole(200, &[("content-type", content_type)], bytes)
}

fn events(events: &[Value]) -> Vec<u8> {
    let events = events.iter().map(|event| format!("data: {event}\n\n"));
    (events.collect::<Vec<_>>().concat() + "data: [DONE]\n\n").into()
}

fn older_completion(request: &Value) -> Vec<u8> {
    let mut chunks = vec![json!({"id": "cmpl-1", "choices": [{"index": 0, "text": ANSWER}]})];
    if request["stream_options"]["include_usage"] == true {
        let usage = json!({"prompt_tokens": 130, "completion_tokens": 20, "total_tokens": 150});
        chunks.push(json!({"id": "cmpl-1", "choices": [], "usage": usage}));
    }
    events(&chunks)
}

fn interaction(id: &str) -> Value {
    json!({
        "id": id, "status": "completed", "model": "gemini-3.5-flash",
        "steps": [{"type": "model_output", "content": [{"type": "text", "text": ANSWER}]}],
        "usage": {
            "total_input_tokens": 130, "total_cached_tokens": 30, "total_output_tokens": 15,
            "total_thought_tokens": 5, "total_tokens": 150,
        },
    })
}

fn interaction_events() -> Vec<u8> {
    let started = json!({"id": "streamed", "status": "in_progress"});
    events(&[
        json!({"event_type": "interaction.created", "interaction": started}),
        json!({"event_type": "step.start", "index": 0, "step": {"type": "model_output"}}),
        json!({"event_type": "step.delta", "index": 0, "delta": {"type": "text", "text": ANSWER}}),
        json!({"event_type": "step.stop", "index": 0}),
        json!({"event_type": "interaction.completed", "interaction": interaction("streamed")}),
    ])
}

fn converse_usage() -> Value {
    json!({"inputTokens": 100, "cacheReadInputTokens": 30, "outputTokens": 20, "totalTokens": 150})
}

fn converse_events() -> Vec<u8> {
    let delta = json!({"contentBlockIndex": 0, "delta": {"text": ANSWER}});
    let frames = [
        bedrock_frame("messageStart", &json!({"role": "assistant"})),
        bedrock_frame("contentBlockDelta", &delta),
        bedrock_frame("messageStop", &json!({"stopReason": "end_turn"})),
        bedrock_frame("metadata", &json!({"usage": converse_usage()})),
    ];
    frames.concat()
}

fn wrapped_events() -> Vec<u8> {
    let events = model_chunks("/messages", br#"{"stream":true}"#).1;
    let frames = events.iter().flat_map(|event| {
        let (_, data) = event.trim().split_once("data: ").unwrap();
        bedrock_frame(
            "chunk",
            &json!({"bytes": Base64::encode_string(data.as_bytes())}),
        )
    });
    frames.collect()
}
