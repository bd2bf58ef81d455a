//! Codex's logs.

mod line;
mod shells;

use std::path::PathBuf;
use std::sync::Arc;

use conduct_events::{Conversation, EventId, EventKind};
use conduct_substrate::Model;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use self::line::{Completed, Counts, Entry, Kind, Session, TokenCount, Turn};
use self::shells::Shells;
use crate::Reading;
use crate::lines::Line;
use crate::reading::{Damaged, time};
use crate::stack::Stack;

/// The id of a log's conversation and its working folder, if this is the log's first line.
pub(crate) fn origin(line: &str) -> Option<(String, PathBuf)> {
    let session = Session::parse(line)?;
    Some((session.id, session.cwd?.into()))
}

pub(crate) struct Reader {
    session: Session,
    conversation: Conversation,
    stack: Stack,
    shells: Shells,
    pub progress: Progress,
}

/// What the lines so far come to. A bookmark stores it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    model: Option<Arc<str>>,
    totals: Option<Counts>,
    /// Whether a fork is still repeating its parent's history.
    replaying: bool,
    /// A log may show each message in both of two forms. This is the form of the latest, until
    /// its twin or a call follows.
    unpaired_message: Option<MessageForm>,
    /// How many messages and compactions there were, which tells those of one instant apart.
    notes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum MessageForm {
    Event,
    Item,
}

impl Reader {
    pub fn recognize(line: &str) -> Option<Self> {
        let session = Session::parse(line)?;
        let conversation = Conversation::new(&session.id);
        Some(Self {
            stack: Stack::new("@openai/codex"),
            shells: Shells::new(
                conversation.clone(),
                session.cwd.as_deref().unwrap_or_default(),
            ),
            progress: Progress {
                replaying: session.forked_from_id.is_some(),
                ..Progress::default()
            },
            conversation,
            session,
        })
    }

    pub fn awaits_result(&self) -> bool {
        self.shells.awaits_result()
    }

    pub fn line(&mut self, line: &Line<'_>, reading: &mut Reading) -> Result<(), Damaged> {
        let kind = Kind::of(line)?;
        if kind == Kind::TaskStarted && self.progress.replaying {
            // Both ids are ordered by time, so the parent's turns sort before the fork itself.
            let text = line.text();
            let turn = Entry::<Turn<'_>>::parse(&text)?.payload.id;
            self.progress.replaying = turn.is_none_or(|turn| *turn < *self.session.id);
        }
        reading.skipped.replayed_lines += usize::from(self.progress.replaying);
        match kind {
            Kind::TurnContext => self.turn(&line.text()),
            Kind::TokenCount => self.token_count(&line.text(), reading),
            _ if self.progress.replaying => Ok(()),
            Kind::Compacted => {
                let text = line.text();
                let entry = Entry::<Option<IgnoredAny>>::parse(&text)?;
                self.note(entry.timestamp.as_deref(), EventKind::Compaction, reading)
            }
            Kind::UserMessage => {
                let text = line.text();
                let entry = Entry::<IgnoredAny>::parse(&text)?;
                self.message(MessageForm::Event, entry.timestamp.as_deref(), reading)
            }
            Kind::ItemCompleted => {
                let text = line.text();
                let entry = Entry::<Completed<'_>>::parse(&text)?;
                if !entry.payload.is_user_message() {
                    return Ok(());
                }
                self.message(MessageForm::Item, entry.timestamp.as_deref(), reading)
            }
            Kind::ToolCall => self.shells.call(&line.text()),
            Kind::ToolOutput => self.shells.output(line, reading),
            Kind::TaskStarted | Kind::Other => Ok(()),
        }
    }

    fn turn(&mut self, line: &str) -> Result<(), Damaged> {
        let turn = Entry::<Turn<'_>>::parse(line)?.payload;
        if let Some(model) = turn.model.and_then(|model| Model::shaped(&model)) {
            self.progress.model = Some(model.as_str().into());
        }
        if let Some(cwd) = turn.cwd {
            self.shells.dir = (*cwd).into();
        }
        Ok(())
    }

    /// Counts are written again and again, so a call is a change in the running totals.
    fn token_count(&mut self, line: &str, reading: &mut Reading) -> Result<(), Damaged> {
        let entry = Entry::<TokenCount>::parse(line)?;
        let Some(info) = entry.payload.info else {
            return Ok(());
        };
        let at = time(entry.timestamp.as_deref())?;
        let totals = info.total_token_usage;
        let change = match self.progress.totals.replace(totals) {
            Some(earlier) => totals.since(earlier),
            // A fork's totals start from its parent's.
            None => self.session.forked_from_id.is_none().then_some(totals),
        };
        let used = change.or(info.last_token_usage).unwrap_or(totals);
        if self.progress.replaying || (used.input, used.output) == (0, 0) {
            return Ok(());
        }

        let Session {
            id,
            model_provider,
            cli_version,
            ..
        } = &self.session;
        let provider = model_provider.as_deref().unwrap_or("openai");
        let mut call = self.stack.call(
            provider,
            self.progress.model.as_deref(),
            cli_version.as_deref(),
        )?;
        call.tokens = used.usage().into();
        call.lacks_response_id = true;
        // The log has no response id.
        let id = format!(
            "codex {id} {} {} {}",
            at.as_millisecond(),
            totals.input,
            totals.output
        );
        reading.add(
            &self.conversation,
            EventId::global(&id),
            at,
            EventKind::Call(call),
        );
        self.progress.unpaired_message = None;
        Ok(())
    }

    fn message(
        &mut self,
        form: MessageForm,
        at: Option<&str>,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        let is_twin = self
            .progress
            .unpaired_message
            .take()
            .is_some_and(|latest| latest != form);
        if is_twin || self.session.is_side_agent() {
            return Ok(());
        }
        self.progress.unpaired_message = Some(form);
        self.note(at, EventKind::PersonMessage, reading)
    }

    fn note(
        &mut self,
        at: Option<&str>,
        kind: EventKind,
        reading: &mut Reading,
    ) -> Result<(), Damaged> {
        let at = time(at)?;
        self.progress.notes += 1;
        let id = EventId::within(&self.conversation, &format!("{at} {}", self.progress.notes));
        reading.add(&self.conversation, id, at, kind);
        Ok(())
    }
}
