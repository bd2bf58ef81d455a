//! Following each use of a tool to its result: a refusal, a command or an edit.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use conduct_events::{ConversationId, EventId};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::line::{Block, Entry};
use crate::json::{self, Text};
use crate::reading::Reading;
use crate::work::{self, Change, Work, WorkKind};

/// Whose a line is, and where and when it was written.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub conversation: &'a ConversationId,
    pub folder: &'a str,
    pub at: Timestamp,
}

#[derive(Default)]
pub(super) struct Tools {
    /// Uses that have no result yet, by their ids.
    awaited: BTreeMap<String, ToolUse>,
    /// The tools of those that had none when a person spoke again. They seldom get one.
    abandoned: HashMap<String, String>,
    /// Those that a fork copied, whose results are copies too.
    copied: HashSet<String>,
    /// Commands that may yet commit, by the id of their background task.
    background: BTreeMap<String, Work>,
}

struct ToolUse {
    name: String,
    /// What its input asks for.
    work: Vec<Work>,
    /// Whether its input is in an unknown form, which matters if the tool accepts it.
    is_unread: bool,
}

#[derive(Deserialize)]
struct Input {
    command: Option<Text>,
    #[serde(alias = "notebook_path")]
    file_path: Option<Text>,
    content: Option<Text>,
    old_string: Option<Text>,
    new_string: Option<Text>,
    #[serde(default)]
    edits: Vec<Input>,
}

/// A line's `toolUseResult`. Side agents' lines have none.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Outcome {
    background_task_id: Option<String>,
    git_operation: serde_json::Value,
    #[serde(alias = "notebook_path")]
    file_path: Option<Text>,
    #[serde(alias = "original_file")]
    original_file: Option<Text>,
    #[serde(alias = "updated_file")]
    content: Option<Text>,
    old_string: Option<Text>,
    new_string: Option<Text>,
    replace_all: bool,
    structured_patch: Vec<Hunk>,
    /// Whether a person changed the edit before accepting it.
    user_modified: bool,
}

#[derive(Deserialize)]
struct Hunk {
    lines: Vec<Text>,
}

impl Tools {
    pub fn awaits_result(&self) -> bool {
        !self.awaited.is_empty() || !self.background.is_empty()
    }

    pub fn copied(&mut self, entry: &Entry<'_>) {
        let ids = entry.blocks("tool_use").filter_map(|it| it.id.as_deref());
        self.copied.extend(ids.map(String::from));
    }

    /// A use is logged when the model asks for it and again when it starts, in either order.
    pub fn start(
        &mut self,
        id: Option<&str>,
        name: Option<&str>,
        input: Option<&RawValue>,
        scene: Scene<'_>,
        reading: &mut Reading,
    ) {
        let (Some(id), Some(name)) = (id, name) else {
            reading.skipped.unread_tool_calls += 1;
            return;
        };
        let folder = Some(Path::new(scene.folder)).filter(|_| !scene.folder.is_empty());
        if let Some(known) = self.awaited.get_mut(id) {
            for work in &mut known.work {
                work.started = work.started.max(scene.at);
                work.folder = folder.map(Into::into);
            }
            return;
        }
        let asked = if reading.wants_work {
            asked_for(name, input, folder)
        } else {
            Some(Vec::new())
        };
        let is_unread = asked.is_none();
        let work = |(place, kind)| Work {
            conversation: scene.conversation.clone(),
            id: EventId::global(&format!("{id} {place}")),
            started: scene.at,
            ended: None,
            folder: folder.map(Into::into),
            kind,
        };
        let work = asked.into_iter().flatten().enumerate().map(work).collect();
        let name = name.to_owned();
        self.awaited.insert(
            id.to_owned(),
            ToolUse {
                name,
                work,
                is_unread,
            },
        );
    }

    pub fn results(&mut self, entry: &Entry<'_>, scene: Scene<'_>, reading: &mut Reading) {
        // The members beside the message are about one result.
        let is_alone = entry.blocks("tool_result").count() == 1;
        for result in entry.blocks("tool_result") {
            let id = result.tool_use_id.as_deref();
            let Some(id) = id.filter(|&id| !self.copied.contains(id)) else {
                continue;
            };
            let (name, work) = match self.awaited.remove(id) {
                Some(tool) => {
                    reading.skipped.unread_tool_calls +=
                        usize::from(tool.is_unread && !result.failed());
                    (Some(tool.name), tool.work)
                }
                None => (self.abandoned.remove(id), Vec::new()),
            };
            let is_marked = (result.failed() || is_alone) && entry.is_marked_refused();
            if is_marked || result.reads_as_refusal() {
                reading.add_refusal(scene.conversation, id, name.as_deref(), scene.at);
            } else if !work.is_empty() {
                let outcome = entry.tool_use_result.filter(|_| is_alone);
                let outcome = outcome.and_then(|it| json::object(it.get()));
                self.end(
                    work,
                    result,
                    &outcome.unwrap_or_default(),
                    scene.at,
                    reading,
                );
            }
        }
    }

