//! One reply of the scripted model, as each API streams it.

use serde_json::{Value, json};

/// The output tokens of each call that OpenAI and Gemini report as reasoning.
const REASONING: u64 = 17;

/// What the model answers.
#[derive(Clone, Debug)]
pub(super) enum Reply {
    Text(String),
    Tool {
        namespace: Option<&'static str>,
        name: String,
        input: Value,
    },
    /// JavaScript for Codex's `exec` tool.
    Script(String),
    /// The summary that OpenAI makes on its own side.
    Compacted(String),
}

/// Why an agent made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To learn its next step, or a side agent's.
    Step,
    /// To compact the conversation.
    Summary,
    /// For itself: to name the conversation, or to choose a model.
    Aside,
}

/// A call that the provider answered: the truth that a recording is held to.
#[derive(Clone, Debug)]
pub struct Served {
    /// What sets its response and tool call apart from all others.
    pub id: String,
    /// The model that was asked for.
    pub model: String,
    /// Why it was made.
    pub purpose: Purpose,
    /// Input tokens that were neither read from the cache nor written to it.
    pub input: u64,
    /// Input tokens read from the cache.
    pub cache_read: u64,
    /// Input tokens written to the cache, which only Anthropic's API reports here.
    pub cache_write: u64,
    /// Output tokens, with reasoning.
    pub output: u64,
}

/// The events of an Anthropic Messages stream.
pub(super) fn anthropic(call: &Served, reply: &Reply) -> Vec<Value> {
    let (block, delta, stop_reason) = match reply {
        Reply::Tool { name, input, .. } => (
            json!({"type": "tool_use", "id": format!("toolu_{}", call.id), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Reply::Text(text) | Reply::Script(text) | Reply::Compacted(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
    };
    let message = json!({
        "id": format!("msg_{}", call.id), "type": "message", "role": "assistant",
        "model": call.model, "content": [], "stop_reason": null,
        "usage": {
            "input_tokens": call.input, "cache_read_input_tokens": call.cache_read,
            "cache_creation_input_tokens": call.cache_write, "output_tokens": 1,
        },
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({
            "type": "message_delta", "delta": {"stop_reason": stop_reason, "stop_sequence": null},
            "usage": {"output_tokens": call.output},
        }),
        json!({"type": "message_stop"}),
    ]
}

/// The events of an OpenAI Responses stream.
pub(super) fn openai(call: &Served, reply: &Reply) -> Vec<Value> {
    let named = |prefix: &str| format!("{prefix}_{}", call.id);
    let item = match reply {
        Reply::Text(text) => json!({
            "type": "message", "id": named("msg"), "role": "assistant",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }),
        Reply::Tool {
            namespace,
            name,
            input,
        } => json!({
            "type": "function_call", "id": named("fc"), "call_id": named("call"),
            "namespace": namespace, "name": name, "arguments": input.to_string(),
        }),
        Reply::Script(source) => json!({
            "type": "custom_tool_call", "id": named("ctc"), "call_id": named("call"),
            "name": "exec", "input": source,
        }),
        Reply::Compacted(text) => json!({"type": "compaction", "encrypted_content": text}),
    };
    let input = call.input + call.cache_read;
    let usage = json!({
        "input_tokens": input, "input_tokens_details": {"cached_tokens": call.cache_read},
        "output_tokens": call.output, "output_tokens_details": {"reasoning_tokens": REASONING},
        "total_tokens": input + call.output,
    });
    let response = |status: &str, output: Value, usage: Value| {
        json!({
            "id": named("resp"), "object": "response", "model": call.model, "status": status,
            "output": output, "usage": usage,
        })
    };
    vec![
        json!({"type": "response.created", "response": response("in_progress", json!([]), Value::Null)}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": response("completed", json!([item]), usage)}),
    ]
}

/// A Gemini response, which is also the one event of its stream.
pub(super) fn gemini(call: &Served, reply: &Reply) -> Value {
    let part = match reply {
        Reply::Tool { name, input, .. } => json!({"functionCall": {"name": name, "args": input}}),
        Reply::Text(text) | Reply::Script(text) | Reply::Compacted(text) => json!({"text": text}),
    };
    let prompt = call.input + call.cache_read;
    json!({
        "responseId": call.id, "modelVersion": call.model,
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": prompt, "cachedContentTokenCount": call.cache_read,
            "candidatesTokenCount": call.output - REASONING, "thoughtsTokenCount": REASONING,
            "totalTokenCount": prompt + call.output,
        },
    })
}
