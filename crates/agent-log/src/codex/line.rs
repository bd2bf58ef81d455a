//! What a Codex log line is about, told without parsing the content that most lines hold.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::Damaged;
use crate::json::{self, Str};
use crate::lines::Line;
use crate::reading::time;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Session,
    TurnContext,
    Settings,
    Compacted,
    TaskStarted,
    TaskCompleted,
    TaskAborted,
    UsageRecord,
    TokenCount,
    UserMessage,
    ItemCompleted,
    /// The outcome of a patch, in older logs.
    PatchApplied,
    ToolCall,
    ToolOutput,
    /// The model's use of a kind of tool that is not known.
    UnknownToolCall,
    Reasoning,
    Message,
    Other,
    /// A line whose own type is not known.
    Unknown,
}

/// What every line has.
pub(super) struct Head<'a> {
    pub kind: Kind,
    /// Parsed only for the lines that need it.
    time: Cow<'a, str>,
    pub ordinal: Option<u64>,
}

impl<'l> Head<'l> {
    pub fn at(&self) -> Result<Timestamp, Damaged> {
        time(Some(&self.time))
    }

    pub fn of(line: &Line<'l>) -> Result<Self, Damaged> {
        #[derive(Deserialize)]
        struct Typed<'a> {
            #[serde(rename = "type", borrow)]
            kind: Option<Str<'a>>,
            timestamp: Option<Str<'a>>,
            ordinal: Option<u64>,
            #[serde(borrow)]
            payload: Option<&'a RawValue>,
        }

        if let Some(head) = Self::from_opening(line) {
            return Ok(head);
        }
        let text = line.text();
        let outer: Typed<'_> = json::object(&text).ok_or(Damaged)?;
        let inner = outer.payload.map(RawValue::get);
        let inner = inner.and_then(|it| json::object::<Typed<'_>>(it)?.kind);
        let [outer_type, inner_type] = [&outer.kind, &inner].map(|it| it.as_deref().unwrap_or(""));
        Ok(Self {
            kind: kind(outer_type, inner_type),
            time: outer
                .timestamp
                .as_deref()
                .unwrap_or_default()
                .to_owned()
                .into(),
            ordinal: outer.ordinal,
        })
    }

    /// For a whole line whose members are in the order and spacing that Codex writes.
    fn from_opening(line: &Line<'l>) -> Option<Self> {
        if !line.ended || !line.bytes.ends_with(b"}") {
            return None;
        }
        let (at, rest) = quoted(line.bytes.strip_prefix(br#"{"timestamp":""#)?)?;
        let (ordinal, rest) = match rest.strip_prefix(br#","ordinal":"#) {
            Some(rest) => {
                let (digits, rest) = rest.split_at(memchr::memchr(b',', rest)?);
                (Some(str::from_utf8(digits).ok()?.parse().ok()?), rest)
            }
            None => (None, rest),
        };
        let (outer, rest) = quoted(rest.strip_prefix(br#","type":""#)?)?;
        let inner = match outer {
            "event_msg" | "response_item" => {
                quoted(rest.strip_prefix(br#","payload":{"type":""#)?)?.0
            }
            _ => "",
        };
        Some(Self {
            kind: kind(outer, inner),
            time: at.into(),
            ordinal,
        })
    }
}

/// The text up to the next quote, and what follows that.
fn quoted(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (text, rest) = bytes.split_at(memchr::memchr(b'"', bytes)?);
    Some((str::from_utf8(text).ok()?, &rest[1..]))
}

fn kind(outer: &str, inner: &str) -> Kind {
    match (outer, inner) {
        ("session_meta", _) => Kind::Session,
        ("turn_context", _) => Kind::TurnContext,
        ("compacted", _) => Kind::Compacted,
        ("token_usage_record", _) => Kind::UsageRecord,
        ("event_msg", "task_started" | "turn_started") => Kind::TaskStarted,
        ("event_msg", "task_complete" | "turn_complete") => Kind::TaskCompleted,
        ("event_msg", "turn_aborted") => Kind::TaskAborted,
        ("event_msg", "thread_settings_applied") => Kind::Settings,
        ("event_msg", "token_count") => Kind::TokenCount,
        ("event_msg", "user_message") => Kind::UserMessage,
        ("event_msg", "item_completed") => Kind::ItemCompleted,
        ("event_msg", "patch_apply_end") => Kind::PatchApplied,
        ("response_item", "function_call" | "local_shell_call" | "custom_tool_call") => {
            Kind::ToolCall
        }
        ("response_item", "function_call_output" | "custom_tool_call_output") => Kind::ToolOutput,
        ("response_item", "reasoning") => Kind::Reasoning,
        ("response_item", "message") => Kind::Message,
        // The provider runs these, so they cannot touch the working folder.
        ("response_item", "web_search_call" | "tool_search_call" | "image_generation_call") => {
            Kind::Other
        }
        ("response_item", call) if call.ends_with("_call") => Kind::UnknownToolCall,
        ("event_msg" | "response_item", _) => Kind::Other,
        _ => Kind::Unknown,
    }
}

/// All of a line from its payload on, if Codex wrote it.
pub(super) fn from_payload<'a>(line: &Line<'a>) -> Option<&'a [u8]> {
    static PAYLOAD: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#","payload":"#));
    Some(&line.bytes[PAYLOAD.find(line.bytes)?..])
}

/// Whether a line has token counts in it, as JSON and not as text.
pub(super) fn has_counts(line: &Line<'_>) -> bool {
    static COUNT: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""output_tokens":"#));
    COUNT.find(line.bytes).is_some()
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

pub(super) fn payload<'a, Payload: Deserialize<'a>>(line: &'a str) -> Result<Payload, Damaged> {
    Ok(Entry::parse(line)?.payload)
}

/// The members that say which turn a line is of, and what that turn runs on.
#[derive(Default, Deserialize)]
pub(super) struct Turn<'a> {
    #[serde(rename = "turn_id", borrow)]
    pub id: Option<Str<'a>>,
    pub thread_id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub service_tier: Option<Str<'a>>,
    pub thread_settings: Option<Box<Turn<'a>>>,
}
