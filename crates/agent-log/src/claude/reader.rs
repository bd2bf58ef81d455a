//! What each line of a Claude Code log says happened.

use std::path::Path;

use conduct_events::{ConversationId, EventId, EventKind, Tokens, Usage};
use jiff::Timestamp;
use memchr::memmem;

use super::costs::{self, Costs};
use super::line::{Block, Entry, Head};
use super::tools::{Scene, Tools};
use crate::error::Damaged;
use crate::json;
use crate::jsonl::{LineReader, Marker};
use crate::lines::Line;
use crate::reading::{Reading, time};
use crate::stack::Stack;

pub(super) const PROVIDER: &str = "anthropic";

/// The types of line that can give an event or work.
const TYPES_READ: [&str; 7] = [
    "assistant",
    "user",
    "system",
    "attachment",
    "progress",
    "call-started",
    "queue-operation",
];

/// How deep `progress` lines are followed into the side agents of side agents.
const MAX_NESTING: usize = 8;

pub(super) struct Reader<'a> {
    path: Option<&'a Path>,
    stack: Stack,
    /// The id of the latest line's conversation, and that conversation.
    session: Option<(String, ConversationId)>,
    /// The latest working folder.
    folder: String,
    /// The id of the latest call, and the place of its event: one call spans several lines.
    call: Option<(String, usize)>,
    tools: Tools,
    costs: Costs,
}

impl LineReader for Reader<'_> {
    type Progress = Costs;

    fn restore(&mut self, costs: Costs) {
        self.costs = costs;
    }

    fn line(
        &mut self,
        line: &Line<'_>,
        marker: &mut Marker<Costs>,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        // These repeat each request, and are most of a current log.
        if line.bytes.starts_with(br#"{"type":"api-request"#) && line.bytes.ends_with(b"}") {
            return Ok(());
        }
        let text = line.text();
        let entry = json::object::<Entry<'_>>(&text).filter(|it| TYPES_READ.contains(&&*it.kind));
        let Some(entry) = entry else {
            return self.other(&text, reading);
        };
        // A later reading starts where no tool awaits its result, so no input need be stored.
        if !self.tools.awaits_result() && entry.cwd.is_some() {
            marker.set(line, &self.costs);
        }
        if let Some(parent) = entry.copied_from() {
            self.copied(&entry, parent, reading);
            return Ok(());
        }

        let conversation = self.conversation(entry.session_id.as_deref())?;
        let at = time(entry.timestamp.as_deref())?;
        self.costs.saw(&entry, &conversation, at, reading);
        if let Some(folder) = entry.cwd.as_deref() {
            folder.clone_into(&mut self.folder);
            reading.stay(&conversation, folder, at);
        }
        if entry.blocks("tool_result").next().is_none() && *entry.kind != *"assistant" {
            self.tools.notice(&text, at, reading);
        }
        self.entry(&entry, &conversation, at, MAX_NESTING, reading)
    }

    fn finish(self, reading: &mut Reading) {
        self.tools.finish(reading);
    }
}

impl<'a> Reader<'a> {
    pub fn new(path: Option<&'a Path>, stack: Stack) -> Self {
        Self {
            path,
            stack,
            session: None,
            folder: String::new(),
            call: None,
            tools: Tools::default(),
            costs: Costs::default(),
        }
    }

