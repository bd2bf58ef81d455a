//! The members of a Codex log line that are read.

use std::sync::LazyLock;

use conduct_events::Usage;
use conduct_events::usage::{OpenAiInputDetails, OpenAiResponsesUsage};
use memchr::memmem::Finder;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, Str};
use crate::lines::Line;
use crate::reading::Damaged;

/// What a line is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    TurnContext,
    Compacted,
    TaskStarted,
    TokenCount,
    UserMessage,
    ItemCompleted,
    ToolCall,
    ToolOutput,
    Other,
}

impl Kind {
    pub fn of(line: &Line<'_>) -> Result<Self, Damaged> {
        #[derive(Deserialize)]
        struct Typed<'a> {
            #[serde(rename = "type", borrow)]
            kind: Option<Str<'a>>,
            #[serde(borrow)]
            payload: Option<&'a RawValue>,
        }

        if let Some(kind) = Self::from_opening(line) {
            return Ok(kind);
        }
        let text = line.text();
        let outer: Typed<'_> = json::object(&text).ok_or(Damaged)?;
        let inner = outer
            .payload
            .and_then(|it| json::object::<Typed<'_>>(it.get())?.kind);
        Ok(match outer.kind.as_deref() {
            Some("turn_context") => Self::TurnContext,
            Some("compacted") => Self::Compacted,
            Some("event_msg" | "response_item") => {
                Self::of_payload(inner.as_deref().unwrap_or_default().as_bytes())
            }
            _ => Self::Other,
        })
    }

    /// Most of a log is content, in lines whose opening shows that the rest need not be parsed.
    fn from_opening(line: &Line<'_>) -> Option<Self> {
        static PAYLOAD: LazyLock<Finder<'_>> =
            LazyLock::new(|| Finder::new(r#","payload":{"type":""#));
        let opening = line.bytes.get(..160).unwrap_or(line.bytes);
        let (before, rest) = opening.split_at(PAYLOAD.find(opening)?);
        let outer_types: [&[u8]; 2] = [br#""type":"event_msg""#, br#""type":"response_item""#];
        let is_whole = line.ended && line.bytes.ends_with(b"}");
        let rest = &rest[PAYLOAD.needle().len()..];
        let name = &rest[..memchr::memchr(b'"', rest)?];
        (is_whole && outer_types.iter().any(|it| before.ends_with(it)))
            .then(|| Self::of_payload(name))
    }

    fn of_payload(name: &[u8]) -> Self {
        match name {
            b"task_started" => Self::TaskStarted,
            b"token_count" => Self::TokenCount,
            b"user_message" => Self::UserMessage,
            b"item_completed" => Self::ItemCompleted,
            b"function_call" | b"local_shell_call" => Self::ToolCall,
            b"function_call_output" => Self::ToolOutput,
            _ => Self::Other,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Entry<'a, Payload> {
    #[serde(rename = "type", borrow)]
    pub kind: Str<'a>,
    pub timestamp: Option<Str<'a>>,
    pub payload: Payload,
}

impl<'a, Payload: Deserialize<'a>> Entry<'a, Payload> {
    pub fn parse(line: &'a str) -> Result<Self, Damaged> {
        json::object(line).ok_or(Damaged)
    }
}

#[derive(Deserialize)]
pub(super) struct Session {
    pub id: String,
    pub cwd: Option<String>,
    pub cli_version: Option<String>,
    pub model_provider: Option<String>,
    pub forked_from_id: Option<IgnoredAny>,
    #[serde(default)]
    source: serde_json::Value,
}

impl Session {
    pub fn parse(line: &str) -> Option<Self> {
        let entry = Entry::<Self>::parse(line).ok()?;
        (*entry.kind == *"session_meta").then_some(entry.payload)
    }

    /// Whether its "user" is the agent that started it.
    pub fn is_side_agent(&self) -> bool {
        self.source.get("subagent").is_some()
    }
}

#[derive(Deserialize)]
pub(super) struct Turn<'a> {
    #[serde(rename = "turn_id", borrow)]
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Completed<'a> {
    #[serde(borrow)]
    item: Item<'a>,
}

#[derive(Deserialize)]
struct Item<'a> {
    #[serde(rename = "type", borrow)]
    kind: Str<'a>,
}

impl Completed<'_> {
    pub fn is_user_message(&self) -> bool {
        *self.item.kind == *"UserMessage"
    }
}

#[derive(Deserialize)]
pub(super) struct TokenCount {
    pub info: Option<TokenInfo>,
}

#[derive(Deserialize)]
pub(super) struct TokenInfo {
    pub total_token_usage: Counts,
    pub last_token_usage: Option<Counts>,
}

/// Cached tokens are inside the input, and reasoning is inside the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Counts {
    #[serde(rename = "input_tokens")]
    pub input: u64,
    #[serde(rename = "cached_input_tokens")]
    cache_read: u64,
    #[serde(rename = "cache_write_input_tokens")]
    cache_write: u64,
    #[serde(rename = "output_tokens")]
    pub output: u64,
}

impl Counts {
    /// What was added to `earlier`, unless the count has started again.
    pub fn since(self, earlier: Self) -> Option<Self> {
        Some(Self {
            input: self.input.checked_sub(earlier.input)?,
            cache_read: self.cache_read.checked_sub(earlier.cache_read)?,
            cache_write: self.cache_write.checked_sub(earlier.cache_write)?,
            output: self.output.checked_sub(earlier.output)?,
        })
    }

    pub fn usage(self) -> Option<Usage> {
        Usage::from_openai_responses(&OpenAiResponsesUsage {
            input_tokens: Some(self.input),
            input_tokens_details: Some(OpenAiInputDetails {
                cached_tokens: Some(self.cache_read),
                cache_write_tokens: Some(self.cache_write),
                ..OpenAiInputDetails::default()
            }),
            output_tokens: Some(self.output),
            ..OpenAiResponsesUsage::default()
        })
    }
}
