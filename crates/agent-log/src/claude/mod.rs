//! Claude Code's logs.

mod line;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use conduct_events::{Conversation, EventId, EventKind, Tokens, Usage};
use conduct_record_model::{ActTuple, Mode, Verdict};
use jiff::Timestamp;

use self::line::{Block, Entry, Head, ShellInput};
use crate::commit::Run;
use crate::lines::Line;
use crate::reading::{Damaged, time};
use crate::stack::Stack;
use crate::{Reading, json};

/// The types of line that can give an event.
const TYPES_READ: [&str; 4] = ["assistant", "user", "system", "attachment"];

/// The id of a line's conversation and its working folder, if it has both.
pub(crate) fn origin(line: &str) -> Option<(String, PathBuf)> {
    let head: Head<'_> = json::object(line)?;
    Some((head.session_id?.to_string(), head.cwd?.to_string().into()))
}

pub(crate) struct Reader {
    stack: Stack,
    /// The id of the latest line's conversation, and that conversation.
    session: Option<(String, Conversation)>,
    /// The id of the latest call, and the place of its event: one call spans several lines.
    call: Option<(String, usize)>,
    /// Uses of tools that have no result yet, by their ids.
    awaited: HashMap<String, ToolUse>,
    /// Those that had none when a person spoke again. They seldom get one.
    abandoned: HashMap<String, ToolUse>,
}

struct ToolUse {
    name: String,
    /// If it is a shell command that may commit.
    run: Option<Box<Run>>,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            stack: Stack::new("@anthropic-ai/claude-code"),
            session: None,
            call: None,
            awaited: HashMap::new(),
            abandoned: HashMap::new(),
        }
    }
}

impl Reader {
    pub fn recognize(line: &str) -> Option<Self> {
        let head: Head<'_> = json::object(line)?;
        // A log may hold nothing but these two types, which name no conversation.
        let is_own =
            head.session_id.is_some() || matches!(&*head.kind, "summary" | "file-history-snapshot");
        is_own.then(Self::default)
    }

    pub fn awaits_result(&self) -> bool {
        !self.awaited.is_empty()
    }