    /// Reads a line of another type, which may give the same names to other things.
    fn other(&mut self, text: &str, reading: &mut Reading) -> Result<(), Damaged> {
        let head = json::object::<Head<'_>>(text).ok_or(Damaged)?;
        match &*head.kind {
            kind if TYPES_READ.contains(&kind) => return Err(Damaged),
            "cost-state" => {
                let conversation = self.conversation(head.session_id.as_deref())?;
                self.tools.stop_all(self.costs.latest, reading);
                self.costs.run(text, &conversation, self.path, reading)?;
            }
            _ => {
                let has_usage = memmem::find(text.as_bytes(), br#""output_tokens":"#).is_some();
                reading.skipped.unread_usage += usize::from(has_usage);
            }
        }
        Ok(())
    }

    /// Passes over a line that a fork copied. Only calls say so, and all before one is a copy too.
    fn copied(&mut self, entry: &Entry<'_>, parent: &str, reading: &mut Reading) {
        reading.skipped.replayed_lines += 1;
        if self.costs.forked_from(parent) {
            reading.events.clear();
            reading.totals.clear();
            reading.stays.clear();
        }
        self.tools.copied(entry);
    }

    fn conversation(&mut self, id: Option<&str>) -> Result<ConversationId, Damaged> {
        let id = id.ok_or(Damaged)?;
        let known = self.session.take().filter(|(known, _)| known == id);
        let session = known.unwrap_or_else(|| (id.to_owned(), ConversationId::new(id)));
        Ok(self.session.insert(session).1.clone())
    }

    fn entry(
        &mut self,
        entry: &Entry<'_>,
        conversation: &ConversationId,
        at: Timestamp,
        levels_left: usize,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        let scene = Scene {
            conversation,
            folder: &self.folder,
            at,
        };
        // Ids are global, since a resumed log repeats lines under the id of a new conversation.
        let note = |kind, reading: &mut Reading| {
            let id = match entry.uuid.as_deref().filter(|uuid| !uuid.is_empty()) {
                Some(uuid) => EventId::global(uuid),
                None => EventId::within(conversation, &at.to_string()),
            };
            reading.add(conversation, id, at, kind);
        };
        match (&*entry.kind, entry.subtype.as_deref()) {
            ("assistant", _) if entry.message.model.as_deref() != Some("<synthetic>") => {
                for block in entry.blocks("tool_use") {
                    let (id, name) = (block.id.as_deref(), block.name.as_deref());
                    self.tools.start(id, name, block.input, scene, reading);
                }
                return self.call(entry, conversation, at, reading);
            }
            ("call-started", _) => {
                let (id, name) = (entry.tool_use_id.as_deref(), entry.name.as_deref());
                self.tools.start(id, name, entry.input, scene, reading);
            }
            ("user", _) if entry.blocks("tool_result").next().is_some() => {
                if entry.blocks("tool_result").any(Block::comes_after_a_crash) {
                    costs::restart(conversation, at, reading);
                }
                self.tools.results(entry, scene, reading);
            }
            ("user", _) if entry.is_from_a_person() => {
                self.tools.abandon(reading);
                note(EventKind::PersonMessage, reading);
            }
            ("system", Some("compact_boundary")) => {
                note(EventKind::Compaction, reading);
                self.costs.compaction(conversation, at, reading);
            }
            ("attachment", _) => self.tools.attachment(entry, scene, reading),
            ("progress", _) => {
                if let Some(carried) = entry.carried() {
                    let mut carried: Entry<'_> = json::object(carried).ok_or(Damaged)?;
                    carried.is_sidechain = Some(true);
                    let at = time(carried.timestamp.as_deref()).unwrap_or(at);
                    let levels_left = levels_left.checked_sub(1).ok_or(Damaged)?;
                    return self.entry(&carried, conversation, at, levels_left, reading);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn call(
        &mut self,
        entry: &Entry<'_>,
        conversation: &ConversationId,
        at: Timestamp,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        let message = &entry.message;
        let id = [&message.id, &entry.request_id, &entry.uuid]
            .into_iter()
            .find_map(|id| id.as_deref().filter(|id| !id.is_empty()));
        let id = id.ok_or(Damaged)?;
        let reported = message.usage.map(|usage| json::object(usage.get()));
        let usage = reported.as_ref().and_then(Option::as_ref);
        let tokens = Tokens::from(usage.and_then(Usage::from_anthropic));

        let latest = self.call.as_ref().filter(|(latest, _)| latest == id);
        if let Some(event) = latest.and_then(|&(_, place)| reading.events.get_mut(place))
            && let EventKind::Call(call) = &mut event.kind
        {
            // Each line has the counts as they stood when it was written.
            if tokens.supersedes(&call.tokens) {
                call.tokens = tokens;
            }
        } else {
            let (model, version) = (message.model.as_deref(), self.costs.version.as_deref());
            let mut call = self.stack.call(PROVIDER, model, version)?;
            reading.skipped.unread_usage += usize::from(tokens == Tokens::Unknown);
            call.tokens = tokens;
            self.costs.called(&call.substrate.model, at);
            self.call = Some((id.to_owned(), reading.events.len()));
            reading.add(conversation, EventId::global(id), at, EventKind::Call(call));
        }
        reported.map_or(Ok(()), |usage| usage.map(drop).ok_or(Damaged))
    }
}
