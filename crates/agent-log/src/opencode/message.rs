//! What one of opencode's messages says happened.

use std::path::Path;

use conduct_events::{Call, ConversationId, EventId, EventKind, Usage};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::database::{Row, Session};
use crate::error::{Damage, Damaged};
use crate::json::{self, Str, Text};
use crate::reading::{Reading, time_of_millis};
use crate::stack::Stack;
use crate::work::{self, Change, Work, WorkKind};

/// How an error opens when a rule or a person refused the tool.
const REFUSALS: [&str; 2] = [
    "The user has specified a rule which prevents",
    "The user rejected permission",
];

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    role: Str<'a>,
    #[serde(rename = "providerID")]
    provider: Option<Str<'a>>,
    #[serde(rename = "modelID")]
    model: Option<Str<'a>>,
    tokens: Option<Counts>,
    path: Option<Folders<'a>>,
}

#[derive(Deserialize)]
struct Folders<'a> {
    #[serde(borrow)]
    cwd: Str<'a>,
}

/// No token is in two of them.
#[derive(Clone, Copy, Deserialize)]
struct Counts {
    total: Option<u64>,
    input: u32,
    output: u32,
    reasoning: u32,
    cache: CacheCounts,
}

#[derive(Clone, Copy, Deserialize)]
struct CacheCounts {
    read: u32,
    write: u32,
}

#[derive(Deserialize)]
struct Part<'a> {
    #[serde(rename = "type", borrow)]
    kind: Str<'a>,
    synthetic: Option<bool>,
    tokens: Option<Counts>,
    tool: Option<Str<'a>>,
    #[serde(borrow)]
    state: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct State<'a> {
    #[serde(borrow)]
    status: Str<'a>,
    error: Option<Text>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    output: Option<&'a RawValue>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    time: Option<Span>,
}

#[derive(Clone, Copy, Deserialize)]
struct Span {
    start: i64,
    end: Option<i64>,
}

/// The metadata of a command that has ended.
#[derive(Deserialize)]
struct Exit {
    exit: i64,
}

/// The members of a tool's input, or of its metadata.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Members {
    command: Option<Text>,
    workdir: Option<String>,
    file_path: Option<String>,
    content: Option<Text>,
    old_string: Option<Text>,
    new_string: Option<Text>,
    patch_text: Option<Text>,
}

/// Reads a message, and tells whether it is an answer.
pub(super) fn read(
    row: &Row,
    session: &Session,
    conversation: &ConversationId,
    stack: &mut Stack,
    reading: &mut Reading,
) -> bool {
    // A fork's copies get new ids, but keep their times.
    if row.created < session.created {
        reading.skipped.replayed_lines += 1;
        return true;
    }
    let read = read_own(row, session, conversation, stack, reading);
    read.unwrap_or_else(|Damaged| {
        reading.skipped.add_damage(Damage::MisshapenRow);
        false
    })
}

