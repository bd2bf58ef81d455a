//! What each line of a Codex log says happened.

use conduct_events::usage::Term;
use conduct_events::{Call, ConversationId, EventId, EventKind};
use conduct_substrate::Model;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::line::{Head, Kind, Turn, from_payload, has_counts, payload};
use super::progress::{MessageForm, Progress, Stage};
use super::replay::Replay;
use super::session::Session;
use super::tools::Tools;
use super::usage::{Counts, Record, TokenCount, TokenInfo};
use crate::error::Damaged;
use crate::json::{self, Str};
use crate::jsonl::{LineReader, Marker};
use crate::lines::Line;
use crate::reading::Reading;
use crate::stack::Stack;

pub(super) struct Reader {
    session: Session,
    conversation: ConversationId,
    /// The thread, within which the ids of its messages are made.
    thread: ConversationId,
    stack: Stack,
    tools: Tools,
    /// The working folder of the latest turn.
    folder: Option<String>,
    /// The latest recorded call that no running total has followed, by the place of its event.
    recorded: Option<usize>,
    /// The latest running total as it was written.
    total: Vec<u8>,
    progress: Progress,
}

#[derive(Deserialize)]
struct Completed<'a> {
    #[serde(borrow)]
    item: &'a RawValue,
    started_at_ms: Option<i64>,
}

#[derive(Deserialize)]
struct TypedPayload<'a> {
    #[serde(rename = "type", borrow)]
    kind: Str<'a>,
    role: Option<Str<'a>>,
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
        let head = Head::of(line)?;
        // No path and no tool's input is stored, so a later reading starts where none is needed.
        let knows_folder = head.kind == Kind::TurnContext || self.folder == self.session.cwd;
        if knows_folder && !self.tools.awaits_result() && head.kind != Kind::Other {
            marker.set(line, &self.progress);
        }
        if self.is_copied(line, &head, reading) {
            reading.skipped.replayed_lines += usize::from(line.place.lines > 0);
            return self.copied(line, head.kind);
        }
        let adds_nothing = match head.kind {
            Kind::Reasoning | Kind::Message => self.progress.stage == Stage::Answered,
            Kind::TokenCount => self.repeats_total(line),
            kind => kind == Kind::Other,
        };
        if adds_nothing {
            return Ok(());
        }
        self.own(line, head.kind, head.at()?, reading)
    }

    fn finish(self, reading: &mut Reading) {
        self.tools.finish(reading);
    }
}

impl Reader {
    pub fn new(session: Session, conversation: ConversationId, stack: Stack) -> Self {
        Self {
            thread: ConversationId::new(&session.id),
            stack,
            tools: Tools::new(conversation.clone(), session.cwd.as_ref().map(Into::into)),
            folder: session.cwd.clone(),
            recorded: None,
            total: Vec::new(),
            progress: Progress {
                replay: Replay::of(&session),
                ..Progress::default()
            },
            conversation,
            session,
        }
    }

    /// Every other running total is a repeat, which is told without parsing it.
    fn repeats_total(&mut self, line: &Line<'_>) -> bool {
        let total = from_payload(line).unwrap_or_default();
        let repeats = !total.is_empty() && total == self.total;
        total.clone_into(&mut self.total);
        repeats
    }

    fn is_copied(&mut self, line: &Line<'_>, head: &Head<'_>, reading: &mut Reading) -> bool {
        // A copy opens with its source's first line, however the fork names its parent.
        if head.kind == Kind::Session
            && self.progress.stage == Stage::NoTurn
            && Session::parse(&line.text()).is_some_and(|it| it.id != self.session.id)
        {
            self.progress.replay.get_or_insert_default();
        }
        let Some(replay) = &mut self.progress.replay else {
            return false;
        };
        if replay.holds(line, head, &self.session) {
            return true;
        }
        let asked = replay.unanswered.filter(|_| head.kind != Kind::UserMessage);
        (self.progress.replay, self.progress.stage) = (None, Stage::Turn);
        if let Some(at) = asked {
            self.message(MessageForm::Event, at, reading);
        }
        false
    }

