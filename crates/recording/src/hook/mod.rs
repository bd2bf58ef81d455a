//! Storing what is new in one conversation, when its agent says that a turn starts or ends.

mod failures;
mod notice;

use std::path::PathBuf;

use conduct_events::ConversationId;
use conduct_git::Repository;
use conduct_ledger::Ledger;
pub use failures::{Failures, HookFailure};
use jiff::Timestamp;
pub use notice::{NotANotice, Notice};

use crate::checkouts::{Occasion, Visit};
use crate::error::Error;
use crate::find::Homes;
use crate::logs::Logs;
use crate::recording::Recording;

/// A part of a conversation that could not be stored, though the rest was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HookGap {
    /// The turn has ended, and left no file where the agent said.
    #[error("cannot read the conversation's log: there is no such file")]
    NoLog,
    /// A log gave nothing.
    #[error("cannot read a log: {0}")]
    Unreadable(conduct_agent_log::Error),
    /// Some lines are not what their type should be.
    #[error("a log has damaged lines, which were skipped")]
    Damaged,
    /// The agent's format may have changed.
    #[error("a log has tool calls or usage in a form that this version cannot read")]
    Drifted,
}

/// Stores the news in the conversation that `notice` is about, and in its side agents. `homes` is
/// where its agent keeps logs. Nothing is signed.
pub fn store(
    notice: &Notice,
    homes: &Homes,
    repository: &Repository,
    ledger: &mut Ledger,
) -> Result<Vec<HookGap>, Error> {
    let (conversation, now) = (ConversationId::new(&notice.session_id), Timestamp::now());
    let files: Vec<_> = notice.logs().map(PathBuf::from).collect();
    let visit = Visit::new(notice.folder().to_owned(), now, now);
    let mut recording = Recording::of(Logs::of_conversation(&conversation, &files, homes));
    recording.repository = Some(repository);
    recording.occasion = notice.occasion();
    recording.visit = Some((conversation, visit));
    let recorded = recording.store(ledger)?;

    // Before the first turn ends, the log may be missing or empty.
    let has_ended = notice.occasion() == Occasion::TurnEnd;
    let is_missing = has_ended && files.iter().any(|file| !file.is_file());
    let causes = recorded.unreadable.into_iter().map(|log| log.cause);
    let causes = causes.filter(|cause| !matches!(cause, conduct_agent_log::Error::Empty));
    let gaps = causes
        .map(HookGap::Unreadable)
        .chain(is_missing.then_some(HookGap::NoLog));
    let gaps = gaps.chain(recorded.first_damaged.map(|_| HookGap::Damaged));
    Ok(gaps
        .chain(recorded.first_drifted.map(|_| HookGap::Drifted))
        .collect())
}