fn read_own(
    row: &Row,
    session: &Session,
    conversation: &ConversationId,
    stack: &mut Stack,
    reading: &mut Reading,
) -> Result<bool, Damaged> {
    let message: Message<'_> = json::object(&row.data).ok_or(Damaged)?;
    let parts = row
        .parts
        .iter()
        .map(|(id, data)| Some((id, json::object::<Part<'_>>(data)?)));
    let parts: Vec<_> = parts.collect::<Option<_>>().ok_or(Damaged)?;
    let (id, at) = (EventId::global(&row.id), time_of_millis(row.created)?);
    let folder = message
        .path
        .as_ref()
        .map_or(&*session.directory, |it| &it.cwd);
    reading.stay(conversation, folder, at);

    if *message.role == *"user" {
        let has = |kind: &str| {
            parts
                .iter()
                .any(|(_, it)| *it.kind == *kind && it.synthetic != Some(true))
        };
        if has("compaction") {
            reading.add(conversation, id, at, EventKind::Compaction);
        } else if session.root == session.id && (has("text") || has("file")) {
            reading.add(conversation, id, at, EventKind::PersonMessage);
        }
        return Ok(false);
    }

    // Each step is a call. The message has the counts of its last, and zeros until then.
    let mut steps: Vec<_> = parts.iter().filter_map(|(_, part)| part.tokens).collect();
    if steps.is_empty() {
        reading.skipped.unread_usage += usize::from(message.tokens.is_none());
        steps.extend(message.tokens);
    }
    for (step, counts) in steps.into_iter().enumerate() {
        let Some(usage) = counts.usage() else {
            continue;
        };
        let provider = match message.provider.as_deref() {
            Some("google") => "gemini",
            other => other.unwrap_or_default(),
        };
        let call = Call {
            tokens: Some(usage).into(),
            lacks_response_id: true,
            ..stack.call(provider, message.model.as_deref(), Some(&session.version))?
        };
        let id = EventId::global(&format!("{} {step}", row.id));
        reading.add(conversation, id, at, EventKind::Call(call));
    }
    for (id, part) in parts.iter().filter(|(_, part)| *part.kind == *"tool") {
        let read = tool(id, part, conversation, Path::new(folder), at, reading);
        reading.skipped.unread_tool_calls += usize::from(read.is_none());
    }
    Ok(true)
}

impl Counts {
    fn usage(self) -> Option<Usage> {
        let CacheCounts { read, write } = self.cache;
        let sum: u64 = [self.input, read, write, self.output]
            .map(u64::from)
            .iter()
            .sum();
        // Older versions count reasoning in the output too.
        let reasoning = if self.total == Some(sum) {
            0
        } else {
            self.reasoning
        };
        let output = self.output.saturating_add(reasoning);
        Some(Usage::from_counts([self.input, read, write, 0, output])).filter(|it| it.total() > 0)
    }
}

/// Reads a tool's use, unless it is in a form that cannot be.
fn tool(
    id: &str,
    part: &Part<'_>,
    conversation: &ConversationId,
    folder: &Path,
    asked: Timestamp,
    reading: &mut Reading,
) -> Option<()> {
    let (tool, state) = (
        part.tool.as_deref()?,
        json::object::<State<'_>>(part.state?.get())?,
    );
    // One that is pending has no time, and its input is still arriving.
    let Some(span) = state.time else {
        return Some(());
    };
    let started = time_of_millis(span.start).ok()?.max(asked);
    let ended = span.end.and_then(|end| time_of_millis(end).ok());
    let error = state.error.as_deref().unwrap_or_default();
    let is_refused = REFUSALS.iter().any(|opening| error.starts_with(opening));
    if is_refused {
        reading.add_refusal(conversation, id, Some(tool), ended.unwrap_or(started));
    }
    let is_edit = matches!(tool, "write" | "edit" | "apply_patch") && *state.status == *"completed";
    if !reading.wants_work || !(is_edit || tool == "bash") {
        return Some(());
    }

    let input: Members = json::object(state.input?.get())?;
    let path = || Some(work::within(Some(folder), input.file_path.as_ref()?));
    let kinds = match tool {
        // An earlier reading may have given it as running.
        "bash" if is_refused => vec![WorkKind::command(String::new())],
        "bash" => {
            let mut command = WorkKind::command(input.command.as_deref()?.into());
            command.note_output(
                state
                    .output
                    .map(RawValue::get)
                    .unwrap_or_default()
                    .as_bytes(),
            );
            let metadata = state.metadata.and_then(|it| json::object::<Exit>(it.get()));
            if metadata.is_some_and(|it| it.exit != 0) {
                command.note_failure();
            }
            vec![command]
        }
        "write" => {
            let new = input.content.as_deref()?;
            vec![WorkKind::edit(path()?, Change::Written { old: None, new })]
        }
        "edit" => {
            let (old, new) = (input.old_string.as_deref()?, input.new_string.as_deref()?);
            let diff = state.metadata.and_then(|it| whole_lines(it.get(), new));
            let change = diff
                .as_deref()
                .map_or(Change::Replaced { old, new }, Change::Patched);
            vec![WorkKind::edit(path()?, change)]
        }
        _ => work::edits_in_patch(input.patch_text.as_deref()?, Some(folder)),
    };
    let folder = input
        .workdir
        .as_ref()
        .map_or(folder.into(), |below| folder.join(below));
    reading
        .work
        .extend(kinds.into_iter().enumerate().map(|(place, kind)| Work {
            conversation: conversation.clone(),
            id: EventId::global(&format!("{id} {place}")),
            started,
            ended,
            folder: Some(folder.clone()),
            kind,
        }));
    Some(())
}

/// An edit's diff, if it is known to have kept its indentation: opencode strips what all of a
/// diff's lines share. `new` is the text that the edit put in.
fn whole_lines(metadata: &str, new: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Metadata {
        diff: Text,
    }

    let diff = json::object::<Metadata>(metadata)?.diff.0;
    let hunks = &diff[diff.find("\n@@")?..];
    let kept = hunks.lines().filter_map(|it| it.strip_prefix(['+', ' ']));
    let kept = kept.collect::<Vec<_>>().join("\n");
    let starts_at_margin = hunks.lines().any(|it| it.starts_with("@@ -1,"));
    (starts_at_margin
        || ((new.contains('\n') || new.starts_with([' ', '\t'])) && kept.contains(new.trim_end())))
    .then_some(diff)
}