    /// Takes from a copied line what the fork's own calls go on from.
    fn copied(&mut self, line: &Line<'_>, kind: Kind) -> Result<(), Damaged> {
        match kind {
            Kind::TurnContext | Kind::Settings => self.settings(&line.text(), kind),
            Kind::TokenCount => {
                let info = payload::<TokenCount>(&line.text())?.info;
                if info
                    .and_then(|it| self.progress.counters.advance(it, true))
                    .is_some()
                    && let Some(replay) = &mut self.progress.replay
                {
                    replay.unanswered = None;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn own(
        &mut self,
        line: &Line<'_>,
        kind: Kind,
        at: Timestamp,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        let mut stage = Stage::Turn;
        match kind {
            Kind::TurnContext => self.settings(&line.text(), kind)?,
            Kind::Settings => return self.settings(&line.text(), kind),
            Kind::TaskStarted => self.progress.has_records = false,
            Kind::TaskCompleted | Kind::TaskAborted => {
                let is_free = kind == Kind::TaskCompleted && self.progress.lacks_counts();
                reading.skipped.unread_usage += usize::from(is_free);
                self.tools.end_turn(at, reading);
                self.progress.asked = None;
            }
            Kind::UsageRecord => self.record(&line.text(), at, reading)?,
            Kind::TokenCount => {
                stage = Stage::NoTurn;
                if let Some(info) = payload::<TokenCount>(&line.text())?.info {
                    self.total(info, at, reading)?;
                }
            }
            Kind::Compacted => {
                payload::<Option<IgnoredAny>>(&line.text())?;
                self.note(at, EventKind::Compaction, reading);
            }
            Kind::UserMessage => {
                payload::<IgnoredAny>(&line.text())?;
                self.message(MessageForm::Event, at, reading);
            }
            Kind::ItemCompleted => self.item(&line.text(), at, reading)?,
            Kind::PatchApplied => self.tools.item(payload(&line.text())?, None, at, reading),
            Kind::ToolCall => {
                stage = Stage::Answered;
                self.progress.asked.get_or_insert(at);
                self.tools.call(&line.text(), at, reading)?;
            }
            Kind::ToolOutput => self.tools.output(line, at, reading)?,
            Kind::UnknownToolCall => reading.skipped.unread_tool_calls += 1,
            Kind::Reasoning => stage = Stage::Answered,
            Kind::Message if self.progress.stage < Stage::Answered => {
                let is_answer =
                    payload::<TypedPayload<'_>>(&line.text())?.role.as_deref() == Some("assistant");
                stage = if is_answer {
                    Stage::Answered
                } else {
                    Stage::Prompted
                };
            }
            Kind::Unknown => {
                reading.skipped.unread_usage += usize::from(has_counts(line));
                return Ok(());
            }
            Kind::Session | Kind::Message | Kind::Other => return Ok(()),
        }
        self.progress.stage = self.progress.stage.max(stage);
        if let Some(folder) = self.folder.as_ref().filter(|_| kind != Kind::TaskStarted) {
            reading.stay(&self.conversation, folder, at);
        }
        Ok(())
    }

    fn settings(&mut self, line: &str, kind: Kind) -> Result<(), Damaged> {
        let mut turn: Turn<'_> = payload(line)?;
        let turn = turn
            .thread_settings
            .take()
            .map_or(turn, |settings| *settings);
        let shaped = |name: Option<Str<'_>>| Some(Model::shaped(&name?)?.as_str().into());
        self.progress.model = shaped(turn.model).or(self.progress.model.take());
        if kind == Kind::Settings || turn.service_tier.is_some() {
            self.progress.service_tier = shaped(turn.service_tier);
        }
        if let Some(folder) = turn.cwd.filter(|_| self.progress.replay.is_none()) {
            self.folder = Some(folder.to_string());
            self.tools.folder = Some((*folder).into());
        }
        Ok(())
    }

    fn record(&mut self, line: &str, at: Timestamp, reading: &mut Reading) -> Result<(), Damaged> {
        let record: Record<'_> = payload(line)?;
        if record.thread_id.is_some_and(|it| *it != *self.session.id) {
            reading.skipped.replayed_lines += 1;
            return Ok(());
        }
        let (model, tier) = (record.model.as_deref(), record.service_tier.as_deref());
        let mut call = self.call(model, tier, record.usage)?;
        let id = record.response_id.as_deref().filter(|id| !id.is_empty());
        call.lacks_response_id = id.is_none();
        let id = id.map_or_else(
            || EventId::within(&self.thread, &at.to_string()),
            EventId::global,
        );
        (self.recorded, self.progress.has_records) = (Some(reading.events.len()), true);
        self.add_call(id, at, call, reading);
        Ok(())
    }

    fn total(
        &mut self,
        info: TokenInfo,
        at: Timestamp,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        let base = self.session.history_base.as_ref();
        let goes_on = base.is_some() || self.session.forked_from_id.is_some();
        let may_be_history = goes_on && self.progress.counters.is_new();
        let Some(used) = self.progress.counters.advance(info, !goes_on) else {
            return Ok(());
        };
        // Ledger format 1 knew every call by this.
        let (thread, Counts { input, output, .. }) = (&self.session.id, info.total);
        let millis = at.as_millisecond();
        let former_id = Some(EventId::global(&format!(
            "codex {thread} {millis} {input} {output}"
        )));
        if self.progress.has_records {
            let recorded = self
                .recorded
                .take()
                .and_then(|it| reading.events.get_mut(it));
            if let Some(EventKind::Call(call)) = recorded.map(|event| &mut event.kind) {
                call.former_id = former_id;
            }
            return Ok(());
        }
        if may_be_history && matches!(self.progress.stage, Stage::NoTurn | Stage::Prompted) {
            return Ok(());
        }
        // Known by its totals alone, a count that is history after all is the call that it repeats.
        let source = base
            .and_then(|it| it.thread_id.as_ref())
            .filter(|_| may_be_history);
        let (thread, last) = (source.unwrap_or(thread), (used.input, used.output));
        let id = EventId::global(&format!(
            "codex {thread} {input} {output} {} {}",
            last.0, last.1
        ));
        let call = Call {
            lacks_response_id: true,
            former_id,
            ..self.call(None, None, used)?
        };
        self.add_call(id, at, call, reading);
        Ok(())
    }

    fn call(
        &mut self,
        model: Option<&str>,
        tier: Option<&str>,
        used: Counts,
    ) -> Result<Call, Damaged> {
        let provider = self.session.model_provider.as_deref().unwrap_or("openai");
        let model = model.or(self.progress.model.as_deref());
        let call = self
            .stack
            .call(provider, model, self.session.cli_version.as_deref())?;
        let usage = match tier.or(self.progress.service_tier.as_deref()) {
            Some(tier) => used
                .usage()
                .map(|it| it.with(|it| it.service_tier = Term::new(tier))),
            None => used.usage(),
        };
        Ok(Call {
            tokens: usage.into(),
            ..call
        })
    }

    /// Counts come after a call's tools have started, and the call must not seem to.
    fn add_call(&mut self, id: EventId, at: Timestamp, call: Call, reading: &mut Reading) {
        let at = self.progress.asked.take().map_or(at, |asked| asked.min(at));
        reading.add(&self.conversation, id, at, EventKind::Call(call));
        self.progress.unpaired_message = None;
    }

    fn item(&mut self, line: &str, at: Timestamp, reading: &mut Reading) -> Result<(), Damaged> {
        let completed: Completed<'_> = payload(line)?;
        let item = completed.item.get();
        match &*json::object::<TypedPayload<'_>>(item).ok_or(Damaged)?.kind {
            "UserMessage" => self.message(MessageForm::Item, at, reading),
            "CommandExecution" | "FileChange" => match json::object(item) {
                Some(item) => self.tools.item(item, completed.started_at_ms, at, reading),
                None => reading.skipped.unread_tool_calls += 1,
            },
            _ => {}
        }
        Ok(())
    }

    fn message(&mut self, form: MessageForm, at: Timestamp, reading: &mut Reading) {
        let latest = self.progress.unpaired_message.take();
        if latest.is_none_or(|latest| latest == form) && !self.session.is_side_agent() {
            self.progress.unpaired_message = Some(form);
            self.note(at, EventKind::PersonMessage, reading);
        }
    }

    fn note(&mut self, at: Timestamp, kind: EventKind, reading: &mut Reading) {
        self.progress.notes += 1;
        let id = EventId::within(&self.thread, &format!("{at} {}", self.progress.notes));
        reading.add(&self.conversation, id, at, kind);
    }
}