    pub fn line(&mut self, line: &Line<'_>, reading: &mut Reading) -> Result<(), Damaged> {
        let text = line.text();
        let Some(entry) = json::object::<Entry<'_>>(&text) else {
            // Other types may give the same names to other things.
            let head = json::object::<Head<'_>>(&text);
            return head
                .filter(|head| !TYPES_READ.contains(&&*head.kind))
                .map(drop)
                .ok_or(Damaged);
        };
        if !TYPES_READ.contains(&&*entry.kind) {
            return Ok(());
        }
        if entry.forked_from.is_some() {
            reading.skipped.replayed_lines += 1;
            return Ok(());
        }
        let conversation = self.conversation(&entry)?;
        let at = time(entry.timestamp.as_deref())?;
        let mut source = Source {
            entry: &entry,
            conversation,
            at,
            reading,
        };
        match (&*entry.kind, entry.subtype.as_deref()) {
            ("assistant", _) => self.assistant(&mut source)?,
            ("user", _) => self.user(&mut source),
            ("system", Some("compact_boundary")) => source.add(EventKind::Compaction),
            ("attachment", _) => self.attachment(&mut source),
            _ => {}
        }
        Ok(())
    }

    fn conversation(&mut self, entry: &Entry<'_>) -> Result<Conversation, Damaged> {
        let id = entry.session_id.as_deref().ok_or(Damaged)?;
        let known = self.session.take().filter(|(known, _)| known == id);
        let session = known.unwrap_or_else(|| (id.to_owned(), Conversation::new(id)));
        Ok(self.session.insert(session).1.clone())
    }

    fn assistant(&mut self, source: &mut Source<'_, '_>) -> Result<(), Damaged> {
        let (entry, message) = (source.entry, &source.entry.message);
        if message.model.as_deref() == Some("<synthetic>") {
            return Ok(());
        }
        let id = [&message.id, &entry.request_id, &entry.uuid]
            .into_iter()
            .find_map(|id| id.as_deref().filter(|id| !id.is_empty()));
        let id = id.ok_or(Damaged)?;
        let reported = message
            .usage
            .map(|usage| json::object(usage.get()).ok_or(Damaged))
            .transpose();
        let usage = reported
            .as_ref()
            .ok()
            .and_then(|it| Usage::from_anthropic(it.as_ref()?));

        let events = &mut source.reading.events;
        let place = match &self.call {
            Some((latest, place)) if latest == id => *place,
            _ => {
                let call = self.stack.call(
                    "anthropic",
                    message.model.as_deref(),
                    entry.version.as_deref(),
                )?;
                let place = events.len();
                self.call = Some((id.to_owned(), place));
                source.reading.add(
                    &source.conversation,
                    EventId::global(id),
                    source.at,
                    EventKind::Call(call),
                );
                place
            }
        };
        let event = &mut source.reading.events[place];
        // Each line has the counts as they stood when it was written.
        let size = |usage: Option<&Usage>| usage.map(|usage| (usage.output, usage.total()));
        if let EventKind::Call(call) = &mut event.kind
            && size(usage.as_ref()) > size(call.tokens.usage())
        {
            call.tokens = Tokens::from(usage);
        }

        let call = event.id;
        for block in entry.blocks("tool_use") {
            if let (Some(id), Some(name)) = (block.id.as_deref(), block.name.as_deref()) {
                let run = source.run(block, call).map(Box::new);
                self.awaited.insert(
                    id.to_owned(),
                    ToolUse {
                        name: name.to_owned(),
                        run,
                    },
                );
            }
        }
        reported.map(drop)
    }

    fn user(&mut self, source: &mut Source<'_, '_>) {
        let entry = source.entry;
        let results = entry.blocks("tool_result").count();
        if results == 0 && entry.is_from_a_person() {
            // Taking the map, unlike draining it, costs nothing for the room that it once needed.
            self.abandoned.extend(std::mem::take(&mut self.awaited));
            source.add(EventKind::PersonMessage);
        }
        for result in entry.blocks("tool_result") {
            let Some(id) = result.tool_use_id.as_deref() else {
                continue;
            };
            let tool = self
                .awaited
                .remove(id)
                .or_else(|| self.abandoned.remove(id));
            let is_marked = entry.tool_denial_kind.is_some() && (result.failed() || results == 1);
            if is_marked || result.reads_as_refusal() {
                source.add_refusal(id, tool.as_ref().map(|tool| &*tool.name));
            } else if let Some(run) = tool.and_then(|tool| tool.run) {
                run.finish(
                    &result.output(),
                    !result.failed(),
                    source.at,
                    source.reading,
                );
            }
        }
    }

    fn attachment(&self, source: &mut Source<'_, '_>) {
        if let Some(attachment) = &source.entry.attachment
            && attachment.blocks_a_tool()
            && let Some(id) = attachment
                .tool_use_id
                .as_deref()
                .or(source.entry.uuid.as_deref())
        {
            let tool = self.awaited.get(id).map(|tool| &*tool.name);
            source.add_refusal(id, tool.or(attachment.tool()));
        }
    }
}

/// A line, and where its events go. Their ids are global, since a resumed log repeats lines under
/// the id of a new conversation.
struct Source<'a, 'line> {
    entry: &'a Entry<'line>,
    conversation: Conversation,
    at: Timestamp,
    reading: &'a mut Reading,
}

impl Source<'_, '_> {
    fn add(&mut self, kind: EventKind) {
        let id = match self.entry.uuid.as_deref().filter(|uuid| !uuid.is_empty()) {
            Some(uuid) => EventId::global(uuid),
            None => EventId::within(&self.conversation, &self.at.to_string()),
        };
        self.reading.add(&self.conversation, id, self.at, kind);
    }

    fn add_refusal(&mut self, tool_use: &str, tool: Option<&str>) {
        let act = EventKind::Act(ActTuple::new(tool_use, Mode::Enforce, Verdict::Block, tool));
        self.reading
            .add(&self.conversation, EventId::global(tool_use), self.at, act);
    }

    fn run(&self, tool_use: &Block<'_>, call: EventId) -> Option<Run> {
        let is_shell = tool_use.name.as_deref() == Some("Bash");
        let input = tool_use
            .input
            .filter(|input| is_shell && Run::may_commit(input.get()))?;
        let input: ShellInput<'_> = json::object(input.get())?;
        let dir = Path::new(self.entry.cwd.as_deref().unwrap_or_default());
        Run::start(&input.command, dir, &self.conversation, Some(call), self.at)
    }
}
