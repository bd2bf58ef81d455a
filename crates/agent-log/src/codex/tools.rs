//! Following each of Codex's tool calls to its output: refusals, commands and edits.
//!
//! Current models call every tool from a script, and the log has an item for each command and
//! patch that ran. Older ones call the shell directly, and the call is all that there is.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use conduct_events::{ConversationId, EventId};
use jiff::Timestamp;
use memchr::memmem::{self, Finder};
use serde_json::value::RawValue;

use super::line::payload;
use super::refusal;
use super::tool_lines::{Item, Output, ToolCall, command, folder};
use crate::error::Damaged;
use crate::json;
use crate::lines::Line;
use crate::reading::{Reading, time_of_millis};
use crate::work::{self, Work, WorkKind};

/// The names that the shell tool has had.
const SHELL_TOOLS: [&str; 4] = ["exec_command", "shell", "shell_command", "container.exec"];

/// How an output names a process that outlasted its call.
const STILL_RUNNING: [&str; 2] = ["Process running with session ID ", r#"\"session_id\":"#];

/// A script's output says this when the script itself has not ended.
const SCRIPT_RUNNING: &str = "Script running with cell ID ";

pub(super) struct Tools {
    conversation: ConversationId,
    /// The working folder of the latest turn.
    pub folder: Option<PathBuf>,
    /// Calls that have no output yet, by their ids.
    awaited: BTreeMap<String, Awaited>,
    /// Commands that may commit and outlasted their call, by the number of their process.
    running: BTreeMap<String, Work>,
    /// When the latest calls were made, oldest first.
    called: Vec<Timestamp>,
}

struct Awaited {
    tool: String,
    /// The command or script, as far as the call tells.
    work: Option<Work>,
    /// Whether an item has told what really ran.
    has_item: bool,
    /// Whether an item says that a patch was declined.
    declined: bool,
    /// The patch that it asks for, where no item may come.
    edits: Vec<WorkKind>,
}

impl Tools {
    pub fn new(conversation: ConversationId, folder: Option<PathBuf>) -> Self {
        Self {
            conversation,
            folder,
            awaited: BTreeMap::new(),
            running: BTreeMap::new(),
            called: Vec::new(),
        }
    }

    pub fn awaits_result(&self) -> bool {
        !self.awaited.is_empty() || !self.running.is_empty()
    }

    fn work(&self, id: &str, started: Timestamp, kind: WorkKind) -> Work {
        Work {
            conversation: self.conversation.clone(),
            id: EventId::global(id),
            started,
            ended: None,
            folder: self.folder.clone(),
            kind,
        }
    }

    pub fn call(
        &mut self,
        line: &str,
        at: Timestamp,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        let call: ToolCall<'_> = payload(line)?;
        let (id, tool) = (
            call.id.ok_or(Damaged)?,
            call.name.as_deref().unwrap_or("shell"),
        );
        let (mut work, mut edits) = (None, Vec::new());
        if reading.wants_work {
            self.called.push(at);
            let text = |json: Option<&RawValue>| json.map(|it| json::text(it.get()));
            let arguments = || call.action.or_else(|| json::object(&text(call.arguments)?));
            let mut is_read = true;
            match tool {
                "exec" => {
                    work = text(call.input).map(|it| self.work(&id, at, WorkKind::command(it)));
                }
                "apply_patch" => {
                    edits = work::edits_in_patch(
                        &text(call.input).unwrap_or_default(),
                        self.folder.as_deref(),
                    );
                }
                "write_stdin" => {
                    let process = arguments().and_then(|it| it.session_id);
                    work = process.and_then(|number| self.running.remove(&number.to_string()));
                }
                _ if SHELL_TOOLS.contains(&tool) => {
                    work = arguments().and_then(|arguments| {
                        let mut work = self.work(&id, at, command(arguments.command?));
                        if let Some(folder) = arguments.workdir {
                            work.folder = Some(work::within(self.folder.as_deref(), &folder));
                        }
                        Some(work)
                    });
                    is_read = work.is_some();
                }
                _ => {}
            }
            reading.skipped.unread_tool_calls += usize::from(!is_read);
        }
        let awaited = Awaited {
            tool: tool.into(),
            work,
            has_item: false,
            declined: false,
            edits,
        };
        self.awaited.insert(id.to_string(), awaited);
        Ok(())
    }

    pub fn output(
        &mut self,
        line: &Line<'_>,
        at: Timestamp,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        let (id, refusals) = self.read_output(line)?;
        let awaited = self.awaited.remove(&id);
        let declined = awaited.as_ref().is_some_and(|it| it.declined);
        let tool = if declined {
            Some("apply_patch")
        } else {
            awaited.as_ref().map(|it| &*it.tool)
        };
        let count = refusals.len().max(usize::from(declined));
        for place in 0..count {
            // A script's tool is `exec`, whatever it calls.
            let named = refusals.get(place).copied().flatten();
            let tool = named
                .filter(|_| tool.is_none_or(|it| it == "exec"))
                .or(tool);
            reading.add_refusal(&self.conversation, &format!("{id} {place}"), tool, at);
        }
        let Some(awaited) = awaited else {
            return Ok(());
        };

        let says = |words: &str| memmem::find(line.bytes, words.as_bytes());
        if !awaited.edits.is_empty() && !awaited.has_item && says("Success. Updated").is_some() {
            self.add_edits(&id, awaited.edits, at, reading);
        }
        let Some(mut work) = awaited.work else {
            return Ok(());
        };
        let process = work.kind.may_commit().then(|| {
            let start = STILL_RUNNING
                .iter()
                .find_map(|it| Some(says(it)? + it.len()));
            let digits = start.map(|start| {
                line.bytes[start..]
                    .iter()
                    .take_while(|it| it.is_ascii_digit())
            });
            let number = digits.map(|digits| digits.map(|&it| char::from(it)).collect());
            number.or_else(|| says(SCRIPT_RUNNING).map(|_| id.clone()))
        });
        work.kind.note_output(line.bytes);
        if let Some(process) = process.flatten() {
            self.running.insert(process, work);
        } else {
            end(work, at, awaited.has_item || count > 0, reading);
        }
        Ok(())
    }

    /// The id of the call that a line answers, and its refusals. Few lines need to be parsed.
    fn read_output(&self, line: &Line<'_>) -> Result<(String, Vec<Option<&'static str>>), Damaged> {
        static CALL_ID: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""call_id":""#));
        let opening = line.bytes.get(..320).unwrap_or(line.bytes);
        if self.awaited.len() == 1
            && let Some((id, _)) = self.awaited.first_key_value()
            && let Some(start) = CALL_ID.find(opening)
            && let Some(rest) =
                opening[start + CALL_ID.needle().len()..].strip_prefix(id.as_bytes())
            && rest.starts_with(b"\"")
            && !refusal::may_hold_one(line.bytes)
        {
            return Ok((id.clone(), Vec::new()));
        }
        let text = line.text();
        let output: Output<'_> = payload(&text)?;
        let blocks = json::texts(output.output.get());
        Ok((
            output.call_id.ok_or(Damaged)?.to_string(),
            refusal::all_in(&blocks),
        ))
    }

    /// Takes a command or patch that ended at `at`, and says that it started at `started_ms`.
    pub fn item(
        &mut self,
        item: Item<'_>,
        started_ms: Option<i64>,
        at: Timestamp,
        reading: &mut Reading,
    ) {
        let status = item.status.as_deref();
        let running = item
            .process_id
            .as_deref()
            .and_then(|it| self.running.remove(it));
        if let Some(work) = running {
            end(work, at, true, reading);
        } else {
            let latest = self
                .awaited
                .values_mut()
                .max_by_key(|it| it.work.as_ref().map(|it| it.started));
            if let Some(awaited) = latest {
                awaited.has_item = true;
                awaited.declined |= item.changes.is_some() && status == Some("declined");
            }
        }
        if !reading.wants_work {
            return;
        }
        if let Some(changes) = item.changes {
            if item.success.unwrap_or(status == Some("completed")) {
                let edits: Option<_> = changes
                    .iter()
                    .map(|it| it.1.edit(it.0, self.folder.as_deref()))
                    .collect();
                reading.skipped.unread_tool_calls += usize::from(edits.is_none());
                self.add_edits(&item.id, edits.unwrap_or_default(), at, reading);
            }
        } else if let Some(words) = item.command {
            // One that was refused has no exit code.
            if item.exit_code.is_none() && matches!(status, Some("failed" | "declined")) {
                return;
            }
            // The item's own start is often its end, so the call before that counts.
            let claimed = started_ms
                .and_then(|it| time_of_millis(it).ok())
                .unwrap_or(at);
            let started = self.called.iter().rfind(|&&called| called <= claimed);
            let mut work = self.work(&item.id, *started.unwrap_or(&claimed), command(words));
            work.folder = item.cwd.as_deref().map(folder).or(work.folder);
            let output = item
                .aggregated_output
                .map(RawValue::get)
                .unwrap_or_default();
            work.kind.note_output(output.as_bytes());
            if item.exit_code.is_some_and(|code| code != 0) {
                work.kind.note_failure();
            }
            end(work, at, false, reading);
        } else {
            reading.skipped.unread_tool_calls += 1;
        }
    }

    fn add_edits(&self, id: &str, edits: Vec<WorkKind>, at: Timestamp, reading: &mut Reading) {
        let started = self.called.last().map_or(at, |&called| called.min(at));
        for (place, edit) in edits.into_iter().enumerate() {
            end(
                self.work(&format!("{id} {place}"), started, edit),
                at,
                false,
                reading,
            );
        }
    }

    /// A turn has ended, so its calls get no output any more. Nothing is known to have run on.
    pub fn end_turn(&mut self, at: Timestamp, reading: &mut Reading) {
        let awaited = std::mem::take(&mut self.awaited).into_values();
        let running = std::mem::take(&mut self.running).into_values();
        for work in awaited.filter_map(|it| it.work).chain(running) {
            end(work, at, false, reading);
        }
    }

    pub fn finish(self, reading: &mut Reading) {
        let awaited = self.awaited.into_values().filter_map(|it| it.work);
        reading
            .work
            .extend(awaited.chain(self.running.into_values()));
    }
}

/// An earlier reading may have given `work` as running, so one that is `void` is still given.
fn end(mut work: Work, at: Timestamp, void: bool, reading: &mut Reading) {
    if void {
        work.kind = WorkKind::command(String::new());
    }
    work.ended = Some(at);
    reading.work.push(work);
}