    fn end(
        &mut self,
        asked: Vec<Work>,
        result: &Block<'_>,
        outcome: &Outcome,
        at: Timestamp,
        reading: &mut Reading,
    ) {
        let is_single = asked.len() == 1;
        for mut work in asked {
            if let WorkKind::Command { .. } = work.kind {
                let output = result.content.map(RawValue::get).unwrap_or_default();
                work.kind.note_output(output.as_bytes());
                if let Some(id) = outcome.git_operation["commit"]["sha"].as_str() {
                    work.kind.note_commit(id);
                }
                if let Some(task) = &outcome.background_task_id
                    && work.kind.may_commit()
                {
                    self.background.insert(task.clone(), work);
                    continue;
                }
            } else if result.failed() || outcome.user_modified {
                continue;
            } else if is_single && let Some(edit) = outcome.edit(work.folder.as_deref()) {
                work.kind = edit;
            }
            work.ended = Some(if result.comes_after_a_crash() {
                work.started
            } else {
                at
            });
            reading.work.push(work);
        }
    }

    /// Ends the background command that a line may be the notice of.
    pub fn notice(&mut self, line: &str, at: Timestamp, reading: &mut Reading) {
        if self.background.is_empty() {
            return;
        }
        for notice in line.split("<task-id>").skip(1) {
            let task = notice
                .split_once('<')
                .filter(|it| it.1.contains("<status>"));
            if let Some(work) = task.and_then(|(task, _)| self.background.remove(task)) {
                let ended = Some(at);
                reading.work.push(Work { ended, ..work });
            }
        }
    }

    pub fn attachment(&self, entry: &Entry<'_>, scene: Scene<'_>, reading: &mut Reading) {
        if let Some(attachment) = &entry.attachment
            && attachment.blocks_a_tool()
            && let Some(id) = attachment.tool_use_id.as_deref().or(entry.uuid.as_deref())
            && !self.copied.contains(id)
        {
            let tool = self.awaited.get(id).map(|tool| &*tool.name);
            reading.add_refusal(scene.conversation, id, tool.or(attachment.tool()), scene.at);
        }
    }

    /// Gives up on what has no result. A command among it cannot be said to have run for any time.
    pub fn abandon(&mut self, reading: &mut Reading) {
        for (id, tool) in std::mem::take(&mut self.awaited) {
            reading.work.extend(commands(tool.work).map(|work| Work {
                ended: Some(work.started),
                ..work
            }));
            self.abandoned.insert(id, tool.name);
        }
    }

    /// The agent's process has ended, and its background tasks with it.
    pub fn stop_all(&mut self, ended: Option<Timestamp>, reading: &mut Reading) {
        self.abandon(reading);
        let running = std::mem::take(&mut self.background).into_values();
        reading
            .work
            .extend(running.map(|work| Work { ended, ..work }));
    }

    pub fn finish(self, reading: &mut Reading) {
        let awaited = self.awaited.into_values().flat_map(|it| commands(it.work));
        reading
            .work
            .extend(self.background.into_values().chain(awaited));
    }
}

fn commands(work: Vec<Work>) -> impl Iterator<Item = Work> {
    (work.into_iter()).filter(|it| matches!(it.kind, WorkKind::Command { .. }))
}

/// What a tool is asked to do to the working folder, or `None` if that cannot be read.
fn asked_for(tool: &str, input: Option<&RawValue>, folder: Option<&Path>) -> Option<Vec<WorkKind>> {
    let input = || json::object::<Input>(input?.get());
    let edit = |input: &Input, change: Change<'_>| {
        let path = work::within(folder, input.file_path.as_deref()?);
        Some(WorkKind::edit(path, change))
    };
    let replace = |file: &Input, input: &Input| {
        let (old, new) = (input.old_string.as_deref()?, input.new_string.as_deref()?);
        edit(file, Change::Replaced { old, new })
    };
    match tool {
        "Bash" | "PowerShell" => Some(vec![WorkKind::command(input()?.command?.0)]),
        "Write" => {
            let input = input()?;
            let new = input.content.as_deref()?;
            Some(vec![edit(&input, Change::Written { old: None, new })?])
        }
        "Edit" => input().and_then(|input| Some(vec![replace(&input, &input)?])),
        "MultiEdit" => {
            input().and_then(|all| all.edits.iter().map(|it| replace(&all, it)).collect())
        }
        // Its input is a cell. Only its result has the file's lines.
        "NotebookEdit" => Some(vec![edit(&input()?, Change::Patched(""))?]),
        _ => Some(Vec::new()),
    }
}

impl Outcome {
    /// The edit in whole lines, which its input does not give.
    fn edit(&self, folder: Option<&Path>) -> Option<WorkKind> {
        let path = work::within(folder, self.file_path.as_deref()?);
        let old = self.original_file.as_deref();
        if let Some(new) = self.content.as_deref() {
            return Some(WorkKind::edit(path, Change::Written { old, new }));
        }
        // The patch is the last resort, since it is made for display, with tabs as spaces.
        if let (Some(old), Some(from), Some(to)) = (old, &self.old_string, &self.new_string)
            && !from.is_empty()
            && !to.is_empty()
            && old.contains(&**from)
            && (!self.replace_all || old.matches(&**from).count() * to.len() < 1 << 26)
        {
            let new = &old.replacen(&**from, to, if self.replace_all { usize::MAX } else { 1 });
            return Some(WorkKind::edit(path, Change::Rewritten { old, new }));
        }
        let lines = self.structured_patch.iter().flat_map(|hunk| &hunk.lines);
        let diff = lines.fold(String::from("@@\n"), |diff, line| diff + line + "\n");
        (!self.structured_patch.is_empty()).then(|| WorkKind::edit(path, Change::Patched(&diff)))
    }
}
