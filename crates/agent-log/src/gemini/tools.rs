//! One of a message's `toolCalls`: a refusal, a command or an edit.

use std::path::Path;

use conduct_events::EventId;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::format::LogOrigin;
use crate::json::{self, Str, Text};
use crate::reading::{Reading, time};
use crate::work::{self, Change, Work, WorkKind};

/// How an error opens, and what it then says, when the tool was refused.
const REFUSALS: [(&str, &str); 8] = [
    ("Tool execution denied by policy", ""),
    ("Tool execution for ", " denied by policy"),
    ("Tool execution for ", " requires user confirmation"),
    ("Tool execution blocked: ", ""),
    ("Agent execution stopped by hook", ""),
    ("[Operation Cancelled]", "User denied"),
    ("[Operation Cancelled]", "User did not allow"),
    ("Path not in workspace", ""),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall<'a> {
    #[serde(borrow)]
    id: Str<'a>,
    name: Str<'a>,
    status: Str<'a>,
    /// When it came to that status.
    timestamp: Option<Str<'a>>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    result_display: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Arguments {
    command: Option<Text>,
    #[serde(alias = "directory")]
    dir_path: Option<String>,
    is_background: Option<bool>,
    file_path: Option<String>,
    content: Option<Text>,
    old_string: Option<Text>,
    new_string: Option<Text>,
    modified_by_user: Option<bool>,
}

/// What is shown of an edit. A side agent's has none.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shown {
    file_path: Option<String>,
    original_content: Option<Text>,
    new_content: Text,
}

/// Reads a tool call of the message with this id, which was made at `asked`.
pub(super) fn read(
    json: &str,
    origin: &LogOrigin,
    message: &str,
    asked: Timestamp,
    reading: &mut Reading,
) {
    let Some(call) = json::object::<ToolCall<'_>>(json) else {
        reading.skipped.unread_tool_calls += 1;
        return;
    };
    let id = format!("{message} {}", &*call.id);
    let at = time(call.timestamp.as_deref()).unwrap_or(asked);
    let is_refused = call.is_refused();
    if is_refused {
        reading.add_refusal(&origin.conversation, &id, Some(&call.name), at);
    }
    let is_edit = matches!(&*call.name, "write_file" | "replace") && *call.status == *"success";
    if !reading.wants_work || !(is_edit || *call.name == *"run_shell_command") {
        return;
    }

    let folder = origin.folder.as_deref();
    let work = call
        .args
        .and_then(|it| json::object::<Arguments>(it.get()))
        .and_then(|arguments| {
            let in_background = arguments.is_background == Some(true) && *call.status == *"success";
            let has_ended = matches!(&*call.status, "success" | "error" | "cancelled");
            let kind = if is_refused || arguments.modified_by_user == Some(true) {
                // It was given as running when it was scheduled.
                WorkKind::command(String::new())
            } else if is_edit {
                call.edit(&arguments, folder)?
            } else {
                let mut command = WorkKind::command(arguments.command?.0);
                command.note_output(
                    call.result
                        .map(RawValue::get)
                        .unwrap_or_default()
                        .as_bytes(),
                );
                command
            };
            let below = arguments.dir_path.map(|it| work::within(folder, &it));
            Some(Work {
                conversation: origin.conversation.clone(),
                id: EventId::global(&id),
                started: asked,
                ended: (has_ended && !in_background).then_some(at),
                folder: below.or(origin.folder.clone()),
                kind,
            })
        });
    reading.skipped.unread_tool_calls += usize::from(work.is_none());
    reading.work.extend(work);
}

impl ToolCall<'_> {
    fn is_refused(&self) -> bool {
        let result = self.result.filter(|_| *self.status != *"success");
        let result = result.and_then(|it| serde_json::from_str::<serde_json::Value>(it.get()).ok());
        let result = result.unwrap_or_default();
        let error = result[0]["functionResponse"]["response"]["error"].as_str();
        let says = |(opening, then)| Some(error?.strip_prefix(opening)?.contains(then));
        REFUSALS.into_iter().filter_map(says).any(|it| it)
    }

    fn edit(&self, arguments: &Arguments, folder: Option<&Path>) -> Option<WorkKind> {
        let shown = self
            .result_display
            .and_then(|it| json::object::<Shown>(it.get()));
        let path = shown.as_ref().and_then(|it| it.file_path.as_ref());
        let path = work::within(folder, path.or(arguments.file_path.as_ref())?);
        let old = shown.as_ref().and_then(|it| it.original_content.as_deref());
        let change = match (shown.as_ref().map(|it| &*it.new_content), &*self.name) {
            (Some(new), "replace") => Change::Rewritten {
                old: old.unwrap_or_default(),
                new,
            },
            (None, "replace") => Change::Replaced {
                old: arguments.old_string.as_deref()?,
                new: arguments.new_string.as_deref()?,
            },
            (new, _) => Change::Written {
                old,
                new: new.or(arguments.content.as_deref())?,
            },
        };
        Some(WorkKind::edit(path, change))
    }
}
