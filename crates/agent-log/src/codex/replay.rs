//! Telling the history that a fork or a side agent copied from what it did itself.
//!
//! The copy is written in one go at the top of the log, usually with the times of the copying.
//! Current logs say where it ends, or whose each line is. For older ones the evidence is the time
//! in a turn's id and, failing that, the first pause.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::line::{Head, Kind, Turn, payload};
use super::session::{Session, time_in};
use crate::lines::Line;

/// A pause that no copying has, and that every real call has.
const PAUSE: SignedDuration = SignedDuration::from_millis(500);
/// The same, where the turn's id says that it is the parent's.
const LONG_PAUSE: SignedDuration = SignedDuration::from_secs(2);
/// An id with a time further back than this only looks like one with a time.
const OLDEST_TURN: SignedDuration = SignedDuration::from_hours(24 * 366 * 3);

/// The copied top of a log, while it lasts.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Replay {
    latest: Option<Timestamp>,
    in_parents_turn: bool,
    /// The time of a message that no call has followed, in a turn that may be the fork's own.
    pub unanswered: Option<Timestamp>,
}

impl Replay {
    pub fn of(session: &Session) -> Option<Self> {
        let has_parent = session.forked_from_id.is_some() || session.spawner().is_some();
        (has_parent && session.history_base.is_none()).then(Self::default)
    }

    /// Whether this line is still part of it.
    pub fn holds(&mut self, line: &Line<'_>, head: &Head<'_>, session: &Session) -> bool {
        if let Some((ordinal, own)) = head.ordinal.zip(session.subagent_history_start_ordinal) {
            return ordinal < own;
        }
        let text = line.text();
        let starts_turn = matches!(head.kind, Kind::TaskStarted | Kind::TurnContext);
        let may_say_whose =
            starts_turn || matches!(head.kind, Kind::UsageRecord | Kind::ItemCompleted);
        let turn = may_say_whose.then(|| payload::<Turn<'_>>(&text).ok());
        let turn = turn.flatten().unwrap_or_default();
        let (Ok(at), Some(created)) = (head.at(), session.created) else {
            return true;
        };
        let before = self.latest.replace(at).unwrap_or(at).max(created);
        if let Some(thread) = turn.thread_id {
            self.in_parents_turn = *thread != *session.id;
            return self.in_parents_turn;
        }
        if starts_turn {
            self.unanswered = None;
            let age = turn
                .id
                .as_deref()
                .map(|id| Some(created.duration_since(time_in(id)?)));
            match age {
                Some(Some(age)) if age.is_positive() && age < OLDEST_TURN => {
                    self.in_parents_turn = true;
                    return true;
                }
                Some(Some(age))
                    if !age.is_positive() && -age <= at.duration_since(created) + PAUSE =>
                {
                    return false;
                }
                // An older `turn_context` has no id, and comes before each call of a turn.
                None if head.kind == Kind::TurnContext => {}
                _ => self.in_parents_turn = false,
            }
        }
        let pause = if self.in_parents_turn {
            LONG_PAUSE
        } else {
            PAUSE
        };
        if head.kind != Kind::Session && at.duration_since(before) >= pause {
            return false;
        }
        if head.kind == Kind::UserMessage && !self.in_parents_turn {
            self.unanswered = Some(at);
        }
        true
    }
}
