//! What each line of a Gemini CLI log says happened. A message is written again whenever it changes.

use conduct_events::usage::GeminiUsage;
use conduct_events::{Call, EventId, EventKind, Usage};
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::tools;
use crate::error::Damaged;
use crate::format::LogOrigin;
use crate::json::{self, Str};
use crate::jsonl::{LineReader, Marker};
use crate::lines::Line;
use crate::reading::{Reading, time};
use crate::stack::Stack;

/// How Gemini CLI opens a `user` message that it wrote itself, or that is a command to it.
const NOT_FROM_A_PERSON: [&str; 6] = [
    "<session_context>",
    "<hook_context>",
    "System: ",
    "Please continue.",
    "I ran the following shell command:",
    "/",
];

/// What it puts in the model's mouth after the summary that replaces a history.
const AFTER_A_SUMMARY: &str = "Got it. Thanks for the additional context!";

pub(super) struct Reader {
    origin: LogOrigin,
    is_side_agent: bool,
    stack: Stack,
    progress: Progress,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// The id and time of a message that is a person's, unless the next line shows that it is part
    /// of a rewritten history.
    message: Option<([u8; 16], Timestamp)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow)]
    id: Option<Str<'a>>,
    #[serde(rename = "type")]
    kind: Option<Str<'a>>,
    timestamp: Option<Str<'a>>,
    model: Option<Str<'a>>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    tokens: Option<&'a RawValue>,
    #[serde(borrow, default)]
    tool_calls: Vec<&'a RawValue>,
    #[serde(rename = "$patch")]
    patch: Option<IgnoredAny>,
    /// Some versions write a whole history in one line.
    #[serde(rename = "$set")]
    set: Option<Box<Entry<'a>>>,
    #[serde(default)]
    messages: Vec<Entry<'a>>,
}

/// Cached tokens are inside the input. Thoughts and tool results come on top.
#[derive(Deserialize)]
struct Counts {
    input: u64,
    output: u64,
    cached: Option<u64>,
    thoughts: Option<u64>,
    tool: Option<u64>,
}

impl LineReader for Reader {
    type Progress = Progress;

    fn restore(&mut self, progress: Progress) {
        self.progress = progress;
    }

    fn line(
        &mut self,
        line: &Line<'_>,
        marker: &mut Marker<Progress>,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        marker.set(line, &self.progress);
        let text = line.text();
        let entry: Entry<'_> = json::object(&text).ok_or(Damaged)?;
        let histories = [Some(&entry), entry.set.as_deref()].into_iter().flatten();
        let answers = histories
            .flat_map(|it| &it.messages)
            .filter(|it| it.model.is_some());
        [&entry]
            .into_iter()
            .chain(answers)
            .try_for_each(|it| self.entry(it, reading))
    }

    fn finish(self, _: &mut Reading) {}
}

impl Reader {
    pub fn new(origin: LogOrigin, is_side_agent: bool, stack: Stack) -> Self {
        Self {
            origin,
            is_side_agent,
            stack,
            progress: Progress::default(),
        }
    }

    fn entry(&mut self, entry: &Entry<'_>, reading: &mut Reading) -> Result<(), Damaged> {
        let conversation = &self.origin.conversation;
        let kind = entry.kind.as_deref();
        let is_made_up = kind == Some("gemini") && entry.model.is_none() && entry.tokens.is_none();
        let message = self.progress.message.take();
        if let Some((id, at)) = message.filter(|_| !is_made_up && entry.patch.is_none()) {
            reading.add(
                conversation,
                EventId::from_bytes(id),
                at,
                EventKind::PersonMessage,
            );
        }
        if !matches!(kind, Some("user" | "gemini")) {
            reading.skipped.unread_usage += usize::from(entry.tokens.is_some());
            return Ok(());
        }

        let name = entry.id.as_deref().ok_or(Damaged)?;
        let (id, at) = (
            EventId::within(conversation, name),
            time(entry.timestamp.as_deref())?,
        );
        if let Some(folder) = &self.origin.folder {
            reading.stay(conversation, &folder.to_string_lossy(), at);
        }
        let text = || {
            entry
                .content
                .map(|it| json::text(it.get()))
                .unwrap_or_default()
        };
        if kind == Some("user") {
            let text = text();
            let is_own = |opening| text.trim_start().starts_with(opening);
            if !self.is_side_agent && !text.is_empty() && !NOT_FROM_A_PERSON.into_iter().any(is_own)
            {
                self.progress.message = Some((id.to_bytes(), at));
            }
            return Ok(());
        }
        if is_made_up {
            if text() == AFTER_A_SUMMARY {
                reading.add(conversation, id, at, EventKind::Compaction);
            }
            return Ok(());
        }

        for tool_call in &entry.tool_calls {
            tools::read(tool_call.get(), &self.origin, name, at, reading);
        }
        // A message without counts holds only the tool calls of the one before, or gets them later.
        let Some(counts) = entry.tokens else {
            reading.skipped.unread_usage += usize::from(entry.tool_calls.is_empty());
            return Ok(());
        };
        let counts = json::object::<Counts>(counts.get());
        let call = Call {
            tokens: counts.as_ref().and_then(Counts::usage).into(),
            lacks_response_id: true,
            ..self.stack.call("gemini", entry.model.as_deref(), None)?
        };
        let call = EventKind::Call(call);
        let mut earlier = reading.events.iter().rev().take(8);
        if !earlier.any(|it| it.id == id && it.kind == call) {
            reading.add(conversation, id, at, call);
        }
        counts.map(drop).ok_or(Damaged)
    }
}

impl Counts {
    fn usage(&self) -> Option<Usage> {
        Usage::from_gemini(&GeminiUsage {
            prompt_token_count: Some(self.input),
            cached_content_token_count: self.cached,
            tool_use_prompt_token_count: self.tool,
            candidates_token_count: Some(self.output),
            thoughts_token_count: self.thoughts,
            ..GeminiUsage::default()
        })
    }
}
